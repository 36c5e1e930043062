s_add_i32 s0, s1, s2
#= tahiti gfx1010: s1=0x7fffffff s2=1 -> s0=0x80000000 scc=1
#= fiji: s1=-1 s2=1 scc=1 -> s0=0 scc=0

s_sub_i32 s0, s1, s2
#= fiji: s1=0 s2=0x80000000 -> s0=0x80000000 scc=1
#= fiji: s1=-1 s2=0x80000000 -> s0=0x7fffffff scc=0

s_add_u32 s0, s0, s2
s_addc_u32 s1, s1, s3
#= gfx900: s[0:1]=-1 s[2:3]=2 -> s[0:1]=1 scc=1

s_lshl4_add_u32 s0, s1, s2
#= gfx900: s1=0x10000001 s2=1 -> s0=17 scc=1

s_addk_i32 s0, -2
s_mulk_i32 s1, -2
s_cmpk_lt_u32 s2, 0xffff
#= tahiti: s0=1 s1=3 s2=0x10000 -> s0=-1 s1=-6 scc=0

s_bfe_i64 s[0:1], s[2:3], s4
s_bfe_u32 s5, s2, s4
#= fiji: s[2:3]=0x0000000890000000 s4=0x0008001c -> s[0:1]=-119 s5=9 scc=1
#= fiji: s[2:3]=-1 s4=3 -> s[0:1]=0 s5=0 scc=0
#= fiji: s[2:3]=0x8000000000000010 s4=0x007f0004 -> s[0:1]=0xf800000000000001 s5=1

s_bfm_b64 s[0:1], 36, 4
s_bitset0_b64 s[0:1], 33
s_brev_b64 s[2:3], s[0:1]
#= tahiti: -> s[0:1]=0xfdfffffff0 s[2:3]=0x0fffffffbf000000

s_ff0_i32_b64 s0, s[4:5]
s_ff1_i32_b64 s1, s[4:5]
s_flbit_i32_b64 s2, s[4:5]
s_flbit_i32_i64 s3, s[4:5]
s_bcnt0_i32_b64 s6, s[4:5]
#= fiji: s[4:5]=-1 -> s0=-1 s1=0 s2=0 s3=-1 s6=0 scc=0
#= fiji: s[4:5]=0x0000001000000000 -> s0=0 s1=36 s2=27 s3=27 s6=63 scc=1

s_wqm_b64 s[0:1], s[4:5]
s_quadmask_b64 s[2:3], s[4:5]
s_bitreplicate_b64_b32 s[6:7], s4
#= gfx900: s[4:5]=0x2000000080010304 -> s[0:1]=0xf0000000f00f0f0f s[2:3]=0x8095 s[6:7]=0xc0000003000f0030

s_andn2_saveexec_b64 s[0:1], s[2:3]
#= tahiti gfx1010: exec=0xff s[2:3]=0x100000f0f -> s[0:1]=0xff exec=0x100000f00 scc=1

s_andn1_wrexec_b64 s[0:1], s[2:3]
#= gfx900: exec=0xff s[2:3]=0xff -> s[0:1]=0 exec=0 scc=0

# In a wave of 32, the high halves are plain registers.
.wave32
s_mov_b32 exec_hi, 5
s_or_saveexec_b32 s0, 3
s_mov_b32 s1, exec_hi
s_mov_b32 s2, vccz
s_mov_b64 null, -1
s_mov_b32 s3, null
#= gfx1010: exec=0x10 vcc=0x100000000 s3=9 -> s0=0x10 exec=0x13 s1=5 s2=1 s3=0

s_movrels_b64 s[0:1], s[4:5]
s_movreld_b32 s10, 7
#= fiji: m0=2 s[6:7]=0x500000006 -> s[0:1]=0x500000006 s12=7 s10=0

s_movrelsd_2_b32 s0, s4
#= gfx1010: m0=0x20001 s5=9 -> s2=9 s0=0

# A literal is extended by the operand's sign.
s_mov_b64 s[0:1], 0x80000000
s_ashr_i64 s[2:3], lit(0x80000000), 0
#= fiji: -> s[0:1]=0x80000000 s[2:3]=0xffffffff80000000
