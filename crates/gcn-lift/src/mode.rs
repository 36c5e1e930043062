//! The MODE register. It is the state of a [`Location`](lanesmith_ir::Location), so code is lifted for one value of it.

use lanesmith_ir::{Float, Policy, Round};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode(pub u32);

impl Mode {
    /// `clamp` turns NaN into zero.
    pub const DX10_CLAMP: u32 = 1 << 8;
    /// `min` and `max` honour signalling NaNs, and output multipliers are ignored.
    pub const IEEE: u32 = 1 << 9;
    /// Reserved in hardware. Here: the instruction has changed `exec`, and has yet to jump.
    pub const JUMP_PENDING: u32 = 1 << 21;
    /// Reserved in hardware. Here: the instruction is a scalar load whose base an earlier one is overwriting.
    pub const BASE_HELD: u32 = 1 << 22;
    /// A half that overflows becomes the largest finite one.
    pub const FP16_OVFL: u32 = 1 << 23;
    /// `m0` offsets the vector ALU's registers.
    pub const GPR_INDEX: u32 = 1 << 27;
    /// Vector instructions are skipped.
    pub const VSKIP: u32 = 1 << 28;
    /// Where the three bits of the fork stack's pointer start.
    pub const STACK_SHIFT: u32 = 29;

    pub fn new(float_mode: u8, dx10_clamp: bool, ieee: bool) -> Self {
        Self(float_mode.into()).with(Self::DX10_CLAMP, dx10_clamp).with(Self::IEEE, ieee)
    }

    pub fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }

    pub fn with(self, flag: u32, on: bool) -> Self {
        Self(if on { self.0 | flag } else { self.0 & !flag })
    }

    /// Singles have their own fields; halves and doubles share the others.
    pub fn policy(self, format: Float) -> Policy {
        let fields = if format == Float::F32 { self.0 } else { self.0 >> 2 };
        Policy {
            round: [Round::NearestEven, Round::Up, Round::Down, Round::TowardZero][fields as usize & 3],
            flush_inputs: fields & 0x10 == 0,
            flush_result: fields & 0x20 == 0,
            ..Policy::default()
        }
    }
}
