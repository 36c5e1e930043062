//! Float operations on one element, rounded once under a [`Policy`].
//!
//! Each takes one of three routes. The host rounds singles and doubles to nearest itself. The other cases of formats
//! narrower than a double are computed in doubles, where products are exact, sums are rounded to odd, and quotients
//! and roots are too precise to be moved across a rounding boundary. What is left uses [`Exact`].

use lanesmith_element::float::{self as element, UNIT_ULP};
use lanesmith_element::{F64, Format, Integer, Policy, Round, int};

use crate::{Exact, Relation};

#[inline(always)]
fn is_double<T: Format>() -> bool {
    T::WIDTH == 64
}

/// Whether the host's own single-precision arithmetic gives the result.
#[inline(always)]
fn is_host_single<T: Format>(round: Round) -> bool {
    T::WIDTH == 32 && round == Round::NearestEven
}

#[inline(always)]
fn single<T: Format>(value: T) -> f32 {
    f32::from_bits(value.to_u64() as u32)
}

#[inline(always)]
fn from_single<T: Format>(value: f32) -> T {
    T::from_u64(value.to_bits().into())
}

/// Rounds a result that the host computed as a double. That is not good enough for a double in another direction,
/// so there `exact` is asked, and answers `None` only where no rounding is needed.
#[inline(always)]
fn from_double<T: Format>(value: f64, round: Round, exact: impl FnOnce() -> Option<Exact>) -> T {
    if is_double::<T>()
        && round != Round::NearestEven
        && let Some(exact) = exact()
    {
        return exact.round(round);
    }
    T::from_f64(value, round)
}

/// `a + b`, with the sign that a zero takes in this direction.
fn exact_sum(a: Exact, b: Exact, round: Round) -> Exact {
    let sum = a + b;
    if sum.significand == 0 && round == Round::Down { Exact { negative: a.negative || b.negative, ..sum } } else { sum }
}

#[inline(always)]
fn sum<T: Format>(a: T, b: T, round: Round) -> T {
    if is_double::<T>() {
        from_double(a.to_f64() + b.to_f64(), round, || Some(exact_sum(Exact::of(a)?, Exact::of(b)?, round)))
    } else if is_host_single::<T>(round) {
        from_single(single(a) + single(b))
    } else {
        element::narrow_add(a, b, round)
    }
}

#[inline(always)]
pub fn add<T: Format>(a: T, b: T, policy: Policy) -> T {
    policy.output(sum(policy.input(a), policy.input(b), policy.round), [a, b])
}

#[inline(always)]
pub fn sub<T: Format>(a: T, b: T, policy: Policy) -> T {
    policy.output(sum(policy.input(a), policy.input(b).negate_if(true), policy.round), [a, b])
}

#[inline(always)]
pub fn mul<T: Format>(a: T, b: T, policy: Policy) -> T {
    let (a, b) = (policy.input(a), policy.input(b));
    let product = if is_double::<T>() {
        from_double(a.to_f64() * b.to_f64(), policy.round, || Some(Exact::of(a)? * Exact::of(b)?))
    } else if is_host_single::<T>(policy.round) {
        from_single(single(a) * single(b))
    } else {
        element::narrow_mul(a, b, policy.round)
    };
    policy.output(product, [a, b])
}

/// `a * b + c`.
#[inline(always)]
pub fn fma<T: Format>(a: T, b: T, c: T, policy: Policy) -> T {
    let (a, b, c, round) = (policy.input(a), policy.input(b), policy.input(c), policy.round);
    let result = if is_double::<T>() {
        let nearest = a.to_f64().mul_add(b.to_f64(), c.to_f64());
        from_double(nearest, round, || Some(exact_sum(Exact::of(a)? * Exact::of(b)?, Exact::of(c)?, round)))
    } else if is_host_single::<T>(round) {
        from_single(single(a).mul_add(single(b), single(c)))
    } else {
        element::narrow_fma(a, b, c, round)
    };
    policy.output(result, [a, b, c])
}

#[inline(always)]
pub fn div<T: Format>(a: T, b: T, policy: Policy) -> T {
    let (a, b) = (policy.input(a), policy.input(b));
    let quotient = if is_host_single::<T>(policy.round) {
        from_single(single(a) / single(b))
    } else {
        from_double(a.to_f64() / b.to_f64(), policy.round, || {
            Some(Exact::of(a)? / Exact::of(b).filter(|b| b.significand != 0)?)
        })
    };
    policy.output(quotient, [a, b])
}

/// `1 / a`.
#[inline(always)]
pub fn rcp<T: Format>(a: T, policy: Policy) -> T {
    div(T::ONE, a, policy)
}

