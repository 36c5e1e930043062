s_setreg_b32 hwreg(mode, 0, 4), s0
v_add_f32 v0, v1, v2
v_add_f64 v[4:5], 1.0, v[6:7]
#= tahiti gfx1010: s0=0 v1=1.0 v2=1.0e-10 v[6:7]=1.0e-30 -> v0=1.0 v[4:5]=1.0
#= tahiti gfx1010: s0=1 v1=1.0 v2=1.0e-10 v[6:7]=1.0e-30 -> v0=0x3f800001 v[4:5]=1.0
#= fiji: s0=7 v1=1.0 v2=-1.0e-10 v[6:7]=1.0e-30 -> v0=0x3f7fffff v[4:5]=0x3ff0000000000001

# The unfused multiply-add flushes in every mode.
s_setreg_b32 hwreg(mode, 4, 2), s0
v_mul_f32 v0, 2.0, v4
v_mul_f32 v1, 0.5, v5
v_mad_f32 v2, 2.0, v4, 0
#= gfx900: s0=0 v4=0x400000 v5=0x800000 -> v0=0 v1=0 v2=0
#= gfx900: s0=1 v4=0x400000 v5=0x800000 -> v0=0x800000 v1=0 v2=0
#= gfx900: s0=2 v4=0x400000 v5=0x800000 -> v0=0 v1=0x400000 v2=0

s_denorm_mode 3
s_round_mode 2
v_mul_f32 v0, 0.5, v1
v_mul_f16 v2, 1.0, v1
#= gfx1010: v1=3 -> v0=1 v2=0

v_mad_f32 v0, v2, v2, v3
v_fma_f32 v1, v2, v2, v3
#= fiji: v2=0x3f800001 v3=0xbf800002 -> v0=0 v1=0x28800000

# In IEEE mode a signalling NaN wins.
s_setreg_b32 hwreg(mode, 9, 1), s0
v_max_f32 v0, v1, v2
#= fiji: s0=0 v1=0x7f800001 v2=2.0 -> v0=2.0
#= fiji: s0=1 v1=0x7f800001 v2=2.0 -> v0=0x7fc00001
#= fiji: s0=1 v1=0x7fc00000 v2=2.0 -> v0=2.0
#= fiji: v1=1 v2=0 -> v0=1
#= gfx900: v1=1 v2=0 -> v0=0

v_med3_f32 v0, v1, v2, v3
#= tahiti: v1=3.0 v2=-1.0 v3=2.0 -> v0=2.0
#= tahiti: v1=3.0 v2=0x7fc00000 v3=2.0 -> v0=2.0

v_mul_legacy_f32 v0, v4, v5
v_min_legacy_f32 v1, v4, v6
v_rcp_clamp_f32 v2, v4
v_rcp_legacy_f32 v3, v4
v_log_clamp_f32 v7, v4
#= tahiti: v4=0 v5=inf v6=0x7fc00000 -> v0=0 v1=0x7fc00000 v2=0x7f7fffff v3=0 v7=0xff7fffff

s_setreg_b32 hwreg(mode, 23, 1), s0
v_pk_mul_f16 v0, v1, v1
#= gfx900: s0=0 v1=0x7c007000 -> v0=0x7c007c00
#= gfx900: s0=1 v1=0x7c007000 -> v0=0x7c007bff

v_frexp_mant_f64 v[0:1], v[4:5]
v_frexp_exp_i32_f64 v2, v[4:5]
#= fiji: v[4:5]=-12.0 -> v[0:1]=-0.75 v2=4
#= fiji: v[4:5]=3 -> v[0:1]=0.75 v2=-1072
#= fiji: v[4:5]=inf -> v[0:1]=inf v2=0
#= tahiti: v[4:5]=inf -> v[0:1]=0xfff8000000000000 v2=-1

v_frexp_mant_f16 v0, v2
v_frexp_exp_i16_f16 v1, v2
v_ldexp_f16 v3, v0, v1
#= fiji: v2=0x8001 -> v0=0xb800 v1=0xffe9 v3=0x8001

v_fract_f32 v0, v1
#= fiji: v1=-2.25 -> v0=0.75
#= fiji: v1=-1.0e-20 -> v0=0x3f7fffff

