// The colour models' verdict on a cell or a pixel.
#pragma once
#include "cutout/pixel.cuh"

const int COMPONENTS = 5;
const int STRONGEST_EVIDENCE = 8 * NAT;
const float BLEND_RANGE = 3.25f, BLEND_DEPTH = 0.0656f;

struct __align__(8) Features {
    short values[4];
};

struct Gaussian {
    float mean[4], whitening[10], offset;
};

struct Models {
    Gaussian sides[2][COMPONENTS];
};

DEVICE Features colour_features(Pixel pixel) {
    int red = pixel[0], green = pixel[1], blue = pixel[2];
    short brightness = 2 * (red + 2 * green + blue), warmth = 6 * (red - blue), tint = 3 * (2 * green - red - blue);
    return {{brightness, warmth, tint, 0}};
}

DEVICE float cost(const Gaussian& gaussian, Features features) {
    const float* w = gaussian.whitening;
    float a = features.values[0] - gaussian.mean[0], b = features.values[1] - gaussian.mean[1];
    float c = features.values[2] - gaussian.mean[2], d = features.values[3] - gaussian.mean[3];
    float white[4] = {w[0] * a, w[1] * a + w[2] * b, w[3] * a + w[4] * b + w[5] * c,
                      w[6] * a + w[7] * b + w[8] * c + w[9] * d};
    return gaussian.offset + white[0] * white[0] + white[1] * white[1] + white[2] * white[2] + white[3] * white[3];
}

DEVICE float either(float first, float second) {
    float closeness = fmaxf(BLEND_RANGE - fabsf(first - second), 0.0f);
    return fminf(first, second) - BLEND_DEPTH * closeness * closeness;
}

DEVICE int evidence(const Models& models, Features features) {
    float least[2];
#pragma unroll
    for (int side = 0; side < 2; side++) {
        least[side] = cost(models.sides[side][0], features);
#pragma unroll
        for (int component = 1; component < COMPONENTS; component++) {
            least[side] = either(least[side], cost(models.sides[side][component], features));
        }
    }
    return __float2int_rn(fminf(fmaxf((least[0] - least[1]) * NAT, -STRONGEST_EVIDENCE), STRONGEST_EVIDENCE));
}
