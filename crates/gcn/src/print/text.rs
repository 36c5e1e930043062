//! A buffer for text that is made of many short pieces.
//!
//! A piece is stored at a fixed size and then cut to its length, so that no branch depends on how many digits a number has.

use std::fmt;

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

/// Up to `N` bytes of text.
#[derive(Clone, Copy)]
pub(crate) struct Piece<const N: usize> {
    bytes: [u8; N],
    len: u8,
}

impl<const N: usize> Piece<N> {
    pub(crate) const EMPTY: Self = Self { bytes: [0; N], len: 0 };

    #[inline(always)]
    pub(crate) fn new(text: &[u8]) -> Self {
        let mut bytes = [0; N];
        bytes[..text.len()].copy_from_slice(text);
        Self { bytes, len: text.len() as u8 }
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }
}

impl Piece<8> {
    /// The last `count` hexadecimal digits of `number`: one to eight.
    #[inline(always)]
    pub(crate) fn hex_digits(number: u32, count: u32) -> Self {
        Self { bytes: (hex_digits(number) << (8 * (8 - count))).to_be_bytes(), len: count as u8 }
    }

    /// A number of up to seven digits, which no field of an instruction outgrows.
    #[inline(always)]
    pub(crate) fn decimal(number: i32) -> Self {
        let size = u64::from(number.unsigned_abs());
        // Each step splits every group of digits in two, dividing by multiplication.
        let fours = (size / 10_000) | ((size % 10_000) << 32);
        let high = (fours * 10_486) >> 20 & 0x0000_007f_0000_007f;
        let pairs = high | (fours - 100 * high) << 16;
        let tens = (pairs * 103) >> 10 & 0x000f_000f_000f_000f;
        let digits = tens | (pairs - 10 * tens) << 8;
        let zeros = (digits | 1 << 56).trailing_zeros() / 8;
        let text = (digits | (u64::from(b'0') * EACH_BYTE)) >> (8 * zeros);
        let text = if number < 0 { text << 8 | u64::from(b'-') } else { text };
        Self { bytes: text.to_le_bytes(), len: 8 - zeros as u8 + u8::from(number < 0) }
    }
}

impl Piece<10> {
    /// `0x` and as few digits as `number` needs.
    #[inline(always)]
    pub(crate) fn hex(number: u32) -> Self {
        let (digits, mut bytes) = (Piece::hex_digits(number, 8 - (number | 1).leading_zeros() / 4), *b"0x00000000");
        bytes[2..].copy_from_slice(&digits.bytes);
        Self { bytes, len: 2 + digits.len }
    }
}

const LINE_ROOM: usize = u8::MAX as usize + 32;

/// Room for a line of up to 255 bytes, in which no piece needs a check of its bounds.
pub(crate) struct Line<'a> {
    bytes: &'a mut [u8; LINE_ROOM],
    len: u8,
}

impl Line<'_> {
    #[inline(always)]
    pub(crate) fn push<const N: usize>(&mut self, piece: &Piece<N>) {
        self.bytes[self.len.into()..][..N].copy_from_slice(&piece.bytes);
        self.len += piece.len;
    }

    #[inline(always)]
    pub(crate) fn push_str(&mut self, text: &str) {
        self.bytes[self.len.into()..][..text.len()].copy_from_slice(text.as_bytes());
        self.len += text.len() as u8;
    }
}

#[derive(Debug, Default)]
pub(crate) struct Text {
    /// The text, and then room for more.
    bytes: Vec<u8>,
    len: usize,
}

impl Text {
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn as_str(&self) -> &str {
        simdutf8::basic::from_utf8(&self.bytes[..self.len]).expect("only whole strings are appended")
    }

    #[inline(always)]
    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline(always)]
    fn room(&mut self, size: usize) -> &mut [u8] {
        if self.bytes.len() < self.len + size {
            self.grow(size);
        }
        &mut self.bytes[self.len..][..size]
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        self.bytes.resize(self.len + size + 512, 0);
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, text: &str) {
        self.room(text.len()).copy_from_slice(text.as_bytes());
        self.len += text.len();
    }

    #[inline(always)]
    fn piece<const N: usize>(&mut self, piece: Piece<N>) {
        self.room(N).copy_from_slice(&piece.bytes);
        self.len += usize::from(piece.len);
    }

    /// Appends what `write` writes, unless it gives up.
    #[inline(always)]
    pub(crate) fn line<T>(&mut self, write: impl FnOnce(&mut Line) -> Option<T>) -> Option<T> {
        let mut line = Line { bytes: self.room(LINE_ROOM).first_chunk_mut()?, len: 0 };
        let result = write(&mut line)?;
        self.len += usize::from(line.len);
        Some(result)
    }

    /// Appends line after line, until `write` gives up, there are `size` bytes, or the buffer would have to grow again.
    #[inline(always)]
    pub(crate) fn lines(&mut self, size: usize, mut write: impl FnMut(&mut Line) -> Option<()>) {
        self.room(LINE_ROOM);
        let (end, mut len) = (self.bytes.len().min(size + LINE_ROOM), self.len);
        while let Some(bytes) = self.bytes[..end].get_mut(len..).and_then(|rest| rest.first_chunk_mut()) {
            let mut line = Line { bytes, len: 0 };
            if write(&mut line).is_none() {
                break;
            }
            len += usize::from(line.len);
        }
        self.len = len;
    }

    /// Appends up to 16 spaces.
    pub(crate) fn spaces(&mut self, count: usize) {
        self.piece(Piece { bytes: [b' '; 16], len: count as u8 });
    }

    pub(crate) fn decimal(&mut self, number: impl Into<i32>) {
        self.piece(Piece::decimal(number.into()));
    }

    pub(crate) fn hex(&mut self, number: u32) {
        self.piece(Piece::hex(number));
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
        for number in (-10_100..10_100_i32).chain((-9_999_999..10_000_000).step_by(997)) {
            let mut text = Text::default();
            text.decimal(number);
            text.spaces(2);
            text.hex(number.cast_unsigned());
            assert_eq!(text.as_str(), format!("{number}  {number:#x}"));
        }
    }
}
