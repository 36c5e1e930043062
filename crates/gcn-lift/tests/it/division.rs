//! The instruction sequence with which compilers divide must agree with IEEE 754 for every pair of operands.

use lanesmith_engine::{Evaluator, Options, Tier};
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

/// Exponent fields on either side of each bound at which the helpers start to do something special.
fn borderline_exponents(top: i64, tiny: i64, too_far: i64) -> impl Iterator<Item = [u64; 2]> {
    let bias = top / 2;
    [0, 1, 2, bias - 20, bias + 40, top - 3, top - 2, top - 1, top].into_iter().flat_map(move |below| {
        let bounds = [0, tiny, top - 1, below, below + too_far, below + 1 - bias];
        let above = bounds.into_iter().flat_map(|bound| bound - 1..=bound + 1);
        above.filter(move |above| (0..=top).contains(above)).map(move |above| [above as u64, below as u64])
    })
}

/// The results of each helper by itself, with one pair of operands in all lanes. Only then can a trace take its shortcut.
fn helpers(tier: Tier, code: &str, operands: &[[u64; 2]]) -> Vec<Vec<u32>> {
    let snippet = snippet("gfx900", code);
    Evaluator::with(&snippet, &snippet.layout(), &Options { tier, ..Options::default() }, |evaluator| {
        let mut registers = evaluator.initial_registers().unwrap();
        let run = |&[x, y]: &[u64; 2]| {
            (0..)
                .zip([x, x >> 32, y, y >> 32])
                .for_each(|(n, bits)| registers.get_mut(Reg::Vector(n)).fill(bits as u32));
            evaluator.run(&mut registers).unwrap();
            (4..10).map(Reg::Vector).chain([0, 2].map(Reg::Scalar)).map(|reg| registers.get(reg)[0]).collect()
        };
        operands.iter().map(run).collect()
    })
}

#[test]
fn shortcuts_for_ordinary_operands_change_nothing() {
    let singles = "v_div_scale_f32 v4, s[0:1], v2, v2, v0
        v_div_scale_f32 v6, s[2:3], v0, v2, v0
        v_div_fixup_f32 v8, 0.5, v2, v0";
    let doubles = "v_div_scale_f64 v[4:5], s[0:1], v[2:3], v[2:3], v[0:1]
        v_div_scale_f64 v[6:7], s[2:3], v[0:1], v[2:3], v[0:1]
        v_div_fixup_f64 v[8:9], 0.5, v[2:3], v[0:1]";
    for (code, top, fraction_bits, tiny, too_far) in [(singles, 255, 23, 23, 96), (doubles, 2047, 52, 53, 768)] {
        let (ones, sign) = ((1 << fraction_bits) - 1, (top as u64 + 1) << fraction_bits);
        let numbers = |[x, y]: [u64; 2]| {
            [[0, 0], [0, ones], [ones, sign], [sign | ones, ones]]
                .map(|[a, b]| [x << fraction_bits | a, y << fraction_bits | b])
        };
        let operands: Vec<_> = borderline_exponents(top, tiny, too_far).flat_map(numbers).collect();
        for denormals in [0, 15] {
            let code = format!("s_setreg_imm32_b32 hwreg(mode, 4, 4), {denormals}\n{code}");
            let [expected, got] = [Tier::Stepper, Tier::Compiled].map(|tier| helpers(tier, &code, &operands));
            for (at, operands) in operands.iter().enumerate() {
                assert_eq!(got[at], expected[at], "{operands:#x?} in mode {denormals}");
            }
        }
    }
}
