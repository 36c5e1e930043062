// Escape counts of the Mandelbrot set: a float loop whose length differs by work-item.
KERNEL void mandelbrot(GLOBAL int *counts, int width, float pixel, int limit) {
    float start_x = FMAF((float)COLUMN, pixel, -2.25f), start_y = FMAF((float)ROW, pixel, -1.5f), x = 0, y = 0;
    int steps = 0;
    for (; steps < limit && FMAF(x, x, y * y) <= 4; steps++) {
        float twice = x + x;
        x = FMAF(x, x, start_x - y * y);
        y = FMAF(twice, y, start_y);
    }
    counts[ROW * width + COLUMN] = steps;
}
