// Places, pixels and marks.
#pragma once
#include "picture.cuh"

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
