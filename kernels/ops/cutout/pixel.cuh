// Places, pixels and marks.
#pragma once
#include "picture.cuh"

const int NAT = 64;
const int KEEP = 1, REMOVE = 2, INSIDE = 4, OUTSIDE = 8, HAIR = 16;
const int MIXED = 128, HOLD_STEPS = 64;

DEVICE bool is_mixed(int nearby) { return nearby >= MIXED && nearby <= MIXED + HOLD_STEPS; }
DEVICE float freedom(int nearby) { return is_mixed(nearby) ? (float)(MIXED + HOLD_STEPS - nearby) / HOLD_STEPS : 1.0f; }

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

// The two entries of a coarser plane whose middles lie either side of a pixel's.
struct Between {
    int before, after;
    float share;

    DEVICE Between(int pixel, float scale, int length) {
        float position = fmaxf((pixel + 0.5f) * scale - 0.5f, 0.0f);
        before = min((int)position, length - 1), after = min(before + 1, length - 1), share = position - before;
    }

    DEVICE float mix(float from, float to) const { return from + (to - from) * share; }
};

// One of the `values` that each entry of a coarser plane has.
DEVICE float interpolated(Plane<float> plane, Between columns, Between rows, int values, int index) {
    auto in_column = [&](int column) {
        return rows.mix(plane.at(column * values + index, rows.before), plane.at(column * values + index, rows.after));
    };
    return columns.mix(in_column(columns.before), in_column(columns.after));
}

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
