// The pull of all bodies on each, with exact roots and quotients.
KERNEL void nbody(GLOBAL const float4 *bodies, GLOBAL float4 *pulls, int n) {
    float4 me = bodies[ITEM], pull = {0, 0, 0, 0};
    for (int i = 0; i < n; i++) {
        float4 other = bodies[i];
        float x = other.x - me.x, y = other.y - me.y, z = other.z - me.z;
        float square = FMAF(x, x, FMAF(y, y, FMAF(z, z, 0.01f))), weight = other.w / (square * SQRTF(square));
        pull.x = FMAF(x, weight, pull.x), pull.y = FMAF(y, weight, pull.y), pull.z = FMAF(z, weight, pull.z);
    }
    pulls[ITEM] = pull;
}
