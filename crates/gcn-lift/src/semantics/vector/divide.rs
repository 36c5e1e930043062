//! The three helpers around the Newton-Raphson steps of a correctly rounded division.

use lanesmith_ir::{Float, FloatOp, Int, Op, Relation, Value, Wide};
use lanesmith_lanes::special::gcn;

use super::Outcome;
use super::floats::Floats;

/// Scales `x`, which is one of the other two, so that no step meets a subnormal. The carry says that only one of the
/// two is scaled, so that the quotient must be scaled back.
pub fn scale(f: Floats, x: Wide, denominator: Wide, numerator: Wide) -> Outcome {
    let (b, exact) = (f.b, f.exact());
    let (step, too_far, tiny) = if f.format == Float::F64 { (128, 768, 53) } else { (64, 96, 23) };
    let (up, down, same) = (f.power(step), f.power(-step), f.power(0));
    let only = |which, factor| f.choose(f.compare(Relation::EQ, x, which), factor, same);

    let limit = f.power(f.bias() - 1);
    let gap = b.sub(f.exponent(numerator), f.exponent(denominator));
    let huge_quotient = b.compare(Relation::GE, Int::S32, gap, too_far);
    let tiny_quotient = f.compare(Relation::LT, exact.mul(f.abs(numerator), limit), f.abs(denominator));
    let tiny_reciprocal = f.compare(Relation::GT, f.abs(denominator), limit);
    // The first case that holds gives the factor and the carry.
    let cases = [
        (b.or(f.is_zero(numerator), f.is_zero(denominator)), f.neg(f.quiet(f.infinity())), false),
        (huge_quotient, only(denominator, up), true),
        (b.eq(f.exponent(denominator), 0), up, false),
        (b.and(tiny_reciprocal, tiny_quotient), only(denominator, down), true),
        (tiny_reciprocal, down, false),
        (tiny_quotient, only(numerator, up), true),
        (b.below(f.exponent(numerator), tiny + 1), up, false),
    ];
    let (factor, carry) = cases.into_iter().rfold((same, Value::FALSE), |later, (holds, factor, carries)| {
        (f.choose(holds, factor, later.0), if carries { b.or(holds, later.1) } else { b.and(b.not(holds), later.1) })
    });
    Outcome { value: f.mul(x, factor), carry: Some(carry) }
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
        hopeless = b.or(hopeless, b.compare(Relation::GT, Int::S32, gap, f.bias() as u32 + f.fraction_bits()));
        magnitude = f.choose(f.is_nan(quotient), f.infinity(), quotient);
    }
    let signed = f.with_sign(magnitude, b.xor(f.top(numerator), f.top(denominator)));
    // In every one of those cases, what hardware looks up is what a true division gives.
    f.choose(hopeless, f.apply(FloatOp::Div, &[numerator, denominator]), signed)
}
