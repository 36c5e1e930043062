//! What a driver does before a kernel starts: it loads the image, writes the arguments, and fills the first registers.

pub mod arguments;
mod user_data;

use std::ops::Range;

use lanesmith_diag::Diagnostic;
use lanesmith_formats::{self as formats, ArgKind, Bits, Entry};
use lanesmith_gcn::{Generation, Target};
use lanesmith_ir::{
    AddressWidth, Binding, Builder, Builtin, CodeReader, Description, Launch, Layout, Location, Machine, MemoryModel,
    Prepared, Program, Reg, Segment, Value, Written,
};

use self::user_data::Driver;
use crate::code::{Code, Places};
use crate::mode::Mode;
use crate::registers::{self, VECTOR_COUNT};
use crate::semantics::{PRIVATE_APERTURE, SHARED_APERTURE, Wave};

/// The widest access, to which the sizes of local and scratch memory are rounded up: compilers widen aligned loads.
const GRANULE: u32 = 16;
const GDS_BYTES: usize = 64 << 10;
/// A wave's offsets into scratch memory have 32 bits.
const MAX_SCRATCH_BYTES: u32 = 32 << 20;
const MAX_USER_SGPRS: u32 = 32;

/// A kernel, bound to a launch.
struct Kernel<'a> {
    code: Code,
    entry: &'a Entry,
    places: Option<&'a Places>,
    /// The numbers and the contents of the scalar registers that the driver fills.
    user_data: Vec<(u32, u32)>,
    waves_in_group: u32,
    /// The address in the image past which its own code does not reach.
    end: u64,
}

pub fn prepare<'a>(
    program: &formats::Program,
    entry: &'a Entry,
    launch: &Launch,
    places: Option<&'a Places>,
) -> Result<Prepared<'a>, Diagnostic> {
    if entry.user_sgpr_count > MAX_USER_SGPRS {
        return Err(Diagnostic::error(format!("a kernel has at most {MAX_USER_SGPRS} user scalar registers")));
    }
    let target = Target::new(program.gpu.generation(), entry.wave_size == 32);
    let mut layout = Layout::new(address_width(entry));
    let wave = Wave { gpu: program.gpu, target, vgprs: entry.vgprs.clamp(1, VECTOR_COUNT), gds: add_gds(&mut layout)? };
    let stack = if entry.dynamic_stack { launch.stack_bytes } else { 0 };
    let scratch = add_scratch(&mut layout, entry.scratch_size.saturating_add(stack), wave.lanes())?;

    let size = program.segments.iter().map(|segment| segment.address + segment.size).max().unwrap_or(0);
    let start = layout.reserve(size)?;
    let constants = program.constants.as_ref().map(|range| start + range.start);
    let mut driver = Driver::new(target, entry, launch, &mut layout, scratch, constants)?;
    let user_data = driver.user_data()?;
    let [low, high, ..] = driver.scratch_descriptor();
    load_image(program, start, u64::from(high) << 32 | u64::from(low), &mut layout);
    check_lds(layout.shared_bytes, target.generation)?;

    let waves_in_group = launch.block.iter().product::<u32>().div_ceil(wave.lanes());
    let others = program.kernels.iter().map(|other| other.address);
    let ends = program.segments.iter().map(|segment| segment.address + segment.bytes.len() as u64);
    let end = others.chain(ends).filter(|&end| end > entry.address).min().unwrap_or(entry.address);
    let kernel =
        Kernel { code: Code { wave, image: start..start + size }, entry, places, user_data, waves_in_group, end };
    Ok(Prepared { program: Box::new(kernel), layout })
}

/// Catalyst's short pointers are offsets into a descriptor's buffer, which may lie anywhere.
fn address_width(entry: &Entry) -> AddressWidth {
    let is_short = |arg: &formats::Arg| {
        matches!(arg.kind, ArgKind::Global | ArgKind::Constant) && arg.size < 8 && !arguments::is_offset(arg, entry)
    };
    if entry.args.iter().flatten().any(is_short) { AddressWidth::Bits32 } else { AddressWidth::Bits64 }
}

pub fn add_gds(layout: &mut Layout) -> Result<u64, Diagnostic> {
    let address = layout.reserve(GDS_BYTES as u64)?;
    layout.segments.push(Segment { zeros: GDS_BYTES, ..Segment::new("the global data share", address, vec![], true) });
    Ok(address)
}

