// Mixes two images, one byte to a work-item.
KERNEL void blend(GLOBAL const uchar *front, GLOBAL const uchar *back, GLOBAL uchar *mixed) {
    mixed[ITEM] = (77 * front[ITEM] + 179 * back[ITEM]) >> 8;
}
