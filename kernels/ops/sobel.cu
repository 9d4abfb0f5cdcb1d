// In the interior a thread walks down a strip, with smoothing and gradient fused in registers. The
// frame that borders reach is left to the last blocks, a thread a pixel, which fill the card's gaps.
// Floats must be added in the CPU's order, which only the frame's threads keep, so for them all is frame.
#include "border.cuh"
#include "quad.cuh"

// The words across a strip. Each holds two pixels where the sums fit in 16 bits, and otherwise one.
constexpr int WORDS = 8;

enum Show { L1, L2, X, Y, DIRECTION };

struct Plan {
    int show;
    float factor;
    int threshold;  // A sample's bits, or negative for none.
    int border, strips_across, strip_height, interior_height, interior_blocks;
    float white;
};

template <int SIZE> DEVICE constexpr int bell(int tap) {
    constexpr int WEIGHTS[3][7] = {{1, 2, 1}, {1, 4, 6, 4, 1}, {1, 6, 15, 20, 15, 6, 1}};
    return WEIGHTS[SIZE / 2 - 1][tap];
}

template <int SIZE> DEVICE constexpr int slope(int tap) {
    constexpr int WEIGHTS[3][7] = {{-1, 0, 1}, {-1, -2, 0, 2, 1}, {-1, -4, -5, 0, 5, 4, 1}};
    return WEIGHTS[SIZE / 2 - 1][tap];
}

template <int SIZE, class Value> DEVICE Value belled(const Value* values) {
    Value sum = 0;
    UNROLL for (int tap = 0; tap < SIZE; tap++) sum += bell<SIZE>(tap) * values[tap];
    return sum;
}

template <int SIZE, class Value> DEVICE Value sloped(const Value* values) {
    Value sum = 0;
    UNROLL for (int tap = 0; tap < SIZE; tap++) sum += slope<SIZE>(tap) * values[tap];
    return sum;
}

// What follows, up to the kernels' own structure, is src/ops/sobel/view.rs.

DEVICE float length_of(float gx, float gy, float factor) { return sqrtf(fmaf(gx, gx, gy * gy)) * factor; }

// The level is in the low bits.
template <class T> DEVICE u32 shown(float gx, float gy, const Plan& plan) {
    if (plan.show == L1) {
        float sum = (fabsf(gx) + fabsf(gy)) * plan.factor;
        return IS_FLOAT<T> ? rounded_bits<T>(sum) : __float_as_uint(__fadd_rz(fminf(sum, white<T>()), 8388608.0f));
    }
    if (plan.show == L2) return rounded_bits<T>(length_of(gx, gy, plan.factor));
    return rounded_bits<T>(fmaf(plan.show == X ? gx : gy, plan.factor, mid_grey<T>(plan.white)));
}

template <class T> DEVICE u32 thresholded(u32 level, int threshold, float given_white) {
    if (!IS_FLOAT<T>) return (T)level >= threshold ? white<T>() : 0;
    return isnan(__uint_as_float(level)) ? level : __uint_as_float(level) >= __int_as_float(threshold) ? __float_as_uint(given_white) : 0;
}

template <class T> __device__ __noinline__ void write_direction(T* pixel, float gx, float gy, float factor, int threshold, float given_white) {
    constexpr float SERIES[5] = {0.019498f, -0.080401f, 0.171351f, -0.315227f, 0.954788f};
    float across = fabsf(gx), down = fabsf(gy), tangent = fminf(across, down) / fmaxf(fmaxf(across, down), 0x1p-126f), angle = 0;
    UNROLL for (int term = 0; term < 5; term++) angle = fmaf(angle, tangent * tangent, SERIES[term]);
    angle *= tangent;
    if (down > across) angle = 1.5f - angle;
    if (gx < 0) angle = 3.0f - angle;
    if (gy < 0) angle = 6.0f - angle;
    float shares[3] = {fabsf(angle - 3.0f) - 1.0f, 2.0f - fabsf(angle - 2.0f), 2.0f - fabsf(angle - 4.0f)};
    float length = length_of(gx, gy, factor), brightness = IS_FLOAT<T> ? length : fminf(length, white<T>());
    UNROLL for (int channel = 0; channel < 3; channel++) {
        u32 level = rounded_bits<T>(threshold < 0 ? brightness * __saturatef(shares[channel]) : brightness);
        pixel[channel] = sample_of<T>(threshold < 0 ? level : thresholded<T>(level, threshold, given_white));
    }
}

