//! Failures as `--json` prints them.

use serde_json::{Value, json};

use super::output;
use crate::{Error, Result};

/// If `wanted`, an error also goes to standard output as an object. It is passed on either way.
pub fn report_error<T>(wanted: bool, outcome: Result<T>) -> Result<T> {
    if let (true, Err(error)) = (wanted, &outcome) {
        // The error itself matters more than a failure to repeat it.
        let _ = output::stdout(|out| writeln!(out, "{}", error_json(error)));
    }
    outcome
}

fn error_json(error: &Error) -> Value {
    let first = error.messages().first();
    let fault = error.fault().map(|fault| {
        json!({
            "kind": fault.kind().to_string(),
            "instruction": fault.instruction(),
            "address": fault.address(),
            "group": fault.group(),
            "work_item": fault.work_item(),
            "wave": fault.wave(),
            "lane": fault.lane(),
        })
    });
    json!({
        "error": first.map(|message| message.text()),
        "file": first.and_then(|message| message.file()),
        "line": first.and_then(|message| message.line()),
        "fault": fault,
    })
}
