//! Quicker kernels for the commonest float operations. They work on a row as a whole, which a function of elements
//! cannot, and give the same bits as the catalog's.

use bytemuck::{cast, cast_ref};
use lanesmith_element::{F16, F32, F64, Format, Level, NanRule, Policy, Round, half};

use crate::kernel::{Code, Settings, compile, map};
use crate::layout::{Arguments, Element};
use crate::special::gcn;
use crate::{Float, FloatOp, Kernel, Op, Operands, ROW, Row, float};

pub fn select(settings: &Settings, level: Level) -> Option<Code> {
    let Policy { round: Round::NearestEven, flush_inputs, flush_result, .. } = settings.policy else { return None };
    match settings.op {
        Op::Float(op, Float::F16 | Float::F16x2, _) => halves(op, level),
        Op::Float(op, Float::F32, _) if flush_inputs && flush_result => native::<F32, true>(op, level),
        Op::Float(op, Float::F32, _) if !flush_inputs && !flush_result => native::<F32, false>(op, level),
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
        Op::Special(special, _) if [&gcn::DIV_FMAS_F32, &gcn::DIV_FMAS_F64].contains(&special) => Some(level.compile(
            #[inline(always)]
            |level, settings, operands, rows| div_fmas(level, settings, operands, rows),
        )),
        _ => None,
    }
}

/// Every exact division on GCN ends in this operation, and it is a plain multiply-add unless a lane was scaled, which
/// only a quotient at the edge of the range is.
#[inline(always)]
fn div_fmas(level: Level, settings: &Settings, operands: &Operands, rows: &mut [Row]) {
    let Op::Special(special, parameter) = settings.op else { unreachable!("selected for a special operation") };
    let (format, flags) = if special.outputs[0].words() == 2 { (Float::F64, 6) } else { (Float::F32, 3) };
    let scaled = &rows[operands.inputs[flags] as usize..][..operands.rows as usize];
    let kernel = if scaled.iter().all(|row| row.0.iter().fold(0, |any, flag| any | flag) == 0) {
        Kernel::new(Op::Float(FloatOp::Fma, format, gcn::fmas_policy(parameter)), level)
    } else {
        Kernel::general(settings.op, level)
    };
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

fn halves(op: FloatOp, level: Level) -> Option<Code> {
    Some(match op {
        FloatOp::Add => through_singles(level, |[a, b]| a + b),
        FloatOp::Sub => through_singles(level, |[a, b]| a - b),
        FloatOp::Mul => through_singles(level, |[a, b]| a * b),
        FloatOp::Div => through_singles(level, |[a, b]| a / b),
        FloatOp::Sqrt => through_singles(level, |[a]| a.sqrt()),
        FloatOp::Fma => through_singles(level, half::fused),
        _ => return None,
    })
}

fn through_singles<const K: usize>(level: Level, f: impl Fn([f32; K]) -> f32 + Copy) -> Code {
    compile::<[u32; K], u32>(
        level,
        #[inline(always)]
        move |level, settings, inputs| {
            let mut operands = [[F16::ZERO; 2 * ROW]; K];
            for k in 0..K {
                operands[k] = *cast_ref(inputs[k]);
            }
            let mut words: [u32; ROW] = cast(half::apply(level, settings.policy, operands, f));
            let kept = if matches!(settings.op, Op::Float(_, Float::F16, _)) { 0xffff } else { !0 };
            for word in &mut words {
                *word &= kept;
            }
            [words, [0; ROW]]
        },
    )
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
