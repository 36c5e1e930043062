//! Operations that take a shorter way for some operands, on both sides of each limit.

use lanesmith_ir::*;

use crate::harness::*;

/// Checks `lifted` against `expected`, on pairs of words that are often equal, small or all ones.
fn check(name: &str, lifted: impl Fn(&Builder, Value, Value) -> Value + Sync, expected: impl Fn(u32, u32) -> u32) {
    const WORDS: [u32; 8] = [0, 1, 0xff, 0x101, 0x8000_0080, 0x1234_5678, 0xffff, !0];
    let pairs: Vec<_> = WORDS.into_iter().flat_map(|x| WORDS.map(|y| [x, y])).collect();
    let setup = Setup { input: pairs.concat(), ..Setup::group_of(64) };
    let lifted = &lifted;
    let output = setup.agreed(name, &move |_, b| {
        let pair = b.load(Access::new(Space::Global, 8, 8), element(b, INPUT, b.mul(item(b), 2)));
        finish(b, lifted(b, pair[0], pair[1]));
    });
    assert_eq!(output.unwrap(), pairs.into_iter().map(|[x, y]| expected(x, y)).collect::<Vec<_>>(), "{name}");
}

#[test]
fn products_with_constants() {
    for factor in [3, 5, 6, 7, 255, 257, 258, 0x7fff_ffff, 0x8000_0001, 0xffff_fffe, !0] {
        for mask in [1, 0xff, !0] {
            let name = format!("(x & {mask:#x}) * {factor:#x}");
            check(&name, |b, x, _| b.mul(b.and(x, mask), factor), |x, _| (x & mask).wrapping_mul(factor));
        }
    }
}

#[test]
fn products_of_small_numbers() {
    for most in [0x101, 0x102, 0xffff] {
        let lifted = |b: &Builder, x, y| b.mul(b.and(x, 0xff), b.op(Op::Int(IntOp::Min, Int::U32), &[y, most.into()]));
        check(&format!("a byte by at most {most:#x}"), lifted, |x, y| (x & 0xff) * y.min(most));
    }
}

#[test]
fn products_of_picked_bytes() {
    let permute = Op::Bit(BitOp::Permute);
    for selectors in [0x1010_1000, 0x1010_1004, 0x1010_0400, 0x1010_0800, 0x1010_1009, 0x0c10_1000] {
        check(
            &format!("bytes {selectors:#x}"),
            |b, x, y| b.mul(b.op(permute, &[b.and(x, 0x81), y, selectors.into()]), 400),
            |x, y| permute.eval(&[x & 0x81, y, selectors])[0].wrapping_mul(400),
        );
    }
}

#[test]
fn choices_between_truth_values() {
    let lifted =
        |b: &Builder, x, y| [b.eq(x, y), b.ne(x, y), b.ne(x, 1), b.not(b.eq(y, 0xff)), b.not(b.below(x, y)), x];
    let truth = |holds: bool| u32::from(holds).wrapping_neg();
    let words = |x: u32, y: u32| [truth(x == y), truth(x != y), truth(x != 1), truth(y != 0xff), truth(x >= y), x];
    for picks @ [condition, if_true, if_false] in (0..216).map(|case| [case / 36, case / 6 % 6, case % 6]) {
        check(
            &format!("select {picks:?}"),
            |b, x, y| b.op(Op::Bit(BitOp::Select), &picks.map(|pick| lifted(b, x, y)[pick])),
            |x, y| words(x, y)[if words(x, y)[condition] >> 31 == 1 { if_true } else { if_false }],
        );
    }
}

/// Only some of these take a modulus off a word that has reached it.
#[test]
fn choices_between_a_word_and_a_difference() {
    for (relation, case) in (1..7).flat_map(|relation| (0..32).map(move |case| (Relation(relation), case))) {
        let [is_signed, is_constant, mirrored, swapped, reversed] = [0, 1, 2, 3, 4].map(|bit| case >> bit & 1 == 1);
        let compare = Op::Compare(relation, if is_signed { Int::S32 } else { Int::U32 });
        fn turned<T>(turns: bool, [a, b]: [T; 2]) -> [T; 2] {
            if turns { [b, a] } else { [a, b] }
        }
        let lifted = |b: &Builder, x, y| {
            let y = if is_constant { 0x101.into() } else { y };
            let [from, less] = turned(reversed, [x, y]);
            let [if_true, if_false] = turned(swapped, [x, b.sub(from, less)]);
            b.select(b.op(compare, &turned(mirrored, [x, y])), if_true, if_false)
        };
        check(&format!("{relation:?}, case {case}"), lifted, |x, y| {
            let y = if is_constant { 0x101 } else { y };
            let [from, less] = turned(reversed, [x, y]);
            turned(swapped, [x, from.wrapping_sub(less)])[usize::from(compare.eval(&turned(mirrored, [x, y]))[0] == 0)]
        });
    }
}

#[test]
fn shifts_that_nearly_make_a_funnel() {
    for (right, left) in [(1, 31), (13, 19), (31, 1), (13, 18), (13, 20)] {
        let lifted =
            |b: &Builder, x, y| b.xor(b.or(b.shr(x, right), b.shl(y, left)), b.or(b.shl(x, left), b.sar(y, right)));
        let expected = |x: u32, y: u32| (x >> right | y << left) ^ (x << left | (y as i32 >> right) as u32);
        check(&format!("by {right} and {left}"), lifted, expected);
    }
}

