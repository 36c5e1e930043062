//! Integer sums, products and comparisons.

use std::mem::take;

use lanesmith_ir::{Args, BitOp, Int, IntOp, Op, Relation, Value};
use smallvec::{SmallVec, smallvec};

use super::Lifter;
use super::operands::{Destination, constant_words, to_wide};
use crate::register::Hidden;
use crate::syntax::Kind;
use crate::target::{LEGACY, sm};

/// What a sum adds. `-a` is `~a + 1` with the carry kept, so `-RZ` carries; the upper words of a long sum use `~a`.
pub struct Term {
    pub words: Args,
    pub negated: bool,
}

impl Term {
    pub fn plain(words: &[Value]) -> Self {
        Self { words: words.into(), negated: false }
    }
}

/// Where a sum and its carries go.
pub struct Sum {
    destination: Destination,
    carries: [Destination; 2],
    /// Whether the carry goes to the flags of sm_53 to sm_61.
    sets_flag: bool,
}

pub const RELATIONS: [(&str, Relation); 8] = [
    ("LT", Relation::LT),
    ("EQ", Relation::EQ),
    ("LE", Relation::LE),
    ("GT", Relation::GT),
    ("NE", Relation::NE),
    ("GE", Relation::GE),
    ("F", Relation(0)),
    ("T", Relation(15)),
];

pub const LOGIC: [(&str, BitOp); 3] = [("AND", BitOp::And), ("OR", BitOp::Or), ("XOR", BitOp::Xor)];

impl Lifter<'_> {
    /// Takes `.U32` or `.S32`, and says whether the integers are signed.
    pub fn signed(&self) -> bool {
        self.choice(&[("U32", false), ("S32", true)]).unwrap_or(true)
    }

    /// How many words the operands have: two under `.64`.
    pub fn width(&self) -> usize {
        if self.flag_on("64", sm!(100..)) { 2 } else { 1 }
    }

    /// Takes the type of a comparison.
    pub fn ordered_type(&self) -> Int {
        let types = [("U32", Int::U32), ("S32", Int::S32), ("U64", Int::U64), ("S64", Int::S64)];
        let int = self.choice(&types).unwrap_or(Int::S32);
        if words_in(int) == 2 {
            self.only_on(sm!(100..), "on 64 bits");
        }
        int
    }

    pub fn term(&self, words: usize) -> Term {
        let mut operand = self.take();
        let (negated, inverted) = (take(&mut operand.negated), take(&mut operand.inverted));
        let mut words = self.words_of(&operand, words);
        // Listings print this one signed 20-bit immediate without its sign.
        if self.is_legacy() && self.opcode == "IADD3" && matches!(operand.kind, Kind::Number(_)) {
            words[0] =
                words[0].constant().filter(|word| word >> 19 == 1).map_or(words[0], |word| (word | !0 << 19).into());
        }
        Term { words: words.into_iter().map(|word| self.not_if(inverted, word)).collect(), negated }
    }

    /// Takes a destination and up to `carries` predicates after it.
    pub fn sum_destination(&self, words: usize, carries: usize) -> Sum {
        let mut operand = self.take();
        let sets_flag = self.is_legacy() && operand.suffix(&[("CC", ())]).is_some();
        let destination = self.destination_of(&operand, words);
        let wanted = |index| index < carries && !self.is_legacy();
        let carries =
            [0, 1].map(|at| if wanted(at) { self.optional_predicate_destination() } else { Destination::NONE });
        Sum { destination, carries, sets_flag }
    }

    /// Takes `.X`, and the `count` predicates that come with it.
    pub fn carries_in(&self, count: usize) -> SmallVec<[Value; 4]> {
        match self.flag("X") {
            false => smallvec![],
            true if self.is_legacy() => smallvec![self.read(self.hidden(Hidden::Carry))],
            true => (0..count).map(|_| self.predicate()).filter(|&carry| carry != Value::FALSE).collect(),
        }
    }

    /// Adds the terms, and one for each true carry. Writes the words from `first` on, and the carries in unary.
    pub fn set_sum(&self, sum: &Sum, first: usize, terms: &[Term], carries: &[Value]) {
        let wants_carries = sum.sets_flag || sum.carries.iter().any(|carry| carry.is_wanted());
        if !wants_carries && terms[0].words.len() == 1 {
            let add = |sum, term: &Term| match term.words[0] {
                Value::ZERO => sum,
                word if term.negated => self.sub(sum, word),
                word => self.add(sum, word),
            };
            let start = if terms[0].negated { add(Value::ZERO, &terms[0]) } else { terms[0].words[0] };
            let total = carries.iter().fold(terms[1..].iter().fold(start, add), |sum, &carry| self.sub(sum, carry));
            return self.set(sum.destination, total);
        }
        let (total, carried) = self.long_sum(terms, carries);
        self.set_words(sum.destination, &total[first..]);
        let (any, two) = carried.into_iter().fold((Value::FALSE, Value::FALSE), |(any, two), carry| match any {
            Value::FALSE => (carry, two),
            _ => (self.or(any, carry), self.or(two, self.and(any, carry))),
        });
        self.set(sum.carries[0], any);
        self.set(sum.carries[1], two);
        if sum.sets_flag {
            let lower_is_zero = if carries.is_empty() { Value::TRUE } else { self.read(self.hidden(Hidden::Zero)) };
            self.write(self.hidden(Hidden::Zero), self.and(lower_is_zero, self.eq(total[0], 0)));
            self.write(self.hidden(Hidden::Carry), any);
        }
    }

    /// The sum, and the carry out of each addition that went into it.
    fn long_sum(&self, terms: &[Term], carries: &[Value]) -> (Args, Args) {
        let negations = terms.iter().filter(|term| term.negated).map(|_| Value::TRUE);
        let mut ones = carries.iter().copied().chain(negations);
        let zero = constant_words(0, terms[0].words.len());
        let complement = |term: &Term| term.words.iter().map(|&word| self.not_if(term.negated, word)).collect::<Args>();
        let mut addends = terms.iter().map(complement).filter(|words| *words != zero);
        let (mut total, mut carried) = (addends.next().unwrap_or(zero.clone()), Args::new());
        loop {
            let (addend, mut carry) = match (addends.next(), ones.next()) {
                (None, None) => return (total, carried),
                (addend, one) => (addend.unwrap_or(zero.clone()), one.unwrap_or(Value::FALSE)),
            };
            for (word, addend) in total.iter_mut().zip(addend) {
                (*word, carry) = self.add_with_carry(*word, addend, carry);
            }
            carried.push(carry);
        }
    }

    /// Takes the logical operation of a comparison, and the predicate that it is with.
    pub fn combiner(&self) -> impl Fn(Value) -> Value {
        let op = self.required(&LOGIC);
        let other = self.predicate();
        move |outcome| {
            if (op, other) == (BitOp::And, Value::TRUE) { outcome } else { self.op(Op::Bit(op), &[outcome, other]) }
        }
    }

    /// Writes the two results of a comparison: one for the outcome, and one for its opposite.
    pub fn set_outcome(&self, destinations: [Destination; 2], outcome: Value, combine: impl Fn(Value) -> Value) {
        self.set(destinations[0], combine(outcome));
        if destinations[1].is_wanted() {
            self.set(destinations[1], combine(self.not(outcome)));
        }
    }
}

