//! Which bits of an operation's result depend on the marked bits of its operands.
//!
//! Compilers move, merge and compute on registers that are in part unwritten, and then drop that part. So the rules
//! are exact to the bit for all that can move bits, and look at the values to be so.

use lanesmith_ir::{BitOp, Float, Inst, Int, IntOp, Op, Relation, Type, Value};
use smallvec::{SmallVec, smallvec};

use crate::check::LANES;

/// An operand in every lane.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub words: &'a [u32],
    pub marks: &'a [u32],
}

/// The marks on one word of a result. Lanes beyond the wave's are left alone.
type Output<'a> = &'a mut [u32; LANES];

pub fn apply(op: Op, inputs: &[Input], word: usize, output: Output) {
    use BitOp::{FunnelRight, Permute, Reverse, Select};
    match op {
        Op::Bit(Select) => {
            by_lane(inputs, output, |[(choice, doubt), (a, in_a), (b, in_b)]| match (doubt >> 31, choice >> 31) {
                (0, 0) => in_b,
                (0, _) => in_a,
                _ => in_a | in_b | a ^ b,
            })
        }
        Op::Bit(FunnelRight | Permute | Reverse) | Op::Int(IntOp::Shl | IntOp::Shr, _) => {
            rearrangement(op, inputs, word, output)
        }
        Op::Int(IntOp::Add, Int::U32 | Int::S32) => by_lane(inputs, output, |[(a, in_a), (b, in_b)]| {
            in_a | in_b | (a & !in_a).wrapping_add(b & !in_b) ^ (a | in_a).wrapping_add(b | in_b)
        }),
        Op::Int(IntOp::Sub, Int::U32 | Int::S32) => by_lane(inputs, output, |[(a, in_a), (b, in_b)]| {
            in_a | in_b | (a & !in_a).wrapping_sub(b | in_b) ^ (a | in_a).wrapping_sub(b & !in_b)
        }),
        Op::Int(IntOp::Mul, Int::U32 | Int::S32) => by_lane(inputs, output, |[a, b]| scaled(a.1, b) | scaled(b.1, a)),
        Op::Int(IntOp::MulHigh, Int::U32 | Int::S32) => {
            by_lane(inputs, output, |[a, b]| truth(a.1 | b.1 != 0 && a != (0, 0) && b != (0, 0)))
        }
        Op::Compare(relation, int @ (Int::U32 | Int::S32)) => {
            let sign = u32::from(int == Int::S32) << 31;
            by_lane(inputs, output, |[a, b]| truth(is_open(relation, (a.0 ^ sign, a.1), (b.0 ^ sign, b.1))))
        }
        Op::Dot4 { .. } => by_lane(inputs, output, |[(a, in_a), (b, in_b)]| {
            truth(spread(in_a | in_b, 8) & spread(a | in_a, 8) & spread(b | in_b, 8) != 0)
        }),
        _ => by_element(op, inputs, output),
    }
}

/// Whether the result is the same for any two operands that are equal.
pub fn cancels(op: Op) -> bool {
    matches!(op, Op::Int(IntOp::Sub, _) | Op::Compare(..))
}

#[inline]
fn truth(holds: bool) -> u32 {
    u32::from(holds).wrapping_neg()
}

/// Applies a rule to each operand's word and its marks.
#[inline]
fn by_lane<const N: usize>(inputs: &[Input], output: Output, rule: impl Fn([(u32, u32); N]) -> u32) {
    let lanes = inputs[0].words.len();
    let inputs: [_; N] = std::array::from_fn(|index| (&inputs[index].words[..lanes], &inputs[index].marks[..lanes]));
    for (lane, marks) in output[..lanes].iter_mut().enumerate() {
        *marks = rule(std::array::from_fn(|index| (inputs[index].0[lane], inputs[index].1[lane])));
    }
}

