//! From bytes to an instruction.

use std::fmt;

use crate::Generation::{self, *};
use crate::layout::{self, Codec, Field};
use crate::starts::Starts;
use crate::{Encoding, Form, Inst, Modifier, Operand, Row, Slot, Target, Type, sreg, table};

/// Why bytes are no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// The code ends inside it.
    Truncated,
    /// This first word belongs to no encoding.
    UnknownEncoding(u32),
    /// The generation has no such opcode in the encoding.
    UnknownOpcode(Encoding, u16),
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Truncated => f.write_str("the code ends inside an instruction"),
            Self::UnknownEncoding(word) => write!(f, "the word {word:#010x} is no instruction on this GPU"),
            Self::UnknownOpcode(encoding, opcode) => {
                write!(f, "this GPU has no {} instruction with opcode {opcode}", format!("{encoding:?}").to_uppercase())
            }
        }
    }
}

impl std::error::Error for DecodeError {}

/// The instruction at the start of `code`, and its length in bytes.
pub fn decode(code: &[u8], target: Target) -> Result<(Inst, usize), DecodeError> {
    let Decoded { inst, len, opcode } = decode_any(code, target)?;
    if inst.row.name.is_empty() { Err(DecodeError::UnknownOpcode(inst.row.encoding, opcode)) } else { Ok((inst, len)) }
}

pub(crate) struct Decoded {
    pub(crate) inst: Inst,
    pub(crate) len: usize,
    pub(crate) opcode: u16,
}

/// Like [`decode`], but gives an unknown opcode a nameless row.
pub(crate) fn decode_any(code: &[u8], target: Target) -> Result<Decoded, DecodeError> {
    let generation = target.generation;
    let word = |index: usize| {
        code.as_chunks().0.get(index).map(|word| u32::from_le_bytes(*word)).ok_or(DecodeError::Truncated)
    };
    let first = word(0)?;
    let encoding = encoding_of(first, generation).ok_or(DecodeError::UnknownEncoding(first))?;
    let header = layout::header(encoding, generation);
    let extension = extension(first, encoding, generation);
    let mut words = header.words + usize::from(extension.is_some());
    let bits = u64::from(first) | if words == 2 { u64::from(word(1)?) << 32 } else { 0 };

    let mut opcode = (first >> header.opcode_at & ((1 << header.opcode_bits) - 1)) as u16;
    if let Some(at) = layout::opcode_top(encoding, generation) {
        opcode |= ((bits >> at) as u16 & 1) << header.opcode_bits;
    }
    let (row, form) = find_row(encoding, opcode, extension, generation);
    let mut decoder = Decoder { inst: Inst { form, ..Inst::new(row) }, bits, target, has_literal: false };
    layout::fields(&mut decoder, generation);
    let Decoder { mut inst, has_literal, .. } = decoder;
    inst.return_in_place(target);
    if form == Form::Sdwa && encoding == Encoding::Vopc && generation >= Gcn1_4 {
        inst.modifiers.set(Modifier::DST_SEL, crate::names::DWORD);
    }

    if let Some(slot) = row.fixed_literal() {
        inst[slot] = Operand::Literal;
    }
    if has_literal || row.fixed_literal().is_some() {
        inst.literal = word(words)?;
        words += 1;
    }
    if let extra @ 1.. = first as usize >> 1 & 3
        && row.has_form(Form::Scattered, generation)
    {
        scatter(&mut inst, code.get(8..8 + 4 * extra).ok_or(DecodeError::Truncated)?);
        words += extra;
    }
    Ok(Decoded { inst, len: 4 * words, opcode })
}

/// Takes the further address registers of an image instruction.
fn scatter(inst: &mut Inst, addresses: &[u8]) {
    inst.form = Form::Scattered;
    inst.addresses[..addresses.len()].copy_from_slice(addresses);
    if let Operand::Vector(regs) = &mut inst[Slot::ADDRESS] {
        let most = addresses.len() as u8 + 1;
        regs.count = regs.count.clamp(most - 3, most);
    }
}

