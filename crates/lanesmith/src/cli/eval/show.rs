//! Registers after `eval`, for people and as JSON.

use std::io::{self, Write};

use lanesmith_values::{Format, hex};
use serde_json::{Value, json};

use crate::snippet::Register;

pub struct Shown {
    pub register: Register,
    pub format: Option<Format>,
    pub remark: Option<String>,
    /// One for each lane.
    pub values: Vec<u8>,
}

impl Shown {
    fn lanes(&self) -> Vec<&[u8]> {
        self.values.chunks(self.register.bytes()).collect()
    }

    fn describe(&self, value: &[u8]) -> String {
        match self.format {
            _ if self.register.bits() == 1 => value[0].to_string(),
            Some(format) => format!("{}  {}", hex(value), format.show(value)),
            None => hex(value),
        }
    }
}

/// A line for each register, or for each run of equal lanes where its lanes differ.
pub fn text(registers: &[Shown], out: &mut dyn Write) -> io::Result<()> {
    let width = registers.iter().map(|shown| shown.register.name.len()).max().unwrap_or(0);
    for shown in registers {
        let (name, lanes) = (&shown.register.name, shown.lanes());
        let remark = shown.remark.as_ref().map(|remark| format!("  ({remark})")).unwrap_or_default();
        if lanes.iter().all(|lane| *lane == lanes[0]) {
            writeln!(out, "{name:width$} = {}{remark}", shown.describe(lanes[0]))?;
            continue;
        }
        writeln!(out, "{name}:{remark}")?;
        let mut first = 0;
        for run in lanes.chunk_by(PartialEq::eq) {
            let last = first + run.len() - 1;
            let label = if first == last { format!("lane {first}") } else { format!("lanes {first}-{last}") };
            writeln!(out, "  {label:11} = {}", shown.describe(run[0]))?;
            first = last + 1;
        }
    }
    Ok(())
}

/// `out` has lane 0 of each register, as a batch's reply does, and `lanes` has them all.
pub fn json(registers: &[Shown]) -> Value {
    let each = |value: fn(Vec<&[u8]>) -> Value| -> Value {
        registers.iter().map(|shown| (&shown.register.name, value(shown.lanes()))).collect()
    };
    json!({ "out": each(|lanes| hex(lanes[0]).into()), "lanes": each(|lanes| lanes.into_iter().map(hex).collect()) })
}
