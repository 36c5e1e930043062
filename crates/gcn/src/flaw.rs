//! Instructions that have bits but no meaning, and that neither CLRX nor LLVM assembles.
//!
//! The parser refuses them, so listings show them as words.

use crate::{Encoding, Form, Generation, Inst, Modifier as M, Modifiers, Operand, Row, Slot, Traits, Type};

pub(crate) const NEGATIVE_OFFSET: &str = "an offset into a buffer cannot be negative";
const NOT_TO_LDS: &str = "only a load of one byte, short or dword can go to `lds`";

impl Inst {
    /// Why the instruction has no meaning, however it is written.
    pub(crate) fn flaw(&self, generation: Generation) -> Option<&'static str> {
        if self.form == Form::Dpp && self.shuffle(generation).is_none() {
            Some("this DPP control is reserved")
        } else if self.row.interpolates() && self.constant(Slot::Src2).is_some() {
            Some("interpolation takes no constant")
        } else if generation >= Generation::Gcn1_5 {
            self.navi_flaw()
        } else if self.form == Form::Sdwa && generation < Generation::Gcn1_4 && self.row.sources() == 0 {
            (self.modifiers != Modifiers::default()).then_some("`v_nop` has nothing to modify")
        } else {
            None
        }
    }

    /// CLRX lets these through on older GPUs and on other instructions, where its users' code must still build.
    fn navi_flaw(&self) -> Option<&'static str> {
        let name = self.row.name;
        match self.row.encoding {
            Encoding::Vintrp if self.has(M::HIGH) || self.has(M::OP_SEL) => {
                Some("`high` and `op_sel` choose halves, and this interpolates singles")
            }
            Encoding::Smem if self.imm < 0 && self.row.lacks_offset_sign(Generation::Gcn1_5) => Some(NEGATIVE_OFFSET),
            Encoding::Mubuf if self.has(M::LDS) && (name.contains("_atomic_f") || name.contains("_format_d16")) => {
                Some(NOT_TO_LDS)
            }
            Encoding::Global | Encoding::Scratch if self.has(M::LDS) && !self.row.loads_one_dword() => Some(NOT_TO_LDS),
            Encoding::Mimg => self.image_flaw(),
            _ if self.form == Form::Vop3 && self.operands.contains(&Operand::Literal) => self.literal_flaw(),
            _ => None,
        }
    }

    fn image_flaw(&self) -> Option<&'static str> {
        let name = self.row.name;
        let is_atomic = name.starts_with("image_atomic_f");
        let is_new = is_atomic || name == "image_gather4h" || self.row.is(Traits::G16) || self.has(M::A16);
        let masks = if name.ends_with("cmpswap") { [3, 15] } else { [1, 3] };
        if is_new && self.has(M::DA) {
            Some("from GCN1.5, `dim` says that an image is an array, and `da` is reserved")
        } else if is_atomic && self.has(M::D16) {
            Some("an atomic operation has no `d16`")
        } else if is_atomic && !masks.contains(&self.modifiers.get(M::DMASK)) {
            Some("`dmask` must be 1 or 3 in an atomic operation, and 3 or 15 in a compare-and-swap")
        } else {
            None
        }
    }

    fn literal_flaw(&self) -> Option<&'static str> {
        let is_half = |slot| matches!(self.row.ty(slot), Type::F16 | Type::I16 | Type::U16);
        let is_narrow = |slot: &Slot| self[*slot] != Operand::Literal || is_half(*slot);
        if self.row.name.starts_with("v_movrels") || self.row.name == "v_readfirstlane_b32" {
            Some("this instruction reads a vector register, not a literal")
        } else if Slot::SOURCES.iter().all(is_narrow) && !(-0x8000..=0xffff).contains(&self.literal.cast_signed()) {
            Some("the literal does not fit in the 16 bits of its operand")
        } else {
            None
        }
    }

    /// Why the modifiers of a source cannot stand around a constant. `index` counts the sources.
    pub(crate) fn constant_flaw(&self, index: usize) -> Option<&'static str> {
        let (slot, has) = (Slot::SOURCES[index], |modifier| self.modifiers.bit(modifier, index));
        if (has(M::NEG) || has(M::ABS)) && !self.row.has_sign(slot) {
            Some("`abs` and `neg` change the sign bit of a float, and this operand is an integer")
        } else if has(M::SEXT) && self.row.ty(slot).is_float() {
            Some("`sext` extends an integer, and this operand is a float")
        } else {
            None
        }
    }

    /// The flaw for which its listing would be refused.
    #[inline]
    pub(crate) fn listed_flaw(&self, generation: Generation) -> Option<&'static str> {
        self.flaw(generation).or_else(|| self.modified_constants().find_map(|index| self.constant_flaw(index)))
    }

    /// Whether a listing writes `abs`, `neg` or `sext` around the operand.
    #[inline]
    pub(crate) fn is_modified(&self, slot: Slot) -> bool {
        let has = |index| [M::SEXT, M::NEG, M::ABS].into_iter().any(|modifier| self.modifiers.bit(modifier, index));
        (slot as usize).checked_sub(Slot::Src0 as usize).is_some_and(has)
            && self.row.encoding != Encoding::Vop3p
            && self.row.ty(slot) != Type::Mask
    }

    /// The indexes of the sources that are constants, and that a listing writes inside a modifier.
    #[inline]
    pub(crate) fn modified_constants(&self) -> impl Iterator<Item = usize> {
        (0..3).filter(|&index| self.is_modified(Slot::SOURCES[index]) && self.constant(Slot::SOURCES[index]).is_some())
    }
}

impl Row {
    /// Whether `abs` and `neg` mean something for the source. A selection may be between floats.
    pub(crate) fn has_sign(&self, slot: Slot) -> bool {
        self.ty(slot).is_float() || self.name == "v_cndmask_b32"
    }

    /// Whether its offset is unsigned, though that of its encoding is signed: so with a scalar buffer on GCN 1.5.
    #[inline]
    pub(crate) fn lacks_offset_sign(&self, generation: Generation) -> bool {
        generation >= Generation::Gcn1_5 && self.encoding == Encoding::Smem && self.ty(Slot::BASE) == Type::B128
    }

    fn loads_one_dword(&self) -> bool {
        self.name.split_once("_load_").is_some_and(|it| ["ubyte", "sbyte", "ushort", "sshort", "dword"].contains(&it.1))
    }
}
