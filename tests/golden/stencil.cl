kernel void diffuse(global const float* in, ulong in_offset, global float* out, ulong out_offset,
                    ulong cols, ulong grid_end, ulong grid_end_y) {
    in += in_offset;
    out += out_offset;
    const ulong gid = get_global_id(0);
    const ulong gid_y = get_global_id(1);
    if (gid >= grid_end || gid_y >= grid_end_y) {
        return;
    }
    const ulong i = gid_y * cols + gid;
    out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - cols] + in[i + cols]);
}