/// What the marks on one factor become in a product. A power of two only shifts them.
#[inline]
fn scaled(marks: u32, (factor, in_factor): (u32, u32)) -> u32 {
    let most = factor | in_factor;
    let shifted = marks.wrapping_mul(most & most.wrapping_neg());
    if in_factor == 0 && factor.is_power_of_two() { shifted } else { shifted | shifted.wrapping_neg() }
}

/// Whether an unsigned comparison could go either way.
#[inline]
fn is_open(relation: Relation, (a, in_a): (u32, u32), (b, in_b): (u32, u32)) -> bool {
    let less = if a & !in_a < b | in_b { Relation::LT.0 } else { 0 };
    let equal = if (a ^ b) & !(in_a | in_b) == 0 { Relation::EQ.0 } else { 0 };
    let greater = if a | in_a > b & !in_b { Relation::GT.0 } else { 0 };
    let possible = less | equal | greater;
    possible & relation.0 != 0 && possible & !relation.0 != 0
}

/// Marks the whole of each element that has a mark.
#[inline]
fn spread(marks: u32, width: u32) -> u32 {
    let element = !0 >> (32 - width);
    (0..32).step_by(width as usize).fold(0, |all, first| all | element << first & truth(marks >> first & element != 0))
}

/// The width of the elements that an operation computes apart.
fn element_width(op: Op) -> u32 {
    match op.input_types().next() {
        _ if matches!(op, Op::Special(..)) => 32,
        _ if op == Op::Bit(BitOp::Permute) => 8,
        Some(Type::Int(Int::U8x4 | Int::S8x4)) => 8,
        Some(Type::Int(Int::U16x2 | Int::S16x2) | Type::Float(Float::F16x2 | Float::Bf16x2)) => 16,
        _ => 32,
    }
}

/// The bits of each word that a type takes.
fn bits_of(ty: Type) -> u32 {
    if matches!(ty, Type::Float(Float::F16 | Float::Bf16)) { 0xffff } else { !0 }
}

fn by_element(op: Op, inputs: &[Input], output: Output) {
    let mut any = [0; LANES];
    let used = op.input_types().flat_map(|ty| std::iter::repeat_n(bits_of(ty), ty.words()));
    for (input, used) in inputs.iter().zip(used) {
        any.iter_mut().zip(input.marks).for_each(|(any, marks)| *any |= marks & used);
    }
    let made = op.result_type().map_or(!0, bits_of);
    *output = match element_width(op) {
        8 => any.map(|marks| spread(marks, 8)),
        16 => any.map(|marks| spread(marks, 16)),
        _ => any.map(|marks| truth(marks != 0) & made),
    };
}

/// The marks go where the bits go. The last operand steers, unless it is the only one.
fn rearrangement(op: Op, inputs: &[Input], word: usize, output: Output) {
    let (data, control) = inputs.split_at((inputs.len() - 1).max(1));
    let used = if op == Op::Bit(BitOp::FunnelRight) { 31 } else { !0 };
    let (mut last, width) = (None, element_width(op));
    for (lane, marks) in output[..inputs[0].words.len()].iter_mut().enumerate() {
        let (mut operands, mut doubt) = ([0; 3], 0);
        operands.iter_mut().zip(data).for_each(|(operand, input)| *operand = input.marks[lane]);
        if let [control] = control {
            (operands[data.len()], doubt) = (control.words[lane], control.marks[lane] & used);
        }
        // Most often all lanes have the same marks and the same count.
        let moved = last.filter(|(seen, _)| *seen == operands).map_or_else(|| op.eval(&operands), |(_, moved)| moved);
        last = Some((operands, moved));
        let doubt = if doubt == 0 { 0 } else { spread(doubt, width) };
        *marks = moved[word] | doubt;
    }
}

/// A function of up to three values, bit by bit. Taken as a whole it shows that `(a ^ b) & c ^ b` may not need `b`.
pub struct Logic {
    pub leaves: SmallVec<[Value; 3]>,
    /// Its value where the leaves are 0xf0, 0xcc and 0xaa.
    table: u8,
}

