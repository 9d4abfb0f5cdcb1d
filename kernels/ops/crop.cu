// src/ops/crop/cpu.rs is the definition.
#include "premultiply.cuh"

constexpr int TILE = 16;

struct Affine {
    i64 origin[2], across[2], down[2];
    DEVICE i64 place(int axis, int x, int y) const { return origin[axis] + x * across[axis] + y * down[axis]; }
};

struct Area { int left, top, right, bottom; };

DEVICE bool own_pixel(const Image& output, int& x, int& y) {
    u32 tiles_across = (output.width + TILE - 1) / TILE;
    x = blockIdx.x % tiles_across * TILE + threadIdx.x % TILE;
    y = blockIdx.x / tiles_across * TILE + threadIdx.x / TILE;
    return x < output.width && y < output.height;
}

DEVICE int index_at(i64 place, int offset, int start, int end) { return min(max((int)(place >> 32) + offset, start), end - 1); }

template <class T, int C> DEVICE void gather(const Image& input, const Image& output, const Affine& affine, Area area) {
    int x, y;
    if (!own_pixel(output, x, y)) return;
    int column = index_at(affine.place(0, x, y), 0, area.left, area.right), row = index_at(affine.place(1, x, y), 0, area.top, area.bottom);
    UNROLL for (int channel = 0; channel < C; channel++) output.row<T>(y)[x * C + channel] = input.row<T>(row)[column * C + channel];
}

DEVICE float catmull_rom(i64 place, int tap) {
    float t = (u16)(place >> 16) / 65536.0f;
    if (tap < 2) return tap == 0 ? ((1.0f - 0.5f * t) * t - 0.5f) * t : (1.5f * t - 2.5f) * t * t + 1.0f;
    return tap == 2 ? ((2.0f - 1.5f * t) * t + 0.5f) * t : (0.5f * t - 0.5f) * t * t;
}

template <class T, int C> DEVICE void bicubic(const Image& input, const Image& output, const Affine& affine, Area area) {
    int x, y;
    if (!own_pixel(output, x, y)) return;
    i64 place_x = affine.place(0, x, y), place_y = affine.place(1, x, y);
    float total[C] = {};
    _Pragma("unroll 1") for (int across = 0; across < 4; across++) {
        int column = index_at(place_x, across - 1, area.left, area.right);
        float sums[C] = {}, values[C];
        UNROLL for (int down = 0; down < 4; down++) {
            premultiply_pixel<T, C>(input.row<T>(index_at(place_y, down - 1, area.top, area.bottom)) + column * C, values);
            UNROLL for (int channel = 0; channel < C; channel++) sums[channel] = add_tap<T>(sums[channel], values[channel], catmull_rom(place_y, down));
        }
        UNROLL for (int channel = 0; channel < C; channel++) total[channel] = add_tap<T>(total[channel], sums[channel], catmull_rom(place_x, across));
    }
    store_pixel<T, C>(total, output.row<T>(y) + x * C);
}

#define CROP(T, C) \
    KERNEL gather_##T##_##C(Image input, Image output, Affine affine, Area area) { gather<T, C>(input, output, affine, area); } \
    KERNEL bicubic_##T##_##C(Image input, Image output, Affine affine, Area area) { bicubic<T, C>(input, output, affine, area); }
EACH_KIND(CROP)
