//! The storage of one wave, and where each register lies in it.

use bytemuck::Zeroable;
use lanesmith_ir::{Divergence, Machine, Reg};
use lanesmith_lanes::{ROW, Row};

use crate::compile::Berth;
use crate::memory::Private;
use crate::stride::Stride;

/// The scalar slots that the scheduler keeps for running code.
pub mod fixed {
    /// Two words.
    pub const MASK: u32 = 0;
    /// Two words: the lowest address at which other lanes of the wave are ready to run.
    pub const HORIZON: u32 = 2;
    /// Three words.
    pub const GROUP_ID: u32 = 4;
    pub const WAVE_ID: u32 = 7;
    /// Three words: the local id of lane 0.
    pub const FIRST_ID: u32 = 8;
    pub const LIVE_LANES: u32 = 11;
    /// How many more traces the wave may run in this turn.
    pub const FUEL: u32 = 12;
    /// The nearest of the lanes that compiled code has set aside, and where they wait: all ones if there are none.
    pub const WAITING_LANES: u32 = 13;
    pub const WAITING_NODE: u32 = 14;
    /// How many bytes of the stack are in use, and how many may be.
    pub const STACK_USED: u32 = 15;
    pub const STACK_ROOM: u32 = 16;
    /// For each place at which such lanes wait, what was the nearest before.
    pub const STACK: u32 = 18;
    pub const COUNT: u32 = STACK + super::waiting::DEPTH * super::waiting::WORDS;
}

/// An entry of [`fixed::STACK`].
pub mod waiting {
    pub const NODE: u32 = 0;
    pub const LANES: u32 = 1;
    /// Two words.
    pub const HORIZON: u32 = 2;
    pub const WORDS: u32 = 4;
    /// How many entries there may be.
    pub const DEPTH: u32 = 8;
}

/// Registers after the guest's own, which carry a flow's operands to the scheduler.
const FLOW_REGISTERS: u32 = 3;
/// Vector registers after those, for local ids that follow no simple rule.
const ID_REGISTERS: u32 = 3;

/// A frame has room for this many temporary vectors before it must move.
const USUAL_TEMPORARIES: u32 = 64;

/// The layout of a [`Frame`]: registers first, then temporaries.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub machine: Machine,
    pub block: [u32; 3],
    pub grid: [u32; 3],
    /// How many of the guest's vector registers have a home. The code is sure to name none of the rest.
    pub housed_vectors: u32,
}

impl Shape {
    pub fn new(machine: Machine, block: [u32; 3], grid: [u32; 3]) -> Self {
        Self { machine, block, grid, housed_vectors: machine.vector_registers }
    }

    #[inline]
    pub fn lanes(&self) -> u32 {
        self.machine.lanes
    }

    /// How many rows one vector takes.
    #[inline]
    pub fn rows(&self) -> u32 {
        self.lanes() / ROW as u32
    }

    #[inline]
    pub fn full_mask(&self) -> u64 {
        !0 >> (64 - self.lanes())
    }

    #[inline]
    pub fn diverges_by_lane(&self) -> bool {
        self.machine.divergence == Divergence::Lanes
    }

    #[inline]
    pub fn group_size(&self) -> u32 {
        self.block.iter().product()
    }

    pub fn waves(&self) -> u32 {
        self.group_size().div_ceil(self.lanes())
    }

    pub fn vector_registers(&self) -> u32 {
        self.machine.vector_registers + FLOW_REGISTERS + ID_REGISTERS
    }

    pub fn scalar_registers(&self) -> u32 {
        self.machine.scalar_registers + FLOW_REGISTERS
    }

    #[inline]
    pub fn flow_scalar(&self, index: u32) -> Reg {
        Reg::Scalar(self.machine.scalar_registers + index)
    }

    pub fn flow_vector(&self, index: u32) -> Reg {
        Reg::Vector(self.machine.vector_registers + index)
    }

    pub fn id_register(&self, axis: u8) -> Reg {
        self.flow_vector(FLOW_REGISTERS + u32::from(axis))
    }

    /// How the local ids along an axis differ from lane 0's, if that is the same in every wave.
    pub fn id_stride(&self, axis: u8) -> Option<Stride> {
        let ([x, y, _], lanes) = (self.block, self.lanes());
        let tiles = |items: u32| lanes.is_multiple_of(items) || items.is_multiple_of(lanes);
        let is_regular = x == self.group_size() || tiles(x) && tiles(x * y) && self.group_size().is_multiple_of(lanes);
        is_regular.then(|| Stride::new(lanes, |lane| self.local_id(lane)[usize::from(axis)]))
    }

    /// Whether the waves are all full, and their local ids differ only by those of their first lanes.
    pub fn has_like_waves(&self) -> bool {
        self.group_size().is_multiple_of(self.lanes()) && self.id_stride(0).is_some()
    }

    /// The local id of the work-item with this index in its work-group. Lanes past the last work-item go on counting.
    pub fn local_id(&self, item: u32) -> [u32; 3] {
        let [x, y, z] = self.block;
        if x == self.group_size() { [item, 0, 0] } else { [item % x, item / x % y, item / x / y % z] }
    }

