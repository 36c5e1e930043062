# One instruction to a case. `#= KIND GPU...: TEXT` says what it gives on those devices, where `/32` adds wave32:
# `words` (its code, which must also survive disassembly), `text` (its disassembly), `warning` or `error`.

# The words in this part are clrxasm's.

s_and_b64 vcc, exec, s[10:11]
#= words tahiti gfx1010: 87ea0a7e
#= words fiji gfx900: 86ea0a7e
S_ADD_U32 M0, TTMP3, 0x1234
#= words tahiti fiji: 807cff73 00001234
#= words gfx900 gfx1010: 807cff6f 00001234
s_mov_b32 flat_scratch_hi, -16
#= words bonaire: bee903d0
#= words fiji gfx900: bee700d0
s_mov_b32 s1, lit(7)
#= words fiji: be8100ff 00000007
s_mov_b32_e64 s1, 0.5
#= words fiji: be8100ff 3f000000
s_mov_b32 s1, src_shared_base
#= words gfx900: be8100eb
#= words gfx1010: be8103eb
s_cmp_ne_u64 s[2:3], 0
#= words fiji gfx1010: bf138002
s_set_gpr_idx_on s3, 9
#= words fiji: bf110903
s_cmpk_lt_i32 s9, -2
#= words tahiti gfx1010: b389fffe
#= words fiji gfx900: b309fffe
s_getreg_b32 s2, hwreg(HWREG_MODE, 4, 2)
#= words tahiti gfx1010: b9020901
#= words fiji gfx900: b8820901
s_setreg_imm32_b32 hwreg(tba_lo, 0, 32), 3
#= words gfx900: ba00f810 00000003
#= words gfx1010: ba80f810 00000003
s_call_b64 s[4:5], .-8
#= words gfx900: ba84fffd
#= words gfx1010: bb04fffd
s_branch .+131072
#= words fiji: bf827fff
s_waitcnt vmcnt(3) & lgkmcnt(1)
#= words tahiti fiji gfx900 gfx1010: bf8c0173
s_waitcnt vmcnt(40)
#= words gfx900: bf8c8f78
#= words gfx1010: bf8cbf78
s_sendmsg sendmsg(gs, emit-cut, 2)
#= words fiji: bf900232
s_waitcnt_vscnt null, 0
#= words gfx1010: bbfd0000
s_load_dwordx4 s[8:11], s[2:3], 0x10
#= words tahiti: c0840310
#= words fiji gfx900: c00a0201 00000010
#= words gfx1010: f4080201 fa000010
s_buffer_load_dword s1, s[4:7], m0
#= words tahiti: c200847c
#= words fiji gfx900: c0200042 0000007c
#= words gfx1010: f4200042 f8000000
s_load_dword s1, s[2:3], 0x400
#= words bonaire: c00082ff 00000400
s_load_dword s1, s[2:3], s9 offset:8 glc
#= words gfx900: c0034041 12000008
s_atomic_cmpswap s[4:5], s[2:3], 0 glc
#= words gfx900: c2070101 00000000
#= words gfx1010: f6050101 fa000000
s_memtime s[6:7]
#= words tahiti: c7830000
#= words fiji gfx900: c0900180 00000000
#= words gfx1010: f4900180 00000000
v_max_i32 v1, s2, v3
#= words tahiti gfx1010: 24020602
#= words fiji gfx900: 1a020602
v_max_i32 v1, v3, s2
#= words tahiti: d2240001 00000503
#= words fiji gfx900: d10d0001 00000503
#= words gfx1010: d5120001 00000503
v_add_f32 v0, -abs(v1), 2.0 mul:4 clamp
#= words tahiti: d2060900 3001e901
#= words fiji gfx900: d1018100 3001e901
#= words gfx1010: d5038100 3001e901
v_mov_b32 v0, v1 vop3
#= words tahiti: d3020000 00000101
#= words fiji gfx900: d1410000 00000101
#= words gfx1010: d5810000 00000101
v_mul_f32 v0, 0.15915494, v1
#= words tahiti: 100002ff 3e22f983
#= words fiji: 0a0002f8
v_mul_f32 v0, 0x1.8p1, v1
#= words fiji: 0a0002ff 40400000
v_add_f16 v0, 0.1, v1
#= words fiji: 3e0002ff 00002e66
v_rcp_f64 v[0:1], 1e10
#= words fiji: 7e004aff 4202a05f
v_madmk_f32 v0, v1, 1.0, v2
#= words tahiti gfx1010: 40000501 3f800000
#= words fiji gfx900: 2e000501 3f800000
v_madak_f16 v0, v1, v2, 3.0
#= words fiji: 4a000501 00004200
v_addc_u32 v0, vcc, 0, v1, vcc
#= words tahiti gfx1010: 50000280
#= words fiji: 38000280
v_addc_u32 v0, s[4:5], v2, v1, s[6:7]
#= words tahiti: d2500400 001a0302
#= words fiji: d11c0400 001a0302
#= words gfx1010: d5280400 001a0302
v_cndmask_b32 v0, v1, v2, vcc_lo
#= words gfx1010/32: 02000501
v_cmp_ne_u32 vcc, 1, v2
#= words tahiti gfx1010: 7d8a0481
#= words fiji gfx900: 7d9a0481
v_cmp_t_f32 s[2:3], v1, v2
#= words tahiti: d01e0002 00020501
#= words fiji gfx900: d04f0002 00020501
#= words gfx1010: d40f0002 00020501
v_cmpx_lt_f32 v1, v2
#= words gfx1010: 7c220501
v_cmp_class_f64 vcc, v[2:3], v[4:5]
#= words fiji: 7c240902
v_readlane_b32 s1, v2, 5
#= words tahiti: 02030b02
#= words fiji gfx900: d2890001 00010b02
#= words gfx1010: d7600001 00010b02
v_div_scale_f32 v0, vcc, v1, v2, v1
#= words tahiti: d2da6a00 04060501
#= words fiji gfx900: d1e06a00 04060501
#= words gfx1010: d56d6a00 04060501
v_mad_u64_u32 v[0:1], s[2:3], v4, v5, v[6:7]
#= words bonaire: d2ec0200 041a0b04
#= words fiji: d1e80200 041a0b04
#= words gfx1010: d5760200 041a0b04
v_fma_f32 v0, s1, 0x1234, v2
#= words gfx1010: d54b0000 0409fe01 00001234
v_mad_f16 v0, v1, v2, v3 op_sel:[1,0,1,1]
#= words gfx900: d2036800 040e0501
v_pk_add_f16 v0, v1, -v2 op_sel:[1,0] op_sel_hi:[0,1] neg_hi:[1,0]
#= words gfx900: d38f0900 50020501
#= words gfx1010: cc0f0900 50020501
v_dot2_f32_f16 v0, v1, v2, v3
#= words gfx906: d3a34000 1c0e0501
#= words gfx1011: cc134000 1c0e0501
v_or_b32 v0, sext(v1), v2 dst_sel:w1 dst_unused:preserve src1_sel:BYTE_2
#= words fiji gfx900: 280004f9 020e1501
#= words gfx1010: 380004f9 020e1501
v_cmp_lt_f32 s[4:5], s1, -v2 src1_sel:word1
#= words gfx900: 7c8204f9 15868401
#= words gfx1010: 7c0204f9 15868401
v_mov_b32_sdwa v0, v1
#= words fiji: 7e0002f9 00060601
v_add_f32 v0, -v1, v2 row_shr:3 bank_mask:5 bound_ctrl:0
#= words fiji: 020004fa f5191301
#= words gfx1010: 060004fa f5191301
v_mov_b32 v0, v1 row_bcast:31
#= words gfx900: 7e0002fa ff014301
v_mov_b32 v0, v1 dpp8:[7,6,5,4,3,2,1,0]
#= words gfx1010: 7e0002e9 05397701
v_interp_p2_f32 v0, v1, attr9.z
#= words tahiti gfx1010: c8012601
#= words fiji gfx900: d4012601
v_interp_p1lv_f16 v0, v1, attr2.y, v3 high
#= words fiji: d2750000 040e0342
#= words gfx1010: d7430000 040e0342
ds_write2_b64 v1, v[2:3], v[4:5] offset0:1 offset1:255
#= words tahiti gfx1010: d938ff01 00040201
#= words fiji gfx900: d89cff01 00040201
ds_add_rtn_u32 v0, v1, v2 offset:65535 gds
#= words tahiti gfx1010: d882ffff 00000201
#= words fiji gfx900: d841ffff 00000201
buffer_load_dwordx2 v[0:2], v[4:5], s[8:11], 4 offen idxen offset:12 slc tfe
#= words tahiti gfx1010: e034300c 84c20004
#= words fiji gfx900: e056300c 84820004
buffer_store_dword v0, off, s[8:11], s1 glc
#= words tahiti fiji gfx900 gfx1010: e0704000 01020000
buffer_atomic_cmpswap v[0:1], v[2:3], s[4:7], 0 addr64 glc
#= words bonaire: e0c4c000 80010002
buffer_load_format_d16_xyzw v[0:1], s[4:7], 0
#= words gfx900: e02c0000 80010000
tbuffer_store_format_xy v[0:1], v2, s[4:7], 0 idxen format:[32_32,float]
#= words tahiti: ebdd2000 80010002
#= words fiji: ebdaa000 80010002
tbuffer_load_format_d16_x v0, off, s[4:7], 0 format:22
#= words gfx1010: e8b00000 80210000
image_sample_c v[0:2], v[4:7], s[8:15], s[16:19] dmask:7 da
#= words tahiti gfx900: f0a04700 00820004
image_load v[0:1], [v9,v[3:4]], s[8:15] dmask:15 dim:3d d16
#= words gfx1010: f0000f12 80020009 00000403
exp pos1, v0, off, v2, v3 done vm
#= words tahiti gfx1010: f80018dd 03020000
#= words fiji gfx900: c40018dd 03020000
flat_atomic_add v0, v[2:3], v4 glc
#= words bonaire: dcc90000 00000402
#= words fiji: dd090000 00000402
#= words gfx1010: dcc90000 007d0402
flat_atomic_add v[2:3], v4
#= words fiji: dd080000 00000402
global_load_dword v0, v1, s[2:3] offset:-8
#= words gfx900: dc509ff8 00020001
scratch_store_dword off, v1, s2 offset:16
#= words gfx900 gfx1010: dc704010 00020100
v_rcp_f32 v1, 1.0 abs:1
#= words gfx900: d1620101 000000f2
#= text gfx900: v_rcp_f32 v1, abs(1.0) vop3
v_nop_sdwa
#= words gfx900: 7e0000f9 00800600
v_cmpx_class_f64 v[199:200], m0
#= words gfx1010: d4b80000 0000f9c7
s_mov_b64 s[0:1], ttmp[3:4]
#= words gfx900: be80016f
#= warning gfx900: <ttmp[3:4]> 2 scalar registers must start at a multiple of 2
v_cmp_f_u32 ttmp[3:4], sext(v215), v64
#= words gfx900: 7d9080f9 060eefd7
s_buffer_load_dword s1, s[4:7], -4
#= words gfx1010: f4200042 fa0ffffc
#= warning gfx1010: <-4> the value -4 is outside 0 to 1048575, and is truncated to 0xffffc

