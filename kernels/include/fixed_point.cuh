// What the two forms of the integer filters share. src/imgproc/fixed_point has the definition.
#pragma once
#include "border.cuh"

constexpr int WEIGHT_BITS = 14, FINE_BITS = 6;

enum Finishing { BYTE, FINE, SCALED };

struct Scaling {
    float scale, offset;
    u32 sign_mask;
};

// The bits that each pass rounds away. T is the input's sample.
template <class T> constexpr int FIRST_SHIFT = sizeof(T) == 1 ? WEIGHT_BITS - FINE_BITS : WEIGHT_BITS;
template <Finishing F> constexpr int LAST_SHIFT = F == BYTE ? WEIGHT_BITS + FINE_BITS : F == FINE ? WEIGHT_BITS : 0;

// What a sum starts from, so that a shift by so many bits rounds it.
DEVICE constexpr int half(int shift) { return 1 << shift >> 1; }

// The output's sample, still to be saturated.
template <Finishing F> DEVICE int finished(int sum, const Scaling& scaling) {
    if (F != SCALED) return sum >> LAST_SHIFT<F>;
    return __float2int_rn(__uint_as_float(__float_as_uint(fmaf(sum, scaling.scale, scaling.offset)) & scaling.sign_mask));
}

template <class Vector> DEVICE u32 part_of(const Vector& vector, int index) { return (&vector.x)[index]; }
