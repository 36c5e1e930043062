//! Fetches and decodes instructions from the memory of a launch.

use std::ops::Range;

use lanesmith_diag::Place;
use lanesmith_gcn::{Encoding, Inst, Operand, Regs, Slot, decode, sreg};
use lanesmith_ir::{Builder, CodeReader, Description, Divergence, Location, Machine, Reg, Written};

use crate::mode::Mode;
use crate::registers;
use crate::semantics::{self, Wave};
use crate::snippet::results;

/// Gives the source of the instruction at an address of the image.
pub type Places = Box<dyn Fn(u64) -> Option<Place> + Send + Sync>;

/// An image instruction with scattered addresses.
const LONGEST_INSTRUCTION: usize = 20;

/// What a kernel and a snippet have in common. Code may lie outside the image, in a buffer.
pub struct Code {
    pub wave: Wave,
    pub image: Range<u64>,
}

impl Code {
    pub fn machine(&self) -> Machine {
        Machine {
            lanes: self.wave.lanes(),
            vector_registers: registers::VECTOR_COUNT,
            scalar_registers: registers::SCALAR_COUNT,
            divergence: Divergence::Mask,
            lockstep: true,
        }
    }

    /// Scalar loads issue faster than they return, and some kernels count on it: where loads from one base follow
    /// each other, all see that base as it was, even if one of them overwrites it.
    pub fn lift(&self, at: Location, memory: &dyn CodeReader, b: &Builder) -> Result<Location, String> {
        let (inst, length) = self.fetch(at.address, memory)?;
        let is_held = Mode(at.state).has(Mode::BASE_HELD);
        let holds = scalar_load_base(&inst).filter(|&base| {
            let next = || self.fetch(at.address.wrapping_add(length as u64), memory);
            (is_held || overwrites(&inst, base)) && next().is_ok_and(|(next, _)| scalar_load_base(&next) == Some(base))
        });
        if let Some(base) = holds.filter(|_| !is_held) {
            for (word, number) in (0..).zip(base.range()) {
                b.write(registers::HELD_BASE.offset(word), b.read(Reg::Scalar(number as u32)));
            }
        }
        let next = semantics::lift(&inst, length, at, &self.wave, b)?;
        Ok(Location { state: Mode(next.state).with(Mode::BASE_HELD, holds.is_some()).0, ..next })
    }

    pub fn describe(&self, at: Location, memory: &dyn CodeReader, places: Option<&Places>) -> Description {
        let offset = self.image.contains(&at.address).then(|| at.address - self.image.start);
        let text = self.fetch(at.address, memory).map(|(inst, _)| inst.display(self.wave.target).to_string());
        Description {
            text: text.unwrap_or_default(),
            place: places.zip(offset).and_then(|(places, offset)| places(offset)),
            address: offset.or(Some(at.address)),
        }
    }

    pub fn register_name(&self, reg: Reg) -> Option<String> {
        registers::name(reg, self.wave.target.generation)
    }

    pub fn written(&self, at: Location, memory: &dyn CodeReader) -> Vec<Written> {
        let Ok((inst, length)) = self.fetch(at.address, memory) else { return Vec::new() };
        let results = results(&inst, length, &self.wave).into_iter();
        results.map(|(name, shown_as)| Written { name, shown_as, remark: None }).collect()
    }

    fn fetch(&self, address: u64, memory: &dyn CodeReader) -> Result<(Inst, usize), String> {
        let mut bytes = [0; LONGEST_INSTRUCTION];
        match memory.read(address, &mut bytes) {
            0 if memory.read(address.wrapping_sub(1), &mut [0]) > 0 => Err("the code ends without `s_endpgm`".into()),
            0 => Err(format!("there is no code at address {address:#x}")),
            length => decode(&bytes[..length], self.wave.target).map_err(|error| error.to_string()),
        }
    }
}

fn scalar_load_base(inst: &Inst) -> Option<Regs> {
    let is_load = inst.row.encoding == Encoding::Smem && inst.row.name.contains("_load_");
    match inst[Slot::BASE] {
        Operand::Scalar(base) if is_load && base.range().end <= sreg::M0.into() => Some(base),
        _ => None,
    }
}

fn overwrites(inst: &Inst, base: Regs) -> bool {
    inst[Slot::Dst].regs().is_some_and(|loaded| loaded.range().any(|number| base.range().contains(&number)))
}
