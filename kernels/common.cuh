// What every kernel shares. Kernels are built with --fmad=false: write fmaf() where the CPU has
// mul_add, and both processors round alike.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

#define DEVICE __device__ __forceinline__
#define KERNEL extern "C" __global__ void
#define UNROLL _Pragma("unroll")

// Declares the block's dynamic shared memory.
#ifndef SHARED_ARRAY
#define SHARED_ARRAY(Type, name) extern __shared__ Type name[]
#endif

// Expands to `define(T, C)` for each of the eight raster kinds.
#define EACH_KIND(define) \
    define(u8, 1) define(u8, 2) define(u8, 3) define(u8, 4) define(u16, 1) define(u16, 2) define(u16, 3) define(u16, 4)

// Interleaved samples. Rows start on 32-byte boundaries, and their padding may be read and written.
struct Image {
    u8* data;
    u64 pitch;
    int width, height;

    template <class T> DEVICE T* row(int y) const { return (T*)(data + y * pitch); }
};

template <class T> DEVICE constexpr int white() { return sizeof(T) == 1 ? 255 : 65535; }

// This thread's number in a one-dimensional grid.
DEVICE i64 thread_index() { return (i64)blockIdx.x * blockDim.x + threadIdx.x; }

// BT.601 luma at the samples' own depth, rounded.
DEVICE u32 luma(u32 red, u32 green, u32 blue) { return (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16; }

// Saturates, and rounds half to even. Adding 2^23 leaves the integer in the low bits, at four
// times the rate of a conversion; the caller drops the bits above T.
template <class T> DEVICE u32 rounded_bits(float value) {
    return __float_as_uint(fminf(fmaxf(value, 0.0f), white<T>()) + 8388608.0f);
}

template <class T> DEVICE T rounded(float value) { return (T)rounded_bits<T>(value); }
