// Prefix sums of 256 values for each work-group, in eight steps through shared memory.
kernel void scan(global const uint *x, global uint *sums) {
    local uint partial[256];
    uint sum = x[ITEM];
    for (int reach = 1; reach < 256; reach *= 2) {
        partial[LOCAL_X] = sum;
        BARRIER;
        if (LOCAL_X >= reach) sum += partial[LOCAL_X - reach];
        BARRIER;
    }
    sums[ITEM] = sum;
}
