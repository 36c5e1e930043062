//! `eval --batch`: a reply for each line of standard input.

use std::io::{self, BufRead, Read, Write};
use std::path::Path;
use std::time::Duration;

use lanesmith_diag::text;
use lanesmith_values::hex;
use serde_json::{Value, json};

use super::{parse_input, run_wave};
use crate::cli::output;
use crate::{Error, Result, Snippet};

/// Each reply is flushed, so that another program can hold a conversation.
pub fn serve(timeout: Duration) -> Result<()> {
    let unreadable = |cause| Error::io("read", Path::new("standard input"), &cause);
    let lines = utf8_stdin().map_err(unreadable)?.split(b'\n');
    let mut outcome = Ok(());
    output::stdout(|out| {
        for line in lines.map_while(|line| line.map_err(|cause| outcome = Err(unreadable(cause))).ok()) {
            let line = text::lenient_utf8(&line);
            let line = line.trim_matches(|c: char| c.is_whitespace() || c.is_control() || text::is_unusual_space(c));
            if !line.is_empty() {
                reply(line, timeout, out)?;
            }
        }
        Ok(())
    })?;
    outcome
}

/// UTF-16, as PowerShell saves it, is read to its end and decoded. Anything else streams.
fn utf8_stdin() -> io::Result<Box<dyn BufRead>> {
    let mut stdin = io::stdin().lock();
    let Some(wide) = text::Wide::detect(stdin.fill_buf()?) else { return Ok(Box::new(stdin)) };
    let mut bytes = Vec::new();
    stdin.read_to_end(&mut bytes)?;
    Ok(Box::new(io::Cursor::new(wide.decode(&bytes))))
}

fn reply(line: &str, timeout: Duration, out: &mut dyn Write) -> io::Result<()> {
    let reply = match answer(line, timeout) {
        Ok(values) => json!({ "out": values }),
        Err(error) => json!({ "error": error.to_string() }),
    };
    writeln!(out, "{reply}")?;
    out.flush()
}

fn answer(line: &str, timeout: Duration) -> Result<Value> {
    let request: Value =
        serde_json::from_str(line).map_err(|cause| Error::new(format!("the request is not JSON: {cause}")))?;
    let must = |field: &str, what: &str| Error::new(format!("the request's `{field}` must be {what}"));
    let text = |field| request[field].as_str().ok_or_else(|| must(field, "a string"));
    let snippet = Snippet::new(text("target")?, text("code")?)?.timeout(timeout);

    let input = |(name, value): (&String, &Value)| match value {
        Value::String(text) => parse_input(&snippet, name, text),
        _ => parse_input(&snippet, name, &value.to_string()),
    };
    let inputs = match &request["in"] {
        Value::Null => Vec::new(),
        Value::Object(inputs) => inputs.iter().map(input).collect::<Result<_>>()?,
        _ => return Err(must("in", "an object")),
    };
    let names = match &request["out"] {
        Value::Null => snippet.written(),
        Value::Object(names) => names.keys().cloned().collect(),
        names => serde_json::from_value(names.clone()).map_err(|_| must("out", "a list of register names"))?,
    };

    let registers = names.iter().map(|name| snippet.register(name)).collect::<Result<Vec<_>>>()?;
    let mut values: Vec<_> = registers.iter().map(|register| vec![0; register.bytes() * snippet.lanes()]).collect();
    run_wave(&snippet, &inputs, registers.iter().cloned().zip(values.iter_mut().map(Vec::as_mut_slice)).collect())?;
    Ok(registers
        .iter()
        .zip(&values)
        .map(|(register, lanes)| (&register.name, hex(&lanes[..register.bytes()])))
        .collect())
}
