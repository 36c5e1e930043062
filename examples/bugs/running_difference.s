# Replaces each number by its difference from the one before. It has a bug: nothing makes the second wave wait for the
# first one's numbers. `-D FIXED` adds the barrier.
#
#   lanesmith run examples/bugs/running_difference.s --arg inout:i32:range=128 --check all

.rocm
.gpu gfx906
.kernel running_difference
    .config
        .dims x
        .use_kernarg_segment_ptr
        .reqd_work_group_size 128, 1, 1
        .localsize 512
        .arg numbers, "int*", 8, 8, globalbuf, i32, global, default

numbers = %s[2:3]
index = %v0
offset = %v1
mine = %v2
previous = %v3

.text
running_difference:
    .skip 256                               # The kernel's header goes here.
    s_load_dwordx2 numbers, s[0:1], 0
    v_lshlrev_b32 offset, 2, index
    s_waitcnt lgkmcnt(0)
    global_load_dword mine, offset, numbers
    s_waitcnt vmcnt(0)
    ds_write_b32 offset, mine
.ifdef FIXED
    s_waitcnt lgkmcnt(0)
    s_barrier
.endif
    v_cmpx_ne_u32 vcc, 0, index             # The first number stays as it is.
    v_add_u32 previous, -4, offset
    ds_read_b32 previous, previous
    s_waitcnt lgkmcnt(0)
    v_sub_u32 mine, mine, previous
    global_store_dword offset, mine, numbers
    s_endpgm
