// Prefix sums of 256 values for each work-group, in eight steps through shared memory.
KERNEL void scan(GLOBAL const uint *x, GLOBAL uint *sums) {
    LOCAL uint partial[256];
    uint sum = x[ITEM];
    for (int reach = 1; reach < 256; reach *= 2) {
        partial[LOCAL_X] = sum;
        BARRIER;
        if (LOCAL_X >= reach) sum += partial[LOCAL_X - reach];
        BARRIER;
    }
    sums[ITEM] = sum;
}
