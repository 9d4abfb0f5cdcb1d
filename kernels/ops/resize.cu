#include "border.cuh"
#include "premultiply.cuh"

// Copies the pixels at the given columns and rows. A thread writes four samples.
template <class T, int C> DEVICE void pick(const Image& input, const Image& output, const u32* columns, const u32* rows) {
    u32 quads = (output.width * C + 3) / 4, quad = thread_index() % quads;
    int y = thread_index() / quads;
    if (y >= output.height) return;
    const T* source = input.row<T>(rows[y]);
    auto level = [&](u32 sample) { return bits_of(source[columns[min(sample / C, output.width - 1u)] * C + sample % C]); };
    output.row<Quad<T>>(y)[quad] = Quad<T>::of(level(4 * quad), level(4 * quad + 1), level(4 * quad + 2), level(4 * quad + 3));
}

struct Mix {
    const uint4* groups;  // Of four output rows: the first source row, how many, and the first of row_weights.
    const float4* row_weights;
    const int* firsts;
    const float* weights;  // Tap by tap.
    int taps, tile_width, tiles_across, plane_length;
};

// Threads of a warp hold consecutive pixels from a multiple of four, and all of them call this.
template <class T, int C> DEVICE void write_pixel(u8* row, int x, const u32 (&levels)[C], bool inside, u32 pitch) {
    if constexpr (C == 4) {
        if (inside) ((Quad<T>*)row)[x] = Quad<T>::of(levels[0], levels[1], levels[2], levels[3]);
    } else if constexpr (C == 3 && sizeof(T) == 1) {
        // Four pixels are three words, each made of one pixel and the next.
        u32 own = __byte_perm(__byte_perm(levels[0], levels[1], 0x40), levels[2], 0x410), next = __shfl_down_sync(~0u, own, 1);
        u32 word = x - (x >> 2), selector = (x & 3) == 0 ? 0x4210 : (x & 3) == 1 ? 0x5421 : 0x6542;
        if (inside && (x & 3) < 3 && 4 * word < pitch) ((u32*)row)[word] = __byte_perm(own, next, selector);
    } else {
        UNROLL for (int channel = 0; channel < C; channel++)
            if (inside) ((T*)row)[x * C + channel] = sample_of<T>(levels[channel]);
    }
}

// A block makes four rows of a tile. The first pass leaves each channel as a plane in which a
// float4 is those four rows of one source column.
template <class T, int C> DEVICE void mix(const Image& input, const Image& output, const Mix& plan, const Light& linear) {
    SHARED_ARRAY(float4, planes);
    int group_index = blockIdx.x / plan.tiles_across, left = blockIdx.x % plan.tiles_across * plan.tile_width;
    int right = min(left + plan.tile_width, output.width);
    int origin = __ldg(plan.firsts + left), samples = (__ldg(plan.firsts + right - 1) + plan.taps - origin) * C;
    uint4 group = __ldg(plan.groups + group_index);

    for (int quad = origin * C / 4 + threadIdx.x; 4 * quad < origin * C + samples; quad += blockDim.x) {
        float4 sums[4] = {};
        const u8* column = input.row<u8>(group.x) + quad * sizeof(Quad<T>);
        _Pragma("unroll 4") for (u32 row = 0; row < group.y; row++, column += input.pitch) {
            float4 values = unpack<T, C>(*(const Quad<T>*)column, linear), weights = __ldg(plan.row_weights + group.z + row);
            UNROLL for (int lane = 0; lane < 4; lane++) add_weighted<T>(sums[lane], lane_of(values, lane), weights);
        }
        UNROLL for (int lane = 0; lane < 4; lane++) {
            u32 sample = 4 * quad + lane - origin * C;
            if (sample < (u32)samples) planes[sample % C * plan.plane_length + slot_of(sample / C)] = sums[lane];
        }
    }
    __syncthreads();

    int top = 4 * group_index, rows = output.height - top;
    for (int x = left + threadIdx.x; x - (int)(threadIdx.x & 31) < right; x += blockDim.x) {
        int column = min(x, right - 1), first = __ldg(plan.firsts + column) - origin;
        const float* weight = plan.weights + column;
        float4 sums[C] = {};
        _Pragma("unroll 2") for (int tap = 0; tap < plan.taps; tap++, weight += output.width) {
            UNROLL for (int channel = 0; channel < C; channel++)
                add_weighted<T>(sums[channel], planes[channel * plan.plane_length + slot_of(first + tap)], __ldg(weight));
        }
        u8* target = output.row<u8>(top);
        UNROLL for (int row = 0; row < 4; row++, target += output.pitch) {
            float pixel[C];
            u32 levels[C];
            UNROLL for (int channel = 0; channel < C; channel++) pixel[channel] = lane_of(sums[channel], row);
            pack<T, C>(pixel, linear, levels);
            write_pixel<T, C>(target, x, levels, x < right && row < rows, output.pitch);
        }
    }
}

