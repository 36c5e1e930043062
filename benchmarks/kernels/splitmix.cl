// Sums the outputs of SplitMix64: 64-bit products and shifts.
KERNEL void splitmix(GLOBAL ulong *sums, int n) {
    ulong state = ITEM, sum = 0;
    for (int i = 0; i < n; i++) {
        ulong z = state += 0x9e3779b97f4a7c15ul;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ul;
        z = (z ^ z >> 27) * 0x94d049bb133111ebul;
        sum += z ^ z >> 31;
    }
    sums[ITEM] = sum;
}
