// tiled_blur.cu with a fault: nothing waits for the tile to be loaded.
#include <opencv2/opencv.hpp>

const int TILE = 16;

__global__ void blur(const uchar* in, uchar* out, int width, int height) {
    __shared__ uchar tile[TILE + 2][TILE + 2];
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    for (int row = threadIdx.y; row < TILE + 2; row += TILE) {
        for (int column = threadIdx.x; column < TILE + 2; column += TILE) {
            int x = min(max(left + column - 1, 0), width - 1), y = min(max(top + row - 1, 0), height - 1);
            tile[row][column] = in[y * width + x];
        }
    }

    int x = left + threadIdx.x, y = top + threadIdx.y, sum = 0;
    if (x >= width || y >= height) return;
    for (int tap = 0; tap < 9; tap++) sum += tile[threadIdx.y + tap / 3][threadIdx.x + tap % 3];
    out[y * width + x] = (sum + 4) / 9;
}

int main(int argc, char** argv) {
    cv::Mat picture = cv::imread(argv[1], cv::IMREAD_GRAYSCALE);
    size_t bytes = picture.cols * picture.rows;
    uchar *in, *out;
    cudaMalloc(&in, bytes);
    cudaMalloc(&out, bytes);
    cudaMemcpy(in, picture.data, bytes, cudaMemcpyHostToDevice);
    dim3 block(TILE, TILE), grid((picture.cols + TILE - 1) / TILE, (picture.rows + TILE - 1) / TILE);
    blur<<<grid, block>>>(in, out, picture.cols, picture.rows);
    cudaMemcpy(picture.data, out, bytes, cudaMemcpyDeviceToHost);
    cv::imwrite(argv[2], picture);
}