    /// A register's first row, or its scalar slot.
    #[inline]
    pub fn home(&self, reg: Reg) -> u32 {
        match reg {
            Reg::Vector(number) if number < self.housed_vectors => number * self.rows(),
            Reg::Vector(number) => {
                let own = number.checked_sub(self.machine.vector_registers).expect("the register has a home");
                (self.housed_vectors + own) * self.rows()
            }
            Reg::Scalar(number) => fixed::COUNT + number,
        }
    }

    pub fn place(&self, reg: Reg) -> Source {
        if matches!(reg, Reg::Vector(_)) { Source::Row(self.home(reg)) } else { Source::Scalar(self.home(reg)) }
    }

    pub fn first_temporary_row(&self) -> u32 {
        self.home(Reg::Vector(self.vector_registers()))
    }

    /// The scalar slot with the base of a vector register, for as long as that is known to be a ramp.
    pub fn base_slot(&self, reg: Reg) -> u32 {
        self.home(Reg::Scalar(self.scalar_registers())) + self.home(reg) / self.rows()
    }

    pub fn first_temporary_scalar(&self) -> u32 {
        self.base_slot(Reg::Vector(self.vector_registers()))
    }
}

/// The registers, temporaries and private memory of one wave. Frames are reused, and never cleared.
pub struct Frame {
    pub rows: Vec<Row>,
    pub scalars: Vec<u32>,
    /// Interleaved by word, so that lanes at the same address touch adjacent words.
    pub private: Private,
    pub lanes: usize,
    pub berth: Berth,
}

impl Frame {
    pub fn new(shape: &Shape) -> Self {
        let lanes = shape.lanes() as usize;
        let rows = Vec::with_capacity((shape.first_temporary_row() + USUAL_TEMPORARIES * shape.rows()) as usize);
        let mut frame = Self { rows, scalars: vec![], private: Private::default(), lanes, berth: Berth::NEW };
        frame.reserve(shape.first_temporary_row(), shape.first_temporary_scalar());
        frame
    }

    #[inline]
    pub fn reserve(&mut self, rows: u32, scalars: u32) {
        if self.rows.len() < rows as usize || self.scalars.len() < scalars as usize {
            self.grow(rows as usize, scalars as usize);
        }
    }

    #[cold]
    fn grow(&mut self, rows: usize, scalars: usize) {
        self.berth.forget_addresses();
        self.rows.resize(rows.max(self.rows.len()), Row::zeroed());
        self.scalars.resize(scalars.max(self.scalars.len()), 0);
    }

    /// The wave's private memory, grown to at least `rows` rows.
    #[inline]
    pub fn reserve_private(&mut self, rows: usize) -> &mut [Row] {
        if self.private.len() < rows {
            self.berth.forget_addresses();
            self.private.grow(rows);
        }
        &mut self.private
    }

    /// The lanes of the vector that starts at `row`.
    #[inline]
    pub fn vector(&self, row: u32) -> &[u32] {
        &bytemuck::cast_slice(&self.rows)[row as usize * ROW..][..self.lanes]
    }

    #[inline]
    pub fn vector_mut(&mut self, row: u32) -> &mut [u32] {
        &mut bytemuck::cast_slice_mut(&mut self.rows)[row as usize * ROW..][..self.lanes]
    }

    #[inline(always)]
    pub fn splat(&mut self, row: u32, word: u32) {
        self.rows[row as usize] = Row([word; ROW]);
        if self.lanes > ROW {
            self.rows[row as usize + 1] = Row([word; ROW]);
        }
    }

    #[inline(always)]
    pub fn ramp(&mut self, row: u32, base: u32, stride: &Stride) {
        for half in 0..self.lanes / ROW {
            let word = |lane: usize| base.wrapping_add(stride.of((half * ROW + lane) as u32));
            self.rows[row as usize + half] = Row(std::array::from_fn(word));
        }
    }

    #[inline]
    pub fn copy(&mut self, to: u32, from: u32) {
        self.rows[to as usize] = self.rows[from as usize];
        if self.lanes > ROW {
            self.rows[to as usize + 1] = self.rows[from as usize + 1];
        }
    }

    #[inline]
    pub fn scalar(&self, slot: u32) -> u32 {
        self.scalars[slot as usize]
    }

    #[inline]
    pub fn set_scalar(&mut self, slot: u32, word: u32) {
        self.scalars[slot as usize] = word;
    }

    /// The scalars at `slot` and after it, as one number.
    #[inline]
    pub fn scalar_pair(&self, slot: u32) -> u64 {
        join(self.scalar(slot), self.scalar(slot + 1))
    }

    #[inline]
    pub fn set_scalar_pair(&mut self, slot: u32, bits: u64) {
        self.set_scalar(slot, bits as u32);
        self.set_scalar(slot + 1, (bits >> 32) as u32);
    }

    #[inline]
    pub fn get(&self, source: Source, lane: u32) -> u32 {
        match source {
            Source::Const(word) => word,
            Source::Scalar(slot) => self.scalar(slot),
            Source::Row(row) => self.vector(row)[lane as usize],
        }
    }
}

/// Where an operand lies in a [`Frame`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Const(u32),
    Scalar(u32),
    Row(u32),
}

impl Source {
    pub fn row(self) -> Option<u32> {
        if let Self::Row(row) = self { Some(row) } else { None }
    }
}

#[inline]
pub fn join(lo: u32, hi: u32) -> u64 {
    u64::from(hi) << 32 | u64::from(lo)
}

/// The numbers of the bits that are set, from the lowest.
#[inline]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        lane
    })
}
