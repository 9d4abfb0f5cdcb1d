// Sobel edges, a thread a pixel. Lines that start with @ tell Diptych how to run and judge it.
// @against sobel smooth=none border=clamp
// @input grey8
// @block 16x16

__device__ int level(const unsigned char* in, int x, int y, int width, int height) {
    return in[min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)];
}

__global__ void sobel(const unsigned char* in, unsigned char* out, int height, int width) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    int gx = 0, gy = 0;
    for (int i = -1; i <= 1; i++) {
        int weight = i == 0 ? 2 : 1;
        gx += weight * (level(in, x + 1, y + i, width, height) - level(in, x - 1, y + i, width, height));
        gy += weight * (level(in, x + i, y + 1, width, height) - level(in, x + i, y - 1, width, height));
    }
    out[y * width + x] = min((abs(gx) + abs(gy)) / 2, 255);
}
