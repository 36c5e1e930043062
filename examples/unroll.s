# Sums four registers with an unrolled loop, and shows the assembler's macros at work.
#
#   lanesmith asm examples/unroll.s -o unroll.bin --listing -
.rawcode
.gpu gfx900

.macro sum total, first, count
    v_mov_b32 \total, v[\first]
    .for i = 1, i < \count, i+1
        v_add_f32 \total, \total, v[\first+i]
    .endr
.endm

total = %v0
    s_cbranch_execz done
    sum total, 4, 4
done:
    s_endpgm
