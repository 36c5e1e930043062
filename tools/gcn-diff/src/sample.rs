//! The instructions that are compared: drawing one, spelling it, and taking it apart.

use fastrand::Rng;
use lanesmith_gcn::{Encoding, Form, Inst, Modifier as M, Operand, Row, Slot, Target, Traits, Type, sreg};

use crate::random;

/// A literal that is replaced by a float in the text.
const STAND_IN: u32 = 0x7654_3210;

const ALWAYS_LITERAL: [Traits; 3] = [Traits::LITERAL_0, Traits::LITERAL_1, Traits::LITERAL_2];

#[derive(Clone, Copy)]
pub struct Sample {
    pub inst: Inst,
    /// What is written for the literal.
    pub float: Option<&'static str>,
    /// Whether to leave out `vop3`, so that the assemblers choose the form.
    pub is_unmarked: bool,
}

/// Something that an instruction may have or lack, whatever else it has.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// Which registers an operand names.
    Registers(Slot),
    Number,
    Modifier(M),
    /// An inline constant, or a source such as `scc`.
    Constant(Slot),
    Literal,
}

/// All but those that decide which operands an instruction has.
#[rustfmt::skip]
const MODIFIERS: [M; 39] = [
    M::NEG, M::ABS, M::SEXT, M::OP_SEL, M::OP_SEL_HI, M::NEG_HI, M::OMOD, M::CLAMP, M::HIGH, M::ATTRIBUTE, M::DST_SEL,
    M::DST_UNUSED, M::SRC0_SEL, M::SRC1_SEL, M::SHUFFLE, M::ROW_MASK, M::BANK_MASK, M::BOUND_CTRL, M::FI, M::SLC, M::DLC,
    M::NV, M::PROBE, M::TFE, M::LDS, M::GLC, M::OFFEN, M::IDXEN, M::ADDR64, M::FORMAT, M::DA, M::R128, M::A16, M::D16,
    M::LWE, M::DMASK, M::DIM, M::DONE, M::VM,
];

impl Part {
    /// In the order in which they are taken away.
    pub fn all() -> impl Iterator<Item = Self> {
        let rest = MODIFIERS.map(Self::Modifier).into_iter().chain(Slot::SOURCES.map(Self::Constant));
        Slot::ALL.map(Self::Registers).into_iter().chain([Self::Number]).chain(rest).chain([Self::Literal])
    }
}

impl Sample {
    pub fn draw(row: &'static Row, form: Form, target: Target, round: u64, rng: &mut Rng) -> Self {
        let mut inst = random::instruction(row, form, target, rng);
        if round % 4 != 3 {
            tidy(&mut inst);
        }
        // A float has other bits at each width, so every fourth round has one in the first source.
        let takes_float = row.encoding.is_valu() && row.ty(Slot::Src0).is_float();
        let has_float = round % 4 == 2 && takes_float && matches!(form, Form::Plain | Form::Vop3);
        if has_float {
            (inst[Slot::Src0], inst.literal) = (Operand::Literal, STAND_IN);
        }
        let float = ["1.5", "0.1", "3e2", "0x1.8p-3", "2.5s", "1.0", "0.0", "0.15915494"][rng.usize(..8)];
        let is_unmarked =
            round % 8 >= 4 && inst.constant(Slot::Src0).is_some() && (inst.has(M::ABS) || inst.has(M::NEG));
        Self { inst, float: has_float.then_some(float), is_unmarked }
    }

    /// In CLRX's syntax, with no value for any unused field.
    pub fn text(&self, target: Target) -> String {
        let text = self.inst.display(target).replace(" dst=0x0", "");
        let text = if self.is_unmarked { text.replace(" vop3", "") } else { text };
        self.float.map_or(text.clone(), |float| text.replace(&format!("{STAND_IN:#x}"), float))
    }

    /// With the plainest value in place of `part`.
    pub fn without(mut self, part: Part, target: Target) -> Self {
        let inst = &mut self.inst;
        match part {
            Part::Registers(slot) if inst[slot].regs().is_some() => {
                inst[slot] = plain_operand(inst, slot, target);
                if inst.form == Form::Scattered && slot == Slot::ADDRESS {
                    inst.form = Form::Plain;
                }
            }
            Part::Constant(slot) if !matches!(inst[slot], Operand::None | Operand::Literal) => {
                inst[slot] = plain_operand(inst, slot, target)
            }
            Part::Registers(_) | Part::Constant(_) => {}
            Part::Number => inst.imm = 0,
            Part::Modifier(modifier) => inst.modifiers.set(modifier, plain_value(inst, modifier)),
            Part::Literal if ALWAYS_LITERAL.iter().any(|it| inst.row.is(*it)) => {}
            Part::Literal => {
                for slot in Slot::SOURCES {
                    if inst[slot] == Operand::Literal {
                        inst[slot] = plain_operand(inst, slot, target);
                    }
                }
            }
        }
        self.fitted(target)
    }

