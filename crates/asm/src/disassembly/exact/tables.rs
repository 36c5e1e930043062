//! Finds the tables of data that lie among the code.
//!
//! Taken for instructions, a table could seem to hold a branch, which an edit would then change.

use std::collections::BTreeMap;
use std::ops::Range;

use super::pieces::{Piece, runs};
use super::references::{Reference, References};

/// By its target, the first and the last branch that lead there.
type Branches = BTreeMap<u64, [u64; 2]>;

/// A table starts at an address that the code takes but does not run into. It ends where code is entered again.
pub(super) fn find(pieces: &[Piece], references: &References) -> Vec<Range<u64>> {
    let mut branches = Branches::new();
    for (&from, reference) in &references.operands {
        if let Reference::Branch(target) = reference {
            branches.entry(target.offset).or_insert([from; 2])[1] = from;
        }
    }
    let mut tables = Vec::new();
    for (_, run) in runs(pieces) {
        let whole = run[0].range.start..run[run.len() - 1].range.end;
        let mut addresses = references.addresses.range(whole.clone()).copied().peekable();
        while let Some(start) = addresses.next() {
            let (before, rest) = run.split_at(run.partition_point(|piece| piece.range.start < start));
            let limit = addresses.peek().copied().unwrap_or(whole.end);
            let end = next_entry(&branches, start..limit);
            if !runs_on(before) && cannot_run(rest, end, end == whole.end) {
                tables.push(start..end);
            }
        }
    }
    tables
}

/// The first place in `range` that a branch leads to, other than from the part of it before that place; or else its end.
fn next_entry(branches: &Branches, range: Range<u64>) -> u64 {
    let mut targets = branches.range(range.clone());
    let entry = targets.find(|(target, [first, last])| *first < range.start || last >= target);
    entry.map_or(range.end, |(&target, _)| target)
}

/// Whether the last instruction, padding aside, is followed by the next.
fn runs_on(pieces: &[Piece]) -> bool {
    let mut instructions = pieces.iter().rev().map_while(Piece::instruction);
    pieces.is_empty() || instructions.find(|inst| inst.row.name != "s_nop").is_some_and(|inst| inst.falls_through())
}

/// Whether a wave that started here would meet a word that is no instruction, or else fall off the end of the code.
fn cannot_run(pieces: &[Piece], end: u64, is_last: bool) -> bool {
    let mut inside = pieces.iter().take_while(|piece| piece.range.start < end).map(Piece::instruction);
    inside.find(|inst| inst.is_none_or(|inst| !inst.falls_through())).map_or(is_last, |stop| stop.is_none())
}
