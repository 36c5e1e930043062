//! The names of numbers in operands and modifiers, for the parser and the printer alike. A name's index is its value.

use crate::Generation::{self, *};
use crate::{Encoding, Modifier as M};

/// The SDWA selection of a whole register.
pub(crate) const DWORD: u32 = 6;
pub(crate) const SELECTS: [&str; 8] = ["byte0", "byte1", "byte2", "byte3", "word0", "word1", "dword", "invalid"];
pub(crate) const UNUSED_BITS: [&str; 4] = ["pad", "sext", "preserve", "invalid"];
pub(crate) const OUTPUT_SCALES: [&str; 4] = ["", "mul:2", "mul:4", "div:2"];
pub(crate) const PARAMETERS: [&str; 3] = ["p10", "p20", "p0"];
pub(crate) const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];
pub(crate) const GS_OPERATIONS: [&str; 4] = ["nop", "cut", "emit", "emit-cut"];
pub(crate) const NUMBER_FORMATS: [&str; 8] =
    ["unorm", "snorm", "uscaled", "sscaled", "uint", "sint", "snorm_ogl", "float"];

#[rustfmt::skip]
pub(crate) const DATA_FORMATS: [&str; 16] = [
    "invalid", "8", "16", "8_8", "32", "16_16", "10_11_11", "11_11_10", "10_10_10_2", "2_10_10_10", "8_8_8_8", "32_32",
    "16_16_16_16", "32_32_32", "32_32_32_32", "reserved",
];

/// Export targets: a name, its first number, and how many there are (none for a name that takes no index).
pub(crate) const EXPORT_TARGETS: [(&str, i32, i32); 5] =
    [("mrtz", 8, 0), ("null", 9, 0), ("mrt", 0, 8), ("pos", 12, 4), ("param", 32, 32)];

/// DPP controls that take an amount in their low four bits: a name, the control, the least amount, and since when.
pub(crate) const ROW_SHUFFLES: [(&str, u32, u32, Generation); 5] = [
    ("row_shl", 0x100, 1, Gcn1_2),
    ("row_shr", 0x110, 1, Gcn1_2),
    ("row_ror", 0x120, 1, Gcn1_2),
    ("row_share", 0x150, 0, Gcn1_5),
    ("row_xmask", 0x160, 0, Gcn1_5),
];

/// The DPP controls that are just a name.
pub(crate) fn fixed_shuffles(generation: Generation) -> &'static [(&'static str, u32)] {
    const ALL: [(&str, u32); 9] = [
        ("row_mirror", 0x140),
        ("row_half_mirror", 0x141),
        ("row_hmirror", 0x141),
        ("row_bcast15", 0x142),
        ("row_bcast31", 0x143),
        ("wave_shl", 0x130),
        ("wave_rol", 0x134),
        ("wave_shr", 0x138),
        ("wave_ror", 0x13c),
    ];
    if generation >= Gcn1_5 { &ALL[..3] } else { &ALL }
}

/// Hardware registers; a number with no name has an empty one.
pub(crate) fn hardware_registers(generation: Generation) -> &'static [&'static str] {
    #[rustfmt::skip]
    const ALL: [&str; 24] = [
        "", "mode", "status", "trapsts", "hw_id", "gpr_alloc", "lds_alloc", "ib_sts", "pc_lo", "pc_hi", "inst_dw0",
        "inst_dw1", "ib_dbg0", "ib_dbg1", "flush_ib", "sh_mem_bases", "sq_shader_tba_lo", "sq_shader_tba_hi",
        "sq_shader_tma_lo", "sq_shader_tma_hi", "flat_scr_lo", "flat_scr_hi", "xnack_mask", "pops_packer",
    ];
    &ALL[..[13, 13, 14, 20, 20, 24, 24][generation as usize]]
}

