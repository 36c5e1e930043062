//! The legal forms of the instructions. One table drives parsing, validation, error messages and lifting.

mod mnemonic;
mod restrictions;
mod table;
#[cfg(test)]
mod tests;

use std::fmt;

pub use mnemonic::{Mnemonic, legal_forms};
use table::FORMS;

use crate::lift::Lifter;
use crate::types::{DataType, Shape};

/// One syntax line of the specification, or several that differ only in their types.
pub struct Form {
    pub opcode: &'static str,
    /// The qualifiers, in order.
    pub slots: &'static [Slot],
    pub operands: &'static [Role],
    pub restrictions: &'static [Restriction],
    pub lift: fn(&Lifter),
}

/// What a qualifier says. The names are the specification's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Type,
    To,
    From,
    Vec,
    /// Which of the opcode's operations: `.op`, `.cop`, `.dir`, `.output`, `.signedness`.
    Op,
    /// An element's index, or a truth table.
    Number,
    /// A qualifier that only tells forms apart.
    Fixed,
    Rndmode,
    Ftz,
    Dsat,
    Nanp,
    Fast,
    Sg,
    Ci,
    Co,
    Cond,
    Addrspace,
    Memorder,
    Memscope,
    Cache,
}

/// A place for a qualifier.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub field: Field,
    pub values: Values,
    pub optional: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Values {
    /// With spaces between them, and without their first dots.
    Names(&'static str),
    /// 0 to 63.
    Index,
    /// 0x01 to 0xfe.
    TruthTable,
}

/// What may stand as an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A register that is written.
    Dst(Of),
    /// A register that may keep some or all of its contents.
    Update(Of),
    /// A register, or an immediate if the type is a scalar.
    Src(Of),
    Reg(Of),
    /// A predicate, which `!` may negate.
    Condition,
    Address,
    ParamAddress,
    /// The source of `addrof`.
    Addressable,
    /// The source of `addrcast`: a variable in the space `.from`, or a register with an address in it.
    Pointer,
    Label,
    /// The register for a call's result, or `void`.
    Receiver,
    Callee,
    /// A value of the function's return type.
    Returned,
}

/// Where an operand's type comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Of {
    Type,
    To,
    From,
    /// Twice as wide as `.type`.
    Double,
    /// `.vec` elements of `.type`.
    Vector,
    /// As `Vector`, but a scalar may not be an element of a vector.
    Piece,
    /// A vector of words, long enough for the piece at `.index`.
    Container,
    /// Any elements that together are as wide as `.type`.
    Span,
    /// An address in the space `.to`.
    ToAddress,
    Bits(u32),
    Pred,
}

/// A rule about qualifiers that the syntax line does not show.
#[derive(Debug)]
pub struct Restriction {
    /// The rule binds only if this qualifier is given, and blames it.
    pub field: Field,
    pub holds: fn(&Mnemonic) -> bool,
    /// What follows the qualifier's name in the message.
    pub otherwise: &'static str,
}

impl Of {
    /// The type, under `mnemonic`'s qualifiers. For a container it is that of an element.
    pub fn resolve(self, mnemonic: &Mnemonic) -> DataType {
        match self {
            Self::Type | Self::Span | Self::Container => mnemonic.data_type(Field::Type),
            Self::To => mnemonic.data_type(Field::To),
            Self::From => mnemonic.data_type(Field::From),
            Self::Double => match mnemonic.data_type(Field::Type) {
                half if half.format().is_some() => DataType::float(lanesmith_ir::Float::F32),
                half => DataType::bits(half.shape.bits * 2),
            },
            Self::Vector | Self::Piece => {
                let element = mnemonic.data_type(Field::Type);
                DataType { shape: Shape { count: mnemonic.elements(), ..element.shape }, ..element }
            }
            Self::ToAddress => DataType::bits(mnemonic.space(Field::To).map_or(64, |space| space.address_bits())),
            Self::Bits(bits) => DataType::bits(bits),
            Self::Pred => DataType::bits(1),
        }
    }
}

impl Role {
    pub fn is_written(self) -> bool {
        matches!(self, Self::Dst(_) | Self::Update(_) | Self::Receiver)
    }

    /// A word for it in a syntax line.
    fn placeholder(self) -> &'static str {
        match self {
            Self::Dst(Of::Pred) | Self::Reg(Of::Pred) => "pred",
            Self::Dst(_) | Self::Update(_) => "dst",
            Self::Src(_) | Self::Pointer | Self::Returned => "src",
            Self::Reg(_) => "reg",
            Self::Condition => "<!>pred",
            Self::Address => "[addr]",
            Self::ParamAddress => "[param]",
            Self::Addressable => "symbol",
            Self::Label => "label",
            Self::Receiver => "dst|void",
            Self::Callee => "target(args)",
        }
    }
}

impl Slot {
    pub fn admits(&self, name: &str) -> bool {
        matches!(self.values, Values::Names(names) if names.split(' ').any(|known| known == name))
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let values = match self.values {
            Values::Names(names) if names.len() > 150 => "{cache control}".to_owned(),
            Values::Names(names) if names.contains(' ') => format!("{{{}}}", names.replace(' ', ",")),
            Values::Names(name) => name.to_owned(),
            Values::Index => "{0..63}".to_owned(),
            Values::TruthTable => "{0x01..0xfe}".to_owned(),
        };
        if self.optional { write!(f, "<.{values}>") } else { write!(f, ".{values}") }
    }
}

/// The syntax line: `isub<.dsat>.{16b,32b,64b,16bx2} dst, src, src`.
impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.opcode)?;
        self.slots.iter().try_for_each(|slot| write!(f, "{slot}"))?;
        let separators = std::iter::once(" ").chain(std::iter::repeat(", "));
        separators.zip(self.operands).try_for_each(|(separator, role)| write!(f, "{separator}{}", role.placeholder()))
    }
}

impl fmt::Debug for Form {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
