//! The formats of GCN's typed buffers. The first operand of each operation is the last word of a buffer's descriptor.

use crate::{F16, F32, Format, Int, MAX_OUTPUTS, Policy, Round, Special, Type, float};

const WORD: Type = Type::Int(Int::U32);

const UNIFIED: u32 = 1;
const HALVES: u32 = 2;

/// `unified`: the format is one number, as from GCN 1.5. `halves`: the registers' components have 16 bits.
pub fn parameter(unified: bool, halves: bool) -> u32 {
    u32::from(unified) * UNIFIED + u32::from(halves) * HALVES
}

/// The bytes in an element, or zero if the format is not valid.
pub static SIZE: Special = Special {
    name: "gcn.format_size",
    inputs: &[WORD],
    outputs: &[WORD],
    approximate: false,
    eval: |parameter, words| {
        [Element::new(parameter, words[0]).map_or(0, |it| it.widths.iter().sum::<u32>() / 8), 0, 0, 0]
    },
};

/// From the words of an element to four components.
pub static DECODE: Special = Special {
    name: "gcn.format_decode",
    inputs: &[WORD; 5],
    outputs: &[WORD; 4],
    approximate: false,
    eval: |parameter, words| Element::new(parameter, words[0]).map_or([0; 4], |it| it.decode(&words[1..5])),
};

