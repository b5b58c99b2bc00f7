kernel void mandelbrot(global uchar* pixels, ulong pixels_offset, ulong width, float spacing,
                       ulong grid_end, ulong grid_end_y) {
    pixels += pixels_offset;
    const ulong gid = get_global_id(0);
    const ulong gid_y = get_global_id(1);
    if (gid >= grid_end || gid_y >= grid_end_y) {
        return;
    }
    const float im = (float)gid_y * spacing - 1.0f;
    const float re = (float)gid * spacing - 2.0f;
    float x = 0.0f;
    float y = 0.0f;
    int steps = 0;
    while (steps < 255 && x * x + y * y <= 4.0f) {
        const float next_x = x * x - y * y + re;
        y = 2.0f * x * y + im;
        x = next_x;
        steps += 1;
    }
    pixels[gid_y * width + gid] = (uchar)steps;
}
