//! Little-endian numbers and records, read with their bounds checked.

use std::fmt::Display;

use crate::error::{Result, error};

/// The `size` bytes at `offset`, or an error that names them as `part`.
pub(crate) fn slice(bytes: &[u8], offset: u64, size: u64, part: impl Display) -> Result<&[u8]> {
    match offset.checked_add(size) {
        Some(end) if end <= bytes.len() as u64 => Ok(&bytes[offset as usize..end as usize]),
        _ => Err(error!("{part} is cut off: it takes {size} bytes at offset {offset}, but there are {}", bytes.len())),
    }
}

/// The number in up to eight bytes.
pub(crate) fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// The whole 32-bit words of `bytes`.
pub fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks::<4>().0.iter().map(|word| u32::from_le_bytes(*word))
}

/// The bytes of 32-bit words.
pub(crate) fn from_words(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// The bytes before the first NUL.
pub(crate) fn c_string(bytes: &[u8]) -> &[u8] {
    bytes.iter().position(|&byte| byte == 0).map_or(bytes, |end| &bytes[..end])
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Rounds up to a multiple of `align`, where 0 counts as 1. Nothing overflows.
pub(crate) fn round_up(value: u64, align: u64) -> u64 {
    value.checked_next_multiple_of(align.max(1)).unwrap_or(u64::MAX)
}

/// Reads from front to back.
pub(crate) struct Cursor<'a> {
    bytes: &'a [u8],
    pub position: u64,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    pub fn is_done(&self) -> bool {
        self.position >= self.bytes.len() as u64
    }

    pub fn take(&mut self, size: u64, part: impl Display) -> Result<&'a [u8]> {
        let taken = slice(self.bytes, self.position, size, part)?;
        self.position += size;
        Ok(taken)
    }

    pub fn words<const N: usize>(&mut self, part: impl Display) -> Result<[u32; N]> {
        let bytes = self.take(4 * N as u64, part)?;
        Ok(std::array::from_fn(|i| number(&bytes[4 * i..4 * i + 4]) as u32))
    }

    pub fn record<const N: usize>(&mut self, record: &Record<N>, wide: bool, part: impl Display) -> Result<[u64; N]> {
        Ok(record.unpack(wide, self.take(record.size(wide), part)?))
    }
}

/// A structure of numbers: each one's name, and its size in a 32-bit and in a 64-bit binary (0 if it is absent there).
pub(crate) struct Record<const N: usize>(pub [(&'static str, u8, u8); N]);

impl<const N: usize> Record<N> {
    /// Each field's name and size.
    pub fn fields(&self, wide: bool) -> [(&'static str, usize); N] {
        self.0.map(|(name, narrow_size, wide_size)| (name, usize::from(if wide { wide_size } else { narrow_size })))
    }

    pub fn size(&self, wide: bool) -> u64 {
        self.fields(wide).iter().map(|&(_, size)| size as u64).sum()
    }

    fn unpack(&self, wide: bool, mut bytes: &[u8]) -> [u64; N] {
        self.fields(wide).map(|(_, size)| {
            let field;
            (field, bytes) = bytes.split_at(size);
            number(field)
        })
    }

    /// The whole records of a table.
    pub fn table(&self, wide: bool, bytes: &[u8]) -> impl Iterator<Item = [u64; N]> {
        bytes.chunks_exact(self.size(wide) as usize).map(move |row| self.unpack(wide, row))
    }

    pub fn pack(&self, wide: bool, values: [u64; N], out: &mut Vec<u8>) {
        for ((_, size), value) in self.fields(wide).into_iter().zip(values) {
            out.extend(&value.to_le_bytes()[..size]);
        }
    }
}

/// A run of up to 64 bits in a block of bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BitField {
    first: usize,
    count: usize,
}

/// The `count` bits that start at bit `bit` of the number at byte `byte`.
pub(crate) const fn bits(byte: usize, bit: usize, count: usize) -> BitField {
    BitField { first: 8 * byte + bit, count }
}

impl BitField {
    /// Its offset and size in bytes, unless it takes part of one.
    pub fn bytes(self) -> Option<(u64, u64)> {
        (self.first | self.count).is_multiple_of(8).then_some((self.first as u64 / 8, self.count as u64 / 8))
    }

    pub fn get(self, block: &[u8]) -> u64 {
        let bit = |at: usize| u64::from(block[at / 8] >> (at % 8) & 1);
        (0..self.count).fold(0, |value, i| value | bit(self.first + i) << i)
    }

    /// Sets the field's bits that are 1 in `value`.
    pub fn merge(self, block: &mut [u8], value: u64) {
        for (i, at) in (self.first..self.first + self.count).enumerate() {
            block[at / 8] |= ((value >> i & 1) as u8) << (at % 8);
        }
    }
}
