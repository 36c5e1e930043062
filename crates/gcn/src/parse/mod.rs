//! From text to an instruction. Nothing here allocates, except to report a problem.

mod calls;
mod cursor;
mod digits;
mod form;
mod memory;
mod mnemonic;
mod register;
mod source;
mod vector;

use std::ops::Range;

use mnemonic::Suffix;
pub use mnemonic::is_mnemonic;
pub use register::{is_register_name, register_elsewhere};

use crate::table::{self, Names};
use crate::{
    Code, Encoding, Fixup, Form, Host, Inst, Modifiers, Operand, Register, Reported, Slot, Target, Traits, Type, Value,
};

type Result<T = ()> = std::result::Result<T, Reported>;
type Span = Range<usize>;

/// Where in an instruction a register stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// An operand, or the first register of a scattered address.
    Slot(Slot),
    /// An index into [`Inst::addresses`].
    Address(u8),
}

/// An operand that names a register variable. Until the variable is allocated, it counts from the variable's start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VariableUse {
    /// As in [`Register::variable`].
    pub variable: u32,
    /// Which operand.
    pub position: Position,
}

/// One assembled statement.
#[derive(Clone, Debug)]
pub struct Parsed {
    /// What it means. Deferred values are zero.
    pub inst: Inst,
    /// Its bytes.
    pub code: Code,
    /// Each [`Value::Deferred`] handle, with the field that waits for it.
    pub fixups: Vec<(u32, Fixup)>,
    /// Its register variables.
    pub variables: Vec<VariableUse>,
}

/// Assembles one statement at a time, reusing its buffers.
#[derive(Clone, Debug)]
pub struct Parser {
    /// What to assemble for.
    pub target: Target,
    /// Reads floats as CLRX 0.1.2 did: never as doubles, and inline only as singles.
    pub buggy_fp_lit: bool,
    /// A flag's parameter, as in `glc:1`, is one bit, not a truth value.
    pub old_mod_param: bool,
    parsed: Parsed,
}

impl Parser {
    /// With today's rules for floats and flags.
    pub fn new(target: Target) -> Self {
        let inst = Inst::new(table::stand_in(Encoding::Sopp));
        let parsed = Parsed { inst, code: Code::default(), fixups: Vec::new(), variables: Vec::new() };
        Self { target, buggy_fp_lit: false, old_mod_param: false, parsed }
    }

    /// Assembles the statement that starts with `text[mnemonic]` and runs to the end of `text`, which has no comments.
    pub fn parse(&mut self, text: &[u8], mnemonic: Span, host: &mut dyn Host) -> Result<&Parsed> {
        let generation = self.target.generation;
        let mut statement = self.statement(text, mnemonic.end, host);
        let Some((row, suffix)) = mnemonic::find(Names::of(generation), &text[mnemonic.clone()]) else {
            return Err(statement.unknown_mnemonic(mnemonic));
        };
        statement.out.inst = Inst::new(row);
        (statement.mnemonic, statement.suffix) = (mnemonic, suffix);
        statement.instruction()?;
        Ok(&self.parsed)
    }

    /// Reads the registers or the inline constant that a register symbol is to stand for, and returns where they end.
    pub fn register(&mut self, text: &[u8], at: usize, host: &mut dyn Host) -> Result<(Register, usize)> {
        let mut statement = self.statement(text, at, host);
        Ok((statement.symbol_value()?, statement.at))
    }

    #[inline]
    fn statement<'a>(&'a mut self, text: &'a [u8], at: usize, host: &'a mut dyn Host) -> Statement<'a> {
        self.parsed.fixups.clear();
        self.parsed.variables.clear();
        Statement {
            text,
            at,
            host,
            target: self.target,
            buggy_fp_lit: self.buggy_fp_lit,
            old_mod_param: self.old_mod_param,
            out: &mut self.parsed,
            mnemonic: 0..0,
            suffix: Suffix::None,
            spans: [(0, 0); 6],
            bank: None,
            claimed_width: None,
            literal: None,
            given: Modifiers::default(),
            beyond_clrx: false,
            foldable: false,
        }
    }
}

/// The one 32-bit literal that an instruction can have.
#[derive(Clone, Copy)]
struct Literal {
    value: Value,
    /// Written with `lit()`, so never to be replaced by an inline constant.
    forced: bool,
}

/// A statement that is being read.
struct Statement<'a> {
    text: &'a [u8],
    at: usize,
    host: &'a mut dyn Host,
    target: Target,
    buggy_fp_lit: bool,
    old_mod_param: bool,
    out: &'a mut Parsed,
    mnemonic: Span,
    suffix: Suffix,
    /// Where each operand starts and ends.
    spans: [(u32, u32); 6],
    /// Whether the operand that is being read must be a vector register, or a scalar one.
    bank: Option<bool>,
    /// How many registers a symbol that is no register was just said to stand for.
    claimed_width: Option<u8>,
    literal: Option<Literal>,
    /// Has bits set in each modifier that the text gives.
    given: Modifiers,
    /// Whether CLRX refuses what has been read. There are then no bytes of CLRX's to match, so LLVM's choices hold.
    beyond_clrx: bool,
    /// Whether the first source is a constant that could take in the `abs` and `neg` around it.
    foldable: bool,
}

