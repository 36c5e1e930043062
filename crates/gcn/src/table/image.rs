//! Images and exports. An image row's number counts the address words that are not coordinates or derivatives.

use super::build::{
    ATOMIC, DERIVATIVES, Encoding, G16, GATHER, GONE, Generation::*, Opcodes, Row, Type::*, family, row,
};

const fn load(name: &'static str, extras: u8, opcodes: Opcodes) -> Row {
    Row { address_extras: extras, ..row(name, B128, &[B32, Void, B256], opcodes) }
}

const fn store(name: &'static str, extras: u8, opcodes: Opcodes) -> Row {
    Row { address_extras: extras, ..row(name, Void, &[B32, B128, B256], opcodes) }
}

const fn atomic(name: &'static str, extras: u8, opcodes: Opcodes) -> Row {
    Row { address_extras: extras, ..row(name, B128, &[B32, B128, B256], opcodes).with(ATOMIC) }
}

const fn sample(name: &'static str, extras: u8, opcodes: Opcodes) -> Row {
    Row { address_extras: extras, ..row(name, B128, &[B32, Void, B256, B128], opcodes) }
}

const fn gather(name: &'static str, extras: u8, opcodes: Opcodes) -> Row {
    sample(name, extras, opcodes).with(GATHER)
}

#[rustfmt::skip]
pub(super) static MIMG: &[Row] = &family(Encoding::Mimg, [
    load("image_load", 0, &[(Gcn1_0, 0x00)]),
    load("image_load_mip", 1, &[(Gcn1_0, 0x01)]),
    load("image_load_pck", 0, &[(Gcn1_0, 0x02)]),
    load("image_load_pck_sgn", 0, &[(Gcn1_0, 0x03)]),
    load("image_load_mip_pck", 1, &[(Gcn1_0, 0x04)]),
    load("image_load_mip_pck_sgn", 1, &[(Gcn1_0, 0x05)]),
    store("image_store", 0, &[(Gcn1_0, 0x08)]),
    store("image_store_mip", 1, &[(Gcn1_0, 0x09)]),
    store("image_store_pck", 0, &[(Gcn1_0, 0x0a)]),
    store("image_store_mip_pck", 1, &[(Gcn1_0, 0x0b)]),
    load("image_get_resinfo", 0, &[(Gcn1_0, 0x0e)]),
    atomic("image_atomic_swap", 0, &[(Gcn1_0, 0x0f), (Gcn1_2, 0x10), (Gcn1_5, 0x0f)]),
    atomic("image_atomic_cmpswap", 0, &[(Gcn1_0, 0x10), (Gcn1_2, 0x11), (Gcn1_5, 0x10)]),
    atomic("image_atomic_add", 0, &[(Gcn1_0, 0x11), (Gcn1_2, 0x12), (Gcn1_5, 0x11)]),
    atomic("image_atomic_sub", 0, &[(Gcn1_0, 0x12), (Gcn1_2, 0x13), (Gcn1_5, 0x12)]),
    atomic("image_atomic_rsub", 0, &[(Gcn1_0, 0x13), (Gcn1_1, GONE)]),
    atomic("image_atomic_smin", 0, &[(Gcn1_0, 0x14)]),
    atomic("image_atomic_umin", 0, &[(Gcn1_0, 0x15)]),
    atomic("image_atomic_smax", 0, &[(Gcn1_0, 0x16)]),
    atomic("image_atomic_umax", 0, &[(Gcn1_0, 0x17)]),
    atomic("image_atomic_and", 0, &[(Gcn1_0, 0x18)]),
    atomic("image_atomic_or", 0, &[(Gcn1_0, 0x19)]),
    atomic("image_atomic_xor", 0, &[(Gcn1_0, 0x1a)]),
    atomic("image_atomic_inc", 0, &[(Gcn1_0, 0x1b)]),
    atomic("image_atomic_dec", 0, &[(Gcn1_0, 0x1c)]),
    atomic("image_atomic_fcmpswap", 0, &[(Gcn1_0, 0x1d), (Gcn1_2, GONE), (Gcn1_5, 0x1d)]),
    atomic("image_atomic_fmin", 0, &[(Gcn1_0, 0x1e), (Gcn1_2, GONE), (Gcn1_5, 0x1e)]),
    atomic("image_atomic_fmax", 0, &[(Gcn1_0, 0x1f), (Gcn1_2, GONE), (Gcn1_5, 0x1f)]),
    sample("image_sample", 0, &[(Gcn1_0, 0x20)]),
    sample("image_sample_cl", 1, &[(Gcn1_0, 0x21)]),
    sample("image_sample_d", 0, &[(Gcn1_0, 0x22)]).with(DERIVATIVES),
    sample("image_sample_d_cl", 1, &[(Gcn1_0, 0x23)]).with(DERIVATIVES),
    sample("image_sample_l", 1, &[(Gcn1_0, 0x24)]),
    sample("image_sample_b", 1, &[(Gcn1_0, 0x25)]),
    sample("image_sample_b_cl", 2, &[(Gcn1_0, 0x26)]),
    sample("image_sample_lz", 0, &[(Gcn1_0, 0x27)]),
    sample("image_sample_c", 1, &[(Gcn1_0, 0x28)]),
    sample("image_sample_c_cl", 2, &[(Gcn1_0, 0x29)]),
    sample("image_sample_c_d", 1, &[(Gcn1_0, 0x2a)]).with(DERIVATIVES),
    sample("image_sample_c_d_cl", 2, &[(Gcn1_0, 0x2b)]).with(DERIVATIVES),
    sample("image_sample_c_l", 2, &[(Gcn1_0, 0x2c)]),
    sample("image_sample_c_b", 2, &[(Gcn1_0, 0x2d)]),
    sample("image_sample_c_b_cl", 3, &[(Gcn1_0, 0x2e)]),
    sample("image_sample_c_lz", 1, &[(Gcn1_0, 0x2f)]),
    sample("image_sample_o", 1, &[(Gcn1_0, 0x30)]),
    sample("image_sample_cl_o", 2, &[(Gcn1_0, 0x31)]),
    sample("image_sample_d_o", 1, &[(Gcn1_0, 0x32)]).with(DERIVATIVES),
    sample("image_sample_d_cl_o", 2, &[(Gcn1_0, 0x33)]).with(DERIVATIVES),
    sample("image_sample_l_o", 2, &[(Gcn1_0, 0x34)]),
    sample("image_sample_b_o", 2, &[(Gcn1_0, 0x35)]),
    sample("image_sample_b_cl_o", 3, &[(Gcn1_0, 0x36)]),
    sample("image_sample_lz_o", 1, &[(Gcn1_0, 0x37)]),
    sample("image_sample_c_o", 2, &[(Gcn1_0, 0x38)]),
    sample("image_sample_c_cl_o", 3, &[(Gcn1_0, 0x39)]),
    sample("image_sample_c_d_o", 2, &[(Gcn1_0, 0x3a)]).with(DERIVATIVES),
    sample("image_sample_c_d_cl_o", 3, &[(Gcn1_0, 0x3b)]).with(DERIVATIVES),
    sample("image_sample_c_l_o", 3, &[(Gcn1_0, 0x3c)]),
    sample("image_sample_c_b_o", 3, &[(Gcn1_0, 0x3d)]),
    sample("image_sample_c_b_cl_o", 4, &[(Gcn1_0, 0x3e)]),
    sample("image_sample_c_lz_o", 2, &[(Gcn1_0, 0x3f)]),
    gather("image_gather4", 0, &[(Gcn1_0, 0x40)]),
    gather("image_gather4_cl", 1, &[(Gcn1_0, 0x41)]),
    gather("image_gather4_l", 1, &[(Gcn1_0, 0x44)]),
    gather("image_gather4_b", 1, &[(Gcn1_0, 0x45)]),
    gather("image_gather4_b_cl", 2, &[(Gcn1_0, 0x46)]),
    gather("image_gather4_lz", 0, &[(Gcn1_0, 0x47)]),
    gather("image_gather4_c", 1, &[(Gcn1_0, 0x48)]),
    gather("image_gather4_c_cl", 2, &[(Gcn1_0, 0x49)]),
    gather("image_gather4_c_l", 2, &[(Gcn1_0, 0x4c)]),
    gather("image_gather4_c_b", 2, &[(Gcn1_0, 0x4d)]),
    gather("image_gather4_c_b_cl", 3, &[(Gcn1_0, 0x4e)]),
    gather("image_gather4_c_lz", 1, &[(Gcn1_0, 0x4f)]),
    gather("image_gather4_o", 1, &[(Gcn1_0, 0x50)]),
    gather("image_gather4_cl_o", 2, &[(Gcn1_0, 0x51)]),
    gather("image_gather4_l_o", 2, &[(Gcn1_0, 0x54)]),
    gather("image_gather4_b_o", 2, &[(Gcn1_0, 0x55)]),
    gather("image_gather4_b_cl_o", 3, &[(Gcn1_0, 0x56)]),
    gather("image_gather4_lz_o", 1, &[(Gcn1_0, 0x57)]),
    gather("image_gather4_c_o", 2, &[(Gcn1_0, 0x58)]),
    gather("image_gather4_c_cl_o", 3, &[(Gcn1_0, 0x59)]),
    gather("image_gather4_c_l_o", 3, &[(Gcn1_0, 0x5c)]),
    gather("image_gather4_c_b_o", 3, &[(Gcn1_0, 0x5d)]),
    gather("image_gather4_c_b_cl_o", 4, &[(Gcn1_0, 0x5e)]),
    gather("image_gather4_c_lz_o", 2, &[(Gcn1_0, 0x5f)]),
    sample("image_get_lod", 0, &[(Gcn1_0, 0x60)]),
    sample("image_sample_cd", 0, &[(Gcn1_0, 0x68)]).with(DERIVATIVES),
    sample("image_sample_cd_cl", 1, &[(Gcn1_0, 0x69)]).with(DERIVATIVES),
    sample("image_sample_c_cd", 1, &[(Gcn1_0, 0x6a)]).with(DERIVATIVES),
    sample("image_sample_c_cd_cl", 2, &[(Gcn1_0, 0x6b)]).with(DERIVATIVES),
    sample("image_sample_cd_o", 1, &[(Gcn1_0, 0x6c)]).with(DERIVATIVES),
    sample("image_sample_cd_cl_o", 2, &[(Gcn1_0, 0x6d)]).with(DERIVATIVES),
    sample("image_sample_c_cd_o", 2, &[(Gcn1_0, 0x6e)]).with(DERIVATIVES),
    sample("image_sample_c_cd_cl_o", 3, &[(Gcn1_0, 0x6f)]).with(DERIVATIVES),
    gather("image_gather4h", 0, &[(Gcn1_4, 0x42), (Gcn1_5, 0x61)]),
    gather("image_gather4h_pck", 0, &[(Gcn1_4, 0x4a), (Gcn1_5, GONE)]),
    gather("image_gather8h_pck", 0, &[(Gcn1_4, 0x4b), (Gcn1_5, GONE)]),
    sample("image_sample_d_g16", 0, &[(Gcn1_5, 0xa2)]).with(DERIVATIVES).with(G16),
    sample("image_sample_d_cl_g16", 1, &[(Gcn1_5, 0xa3)]).with(DERIVATIVES).with(G16),
    sample("image_sample_c_d_g16", 1, &[(Gcn1_5, 0xaa)]).with(DERIVATIVES).with(G16),
    sample("image_sample_c_d_cl_g16", 2, &[(Gcn1_5, 0xab)]).with(DERIVATIVES).with(G16),
    sample("image_sample_d_o_g16", 1, &[(Gcn1_5, 0xb2)]).with(DERIVATIVES).with(G16),
    sample("image_sample_d_cl_o_g16", 2, &[(Gcn1_5, 0xb3)]).with(DERIVATIVES).with(G16),
    sample("image_sample_c_d_o_g16", 2, &[(Gcn1_5, 0xba)]).with(DERIVATIVES).with(G16),
    sample("image_sample_c_d_cl_o_g16", 3, &[(Gcn1_5, 0xbb)]).with(DERIVATIVES).with(G16),
    sample("image_sample_cd_g16", 0, &[(Gcn1_5, 0xe8)]).with(DERIVATIVES).with(G16),
    sample("image_sample_cd_cl_g16", 1, &[(Gcn1_5, 0xe9)]).with(DERIVATIVES).with(G16),
    sample("image_sample_c_cd_g16", 1, &[(Gcn1_5, 0xea)]).with(DERIVATIVES).with(G16),
    sample("image_sample_c_cd_cl_g16", 2, &[(Gcn1_5, 0xeb)]).with(DERIVATIVES).with(G16),
    sample("image_sample_cd_o_g16", 1, &[(Gcn1_5, 0xec)]).with(DERIVATIVES).with(G16),
    sample("image_sample_cd_cl_o_g16", 2, &[(Gcn1_5, 0xed)]).with(DERIVATIVES).with(G16),
    sample("image_sample_c_cd_o_g16", 2, &[(Gcn1_5, 0xee)]).with(DERIVATIVES).with(G16),
    sample("image_sample_c_cd_cl_o_g16", 3, &[(Gcn1_5, 0xef)]).with(DERIVATIVES).with(G16),
]);

#[rustfmt::skip]
pub(super) static EXP: &[Row] = &family(Encoding::Exp, [
    row("exp", Void, &[B32, B32, B32, B32], &[(Gcn1_0, 0x00)]),
]);
