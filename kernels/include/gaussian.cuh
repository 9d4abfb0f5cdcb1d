// Both passes of a Gaussian on a tile of eight rows. The first leaves each channel as a plane in
// which a float4 is four rows of one pixel, so the second pass slides along it exactly as the first
// slid down four columns.
#pragma once
#include "border.cuh"
#include "premultiply.cuh"

constexpr int RUN = 8;

struct Gaussian {
    const float4* weights;  // Padded with zeros to a multiple of RUN.
    int radius, border;
};

struct Tiles {
    float4* spill;  // Null when the planes fit in shared memory.
    int width, across, first, end, plane_length, planes, row_slots;
};

struct Tile {
    int left, top, width, plane_length;
    int* rows;
    float4* planes;

    DEVICE Tile(const Tiles& tiles, int index, int image_width) {
        SHARED_ARRAY(float4, shared);
        left = index % tiles.across * tiles.width;
        top = index / tiles.across * RUN;
        width = min(tiles.width, image_width - left);
        plane_length = tiles.plane_length;
        rows = (int*)shared;
        planes = tiles.spill ? tiles.spill + (u64)blockIdx.x * 2 * tiles.planes * plane_length : shared + tiles.row_slots;
    }

    // `half` 0 is the upper four rows.
    DEVICE float4* plane(int index, int half) const { return planes + (2 * index + half) * plane_length; }
    DEVICE int runs() const { return (width + RUN - 1) / RUN; }
};

// sums[i] = the taps from input i on. The inputs slide through registers, so each is read once.
// `fetch(run, offset)` starts reading input run * RUN + offset, and `open` gives its value.
template <class T, class Fetch, class Open> DEVICE void convolve(const Gaussian& gaussian, Fetch fetch, Open open, float4 (&sums)[RUN]) {
    float4 window[RUN];
    UNROLL for (int i = 0; i < RUN; i++) sums[i] = {0, 0, 0, 0};
    UNROLL for (int i = 0; i < RUN - 1; i++) window[i] = open(fetch(0, i));
    _Pragma("unroll 1") for (int run = 0;; run++) {
        decltype(fetch(0, 0)) ahead[RUN];
        UNROLL for (int tap = 0; tap < RUN; tap++) ahead[tap] = fetch(run, tap + RUN - 1);
        float4 weights[2] = {__ldg(gaussian.weights + 2 * run), __ldg(gaussian.weights + 2 * run + 1)};
        int last_tap = 2 * gaussian.radius - run * RUN;
        UNROLL for (int tap = 0; tap < RUN; tap++) {
            window[(tap + RUN - 1) % RUN] = open(ahead[tap]);
            UNROLL for (int i = 0; i < RUN; i++) add_weighted<T>(sums[i], window[(tap + i) % RUN], lane_of(weights[tap / 4], tap % 4));
            if (tap % 2 == 0 && tap == last_tap) return;
        }
    }
}

// Fills C planes from `first_plane` on, for the tile's whole runs of pixels and a radius more on either side.
template <class T, int C> DEVICE void blur_columns(const Image& input, const Gaussian& gaussian, const Tile& tile, int first_plane) {
    __syncthreads();
    for (int i = threadIdx.x; i < 2 * gaussian.radius + 2 * RUN; i += blockDim.x)
        tile.rows[i] = border_index(tile.top - gaussian.radius + i, input.height, gaussian.border);
    __syncthreads();

    // Columns inside the picture go a quad at a time. One outside is an item of its own: it
    // filters the quad that holds its stand-in, and keeps that one lane.
    int from = tile.left - gaussian.radius, to = tile.left + tile.runs() * RUN + gaussian.radius;
    int inside_from = max(from, 0) * C, inside_to = min(to, input.width) * C;
    int quads = (inside_to + 3) / 4 - inside_from / 4, before = inside_from - from * C, after = to * C - inside_to;
    for (int item = threadIdx.x; item < quads + before + after; item += blockDim.x) {
        // Lane i goes to sample first + i of the tile, if that is from low up to high.
        int quad = inside_from / 4 + item, first = 4 * quad - from * C, low = before, high = inside_to - from * C;
        if (item >= quads) {
            low = item - quads < before ? item - quads : high + item - quads - before;
            int source = border_index(from + low / C, input.width, gaussian.border) * C + low % C;
            quad = source / 4, first = low - source % 4, high = low + 1;
        }
        const u8* column = input.data + quad * sizeof(Quad<T>);
        auto fetch = [&](int run, int offset) { return *(const Quad<T>*)(column + (u64)(u32)tile.rows[run * RUN + offset] * (u32)input.pitch); };
        float4 sums[RUN];
        convolve<T>(gaussian, fetch, [](Quad<T> samples) { return unpack<T, C>(samples, Light{}); }, sums);
        UNROLL for (int lane = 0; lane < 4; lane++) {
            int sample = first + lane;
            if (sample < low || sample >= high) continue;
            float4* slot = tile.plane(first_plane + (u32)sample % C, 0) + slot_of((u32)sample / C);
            UNROLL for (int half = 0; half < 2; half++) {
                float4* rows = sums + 4 * half;
                slot[half * tile.plane_length] = {lane_of(rows[0], lane), lane_of(rows[1], lane), lane_of(rows[2], lane), lane_of(rows[3], lane)};
            }
        }
    }
}

// The blurred values of a run of pixels in one half of a plane.
template <class T> DEVICE void blur_run(const Gaussian& gaussian, const float4* plane, int run, float4 (&sums)[RUN]) {
    const float4* start = plane + run * (RUN + 1);
    auto fetch = [&](int later, int offset) { return start + later * (RUN + 1) + slot_of(offset); };
    convolve<T>(gaussian, fetch, [](const float4* slot) { return *slot; }, sums);
}
