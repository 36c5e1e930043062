// Rounds of a toy cipher, which does little but look words up in a table in shared memory.
KERNEL void lookup(GLOBAL const uint *words, GLOBAL uint *states) {
    LOCAL uint table[256];
    table[LOCAL_X] = words[LOCAL_X];
    BARRIER;
    uint left = ITEM, right = ~left;
    for (int round = 0; round < 32; round++) {
        uint mixed = table[left & 255] ^ table[left >> 16 & 255] << 2;
        mixed ^= table[right >> 8 & 255] << 1 ^ table[right >> 24] << 3;
        right = left + round, left = mixed;
    }
    states[ITEM] = left;
}
