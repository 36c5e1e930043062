//! Memory instructions and exports, whose modifiers decide how wide their operands are.

use super::cursor::{Word, index_of};
use super::{Position, Result, Statement, VariableUse, vector};
use crate::Generation::*;
use crate::fixup::Sign;
use crate::inst::DIMENSIONS;
use crate::{
    Encoding, Fixup, Form, Modifier as M, Need, Operand, Register, Slot, Traits, Type, Value, flaw, layout, names, sreg,
};

/// The most registers that a GCN 1.5 image address has.
const LONGEST_ADDRESS: u8 = 13;

impl Statement<'_> {
    pub(super) fn memory(&mut self) -> Result {
        let (row, generation) = (self.out.inst.row, self.target.generation);
        match row.encoding {
            Encoding::Exp => self.export_target()?,
            Encoding::Mimg => self.out.inst.modifiers.set(M::DMASK, 1),
            Encoding::Mtbuf if generation < Gcn1_5 => self.out.inst.modifiers.set(M::FORMAT, 1),
            _ => {}
        }
        let omitted = self.omitted_operand();
        self.operands(omitted, Self::memory_operand)?;
        let mut offsets = 0;
        self.modifiers(|this, word| this.memory_modifier(word, &mut offsets))?;
        match row.encoding {
            Encoding::Exp => self.enable_exports()?,
            Encoding::Mimg => self.check_image()?,
            _ => self.check_flags()?,
        }
        // The scalar address comes first, as the width of the vector one depends on it.
        self.settle(Slot::BASE)?;
        self.settle(Slot::Src3)?;
        self.settle(Slot::ADDRESS)?;
        self.settle(Slot::DATA)?;
        if !row.returns_in_place() {
            self.settle(Slot::Dst)?;
        }
        if row.returns_in_place() {
            self.out.inst.return_in_place(self.target);
            let register = Register { operand: self.out.inst[Slot::Dst], variable: self.variable(Slot::DATA) };
            if !register.operand.is_none() {
                self.put(Slot::Dst, register);
            }
        }
        Ok(())
    }

    /// A buffer's address and a flat atomic operation's result can be left out.
    fn omitted_operand(&self) -> Option<Slot> {
        let row = self.out.inst.row;
        let optional = match row.encoding {
            Encoding::Mubuf | Encoding::Mtbuf => Slot::ADDRESS,
            Encoding::Flat | Encoding::Global if row.is(Traits::ATOMIC) => Slot::Dst,
            _ => return None,
        };
        let (mut depth, mut written) = (0_isize, 1);
        for byte in &self.text[self.at..] {
            match byte {
                b'[' | b'(' => depth += 1,
                b']' | b')' => depth -= 1,
                b',' if depth == 0 => written += 1,
                _ => {}
            }
        }
        (written + 1 == row.operands().len()).then_some(optional)
    }

    fn memory_operand(&mut self, slot: Slot) -> Result {
        use Encoding::*;
        let row = self.out.inst.row;
        match (row.encoding, slot) {
            (Smem, _) if row.ty(slot) == Type::Probe => self.immediate(Type::Probe),
            (Smem, Slot::OFFSET) => self.scalar_offset(),
            (Mubuf | Mtbuf, Slot::OFFSET) => self.source(slot),
            (Exp, _) | (Mubuf | Mtbuf | Scratch, Slot::ADDRESS) | (Scratch | Global, Slot::BASE)
                if self.eat_word("off") =>
            {
                Ok(())
            }
            (Mimg, Slot::ADDRESS) if self.target.generation >= Gcn1_5 && self.eat(b'[') => self.scattered_address(),
            (Ds | Exp, _) => self.register_operand(slot, true),
            (Smem, _) | (_, Slot::BASE | Slot::SAMPLER) => self.register_operand(slot, false),
            _ => self.register_operand(slot, true),
        }
    }

    fn offset_field(&self) -> Fixup {
        let (encoding, generation) = (self.out.inst.row.encoding, self.target.generation);
        let (bits, signed) = layout::offset_bits(encoding, generation);
        if self.out.inst.row.lacks_offset_sign(generation) {
            return Fixup::new(32, bits - 1, Sign::Unsigned);
        }
        let is_scalar = encoding == Encoding::Smem;
        let sign = match signed {
            false => Sign::Unsigned,
            true if generation >= Gcn1_5 => Sign::SignedOrPositive,
            // Listings show a negative scalar offset as its bits.
            true if is_scalar => Sign::Either,
            true => Sign::Signed,
        };
        Fixup::new(if is_scalar && generation >= Gcn1_2 { 32 } else { 0 }, bits, sign)
    }

    fn offset(&mut self) -> Result {
        let (field, start, value) = (self.offset_field(), self.skip_spaces(), self.value(Need::Number)?);
        // With no register CLRX truncates it, and so does the field.
        if matches!(value, Value::Known(..0))
            && self.out.inst.row.lacks_offset_sign(self.target.generation)
            && !self.out.inst[Slot::OFFSET].is_none()
        {
            return Err(self.error(start..self.at, flaw::NEGATIVE_OFFSET));
        }
        let bits = self.place(value, field, start)?;
        self.out.inst.imm = field.value(bits);
        Ok(())
    }

    fn scalar_offset(&mut self) -> Result {
        let (start, generation) = (self.at, self.target.generation);
        if !self.eat(b'@') && self.register()?.is_some() {
            self.at = start;
            self.register_operand(Slot::OFFSET, false)?;
            let inst = &self.out.inst;
            if generation == Gcn1_2 && inst[Slot::DATA].regs().is_some() && inst[Slot::OFFSET].code() != sreg::M0.into()
            {
                return Err(
                    self.error(start..self.at, "on GCN1.2, the only register that can offset a scalar store is `m0`")
                );
            }
            return Ok(());
        }
        if generation != Gcn1_1 {
            self.offset()?;
        } else if let Some(offset) = self.wide_offset(self.offset_field())? {
            self.out.inst.imm = offset as i32;
        }
        self.out.inst.modifiers.set(M::IMM, u32::from(generation < Gcn1_5 && self.literal.is_none()));
        Ok(())
    }

    /// The rest of `[v1, v[4:5], ...]`.
    fn scattered_address(&mut self) -> Result {
        let (start, mut count) = (self.at, 0);
        while count == 0 || self.eat(b',') {
            let Register { operand, variable } = self.register_of(true)?;
            for register in operand.regs().into_iter().flat_map(|regs| regs.range()) {
                let position = match count {
                    0 => Position::Slot(Slot::ADDRESS),
                    LONGEST_ADDRESS => return Err(self.error(start..self.at, "an address has at most 13 registers")),
                    _ => Position::Address(count - 1),
                };
                count += 1;
                match position {
                    Position::Slot(slot) => self.out.inst[slot] = Operand::vector(register as u8, 1),
                    Position::Address(index) => self.out.inst.addresses[usize::from(index)] = register as u8,
                }
                self.out.variables.extend(variable.map(|variable| VariableUse { variable, position }));
            }
        }
        if let Some(regs) = self.out.inst[Slot::ADDRESS].regs_mut().filter(|_| count > 1) {
            regs.count = count;
            self.out.inst.form = Form::Scattered;
        }
        self.expect(b']')
    }

    /// The names of the modifiers that the instruction may have, for suggestions.
    pub(super) fn modifier_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        let encoding = self.out.inst.row.encoding;
        let others: &[&str] = match encoding {
            Encoding::Ds if self.out.inst.row.is(Traits::TWO_OFFSETS) => &["offset0", "offset1"],
            Encoding::Mimg => &["dmask", "dim"],
            Encoding::Mtbuf => &["offset", "format"],
            _ if encoding.is_valu() => &vector::MODIFIER_NAMES,
            _ if names::flags(encoding).is_empty() => &[],
            _ => &["offset"],
        };
        names::flags(encoding).iter().map(|flag| flag.0).chain(others.iter().copied())
    }

    /// `offsets` has a bit for each offset that has been given.
    fn memory_modifier(&mut self, word: &Word, offsets: &mut u8) -> Result<bool> {
        use Encoding::*;
        let (row, generation) = (self.out.inst.row, self.target.generation);
        let two_offsets = row.is(Traits::TWO_OFFSETS);
        match (row.encoding, &**word) {
            (Ds, b"offset0" | b"offset1") if two_offsets => {
                self.offset_modifier(word, Some(word[6] - b'0'), offsets)?
            }
            (Ds | Mubuf | Mtbuf, b"offset") if !two_offsets => self.offset_modifier(word, None, offsets)?,
            (Flat | Scratch | Global, b"offset" | b"inst_offset") if generation >= Gcn1_4 => {
                self.offset_modifier(word, None, offsets)?
            }
            (Smem, b"offset") if generation >= Gcn1_4 => {
                if self.out.inst[Slot::OFFSET].is_none() {
                    return Err(
                        self.error(word.span.clone(), "`offset` can only add to an offset that is in a register")
                    );
                }
                self.offset_modifier(word, None, offsets)?;
                [M::IMM, M::SOE]
                    .into_iter()
                    .for_each(|flag| self.out.inst.modifiers.set(flag, generation.is_gfx9().into()));
            }
            (Mtbuf, b"format") if generation >= Gcn1_5 => self.set_number(M::FORMAT, word)?,
            (Mtbuf, b"format") => self.format(word)?,
            (Mimg, b"dmask") => self.set_number(M::DMASK, word)?,
            (Mimg, b"dim") if generation >= Gcn1_5 => {
                self.expect(b':')?;
                let dimension = self.choice("dimension", &DIMENSIONS.map(|it| it.0), &["sq_rsrc_img_"], 3)?;
                self.set(M::DIM, dimension, word);
            }
            _ => return self.memory_flag(word),
        }
        Ok(true)
    }

    fn memory_flag(&mut self, word: &Word) -> Result<bool> {
        let mut flags = names::flags(self.out.inst.row.encoding).iter();
        match flags.find(|flag| flag.0.as_bytes() == &**word && (flag.2..=flag.3).contains(&self.target.generation)) {
            Some(flag) => self.set_flag(flag.1, word).map(|()| true),
            None => Ok(false),
        }
    }

    /// Takes `:` and the whole offset, or one of a pair.
    fn offset_modifier(&mut self, word: &Word, half: Option<u8>, given: &mut u8) -> Result {
        let (index, pair_field) =
            (half.unwrap_or(0), half.map(|half| Fixup::new(8 * u32::from(half), 8, Sign::Unsigned)));
        if *given >> index & 1 != 0 {
            self.warn(word.span.clone(), "this overrides an earlier offset");
            let field = pair_field.unwrap_or(self.offset_field());
            self.out.fixups.retain(|fixup| fixup.1 != field);
        }
        *given |= 1 << index;
        self.expect(b':')?;
        let Some(field) = pair_field else { return self.offset() };
        let (offset, shift) = (self.field(field)? as i32, 8 * index);
        self.out.inst.imm = self.out.inst.imm & !(0xff << shift) | offset << shift;
        Ok(())
    }

    /// `:[data, number]`, where either may be left out.
    fn format(&mut self, word: &Word) -> Result {
        const NUMBER_PREFIX: &[&str] = &["buf_num_format_"];
        let earlier = self.out.inst.modifiers.get(M::FORMAT);
        let (mut data, mut number) = (earlier % 16, earlier / 16);
        self.expect(b':')?;
        self.expect(b'[')?;
        let start = self.at;
        if let Some(only) = index_of(self.word().without(NUMBER_PREFIX), &names::NUMBER_FORMATS) {
            number = only;
        } else {
            self.at = start;
            data = self.choice("data format", &names::DATA_FORMATS, &["buf_data_format_"], 4)?;
            if self.eat(b',') {
                number = self.choice("number format", &names::NUMBER_FORMATS, NUMBER_PREFIX, 3)?;
            }
        }
        self.set(M::FORMAT, data + 16 * number, word);
        self.expect(b']')
    }

    fn check_flags(&mut self) -> Result {
        self.refuse_literal_offset()?;
        let inst = &self.out.inst;
        if inst.has(M::ADDR64) && (inst.has(M::OFFEN) || inst.has(M::IDXEN)) {
            return Err(self.refuse("`addr64` cannot be combined with `offen` or `idxen`"));
        }
        if inst.has(M::LDS) && inst.has(M::TFE) {
            return Err(self.refuse("`lds` cannot be combined with `tfe`"));
        }
        if inst.has(M::LDS) {
            return self.refuse_flaw();
        }
        if inst.row.is(Traits::GDS_ONLY) && !inst.has(M::GDS) {
            return Err(self.refuse("this instruction needs the `gds` modifier"));
        }
        if inst.row.encoding == Encoding::Mtbuf && self.target.generation >= Gcn1_5 && !self.given.has(M::FORMAT) {
            self.warn(self.mnemonic.clone(), "without `format:N` this gets format 0, which is invalid");
        }
        Ok(())
    }

    fn refuse_literal_offset(&mut self) -> Result {
        if self.out.inst.row.encoding == Encoding::Smem { Ok(()) } else { self.refuse_literal("a buffer instruction") }
    }

    fn check_image(&mut self) -> Result {
        let inst = &self.out.inst;
        if !inst.has(M::DMASK) {
            Err(self.refuse("`dmask` must select at least one channel"))
        } else if self.target.generation >= Gcn1_5 && !self.given.has(M::DIM) {
            Err(self.refuse("from GCN1.5, an image instruction needs a `dim` modifier, such as `dim:2d`"))
        } else if inst.row.ty(Slot::DATA) != Type::Void && !inst.has(M::UNORM) {
            Err(self.refuse("an image store or atomic operation needs the `unorm` modifier"))
        } else {
            self.refuse_flaw()
        }
    }

    /// Notes which operands are not `off`. With `compr`, one register holds each pair, so naming its first half exports both.
    fn enable_exports(&mut self) -> Result {
        for [low, high] in Slot::SOURCES.as_chunks().0.iter().copied() {
            let [first, second] =
                [low, high].map(|slot| Register { operand: self.out.inst[slot], variable: self.variable(slot) });
            match (first.operand, second.operand) {
                _ if !self.out.inst.has(M::COMPR) || first == second => {}
                (Operand::None, _) => {
                    let message = "with `compr`, a pair is exported whole, so its first half cannot be `off`";
                    return Err(self.error(self.span(low), message));
                }
                (_, Operand::None) => self.put(high, first),
                _ => {
                    return Err(
                        self.error(self.span(high), "with `compr`, this must be the same register as the one before")
                    );
                }
            }
        }
        for (index, slot) in Slot::SOURCES.into_iter().enumerate() {
            let enabled = !self.out.inst[slot].is_none();
            self.out.inst.modifiers.set_bit(M::ENABLE, index, enabled);
        }
        Ok(())
    }

    /// Checks an operand against the modifiers, and sets aside one that they turn off.
    #[inline(always)]
    fn settle(&mut self, slot: Slot) -> Result {
        let inst = &self.out.inst;
        if inst.row.ty(slot).width(1) == 0 {
            return Ok(());
        }
        match (inst[slot], inst.width(slot, self.target)) {
            (Operand::Vector(regs), width) if regs.count == width && inst.row.encoding != Encoding::Mimg => Ok(()),
            (_, width) => self.settle_any(slot, width),
        }
    }

    fn settle_any(&mut self, slot: Slot, width: u8) -> Result {
        let (inst, generation) = (&self.out.inst, self.target.generation);
        let row = inst.row;
        match (inst[slot], row.encoding, slot) {
            (Operand::None, _, Slot::Dst) if width > 0 => {
                Err(self.refuse("with `glc` the old value is returned, so a first operand must take it"))
            }
            (Operand::None, _, Slot::ADDRESS) if width > 0 => {
                Err(self.refuse("this addressing mode needs a vector address"))
            }
            (Operand::Vector(regs), Encoding::Mimg, Slot::ADDRESS) => self.check_image_address(regs.count, width),
            // CLRX takes four registers for any gather.
            (Operand::Vector(regs), Encoding::Mimg, Slot::Dst) if row.is(Traits::GATHER) && regs.count == 4 => Ok(()),
            (Operand::Vector(_), Encoding::Scratch, Slot::ADDRESS) if width == 0 => {
                Err(self
                    .refuse("a scratch address is either a vector or a scalar register, and the other must be `off`"))
            }
            (Operand::Vector(regs), ..) if width == 0 => {
                self.check_registers(slot, inst.written_width(slot, generation))?;
                (self.out.inst[slot], self.out.inst.ignored[slot as usize]) = (Operand::None, regs.first.into());
                self.out.variables.retain(|it| it.position != Position::Slot(slot));
                Ok(())
            }
            _ => self.check_registers(slot, width),
        }
    }

    /// An address may be longer than the least that is needed, which is less with `a16`.
    fn check_image_address(&mut self, count: u8, needed: u8) -> Result {
        let inst = &self.out.inst;
        let least = match inst.has(M::A16) {
            true if self.target.generation >= Gcn1_5 => needed - inst.words_saved_by_a16(),
            true => needed.div_ceil(2),
            false => needed,
        };
        let most = match self.target.generation >= Gcn1_5 {
            true => LONGEST_ADDRESS,
            false => needed + if inst.row.is(Traits::DERIVATIVES) { 7 } else { 3 },
        };
        if (least..=most).contains(&count) || count == most.next_power_of_two() {
            return Ok(());
        }
        Err(self.error(self.span(Slot::ADDRESS), format!("expected {least} to {most} vector registers, found {count}")))
    }
}
