# Inactive lanes give no carry, and keep their value.
v_addc_co_u32 v0, s[0:1], v1, v2, s[2:3]
#= gfx900: exec=7 v0=9 v1=-2 v2=1 s[2:3]=0xa -> v0=-1 v0@1=0 v0@3=9 s[0:1]=2

v_add_i32 v0, vcc, v1, v2
#= tahiti: v1=-1 v2=2 -> v0=1 vcc=-1

v_add_i32 v0, v1, v2 clamp
v_sub_co_u32 v3, vcc, v2, v1 clamp
v_mad_u32_u24 v4, v1, v1, v2 clamp
v_mad_i16 v5, v6, v6, v2 clamp
v_sub_u16 v7, v2, v6 clamp
#= gfx900: v1=0x7fffffff v2=2 v5=0x12340000 v6=300 -> v0=0x7fffffff v3=0 vcc=-1 v4=-1 v5=0x12347fff v7=0

v_mul_hi_i32_i24 v0, v2, v3
v_mul_hi_u32_u24 v1, v2, v3
#= fiji: v2=0xff800000 v3=0x00400000 -> v0=0xffffe000 v1=0x2000

v_mad_i64_i32 v[0:1], s[0:1], v2, v3, v[4:5] clamp
#= gfx900: v2=-2 v3=3 v[4:5]=1 -> v[0:1]=-5 s[0:1]=-1
#= gfx900: v2=2 v3=3 v[4:5]=0x7ffffffffffffffe -> v[0:1]=0x7fffffffffffffff s[0:1]=0

v_perm_b32 v0, v1, v2, v3
#= fiji: v1=0x80027f04 v2=0x05068708 v3=0x0b0a0801 -> v0=0xff00ff87
#= fiji: v1=0x80027f04 v2=0x05068708 v3=0x8c0d0c06 -> v0=0xffff0002

v_lerp_u8 v0, v4, v5, v6
v_sad_hi_u8 v1, v4, v5, v6
v_msad_u8 v2, v4, v5, v6
v_sad_u16 v3, v4, v5, v6
#= tahiti: v4=0xff050201 v5=0xfe000104 v6=0x100 -> v0=0xfe020202 v1=0xa0100 v2=0x105 v3=0x302

v_qsad_pk_u16_u8 v[0:1], v[8:9], v10, v[12:13]
v_mqsad_u32_u8 v[4:7], v[8:9], v10, v[12:15]
#= bonaire: v[8:9]=0x0807060504030201 v10=0x00000201 v12=0x10000 v15=100 -> v[0:1]=0x0013000f000c0007 v4=0x10000 v5=2 v6=4 v7=106

v_mbcnt_lo_u32_b32 v0, s0, 0
v_mbcnt_hi_u32_b32 v0, s1, v0
#= tahiti gfx1010: s[0:1]=0x8000000380000001 -> v0=0 v0@31=1 v0@32=2 v0@33=3 v0@63=4

v_cmpx_lt_i16 vcc, v0, v1
#= fiji: exec=0xffe v0=lane v1=0x10004 -> vcc=0xe exec=0xe

v_cmpx_gt_u32 3, v0
#= gfx1010: vcc=9 v0=lane -> vcc=9 exec=7

v_sat_pk_u8_i16 v0, v1
v_screen_partition_4se_b32 v2, v3
#= gfx900: v1=0x0123ff00 v3=0x111 -> v0=0xff00 v2=2

v_dot8_i32_i4 v0, v1, v2, v3
v_dot2_u32_u16 v4, v1, v1, v3 clamp
#= gfx906: v1=0xffffffff v2=0x00000078 v3=5 -> v0=6 v4=-1

v_pk_mad_i16 v0, v1, v2, v3 op_sel:[1,0,0] op_sel_hi:[0,1,1] clamp
#= gfx900: v1=0x0002ff00 v2=0x01000003 v3=0x00010001 -> v0=0x80000007

# To an integer instruction, a float constant is a single.
v_pk_add_u16 v0, 1.0, v1
v_pk_add_f16 v2, 1.0, v1
#= gfx900 gfx1010: -> v0=0x3f800000 v2=0x3c00
