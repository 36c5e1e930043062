//! Recognises reads that are meant to meet other work-items' writes, in code that cannot say so.
//!
//! It runs the code after the read on symbols, along each path. Two values have the same symbol if they are computed
//! in the same way from the same things, as if memory never changed.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};

use lanesmith_engine::WaveView;
use lanesmith_ir::{AtomicOp, Flow, Inst, Instruction, Op, Reg, Value};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::check::reach::access_of;

/// How many instructions it follows from one read to the next.
const LONGEST_ROUND: u32 = 400;
/// The same test of the same read this many times over is a loop.
const ROUNDS: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idiom {
    None,
    /// It is tested in a loop that only another work-item's write can end.
    Poll,
    /// It is the value that a compare-and-swap expects, so a stale one only costs a round.
    Guess,
}

#[derive(Clone, Copy)]
struct Symbol {
    hash: u64,
    /// Whether it depends on the read.
    is_derived: bool,
}

impl Symbol {
    fn new(what: impl Hash, inputs: &[Self]) -> Self {
        let hash =
            inputs.iter().fold(FxBuildHasher.hash_one(what), |hash, input| FxBuildHasher.hash_one((hash, input.hash)));
        Self { hash, is_derived: inputs.iter().any(|input| input.is_derived) }
    }
}

#[derive(Clone, Default)]
struct Path {
    next: usize,
    /// The instructions since the last read.
    length: u32,
    registers: FxHashMap<Reg, Symbol>,
    /// By the symbol of the address, for values that unoptimised code keeps on its stack.
    stored: FxHashMap<u64, Symbol>,
    /// The symbol of the latest read, and how many there have been. A copy of the read counts as one.
    read: Option<u64>,
    reads: u32,
    /// For each comparison that depends on the read: after how many different reads it was made, and after which last.
    tests: FxHashMap<u64, (u32, u32)>,
}

/// What the read at this step of this instruction is for.
pub fn recognise(wave: &WaveView, id: usize, step: usize) -> Idiom {
    let (mut paths, mut seen) = (VecDeque::from([Path { next: id, ..Path::default() }]), FxHashSet::default());
    while let Some(mut path) = paths.pop_front() {
        match path.run(wave.instruction_at(path.next), (path.next == id).then_some(step)) {
            Some(Idiom::None) if path.length < LONGEST_ROUND && path.reads <= ROUNDS + 2 => path.length += 1,
            Some(Idiom::None) | None => continue,
            Some(idiom) => return idiom,
        }
        // In each round, the shortest path to an instruction stands for all.
        let mut successors = wave.successors(path.next).filter(|&next| seen.insert((next, path.reads)));
        if let (Some(first), second) = (successors.next(), successors.next()) {
            paths.extend(second.map(|next| Path { next, ..path.clone() }));
            paths.push_back(Path { next: first, ..path });
        }
    }
    Idiom::None
}

impl Path {
    /// Gives `None` where the path ends: after a barrier or a store to the same place, reading again is no idiom.
    fn run(&mut self, instruction: &Instruction, the_read: Option<usize>) -> Option<Idiom> {
        let mut symbols: Vec<Symbol> = Vec::with_capacity(instruction.steps.len());
        for (index, step) in instruction.steps.iter().enumerate() {
            let mut inputs = Vec::new();
            step.for_each_input(|value| {
                inputs.push(match value {
                    Value::Const(word) => Symbol::new(word, &[]),
                    Value::Result(step) => symbols[step as usize],
                });
            });
            let symbol = match step {
                Inst::Next => Symbol::new("next", &symbols[index - 1..]),
                Inst::Read(reg) | Inst::ReadEvery(reg) => {
                    self.registers.get(reg).copied().unwrap_or(Symbol::new(reg, &[]))
                }
                Inst::Write(reg, _) | Inst::WriteEvery(reg, _) => {
                    *self.registers.entry(*reg).insert_entry(inputs[0]).get()
                }
                Inst::Op(op, _) => Symbol::new(op, &inputs),
                Inst::Builtin(builtin) => Symbol::new(builtin, &[]),
                Inst::Load(..) | Inst::Store(..) | Inst::Atomic(..) => {
                    self.access(step, &inputs, the_read == Some(index))?
                }
                _ => Symbol::new(std::mem::discriminant(step), &inputs),
            };
            match step {
                Inst::Atomic(_, _, AtomicOp::CompareExchange, _) if inputs[2].is_derived => return Some(Idiom::Guess),
                Inst::Op(Op::Compare(..) | Op::FloatCompare { .. }, _) if symbol.is_derived => {
                    let (rounds, last) = self.tests.entry(symbol.hash).or_default();
                    *rounds += u32::from(std::mem::replace(last, self.reads) != self.reads);
                    if *rounds == ROUNDS {
                        return Some(Idiom::Poll);
                    }
                }
                _ => {}
            }
            symbols.push(symbol);
        }
        (!matches!(instruction.flow, Flow::Barrier(_))).then_some(Idiom::None)
    }

    /// `inputs` are the two words of the address, then the data.
    fn access(&mut self, step: &Inst, inputs: &[Symbol], is_the_read: bool) -> Option<Symbol> {
        let (access, address) = access_of(step)?;
        let place = Symbol::new((access.space, address.offset), &inputs[..2]);
        if let Inst::Store(..) = step {
            self.stored.insert(place.hash, inputs[2]);
            return (self.read != Some(Symbol::new(place.hash, &[]).hash)).then_some(place);
        }
        let loaded = Symbol::new(place.hash, &inputs[2..]);
        if is_the_read || self.read == Some(loaded.hash) {
            (self.read, self.reads, self.length) = (Some(loaded.hash), self.reads + 1, 0);
            return Some(Symbol { is_derived: true, ..loaded });
        }
        Some(self.stored.get(&place.hash).copied().unwrap_or(loaded))
    }
}
