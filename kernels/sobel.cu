// In the interior a thread walks down a strip eight pixels wide, with smoothing and gradient fused
// in registers. The frame that borders reach is left to the first blocks, a thread a pixel.
#include "border.cuh"
#include "quad.cuh"

constexpr int STRIP_WIDTH = 8, STRIP_HEIGHT = 16;

enum Show { L1, L2, X, Y, DIRECTION };

struct Plan {
    int show;
    float factor;
    int threshold;  // Negative for none.
    int border, strips_across, interior_height, frame_blocks;
};

template <int SIZE> DEVICE constexpr int bell(int tap) {
    constexpr int WEIGHTS[3][7] = {{1, 2, 1}, {1, 4, 6, 4, 1}, {1, 6, 15, 20, 15, 6, 1}};
    return WEIGHTS[SIZE / 2 - 1][tap];
}

template <int SIZE> DEVICE constexpr int slope(int tap) {
    constexpr int WEIGHTS[3][7] = {{-1, 0, 1}, {-1, -2, 0, 2, 1}, {-1, -4, -5, 0, 5, 4, 1}};
    return WEIGHTS[SIZE / 2 - 1][tap];
}

// What follows, up to the kernels' own structure, is src/ops/sobel/view.rs.

DEVICE float length_of(int gx, int gy, float factor) { return sqrtf(fmaf(gx, gx, (float)gy * gy)) * factor; }

// The level is in the low bits.
template <class T> DEVICE u32 shown(int gx, int gy, int show, float factor) {
    if (show == L1) return __float_as_uint(__fadd_rz(fminf((abs(gx) + abs(gy)) * factor, white<T>()), 8388608.0f));
    if (show == L2) return rounded_bits<T>(length_of(gx, gy, factor));
    return rounded_bits<T>(fmaf(show == X ? gx : gy, factor, (white<T>() + 1) / 2));
}

template <class T> DEVICE u32 thresholded(u32 level, int threshold) { return (T)level >= threshold ? white<T>() : 0; }

template <class T> __device__ __noinline__ void write_direction(T* pixel, int gx, int gy, float factor, int threshold) {
    constexpr float SERIES[5] = {0.019498f, -0.080401f, 0.171351f, -0.315227f, 0.954788f};
    float across = fabsf(gx), down = fabsf(gy), tangent = fminf(across, down) / fmaxf(fmaxf(across, down), 1.0f), angle = 0;
    UNROLL for (int term = 0; term < 5; term++) angle = fmaf(angle, tangent * tangent, SERIES[term]);
    angle *= tangent;
    if (down > across) angle = 1.5f - angle;
    if (gx < 0) angle = 3.0f - angle;
    if (gy < 0) angle = 6.0f - angle;
    float shares[3] = {fabsf(angle - 3.0f) - 1.0f, 2.0f - fabsf(angle - 2.0f), 2.0f - fabsf(angle - 4.0f)};
    float brightness = fminf(length_of(gx, gy, factor), white<T>());
    UNROLL for (int channel = 0; channel < 3; channel++) {
        pixel[channel] = threshold < 0 ? rounded_bits<T>(brightness * __saturatef(shares[channel])) : thresholded<T>(rounded_bits<T>(brightness), threshold);
    }
}

template <class T, bool SMOOTH> DEVICE int smoothed_at(const Image& input, int x, int y, int border) {
    if (!SMOOTH) return input.row<T>(y)[x];
    int left = border_index(x - 1, input.width, border), right = border_index(x + 1, input.width, border), sum = 8;
    UNROLL for (int tap = 0; tap < 3; tap++) {
        const T* row = input.row<T>(border_index(y + tap - 1, input.height, border));
        sum += bell<3>(tap) * (row[left] + 2 * row[x] + row[right]);
    }
    return sum >> 4;
}

