kernel void flip(ulong size, global float* data, ulong data_offset) {
    data += data_offset;
    ulong i = get_global_id(0);
    ulong j = size - 1 - i;
    float tmp = data[i];
    data[i] = data[j];
    data[j] = tmp;
}
