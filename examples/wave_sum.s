# Adds up an array of floats. Each wave sums its 64 numbers with DPP, which needs no memory, and writes one total.
#
#   lanesmith run examples/wave_sum.s --grid 2 --block 64 --arg in:f32:range=100 --arg out:f32:2 --arg u32:100

.rocm
.gpu gfx900
.kernel wave_sum
    .config
        .dims x
        .use_kernarg_segment_ptr
        .reqd_work_group_size 64, 1, 1
        .arg numbers, "float*", 8, 8, globalbuf, f32, global, default const
        .arg totals, "float*", 8, 8, globalbuf, f32, global, default
        .arg count, "uint", 4, 4, value, u32

arguments = %s[0:1]
group = %s2
numbers = %s[4:5]
totals = %s[6:7]
count = %s8
index = %v0
offset = %v1
sum = %v2

.macro add_from lanes
    s_nop 1                                 # DPP may not read a register for two cycles after it is written.
    v_add_f32 sum, sum, sum \lanes
.endm

.text
wave_sum:
    .skip 256                               # The kernel's header goes here.
    s_load_dwordx4 s[4:7], arguments, 0
    s_load_dword count, arguments, 16
    v_lshl_add_u32 index, group, 6, index
    v_lshlrev_b32 offset, 2, index
    v_mov_b32 sum, 0
    s_waitcnt lgkmcnt(0)

    v_cmpx_gt_u32 vcc, count, index         # Lanes past the end keep their zero.
    global_load_dword sum, offset, numbers
    s_mov_b64 exec, -1
    s_waitcnt vmcnt(0)

    .irp distance, 1, 2, 4, 8
        add_from "row_shr:\distance"
    .endr
    add_from "row_bcast:15 row_mask:0xa"
    add_from "row_bcast:31 row_mask:0xc"

    s_lshl_b64 exec, 1, 63                  # The last lane has the total.
    v_lshlrev_b32 offset, 2, group
    global_store_dword offset, sum, totals
    s_endpgm
