//! A buffer for text that is made of many short pieces.
//!
//! A piece is stored at a fixed size and then cut to its length, so that no branch depends on how many digits a number has.

use std::fmt;

/// Up to three digits for each number below 256, and then how many they are.
static SMALL_NUMBERS: [[u8; 4]; 256] = {
    let mut table = [[0; 4]; 256];
    let mut number = 0;
    while number < table.len() {
        let [hundreds, tens, ones] = [(number / 100) as u8, (number / 10 % 10) as u8, (number % 10) as u8];
        table[number] = match number {
            0..10 => [b'0' + ones, 0, 0, 1],
            10..100 => [b'0' + tens, b'0' + ones, 0, 2],
            _ => [b'0' + hundreds, b'0' + tens, b'0' + ones, 3],
        };
        number += 1;
    }
    table
};

const EACH_BYTE: u64 = u64::MAX / 0xff;

/// The eight hexadecimal digits of `number`, the first in the highest byte.
#[inline(always)]
fn hex_digits(number: u32) -> u64 {
    let halves = (u64::from(number) << 16 | u64::from(number)) & 0x0000_ffff_0000_ffff;
    let bytes = (halves << 8 | halves) & 0x00ff_00ff_00ff_00ff;
    let digits = (bytes << 4 | bytes) & (0x0f * EACH_BYTE);
    let letters = (digits + 6 * EACH_BYTE) >> 4 & EACH_BYTE;
    digits + u64::from(b'0') * EACH_BYTE + u64::from(b'a' - b'0' - 10) * letters
}

#[derive(Debug, Default)]
pub(crate) struct Text(Vec<u8>);

impl Text {
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn as_str(&self) -> &str {
        str::from_utf8(&self.0).expect("only whole strings are appended")
    }

    #[inline(always)]
    pub(crate) fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
    }

    /// Appends the first `len` of `bytes`.
    #[inline(always)]
    fn push_start<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        let end = self.len() + len;
        self.0.extend_from_slice(&bytes);
        self.truncate(end);
    }

    /// Appends up to 16 spaces.
    #[inline(always)]
    pub(crate) fn spaces(&mut self, count: usize) {
        self.push_start([b' '; 16], count);
    }

    #[inline(always)]
    pub(crate) fn small(&mut self, number: u8) {
        let digits = SMALL_NUMBERS[usize::from(number)];
        self.push_start(digits, digits[3].into());
    }

    #[inline]
    pub(crate) fn decimal(&mut self, number: i32) {
        self.push_start([b'-'], usize::from(number < 0));
        match number.unsigned_abs() {
            size @ ..10_000 => {
                let digits = u32::from_le_bytes([1000, 100, 10, 1].map(|unit| (size / unit % 10) as u8));
                let zeros = (digits | 1 << 24).trailing_zeros() / 8;
                self.push_start(((digits | 0x3030_3030) >> (8 * zeros)).to_le_bytes(), 4 - zeros as usize);
            }
            size => self.push(&size.to_string()),
        }
    }

    /// Appends `0x` and as few digits as `number` needs.
    #[inline]
    pub(crate) fn hex(&mut self, number: u32) {
        let zeros = (number | 1).leading_zeros() / 4;
        self.push("0x");
        self.push_start((hex_digits(number) << (8 * zeros)).to_be_bytes(), 8 - zeros as usize);
    }

    /// Appends the last `count` hexadecimal digits of `number`: one to eight.
    #[inline(always)]
    pub(crate) fn hex_digits(&mut self, number: u32, count: usize) {
        self.push_start((hex_digits(number) << (8 * (8 - count))).to_be_bytes(), count);
    }

    /// Lets `write!` append with no result to check.
    pub(crate) fn write_fmt(&mut self, arguments: fmt::Arguments) {
        fmt::write(self, arguments).expect("a buffer takes any text");
    }
}

impl fmt::Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Text;

    #[test]
    fn numbers_are_written_as_the_standard_library_writes_them() {
        let edges = (0..32).flat_map(|bit| [1 << bit, (1i32 << bit).wrapping_sub(1)]);
        for number in (-10_100..10_100).chain(edges) {
            let (mut text, bits) = (Text::default(), number.cast_unsigned());
            text.small(bits as u8);
            text.spaces(2);
            text.decimal(number);
            text.hex(bits);
            text.hex_digits(bits, 4);
            assert_eq!(text.as_str(), format!("{}  {number}{bits:#x}{:04x}", bits as u8, bits as u16));
        }
    }
}
