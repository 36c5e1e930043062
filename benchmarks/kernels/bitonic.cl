// Sorts 256 keys for each work-group in shared memory.
KERNEL void bitonic(GLOBAL const uint *keys, GLOBAL uint *sorted) {
    LOCAL uint list[256];
    list[LOCAL_X] = keys[ITEM];
    for (int run = 2; run <= 256; run *= 2) {
        for (int gap = run / 2; gap; gap /= 2) {
            BARRIER;
            int partner = LOCAL_X ^ gap;
            if (partner < LOCAL_X) continue;
            uint mine = list[LOCAL_X], other = list[partner];
            if ((mine > other) == !(LOCAL_X & run)) list[LOCAL_X] = other, list[partner] = mine;
        }
    }
    BARRIER;
    sorted[ITEM] = list[LOCAL_X];
}