// An output's two sources along one axis, and their weights.
struct __align__(16) Pair {
    u32 sources[2];
    float weights[2];
};

constexpr int STRETCH_ROWS = 32;

// Two taps each way, along the rows first. A thread walks down four output samples, and keeps the
// two source rows that it is between in registers.
template <class T, int C> DEVICE void stretch(const Image& input, const Image& output, const Pair* columns, const Pair* rows, const Light& linear) {
    int quads = (output.width * C + 3) / 4, blocks_across = (quads + blockDim.x - 1) / blockDim.x;
    int quad = blockIdx.x % blocks_across * blockDim.x + threadIdx.x, top = blockIdx.x / blocks_across * STRETCH_ROWS;
    if (quad >= quads) return;
    // Plain samples need no conversion: read as floats, their bits are subnormals, level × 2^-149.
    // Powers of two in the weights and in the last step undo that, and change no rounding.
    bool plain = C % 2 && !linear.light;
    int upper_row = rows[top].sources[0], next_row = upper_row;
    const u8* sources[4];
    float weights[4][2];
    UNROLL for (int lane = 0; lane < 4; lane++) {
        u32 sample = 4 * quad + lane;
        Pair pair = columns[min(sample / C, output.width - 1u)];
        sources[lane] = (const u8*)(input.row<T>(upper_row) + pair.sources[0] * C + sample % C);
        UNROLL for (int tap = 0; tap < 2; tap++) weights[lane][tap] = pair.weights[tap] * (plain ? 0x1p126f : 1.0f);
    }
    // A row is fetched one step before it is filtered, which hides the memory's delay.
    u32 fetched[2][4];
    auto fetch = [&] {
        u32 step = ++next_row < input.height ? input.pitch : 0;
        UNROLL for (int lane = 0; lane < 4; lane++) {
            fetched[0][lane] = ((const T*)sources[lane])[0], fetched[1][lane] = ((const T*)sources[lane])[C];
            sources[lane] += step;
        }
    };
    auto filter = [&] {
        float4 taps[2], sums;
        UNROLL for (int tap = 0; tap < 2; tap++) {
            taps[tap] = unpack<T, C>(fetched[tap], linear);
            UNROLL for (int lane = 0; lane < 4; lane++)
                if (plain) lane_of(taps[tap], lane) = __uint_as_float(fetched[tap][lane]);
        }
        UNROLL for (int lane = 0; lane < 4; lane++) lane_of(sums, lane) = fmaf(lane_of(taps[1], lane), weights[lane][1], lane_of(taps[0], lane) * weights[lane][0]);
        return sums;
    };

    fetch();
    float4 upper = filter();
    fetch();
    float4 lower = filter();
    fetch();
    u8* target = output.row<u8>(top) + quad * sizeof(Quad<T>);
    _Pragma("unroll 2") for (int y = top; y < min(top + STRETCH_ROWS, output.height); y++, target += output.pitch) {
        Pair pair = rows[y];
        if (pair.sources[0] != upper_row) {
            upper = lower, lower = filter();
            upper_row++;
            fetch();
        }
        // With alpha a quad is whole pixels, and without it every sample stands alone.
        constexpr int GROUP = C % 2 ? 1 : C;
        u32 levels[4 / GROUP][GROUP];
        UNROLL for (int group = 0; group < 4 / GROUP; group++) {
            float values[GROUP];
            UNROLL for (int i = 0, lane = group * GROUP; i < GROUP; i++, lane++) values[i] = fmaf(lane_of(lower, lane), pair.weights[1], lane_of(upper, lane) * pair.weights[0]);
            pack<T, GROUP>(values, linear, levels[group]);
            if (plain) levels[group][0] = __float_as_uint(fmaf(values[0], 0x1p23f, 0x1p23f));
        }
        *(Quad<T>*)target = Quad<T>::of(levels[0][0], levels[1 / GROUP][1 % GROUP], levels[2 / GROUP][2 % GROUP], levels[3 / GROUP][3 % GROUP]);
    }
}

