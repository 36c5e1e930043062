// The CRC of a column of words for each work-item, by a table in shared memory.
KERNEL void crc32(GLOBAL const uint *words, GLOBAL uint *sums, int length, int n) {
    LOCAL uint table[256];
    uint entry = LOCAL_X, crc = ~0u;
    for (int bit = 0; bit < 8; bit++) entry = entry >> 1 ^ (entry & 1 ? 0xedb88320u : 0);
    table[LOCAL_X] = entry;
    BARRIER;
    for (int i = 0; i < length; i++) {
        crc ^= words[i * n + ITEM];
        for (int byte = 0; byte < 4; byte++) crc = table[crc & 255] ^ crc >> 8;
    }
    sums[ITEM] = ~crc;
}
