//! Traces and statistics as JSON. Fields are only ever added.

use lanesmith_values::{Format, hex};
use serde_json::{Value, json};

use crate::launch::Seen;
use crate::stats::{Counts, Line, Mnemonic, Stats};
use crate::trace::{Access, Step, Write};

/// Adds to an object whichever of `trace` and `stats` were asked for.
pub(super) fn add(mut record: Value, seen: &Seen) -> Value {
    if let Some(trace) = &seen.trace {
        record["trace"] = json!({ "omitted": trace.omitted, "text": trace.to_string() });
        record["trace"]["steps"] = trace.steps.iter().map(step).collect();
    }
    if let Some(all) = &seen.stats {
        record["stats"] = stats(all);
    }
    record
}

pub(super) fn step(step: &Step) -> Value {
    json!({
        "group": step.group(),
        "wave": step.wave(),
        "instruction": step.instruction(),
        "file": step.file(),
        "line": step.line(),
        "address": step.address(),
        // Many readers of JSON would round a number of 64 bits.
        "mask": format!("{:#x}", step.mask()),
        "fault": step.is_fault(),
        "writes": step.writes().iter().map(write).collect::<Value>(),
        "accesses": step.accesses().iter().map(access).collect::<Value>(),
    })
}

fn write(write: &Write) -> Value {
    let type_name = write.type_name();
    let typed = |name: &str| write.values().map(|(_, value)| elements(value, name)).collect::<Value>();
    json!({
        "register": write.register(),
        "lanes": write.values().map(|(lane, _)| lane).collect::<Option<Vec<_>>>(),
        "bits": write.values().map(|(_, value)| hex(value)).collect::<Value>(),
        "values": type_name.as_deref().map(typed),
        "type": type_name,
    })
}

fn access(access: &Access) -> Value {
    let type_name = access.type_name();
    json!({
        "kind": access.kind().to_string(),
        "lane": access.lane(),
        "memory": access.memory(),
        "offset": access.offset(),
        "bits": hex(access.value()),
        "value": type_name.as_deref().map(|name| elements(access.value(), name)),
        "type": type_name,
    })
}

/// A number, or a list for a packed type. JSON has no NaN or infinity, so those are strings.
fn elements(value: &[u8], type_name: &str) -> Value {
    let Ok(Format { scalar, count }) = type_name.parse() else { return Value::Bool(value[0] != 0) };
    let number = |bits| {
        let text = scalar.show(bits);
        let integer = text.parse::<i64>().map(Value::from).or_else(|_| text.parse::<u64>().map(Value::from));
        let float = || text.parse::<f64>().ok().filter(|float| float.is_finite()).map(Value::from);
        integer.ok().or_else(float).unwrap_or_else(|| text.as_str().into())
    };
    let mut numbers = scalar.split(value).take(count.into()).map(number);
    if count == 1 { numbers.next().into() } else { numbers.collect() }
}

fn stats(stats: &Stats) -> Value {
    let mnemonic =
        |it: &Mnemonic| json!({ "name": it.name, "approximate": it.approximate, "counts": counts(&it.counts) });
    json!({
        "lanes": stats.lanes,
        "groups": stats.groups,
        "waves": stats.waves,
        "total": counts(&stats.total),
        "mix": stats.mix.iter().map(mnemonic).collect::<Value>(),
        "lines": stats.lines.iter().map(line).collect::<Value>(),
        "text": stats.to_string(),
    })
}

fn line(line: &Line) -> Value {
    json!({
        "file": line.file,
        "line": line.line,
        "address": line.address,
        "text": line.text,
        "approximate": line.approximate,
        "counts": counts(&line.counts),
    })
}

fn counts(counts: &Counts) -> Value {
    json!({
        "executions": counts.executions,
        "active_lanes": counts.active_lanes,
        "shared_requests": counts.shared_requests,
        "bank_conflicts": counts.bank_conflicts,
        "sectors": counts.sectors,
        "ideal_sectors": counts.ideal_sectors,
    })
}
