// Places, pixels and marks.
#pragma once
#include "math.cuh"

const int NAT = 64;
const int KEEP = 1, REMOVE = 2, INSIDE = 4, OUTSIDE = 8, HAIR = 16;
const int MIXED = 128;

// Direction d ^ 4 is opposite to d, and odd ones are diagonal.
DEVICE constexpr int across(int direction) { return direction % 4 == 2 ? 0 : direction > 2 && direction < 6 ? -1 : 1; }
DEVICE constexpr int down(int direction) { return direction % 4 == 0 ? 0 : direction < 4 ? 1 : -1; }

struct Area {
    int left, top, right, bottom;

    DEVICE bool contains(int x, int y) const { return x >= left && x < right && y >= top && y < bottom; }
};

// Red, green, blue, and a mark or an alpha.
struct __align__(4) Pixel {
    u8 channels[4];

    DEVICE int operator[](int channel) const { return channels[channel]; }
    DEVICE Pixel with_last(int last) const { return {{channels[0], channels[1], channels[2], (u8)last}}; }
};

// An 8-bit image seen as one item a pixel.
template <class T> struct Plane {
    Image image;

    DEVICE T& at(int x, int y) const { return image.row<T>(y)[x]; }
    DEVICE bool has(int x, int y) const { return (u32)x < (u32)image.width && (u32)y < (u32)image.height; }
    DEVICE T clamped(int x, int y) const {
        return at(min(max(x, 0), image.width - 1), min(max(y, 0), image.height - 1));
    }
    DEVICE i64 index(int x, int y) const { return (i64)y * image.width + x; }
};

// This thread's pixel in a grid of one thread a pixel. False for the threads left over.
DEVICE bool own_pixel(const Image& image, int& x, int& y) {
    y = thread_index() / image.width;
    x = thread_index() - (i64)y * image.width;
    return y < image.height;
}

// An image of any kind. A sample is an integer's level, or a float's bits. The arithmetic is that of
// src/ops/cutout/cpu/blend.rs.
struct Picture {
    Image image;
    int channels, sample_bytes;
    float white;
    int is_linear;

    DEVICE bool is_float() const { return sample_bytes == 4; }
    // What a coverage is out of.
    DEVICE u32 whole() const { return sample_bytes == 1 ? 255 : 65535; }

    DEVICE u32 sample(int x, int y, int channel = 0) const {
        int at = x * channels + channel;
        return sample_bytes == 1 ? image.row<u8>(y)[at] : sample_bytes == 2 ? image.row<u16>(y)[at] : image.row<u32>(y)[at];
    }

    DEVICE void set(int x, int y, u32 value, int channel = 0) const {
        int at = x * channels + channel;
        if (sample_bytes == 1) image.row<u8>(y)[at] = value;
        else if (sample_bytes == 2) image.row<u16>(y)[at] = value;
        else image.row<u32>(y)[at] = value;
    }

    DEVICE bool has(int x, int y) const { return (u32)x < (u32)image.width && (u32)y < (u32)image.height; }

    DEVICE void read(int x, int y, u32 (&rgba)[4]) const {
        for (int channel = 0; channel < 3; channel++) rgba[channel] = sample(x, y, channels < 3 ? 0 : channel);
        rgba[3] = channels % 2 == 0 ? sample(x, y, channels - 1) : is_float() ? __float_as_uint(white) : whole();
    }

    DEVICE void write(int x, int y, const u32 (&rgba)[4]) const {
        UNROLL for (int channel = 0; channel < 4; channel++)
            if (channel < channels) set(x, y, channels == 2 && channel == 1 ? rgba[3] : rgba[channel], channel);
    }

    DEVICE u32 of_byte(int byte) const {
        if (!is_float()) return byte * (whole() / 255);
        return __float_as_uint(is_linear ? srgb_to_linear(byte / 255.0f) : byte / 255.0f * white);
    }

    DEVICE u8 to_byte(u32 sample) const {
        if (!is_float()) return sample_bytes == 1 ? sample : (sample + 128) / 257;
        float value = __uint_as_float(sample);
        return rounded<u8>(255.0f * (is_linear ? linear_to_srgb(value) : value / white));
    }

    DEVICE u32 to_share(u32 alpha) const { return is_float() ? rounded<u16>(__uint_as_float(alpha) / white * 65535.0f) : alpha; }

    DEVICE u32 mixed(u32 from, u32 to, u32 share, u32 out_of) const {
        if (!is_float()) return (from * (out_of - share) + to * share + out_of / 2) / out_of;
        float fraction = (float)share / (float)out_of;
        if (share == 0 || share == out_of) return share ? to : from;
        return rounded_bits<f32>(__uint_as_float(from) * (1.0f - fraction) + __uint_as_float(to) * fraction);
    }

    DEVICE u32 moved_to(u32 sample, int byte) const {
        u32 wanted = of_byte(byte), own = of_byte(to_byte(sample));
        if (!is_float()) return min(max((int)(sample + wanted - own), 0), (int)whole());
        return rounded_bits<f32>(__uint_as_float(sample) + (__uint_as_float(wanted) - __uint_as_float(own)));
    }
};

enum Certainty { BACKGROUND, OBJECT, UNCERTAIN };

DEVICE Certainty certainty(int mark) {
    int strokes = mark & (KEEP | REMOVE);
    if (strokes) return strokes == KEEP ? OBJECT : strokes == REMOVE ? BACKGROUND : UNCERTAIN;
    return mark & INSIDE ? OBJECT : mark & OUTSIDE ? BACKGROUND : UNCERTAIN;
}

DEVICE int distance_squared(Pixel first, Pixel second) {
    int red = first[0] - second[0], green = first[1] - second[1], blue = first[2] - second[2];
    return red * red + green * green + blue * blue;
}
