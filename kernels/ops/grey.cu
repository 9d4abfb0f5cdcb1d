#include "four_pixels.cuh"

template <class T, int C> DEVICE void grey(const Image& input, const Image& output, float3 weights, uint3 whole_weights) {
    constexpr int OUT = C - 2;
    Place at(input);
    if (at.y >= input.height) return;
    u32 from[4 * C], to[4 * OUT];
    read_pixels<T, C>(input, at, from);
    UNROLL for (int pixel = 0; pixel < 4; pixel++) {
        const u32* rgb = from + pixel * C;
        to[pixel * OUT + OUT - 1] = rgb[C - 1];
        if constexpr (sizeof(T) == 1) {
            to[pixel * OUT] = (whole_weights.x * rgb[0] + whole_weights.y * rgb[1] + whole_weights.z * rgb[2] + 32768) >> 16;
        } else {
            float sum = fmaf(sample_of<T>(rgb[1]), weights.y, sample_of<T>(rgb[0]) * weights.x);
            to[pixel * OUT] = rounded_bits<T>(fmaf(sample_of<T>(rgb[2]), weights.z, sum));
        }
    }
    write_pixels<T, OUT>(output, at, to);
}

#define GREY(T, C) \
    KERNEL grey_##T##_##C(Image input, Image output, float3 weights, uint3 whole_weights) { grey<T, C>(input, output, weights, whole_weights); }
GREY(u8, 3) GREY(u8, 4) GREY(u16, 3) GREY(u16, 4) GREY(f32, 3) GREY(f32, 4)
