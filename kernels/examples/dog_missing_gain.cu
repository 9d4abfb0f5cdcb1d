// dog.cu with a fault: the gain of 8 is left out.
// @against dog border=clamp
// @tolerance 1
// @slider sigma1 0.3 5 1
// @slider sigma2 0.3 8 1.6

__device__ float blurred(const unsigned char* in, int x, int y, int width, int height, float sigma) {
    int radius = ceilf(3 * sigma);
    float sum = 0, weights = 0;
    for (int j = -radius; j <= radius; j++) {
        for (int i = -radius; i <= radius; i++) {
            float weight = expf(-(i * i + j * j) / (2 * sigma * sigma));
            sum += weight * in[min(max(y + j, 0), height - 1) * width + min(max(x + i, 0), width - 1)];
            weights += weight;
        }
    }
    return sum / weights;
}

__global__ void dog(const unsigned char* in, unsigned char* out, int width, int height, float sigma1, float sigma2) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    float difference = blurred(in, x, y, width, height, sigma1) - blurred(in, x, y, width, height, sigma2);
    out[y * width + x] = fminf(rintf(fabsf(difference)), 255);
}
