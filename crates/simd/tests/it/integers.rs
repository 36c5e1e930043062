use fastrand::Rng;
use lanesmith_simd::*;

/// Tests one element type. The model works in `i128`, and `as` wraps its results.
macro_rules! suite {
    ($($int:ident $(, $signed:ident)?;)*) => {$(
        mod $int {
            use super::*;

            const EDGES: [$int; 7] = [$int::MIN, $int::MIN + 1, !0, 0, 1, $int::MAX - 1, $int::MAX];
            const COUNT: usize = 701;

            /// Every triple of edge values, and then random ones.
            fn inputs() -> [[$int; COUNT]; 3] {
                let mut rng = Rng::with_seed(1);
                [1, 7, 49].map(|step| std::array::from_fn(|i| if i < 343 { EDGES[i / step % 7] } else { rng.$int(..) }))
            }

            fn wrap(value: i128) -> i128 {
                (value as $int).into()
            }

            fn clamp(value: i128) -> i128 {
                value.clamp($int::MIN.into(), $int::MAX.into())
            }

            type Slices = fn(&[$int], &[$int], &[$int], &mut [$int]) -> Result<(), slice::LengthMismatch>;

            #[track_caller]
            fn check(on_arrays: fn([$int; COUNT], [$int; COUNT], [$int; COUNT]) -> [$int; COUNT], on_slices: Slices, model: fn(i128, i128, i128) -> i128) {
                let [a, b, c] = inputs();
                let expected: Vec<_> = (0..COUNT).map(|i| model(a[i].into(), b[i].into(), c[i].into()) as $int).collect();
                assert_eq!(on_arrays(a, b, c)[..], expected);
                for range in [0..0, 0..1, 1..32, 3..260, 0..COUNT] {
                    let mut out = vec![0; range.len()];
                    on_slices(&a[range.clone()], &b[range.clone()], &c[range.clone()], &mut out).unwrap();
                    assert_eq!(out, expected[range]);
                }
            }

            #[test]
            fn elementwise() {
                check(add_min, slice::add_min, |a, b, c| wrap(a + b).min(c));
                check(add_max, slice::add_max, |a, b, c| wrap(a + b).max(c));
                check(min3, slice::min3, |a, b, c| a.min(b).min(c));
                check(max3, slice::max3, |a, b, c| a.max(b).max(c));
                check(|a, b, _| (Simd::new(a) + b.into()).into(), |a, b, _, out| slice::add(a, b, out), |a, b, _| a + b);
                check(|a, b, _| (Simd::new(a) - b.into()).into(), |a, b, _, out| slice::sub(a, b, out), |a, b, _| a - b);
                check(|a, b, _| add_sat(a, b), |a, b, _, out| slice::add_sat(a, b, out), |a, b, _| clamp(a + b));
                check(|a, b, _| sub_sat(a, b), |a, b, _, out| slice::sub_sat(a, b, out), |a, b, _| clamp(a - b));
            }

            $(#[test]
            fn $signed() {
                check(|a, b, _| min_relu(a, b), |a, b, _, out| slice::min_relu(a, b, out), |a, b, _| a.min(b).max(0));
                check(|a, b, _| max_relu(a, b), |a, b, _, out| slice::max_relu(a, b, out), |a, b, _| a.max(b).max(0));
                check(|a, b, c| min_relu(add(a, b), c), slice::add_min_relu, |a, b, c| wrap(a + b).min(c).max(0));
                check(|a, b, c| max_relu(add(a, b), c), slice::add_max_relu, |a, b, c| wrap(a + b).max(c).max(0));
            })?

            #[test]
            fn wider_results() {
                let [a, b, c] = inputs();
                let unsigned = |value: $int| i128::from(value) & ((1 << $int::BITS) - 1);
                let (sums, carries) = add_carry(a, b, c.map(|c| c & 1 == 1));
                let products = mul_add_wide(a, b, c.map(|c| <$int as Integer>::Wide::from(c) << $int::BITS));
                for i in 0..COUNT {
                    let sum = unsigned(a[i]) + unsigned(b[i]) + unsigned(c[i] & 1);
                    assert_eq!((sums[i], carries[i]), (sum as $int, sum >> $int::BITS == 1));
                    let product = i128::from(a[i]).wrapping_mul(b[i].into()).wrapping_add(i128::from(c[i]) << $int::BITS);
                    assert_eq!(products[i], product as <$int as Integer>::Wide);
                }
            }
        }
    )*};
}

suite! { u8; u16; u32; u64; i8, relu; i16, relu; i32, relu; i64, relu; }

#[test]
fn dot_products() {
    let mut rng = Rng::with_seed(2);
    macro_rules! check {
        ($($a:ident * $b:ident => $sum:ident),*) => {$(
            for _ in 0..1000 {
                let (a, b) = (unpack::<[$a; 4]>(rng.u32(..)), unpack::<[$b; 4]>(rng.u32(..)));
                let sum = $sum::MAX.wrapping_add(rng.i32(-99_999..99_999) as $sum);
                let exact = i64::from(sum) + (0..4).map(|i| i64::from(a[i]) * i64::from(b[i])).sum::<i64>();
                assert_eq!(dp4a(a, b, sum), exact as $sum);
                assert_eq!(dp4a_sat(a, b, sum), exact.clamp($sum::MIN.into(), $sum::MAX.into()) as $sum);
            }
        )*};
    }
    check!(u8 * u8 => u32, u8 * i8 => i32, i8 * u8 => i32, i8 * i8 => i32);
}

#[test]
fn any_slice_of_another_length_is_an_error_and_nothing_is_written() {
    for odd in 0..4 {
        let [a, b, c, mut out] = [0, 1, 2, 3].map(|index| vec![1i32; if index == odd { 4 } else { 5 }]);
        assert!(slice::add_max(&a, &b, &c, &mut out).is_err());
        assert!(out.iter().all(|&element| element == 1));
    }
    assert!(slice::hadd2(&[Half2::default()], &[], &mut [], Modifiers::NONE).is_err());
}

#[test]
fn constants_and_empty_vectors() {
    const RELU: Simd<i16, 2> = min_relu(add(Simd::new([-4, 8]), Simd::new([1, -3])), Simd::new([-2, 10]));
    const DOT: i32 = dp4a([1i8, 2, 3, 4], [5u8; 4], -1);
    const EMPTY: [u64; 0] = add_max([], [], []);
    assert_eq!((RELU.to_array(), DOT, EMPTY), ([0, 5], 49, []));
}
