#include "border.cuh"
#include "premultiply.cuh"

// A thread makes a column of ROWS pixels of its block's tile.
constexpr int TILE_WIDTH = 32, TILE_HEIGHT = 16, ROWS = 4;

struct __align__(8) Tap {
    u16 column, row;
    float weight;
};

struct Finish {
    float scale, offset;
    u32 is_average;
};

// At indices from `stand_in`.
template <class T, int C> DEVICE void read_weighted(const Image& input, int x, int y, const Finish& finish, float (&values)[C]) {
    UNROLL for (int channel = 0; channel < C; channel++) values[channel] = sample_or_zero<T>(input, x, y, C, channel);
    if (C % 2 == 0 && finish.is_average) UNROLL for (int channel = 0; channel < C - 1; channel++) values[channel] *= values[C - 1];
}

template <class T, int C> DEVICE void write_finished(const Image& input, const Image& output, int x, int y, const Finish& finish, float (&sums)[C]) {
    T* pixel = output.row<T>(y) + x * C;
    UNROLL for (int channel = 0; channel < C; channel++) sums[channel] = fmaf(sums[channel], finish.scale, finish.offset);
    if (C % 2 || finish.is_average) {
        store_pixel<T, C>(sums, pixel);
    } else {
        UNROLL for (int channel = 0; channel < C; channel++)
            pixel[channel] = is_alpha<C>(channel) ? input.row<T>(y)[x * C + channel] : rounded<T>(sums[channel]);
    }
}

template <class T, int C>
DEVICE void correlate(const Image& input, const Image& output, const Tap* taps, int count, int2 size, int border, const Finish& finish) {
    SHARED_ARRAY(float, planes);
    u32 tiles_across = (input.width + TILE_WIDTH - 1) / TILE_WIDTH;
    int left = blockIdx.x % tiles_across * TILE_WIDTH, top = blockIdx.x / tiles_across * TILE_HEIGHT;
    int width = TILE_WIDTH + size.x - 1, plane = width * (TILE_HEIGHT + size.y - 1);
    for (u32 slot = threadIdx.x; slot < plane; slot += blockDim.x) {
        int x = stand_in(left + (int)(slot % width) - size.x / 2, input.width, border);
        int y = stand_in(top + (int)(slot / width) - size.y / 2, input.height, border);
        float values[C];
        read_weighted<T, C>(input, x, y, finish, values);
        UNROLL for (int channel = 0; channel < C; channel++) planes[channel * plane + slot] = values[channel];
    }
    __syncthreads();

    int column = threadIdx.x % TILE_WIDTH, first_row = threadIdx.x / TILE_WIDTH * ROWS;
    float sums[ROWS][C] = {};
    _Pragma("unroll 1") for (int index = 0; index < count; index++) {
        Tap tap = taps[index];
        const float* values = planes + (first_row + tap.row) * width + column + tap.column;
        UNROLL for (int row = 0; row < ROWS; row++)
            UNROLL for (int channel = 0; channel < C; channel++)
                sums[row][channel] = fmaf(values[channel * plane + row * width], tap.weight, sums[row][channel]);
    }
    UNROLL for (int row = 0; row < ROWS; row++)
        if (left + column < input.width && top + first_row + row < input.height)
            write_finished<T, C>(input, output, left + column, top + first_row + row, finish, sums[row]);
}

constexpr int SMALL_ROWS = 8;

struct SmallMatrix {
    float weights[5][5];
};

