#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#else
#pragma OPENCL EXTENSION cl_amd_fp64 : enable
#endif

typedef struct {
    char tag;
    double weight;
    short count;
} padded;

double weigh(padded item) {
    return item.weight * (double)item.count + (double)item.tag;
}

kernel void structs(global padded* data, ulong data_offset, float4 arg, ulong grid_end) {
    data += data_offset;
    if (get_global_id(0) >= grid_end) {
        return;
    }
    data[0].weight = weigh(data[1]) - (double)dot(arg, arg > 0.0f ? arg.wzyx : (float4)(1.0f));
}
