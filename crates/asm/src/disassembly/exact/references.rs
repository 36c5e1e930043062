//! Finds the instructions whose operands are distances: branches, and additions to the program counter.

use std::collections::{BTreeMap, BTreeSet};

use lanesmith_formats::anatomy::{Anatomy, Code, Mark};
use lanesmith_gcn::{Inst, Operand, Slot, Target, exact_text};

use super::pieces::{Kind, Piece};

/// How far after `s_getpc_b64` its result is followed.
const MAX_INSTRUCTIONS: usize = 256;
/// How far after the addition to its low half that to its high half is looked for.
const MAX_CARRY_DELAY: usize = 4;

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

/// Why a distance may not change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hold {
    /// It is an inline constant, which has no room to grow.
    Inline,
    /// It is part of a relocation's addend.
    Relocated,
    /// Only its low half follows the labels, so it must keep its sign.
    Sign,
    /// It is the length of code that is rigid.
    Length,
}

#[derive(Default)]
pub(super) struct References {
    /// By the offset of the instruction.
    pub operands: BTreeMap<u64, Reference>,
    pub held: Vec<(Hold, Distance)>,
    /// The offsets whose addresses the code works out from the program counter.
    pub addresses: BTreeSet<u64>,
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

/// A constant that an instruction adds to a register, or takes from it.
#[derive(Clone, Copy)]
struct Term {
    /// Of the instruction.
    offset: u64,
    value: i32,
    subtracts: bool,
    /// Its offset, unless it is an inline constant.
    literal: Option<u64>,
}

impl Term {
    fn of(piece: &Piece, names: &[&str], register: usize) -> Option<Self> {
        let inst = piece.instruction().filter(|inst| names.contains(&inst.row.name))?;
        let subtracts = inst.row.name.starts_with("s_sub");
        let other = match [Slot::Src0, Slot::Src1].map(|slot| covers(inst[slot], register)) {
            [true, false] => Slot::Src1,
            [false, true] if !subtracts => Slot::Src0,
            _ => return None,
        };
        let literal = (inst[other] == Operand::Literal).then(|| piece.range.end - 4);
        Some(Self { offset: piece.range.start, value: inst.constant(other)? as i32, subtracts, literal })
    }
}

impl References {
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
        let Operand::Scalar(result) = pieces[0].instruction()?[Slot::Dst] else { return None };
        let (counter, low) = (Mark::end(pieces[0].range.end), usize::from(result.first));
        for (index, piece) in pieces.iter().enumerate().take(MAX_INSTRUCTIONS).skip(1) {
            let inst = piece.instruction()?;
            if Slot::SOURCES.iter().any(|&slot| covers(inst[slot], low)) {
                let sum = Term::of(piece, &["s_add_u32", "s_add_i32", "s_sub_u32", "s_sub_i32"], low)?;
                let mut next = pieces[index + 1..].iter().take(MAX_CARRY_DELAY);
                let carry = next.find_map(|piece| Term::of(piece, &["s_addc_u32", "s_subb_u32"], low + 1));
                self.add_address(anatomy, code, counter, sum, carry)?;
            }
            if covers(inst[Slot::Dst], low) || covers(inst[Slot::Sdst], low) || inst.row.name == "s_endpgm" {
                return Some(());
            }
        }
        None
    }

    /// Notes what `sum` and `carry` add to the program counter. Gives `None` if that leads nowhere.
    fn add_address(
        &mut self,
        anatomy: &Anatomy,
        code: &Code,
        counter: Mark,
        sum: Term,
        carry: Option<Term>,
    ) -> Option<()> {
        self.additions.insert(sum.offset);
        if sum.literal.is_some_and(|literal| anatomy.relocated.binary_search(&literal).is_ok()) {
            for literal in sum.literal.into_iter().chain(carry.and_then(|carry| carry.literal)) {
                let value = (literal - counter.offset).cast_signed();
                self.held.push((Hold::Relocated, Distance { from: counter, to: Mark::start(literal), value }));
            }
            return Some(());
        }
        let value = i64::from(sum.value);
        let target = anatomy.reach(code, counter.offset, if sum.subtracts { -value } else { value })?;
        self.addresses.insert(target.offset);
        let (from, to) = if sum.subtracts { (target, counter) } else { (counter, target) };
        let distance = Distance { from, to, value };
        if sum.literal.is_none() {
            self.held.push((Hold::Inline, distance));
            return Some(());
        }
        self.operands.insert(sum.offset, Reference::Low(distance));
        match carry.filter(|carry| carry.literal.is_some() && carry.value == sum.value >> 31) {
            Some(carry) => _ = self.operands.insert(carry.offset, Reference::High(distance)),
            None => self.held.push((Hold::Sign, distance)),
        }
        Some(())
    }
}
