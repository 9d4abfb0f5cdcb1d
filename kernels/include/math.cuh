// Powers and the sRGB curve on floats. src/imgproc/math.rs is the definition.
#pragma once
#include "common.cuh"

DEVICE float exact_log2(float value) {
    constexpr float SERIES[5] = {0.3205989f, 0.4121986f, 0.577078f, 0.9617967f, 2.88539f};
    bool is_subnormal = value < 0x1p-126f;
    int bits = __float_as_int(is_subnormal ? value * 16777216.0f : value), exponent = (bits - 0x3f3504f3) >> 23;
    float mantissa = __int_as_float(bits - exponent * (1 << 23)), ratio = (mantissa - 1.0f) / (mantissa + 1.0f), sum = 0;
    UNROLL for (int term = 0; term < 5; term++) sum = fmaf(sum, ratio * ratio, SERIES[term]);
    return fmaf(ratio, sum, exponent - (is_subnormal ? 24 : 0));
}

DEVICE float exact_exp2(float power) {
    constexpr float SERIES[8] = {1.525273e-5f, 1.540353e-4f, 1.333356e-3f, 9.618129e-3f, 5.550411e-2f, 0.2402265f, 0.69314718056f, 1.0f};
    power = fminf(fmaxf(power, -200.0f), 200.0f);
    float whole = rintf(power), sum = 0;
    UNROLL for (int term = 0; term < 8; term++) sum = fmaf(sum, power - whole, SERIES[term]);
    int half = (int)whole >> 1;
    return sum * __int_as_float((half + 127) << 23) * __int_as_float(((int)whole - half + 127) << 23);
}

// Kept out of line, since it is long and kernels are unrolled.
__device__ __noinline__ float exact_pow(float base, float exponent) {
    return base > 0 && isfinite(base) ? exact_exp2(exponent * exact_log2(base)) : base;
}

DEVICE float srgb_to_linear(float level) { return level > 0.04045f ? exact_pow((level + 0.055f) / 1.055f, 2.4f) : level / 12.92f; }

DEVICE float linear_to_srgb(float light) { return light > 0.0031308f ? fmaf(exact_pow(light, 0.41666666f), 1.055f, -0.055f) : light * 12.92f; }
