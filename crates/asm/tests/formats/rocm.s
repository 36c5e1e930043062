# VERSION is 1 for the old layout, 2 for the new one, and 3 for descriptors and MessagePack.
.if VERSION == 3
    .amd3
    .rodata
    .skip 2 * 64
.else
    .rocm
.endif
.if VERSION == 2
    .newbinfmt
    .tripple "amdgcn-amd-amdhsa"
.endif
.globaldata
.global table
table: .int 1, 2, 3
.if VERSION == 2
    .gotsym table
.endif

.kernel blend
    .config
        .dims xy
        .use_private_segment_buffer
        .use_kernarg_segment_ptr
        .localsize 600
        .scratchbuffer 20
    .ifarch GCN1.5
        .use_wave32
    .endif
    .if VERSION > 1
        .md_symname "blend.kd"
        .md_language "OpenCL C", 1, 2
        .reqd_work_group_size 8, 8
        .arg count, "uint", 4, , value, u32
        .arg from, "uchar4*", 8, , globalbuf, u8, global, read_only const restrict
        .arg tile, "double*", 4, , dynshptr, f64, 8, local
        .arg picture, "image2d_t", 8, , image, struct, read_write, default
        .arg , "", 8, , gox, i64
        .printf 1, 4, 8, "%d: %f"
    .endif
.kernel idle
    .config
        .dims x
        .sgprsnum 20

.macro start name
    .p2align 8
    \name:
    .if VERSION < 3
        .skip 256
    .endif
.endm

.text
start blend
    s_getpc_b64 s[8:9]
    s_add_u32 s8, s8, table - .
    s_addc_u32 s9, s9, -1
    s_mov_b32 s17, 3
1:  v_mul_f32 v9, 1.25, v0
    s_sub_u32 s17, s17, 1
    s_cbranch_scc0 1b
    s_endpgm
start idle
    s_endpgm
.p2align 8
