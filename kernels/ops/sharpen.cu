#include "four_pixels.cuh"
#include "premultiply.cuh"

// `output` holds the blurred picture, and becomes the result.
template <class T, int C> DEVICE void add_detail(const Image& input, const Image& output, float amount) {
    Place at(input);
    if (at.y >= input.height) return;
    u32 sources[4 * C], samples[4 * C];
    read_pixels<T, C>(input, at, sources);
    read_pixels<T, C>(output, at, samples);
    UNROLL for (int i = 0; i < 4 * C; i++) {
        float source = sample_of<T>(sources[i]), blurred = sample_of<T>(samples[i]);
        samples[i] = is_alpha<C>(i) ? sources[i] : rounded_bits<T>(fmaf(source - blurred, amount, source));
    }
    write_pixels<T, C>(output, at, samples);
}

#define SHARPEN(T, C) KERNEL add_detail_##T##_##C(Image input, Image output, float amount) { add_detail<T, C>(input, output, amount); }
EACH_KIND(SHARPEN)