// The three rows or columns that smoothing mixes into `position`, which may lie outside the picture.
struct Neighbours {
    int at[3];

    static DEVICE Neighbours of(int position, int length, int border) {
        int centre = stand_in(position, length, border);
        if (centre < 0) return {{-1, -1, -1}};
        return {{stand_in(centre - 1, length, border), centre, stand_in(centre + 1, length, border)}};
    }
};

template <class T, bool SMOOTH> DEVICE Sum<T> smoothed_at(const Image& input, const Neighbours& columns, const Neighbours& rows) {
    if constexpr (SMOOTH) {
        Sum<T> sums[3];
        UNROLL for (int across = 0; across < 3; across++) {
            Sum<T> column[3];
            UNROLL for (int down = 0; down < 3; down++) column[down] = sample_or_zero<T>(input, columns.at[across], rows.at[down]);
            sums[across] = (column[0] + 2 * column[1]) + column[2];
        }
        return shifted((sums[0] + 2 * sums[1]) + sums[2], 4);
    } else {
        Sum<T> level = sample_or_zero<T>(input, columns.at[1], rows.at[1]);
        // NVRTC 11.8 turns sums of narrow samples into dot products, and gets the 7-tap one wrong. This hides their width.
        if constexpr (!IS_FLOAT<T>) asm("" : "+r"(level));
        return level;
    }
}

template <class T, int SIZE, bool SMOOTH> DEVICE void frame_pixel(const Image& input, const Image& output, const Plan& plan) {
    // The rows above and below the interior come first, and then what is left beside it.
    constexpr int HALO = SIZE / 2 + SMOOTH, UNROLLED = SIZE == 3 ? SIZE : 1;
    u32 index = thread_index() - plan.interior_blocks * blockDim.x, in_whole_rows = (input.height - plan.interior_height) * input.width;
    int x, y;
    if (index < in_whole_rows) {
        x = index % input.width, y = index / input.width;
        if (y >= HALO) y += plan.interior_height;
    } else {
        x = (index - in_whole_rows) % (2 * HALO), y = (index - in_whole_rows) / (2 * HALO) + HALO;
        if (y >= HALO + plan.interior_height) return;
        if (x >= HALO) x += input.width - 2 * HALO;
    }

    Neighbours rows[SIZE];
    UNROLL for (int down = 0; down < SIZE; down++) rows[down] = Neighbours::of(y + down - SIZE / 2, input.height, plan.border);
    Sum<T> gx = 0, gy = 0;
    _Pragma("unroll UNROLLED") for (int across = 0; across < SIZE; across++) {
        Neighbours columns = Neighbours::of(x + across - SIZE / 2, input.width, plan.border);
        Sum<T> column[SIZE];
        UNROLL for (int down = 0; down < SIZE; down++) column[down] = smoothed_at<T, SMOOTH>(input, columns, rows[down]);
        // Indexing the weights by a variable would put them in local memory.
        UNROLL for (int tap = 0; tap < SIZE; tap++)
            if (tap == across) gx += slope<SIZE>(tap) * belled<SIZE>(column), gy += bell<SIZE>(tap) * sloped<SIZE>(column);
    }
    if (plan.show == DIRECTION) return write_direction(output.row<T>(y) + 3 * x, gx, gy, plan.factor, plan.threshold, plan.white);
    u32 level = shown<T>(gx, gy, plan);
    output.row<T>(y)[x] = sample_of<T>(plan.threshold < 0 ? level : thresholded<T>(level, plan.threshold, plan.white));
}

