kernel void black_scholes(global const float* spot, ulong spot_offset, global const float* strike,
                          ulong strike_offset, global const float* years, ulong years_offset,
                          float rate, global float* price, ulong price_offset, ulong grid_end) {
    spot += spot_offset;
    strike += strike_offset;
    years += years_offset;
    price += price_offset;
    const ulong gid = get_global_id(0);
    if (gid >= grid_end) {
        return;
    }
    const float x0 = spot[gid];
    const float x1 = strike[gid];
    const float x2 = years[gid];
    const float t0 = 0.3f * sqrt(x2);
    const float t1 = (log(x0 / x1) + (rate + 0.045f) * x2) / t0;
    price[gid] = x0 * (0.5f * erfc(-0.70710677f * t1)) - x1 * exp(-rate * x2) * (0.5f * erfc(-0.70710677f * (t1 - t0)));
}
