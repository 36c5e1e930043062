// Each work-item interprets its own stretch of a program, so a wave takes every arm of the switch in each round.
KERNEL void bytecode(GLOBAL const uchar *program, GLOBAL uint *results, int length) {
    uint a = ITEM, b = 1;
    for (int step = 0; step < length; step++) {
        switch (program[(7 * ITEM + step) % 4096]) {
        case 0: a += b; break;
        case 1: b ^= a; break;
        case 2: a = 3 * a + 1; break;
        case 3: b = b >> 1 | 1; break;
        case 4: b -= a; break;
        default: a -= step;
        }
    }
    results[ITEM] = a + b;
}
