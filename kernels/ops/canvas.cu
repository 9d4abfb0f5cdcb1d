#include "picture.cuh"

// The last byte of `background` says whether there is one.
KERNEL place(Picture input, Picture canvas, int left, int top, uchar4 background) {
    int x, y;
    if (!own_pixel(canvas.image, x, y)) return;
    u32 rgba[4] = {};
    if (input.has(x - left, y - top)) input.read(x - left, y - top, rgba);
    if (background.w) {
        u8 bytes[3] = {background.x, background.y, background.z};
        UNROLL for (int channel = 0; channel < 3; channel++)
            rgba[channel] = input.mixed(input.of_byte(bytes[channel]), rgba[channel], input.to_share(rgba[3]), input.whole());
    }
    canvas.write(x, y, rgba);
}
