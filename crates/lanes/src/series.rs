//! The terms of the series behind the functions that hardware approximates.

/// `(e^x - 1) / x`, in powers of `x`, for a magnitude up to `ln(2) / 2`.
pub const EXPONENTIAL: [f64; 13] = reciprocal_factorials(1);
/// `sin(x) / x`, in powers of `-x^2`, for a magnitude up to `pi / 2`.
pub const SINE: [f64; 11] = reciprocal_factorials(2);
/// `atanh(x) / x`, in powers of `x^2`, for a magnitude up to 0.172.
pub const ATANH: [f64; 11] = {
    let mut terms = [0.0; 11];
    let mut i = 0;
    while i < terms.len() {
        terms[i] = 1.0 / (2 * i + 1) as f64;
        i += 1;
    }
    terms
};

/// `1 / n!` for `n` = 1, `1 + step`, and so on.
const fn reciprocal_factorials<const N: usize>(step: usize) -> [f64; N] {
    let (mut terms, mut factorial, mut n) = ([0.0; N], 1.0, 0);
    while n < N * step {
        factorial *= (n + 1) as f64;
        if n % step == 0 {
            terms[n / step] = 1.0 / factorial;
        }
        n += 1;
    }
    terms
}
