//! Shares the host's vector registers between a run and the rows that have seats.

use super::Emitter;
use crate::compile::Compiler;
use crate::compile::micro::{Form, Micro, V};
use crate::compile::x86::Rm;

/// A run of more instructions takes all the registers.
const LONGEST_MEASURED: usize = 256;
/// For constants, and for operands that must be loaded.
const SPARE_REGISTERS: usize = 3;

/// The most computed values that a chunk has at once.
fn pressure(code: &[Micro]) -> usize {
    let takes_register = |micro: &Micro| match micro {
        Micro::Op { form, .. } => *form != Form::Comparison,
        _ => matches!(micro, Micro::Splat(_) | Micro::OwnHalf(_)),
    };
    let (mut is_live, mut count, mut most) = ([false; LONGEST_MEASURED], 0, 0);
    for (at, micro) in code.iter().enumerate().rev() {
        count -= usize::from(is_live[at]);
        for &arg in micro.args().iter().filter(|&&arg| takes_register(&code[arg as usize])) {
            count += usize::from(!std::mem::replace(&mut is_live[arg as usize], true));
        }
        most = most.max(count);
    }
    most
}

impl Compiler {
    /// Frees the registers that a run needs for so many chunks `at_once`, and seats the rows that it writes.
    pub(super) fn seat_run(&mut self, code: &[Micro], at_once: u32, is_unrolled: bool) {
        if code.len() > LONGEST_MEASURED {
            return self.vacate_all();
        }
        let needed = pressure(code) * at_once as usize + SPARE_REGISTERS;
        self.vacate(needed);
        for micro in code {
            match *micro {
                Micro::Row(row) if !is_unrolled => self.store_row(row),
                Micro::Store { row, .. } if !is_unrolled => self.unseat(row),
                Micro::Store { row, .. } if self.seats.has(row) || self.is_worth_a_seat(row) => {
                    let is_read = code.contains(&Micro::Row(row));
                    self.seat(row, needed, is_read);
                }
                _ => {}
            }
        }
    }

    /// It is not if all that happens to the row is that it is stored at the trace's end.
    fn is_worth_a_seat(&self, row: u32) -> bool {
        self.live.touches(self.step, row) || self.plan.last_exit().ends_lanes()
    }
}

impl Emitter<'_> {
    /// Finds where the rows lie that the run reads, and which seats its values are bound for.
    pub(super) fn find_rows(&mut self) {
        for (at, micro) in (0..).zip(self.code) {
            let chunk = self.chunks[at as usize % self.chunks.len()];
            match *micro {
                Micro::Row(row) => {
                    let home = self.compiler.chunk_of(row, chunk);
                    self.set_home(at, home);
                    self.row_values.insert(home, at);
                }
                Micro::Store { row, value } if self.compiler.seats.has(row) => {
                    if let Rm::Register(seat) = self.compiler.chunk_of(row, chunk) {
                        self.places[value as usize].bound_for = Some(seat);
                    }
                }
                _ => {}
            }
        }
    }

    /// The seat that a result is bound for, unless what it holds is still needed. That may be one of the `spent`
    /// operands, which the instruction reads before it writes.
    pub(super) fn vacant_seat(&self, at: V, spent: &[V]) -> Option<u8> {
        let seat = self.places[at as usize].bound_for?;
        let is_spent = |&old: &V| !self.uses.has_any(old) || spent.contains(&old) && self.uses.end_at(old, at);
        self.row_values.get(&Rm::Register(seat)).is_none_or(is_spent).then_some(seat)
    }

    pub(super) fn take_seat(&mut self, at: V, seat: u8, args: &[V]) -> u8 {
        self.used(args);
        self.set_home(at, Rm::Register(seat));
        seat
    }
}
