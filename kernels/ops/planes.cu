// Parting a picture into luma and alpha, and joining a result with alpha. A thread takes four pixels.
#include "four_pixels.cuh"

template <class T, int C> DEVICE void split(const Image& input, const Image& grey, const Image& alpha) {
    Place at(input);
    if (at.y >= input.height) return;
    u32 levels[4 * C];
    read_pixels<T, C>(input, at, levels);
    auto luma_of = [&](int pixel) {
        if constexpr (C < 3) return levels[pixel * C];
        else return luma<T>(levels[pixel * C], levels[pixel * C + 1], levels[pixel * C + 2]);
    };
    grey.row<Quad<T>>(at.y)[at.quad] = Quad<T>::of(luma_of(0), luma_of(1), luma_of(2), luma_of(3));
    if (C % 2 == 0) alpha.row<Quad<T>>(at.y)[at.quad] = Quad<T>::of(levels[C - 1], levels[2 * C - 1], levels[3 * C - 1], levels[4 * C - 1]);
}

template <class T, int C> DEVICE void join(const Image& colour, const Image& alpha, const Image& output) {
    Place at(output);
    if (at.y >= output.height) return;
    u32 colours[4 * (C - 1)], alphas[4];
    read_pixels<T, C - 1>(colour, at, colours);
    read_pixels<T, 1>(alpha, at, alphas);
    u32 levels[4 * C];
    UNROLL for (int sample = 0; sample < 4 * C; sample++)
        levels[sample] = sample % C == C - 1 ? alphas[sample / C] : colours[sample - sample / C];
    write_pixels<T, C>(output, at, levels);
}

#define SPLIT(T, C) KERNEL split_##T##_##C(Image input, Image grey, Image alpha) { split<T, C>(input, grey, alpha); }
#define JOIN(T, C) KERNEL join_##T##_##C(Image colour, Image alpha, Image output) { join<T, C>(colour, alpha, output); }
#define PLANES(T) SPLIT(T, 2) SPLIT(T, 3) SPLIT(T, 4) JOIN(T, 2) JOIN(T, 4)
PLANES(u8) PLANES(u16) PLANES(f32)
