v_writelane_b32 v0, s0, 37
v_readlane_b32 s1, v1, s2
v_readfirstlane_b32 s3, v1
#= tahiti gfx1010: exec=0x30 s0=9 s2=66 v1=lane -> v0@37=9 v0@4=0 s1=2 s3=4
#= fiji: exec=0 v1=7 -> s3=7

# A lane with no source, or an inactive one, writes nothing; with `bound_ctrl` it reads zero.
v_add_u32 v0, v2, v3 row_shr:1
v_add_u32 v1, v2, v3 row_shr:1 bound_ctrl
#= gfx900: exec=0xfffffffffffffff7 v0=7 v1=7 v2=lane v3=100 -> v0=7 v0@1=100 v0@4=7 v0@16=7 v0@18=117 v1=100 v1@3=7 v1@4=100

v_mov_b32 v0, v9 quad_perm:[3,2,0,0]
v_mov_b32 v1, v9 row_shl:3
v_mov_b32 v2, v9 row_ror:1
v_mov_b32 v3, v9 row_mirror
v_mov_b32 v4, v9 row_half_mirror row_mask:2 bank_mask:4
#= fiji gfx1010: v9=lane -> v0@5=6 v1@28=31 v1@29=0 v2@16=31 v3@33=46 v4@24=31 v4@8=0 v4@28=0

v_mov_b32 v0, v9 wave_shl:1
v_mov_b32 v1, v9 wave_ror:1
v_mov_b32 v2, v9 row_bcast:15
v_mov_b32 v3, v9 row_bcast:31
#= fiji: v0=-1 v2=-1 v3=-1 v9=lane -> v0@15=16 v0@63=-1 v1=63 v2@3=-1 v2@16=15 v2@50=47 v3@31=-1 v3@50=31

v_mov_b32 v0, v9 dpp8:[7,6,5,4,3,2,1,0]
v_mov_b32 v1, v9 row_mirror fi
#= gfx1010: exec=0x7fff v0=-1 v9=lane -> v0=7 v0@8=0 v1=15

v_add_u32 v0, vcc, v1, v1 quad_perm:[0,1,2,3] bank_mask:1 row_mask:1
#= fiji: v1=-1 vcc=-1 -> v0=-2 v0@4=0 vcc=0xf

v_permlane16_b32 v0, v9, s0, s1
v_permlanex16_b32 v1, v9, s0, s1
#= gfx1010: s0=0x50 s1=0xa0000000 v9=lane -> v0@17=21 v0@15=10 v1@1=21 v1@63=42

v_lshlrev_b32 v8, 2, v9
ds_bpermute_b32 v0, v8, v9 offset:8
ds_permute_b32 v1, v8, v9 offset:8
#= fiji: exec=0xfffffffffffffff7 v9=lane -> v0=2 v0@1=0 v0@31=33 v0@63=1 v1=62 v1@5=0 v1@6=4
#= gfx1010: v9=lane -> v0@31=1 v0@63=33 v1=30

ds_swizzle_b32 v0, v9 offset:0x801b
ds_swizzle_b32 v1, v9 offset:0x0c5e
#= tahiti gfx1010: v9=lane -> v0@5=6 v1@37=37 v1@8=9

ds_swizzle_b32 v0, v9 offset:0xc020
ds_swizzle_b32 v1, v9 offset:0xe000
#= gfx900: v9=lane -> v0=1 v0@63=32 v1@1=16 v1@35=56
