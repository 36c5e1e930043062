use fastrand::Rng;
use lanesmith_simd::*;
use rustc_apfloat::ieee::{BFloat, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

const COUNT: usize = 2003;
const FLAGS: [Modifiers; 4] = [Modifiers::FTZ, Modifiers::FMZ, Modifiers::SAT, Modifiers::RELU];

fn half(rng: &mut Rng) -> u16 {
    const EDGES: [u16; 12] = [0, 1, 0x7f, 0x3ff, 0x400, 0x3c00, 0x3f80, 0x7bff, 0x7c00, 0x7f7f, 0x7f80, 0x7f81];
    match rng.u8(..4) {
        0 => EDGES[rng.usize(..EDGES.len())] | u16::from(rng.bool()) << 15,
        1 => rng.u16(..) & 0xff00,
        _ => rng.u16(..),
    }
}

/// `flags` has a bit for each of `FLAGS`.
fn model<F: Float>(flags: usize, multiplies: bool, operands: [u16; 3], f: fn(F, F, F) -> F) -> u16 {
    let flush = |x: F| if flags & 3 != 0 && x.is_denormal() { F::ZERO.copy_sign(x) } else { x };
    let [a, b, c] = operands.map(|bits| flush(F::from_bits(bits.into())));
    let zero_product = flags & 2 != 0 && multiplies && (a.is_zero() || b.is_zero());
    let result = flush(if zero_product { f(F::ZERO, F::ZERO, c) } else { f(a, b, c) });
    match flags {
        _ if flags & 4 != 0 && result > F::ZERO => result.min(F::from_u128(1).value).to_bits() as u16,
        _ if flags & 4 != 0 => 0,
        _ if result.is_nan() => 0x7fff,
        _ if flags & 8 != 0 && result.is_negative() => 0,
        _ => result.to_bits() as u16,
    }
}

fn check<P: FloatPair + std::fmt::Debug + Eq, F: Float>(pair: fn(u32) -> P) {
    let mut rng = Rng::with_seed(3);
    for flags in 0..16 {
        let modifiers = (0..4).filter(|bit| flags >> bit & 1 == 1).fold(Modifiers::NONE, |all, bit| all | FLAGS[bit]);
        let halves = [(); 3].map(|()| [(); COUNT].map(|()| [half(&mut rng), half(&mut rng)]));
        let [a, b, c] = halves.map(|operand| operand.map(pack).map(pair));
        let [mut sums, mut products, mut fused] = [a; 3];
        slice::hadd2(&a, &b, &mut sums, modifiers).unwrap();
        slice::hmul2(&a, &b, &mut products, modifiers).unwrap();
        slice::hfma2(&a, &b, &c, &mut fused, modifiers).unwrap();
        for i in 0..COUNT {
            let (a, b, c) = (a[i], b[i], c[i]);
            let expect = |results: [P; 2], multiplies, f: fn(F, F, F) -> F| {
                let lane = |lane: usize| model(flags, multiplies, [0, 1, 2].map(|k| halves[k][i][lane]), f);
                assert_eq!(results, [pair(pack([lane(0), lane(1)])); 2], "{modifiers:?} {a:?} {b:?} {c:?}");
            };
            expect([hadd2(a, b, modifiers), sums[i]], false, |a, b, _| (a + b).value);
            expect([hmul2(a, b, modifiers), products[i]], true, |a, b, _| (a * b).value);
            expect([hfma2(a, b, c, modifiers), fused[i]], true, |a, b, c| a.mul_add(b, c).value);
        }
    }
}

#[test]
fn half_arithmetic_equals_apfloat() {
    check::<_, Half>(Half2::from_bits);
}

#[test]
fn bfloat_arithmetic_equals_apfloat() {
    check::<_, BFloat>(Bfloat2::from_bits);
}

fn narrowed<F: Float>(value: f32, round: Round) -> u32
where
    Single: FloatConvert<F>,
{
    let result: F = Single::from_bits(value.to_bits().into()).convert_r(round, &mut false).value;
    0x1_0001 * if result.is_nan() { 0x7fff } else { result.to_bits() as u32 }
}

#[test]
fn conversions_equal_apfloat() {
    let mut rng = Rng::with_seed(4);
    for high in 0..=u16::MAX {
        // The low bits lie on a tie of either format, or next to one.
        let x = f32::from_bits(pack([(rng.u16(..) & 0xf000).wrapping_add(rng.u16(..3)).wrapping_sub(1), high]));
        assert_eq!(Half2::new(x, x).to_bits(), narrowed::<Half>(x, Round::NearestTiesToEven), "{x:e}");
        assert_eq!(Bfloat2::new(x, x).to_bits(), narrowed::<BFloat>(x, Round::NearestTiesToEven), "{x:e}");
        assert_eq!(Half2::splat_toward_zero(x).to_bits(), narrowed::<Half>(x, Round::TowardZero), "{x:e}");
        assert_eq!(Bfloat2::splat_toward_zero(x).to_bits(), narrowed::<BFloat>(x, Round::TowardZero), "{x:e}");

        let wide: Single = Half::from_bits(high.into()).convert(&mut false).value;
        let expected = if wide.is_nan() { 0x7fff_ffff } else { wide.to_bits() as u32 };
        assert_eq!(Half2::from_bits(high.into()).to_f32s().map(f32::to_bits), [expected, 0]);
    }
}

#[test]
fn swizzles_and_merges() {
    let pair = Half2::from_bits(0x1111_2222);
    let swizzled =
        [Swizzle::H1H0, Swizzle::H0H0, Swizzle::H1H1, Swizzle::H0NegH1].map(|how| pair.swizzle(how).to_bits());
    assert_eq!(swizzled, [0x1111_2222, 0x2222_2222, 0x1111_1111, 0x2222_9111]);
    assert_eq!(pair.merge_low(-pair).to_bits(), 0x1111_a222);
    assert_eq!(pair.merge_high(-pair).to_bits(), 0x9111_2222);
}
