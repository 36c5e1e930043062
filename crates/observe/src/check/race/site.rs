//! The steps that reach memory, each with a small number.

use std::cell::{Cell, OnceCell};

use lanesmith_engine::WaveView;
use lanesmith_ir::{Access, AtomicOp, Inst, MemoryModel, Value};
use smallvec::SmallVec;

use super::history::plane;
use super::idiom::{self, Idiom};
use super::stamp::{Stamp, Time};
use crate::check::reach::access_of;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Deed {
    Load,
    Store,
    Update,
}

pub struct Site {
    pub id: usize,
    pub step: usize,
    pub access: Access,
    pub deed: Deed,
    /// Whether anything uses what it reads.
    pub yields: bool,
    /// Whether it is a compare-and-swap.
    swaps: bool,
    /// For a plain store: when each wave last made it.
    pub last_made: Vec<Time>,
    /// For a plain store: whether a read has waited for it, which shows it to be atomic.
    pub is_flag: Cell<bool>,
    idiom: OnceCell<Idiom>,
}

impl Site {
    fn new(wave: &WaveView, step: usize) -> Option<Self> {
        let steps = &wave.instruction().steps;
        let (&access, _) = access_of(&steps[step])?;
        let deed = match steps[step] {
            Inst::Load(..) => Deed::Load,
            Inst::Store(..) => Deed::Store,
            _ => Deed::Update,
        };
        let mut yields = false;
        steps.iter().for_each(|user| user.for_each_input(|value| yields |= value == Value::Result(step as u32)));
        let swaps = matches!(steps[step], Inst::Atomic(_, _, AtomicOp::CompareExchange, _));
        let (last_made, is_flag, idiom) = Default::default();
        Some(Self { id: wave.instruction_id(), step, access, deed, yields, swaps, last_made, is_flag, idiom })
    }

    #[inline]
    pub fn plane(&self) -> usize {
        match (self.deed, self.access.sync) {
            (Deed::Load, _) => plane::LOAD,
            (Deed::Store, None) => plane::STORE,
            _ => plane::ATOMIC,
        }
    }

    /// Whether other work-groups can count on it only after a release. Code that counts waits for its loads when it
    /// uses them, and not as a part of one.
    #[inline]
    pub fn needs_release(&self, model: MemoryModel) -> bool {
        self.access.sync.is_none() && (self.deed == Deed::Store || model != MemoryModel::Counted)
    }

    /// Whether it is an acquire in code that need not say so. A compare-and-swap that retries with what it read only
    /// computes.
    #[inline]
    pub fn may_acquire(&self, wave: &WaveView) -> bool {
        !self.swaps || self.idiom(wave) != Idiom::Guess
    }

    pub fn idiom(&self, wave: &WaveView) -> Idiom {
        *self.idiom.get_or_init(|| if self.yields { idiom::recognise(wave, self.id, self.step) } else { Idiom::None })
    }
}

#[derive(Default)]
pub struct Sites {
    pub all: Vec<Site>,
    /// By instruction id: each step, and its site.
    numbers: Vec<SmallVec<[(u32, u32); 2]>>,
}

impl Sites {
    /// The site of a step of the running instruction, unless there are too many.
    #[inline]
    pub fn number(&mut self, wave: &WaveView, step: usize) -> Option<usize> {
        let known =
            self.numbers.get(wave.instruction_id()).and_then(|steps| steps.iter().find(|it| it.0 == step as u32));
        known.map(|&(_, site)| site as usize).or_else(|| self.add(wave, step))
    }

    #[cold]
    fn add(&mut self, wave: &WaveView, step: usize) -> Option<usize> {
        let (id, number) = (wave.instruction_id(), self.all.len());
        self.all.push(Site::new(wave, step).filter(|_| number < Stamp::MAX_SITES)?);
        self.numbers.resize_with(self.numbers.len().max(id + 1), SmallVec::new);
        self.numbers[id].push((step as u32, number as u32));
        Some(number)
    }

    /// The old sites stay, for the stamps that name them.
    pub fn code_changed(&mut self) {
        self.numbers.clear();
    }
}
