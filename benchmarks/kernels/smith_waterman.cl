// Local alignment with affine gaps against a query of 16 letters, on two subjects at once in packed halves.
#ifdef __CUDACC__
typedef uint pair;
#define BOTH(x) (((uint)(x) & 0xffffu) * 0x10001u)
#define PLUS __vadd2
#define BEST __vmaxs2
#define SCORE(a, b) (BOTH(5) ^ __vmins2((a) ^ (b), BOTH(1)) * (0xffffu & (5 ^ -4)))
#else
typedef short2 pair;
#define BOTH(x) (pair)(x)
#define PLUS(a, b) ((a) + (b))
#define BEST __builtin_elementwise_max
#define SCORE(a, b) (BOTH(5) + __builtin_elementwise_min((a) ^ (b), BOTH(1)) * BOTH(-9))
#endif

KERNEL void smith_waterman(GLOBAL const pair *query, GLOBAL const pair *subjects, GLOBAL pair *scores, int length,
                           int n) {
    pair letters[16], above[16], down[16], top = BOTH(0);
    for (int j = 0; j < 16; j++) letters[j] = query[j], above[j] = down[j] = BOTH(0);
    for (int i = 0; i < length; i++) {
        pair letter = subjects[i * n + ITEM], corner = BOTH(0), along = BOTH(0);
#pragma unroll
        for (int j = 0; j < 16; j++) {
            pair cell = BEST(BEST(BEST(PLUS(corner, SCORE(letter, letters[j])), BOTH(0)), down[j]), along);
            corner = above[j], above[j] = cell, top = BEST(top, cell);
            down[j] = BEST(PLUS(down[j], BOTH(-1)), PLUS(cell, BOTH(-6)));
            along = BEST(PLUS(along, BOTH(-1)), PLUS(cell, BOTH(-6)));
        }
    }
    scores[ITEM] = top;
}
