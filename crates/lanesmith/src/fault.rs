//! Why running code did not finish, and where it was.

use std::fmt;

use lanesmith_diag::Diagnostic;
use lanesmith_engine as engine;
use lanesmith_ir::Description;

/// What running code did wrong, or where it was when it was stopped.
#[derive(Clone, Debug)]
pub struct Fault {
    kind: FaultKind,
    details: engine::Fault,
}

/// The sort of a [`Fault`]. Its `Display` form is the name in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// An access outside any array, or outside shared or private memory.
    OutOfBounds,
    /// An access at an address that the instruction set does not allow for its size.
    Misaligned,
    /// A write to memory that may only be read.
    ReadOnly,
    /// An instruction that cannot be run, or whose behaviour is undefined.
    Instruction,
    /// A barrier that can never complete.
    Barrier,
    /// The launch's time ran out.
    Timeout,
    /// The caller stopped the launch.
    Interrupted,
}

impl Fault {
    pub(crate) fn new(details: engine::Fault) -> Self {
        let kind = match details.kind {
            engine::FaultKind::OutOfBounds => FaultKind::OutOfBounds,
            engine::FaultKind::Misaligned => FaultKind::Misaligned,
            engine::FaultKind::ReadOnly => FaultKind::ReadOnly,
            engine::FaultKind::Instruction => FaultKind::Instruction,
            engine::FaultKind::Barrier => FaultKind::Barrier,
            engine::FaultKind::Stopped => FaultKind::Interrupted,
        };
        Self { kind, details }
    }

    /// The engine knows only that it was told to stop. This says why.
    pub(crate) fn stopped_because(mut self, kind: FaultKind, message: String) -> Self {
        if self.kind == FaultKind::Interrupted {
            (self.kind, self.details.message) = (kind, message);
        }
        self
    }

    /// What sort of fault it is.
    pub fn kind(&self) -> FaultKind {
        self.kind
    }

    /// The cause, in words.
    pub fn message(&self) -> &str {
        &self.details.message
    }

    /// The instruction, in its own syntax.
    pub fn instruction(&self) -> &str {
        &self.details.instruction.text
    }

    /// The instruction's source file, if it came from text or has line information.
    pub fn file(&self) -> Option<&str> {
        Some(&self.details.instruction.place.as_ref()?.file)
    }

    /// Its line in that file, counted from 1.
    pub fn line(&self) -> Option<u32> {
        Some(self.details.instruction.place.as_ref()?.line)
    }

    /// The instruction's address, as a listing shows it.
    pub fn address(&self) -> Option<u64> {
        self.details.instruction.address
    }

    /// The work-group's place in the grid.
    pub fn group(&self) -> [u32; 3] {
        self.details.group
    }

    /// The work-item's place in its work-group.
    pub fn work_item(&self) -> [u32; 3] {
        self.details.local_id
    }

    /// The wave's index in its work-group.
    pub fn wave(&self) -> u32 {
        self.details.wave
    }

    /// The first lane of that wave at fault.
    pub fn lane(&self) -> u32 {
        self.details.lane
    }

    pub(crate) fn diagnostic(&self) -> Diagnostic {
        let engine::Fault { message, instruction, related, wave, lane, .. } = &self.details;
        let triple = |[x, y, z]: [u32; 3]| format!("({x}, {y}, {z})");
        let (group, item) = (triple(self.group()), triple(self.work_item()));
        let mut diagnostic = point_at(Diagnostic::error(message), instruction, "");
        for (remark, other) in related {
            diagnostic = point_at(diagnostic, other, remark);
        }
        diagnostic.note(format!("in work-group {group}, work-item {item}: wave {wave}, lane {lane}"))
    }
}

/// Underlines an instruction's source, and spells the instruction out, since a macro may hide it.
fn point_at(mut diagnostic: Diagnostic, instruction: &Description, remark: &str) -> Diagnostic {
    let Description { text, place, address } = instruction;
    if let Some(place) = place {
        diagnostic = diagnostic.label(place.clone(), remark);
    }
    let subject = match (remark, place) {
        ("", _) => "the instruction is".to_owned(),
        (_, Some(_)) => "the other instruction is".to_owned(),
        (_, None) => format!("{remark}:"),
    };
    match (text.as_str(), address) {
        ("", None) => diagnostic,
        ("", Some(address)) => diagnostic.note(format!("{subject} at address {address:#x}")),
        (_, None) => diagnostic.note(format!("{subject} `{text}`")),
        (_, Some(address)) => diagnostic.note(format!("{subject} `{text}`, at address {address:#x}")),
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::OutOfBounds => "out_of_bounds",
            Self::Misaligned => "misaligned",
            Self::ReadOnly => "read_only",
            Self::Instruction => "instruction",
            Self::Barrier => "barrier",
            Self::Timeout => "timeout",
            Self::Interrupted => "interrupted",
        })
    }
}
