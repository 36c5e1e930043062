//! Sets and maps of registers.

use lanesmith_ir::{Reg, RegRange};
use smallvec::{SmallVec, smallvec};

use crate::frame::{Shape, lanes_of};

/// Vector registers take the even bits and scalar ones the odd bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegSet(SmallVec<[u64; 10]>);

fn bit(reg: Reg) -> usize {
    match reg {
        Reg::Vector(number) => 2 * number as usize,
        Reg::Scalar(number) => 2 * number as usize + 1,
    }
}

impl RegSet {
    pub fn empty(shape: &Shape) -> Self {
        Self(smallvec![0; shape.vector_registers().max(shape.scalar_registers()).div_ceil(32) as usize])
    }

    /// All of the guest's registers.
    pub fn full(shape: &Shape) -> Self {
        let mut set = Self::empty(shape);
        (0..shape.machine.vector_registers).for_each(|number| set.insert(Reg::Vector(number)));
        (0..shape.machine.scalar_registers).for_each(|number| set.insert(Reg::Scalar(number)));
        set
    }

    pub fn contains(&self, reg: Reg) -> bool {
        self.0[bit(reg) / 64] >> (bit(reg) % 64) & 1 == 1
    }

    pub fn insert(&mut self, reg: Reg) {
        self.0[bit(reg) / 64] |= 1 << (bit(reg) % 64);
    }

    pub fn insert_range(&mut self, range: RegRange) {
        (0..range.count).for_each(|at| self.insert(range.first.offset(at)));
    }

    pub fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }

    pub fn remove_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= !other);
    }

    pub fn iter(&self) -> impl Iterator<Item = Reg> {
        let bits = (0..).zip(&self.0).flat_map(|(index, &word)| lanes_of(word).map(move |bit| 64 * index + bit));
        bits.map(|bit| if bit % 2 == 0 { Reg::Vector(bit / 2) } else { Reg::Scalar(bit / 2) })
    }
}

/// It keeps the order of insertion.
pub struct RegMap<T> {
    entries: Vec<(Reg, T)>,
    /// By a register's bit: one more than the index of its entry, or 0.
    places: Vec<u32>,
}

impl<T> Default for RegMap<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), places: Vec::new() }
    }
}

impl<T> RegMap<T> {
    pub fn contains(&self, reg: Reg) -> bool {
        self.places.get(bit(reg)).is_some_and(|&place| place != 0)
    }

    #[inline]
    pub fn get_or_insert_with(&mut self, reg: Reg, make: impl FnOnce() -> T) -> &mut T {
        if !self.contains(reg) {
            self.entries.push((reg, make()));
            self.places.resize(self.places.len().max(bit(reg) + 1), 0);
            self.places[bit(reg)] = self.entries.len() as u32;
        }
        &mut self.entries[self.places[bit(reg)] as usize - 1].1
    }

    pub fn iter(&self) -> impl Iterator<Item = (Reg, &T)> {
        self.entries.iter().map(|(reg, value)| (*reg, value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Reg, &mut T)> {
        self.entries.iter_mut().map(|(reg, value)| (*reg, value))
    }
}