template <class T, int SIZE, bool SMOOTH> DEVICE void frame_pixel(const Image& input, const Image& output, const Plan& plan) {
    // The rows above and below the interior come first, and then what is left beside it.
    constexpr int REACH = SIZE / 2 + SMOOTH;
    i64 index = thread_index(), in_whole_rows = (i64)(input.height - plan.interior_height) * input.width;
    bool whole_row = index < in_whole_rows;
    int interior_width = plan.strips_across * STRIP_WIDTH, length = whole_row ? input.width : input.width - interior_width;
    if (!whole_row) index -= in_whole_rows;
    int x = index % length, y = index / length;
    if (whole_row) y += y < REACH ? 0 : plan.interior_height;
    else if (y < plan.interior_height) y += REACH, x += x < STRIP_WIDTH ? 0 : interior_width;
    else return;

    int gx = 0, gy = 0;
    _Pragma("unroll 1") for (int down = 0; down < SIZE; down++) {
        int row = border_index(y + down - SIZE / 2, input.height, plan.border), sloped = 0, belled = 0;
        UNROLL for (int across = 0; across < SIZE; across++) {
            int level = smoothed_at<T, SMOOTH>(input, border_index(x + across - SIZE / 2, input.width, plan.border), row, plan.border);
            sloped += slope<SIZE>(across) * level, belled += bell<SIZE>(across) * level;
        }
        UNROLL for (int tap = 0; tap < SIZE; tap++)
            if (tap == down) gx += bell<SIZE>(tap) * sloped, gy += slope<SIZE>(tap) * belled;
    }
    if (plan.show == DIRECTION) return write_direction(output.row<T>(y) + 3 * x, gx, gy, plan.factor, plan.threshold);
    u32 level = shown<T>(gx, gy, plan.show, plan.factor);
    output.row<T>(y)[x] = plan.threshold < 0 ? level : thresholded<T>(level, plan.threshold);
}

// The last few rows of a column, oldest first.
template <int SIZE> struct History {
    int rows[SIZE];

    DEVICE void push(int value) {
        UNROLL for (int tap = 0; tap < SIZE; tap++) rows[tap] = tap + 1 < SIZE ? rows[tap + 1] : value;
    }
};

template <int SIZE> DEVICE int belled(const int* values) {
    int sum = 0;
    UNROLL for (int tap = 0; tap < SIZE; tap++) sum += bell<SIZE>(tap) * values[tap];
    return sum;
}

template <int SIZE> DEVICE int sloped(const int* values) {
    int sum = 0;
    UNROLL for (int tap = 0; tap < SIZE; tap++) sum += slope<SIZE>(tap) * values[tap];
    return sum;
}

// The four bytes times four weights. NVRTC 11.8 leaves __dp4a unresolved.
DEVICE u32 add_products(u32 bytes, u32 weights, u32 sum) {
    asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(bytes), "r"(weights));
    return sum;
}

// A strip's row, and a quad on either side.
template <class T> struct StripRow {
    Quad<T> before;
    Octet<T> own;
    Quad<T> after;

    DEVICE StripRow() {}
    DEVICE StripRow(const u8* start) : before(((const Quad<T>*)start)[-1]), own(*(const Octet<T>*)start), after(((const Quad<T>*)start)[2]) {}
    DEVICE Quad<T> quad(int index) const { return index == 0 ? before : index == 3 ? after : own.quads[index - 1]; }
    DEVICE int level(int x) const { return quad((x + 4) / 4).level((x + 4) % 4); }

    // Weights 1, 2, 1 around x, and 2 towards rounding the sixteenths.
    DEVICE int smoothed(int x) const {
        if constexpr (sizeof(T) == 2) return level(x - 1) + 2 * level(x) + level(x + 1) + 2;
        else {
            int first = (x + 3) / 4, lane = (x + 3) % 4;
            u32 sum = add_products(quad(first).bits, 0x010201u << 8 * lane, 2u);
            return lane < 2 ? sum : add_products(quad(first + 1).bits, 0x010201u >> (32 - 8 * lane), sum);
        }
    }
};

