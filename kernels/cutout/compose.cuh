// Painting the result from the input, the layer and the final coverage.
#pragma once
#include "cutout/pixel.cuh"

enum Show { CUTOUT, MASK, TINT, OUTLINE };
const u32 UNDER_TINT = 80;

DEVICE u32 mix(u32 from, u32 to, u32 share, u32 whole) {
    return (from * (whole - share) + to * share + whole / 2) / whole;
}

DEVICE void lay_over(u32 (&rgba)[4], Pixel colour, u32 white, u32 share, u32 whole) {
    for (int channel = 0; channel < 3; channel++) {
        rgba[channel] = mix(colour[channel] * (white / 255), rgba[channel], share, whole);
    }
}

DEVICE void take_own_colour(u32 (&rgba)[4], const Picture& input, Pixel solved, int covered) {
    int alpha = solved[3];
    if (alpha % 255 == 0) return;
    for (int channel = 0; channel < 3; channel++) {
        int change = (solved[channel] - input.to_8_bits(rgba[channel])) * (int)(input.white / 255);
        int own = min(max((int)rgba[channel] + change, 0), (int)input.white);
        rgba[channel] = mix(own, rgba[channel], max(covered - alpha, 0), 255 - alpha);
    }
}

DEVICE bool is_on_outline(Plane<u8> coverage, int x, int y, int width) {
    bool inside = coverage.at(x, y) > 127, differs = false;
    for (int direction = 0; direction < 8; direction++) {
        differs |= (coverage.clamped(x + across(direction) * width, y + down(direction) * width) > 127) != inside;
    }
    return differs;
}

// The last byte of `background` says whether there is one.
KERNEL compose(Picture result, Area shown, Picture input, Plane<Pixel> layer, Area area, Plane<u8> coverage, Show show,
               Pixel background, int outline_width) {
    int column, row;
    if (!own_pixel(result.image, column, row)) return;
    int x = shown.left + column, y = shown.top + row, covered = coverage.at(x, y);
    u32 rgba[4];
    input.read(x, y, rgba);
    if (show == CUTOUT) {
        if (covered % 255 != 0 && area.contains(x, y)) {
            take_own_colour(rgba, input, layer.at(x - area.left, y - area.top), covered);
        }
        if (covered == 0) rgba[0] = rgba[1] = rgba[2] = 0;
        rgba[3] = mix(0, rgba[3], covered, 255);
        if (background[3]) lay_over(rgba, background, input.white, rgba[3], input.white);
    } else if (show == MASK) {
        rgba[0] = mix(0, rgba[3], covered, 255);
    } else if (show == TINT) {
        lay_over(rgba, {{24, 40, 96}}, input.white, mix(UNDER_TINT, 255, covered, 255), 255);
    } else if (is_on_outline(coverage, x, y, outline_width)) {
        lay_over(rgba, covered > 127 ? Pixel{{255, 214, 0}} : Pixel{}, input.white, 0, 255);
    }
    result.write(column, row, rgba);
}
