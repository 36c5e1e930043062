// The median of 32 keys for each work-item, by insertion into a private array.
KERNEL void insertion(GLOBAL const int *keys, GLOBAL int *medians, int n) {
    int sorted[32];
#pragma unroll 1
    for (int i = 0; i < 32; i++) {
        int key = keys[i * n + ITEM], at = i;
        for (; at > 0 && sorted[at - 1] > key; at--) sorted[at] = sorted[at - 1];
        sorted[at] = key;
    }
    medians[ITEM] = sorted[16];
}