/// Also opens the flat apertures. Every wave finds its own scratch memory at the address that this gives.
pub fn add_scratch(layout: &mut Layout, bytes: u32, lanes: u32) -> Result<u64, Diagnostic> {
    if bytes > MAX_SCRATCH_BYTES {
        let message = format!("a work-item needs {bytes} bytes of scratch memory, but can address {MAX_SCRATCH_BYTES}");
        return Err(Diagnostic::error(message));
    }
    layout.private_bytes = bytes.next_multiple_of(GRANULE);
    let address = layout.reserve(u64::from(layout.private_bytes) * u64::from(lanes))?;
    layout.scratch_window = Some(address);
    layout.shared_window = Some(SHARED_APERTURE);
    layout.private_window = Some(PRIVATE_APERTURE);
    Ok(address)
}

fn check_lds(bytes: u32, generation: Generation) -> Result<(), Diagnostic> {
    let most = if generation == Generation::Gcn1_0 { 32 << 10 } else { 64 << 10 };
    if bytes > most {
        return Err(Diagnostic::error(format!("a work-group needs {bytes} bytes of LDS, but {generation} has {most}")));
    }
    Ok(())
}

fn load_image(program: &formats::Program, start: u64, scratch_descriptor: u64, layout: &mut Layout) {
    for segment in &program.segments {
        let mut bytes = vec![0; segment.size as usize];
        bytes[..segment.bytes.len()].copy_from_slice(&segment.bytes);
        for relocation in &program.relocations {
            let value = match relocation.target {
                formats::Target::Image(offset) => start.wrapping_add(offset),
                formats::Target::Scratch => scratch_descriptor,
            };
            let value = value.to_le_bytes();
            let part = match relocation.bits {
                Bits::Low => &value[..4],
                Bits::High => &value[4..],
                Bits::All => &value[..],
            };
            let offset = relocation.address.checked_sub(segment.address);
            if let Some(place) = offset.and_then(|offset| bytes.get_mut(offset as usize..)?.get_mut(..part.len())) {
                place.copy_from_slice(part);
            }
        }
        let name = match (segment.executable, segment.writable) {
            (true, _) => "the code",
            (false, true) => "the program's variables",
            (false, false) => "the program's constants",
        };
        let address = start + segment.address;
        layout.segments.push(Segment::new(name, address, bytes, segment.writable));
    }
}

impl Program for Kernel<'_> {
    fn machine(&self) -> Machine {
        self.code.machine()
    }

    fn memory_model(&self) -> MemoryModel {
        MemoryModel::Counted
    }

    fn prologue(&self, b: &Builder) -> Location {
        let entry = self.entry;
        for &(number, word) in &self.user_data {
            b.write(Reg::Scalar(number), word);
        }
        let group_ids =
            (0..3).filter(|&axis| entry.group_ids[usize::from(axis)]).map(|axis| b.builtin(Builtin::GroupId(axis)));
        let group_info = entry.group_info.then(|| {
            let is_first_wave = b.eq(b.builtin(Builtin::WaveId), 0);
            b.or(b.and(is_first_wave, 1 << 31), self.waves_in_group)
        });
        let system = group_ids.chain(group_info).chain(entry.scratch_offset.then_some(Value::ZERO));
        for (number, word) in (entry.user_sgpr_count..).zip(system) {
            b.write(Reg::Scalar(number), word);
        }
        for axis in 0..entry.local_id_dims.min(3) {
            b.write(Reg::Vector(axis), b.builtin(Builtin::LocalId(axis as u8)));
        }
        let mode = Mode::new(entry.float_mode, entry.dx10_clamp, entry.ieee);
        Location { address: self.code.image.start.wrapping_add(entry.address), state: mode.0 }
    }

    fn lift(&self, at: Location, memory: &dyn CodeReader, b: &Builder) -> Result<Location, String> {
        self.code.lift(at, memory, b)
    }

    fn extent(&self) -> Option<(Range<u64>, u64)> {
        let start = self.code.image.start;
        Some((start.checked_add(self.entry.address)?..start.checked_add(self.end)?, 8))
    }

    fn describe(&self, at: Location, memory: &dyn CodeReader) -> Description {
        self.code.describe(at, memory, self.places)
    }

    fn register_name(&self, reg: Reg) -> Option<String> {
        self.code.register_name(reg)
    }

    fn is_continuation(&self, at: Location) -> bool {
        Mode(at.state).has(Mode::JUMP_PENDING)
    }

    fn binding_at(&self, name: &str, _: Location) -> Option<Binding> {
        registers::binding(name, self.code.wave.target)
    }

    fn written_at(&self, at: Location, memory: &dyn CodeReader) -> Vec<Written> {
        self.code.written(at, memory)
    }
}
