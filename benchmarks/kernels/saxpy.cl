// z = alpha x + y, one element to a work-item.
kernel void saxpy(global const float *x, global const float *y, global float *z, float alpha, int n) {
    if (ITEM >= n) return;
    z[ITEM] = FMAF(alpha, x[ITEM], y[ITEM]);
}
