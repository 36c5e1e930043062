//! Register shapes, instruction types and address spaces.

use std::fmt;

use lanesmith_ir::{Float, Int, Type};

/// What a register holds: `count` elements of `bits` bits, packed into words from the low end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub bits: u32,
    pub count: u32,
}

impl Shape {
    pub const PREDICATE: Self = Self::scalar(1);

    pub const fn scalar(bits: u32) -> Self {
        Self { bits, count: 1 }
    }

    /// Reads a register type such as `.32b` or `.v4.8b`.
    pub fn parse(text: &str) -> Option<Self> {
        let (count, element) = match text.strip_prefix(".v") {
            Some(vector) => vector.split_once('.').map(|(count, element)| (Some(count), element))?,
            None => (None, text.strip_prefix('.')?),
        };
        let bits = element.strip_suffix('b')?;
        match (count, bits) {
            (None, "8" | "16" | "32" | "64" | "128")
            | (Some("2" | "3" | "4"), "8" | "16" | "32" | "64")
            | (Some("5" | "6" | "7" | "8" | "16" | "32" | "64"), "32") => {
                Some(Self { bits: bits.parse().ok()?, count: count.unwrap_or("1").parse().ok()? })
            }
            _ => None,
        }
    }

    pub const fn total_bits(self) -> u32 {
        self.bits * self.count
    }

    pub const fn words(self) -> u32 {
        self.total_bits().div_ceil(32)
    }

    /// The bytes to which an access of this shape is aligned: an element's from 32 bits up, and the whole below that.
    pub const fn alignment(self) -> u32 {
        if self.bits >= 32 { self.bits / 8 } else { self.total_bits() / 8 }
    }

    /// "a `.32b` register".
    pub fn described(self) -> String {
        if self == Self::PREDICATE { "a predicate".to_owned() } else { format!("a `{self}` register") }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.count > 1 {
            write!(f, ".v{}", self.count)?;
        }
        write!(f, ".{}b", self.bits)
    }
}

/// How an instruction reads the bits of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// The opcode decides.
    Bits,
    Signed,
    Unsigned,
    Float(Float),
}

/// The type that a qualifier such as `.32b`, `.s8` or `.hfx2` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataType {
    pub shape: Shape,
    pub class: Class,
}

impl DataType {
    pub const fn bits(bits: u32) -> Self {
        Self { shape: Shape::scalar(bits), class: Class::Bits }
    }

    pub const fn float(format: Float) -> Self {
        let (bits, count) = match format {
            Float::F16 | Float::Bf16 => (16, 1),
            Float::F16x2 | Float::Bf16x2 => (16, 2),
            Float::F32 => (32, 1),
            Float::F64 => (64, 1),
        };
        Self { shape: Shape { bits, count }, class: Class::Float(format) }
    }

    /// Reads a qualifier, without its dot.
    pub fn parse(name: &str) -> Option<Self> {
        let (class, digits) = match name.as_bytes() {
            b"hf" => return Some(Self::float(Float::F16)),
            b"hfx2" => return Some(Self::float(Float::F16x2)),
            b"bf" => return Some(Self::float(Float::Bf16)),
            b"bfx2" => return Some(Self::float(Float::Bf16x2)),
            b"f" => return Some(Self::float(Float::F32)),
            b"df" => return Some(Self::float(Float::F64)),
            [b's', ..] => (Class::Signed, &name[1..]),
            [b'u', ..] => (Class::Unsigned, &name[1..]),
            _ => (Class::Bits, name),
        };
        let (bits, rest) = digits.split_at(digits.bytes().take_while(u8::is_ascii_digit).count());
        let rest = if class == Class::Bits { rest.strip_prefix('b')? } else { rest };
        let count = if rest.is_empty() { 1 } else { rest.strip_prefix('x')?.parse().ok()? };
        Some(Self { shape: Shape { bits: bits.parse().ok()?, count }, class })
    }

    pub fn format(self) -> Option<Float> {
        if let Class::Float(format) = self.class { Some(format) } else { None }
    }

    /// The engine's integer type. A narrow scalar is the low element of a packed type.
    pub fn int(self, signed: bool) -> Int {
        let (signed_type, unsigned_type) = match self.shape.bits {
            8 => (Int::S8x4, Int::U8x4),
            16 => (Int::S16x2, Int::U16x2),
            32 => (Int::S32, Int::U32),
            _ => (Int::S64, Int::U64),
        };
        if signed { signed_type } else { unsigned_type }
    }

    /// How `eval` shows a value of this type, where `signed` is what the opcode says of plain bits.
    pub fn shown_as(self, signed: Option<bool>) -> Option<Type> {
        match self.class {
            _ if self.shape == Shape::PREDICATE => Some(Type::Bool),
            Class::Float(format) => Some(Type::Float(format)),
            Class::Bits => signed.map(|signed| Type::Int(self.int(signed))),
            class => Some(Type::Int(self.int(class == Class::Signed))),
        }
    }
}

/// The format of one element of `format`.
pub fn element_format(format: Float) -> Float {
    match format {
        Float::F16x2 => Float::F16,
        Float::Bf16x2 => Float::Bf16,
        scalar => scalar,
    }
}

/// An address space of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Const,
    Shared,
    Private,
    Generic,
}

impl Space {
    /// Reads a name, without its dot.
    pub fn parse(name: &str) -> Option<Self> {
        let all = [Self::Global, Self::Const, Self::Shared, Self::Private, Self::Generic];
        all.into_iter().find(|space| space.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Const => "const",
            Self::Shared => "shared",
            Self::Private => "private",
            Self::Generic => "generic",
        }
    }

    pub fn address_bits(self) -> u32 {
        if matches!(self, Self::Shared | Self::Private) { 32 } else { 64 }
    }
}

/// A word with its low `bits` bits set, for `bits` from 1 up.
pub fn low_mask(bits: u32) -> u32 {
    !0 >> 32_u32.saturating_sub(bits)
}
