// Calls of a small function that is not inlined.
OUT_OF_LINE uint stir(uint hash, int rounds) {
    for (int round = 0; round < rounds; round++) hash = (hash ^ hash >> 16) * 0x85ebca6bu;
    return hash;
}

KERNEL void calls(GLOBAL uint *hashes, int turns, int rounds) {
    uint hash = ITEM;
    for (int turn = 0; turn < turns; turn++) hash = stir(stir(hash, rounds) + turn, rounds);
    hashes[ITEM] = hash;
}
