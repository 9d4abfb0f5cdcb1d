// For kernels in which a thread takes four pixels of a row, which are a whole number of quads.
#pragma once
#include "quad.cuh"

struct Place {
    int quad, y;

    DEVICE Place(const Image& image) {
        u32 quads = (image.width + 3) / 4;
        quad = thread_index() % quads, y = thread_index() / quads;
    }
};

template <class T, int C> DEVICE void read_pixels(const Image& image, Place at, u32 (&levels)[4 * C]) {
    UNROLL for (int part = 0; part < C; part++) {
        int index = at.quad * C + part;
        Quad<T> quad = within_pitch<Quad<T>>(image, index) ? image.row<Quad<T>>(at.y)[index] : Quad<T>{};
        UNROLL for (int lane = 0; lane < 4; lane++) levels[4 * part + lane] = quad.level(lane);
    }
}

template <class T, int C> DEVICE void write_pixels(const Image& image, Place at, const u32 (&levels)[4 * C]) {
    UNROLL for (int part = 0; part < C; part++) {
        const u32* four = levels + 4 * part;
        int index = at.quad * C + part;
        if (within_pitch<Quad<T>>(image, index)) image.row<Quad<T>>(at.y)[index] = Quad<T>::of(four[0], four[1], four[2], four[3]);
    }
}
