//! Sources: registers, or constants that are inline where they can be and a literal where not.

use super::digits::DIGIT_VALUES;
use super::{Literal, Result, Statement};
use crate::fixup::Sign;
use crate::float::{self, Precision};
use crate::{
    Encoding, Fixup, Generation, InlineFloat, Modifier as M, Need, Operand, Register, Slot, Special, Type, Value,
};

/// A constant as it was written.
enum Constant {
    Integer(Value),
    Float(u32, Precision),
}

impl Statement<'_> {
    #[inline]
    pub(super) fn source(&mut self, slot: Slot) -> Result {
        if !self.register_source(slot)? {
            self.constant_source(slot)?;
        }
        Ok(())
    }

    /// Takes the source if it is no constant.
    #[inline]
    pub(super) fn register_source(&mut self, slot: Slot) -> Result<bool> {
        let (start, in_vector_alu) = (self.at, self.out.inst.row.encoding.is_valu());
        if matches!(self.byte(start), b'0'..=b'9' | b'-') {
            return Ok(false);
        }
        self.bank = (!in_vector_alu).then_some(false);
        match self.register()? {
            Some(register) if register.operand.is_vector() && !in_vector_alu => {
                self.at = start;
                return Err(self.expected("a scalar register or a constant"));
            }
            Some(register) => self.put(slot, register),
            None => match self.special(in_vector_alu && slot == Slot::Src0) {
                Some(special) => self.out.inst[slot] = Operand::Special(special),
                None => return Ok(false),
            },
        }
        Ok(true)
    }

    fn special(&mut self, reads_lds: bool) -> Option<Special> {
        let start = self.at;
        if !self.byte(start).is_ascii_alphabetic() {
            return None;
        }
        let word = self.word();
        let name = match word.without(&["src_"]) {
            b"lds_direct" => b"lds",
            name => name,
        };
        let found = Special::all(self.target.generation)
            .find(|it| it.1.as_bytes() == name && (reads_lds || it.0 != Special::LdsDirect));
        if found.is_none() {
            self.at = start;
        }
        Some(found?.0)
    }

    /// Returns whether it is written as a float of the operand's own precision.
    pub(super) fn constant_source(&mut self, slot: Slot) -> Result<bool> {
        let start = self.skip_spaces();
        let (forced, precision) = (self.eat_call("lit"), self.precision(slot));
        let constant = self.constant(precision, Need::Number)?;
        if forced {
            self.expect(b')')?;
        }
        match self.inline(&constant, precision) {
            Some(operand) if !forced => self.out.inst[slot] = operand,
            _ => self.use_literal(slot, &constant, forced, start)?,
        }
        Ok(matches!(constant, Constant::Float(_, written) if written == precision))
    }

    /// Applies `abs` and `neg` to the constant in the first source, so that it needs no modifier.
    #[cold]
    pub(super) fn fold_signs(&mut self) {
        let (inst, ty) = (self.out.inst, self.out.inst.row.ty(Slot::Src0));
        let (written, forced) = match self.literal {
            None => (0, false),
            Some(Literal { value: Value::Known(bits), forced }) => (bits as u32, forced),
            Some(_) => return,
        };
        let (bits, sign) = match (inst[Slot::Src0].constant(ty, written), ty) {
            // A literal is the high word of a double.
            (Some(bits), Type::F64) => ((bits >> 32) as u32, 1 << 31),
            (Some(bits), Type::F16) if written <= 0xffff => (bits as u32 & 0xffff, 1 << 15),
            (None, _) | (_, Type::F16) => return,
            (Some(bits), _) => (bits as u32, 1 << 31),
        };
        let sign_if = |modifier| if inst.has(modifier) { sign } else { 0 };
        let bits = bits & !sign_if(M::ABS) ^ sign_if(M::NEG);
        let literal = Literal { value: Value::Known(bits.into()), forced };
        let inline = match ty {
            Type::F64 if !forced => self.inline(&Constant::Float(bits, Precision::Double), Precision::Double),
            _ => self.inline_equal(literal, ty),
        };
        // A literal and a lane mask are two scalar values.
        if inline.is_none() && inst.row.ty(Slot::Src2) == Type::Mask && self.target.generation < Generation::Gcn1_5 {
            return;
        }
        (self.out.inst[Slot::Src0], self.literal) = inline.map_or((Operand::Literal, Some(literal)), |it| (it, None));
        [M::ABS, M::NEG].into_iter().for_each(|modifier| self.out.inst.modifiers.set(modifier, 0));
    }

    /// Reads an operand that is always the literal.
    pub(super) fn fixed_literal(&mut self, slot: Slot) -> Result {
        let start = self.skip_spaces();
        let constant = self.constant(self.precision(slot), Need::Number)?;
        self.use_literal(slot, &constant, true, start)
    }

    /// Reads the offset of a GCN 1.1 scalar load, which is a literal if it must be.
    pub(super) fn wide_offset(&mut self, short: Fixup) -> Result<Option<u32>> {
        let (start, forced) = (self.skip_spaces(), self.eat_call("lit"));
        let value = self.value(Need::Number)?;
        match value {
            _ if forced => self.expect(b')')?,
            Value::Known(offset @ 0..=0xff) => return Ok(Some(offset as u32)),
            Value::Known(_) => {}
            Value::Deferred(handle) => {
                self.out.fixups.push((handle, short));
                return Ok(Some(0));
            }
        }
        self.use_literal(Slot::OFFSET, &Constant::Integer(value), true, start).map(|()| None)
    }

    /// Reads what a register symbol stands for.
    pub(super) fn symbol_value(&mut self) -> Result<Register> {
        if let Some(register) = self.register()? {
            return Ok(register);
        }
        let start = self.at;
        let operand = match self.special(false) {
            Some(special) => Some(Operand::Special(special)),
            None => {
                self.constant(Precision::Single, Need::Now).map(|constant| self.inline(&constant, Precision::Single))?
            }
        };
        let operand =
            operand.ok_or_else(|| self.error(start..self.at, "a register symbol cannot stand for a literal"))?;
        Ok(Register { operand, variable: None })
    }

    /// How a float with no suffix is read.
    fn precision(&self, slot: Slot) -> Precision {
        let row = self.out.inst.row;
        match row.ty(slot) {
            Type::F16 | Type::F16x2 => Precision::Half,
            ty if ty.is_half() && row.ty(Slot::Src0) == Type::F16 => Precision::Half,
            ty if ty.width(0) == 2 && row.encoding.is_valu() && !self.buggy_fp_lit => Precision::Double,
            _ => Precision::Single,
        }
    }

    fn constant(&mut self, precision: Precision, need: Need) -> Result<Constant> {
        let escaped = self.eat(b'@');
        let start = self.skip_spaces();
        let Some(end) = self.float_end(start).filter(|_| !escaped) else {
            return self.value(need).map(Constant::Integer);
        };
        let (precision, suffix) = match self.byte(end) | 0x20 {
            b'h' => (Precision::Half, 1),
            b's' => (Precision::Single, 1),
            b'l' => (Precision::Double, 1),
            _ => (precision, 0),
        };
        self.at = end + suffix;
        let bits = std::str::from_utf8(&self.text[start..end]).ok().and_then(|text| float::parse(text, precision));
        bits.map(|bits| Constant::Float(bits, precision))
            .ok_or_else(|| self.error(start..self.at, format!("the number is too large for a {}", precision.name())))
    }

    /// Where the float at `start` ends, if there is one: a number with a point or an exponent.
    fn float_end(&self, start: usize) -> Option<usize> {
        let signed = |at: usize| at + usize::from(matches!(self.byte(at), b'-' | b'+'));
        let mut first = signed(start);
        let is_hex = self.byte(first) == b'0' && self.byte(first + 1) | 0x20 == b'x';
        first += if is_hex { 2 } else { 0 };
        let digits = |at| self.run(at, |byte| DIGIT_VALUES[usize::from(byte)] < if is_hex { 16 } else { 10 });
        let whole = digits(first);
        let has_point = self.byte(whole) == b'.';
        let end = if has_point { digits(whole + 1) } else { whole };
        if end - first == usize::from(has_point) {
            return None;
        }
        let exponent = signed(end + 1);
        let exponent_end = self.run(exponent, |byte| byte.is_ascii_digit());
        let has_exponent = self.byte(end) | 0x20 == if is_hex { b'p' } else { b'e' } && exponent_end > exponent;
        if has_exponent { Some(exponent_end) } else { has_point.then_some(end) }
    }

    /// The inline constant for an operand that reads floats at `precision`.
    fn inline(&self, constant: &Constant, precision: Precision) -> Option<Operand> {
        let (bits, written) = match *constant {
            Constant::Integer(Value::Known(value @ -16..=64)) => return Some(Operand::Int(value as i8)),
            Constant::Integer(_) => return None,
            Constant::Float(bits, written) => (bits, written),
        };
        let fits = if self.buggy_fp_lit {
            written == Precision::Single || written == Precision::Half && bits == 0
        } else {
            written == precision
        };
        let same = |float: &InlineFloat| match written {
            Precision::Half => bits == float.f16_bits().into(),
            Precision::Single => bits == float.f32_bits(),
            Precision::Double => u64::from(bits) == float.f64_bits() >> 32,
        };
        match bits {
            _ if !fits => None,
            0 => Some(Operand::Int(0)),
            _ => InlineFloat::all(self.target.generation).find(same).map(Operand::Float),
        }
    }

    fn use_literal(&mut self, slot: Slot, constant: &Constant, forced: bool, start: usize) -> Result {
        let value = match *constant {
            Constant::Float(bits, _) => Value::Known(bits.into()),
            Constant::Integer(Value::Known(value)) => {
                Value::Known(self.fit(value, Fixup::new(0, 32, Sign::Either), start)?.into())
            }
            Constant::Integer(deferred) => deferred,
        };
        // Operands may share a literal, but no assembler lets the lane of a short `v_writelane_b32` do so.
        let row = self.out.inst.row;
        let may_share = row.encoding != Encoding::Vop2 || row.ty(slot) != Type::Uniform;
        if self.literal.is_some_and(|earlier| earlier.value != value || !may_share) && self.inline_literal().is_err() {
            if let Some(operand) = self.inline_equal(Literal { value, forced }, self.out.inst.row.ty(slot)) {
                self.out.inst[slot] = operand;
                return Ok(());
            }
            let help =
                "integers from -16 to 64, and ±0.5, ±1.0, ±2.0 and ±4.0, need no literal if they are known by now";
            return Err(self.error_with_help(
                start..self.at,
                "an instruction has room for only one literal",
                Some(help.into()),
            ));
        }
        self.literal = Some(Literal { value, forced: forced || self.literal.is_some_and(|earlier| earlier.forced) });
        self.out.inst[slot] = Operand::Literal;
        Ok(())
    }

    /// Puts the literal into the instruction, if it is known.
    #[inline]
    pub(super) fn store_literal(&mut self) {
        if let Some(Literal { value: Value::Known(value), .. }) = self.literal {
            self.out.inst.literal = value as u32;
        }
    }

    /// Where `place` has no room for a literal: replaces one that has the bits of an inline constant, or refuses it.
    #[inline]
    pub(super) fn refuse_literal(&mut self, place: &str) -> Result {
        self.inline_literal().map_err(|slot| {
            let help = match self.literal {
                Some(Literal { value: Value::Deferred(_), .. }) => {
                    "a value that is not known by now always needs a literal"
                }
                _ => "move the value into a register first",
            };
            let message = format!("{place} has no room for a literal on {}", self.target.generation);
            self.error_with_help(self.span(slot), message, Some(help.into()))
        })
    }

    /// Replaces the literal, if there is one, by inline constants with its bits; or returns a source that has none.
    #[inline]
    fn inline_literal(&mut self) -> std::result::Result<(), Slot> {
        let Some(literal) = self.literal else { return Ok(()) };
        for slot in Slot::SOURCES {
            if self.out.inst[slot] == Operand::Literal {
                self.out.inst[slot] = self.inline_equal(literal, self.out.inst.row.ty(slot)).ok_or(slot)?;
            }
        }
        self.literal = None;
        Ok(())
    }

    fn inline_equal(&self, literal: Literal, ty: Type) -> Option<Operand> {
        let Literal { value: Value::Known(bits), forced: false } = literal else { return None };
        // Generations disagree on what an inline float is to a 16-bit integer or a packed operand.
        let floats =
            InlineFloat::all(self.target.generation).filter(|_| ty == Type::F16 || !ty.is_half()).map(Operand::Float);
        let wanted = Operand::Literal.constant(ty, bits as u32);
        Operand::is_inline(bits as u32)
            .then_some(Operand::Int(bits as i8))
            .into_iter()
            .chain(floats)
            .find(|inline| inline.constant(ty, 0) == wanted)
    }
}