fn positive<T: Format>(a: T) -> Option<Exact> {
    Exact::of(a).filter(|a| !a.negative && a.significand != 0)
}

#[inline(always)]
pub fn sqrt<T: Format>(a: T, policy: Policy) -> T {
    let a = policy.input(a);
    let root = if is_host_single::<T>(policy.round) {
        from_single(single(a).sqrt())
    } else {
        from_double(a.to_f64().sqrt(), policy.round, || positive(a).map(Exact::sqrt))
    };
    policy.output(root, [a])
}

/// One step of Newton's method gives some 45 bits more than a double holds. That settles the rounding, unless the root
/// is very near a tie or the step could leave a double's range; then this gives a NaN.
#[inline(always)]
pub(crate) fn nearest_rsqrt(x: f64) -> f64 {
    const DOUBT: f64 = 1.0 / (1 << 30) as f64;
    let root = 1.0 / x.sqrt();
    let square = root * root;
    let residue = (-x).mul_add(square, 1.0) - x * root.mul_add(root, -square);
    let step = 0.5 * root * residue;
    let (short, long) = (root + step * (1.0 - DOUBT), root + step * (1.0 + DOUBT));
    if (1e-200..1e200).contains(&x) & (short == long) { short } else { f64::NAN }
}

/// `1 / sqrt(a)`.
#[inline(always)]
pub fn rsqrt<T: Format>(a: T, policy: Policy) -> T {
    let a = policy.input(a);
    let exact = if is_double::<T>() { positive(a) } else { None };
    let result = match exact {
        Some(exact) => match Some(nearest_rsqrt(a.to_f64())).filter(|root| !root.is_nan() && policy.round.is_nearest())
        {
            Some(nearest) => T::from_f64(nearest, policy.round),
            None => exact.rsqrt().round(policy.round),
        },
        None => T::from_f64(1.0 / a.to_f64().sqrt(), policy.round),
    };
    policy.output(result, [a])
}

/// A NaN loses to a number, and -0 is below +0.
#[inline(always)]
pub fn min<T: Format>(a: T, b: T, policy: Policy) -> T {
    policy.output(element::min(policy.input(a), policy.input(b)), [a])
}

#[inline(always)]
pub fn max<T: Format>(a: T, b: T, policy: Policy) -> T {
    policy.output(element::max(policy.input(a), policy.input(b)), [a])
}

/// A NaN wins over a number, and -0 is below +0.
#[inline(always)]
pub fn min_or_nan<T: Format>(a: T, b: T, policy: Policy) -> T {
    let least = element::min(policy.input(a), policy.input(b));
    policy.output(if a.is_nan() | b.is_nan() { T::DEFAULT_NAN } else { least }, [a, b])
}

#[inline(always)]
pub fn max_or_nan<T: Format>(a: T, b: T, policy: Policy) -> T {
    let greatest = element::max(policy.input(a), policy.input(b));
    policy.output(if a.is_nan() | b.is_nan() { T::DEFAULT_NAN } else { greatest }, [a, b])
}

/// Clamps to [+0, 1]. NaN gives +0.
#[inline(always)]
pub fn saturate<T: Format>(a: T, policy: Policy) -> T {
    element::saturate(a).flush_if(policy.flush_inputs | policy.flush_result)
}

/// Applies the policy and does nothing else.
#[inline(always)]
pub fn canonicalize<T: Format>(a: T, policy: Policy) -> T {
    policy.output(policy.input(a), [a])
}

/// Rounds a host float to an integer. A `match` on the direction would keep a loop from becoming vector code.
macro_rules! integral {
    ($value:expr, $round:expr) => {{
        let (value, whole) = ($value, $value.trunc());
        let part = (value - whole).abs();
        let beyond_half = ($round == Round::NearestAway) & (part >= 0.5);
        let outward = beyond_half | ($round.is_outward(value < 0.0) & (part > 0.0));
        let directed = (whole.abs() + if outward { 1.0 } else { 0.0 }).copysign(value);
        if $round == Round::NearestEven { value.round_ties_even() } else { directed }
    }};
}

#[inline(always)]
fn integral<T: Format>(a: T, round: Round) -> f64 {
    if is_double::<T>() { integral!(a.to_f64(), round) } else { integral!(a.to_f64() as f32, round).into() }
}

/// Rounds to an integer in the policy's direction.
#[inline(always)]
pub fn round_to_integral<T: Format>(a: T, policy: Policy) -> T {
    policy.output(T::from_f64(integral(policy.input(a), policy.round), Round::NearestEven), [a])
}

