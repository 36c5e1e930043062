//! Reading short decimal numbers eight bytes at a time, so that no branch depends on how many digits they have.

const EACH_BYTE: u64 = u64::MAX / 0xff;

/// What each hexadecimal digit is worth; 16 for any other byte.
pub(super) static DIGIT_VALUES: [u8; 256] = {
    let mut table = [16; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        if let Some(value) = (byte as char).to_digit(16) {
            table[byte as usize] = value as u8;
        }
        byte += 1;
    }
    table
};

/// The eight bytes from `at` on, the first lowest, with zeros past the end. A text of fewer than eight gives only zeros.
#[inline(always)]
pub(super) fn window(text: &[u8], at: usize) -> u64 {
    let start = at.min(text.len().wrapping_sub(8));
    let bytes = text.get(start..).and_then(|rest| rest.first_chunk()).map_or(0, |bytes| u64::from_le_bytes(*bytes));
    bytes.unbounded_shr(8 * (at - start) as u32)
}

/// The number that `window` starts with.
#[derive(Clone, Copy)]
pub(super) struct Digits {
    pub(super) value: u32,
    pub(super) count: usize,
    /// The window after the digits.
    pub(super) rest: u64,
}

impl Digits {
    /// Whether there is no zero in front, which makes a number in an expression octal.
    #[inline(always)]
    pub(super) fn is_decimal(self) -> bool {
        self.value >= [0, 10, 100, 1000][(self.count - 1) % 4]
    }
}

/// Reads one to four decimal digits, if no more follow.
#[inline(always)]
pub(super) fn digits(window: u64) -> Option<Digits> {
    let values = window ^ (u64::from(b'0') * EACH_BYTE);
    // A carry out of one byte can only spoil those after the first that is no digit.
    let others = (values.wrapping_add(0x76 * EACH_BYTE) | values) & (0x80 * EACH_BYTE);
    let bits = others.trailing_zeros() & !7;
    if !(8..=32).contains(&bits) {
        return None;
    }
    let aligned = (values as u32) << (32 - bits);
    let pairs = aligned.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff;
    Some(Digits { value: pairs.wrapping_mul(100 << 16 | 1) >> 16, count: bits as usize / 8, rest: window >> bits })
}

#[cfg(test)]
mod tests {
    use super::{digits, window};

    #[test]
    fn every_short_number_is_read_wherever_it_stands() {
        for number in 0..10_100 {
            for after in ["", ",", ":9", "/", "é"] {
                let text = format!("s_mov_b32 s{number}{after}");
                let read = digits(window(text.as_bytes(), 11)).map(|it| (it.value, it.count, it.rest as u8));
                let next = after.bytes().next().unwrap_or(0);
                assert_eq!(read, (number < 10_000).then_some((number, number.to_string().len(), next)));
            }
        }
        assert!(digits(window(b"s_mov_b32 vcc", 10)).is_none());
    }
}