// `correlate` for bytes without alpha and a small square matrix. A thread makes four samples of SMALL_ROWS rows, and
// reads each of their sources once.
template <int C, int SIDE> DEVICE void correlate_small(const Image& input, const Image& output, const SmallMatrix& matrix, int border, const Finish& finish) {
    constexpr int REACH = SIDE / 2 * C, BEFORE = (REACH + 3) / 4, WORDS = 2 * BEFORE + 1;
    u32 blocks_across = (input.width * C + 4 * blockDim.x - 1) / (4 * blockDim.x);
    int quad = blockIdx.x % blocks_across * blockDim.x + threadIdx.x, top = blockIdx.x / blocks_across * SMALL_ROWS;
    if (4 * quad >= input.width * C) return;
    int first = 4 * (quad - BEFORE), first_row = top - SIDE / 2;
    bool is_inside = first >= 0 && first + 4 * WORDS <= input.width * C && first_row >= 0 && first_row + SMALL_ROWS + SIDE - 1 <= input.height;
    Quad<u8> words[SMALL_ROWS + SIDE - 1][WORDS];
    UNROLL for (int row = 0; row < SMALL_ROWS + SIDE - 1; row++)
        UNROLL for (int word = 0; word < WORDS; word++)
            if (is_inside) words[row][word].bits = __ldg(input.row<u32>(first_row + row) + first / 4 + word);
    if (!is_inside) {
        int rows[SMALL_ROWS + SIDE - 1];
        UNROLL for (int row = 0; row < SMALL_ROWS + SIDE - 1; row++) rows[row] = stand_in(first_row + row, input.height, border);
        UNROLL for (int word = 0; word < WORDS; word++) {
            UNROLL for (int row = 0; row < SMALL_ROWS + SIDE - 1; row++) words[row][word].bits = 0;
            _Pragma("unroll 1") for (int byte = 0; byte < 4; byte++) {
                // Moved right by whole pixels, so that it divides without a sign.
                u32 sample = first + 4 * word + byte + 4 * BEFORE * C;
                int x = stand_in((int)(sample / C) - 4 * BEFORE, input.width, border);
                UNROLL for (int row = 0; row < SMALL_ROWS + SIDE - 1; row++)
                    words[row][word].bits |= (u32)sample_or_zero<u8>(input, x, rows[row], C, sample % C) << 8 * byte;
            }
        }
    }
    UNROLL for (int row = 0; row < SMALL_ROWS; row++) {
        u32 levels[4];
        UNROLL for (int lane = 0; lane < 4; lane++) {
            float sum = 0;
            UNROLL for (int tap = 0; tap < SIDE * SIDE; tap++) {
                int at = 4 * BEFORE - REACH + lane + tap % SIDE * C;
                sum = fmaf(words[row + tap / SIDE][at / 4].value(at % 4), matrix.weights[tap / SIDE][tap % SIDE], sum);
            }
            levels[lane] = rounded_bits<u8>(fmaf(sum, finish.scale, finish.offset));
        }
        if (top + row < input.height) output.row<Quad<u8>>(top + row)[quad] = Quad<u8>::of(levels[0], levels[1], levels[2], levels[3]);
    }
}

#define SMALL(C, SIDE) \
    KERNEL __launch_bounds__(128) correlate##SIDE##_u8_##C(Image input, Image output, SmallMatrix matrix, int border, Finish finish) { \
        correlate_small<C, SIDE>(input, output, matrix, border, finish); \
    }
SMALL(1, 3) SMALL(3, 3) SMALL(1, 5) SMALL(3, 5)

// The boxes of one block of a line, as src/ops/convolve/boxes.rs adds them up. `first` is the block's first output,
// `read` gives the values at a place on the line, `suffix_of` is where an output's first part waits, and `write` takes its sum.
template <int C, class Read, class SuffixOf, class Write>
DEVICE void sum_block(int first, int length, int side, Read read, SuffixOf suffix_of, Write write) {
    float running[C] = {}, values[C];
    for (int index = side - 1; index >= 0; index--) {
        read(first + index - side / 2, values);
        UNROLL for (int channel = 0; channel < C; channel++) running[channel] += values[channel];
        if (first + index < length) UNROLL for (int channel = 0; channel < C; channel++) suffix_of(first + index)[channel] = running[channel];
    }
    UNROLL for (int channel = 0; channel < C; channel++) running[channel] = 0;
    for (int at = first; at < min(first + side, length); at++) {
        if (at > first) {
            read(at + side / 2, values);
            UNROLL for (int channel = 0; channel < C; channel++) running[channel] += values[channel];
        }
        UNROLL for (int channel = 0; channel < C; channel++) values[channel] = suffix_of(at)[channel] + running[channel];
        write(at, values);
    }
}

template <class T, int C> DEVICE void box_columns(const Image& input, const Image& columns, int side, int border, const Finish& finish) {
    i64 first = thread_index() / input.width * side;
    int x = thread_index() % input.width;
    if (first >= input.height) return;
    auto read = [&](int y, float (&values)[C]) { read_weighted<T, C>(input, x, stand_in(y, input.height, border), finish, values); };
    auto sums_of = [&](int y) { return columns.row<float>(y) + x * C; };
    auto write = [&](int y, float (&sums)[C]) { UNROLL for (int channel = 0; channel < C; channel++) sums_of(y)[channel] = sums[channel]; };
    sum_block<C>(first, input.height, side, read, sums_of, write);
}

template <class T, int C>
DEVICE void box_rows(const Image& input, const Image& columns, const Image& suffixes, const Image& output, int side, int border, const Finish& finish) {
    int blocks = (input.width + side - 1) / side, y = thread_index() / blocks;
    if (y >= input.height) return;
    auto read = [&](int x, float (&values)[C]) {
        int source = stand_in(x, input.width, border);
        UNROLL for (int channel = 0; channel < C; channel++) values[channel] = sample_or_zero<float>(columns, source, y, C, channel);
    };
    auto write = [&](int x, float (&sums)[C]) { write_finished<T, C>(input, output, x, y, finish, sums); };
    sum_block<C>(thread_index() % blocks * side, input.width, side, read, [&](int x) { return suffixes.row<float>(y) + x * C; }, write);
}