template <class T> DEVICE void write_strip_row(u8* row, int left, const int* gx, const int* gy, const Plan& plan) {
    u32 levels[STRIP_WIDTH];
    if (plan.show == L1) {
        UNROLL for (int x = 0; x < STRIP_WIDTH; x++) levels[x] = shown<T>(gx[x], gy[x], L1, plan.factor);
    } else if (plan.show != DIRECTION) {
        UNROLL for (int x = 0; x < STRIP_WIDTH; x++) levels[x] = shown<T>(gx[x], gy[x], plan.show, plan.factor);
    } else {
        UNROLL for (int x = 0; x < STRIP_WIDTH; x++) write_direction((T*)row + 3 * (left + x), gx[x], gy[x], plan.factor, plan.threshold);
        return;
    }
    if (plan.threshold >= 0) {
        UNROLL for (int x = 0; x < STRIP_WIDTH; x++) levels[x] = thresholded<T>(levels[x], plan.threshold);
    }
    *(Octet<T>*)((T*)row + left) = Octet<T>::of(levels);
}

template <class T, int SIZE, bool SMOOTH> DEVICE void interior_strip(const Image& input, const Image& output, const Plan& plan) {
    constexpr int RADIUS = SIZE / 2, REACH = RADIUS + SMOOTH, SPAN = STRIP_WIDTH + 2 * RADIUS;
    u32 strip = (blockIdx.x - plan.frame_blocks) * blockDim.x + threadIdx.x;
    int left = (strip % plan.strips_across + 1) * STRIP_WIDTH, top = strip / plan.strips_across * STRIP_HEIGHT;
    int rows = min(STRIP_HEIGHT, plan.interior_height - top) + 2 * REACH;
    if (top >= plan.interior_height) return;

    History<3> smoothing[SPAN] = {};
    History<SIZE> slopes[STRIP_WIDTH] = {}, bells[STRIP_WIDTH] = {};
    auto fetch = [&](int row) { return StripRow<T>((const u8*)(input.row<T>(top + min(row, rows - 1)) + left)); };
    // Two rows are always on their way, which hides the memory's delay.
    StripRow<T> ahead[2] = {fetch(0), fetch(1)};
    constexpr int UNROLLED = SIZE == 3 ? 2 : 1;
    _Pragma("unroll UNROLLED") for (int row = 0; row < rows; row++) {
        StripRow<T> samples = ahead[0];
        ahead[0] = ahead[1], ahead[1] = fetch(row + 2);
        int levels[SPAN], gx[STRIP_WIDTH], gy[STRIP_WIDTH];
        UNROLL for (int i = 0; i < SPAN; i++) {
            if constexpr (SMOOTH) smoothing[i].push(samples.smoothed(i - RADIUS));
            levels[i] = SMOOTH ? belled<3>(smoothing[i].rows) >> 4 : samples.level(i - RADIUS);
        }
        UNROLL for (int x = 0; x < STRIP_WIDTH; x++) slopes[x].push(sloped<SIZE>(levels + x)), bells[x].push(belled<SIZE>(levels + x));
        if (row < 2 * REACH) continue;
        UNROLL for (int x = 0; x < STRIP_WIDTH; x++) gx[x] = belled<SIZE>(slopes[x].rows), gy[x] = sloped<SIZE>(bells[x].rows);
        write_strip_row<T>(output.row<u8>(top + row - REACH), left, gx, gy, plan);
    }
}

#define SOBEL(name, T, SIZE, SMOOTH) \
    KERNEL __launch_bounds__(128) name##_##T##_1(Image input, Image output, Plan plan) { \
        if (blockIdx.x < plan.frame_blocks) frame_pixel<T, SIZE, SMOOTH>(input, output, plan); \
        else interior_strip<T, SIZE, SMOOTH>(input, output, plan); \
    }
#define SOBELS(T, SIZE) SOBEL(sobel##SIZE, T, SIZE, false) SOBEL(sobel##SIZE##_smooth, T, SIZE, true)
SOBELS(u8, 3) SOBELS(u8, 5) SOBELS(u8, 7) SOBELS(u16, 3) SOBELS(u16, 5) SOBELS(u16, 7)
