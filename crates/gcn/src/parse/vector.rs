//! The operands and modifiers of the vector ALU.

use super::cursor::{Word, index_of};
use super::form::Requests;
use super::{Result, Statement};
use crate::{Encoding, Generation, Modifier as M, Slot, Traits, Type, names, sreg};

/// For suggestions.
#[rustfmt::skip]
pub(super) const MODIFIER_NAMES: [&str; 26] = [
    "clamp", "mul", "div", "omod", "abs", "neg", "neg_lo", "neg_hi", "sext", "op_sel", "op_sel_hi", "vop3", "dst_sel",
    "dst_unused", "src0_sel", "src1_sel", "quad_perm", "row_shl", "row_shr", "row_ror", "row_mirror", "row_half_mirror",
    "row_bcast", "row_mask", "bank_mask", "bound_ctrl",
];

impl Statement<'_> {
    pub(super) fn vector(&mut self) -> Result {
        let row = self.out.inst.row;
        self.operands(None, Self::vector_operand)?;
        let mut requests = Requests::default();
        if self.peek().is_some() {
            // What is written around an operand adds to what a list says of it.
            let written = self.out.inst.modifiers;
            self.modifiers(|this, word| this.vector_modifier(word, &mut requests))?;
            self.out.inst.modifiers.add(written);
        }
        if row.encoding == Encoding::Vop3p && !self.given.has(M::OP_SEL_HI) {
            if row.is(Traits::MIXED) {
                self.warn(
                    self.mnemonic.clone(),
                    "without `op_sel_hi` the sources are read as singles; CLRX reads halves",
                );
            } else {
                self.out.inst.modifiers.set(M::OP_SEL_HI, 7);
            }
        }
        self.choose_form(requests)?;
        self.check_constant_bus()
    }

    #[inline(always)]
    fn vector_operand(&mut self, slot: Slot) -> Result {
        let (row, ty) = (self.out.inst.row, self.out.inst.row.ty(slot));
        // Most operands are vector registers of the right width, or one scalar register as a source.
        if let Some((operand, end)) = self.plain_register()
            && !matches!(ty, Type::Mask | Type::Uniform)
            && operand.regs().is_some_and(|regs| regs.count == ty.width(0))
            && (operand.is_vector() || slot != Slot::Dst && ty.width(0) == 1)
            && row.fixed_literal().is_none()
            && !row.has_padded_source(slot)
        {
            (self.out.inst[slot], self.at) = (operand, end);
            return Ok(());
        }
        self.any_vector_operand(slot)
    }

    #[inline(never)]
    fn any_vector_operand(&mut self, slot: Slot) -> Result {
        let row = self.out.inst.row;
        let ty = row.ty(slot);
        match (slot, ty) {
            (_, Type::Attribute | Type::Parameter) => return self.immediate(ty),
            (_, Type::Mask) | (Slot::Dst, Type::Uniform) => self.register_operand(slot, false)?,
            (Slot::Dst, _) => self.register_operand(slot, true)?,
            _ if row.fixed_literal() == Some(slot) => return self.fixed_literal(slot),
            _ if self.register_source(slot)? => {}
            _ => self.modified_source(slot)?,
        }
        self.end_span(slot);
        let is_vector = self.out.inst[slot].is_vector();
        if row.has_padded_source(slot)
            && let Some(regs) = self.out.inst[slot].regs_mut()
        {
            self.beyond_clrx |= regs.count == 1 && (is_vector || ![sreg::M0, sreg::NULL].contains(&regs.first));
            regs.count -= u8::from(regs.count == 2);
        }
        self.check_registers(slot, ty.width(self.target.mask_width()))
    }

    /// A source that may stand inside `sext()`, `-` or `neg()`, and `abs()` or bars, in that order.
    fn modified_source(&mut self, slot: Slot) -> Result {
        let (start, index) = (self.at, slot as usize - Slot::Src0 as usize);
        if self.byte(start).is_ascii_digit() {
            return self.constant_source(slot).map(drop);
        }
        let sext = self.eat_call("sext");
        let before_minus = self.at;
        let neg_call = self.eat_call("neg");
        let mut minus = !neg_call && self.eat(b'-');
        let abs_call = self.eat_call("abs");
        let bars = !abs_call && self.eat(b'|');

        // The closing bar must not be taken for an operator.
        let whole = self.text;
        if bars && let Some(length) = whole[self.at..].iter().position(|byte| *byte == b'|') {
            self.text = &whole[..self.at + length];
        }
        let decorated = sext || neg_call || minus || abs_call || bars;
        let is_constant = !(decorated && self.register_source(slot)?);
        let mut is_float = false;
        if is_constant {
            if minus && !abs_call && !bars {
                (self.at, minus) = (before_minus, false);
            }
            is_float = self.constant_source(slot)?;
        }
        self.text = whole;

        for (open, close) in [(bars, b'|'), (abs_call, b')'), (neg_call, b')'), (sext, b')')] {
            if open {
                self.expect(close)?;
            }
        }
        // A mixed instruction keeps the absolute values where a packed one negates high halves.
        let abs = if self.out.inst.row.is(Traits::MIXED) { M::NEG_HI } else { M::ABS };
        for (present, modifier) in [(sext, M::SEXT), (neg_call || minus, M::NEG), (abs_call || bars, abs)] {
            self.out.inst.modifiers.set_bit(modifier, index, present);
        }
        if is_constant && (sext || neg_call || abs_call || bars) {
            self.beyond_clrx = true;
            // An integer is no double, but stands for its low bits if it is inline and its high bits if not.
            self.foldable |= index == 0 && (is_float || self.out.inst.row.ty(slot) != Type::F64);
            if let Some(flaw) = self.out.inst.constant_flaw(index) {
                return Err(self.error(start..self.at, flaw));
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn vector_modifier(&mut self, word: &Word, requests: &mut Requests) -> Result<bool> {
        let row = self.out.inst.row;
        let (packed, sources) = (row.encoding == Encoding::Vop3p, row.sources());
        match &**word {
            b"clamp" => self.set_flag(M::CLAMP, word)?,
            b"high" if row.interpolates() => self.set_flag(M::HIGH, word)?,
            b"vop3" => requests.vop3 = self.switch()?,
            b"sdwa" => requests.sdwa = self.switch()?,
            b"dpp" => requests.dpp = self.switch()?,
            b"mul" | b"div" if !packed => self.scale(word)?,
            b"omod" if !packed => self.set_number(M::OMOD, word)?,
            b"abs" if !packed && sources > 0 => self.set_bits(M::ABS, [sources; 2], word).map(drop)?,
            b"sext" if sources > 0 => self.set_bits(M::SEXT, [sources; 2], word).map(drop)?,
            b"neg" if sources > 0 => self.set_bits(M::NEG, [sources; 2], word).map(drop)?,
            b"neg_lo" if packed => self.set_bits(M::NEG, [sources; 2], word).map(drop)?,
            b"neg_hi" if packed => self.set_bits(M::NEG_HI, [sources; 2], word).map(drop)?,
            b"op_sel_hi" if packed => {
                // As in LLVM, an entry for a missing third source counts as 1.
                let has_spare = self.set_bits(M::OP_SEL_HI, [sources, 3], word)? > sources;
                self.out.inst.modifiers.set_bit(M::OP_SEL_HI, 2, has_spare);
            }
            b"op_sel" if packed => self.set_bits(M::OP_SEL, [sources; 2], word).map(drop)?,
            b"op_sel" if sources > 0 && self.target.generation >= Generation::Gcn1_4 => self.op_sel(word)?,
            _ => return Ok(self.sdwa_modifier(word)? || self.dpp_modifier(word, requests)?),
        }
        Ok(true)
    }

    pub(super) fn set_flag(&mut self, modifier: M, word: &Word) -> Result {
        let on = self.switch()?;
        self.set(modifier, on.into(), word);
        Ok(())
    }

    /// Takes `:` and a list of bits with one of `counts` entries, or a number. Returns how many bits it has.
    fn set_bits(&mut self, modifier: M, counts: [usize; 2], word: &Word) -> Result<usize> {
        self.expect(b':')?;
        let (bits, count) = if self.peek() == Some(b'[') {
            self.list(1, counts)?
        } else {
            (self.unsigned(counts[0] as u32)?, counts[0])
        };
        self.set(modifier, bits, word);
        Ok(count)
    }

    /// The last bit that is written belongs to the destination, however many sources there are.
    fn op_sel(&mut self, word: &Word) -> Result {
        let row = self.out.inst.row;
        let counts = if row.interpolates() { [4, row.sources() + 1] } else { [row.sources() + 1; 2] };
        let last = self.set_bits(M::OP_SEL, counts, word)? - 1;
        let bits = self.out.inst.modifiers.get(M::OP_SEL);
        self.out.inst.modifiers.set(M::OP_SEL, bits & !(1 << last) | (bits >> last) << 3);
        Ok(())
    }

    fn scale(&mut self, word: &Word) -> Result {
        self.expect(b':')?;
        let scale = match (&**word, self.known()?) {
            (_, 1) => 0,
            (b"mul", 2) => 1,
            (b"mul", 4) => 2,
            (b"div", 2) => 3,
            _ => {
                return Err(
                    self.error(word.span.start..self.at, "a result can be scaled only by `mul:2`, `mul:4` or `div:2`")
                );
            }
        };
        self.set(M::OMOD, scale, word);
        Ok(())
    }

    fn sdwa_modifier(&mut self, word: &Word) -> Result<bool> {
        let row = self.out.inst.row;
        let has_result =
            row.sources() > 0 && (row.encoding != Encoding::Vopc || self.target.generation < Generation::Gcn1_4);
        let modifier = match &**word {
            b"dst_sel" if has_result => M::DST_SEL,
            b"dst_unused" | b"dst_un" if has_result => M::DST_UNUSED,
            b"src0_sel" if row.sources() > 0 => M::SRC0_SEL,
            b"src1_sel" if row.sources() > 1 => M::SRC1_SEL,
            _ => return Ok(false),
        };
        self.expect(b':')?;
        let value = match modifier {
            M::DST_UNUSED => self.choice("treatment of unused bits", &names::UNUSED_BITS[..3], &["unused_"], 2)?,
            _ => self.selection()?,
        };
        self.set(modifier, value, word);
        Ok(true)
    }

    /// `byte1`, which may also be written `byte_1` or `b1`, and the like.
    fn selection(&mut self) -> Result<u32> {
        if self.eat(b'@') {
            return self.unsigned(3);
        }
        let word = self.word();
        match word.split_last() {
            Some((digit @ b'0'..=b'3', b"b" | b"byte" | b"byte_")) => Ok(u32::from(digit - b'0')),
            Some((digit @ b'0'..=b'1', b"w" | b"word" | b"word_")) => Ok(4 + u32::from(digit - b'0')),
            _ => index_of(&word, &names::SELECTS[..7])
                .ok_or_else(|| self.unknown("selection", &word, &names::SELECTS[..7])),
        }
    }

    fn dpp_modifier(&mut self, word: &Word, requests: &mut Requests) -> Result<bool> {
        let navi = self.target.generation >= Generation::Gcn1_5;
        match &**word {
            b"row_mask" => self.set_number(M::ROW_MASK, word)?,
            b"bank_mask" => self.set_number(M::BANK_MASK, word)?,
            b"fi" if navi => self.set_flag(M::FI, word)?,
            b"bound_ctrl" => {
                // Both `:0` and `:1` turn it on, as in LLVM, so a parameter comes after a second colon.
                if self.eat(b':') && !(self.eat(b'0') || self.eat(b'1')) {
                    return Err(self.expected("`0` or `1`"));
                }
                self.set_flag(M::BOUND_CTRL, word)?;
            }
            _ => {
                let Some(control) = self.shuffle(word)? else { return Ok(false) };
                self.set(M::SHUFFLE, control, word);
                *(if **word == *b"dpp8" { &mut requests.dpp8 } else { &mut requests.dpp }) = true;
            }
        }
        Ok(true)
    }

    fn shuffle(&mut self, word: &Word) -> Result<Option<u32>> {
        let generation = self.target.generation;
        if let Some((name, control)) = names::fixed_shuffles(generation).iter().find(|it| it.0.as_bytes() == &**word) {
            if name.starts_with("wave") && self.eat(b':') && !self.eat(b'1') {
                return Err(self.expected("`1`, the only distance that a whole wave moves"));
            }
            return Ok(Some(*control));
        }
        let by_amount = names::ROW_SHUFFLES
            .iter()
            .find(|it| it.0.as_bytes() == &**word && generation.max(Generation::Gcn1_2) >= it.3);
        let is_known = match &**word {
            b"quad_perm" | b"dppctrl" => true,
            b"dpp8" => generation >= Generation::Gcn1_5,
            b"row_bcast" => generation < Generation::Gcn1_5,
            _ => by_amount.is_some(),
        };
        if !is_known {
            return Ok(None);
        }
        self.expect(b':')?;
        let control = match (&**word, by_amount) {
            (_, Some(&(_, control, least, _))) => {
                Some(self.unsigned(4)?).filter(|amount| *amount >= least).map(|amount| control | amount)
            }
            (b"quad_perm", _) => Some(self.list(2, [4; 2])?.0),
            (b"dpp8", _) => Some(self.list(3, [8; 2])?.0),
            (b"dppctrl", _) => Some(self.unsigned(9)?),
            _ => self
                .known()
                .map(|lane| [15, 31].iter().position(|known| *known == lane).map(|index| 0x142 + index as u32))?,
        };
        let advice =
            if by_amount.is_some() { "a row moves by 1 to 15 lanes" } else { "the lane to broadcast is 15 or 31" };
        control.map(Some).ok_or_else(|| self.error(word.span.start..self.at, advice))
    }
}
