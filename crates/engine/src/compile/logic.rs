//! Joins bitwise operations: with the complement of an operand, and into AVX-512's three-input one.

use smallvec::SmallVec;

use super::micro::{Form, Micro, V};
use super::opcodes as host;
use super::run::Run;

/// The truth tables of the three inputs themselves.
pub const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];

impl Run {
    /// What `value` is the complement of.
    pub fn inverse(&self, value: V) -> Option<V> {
        self.flipped(value).filter(|&(_, bits)| bits == !0).map(|(inverse, _)| inverse)
    }

    /// `value` as another with some constant bits flipped.
    fn flipped(&self, value: V) -> Option<(V, u32)> {
        let Micro::Op { opcode: host::XOR, args, .. } = &self.code[value as usize] else { return None };
        Some((args[0], self.as_constant(args[1])?))
    }

    pub fn flip(&mut self, value: V, bits: u32) -> V {
        let (value, earlier) = self.flipped(value).unwrap_or((value, 0));
        match (self.as_constant(value), bits ^ earlier) {
            (_, 0) => value,
            (Some(word), bits) => self.constant(word ^ bits),
            (None, bits) => self.with_constant(host::XOR, value, bits),
        }
    }

    pub fn xor(&mut self, a: V, b: V) -> V {
        match self.as_constant(b) {
            Some(bits) => self.flip(a, bits),
            None => self.op(host::XOR, &[a, b]),
        }
    }

    pub fn or(&mut self, a: V, b: V) -> V {
        let Some((a, b)) = self.inverse(a).zip(self.inverse(b)) else { return self.op(host::OR, &[a, b]) };
        let neither = self.op(host::AND, &[a, b]);
        self.flip(neither, !0)
    }

    pub fn and(&mut self, a: V, b: V) -> V {
        match (self.inverse(a), self.inverse(b)) {
            (Some(inverse), _) => self.op(host::AND_NOT, &[inverse, b]),
            (_, Some(inverse)) => self.op(host::AND_NOT, &[inverse, a]),
            _ => self.op(host::AND, &[a, b]),
        }
    }
}

/// Folds into each bitwise operation those of its operands that nothing else uses, while it has at most three inputs.
pub fn fuse(code: &mut [Micro]) {
    let mut uses = vec![0u32; code.len()];
    code.iter().flat_map(Micro::args).for_each(|&arg| uses[arg as usize] += 1);
    // What is made of comparisons alone is left to the mask registers.
    let mut is_mask = vec![false; code.len()];
    for at in 0..code.len() {
        let is_bitwise = table(&code[at]).is_some();
        is_mask[at] = match &code[at] {
            Micro::MaskBits(_) => true,
            Micro::Op { form: Form::Comparison, opcode, .. } => !opcode.evex_w,
            Micro::Op { form: Form::Plain, args, .. } => {
                is_bitwise && args.iter().all(|&arg| is_mask[arg as usize] || code[arg as usize].is_all_ones())
            }
            _ => false,
        };
        if !is_bitwise || is_mask[at] {
            continue;
        }
        let foldable =
            |&arg: &V| uses[arg as usize] == 1 && !is_mask[arg as usize] && table(&code[arg as usize]).is_some();
        let candidates: SmallVec<[V; 3]> = code[at].args().iter().copied().filter(foldable).collect();
        let choices = std::iter::once(&candidates[..]).chain(candidates.chunks(1)).filter(|folded| !folded.is_empty());
        if let Some(fused) = choices.filter_map(|folded| fused(code, &code[at], folded)).next() {
            code[at] = fused;
        }
    }
}

/// The truth table of a bitwise operation.
fn table(micro: &Micro) -> Option<u8> {
    let [a, b, _] = INPUTS;
    match *micro {
        Micro::Op { opcode: host::AND, .. } => Some(a & b),
        Micro::Op { opcode: host::OR, .. } => Some(a | b),
        Micro::Op { opcode: host::XOR, .. } => Some(a ^ b),
        Micro::Op { opcode: host::AND_NOT, .. } => Some(!a & b),
        Micro::Op { opcode: host::LOGIC3, immediate, .. } => immediate,
        _ => None,
    }
}

/// One operation for `root` and its `folded` operands, if they have at most three inputs in all.
fn fused(code: &[Micro], root: &Micro, folded: &[V]) -> Option<Micro> {
    let mut args = SmallVec::new();
    let table = evaluate(code, root, folded, &mut args)?;
    let last = *args.last()?;
    args.resize(3, last);
    Some(Micro::Op { opcode: host::LOGIC3, form: Form::Replacing, args: args[..].into(), immediate: Some(table) })
}

/// The operation's truth table over `inputs`, to which it adds those that it needs.
fn evaluate(code: &[Micro], micro: &Micro, folded: &[V], inputs: &mut SmallVec<[V; 3]>) -> Option<u8> {
    let mut operands = [0; 3];
    for (operand, arg) in operands.iter_mut().zip(micro.args()) {
        *operand = match &code[*arg as usize] {
            inner if folded.contains(arg) => evaluate(code, inner, &[], inputs)?,
            ones if ones.is_all_ones() => 0xff,
            _ => {
                inputs.extend((!inputs.contains(arg)).then_some(*arg));
                *INPUTS.get(inputs.iter().position(|input| input == arg)?)?
            }
        };
    }
    Some(apply(table(micro)?, operands))
}

/// The truth table of an operation whose operands have these.
pub fn apply(table: u8, operands: [u8; 3]) -> u8 {
    let row = |bit: u8| operands.iter().fold(0, |row, operand| row << 1 | operand >> bit & 1);
    (0..8).fold(0, |result, bit| result | (table >> row(bit) & 1) << bit)
}
