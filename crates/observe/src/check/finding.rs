//! What a check reports.

use lanesmith_diag::{Diagnostic, Severity};
use lanesmith_ir::Description;

/// One kind of trouble at one place, however often it happened. The details are those of the first time.
#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: Kind,
    /// Only an error fails the launch.
    pub severity: Severity,
    pub message: String,
    /// The first is where it was noticed.
    pub sides: Vec<Side>,
    /// How many times it happened, counting each lane.
    pub count: u64,
    /// For the `nan` check: whether the value, or a NaN or an infinity that came of it, was stored in global memory.
    pub reached_output: Option<bool>,
    pub help: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Race,
    Uninit,
    Wait,
    Nan,
    Infinity,
    Underflow,
}

/// One lane's run of one instruction.
#[derive(Clone, Debug)]
pub struct Side {
    /// What it did, such as "reads 4 bytes".
    pub action: String,
    pub instruction: Description,
    pub group: [u32; 3],
    pub work_item: [u32; 3],
    pub wave: u32,
    pub lane: u32,
    /// Each with its name.
    pub values: Vec<(String, String)>,
}

impl Finding {
    pub(super) fn error(kind: Kind, message: String, sides: Vec<Side>) -> Self {
        Self { kind, severity: Severity::Error, message, sides, count: 0, reached_output: None, help: None }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn diagnostic(&self) -> Diagnostic {
        let mut diagnostic = Diagnostic { severity: self.severity, ..Diagnostic::error(&self.message) };
        for side in &self.sides {
            if let Some(place) = &side.instruction.place {
                diagnostic = diagnostic.label(place.clone(), &side.action);
            }
            diagnostic = diagnostic.note(side.summary());
        }
        match self.reached_output {
            Some(true) => diagnostic = diagnostic.note("it reached an output"),
            Some(false) => diagnostic = diagnostic.note("it reached no output"),
            None => {}
        }
        if self.count > 1 {
            diagnostic = diagnostic.note(format!("this is the first of {} times", self.count));
        }
        diagnostic.help.extend(self.help.clone());
        diagnostic
    }
}

impl Side {
    pub(super) fn with(mut self, name: impl Into<String>, value: String) -> Self {
        self.values.push((name.into(), value));
        self
    }

    /// It spells the instruction out, since a macro may hide it.
    fn summary(&self) -> String {
        let Self { action, instruction: Description { text, address, .. }, wave, lane, .. } = self;
        let [group, item] = [self.group, self.work_item].map(|[x, y, z]| format!("({x}, {y}, {z})"));
        let address = address.map(|address| format!(" at {address:#x}")).unwrap_or_default();
        let values: Vec<_> = self.values.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        let lines = [
            format!("`{text}`{address} {action}"),
            format!("in work-group {group}, work-item {item}: wave {wave}, lane {lane}"),
            values.join("; "),
        ];
        lines.join("\n").trim_end().to_owned()
    }
}
