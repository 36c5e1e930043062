//! Prints the nanoseconds that each kernel takes for 32 lanes, at each level. An argument filters by name.

#[allow(dead_code)]
#[path = "../tests/it/inputs.rs"]
mod inputs;

use std::hint::black_box;
use std::time::Instant;

use lanesmith_lanes::{Float, Kernel, Level, NanRule, Op, Operands, Policy, Relation, Round, Row, Type};

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let ieee = Policy::default();
    let flushing = Policy { flush_inputs: true, flush_result: true, nan: NanRule::Canonical, ..ieee };
    let header: String = Level::available().map(|level| format!("{:>10}", level.name())).collect();
    println!("{header}");
    for op in inputs::ops(&[ieee, flushing, Policy { round: Round::TowardZero, ..ieee }]) {
        let name = format!("{op:?}");
        let is_repeat =
            matches!(op, Op::Compare(relation, _) | Op::FloatCompare { relation, .. } if relation != Relation::LT);
        if name.contains(&filter) && !is_repeat {
            let times: String = Level::available().map(|level| format!("{:10.1}", time(op, level))).collect();
            println!("{times}  {name}");
        }
    }
}

/// The best of many short runs, which other work on the machine cannot spoil.
fn time(op: Op, level: Level) -> f64 {
    const CALLS: u32 = 100;
    let ordinary: Vec<u64> = op.input_types().map(ordinary_value).collect();
    let mut rows = [Row::default(); 12];
    rows.iter_mut().zip(inputs::words(op, &ordinary)).for_each(|(row, word)| *row = Row::splat(word));
    let operands = Operands { inputs: [0, 1, 2, 3, 4, 5, 6, 7], outputs: [8, 9, 10, 11], rows: 1 };
    let kernel = black_box(Kernel::new(op, level));
    let run = |_| {
        let start = Instant::now();
        (0..CALLS).for_each(|_| kernel.run(&operands, &mut rows));
        start.elapsed()
    };
    (0..20).map(run).min().unwrap_or_default().as_secs_f64() * 1e9 / f64::from(CALLS)
}

fn ordinary_value(kind: Type) -> u64 {
    match kind {
        Type::Float(Float::F64) => 1.3f64.to_bits(),
        Type::Float(_) => 0x3fa6_3fa6,
        _ => 5,
    }
}
