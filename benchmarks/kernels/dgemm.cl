// c = a b in doubles, straight from global memory.
kernel void dgemm(global const double *a, global const double *b, global double *c, int size) {
    double dot = 0;
    for (int i = 0; i < size; i++) dot = FMA(a[ROW * size + i], b[i * size + COLUMN], dot);
    c[ROW * size + COLUMN] = dot;
}
