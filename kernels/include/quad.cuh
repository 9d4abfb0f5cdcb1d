// Four samples that move as one word.
#pragma once
#include "common.cuh"

template <class T> struct Quad;

template <> struct Quad<u8> {
    u32 bits;

    // Takes the low bits of each.
    static DEVICE Quad of(u32 a, u32 b, u32 c, u32 d) {
        return {__byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), 0x5410)};
    }
    DEVICE u32 level(int lane) const { return __byte_perm(bits, 0, 0x4440 + lane); }
    // The sample as the mantissa of 2^23, less 2^23: quicker than a conversion.
    DEVICE float value(int lane) const { return __uint_as_float(__byte_perm(bits, 0x4b000000, 0x7440 + lane)) - 8388608.0f; }
};

template <> struct __align__(8) Quad<u16> {
    u32 low, high;

    static DEVICE Quad of(u32 a, u32 b, u32 c, u32 d) { return {__byte_perm(a, b, 0x5410), __byte_perm(c, d, 0x5410)}; }
    DEVICE u32 level(int lane) const { return __byte_perm(lane < 2 ? low : high, 0, lane % 2 ? 0x4432 : 0x4410); }
    DEVICE float value(int lane) const {
        return __uint_as_float(__byte_perm(lane < 2 ? low : high, 0x4b000000, lane % 2 ? 0x7432 : 0x7410)) - 8388608.0f;
    }
};

template <> struct __align__(16) Quad<f32> {
    u32 words[4];

    static DEVICE Quad of(u32 a, u32 b, u32 c, u32 d) { return {{a, b, c, d}}; }
    DEVICE u32 level(int lane) const { return words[lane]; }
    DEVICE float value(int lane) const { return __uint_as_float(words[lane]); }
};

// Eight samples, likewise.
template <class T> struct __align__(8 * sizeof(T)) Octet {
    Quad<T> quads[2];

    static DEVICE Octet of(const u32* levels) {
        return {{Quad<T>::of(levels[0], levels[1], levels[2], levels[3]), Quad<T>::of(levels[4], levels[5], levels[6], levels[7])}};
    }
};

// Whether the `index`th Word of a row lies within its padded length.
template <class Word> DEVICE bool within_pitch(const Image& image, int index) { return index * sizeof(Word) < image.pitch; }

DEVICE float& lane_of(float4& vector, int lane) { return (&vector.x)[lane]; }

// One tap of a filter on samples of type T. Floats skip a weight of zero, because zero times infinity is NaN.
template <class T> DEVICE float add_tap(float sum, float value, float weight) { return IS_FLOAT<T> && weight == 0 ? sum : fmaf(value, weight, sum); }

template <class T> DEVICE void add_weighted(float4& sum, float4 values, float weight) {
    UNROLL for (int lane = 0; lane < 4; lane++) lane_of(sum, lane) = add_tap<T>(lane_of(sum, lane), lane_of(values, lane), weight);
}

template <class T> DEVICE void add_weighted(float4& sum, float value, float4 weights) {
    UNROLL for (int lane = 0; lane < 4; lane++) lane_of(sum, lane) = add_tap<T>(lane_of(sum, lane), value, lane_of(weights, lane));
}

// Where a tile's plane keeps a pixel. The gap after every eighth spreads strided reads over the banks.
DEVICE int slot_of(int pixel) { return pixel + (pixel >> 3); }
