//! From an instruction to bytes.

use crate::layout::{self, Codec, Field};
use crate::{Encoding, Form, Generation, Inst, Modifier, Operand, Slot};

/// `s_nop 0`, the same in every generation.
pub const NOP: u32 = 0xbf80_0000;

/// The bytes of one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Code {
    bytes: [u8; 20],
    len: u8,
}

impl Code {
    /// Four to twenty of them.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len.into()]
    }

    #[inline]
    fn push(&mut self, word: [u8; 4]) {
        self.bytes[self.len.into()..][..4].copy_from_slice(&word);
        self.len += 4;
    }
}

struct Encoder<'a> {
    inst: &'a Inst,
    bits: u64,
    has_literal: bool,
}

impl Encoder<'_> {
    #[inline(always)]
    fn put(&mut self, value: u32, at: u32, bits: u32) {
        self.bits |= (u64::from(value) & ((1 << bits) - 1)) << at;
    }
}

impl Codec for Encoder<'_> {
    #[inline(always)]
    fn inst(&self) -> &Inst {
        self.inst
    }

    #[inline(always)]
    fn operand(&mut self, slot: Slot, at: u32, field: Field) {
        let value = match (self.inst[slot], field) {
            (Operand::None, Field::Optional(absent)) => absent.into(),
            (Operand::None, _) => self.inst.ignored[slot as usize].into(),
            (operand, Field::Aligned(alignment)) => u32::from(operand.code()) / alignment,
            (operand, _) => operand.code().into(),
        };
        self.has_literal |= matches!(field, Field::Source(_)) && value == Operand::LITERAL.into();
        self.put(value, at, field.bits());
    }

    #[inline(always)]
    fn part(&mut self, modifier: Modifier, from: u32, count: u32, at: u32) {
        self.put(self.inst.modifiers.get(modifier) >> from, at, count);
    }

    #[inline(always)]
    fn imm(&mut self, at: u32, bits: u32, _signed: bool) {
        self.put(self.inst.imm as u32, at, bits);
    }

    #[inline(always)]
    fn switch(&mut self, at: u32, implied: bool) -> bool {
        self.put(implied.into(), at, 1);
        implied
    }

    #[inline(always)]
    fn constant(&mut self, at: u32, value: u32) {
        self.put(value, at, 32);
    }

    #[inline(always)]
    fn vcc(&mut self, _: Slot) {}
}

impl Inst {
    /// The bytes of an instruction that was parsed or decoded for `generation`.
    pub fn encode(&self, generation: Generation) -> Code {
        let (mut encoding, mut opcode) = (self.row.encoding, self.row.opcodes[generation as usize]);
        if self.form == Form::Vop3 {
            (encoding, opcode) = (Encoding::Vop3, opcode.wrapping_add(layout::vop3_base(encoding, generation)));
        }
        let header = layout::header(encoding, generation);
        let mut encoder =
            Encoder { inst: self, bits: header.prefix.into(), has_literal: self.row.fixed_literal().is_some() };
        encoder.put(opcode.into(), header.opcode_at, header.opcode_bits);
        if let Some(at) = layout::opcode_top(encoding, generation) {
            encoder.put(u32::from(opcode) >> header.opcode_bits, at, 1);
        }
        layout::fields(&mut encoder, generation);

        let address_words = match self[Slot::ADDRESS] {
            Operand::Vector(regs) if self.form == Form::Scattered => usize::from(regs.count - 1).div_ceil(4),
            _ => 0,
        };
        let extended = matches!(self.form, Form::Sdwa | Form::Dpp | Form::Dpp8);
        let mut code = Code { len: 4 * (header.words as u8 + u8::from(extended)), ..Code::default() };
        code.bytes[..8].copy_from_slice(&(encoder.bits | (address_words as u64) << 1).to_le_bytes());
        self.addresses.as_chunks().0.iter().take(address_words).for_each(|word| code.push(*word));
        if encoder.has_literal {
            code.push(self.literal.to_le_bytes());
        }
        code
    }
}
