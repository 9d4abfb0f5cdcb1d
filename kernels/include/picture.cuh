// For kernels that are light enough to choose the raster kind as they run.
#pragma once
#include "math.cuh"

// This thread's pixel in a grid of one thread a pixel. False for the threads left over.
DEVICE bool own_pixel(const Image& image, int& x, int& y) {
    y = thread_index() / image.width;
    x = thread_index() - (i64)y * image.width;
    return y < image.height;
}

// An image of any kind. A sample is an integer's level, or a float's bits. The arithmetic is that of
// src/imgproc/blend.rs.
struct Picture {
    Image image;
    int channels, sample_bytes;
    float white;
    int is_linear;

    DEVICE bool is_float() const { return sample_bytes == 4; }
    // What a coverage is out of.
    DEVICE u32 whole() const { return sample_bytes == 1 ? 255 : 65535; }

    DEVICE u32 sample(int x, int y, int channel = 0) const {
        int at = x * channels + channel;
        return sample_bytes == 1 ? image.row<u8>(y)[at] : sample_bytes == 2 ? image.row<u16>(y)[at] : image.row<u32>(y)[at];
    }

    DEVICE void set(int x, int y, u32 value, int channel = 0) const {
        int at = x * channels + channel;
        if (sample_bytes == 1) image.row<u8>(y)[at] = value;
        else if (sample_bytes == 2) image.row<u16>(y)[at] = value;
        else image.row<u32>(y)[at] = value;
    }

    DEVICE bool has(int x, int y) const { return (u32)x < (u32)image.width && (u32)y < (u32)image.height; }

    DEVICE void read(int x, int y, u32 (&rgba)[4]) const {
        for (int channel = 0; channel < 3; channel++) rgba[channel] = sample(x, y, channels < 3 ? 0 : channel);
        rgba[3] = channels % 2 == 0 ? sample(x, y, channels - 1) : is_float() ? __float_as_uint(white) : whole();
    }

    DEVICE void write(int x, int y, const u32 (&rgba)[4]) const {
        UNROLL for (int channel = 0; channel < 4; channel++)
            if (channel < channels) set(x, y, channels == 2 && channel == 1 ? rgba[3] : rgba[channel], channel);
    }

    DEVICE u32 of_byte(int byte) const {
        if (!is_float()) return byte * (whole() / 255);
        return __float_as_uint(is_linear ? srgb_to_linear(byte / 255.0f) : byte / 255.0f * white);
    }

    DEVICE u8 to_byte(u32 sample) const {
        if (!is_float()) return sample_bytes == 1 ? sample : (sample + 128) / 257;
        float value = __uint_as_float(sample);
        return rounded<u8>(255.0f * (is_linear ? linear_to_srgb(value) : value / white));
    }

    DEVICE u32 to_share(u32 alpha) const { return is_float() ? rounded<u16>(__uint_as_float(alpha) / white * 65535.0f) : alpha; }

    DEVICE u32 mixed(u32 from, u32 to, u32 share, u32 out_of) const {
        if (!is_float()) return (from * (out_of - share) + to * share + out_of / 2) / out_of;
        float fraction = (float)share / (float)out_of;
        if (share == 0 || share == out_of) return share ? to : from;
        return rounded_bits<f32>(__uint_as_float(from) * (1.0f - fraction) + __uint_as_float(to) * fraction);
    }

    DEVICE u32 moved_to(u32 sample, int byte) const {
        u32 wanted = of_byte(byte), own = of_byte(to_byte(sample));
        if (!is_float()) return min(max((int)(sample + wanted - own), 0), (int)whole());
        return rounded_bits<f32>(__uint_as_float(sample) + (__uint_as_float(wanted) - __uint_as_float(own)));
    }
};
