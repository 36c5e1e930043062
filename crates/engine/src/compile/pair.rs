//! Interleaves two chunks of a run whose instructions mostly wait for each other.
//!
//! The host overlaps chunks by itself only while they are short enough for it to see the next one.

use super::micro::{Micro, V};
use super::opcodes::{self as host, Opcode};

/// About as many instructions as the host can keep waiting.
const IN_SIGHT: usize = 40;

/// Roughly, in cycles.
fn latency(opcode: Opcode) -> usize {
    let is = |others: &[Opcode]| others.iter().any(|other| (other.map, other.byte) == (opcode.map, opcode.byte));
    match () {
        () if is(&[host::FLOAT_DIV, host::FLOAT_SQRT]) => 12,
        () if is(&[host::FLOAT_ADD, host::FLOAT_SUB, host::FLOAT_MUL, host::FLOAT_FMA]) => 4,
        () if is(&[host::MUL_32, host::MUL_EVEN_UNSIGNED, host::INT_TO_FLOAT]) => 4,
        () => 1,
    }
}

/// `length` counts the instructions, of which a host does two or more in a cycle if it can.
pub fn is_worth_pairing(code: &[Micro], length: usize, wide: bool) -> bool {
    if length <= IN_SIGHT {
        return wide;
    }
    let mut ready = vec![0; code.len()];
    for (at, micro) in code.iter().enumerate() {
        let own = if let Micro::Op { opcode, .. } = *micro { latency(opcode) } else { 0 };
        ready[at] = own + micro.args().iter().map(|&arg| ready[arg as usize]).max().unwrap_or(0);
    }
    2 * ready.into_iter().max().unwrap_or(0) > length
}

/// The instructions for the first chunk are at the even indexes. What is the same in all chunks is shared.
pub fn paired(code: &[Micro], chunk_lanes: usize) -> Vec<Micro> {
    let is_shared = |micro: &Micro| match micro {
        Micro::Table(words) => words.starts_with(&words[chunk_lanes..]),
        _ => matches!(micro, Micro::Const(_) | Micro::Splat(_)),
    };
    let copy = |micro: &Micro, half: V| {
        let mut copy = if half == 1 && is_shared(micro) { Micro::Nothing } else { micro.clone() };
        for arg in copy.args_mut() {
            *arg = 2 * *arg + if is_shared(&code[*arg as usize]) { 0 } else { half };
        }
        copy
    };
    (0..2 * code.len()).map(|at| copy(&code[at / 2], at as V % 2)).collect()
}
