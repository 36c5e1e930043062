//! Random instructions for any row, most of them legal.

use fastrand::Rng;
use lanesmith_gcn::{Encoding, Form, Generation, Inst, Operand, Row, Slot, Target, Type, decode, rows, sreg};

pub fn targets() -> impl Iterator<Item = Target> {
    Generation::ALL
        .map(|generation| Target::new(generation, false))
        .into_iter()
        .chain([Target::new(Generation::Gcn1_5, true)])
}

/// Every row that `target` decodes, in each of its forms.
pub fn forms(target: Target) -> impl Iterator<Item = (&'static Row, Form)> {
    let generation = target.generation;
    let rows = rows().filter(move |row| row.opcode(generation).is_some() && !row.is(lanesmith_gcn::Traits::PHANTOM));
    let forms = [Form::Plain, Form::Vop3, Form::Sdwa, Form::Dpp, Form::Dpp8, Form::Scattered];
    rows.flat_map(move |row| {
        forms.into_iter().filter(move |form| row.has_form(*form, generation)).map(move |form| (row, form))
    })
}

/// Takes its modifiers from random bits, so that any that the layout has may turn up, and then picks operands to suit.
pub fn instruction(row: &'static Row, form: Form, target: Target, rng: &mut Rng) -> Inst {
    let mut inst = Inst::new(row);
    inst.form = form;
    let mut code = inst.encode(target.generation).as_bytes().to_vec();
    code.resize(20, 0);
    code[0] |= if form == Form::Scattered { 2 << rng.u8(..2) } else { 0 };
    let same = |code: &[u8]| decode(code, target).ok().map(|it| it.0).filter(|it| it.row == row && it.form == form);
    for _ in 0..1 << rng.u32(..7) {
        let (byte, bit) = (rng.usize(..8), 1 << rng.u8(..8));
        code[byte] ^= bit;
        code[byte] ^= if same(&code).is_some() { 0 } else { bit };
    }
    let decoded = same(&code).expect("a row decodes as itself");
    (inst.modifiers, inst.imm) = (decoded.modifiers, decoded.imm);
    inst.literal = [rng.u32(..), rng.u32(..0x1_0000), rng.u32(..80)][rng.usize(..3)];
    for slot in Slot::ALL {
        inst[slot] = operand(&decoded, slot, target, rng);
    }
    if let Some(regs) = inst[Slot::ADDRESS].regs().filter(|_| form == Form::Scattered) {
        rng.fill(&mut inst.addresses[..usize::from(regs.count - 1)]);
    }
    inst
}

fn operand(decoded: &Inst, slot: Slot, target: Target, rng: &mut Rng) -> Operand {
    let (row, generation) = (decoded.row, target.generation);
    let width = decoded[slot].regs().map_or(row.ty(slot).width(target.mask_width()), |regs| regs.count);
    let is_source = !matches!(slot, Slot::Dst | Slot::Sdst) && row.ty(slot) != Type::Mask;
    let takes_constants = is_source
        && (row.encoding.is_valu() || matches!(row.encoding, Encoding::Sop1 | Encoding::Sop2 | Encoding::Sopc));
    let is_fixed = row.ty(slot) == Type::Mask && !matches!(row.encoding, Encoding::Vop3) && decoded.form != Form::Vop3;
    let vector = Operand::vector(rng.u8(..=255 - width), width);
    match (decoded[slot], rng.u8(..8)) {
        (Operand::None | Operand::Literal, _) => decoded[slot],
        _ if is_fixed => decoded[slot],
        (_, 0) if takes_constants => Operand::from_code(
            [rng.u16(128..=208), rng.u16(240..248), rng.u16(251..254), 255][rng.usize(..4)],
            width,
            generation,
        ),
        (_, 1) if takes_constants => scalar(width, generation, rng),
        _ if takes_constants && row.encoding.is_valu() && row.ty(slot) != Type::Uniform => vector,
        (Operand::Vector(_), _) if !takes_constants => vector,
        _ => scalar(width, generation, rng),
    }
}

fn scalar(width: u8, generation: Generation, rng: &mut Rng) -> Operand {
    let first = match rng.u8(..12) {
        0 if width <= 2 => sreg::VCC,
        1 if width <= 2 => sreg::EXEC,
        2 if width == 1 => sreg::M0,
        3 if width <= 8 => sreg::ttmp(generation),
        _ => rng.u8(..=generation.sgprs() - width) / width.min(4) * width.min(4),
    };
    Operand::scalar(first, width)
}
