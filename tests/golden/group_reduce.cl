kernel void group_sums(global const int* in, ulong in_offset, global int* data, ulong data_offset,
                       local int* scratch) {
    in += in_offset;
    data += data_offset;
    const int item = in[get_global_id(0)];
    const uint rank = (uint)get_local_id(0);
    const uint t0 = (uint)get_local_size(0);
    int reduced = item;
    const uint first = rank - rank % t0;
    scratch[rank] = item;
    barrier(CLK_LOCAL_MEM_FENCE);
    if ((rank - first) % 16 == 0) {
        const uint t1 = min(rank + 16, first + t0);
        int folded = scratch[rank];
        for (uint i = rank + 1; i < t1; ++i) {
            folded += scratch[i];
        }
        scratch[rank] = folded;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (rank == first) {
        const uint t2 = first + t0;
        int folded1 = scratch[first];
        for (uint i = first + 16; i < t2; i += 16) {
            folded1 += scratch[i];
        }
        scratch[first] = folded1;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    reduced = scratch[first];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = reduced;
}
