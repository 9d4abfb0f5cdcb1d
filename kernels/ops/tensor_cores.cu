// The integer filters on the tensor cores of compute capability 8.0 and later.
//
// Each pass is a product with a banded matrix. The cores multiply bytes, so a 16-bit weight or sample is split into
// planes of bytes, whose sums are shifted together afterwards. A warp walks down a column of 32 output samples. The
// first pass leaves its results in the very threads that the second needs them in, so only the input is shared.
// src/imgproc/fixed_point/gpu/fragments.rs lays the weights out.
#include "fixed_point.cuh"

// The source rows of a stage, which are two of the second pass's blocks, and how many stages shared memory holds.
constexpr int STAGE_ROWS = 32, BLOCK_ROWS = 16, STAGES = 2;
// The output rows that are made together, the output samples of a warp, and the depth of one product.
constexpr int GROUP_ROWS = 16, COLUMN_SAMPLES = 32, CHUNK = 32;

// Where a column's sources start in bytes, or a group's in blocks, and where its weights start.
struct __align__(8) Start {
    int source;
    u32 weights;
};

struct Layout {
    const uint4 *across, *down;
    const Start *columns, *groups;
    const int2* spans;  // The bytes of a row that each thread block across needs.
    int column_count, chunks, steps, terms;
    int top, stage_pitch, ring_length, border;
    int first_row, end_row;
};

// sums = a × b + before, where a is 16×32 and b is 32×8.
#define PRODUCT(name, types) \
    DEVICE int4 name(const uint4& a, u32 b0, u32 b1, const int4& before) { \
        int4 sums; \
        asm("mma.sync.aligned.m16n8k32.row.col.s32." types ".s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%10,%11,%12,%13};" \
            : "=r"(sums.x), "=r"(sums.y), "=r"(sums.z), "=r"(sums.w) \
            : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1), "r"(before.x), "r"(before.y), "r"(before.z), "r"(before.w)); \
        return sums; \
    }
PRODUCT(low_by_low, "u8.u8") PRODUCT(high_by_low, "s8.u8") PRODUCT(low_by_high, "u8.s8") PRODUCT(high_by_high, "s8.s8")

DEVICE int4 splat(int value) { return {value, value, value, value}; }


// A thread's own results of the first pass, in a ring of blocks for each term. A block is two vectors, a warp apart:
// the low bytes and the high bytes of four rows, for each of four samples.
struct Rings {
    uint4* slots;
    int length;

    DEVICE uint4* at(int term, int block) const { return slots + 64 * (term * length + (block & (length - 1))); }
};

// The first pass on a stage, which fills two blocks. `samples` is the thread's first.
template <class T> DEVICE void filter_across(const u8* samples, const uint4* weights, const Layout& layout, uint4* const (&blocks)[2]) {
    // A product makes half of a column for eight rows. Both halves go together if their sums fit in registers.
    constexpr int BYTES = sizeof(T), TOGETHER = 2 / BYTES, EIGHTS = STAGE_ROWS / 8;
    u32 low[2][4], high[2][4];
    UNROLL for (int first = 0; first < 2; first += TOGETHER) {
        int4 sums[TOGETHER][EIGHTS][BYTES + 1];
        UNROLL for (int own = 0; own < TOGETHER; own++)
            UNROLL for (int eight = 0; eight < EIGHTS; eight++)
                UNROLL for (int plane = 0; plane <= BYTES; plane++) sums[own][eight][plane] = splat(plane ? 0 : half(FIRST_SHIFT<T>));
        auto add_chunk = [&](int chunk) {
            uint4 planes[TOGETHER * BYTES * 2];
            UNROLL for (int i = 0; i < TOGETHER * BYTES * 2; i++) planes[i] = __ldg(weights + 32 * ((2 * chunk + first) * BYTES * 2 + i));
            UNROLL for (int eight = 0; eight < EIGHTS; eight++) {
                uint2 bytes = *(const uint2*)(samples + 8 * eight * layout.stage_pitch + CHUNK * chunk);
                // Each byte of a sample has its own two planes of weights.
                UNROLL for (int i = 0; i < TOGETHER * BYTES; i++) {
                    int4* sum = sums[i / BYTES][eight] + i % BYTES;
                    sum[0] = low_by_low(planes[2 * i], bytes.x, bytes.y, sum[0]);
                    sum[1] = high_by_low(planes[2 * i + 1], bytes.x, bytes.y, sum[1]);
                }
            }
        };
        // Outside the loop, the first products take their start as it is, and no register has to be cleared.
        add_chunk(0);
        _Pragma("unroll 1") for (int chunk = 1; chunk < layout.chunks; chunk++) add_chunk(chunk);

        UNROLL for (int block = 0; block < 2; block++) {
            UNROLL for (int sample = 0; sample < 2 * TOGETHER; sample++) {
                // Each fine sample is left in the middle two bytes.
                u32 rows[4];
                UNROLL for (int row = 0; row < 4; row++) {
                    auto plane = [&](int index) { return part_of(sums[sample / 2][2 * block + row / 2][index], sample % 2 * 2 + row % 2); };
                    rows[row] = (plane(0) + 256 * (plane(1) + (BYTES > 1 ? 256 * plane(BYTES) : 0))) >> (FIRST_SHIFT<T> - 8);
                }
                u32 upper = __byte_perm(rows[0], rows[1], 0x6251), lower = __byte_perm(rows[2], rows[3], 0x6251);
                low[block][2 * first + sample] = __byte_perm(upper, lower, 0x5410);
                high[block][2 * first + sample] = __byte_perm(upper, lower, 0x7632);
            }
        }
    }
    UNROLL for (int block = 0; block < 2; block++) {
        blocks[block][0] = {low[block][0], low[block][1], low[block][2], low[block][3]};
        blocks[block][32] = {high[block][0], high[block][1], high[block][2], high[block][3]};
    }
}