/// `2^n`, for an `n` that makes it a normal double.
#[inline(always)]
pub(crate) fn power_of_two(n: i32) -> f64 {
    f64::from_bits((n.wrapping_add(F64::BIAS) as u64) << F64::FRACTION)
}

/// `value * 2^n` to nearest, in three factors that a double can hold. Only the last product rounds: a step down stops
/// 53 bits short of the least factor, so if it goes subnormal, what is left of `n` makes the result zero.
#[inline(always)]
fn scale_double(mut value: f64, mut n: i32) -> f64 {
    const LEAST: i32 = 1 - F64::BIAS;
    for _ in 0..2 {
        let step = if n < LEAST { LEAST + 53 } else { n.clamp(0, F64::BIAS) };
        (value, n) = (value * power_of_two(step), n - step);
    }
    value * power_of_two(n.clamp(LEAST, F64::BIAS))
}

/// `a * 2^n`.
#[inline(always)]
pub fn scale<T: Format>(a: T, n: i32, policy: Policy) -> T {
    let a = policy.input(a);
    let result = if is_double::<T>() {
        from_double(scale_double(a.to_f64(), n), policy.round, || Some(Exact::of(a)?.scale(n)))
    } else {
        // The limit takes any single out of range, and leaves it in a double's.
        T::from_f64(a.to_f64() * power_of_two(n.clamp(-512, 512)), policy.round)
    };
    policy.output(result, [a])
}

/// Whether `relation` holds. The two zeros are equal.
#[inline(always)]
pub fn compare<T: Format>(relation: Relation, a: T, b: T) -> bool {
    truth::<T, u32>(relation, a, b) != 0
}

/// [`compare`] as all ones or zero.
#[inline(always)]
pub(crate) fn truth<T: Format, R: Integer>(relation: Relation, a: T, b: T) -> R {
    let (ordered, has_nan) = match T::WIDTH {
        64 => (relation.truth(a.to_f64(), b.to_f64()), a.to_f64().is_nan() | b.to_f64().is_nan()),
        32 => (relation.truth(single(a), single(b)), single(a).is_nan() | single(b).is_nan()),
        _ => (relation.truth(signed_magnitude(a), signed_magnitude(b)), a.is_nan() | b.is_nan()),
    };
    if has_nan { int::truth(relation.allows(Relation::UNORDERED)) } else { ordered }
}

#[inline(always)]
fn signed_magnitude<T: Format>(a: T) -> T::Rank {
    let magnitude = a.abs().rank();
    if a.is_negative() { int::sub(T::Rank::ZERO, magnitude) } else { magnitude }
}

/// Changes the format.
#[inline(always)]
pub fn convert<A: Format, R: Format>(a: A, policy: Policy) -> R {
    policy.output(R::from_f64(policy.input(a).to_f64(), policy.round), [convert_nan(a)])
}

/// The quiet NaN with the sign of `a` and the top of its payload.
#[inline(always)]
pub(crate) fn convert_nan<A: Format, R: Format>(a: A) -> R {
    let bits = a.to_u64() << R::FRACTION.saturating_sub(A::FRACTION) >> A::FRACTION.saturating_sub(R::FRACTION);
    R::from_u64(bits | R::INFINITY.to_u64()).abs().quiet().negate_if(a.is_negative())
}

/// An integer of 32 or 64 bits.
pub trait Whole: Integer + Into<i128> {
    /// To the nearest double.
    fn to_f64(self) -> f64;
    /// Saturates a double that has no fraction. NaN gives 0.
    fn from_integral(value: f64) -> Self;
}

macro_rules! whole {
    ($($int:ty),*) => {$(
        impl Whole for $int {
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn from_integral(value: f64) -> Self {
                if Self::BITS == 64 {
                    return value as Self;
                }
                // The same as `as`, which does not become vector code.
                let value = if value.is_nan() { 0.0 } else { value };
                (value.clamp(Self::MIN as f64, Self::MAX as f64) + 1.5 * UNIT_ULP).to_bits() as Self
            }
        }
    )*};
}

whole!(u32, i32, u64, i64);

#[inline(always)]
pub fn from_int<A: Whole, R: Format>(a: A, round: Round) -> R {
    if size_of::<A>() == 4 || (is_double::<R>() && round == Round::NearestEven) {
        return R::from_f64(a.to_f64(), round);
    }
    let value: i128 = a.into();
    Exact { negative: value < 0, significand: value.unsigned_abs(), exponent: 0 }.round(round)
}

/// Saturates. NaN gives 0.
#[inline(always)]
pub fn to_int<A: Format, R: Whole>(a: A, round: Round) -> R {
    R::from_integral(integral(a, round))
}
