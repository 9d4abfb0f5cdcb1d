// How hard the model's outline pulls at the edge.
#pragma once
#include "cutout/pixel.cuh"

const int PULL_VALUES = 2;
const float UNARY_PER_LOGIT = 10.0f * NAT, HELD_LOGIT = 1.5f;

struct Pull {
    float strength, logit;

    DEVICE int unary() const { return UNARY_PER_LOGIT * strength * logit; }
    DEVICE float hold(float least) const { return strength * fminf(least + fabsf(logit) / HELD_LOGIT, 1.0f); }
};

// Absent `pulls` have a null address.
DEVICE Pull pull_at(Plane<float> pulls, int x, int y, float scale_x, float scale_y) {
    if (!pulls.image.data) return {};
    Between columns(x, scale_x, pulls.image.width / PULL_VALUES), rows(y, scale_y, pulls.image.height);
    auto value = [&](int index) { return interpolated(pulls, columns, rows, PULL_VALUES, index); };
    return {value(0), value(1)};
}