    /// With `part` as `other` has it.
    pub fn with(mut self, part: Part, other: &Self, target: Target) -> Self {
        let (inst, from) = (&mut self.inst, &other.inst);
        match part {
            Part::Registers(slot) | Part::Constant(slot) => {
                inst[slot] = from[slot];
                if from.form == Form::Scattered && slot == Slot::ADDRESS {
                    (inst.form, inst.addresses) = (from.form, from.addresses);
                }
            }
            Part::Number => inst.imm = from.imm,
            Part::Modifier(modifier) => inst.modifiers.set(modifier, from.modifiers.get(modifier)),
            Part::Literal => {
                Slot::SOURCES.into_iter().filter(|it| from[*it] == Operand::Literal).for_each(|it| inst[it] = from[it]);
                (inst.literal, self.float) = (from.literal, other.float);
            }
        }
        self.fitted(target)
    }

    /// Gives the operands the widths that the row and the modifiers call for.
    fn fitted(mut self, target: Target) -> Self {
        let inst = &mut self.inst;
        for slot in Slot::ALL {
            let is_vector_memory = !matches!(inst.row.encoding, Encoding::Smem | Encoding::Exp);
            inst[slot] = match (inst[slot], inst.width(slot, target)) {
                (scattered, _) if inst.form == Form::Scattered && slot == Slot::ADDRESS => scattered,
                (Operand::Scalar(_) | Operand::Vector(_), 0) => Operand::None,
                (Operand::Scalar(regs), width) => Operand::scalar(regs.first, width),
                (Operand::Vector(regs), width) => Operand::vector(regs.first, width),
                (Operand::None, width @ 1..) if is_vector_memory && matches!(slot, Slot::Dst | Slot::ADDRESS) => {
                    Operand::vector(0, width)
                }
                (other, _) => other,
            };
        }
        self
    }
}

fn plain_operand(inst: &Inst, slot: Slot, target: Target) -> Operand {
    let (ty, width) = (inst.row.ty(slot), inst[slot].regs().map_or(inst.width(slot, target), |regs| regs.count));
    match ty {
        Type::Mask => Operand::scalar(sreg::VCC, width),
        _ if inst[slot].is_vector() || inst.row.encoding.is_valu() && ty != Type::Uniform => Operand::vector(0, width),
        _ => Operand::scalar(0, width),
    }
}

fn plain_value(inst: &Inst, modifier: M) -> u32 {
    match (modifier, inst.row.encoding, inst.form) {
        (M::DST_SEL | M::SRC0_SEL | M::SRC1_SEL, _, Form::Sdwa) => 6,
        (M::OP_SEL_HI, Encoding::Vop3p, _) => 7,
        (M::DMASK, Encoding::Mimg, _) if inst.row.name.ends_with("cmpswap") => 3,
        (M::FORMAT, Encoding::Mtbuf, _) | (M::DMASK, Encoding::Mimg, _) => 1,
        _ => 0,
    }
}

/// Makes the modifiers likelier to be legal, mostly by dropping those that mean nothing for the operands' types.
fn tidy(inst: &mut Inst) {
    let row = inst.row;
    if row.encoding == Encoding::Mimg && row.ty(Slot::DATA) != Type::Void {
        inst.modifiers.set(M::UNORM, 1);
    }
    if row.encoding == Encoding::Mimg && !inst.has(M::DMASK) {
        inst.modifiers.set(M::DMASK, 1);
    }
    let floats = (0..3).filter(|&index| row.ty(Slot::SOURCES[index]).is_float()).map(|index| 1 << index).sum::<u32>();
    let has_halves = row.types.iter().any(|ty| ty.is_half()) && inst.form == Form::Plain;
    let if_so = |condition: bool| if condition { u32::MAX } else { 0 };
    let kept = [
        (M::NEG, floats),
        (M::ABS, floats),
        (M::NEG_HI, floats),
        (M::SEXT, !floats),
        (M::OMOD, if_so(row.ty(Slot::Dst).is_float())),
        (M::CLAMP, if_so(floats != 0)),
        (M::OP_SEL, if_so(has_halves || row.is(Traits::MIXED))),
    ];
    for (modifier, mask) in kept {
        inst.modifiers.set(modifier, inst.modifiers.get(modifier) & mask);
    }
}
