// The integer filters for any card and for the simulator.
#include "fixed_point.cuh"
#include "quad.cuh"

// A thread makes so many neighbouring outputs, which share most of their sources.
constexpr int GROUP = 4, ROWS = 4;

struct Axis {
    const int4* groups;   // The first source, how many there are, and the first of the weights.
    const int4* weights;  // Of one source, for each output of a group.
};



// The first of two passes. A thread makes a group of pixels in ROWS rows. `between` starts at the input's row `top`.
template <class T, int C> DEVICE void across(const Image& input, const Image& between, const Axis& axis, int top, int border) {
    int groups = (between.width + GROUP - 1) / GROUP, own = thread_index() % groups;
    i64 y = thread_index() / groups * ROWS;
    if (y >= between.height) return;
    const T* rows[ROWS];
    int kept[ROWS], sums[ROWS][GROUP * C] = {};
    UNROLL for (int row = 0; row < ROWS; row++) {
        int source = stand_in(top + y + row, input.height, border);
        rows[row] = input.row<T>(max(source, 0)), kept[row] = source < 0 ? 0 : -1;
    }
    int4 group = __ldg(axis.groups + own);
    _Pragma("unroll 1") for (int tap = 0; tap < group.y; tap++) {
        int column = stand_in(group.x + tap, input.width, border);
        if (column < 0) continue;
        int4 weights = __ldg(axis.weights + group.z + tap);
        UNROLL for (int row = 0; row < ROWS; row++) {
            UNROLL for (int channel = 0; channel < C; channel++) {
                int sample = __ldg(rows[row] + column * C + channel);
                UNROLL for (int pixel = 0; pixel < GROUP; pixel++) sums[row][pixel * C + channel] += sample * part_of(weights, pixel);
            }
        }
    }
    UNROLL for (int row = 0; row < ROWS; row++) {
        auto fine = [&](int sample) { return ((sums[row][sample] & kept[row]) + half(FIRST_SHIFT<T>)) >> FIRST_SHIFT<T>; };
        UNROLL for (int quad = 0; quad < C; quad++)
            if (y + row < between.height && within_pitch<Quad<u16>>(between, own * C + quad))
                between.row<Quad<u16>>(y + row)[own * C + quad] = Quad<u16>::of(fine(4 * quad), fine(4 * quad + 1), fine(4 * quad + 2), fine(4 * quad + 3));
    }
}

// The second pass. A thread makes four samples of a group of `rows`. `between` is the first term's, and each next
// term's lies below it.
template <class T, Finishing F>
DEVICE void down(const Image& between, const Image& output, const Axis* axes, int terms, int top, int2 rows, int quads, const Scaling& scaling) {
    int quad = thread_index() % quads;
    i64 own = rows.x / GROUP + thread_index() / quads;
    if (own * GROUP >= rows.y) return;
    int sums[GROUP][4] = {};
    for (int term = 0; term < terms; term++) {
        Axis axis = axes[term];
        int4 group = __ldg(axis.groups + own);
        const u8* column = between.row<u8>(term * between.height + group.x - top) + quad * sizeof(short4);
        _Pragma("unroll 2") for (int tap = 0; tap < group.y; tap++, column += between.pitch) {
            short4 samples = __ldg((const short4*)column);
            int4 weights = __ldg(axis.weights + group.z + tap);
            UNROLL for (int row = 0; row < GROUP; row++)
                UNROLL for (int lane = 0; lane < 4; lane++) sums[row][lane] += (&samples.x)[lane] * part_of(weights, row);
        }
    }
    UNROLL for (int row = 0; row < GROUP; row++) {
        auto level = [&](int lane) { return min(max(finished<F>(sums[row][lane] + half(LAST_SHIFT<F>), scaling), 0), white<T>()); };
        i64 y = own * GROUP + row;
        if (y >= rows.x && y < rows.y) output.row<Quad<T>>(y)[quad] = Quad<T>::of(level(0), level(1), level(2), level(3));
    }
}

#define ACROSS(T, C) \
    KERNEL across_##T##_##C(Image input, Image between, Axis axis, int top, int border) { across<T, C>(input, between, axis, top, border); }
ACROSS(u8, 1) ACROSS(u8, 3) ACROSS(u16, 1) ACROSS(u16, 3)

#define DOWN(name, T, F) \
    KERNEL down_to_##name(Image between, Image output, const Axis* axes, int terms, int top, int2 rows, int quads, Scaling scaling) { \
        down<T, F>(between, output, axes, terms, top, rows, quads, scaling); \
    }
