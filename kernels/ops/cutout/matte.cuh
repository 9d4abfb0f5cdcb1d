// Solving alpha in the band: a first guess from each pair, smoothed by local fits to the colours.
#pragma once
#include "cutout/pairs.cuh"

const float MISFIT_WEIGHT = 200.0f, LEAST_SPAN = 300.0f, MOST_TRUST = 48.0f, RIDGE = 2.0f, STRETCH = 1.06f;

KERNEL guess_alpha(Band band, Plane<Pixel> layer, Plane<u8> trusts, Plane<u8> nearby, const Pair* pairs) {
    if (thread_index() >= band.count) return;
    int2 place = band.places[thread_index()];
    Pixel pixel = layer.at(place.x, place.y);
    Pair pair = pairs[thread_index()];
    if (!pair.is_whole()) return;
    Mix mix = mix_of(pixel, pair);
    float trust = mix.span / (mix.span + MISFIT_WEIGHT * mix.misfit + LEAST_SPAN);
    float share = fminf(trust * 2.0f, 1.0f) * freedom(nearby.at(place.x, place.y));
    layer.at(place.x, place.y).channels[3] = rounded<u8>(share * (255.0f * mix.alpha) + (1.0f - share) * pixel[3]);
    trusts.at(place.x, place.y) = rounded<u8>(1.0f + MOST_TRUST * trust * trust);
}

DEVICE float fit_at_origin(int total, const int (&sums)[4], const int (&products)[3][4]) {
    float scale = 1.0f / total, mean[4];
    for (int channel = 0; channel < 4; channel++) mean[channel] = sums[channel] * scale;
    auto covariance = [&](int row, int column) { return products[row][column] * scale - mean[row] * mean[column]; };
    float rr = covariance(0, 0) + RIDGE, rg = covariance(0, 1), rb = covariance(0, 2), ra = covariance(0, 3);
    float green_by_red = rg / rr, blue_by_red = rb / rr;
    float gg = covariance(1, 1) + RIDGE - green_by_red * rg;
    float gb = covariance(1, 2) - green_by_red * rb, ga = covariance(1, 3) - green_by_red * ra;
    float blue_by_green = gb / gg;
    float bb = covariance(2, 2) + RIDGE - blue_by_red * rb - blue_by_green * gb;
    float ba = covariance(2, 3) - blue_by_red * ra - blue_by_green * ga;
    float green = mean[1] - green_by_red * mean[0];
    float blue = mean[2] - blue_by_red * mean[0] - blue_by_green * green;
    return mean[3] - mean[0] * ra / rr - green * ga / gg - blue * ba / bb;
}

KERNEL smooth_alpha(Band band, Plane<Pixel> layer, Plane<u8> trusts, Plane<u8> nearby, u8* alphas,
                    Plane<u16> fine_alpha, int stride) {
    if (thread_index() >= band.count) return;
    int2 place = band.places[thread_index()];
    Pixel own = layer.at(place.x, place.y);
    int total = 0, sums[4] = {}, products[3][4] = {};
#pragma unroll 5
    for (int tap = 0; tap < 25; tap++) {
        int x = place.x + (tap % 5 - 2) * stride, y = place.y + (tap / 5 - 2) * stride;
        if (!layer.has(x, y)) continue;
        Pixel pixel = layer.at(x, y);
        int weight = trusts.at(x, y);
        total += weight;
#pragma unroll
        for (int channel = 0; channel < 4; channel++) {
            int weighted = weight * (pixel[channel] - own[channel]);
            sums[channel] += weighted;
#pragma unroll
            for (int row = 0; row < 3; row++) products[row][channel] += weighted * (pixel[row] - own[row]);
        }
    }
    float alpha = own[3] + fit_at_origin(total, sums, products) * freedom(nearby.at(place.x, place.y));
    alpha = (alpha - 127.5f) * STRETCH + 127.5f;
    alphas[thread_index()] = rounded<u8>(alpha);
    if (fine_alpha.image.data) fine_alpha.at(place.x, place.y) = rounded<u16>(alpha * 257.0f);
}

KERNEL store_alpha(Band band, Plane<Pixel> layer, const u8* alphas) {
    if (thread_index() >= band.count) return;
    int2 place = band.places[thread_index()];
    layer.at(place.x, place.y).channels[3] = alphas[thread_index()];
}

KERNEL unmix(Band band, Plane<Pixel> layer, const Pair* pairs) {
    if (thread_index() >= band.count || !pairs[thread_index()].is_whole()) return;
    int2 place = band.places[thread_index()];
    Pixel pixel = layer.at(place.x, place.y);
    Pair pair = pairs[thread_index()];
    float alpha = pixel[3] / 255.0f, share = alpha / (alpha * alpha + (1.0f - alpha) * (1.0f - alpha));
    for (int channel = 0; channel < 3; channel++) {
        float background = pair.background[channel], object = pair.object[channel];
        float unexplained = pixel[channel] - background - alpha * (object - background);
        pixel.channels[channel] = rounded<u8>(object + share * unexplained);
    }
    layer.at(place.x, place.y) = pixel;
}