struct Corner { int x, y; };
struct Part { int left, top, width, height; };

// Fills a texture from the picture at `corner`, with colour weighted by alpha.
template <class T, int C> DEVICE void stage(const Image& input, const Image& texels, Corner corner, int border, const Light& linear) {
    int x = (u32)thread_index() % texels.width, y = (u32)thread_index() / texels.width;
    if (y >= texels.height) return;
    const T* pixel = input.row<T>(border_index(corner.y + y, input.height, border)) + border_index(corner.x + x, input.width, border) * C;
    u32 levels[4] = {bits_of(pixel[0]), bits_of(pixel[1 % C]), bits_of(pixel[2 % C]), bits_of(pixel[3 % C])};
    texels.row<float4>(y)[x] = unpack<T, C>(levels, linear);
}

template <class T, int C> DEVICE void sample(cudaTextureObject_t texture, const Image& output, Part part, const float* columns, const float* rows, const Light& linear) {
    int x = part.left + thread_index() % part.width, y = part.top + thread_index() / part.width;
    if (y >= part.top + part.height) return;
    float4 filtered = tex2D<float4>(texture, columns[x], rows[y]);
    float pixel[C];
    u32 levels[C];
    UNROLL for (int channel = 0; channel < C; channel++) pixel[channel] = lane_of(filtered, channel);
    pack<T, C>(pixel, linear, levels);
    UNROLL for (int channel = 0; channel < C; channel++) output.row<T>(y)[x * C + channel] = sample_of<T>(levels[channel]);
}

#define RESIZE(T, C) \
    KERNEL pick_##T##_##C(Image input, Image output, const u32* columns, const u32* rows) { pick<T, C>(input, output, columns, rows); } \
    KERNEL __launch_bounds__(128) mix_##T##_##C(Image input, Image output, Mix plan, Light linear) { \
        /* Two copies, so that the usual one carries no trace of the tables. */ \
        if (linear.light) mix<T, C>(input, output, plan, linear); \
        else mix<T, C>(input, output, plan, Light{}); \
    } \
    KERNEL stage_##T##_##C(Image input, Image texels, Corner corner, int border, Light linear) { stage<T, C>(input, texels, corner, border, linear); } \
    KERNEL sample_##T##_##C(cudaTextureObject_t texture, Image output, Part part, const float* columns, const float* rows, Light linear) { \
        sample<T, C>(texture, output, part, columns, rows, linear); \
    }
EACH_KIND(RESIZE)

#define STRETCH(T, C) \
    KERNEL __launch_bounds__(128) stretch_##T##_##C(Image input, Image output, const Pair* __restrict__ columns, const Pair* __restrict__ rows, Light linear) { \
        if (linear.light) stretch<T, C>(input, output, columns, rows, linear); \
        else stretch<T, C>(input, output, columns, rows, Light{}); \
    }
EACH_INTEGER_KIND(STRETCH)
