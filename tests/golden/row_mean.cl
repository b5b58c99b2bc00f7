kernel void row_mean(global const float* in, ulong in_offset, ulong cols, global float* means,
                     ulong means_offset) {
    in += in_offset;
    means += means_offset;
    local float partial[4];
    const ulong lid = get_local_id(0);
    const ulong group = get_group_id(0);
    float total = 0.0f;
    for (ulong i = lid; i < cols; i += 4) {
        total += in[group * cols + i];
    }
    partial[lid] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < 2) {
        partial[lid] += partial[lid + 2];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < 1) {
        partial[lid] += partial[lid + 1];
    }
    if (lid == 0) {
        means[group] = partial[0] / (float)cols;
    }
}
