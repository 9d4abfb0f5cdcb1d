// Enlarges with the texture unit's own bilinear filter.
// @against resize scale=1.5 filter=texture
// @texture linear clamp normalised

__global__ void resize(cudaTextureObject_t in, uchar4* out, size_t out_pitch, int out_width, int out_height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= out_width || y >= out_height) return;

    float4 colour = tex2D<float4>(in, (x + 0.5f) / out_width, (y + 0.5f) / out_height);
    uchar4* row = (uchar4*)((char*)out + y * out_pitch);
    row[x] = make_uchar4(rintf(255 * colour.x), rintf(255 * colour.y), rintf(255 * colour.z), rintf(255 * colour.w));
}
