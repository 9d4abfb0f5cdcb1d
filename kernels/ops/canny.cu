// src/ops/canny/cpu.rs is the definition of the maxima. Edges are then followed by union-find: a candidate's label is
// its pixel's index and one, a parent is always a smaller label, and every strong pixel's parent is label 0.
#include "four_pixels.cuh"

constexpr int TILE_WIDTH = 32, TILE_HEIGHT = 16;
constexpr float TANGENT = 13573.0f / 32768.0f;

template <class T> DEVICE void maxima(const Image& grey, const Image& candidates, u32* parents, float2 thresholds) {
    __shared__ float values[TILE_HEIGHT + 4][TILE_WIDTH + 4], magnitudes[TILE_HEIGHT + 2][TILE_WIDTH + 2];
    u32 tiles_across = (grey.width + TILE_WIDTH - 1) / TILE_WIDTH;
    int left = blockIdx.x % tiles_across * TILE_WIDTH, top = blockIdx.x / tiles_across * TILE_HEIGHT;
    for (int slot = threadIdx.x; slot < (TILE_HEIGHT + 4) * (TILE_WIDTH + 4); slot += blockDim.x) {
        int column = slot % (TILE_WIDTH + 4), row = slot / (TILE_WIDTH + 4);
        values[row][column] = grey.row<T>(min(max(top + row - 2, 0), grey.height - 1))[min(max(left + column - 2, 0), grey.width - 1)];
    }
    __syncthreads();
    // At a place in `magnitudes`.
    auto gradient = [&](int column, int row) {
        const float *above = values[row] + column, *middle = values[row + 1] + column, *below = values[row + 2] + column;
        return float2{(above[2] - above[0]) + 2.0f * (middle[2] - middle[0]) + (below[2] - below[0]),
                      (below[0] - above[0]) + 2.0f * (below[1] - above[1]) + (below[2] - above[2])};
    };
    for (int slot = threadIdx.x; slot < (TILE_HEIGHT + 2) * (TILE_WIDTH + 2); slot += blockDim.x) {
        int column = slot % (TILE_WIDTH + 2), row = slot / (TILE_WIDTH + 2);
        bool is_inside = (u32)(left + column - 1) < (u32)grey.width && (u32)(top + row - 1) < (u32)grey.height;
        float2 g = gradient(column, row);
        magnitudes[row][column] = is_inside ? fabsf(g.x) + fabsf(g.y) : 0.0f;
    }
    __syncthreads();

    int column = threadIdx.x % TILE_WIDTH + 1, row = threadIdx.x / TILE_WIDTH + 1, x = left + column - 1, y = top + row - 1;
    if (x >= grey.width || y >= grey.height) return;
    float own = magnitudes[row][column];
    bool is_candidate = own > thresholds.x;
    if (is_candidate) {
        float2 g = gradient(column, row);
        float across = fabsf(g.x), down = fabsf(g.y);
        int step_x = (g.x < 0) == (g.y < 0) ? 1 : -1, step_y = 1;
        if (down < TANGENT * across) step_x = 1, step_y = 0;
        else if (down - 2.0f * across > TANGENT * across) step_x = 0;
        float before = magnitudes[row - step_y][column - step_x], after = magnitudes[row + step_y][column + step_x];
        is_candidate = own > before && (step_x && step_y ? own > after : own >= after);
    }
    candidates.row<u8>(y)[x] = is_candidate;
    u32 label = (u32)y * grey.width + x + 1;
    if (is_candidate) parents[label] = own > thresholds.y ? 0 : label;
}

// Other threads are lowering parents meanwhile. Any that a label has had is in its set, so a stale one is no harm.
DEVICE u32 root_of(u32* parents, u32 label) {
    auto parent_of = [&](u32 label) { return label ? *(volatile u32*)(parents + label) : 0; };
    for (u32 parent = parent_of(label); parent != label;) {
        u32 grandparent = parent_of(parent);
        if (grandparent != parent) atomicCAS(parents + label, parent, grandparent);
        label = parent, parent = grandparent;
    }
    return label;
}

DEVICE void unite(u32* parents, u32 first, u32 second) {
    for (;;) {
        first = root_of(parents, first), second = root_of(parents, second);
        u32 low = min(first, second), high = max(first, second);
        if (low == high || atomicCAS(parents + high, high, low) == high) return;
    }
}

KERNEL join_neighbours(Image candidates, u32* parents) {
    Place at(candidates);
    if (at.y >= candidates.height) return;
    for (int x = 4 * at.quad; x < min(4 * at.quad + 4, candidates.width); x++) {
        if (!candidates.row<u8>(at.y)[x]) continue;
        u32 label = (u32)at.y * candidates.width + x + 1;
        // The three above and the one to the left.
        for (int neighbour = 0; neighbour < 4; neighbour++) {
            int across = neighbour % 3 - 1, down = neighbour / 3 - 1;
            if ((u32)(x + across) < (u32)candidates.width && at.y + down >= 0 && candidates.row<u8>(at.y + down)[x + across])
                unite(parents, label, label + down * candidates.width + across);
        }
    }
}

template <class T> DEVICE void draw(const Image& candidates, u32* parents, const Image& edges, float white) {
    Place at(candidates);
    if (at.y >= candidates.height) return;
    u32 samples[4];
    read_pixels<u8, 1>(candidates, at, samples);
    UNROLL for (int lane = 0; lane < 4; lane++) {
        int x = 4 * at.quad + lane;
        bool is_edge = x < candidates.width && samples[lane] && root_of(parents, (u32)at.y * candidates.width + x + 1) == 0;
        samples[lane] = is_edge ? rounded_bits<T>(white) : 0;
    }
    write_pixels<T, 1>(edges, at, samples);
}

#define CANNY(T) \
    KERNEL __launch_bounds__(512) maxima_##T##_1(Image grey, Image candidates, u32* parents, float2 thresholds) { maxima<T>(grey, candidates, parents, thresholds); } \
    KERNEL draw_##T##_1(Image candidates, u32* parents, Image edges, float white) { draw<T>(candidates, parents, edges, white); }
CANNY(u8) CANNY(u16) CANNY(f32)