# Here CLRX refuses the line or gets it wrong. The words are llvm-mc's.

v_add_f32 v1, 0x41234567, s3
#= words gfx1010: d5030001 000006ff 41234567
v_cmp_lt_f16 vcc, 1.5, v0
#= words fiji: 7c4200ff 00003e00
v_cmp_class_f64 vcc, v[2:3], v4
#= words fiji: 7c240902
v_mov_b32_e32 v0, 0x1234
#= words fiji: 7e0002ff 00001234
v_fma_f32 v0, 0x3f800000, v1, 0xffffffff
#= words fiji: d1cb0000 030602f2
v_add_f32 v0, neg(2), |v1|
#= words fiji: d1010200 20020282
v_add_f32 v0, v1, abs(-2.0)
#= words fiji: d1010200 0001eb01
s_add_u32 s0, 0x1234, 0x1234
#= words fiji: 8000ffff 00001234
s_waitcnt 0
#= words fiji: bf8c0000
s_waitcnt_depctr 0xffe3
#= words gfx1010: bfa3ffe3
s_getreg_b32 s0, hwreg(HW_REG_HW_ID)
#= words fiji: b880f804
s_load_dword s0, s[2:3], -4
#= words gfx1010: f4000001 fa1ffffc
s_load_dword s0, s[2:3], s4 offset:8
#= words gfx1010: f4000001 08000008
global_load_dword v0, v[2:3], off offset:-8
#= words gfx1010: dc308ff8 007d0002
buffer_atomic_fmin v0, off, s[4:7], 0
#= words gfx1010: e0fc0000 80010000
buffer_load_format_d16_xyzw v[0:1], off, s[4:7], 0
#= words gfx1010: e20c0000 80010000
image_sample_d_g16 v0, v[4:10], s[8:15], s[16:19] dmask:1 dim:3D
#= words gfx1010: f0880111 00820004
image_gather4 v[0:1], v[4:5], s[8:15], s[16:19] dmask:1 d16
#= words gfx900: f1000100 80820004
v_interp_p1_f32_e64 v0, v1, attr2.x
#= words fiji: d2700000 00020202
#= words gfx1010: d6000000 00020202
v_interp_p1_f32 v0, v1, attr2.x
#= words gfx1010: c8000801
v_mov_b32 v0, v1 row_shl:1 fi
#= words gfx1010: 7e0002fa ff050101
v_mov_b32 v0, v1 dpp8:[7,6,5,4,3,2,1,0] fi:1
#= words gfx1010: 7e0002ea 05397701
v_cmpx_lt_f32 v1, v2 src0_sel:word1
#= words gfx1010: 7c2204f9 06050001
v_cmpx_lt_f32 v1, s2 dst=0x7e
#= words gfx1010: d411007e 00000501
v_cmpx_gt_i64 v[141:142], 0x32de
#= words gfx1010: d4b4007e 0001ff8d 000032de
v_cmpx_lt_f32 v1, neg(2.0)
#= words gfx1010: d411007e 4001e901
v_cmpx_class_f64 v[2:3], s4
#= words gfx1010: d4b8007e 00000902
v_rcp_f32 v1, abs(-1.0)
#= words gfx900: 7e0244f2
v_rcp_f32 v1, -|2|
#= words gfx900: 7e0244ff 80000002
v_rcp_f16 v1, abs(-1)
#= words gfx900: 7e027aff 00007fff
v_rcp_f16 v1, neg(1.5)
#= words gfx900: 7e027aff 0000be00
v_rcp_f64 v[1:2], neg(0.0)
#= words gfx900: 7e024aff 80000000
v_rcp_f64 v[1:2], neg(1)
#= words gfx900: d1650001 20000081
v_rcp_f32_e64 v1, abs(1.0)
#= words gfx900: d1620101 000000f2
v_cndmask_b32 v1, neg(1.0), v2, vcc
#= words gfx900: 000204f3
v_pk_add_u16 v42, v206, v216 op_sel:[0,1] op_sel_hi:[1,1,0]
#= words gfx900: d38a502a 1803b1ce
v_div_fmas_f64 v[155:156], vcc, abs(v[121:122]), v[17:18]
#= words bonaire: d2e0029b 0446f26a
v_div_fmas_f64 v[31:32], s[56:57], 36, vcc mul:4
#= words gfx1010/32: d570001f 11a94838
v_nop_sdwa
#= words fiji: 7e0000f9 00000000
exp mrt0, v1, v1, v2, off compr
#= words fiji: c400040f 00000201
v_mad_mix_f32 v0, v1, -abs(v2), v3
#= words gfx900: d3a00200 440e0501

