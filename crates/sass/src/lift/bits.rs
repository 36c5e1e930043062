//! Moves, logic, shifts and bit fields.

use lanesmith_ir::{Args, BitOp, Int, IntOp, Op, Value, Wide};

use super::Lifter;
use super::integer::int32;
use crate::register::{File, PREDICATES, Register};

/// The bit at which each byte starts.
pub const BYTES: [(&str, u32); 4] = [("B0", 0), ("B1", 8), ("B2", 16), ("B3", 24)];

pub fn mov(x: &Lifter) {
    let words = x.width();
    x.set_words(x.destination(words), &x.words(words));
    x.insist(!x.has_operand() || x.immediate(0xf) == 0xf, "to only some lanes of a quad is not implemented");
}

pub fn sel(x: &Lifter) {
    let words = x.width();
    let (d, a, b, condition) = (x.destination(words), x.words(words), x.words(words), x.predicate());
    x.set_words(d, &a.into_iter().zip(b).map(|(a, b)| x.select(condition, a, b)).collect::<Args>());
}

/// Any function of three words. The predicate result says whether it is not zero.
pub fn lop3(x: &Lifter) {
    x.expect("LUT");
    x.hints(if x.is_legacy() { &["NZ"] } else { &[] });
    let (nonzero, d) = (x.optional_predicate_destination(), x.destination(1));
    let inputs = [(); 3].map(|()| x.invertible_word());
    let result = x.logic3(x.immediate(0xff) as u8, inputs);
    let op = x.choice(&[("POR", BitOp::Or), ("PAND", BitOp::And)]).unwrap_or(BitOp::Or);
    let other = if x.has_operand() { x.predicate() } else { Value::FALSE };
    x.set(d, result);
    if nonzero.is_wanted() {
        x.set(nonzero, x.op(Op::Bit(op), &[x.ne(result, 0), other]));
    }
}

/// Two functions of three predicates or signs.
pub fn plop3(x: &Lifter) {
    x.expect("LUT");
    let destinations = [x.predicate_destination(), x.predicate_destination()];
    let inputs = [(); 3].map(|()| {
        let mut operand = x.take();
        match operand.suffix(&[("SIGN", ())]) {
            Some(()) => x.sar(x.word_of(&operand), 31),
            None => x.predicate_of(operand),
        }
    });
    for destination in destinations {
        x.set(destination, x.logic3(x.immediate(0xff) as u8, inputs));
    }
}

/// Shifts the pair `high:low`, and keeps one word of it. The type's width clamps the count, or under `.W` wraps it.
pub fn shf(x: &Lifter) {
    let left = x.required(&[("L", true), ("R", false)]);
    let types = [("U32", (32, false)), ("S32", (32, true)), ("U64", (64, false)), ("S64", (64, true))];
    let (width, signed) = if x.is_legacy() { x.choice(&types).unwrap_or(types[0].1) } else { x.required(&types) };
    let (wraps, keeps_high) = (x.flag("W"), if x.is_legacy() { left } else { x.flag("HI") });
    let (d, low, count, high) = (x.destination(1), x.word(), x.word(), x.word());
    let count = match count {
        Value::Const(count) => Value::Const(if wraps { count % width } else { count.min(width) }),
        _ if wraps => x.and(count, width - 1),
        _ => count,
    };
    let clamped = || if wraps { count } else { x.int(IntOp::Min, Int::U32, count, width) };
    let pair = Wide { lo: low, hi: high };
    let result = match (left, keeps_high, count) {
        (true, false, _) => x.shl(low, count),
        (false, true, _) => x.int(IntOp::Shr, int32(signed), high, count),
        (true, true, Value::Const(count @ 1..32)) => x.funnel_right(low, high, 32 - count),
        (false, false, Value::Const(..32)) => x.funnel_right(low, high, count),
        (true, true, _) if width == 32 => x.or(x.shl(high, count), x.shr(low, x.sub(32, clamped()))),
        (false, false, _) if width == 32 => x.select(x.below(count, 32), x.funnel_right(low, high, count), high),
        (true, true, _) => x.shl_wide(pair, count).hi,
        (false, false, _) => x.shr_wide(pair, count, signed).lo,
    };
    x.set(d, result);
}

