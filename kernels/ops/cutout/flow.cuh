// Maximum flow on a grid by push-relabel with global relabelling, for one block or for all of them.
//
// Flow runs from the background to the object. The nodes that can still reach the object's terminal
// at the end are then the smallest object of least cost, whatever order the pushes came in, and
// the same that the CPU finds from the other side.
#pragma once
#include "cutout/pixel.cuh"

const int UNREACHED = 1 << 30;

struct Graph {
    // What can still flow from each node towards each neighbour: eight arrays of `size`.
    int* residual;
    // Flow waiting at a node, or if negative what its terminal can still take.
    int* excess;
    // Arcs to the nearest terminal. Readable for `width + 1` entries past either end.
    int* height;
    // A bit for each direction with residual capacity, as of the last global relabelling.
    u8* ways;
    int width, size;

    DEVICE int next(int node, int direction) const { return node + down(direction) * width + across(direction); }
    DEVICE int* arc(int node, int direction) const { return residual + direction * size + node; }
};

// Reads what another block may be writing.
DEVICE int fresh(const int* value) { return *(const volatile int*)value; }

// One block and a list of nodes in its shared memory. Reads and writes take turns.
struct OneBlock {
    const u16* nodes;
    int count;
    // Steps between two votes, and votes between two global relabellings.
    static const int RELAXATIONS = 1, PUSHES = 1, PUSH_BATCHES = 12;

    DEVICE int rank() const { return threadIdx.x; }
    DEVICE int size() const { return blockDim.x; }
    DEVICE int node(int index) const { return nodes[index]; }
    DEVICE void take_turns() const { __syncthreads(); }
    DEVICE bool any(bool vote) { return __syncthreads_or(vote); }
};

// Every block of a cooperative launch. Blocks reach a grid barrier only every few steps, and in between read each
// other's nodes as they change: a stale height misleads a push, but only a node's own thread takes
// from its excess and its arcs, so the flow stays valid.
struct AllBlocks {
    // Two counters, 0 at the launch and used in turn: arrivals in the low half, votes in the high.
    u64* barriers;
    int count;
    static const int RELAXATIONS = 12, PUSHES = 8, PUSH_BATCHES = 16;
    u32 turn = 0, votes_last = 0, votes_before_last = 0;

    DEVICE int rank() const { return blockIdx.x * blockDim.x + threadIdx.x; }
    DEVICE int size() const { return gridDim.x * blockDim.x; }
    DEVICE int node(int index) const { return index; }
    DEVICE void take_turns() const {}

    DEVICE bool any(bool vote) {
        u64 arrival = 1 + ((u64)(__syncthreads_or(vote) != 0) << 32);
        bool result = false;
        if (threadIdx.x == 0) {
            u64* barrier = barriers + turn % 2;
            __threadfence();
            u64 seen = atomicAdd(barrier, arrival) + arrival;
            while ((u32)seen != (turn / 2 + 1) * gridDim.x) seen = *(volatile u64*)barrier;
            __threadfence();
            result = (u32)(seen >> 32) != votes_before_last;
            votes_before_last = votes_last;
            votes_last = seen >> 32;
            turn++;
        }
        return __syncthreads_or(result);
    }
};

// Lowers each height to one more than its lowest neighbour's. Says whether this thread changed any.
template <class Team> DEVICE bool relax(const Graph& graph, const Team& team) {
    bool changed = false;
    for (int index = team.rank(); index - team.rank() < team.count; index += team.size()) {
        int node = index < team.count ? team.node(index) : 0, ways = index < team.count ? graph.ways[node] : 0;
        int lowest = UNREACHED, own = ways ? fresh(graph.height + node) : 0;
#pragma unroll
        for (int direction = 0; direction < 8; direction++) {
            if (ways >> direction & 1) lowest = min(lowest, fresh(graph.height + graph.next(node, direction)));
        }
        team.take_turns();
        if (lowest + 1 < own) {
            *(volatile int*)(graph.height + node) = lowest + 1;
            changed = true;
        }
        team.take_turns();
    }
    return changed;
}

// Makes every height exact. Says whether any flow that is waiting can still reach a terminal.
template <class Team> DEVICE bool relabel_globally(const Graph& graph, Team& team) {
    for (int index = team.rank(); index < team.count; index += team.size()) {
        int node = team.node(index), ways = 0;
        bool is_terminal = fresh(graph.excess + node) < 0;
#pragma unroll
        for (int direction = 0; direction < 8; direction++) {
            ways |= (fresh(graph.arc(node, direction)) > 0) << direction;
        }
        graph.ways[node] = is_terminal ? 0 : ways;
        graph.height[node] = is_terminal ? 0 : UNREACHED;
    }
    for (bool changed = true; team.any(changed);) {
        changed = false;
        for (int step = 0; step < Team::RELAXATIONS; step++) changed |= relax(graph, team);
    }
    bool waiting = false;
    for (int index = team.rank(); index < team.count; index += team.size()) {
        int node = team.node(index);
        waiting |= fresh(graph.excess + node) > 0 && fresh(graph.height + node) < UNREACHED;
    }
    return team.any(waiting);
}

// Lifts each node with excess just above its lowest neighbour, and sends the excess downhill.
template <class Team> DEVICE bool push(const Graph& graph, const Team& team) {
    bool pushed = false;
    for (int index = team.rank(); index - team.rank() < team.count; index += team.size()) {
        int node = index < team.count ? team.node(index) : 0;
        int excess = index < team.count ? fresh(graph.excess + node) : 0;
        int own = index < team.count ? fresh(graph.height + node) : UNREACHED;
        bool is_active = excess > 0 && own < UNREACHED;
        int residuals[8], heights[8], lowest = UNREACHED;
        if (is_active) {
#pragma unroll
            for (int direction = 0; direction < 8; direction++) {
                residuals[direction] = fresh(graph.arc(node, direction));
                heights[direction] = fresh(graph.height + graph.next(node, direction));
            }
#pragma unroll
            for (int direction = 0; direction < 8; direction++) {
                if (residuals[direction] > 0) lowest = min(lowest, heights[direction]);
            }
        }
        team.take_turns();
        if (is_active) {
            if (lowest >= own) *(volatile int*)(graph.height + node) = own = min(lowest + 1, UNREACHED);
            int left = excess;
#pragma unroll
            for (int direction = 0; direction < 8; direction++) {
                int amount = min(left, residuals[direction]), other = graph.next(node, direction);
                if (amount == 0 || heights[direction] >= own) continue;
                atomicSub(graph.arc(node, direction), amount);
                atomicAdd(graph.arc(other, direction ^ 4), amount);
                atomicAdd(graph.excess + other, amount);
                left -= amount;
            }
            atomicSub(graph.excess + node, excess - left);
            pushed = true;
        }
        team.take_turns();
    }
    return pushed;
}

// Afterwards a node is the object's if its height is under UNREACHED.
template <class Team> DEVICE void maximise_flow(const Graph& graph, Team& team) {
    while (relabel_globally(graph, team)) {
        for (int batch = 0; batch < Team::PUSH_BATCHES; batch++) {
            bool pushed = false;
            for (int step = 0; step < Team::PUSHES; step++) pushed |= push(graph, team);
            if (!team.any(pushed)) break;
        }
    }
}
