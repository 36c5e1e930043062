.amdcl2
.get_driver_version driver
.compile_options "-cl-std=CL2.0"
.ifdef SHARED
    .hsalayout
.endif
.if driver >= 191205
    .sampler 0x11, 0x26
    .globaldata
        .skip 16
    .global table
    table: .int 1, 2, 3
    .samplerreloc 0, 0
    .samplerreloc 8, 1
    .rwdata
    total: .int 7
    .bssdata align=16
    zeros: .skip 40
.endif

.kernel blend
    .config
        .dims xy
        .cws 8, 8
        .work_group_size_hint 4
        .vectypehint float4
        .localsize 600
        .scratchbuffer 20
        .useenqueue
        .setupargs
        .arg count, uint
        .arg weights, float3
        .arg pair, "struct Pair", structure, 24
        .arg from, uchar4*, global, const restrict, rdonly
        .arg tile, double*, local
        .arg picture, image2d, read_write
        .arg how, sampler
        .arg stream, pipe
        .arg work, queue

.kernel idle
    .hsaconfig
        .dims x
        .default_hsa_features
        .sgprsnum 20
        .vgprsnum 4
        .gds_segment_size 64
        .setupargs

.macro start name
    .ifdef SHARED
        .text
        .p2align 8
        \name: .skip 256
    .else
        .kernel \name
        .text
    .endif
.endm

start blend
    s_mov_b32 s17, 3
1:  v_mul_f32 v9, 1.25, v0
    s_sub_u32 s17, s17, 1
    s_cbranch_scc0 1b
    s_endpgm
start idle
.ifdef RELOCATE
    s_mov_b32 s0, (table + 4) & 0xffffffff
    s_mov_b32 s1, (table + 4) >> 32
    s_mov_b32 s2, total & 0xffffffff
    s_mov_b32 s3, zeros & 0xffffffff
.endif
    s_endpgm
