//! The instruction sequence with which compilers divide must agree with IEEE 754 for every pair of operands.

use lanesmith_engine::{Evaluator, Options};
use lanesmith_ir::{Reg, Snippet};

use crate::harness::snippet;

const SINGLE: &str = "
    s_setreg_imm32_b32 hwreg(mode, 4, 2), 3
    v_div_scale_f32 v4, s[0:1], v2, v2, v0
    v_div_scale_f32 v5, vcc, v0, v2, v0
    v_rcp_f32 v6, v4
    v_fma_f32 v7, -v4, v6, 1.0
    v_fma_f32 v6, v7, v6, v6
    v_mul_f32 v7, v5, v6
    v_fma_f32 v8, -v4, v7, v5
    v_fma_f32 v7, v8, v6, v7
    v_fma_f32 v4, -v4, v7, v5
    v_div_fmas_f32 v4, v4, v6, v7
    v_div_fixup_f32 v0, v4, v2, v0";

const DOUBLE: &str = "
    v_div_scale_f64 v[4:5], s[0:1], v[2:3], v[2:3], v[0:1]
    v_rcp_f64 v[6:7], v[4:5]
    .rept 2
        v_fma_f64 v[8:9], -v[4:5], v[6:7], 1.0
        v_fma_f64 v[6:7], v[6:7], v[8:9], v[6:7]
    .endr
    v_div_scale_f64 v[8:9], vcc, v[0:1], v[2:3], v[0:1]
    v_mul_f64 v[10:11], v[8:9], v[6:7]
    v_fma_f64 v[4:5], -v[4:5], v[10:11], v[8:9]
    v_div_fmas_f64 v[4:5], v[4:5], v[6:7], v[10:11]
    v_div_fixup_f64 v[0:1], v[4:5], v[2:3], v[0:1]";

/// Often at the ends of the exponent's range, and often with few bits set, so that quotients tie.
fn random_float(rng: &mut fastrand::Rng, exponent_bits: u32, fraction_bits: u32) -> u64 {
    let (top, near) = ((1 << exponent_bits) - 1, rng.u64(..u64::from(fraction_bits) + 4));
    let exponent = [0, near, top - near, top - near % 4, top / 2 + near, rng.u64(..=top)][rng.usize(..6)];
    let bits = rng.u64(..1 << fraction_bits);
    let fraction =
        [bits, bits, 0, bits >> rng.u32(..fraction_bits), bits & !0 << rng.u32(..fraction_bits)][rng.usize(..5)];
    (rng.u64(..2) << exponent_bits | exponent) << fraction_bits | fraction
}

/// `divide` gives `None` for a NaN.
fn check(code: &str, exponent_bits: u32, fraction_bits: u32, divide: fn(u64, u64) -> Option<u64>) {
    let (snippet, mut rng) = (snippet("gfx900", code), fastrand::Rng::with_seed(1));
    let infinity = ((1 << exponent_bits) - 1) << fraction_bits;
    Evaluator::with(&snippet, &snippet.layout(), &Options::default(), |evaluator| {
        let mut registers = evaluator.initial_registers().unwrap();
        for _ in 0..400 {
            let operands = [(); 64].map(|()| [(); 2].map(|()| random_float(&mut rng, exponent_bits, fraction_bits)));
            for (lane, [x, y]) in operands.into_iter().enumerate() {
                for (number, bits) in (0..).zip([x, x >> 32, y, y >> 32]) {
                    registers.get_mut(Reg::Vector(number))[lane] = bits as u32;
                }
            }
            evaluator.run(&mut registers).unwrap();
            for (lane, [x, y]) in operands.into_iter().enumerate() {
                let [low, high] = [0, 1].map(|number| u64::from(registers.get(Reg::Vector(number))[lane]));
                let quotient = high << 32 | low;
                let is_nan = quotient & !(1 << (exponent_bits + fraction_bits)) > infinity;
                assert_eq!((!is_nan).then_some(quotient), divide(x, y), "{x:#x} / {y:#x}");
            }
        }
    });
}

#[test]
fn singles_divide_exactly() {
    check(SINGLE, 8, 23, |x, y| {
        let quotient = f32::from_bits(x as u32) / f32::from_bits(y as u32);
        (!quotient.is_nan()).then(|| quotient.to_bits().into())
    });
}

#[test]
fn doubles_divide_exactly() {
    check(DOUBLE, 11, 52, |x, y| {
        let quotient = f64::from_bits(x) / f64::from_bits(y);
        (!quotient.is_nan()).then(|| quotient.to_bits())
    });
}
