// c = a b, through 16 x 16 tiles in shared memory.
KERNEL void sgemm(GLOBAL const float *a, GLOBAL const float *b, GLOBAL float *c, int n, int k) {
    LOCAL float left[256], right[256];
    int mine = 16 * LOCAL_Y + LOCAL_X;
    float dot = 0;
    for (int first = 0; first < k; first += 16) {
        left[mine] = a[ROW * k + first + LOCAL_X];
        right[mine] = b[(first + LOCAL_Y) * n + COLUMN];
        BARRIER;
        for (int i = 0; i < 16; i++) dot = FMAF(left[16 * LOCAL_Y + i], right[16 * i + LOCAL_X], dot);
        BARRIER;
    }
    c[ROW * n + COLUMN] = dot;
}
