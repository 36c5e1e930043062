// The sum of the squares of 256 values for each work-group, as a tree in shared memory.
KERNEL void lds_reduce(GLOBAL const float *x, GLOBAL float *sums, int mask) {
    LOCAL float tree[256];
    float value = x[(ITEM + (ITEM >> 20)) & mask];
    tree[LOCAL_X] = value * value;
    for (int reach = 128; reach; reach /= 2) {
        BARRIER;
        if (LOCAL_X < reach) tree[LOCAL_X] += tree[LOCAL_X + reach];
    }
    if (!LOCAL_X) sums[GROUP_X] = tree[0];
}
