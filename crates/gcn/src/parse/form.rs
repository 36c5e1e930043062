//! Choosing the shortest layout that holds a vector instruction, and checking what that layout allows.

use super::mnemonic::{Suffix, describe_generations};
use super::{Result, Statement};
use crate::Generation::*;
use crate::{Encoding, Form, Modifier as M, Modifiers, Operand, Reported, Slot, Special, Traits, Type, names, sreg};

/// The forms that modifiers ask for by name.
#[derive(Clone, Copy, Default)]
pub(super) struct Requests {
    pub(super) vop3: bool,
    pub(super) sdwa: bool,
    pub(super) dpp: bool,
    pub(super) dpp8: bool,
}

const SELECTIONS: Modifiers = Modifiers::of(&[M::DST_SEL, M::DST_UNUSED, M::SRC0_SEL, M::SRC1_SEL]);
const MASKING: Modifiers = Modifiers::of(&[M::ROW_MASK, M::BANK_MASK, M::BOUND_CTRL]);
const SIGNS: Modifiers = Modifiers::of(&[M::NEG, M::ABS]);
const RESULT: Modifiers = Modifiers::of(&[M::CLAMP, M::OMOD]);
const LONG_ONLY: Modifiers = Modifiers::of(&[M::OP_SEL, M::HIGH]);

/// `quad_perm:[0,1,2,3]`, which moves nothing.
const IDENTITY: u32 = 0xe4;

