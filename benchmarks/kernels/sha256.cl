// Chains `rounds` SHA-256 compressions for each work-item, feeding each state back into its block.
INLINE uint turn(uint x, int by) { return x >> by | x << (32 - by); }

// The working variables change names instead of places.
INLINE void compress(uint *s, uint *w, int t, uint k) {
#define S(i) s[(i - t) & 7]
#define W(i) w[(i + t) & 15]
    if (t >= 16) {
        W(0) += W(9) + (turn(W(1), 7) ^ turn(W(1), 18) ^ W(1) >> 3) + (turn(W(14), 17) ^ turn(W(14), 19) ^ W(14) >> 10);
    }
    S(7) += k + W(0) + (turn(S(4), 6) ^ turn(S(4), 11) ^ turn(S(4), 25)) + (S(6) ^ (S(4) & (S(5) ^ S(6))));
    S(3) += S(7);
    S(7) += (turn(S(0), 2) ^ turn(S(0), 13) ^ turn(S(0), 22)) + ((S(0) & S(1)) | (S(2) & (S(0) | S(1))));
}
#define TWO(t, a, b) compress(s, w, t, a), compress(s, w, t + 1, b)
#define EIGHT(t, a, b, c, d, e, f, g, h) TWO(t, a, b), TWO(t + 2, c, d), TWO(t + 4, e, f), TWO(t + 6, g, h)

KERNEL void sha256(GLOBAL const uint *blocks, GLOBAL uint *digests, int rounds) {
    uint w[16], s[8];
    uint state[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
    for (int i = 0; i < 16; i++) w[i] = blocks[16 * ITEM + i];
    while (rounds-- > 0) {
        for (int i = 0; i < 8; i++) s[i] = state[i];
        EIGHT(0, 0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5);
        EIGHT(8, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174);
        EIGHT(16, 0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da);
        EIGHT(24, 0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967);
        EIGHT(32, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85);
        EIGHT(40, 0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070);
        EIGHT(48, 0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3);
        EIGHT(56, 0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2);
        for (int i = 0; i < 8; i++) w[i] ^= state[i] += s[i];
    }
    for (int i = 0; i < 8; i++) digests[8 * ITEM + i] = state[i];
}
