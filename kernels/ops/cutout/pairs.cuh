// The band, and for each of its pixels the pair of sure colours that it is best explained as a mix of.
#pragma once
#include "cutout/pixel.cuh"

const u32 SURE = ~0u;
const int MISSING = 255, FARTHEST = 254;
const float DISTANCE_COST = 0.2f;

struct Band {
    // For each pixel of the frame its index in `places`, or SURE.
    u32* slots;
    int2* places;
    u64 count;
};

// A colour's fourth byte says how far away it lies.
struct __align__(8) Pair {
    Pixel background, object;

    DEVICE bool is_whole() const { return background[3] != MISSING && object[3] != MISSING; }
};

struct Mix {
    float alpha, misfit, span;
};

DEVICE Mix mix_of(Pixel pixel, Pair pair) {
    int along = 0, span = 0, reach = 0;
    for (int channel = 0; channel < 3; channel++) {
        int line = pair.object[channel] - pair.background[channel], offset = pixel[channel] - pair.background[channel];
        along += line * offset, span += line * line, reach += offset * offset;
    }
    float alpha = (float)min(max(along, 0), span) / (float)max(span, 1);
    return {alpha, fmaxf((float)reach - alpha * ((float)(2 * along) - alpha * (float)span), 0.0f), (float)span};
}

DEVICE float cost(Pixel pixel, Pair pair) {
    float distance = pair.background[3] + pair.object[3];
    return pair.is_whole() ? sqrtf(mix_of(pixel, pair).misfit) + DISTANCE_COST * distance : 1e6f + distance;
}

DEVICE Pixel farther(Pixel colour, int by) { return colour.with_last(max(colour[3], min(colour[3] + by, FARTHEST))); }

struct Best {
    Pixel pixel;
    Pair pair;
    float least;

    DEVICE Best(Pixel pixel, Pair pair) : pixel(pixel), pair(pair), least(cost(pixel, pair)) {}

    DEVICE void consider(Pair other) {
        float other_cost = cost(pixel, other);
        if (other_cost < least) pair = other, least = other_cost;
    }
};

// The order of the slots differs from run to run, and no result depends on it.
KERNEL number_band(Plane<Pixel> pixels, Plane<u8> nearby, u32* slots, u32* count) {
    int x, y;
    if (!own_pixel(pixels.image, x, y)) return;
    int mark = pixels.at(x, y)[3];
    bool is_unknown = (mark & HAIR) || (is_mixed(nearby.at(x, y)) && certainty(mark) == UNCERTAIN);
    slots[thread_index()] = is_unknown ? atomicAdd(count, 1u) : SURE;
}

// Also moves the labels into the layer, and leaves full trust in their place.
KERNEL list_band(Plane<Pixel> layer, Plane<u8> labels, Band band) {
    int x, y;
    if (!own_pixel(layer.image, x, y)) return;
    if (band.slots[thread_index()] != SURE) band.places[band.slots[thread_index()]] = make_int2(x, y);
    layer.at(x, y).channels[3] = labels.at(x, y);
    labels.at(x, y) = 255;
}

KERNEL gather_pairs(Band band, Plane<Pixel> layer, Pair* pairs, int reach) {
    if (thread_index() >= band.count) return;
    int2 place = band.places[thread_index()];
    Pixel missing = {{0, 0, 0, MISSING}}, found[2][8];
    found[0][0] = found[1][0] = missing;
    int turn = (place.x + 3 * place.y) % 8, counts[2] = {0, 0};
    for (int ray = 0; ray < 8; ray++) {
        int heading_x = across(ray) * (8 - turn) + across((ray + 1) % 8) * turn;
        int heading_y = down(ray) * (8 - turn) + down((ray + 1) % 8) * turn;
        for (int distance = 2; distance <= reach; distance += 2 + distance / 4) {
            int x = place.x + ((heading_x * distance + 4) >> 3), y = place.y + ((heading_y * distance + 4) >> 3);
            if (!layer.has(x, y)) break;
            if (band.slots[layer.index(x, y)] != SURE) continue;
            Pixel sure = layer.at(x, y);
            int side = sure[3] != 0;
            found[side][counts[side]++] = farther(sure.with_last(0), distance);
            break;
        }
    }
    Best best(layer.at(place.x, place.y), {missing, missing});
    for (int background = 0; background < max(counts[0], 1); background++) {
        for (int object = 0; object < max(counts[1], 1); object++) {
            best.consider({found[0][background], found[1][object]});
        }
    }
    pairs[thread_index()] = best.pair;
}

KERNEL share_pairs(Band band, Plane<Pixel> layer, const Pair* pairs, Pair* better, int jump) {
    if (thread_index() >= band.count) return;
    int2 place = band.places[thread_index()];
    Best best(layer.at(place.x, place.y), pairs[thread_index()]);
    for (int direction = 0; direction < 8; direction++) {
        int x = place.x + across(direction) * jump, y = place.y + down(direction) * jump;
        u32 slot = layer.has(x, y) ? band.slots[layer.index(x, y)] : SURE;
        if (slot == SURE) continue;
        Pair other = pairs[slot];
        best.consider({farther(other.background, jump), best.pair.object});
        best.consider({best.pair.background, farther(other.object, jump)});
    }
    better[thread_index()] = best.pair;
}
