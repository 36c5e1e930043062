//! Maps each operation to its function of elements.

use lanesmith_element::{Bf16, F16, F32, F64, Format, Integer, Policy, Round, int};

use crate::kernel::{Consumer, Settings};
use crate::layout::{Element, Floats, Low};
use crate::{BitOp, Float, FloatOp, Int, IntOp, Op, approximate, float};

/// Hands a function of elements to a consumer. The settings, if it needs them, are named before a semicolon.
macro_rules! each {
    ($consumer:expr, |$($argument:ident: $type:ty),+| $body:expr) => {
        each!($consumer, |_settings; $($argument: $type),+| $body)
    };
    ($consumer:expr, |$settings:ident; $($argument:ident: $type:ty),+| $body:expr) => {
        $consumer.elements(#[inline(always)] |$settings: &Settings, ($($argument,)+): ($($type,)+)| $body)
    };
}

/// Evaluates `$body` with `$T` as the type of `$int`'s elements.
macro_rules! with_int {
    ($int:expr, $T:ident => $body:expr) => {
        with_type!($int, $T => $body; Int::U8x4 => u8, Int::S8x4 => i8, Int::U16x2 => u16, Int::S16x2 => i16,
            Int::U32 => u32, Int::S32 => i32, Int::U64 => u64, Int::S64 => i64)
    };
}

/// As `with_int`, for operations in which the sign plays no part.
macro_rules! with_unsigned {
    ($int:expr, $T:ident => $body:expr) => {
        with_type!($int, $T => $body; Int::U8x4 | Int::S8x4 => u8, Int::U16x2 | Int::S16x2 => u16,
            Int::U32 | Int::S32 => u32, Int::U64 | Int::S64 => u64)
    };
}

/// As `with_int`, for conversions, which take a packed type for a whole word.
macro_rules! with_whole_int {
    ($int:expr, $T:ident => $body:expr) => {
        with_type!($int, $T => $body; Int::U32 | Int::U16x2 | Int::U8x4 => u32,
            Int::S32 | Int::S16x2 | Int::S8x4 => i32, Int::U64 => u64, Int::S64 => i64)
    };
}

macro_rules! with_float {
    ($float:expr, $T:ident => $body:expr) => {
        with_type!($float, $T => $body; Float::F16 => Low<F16>, Float::F16x2 => F16, Float::Bf16 => Low<Bf16>,
            Float::Bf16x2 => Bf16, Float::F32 => F32, Float::F64 => F64)
    };
}

/// As `with_float`, for conversions, which take the low element of a packed type.
macro_rules! with_one_float {
    ($float:expr, $T:ident => $body:expr) => {
        with_type!($float, $T => $body; Float::F16 | Float::F16x2 => Low<F16>,
            Float::Bf16 | Float::Bf16x2 => Low<Bf16>, Float::F32 => F32, Float::F64 => F64)
    };
}

macro_rules! with_type {
    ($value:expr, $T:ident => $body:expr; $($pattern:pat => $type:ty),*) => {
        match $value {
            $($pattern => {
                type $T = $type;
                $body
            })*
        }
    };
}

pub fn select<C: Consumer>(settings: &Settings, c: C) -> C::Output {
    match settings.op {
        Op::Bit(op) => bit(op, c),
        Op::Int(op, int) => integer(op, int, c),
        Op::Compare(_, int) => {
            with_int!(int, T => each!(c, |s; a: T, b: T| s.relation.truth::<T, <T as Narrow>::Word>(a, b)))
        }
        Op::Dot4 { a_signed, b_signed } => dot(a_signed, b_signed, c),
        Op::Float(op, format, policy) => with_float!(format, V => floats::<V, C>(op, policy, c)),
        Op::FloatCompare { format, .. } => with_float!(format, V => each!(c, |s; a: V, b: V| {
            float::truth::<_, <V as Floats>::Truth>(s.relation, s.policy.input(a.get()), s.policy.input(b.get()))
        })),
        Op::FloatToFloat { from, to, .. } => with_one_float!(from, A => with_one_float!(to, R => {
            each!(c, |s; a: A| R::new(float::convert(a.get(), s.policy)))
        })),
        Op::IntToFloat { from, to, .. } => with_whole_int!(from, A => with_one_float!(to, R => {
            each!(c, |s; a: A| R::new(float::from_int(a, s.policy.round)))
        })),
        Op::FloatToInt { from, to, .. } => with_one_float!(from, A => with_whole_int!(to, R => {
            each!(c, |s; a: A| float::to_int::<_, R>(s.policy.input(a.get()), s.policy.round))
        })),
        Op::Special(..) => c.words(|settings, words| match settings.op {
            Op::Special(special, parameter) => {
                (special.eval)(parameter, &words[..special.inputs.iter().map(|input| input.words()).sum()])
            }
            _ => unreachable!("selected for a special operation"),
        }),
    }
}

fn bit<C: Consumer>(op: BitOp, c: C) -> C::Output {
    match op {
        BitOp::And => each!(c, |a: u32, b: u32| a & b),
        BitOp::Or => each!(c, |a: u32, b: u32| a | b),
        BitOp::Xor => each!(c, |a: u32, b: u32| a ^ b),
        BitOp::Select => each!(c, |condition: i32, a: u32, b: u32| if condition < 0 { a } else { b }),
        BitOp::FunnelRight => {
            each!(c, |low: u32, high: u32, count: u32| low >> (count & 31) | high << 1 << (!count & 31))
        }
        BitOp::Permute => each!(c, |low: u32, high: u32, selectors: u32| {
            pick(low, high, selectors & 0xff)
                | pick(low, high, selectors >> 8 & 0xff) << 8
                | pick(low, high, selectors >> 16 & 0xff) << 16
                | pick(low, high, selectors >> 24) << 24
        }),
        BitOp::CountOnes => each!(c, |a: u32| a.count_ones()),
        BitOp::LeadingZeros => each!(c, |a: u32| a.leading_zeros()),
        BitOp::TrailingZeros => each!(c, |a: u32| a.trailing_zeros()),
        BitOp::Reverse => each!(c, |a: u32| a.reverse_bits()),
    }
}

/// One byte of [`BitOp::Permute`].
#[inline(always)]
fn pick(low: u32, high: u32, selector: u32) -> u32 {
    let byte = if selector & 4 == 0 { low } else { high } >> ((selector & 3) * 8);
    let picked = if selector < 8 { byte } else { int::truth(byte & 0x80 != 0) };
    if selector < 16 { picked & 0xff } else { 0 }
}

fn integer<C: Consumer>(op: IntOp, int: Int, c: C) -> C::Output {
    match op {
        IntOp::Add => with_unsigned!(int, T => each!(c, |a: T, b: T| int::add(a, b))),
        IntOp::Sub => with_unsigned!(int, T => each!(c, |a: T, b: T| int::sub(a, b))),
        IntOp::Mul => with_unsigned!(int, T => each!(c, |a: T, b: T| int::mul(a, b))),
        IntOp::MulHigh => with_int!(int, T => each!(c, |a: T, b: T| int::mul_high(a, b))),
        IntOp::AddSat => with_int!(int, T => each!(c, |a: T, b: T| int::add_sat(a, b))),
        IntOp::SubSat => with_int!(int, T => each!(c, |a: T, b: T| int::sub_sat(a, b))),
        IntOp::Min => with_int!(int, T => each!(c, |a: T, b: T| int::min(a, b))),
        IntOp::Max => with_int!(int, T => each!(c, |a: T, b: T| int::max(a, b))),
        IntOp::Abs => with_int!(int, T => each!(c, |a: T| int::abs(a))),
        IntOp::Shl => with_unsigned!(int, T => each!(c, |a: T, n: <T as Narrow>::Word| int::shl(a, word(n)))),
        IntOp::Shr => with_int!(int, T => each!(c, |a: T, n: <T as Narrow>::Word| int::shr(a, word(n)))),
        IntOp::Div => with_int!(int, T => each!(c, |a: T, b: T| int::div(a, b))),
        IntOp::Rem => with_int!(int, T => each!(c, |a: T, b: T| int::rem(a, b))),
    }
}

/// The unsigned type, no wider than a word, of an integer's shift counts and truth values.
trait Narrow {
    type Word: Element + Integer;
}

macro_rules! narrow {
    ($($($int:ty),* => $word:ty;)*) => {$($(impl Narrow for $int { type Word = $word; })*)*};
}

narrow! {
    u8, i8 => u8;
    u16, i16 => u16;
    u32, i32, u64, i64 => u32;
}

#[inline(always)]
fn word(count: impl Into<u32>) -> u32 {
    count.into()
}

fn dot<C: Consumer>(a_signed: bool, b_signed: bool, c: C) -> C::Output {
    match (a_signed, b_signed) {
        (false, false) => each!(c, |a: u32, b: u32| int::dot4(a, false, b, false)),
        (false, true) => each!(c, |a: u32, b: u32| int::dot4(a, false, b, true)),
        (true, false) => each!(c, |a: u32, b: u32| int::dot4(a, true, b, false)),
        (true, true) => each!(c, |a: u32, b: u32| int::dot4(a, true, b, true)),
    }
}

/// Makes the direction a constant, so that the common one gets code of its own.
#[inline(always)]
fn to_nearest(policy: Policy) -> Policy {
    Policy { round: Round::NearestEven, ..policy }
}

fn floats<V: Floats, C: Consumer>(op: FloatOp, policy: Policy, consumer: C) -> C::Output {
    macro_rules! apply {
        ($f:path: $($x:ident),+) => {
            each!(consumer, |s; $($x: V),+| V::new($f($($x.get(),)+ s.policy)))
        };
    }
    macro_rules! rounded {
        ($f:path: $($x:ident),+) => {
            if policy.round == Round::NearestEven {
                each!(consumer, |s; $($x: V),+| V::new($f($($x.get(),)+ to_nearest(s.policy))))
            } else {
                apply!($f: $($x),+)
            }
        };
    }
    match op {
        FloatOp::Add => rounded!(float::add: a, b),
        FloatOp::Sub => rounded!(float::sub: a, b),
        FloatOp::Mul => rounded!(float::mul: a, b),
        FloatOp::Fma => rounded!(float::fma: a, b, c),
        FloatOp::Div => rounded!(float::div: a, b),
        FloatOp::Sqrt => rounded!(float::sqrt: a),
        FloatOp::Min => apply!(float::min: a, b),
        FloatOp::Max => apply!(float::max: a, b),
        FloatOp::MinOrNan => apply!(float::min_or_nan: a, b),
        FloatOp::MaxOrNan => apply!(float::max_or_nan: a, b),
        FloatOp::RoundToIntegral => apply!(float::round_to_integral: a),
        FloatOp::Scale if V::PACKED == 2 => consumer.words(|s, &[a, n, ..]| {
            let scale = |half: u32| float::scale(V::Format::from_u64(half.into()), n as i32, s.policy).to_u64() as u32;
            [scale(a) | scale(a >> 16) << 16, 0, 0, 0]
        }),
        FloatOp::Scale if policy.round == Round::NearestEven => {
            each!(consumer, |s; a: V, n: i32| V::new(float::scale(a.get(), n, to_nearest(s.policy))))
        }
        FloatOp::Scale => each!(consumer, |s; a: V, n: i32| V::new(float::scale(a.get(), n, s.policy))),
        FloatOp::Saturate => apply!(float::saturate: a),
        FloatOp::Canonicalize => apply!(float::canonicalize: a),
        FloatOp::Rcp => rounded!(float::rcp: a),
        FloatOp::Rsqrt => apply!(float::rsqrt: a),
        FloatOp::Exp2 => apply!(approximate::exp2: a),
        FloatOp::Log2 => apply!(approximate::log2: a),
        FloatOp::Sin => apply!(approximate::sin: a),
        FloatOp::Cos => apply!(approximate::cos: a),
        FloatOp::SinTurns => apply!(approximate::sin_turns: a),
        FloatOp::CosTurns => apply!(approximate::cos_turns: a),
        FloatOp::Tanh => apply!(approximate::tanh: a),
    }
}
