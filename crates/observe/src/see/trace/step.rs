//! The records of a trace, and their text.

use std::fmt;
use std::sync::Arc;

use lanesmith_ir::Description;
use lanesmith_values::Format;

use crate::see::listing::printable;
use crate::see::register::{self, Register};
use crate::see::{counted, lanes, place};

/// The steps of a launch that passed a [`Filter`](super::Filter). Its `Display` form is that of `run --trace`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trace {
    /// In the order in which they ran.
    pub steps: Vec<Step>,
    /// How many more came after the filter's limit.
    pub omitted: u64,
}

/// One wave's run of one instruction. Its `Display` form is that of `run --trace`.
#[derive(Clone, Debug)]
pub struct Step {
    pub(super) description: Arc<Description>,
    pub(super) group: [u32; 3],
    pub(super) wave: u32,
    pub(super) mask: u64,
    pub(super) wave_lanes: u32,
    pub(super) writes: Vec<Write>,
    pub(super) accesses: Vec<Access>,
    pub(super) is_fault: bool,
}

impl Step {
    /// The instruction, in its own syntax.
    pub fn instruction(&self) -> &str {
        &self.description.text
    }

    /// Its source file, if it came from text.
    pub fn file(&self) -> Option<&str> {
        Some(&self.description.place.as_ref()?.file)
    }

    /// Its line in that file, counted from 1.
    pub fn line(&self) -> Option<u32> {
        Some(self.description.place.as_ref()?.line)
    }

    /// Its address, as a listing shows it.
    pub fn address(&self) -> Option<u64> {
        self.description.address
    }

    /// The work-group's place in the grid.
    pub fn group(&self) -> [u32; 3] {
        self.group
    }

    /// The wave's index in its work-group.
    pub fn wave(&self) -> u32 {
        self.wave
    }

    /// The active lanes, as bits: those that came to the instruction and, unless it is a branch, passed its predicate.
    pub fn mask(&self) -> u64 {
        self.mask
    }

    /// The registers that it wrote.
    pub fn writes(&self) -> &[Write] {
        &self.writes
    }

    /// What it wrote to the register with this name.
    pub fn written(&self, register: &str) -> Option<&Write> {
        self.writes.iter().find(|write| write.register() == register)
    }

    /// Each lane's loads, stores and atomic operations.
    pub fn accesses(&self) -> &[Access] {
        &self.accesses
    }

    /// Whether the instruction faulted. Such a step has no writes or accesses.
    pub fn is_fault(&self) -> bool {
        self.is_fault
    }
}

/// What one register holds after an instruction wrote it.
#[derive(Clone, Debug)]
pub struct Write {
    pub(super) register: Register,
    pub(super) format: Option<Format>,
    pub(super) lanes: u64,
    pub(super) values: Vec<u8>,
}

impl Write {
    /// Its name, such as `R7`, `v[2:3]` or `%sum`.
    pub fn register(&self) -> &str {
        &self.register.name
    }

    /// The type that the instruction used, such as `f16x2`, or `bool`. A load takes that of its array.
    pub fn type_name(&self) -> Option<String> {
        if self.register.is_flag() { Some("bool".to_owned()) } else { self.format.map(|format| format.to_string()) }
    }

    /// Each lane that was written, with its little-endian bytes. A scalar register has one value, and no lane.
    pub fn values(&self) -> impl Iterator<Item = (Option<u32>, &[u8])> {
        let lanes = lanes::each(self.lanes).map(|lane| (!self.register.is_uniform()).then_some(lane));
        lanes.zip(self.values.chunks(self.register.bytes()))
    }

    /// The little-endian bytes that `lane` sees, if they were written.
    pub fn value(&self, lane: u32) -> Option<&[u8]> {
        self.values().find(|(owner, _)| owner.is_none_or(|owner| owner == lane)).map(|(_, value)| value)
    }
}

/// One lane's access to memory.
#[derive(Clone, Debug)]
pub struct Access {
    pub(super) kind: AccessKind,
    pub(super) lane: Option<u32>,
    pub(super) memory: Arc<str>,
    pub(super) offset: u64,
    pub(super) value: Vec<u8>,
    pub(super) format: Option<Format>,
}

/// The sort of an [`Access`]. Its `Display` form is the name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AccessKind {
    /// It reads.
    Load,
    /// It writes.
    Store,
    /// It reads and writes in one.
    Atomic,
}