impl Statement<'_> {
    fn instruction(&mut self) -> Result {
        let row = self.out.inst.row;
        match row.encoding {
            Encoding::Sop2 | Encoding::Sop1 | Encoding::Sopk | Encoding::Sopc | Encoding::Sopp => self.scalar()?,
            encoding if encoding.is_valu() => self.vector()?,
            _ => self.memory()?,
        }
        self.store_literal();
        self.out.code = self.out.inst.encode(self.target.generation);
        if let Some(Literal { value: Value::Deferred(handle), .. }) = self.literal {
            let at = 8 * (self.out.code.as_bytes().len() as u32 - 4);
            self.out.fixups.push((handle, Fixup::new(at, 32, crate::fixup::Sign::Either)));
        }
        if row.is(Traits::PHANTOM) {
            self.warn_of_phantom();
        }
        if self.suffix == Suffix::None || row.encoding.is_valu() { Ok(()) } else { self.check_size_suffix() }
    }

    /// Reads the operands, each by `read`, with the commas between them.
    #[inline(always)]
    fn operands(&mut self, omitted: Option<Slot>, read: impl Fn(&mut Self, Slot) -> Result) -> Result {
        let mut first = true;
        for &slot in self.out.inst.row.operands().iter().filter(|slot| Some(**slot) != omitted) {
            if !std::mem::take(&mut first) && !self.eat(b',') {
                return Err(self.missing_operand());
            }
            let start = self.skip_spaces();
            self.spans[slot as usize].0 = start as u32;
            read(self, slot)?;
            self.end_span(slot);
        }
        Ok(())
    }

    #[cold]
    fn missing_operand(&mut self) -> Reported {
        let row = self.out.inst.row;
        let count = row.operands().len() + usize::from(row.encoding == Encoding::Exp);
        let help = format!("`{}` takes {count} operands on {}", row.name, self.target.generation);
        let found = self.next_token();
        self.error_with_help(found, "expected `,` and another operand", Some(help))
    }

    #[inline]
    fn end_span(&mut self, slot: Slot) {
        self.spans[slot as usize].1 = self.at as u32;
    }

    fn span(&self, slot: Slot) -> Span {
        match self.spans[slot as usize] {
            (0, 0) => self.mnemonic.clone(),
            (start, end) => start as usize..end as usize,
        }
    }

    fn scalar(&mut self) -> Result {
        let row = self.out.inst.row;
        self.operands(None, |this, slot| {
            match row.ty(slot) {
                ty if ty.width(1) == 0 => return this.immediate(ty),
                _ if row.fixed_literal() == Some(slot) => return this.fixed_literal(slot),
                _ if slot == Slot::Dst || row.encoding == Encoding::Sopk => this.register_operand(slot, false)?,
                _ => this.source(slot)?,
            }
            this.end_span(slot);
            this.check_registers(slot, row.ty(slot).width(1))
        })?;
        if self.peek().is_some() && row.name == "s_endpgm" {
            self.immediate(Type::Imm)?;
        }
        self.modifiers(|_, _| Ok(false))?;
        if self.suffix == Suffix::E64 && self.literal.is_none() {
            self.widen_constant();
        }
        Ok(())
    }

    /// Makes a scalar instruction two words long, by turning an inline constant into a literal of the same value.
    fn widen_constant(&mut self) {
        let inst = &mut self.out.inst;
        for slot in Slot::SOURCES {
            if let Some(bits) = inst.constant(slot)
                && Operand::Literal.constant(inst.row.ty(slot), bits as u32) == Some(bits)
            {
                inst[slot] = Operand::Literal;
                self.literal = Some(Literal { value: Value::Known(bits as i64), forced: true });
                return;
            }
        }
    }

    fn check_size_suffix(&mut self) -> Result {
        match (self.suffix, self.out.code.as_bytes().len()) {
            (Suffix::E32, 4) | (Suffix::E64, 8) => Ok(()),
            (Suffix::E64, _) if self.out.inst.form == Form::Scattered => Ok(()),
            (Suffix::E32 | Suffix::E64, len) => Err(self.error(
                self.mnemonic.clone(),
                format!("the suffix gives another size, but this takes {} bits", 8 * len),
            )),
            _ => Err(self.error(self.mnemonic.clone(), "only vector ALU instructions have SDWA and DPP forms")),
        }
    }
}
