// Multiplies each element by a factor. The host defines T.
kernel void scale(global T* values, T factor) {
    values[get_global_id(0)] *= factor;
}
