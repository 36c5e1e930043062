//! The shortest formula for each function of three bits.

use std::sync::OnceLock;

use crate::BitOp;

/// The operation that a formula's `&`, `|` or `^` stands for.
pub fn operator(token: u8) -> BitOp {
    match token {
        b'&' => BitOp::And,
        b'|' => BitOp::Or,
        _ => BitOp::Xor,
    }
}

/// A formula for the truth table, in postfix form over `a`, `b`, `c`, `0` and `1` (all ones).
pub fn shortest(table: u8) -> &'static [u8] {
    static FORMULAS: OnceLock<Vec<Vec<u8>>> = OnceLock::new();
    &FORMULAS.get_or_init(search)[usize::from(table)]
}

/// Builds formulas in order of length, so the first that is found for a table is a shortest one.
fn search() -> Vec<Vec<u8>> {
    let mut formulas = vec![Vec::new(); 256];
    let leaves = [(0xf0, b'a'), (0xcc, b'b'), (0xaa, b'c'), (0, b'0'), (0xff, b'1')];
    for (table, token) in leaves {
        formulas[table] = vec![token];
    }
    let mut by_operators: Vec<Vec<usize>> = vec![leaves.iter().map(|leaf| leaf.0).collect()];
    while formulas.iter().any(Vec::is_empty) {
        let mut found = Vec::new();
        let splits = by_operators.iter().zip(by_operators.iter().rev()).take(by_operators.len().div_ceil(2));
        for (&x, &y) in splits.flat_map(|(xs, ys)| xs.iter().flat_map(move |x| ys.iter().map(move |y| (x, y)))) {
            for (table, token) in [(x & y, b'&'), (x | y, b'|'), (x ^ y, b'^')] {
                if formulas[table].is_empty() {
                    formulas[table] = [&formulas[y][..], &formulas[x], &[token]].concat();
                    found.push(table);
                }
            }
        }
        by_operators.push(found);
    }
    formulas
}
