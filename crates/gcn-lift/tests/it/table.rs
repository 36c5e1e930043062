//! Tests that walk the whole instruction table.

use std::collections::BTreeSet;
use std::fmt::Write;

use lanesmith_engine::Registers;
use lanesmith_gcn::{
    Encoding, Generation, Inst, Modifier, Operand, Row, Slot, Target, Traits, Type, decode, rows, sreg,
};
use lanesmith_gcn_lift::{GcnSnippet, refusal};
use lanesmith_ir::{Builder, CodeReader, Location, Program, Reg};

use crate::harness::{TIERS, evaluate};

/// All that may be refused, as starts of mnemonics.
const REFUSED: &[&str] = &[
    "image_",
    "exp",
    "v_interp_",
    "s_rfe_",
    "s_sendmsg",
    "s_sethalt",
    "s_setkill",
    "ds_gws_",
    "ds_ordered_count",
    "ds_condxchg32_rtn_b128",
    "s_mov_fed_",
    "v_mov_fed_",
    "s_mov_regrd_",
    "s_getreg_regrd_",
    "v_readlane_regrd_",
    "v_writelane_regwr_",
    "v_mov_prsv_",
];

fn targets() -> impl Iterator<Item = Target> {
    let wave32 = [Generation::Gcn1_5, Generation::Gcn1_5_1].map(|generation| Target::new(generation, true));
    Generation::ALL.map(|generation| Target::new(generation, false)).into_iter().chain(wave32)
}

fn rows_of(generation: Generation) -> impl Iterator<Item = &'static Row> {
    rows().filter(move |row| row.opcode(generation).is_some())
}

/// The bytes of the instruction, with a different register in each slot.
fn example(row: &'static Row, target: Target) -> Vec<u8> {
    use Encoding::*;
    let mut inst = Inst::new(row);
    inst.modifiers.set(Modifier::GDS, row.is(Traits::GDS_ONLY).into());
    inst.imm = row.types.contains(&Type::HwReg).into();
    for slot in Slot::ALL {
        let (ty, width, first) = (row.ty(slot), inst.width(slot, target), 16 * slot as u8);
        let is_scalar = match row.encoding {
            Sop1 | Sop2 | Sopk | Sopc | Sopp | Smem => true,
            Mubuf | Mtbuf | Mimg | Global | Scratch => matches!(slot, Slot::BASE | Slot::OFFSET),
            _ => ty == Type::Uniform,
        };
        inst[slot] = match ty {
            _ if width == 0 => Operand::None,
            Type::Mask => Operand::scalar(sreg::VCC, width),
            _ if is_scalar => Operand::scalar(first, width),
            _ => Operand::vector(first, width),
        };
    }
    // Some rows imply a literal, which the padding supplies.
    let mut bytes = [inst.encode(target.generation).as_bytes(), &[0; 8]].concat();
    let (decoded, length) = decode(&bytes, target).unwrap_or_else(|error| panic!("{}: {error}", row.name));
    assert_eq!(decoded.row.opcode(target.generation), row.opcode(target.generation), "{}", row.name);
    bytes.truncate(length);
    bytes
}

#[test]
fn every_row_executes_or_is_on_the_short_list() {
    use lanesmith_ir::{Builder, CodeReader, Program};

    struct Bytes(Vec<u8>);
    impl CodeReader for Bytes {
        fn read(&self, _: u64, bytes: &mut [u8]) -> usize {
            bytes[..self.0.len()].copy_from_slice(&self.0);
            self.0.len()
        }
    }

    for target in targets() {
        let program = GcnSnippet::new(target.generation.first_gpu(), target.wave32, vec![0; 4], None).unwrap();
        for row in rows_of(target.generation).filter(|row| !(target.wave32 && row.name.starts_with("s_subvector"))) {
            let b = Builder::default();
            let is_listed = REFUSED.iter().any(|start| row.name.starts_with(start));
            match program.lift(program.prologue(&b), &Bytes(example(row, target)), &b) {
                Ok(_) => assert!(!is_listed, "{} is on the list, but executes", row.name),
                Err(message) => assert!(is_listed && message.contains(row.name), "{target:?}: {message}"),
            }
        }
    }
}

fn fill_at_random(registers: &mut Registers, target: Target, seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let edges = [0, 1, !0, 1 << 31, 0x7f80_0000, 0x7fc0_0000, 0x3c00_7c01, 0x3f80_0000, 0x7ff0_0000];
    for reg in (0..96).map(Reg::Vector).chain((0..125).map(Reg::Scalar)) {
        for word in registers.get_mut(reg) {
            *word = [rng.u32(..), rng.u32(..64) * 4, edges[rng.usize(..edges.len())]][rng.usize(..3)];
        }
    }
    registers.mask = [!0, rng.u64(..), 0][rng.usize(..5) / 2] >> if target.wave32 { 32 } else { 0 };
}

