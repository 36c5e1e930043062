again: s_add_u32 s0, s0, s1
s_sub_u32 s1, s1, 1
s_cbranch_scc0 again
#= tahiti gfx1010: s1=100 -> s0=5050

s_call_b64 s[2:3], double
s_swappc_b64 s[2:3], s[4:5]
s_branch end
double: s_getpc_b64 s[4:5]
s_lshl_b32 s0, s0, 1
s_setpc_b64 s[2:3]
end:
#= gfx900: s0=3 -> s0=12

s_setpc_b64 s[0:1]
#= fiji: s0=64 -> ! no code at address 0x40

# Each side of a fork runs with its own lanes, and the join restores neither more nor less.
s_mov_b64 s[10:11], exec
s_getreg_b32 s12, hwreg(mode, 29, 3)
s_cbranch_i_fork s[8:9], taken
v_add_f32 v0, 1.0, v0
s_branch join
taken: v_add_f32 v0, 2.0, v0
join: s_cbranch_join s12
s_mov_b64 exec, s[10:11]
#= tahiti gfx900: s[8:9]=2 -> v0=1.0 v0@1=2.0 v0@63=1.0
#= tahiti: s[8:9]=-2 -> v0=1.0 v0@1=2.0 v0@63=2.0
#= tahiti: s[8:9]=0 -> v0=1.0 v0@63=1.0
#= tahiti: s[8:9]=-1 -> v0=2.0 v0@63=2.0

s_subvector_loop_begin s0, end
body: s_add_u32 s1, s1, 1
v_mov_b32 v0, s1
s_subvector_loop_end s0, body
end:
#= gfx1010: exec=0x300000001 -> v0=1 v0@1=0 v0@33=2 s1=2 exec=0x300000001
#= gfx1010: exec=0x300000000 -> v0@33=1 s1=1 exec=0x300000000
#= gfx1010: exec=1 -> v0=1 s1=1 exec=1
#= gfx1010: exec=0 -> s1=0

s_setvskip s0, 1
v_mov_b32 v0, 1
s_setvskip 0, 0
v_mov_b32 v1, 1
#= fiji: s0=2 -> v0=0 v1=1
#= fiji: s0=1 -> v0=1 v1=1

s_set_gpr_idx_on s0, 9
v_sub_f32 v10, v1, v2
s_set_gpr_idx_off
v_mov_b32 v20, v1
#= fiji gfx906: s0=2 v1=1.0 v2=0.5 v3=4.0 v4=9.0 -> v10=0 v12=3.5 v20=1.0 m0=0x9002

# An index beyond the registers reads v0 and writes nothing.
v_movrels_b32 v1, v4
v_movreld_b32 v8, 7
#= tahiti gfx1010: m0=1 v5=3 -> v1=3 v9=7 v8=0
#= tahiti: m0=300 v0=6 -> v1=6 v0=6

v_swaprel_b32 v0, v4
v_swap_b32 v2, v3
#= gfx1010: m0=0x20001 v2=1 v5=2 v3=3 -> v3=2 v2=3 v5=1

s_trap 2
#= fiji: -> ! trap 2

s_getreg_b32 s0, hwreg(hw_id, 0, 32)
#= fiji: -> ! `s_getreg_b32` cannot be executed

image_load v0, v[4:7], s[0:7] dmask:1
#= fiji: -> ! `image_load` cannot be executed: images
