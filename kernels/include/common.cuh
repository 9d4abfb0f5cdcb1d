// What every kernel shares. Kernels are built with --fmad=false: write fmaf() where the CPU has
// mul_add, and both processors round alike.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;
typedef float f32;

#define DEVICE __device__ __forceinline__
#define KERNEL extern "C" __global__ void
#define UNROLL _Pragma("unroll")

// Declares the block's dynamic shared memory.
#ifndef SHARED_ARRAY
#define SHARED_ARRAY(Type, name) extern __shared__ Type name[]
#endif

// Expand to `define(T, C)` for each raster kind.
#define EACH_CHANNELS(define, T) define(T, 1) define(T, 2) define(T, 3) define(T, 4)
#define EACH_INTEGER_KIND(define) EACH_CHANNELS(define, u8) EACH_CHANNELS(define, u16)
#define EACH_KIND(define) EACH_INTEGER_KIND(define) EACH_CHANNELS(define, f32)

// Interleaved samples. Rows start on 32-byte boundaries, and their padding may be read and written.
struct Image {
    u8* data;
    u64 pitch;
    int width, height;

    template <class T> DEVICE T* row(int y) const { return (T*)(data + y * pitch); }
};

template <class T> constexpr bool IS_FLOAT = sizeof(T) == 4;

template <class T> DEVICE constexpr int white() { return sizeof(T) == 1 ? 255 : 65535; }

// Floats have no fixed white, so their kernels are given one. For integers these are constants.
template <class T> DEVICE float white(float given) { return IS_FLOAT<T> ? given : white<T>(); }
template <class T> DEVICE float mid_grey(float given) { return IS_FLOAT<T> ? given / 2 : (white<T>() + 1) / 2; }

// Kernels hold any sample in a u32: an integer's level, or a float's bits.
template <class T> DEVICE u32 bits_of(T sample) { return IS_FLOAT<T> ? __float_as_uint(sample) : (u32)sample; }
template <class T> DEVICE T sample_of(u32 bits) { return IS_FLOAT<T> ? (T)__uint_as_float(bits) : (T)bits; }

// `Sum` in src/imgproc/sum.rs.
template <class T> struct Accumulator { using Type = int; };
template <> struct Accumulator<f32> { using Type = float; };
template <class T> using Sum = typename Accumulator<T>::Type;
DEVICE int shifted(int sum, int bits) { return (sum + (1 << (bits - 1))) >> bits; }
DEVICE float shifted(float sum, int bits) { return sum / (1 << bits); }

// This thread's number in a one-dimensional grid.
DEVICE i64 thread_index() { return (i64)blockIdx.x * blockDim.x + threadIdx.x; }



// Saturates, and rounds half to even. Adding 2^23 leaves the integer in the low bits, at four
// times the rate of a conversion; the caller drops the bits above T. A float keeps its value, and
// every NaN becomes the one that the CPU writes.
template <class T> DEVICE u32 rounded_bits(float value) {
    if (IS_FLOAT<T>) return isnan(value) ? 0x7fc00000 : __float_as_uint(value);
    return __float_as_uint(fminf(fmaxf(value, 0.0f), white<T>()) + 8388608.0f);
}

template <class T> DEVICE T rounded(float value) { return sample_of<T>(rounded_bits<T>(value)); }

// BT.601 luma, from and to samples' bits. An integer's is rounded.
template <class T> DEVICE u32 luma(u32 red, u32 green, u32 blue) {
    if (!IS_FLOAT<T>) return (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16;
    float sum = fmaf(sample_of<T>(green), 38470 / 65536.0f, sample_of<T>(red) * (19595 / 65536.0f));
    return rounded_bits<T>(fmaf(sample_of<T>(blue), 7471 / 65536.0f, sum));
}

// Samples as unsigned integers in the same order, as in src/imgproc/order.rs.
template <class T> DEVICE u32 key_of(T sample) {
    u32 bits = rounded_bits<f32>(sample);
    return !IS_FLOAT<T> ? (u32)sample : bits >> 31 ? ~bits : bits | 1u << 31;
}
template <class T> DEVICE T of_key(u32 key) { return sample_of<T>(!IS_FLOAT<T> ? key : key >> 31 ? key & ~(1u << 31) : ~key); }
