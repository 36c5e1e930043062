//! Registers by name, for `eval`, traces and the debugger.

use lanesmith_ir::{Binding, Reg, Type, Written};

use crate::forms::{Field, Of, Role};
use crate::model::{Body, Instruction, Operand};
use crate::types::Shape;

/// `base` is the body's first word. The `%` may be left out. Of registers with one name, the one that `at` has as an
/// operand is meant, or else the outermost.
pub fn binding(body: &Body, base: Reg, name: &str, at: Option<&Instruction>) -> Option<Binding> {
    let name = name.strip_prefix('%').unwrap_or(name);
    let operands = at.into_iter().flat_map(|instruction| &instruction.operands).filter_map(|operand| match operand {
        Operand::Register(slice) | Operand::Not(slice) => body.register_at(slice.word),
        _ => None,
    });
    let register = operands.chain(&body.registers).find(|register| register.name[1..] == *name)?;
    let (first, shape) = (base.offset(register.word), register.shape);
    let pieces = (0..shape.words()).map(|word| (first.offset(word), (shape.total_bits() - 32 * word).min(32)));
    Some(if shape == Shape::PREDICATE { Binding::Flag(first) } else { Binding::Bits(pieces.collect()) })
}

pub fn written(body: &Body, instruction: &Instruction) -> impl Iterator<Item = Written> {
    instruction.roles().filter_map(move |operand| {
        let (Role::Dst(of) | Role::Update(of), Operand::Register(slice)) = operand else { return None };
        let name = body.register_at(slice.word)?.name.clone();
        Some(Written { name, shown_as: shown_as(instruction, of), remark: None })
    })
}

/// The type of what `instruction` writes to an operand, if it is more than bits.
fn shown_as(instruction: &Instruction, of: Of) -> Option<Type> {
    let mnemonic = &instruction.mnemonic;
    let signed =
        match mnemonic.form.opcode {
            "fcmp" if of != Of::Pred => return None,
            "iabs" | "iadd" | "ineg" | "isub" | "sdiv" | "smad" | "smax" | "smin" | "smul" | "asr" | "sbfe"
            | "sext" => Some(true),
            "uaddc" | "usubb" | "udiv" | "umad" | "umax" | "umin" | "umul" | "ubfe" | "zext" | "cbit"
            | "redfirstidx" => Some(false),
            "dp4a" => Some(mnemonic.name(Field::Op) != "uu"),
            "ired" => Some(mnemonic.name(Field::Op).starts_with('s')),
            _ => None,
        };
    of.resolve(mnemonic).shown_as(signed)
}
