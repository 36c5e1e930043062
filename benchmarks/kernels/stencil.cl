// One Jacobi step on a square, leaving out its border.
KERNEL void stencil(GLOBAL const float *old, GLOBAL float *next, int size) {
    if (ROW == 0 || COLUMN == 0 || ROW == size - 1 || COLUMN == size - 1) return;
    int at = ROW * size + COLUMN;
    next[at] = 0.25f * ((old[at - 1] + old[at + 1]) + (old[at - size] + old[at + size]));
}
