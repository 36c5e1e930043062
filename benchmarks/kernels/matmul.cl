// A matrix product straight from global memory, of a size that no work-group divides.
KERNEL void matmul(GLOBAL const float *a, GLOBAL const float *b, GLOBAL float *c, int size) {
    if (ROW >= size || COLUMN >= size) return;
    float dot = 0;
    for (int k = 0; k < size; k++) dot = FMAF(a[ROW * size + k], b[k * size + COLUMN], dot);
    c[ROW * size + COLUMN] = dot;
}
