//! The vector ALU: the modifiers on the way in and on the way out, around the tables in the modules below.

mod divide;
mod float;
mod floats;
mod integer;
mod lanes;
mod packed;

use lanesmith_gcn::{Encoding, Form, Generation, Gpu, Modifier, Sdwa, Select, Slot, Traits, Type, Unused};
use lanesmith_ir::{FloatOp, Value, Wide};

use self::floats::Floats;
use super::{Lifted, Lifter, UNKNOWN, bits};
use crate::mode::Mode;

/// What a table gives.
struct Outcome {
    value: Wide,
    /// A truth value for the scalar destination.
    carry: Option<Value>,
}

impl<T: Into<Wide>> From<T> for Outcome {
    fn from(value: T) -> Self {
        Self { value: value.into(), carry: None }
    }
}

impl Lifter<'_> {
    pub(super) fn vector(&self) -> Lifted {
        let b = self.b;
        if self.across_lanes()? {
            return Ok(());
        }
        let sdwa = match self.inst.form {
            Form::Sdwa => Some(Sdwa::new(self.inst.modifiers).ok_or("an SDWA field has a reserved value")?),
            _ => None,
        };
        let (first, enabled) = self.first_source()?;
        let mut sources = [first, self.read(Slot::Src1), self.read(self.third_slot())];
        for (index, source) in sources.iter_mut().enumerate() {
            *source = self.modify_source(index, *source, sdwa);
        }
        if self.inst.row.encoding == Encoding::Vopc {
            let mask = b.ballot(b.and(self.compare(sources).ok_or(UNKNOWN)?, enabled));
            self.write(Slot::Dst, mask);
            if self.inst.row.is(Traits::WRITES_EXEC) {
                self.new_exec.set(Some(self.lane_mask(mask)));
            }
            return Ok(());
        }
        if self.width(Slot::Dst) == 4 {
            self.write_words(Slot::Dst, &self.quad_sad_words(sources));
            return Ok(());
        }
        let outcome = self.compute(sources).ok_or(UNKNOWN)?;
        let result = self.place_result(self.modify_result(outcome.value), sdwa);
        let carry = outcome.carry.map(|carry| b.ballot(b.and(carry, enabled)));
        b.when(enabled, || match self.name.stem {
            "movreld" | "movrelsd" | "movrelsd_2" => {
                let offset = self.relative_offsets().1.unwrap_or(Value::ZERO);
                self.write_relative(self.inst[Slot::Dst].code() as u8, offset, result.lo);
            }
            _ => self.write(Slot::Dst, result),
        });
        if let Some(mask) = carry {
            self.write(Slot::Sdst, mask);
        }
        Ok(())
    }

    fn compute(&self, sources: [Wide; 3]) -> Option<Outcome> {
        let row = self.inst.row;
        let words = sources.map(|source| source.lo);
        if row.encoding == Encoding::Vop3p || self.name.stem.starts_with("pk_") || self.name.stem.starts_with("dot") {
            self.packed(words).map(Outcome::from)
        } else if self.name.stem.starts_with("cvt") {
            self.convert(sources).map(Outcome::from)
        } else if row.ty(Slot::Src0).is_float() {
            self.float(sources)
        } else {
            self.integer(words).map(Outcome::from).or_else(|| self.wide_integer(sources))
        }
    }

    fn compare(&self, [x, y, _]: [Wide; 3]) -> Option<Value> {
        match self.floats(self.inst.row.ty(Slot::Src0)) {
            Some(f) if self.name.stem.ends_with("_class") => Some(f.is_in_class(x, y.lo)),
            Some(f) => Some(f.compare(bits::relation(self.name.stem)?, x, y)),
            None => bits::compare(self.b, self.name, x, y),
        }
    }

    /// An accumulating instruction's destination is its third source.
    fn third_slot(&self) -> Slot {
        let row = self.inst.row;
        if row.is(Traits::TIED) && row.ty(Slot::Src2) == Type::Void { Slot::Dst } else { Slot::Src2 }
    }

    /// Applies the selection, then `abs`, then `neg`, and extends a half to a word.
    fn modify_source(&self, index: usize, mut value: Wide, sdwa: Option<Sdwa>) -> Wide {
        let (b, row) = (self.b, self.inst.row);
        let has = |modifier| self.inst.modifiers.bit(modifier, index);
        let slot = if index == 2 { self.third_slot() } else { Slot::SOURCES[index] };
        let ty = row.ty(slot);
        if row.is(Traits::MIXED) || matches!(ty, Type::Void | Type::Mask) {
            return value;
        }
        let is_pair = matches!(ty, Type::I16x2 | Type::U16x2 | Type::F16x2);
        if is_pair && row.encoding == Encoding::Vop3p {
            return self.packed_source(index, value.lo).into();
        }
        let is_half = ty.is_half() && !is_pair;
        if let Some((first, width)) = sdwa.and_then(|sdwa| span(*sdwa.src.get(index)?)) {
            value.lo = b.field(value.lo, first, width, has(Modifier::SEXT));
        } else if is_half && self.inst.modifiers.bit(Modifier::OP_SEL, if slot == Slot::Dst { 3 } else { index }) {
            value.lo = b.shr(value.lo, 16);
        }
        let (word, sign) = match ty {
            _ if self.width(slot) > 1 => (&mut value.hi, 1 << 31),
            _ if is_pair => (&mut value.lo, 0x8000_8000),
            _ => (&mut value.lo, if is_half { 0x8000 } else { 1u32 << 31 }),
        };
        if has(Modifier::ABS) {
            *word = b.and(*word, !sign);
        }
        if has(Modifier::NEG) {
            *word = b.xor(*word, sign);
        }
        if is_half { b.field(value.lo, 0, 16, ty == Type::I16).into() } else { value }
    }

    /// Applies the output multiplier and then `clamp` to a float. The tables saturate integers themselves.
    fn modify_result(&self, mut value: Wide) -> Wide {
        let Some(mut f) = self.floats(self.inst.row.ty(Slot::Dst)) else { return value };
        if self.is_unfused() {
            f = f.flushing();
        }
        let exponent = [0, 1, 2, -1][self.modifier(Modifier::OMOD) as usize];
        if exponent != 0 && f.policy.flush_result && !self.mode.has(Mode::IEEE) {
            // Adding zero makes a zero positive, as the multiplier does.
            value = f.nearest().add(f.mul(value, f.power(exponent)), 0.into());
        }
        if !self.inst.has(Modifier::CLAMP) {
            return value;
        }
        let clamped = f.exact().apply(FloatOp::Saturate, &[value]);
        if self.mode.has(Mode::DX10_CLAMP) { clamped } else { f.choose(f.is_nan(value), value, clamped) }
    }

    /// The unfused multiply-adds flush subnormals whatever the mode says.
    fn is_unfused(&self) -> bool {
        // Vega 12 has the fused mixed-precision instructions of GCN 1.4.1, under the older names.
        let is_fused_mix = self.inst.row.is(Traits::MIXED) && matches!(self.wave.gpu, Gpu::Gfx904 | Gpu::Gfx905);
        ["mad", "mac"].iter().any(|start| self.name.stem.starts_with(start)) && !is_fused_mix
    }

    /// Puts a result into its part of the destination.
    fn place_result(&self, value: Wide, sdwa: Option<Sdwa>) -> Wide {
        let b = self.b;
        let is_half = matches!(self.inst.row.ty(Slot::Dst), Type::B16 | Type::I16 | Type::U16 | Type::F16);
        let word = if is_half { b.and(value.lo, 0xffff) } else { value.lo };
        let (select, unused) = match sdwa {
            Some(sdwa) => (sdwa.dst, sdwa.unused),
            None if is_half => self.half_destination(),
            None => return value,
        };
        let Some((first, width)) = span(select) else { return word.into() };
        let placed = b.shl(b.field(word, 0, width, unused == Unused::Sext), first);
        if unused != Unused::Preserve {
            return placed.into();
        }
        b.or(placed, b.and(self.word(Slot::Dst, 0), !(u32::MAX >> (32 - width) << first))).into()
    }

    /// Up to GCN 1.2 a half clears the rest of its register, and from GCN 1.5 it never does. GCN 1.4 is in between.
    fn half_destination(&self) -> (Select, Unused) {
        let (stem, encoding) = (self.name.stem, self.inst.row.encoding);
        let high =
            stem.ends_with("mixhi") || encoding != Encoding::Vop3p && self.inst.modifiers.bit(Modifier::OP_SEL, 3);
        let is_new = matches!(encoding, Encoding::Vop3 | Encoding::Vop3p) || self.is_unfused();
        let keeps =
            self.generation >= Generation::Gcn1_5 || self.generation.is_gfx9() && is_new && !stem.ends_with("legacy");
        (Select::Word(high.into()), if high || keeps { Unused::Preserve } else { Unused::Pad })
    }

    /// Float arithmetic under the current mode, if `ty` is a float type.
    fn floats(&self, ty: Type) -> Option<Floats<'_>> {
        Floats::new(self.b, ty, self.mode, self.generation)
    }
}

/// The first bit and the width of a part of a register.
fn span(select: Select) -> Option<(u32, u32)> {
    match select {
        Select::Byte(byte) => Some((8 * u32::from(byte), 8)),
        Select::Word(half) => Some((16 * u32::from(half), 16)),
        Select::Dword => None,
    }
}
