#include "four_pixels.cuh"
#include "picture.cuh"
#include "premultiply.cuh"

// src/ops/levels/curve.rs is the definition. Integers use only the table.
enum Judged { NOTHING, INPUT, RESULT };
struct Curve {
    const void* table;
    float black, slope, exponent, white;
    int judged;
    float least_white;
    int inverts;

    DEVICE float of_float(float value) const {
        float result = (value - black) * slope;
        if (exponent != 1.0f) result = copysignf(exact_pow(fabsf(result) / white, exponent), result) * white;
        if (judged == INPUT) result = value;
        if (judged != NOTHING && !isnan(result)) result = result >= least_white ? white : 0.0f;
        return inverts ? white - result : result;
    }
};

template <class T, int C> DEVICE void map(const Image& input, const Image& output, const Curve& curve) {
    Place at(input);
    if (at.y >= input.height) return;
    u32 samples[4 * C];
    read_pixels<T, C>(input, at, samples);
    UNROLL for (int i = 0; i < 4 * C; i++) {
        // Padding holds anything, and must not become an address.
        if (is_alpha<C>(i) || 4 * at.quad + i / C >= input.width) continue;
        if constexpr (IS_FLOAT<T>) samples[i] = rounded_bits<T>(curve.of_float(sample_of<T>(samples[i])));
        else samples[i] = __ldg((const T*)curve.table + samples[i]);
    }
    write_pixels<T, C>(output, at, samples);
}

#define MAP(T, C) KERNEL map_##T##_##C(Image input, Image output, Curve curve) { map<T, C>(input, output, curve); }
EACH_KIND(MAP)

// Visits this thread's share of the finite colour values of pixels that are not wholly clear.
template <class Visit> DEVICE void for_each_value(const Picture& picture, Visit visit) {
    auto value = [&](int x, int y, int channel) {
        u32 sample = picture.sample(x, y, channel);
        return picture.is_float() ? __uint_as_float(sample) : (float)sample;
    };
    int width = picture.image.width, colours = picture.channels < 3 ? 1 : 3;
    for (i64 index = thread_index(); index < (i64)width * picture.image.height; index += gridDim.x * blockDim.x) {
        int y = index / width, x = index - (i64)y * width;
        if (colours < picture.channels && !(value(x, y, colours) > 0)) continue;
        for (int channel = 0; channel < colours; channel++)
            if (isfinite(value(x, y, channel))) visit(value(x, y, channel));
    }
}

KERNEL widen_range(Picture picture, u32* keys) {
    u32 low = ~0u, high = 0;
    for_each_value(picture, [&](float value) { low = min(low, key_of(value)), high = max(high, key_of(value)); });
    UNROLL for (int lanes = 16; lanes > 0; lanes /= 2)
        low = min(low, __shfl_xor_sync(~0u, low, lanes)), high = max(high, __shfl_xor_sync(~0u, high, lanes));
    if (threadIdx.x % 32 == 0) atomicMin(keys, low), atomicMax(keys + 1, high);
}

struct Bins {
    float low, scale;
    u32 count;
};

// The first 256 bins, which are all of them for most pictures, are counted in shared memory first.
KERNEL __launch_bounds__(256) count_bins(Picture picture, Bins bins, u64* counts) {
    __shared__ u32 near[256];
    near[threadIdx.x] = 0;
    __syncthreads();
    for_each_value(picture, [&](float value) {
        u32 bin = min((u32)((value - bins.low) * bins.scale), bins.count - 1);
        if (bin < 256) atomicAdd(near + bin, 1);
        else atomicAdd(counts + bin, 1ull);
    });
    __syncthreads();
    if (near[threadIdx.x]) atomicAdd(counts + threadIdx.x, (u64)near[threadIdx.x]);
}
