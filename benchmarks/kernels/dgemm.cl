// c = a b in doubles, straight from global memory.
KERNEL void dgemm(GLOBAL const double *a, GLOBAL const double *b, GLOBAL double *c, int size) {
    double dot = 0;
    for (int i = 0; i < size; i++) dot = FMA(a[ROW * size + i], b[i * size + COLUMN], dot);
    c[ROW * size + COLUMN] = dot;
}