# Other names, and other spellings.

v_add_u32 v0, vcc, v1, v2
#= text tahiti: v_add_i32 v0, vcc, v1, v2
#= text fiji: v_add_u32 v0, vcc, v1, v2
#= error gfx900: <vcc> expected 1 scalar register, but `vcc` is 2 (from GCN1.4 `v_add_u32` has no carry; `v_add_co_u32` has)
v_add_f32 v0, v1, v2 neg:[0,1] abs:1 omod:3
#= text fiji: v_add_f32 v0, abs(v1), -v2 div:2
v_mov_b32 v0, v1 dst_sel:@5 dst_unused:UNUSED_SEXT clamp:0
#= text fiji: v_mov_b32 v0, v1 dst_sel:word1 dst_unused:sext

# Warnings.

ds_read_b32 v0, v1 offset:65540
#= warning fiji: <65540> the value 65540 is outside 0 to 65535, and is truncated to 0x4
v_cndmask_b32 v0, 0x1234, v1, vcc
#= warning fiji: <vcc> on GCN1.2, `v_cndmask_b32` can read only one scalar value
v_fmaak_f32 v0, v1, v2, 1.5
#= warning tahiti: <v_fmaak_f32> GCN1.0 has no `v_fmaak_f32`, and runs these bytes as `v_cvt_pknorm_i16_f32`
v_fma_mix_f32 v0, v1, v2, v3
#= warning gfx906: <v_fma_mix_f32> without `op_sel_hi` the sources are read as singles; CLRX reads halves

