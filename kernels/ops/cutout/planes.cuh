// The simple passes over whole planes. An absent plane of marks has a null address.
#pragma once
#include "cutout/pixel.cuh"

DEVICE int mark_at(Plane<u8> marks, int x, int y) { return marks.image.data ? marks.at(x, y) : 0; }

DEVICE int merged(int first, int second) { return ((first | second) & ~OUTSIDE) | (first & second); }

KERNEL pack(Plane<Pixel> pixels, Picture input, Plane<u8> marks, Area area, Area rect) {
    int x, y;
    if (!own_pixel(pixels.image, x, y)) return;
    u32 rgba[4];
    input.read(area.left + x, area.top + y, rgba);
    int mark = mark_at(marks, area.left + x, area.top + y);
    if (!rect.contains(area.left + x, area.top + y)) mark = (mark & ~INSIDE) | OUTSIDE;
    Pixel clear = {{255, 0, 255, OUTSIDE}};
    Pixel opaque = {{input.to_byte(rgba[0]), input.to_byte(rgba[1]), input.to_byte(rgba[2]), (u8)mark}};
    pixels.at(x, y) = input.to_share(rgba[3]) == 0 ? clear : opaque;
}

KERNEL halve(Plane<Pixel> half, Plane<Pixel> pixels) {
    int x, y;
    if (!own_pixel(half.image, x, y)) return;
    Pixel a = pixels.at(2 * x, 2 * y), b = pixels.clamped(2 * x + 1, 2 * y);
    Pixel c = pixels.clamped(2 * x, 2 * y + 1), d = pixels.clamped(2 * x + 1, 2 * y + 1);
    Pixel mean;
    for (int i = 0; i < 3; i++) mean.channels[i] = (a[i] + b[i] + c[i] + d[i] + 2) / 4;
    half.at(x, y) = mean.with_last(merged(merged(a[3], b[3]), merged(c[3], d[3])));
}

DEVICE int middle(i64 index, i64 parts, i64 others) { return (2 * index + 1) * others / (2 * parts); }

KERNEL sample(Plane<Pixel> samples, Plane<Pixel> pixels) {
    int x, y;
    if (!own_pixel(samples.image, x, y)) return;
    const Image &cells = samples.image, &frame = pixels.image;
    samples.at(x, y) = pixels.at(middle(x, cells.width, frame.width), middle(y, cells.height, frame.height));
}

KERNEL set_alpha(Plane<Pixel> pixels, Plane<u8> alpha) {
    int x, y;
    if (own_pixel(pixels.image, x, y)) pixels.at(x, y).channels[3] = alpha.at(x, y);
}

// An absent `fine_alpha` has a null address.
KERNEL cover(Picture coverage, Plane<u8> marks, Plane<Pixel> layer, Plane<u16> fine_alpha, Area area) {
    int x, y;
    if (!own_pixel(coverage.image, x, y)) return;
    if (!area.contains(x, y)) return coverage.set(x, y, mark_at(marks, x, y) & KEEP ? coverage.whole() : 0);
    u32 fine = fine_alpha.image.data ? fine_alpha.at(x - area.left, y - area.top) : 0;
    coverage.set(x, y, fine ? fine : coverage.of_byte(layer.at(x - area.left, y - area.top)[3]));
}

enum Morphology { ERODE, DILATE, BOUNDARY, MEAN };

KERNEL morph(Picture result, Picture plane, int step_x, int step_y, Morphology what) {
    int x, y;
    if (!own_pixel(result.image, x, y)) return;
    int own = plane.sample(x, y);
    if (what == MEAN) {
        auto at = [&](int x, int y) { return plane.has(x, y) ? (int)plane.sample(x, y) : own; };
        return result.set(x, y, (at(x - step_x, y - step_y) + 2 * own + at(x + step_x, y + step_y) + 2) / 4);
    }
    for (int side = -1; side <= 1; side += 2) {
        if (!plane.has(x + side * step_x, y + side * step_y)) continue;
        int other = plane.sample(x + side * step_x, y + side * step_y);
        own = what == ERODE ? min(own, other) : what == DILATE ? max(own, other) : own == other ? own : MIXED;
    }
    result.set(x, y, own);
}

// Only a pixel with nothing beside it can be outermost, which spares nearly all the atomics.
KERNEL widen_bounds(Picture plane, Area* bounds) {
    int x, y;
    if (!own_pixel(plane.image, x, y) || plane.sample(x, y) == 0) return;
    auto is_empty = [&](int x, int y) { return !plane.has(x, y) || plane.sample(x, y) == 0; };
    if (is_empty(x - 1, y)) atomicMin(&bounds->left, x);
    if (is_empty(x, y - 1)) atomicMin(&bounds->top, y);
    if (is_empty(x + 1, y)) atomicMax(&bounds->right, x + 1);
    if (is_empty(x, y + 1)) atomicMax(&bounds->bottom, y + 1);
}
