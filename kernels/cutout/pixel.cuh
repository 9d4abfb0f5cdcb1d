// Places, pixels and marks.
#pragma once
#include "common.cuh"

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

// An image of any of the eight kinds.
struct Picture {
    Image image;
    int channels;
    u32 white;

    DEVICE u32 sample(int x, int y, int channel) const {
        return white == 255 ? image.row<u8>(y)[x * channels + channel] : image.row<u16>(y)[x * channels + channel];
    }

    DEVICE void read(int x, int y, u32 (&rgba)[4]) const {
        for (int channel = 0; channel < 3; channel++) rgba[channel] = sample(x, y, channels < 3 ? 0 : channel);
        rgba[3] = channels % 2 == 0 ? sample(x, y, channels - 1) : white;
    }

    DEVICE void write(int x, int y, const u32 (&rgba)[4]) const {
#pragma unroll
        for (int channel = 0; channel < 4; channel++) {
            if (channel >= channels) break;
            u32 level = channels == 2 && channel == 1 ? rgba[3] : rgba[channel];
            if (white == 255) image.row<u8>(y)[x * channels + channel] = level;
            else image.row<u16>(y)[x * channels + channel] = level;
        }
    }

    DEVICE u8 to_8_bits(u32 level) const { return white == 255 ? level : (level + 128) / 257; }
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
