//! Quicker kernels for the commonest float operations. They work on a row as a whole, which a function of elements
//! cannot, and give the same bits as the catalog's.

use bytemuck::{cast, cast_ref};
use lanesmith_element::{F16, F32, F64, Format, Level, NanRule, Policy, Round, half};

use crate::kernel::{Code, Settings, compile, map};
use crate::layout::{Arguments, Element};
use crate::{Float, FloatOp, Kernel, Op, Operands, ROW, Row, float};

/// How many halves are worked on at once: few enough for their singles to stay in registers.
const PIECE: usize = 16;

pub fn select(settings: &Settings, level: Level) -> Option<Code> {
    let Policy { round: Round::NearestEven, flush_inputs, flush_result, .. } = settings.policy else { return None };
    match settings.op {
        Op::Float(op, Float::F16 | Float::F16x2, _) => halves(op, level),
        Op::Float(op, Float::F32, _) if flush_inputs && flush_result => native::<F32, true>(op, level),
        Op::Float(op, Float::F32, _) if !flush_inputs && !flush_result => native::<F32, false>(op, level),
        Op::Float(FloatOp::Rsqrt, Float::F64, _) => Some(double_rsqrt(level)),
        Op::Float(op, Float::F64, _) if !flush_inputs && !flush_result => native::<F64, false>(op, level),
        Op::FloatToFloat { from: Float::F16, to: Float::F32, .. } => Some(compile::<(u32,), u32>(
            level,
            #[inline(always)]
            |level, s, inputs| [widen(level, s.policy, inputs[0]); 2],
        )),
        Op::FloatToFloat { from: Float::F32, to: Float::F16, .. } => Some(compile::<(u32,), u32>(
            level,
            #[inline(always)]
            |level, s, inputs| [narrow(level, s.policy, inputs[0]); 2],
        )),
        op if op.usual().is_some() => Some(level.compile(
            #[inline(always)]
            |level, settings: &Settings, operands, rows| usual_case(level, settings.op, operands, rows),
        )),
        _ => None,
    }
}

#[inline(always)]
fn usual_case(level: Level, op: Op, operands: &Operands, rows: &mut [Row]) {
    let is_rare = &rows[operands.inputs[op.inputs() - 1] as usize..][..operands.rows as usize];
    let is_usual = is_rare.iter().all(|row| row.0.iter().fold(0, |any, flag| any | flag) == 0);
    let kernel =
        op.usual().filter(|_| is_usual).map_or_else(|| Kernel::general(op, level), |op| Kernel::new(op, level));
    kernel.run(operands, rows);
}

