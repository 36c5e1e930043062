//! The three helpers around the Newton-Raphson steps of a correctly rounded division.

use lanesmith_ir::{Float, FloatOp, Int, Op, Relation, Value, Wide};
use lanesmith_lanes::special::gcn;

use super::Outcome;
use super::floats::Floats;

/// The power of two that operands are scaled by, the gap between their exponents from which the quotient is huge, and
/// the greatest exponent field of a tiny numerator.
fn limits(f: Floats) -> (i32, u32, u32) {
    if f.format == Float::F64 { (128, 768, 53) } else { (64, 96, 23) }
}

/// True unless the engine has made sure that nothing is special about the operands, apart from a numerator of zero.
fn may_be_unusual(f: Floats, denominator: Wide, numerator: Wide) -> Value {
    let (b, bias, (_, too_far, tiny)) = (f.b, f.bias() as u32, limits(f));
    let within = |value: Value, least: u32, most: u32| b.below(b.sub(value, least), most.wrapping_sub(least) + 1);
    let (below, above) = (f.exponent(denominator), f.exponent(numerator));
    let is_near = within(b.sub(above, below), 2u32.wrapping_sub(bias), too_far - 1);
    let suits = b.or(f.is_zero(numerator), b.and(within(above, tiny + 1, 2 * bias), is_near));
    b.not(b.guess(b.and(within(below, 1, 2 * bias - 2), suits)))
}

/// Scales `x`, which is one of the other two, so that no step meets a subnormal. The carry says that only one of the
/// two is scaled, so that the quotient must be scaled back.
pub fn scale(f: Floats, x: Wide, denominator: Wide, numerator: Wide) -> Outcome {
    let (b, exact) = (f.b, f.exact());
    let ((step, too_far, tiny), unusual) = (limits(f), may_be_unusual(f, denominator, numerator));
    let (up, down, same) = (f.power(step), f.power(-step), f.power(0));

    let limit = f.power(f.bias() - 1);
    let gap = b.sub(f.exponent(numerator), f.exponent(denominator));
    let [by_zero, huge_quotient, tiny_quotient, tiny_reciprocal, subnormal, tiny_numerator] = [
        f.is_zero(denominator),
        b.compare(Relation::GT, Int::S32, gap, too_far - 1),
        f.compare(Relation::LT, exact.mul(f.abs(numerator), limit), f.abs(denominator)),
        f.compare(Relation::GT, f.abs(denominator), limit),
        b.eq(f.exponent(denominator), 0),
        b.compare(Relation::LT, Int::S32, f.exponent(numerator), tiny + 1),
    ]
    .map(|case| b.and(unusual, case));
    let has_zero = b.or(f.is_zero(numerator), by_zero);

    // A division scales each of its operands, and all but the last step is the same for both.
    let one_only = b.and(b.not(has_zero), b.or(huge_quotient, b.and(tiny_quotient, b.not(subnormal))));
    let that_one = f.choose(b.or(huge_quotient, tiny_reciprocal), denominator, numerator);
    let needs_more = b.or(b.or(huge_quotient, tiny_quotient), b.or(subnormal, tiny_numerator));
    let factor = f.choose(tiny_reciprocal, down, f.choose(needs_more, up, same));
    let factor = f.choose(has_zero, f.neg(f.quiet(f.infinity())), factor);
    let is_spared = b.and(one_only, f.compare(Relation::NE.or_unordered(), x, that_one));
    Outcome { value: f.mul(x, f.choose(is_spared, same, factor)), carry: Some(one_only) }
}

/// The last multiply-add, which scales the quotient back before it rounds.
pub fn fmas(f: Floats, numbers: [Wide; 3], scaled: Value) -> Wide {
    let special = if f.format == Float::F64 { &gcn::DIV_FMAS_F64 } else { &gcn::DIV_FMAS_F32 };
    let args = [&f.words(&numbers)[..], &[scaled]].concat();
    f.result(|policy| Op::Special(special, gcn::fmas_parameter(policy)), &args)
}

/// Gives the quotient its sign, and replaces it where the steps cannot have found it.
pub fn fixup(f: Floats, quotient: Wide, denominator: Wide, numerator: Wide) -> Wide {
    let b = f.b;
    let mut hopeless = b.or(f.is_extreme(numerator), f.is_extreme(denominator));
    let mut magnitude = quotient;
    if f.format != Float::F16 {
        let gap = b.sub(f.exponent(denominator), f.exponent(numerator));
        let vanishes = b.compare(Relation::GT, Int::S32, gap, f.bias() as u32 + f.fraction_bits());
        hopeless = b.and(may_be_unusual(f, denominator, numerator), b.or(hopeless, vanishes));
        magnitude = f.choose(f.is_zero(numerator), 0.into(), f.choose(f.is_nan(quotient), f.infinity(), quotient));
    }
    let signed = f.with_sign(magnitude, b.xor(f.top(numerator), f.top(denominator)));
    // In every one of those cases, what hardware looks up is what a true division gives.
    f.choose(hopeless, f.apply(FloatOp::Div, &[numerator, denominator]), signed)
}