/// Messages; a number with no name has an empty one.
pub(crate) fn messages(generation: Generation) -> [&'static str; 16] {
    #[rustfmt::skip]
    let mut all = [
        "", "interrupt", "gs", "gs_done", "savewave", "stall_wave_gen", "halt_waves", "ordered_ps_done",
        "early_prim_dealloc", "gs_alloc_req", "get_doorbell", "", "", "", "", "system",
    ];
    all[[4, 4, 5, 11, 11, 11, 11][generation as usize]..15].fill("");
    all
}

/// A modifier that is on or off, and the generations that have it.
pub(crate) type Flag = (&'static str, M, Generation, Generation);

const fn always(name: &'static str, modifier: M) -> Flag {
    (name, modifier, Gcn1_0, Gcn1_5_1)
}

const GLC: Flag = always("glc", M::GLC);
const SLC: Flag = always("slc", M::SLC);
const TFE: Flag = always("tfe", M::TFE);
const DLC: Flag = ("dlc", M::DLC, Gcn1_5, Gcn1_5_1);
const NV: Flag = ("nv", M::NV, Gcn1_4, Gcn1_4_1);

/// The flags of a memory instruction, in the order in which they are printed.
#[inline]
pub(crate) fn flags(encoding: Encoding) -> &'static [Flag] {
    const OFFEN: Flag = always("offen", M::OFFEN);
    const IDXEN: Flag = always("idxen", M::IDXEN);
    const ADDR64: Flag = ("addr64", M::ADDR64, Gcn1_0, Gcn1_1);
    match encoding {
        Encoding::Smem => &[("glc", M::GLC, Gcn1_2, Gcn1_5_1), ("nv", M::NV, Gcn1_4, Gcn1_5_1), DLC],
        Encoding::Ds => const { &[always("gds", M::GDS)] },
        Encoding::Mubuf => const { &[OFFEN, IDXEN, GLC, SLC, ADDR64, DLC, always("lds", M::LDS), TFE] },
        Encoding::Mtbuf => &[OFFEN, IDXEN, GLC, SLC, ADDR64, DLC, TFE],
        Encoding::Mimg => {
            const {
                &[
                    always("unorm", M::UNORM),
                    DLC,
                    GLC,
                    SLC,
                    ("r128", M::R128, Gcn1_0, Gcn1_2),
                    ("r128", M::R128, Gcn1_5, Gcn1_5_1),
                    ("a16", M::A16, Gcn1_4, Gcn1_5_1),
                    TFE,
                    always("lwe", M::LWE),
                    always("da", M::DA),
                    ("d16", M::D16, Gcn1_2, Gcn1_5_1),
                ]
            }
        }
        Encoding::Exp => const { &[always("done", M::DONE), always("compr", M::COMPR), always("vm", M::VM)] },
        Encoding::Flat => &[DLC, GLC, SLC, ("tfe", M::TFE, Gcn1_1, Gcn1_2), NV],
        Encoding::Scratch | Encoding::Global => &[("lds", M::LDS, Gcn1_4, Gcn1_5_1), DLC, GLC, SLC, NV],
        _ => &[],
    }
}

/// Whether `generation` has the modifier `name` in `encoding`, for those modifiers that not all generations have.
pub(crate) fn has_modifier(encoding: Encoding, name: &[u8], generation: Generation) -> bool {
    use Encoding::*;
    match (encoding, name) {
        (Smem | Flat, b"offset") | (Flat, b"inst_offset") | (Vop1 | Vop2 | Vopc | Vop3, b"op_sel") => {
            generation >= Gcn1_4
        }
        (Mimg, b"dim") | (Vop1 | Vop2 | Vopc, b"dpp8" | b"fi" | b"row_share" | b"row_xmask") => generation >= Gcn1_5,
        (Vop1 | Vop2 | Vopc, b"row_bcast" | b"row_bcast15" | b"row_bcast31")
        | (Vop1 | Vop2 | Vopc, b"wave_shl" | b"wave_shr" | b"wave_rol" | b"wave_ror") => generation.is_gfx8_or_9(),
        _ => flags(encoding).iter().any(|flag| flag.0.as_bytes() == name && (flag.2..=flag.3).contains(&generation)),
    }
}
