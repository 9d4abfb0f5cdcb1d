// Painting the result from the input, the layer and the final coverage.
#pragma once
#include "cutout/pixel.cuh"

enum Show { CUTOUT, MASK, TINT, OUTLINE };
const u32 UNDER_TINT = 80;

DEVICE void lay_over(u32 (&rgba)[4], const Picture& input, Pixel colour, u32 share, u32 whole) {
    for (int channel = 0; channel < 3; channel++)
        rgba[channel] = input.mixed(input.of_byte(colour[channel]), rgba[channel], share, whole);
}

DEVICE void take_own_colour(u32 (&rgba)[4], const Picture& input, Pixel solved, int covered) {
    if (solved[3] % 255 == 0) return;
    int alpha = solved[3] * (input.whole() / 255);
    for (int channel = 0; channel < 3; channel++) {
        u32 own = input.moved_to(rgba[channel], solved[channel]);
        rgba[channel] = input.mixed(own, rgba[channel], max(covered - alpha, 0), input.whole() - alpha);
    }
}

DEVICE bool is_inside(const Picture& coverage, int x, int y) {
    const Image& image = coverage.image;
    return coverage.sample(min(max(x, 0), image.width - 1), min(max(y, 0), image.height - 1)) > coverage.whole() / 2;
}

DEVICE bool is_on_outline(const Picture& coverage, int x, int y, int width) {
    bool inside = is_inside(coverage, x, y), differs = false;
    for (int direction = 0; direction < 8; direction++)
        differs |= is_inside(coverage, x + across(direction) * width, y + down(direction) * width) != inside;
    return differs;
}

KERNEL weigh_background(Picture result, Picture input, Picture coverage) {
    int x, y;
    if (!own_pixel(result.image, x, y)) return;
    u32 rgba[4], whole = coverage.whole(), white = input.is_float() ? __float_as_uint(input.white) : whole;
    input.read(x, y, rgba);
    for (int channel = 0; channel < 3; channel++) rgba[channel] = input.mixed(white, rgba[channel], input.to_share(rgba[3]), whole);
    rgba[3] = input.mixed(0, white, max((int)whole - 4 * (int)coverage.sample(x, y), 1), whole);
    result.write(x, y, rgba);
}

DEVICE void lay_over_shadow(u32 (&rgba)[4], const Picture& input, u32 shade) {
    u32 own = input.to_share(rgba[3]);
    rgba[3] = input.mixed(rgba[3], input.is_float() ? __float_as_uint(input.white) : input.whole(), shade, input.whole());
    u32 both = max(max(input.to_share(rgba[3]), own), 1u);
    if (shade) for (int channel = 0; channel < 3; channel++) rgba[channel] = input.mixed(0, rgba[channel], own, both);
}

// The last byte of `background` says whether there is one. An absent `behind` or `shadow` has a null address.
KERNEL compose(Picture result, Area shown, Picture input, Plane<Pixel> layer, Area area, Picture coverage, Show show,
               Pixel background, Picture behind, Picture shadow, int drop, u32 darkness, int outline_width) {
    int column, row;
    if (!own_pixel(result.image, column, row)) return;
    int x = shown.left + column, y = shown.top + row;
    u32 covered = coverage.sample(x, y), whole = coverage.whole(), rgba[4];
    input.read(x, y, rgba);
    if (show == CUTOUT) {
        if (covered != 0 && covered != whole && area.contains(x, y))
            take_own_colour(rgba, input, layer.at(x - area.left, y - area.top), covered);
        if (covered == 0) rgba[0] = rgba[1] = rgba[2] = 0;
        rgba[3] = input.mixed(0, rgba[3], covered, whole);
        u32 shade = shadow.image.data && y >= drop ? (shadow.sample(x, y - drop) * darkness + 127) / 255 : 0;
        if (background[3] || behind.image.data) {
            for (int channel = 0; channel < 3; channel++) {
                u32 colour = behind.image.data ? behind.sample(x, y, channel) : input.of_byte(background[channel]);
                rgba[channel] = input.mixed(input.mixed(colour, 0, shade, whole), rgba[channel], input.to_share(rgba[3]), whole);
            }
        } else {
            lay_over_shadow(rgba, input, shade);
        }
    } else if (show == MASK) {
        rgba[0] = input.mixed(0, rgba[3], covered, whole);
    } else if (show == TINT) {
        lay_over(rgba, input, {{24, 40, 96}}, coverage.mixed(UNDER_TINT, 255, covered, whole), 255);
    } else if (is_on_outline(coverage, x, y, outline_width)) {
        lay_over(rgba, input, covered > whole / 2 ? Pixel{{255, 214, 0}} : Pixel{}, 0, 255);
    }
    result.write(column, row, rgba);
}