// Boxes on bytes without alpha, in integers, as in src/ops/convolve/running_sums.rs. First a thread slides four columns'
// sums down a band of rows. They are 16 bits each, two to a word.
KERNEL sum_columns(Image input, Image columns, int quads, int band_rows, int side, int border) {
    int quad = thread_index() % quads;
    i64 top = thread_index() / quads * band_rows;
    if (top >= input.height) return;
    uint2 sums = {0, 0};
    auto add_row = [&](int y, int sign) {
        int source = stand_in(y, input.height, border);
        u32 bytes = source < 0 ? 0 : __ldg(input.row<u32>(source) + quad);
        sums.x += sign * __byte_perm(bytes, 0, 0x4140), sums.y += sign * __byte_perm(bytes, 0, 0x4342);
    };
    _Pragma("unroll 4") for (int y = top - side / 2; y < top + side / 2; y++) add_row(y, 1);
    _Pragma("unroll 4") for (int y = top; y < min((int)top + band_rows, input.height); y++) {
        add_row(y + side / 2, 1);
        columns.row<uint2>(y)[quad] = sums;
        add_row(y - side / 2, -1);
    }
}

// A block makes so many pixels of a row. Each thread adds up a run of pixels, whose odd length spreads them over the banks.
constexpr int ROW_TILE = 2048, ROW_THREADS = 256, RUN = 9;

// Then a box is the difference of two prefix sums along the row.
template <int C> DEVICE void sum_rows(const Image& columns, const Image& output, int side, int border, const Finish& finish) {
    __shared__ u32 prefixes[ROW_THREADS * RUN * C], warp_totals[ROW_THREADS / 32][C];
    u32 tiles = (output.width + ROW_TILE - 1) / ROW_TILE, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int left = blockIdx.x % tiles * ROW_TILE, y = blockIdx.x / tiles, width = min(ROW_TILE, output.width - left);
    u32 runs = ((width + 3) / 4 * 4 + side + RUN - 1) / RUN;
    _Pragma("unroll 3") for (u32 sample = threadIdx.x; sample < runs * RUN * C; sample += ROW_THREADS) {
        int x = stand_in(left - side / 2 - 1 + (int)(sample / C), output.width, border);
        prefixes[sample] = sample_or_zero<u16>(columns, x, y, C, sample % C);
    }
    __syncthreads();

    u32 *run = prefixes + threadIdx.x * RUN * C, own[RUN][C] = {}, before[C];
    UNROLL for (int channel = 0; channel < C; channel++) {
        u32 total = 0;
        if (threadIdx.x < runs) UNROLL for (int pixel = 0; pixel < RUN; pixel++) own[pixel][channel] = total += run[pixel * C + channel];
        u32 through = total;
        UNROLL for (int gap = 1; gap < 32; gap *= 2) {
            u32 earlier = __shfl_up_sync(~0u, through, gap);
            if (lane >= gap) through += earlier;
        }
        if (lane == 31) warp_totals[warp][channel] = through;
        before[channel] = through - total;
    }
    __syncthreads();
    if (threadIdx.x < runs) {
        UNROLL for (int channel = 0; channel < C; channel++) {
            _Pragma("unroll 1") for (u32 earlier = 0; earlier < warp; earlier++) before[channel] += warp_totals[earlier][channel];
            UNROLL for (int pixel = 0; pixel < RUN; pixel++) run[pixel * C + channel] = before[channel] + own[pixel][channel];
        }
    }
    __syncthreads();

    for (int quad = threadIdx.x; 4 * quad < width * C; quad += ROW_THREADS) {
        auto level = [&](int sample) { return rounded_bits<u8>(fmaf(prefixes[sample + side * C] - prefixes[sample], finish.scale, finish.offset)); };
        output.row<Quad<u8>>(y)[left * C / 4 + quad] = Quad<u8>::of(level(4 * quad), level(4 * quad + 1), level(4 * quad + 2), level(4 * quad + 3));
    }
}

#define SUM_ROWS(C) \
    KERNEL __launch_bounds__(ROW_THREADS) sum_rows_u8_##C(Image columns, Image output, int side, int border, Finish finish) { \
        sum_rows<C>(columns, output, side, border, finish); \
    }
SUM_ROWS(1) SUM_ROWS(3)

#define CONVOLVE(T, C) \
    KERNEL __launch_bounds__(128) correlate_##T##_##C(Image input, Image output, const Tap* __restrict__ taps, int count, int2 size, int border, Finish finish) { \
        correlate<T, C>(input, output, taps, count, size, border, finish); \
    } \
    KERNEL box_columns_##T##_##C(Image input, Image columns, int side, int border, Finish finish) { box_columns<T, C>(input, columns, side, border, finish); } \
    KERNEL box_rows_##T##_##C(Image input, Image columns, Image suffixes, Image output, int side, int border, Finish finish) { \
        box_rows<T, C>(input, columns, suffixes, output, side, border, finish); \
    }
EACH_KIND(CONVOLVE)
