// A sparse matrix times a vector: gathers, in rows of 8 to 23 entries.
kernel void spmv(global const int *columns, global const float *entries, global const float *x, global float *y) {
    int first = 24 * ITEM, end = first + 8 + columns[first] % 16;
    float dot = 0;
    for (int at = first; at < end; at++) dot = FMAF(entries[at], x[columns[at]], dot);
    y[ITEM] = dot;
}
