// Wires, whiskers and stray hairs. Candidates are joined into components by union-find, in which each
// one's parent is an earlier pixel of its component. Only candidates have a parent and a tally.
#pragma once
#include "cutout/colour.cuh"

const int CANDIDATE = 128, REMOVED = 1;
const int LEAST_CONTRAST = 100, LEAST_EVIDENCE = 3 * NAT;
// A component's tally is its size, with this bit set if it touches the object.
const u32 TOUCHES = 1u << 31;

KERNEL find_candidates(Plane<u8> labels, u32* parents, u32* tallies, Plane<Pixel> pixels, Plane<Pixel> means,
                       int means_shift, Plane<u8> rough, int rough_shift, Models models) {
    int x, y;
    if (!own_pixel(labels.image, x, y) || labels.at(x, y) != 0) return;
    Pixel pixel = pixels.at(x, y);
    if (certainty(pixel[3]) == UNCERTAIN &&
        distance_squared(pixel, means.at(x >> means_shift, y >> means_shift)) > LEAST_CONTRAST &&
        rough.at(x >> rough_shift, y >> rough_shift) != REMOVED &&
        evidence(models, colour_features(pixel)) > LEAST_EVIDENCE) {
        labels.at(x, y) = CANDIDATE;
        parents[thread_index()] = thread_index();
        tallies[thread_index()] = 0;
    }
}

// Halves the path on the way, which keeps a long wire's chain short.
DEVICE u32 root_of(u32* parents, u32 pixel) {
    volatile u32* current = parents;
    for (u32 parent; (parent = current[pixel]) != pixel;) {
        u32 grandparent = current[parent];
        if (grandparent != parent) current[pixel] = grandparent;
        pixel = grandparent;
    }
    return pixel;
}

DEVICE void unite(u32* parents, u32 first, u32 second) {
    while ((first = root_of(parents, first)) != (second = root_of(parents, second))) {
        u32 later = max(first, second);
        if (atomicCAS(parents + later, later, min(first, second)) == later) return;
    }
}

KERNEL join_candidates(Plane<u8> labels, u32* parents) {
    int x, y;
    if (!own_pixel(labels.image, x, y) || labels.at(x, y) != CANDIDATE) return;
    for (int direction = 4; direction < 8; direction++) {
        int there_x = x + across(direction), there_y = y + down(direction);
        if (labels.has(there_x, there_y) && labels.at(there_x, there_y) == CANDIDATE) {
            unite(parents, thread_index(), labels.index(there_x, there_y));
        }
    }
}

KERNEL tally_components(Plane<u8> labels, u32* parents, u32* tallies) {
    int x, y;
    if (!own_pixel(labels.image, x, y) || labels.at(x, y) != CANDIDATE) return;
    u32* tally = tallies + root_of(parents, thread_index());
    atomicAdd(tally, 1u);
    for (int direction = 0; direction < 8; direction++) {
        if (labels.clamped(x + across(direction), y + down(direction)) == 255) atomicOr(tally, TOUCHES);
    }
}

KERNEL settle_components(Plane<u8> labels, u32* parents, const u32* tallies, u32 least_pixels) {
    int x, y;
    if (!own_pixel(labels.image, x, y) || labels.at(x, y) != CANDIDATE) return;
    labels.at(x, y) = tallies[root_of(parents, thread_index())] >= TOUCHES + least_pixels ? 255 : 0;
}