// The last few rows of a column, oldest first.
template <int SIZE> struct History {
    int rows[SIZE];

    DEVICE void push(int value) {
        UNROLL for (int tap = 0; tap < SIZE; tap++) rows[tap] = tap + 1 < SIZE ? rows[tap + 1] : value;
    }
};



// A strip's row, and a quad on either side.
template <class T, int PIXELS> struct StripRow {
    struct __align__(PIXELS * sizeof(T)) Own { Quad<T> quads[PIXELS / 4]; };
    Quad<T> before, after;
    Own own;

    DEVICE Quad<T> quad(int x) const { return x < 0 ? before : x >= PIXELS ? after : own.quads[x / 4]; }

    // Pixel x, with pixel x + WORDS above it when a word holds two. Neighbouring words then hold
    // neighbouring pixels in both halves, and plain integer sums serve both at once.
    DEVICE int word(int x) const {
        if constexpr (PIXELS == WORDS) return quad(x).level(x & 3);
        else return __byte_perm(__byte_perm(quad(x).bits, quad(x + WORDS).bits, x & 2 ? 0x7632 : 0x5410), 0, x & 1 ? 0x4341 : 0x4240);
    }
};

// Pixels from `first` up to `end` are the interior's.
template <class T, int PIXELS> DEVICE void write_quads(T* row, int first, int end, const typename StripRow<T, PIXELS>::Own& own) {
    if (first <= 0 && end >= PIXELS) {
        *(typename StripRow<T, PIXELS>::Own*)row = own;
    } else {
        UNROLL for (int x = 0; x < PIXELS; x++)
            if (x >= first && x < end) row[x] = own.quads[x / 4].level(x % 4);
    }
}

template <class T, int PIXELS> DEVICE void write_levels(T* row, int first, int end, u32* levels, int threshold) {
    if (threshold >= 0) {
        UNROLL for (int x = 0; x < PIXELS; x++) levels[x] = thresholded<T>(levels[x], threshold, white<T>());
    }
    typename StripRow<T, PIXELS>::Own own;
    UNROLL for (int x = 0; x < PIXELS; x += 4) own.quads[x / 4] = Quad<T>::of(levels[x], levels[x + 1], levels[x + 2], levels[x + 3]);
    write_quads<T, PIXELS>(row, first, end, own);
}

// A strip's gradient at any size, and any view of it.
template <class T, int SIZE> struct AnyGradient {
    static constexpr int PIXELS = sizeof(T) == 1 && SIZE < 7 ? 2 * WORDS : WORDS, UNROLLED = 1, ROWS_AHEAD = 2;
    History<SIZE> slopes[WORDS], bells[WORDS];

    static DEVICE void settle(Plan&) {}

    DEVICE void push(const int* levels) {
        UNROLL for (int x = 0; x < WORDS; x++) slopes[x].push(sloped<SIZE>(levels + x)), bells[x].push(belled<SIZE>(levels + x));
    }

    // One pixel's signed sum, out of a word.
    static DEVICE float sum_in(int word, int half) {
        if (PIXELS == WORDS) return word;
        // The bias undoes what a negative lower half borrowed from the upper.
        return __uint_as_float(__byte_perm(word + 0x40004000, 0x4b000000, half ? 0x7432 : 0x7410)) - (8388608.0f + 0x4000);
    }

    DEVICE void write(T* row, int left, int first, int end, const Plan& plan) const {
        u32 levels[PIXELS];
        UNROLL for (int x = 0; x < PIXELS; x++) {
            float gx = sum_in(belled<SIZE>(slopes[x % WORDS].rows), x / WORDS), gy = sum_in(sloped<SIZE>(bells[x % WORDS].rows), x / WORDS);
            if (plan.show != DIRECTION) levels[x] = shown<T>(gx, gy, plan);
            else if (x >= first && x < end) write_direction(row + 3 * (left + x), gx, gy, plan.factor, plan.threshold, plan.white);
        }
        if (plan.show != DIRECTION) write_levels<T, PIXELS>(row + left, first, end, levels, plan.threshold);
    }
};

