// A sparse matrix times a vector: gathers, in rows of 8 to 23 entries.
KERNEL void spmv(GLOBAL const int *columns, GLOBAL const float *entries, GLOBAL const float *x, GLOBAL float *y) {
    int first = 24 * ITEM, end = first + 8 + columns[first] % 16;
    float dot = 0;
    for (int at = first; at < end; at++) dot = FMAF(entries[at], x[columns[at]], dot);
    y[ITEM] = dot;
}
