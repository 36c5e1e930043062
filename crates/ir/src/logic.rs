//! The shortest formula for each function of three bits.

use crate::BitOp;

/// The last step of a formula.
#[derive(Clone, Copy)]
pub enum Formula {
    Input(u8),
    Constant(bool),
    /// An operation on the functions with these two truth tables.
    Join(BitOp, u8, u8),
}

/// By truth table.
pub static SHORTEST: [Formula; 256] = search();

/// Builds formulas in order of length, so the first that is found for a table is a shortest one.
const fn search() -> [Formula; 256] {
    let mut search = Search { formulas: [Formula::Input(0); 256], is_known: [false; 256], found: [0; 256], count: 0 };
    search.offer(0xf0, Formula::Input(0));
    search.offer(0xcc, Formula::Input(1));
    search.offer(0xaa, Formula::Input(2));
    search.offer(0x00, Formula::Constant(false));
    search.offer(0xff, Formula::Constant(true));
    // Where the formulas with each number of operators start among those found.
    let (mut starts, mut operators) = ([0; 16], 0);
    while search.count < 256 {
        starts[operators + 1] = search.count;
        let mut fewer = 0;
        while 2 * fewer <= operators {
            let more = operators - fewer;
            search.join([starts[fewer], starts[fewer + 1]], [starts[more], starts[more + 1]]);
            fewer += 1;
        }
        operators += 1;
    }
    search.formulas
}

struct Search {
    formulas: [Formula; 256],
    is_known: [bool; 256],
    /// The first `count` are the known tables, in the order of their finding.
    found: [u8; 256],
    count: usize,
}

impl Search {
    const fn offer(&mut self, table: u8, formula: Formula) {
        if !self.is_known[table as usize] {
            (self.formulas[table as usize], self.is_known[table as usize]) = (formula, true);
            self.found[self.count] = table;
            self.count += 1;
        }
    }

    /// Offers every pair from two stretches of the found tables.
    const fn join(&mut self, [mut i, i_end]: [usize; 2], [j_start, j_end]: [usize; 2]) {
        while i < i_end {
            let mut j = j_start;
            while j < j_end {
                let (x, y) = (self.found[i], self.found[j]);
                self.offer(x & y, Formula::Join(BitOp::And, y, x));
                self.offer(x | y, Formula::Join(BitOp::Or, y, x));
                self.offer(x ^ y, Formula::Join(BitOp::Xor, y, x));
                j += 1;
            }
            i += 1;
        }
    }
}