// The second pass on a group of rows. The thread gets eight neighbouring samples of two rows.
template <Finishing F>
DEVICE void filter_down(const Rings& rings, int first_block, const uint4* weights, const Layout& layout, const Scaling& scaling, int (&levels)[2][8]) {
    int4 sums[4][3];
    UNROLL for (int pair = 0; pair < 4; pair++)
        UNROLL for (int plane = 0; plane < 3; plane++) sums[pair][plane] = splat(plane ? 0 : half(LAST_SHIFT<F>));
    int term = 0, step = 0;
    auto add_step = [&] {
        uint4 low_weights = __ldg(weights), high_weights = __ldg(weights + 32);
        const uint4 *upper = rings.at(term, first_block + 2 * step), *lower = rings.at(term, first_block + 2 * step + 1);
        uint4 low[2] = {upper[0], lower[0]}, high[2] = {upper[32], lower[32]};
        UNROLL for (int pair = 0; pair < 4; pair++) {
            int4* sum = sums[pair];
            sum[1] = high_by_low(high_weights, part_of(low[0], pair), part_of(low[1], pair), sum[1]);
            sum[0] = low_by_low(low_weights, part_of(low[0], pair), part_of(low[1], pair), sum[0]);
            sum[2] = high_by_high(high_weights, part_of(high[0], pair), part_of(high[1], pair), sum[2]);
            sum[1] = low_by_high(low_weights, part_of(high[0], pair), part_of(high[1], pair), sum[1]);
        }
    };
    add_step();
    _Pragma("unroll 1") for (int left = layout.terms * layout.steps - 1; left > 0; left--) {
        weights += 64;
        if (++step == layout.steps) step = 0, term++;
        add_step();
    }
    UNROLL for (int row = 0; row < 2; row++) {
        UNROLL for (int sample = 0; sample < 8; sample++) {
            auto plane = [&](int index) { return part_of(sums[sample / 2][index], 2 * row + sample % 2); };
            levels[row][sample] = finished<F>(plane(0) + 256 * (plane(1) + 256 * plane(2)), scaling);
        }
    }
}

