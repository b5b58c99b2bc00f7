// The examples' kernels as one would write them in OpenCL C.

kernel void flip(global float* data, ulong size) {
    const ulong i = get_global_id(0);
    const ulong j = size - 1 - i;
    const float tmp = data[i];
    data[i] = data[j];
    data[j] = tmp;
}

kernel void row_mean(global const float* in, ulong cols, global float* means) {
    local float partial[256];
    const ulong row = get_group_id(0);
    const ulong lid = get_local_id(0);
    float total = 0;
    for (ulong col = lid; col < cols; col += 256)
        total += in[row * cols + col];
    partial[lid] = total;
#pragma unroll
    for (uint width = 128; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < width)
            partial[lid] += partial[lid + width];
    }
    if (lid == 0)
        means[row] = partial[0] / cols;
}

kernel void transpose(global const float* in, global float* out, ulong rows, ulong cols) {
    local float block[16 * 17];
    const ulong x = get_local_id(0), y = get_local_id(1);
    const ulong left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    if (top + y < rows && left + x < cols)
        block[y * 17 + x] = in[(top + y) * cols + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left + y < cols && top + x < rows)
        out[(left + y) * rows + top + x] = block[x * 17 + y];
}

kernel void diffuse(global const float* in, global float* out, ulong cols, ulong rows) {
    const ulong x = get_global_id(0), y = get_global_id(1);
    if (x >= cols - 1 || y >= rows - 1)
        return;
    const ulong i = y * cols + x;
    out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - cols] + in[i + cols]);
}

kernel void count_bytes(global const uchar* bytes, ulong size, global uint* counts) {
    local uint own[256];
    for (ulong bin = get_local_id(0); bin < 256; bin += get_local_size(0))
        own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (ulong i = get_global_id(0); i < size; i += get_global_size(0))
        atomic_add(&own[bytes[i]], 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (ulong bin = get_local_id(0); bin < 256; bin += get_local_size(0))
        atomic_add(&counts[bin], own[bin]);
}

kernel void mandelbrot(global uchar* pixels, ulong width, ulong height, float spacing) {
    const ulong col = get_global_id(0), row = get_global_id(1);
    if (col >= width || row >= height)
        return;
    const float re = col * spacing - 2, im = row * spacing - 1;
    float x = 0, y = 0;
    int steps = 0;
    while (steps < 255 && x * x + y * y <= 4) {
        const float next_x = x * x - y * y + re;
        y = 2 * x * y + im;
        x = next_x;
        ++steps;
    }
    pixels[row * width + col] = steps;
}

float normal(float x) {
    return 0.5f * erfc(-0.70710678f * x);
}

kernel void black_scholes(global const float* spot, global const float* strike, global const float* years, float rate,
                          global float* price, ulong size) {
    const ulong i = get_global_id(0);
    if (i >= size)
        return;
    const float spread = 0.3f * sqrt(years[i]);
    const float d1 = (log(spot[i] / strike[i]) + (rate + 0.5f * 0.3f * 0.3f) * years[i]) / spread;
    price[i] = spot[i] * normal(d1) - strike[i] * exp(-rate * years[i]) * normal(d1 - spread);
}
