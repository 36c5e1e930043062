//! Memory by name: `totals+8`, and not an address.

use std::sync::Arc;

use lanesmith_engine::{Event, Spot, WaveView};
use lanesmith_ir::{Access, Address, Arg, Inst, Launch, Prepared};
use lanesmith_values::{Format, Scalar};

use super::lanes;
use super::register::{Register, filling};

/// What the caller knows about one argument of a launch.
#[derive(Clone, Debug)]
pub struct Argument {
    pub name: String,
    /// The type of an array's elements.
    pub scalar: Option<Scalar>,
}

/// An array, or global memory that the front end supplies.
#[derive(Clone, Debug)]
pub struct Region {
    pub name: Arc<str>,
    pub start: u64,
    pub bytes: u64,
    pub scalar: Option<Scalar>,
    /// Its place among the arguments, if it is one.
    pub argument: Option<usize>,
    pub is_constant: bool,
}

/// The memory of one launch.
#[derive(Clone, Debug, Default)]
pub struct Regions {
    /// The arguments come first.
    pub global: Vec<Region>,
    pub shared_bytes: u32,
    pub private_bytes: u32,
}

impl Regions {
    pub fn new(arguments: &[Argument], prepared: &Prepared, launch: &Launch) -> Self {
        let layout = &prepared.layout;
        let arrays = layout.buffers.iter().filter_map(|slot| {
            let (&Arg::Buffer(bytes), known) = (launch.args.get(slot.argument)?, arguments.get(slot.argument)?) else {
                return None;
            };
            let (name, scalar, argument) = (known.name.as_str().into(), known.scalar, Some(slot.argument));
            Some(Region { name, start: slot.address, bytes, scalar, argument, is_constant: false })
        });
        let segments = layout.segments.iter().map(|segment| Region {
            name: segment.name.as_str().into(),
            start: segment.address,
            bytes: segment.size() as u64,
            scalar: None,
            argument: None,
            is_constant: !segment.writable,
        });
        let (shared_bytes, private_bytes) = (layout.shared_bytes, layout.private_bytes);
        Self { global: arrays.chain(segments).collect(), shared_bytes, private_bytes }
    }

    pub fn holding(&self, spot: Spot) -> Option<&Region> {
        let Spot::Global(address) = spot else { return None };
        self.global.iter().find(|region| address.wrapping_sub(region.start) < region.bytes)
    }

    /// The name of the memory, and the offset into it.
    pub fn locate(&self, spot: Spot) -> (Arc<str>, u64) {
        match (spot, self.holding(spot)) {
            (Spot::Global(address), Some(region)) => (region.name.clone(), address - region.start),
            (Spot::Global(address), None) => ("global".into(), address),
            (Spot::Shared(offset), _) => ("shared".into(), offset),
            (Spot::Private { offset, .. }, _) => ("private".into(), offset),
        }
    }

    pub fn label(&self, spot: Spot) -> String {
        match (spot, self.holding(spot)) {
            (Spot::Global(address), None) => format!("{address:#x}"),
            _ => {
                let (name, offset) = self.locate(spot);
                format!("{name}+{offset}")
            }
        }
    }

    /// How to show `bytes` bytes from `spot` on, if they are whole elements of an array.
    pub fn format(&self, spot: Spot, bytes: usize) -> Option<Format> {
        let scalar = self.holding(spot)?.scalar?;
        filling(scalar, bytes).filter(|_| self.locate(spot).1.is_multiple_of(scalar.bytes() as u64))
    }

    /// A load has no type of its own, so what it puts in `register` takes that of the array that it read.
    pub fn loaded_format(&self, event: &Event, register: &Register) -> Option<Format> {
        let mut steps = event.wave.instruction().steps.iter().enumerate();
        let (step, (access, address)) = steps.find_map(|(index, step)| Some((index, as_access(step)?)))?;
        let spot = event.spot(access, address, event.lanes(step).trailing_zeros() % 64);
        let is_whole = usize::from(access.bytes) >= register.bytes() && !register.is_flag();
        self.format(spot, register.bytes()).filter(|_| is_whole)
    }
}

pub fn as_access(step: &Inst) -> Option<(&Access, &Address)> {
    match step {
        Inst::Load(access, address) | Inst::Store(access, address, _) | Inst::Atomic(access, address, ..) => {
            Some((access, address))
        }
        _ => None,
    }
}

/// The byte that is `bytes` further on. Addresses wrap.
pub fn advanced(spot: Spot, bytes: u64) -> Spot {
    match spot {
        Spot::Global(address) => Spot::Global(address.wrapping_add(bytes)),
        Spot::Shared(offset) => Spot::Shared(offset.wrapping_add(bytes)),
        Spot::Private { lane, offset } => Spot::Private { lane, offset: offset.wrapping_add(bytes) },
    }
}

/// `None` unless all of the bytes are there.
pub fn read(wave: &WaveView, spot: Spot, bytes: usize) -> Option<Vec<u8>> {
    (0..bytes as u64).map(|offset| wave.byte_at(advanced(spot, offset))).collect()
}

/// The lanes whose stores or atomic operations in this instruction reached any of `bytes` bytes from `spot` on.
pub fn writers(event: &Event, spot: Spot, bytes: usize) -> u64 {
    let mut writers = 0;
    for (index, step) in event.wave.instruction().steps.iter().enumerate() {
        let Some((access, address)) = as_access(step).filter(|_| !matches!(step, Inst::Load(..))) else { continue };
        let reaches = |&lane: &u32| {
            let first = event.spot(access, address, lane);
            let holds = |start, size: u64, byte| (0..size).any(|offset| advanced(start, offset) == byte);
            holds(first, access.bytes.into(), spot) || holds(spot, bytes as u64, first)
        };
        writers = lanes::each(event.lanes(index)).filter(reaches).fold(writers, |all, lane| all | 1 << lane);
    }
    writers
}
