v_lshlrev_b32 v8, 3, v9
ds_write2st64_b32 v8, v9, v10 offset0:0 offset1:4
ds_read2_b32 v[0:1], v8 offset0:2 offset1:0
ds_read_i8 v2, v8 offset:1025
#= tahiti gfx900: m0=-1 v9=lane v10=0x8000 -> v0@5=6 v1@5=5 v2=-128
#= tahiti: m0=256 v9=lane -> ! LDS limit in `m0`

# Unaligned addresses are rounded down before GCN 1.4.
ds_write_b64 v8, v[2:3]
ds_read_b32 v0, v8 offset:2
#= fiji: m0=-1 v[2:3]=0x8877665544332211 -> v0=0x44332211
#= gfx900: v[2:3]=0x8877665544332211 -> v0=0x66554433

ds_write_b16_d16_hi v8, v2
ds_read_i8_d16_hi v0, v8 offset:1
ds_read_u16_d16 v1, v8
#= gfx900: v0=0x11112222 v1=0x11112222 v2=0x80010000 -> v0=0xff802222 v1=0x11118001

ds_write_b32 v8, v9
ds_rsub_rtn_u32 v0, v8, v10
ds_mskor_rtn_b32 v1, v8, v9, v10
ds_wrap_rtn_b32 v2, v8, v9, v10
ds_cmpst_rtn_b32 v3, v8, v2, v10
ds_dec_rtn_u32 v4, v8, v9
ds_read_b32 v5, v8
#= gfx900: exec=1 v9=3 v10=16 -> v0=3 v1=13 v2=28 v3=25 v4=25 v5=3

ds_write_b64 v8, v[10:11]
ds_cmpst_rtn_f64 v[0:1], v8, v[12:13], v[14:15]
ds_max_rtn_f64 v[2:3], v8, v[12:13]
ds_xor_rtn_b64 v[4:5], v8, v[10:11]
ds_read_b64 v[6:7], v8
#= gfx900: exec=1 v[10:11]=-0.0 v[14:15]=2.5 -> v[0:1]=-0.0 v[2:3]=2.5 v[4:5]=2.5 v[6:7]=-2.5

ds_write2_b32 v8, v9, v10 offset0:0 offset1:1
ds_sub_src2_u32 v8 offset:0x7fff
ds_add_src2_u32 v8 offset:1
ds_condxchg32_rtn_b64 v[0:1], v8, v[12:13]
ds_read_b64 v[2:3], v8
#= gfx900: exec=1 v8=8 v9=1 v10=2 v[12:13]=0x8000000700000005 -> v[0:1]=0x200000003 v[2:3]=0x700000003

ds_append v0 gds
ds_consume v1 gds
ds_add_rtn_u32 v2, v8, v9 gds
#= fiji gfx1010: exec=0xf1 m0=0x100010 v9=2 -> v0=0 v1=5 v1@7=5 v2=0 v2@7=8
#= fiji: m0=0x100010 v8=16 -> ! size of GDS

ds_write_addtid_b32 v9 offset:8
ds_read_b32 v0, v8
#= gfx900: m0=0x20010 v8=36 v9=lane -> v0=3

ds_write_b32 v8, v9
v_mov_b32 v0, lds
#= gfx900: m0=0x40001 v9=0x8000 -> v0=-128
#= gfx900: m0=0x10002 v9=0x81230000 -> v0=0x8123

s_mov_b64 s[0:1], shared_base
v_mov_b32 v3, s1
flat_store_dword v[2:3], v9 inst_offset:4
ds_read_b32 v0, v2 offset:4
#= gfx900: v9=7 -> v0=7

scratch_store_dwordx2 off, v[2:3], s0 inst_offset:4
scratch_load_ushort v0, v8, off
#= gfx900: s0=4 v2=1 v3=lane v8=12 -> v0@9=9
#= gfx900: s0=0x10000 -> ! private

# The cases below use the global data share, which is the first memory of a snippet, as their buffer.
v_lshlrev_b32 v8, 3, v9
buffer_store_dwordx2 v[9:10], v8, s[0:3], 0 offen
buffer_load_dwordx2 v[0:1], v8, s[0:3], 0 offen
#= tahiti fiji gfx900 gfx1010: s1=1 s2=20 s3=0x30027fac v0=-1 v1=-1 v9=lane v10=7 -> v0@1=1 v1@1=7 v0@2=2 v1@2=0 v0@3=0

buffer_store_dword v9, v9, s[0:3], 0 idxen offset:4
s_load_dword s4, s[6:7], 0x1c
buffer_load_dword v0, v9, s[0:3], 0 idxen offset:4
#= gfx900 gfx1010: s1=0x80001 s2=5 s3=0x27fac s7=1 v9=lane -> s4=3 v0@4=4 v0@5=0

buffer_store_dword v9, v8, s[0:3], 0
buffer_atomic_cmpswap v[0:1], v8, s[0:3], 0 glc
buffer_atomic_inc v2, v8, s[0:3], 0 glc
s_buffer_load_dwordx2 s[4:5], s[0:3], 0
#= fiji: exec=3 s1=1 s2=4 s3=0x27fac s5=9 v9=5 v0=6 v1=5 v2=6 -> v0=5 v0@1=6 v2=6 v2@1=0 s4=1 s5=0

s_store_dwordx2 s[4:5], s[0:1], 8
s_atomic_add_x2 s[6:7], s[0:1], 8 glc
s_load_dwordx2 s[8:9], s[0:1], s2
#= gfx900: exec=0 s1=1 s2=9 s[4:5]=0xffffffff s[6:7]=1 -> s[6:7]=0xffffffff s[8:9]=0x100000000

buffer_store_dword v9, v8, s[0:3], 0
buffer_load_dword v0, v8, s[0:3], 0 lds
ds_read_b32 v1, v8 offset:24
#= gfx900: s1=1 s2=4 s3=0x27fac m0=16 v9=7 -> v0=0 v1=7

buffer_store_dword v9, v8, s[0:3], 0
buffer_load_format_xyzw v[0:3], v8, s[0:3], 0
#= tahiti: s1=1 s2=16 s3=0x50fac v9=0xff003300 -> v0=0 v1=0.2 v2=0 v3=1.0
#= gfx1010: s1=1 s2=16 s3=0x30038fac v9=0xff003300 -> v0=0 v1=0.2 v2=0 v3=1.0
#= fiji: s1=1 s2=16 s3=0x2de25 v9=0xfffe0003 -> v0=-2 v1=3 v2=0 v3=1
#= fiji: s1=1 s2=16 s3=0x2ffac v9=0xc0003c00 -> v0=1.0 v1=-2.0 v2=0 v3=1.0
#= fiji: s1=1 s2=16 s3=0x37fac v9=0x802003c0 -> v0=1.0 v1=2.0 v2=2.0
#= fiji: s1=1 s2=16 s3=0xfac -> ! format is not valid

tbuffer_store_format_xyzw v[4:7], v8, s[0:3], 0 format:[2_10_10_10,snorm]
buffer_load_dword v0, v8, s[0:3], 0
#= tahiti gfx900: s1=1 s2=16 s3=0x27fac v4=1.0 v5=-2.0 v6=0 v7=1.0 -> v0=0x400805ff

tbuffer_store_format_xy v[4:5], v8, s[0:3], 0 format:[32_32,float]
tbuffer_load_format_d16_xy v0, v8, s[0:3], 0 format:[32_32,float]
#= gfx900: s1=1 s2=16 s3=0x27fac v4=1.0 v5=-2.0 -> v0=0xc0003c00
