//! The few words in which rows are written.

pub(super) use crate::Generation::{self, *};
pub(super) use crate::row::GONE;
pub(super) use crate::row::Type::{self, *};
pub(super) use crate::{Encoding, Row};
use crate::{Slot, Traits};

macro_rules! short_names {
    ($($name:ident)*) => { $(pub(super) const $name: Traits = Traits::$name;)* };
}
short_names!(ATOMIC D16 DERIVATIVES G16 GATHER GDS_ONLY LITERAL_0 LITERAL_1 LITERAL_2 MIXED NO_VOP3 PHANTOM);
short_names!(READS_VCC RELATIVE SWAPS TIED TWO_OFFSETS WRITES_EXEC);

/// An opcode holds until a later generation changes it.
pub(super) type Opcodes = &'static [(Generation, u16)];

/// An instruction with a result of type `dst`. [`family`] gives it its encoding.
pub(super) const fn row(name: &'static str, dst: Type, sources: &[Type], changes: Opcodes) -> Row {
    let (mut types, mut opcodes) = ([Void; 6], [GONE; 7]);
    types[Slot::Dst as usize] = dst;
    types.split_at_mut(Slot::Src0 as usize).1.split_at_mut(sources.len()).0.copy_from_slice(sources);
    let (mut generation, mut change) = (0, 0);
    while generation < opcodes.len() {
        if change < changes.len() && changes[change].0 as usize == generation {
            change += 1;
        }
        if change > 0 {
            opcodes[generation] = changes[change - 1].1;
        }
        generation += 1;
    }
    assert!(change == changes.len(), "generations must be in order");
    let (encoding, traits) = (Encoding::Sop2, Traits::NONE);
    Row { name, encoding, types, traits, address_extras: 0, opcodes, order: [Slot::Dst; 5], operand_count: 0 }
}

/// Stands for the address operands that [`addressed`] fills in.
const ADDRESS: Type = Imm;

pub(super) const fn load(name: &'static str, ty: Type, opcodes: Opcodes) -> Row {
    row(name, ty, &[ADDRESS], opcodes)
}

pub(super) const fn store(name: &'static str, ty: Type, opcodes: Opcodes) -> Row {
    row(name, Void, &[ADDRESS, ty], opcodes)
}

pub(super) const fn atomic(name: &'static str, ty: Type, opcodes: Opcodes) -> Row {
    row(name, ty, &[ADDRESS, ty], opcodes).with(ATOMIC)
}

/// Its data is the new value, and then the one to compare with.
pub(super) const fn cmpswap(name: &'static str, ty: Type, opcodes: Opcodes) -> Row {
    row(name, ty, &[ADDRESS, if matches!(ty, B32) { B64 } else { B128 }], opcodes).with(ATOMIC)
}

impl Row {
    pub(super) const fn with(self, traits: Traits) -> Self {
        Self { traits: self.traits.and(traits), ..self }
    }

    /// Completes the row: its encoding decides the order in which its operands are written.
    pub(super) const fn in_encoding(mut self, encoding: Encoding) -> Self {
        use Slot::*;
        let mut order: &[Slot] = match encoding {
            Encoding::Sopk if matches!(self.ty(Src1), HwReg) => &[Src1, Src0],
            _ if self.interpolates() => &[Dst, Src1, Src0, Src2],
            Encoding::Smem | Encoding::Mubuf | Encoding::Mimg if self.is(ATOMIC) => &[Src1, Src0, Src2, Src3],
            Encoding::Mubuf | Encoding::Mtbuf | Encoding::Mimg => &[Dst, Src1, Src0, Src2, Src3],
            _ => &Slot::ALL,
        };
        while let [slot, rest @ ..] = order {
            if !matches!(self.ty(*slot), Void) {
                self.order[self.operand_count as usize] = *slot;
                self.operand_count += 1;
            }
            order = rest;
        }
        Self { encoding, ..self }
    }

    /// Also writes a lane mask.
    pub(super) const fn carry(mut self) -> Self {
        self.types[Slot::Sdst as usize] = Mask;
        self
    }

    /// Its base is a buffer's descriptor, not an address.
    pub(super) const fn buffer(mut self) -> Self {
        self.types[Slot::BASE as usize] = B128;
        self
    }
}

/// Gives each row its encoding.
pub(super) const fn family<const N: usize>(encoding: Encoding, mut rows: [Row; N]) -> [Row; N] {
    let mut index = 0;
    while index < N {
        rows[index] = rows[index].in_encoding(encoding);
        index += 1;
    }
    rows
}

/// Gives each row its encoding, and each load, store and atomic operation that encoding's address operands.
pub(super) const fn addressed<const N: usize>(encoding: Encoding, mut rows: [Row; N]) -> [Row; N] {
    let (address, base, offset) = match encoding {
        Encoding::Smem => (Void, B64, B32),
        Encoding::Flat => (B64, Void, Void),
        Encoding::Scratch => (B32, B32, Void),
        Encoding::Global => (B64, B64, Void),
        _ => (B32, B128, B32),
    };
    let mut index = 0;
    while index < N {
        let [_, _, address_type, _, base_type, offset_type] = &mut rows[index].types;
        if matches!(*address_type, ADDRESS) {
            (*address_type, *offset_type) = (address, offset);
            if matches!(*base_type, Void) {
                *base_type = base;
            }
        }
        index += 1;
    }
    family(encoding, rows)
}