impl Access {
    /// What it does.
    pub fn kind(&self) -> AccessKind {
        self.kind
    }

    /// `None` for one access that serves the whole wave.
    pub fn lane(&self) -> Option<u32> {
        self.lane
    }

    /// An argument's name, `shared`, `private`, or words for other memory, such as that of the kernel's constants.
    pub fn memory(&self) -> &str {
        &self.memory
    }

    /// In bytes, from the start of that memory.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The bytes that were loaded or stored, or that an atomic instruction left once all its lanes were done.
    pub fn value(&self) -> &[u8] {
        &self.value
    }

    /// The type of the bytes, if they are whole elements of an array whose type is known.
    pub fn type_name(&self) -> Option<String> {
        self.format.map(|format| format.to_string())
    }

    fn place(&self) -> String {
        format!("{}+{}", self.memory, self.offset)
    }

    /// Whether `next` is another lane's part of the same load or store.
    fn is_beside(&self, next: &Self) -> bool {
        (self.kind, &self.memory, self.value.len()) == (next.kind, &next.memory, next.value.len())
            && self.lane.zip(next.lane).is_some_and(|(this, next)| this < next)
    }

    fn stride_to(&self, next: &Self) -> i64 {
        next.offset.wrapping_sub(self.offset) as i64
    }
}

/// A line under an instruction.
fn detail(f: &mut fmt::Formatter, lanes: Option<u64>, what: fmt::Arguments) -> fmt::Result {
    write!(f, "\n    {:11}  {what}", lanes.map(lanes::label).unwrap_or_default())
}

/// A line for each run of lanes that load at equal distances, since the values are among the writes.
fn show_loads(f: &mut fmt::Formatter, mut loads: &[Access]) -> fmt::Result {
    while let Some(first) = loads.first() {
        let stride = loads.get(1).map_or(0, |second| first.stride_to(second));
        let length = 1 + loads.windows(2).take_while(|pair| pair[0].stride_to(&pair[1]) == stride).count();
        let (run, rest) = loads.split_at(if length == 2 && stride != 0 { 1 } else { length });
        let lanes = run.iter().filter_map(|load| Some(1 << load.lane?)).reduce(|all, lane| all | lane);
        let steps = if run.len() > 1 && stride != 0 { format!(", in steps of {stride}") } else { String::new() };
        detail(
            f,
            lanes,
            format_args!("load {} at {}{steps}", counted(first.value.len() as u64, "byte"), first.place()),
        )?;
        loads = rest;
    }
    Ok(())
}

fn show_stores(f: &mut fmt::Formatter, stores: &[Access]) -> fmt::Result {
    let line = |store: &Access| format!("[{}] = {}", store.place(), register::show(&store.value, store.format));
    let runs = lanes::runs(stores.iter().map(|store| (store.lane.unwrap_or(0), line(store))));
    runs.into_iter().try_for_each(|(lanes, line)| detail(f, stores[0].lane.and(Some(lanes)), format_args!("{line}")))
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ([x, y, z], mask) = (self.group, lanes::hex(self.mask, self.wave_lanes));
        let (place, text) = (place::label(&self.description), printable(self.instruction()));
        write!(f, "({x},{y},{z}) wave {}  {place}  mask {mask}  {text}", self.wave)?;
        if self.is_fault {
            detail(f, None, format_args!("fault"))?;
        }
        for accesses in self.accesses.chunk_by(Access::is_beside) {
            if accesses[0].kind == AccessKind::Load { show_loads(f, accesses) } else { show_stores(f, accesses) }?;
        }
        for write in &self.writes {
            let register = &write.register;
            for (lanes, value) in lanes::runs(write.values().map(|(lane, value)| (lane.unwrap_or(0), value))) {
                let lanes = (!register.is_uniform()).then_some(lanes);
                detail(f, lanes, format_args!("{} = {}", register.name, register.show(value, write.format)))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.steps.iter().try_for_each(|step| writeln!(f, "{step}"))?;
        if self.omitted > 0 { writeln!(f, "and {}", counted(self.omitted, "more step")) } else { Ok(()) }
    }
}

impl fmt::Display for AccessKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Load => "load",
            Self::Store => "store",
            Self::Atomic => "atomic",
        })
    }
}
