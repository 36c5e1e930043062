// Counts bytes with atomics in shared memory, 64 bytes to a work-item.
KERNEL void histogram(GLOBAL const uchar *bytes, GLOBAL uint *counts) {
    LOCAL uint bins[256];
    bins[LOCAL_X] = 0;
    BARRIER;
    for (int i = 0; i < 64; i++) ATOMIC_ADD(&bins[bytes[(64 * GROUP_X + i) * 256 + LOCAL_X]], 1u);
    BARRIER;
    counts[ITEM] = bins[LOCAL_X];
}
