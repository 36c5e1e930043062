//! Makes a [`Program`] of a binary: what the formats have in common.

use crate::bytes::{round_up, text};
use crate::error::{Result, Within, ensure};
use crate::{Arg, ArgKind, Bits, Entry, Format, Kernel, Key, Module, Program, ReadOptions, Segment};
use crate::{catalyst, gallium, opencl2, rocm};

const PAGE: u64 = 4096;
const MAX_IMAGE_SIZE: u64 = 1 << 32;
const MAX_ARGS_SIZE: u32 = 1 << 20;

impl Program {
    /// Reads a binary of any format.
    pub fn load(bytes: &[u8], options: &ReadOptions) -> Result<Self> {
        let mut module = Module::read(bytes, options)?;
        if module.format == Format::Gallium {
            gallium::guess(&mut module, options);
        }
        module.describe()?;
        let mut program = match module.format {
            Format::Catalyst => catalyst::load(&module),
            Format::OpenCl2 => opencl2::load(&module),
            Format::Gallium => gallium::load(&module),
            Format::Rocm => rocm::load(bytes, &module),
        }?;
        program.segments.sort_by_key(|segment| segment.address);
        program.labels.sort();
        program.check()?;
        Ok(program)
    }

    pub(crate) fn new(module: &Module) -> Self {
        let (segments, relocations, labels, constants, kernels) = Default::default();
        Self { format: module.format, gpu: module.gpu, segments, relocations, labels, constants, kernels }
    }

    /// Adds a segment of `size` bytes on a page of its own, and gives its address.
    pub(crate) fn append(&mut self, bytes: &[u8], size: u64, writable: bool, executable: bool) -> u64 {
        let address = self.segments.last().map_or(0, |last| round_up(last.address.saturating_add(last.size), PAGE));
        if size > 0 {
            self.segments.push(Segment { address, bytes: bytes.to_vec(), size, writable, executable });
        }
        address
    }

    pub(crate) fn append_code(&mut self, code: &[u8]) -> u64 {
        self.append(code, code.len() as u64, false, true)
    }

    /// Adds a kernel, with what all formats say of it in the same way.
    pub(crate) fn add_kernel(&mut self, kernel: &Kernel, mut entry: Entry) -> Result<()> {
        let ends = entry.args.iter().flatten().map(|arg| arg.offset.saturating_add(arg.size));
        entry.args_size = ends.fold(entry.args_size, u32::max);
        entry.name.clone_from(&kernel.name);
        if let Some(config) = &kernel.config {
            entry.required_group_size = config.group_size(Key::RequiredGroupSize).map(|size| size.map(saturate));
            entry.max_group_size = config.get(Key::MaxGroupSize).filter(|&size| size > 0).map(saturate);
        }
        self.check_entry(&entry).in_kernel(&kernel.name)?;
        self.labels.push((entry.address, entry.name.clone()));
        self.kernels.push(entry);
        Ok(())
    }

    fn holds(&self, address: u64, size: u64, wanted: impl Fn(&Segment) -> bool) -> bool {
        let covers = |segment: &Segment| {
            address.checked_sub(segment.address).is_some_and(|at| at.saturating_add(size) <= segment.bytes.len() as u64)
        };
        self.segments.iter().any(|segment| covers(segment) && wanted(segment))
    }

    fn check_entry(&self, entry: &Entry) -> Result<()> {
        let in_code = entry.address.is_multiple_of(4) && self.holds(entry.address, 4, |segment| segment.executable);
        ensure!(in_code, "its entry point {:#x} is not an instruction of the code", entry.address);
        ensure!(entry.args_size <= MAX_ARGS_SIZE, "its arguments take more than {MAX_ARGS_SIZE} bytes");
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let mut end = 0;
        for Segment { address, bytes, size, .. } in &self.segments {
            ensure!(*address >= end, "the segment at {address:#x} overlaps the one before it");
            ensure!(bytes.len() as u64 <= *size, "the segment at {address:#x} is smaller than its contents");
            end = address.saturating_add(*size);
            ensure!(end <= MAX_IMAGE_SIZE, "the segment at {address:#x} ends beyond 4 GiB");
        }
        for relocation in &self.relocations {
            let size = if relocation.bits == Bits::All { 8 } else { 4 };
            let address = relocation.address;
            ensure!(self.holds(address, size, |_| true), "the relocation at {address:#x} lies outside the segments");
        }
        Ok(())
    }
}

fn saturate(number: u64) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}

impl Arg {
    pub(crate) fn new(name: &str, type_name: &[u8], kind: ArgKind, offset: u64, size: u64) -> Self {
        let (offset, size) = (saturate(offset), saturate(size));
        Self { name: name.into(), type_name: text(type_name), kind, offset, size, resource: None }
    }
}