/// From four components to the words of an element.
pub static ENCODE: Special = Special {
    name: "gcn.format_encode",
    inputs: &[WORD; 5],
    outputs: &[WORD; 4],
    approximate: false,
    eval: |parameter, words| Element::new(parameter, words[0]).map_or([0; 4], |it| it.encode(&words[1..5])),
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Number {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    /// Both ends of the range are used, so zero has no code.
    SnormOpenGl,
    Float,
}

use Number::*;

const NUMBERS: [Number; 8] = [Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, SnormOpenGl, Float];

/// The widths of the components of data formats 1 to 14, from the lowest bit.
const WIDTHS: [&[u32]; 14] = [
    &[8],
    &[16],
    &[8, 8],
    &[32],
    &[16, 16],
    &[11, 11, 10],
    &[10, 11, 11],
    &[2, 10, 10, 10],
    &[10, 10, 10, 2],
    &[8; 4],
    &[32; 2],
    &[16; 4],
    &[32; 3],
    &[32; 4],
];

/// Whether the components are as wide as some float: 10, 11, 16 or 32 bits.
fn holds_floats(widths: &[u32]) -> bool {
    widths.iter().all(|&width| width >= 10)
}

struct Element {
    widths: &'static [u32],
    number: Number,
    /// Three bits for each register: zero (0), one (1), or a component (4 to 7).
    selection: u32,
    halves: bool,
}

impl Element {
    fn new(parameter: u32, flags: u32) -> Option<Self> {
        let (widths, number) = if parameter & UNIFIED == 0 {
            (*WIDTHS.get((flags as usize >> 15 & 15).checked_sub(1)?)?, NUMBERS[flags as usize >> 12 & 7])
        } else {
            // The unified numbers count through the pairs that exist.
            let pairs = WIDTHS.into_iter().flat_map(|widths| NUMBERS.map(|number| (widths, number)));
            let mut existing = pairs.filter(|&(widths, number)| match number {
                Uint | Sint => true,
                Float => holds_floats(widths),
                SnormOpenGl => false,
                _ => widths[0] < 32,
            });
            existing.nth((flags as usize >> 12 & 127).checked_sub(1)?)?
        };
        let element = Self { widths, number, selection: flags, halves: parameter & HALVES != 0 };
        (number != Float || holds_floats(widths)).then_some(element)
    }

    fn is_integer(&self) -> bool {
        matches!(self.number, Uint | Sint)
    }

    fn selected(&self, register: usize) -> usize {
        self.selection as usize >> (3 * register) & 7
    }

    /// The first bit and the width of a component.
    fn field(&self, component: usize) -> Option<(u32, u32)> {
        let width = *self.widths.get(component)?;
        Some((self.widths[..component].iter().sum(), width))
    }

    fn decode(&self, words: &[u32]) -> [u32; MAX_OUTPUTS] {
        let one = if self.is_integer() { 1 } else { F32::ONE.to_bits() };
        std::array::from_fn(|register| {
            let selected = self.selected(register);
            let value = match selected.checked_sub(4).and_then(|component| self.field(component)) {
                Some((first, width)) => self.expand(words[first as usize / 32] >> (first % 32), width),
                // A missing alpha is one.
                None if matches!(selected, 1 | 7) => one,
                None => 0,
            };
            match self.halves {
                true if self.is_integer() => value & 0xffff,
                true => float::convert::<F32, F16>(F32::from_bits(value), Policy::default()).to_bits().into(),
                false => value,
            }
        })
    }

    fn encode(&self, registers: &[u32]) -> [u32; MAX_OUTPUTS] {
        let mut words = [0; MAX_OUTPUTS];
        for (register, &value) in registers.iter().enumerate() {
            let Some((first, width)) = self.selected(register).checked_sub(4).and_then(|it| self.field(it)) else {
                continue;
            };
            let value = match self.number {
                _ if !self.halves => value,
                Uint => value & 0xffff,
                Sint => value as i16 as u32,
                _ => float::convert::<F16, F32>(F16::from_bits(value as u16), Policy::default()).to_bits(),
            };
            let (word, mask) = (&mut words[first as usize / 32], u32::MAX >> (32 - width));
            *word = *word & !(mask << (first % 32)) | (self.narrow(value, width) & mask) << (first % 32);
        }
        words
    }

    /// From the low `width` bits to a word.
    fn expand(&self, bits: u32, width: u32) -> u32 {
        let largest = u32::MAX >> (32 - width);
        let (unsigned, signed) = (bits & largest, (bits << (32 - width)) as i32 >> (32 - width));
        let value = match self.number {
            Uint => return unsigned,
            Sint => return signed as u32,
            Float if width == 32 => return bits,
            Float => {
                // A float of 10 or 11 bits is a half with no sign and a shorter fraction.
                let half = F16::from_bits((unsigned << 15u32.saturating_sub(width)) as u16);
                return float::convert::<F16, F32>(half, Policy::default()).to_bits();
            }
            Unorm => f64::from(unsigned) / f64::from(largest),
            Snorm => (f64::from(signed) / f64::from(largest / 2)).max(-1.0),
            SnormOpenGl => (2.0 * f64::from(signed) + 1.0) / f64::from(largest),
            Uscaled => unsigned.into(),
            Sscaled => signed.into(),
        };
        (value as f32).to_bits()
    }

    /// From a word to `width` bits, saturating. A NaN gives the integer zero.
    fn narrow(&self, word: u32, width: u32) -> u32 {
        let largest = i64::from(u32::MAX >> (32 - width));
        let half = largest / 2;
        let value = f64::from(f32::from_bits(word));
        let nearest = |value: f64| value.round_ties_even() as i64;
        let to_half = |round| {
            u32::from(float::convert::<F32, F16>(F32::from_bits(word), Policy { round, ..Policy::default() }).to_bits())
        };
        (match self.number {
            Float if width == 32 => return word,
            Float if width == 16 => return to_half(Round::NearestEven),
            Float if value <= 0.0 => 0,
            Float => return to_half(Round::TowardZero) >> (15 - width),
            Uint => i64::from(word).min(largest),
            Sint => i64::from(word as i32).clamp(!half, half),
            Unorm => nearest(value * largest as f64).clamp(0, largest),
            Snorm => nearest(value * half as f64).clamp(-half, half),
            SnormOpenGl => nearest((value * largest as f64 - 1.0) / 2.0).clamp(!half, half),
            Uscaled => nearest(value).clamp(0, largest),
            Sscaled => nearest(value).clamp(!half, half),
        }) as u32
    }
}
