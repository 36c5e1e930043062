//! Half-precision arithmetic to nearest even, a block at a time, through the host's singles.
//!
//! A product of halves is exact in a single. A sum, quotient or root may be rounded there first, because a single has
//! at least two bits more than twice a half's. Only a fused multiply-add needs care.

use crate::float::odd_sum_f32;
use crate::{F16, Level, Policy, Round};

/// The halves that the host converts at once. Blocks that are not a multiple of this are converted in software.
pub const BLOCK: usize = 16;

/// `a * b + c` for halves, as a single that rounds to the right half.
#[inline(always)]
pub fn fused([a, b, c]: [f32; 3]) -> f32 {
    odd_sum_f32(a * b, c, Round::NearestEven)
}

/// Applies `f` to each element of `K` operands, and rounds to nearest even, whatever the policy's direction.
#[inline(always)]
pub fn apply<const N: usize, const K: usize>(
    level: Level,
    policy: Policy,
    mut operands: [[F16; N]; K],
    f: impl Fn([f32; K]) -> f32,
) -> [F16; N] {
    let mut wide = [[0.0; N]; K];
    for k in 0..K {
        if policy.flush_inputs {
            for half in &mut operands[k] {
                *half = policy.input(*half);
            }
        }
        wide[k] = widen(level, &operands[k]);
    }
    let mut results = [0.0; N];
    for (i, result) in results.iter_mut().enumerate() {
        *result = f(column(&wide, i));
    }
    let mut results = narrow(level, &results);
    for (i, result) in results.iter_mut().enumerate() {
        *result = policy.output(*result, column(&operands, i));
    }
    results
}

/// The element at `index` of each row.
#[inline(always)]
pub fn column<T: Copy, const N: usize, const K: usize>(rows: &[[T; N]; K], index: usize) -> [T; K] {
    let mut column = [rows[0][index]; K];
    for k in 1..K {
        column[k] = rows[k][index];
    }
    column
}

/// [`F16::to_f32`] of each element.
#[inline(always)]
pub fn widen<const N: usize>(level: Level, halves: &[F16; N]) -> [f32; N] {
    let mut singles = [0.0; N];
    if level.has_avx2() && N.is_multiple_of(BLOCK) {
        #[cfg(target_arch = "x86_64")]
        for block in 0..N / BLOCK {
            singles.as_chunks_mut().0[block] = x86::widen(level, halves.as_chunks().0[block]);
        }
    } else {
        for i in 0..N {
            singles[i] = halves[i].to_f32();
        }
    }
    singles
}

/// [`F16::from_f32`] of each element, to nearest even.
#[inline(always)]
pub fn narrow<const N: usize>(level: Level, singles: &[f32; N]) -> [F16; N] {
    let mut halves = [F16(0); N];
    if level.has_avx2() && N.is_multiple_of(BLOCK) {
        #[cfg(target_arch = "x86_64")]
        for block in 0..N / BLOCK {
            halves.as_chunks_mut().0[block] = x86::narrow(level, singles.as_chunks().0[block]);
        }
    } else {
        for i in 0..N {
            halves[i] = F16::from_f32(singles[i], Round::NearestEven);
        }
    }
    halves
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod x86 {
    use core::arch::x86_64::*;

    use bytemuck::cast;

    use super::{BLOCK, F16, Level};

    #[inline(always)]
    pub fn widen(level: Level, halves: [F16; BLOCK]) -> [f32; BLOCK] {
        assert!(level.has_avx2());
        // SAFETY: the level proves that the host has F16C, and AVX-512 where that is used.
        unsafe {
            if level.has_avx512() {
                cast(_mm512_cvtph_ps(cast(halves)))
            } else {
                let [low, high]: [__m128i; 2] = cast(halves);
                cast([_mm256_cvtph_ps(low), _mm256_cvtph_ps(high)])
            }
        }
    }

    #[inline(always)]
    pub fn narrow(level: Level, singles: [f32; BLOCK]) -> [F16; BLOCK] {
        const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT;
        assert!(level.has_avx2());
        // SAFETY: the level proves that the host has F16C, and AVX-512 where that is used.
        unsafe {
            if level.has_avx512() {
                cast(_mm512_cvtps_ph::<NEAREST>(cast(singles)))
            } else {
                let [low, high]: [__m256; 2] = cast(singles);
                cast([_mm256_cvtps_ph::<NEAREST>(low), _mm256_cvtps_ph::<NEAREST>(high)])
            }
        }
    }
}
