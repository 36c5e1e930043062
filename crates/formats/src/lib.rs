//! AMD's GPU binary formats: Catalyst, OpenCL 2.0, Gallium and ROCm.
//!
//! ```text
//! bytes --Module::read--> Module --describe--> settings and arguments --Program::load--> what a launch needs
//! bytes <--Module::write-- Module <-- the assembler
//! ```
//!
//! Readers check every offset and size against the input, and allocate in proportion to it. Writers give the bytes
//! that clrxasm gives.
//!
//! Internal to lanesmith: this crate has no stable interface.

pub mod anatomy;
mod bytes;
pub mod catalyst;
mod config;
mod dispatch;
mod elf;
mod error;
mod escape;
pub mod gallium;
mod hsa;
mod load;
mod module;
pub mod opencl;
pub mod opencl2;
mod program;
pub mod rocm;

use lanesmith_gcn::Gpu;

pub use bytes::words;
pub use config::{Config, File, Group, HSA_NAMES, Key, NO_RESOURCE, Syntax, Value};
pub use dispatch::sgpr_limit;
pub use error::Error;
pub use escape::{escape, escapes};
pub use hsa::{CONTROL_DIRECTIVE_SIZE, DESCRIPTOR_SIZE, HEADER_SIZE};
pub use module::{Fixup, Kernel, Module, Owner, Part, Parts, Place, Rocm, Section, Symbol};
pub use program::{Arg, ArgKind, Bits, Entry, Hidden, Program, Relocation, Segment, Target, UserData, UserSgprs};

use error::{Result, error};

/// A binary format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Format {
    /// AMD Catalyst's, for OpenCL 1.2.
    #[default]
    Catalyst,
    /// AMD's for OpenCL 2.0.
    OpenCl2,
    /// Mesa's GalliumCompute.
    Gallium,
    /// ROCm's code objects, of any version.
    Rocm,
}

impl Format {
    /// The format that `bytes` claim to have. They may still be damaged.
    pub fn detect(bytes: &[u8]) -> Option<Self> {
        if !bytes.starts_with(elf::MAGIC) {
            return gallium::recognises(bytes).then_some(Self::Gallium);
        }
        match bytes::number(bytes.get(18..20)?) as u16 {
            elf::EM_AMDGPU => Some(Self::Rocm),
            opencl2::MACHINE_32 | opencl2::MACHINE_64 => Some(Self::OpenCl2),
            0x3f1..0x500 => Some(Self::Catalyst),
            _ => None,
        }
    }

    /// The name of the directive that selects it, without the dot.
    pub fn name(self) -> &'static str {
        match self {
            Self::Catalyst => "amd",
            Self::OpenCl2 => "amdcl2",
            Self::Gallium => "gallium",
            Self::Rocm => "rocm",
        }
    }
}

/// What a binary may not say about itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// The device of a Gallium binary (by default of GCN 1.0), or of a code object from version 3 on.
    pub gpu: Option<Gpu>,
    /// The version of the driver that an OpenCL 2.0 binary is for, or 0.
    pub driver_version: u32,
    /// The version of LLVM that a Gallium binary is from, or 0.
    pub llvm_version: u32,
}

impl<'a> Module<'a> {
    /// Splits a binary into its kernels and their raw parts.
    pub fn read(bytes: &'a [u8], options: &ReadOptions) -> Result<Self> {
        match Format::detect(bytes) {
            Some(Format::Catalyst) => catalyst::read(bytes),
            Some(Format::OpenCl2) => opencl2::read(bytes, options),
            Some(Format::Gallium) => gallium::read(bytes, options),
            Some(Format::Rocm) => rocm::read(bytes, options),
            None if bytes.starts_with(elf::MAGIC) => {
                let machine = elf::Elf::parse(bytes)?.machine;
                Err(error!("the ELF header names machine {machine:#x}, which is not an AMD GPU"))
            }
            None => Err(error!("this is not a Catalyst, OpenCL 2.0, Gallium or ROCm binary")),
        }
    }

    /// Decodes the raw parts into the kernels' settings and arguments.
    pub fn describe(&mut self) -> Result<()> {
        match self.format {
            Format::Catalyst => catalyst::describe(self),
            Format::OpenCl2 => opencl2::describe(self),
            Format::Gallium => gallium::describe(self),
            Format::Rocm => rocm::describe(self),
        }
    }

    /// Makes the binary.
    pub fn write(&self) -> Result<Vec<u8>> {
        match self.format {
            Format::Catalyst => catalyst::write(self),
            Format::OpenCl2 => opencl2::write(self),
            Format::Gallium => gallium::write(self),
            Format::Rocm => rocm::write(self),
        }
    }

    /// The addresses that [`Self::write`] gives to those parts that lie at a fixed distance from each other.
    pub fn addresses(&self) -> Result<Vec<(Part, u64)>> {
        if self.format == Format::Rocm { rocm::addresses(self) } else { Ok(Vec::new()) }
    }
}

/// Where `inner` starts within `outer`, if it is a slice of it.
pub fn offset_of(outer: &[u8], inner: &[u8]) -> Option<u64> {
    let offset = inner.as_ptr().addr().checked_sub(outer.as_ptr().addr())?;
    (offset + inner.len() <= outer.len()).then_some(offset as u64)
}
