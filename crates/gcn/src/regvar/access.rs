//! What each instruction does to each register of a variable.

use std::collections::BTreeMap;

use super::Variable;
use super::flight::{self, Queue};
use super::flow::{Graph, Node, Place};
use crate::{Encoding, Form, Generation, Modifier as M, Slot, Traits, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// Reads the low half, in the lanes that are on.
    ReadLow,
    /// Reads the lanes that are on.
    Read,
    /// Reads lanes whether or not they are on.
    ReadAnyLane,
    /// Replaces the lanes that are on.
    Write,
    /// Replaces their low halves.
    WriteLow,
    /// May leave any part as it was.
    WriteSome,
    /// Is written while the sources are still being read.
    WriteEarly,
    /// Goes on using the register after the instruction.
    Hold(Queue),
}

impl Kind {
    pub(super) fn is_read(self) -> bool {
        self <= Self::ReadAnyLane
    }

    pub(super) fn is_write(self) -> bool {
        (Self::Write..=Self::WriteSome).contains(&self)
    }
}

/// An instruction's index and what it does. In order, an instruction's reads come before its writes.
pub(super) type Access = (usize, Kind);

/// By unit, the accesses in order.
pub(super) type Accesses = BTreeMap<u32, Vec<Access>>;

pub(super) fn collect(graph: &Graph, variables: &[Variable]) -> Accesses {
    let indexing = graph.nodes.iter().any(|node| node.inst.row.name == "s_set_gpr_idx_on");
    let mut accesses = Accesses::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        for place in &node.places {
            let Some(variable) = place.variable.map(|variable| &variables[variable as usize]) else { continue };
            let (row, mut units) = (node.inst.row, place.units.clone());
            let mut kinds = kinds(node, place);
            // An index may reach any register from the named one to the end of its variable.
            let end = variable.first_unit + u32::from(variable.size);
            if end > units.end
                && (row.is(Traits::RELATIVE) || indexing && row.encoding.is_valu() && node.inst[place.slot].is_vector())
            {
                units.end = end;
                kinds.iter_mut().filter(|kind| kind.is_write()).for_each(|kind| *kind = Kind::WriteSome);
            }
            for unit in units {
                accesses.entry(unit).or_default().extend(kinds.iter().map(|kind| (index, *kind)));
            }
        }
    }
    accesses.values_mut().for_each(|accesses| accesses.sort_unstable());
    accesses
}

fn kinds(node: &Node, place: &Place) -> Vec<Kind> {
    let (inst, row) = (&node.inst, node.inst.row);
    let mut kinds: Vec<_> = flight::queues(node, place).into_iter().map(Kind::Hold).collect();
    if !place.is_written() {
        kinds.push(read(node, place.slot));
        kinds.extend(row.is(Traits::SWAPS).then_some(Kind::WriteSome));
        return kinds;
    }
    kinds.push(write(node, place.slot));
    kinds.extend((row.is(Traits::TIED) && place.slot == Slot::Dst).then_some(Kind::Read));
    // Only a one-register result of an ALU is sure to come after all reads, and a memory access may be replayed.
    let is_alu =
        row.encoding.is_valu() && !row.interpolates() || matches!(row.encoding, Encoding::Sop1 | Encoding::Sop2);
    let is_early = !is_alu || inst[place.slot].is_vector() && place.units.len() > 1;
    kinds.extend(is_early.then_some(Kind::WriteEarly));
    kinds
}

fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::B16 | Type::I16 | Type::U16 | Type::F16)
}

fn read(node: &Node, slot: Slot) -> Kind {
    let (inst, row) = (&node.inst, node.inst.row);
    let picks_lanes = row.ty(Slot::Src1) == Type::Uniform || inst.has(M::FI);
    let picks_halves = inst.form == Form::Sdwa || inst.has(M::OP_SEL) || row.is(Traits::MIXED) || row.interpolates();
    match row.ty(slot) {
        _ if picks_lanes && slot == Slot::Src0 => Kind::ReadAnyLane,
        ty if is_narrow(ty) && !picks_halves => Kind::ReadLow,
        _ if slot == Slot::DATA && (row.name.ends_with("store_short") || row.name == "ds_write_b16") => Kind::ReadLow,
        _ => Kind::Read,
    }
}

fn write(node: &Node, slot: Slot) -> Kind {
    let (inst, generation) = (&node.inst, node.target.generation);
    let skips_lanes = match inst.form {
        Form::Dpp => {
            !inst.has(M::BOUND_CTRL) || inst.modifiers.get(M::ROW_MASK) & inst.modifiers.get(M::BANK_MASK) != 15
        }
        _ => false,
    };
    let keeps_bits = inst.modifiers.get(M::DST_UNUSED) >= 2
        || inst.modifiers.bit(M::OP_SEL, 3)
        || inst.has(M::TFE)
        || inst.has(M::D16);
    let keeps_high_half =
        generation >= Generation::Gcn1_5 || generation.is_gfx9() && inst.row.encoding == Encoding::Vop3;
    match inst.row.ty(slot) {
        _ if !inst[slot].is_vector() && inst.form != Form::Dpp => Kind::Write,
        _ if skips_lanes || keeps_bits => Kind::WriteSome,
        ty if is_narrow(ty) && keeps_high_half => Kind::WriteLow,
        _ => Kind::Write,
    }
}

/// The accesses to each of a variable's registers.
pub(super) fn of_variable<'a>(
    variable: &Variable,
    accesses: &'a Accesses,
) -> impl Iterator<Item = (u8, &'a [Access])> + Clone + use<'a> {
    let first = variable.first_unit;
    accesses
        .range(first..first + u32::from(variable.size))
        .map(move |(unit, accesses)| ((unit - first) as u8, &accesses[..]))
}

/// The variables of which no part is written, each with the first instruction that reads it.
pub(super) fn never_written<'a>(
    variables: &'a [Variable],
    accesses: &'a Accesses,
) -> impl Iterator<Item = (&'a Variable, usize)> {
    variables.iter().filter_map(|variable| {
        let all = of_variable(variable, accesses).flat_map(|(_, accesses)| accesses);
        let first = all.clone().map(|access| access.0).min()?;
        all.clone().all(|access| !access.1.is_write()).then_some((variable, first))
    })
}
