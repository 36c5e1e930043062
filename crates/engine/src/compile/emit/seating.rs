//! Shares the host's vector registers between a run and the rows that have seats.

use crate::compile::Compiler;
use crate::compile::micro::{Form, Micro};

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
        self.live.touches(self.step, row) || self.plan.exits().last().is_some_and(|exit| exit.ends_lanes())
    }
}