v_cmp_class_f32 vcc, v0, v1
#= fiji: exec=1 v0=0x7f800001 v1=1 -> vcc=1
#= fiji: exec=1 v0=0xffc00000 v1=2 -> vcc=1
#= fiji: exec=1 v0=-inf v1=4 -> vcc=1
#= fiji: exec=1 v0=0x80800000 v1=8 -> vcc=1
#= fiji: exec=1 v0=0x807fffff v1=0x10 -> vcc=1
#= fiji: exec=3 v0=lane v1=0x40 -> vcc=1
#= fiji: exec=3 v0=lane v1=0x80 -> vcc=2
#= fiji: exec=1 v0=inf v1=0x1ff -> vcc=0

v_cmp_nlt_f64 s[0:1], v[0:1], 1.0
v_cmp_lg_f64 s[2:3], v[0:1], 1.0
#= tahiti: v[0:1]=0x7ff8000000000000 -> s[0:1]=-1 s[2:3]=0

v_sin_f32 v0, v1
#= fiji gfx900: v1=0.25 -> v0=1.0
#= fiji: v1=300.25 -> v0=0
#= gfx900: v1=300.25 -> v0=1.0

# The first two segments of 2/pi, and the first that matters at the largest exponent.
v_trig_preop_f64 v[0:1], v[4:5], 0
v_trig_preop_f64 v[2:3], v[4:5], 1
#= fiji: v[4:5]=1.0 -> v[0:1]=0x3fe45f306dc9c882 v[2:3]=0x3c94a7f09d5f47d4
#= fiji: v[4:5]=inf -> v[0:1]=0x0b43dd63f5f2f8bd

v_cubeid_f32 v0, v4, v5, v6
v_cubesc_f32 v1, v4, v5, v6
v_cubetc_f32 v2, v4, v5, v6
v_cubema_f32 v3, v4, v5, v6
#= tahiti: v4=3.0 v5=1.0 v6=2.0 -> v0=0 v1=-2.0 v2=-1.0 v3=6.0
#= tahiti: v4=1.0 v5=-3.0 v6=2.0 -> v0=3.0 v1=1.0 v2=-2.0 v3=-6.0
#= tahiti: v4=1.0 v5=2.0 v6=-2.0 -> v0=5.0 v1=-1.0 v2=-2.0 v3=-4.0

v_cvt_rpi_i32_f32 v0, v4
v_cvt_flr_i32_f32 v1, v4
v_cvt_u32_f32 v2, v4
#= fiji: v4=-2.5 -> v0=-2 v1=-3 v2=0
#= fiji: v4=0x3effffff -> v0=0 v1=0
#= fiji: v4=1.0e20 -> v0=0x7fffffff v2=-1

v_cvt_pknorm_i16_f32 v0, v4, v5
v_cvt_pknorm_u16_f32 v1, v4, v5
v_cvt_pkrtz_f16_f32 v2, v4, v6
v_cvt_pk_u8_f32 v3, v6, 2, v4
v_cvt_off_f32_i4 v7, 9
#= tahiti fiji: v4=0.5 v5=-2.0 v6=1.0e6 -> v0=0x80014000 v1=0x8000 v2=0x7bff3800 v3=0x3fff0000 v7=-0.4375

v_mad_mixhi_f16 v0, v1, v2, v3 op_sel:[1,0,0] op_sel_hi:[1,0,1] neg_hi:[1,0,0] neg_lo:[0,0,1]
#= gfx900: v0=0x11112222 v1=0xc0000000 v2=3.0 v3=0x3c00 -> v0=0x45002222

# These bytes are an unfused multiply-add on most of GCN 1.4, but not on gfx904.
v_mad_mix_f32 v0, v2, v2, v3 op_sel_hi:[0,0,0]
#= gfx900: v2=0x3f800001 v3=0xbf800002 -> v0=0
#= gfx904: v2=0x3f800001 v3=0xbf800002 -> v0=0x28800000

v_dot2c_f32_f16 v0, v1, v2
v_pk_fmac_f16 v3, v1, v2
#= gfx1011: v0=1.0 v1=0x40003c00 v2=0x42004400 v3=0x3c003c00 -> v0=11.0 v3=0x47004500
