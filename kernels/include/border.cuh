// What lies beyond a picture's edge.
#pragma once
#include "common.cuh"

enum Border { MIRROR, CLAMP, WRAP, ZERO };

// Kept out of line: few positions are outside, and the divisions are long.
__device__ __noinline__ int outside_index(int position, int length, int border) {
    int last = length - 1;
    if (border == CLAMP || border == ZERO) return position < 0 ? 0 : last;
    int period = border == WRAP ? length : max(2 * last, 1);
    int phase = (position % period + period) % period;
    return border == WRAP ? phase : last - abs(phase - last);
}

// The index that stands in for `position`, however far outside the line it lies.
DEVICE int border_index(int position, int length, int border) {
    return (u32)position < (u32)length ? position : outside_index(position, length, border);
}

// The same, but negative where the border is zero. `border_index` takes that border as clamped.
DEVICE int stand_in(int position, int length, int border) {
    return (u32)position < (u32)length ? position : border == ZERO ? -1 : outside_index(position, length, border);
}

// At indices from `stand_in`, in a row of `channels` samples a pixel.
template <class T> DEVICE T sample_or_zero(const Image& image, int x, int y, int channels = 1, int channel = 0) {
    return (x | y) < 0 ? T(0) : image.row<T>(y)[x * channels + channel];
}
