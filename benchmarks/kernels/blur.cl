// A 3 x 3 binomial filter on bytes, clamped at the edges.
KERNEL void blur(GLOBAL const uchar *image, GLOBAL uchar *blurred, int size) {
    int sum = 8;
    for (int down = -1; down <= 1; down++) {
        for (int across = -1; across <= 1; across++) {
            int y = MIN(MAX(ROW + down, 0), size - 1), x = MIN(MAX(COLUMN + across, 0), size - 1);
            sum += image[y * size + x] << (!down + !across);
        }
    }
    blurred[ROW * size + COLUMN] = sum >> 4;
}
