//! Finds the instructions whose operands are distances: branches, and additions to the program counter.

use std::collections::{BTreeMap, BTreeSet};

use lanesmith_formats::anatomy::{Anatomy, Code, Mark};
use lanesmith_gcn::{Inst, Operand, Slot, Target, exact_text};

use super::pieces::{Kind, Piece, runs};

/// How far after `s_getpc_b64` its result is followed.
const MAX_INSTRUCTIONS: usize = 256;

/// A distance that the code holds. It grows as that between the two marks does.
#[derive(Clone, Copy)]
pub(super) struct Distance {
    pub from: Mark,
    pub to: Mark,
    pub value: i64,
}

#[derive(Clone, Copy)]
pub(super) enum Reference {
    Branch(Mark),
    /// The literal is the low half of a distance.
    Low(Distance),
    High(Distance),
}

#[derive(Default)]
pub(super) struct References {
    /// By the offset of the instruction.
    pub operands: BTreeMap<u64, Reference>,
    /// The distances that are inline constants, which have no room to grow.
    pub fixed: Vec<Distance>,
    /// The offsets whose addresses the code works out from the program counter.
    addresses: BTreeSet<u64>,
    /// The instructions that do so.
    additions: BTreeSet<u64>,
    /// Why the code cannot change its length.
    pub rigid: Option<String>,
}

pub(super) fn find(anatomy: &Anatomy, pieces: &[Piece]) -> References {
    let mut references = References { rigid: anatomy.rigid.clone(), ..References::default() };
    for (index, piece) in pieces.iter().enumerate() {
        let (Kind::Instruction(inst), Some(code)) = (&piece.kind, piece.code) else { continue };
        if let Some(distance) = inst.branch_distance() {
            // What looks like a branch out of the section is data.
            let target =
                piece.range.start.checked_add_signed(distance.into()).and_then(|it| Mark::within(&code.section, it));
            references.operands.extend(target.map(|mark| (piece.range.start, Reference::Branch(mark))));
            let bytes = &anatomy.bytes[piece.range.start as usize..];
            if target.is_some() && exact_text(bytes, Target::new(anatomy.gpu.generation(), code.wave32), None).is_none()
            {
                references.rigid.get_or_insert_with(|| "a branch has stray bits, and stays a number".into());
            }
        } else if inst.row.name == "s_getpc_b64" && references.follow(anatomy, code, &pieces[index..]).is_none() {
            let offset = piece.range.start - code.section.start;
            references.rigid.get_or_insert(format!("the s_getpc_b64 at offset {offset:#x} is used in an unknown way"));
        } else if references.is_computed_jump(inst, &pieces[..index]) {
            let (name, offset) = (inst.row.name, piece.range.start - code.section.start);
            references.rigid.get_or_insert(format!("the {name} at offset {offset:#x} jumps by a computed distance"));
        }
    }
    references
}

fn covers(operand: Operand, register: usize) -> bool {
    matches!(operand, Operand::Scalar(regs) if regs.range().contains(&register))
}

/// The constant that an instruction with one of these names joins with `register`, and whether it is a literal.
fn constant(inst: &Inst, names: &[&str], register: usize) -> Option<(u32, bool)> {
    let other = match [Slot::Src0, Slot::Src1].map(|slot| covers(inst[slot], register)) {
        _ if !names.contains(&inst.row.name) => return None,
        [true, false] => Slot::Src1,
        [false, true] if inst.row.name.starts_with("s_add") => Slot::Src0,
        _ => return None,
    };
    Some((inst.constant(other)? as u32, inst[other] == Operand::Literal))
}

impl References {
    /// Where data starts within the code: at an address that the code takes, and after which nothing ends the program.
    pub fn tables(&self, pieces: &[Piece]) -> Vec<u64> {
        let table = |run: &[Piece]| {
            let last = run.iter().rfind(|piece| piece.instruction().is_some_and(|inst| !inst.falls_through()))?;
            self.addresses.range(last.range.end..run.last()?.range.end).next().copied()
        };
        runs(pieces).filter_map(|(_, run)| table(run)).collect()
    }

    /// Whether `jump` goes to the result of a sum that is not a known distance, as it does through a table of offsets.
    fn is_computed_jump(&self, jump: &Inst, before: &[Piece]) -> bool {
        let ("s_setpc_b64" | "s_swappc_b64", Operand::Scalar(target)) = (jump.row.name, jump[Slot::Src0]) else {
            return false;
        };
        let earlier =
            before.iter().rev().take(MAX_INSTRUCTIONS).map_while(|it| Some((it.range.start, it.instruction()?)));
        let mut path = earlier.take_while(|(_, inst)| inst.falls_through());
        path.find(|(_, inst)| covers(inst[Slot::Dst], target.first.into())).is_some_and(|(offset, inst)| {
            (inst.row.name.contains("_add") || inst.row.name.contains("_sub")) && !self.additions.contains(&offset)
        })
    }

    /// Follows the low half of the result of the `s_getpc_b64` that `pieces` start with, until it is overwritten or the
    /// program ends. Gives `None` if anything but the addition of a constant uses it.
    fn follow(&mut self, anatomy: &Anatomy, code: &Code, pieces: &[Piece]) -> Option<()> {
        let mut instructions =
            pieces.iter().take(MAX_INSTRUCTIONS).map_while(|piece| Some((piece.range.clone(), piece.instruction()?)));
        let (getpc, inst) = instructions.next()?;
        let Operand::Scalar(result) = inst[Slot::Dst] else { return None };
        let (low, high) = (usize::from(result.first), usize::from(result.first) + 1);
        while let Some((range, inst)) = instructions.next() {
            if Slot::SOURCES.iter().any(|&slot| covers(inst[slot], low)) {
                let (value, is_literal) = constant(inst, &["s_add_u32", "s_add_i32", "s_sub_u32", "s_sub_i32"], low)?;
                let (value, subtracts) = (i64::from(value.cast_signed()), inst.row.name.starts_with("s_sub"));
                let is_relocated = is_literal && anatomy.relocated.binary_search(&(range.end - 4)).is_ok();
                self.additions.insert(range.start);
                if !is_relocated {
                    let marks =
                        (Mark::end(getpc.end), anatomy.reach(code, getpc.end, if subtracts { -value } else { value })?);
                    self.addresses.insert(marks.1.offset);
                    let (from, to) = if subtracts { (marks.1, marks.0) } else { marks };
                    let distance = Distance { from, to, value };
                    if is_literal {
                        self.operands.insert(range.start, Reference::Low(distance));
                        self.carry(instructions.clone(), high, distance);
                    } else {
                        self.fixed.push(distance);
                    }
                }
            }
            if covers(inst[Slot::Dst], low) || covers(inst[Slot::Sdst], low) || inst.row.name == "s_endpgm" {
                return Some(());
            }
        }
        None
    }

    /// The high half of a distance changes if its target moves to the other side of the instruction.
    fn carry<'a>(
        &mut self,
        rest: impl Iterator<Item = (std::ops::Range<u64>, &'a Inst)>,
        high: usize,
        distance: Distance,
    ) {
        let carry =
            rest.take(4).find_map(|(range, inst)| Some((range, constant(inst, &["s_addc_u32", "s_subb_u32"], high)?)));
        if let Some((range, (value, true))) = carry
            && value == (distance.value >> 32) as u32
        {
            self.operands.insert(range.start, Reference::High(distance));
        }
    }
}
