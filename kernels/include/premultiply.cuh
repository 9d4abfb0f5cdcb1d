// Between samples and the floats that filters add up. src/imgproc/premultiply.rs is the definition.
#pragma once
#include "math.cuh"
#include "quad.cuh"

// The sRGB curve, as in src/imgproc/linear_light.rs. Null tables leave the samples as they are encoded.
struct Light {
    const float* light;
    const u16* levels;
    int last_level;
    float white;
};

template <int C> DEVICE constexpr bool is_alpha(int sample) { return C % 2 == 0 && sample % C == C - 1; }

// Four samples that start at a whole pixel, or have no alpha: their values and their levels.
template <class T, int C, class Level> DEVICE float4 premultiplied(float4 values, Level level, const Light& linear) {
    if (linear.light) {
        UNROLL for (int lane = 0; lane < 4; lane++)
            if (!is_alpha<C>(lane)) lane_of(values, lane) = IS_FLOAT<T> ? srgb_to_linear(lane_of(values, lane) / linear.white) : linear.light[level(lane)];
    }
    if (C == 2) return {values.x * values.y, values.y, values.z * values.w, values.w};
    if (C == 4) return {values.x * values.w, values.y * values.w, values.z * values.w, values.w};
    return values;
}

template <class T, int C> DEVICE float4 unpack(Quad<T> quad, const Light& linear) {
    return premultiplied<T, C>({quad.value(0), quad.value(1), quad.value(2), quad.value(3)}, [&](int lane) { return quad.level(lane); }, linear);
}

template <class T, int C> DEVICE float4 unpack(const u32 (&levels)[4], const Light& linear) {
    auto value = [&](int lane) { return IS_FLOAT<T> ? __uint_as_float(levels[lane]) : __uint_as_float(0x4b000000 + levels[lane]) - 8388608.0f; };
    return premultiplied<T, C>({value(0), value(1), value(2), value(3)}, [&](int lane) { return levels[lane]; }, linear);
}

// `rounded_bits` for a mean with no negative weight, which at 8 bits cannot need saturating.
template <class T> DEVICE u32 mean_bits(float mean) { return sizeof(T) == 1 ? __float_as_uint(mean + 8388608.0f) : rounded_bits<T>(mean); }

// What colour is multiplied by to undo premultiplying.
DEVICE float inverse_alpha(float alpha) { return alpha > 1e-6f ? 1.0f / alpha : 0.0f; }

// A filtered pixel's levels, in the low bits of `levels`.
template <class T, int C> DEVICE void pack(float (&pixel)[C], const Light& linear, u32 (&levels)[C]) {
    constexpr int COLOURS = C % 2 ? C : C - 1;
    if (COLOURS < C) {
        float scale = inverse_alpha(pixel[C - 1]);
        UNROLL for (int channel = 0; channel < COLOURS; channel++) pixel[channel] *= scale;
    }
    UNROLL for (int channel = 0; channel < C; channel++) levels[channel] = rounded_bits<T>(pixel[channel]);
    if (linear.levels) {
        UNROLL for (int channel = 0; channel < COLOURS; channel++) {
            float root = sqrtf(fminf(fmaxf(pixel[channel], 0.0f), 1.0f));
            if (IS_FLOAT<T>) levels[channel] = rounded_bits<T>(linear_to_srgb(pixel[channel]) * linear.white);
            else levels[channel] = linear.levels[(int)fmaf(root, linear.last_level, 0.5f)];
        }
    }
}

// One pixel as filters take it, with its colour multiplied by its alpha.
template <class T, int C> DEVICE void premultiply_pixel(const T* pixel, float (&values)[C]) {
    UNROLL for (int channel = 0; channel < C; channel++) values[channel] = pixel[channel];
    if (C % 2 == 0) UNROLL for (int channel = 0; channel < C - 1; channel++) values[channel] *= values[C - 1];
}

template <class T, int C> DEVICE void store_pixel(float (&values)[C], T* pixel) {
    u32 levels[C];
    pack<T, C>(values, Light{}, levels);
    UNROLL for (int channel = 0; channel < C; channel++) pixel[channel] = sample_of<T>(levels[channel]);
}