pub fn words_in(int: Int) -> usize {
    lanesmith_ir::Type::Int(int).words()
}

pub fn int32(signed: bool) -> Int {
    if signed { Int::S32 } else { Int::U32 }
}

fn add(x: &Lifter, count: usize) {
    let words = x.width();
    let sum = x.sum_destination(words, count - 1);
    let terms: SmallVec<[Term; 3]> = (0..count).map(|_| x.term(words)).collect();
    x.set_sum(&sum, 0, &terms, &x.carries_in(count - 1));
}

pub fn iadd(x: &Lifter) {
    add(x, 2);
}

/// Under `.RS`, the 33 bits of the first sum are shifted right by 16.
pub fn iadd3(x: &Lifter) {
    if !x.flag_on("RS", LEGACY) {
        return add(x, 3);
    }
    let (d, (sum, carry)) = (x.destination(1), x.add_with_carry(x.word(), x.word(), Value::FALSE));
    x.set(d, x.add(x.funnel_right(sum, x.and(carry, 1), 16), x.word()));
}

pub fn imad(x: &Lifter) {
    // The disassembler's names for a product with 0, 1 or a power of two.
    x.choice(&[("MOV", ()), ("IADD", ()), ("SHL", ())]);
    let signed = x.signed();
    let (words, first) = x.choice(&[("WIDE", (2, 0)), ("HI", (2, 1))]).unwrap_or((1, 0));
    let sum = x.sum_destination(words - first, words - 1);
    let (a, b) = (x.word(), x.word());
    let product = if words == 1 {
        Term::plain(&[x.mul(a, b)])
    } else {
        let product = x.mul_full(a, b, signed);
        Term::plain(&[product.lo, product.hi])
    };
    x.set_sum(&sum, first, &[product, x.term(words)], &x.carries_in(1));
}

/// `(a << shift) + b`. Under `.HI`, the high word of the shifted pair.
pub fn lea(x: &Lifter) {
    let (high, extends) = (x.flag("HI"), x.flag("SX32"));
    x.insist(high || !extends, "needs `.HI`");
    let sum = x.sum_destination(1, 1);
    let mut a = x.take();
    let (negated, inverted) = (take(&mut a.negated), take(&mut a.inverted));
    let (low, b) = (x.word_of(&a), x.term(1));
    let upper = high.then(|| if extends { x.sar(low, 31) } else { x.word() });
    let shifted = match (upper, x.immediate(31)) {
        (None, shift) => x.shl(low, shift),
        (Some(upper), 0) => upper,
        (Some(upper), shift) => x.funnel_right(low, upper, 32 - shift),
    };
    x.set_sum(&sum, 0, &[Term { words: smallvec![x.not_if(inverted, shifted)], negated }, b], &x.carries_in(1));
}

