//! Registers as the instruction set names them, and how their contents are shown.

use lanesmith_engine::WaveView;
use lanesmith_ir::{Binding, Location, Reg};
use lanesmith_values::{Format, Scalar, hex};

/// It may span several of the engine's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Register {
    pub name: String,
    binding: Binding,
}

/// What a wave holds, now or at some earlier time.
pub trait Contents {
    fn word(&self, reg: Reg, lane: u32) -> u32;
    fn mask(&self) -> u64;
}

/// A wave with its mask, which an instruction may just have replaced.
impl Contents for (&WaveView<'_>, u64) {
    fn word(&self, reg: Reg, lane: u32) -> u32 {
        self.0.register(reg, lane)
    }

    fn mask(&self) -> u64 {
        self.1
    }
}

impl Register {
    /// What `name` means to the instruction at `at`, if the kernel has such a register.
    pub fn named(name: &str, at: Location, wave: &WaveView) -> Option<Self> {
        let register = Self { name: name.to_owned(), binding: wave.program().binding_at(name, at)? };
        let exists = |reg| match reg {
            Reg::Vector(number) => number < wave.machine().vector_registers,
            Reg::Scalar(number) => number < wave.machine().scalar_registers,
        };
        let is_there = register.parts().all(exists);
        is_there.then_some(register)
    }

    /// The register that `reg` is, or is a part of: `vcc` for `vcc_lo`, and `%v` for `%v.x`.
    pub fn around(reg: Reg, wave: &WaveView) -> Option<Self> {
        let name = wave.register_name(reg)?;
        let whole = name.rfind(['.', '[', '_']).map(|end| &name[..end]);
        let mut candidates = whole.into_iter().chain([&*name]).filter_map(|it| Self::named(it, wave.location(), wave));
        candidates.find(|register| register.parts().any(|part| part == reg))
    }

    /// The engine's registers that hold it.
    pub fn parts(&self) -> impl Iterator<Item = Reg> {
        let (pieces, flag) = match &self.binding {
            Binding::Bits(pieces) => (&pieces[..], None),
            Binding::Flag(reg) => (&[][..], Some(*reg)),
            Binding::Mask { .. } | Binding::Constant(_) => (&[][..], None),
        };
        pieces.iter().map(|&(reg, _)| reg).chain(flag)
    }

    pub fn is_flag(&self) -> bool {
        matches!(self.binding, Binding::Flag(_))
    }

    pub fn is_mask(&self) -> bool {
        matches!(self.binding, Binding::Mask { .. })
    }

    /// Whether the wave has one for all its lanes.
    pub fn is_uniform(&self) -> bool {
        self.parts().all(|reg| matches!(reg, Reg::Scalar(_)))
    }

    pub fn bytes(&self) -> usize {
        match &self.binding {
            Binding::Bits(pieces) => pieces.iter().map(|&(_, bits)| bits.div_ceil(8) as usize).sum(),
            Binding::Flag(_) => 1,
            Binding::Mask { bits, .. } => *bits as usize / 8,
            Binding::Constant(_) => 4,
        }
    }

    /// One lane's value, in little-endian order.
    pub fn read(&self, wave: &impl Contents, lane: u32) -> Vec<u8> {
        let piece =
            |&(reg, bits): &(Reg, u32)| wave.word(reg, lane).to_le_bytes().into_iter().take(bits.div_ceil(8) as usize);
        match &self.binding {
            Binding::Bits(pieces) => pieces.iter().flat_map(piece).collect(),
            Binding::Flag(reg) => vec![u8::from(wave.word(*reg, lane) != 0)],
            Binding::Mask { first, .. } => (wave.mask() >> first).to_le_bytes()[..self.bytes()].to_vec(),
            Binding::Constant(word) => word.to_le_bytes().to_vec(),
        }
    }

    /// Such as `0x44803e00  f16x2(1.5, 4.5)`.
    pub fn show(&self, value: &[u8], format: Option<Format>) -> String {
        if self.is_flag() { value[0].to_string() } else { show(value, format) }
    }
}

/// The bits, and then the elements if there is a format.
pub fn show(value: &[u8], format: Option<Format>) -> String {
    match format {
        Some(format) => format!("{}  {}", hex(value), widened(format, value).show(value)),
        None => hex(value),
    }
}

/// As many elements as there is room for in `bytes` bytes, if they fill it.
pub fn filling(scalar: Scalar, bytes: usize) -> Option<Format> {
    let count = u8::try_from(bytes / scalar.bytes()).ok().filter(|_| bytes.is_multiple_of(scalar.bytes()))?;
    Some(Format { scalar, count })
}

/// An operation's format, for a register that may be narrower than a word or be a vector of such values.
pub fn fitted(format: Format, bytes: usize) -> Option<Format> {
    if bytes == 4 && format.bytes() <= 4 { Some(format) } else { filling(format.scalar, bytes) }
}

/// An `f16` may lie in either half of its register, so bits beyond a format are never hidden.
pub fn widened(format: Format, value: &[u8]) -> Format {
    let has_more = value.iter().skip(format.bytes()).any(|&byte| byte != 0);
    filling(format.scalar, value.len()).filter(|_| has_more).unwrap_or(format)
}

#[cfg(test)]
mod tests {
    use super::{fitted, show};

    #[test]
    fn a_format_fits_its_register() {
        let shown = |name: &str, value: &[u8]| show(value, fitted(name.parse().unwrap(), value.len()));
        assert_eq!(shown("f16", &[0, 0x3c, 0, 0]), "0x00003c00  f16(1.0)");
        assert_eq!(shown("f16", &[0, 0, 0, 0x3c]), "0x3c000000  f16x2(0.0, 1.0)");
        assert_eq!(shown("i16x2", &[0xff, 0xff]), "0xffff  i16(-1)");
        assert_eq!(shown("u32", &[1, 0, 0, 0, 2, 0, 0, 0]), "0x0000000200000001  u32x2(1, 2)");
        assert_eq!(shown("f64", &[1, 0, 0, 0]), "0x00000001");
    }
}
