//! A few statements, as `eval` sees them.

use std::sync::Arc;

use lanesmith_diag::Diagnostic;
use lanesmith_ir::{
    Binding, Builder, CodeReader, Description, Launch, Layout, Location, Machine, Program, Reg, Snippet, Written,
};

use crate::model::{Body, Image};
use crate::names;
use crate::plan::{LANES, Plan};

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

    fn binding(&self, name: &str) -> Option<Binding> {
        names::binding(self.body(), self.0.code.routines[0].base, name, None)
    }

    fn written(&self) -> Vec<Written> {
        let mut written: Vec<Written> = Vec::new();
        for this in self.body().instructions.iter().flat_map(|instruction| names::written(self.body(), instruction)) {
            match written.iter_mut().find(|earlier| earlier.name == this.name) {
                Some(earlier) => *earlier = this,
                None => written.push(this),
            }
        }
        written
    }
}