fn native<T: Format + Element, const FLUSH: bool>(op: FloatOp, level: Level) -> Option<Code> {
    macro_rules! code {
        ($f:path: $($x:ident: $type:ty),+) => {
            optimistic::<_, T, FLUSH>(level, #[inline(always)] |policy, ($($x,)+): ($($type,)+)| $f($($x,)+ policy))
        };
    }
    Some(match op {
        FloatOp::Add => code!(float::add: a: T, b: T),
        FloatOp::Sub => code!(float::sub: a: T, b: T),
        FloatOp::Mul => code!(float::mul: a: T, b: T),
        FloatOp::Fma => code!(float::fma: a: T, b: T, c: T),
        _ => return None,
    })
}

/// Choosing which NaN to propagate costs more than the arithmetic, so it is left until a row has one.
fn optimistic<A: Arguments, T: Format + Element, const FLUSH: bool>(
    level: Level,
    f: impl Fn(Policy, A) -> T + Copy,
) -> Code {
    compile::<A, T>(
        level,
        #[inline(always)]
        move |_, settings, inputs| {
            let policy = |nan| Policy { round: Round::NearestEven, flush_inputs: FLUSH, flush_result: FLUSH, nan };
            let outputs = map(policy(NanRule::Canonical), inputs, f);
            // No other result has the top word of the canonical NaN.
            let has_nan = outputs[T::WORDS - 1].iter().fold(false, |found, &word| found | (word == !0 >> 1));
            if has_nan && settings.policy.nan == NanRule::Propagate {
                return map(policy(NanRule::Propagate), inputs, f);
            }
            outputs
        },
    )
}

/// Takes the way that has no branch, and the careful one only in the lanes where that is in doubt.
fn double_rsqrt(level: Level) -> Code {
    compile::<(F64,), F64>(
        level,
        #[inline(always)]
        |_, settings, inputs| {
            let [mut lows, mut highs] = map(
                (),
                inputs,
                #[inline(always)]
                |(), (a,): (F64,)| F64(float::nearest_rsqrt(a.to_f64()).to_bits()),
            );
            for lane in 0..ROW {
                if highs[lane] >= 0x7ff0_0000 {
                    let a = F64(u64::from(inputs[1][lane]) << 32 | u64::from(inputs[0][lane]));
                    let F64(bits) = float::rsqrt(a, settings.policy);
                    (lows[lane], highs[lane]) = (bits as u32, (bits >> 32) as u32);
                }
            }
            [lows, highs]
        },
    )
}

fn halves(op: FloatOp, level: Level) -> Option<Code> {
    Some(match op {
        FloatOp::Add => through_singles(level, |[a, b]| a + b),
        FloatOp::Sub => through_singles(level, |[a, b]| a - b),
        FloatOp::Mul => through_singles(level, |[a, b]| a * b),
        FloatOp::Div => through_singles(level, |[a, b]| a / b),
        FloatOp::Sqrt => through_singles(level, |[a]| a.sqrt()),
        FloatOp::Fma => through_singles_if::<3, true>(level, |[a, b, c]| a * b + c, half::fused),
        _ => return None,
    })
}

fn through_singles<const K: usize>(level: Level, f: impl Fn([f32; K]) -> f32 + Copy) -> Code {
    through_singles_if::<K, false>(level, f, f)
}

/// Takes `quick`'s results, unless the policy bears on the row, or `ROUNDS_TWICE` and that may have mattered. It can
/// only where the single lies halfway between two halves.
fn through_singles_if<const K: usize, const ROUNDS_TWICE: bool>(
    level: Level,
    quick: impl Fn([f32; K]) -> f32 + Copy,
    careful: impl Fn([f32; K]) -> f32 + Copy,
) -> Code {
    compile::<[u32; K], u32>(
        level,
        #[inline(always)]
        move |level, settings, inputs| {
            let (mut words, mut dropped, policy) = ([0; ROW], [0; PIECE], settings.policy);
            for (piece, words) in words.as_chunks_mut::<{ PIECE / 2 }>().0.iter_mut().enumerate() {
                let (mut wide, mut results) = ([[0.0; PIECE]; K], [0.0; PIECE]);
                for k in 0..K {
                    wide[k] = half::widen(level, cast_ref(&inputs[k].as_chunks::<{ PIECE / 2 }>().0[piece]));
                }
                for i in 0..PIECE {
                    results[i] = quick(std::array::from_fn(|k| wide[k][i]));
                    // The 13 bits that a normal half has no room for. Halfway is the least number that they make.
                    dropped[i] = i32::min(dropped[i], (results[i].to_bits() << 19) as i32);
                }
                *words = cast(half::narrow(level, &results));
            }
            let is_tie = ROUNDS_TWICE && dropped.into_iter().fold(0, i32::min) == i32::MIN;
            if is_tie | policy.flush_inputs | policy.flush_result | has_nan_or_subnormal(cast_ref(&words)) {
                let operands: [[F16; 2 * ROW]; K] = std::array::from_fn(|k| cast(*inputs[k]));
                words = cast(half::apply(level, policy, operands, careful));
            }
            let kept = if matches!(settings.op, Op::Float(_, Float::F16, _)) { 0xffff } else { !0 };
            for word in &mut words {
                *word &= kept;
            }
            [words, [0; ROW]]
        },
    )
}

/// The least normal number counts, since a subnormal one may have been rounded to it. Zero does not: a sum that small
/// is exact in single precision.
#[inline(always)]
fn has_nan_or_subnormal(halves: &[u16; 2 * ROW]) -> bool {
    let (mut least, mut greatest) = (u16::MAX, 0);
    for half in halves {
        let magnitude = half & 0x7fff;
        (least, greatest) = (least.min(magnitude.wrapping_sub(1)), greatest.max(magnitude));
    }
    (least < 0x0400) | (greatest > 0x7c00)
}

#[inline(always)]
fn widen(level: Level, policy: Policy, input: &[u32; ROW]) -> [u32; ROW] {
    let (mut halves, mut words) = ([F16::ZERO; ROW], [0; ROW]);
    for i in 0..ROW {
        halves[i] = policy.input(F16(input[i] as u16));
    }
    let singles = half::widen(level, &halves);
    for i in 0..ROW {
        words[i] = policy.output(F32(singles[i].to_bits()), [float::convert_nan(halves[i])]).0;
    }
    words
}

#[inline(always)]
fn narrow(level: Level, policy: Policy, input: &[u32; ROW]) -> [u32; ROW] {
    let (mut singles, mut words) = ([0.0; ROW], [0; ROW]);
    for i in 0..ROW {
        singles[i] = f32::from_bits(policy.input(F32(input[i])).0);
    }
    let halves = half::narrow(level, &singles);
    for i in 0..ROW {
        words[i] = policy.output(halves[i], [float::convert_nan(F32(input[i]))]).0.into();
    }
    words
}
