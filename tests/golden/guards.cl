kernel void guards(global const int* in, ulong in_offset, ulong in_size, global int* data,
                   ulong data_offset, ulong grid_end) {
    in += in_offset;
    data += data_offset;
    const ulong gid = get_global_id(0);
    if (gid >= grid_end) {
        return;
    }
    int t0;
    if (gid + 1 < in_size && in[gid] != 0) {
        const int x0 = in[gid + 1];
        t0 = x0 * x0 / in[gid];
    } else {
        t0 = -1;
    }
    data[gid] = t0;
}
