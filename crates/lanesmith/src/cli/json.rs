//! The records that `--json` prints, and that the Python package turns into objects. Fields are only ever added.

use lanesmith_values::Scalar;
use serde_json::{Value, json};

use super::output;
use crate::{Error, ErrorKind, Fault, Kernel, Message, Param, Report, Result};

/// If `wanted`, an error also goes to standard output as an object. It is passed on either way.
pub(super) fn report_error<T>(wanted: bool, outcome: Result<T>) -> Result<T> {
    if let (true, Err(failure)) = (wanted, &outcome) {
        // The error itself matters more than a failure to repeat it.
        let _ = output::stdout(|out| writeln!(out, "{}", error(failure)));
    }
    outcome
}

/// Why something failed.
pub fn error(error: &Error) -> Value {
    let kind = match error.kind() {
        ErrorKind::Io(_) => "io",
        ErrorKind::Input => "input",
        ErrorKind::Launch => "launch",
        ErrorKind::Fault => "fault",
    };
    json!({
        "error": error.to_string(),
        "kind": kind,
        "messages": error.messages().iter().map(message).collect::<Value>(),
        "fault": error.fault().map(fault),
    })
}

fn message(message: &Message) -> Value {
    json!({ "text": message.text(), "file": message.file(), "line": message.line(), "column": message.column() })
}

fn fault(fault: &Fault) -> Value {
    json!({
        "kind": fault.kind().to_string(),
        "message": fault.message(),
        "instruction": fault.instruction(),
        "file": fault.file(),
        "line": fault.line(),
        "address": fault.address(),
        "group": fault.group(),
        "work_item": fault.work_item(),
        "wave": fault.wave(),
        "lane": fault.lane(),
    })
}

/// A finished launch.
pub fn report(report: &Report) -> Value {
    json!({ "kernel_seconds": report.elapsed().as_secs_f64() })
}

/// A kernel's signature and needs.
pub fn kernel(kernel: &Kernel) -> Value {
    json!({
        "name": kernel.name(),
        "params": kernel.params().map(|params| params.iter().map(param).collect::<Value>()),
        "lanes": kernel.lanes(),
        "max_block_size": kernel.max_block_size(),
        "required_block": kernel.required_block(),
        "resources": kernel.resources().collect::<Value>(),
    })
}

fn param(param: &Param) -> Value {
    json!({ "name": param.name(), "type": param.type_name(), "element": param.scalar().map(Scalar::name), "kind": param.kind().to_string(), "size": param.size() })
}