DOWN(byte, u8, BYTE) DOWN(fine, u16, FINE) DOWN(scaled, u8, SCALED)

// How four output samples come from a source row. Their sources lie within eight bytes, `shift` bits into three words.
struct __align__(16) Window {
    u32 word, shift, picks[2];  // Each pick names both sources of two samples.
    u32 weights[4];
};

constexpr int WINDOWS = 2;

// Both passes of a bilinear enlargement. A thread walks down a band of rows with WINDOWS quads. `rows` has each output
// row's upper source row, and the lower one's weight.
KERNEL __launch_bounds__(128) bilinear(Image input, Image output, const Window* __restrict__ windows, const int2* __restrict__ rows, int threads_across, int band_rows) {
    u32 blocks_across = (threads_across + blockDim.x - 1) / blockDim.x, own = blockIdx.x % blocks_across * blockDim.x + threadIdx.x;
    if (own >= threads_across) return;
    int y = blockIdx.x / blocks_across * band_rows, end = min(y + band_rows, output.height);
    int2 row = rows[y];
    int fetched_row = row.x;
    Window own_windows[WINDOWS];
    const u8* sources[WINDOWS];
    UNROLL for (int i = 0; i < WINDOWS; i++) own_windows[i] = windows[WINDOWS * own + i], sources[i] = input.row<u8>(row.x) + 4 * own_windows[i].word;

    // A row is fetched one step before it is filtered, which hides the memory's delay.
    u32 words[WINDOWS][3];
    auto fetch = [&] {
        u32 step = ++fetched_row < input.height ? input.pitch : 0;
        UNROLL for (int i = 0; i < WINDOWS; i++) {
            UNROLL for (int word = 0; word < 3; word++) words[i][word] = __ldg((const u32*)sources[i] + word);
            sources[i] += step;
        }
    };
    using Samples = u32[4 * WINDOWS];
    auto filter = [&](Samples& fine) {
        UNROLL for (int i = 0; i < WINDOWS; i++) {
            const Window& window = own_windows[i];
            u32 low = __funnelshift_rc(words[i][0], words[i][1], window.shift), high = __funnelshift_rc(words[i][1], words[i][2], window.shift);
            UNROLL for (int two = 0; two < 2; two++) {
                u32 bytes, *samples = fine + 4 * i + 2 * two;
                asm("prmt.b32 %0, %1, %2, %3;" : "=r"(bytes) : "r"(low), "r"(high), "r"(window.picks[two]));
                asm("dp2a.lo.u32.u32 %0, %1, %2, %3;" : "=r"(samples[0]) : "r"(window.weights[2 * two]), "r"(bytes), "r"(half(FIRST_SHIFT<u8>)));
                asm("dp2a.hi.u32.u32 %0, %1, %2, %3;" : "=r"(samples[1]) : "r"(window.weights[2 * two + 1]), "r"(bytes), "r"(half(FIRST_SHIFT<u8>)));
                samples[0] >>= FIRST_SHIFT<u8>, samples[1] >>= FIRST_SHIFT<u8>;
            }
        }
        fetch();
    };
    u8* target = output.row<u8>(y) + own * 4 * WINDOWS;
    // Makes the output rows between two source rows, and says if any are left. The sums are scaled to end in the top byte.
    auto blend = [&](const Samples& upper, const Samples& lower) {
        constexpr int SPARE_BITS = 24 - LAST_SHIFT<BYTE>;
        _Pragma("unroll 1") for (int source = row.x; row.x == source; target += output.pitch) {
            u32 below = row.y << SPARE_BITS, above = (1 << (WEIGHT_BITS + SPARE_BITS)) - below, packed[WINDOWS];
            row = ++y < end ? rows[y] : int2{-1, 0};
            auto sum = [&](int i) { return upper[i] * above + (lower[i] * below + half(24)); };
            UNROLL for (int i = 0; i < WINDOWS; i++)
                packed[i] = __byte_perm(__byte_perm(sum(4 * i), sum(4 * i + 1), 0x73), __byte_perm(sum(4 * i + 2), sum(4 * i + 3), 0x73), 0x5410);
            *(uint2*)target = {packed[0], packed[1]};
        }
        return row.x >= 0;
    };
    // The two take turns at being the upper row, so that nothing is copied.
    Samples one, other;
    fetch();
    filter(one);
    _Pragma("unroll 1") for (;;) {
        filter(other);
        if (!blend(one, other)) return;
        filter(one);
        if (!blend(other, one)) return;
    }
}
