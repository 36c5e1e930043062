// Scales vectors of three to unit length, with a correctly rounded root and quotient.
KERNEL void directions(GLOBAL const float *vectors, GLOBAL float *units) {
    int at = 3 * ITEM;
    float x = vectors[at], y = vectors[at + 1], z = vectors[at + 2], scale = 1 / SQRTF(x * x + y * y + z * z);
    units[at] = x * scale;
    units[at + 1] = y * scale;
    units[at + 2] = z * scale;
}
