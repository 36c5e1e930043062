.amd
.compile_options "-O2"
.globaldata
    .float 1.5, 2.5
.section .notes, "a", @progbits align=16
.global remark
remark: .asciz "built for a test"

.kernel blend
    .config
        .dims xy
        .cws 8, 8
        .hwlocal 600
        .scratchbuffer 20
        .useconstdata
        .useprintf
        .userdata ptr_uav_table, 0, 2, 2
        .userdata imm_const_buffer, 1, 4, 4
        .sampler 0x11
        .arg count, uint
        .arg weights, float3
        .arg pair, "struct Pair", structure, 24
        .arg from, uchar4*, global, const restrict
        .arg to, float*, global, volatile
        .arg spare, int*, global, , , unused
        .arg table, short*, constant, , 96
        .arg tile, double*, local
        .arg picture, image2d, read_only
        .arg volume, image3d, write_only
        .arg how, sampler
        .arg hits, counter32
    .text
        s_mov_b32 s17, 3
.global again
again:  v_mul_f32 v9, 1.25, v0
        s_sub_u32 s17, s17, 1
        s_cbranch_scc0 again
        s_endpgm

.kernel idle
    .config
        .dims x
        .sgprsnum 20
        .floatmode 0xf0
    .text
        s_endpgm
