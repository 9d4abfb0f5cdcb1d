// A median is the same however it is found, so each processor has its own ways.
#include "border.cuh"

constexpr int NETWORK_ROWS = 8, TILE = 64, BUCKETS = 256;

DEVICE void order(u32& low, u32& high) {
    u32 least = min(low, high);
    high = max(low, high), low = least;
}

template <int COUNT> DEVICE void sort(u32 (&k)[COUNT]) {
    if constexpr (COUNT == 3) {
        order(k[0], k[2]), order(k[0], k[1]), order(k[1], k[2]);
    } else {
        order(k[0], k[3]), order(k[1], k[4]), order(k[0], k[2]), order(k[1], k[3]), order(k[0], k[1]);
        order(k[2], k[4]), order(k[1], k[2]), order(k[3], k[4]), order(k[2], k[3]);
    }
}

// Of a square whose rows rise. src/ops/median/network.rs explains it.
template <int SIDE> DEVICE u32 median_of(const u32 (&rows)[SIDE][SIDE]) {
    u32 square[SIDE][SIDE], diagonal[SIDE];
    UNROLL for (int column = 0; column < SIDE; column++) {
        UNROLL for (int row = 0; row < SIDE; row++) square[column][row] = rows[row][column];
        sort(square[column]);
        diagonal[column] = square[column][SIDE - 1 - column];
    }
    sort(diagonal);
    u32 three[3] = {0, diagonal[SIDE / 2], ~0u};
    if (SIDE > 3) UNROLL for (int i = 0; i < SIDE - 1; i++)
        three[0] = max(three[0], square[i][SIDE - 2 - i]), three[2] = min(three[2], square[i + 1][SIDE - 1 - i]);
    sort(three);
    return three[1];
}

// A thread walks down a column of samples, and sorts each row of its square once.
template <class T, int SIDE> DEVICE void network(const Image& input, const Image& output, int channels, int border) {
    u32 samples = input.width * channels, sample = thread_index() % samples;
    i64 top = thread_index() / samples * NETWORK_ROWS;
    if (top >= input.height) return;
    int columns[SIDE];
    UNROLL for (int i = 0; i < SIDE; i++) columns[i] = stand_in((int)(sample / channels) + i - SIDE / 2, input.width, border);
    u32 rows[SIDE][SIDE] = {};
    for (int y = top - (SIDE - 1); y < min((int)top + NETWORK_ROWS, input.height); y++) {
        int source = stand_in(y + SIDE / 2, input.height, border);
        UNROLL for (int i = 0; i < SIDE; i++) {
            UNROLL for (int row = 0; row < SIDE - 1; row++) rows[row][i] = rows[row + 1][i];
            rows[SIDE - 1][i] = key_of(sample_or_zero<T>(input, columns[i], source, channels, sample % channels));
        }
        sort(rows[SIDE - 1]);
        if (y >= top) output.row<T>(y)[sample] = of_key<T>(median_of(rows));
    }
}

// Bitonic, by the whole block. `count` is a power of two.
DEVICE void sort_together(u64* entries, u32 count) {
    for (u32 run = 2; run <= count; run *= 2) {
        for (u32 gap = run / 2; gap > 0; gap /= 2) {
            __syncthreads();
            for (u32 pair = threadIdx.x; pair < count / 2; pair += blockDim.x) {
                u32 low = 2 * pair - (pair & (gap - 1));
                u64 first = entries[low], second = entries[low + gap];
                if ((first > second) == ((low & run) == 0)) entries[low] = second, entries[low + gap] = first;
            }
        }
    }
    __syncthreads();
}

struct Scratch {
    // A sample's key, above its row and its column in the tile.
    u64* entries;
    // By a sample's place in the tile: which of the equal parts of the sorted entries it is in.
    u8* buckets;
};

// A block sorts one channel of a tile and its halo. A thread then slides a histogram of buckets down a column, and
// looks for the median among the few entries of the bucket that holds it.
template <class T> DEVICE void ranks(const Image& input, const Image& output, int channels, int border, int radius, Scratch scratch, u32 slots) {
    __shared__ u16 counts[BUCKETS][TILE];
    u64* entries = scratch.entries + (u64)blockIdx.x * slots;
    u8* buckets = scratch.buckets + (u64)blockIdx.x * slots;
    u32 side = 2 * radius + 1, span = TILE + 2 * radius, bucket_size = (span * span + BUCKETS - 1) / BUCKETS;
    u32 across = (input.width + TILE - 1) / TILE, tiles = across * ((input.height + TILE - 1) / TILE) * channels;
    for (u32 tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        int channel = tile % channels, left = tile / channels % across * TILE, top = tile / channels / across * TILE;
        for (u32 slot = threadIdx.x; slot < slots; slot += blockDim.x) {
            int column = slot % span, row = slot / span;
            int x = stand_in(left + column - radius, input.width, border), y = stand_in(top + row - radius, input.height, border);
            entries[slot] = row < span ? (u64)key_of(sample_or_zero<T>(input, x, y, channels, channel)) << 32 | row << 16 | column : ~0ull;
        }
        sort_together(entries, slots);
        for (u32 rank = threadIdx.x; rank < span * span; rank += blockDim.x)
            buckets[(u16)(entries[rank] >> 16) * span + (u16)entries[rank]] = rank / bucket_size;
        __syncthreads();

        u32 x = threadIdx.x;
        if (x < TILE && left + x < input.width) {
            auto add_row = [&](u32 row, int change) { for (u32 i = 0; i < side; i++) counts[buckets[row * span + x + i]][x] += change; };
            for (int bucket = 0; bucket < BUCKETS; bucket++) counts[bucket][x] = 0;
            for (u32 row = 0; row + 1 < side; row++) add_row(row, 1);
            for (u32 y = 0; y < TILE && top + y < input.height; y++) {
                add_row(y + side - 1, 1);
                u32 rank = side * side / 2, bucket = 0;
                for (; counts[bucket][x] <= rank; bucket++) rank -= counts[bucket][x];
                const u64* entry = entries + bucket * bucket_size;
                for (;; entry++)
                    if ((u16)*entry - x < side && (u16)(*entry >> 16) - y < side && rank-- == 0) break;
                output.row<T>(top + y)[(left + x) * channels + channel] = of_key<T>(*entry >> 32);
                add_row(y, -1);
            }
        }
        __syncthreads();
    }
}

#define MEDIAN(T) \
    KERNEL network3_##T##_1(Image input, Image output, int channels, int border) { network<T, 3>(input, output, channels, border); } \
    KERNEL network5_##T##_1(Image input, Image output, int channels, int border) { network<T, 5>(input, output, channels, border); } \
    KERNEL __launch_bounds__(256) ranks_##T##_1(Image input, Image output, int channels, int border, int radius, Scratch scratch, u32 slots) { \
        ranks<T>(input, output, channels, border, radius, scratch, slots); \
    }
MEDIAN(u8) MEDIAN(u16) MEDIAN(f32)
