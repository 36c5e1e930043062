// z = alpha x + y, one element to a work-item.
KERNEL void saxpy(GLOBAL const float *x, GLOBAL const float *y, GLOBAL float *z, float alpha, int n) {
    if (ITEM >= n) return;
    z[ITEM] = FMAF(alpha, x[ITEM], y[ITEM]);
}