/// Takes two sources and the predicate after them. Gives the outcome, and the way to combine it with that predicate.
fn comparison(x: &Lifter) -> (Value, impl Fn(Value) -> Value) {
    let (relation, int) = (Relation(x.required(&RELATIONS).0 & 7), x.ordered_type());
    let (a, b) = (x.words(words_in(int)), x.words(words_in(int)));
    let compare = |relation| match words_in(int) {
        1 => x.compare(relation, int, a[0], b[0]),
        _ => x.compare_wide(relation, int == Int::S64, to_wide(&a), to_wide(&b)),
    };
    let (combine, outcome) = (x.combiner(), compare(relation));
    // The comparison of the lower words decides where these are equal. Old chips leave it in the flags of a subtraction.
    let lower = if x.is_legacy() {
        let flag = |state| x.read(x.hidden(state));
        let sign = || x.select(flag(Hidden::Zero), 0, x.or(x.not(flag(Hidden::Carry)), 1));
        x.flag("X").then(|| x.compare(relation, Int::S32, sign(), 0))
    } else {
        x.flag("EX").then(|| x.predicate())
    };
    (lower.map_or(outcome, |lower| x.select(compare(Relation::EQ), lower, outcome)), combine)
}

pub fn isetp(x: &Lifter) {
    let (destinations, (outcome, combine)) = ([x.predicate_destination(), x.predicate_destination()], comparison(x));
    x.set_outcome(destinations, outcome, combine);
}

/// All ones for true.
pub fn iset(x: &Lifter) {
    let (d, (outcome, combine)) = (x.destination(1), comparison(x));
    x.set(d, combine(outcome));
}

/// A true selector picks the minimum.
pub fn imnmx(x: &Lifter) {
    let int = x.ordered_type();
    let long_form = x.at_predicate();
    (0..2).for_each(|_| x.no_predicate_result());
    let (d, a, b) = (x.destination(words_in(int)), x.words(words_in(int)), x.words(words_in(int)));
    let (selector, inputs) = (x.predicate(), [a, b].concat());
    x.insist(!long_form || x.predicate() == Value::FALSE, "is implemented only with `!PT` last");
    let pick = |min, word: usize| x.op_words(Op::Int(if min { IntOp::Min } else { IntOp::Max }, int), &inputs)[word];
    x.set_words(d, &(0..words_in(int)).map(|word| x.either(selector, |min| pick(min, word))).collect::<Args>());
}

pub fn iabs(x: &Lifter) {
    x.set(x.destination(1), x.op(Op::Int(IntOp::Abs, Int::S32), &[x.word()]));
}

fn distance(x: &Lifter, int: Int, a: Value, b: Value) -> Value {
    x.int(IntOp::Sub, int, x.int(IntOp::Max, int, a, b), x.int(IntOp::Min, int, a, b))
}

/// `|a - b| + c`
pub fn vabsdiff(x: &Lifter) {
    let (int, d) = (int32(x.signed()), x.destination(1));
    x.set(d, x.add(distance(x, int, x.word(), x.word()), x.word()));
}

/// The distance of each pair of bytes; under `.ACC`, their sum with `c`.
pub fn vabsdiff4(x: &Lifter) {
    let (int, d) = (x.choice(&[("U8", Int::U8x4), ("S8", Int::S8x4)]).unwrap_or(Int::S8x4), x.destination(1));
    let (distances, c) = (distance(x, int, x.word(), x.word()), x.word());
    let sum = || x.op(Op::Dot4 { a_signed: false, b_signed: false }, &[distances, 0x0101_0101.into()]);
    x.set(d, if x.flag("ACC") { x.add(sum(), c) } else { distances });
}

/// A dot product of four bytes with four, or of two halves with two bytes, plus `c`.
pub fn idp(x: &Lifter) {
    const BYTES: [(&str, bool); 2] = [("S8", true), ("U8", false)];
    let (d, a, b) = (x.destination(1), x.word(), x.word());
    let product = if x.required(&[("4A", true), ("2A", false)]) {
        x.op(Op::Dot4 { a_signed: x.required(&BYTES), b_signed: x.required(&BYTES) }, &[a, b])
    } else {
        let first = x.required(&[("LO", 0), ("HI", 16)]);
        let (a_signed, b_signed) = (x.required(&[("S16", true), ("U16", false)]), x.required(&BYTES));
        let part = |at: u32| x.mul(x.field(a, 16 * at, 16, a_signed), x.field(b, first + 8 * at, 8, b_signed));
        x.add(part(0), part(1))
    };
    x.set(d, x.add(product, x.word()));
}
