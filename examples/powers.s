# out[i] = i * i + i * i * i, with registers that the assembler chooses.
#
#   lanesmith run examples/powers.s --block 5 --arg out:u32:5

.rocm
.gpu gfx906
.kernel powers
    .config
        .dims x
        .use_kernarg_segment_ptr
        .arg out, "uint*", 8, 8, globalbuf, u32, global, default

.macro add_power sum, base, exponent
    .scope
    .regvar power:v                         # Each call has its own.
    v_mov_b32 power, \base
    .rept \exponent - 1
        v_mul_lo_u32 power, power, \base
    .endr
    v_add_u32 \sum, \sum, power
    .ends
.endm

.regvar out:s:2, sum:v, offset:v

.text
powers:
    .skip 256
    s_load_dwordx2 out, s[0:1], 0
    v_mov_b32 sum, 0
    add_power sum, v0, 2
    add_power sum, v0, 3
    v_lshlrev_b32 offset, 2, v0
    s_waitcnt lgkmcnt(0)
    global_store_dword offset, sum, out
    s_endpgm
