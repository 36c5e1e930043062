// Collatz steps in 64 bits: a branch inside a loop whose length differs by work-item.
KERNEL void collatz(GLOBAL int *counts) {
    int steps = 0;
    for (ulong n = ITEM + 1; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    counts[ITEM] = steps;
}