# Errors.

v_mull_f32 v0, v1, v2
#= error fiji: <v_mull_f32> unknown instruction `v_mull_f32` (did you mean `v_mul_f32`?)
v_pk_add_f16 v0, v1, v2
#= error fiji: <v_pk_add_f16> `v_pk_add_f16` is not on this GPU (GCN1.2); it needs GCN1.4 or later
v_addc_u32 v0, vcc, v1, v2, vcc
#= error gfx900: <v_addc_u32> `v_addc_u32` is not on this GPU (GCN1.4); it needs GCN1.0 to GCN1.2, or GCN1.5 or later (GCN1.4 has `v_addc_co_u32` instead)
v_lshl_b32 v0, v1, v2
#= error fiji: <v_lshl_b32> `v_lshl_b32` is not on this GPU (GCN1.2); it needs GCN1.0 to GCN1.1 (GCN1.2 has `v_lshlrev_b32` instead, with the sources swapped)
v_mov_b32 v0, v1 row_shl:1
#= error tahiti: <v_mov_b32 v0, v1 row_shl:1> the DPP form of `v_mov_b32` is not on this GPU; it needs GCN1.2 or later
buffer_load_dword v0, off, s[4:7], 0 dlc
#= error fiji: <dlc> `dlc` is not on this GPU (GCN1.2); it needs GCN1.5 or later
v_add_f32 v0, v1, v2 clamb
#= error fiji: <clamb> `v_add_f32` has no modifier `clamb` on GCN1.2 (did you mean `clamp`?)
v_add_f32 v0, v1
#= error fiji: <> expected `,` and another operand (`v_add_f32` takes 3 operands on GCN1.2)
v_add_f32 v0, s1, s2
#= error fiji: <s2> on GCN1.2, `v_add_f32` can read only one scalar value (copy one of them into a vector register with `v_mov_b32`)
v_fma_f32 v0, v1, 1.5, v2
#= error gfx900: <1.5> the 64-bit encoding that this instruction needs has no room for a literal on GCN1.4 (move the value into a register first)
v_fma_f32 v0, v1, 1.5, 2.5
#= error gfx1010: <2.5> an instruction has room for only one literal (integers from -16 to 64, and ±0.5, ±1.0, ±2.0 and ±4.0, need no literal if they are known by now)
v_add_f16 v0, 65520.0, v1
#= error fiji: <65520.0> the number is too large for a half
s_mov_b64 s[1:2], 0
#= error fiji: <s[1:2]> 2 scalar registers must start at a multiple of 2
s_load_dword s0, ttmp[1:2], 0
#= error fiji: <ttmp[1:2]> 2 scalar registers must start at a multiple of 2
s_mov_b32 s102, 0
#= error fiji: <s102> `s102` is out of range: GCN1.2 has s0 to s101
v_cmp_eq_u32 vcc, v0, v1
#= error gfx1010/32: <vcc> expected 1 scalar register, but `vcc` is 2 (with 32 lanes a mask is one register, such as `vcc_lo`)
s_branch .+131076
#= error fiji: <.+131076> the branch target is 131076 bytes away, but a branch reaches only -131068 to 131072
v_mov_b32 v0, v1 row_shl:1 dpp8:[0,0,0,0,0,0,0,0]
#= error gfx1010: <v_mov_b32 v0, v1 row_shl:1 dpp8:[0,0,0,0,0,0,0,0]> only one of VOP3, SDWA, DPP and DPP8 can be used at a time
v_mov_b32 v0, v1 wave_shr:1
#= error gfx1010: <wave_shr> `wave_shr` is not on this GPU (GCN1.5); it needs GCN1.2 to GCN1.4.1
flat_load_dword v0, v[0:1] offset:4
#= error fiji: <offset> `offset` is not on this GPU (GCN1.2); it needs GCN1.4 or later
s_mov_b64 flat_scratch, 0
#= error tahiti: <flat_scratch> `flat_scratch` is not on this GPU (GCN1.0); it needs GCN1.1 to GCN1.4.1
v_mov_b32 v0, v1 // copy
#= error fiji: <//> expected a modifier or the end of the statement (in GCN source a comment starts with `#`)

