//! Guest code, as the engine asks for it.

use std::ops::Range;

use lanesmith_diag::Place;

use crate::{Binding, Builder, Location, Plain, Reg, Written};

/// How the lanes of a wave come to do different things.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Divergence {
    /// The wave has one place in the code, and the mask is data ([`Flow::SetMask`](crate::Flow::SetMask)). Flows act
    /// on the whole wave, even with no lane active, and their guards are uniform.
    Mask,
    /// Each lane has its own place. Of the lanes that can run, the deepest in calls and then the lowest in address go
    /// first, and lanes that meet go on together. Only [`Flow::Yield`](crate::Flow::Yield) changes that order.
    Lanes,
}

/// The shape of a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    /// 32 or 64. Only [`Divergence::Mask`] may have 64.
    pub lanes: u32,
    /// Every register that the program names is numbered below these.
    pub vector_registers: u32,
    pub scalar_registers: u32,
    pub divergence: Divergence,
    /// Whether the instruction set orders the memory accesses of a wave's lanes with no synchronisation.
    pub lockstep: bool,
}

/// How much of its synchronisation a program spells out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MemoryModel {
    /// Every atomic access, release and acquire, as in C++.
    #[default]
    Declared,
    /// A release is a fence. An atomic load or store of shared memory looks like a plain one, and an acquire may be
    /// no more than a branch on what was loaded.
    Fenced,
    /// As `Fenced`, but a release is a [wait](crate::Note::Await) for the wave's stores, and any store may be atomic.
    Counted,
}

/// Global memory, for programs whose code lies in it.
pub trait CodeReader {
    /// Fills as much of `bytes` as is mapped from `address` on, and says how much that was.
    fn read(&self, address: u64, bytes: &mut [u8]) -> usize;
}

/// A guest instruction, for people.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Description {
    /// The instruction in its own syntax.
    pub text: String,
    /// Its source line, if it has one.
    pub place: Option<Place>,
    /// Its address as a listing of the file shows it, if it has one.
    pub address: Option<u64>,
}

/// One kernel, bound to one launch.
pub trait Program: Send + Sync {
    fn machine(&self) -> Machine;

    /// For the race check.
    fn memory_model(&self) -> MemoryModel {
        MemoryModel::Declared
    }

    /// Writes the registers that a wave starts with, and says where it starts. The mask holds the wave's work-items.
    fn prologue(&self, b: &Builder) -> Location;

    /// Lifts the instruction at `at`, and says where the next one is.
    ///
    /// # Errors
    /// Why there is nothing to run at `at`. Code is lifted ahead, so it is a fault only once a lane gets there.
    fn lift(&self, at: Location, code: &dyn CodeReader, b: &Builder) -> Result<Location, String>;

    /// The instruction at `at`, if it has been lifted already.
    fn lifted(&self, _at: Location) -> Option<Plain<'_>> {
        None
    }

    /// The addresses from the kernel's start to where it may end, and the usual length of an instruction. Threads
    /// then share the lifting of that code, so [`lift`](Self::lift) is also asked for places where none starts.
    fn extent(&self) -> Option<(Range<u64>, u64)> {
        None
    }

    fn describe(&self, at: Location, code: &dyn CodeReader) -> Description;

    /// The guest's name for a register, or `None` for one that only the front end uses.
    fn register_name(&self, reg: Reg) -> Option<String>;

    /// Whether the code at `at` only finishes an instruction that began elsewhere, such as a call that has returned.
    fn is_continuation(&self, _at: Location) -> bool {
        false
    }

    /// How many calls lead to `at` that were laid out inside their callers, and so are plain jumps to the engine.
    fn inlined_calls(&self, _at: Location) -> u32 {
        0
    }

    /// What a register's name means to the instruction at `at`. For traces and the debugger.
    fn binding_at(&self, _name: &str, _at: Location) -> Option<Binding> {
        None
    }

    /// The registers that the instruction at `at` names as its results. For traces and the debugger.
    fn written_at(&self, _at: Location, _code: &dyn CodeReader) -> Vec<Written> {
        Vec::new()
    }
}
