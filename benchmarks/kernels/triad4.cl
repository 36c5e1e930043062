// z = alpha x + y, a vector of four to a work-item.
KERNEL void triad4(GLOBAL const float4 *x, GLOBAL const float4 *y, GLOBAL float4 *z, float alpha) {
    float4 a = x[ITEM], b = y[ITEM];
    b.x += alpha * a.x, b.y += alpha * a.y, b.z += alpha * a.z, b.w += alpha * a.w;
    z[ITEM] = b;
}
