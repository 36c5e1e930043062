v_add_f32 v0, -abs(v1), abs(v2)
v_mul_f64 v[4:5], -v[6:7], abs(v[6:7])
v_cndmask_b32 v3, -v1, v2, s[0:1]
#= tahiti gfx1010: v1=-3.0 v2=-1.0 v[6:7]=-2.0 -> v0=-2.0 v[4:5]=4.0 v3=3.0

# The multiplier comes before `clamp`, and is ignored in IEEE mode or where subnormal results are kept.
s_setreg_b32 hwreg(mode, 4, 6), s0
v_mul_f32 v0, v1, v2 mul:4 clamp
v_mul_f32 v3, v1, v2 div:2
#= tahiti gfx1010: s0=0x10 v1=0.5 v2=0.25 -> v0=0.5 v3=0.0625
#= fiji: s0=0x10 v1=0.5 v2=1.5 -> v0=1.0 v3=0.375
#= fiji: s0=0x10 v1=-0.0 v2=1.0 -> v3=0
#= fiji: s0=0x30 v1=0.5 v2=0.25 -> v0=0.125 v3=0.125
#= fiji: s0=0x13 v1=0.5 v2=0.25 -> v0=0.125 v3=0.125
#= fiji: s0=0x10 v1=0x7fc00000 -> v0=0
#= fiji: s0=0 v1=0x7fc00000 -> v0=0x7fc00000

v_add_f16 v0, v1, v2
#= fiji gfx906: v0=0x12345678 v1=0xffff3c00 v2=0x3c00 -> v0=0x4000
#= gfx1010: v0=0x12345678 v1=0xffff3c00 v2=0x3c00 -> v0=0x12344000

v_fma_f16 v0, v1, v1, v1
#= fiji: v0=0x12345678 v1=0x3c00 -> v0=0x4000
#= gfx900 gfx1010: v0=0x12345678 v1=0x3c00 -> v0=0x12344000

v_fma_legacy_f16 v0, v1, v1, v1
v_fma_f16 v2, -v1, v1, v1 op_sel:[1,1,0,1]
v_mad_i32_i16 v3, v1, v1, 1 op_sel:[1,0,0,0]
#= gfx900: v0=0x12345678 v1=0xc0003c00 v2=0x12345678 -> v0=0x4000 v2=0xc2005678 v3=0xf1000001

v_pk_add_f16 v0, v1, v2 op_sel:[1,0] op_sel_hi:[0,0] neg_hi:[0,1] clamp
#= gfx900: v1=0x34003800 v2=0x3400 -> v0=0x34003800

v_add_u32 v0, sext(v4), v5 dst_sel:byte_1 dst_unused:sext src0_sel:byte_2 src1_sel:word_1
v_add_u32 v1, v4, v5 dst_sel:word_1 dst_unused:preserve src0_sel:byte_2 src1_sel:word_1
v_add_u32 v2, sext(v4), v5 dst_sel:byte_2 dst_unused:pad src0_sel:byte_2 src1_sel:word_1
#= gfx900: v1=0x11112222 v2=-1 v4=0x00f00000 v5=0x00010000 -> v0=0xfffff100 v1=0x00f12222 v2=0x00f10000

v_mul_f16 v0, -v1, abs(v1) dst_sel:word_1 dst_unused:preserve src0_sel:word_1 src1_sel:word_0
#= fiji gfx1010: v0=0x11112222 v1=0x4000c200 -> v0=0xc6002222

v_cmp_eq_u32 s[0:1], v0, v1 src0_sel:byte_0 src1_sel:byte_3
#= gfx900: v0=lane v1=0x05000000 -> s[0:1]=0x20