impl Logic {
    /// The function that a step computes, if it is an `and`, an `or` or an `xor`.
    pub fn of(steps: &[Inst], step: usize) -> Option<Self> {
        let value = Value::Result(step as u32);
        bitwise(steps, value)?;
        let leaves = leaves_of(steps, value);
        Some(Self { table: table_of(steps, value, &leaves), leaves })
    }

    /// A bit is marked if some choice of the marked bits makes it 0, and another makes it 1.
    pub fn apply(&self, inputs: &[Input], output: Output) {
        let inputs = [0, 1, 2].map(|index| inputs[index.min(inputs.len() - 1)]);
        let ones: [u32; 8] = std::array::from_fn(|row| truth(self.table >> row & 1 == 1));
        by_lane(&inputs, output, |[a, b, c]| {
            let can_be = |(word, marks): (u32, u32), bit: usize| word ^ truth(bit & 1 == 0) | marks;
            let (zero, one) = (0..8).fold((0, 0), |(zero, one), row| {
                let possible = can_be(a, row >> 2) & can_be(b, row >> 1) & can_be(c, row);
                (zero | possible & !ones[row], one | possible & ones[row])
            });
            zero & one
        });
    }
}

/// The first read of a register stands for all, so that `x ^ x` is seen for what it is.
pub fn canonical(steps: &[Inst], value: Value) -> Value {
    match value {
        Value::Result(step) if matches!(steps[step as usize], Inst::Read(_)) => steps
            .iter()
            .position(|other| *other == steps[step as usize])
            .map_or(value, |first| Value::Result(first as u32)),
        _ => value,
    }
}

fn bitwise(steps: &[Inst], value: Value) -> Option<(BitOp, [Value; 2])> {
    let Value::Result(step) = value else { return None };
    match &steps[step as usize] {
        Inst::Op(Op::Bit(op @ (BitOp::And | BitOp::Or | BitOp::Xor)), args) => {
            Some((*op, [args[0], args[1]].map(|arg| canonical(steps, arg))))
        }
        _ => None,
    }
}

fn leaves_of(steps: &[Inst], value: Value) -> SmallVec<[Value; 3]> {
    let Some((_, args)) = bitwise(steps, value) else {
        return if matches!(value, Value::TRUE | Value::FALSE) { smallvec![] } else { smallvec![value] };
    };
    let mut leaves: SmallVec<_> = args.into_iter().flat_map(|arg| leaves_of(steps, arg)).collect();
    leaves.sort_unstable();
    leaves.dedup();
    if leaves.len() > 3 { SmallVec::from_slice(&args) } else { leaves }
}

fn table_of(steps: &[Inst], value: Value, leaves: &[Value]) -> u8 {
    if let Some(index) = leaves.iter().position(|&leaf| leaf == value) {
        return [0xf0, 0xcc, 0xaa][index];
    }
    let Some((op, args)) = bitwise(steps, value) else { return value.constant().unwrap_or(0) as u8 };
    Op::Bit(op).eval(&args.map(|arg| table_of(steps, arg, leaves).into()))[0] as u8
}

#[cfg(test)]
mod tests {
    use lanesmith_ir::{Builder, FloatOp, Policy, Reg};

    use super::*;

    /// Operands with few marks, so that every choice of the marked bits can be tried.
    fn operands(random: &mut fastrand::Rng) -> [(u32, u32); 3] {
        [(); 3].map(|()| {
            let word = [0, 1, 8, 0x10000, !0, random.u32(..32), random.u32(..), random.u32(..)][random.usize(..8)];
            (word, (0..random.u32(..3)).fold(0, |marks, _| marks | 1 << random.u32(..32)))
        })
    }

