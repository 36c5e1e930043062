// Swaps the red and the blue of each pixel. The host's own code moves 21 pixels with one instruction.
KERNEL void rgb(GLOBAL const uchar *from, GLOBAL uchar *to) {
    int at = 3 * ITEM;
    uchar red = from[at], green = from[at + 1], blue = from[at + 2];
    to[at] = blue;
    to[at + 1] = green;
    to[at + 2] = red;
}