// Saturates eight samples, and stores them if that is wanted.
template <Finishing F> DEVICE void store(u8* target, const int (&levels)[8], bool is_wanted) {
    u32 words[4];
    if constexpr (F == FINE) {
        UNROLL for (int i = 0; i < 4; i++) asm volatile("cvt.pack.sat.u16.s32 %0, %1, %2;" : "=r"(words[i]) : "r"(levels[2 * i + 1]), "r"(levels[2 * i]));
        if (is_wanted) *(uint4*)target = {words[0], words[1], words[2], words[3]};
    } else {
        UNROLL for (int i = 3; i >= 0; i--)
            asm volatile("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(words[i]) : "r"(levels[2 * i + 1]), "r"(levels[2 * i]), "r"(i % 2 ? 0 : words[i + 1]));
        if (is_wanted) *(uint2*)target = {words[0], words[2]};
    }
}

// A thread block is a warp for each of its columns, and the grid shares the rows out along y.
template <class T, Finishing F> DEVICE void filter(const Image& input, const Image& output, const Layout& layout, const Scaling& scaling) {
    SHARED_ARRAY(uint4, shared);
    int warps = blockDim.y, warp = threadIdx.y, lane = threadIdx.x, own_column = blockIdx.x * warps + warp;
    int first_group = layout.first_row / GROUP_ROWS, groups = (layout.end_row + GROUP_ROWS - 1) / GROUP_ROWS - first_group;
    int group = first_group + (u64)groups * blockIdx.y / gridDim.y, end_group = first_group + (u64)groups * (blockIdx.y + 1) / gridDim.y;
    Start next = layout.groups[group], column = layout.columns[min(own_column, layout.column_count - 1)];
    int first_block = next.source, end_block = layout.groups[end_group - 1].source + 2 * layout.steps;

    // A row of a stage is brought by as many threads as there are warps.
    int2 span = layout.spans[blockIdx.x];
    int stage_bytes = STAGE_ROWS * layout.stage_pitch, own_row = (32 * warp + lane) / warps, own_byte = (32 * warp + lane) % warps * 16;
    auto start_stage = [&](int slot, int block) {
        if (block < end_block) {
            int y = stand_in(layout.top + BLOCK_ROWS * block + own_row, input.height, layout.border);
            const u8* source = input.row<u8>(max(y, 0)) + span.x + own_byte;
            u32 target = __cvta_generic_to_shared(shared) + slot * stage_bytes + own_row * layout.stage_pitch + own_byte;
            _Pragma("unroll 1") for (int left = span.y - span.x - own_byte; left > 0; left -= 16 * warps, source += 16 * warps, target += 16 * warps)
                asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(source), "r"(y < 0 ? 0 : 16));
        }
        asm volatile("cp.async.commit_group;");
    };
    _Pragma("unroll 1") for (int slot = 0; slot < STAGES - 1; slot++) start_stage(slot, first_block + 2 * slot);

    const u8* samples = (u8*)shared + lane / 4 * layout.stage_pitch + column.source - span.x + lane % 4 * 8;
    const uint4 *across = layout.across + column.weights + lane, *down = layout.down + lane;
    Rings rings{shared + STAGES * stage_bytes / 16 + 64 * warp * layout.terms * layout.ring_length + lane, layout.ring_length};
    u32 left = (COLUMN_SAMPLES * own_column + lane % 4 * 8) * (F == FINE ? 2 : 1);
    u32 rows = left < output.pitch ? layout.end_row - layout.first_row : 0, row = GROUP_ROWS * group + lane / 4 - layout.first_row;
    u8* target = output.row<u8>(GROUP_ROWS * group + lane / 4) + left;

    _Pragma("unroll 1") for (int block = first_block, slot = 0; block < end_block; block += 2, slot = slot == STAGES - 1 ? 0 : slot + 1) {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        __syncthreads();
        start_stage(slot ? slot - 1 : STAGES - 1, block + 2 * (STAGES - 1));
        if (own_column >= layout.column_count) continue;
        int term = 0;
        _Pragma("unroll 1") do {
            const uint4* weights = across + term * layout.chunks * 4 * 32 * (int)sizeof(T);
            filter_across<T>(samples + slot * stage_bytes, weights, layout, {rings.at(term, block), rings.at(term, block + 1)});
        } while (++term < layout.terms);
        _Pragma("unroll 1") while (group < end_group && next.source + 2 * layout.steps <= block + 2) {
            Start own = next;
            next = layout.groups[min(++group, end_group - 1)];
            int levels[2][8];
            filter_down<F>(rings, own.source, down + own.weights, layout, scaling, levels);
            UNROLL for (int i = 0; i < 2; i++, row += 8, target += 8 * output.pitch) store<F>(target, levels[i], row < rows);
        }
    }
}

#define FILTER(T, name, F) \
    KERNEL __launch_bounds__(256, 2) T##_to_##name(Image input, Image output, Layout layout, Scaling scaling) { \
        filter<T, F>(input, output, layout, scaling); \
    }
FILTER(u8, byte, BYTE) FILTER(u8, fine, FINE) FILTER(u8, scaled, SCALED) FILTER(u16, byte, BYTE) FILTER(u16, fine, FINE)
