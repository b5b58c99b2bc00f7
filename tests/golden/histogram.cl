kernel void count_bytes(global const uchar* bytes, ulong bytes_offset, ulong bytes_size,
                        global uint* counts, ulong counts_offset) {
    bytes += bytes_offset;
    counts += counts_offset;
    local uint own[256];
    const ulong group_size = get_local_size(0);
    for (ulong i = get_local_id(0); i < 256; i += group_size) {
        own[i] = 0u;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const ulong grid_size = get_global_size(0);
    for (ulong i = get_global_id(0); i < bytes_size; i += grid_size) {
        atomic_add(&own[bytes[i]], 1u);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const ulong group_size1 = get_local_size(0);
    for (ulong i = get_local_id(0); i < 256; i += group_size1) {
        atomic_add(&counts[i], own[i]);
    }
}