#[inline]
fn encoding_of(word: u32, generation: Generation) -> Option<Encoding> {
    use Encoding::*;
    match Starts::of(generation).encoding(word)? {
        Flat if generation >= Gcn1_4 => [Flat, Scratch, Global].get(word as usize >> 14 & 3).copied(),
        encoding => Some(encoding),
    }
}

/// The form that a short vector instruction's first source announces.
#[inline]
fn extension(word: u32, encoding: Encoding, generation: Generation) -> Option<Form> {
    match word & 0x1ff {
        _ if !matches!(encoding, Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc) || generation < Gcn1_2 => None,
        layout::SDWA => Some(Form::Sdwa),
        layout::DPP => Some(Form::Dpp),
        layout::DPP8 | layout::DPP8_FI if generation >= Gcn1_5 => Some(Form::Dpp8),
        _ => None,
    }
}

#[inline]
fn find_row(encoding: Encoding, opcode: u16, extension: Option<Form>, generation: Generation) -> (&'static Row, Form) {
    let form = extension.unwrap_or(Form::Plain);
    match table::by_opcode(generation, encoding, opcode) {
        Some(row) if form == Form::Plain || row.has_form(form, generation) => (row, form),
        None if encoding == Encoding::Vop3 => {
            promoted_row(opcode, generation).map_or((table::stand_in(encoding), form), |row| (row, Form::Vop3))
        }
        _ => (table::stand_in(encoding), form),
    }
}

/// The row of a short encoding whose long form has `opcode`.
fn promoted_row(opcode: u16, generation: Generation) -> Option<&'static Row> {
    [Encoding::Vopc, Encoding::Vop2, Encoding::Vop1, Encoding::Vintrp].into_iter().find_map(|short| {
        let row = table::by_opcode(generation, short, opcode.checked_sub(layout::vop3_base(short, generation))?)?;
        row.has_form(Form::Vop3, generation).then_some(row)
    })
}

struct Decoder {
    inst: Inst,
    bits: u64,
    target: Target,
    has_literal: bool,
}

impl Decoder {
    #[inline(always)]
    fn take(&self, at: u32, bits: u32) -> u32 {
        (self.bits >> at & ((1 << bits) - 1)) as u32
    }
}

impl Codec for Decoder {
    #[inline(always)]
    fn inst(&self) -> &Inst {
        &self.inst
    }

    #[inline(always)]
    fn operand(&mut self, slot: Slot, at: u32, field: Field) {
        let value = self.take(at, field.bits()) as u16;
        let width = self.inst.width(slot, self.target);
        self.has_literal |= matches!(field, Field::Source(_)) && value == Operand::LITERAL;
        self.inst[slot] = match field {
            Field::Optional(absent) if value == absent.into() || width == 0 => Operand::None,
            _ if width == 0 => {
                self.inst.ignored[slot as usize] = value;
                Operand::None
            }
            Field::Vector => Operand::vector(value as u8, width),
            Field::Aligned(alignment) => Operand::scalar(value as u8 * alignment as u8, width),
            Field::Inline(_) if value == Operand::LITERAL => Operand::Reserved(value as u8),
            _ => Operand::from_code(value, width, self.target.generation),
        };
    }

    #[inline(always)]
    fn part(&mut self, modifier: Modifier, from: u32, count: u32, at: u32) {
        let value = self.inst.modifiers.get(modifier) | self.take(at, count) << from;
        self.inst.modifiers.set(modifier, value);
    }

    #[inline(always)]
    fn imm(&mut self, at: u32, bits: u32, signed: bool) {
        let value = self.take(at, bits) as i32;
        self.inst.imm = if signed { value << (32 - bits) >> (32 - bits) } else { value };
    }

    #[inline(always)]
    fn switch(&mut self, at: u32, _implied: bool) -> bool {
        self.take(at, 1) != 0
    }

    #[inline(always)]
    fn constant(&mut self, _at: u32, _value: u32) {}

    #[inline(always)]
    fn vcc(&mut self, slot: Slot) {
        if self.inst.row.ty(slot) == Type::Mask {
            self.inst[slot] = Operand::scalar(sreg::VCC, self.target.mask_width());
        }
    }
}