# These have bits, but no meaning.

v_mov_b32 v0, v1 dppctrl:0x100
#= error fiji: <v_mov_b32 v0, v1 dppctrl:0x100> this DPP control is reserved
v_bfi_b32 v0, v1, v2, abs(-2.0)
#= error fiji: <abs(-2.0)> `abs` and `neg` change the sign bit of a float, and this operand is an integer
v_mul_f32 v0, v1, sext(1)
#= error gfx900: <sext(1)> `sext` extends an integer, and this operand is a float
v_interp_p2_f16 v0, v1, attr0.x, 0.5
#= error fiji: <v_interp_p2_f16 v0, v1, attr0.x, 0.5> interpolation takes no constant
v_interp_p1_f32 v0, v1, attr0.x high
#= error gfx1010: <v_interp_p1_f32 v0, v1, attr0.x high> `high` and `op_sel` choose halves, and this interpolates singles
v_add_f16 v0, 0x12345, s1
#= error gfx1010: <v_add_f16 v0, 0x12345, s1> the literal does not fit in the 16 bits of its operand
v_movrels_b32_e64 v0, 0x1234
#= error gfx1010: <v_movrels_b32_e64 v0, 0x1234> this instruction reads a vector register, not a literal
v_writelane_b32 v0, 0x1234, s1
#= error tahiti: <s1> on GCN1.0, `v_writelane_b32` can read only one scalar value (copy one of them into a vector register with `v_mov_b32`)
v_writelane_b32 v0, 0x1234, 0x1234
#= error tahiti: <0x1234> an instruction has room for only one literal (integers from -16 to 64, and ±0.5, ±1.0, ±2.0 and ±4.0, need no literal if they are known by now)
v_readlane_b32 s0, 0x1234, m0
#= error tahiti: <m0> on GCN1.0, `v_readlane_b32` can read only one scalar value (copy one of them into a vector register with `v_mov_b32`)
v_writelane_b32 v0, m0, 0x1234
#= error tahiti: <0x1234> on GCN1.0, `v_writelane_b32` can read only one scalar value (copy one of them into a vector register with `v_mov_b32`)
v_addc_u32 v0, vcc, s2, v1, exec
#= error fiji: <exec> on GCN1.2, `v_addc_u32` can read only one scalar value (copy one of them into a vector register with `v_mov_b32`)
global_store_dword v[0:1], v2, off lds
#= error gfx1010: <global_store_dword v[0:1], v2, off lds> only a load of one byte, short or dword can go to `lds`
s_buffer_load_dword s1, s[4:7], s2 offset:-4
#= error gfx1010: <-4> an offset into a buffer cannot be negative
s_load_dword s0, ttmp[1:2], 0
#= error gfx900: <ttmp[1:2]> 2 scalar registers must start at a multiple of 2
image_load v0, v1, s[0:7] dim:1d a16 da
#= error gfx1010: <image_load v0, v1, s[0:7] dim:1d a16 da> from GCN1.5, `dim` says that an image is an array, and `da` is reserved
image_atomic_fmin v0, v1, s[0:7] dmask:2 dim:1d unorm
#= error gfx1010: <image_atomic_fmin v0, v1, s[0:7] dmask:2 dim:1d unorm> `dmask` must be 1 or 3 in an atomic operation, and 3 or 15 in a compare-and-swap
image_sample_c_o v0, v[1:2], s[0:7], s[8:11] dim:2d a16
#= error gfx1010: <v[1:2]> expected 3 to 13 vector registers, found 2
exp mrt0, off, v1, off, off compr
#= error fiji: <off> with `compr`, a pair is exported whole, so its first half cannot be `off`