#[test]
fn shifts_of_shifts() {
    let kinds =
        [(IntOp::Shl, Int::U32), (IntOp::Shr, Int::U32), (IntOp::Shr, Int::S32)].map(|(op, int)| Op::Int(op, int));
    for counts in [[24, 8, 8], [8, 8, 8], [7, 8, 8], [24, 8, 9], [16, 16, 1], [31, 31, 31]] {
        for ops in [[2, 0, 2], [1, 0, 2], [0, 0, 1], [1, 1, 0]].map(|picks| picks.map(|pick| kinds[pick])) {
            let shifts = || ops.into_iter().zip(counts);
            check(
                &format!("{ops:?} by {counts:?}"),
                |b, x, _| shifts().fold(x, |word, (op, count)| b.op(op, &[word, Value::Const(count)])),
                |x, _| shifts().fold(x, |word, (op, count)| op.eval(&[word, count])[0]),
            );
        }
    }
}

#[test]
fn reciprocals_of_integers() {
    let policy = Policy { flush_inputs: true, flush_result: true, nan: NanRule::Canonical, ..Policy::default() };
    let reciprocal = Op::Float(FloatOp::Rcp, Float::F32, policy);
    for (from, round) in [(Int::U32, Round::NearestEven), (Int::U32, Round::Up), (Int::S32, Round::Down)] {
        let convert = Op::IntToFloat { from, to: Float::F32, round };
        let lifted = |b: &Builder, x, _| b.op(reciprocal, &[b.op(convert, &[x])]);
        check(&format!("{convert:?}"), lifted, |x, _| reciprocal.eval(&convert.eval(&[x])[..1])[0]);
    }
}

#[test]
fn carries_of_a_sum_of_three() {
    let lifted = |b: &Builder, x, y| {
        let (partial, first) = b.add_with_carry(x, y, Value::FALSE);
        let (sum, second) = b.add_with_carry(partial, b.mul(y, 3), Value::FALSE);
        b.sub(b.sub(b.shl(sum, 2), b.or(first, second)), b.and(first, second))
    };
    check("carries", lifted, |x, y| {
        let sum = u64::from(x) + u64::from(y) + u64::from(y.wrapping_mul(3));
        (sum << 2 | sum >> 32) as u32
    });
}

/// There are more of them at once than the host has mask registers.
#[test]
fn many_truth_values() {
    let bounds = [1, 2, 0x100, 0x102, 0x8000, 0x1_0000, 0x2000_0000, 0x8000_0081, 0xc000_0000, !0];
    let lifted = |b: &Builder, x, y| {
        let truths = bounds.map(|bound| [x, y].map(|word| b.below(word, bound)));
        let mixed = truths.iter().map(|&[p, q]| [b.and(p, q), b.or(p, b.not(q)), b.xor(p, q), b.and(b.not(p), q)]);
        let mixed: Vec<_> = mixed.flatten().collect();
        mixed.into_iter().fold(x, |sum, truth| b.select(truth, b.mul(sum, 11), b.sub(b.add(sum, y), truth)))
    };
    check("truths", lifted, |x, y| {
        let truths = bounds.map(|bound| (x < bound, y < bound));
        let mixed = truths.into_iter().flat_map(|(p, q)| [p & q, p | !q, p ^ q, !p & q]);
        mixed.fold(x, |sum, truth| if truth { sum.wrapping_mul(11) } else { sum.wrapping_add(y) })
    });
}

/// The host subtracts instead, unless the sign of a NaN could show.
#[test]
fn sums_with_a_negated_operand() {
    const WORDS: [u32; 6] = [0, 1 << 31, 0x0000_0123, 0x3fc0_0000, 0xff80_0000, 0x7fc0_0123];
    let triples: Vec<[u32; 3]> = (0..256).map(|at| [1, 6, 36].map(|weight| WORDS[at / weight % 6])).collect();
    let setup = Setup { input: triples.concat(), ..Setup::group_of(256) };
    let rules = [NanRule::Propagate, NanRule::Canonical].map(|nan| [(nan, false), (nan, true)]).concat();
    let ops = rules.into_iter().flat_map(|(nan, flush)| {
        let policy = Policy { nan, flush_inputs: flush, flush_result: flush, ..Policy::default() };
        [FloatOp::Add, FloatOp::Fma].map(|op| Op::Float(op, Float::F32, policy))
    });
    let is_less = Op::FloatCompare { relation: Relation::LT, format: Float::F32, flush: false };
    for (op, signs, is_hidden) in ops.flat_map(|op| (2..16u32).map(move |case| (op, case / 2, case % 2 == 1))) {
        let sign = |at: usize| signs >> at << 31;
        let output = setup.agreed(&format!("{op:?}, signs {signs:#b}"), &|_, b| {
            let words = b.load(Access::new(Space::Global, 12, 4), element(b, INPUT, b.mul(item(b), 3)));
            let sum = b.op(op, &(0..op.inputs()).map(|at| b.xor(words[at], sign(at))).collect::<Vec<_>>());
            finish(b, if is_hidden { b.op(is_less, &[sum, Value::ZERO]) } else { sum });
        });
        let sums = triples.iter().map(|words| op.eval(&[0, 1, 2].map(|at| words[at] ^ sign(at))[..op.inputs()])[0]);
        let expected = sums.map(|sum| if is_hidden { is_less.eval(&[sum, 0])[0] } else { sum });
        assert_eq!(output.unwrap(), expected.collect::<Vec<_>>(), "{op:?}, signs {signs:#b}");
    }
}
