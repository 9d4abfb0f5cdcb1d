// The colour models and the minimum cut of the coarse grid.
#pragma once
#include "cutout/colour.cuh"
#include "cutout/flow.cuh"

const int MOMENTS = 15;

struct Split {
    int from, to, axis[4], threshold;
};

struct Splits {
    Split sides[2];
};

DEVICE void add_over_warp(int* sum, int value) {
    for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(~0u, value, distance);
    if (threadIdx.x % 32 == 0) atomicAdd(sum, value);
}

// A block has 256 threads, whose sums fit 32 bits. `moments` starts as zeros.
KERNEL split_groups(const Features* features, u8* groups, int count, Splits splits, u64* moments) {
    __shared__ int sums[2 * MOMENTS];
    if (threadIdx.x < 2 * MOMENTS) sums[threadIdx.x] = 0;
    __syncthreads();
    int cell = thread_index(), group = cell < count ? groups[cell] : -1;
    Features own = cell < count ? features[cell] : Features{};
#pragma unroll
    for (int side = 0; side < 2; side++) {
        const Split& split = splits.sides[side];
        int along = 0;
        for (int axis = 0; axis < 4; axis++) along += split.axis[axis] * own.values[axis];
        int moves = group == split.from && along > split.threshold;
        if (moves) groups[cell] = split.to;
        if (!__any_sync(~0u, moves)) continue;
        int* side_sums = sums + side * MOMENTS;
        add_over_warp(side_sums, moves);
#pragma unroll
        for (int row = 0, product = 5; row < 4; row++) {
            add_over_warp(side_sums + 1 + row, moves * own.values[row]);
#pragma unroll
            for (int column = 0; column <= row; column++) {
                add_over_warp(side_sums + product++, moves * own.values[row] * own.values[column]);
            }
        }
    }
    __syncthreads();
    if (threadIdx.x < 2 * MOMENTS && sums[threadIdx.x]) atomicAdd(moments + threadIdx.x, (u64)(i64)sums[threadIdx.x]);
}

KERNEL weigh_cells(const Features* features, int count, Models models, int* evidences) {
    if (thread_index() < count) evidences[thread_index()] = evidence(models, features[thread_index()]);
}

// `links` has four a cell, and 0 for each that would leave the grid.
KERNEL link_cells(Graph graph, const short* links) {
    int cell = thread_index();
    if (cell >= graph.size) return;
    for (int direction = 0; direction < 4; direction++) {
        int before = graph.next(cell, direction ^ 4);
        *graph.arc(cell, direction) = links[4 * cell + direction];
        *graph.arc(cell, direction ^ 4) = before >= 0 ? links[4 * before + direction] : 0;
    }
}

KERNEL __launch_bounds__(512)
cut_cells(Graph graph, const int* unaries, const int* last_unaries, u64* barriers, u8* object) {
    AllBlocks team = {barriers, graph.size};
    for (int cell = team.rank(); cell < graph.size; cell += team.size()) {
        graph.excess[cell] -= unaries[cell] - last_unaries[cell];
    }
    maximise_flow(graph, team);
    for (int cell = team.rank(); cell < graph.size; cell += team.size()) {
        object[cell] = fresh(graph.height + cell) < UNREACHED;
    }
}
