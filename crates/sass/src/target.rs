//! The chips, and what the driver puts in constant bank 0 on each.

use std::fmt;
use std::ops::{Range, RangeInclusive};

const KNOWN: [u16; 16] = [53, 60, 61, 75, 80, 86, 87, 88, 89, 90, 100, 103, 107, 110, 120, 121];

/// A chip, by its SM number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target(u16);

/// A set of chips.
#[derive(Clone, Copy, Debug)]
pub struct Targets(pub &'static [RangeInclusive<u16>]);

/// The chips in these ranges of SM numbers; `80..` has no upper end.
macro_rules! sm {
    (@end) => { u16::MAX };
    (@end $last:literal) => { $last };
    ($($first:literal .. $($last:literal)?),+) => {
        $crate::target::Targets(const { &[$($first..=$crate::target::sm!(@end $($last)?)),+] })
    };
}
pub(crate) use sm;

pub const ALL: Targets = sm!(0..);
/// Maxwell and Pascal, whose instructions have 64 bits.
pub const LEGACY: Targets = sm!(53..61);
/// The chips whose instructions have 128 bits.
pub const MODERN: Targets = sm!(75..);

/// The SM number in a name such as `sm_90` or `sm_120f`.
fn number(name: &str) -> Option<u16> {
    let digits = name.strip_prefix("sm_")?;
    digits.strip_suffix(['a', 'f']).unwrap_or(digits).parse().ok()
}

/// Whether two names are of one chip, as `sm_90` and `sm_90a` are.
pub fn same_chip(a: &str, b: &str) -> bool {
    number(a).is_some() && number(a) == number(b)
}

impl Target {
    pub fn named(name: &str) -> Result<Self, String> {
        let known = number(name).filter(|number| KNOWN.contains(number));
        known.map(Self).ok_or_else(|| format!("unknown target `{name}`: the SASS targets are {ALL}"))
    }

    pub fn is_in(self, targets: Targets) -> bool {
        targets.0.iter().any(|range| range.contains(&self.0))
    }

    pub fn instruction_bytes(self) -> u32 {
        if self.is_in(LEGACY) { 8 } else { 16 }
    }

    pub fn uniform_registers(self) -> u32 {
        match self.0 {
            ..75 => 0,
            75..100 => 63,
            _ => 255,
        }
    }

    pub fn abi(self) -> &'static Abi {
        match self.0 {
            ..75 => &MAXWELL,
            75..90 => &TURING,
            90..100 => &HOPPER,
            _ => &BLACKWELL,
        }
    }
}

impl Abi {
    /// Why a kernel may not read this offset in bank 0, which holds no field.
    pub fn refusal(&self, offset: u32) -> Option<&'static str> {
        self.refused.iter().find(|(place, _)| place.contains(&offset)).map(|(_, why)| *why)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "sm_{}", self.0)
    }
}

impl fmt::Display for Targets {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let members = KNOWN.into_iter().map(Target).filter(|target| target.is_in(*self));
        f.write_str(&members.map(|target| target.to_string()).collect::<Vec<_>>().join(", "))
    }
}

/// Something that the driver tells a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    BlockSize,
    GridSize,
    StackPointer,
    /// Cache policy for global accesses, with no effect on values.
    Descriptor,
    SharedWindow,
    LocalWindow,
    /// The generic address of bank 3.
    ConstantWindow,
    /// The generic addresses of bank 0 and of the parameters in it, for a `__grid_constant__`.
    BankAddress,
    ParamsAddress,
    DynamicSharedBytes,
    ReservedSharedBytes,
    /// Where cooperative groups may keep their own data in shared memory.
    ScratchOffset,
    GridId,
    Multiprocessors,
}

/// How a kernel is called.
#[derive(Debug)]
pub struct Abi {
    /// Where the parameters start in bank 0.
    pub params: u32,
    /// The bytes at the start of shared memory that are not the kernel's.
    pub reserved_shared: u32,
    /// Offsets in bank 0.
    pub fields: &'static [(u32, Field)],
    /// The parts of bank 0 that serve features which are not implemented, and what to tell a kernel that reads one.
    pub refused: &'static [(Range<u32>, &'static str)],
}

const GRID_SYNC: &str = "the kernel synchronises its whole grid: cooperative launches are not implemented";
const CLUSTERS: &str = "the kernel asks about its cluster: clusters are not implemented";

use Field::*;

const MAXWELL: Abi = Abi {
    params: 0x140,
    reserved_shared: 0,
    fields: &[(0x8, BlockSize), (0x14, GridSize), (0x20, StackPointer), (0xfc, DynamicSharedBytes)],
    refused: &[],
};

const TURING: Abi = Abi {
    params: 0x160,
    reserved_shared: 0,
    fields: &[
        (0x0, BlockSize),
        (0xc, GridSize),
        (0x18, SharedWindow),
        (0x20, LocalWindow),
        (0x28, StackPointer),
        (0x2c, DynamicSharedBytes),
        (0x30, GridId),
        (0x40, BankAddress),
        (0x50, ConstantWindow),
        (0x10c, Multiprocessors),
        (0x114, ReservedSharedBytes),
        (0x118, Descriptor),
        (0x124, ScratchOffset),
    ],
    refused: &[(0x8c..0x94, GRID_SYNC)],
};

const HOPPER: Abi = Abi {
    params: 0x210,
    reserved_shared: 0x400,
    fields: &[
        (0x0, BlockSize),
        (0xc, GridSize),
        (0x18, SharedWindow),
        (0x20, LocalWindow),
        (0x28, StackPointer),
        (0x2c, DynamicSharedBytes),
        (0x30, GridId),
        (0x6c, ScratchOffset),
        (0xd0, ConstantWindow),
        (0x10c, Multiprocessors),
        (0x114, ReservedSharedBytes),
        (0x198, ParamsAddress),
        (0x208, Descriptor),
    ],
    refused: &[(0x44..0x4c, GRID_SYNC), (0x140..0x168, CLUSTERS), (0x188..0x18c, CLUSTERS)],
};

const BLACKWELL: Abi = Abi {
    params: 0x380,
    reserved_shared: 0x400,
    fields: &[
        (0x120, ConstantWindow),
        (0x140, GridId),
        (0x16c, ReservedSharedBytes),
        (0x27c, ScratchOffset),
        (0x2ac, DynamicSharedBytes),
        (0x2d0, Multiprocessors),
        (0x2f8, LocalWindow),
        (0x348, ParamsAddress),
        (0x358, Descriptor),
        (0x360, BlockSize),
        (0x370, GridSize),
        (0x37c, StackPointer),
    ],
    refused: &[(0x254..0x25c, GRID_SYNC), (0x29c..0x2ac, CLUSTERS), (0x2c0..0x2d0, CLUSTERS)],
};
