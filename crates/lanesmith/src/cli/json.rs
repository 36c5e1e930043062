//! The records that `--json` prints, and that the Python package turns into objects. Fields are only ever added.

use lanesmith_values::Scalar;
use serde_json::{Value, json};

use super::{json_seen, output};
use crate::{Error, ErrorKind, Fault, Finding, Kernel, Message, Param, Report, Result, Side};

/// If `wanted`, an error also goes to standard output as an object. It is passed on either way.
pub(super) fn report_error<T>(wanted: bool, outcome: Result<T>) -> Result<T> {
    // A launch that fails only its checks has printed its own record.
    if let (true, Err(failure)) = (wanted, &outcome)
        && failure.kind() != ErrorKind::Check
    {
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
        ErrorKind::Check => "check",
    };
    let record = json!({
        "error": error.to_string(),
        "kind": kind,
        "messages": error.messages().iter().map(message).collect::<Value>(),
        "fault": error.fault().map(fault),
        "findings": findings(error.findings()),
    });
    json_seen::add(record, &error.seen)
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

fn findings(findings: &[Finding]) -> Value {
    let record = |finding: &Finding| {
        json!({
            "kind": finding.kind().to_string(),
            "is_error": finding.is_error(),
            "message": finding.message(),
            "count": finding.count(),
            "reached_output": finding.reached_output(),
            "help": finding.help(),
            "sides": finding.sides().map(side).collect::<Value>(),
            "text": finding.to_string(),
        })
    };
    findings.iter().map(record).collect()
}

fn side(side: Side) -> Value {
    json!({
        "action": side.action(),
        "instruction": side.instruction(),
        "file": side.file(),
        "line": side.line(),
        "address": side.address(),
        "group": side.group(),
        "work_item": side.work_item(),
        "wave": side.wave(),
        "lane": side.lane(),
        "values": side.values().collect::<Value>(),
    })
}

/// A finished launch.
pub fn report(report: &Report) -> Value {
    let record = json!({ "kernel_seconds": report.elapsed().as_secs_f64(), "findings": findings(report.findings()) });
    json_seen::add(record, &report.seen)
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
