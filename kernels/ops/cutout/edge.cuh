// Carrying labels to a finer level: a block cuts each tile of the edge in its shared memory.
#pragma once
#include "cutout/flow.cuh"
#include "cutout/pull.cuh"

const int WINDOW = 32, MARGIN = 4, TILE = WINDOW - 2 * MARGIN, NODES = WINDOW * WINDOW;
const int ALL_VOTES = 16, UNARY_PER_VOTE = NAT / 8, COLOUR_UNARY = 4 * NAT, NOISE = 48, UNSEEN = 1200;
const int NEAR_SAMPLES = 3, FAR_SAMPLES = 5, FEWEST_AVERAGED = 64;

KERNEL vote(Plane<u8> votes, Plane<Pixel> pixels, Plane<u8> rough, int shift) {
    int x, y, sum = 0;
    if (!own_pixel(votes.image, x, y)) return;
    for (int row = -1; row <= 1; row++) {
        for (int column = -1; column <= 1; column++) {
            int label = rough.clamped((x + 2 * column) >> shift, (y + 2 * row) >> shift);
            sum += (label >> 7) * (2 - abs(row)) * (2 - abs(column));
        }
    }
    Certainty marked = certainty(pixels.at(x, y)[3]);
    votes.at(x, y) = marked == UNCERTAIN ? sum : ALL_VOTES * marked;
}

DEVICE bool is_open(int votes) { return votes % ALL_VOTES != 0; }

DEVICE int link_capacity(int strength, int contrast, int typical) {
    float share = (float)(2 * typical) / (float)(2 * typical + contrast);
    return strength * share * share;
}

DEVICE int contrast_at(Plane<Pixel> pixels, int x, int y) {
    Pixel own = pixels.at(x, y);
    return distance_squared(own, pixels.clamped(x + 1, y)) + distance_squared(own, pixels.clamped(x, y + 1));
}

DEVICE int unary_at(Plane<Pixel> pixels, Plane<u8> votes, int x, int y) {
    Pixel own = pixels.at(x, y);
    int background = UNREACHED, object = UNREACHED;
#pragma unroll
    for (int sample = 0; sample < 16; sample++) {
        int distance = sample < 8 ? NEAR_SAMPLES : FAR_SAMPLES;
        int there_x = x + across(sample % 8) * distance, there_y = y + down(sample % 8) * distance;
        if (!votes.has(there_x, there_y)) continue;
        int there = votes.at(there_x, there_y), difference = distance_squared(own, pixels.at(there_x, there_y));
        if (there == 0) background = min(background, difference);
        if (there == ALL_VOTES) object = min(object, difference);
    }
    if (background == UNREACHED) background = UNSEEN;
    if (object == UNREACHED) object = UNSEEN;
    int by_votes = (votes.at(x, y) - ALL_VOTES / 2) * UNARY_PER_VOTE;
    return by_votes + COLOUR_UNARY * (background - object) / (background + object + NOISE);
}

// Gives an open pixel its arcs, and folds its sure neighbours into its terminal.
DEVICE void build_node(const Graph& graph, int node, Plane<Pixel> pixels, Plane<u8> votes, int x, int y, int2 links,
                       int typical, int pull) {
    int unary = unary_at(pixels, votes, x, y) + pull;
#pragma unroll
    for (int direction = 0; direction < 8; direction++) {
        int there_x = x + across(direction), there_y = y + down(direction), residual = 0;
        if (votes.has(there_x, there_y)) {
            int contrast = distance_squared(pixels.at(x, y), pixels.at(there_x, there_y));
            int link = link_capacity(direction % 2 ? links.y : links.x, contrast, typical);
            int there = votes.at(there_x, there_y);
            u32 column = node % WINDOW + across(direction), row = node / WINDOW + down(direction);
            if (!is_open(there)) unary += there == 0 ? -link : link;
            else if (column < WINDOW && row < WINDOW) residual = link;
        }
        *graph.arc(node, direction) = residual;
    }
    graph.excess[node] = -unary;
}

KERNEL __launch_bounds__(256)
cut_tiles(Plane<u8> labels, Plane<Pixel> pixels, Plane<u8> votes, Plane<float> pulls, float scale_x, float scale_y,
          int straight, int diagonal) {
    __shared__ int residual[8 * NODES], excess[NODES], heights[NODES + 2 * (WINDOW + 1)], open_count, contrast;
    __shared__ u16 open[NODES];
    __shared__ u8 ways[NODES];
    Graph graph = {residual, excess, heights + WINDOW + 1, ways, WINDOW, NODES};
    int tiles_across = (labels.image.width + TILE - 1) / TILE;
    int left = blockIdx.x % tiles_across * TILE - MARGIN, top = blockIdx.x / tiles_across * TILE - MARGIN;
    if (threadIdx.x == 0) open_count = contrast = 0;
    __syncthreads();
    for (int node = threadIdx.x; node < NODES; node += blockDim.x) {
        int x = left + node % WINDOW, y = top + node / WINDOW;
        if (!votes.has(x, y) || !is_open(votes.at(x, y))) continue;
        open[atomicAdd(&open_count, 1)] = node;
        atomicAdd(&contrast, contrast_at(pixels, x, y));
    }
    __syncthreads();
    if (open_count > 0) {
        OneBlock team = {open, open_count};
        int typical = contrast / (2 * max(open_count, FEWEST_AVERAGED)) + 1;
        for (int index = threadIdx.x; index < open_count; index += blockDim.x) {
            int node = open[index], x = left + node % WINDOW, y = top + node / WINDOW;
            int pull = pull_at(pulls, x, y, scale_x, scale_y).unary();
            build_node(graph, node, pixels, votes, x, y, make_int2(straight, diagonal), typical, pull);
        }
        maximise_flow(graph, team);
    }
    for (int index = threadIdx.x; index < TILE * TILE; index += blockDim.x) {
        int column = MARGIN + index % TILE, row = MARGIN + index / TILE, x = left + column, y = top + row;
        if (!votes.has(x, y)) continue;
        int own = votes.at(x, y);
        bool is_object = is_open(own) ? graph.height[row * WINDOW + column] < UNREACHED : own != 0;
        labels.at(x, y) = is_object ? 255 : 0;
    }
}
