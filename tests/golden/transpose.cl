kernel void transpose(global const float* in, ulong in_offset, global float* out, ulong out_offset,
                      ulong rows, ulong cols) {
    in += in_offset;
    out += out_offset;
    local float block[272];
    const ulong top = get_group_id(1) * 16;
    const ulong lid_y = get_local_id(1);
    const ulong left = get_group_id(0) * 16;
    const ulong lid = get_local_id(0);
    if (top + lid_y < rows && left + lid < cols) {
        block[lid_y * 17 + lid] = in[(top + lid_y) * cols + left + lid];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left + lid_y < cols && top + lid < rows) {
        out[(left + lid_y) * rows + top + lid] = block[lid * 17 + lid_y];
    }
}