    /// The bits of the first result that change with the marked bits.
    fn changing(operands: [(u32, u32); 3], eval: impl Fn([u32; 3]) -> u32) -> u32 {
        let bits = (0..3).flat_map(|index| (0..32).map(move |bit| (index, 1 << bit)));
        let marked: Vec<(usize, u32)> = bits.filter(|&(index, bit)| operands[index].1 & bit != 0).collect();
        let words = operands.map(|operand| operand.0);
        (0..1 << marked.len()).fold(0, |changing, choice: u32| {
            let mut changed = words;
            marked.iter().zip(0..).for_each(|(&(index, bit), at)| changed[index] ^= bit * (choice >> at & 1));
            changing | eval(changed) ^ eval(words)
        })
    }

    fn first_lane(rule: impl Fn(Output)) -> u32 {
        let mut output = [0; LANES];
        rule(&mut output);
        output[0]
    }

    fn inputs(operands: &[(u32, u32)]) -> Vec<Input<'_>> {
        let one = std::slice::from_ref;
        operands.iter().map(|(word, marks)| Input { words: one(word), marks: one(marks) }).collect()
    }

    #[test]
    fn no_rule_loses_a_mark_and_the_exact_ones_add_none() {
        let exact = [Op::Int(IntOp::Add, Int::U32), Op::Int(IntOp::Sub, Int::U32), Op::Bit(BitOp::Select)];
        let compares = (1..7).flat_map(|bits| [Int::U32, Int::S32].map(|int| Op::Compare(Relation(bits), int)));
        let exact: Vec<_> = exact.into_iter().chain([Op::Bit(BitOp::Reverse)]).chain(compares).collect();
        let integers = [IntOp::Mul, IntOp::MulHigh, IntOp::Shl, IntOp::Shr, IntOp::Max]
            .into_iter()
            .flat_map(|op| [Int::U32, Int::S32, Int::S16x2].map(|int| Op::Int(op, int)));
        let floats = [Float::F16, Float::F16x2, Float::F32].map(|it| Op::Float(FloatOp::Fma, it, Policy::default()));
        let others =
            [Op::Bit(BitOp::FunnelRight), Op::Bit(BitOp::Permute), Op::Dot4 { a_signed: true, b_signed: false }];
        let mut random = fastrand::Rng::with_seed(1);
        for op in exact.iter().copied().chain(integers).chain(floats).chain(others) {
            for _ in 0..300 {
                let operands = operands(&mut random);
                let marked = first_lane(|output| apply(op, &inputs(&operands[..op.inputs()]), 0, output));
                let changing = changing(operands, |words| op.eval(&words[..op.inputs()])[0]);
                assert!(
                    changing & !marked == 0 && (marked == changing || !exact.contains(&op)),
                    "{op:?} {operands:x?}"
                );
            }
        }
    }

    #[test]
    fn every_function_of_three_bits_is_exact() {
        let mut random = fastrand::Rng::with_seed(2);
        for table in 0..=255 {
            let b = Builder::default();
            let result = b.or(b.logic3(table, [0, 1, 2].map(|number| b.read(Reg::Vector(number)))), 0);
            let (steps, Value::Result(step)) = (b.finish(0.into()).steps, result) else { unreachable!() };
            let logic = Logic::of(&steps, step as usize).unwrap();
            for _ in 0..if logic.leaves.is_empty() { 0 } else { 20 } {
                let operands = [(); 3].map(|()| (random.u32(..), random.u32(..4)));
                let operand = |leaf: &Value| operands[(0..3).position(|step| *leaf == Value::Result(step)).unwrap()];
                let leaves: Vec<_> = logic.leaves.iter().map(operand).collect();
                let row = |words: [u32; 3], bit: u32| words.iter().fold(0, |row, word| row << 1 | word >> bit & 1);
                let eval = |words| (0..32).fold(0, |all, bit| all | u32::from(table >> row(words, bit) & 1) << bit);
                assert_eq!(
                    first_lane(|output| logic.apply(&inputs(&leaves), output)),
                    changing(operands, eval),
                    "{table:#x}"
                );
            }
        }
    }
}