// A whole number under 2048 has the bits of a half float, which is that many times 2^-24. So a word's
// two sums can be subtracted exactly, with no borrow between them, and their signs dropped for nothing.
DEVICE u32 halves_sum(u32 a, u32 b) { asm("add.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b)); return a; }
DEVICE u32 halves_difference(u32 a, u32 b) { asm("sub.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b)); return a; }
DEVICE u32 halves_size(u32 a) { asm("abs.f16x2 %0, %0;" : "+r"(a)); return a; }
DEVICE float half_value(u16 half) { float value; asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half)); return value; }

// Saturates.
DEVICE u32 floored_byte(float value) { u32 level; asm("cvt.rzi.u8.f32 %0, %1;" : "=r"(level) : "f"(value)); return level; }

// Both halves times `factor`, up to white, where the products are whole numbers. What they fall short of white by
// saturates at zero for nothing.
DEVICE u32 halves_scaled(u32 a, float factor) {
    constexpr u32 WHITES = 0x00ff00ff;
    u32 factors;
    asm("{ .reg .f16 half; cvt.rn.f16.f32 half, %1; mov.b32 %0, {half, half}; }" : "=r"(factors) : "f"(-fminf(factor, 127.5f)));
    asm("fma.rn.sat.f16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(factors), "r"(WHITES));
    return halves_difference(WHITES, a);
}

// The usual case, `l1` at size 3 on bytes, in two thirds of the instructions. The sums of 2×2 boxes
// that lie diagonally apart differ by (gx + gy) / 2 one way and by (gx - gy) / 2 the other.
template <bool WHOLE_GAIN> struct BoxGradient {
    static constexpr int PIXELS = 2 * WORDS, UNROLLED = 4, ROWS_AHEAD = 4;
    int pairs[WORDS + 1];
    History<2> boxes[WORDS + 1];

    // As constants, these leave the other views out of the kernel.
    static DEVICE void settle(Plan& plan) { plan.show = L1, plan.threshold = -1; }

    DEVICE void push(const int* levels) {
        UNROLL for (int x = 0; x <= WORDS; x++) {
            int pair = levels[x] + levels[x + 1];
            boxes[x].push(pairs[x] + pair), pairs[x] = pair;
        }
    }

    // |gx| + |gy| of a word's two pixels.
    DEVICE u32 sums(int x) const {
        u32 falling = halves_difference(boxes[x + 1].rows[1], boxes[x].rows[0]), rising = halves_difference(boxes[x + 1].rows[0], boxes[x].rows[1]);
        return halves_sum(halves_size(halves_sum(falling, rising)), halves_size(halves_difference(falling, rising)));
    }

    DEVICE void write(u8* row, int left, int first, int end, const Plan& plan) const {
        if constexpr (WHOLE_GAIN) {
            auto two_words = [&](int x) { return halves_scaled(sums(x), plan.factor) + 256 * halves_scaled(sums(x + 1), plan.factor); };
            typename StripRow<u8, PIXELS>::Own own;
            UNROLL for (int x = 0; x < WORDS; x += 4) {
                u32 front = two_words(x), back = two_words(x + 2);
                own.quads[x / 4] = {__byte_perm(front, back, 0x5410)}, own.quads[(x + WORDS) / 4] = {__byte_perm(front, back, 0x7632)};
            }
            write_quads<u8, PIXELS>(row + left, first, end, own);
        } else {
            u32 levels[PIXELS];
            UNROLL for (int x = 0; x < PIXELS; x++) levels[x] = floored_byte(half_value(sums(x % WORDS) >> x / WORDS * 16) * (plan.factor * 16777216.0f));
            write_levels<u8, PIXELS>(row + left, first, end, levels, plan.threshold);
        }
    }
};

template <class T, int SIZE, bool SMOOTH, class Gradient> DEVICE void interior_strip(const Image& input, const Image& output, const Plan& plan) {
    constexpr int PIXELS = Gradient::PIXELS, UNROLLED = Gradient::UNROLLED, ROWS_AHEAD = Gradient::ROWS_AHEAD;
    constexpr int ONES = PIXELS == WORDS ? 1 : 0x10001, RADIUS = SIZE / 2, HALO = RADIUS + SMOOTH, SPAN = WORDS + 2 * RADIUS;
    using Row = StripRow<T, PIXELS>;
    u32 strip = thread_index();
    int left = strip % plan.strips_across * PIXELS, top = strip / plan.strips_across * plan.strip_height;
    int rows = min(plan.strip_height, plan.interior_height - top) + 2 * HALO;
    if (top >= plan.interior_height) return;

    // At the picture's sides any quad will do, since the pixels that it reaches are the frame's.
    int before = left > 0 ? -1 : 0, after = left + PIXELS < input.width ? PIXELS / 4 : 0;
    auto fetch = [&](int row) {
        const Quad<T>* start = (const Quad<T>*)(input.row<T>(top + min(row, rows - 1)) + left);
        return Row{start[before], start[after], *(const typename Row::Own*)start};
    };
    // Some rows are always on their way, which hides the memory's delay.
    Row ahead[ROWS_AHEAD];
    UNROLL for (int row = 0; row < ROWS_AHEAD; row++) ahead[row] = fetch(row);
    History<3> smoothing[SPAN] = {};
    Gradient gradient = {};
    _Pragma("unroll UNROLLED") for (int row = 0; row < rows; row++) {
        int words[SPAN + 2], levels[SPAN];
        UNROLL for (int i = 1 - SMOOTH; i <= SPAN + SMOOTH; i++) words[i] = ahead[0].word(i - RADIUS - 1);
        UNROLL for (int i = 0; i < ROWS_AHEAD; i++) ahead[i] = i + 1 < ROWS_AHEAD ? ahead[i + 1] : fetch(row + ROWS_AHEAD);
        UNROLL for (int i = 0; i < SPAN; i++) {
            if (SMOOTH) smoothing[i].push(belled<3>(words + i));
            levels[i] = SMOOTH ? (belled<3>(smoothing[i].rows) + 8 * ONES) >> 4 & white<T>() * ONES : words[i + 1];
        }
        gradient.push(levels);
        if (row >= 2 * HALO) gradient.write(output.row<T>(top + row - HALO), left, HALO - left, input.width - HALO - left, plan);
    }
}

#define SOBEL(name, T, SIZE, SMOOTH, BLOCKS, ...)                                                                 \
    KERNEL __launch_bounds__(128, BLOCKS) name##_##T##_1(Image input, Image output, Plan plan) {                  \
        __VA_ARGS__::settle(plan);                                                                                \
        if (blockIdx.x < plan.interior_blocks) interior_strip<T, SIZE, SMOOTH, __VA_ARGS__>(input, output, plan); \
        else frame_pixel<T, SIZE, SMOOTH>(input, output, plan);                                                   \
    }
#define SOBELS(name, T, SIZE, ...) SOBEL(name, T, SIZE, false, __VA_ARGS__) SOBEL(name##_smooth, T, SIZE, true, __VA_ARGS__)
#define SIZES(T) SOBELS(sobel3, T, 3, 4, AnyGradient<T, 3>) SOBELS(sobel5, T, 5, 2, AnyGradient<T, 5>) SOBELS(sobel7, T, 7, 2, AnyGradient<T, 7>)
#define FLOAT_SOBEL(name, SIZE, SMOOTH) \
    KERNEL name##_f32_1(Image input, Image output, Plan plan) { frame_pixel<f32, SIZE, SMOOTH>(input, output, plan); }
#define FLOAT_SOBELS(name, SIZE) FLOAT_SOBEL(name, SIZE, false) FLOAT_SOBEL(name##_smooth, SIZE, true)
SIZES(u8) SIZES(u16) FLOAT_SOBELS(sobel3, 3) FLOAT_SOBELS(sobel5, 5) FLOAT_SOBELS(sobel7, 7)
SOBELS(sobel_boxes, u8, 3, 4, BoxGradient<false>) SOBELS(sobel_whole, u8, 3, 4, BoxGradient<true>)
