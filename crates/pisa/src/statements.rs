//! A few statements, as `eval` sees them.

use std::sync::Arc;

use lanesmith_diag::Diagnostic;
use lanesmith_ir::{
    Binding, Builder, CodeReader, Description, Launch, Layout, Location, Machine, Program, Reg, Snippet, Type, Written,
};

use crate::forms::{Field, Of, Role};
use crate::model::{Body, Image, Instruction, Operand};
use crate::plan::{LANES, Plan};
use crate::types::Shape;

/// Valid statements, as a program for one sub-group.
#[derive(Debug)]
pub struct Statements(Plan);

impl Statements {
    /// `image` holds one kernel, as its first symbol.
    pub(crate) fn new(image: Image) -> Result<Self, Diagnostic> {
        let launch =
            Launch { grid: [1; 3], block: [LANES, 1, 1], dynamic_shared_bytes: 0, stack_bytes: 0, args: Vec::new() };
        Plan::new(Arc::new(image), 0, &launch).map(Self)
    }

    fn body(&self) -> &Body {
        &self.0.image.function(0).body
    }
}

impl Program for Statements {
    fn machine(&self) -> Machine {
        self.0.machine()
    }

    fn prologue(&self, b: &Builder) -> Location {
        self.0.prologue(b)
    }

    fn lift(&self, at: Location, code: &dyn CodeReader, b: &Builder) -> Result<Location, String> {
        self.0.lift(at, code, b)
    }

    fn describe(&self, at: Location, code: &dyn CodeReader) -> Description {
        self.0.describe(at, code)
    }

    fn register_name(&self, reg: Reg) -> Option<String> {
        self.0.register_name(reg)
    }
}

impl Snippet for Statements {
    fn layout(&self) -> Layout {
        self.0.memory.layout.clone()
    }

    /// The `%` may be left out. Of registers with one name, the outermost is meant.
    fn binding(&self, name: &str) -> Option<Binding> {
        let name = name.strip_prefix('%').unwrap_or(name);
        let register = self.body().registers.iter().find(|register| register.name[1..] == *name)?;
        let (first, shape) = (self.0.code.routines[0].base.offset(register.word), register.shape);
        let pieces = (0..shape.words()).map(|word| (first.offset(word), (shape.total_bits() - 32 * word).min(32)));
        Some(if shape == Shape::PREDICATE { Binding::Flag(first) } else { Binding::Bits(pieces.collect()) })
    }

    fn written(&self) -> Vec<Written> {
        let mut written: Vec<Written> = Vec::new();
        for instruction in &self.body().instructions {
            for operand in instruction.roles() {
                let (Role::Dst(of) | Role::Update(of), Operand::Register(slice)) = operand else { continue };
                let Some(register) = self.body().register_at(slice.word) else { continue };
                let this = Written { name: register.name.clone(), shown_as: shown_as(instruction, of), remark: None };
                match written.iter_mut().find(|earlier| earlier.name == this.name) {
                    Some(earlier) => *earlier = this,
                    None => written.push(this),
                }
            }
        }
        written
    }
}

/// The type of what `instruction` writes to an operand, if it is more than bits.
fn shown_as(instruction: &Instruction, of: Of) -> Option<Type> {
    let mnemonic = &instruction.mnemonic;
    let signed =
        match mnemonic.form.opcode {
            "fcmp" if of != Of::Pred => return None,
            "iabs" | "iadd" | "ineg" | "isub" | "sdiv" | "smad" | "smax" | "smin" | "smul" | "asr" | "sbfe"
            | "sext" => Some(true),
            "uaddc" | "usubb" | "udiv" | "umad" | "umax" | "umin" | "umul" | "ubfe" | "zext" | "cbit"
            | "redfirstidx" => Some(false),
            "dp4a" => Some(mnemonic.name(Field::Op) != "uu"),
            "ired" => Some(mnemonic.name(Field::Op).starts_with('s')),
            _ => None,
        };
    of.resolve(mnemonic).shown_as(signed)
}
