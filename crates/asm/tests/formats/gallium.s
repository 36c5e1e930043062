.gallium
.get_llvm_version llvm
.scratchsym scratch
.rodata
    .float 1.5, 2.5

.kernel idle
    .args
    .config
        .dims x
        .sgprsnum 20
.kernel blend
    .args
        .arg scalar, 2, 4, 4, sext
        .arg global, 8
        .arg local, 4
        .arg image2d_rd, 4
        .arg griddim, 4
        .arg gridoffset, 4
    .config
        .dims xy, xyz
        .localsize 600
        .scratchbuffer 20
        .ieeemode
    .if llvm >= 40000
        .default_hsa_features
        .hsa_vgprsnum 32
        .spilledsgprs 2
    .endif

.macro start name
    .p2align 8
    \name:
    .if llvm >= 40000
        .skip 256
    .endif
.endm

.text
start blend
    s_mov_b32 s8, scratch & 0xffffffff
    s_mov_b32 s9, scratch >> 32
    s_mov_b32 s17, 3
1:  v_mul_f32 v9, 1.25, v0
    s_sub_u32 s17, s17, 1
    s_cbranch_scc0 1b
    s_endpgm
start idle
.kcode +
    v_mov_b32 v21, 0
.kcodeend
    s_endpgm
