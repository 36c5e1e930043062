// As spmv, but the rows lie end to end, and where each starts is data. They have 5 to 27 entries.
KERNEL void csr(GLOBAL const int *shifts, GLOBAL const int *columns, GLOBAL const float *entries, GLOBAL const float *x,
                GLOBAL float *y) {
    int row = ITEM, end = 16 * (row + 1) + shifts[row + 1];
    float dot = 0;
    for (int at = 16 * row + shifts[row]; at < end; at++) dot = FMAF(entries[at], x[columns[at]], dot);
    y[row] = dot;
}