/// Mutation reaches the modifiers, the other forms, and every kind of operand, valid or not.
#[test]
fn mutated_instructions_do_the_same_on_every_tier() {
    let rounds = std::env::var("LANESMITH_ROUNDS").map_or(600, |rounds| rounds.parse().unwrap());
    let targets: Vec<Target> = targets().collect();
    let (mut rng, mut finished) = (fastrand::Rng::with_seed(2), 0);
    for seed in 0..rounds {
        let target = targets[rng.usize(..targets.len())];
        let candidates: Vec<_> = rows_of(target.generation).filter(|row| refusal(row).is_none()).collect();
        let row = candidates[rng.usize(..candidates.len())];
        let mut bytes = example(row, target);
        if matches!(row.encoding, Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc) && rng.bool() {
            // The first source announces SDWA, DPP or DPP8.
            bytes.splice(..2, [[0xf9, 0xfa, 0xe9][rng.usize(..3)], bytes[1] & !1]);
            bytes.extend((rng.u32(..) & rng.u32(..) & !0xc0).to_le_bytes());
        }
        for _ in 0..rng.usize(..5) {
            let bit = rng.usize(..8 * bytes.len());
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
        let Ok((inst, length)) = decode(&bytes, target) else { continue };
        // A branch may loop for ever, and the clock differs by tier.
        if inst.branch_distance().is_some() || inst.row.name.ends_with("time") {
            continue;
        }
        let snippet =
            GcnSnippet::new(target.generation.first_gpu(), target.wave32, bytes[..length].to_vec(), None).unwrap();
        let [reference, others @ ..] =
            TIERS.map(|tier| evaluate(&snippet, tier, |it| fill_at_random(it, target, seed)));
        assert!(others.iter().all(|other| *other == reference), "seed {seed}, {target:?}: {}", inst.display(target));
        finished += u64::from(reference.is_ok());
    }
    assert!(finished > rounds / 3, "only {finished} instructions ran without a fault");
}

struct Words([u32; 10]);

impl CodeReader for Words {
    fn read(&self, address: u64, bytes: &mut [u8]) -> usize {
        let all = self.0.map(u32::to_le_bytes);
        bytes.iter_mut().zip(all.as_flattened().iter().skip(address as usize)).map(|(to, from)| *to = *from).count()
    }
}

/// Code is lifted ahead from guessed starts, so a literal or data after a kernel is taken for an instruction too.
#[test]
fn any_words_lift_or_are_refused_in_any_state() {
    let rounds = std::env::var("LANESMITH_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    let rng = &mut fastrand::Rng::with_seed(3);
    for target in targets() {
        let snippet = GcnSnippet::new(target.generation.first_gpu(), target.wave32, Vec::new(), None).unwrap();
        let lifts = |rng: &mut fastrand::Rng| {
            let words = Words(std::array::from_fn(|_| rng.u32(..) & [!0, rng.u32(..) | 0xff << 24][rng.usize(..2)]));
            let (at, b) = (Location { address: 0, state: rng.u32(..) & rng.u32(..) }, Builder::default());
            snippet.lift(at, &words, &b).map(|next| b.finish_tidily(next)).is_ok()
        };
        let lifted = (0..rounds).filter(|_| lifts(rng)).count();
        assert!((rounds / 4..rounds).contains(&lifted), "{lifted} lifted on {target:?}");
    }
}

fn coverage() -> String {
    use Encoding::*;
    let families: [(&str, &[Encoding]); 9] = [
        ("Scalar and control", &[Sop1, Sop2, Sopk, Sopc, Sopp]),
        ("Scalar memory", &[Smem]),
        ("Vector", &[Vop1, Vop2, Vop3]),
        ("Vector comparison", &[Vopc]),
        ("Packed", &[Vop3p]),
        ("LDS and GDS", &[Ds]),
        ("Buffer", &[Mubuf, Mtbuf]),
        ("Flat, global, scratch", &[Flat, Global, Scratch]),
        ("Image, export, interpolation", &[Mimg, Exp, Vintrp]),
    ];
    let mut text = format!("| Family | {} |\n", Generation::ALL.map(Generation::name).join(" | "));
    writeln!(text, "| --- |{}", " --- |".repeat(Generation::ALL.len())).unwrap();
    for (family, encodings) in families {
        let cells = Generation::ALL.map(|generation| {
            let all: Vec<_> = rows_of(generation).filter(|row| encodings.contains(&row.encoding)).collect();
            format!("{}/{}", all.iter().filter(|row| refusal(row).is_none()).count(), all.len())
        });
        writeln!(text, "| {family} | {} |", cells.join(" | ")).unwrap();
    }
    text.push_str("\n| Refused | Because |\n| --- | --- |\n");
    let shown = |row: &Row| {
        let family = ["image_", "v_interp_", "ds_gws_"].into_iter().find(|start| row.name.starts_with(start));
        family.map_or_else(|| format!("`{}`", row.name), |start| format!("`{start}*`"))
    };
    for reason in rows().filter_map(refusal).collect::<BTreeSet<_>>() {
        let names: BTreeSet<_> = rows().filter(|row| refusal(row) == Some(reason)).map(shown).collect();
        writeln!(text, "| {} | {reason} |", Vec::from_iter(names).join(", ")).unwrap();
    }
    text
}

#[test]
fn the_manual_shows_the_coverage() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/gcn.md");
    let (manual, coverage) = (std::fs::read_to_string(path).unwrap().replace("\r\n", "\n"), coverage());
    assert!(manual.contains(&coverage), "docs/gcn.md should hold:\n\n{coverage}");
}
