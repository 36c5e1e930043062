//! Memory accesses.

use crate::{Op, Value, Wide};

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// The buffers, the segments and the scratch window of the [`Layout`](crate::Layout).
    Global,
    /// The work-group's memory. Addresses are 32 bits, and wrap.
    Shared,
    /// The work-item's memory. Addresses are 32 bits, and wrap.
    Private,
    /// `Global`, and the layout's windows onto the other two.
    Generic,
}

impl Space {
    /// The bits of an address that count.
    #[inline]
    pub const fn address_mask(self) -> u64 {
        if matches!(self, Self::Shared | Self::Private) { u32::MAX as u64 } else { u64::MAX }
    }
}

/// The ordering that an atomic access or a fence promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
}

/// The work-items to which an ordering is promised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scope {
    Wave,
    Group,
    Device,
}

/// The manner of a load, a store or an atomic operation. Out of bounds or misaligned, it is a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// 1, 2, or a multiple of 4 up to 64. An atomic access has 1, 2, 4, 8 or 16.
    pub bytes: u8,
    /// The power of two that must divide the address.
    pub align: u8,
    /// One access for the wave, not one for each lane.
    pub for_wave: bool,
    /// Set if the access is meant to synchronise: atomic, volatile or coherent.
    pub sync: Option<(Order, Scope)>,
}

impl Access {
    /// A plain access by each lane.
    pub const fn new(space: Space, bytes: u8, align: u8) -> Self {
        Self { space, bytes, align, for_wave: false, sync: None }
    }

    /// How many words hold the data.
    pub const fn words(&self) -> usize {
        (self.bytes as usize).div_ceil(4)
    }
}

/// `base + offset`. Keep an instruction's immediate in `offset`, so that accesses can share the work on `base`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Wide,
    pub offset: i32,
}

impl Address {
    pub fn new(base: impl Into<Wide>, offset: i32) -> Self {
        Self { base: base.into(), offset }
    }
}

impl From<Wide> for Address {
    fn from(base: Wide) -> Self {
        Self::new(base, 0)
    }
}

impl From<Value> for Address {
    fn from(base: Value) -> Self {
        Self::new(base, 0)
    }
}

/// What an atomic operation stores, given the old contents and its data words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// The operation on the old words followed by the data words. Narrow contents are extended with zeros. An
    /// [`Op::Bit`] applies word by word.
    Apply(Op),
    Exchange,
    /// The data is the expected words followed by the new ones.
    CompareExchange,
    /// `if old >= data { 0 } else { old + 1 }`, unsigned.
    IncrementWrap,
    /// `if old == 0 || old > data { data } else { old - 1 }`, unsigned.
    DecrementWrap,
}