/// Picks four bytes of `high:low`, each by a nibble of the selector. A mode has four selectors of its own to pick from.
pub fn prmt(x: &Lifter) {
    const MODES: [(&str, [u32; 4]); 6] = [
        ("F4E", [0x3210, 0x4321, 0x5432, 0x6543]),
        ("B4E", [0x5670, 0x6701, 0x7012, 0x0123]),
        ("RC8", [0x0000, 0x1111, 0x2222, 0x3333]),
        ("ECL", [0x3210, 0x3211, 0x3222, 0x3333]),
        ("ECR", [0x0000, 0x1110, 0x2210, 0x3210]),
        ("RC16", [0x1010, 0x3232, 0x1010, 0x3232]),
    ];
    let (d, low, selector, high) = (x.destination(1), x.word(), x.word(), x.word());
    let nibbles = x.choice(&MODES).map_or(selector, |table| {
        let pair = |at: usize| table[at] | table[at + 1] << 16;
        x.shr(x.select(x.shl(selector, 30), pair(2), pair(0)), x.shl(x.and(selector, 1), 4))
    });
    let spread = |value, shift: u32, mask: u32| x.and(x.or(value, x.shl(value, shift)), mask);
    let bytes = spread(spread(x.and(nibbles, 0xffff), 8, 0x00ff_00ff), 4, 0x0f0f_0f0f);
    x.set(d, x.op(Op::Bit(BitOp::Permute), &[low, high, bytes]));
}

pub fn popc(x: &Lifter) {
    x.set(x.destination(1), x.op(Op::Bit(BitOp::CountOnes), &[x.invertible_word()]));
}

pub fn brev(x: &Lifter) {
    x.set(x.destination(1), x.op(Op::Bit(BitOp::Reverse), &[x.word()]));
}

/// The place of the highest bit that differs from the sign, or under `.SH` its distance from the top; -1 if none does.
pub fn flo(x: &Lifter) {
    let d = x.destination(1);
    x.no_predicate_result();
    let a = x.invertible_word();
    let bits = if x.signed() { x.xor(a, x.sar(a, 31)) } else { a };
    let zeros = x.op(Op::Bit(BitOp::LeadingZeros), &[bits]);
    x.set(d, if x.flag("SH") { x.or(zeros, x.eq(bits, 0)) } else { x.sub(31, zeros) });
}

/// Takes a count of bits, which `.W` wraps.
fn bit_count(x: &Lifter, wraps: bool) -> Value {
    if wraps { x.and(x.word(), 31) } else { x.int(IntOp::Min, Int::U32, x.word(), 32) }
}

/// A run of ones, from its place and its length.
pub fn bmsk(x: &Lifter) {
    let wraps = x.flag("W");
    let (d, place, length) = (x.destination(1), bit_count(x, wraps), bit_count(x, wraps));
    x.set(d, x.shl(x.not(x.shl(!0, length)), place));
}

/// Extends the low bits of a word.
pub fn sgxt(x: &Lifter) {
    let (d, a, unused) = (x.destination(1), x.word(), x.sub(32, bit_count(x, x.flag("W"))));
    x.set(d, x.int(IntOp::Shr, int32(x.signed()), x.shl(a, unused), unused));
}

/// Takes `PR`, the predicates as a whole, and gives them one by one.
fn predicate_file(x: &Lifter) -> impl Iterator<Item = (u32, Register)> {
    let (name, file) = if x.uniform { ("UPR", File::UniformPredicate) } else { ("PR", File::Predicate) };
    let operand = x.take();
    if x.text(&operand.span) != name {
        x.expected(&operand, &format!("`{name}`"));
    }
    (0..PREDICATES).map(move |number| (number, Register::new(file, number)))
}

/// Copies the predicates that a mask names into one byte of a word.
pub fn p2r(x: &Lifter) {
    let (first, d) = (x.choice(&BYTES).unwrap_or(0), x.destination(1));
    let (predicates, a, mask) = (predicate_file(x), x.word(), x.immediate(0x7f));
    let bit = |(number, predicate)| x.and(x.read_register(predicate, 1, &x.mnemonic)[0], 1u32 << (first + number));
    let bits = predicates.filter(|(number, _)| mask >> number & 1 != 0).map(bit);
    x.set(d, bits.fold(x.and(a, !(mask << first)), |word, bit| x.or(word, bit)));
}

pub fn r2p(x: &Lifter) {
    let (predicates, mut operand) = (predicate_file(x), x.take());
    let first = operand.suffix(&BYTES).unwrap_or(0);
    let (a, mask) = (x.word_of(&operand), if x.has_operand() { x.immediate(0xff) } else { 0xff });
    for (number, predicate) in predicates.filter(|(number, _)| mask >> number & 1 != 0) {
        x.set(predicate.into(), x.field(a, first + number, 1, true));
    }
}
