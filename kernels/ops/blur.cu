#include "gaussian.cuh"

// Puts a level in place `sample` of an array of words, which started as zeros.
template <class T> DEVICE void place(u32* words, int sample, u32 level) {
    constexpr int PER_WORD = 4 / sizeof(T);
    constexpr u32 SELECTORS[2][4] = {{0x3214, 0x3240, 0x3410, 0x4210}, {0x3254, 0x5410}};
    if constexpr (IS_FLOAT<T>) words[sample] = level;
    else words[sample / PER_WORD] = __byte_perm(words[sample / PER_WORD], level, SELECTORS[sizeof(T) - 1][sample % PER_WORD]);
}

// A thread finishes a run of pixels in four rows: alpha first, since colour is divided by it.
template <class T, int C> DEVICE void finish_run(const Image& output, const Gaussian& gaussian, const Tile& tile, int half, int run) {
    constexpr int PAIRS = C * sizeof(T);
    u32 words[4][2 * PAIRS] = {};
    float4 scales[RUN];
    UNROLL for (int channel = C - 1; channel >= 0; channel--) {
        float4 sums[RUN];
        blur_run<T>(gaussian, tile.plane(channel, half), run, sums);
        UNROLL for (int pixel = 0; pixel < RUN; pixel++) {
            UNROLL for (int row = 0; row < 4; row++) {
                float value = lane_of(sums[pixel], row);
                if (is_alpha<C>(channel)) lane_of(scales[pixel], row) = inverse_alpha(value);
                else if (C % 2 == 0) value *= lane_of(scales[pixel], row);
                place<T>(words[row], pixel * C + channel, mean_bits<T>(value));
            }
        }
    }
    int first_pair = (tile.left / RUN + run) * PAIRS;
    UNROLL for (int row = 0; row < 4; row++) {
        int y = tile.top + 4 * half + row;
        UNROLL for (int pair = 0; pair < PAIRS; pair++) {
            if (y < output.height && within_pitch<uint2>(output, first_pair + pair))
                output.row<uint2>(y)[first_pair + pair] = {words[row][2 * pair], words[row][2 * pair + 1]};
        }
    }
}

template <class T, int C> DEVICE void blur(const Image& input, const Image& output, const Gaussian& gaussian, const Tiles& tiles) {
    for (int index = tiles.first + blockIdx.x; index < tiles.end; index += gridDim.x) {
        Tile tile(tiles, index, input.width);
        blur_columns<T, C>(input, gaussian, tile, 0);
        __syncthreads();
        for (int item = threadIdx.x; item < 2 * tile.runs(); item += blockDim.x) {
            int half = item >= tile.runs();
            finish_run<T, C>(output, gaussian, tile, half, item - half * tile.runs());
        }
    }
}

#define BLUR(T, C) \
    KERNEL __launch_bounds__(128, C % 2 ? 4 : 3) blur_##T##_##C(Image input, Image output, Gaussian gaussian, Tiles tiles) { \
        blur<T, C>(input, output, gaussian, tiles); \
    }
EACH_KIND(BLUR)
