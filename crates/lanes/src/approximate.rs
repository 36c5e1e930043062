//! The functions that hardware approximates.

use std::f64::consts::TAU;

use lanesmith_element::{Format, Policy, Round};

use crate::float::integral;

macro_rules! through_double {
    ($($name:ident => $f:expr;)*) => {$(
        pub fn $name<T: Format>(a: T, policy: Policy) -> T {
            policy.output(T::from_f64($f(policy.input(a).to_f64()), policy.round), [a])
        }
    )*};
}

through_double! {
    exp2 => libm::exp2;
    log2 => libm::log2;
    sin => libm::sin;
    cos => libm::cos;
    tanh => libm::tanh;
    sin_turns => sine_of_turns;
    cos_turns => cosine_of_turns;
}

fn sine_of_turns(turns: f64) -> f64 {
    let part = turns - integral(turns, Round::NearestEven);
    let folded = part.abs().min(0.5 - part.abs());
    if folded == 0.0 { 0.0f64.copysign(turns) } else { libm::sin(TAU * folded).copysign(part) }
}

fn cosine_of_turns(turns: f64) -> f64 {
    let part = turns - integral(turns, Round::NearestEven);
    libm::sin(TAU * (0.25 - part.abs()))
}
