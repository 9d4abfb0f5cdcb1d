// Deciding which pixels' alpha is solved, and what it is where their colours cannot tell.
#pragma once
#include "cutout/pull.cuh"

const int KEY_VALUES = 11;

struct Key {
    float backdrop[3], direction[3], tolerance, clear, opaque, weight, busy;
};

DEVICE Key key_at(Plane<float> keys, int x, int y, float scale_x, float scale_y) {
    Between columns(x, scale_x, keys.image.width / KEY_VALUES), rows(y, scale_y, keys.image.height);
    auto value = [&](int index) { return interpolated(keys, columns, rows, KEY_VALUES, index); };
    float weight = value(9);
    if (weight <= 0.5f) return {{}, {}, 0, 0, 0, weight, value(10)};
    return {{value(0), value(1), value(2)}, {value(3), value(4), value(5)}, value(6), value(7), value(8), weight};
}

// Absent `keys` have a null address.
KERNEL draw_trimap(Plane<u8> labels, Plane<u8> nearby, Plane<Pixel> pixels, Plane<u8> blurred, float steepness,
                   Plane<float> keys, float key_x, float key_y, Plane<float> pulls, float pull_x, float pull_y,
                   float least_hold) {
    int x, y;
    if (!own_pixel(labels.image, x, y)) return;
    Pixel pixel = pixels.at(x, y);
    if ((pixel[3] & HAIR) || certainty(pixel[3]) != UNCERTAIN) return;
    u8 &label = labels.at(x, y), &state = nearby.at(x, y);
    Key key = keys.image.data ? key_at(keys, x, y, key_x, key_y) : Key{};
    if (key.weight <= 0.5f) {
        if (state != MIXED) {
            if (key.busy > 0.5f) state = MIXED;
            return;
        }
        label = rounded<u8>((blurred.at(x, y) - 127.5f) * steepness + 127.5f);
        state += (int)(pull_at(pulls, x, y, pull_x, pull_y).hold(least_hold) * HOLD_STEPS);
        return;
    }
    float red = pixel[0] - key.backdrop[0], green = pixel[1] - key.backdrop[1], blue = pixel[2] - key.backdrop[2];
    float share = red * key.direction[0] + green * key.direction[1] + blue * key.direction[2];
    bool is_like_backdrop = red * red + green * green + blue * blue < key.tolerance;
    if (share < key.clear) {
        if (label != 0 && !is_like_backdrop) label = 255, state = MIXED;
        else label = state = 0;
    } else if (label != 0 && state != MIXED && share > key.opaque) {
        label = state = 255;
    } else {
        label = rounded<u8>(255.0f * share / key.opaque), state = MIXED;
    }
}
