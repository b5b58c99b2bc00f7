kernel void saxpy(float arg, global const float* in, ulong in_offset, global float* data,
                  ulong data_offset, ulong grid_end) {
    in += in_offset;
    data += data_offset;
    const ulong gid = get_global_id(0);
    if (gid >= grid_end) {
        return;
    }
    data[gid] += arg * in[gid];
}
