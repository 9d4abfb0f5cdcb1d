#include "gaussian.cuh"

enum Show { ABS, SIGNED, POINTS, PYRAMID };

template <class T> DEVICE float shown(float difference, int show, float given_white) {
    if (show == SIGNED) return mid_grey<T>(given_white) + difference;
    if (show != POINTS) return fabsf(difference);
    float per_level = white<T>(given_white) / 255, levels = fabsf(difference) / per_level;
    float strength = IS_FLOAT<T> ? levels : floorf(levels), squared = strength * strength * per_level;
    return strength < 4 ? 0 : IS_FLOAT<T> && squared > given_white ? given_white : squared;
}

template <class T> DEVICE void difference(const Image& input, const Image& output, const Gaussian& first, const Gaussian& second,
                                          const Tiles& tiles, int show, float gain, float white) {
    for (int index = tiles.first + blockIdx.x; index < tiles.end; index += gridDim.x) {
        Tile tile(tiles, index, input.width);
        _Pragma("unroll 1") for (int plane = 0; plane < 2; plane++) blur_columns<T, 1>(input, plane ? Gaussian(second) : Gaussian(first), tile, plane);
        __syncthreads();
        for (int item = threadIdx.x; item < 2 * tile.runs(); item += blockDim.x) {
            int half = item >= tile.runs(), run = item - half * tile.runs();
            float4 plus[RUN], minus[RUN];
            blur_run<T>(first, tile.plane(0, half), run, plus);
            blur_run<T>(second, tile.plane(1, half), run, minus);
            // With the view a constant, the choice is made once and not for every pixel.
            auto finish = [&](int view) {
                UNROLL for (int row = 0; row < 4; row++) {
                    u32 levels[RUN];
                    UNROLL for (int i = 0; i < RUN; i++)
                        levels[i] = rounded_bits<T>(shown<T>(gain * (lane_of(plus[i], row) - lane_of(minus[i], row)), view, white));
                    int y = tile.top + 4 * half + row;
                    if (y < output.height) output.row<Octet<T>>(y)[tile.left / RUN + run] = Octet<T>::of(levels);
                }
            };
            if (show == SIGNED) finish(SIGNED);
            else if (show == POINTS) finish(POINTS);
            else finish(ABS);
        }
    }
}

// The pyramid's next level: the binomial 5×5 and every second pixel. A thread makes four.
template <class T> DEVICE void halve(const Image& input, const Image& output, int border) {
    constexpr int BINOMIAL[5] = {1, 4, 6, 4, 1}, SPAN = 11;
    u32 quads = (output.width + 3) / 4;
    int quad = thread_index() % quads, y = thread_index() / quads;
    if (y >= output.height) return;
    bool inside = quad > 0 && 8 * quad + 8 < input.width;
    Sum<T> columns[SPAN] = {};
    u32 levels[4];
    UNROLL for (int tap = 0; tap < 5; tap++) {
        const T* row = input.row<T>(border_index(2 * y + tap - 2, input.height, border));
        if (inside) {
            const Quad<T>* around = (const Quad<T>*)row + 2 * quad - 1;
            Quad<T> words[4] = {around[0], around[1], around[2], around[3]};
            UNROLL for (int i = 0; i < SPAN; i++) columns[i] += BINOMIAL[tap] * sample_of<T>(words[(i + 2) / 4].level((i + 2) % 4));
        } else {
            UNROLL for (int i = 0; i < SPAN; i++) columns[i] += BINOMIAL[tap] * row[border_index(8 * quad + i - 2, input.width, border)];
        }
    }
    UNROLL for (int i = 0; i < 4; i++) {
        Sum<T> sum = 0;
        UNROLL for (int tap = 0; tap < 5; tap++) sum += BINOMIAL[tap] * columns[2 * i + tap];
        levels[i] = IS_FLOAT<T> ? rounded_bits<T>(shifted(sum, 8)) : (u32)shifted(sum, 8);
    }
    output.row<Quad<T>>(y)[quad] = Quad<T>::of(levels[0], levels[1], levels[2], levels[3]);
}

#define DOG(T) \
    KERNEL __launch_bounds__(128, 4) difference_##T##_1(Image input, Image output, Gaussian first, Gaussian second, Tiles tiles, int show, float gain, float white) { \
        difference<T>(input, output, first, second, tiles, show, gain, white); \
    } \
    KERNEL halve_##T##_1(Image input, Image output, int border) { halve<T>(input, output, border); }
DOG(u8) DOG(u16) DOG(f32)