impl Statement<'_> {
    #[inline]
    pub(super) fn choose_form(&mut self, requests: Requests) -> Result {
        let (inst, given) = (&self.out.inst, self.given);
        let sdwa = requests.sdwa || self.suffix == Suffix::Sdwa || given.any(SELECTIONS) || inst.has(M::SEXT);
        let dpp =
            requests.dpp || given.any(MASKING) || !requests.dpp8 && (self.suffix == Suffix::Dpp || given.has(M::FI));
        let long = requests.vop3 || self.suffix == Suffix::E64 || inst.modifiers.any(LONG_ONLY);
        if self.foldable && !(long || sdwa || dpp || requests.dpp8 || given.any(SIGNS)) && inst.needs_only_first_sign()
        {
            self.fold_signs();
        }
        let inst = &self.out.inst;
        let form = match (long, sdwa, dpp, requests.dpp8) {
            (false, true, false, false) => Form::Sdwa,
            (false, false, true, false) => Form::Dpp,
            (false, false, false, true) => Form::Dpp8,
            (_, false, false, false) if inst.is_long() => Form::Plain,
            (false, false, false, false)
                if !inst.modifiers.any(SIGNS) && !inst.modifiers.any(RESULT) && !inst.outgrows_short_form(false) =>
            {
                self.out.inst.form = Form::Plain;
                return self.check_vector_sources();
            }
            (_, false, false, false) => Form::Vop3,
            _ => return Err(self.refuse("only one of VOP3, SDWA, DPP and DPP8 can be used at a time")),
        };
        if !inst.row.has_form(form, self.target.generation) {
            return Err(self.lacks_form(form));
        }
        if self.suffix == Suffix::E32 {
            return Err(self.refuse("these operands and modifiers do not fit the 32-bit encoding that `_e32` asks for"));
        }
        self.out.inst.form = form;
        self.check_vector_sources()?;
        match form {
            Form::Sdwa => self.finish_sdwa(),
            Form::Dpp | Form::Dpp8 => self.finish_dpp(),
            _ => self.finish_long(),
        }?;
        self.refuse_flaw()
    }

    #[inline]
    pub(super) fn refuse_flaw(&mut self) -> Result {
        self.store_literal();
        self.out.inst.flaw(self.target.generation).map_or(Ok(()), |flaw| Err(self.refuse(flaw)))
    }

    /// Reports a fault of the statement as a whole.
    #[cold]
    pub(super) fn refuse(&mut self, message: &str) -> Reported {
        self.error(self.mnemonic.start..self.text.trim_ascii_end().len(), message)
    }

    #[cold]
    fn lacks_form(&mut self, form: Form) -> Reported {
        let (row, name) = (self.out.inst.row, format!("{form:?}").to_uppercase());
        let needed = describe_generations(|other| row.opcode(other).is_some() && row.has_form(form, other));
        let why = if form == Form::Vop3 { ", which these operands or modifiers need" } else { "" };
        match needed {
            Some(needed) => {
                self.refuse(&format!("the {name} form of `{}`{why} is not on this GPU; it needs {needed}", row.name))
            }
            None => self.refuse(&format!("`{}` has no {name} form{why}", row.name)),
        }
    }

    /// Checks the sources that must be, or must not be, vector registers in any form.
    #[inline]
    fn check_vector_sources(&mut self) -> Result {
        let (inst, ty) = (&self.out.inst, self.out.inst.row.ty(Slot::Src1));
        match inst[Slot::Src1].is_vector() {
            true if ty == Type::Uniform => {
                let (span, message) = (self.span(Slot::Src1), "a lane is chosen by a scalar register or a constant");
                // The long form can encode the mistake, and CLRX lets it through.
                if !inst.is_long() {
                    return Err(self.error(span, message));
                }
                self.warn(span, message);
                Ok(())
            }
            false if inst.row.interpolates() && ty != Type::Parameter => {
                self.require_vector(Slot::Src1, "interpolation")
            }
            _ => Ok(()),
        }
    }

    fn require_vector(&mut self, slot: Slot, by: &str) -> Result {
        if self.out.inst[slot].is_vector() || self.out.inst.row.ty(slot) == Type::Void {
            return Ok(());
        }
        Err(self.error(self.span(slot), format!("{by} needs a vector register here on {}", self.target.generation)))
    }

    /// Checks the operands of a form that extends the short one. `freely` is set where they may be scalar.
    fn check_extended(&mut self, name: &str, freely: bool) -> Result {
        self.refuse_literal(name)?;
        if !freely {
            self.require_vector(Slot::Src0, name)?;
            self.require_vector(Slot::Src1, name)?;
        }
        if self.out.inst.outgrows_short_form(freely) {
            return Err(self.refuse(&format!("with {name}, the lane mask must be `vcc`")));
        }
        Ok(())
    }

    fn default_to(&mut self, modifier: M, value: u32) {
        if !self.given.has(modifier) {
            self.out.inst.modifiers.set(modifier, value);
        }
    }

    fn finish_sdwa(&mut self) -> Result {
        let (row, is_vega) = (self.out.inst.row, self.target.generation >= Gcn1_4);
        self.check_extended("SDWA", is_vega)?;
        if !is_vega && self.out.inst.has(M::OMOD) {
            return Err(self.refuse("scaling the result of SDWA is not on this GPU; it needs GCN1.4 or later"));
        }
        if is_vega && row.encoding == Encoding::Vopc && self.out.inst.modifiers.any(RESULT) {
            return Err(self.refuse("from GCN1.4, a comparison with SDWA takes neither `clamp` nor a scale"));
        }
        // Before GCN 1.4 only LLVM takes `v_nop` with SDWA, and it selects nothing.
        let count = row.sources() + usize::from(is_vega || row.sources() > 0);
        for modifier in [M::DST_SEL, M::SRC0_SEL, M::SRC1_SEL].into_iter().take(count) {
            self.default_to(modifier, names::DWORD);
        }
        Ok(())
    }

    fn finish_dpp(&mut self) -> Result {
        self.check_extended("DPP", false)?;
        let inst = &self.out.inst;
        if inst.modifiers.any(RESULT) {
            return Err(self.refuse("DPP takes neither `clamp` nor a scale"));
        }
        if inst.form == Form::Dpp {
            self.default_to(M::SHUFFLE, IDENTITY);
            self.default_to(M::ROW_MASK, 15);
            self.default_to(M::BANK_MASK, 15);
        } else if inst.modifiers.any(SIGNS) {
            return Err(self.refuse("DPP8 takes neither `abs` nor a negated source"));
        }
        Ok(())
    }

    fn finish_long(&mut self) -> Result {
        let generation = self.target.generation;
        if generation < Gcn1_5 {
            self.refuse_literal("the 64-bit encoding that this instruction needs")?;
        }
        // AMD's manual and LLVM want `exec` in the unused field. CLRX's zero stands only where CLRX takes the line.
        let is_given = self.spans[Slot::Dst as usize] != (0, 0);
        if self.out.inst.row.compares_to_exec_alone() && (self.beyond_clrx || self.literal.is_some()) && !is_given {
            self.out.inst.ignored[Slot::Dst as usize] = sreg::EXEC.into();
        }
        let inst = &self.out.inst;
        let carries = inst.row.ty(Slot::Sdst) == Type::Mask;
        if carries && (inst.has(M::ABS) || inst.has(M::OP_SEL)) {
            Err(self.refuse("an instruction that also writes a lane mask has no room for `abs` or `op_sel`"))
        } else if carries && generation < Gcn1_2 && inst.has(M::CLAMP) {
            Err(self.refuse("`clamp` together with a lane mask is not on this GPU; it needs GCN1.2 or later"))
        } else if inst.row.encoding == Encoding::Vop3p && inst.has(M::ABS) {
            Err(self.refuse("a packed instruction cannot take absolute values"))
        } else {
            Ok(())
        }
    }

    /// Checks how many scalar values a vector instruction reads.
    ///
    /// What CLRX lets through is a warning, so that its users' code still builds.
    #[inline]
    pub(super) fn check_constant_bus(&mut self) -> Result {
        let (inst, mask) = (&self.out.inst, self.target.mask_width());
        let on_bus = |slot: &Slot| match inst[*slot] {
            Operand::Scalar(regs) => {
                let is_written_lane = *slot == Slot::Src1 && inst.row.ty(Slot::Src0) == Type::Uniform;
                regs.first != sreg::NULL && (regs.first != sreg::M0 || !is_written_lane)
            }
            Operand::Special(special) => special != Special::LdsDirect,
            operand => operand == Operand::Literal,
        };
        let is_vcc =
            |slot: &Slot| matches!(inst[*slot], Operand::Scalar(regs) if regs.first == sreg::VCC && regs.count >= mask);
        let implied = usize::from(inst.row.is(Traits::READS_VCC) && !Slot::SOURCES.iter().any(is_vcc));
        if Slot::SOURCES.iter().filter(|slot| on_bus(slot)).count() + implied < 2 {
            return Ok(());
        }
        let identity = |slot| (inst[slot].code(), self.variable(slot));
        let is_new = |slot: &Slot| {
            Slot::SOURCES
                .iter()
                .take_while(|earlier| *earlier != slot)
                .all(|earlier| identity(*earlier) != identity(*slot))
        };
        let reads = || Slot::SOURCES.into_iter().filter(on_bus).filter(is_new);
        let is_wide_shift = inst.row.name.ends_with("rev_b64") || inst.row.name.ends_with("rev_i64");
        let limit = if self.target.generation >= Gcn1_5 && !is_wide_shift { 2 } else { 1 };
        let Some(excess) = reads().nth(limit - implied) else { return Ok(()) };

        // CLRX counts a carry and the registers up to `vcc`, and keeps those and `m0` from a literal in a short form.
        let (is_navi, code) = (self.target.generation >= Gcn1_5, |slot: &Slot| inst[*slot].code());
        let is_low = |slot: &Slot| code(slot) <= u16::from(sreg::VCC + 1);
        let counted = reads().filter(|slot| is_low(slot) || inst.row.ty(*slot) == Type::Mask).count() + implied;
        let has_literal = reads().any(|slot| code(&slot) == Operand::LITERAL && inst.row.fixed_literal() != Some(slot));
        let excludes_literal = |slot| slot != Slot::Src2 && (is_low(&slot) || code(&slot) == sreg::M0.into());
        let clrx_refuses = self.beyond_clrx
            || counted > 1 + usize::from(is_navi)
            || has_literal && (inst.form == Form::Vop3 || !inst.is_long() && reads().any(excludes_literal));
        let (name, count) = (inst.row.name, ["one scalar value", "two scalar values"][limit - 1]);
        let implied = if implied > 0 { ", and `vcc` counts" } else { "" };
        let message = format!("on {}, `{name}` can read only {count}{implied}", self.target.generation);
        if !clrx_refuses {
            self.warn(self.span(excess), message);
            return Ok(());
        }
        let help = "copy one of them into a vector register with `v_mov_b32`";
        Err(self.error_with_help(self.span(excess), message, Some(help.into())))
    }
}
