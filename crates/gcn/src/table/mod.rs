//! One row for each instruction, and the indexes by opcode and by name that follow from the rows.

mod build;
mod compare;
mod image;
mod index;
mod memory;
mod scalar;
mod share;
mod vector;

use build::*;
pub(crate) use index::{LONGEST_NAME, Names, by_opcode};

static FAMILIES: [&[Row]; 20] = [
    scalar::SOP2,
    scalar::SOP1,
    scalar::SOPK,
    scalar::SOPC,
    scalar::SOPP,
    memory::SMEM,
    vector::VOP2,
    vector::VOP1,
    compare::VOPC,
    vector::VOP3,
    vector::VOP3P,
    vector::VINTRP,
    share::DS,
    memory::MUBUF,
    memory::MTBUF,
    image::MIMG,
    image::EXP,
    memory::FLAT,
    memory::SCRATCH,
    memory::GLOBAL,
];

/// Every instruction of every generation.
pub fn rows() -> impl Iterator<Item = &'static Row> {
    FAMILIES.into_iter().flatten()
}

/// Names for one instruction. In a generation that has no row by one of them, it means the first that has a row.
pub(crate) const SYNONYMS: &[(&[&str], Generation, Generation)] = &[
    (&["v_add_u32", "v_add_i32", "v_add_co_u32"], Gcn1_0, Gcn1_2),
    (&["v_sub_u32", "v_sub_i32", "v_sub_co_u32"], Gcn1_0, Gcn1_2),
    (&["v_subrev_u32", "v_subrev_i32", "v_subrev_co_u32"], Gcn1_0, Gcn1_2),
    (&["v_qsad_u8", "v_qsad_pk_u16_u8"], Gcn1_1, Gcn1_4_1),
    (&["v_mqsad_u8", "v_mqsad_pk_u16_u8"], Gcn1_0, Gcn1_4_1),
    (&["v_mad_mix_f32", "v_fma_mix_f32"], Gcn1_4_1, Gcn1_4_1),
    (&["v_mad_mixlo_f16", "v_fma_mixlo_f16"], Gcn1_4_1, Gcn1_4_1),
    (&["v_mad_mixhi_f16", "v_fma_mixhi_f16"], Gcn1_4_1, Gcn1_4_1),
    (&["v_addc_u32", "v_add_co_ci_u32"], Gcn1_5, Gcn1_5_1),
    (&["v_subb_u32", "v_sub_co_ci_u32"], Gcn1_5, Gcn1_5_1),
    (&["v_subbrev_u32", "v_subrev_co_ci_u32"], Gcn1_5, Gcn1_5_1),
    (&["buffer_wbinvl1_vol", "buffer_wbinvl1_sc"], Gcn1_1, Gcn1_1),
    (&["buffer_wbinvl1", "buffer_gl0_inv"], Gcn1_5, Gcn1_5_1),
    (&["s_waitcnt_depctr", "s_waitcnt_decptr"], Gcn1_5, Gcn1_5_1),
    (&["s_cmp_ne_u64", "s_cmp_lg_u64"], Gcn1_2, Gcn1_5_1),
];

/// A nameless row with the commonest operands of `encoding`, by which a listing shows an opcode that means nothing.
pub(crate) fn stand_in(encoding: Encoding) -> &'static Row {
    const fn nameless(encoding: Encoding, dst: Type, sources: &[Type]) -> Row {
        row("", dst, sources, &[]).in_encoding(encoding)
    }
    static ROWS: [Row; 20] = [
        nameless(Encoding::Sop2, B32, &[B32, B32]),
        nameless(Encoding::Sop1, B32, &[B32]),
        nameless(Encoding::Sopk, B32, &[Imm]),
        nameless(Encoding::Sopc, Void, &[B32, B32]),
        nameless(Encoding::Sopp, Void, &[Imm]),
        nameless(Encoding::Smem, B32, &[Void, Void, B64, B32]),
        nameless(Encoding::Vop2, B32, &[B32, B32]),
        nameless(Encoding::Vop1, B32, &[B32]),
        nameless(Encoding::Vopc, Mask, &[B32, B32]),
        nameless(Encoding::Vop3, B32, &[B32, B32, B32]),
        nameless(Encoding::Vop3p, B32, &[B32, B32, B32]),
        nameless(Encoding::Vintrp, B32, &[Attribute, B32]),
        nameless(Encoding::Ds, Void, &[B32]),
        nameless(Encoding::Mubuf, B32, &[B32, Void, B128, B32]),
        nameless(Encoding::Mtbuf, B32, &[B32, Void, B128, B32]),
        nameless(Encoding::Mimg, B128, &[B32, Void, B256]),
        nameless(Encoding::Exp, Void, &[B32, B32, B32, B32]),
        nameless(Encoding::Flat, B32, &[B64, B32]),
        nameless(Encoding::Scratch, B32, &[B32, B32, B32]),
        nameless(Encoding::Global, B32, &[B64, B32, B64]),
    ];
    &ROWS[encoding as usize]
}
