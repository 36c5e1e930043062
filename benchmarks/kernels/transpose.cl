// Transposes a square through padded tiles in shared memory.
KERNEL void transpose(GLOBAL const float *from, GLOBAL float *to, int size) {
    LOCAL float tile[16][17];
    tile[LOCAL_Y][LOCAL_X] = from[ROW * size + COLUMN];
    BARRIER;
    to[(16 * GROUP_X + LOCAL_Y) * size + 16 * GROUP_Y + LOCAL_X] = tile[LOCAL_X][LOCAL_Y];
}
