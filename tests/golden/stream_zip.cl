typedef struct {
    int v1;
    float v0;
} tuple_float_int;

tuple_float_int element(ulong i1, global const float* data0, global const int* data1, ulong first) {
    const ulong t0 = first + i1;
    return (tuple_float_int){data1[t0], data0[t0]};
}

void set_element(ulong i1, global float* data0, global int* data1, ulong first,
                 tuple_float_int value) {
    const ulong t0 = first + i1;
    data0[t0] = value.v0;
    data1[t0] = value.v1;
}

kernel void flip(ulong size, global float* data0, ulong data0_offset, global int* data1,
                 ulong data1_offset, ulong first0, ulong first1, ulong first2, ulong first3) {
    data0 += data0_offset;
    data1 += data1_offset;
    ulong i = get_global_id(0);
    ulong j = size - 1 - i;
    tuple_float_int tmp = element(i, data0, data1, first0);
    set_element(i, data0, data1, first1, element(j, data0, data1, first2));
    set_element(j, data0, data1, first3, tmp);
}
