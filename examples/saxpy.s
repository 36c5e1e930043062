# y = a * x + y, on the first n elements of two arrays of floats.
#
#   lanesmith run examples/saxpy.s --arg in:f32:range=8 --arg inout:f32:ones=8 --arg f32:2 --arg u32:8

.rocm
.gpu gfx906
.kernel saxpy
    .config
        .dims x
        .use_dispatch_ptr
        .use_kernarg_segment_ptr
        .arg x, "float*", 8, 8, globalbuf, f32, global, default const
        .arg y, "float*", 8, 8, globalbuf, f32, global, default
        .arg a, "float", 4, 4, value, f32
        .arg n, "uint", 4, 4, value, u32

packet = %s[0:1]
arguments = %s[2:3]
group = %s4
group_size = %s5
a = %s6
n = %s7
x = %s[8:9]
y = %s[10:11]
index = %v0
offset = %v1

.text
saxpy:
    .skip 256                               # The kernel's header goes here.
    s_load_dword group_size, packet, 4
    s_load_dwordx4 s[8:11], arguments, 0
    s_load_dwordx2 s[6:7], arguments, 16
    s_waitcnt lgkmcnt(0)

    s_and_b32 group_size, group_size, 0xffff
    s_mul_i32 group, group, group_size
    v_add_u32 index, group, index
    v_cmpx_gt_u32 vcc, n, index             # Lanes past the end do nothing more.
    v_lshlrev_b32 offset, 2, index
    global_load_dword v2, offset, x
    global_load_dword v3, offset, y
    s_waitcnt vmcnt(0)

    v_fma_f32 v3, a, v2, v3
    global_store_dword offset, v3, y
    s_endpgm
