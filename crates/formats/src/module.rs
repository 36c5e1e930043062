//! The one model behind all formats. Readers fill it, and so does the assembler for the writers.

use std::collections::BTreeMap;

use lanesmith_gcn::{Gpu, RegisterUse};

use crate::catalyst::UserDatum;
use crate::opencl::ClArg;
use crate::rocm::{HsaArg, Printf};
use crate::{Bits, Config, Format, gallium};

/// The contents of a binary. Each format uses the fields that it has room for.
#[derive(Clone, Debug, Default)]
pub struct Module<'a> {
    /// The format.
    pub format: Format,
    /// The device.
    pub gpu: Gpu,
    /// Whether the binary is 64-bit. ROCm's always are.
    pub wide: bool,
    /// Catalyst's or Mesa's version; 0 if unknown.
    pub driver_version: u32,
    /// Gallium: LLVM's version; 0 if unknown.
    pub llvm_version: u32,
    /// Whether `.sgprsnum` counts VCC and its kin in Catalyst and OpenCL 2.0, as it does in the other formats.
    pub unified_sgpr_count: bool,
    /// Replaces the second number of the device's version.
    pub arch_minor: Option<u32>,
    /// Replaces the third number of the device's version.
    pub arch_stepping: Option<u32>,
    /// The options that the OpenCL compiler was given.
    pub compile_options: Vec<u8>,
    /// Catalyst's driver information, or OpenCL 2.0's compiler library version.
    pub producer: Vec<u8>,
    /// What only ROCm has.
    pub rocm: Rocm,
    /// The parts that belong to no one kernel.
    pub parts: Parts<'a>,
    /// OpenCL 2.0: the size of the zeroed data.
    pub bss_size: u64,
    /// OpenCL 2.0: its alignment, or 0.
    pub bss_align: u64,
    /// OpenCL 2.0: the samplers' values, if [`Part::Samplers`] does not give them.
    pub samplers: Option<Vec<u32>>,
    /// OpenCL 2.0: by a sampler's number, where in the constants the driver puts its descriptor.
    pub sampler_offsets: BTreeMap<u64, u64>,
    /// The relocations of the shared code.
    pub relocations: Vec<Fixup>,
    /// The kernels.
    pub kernels: Vec<Kernel<'a>>,
    /// Sections that the format gives no meaning to.
    pub sections: Vec<Section<'a>>,
    /// Symbols other than the kernels'.
    pub symbols: Vec<Symbol>,
}

/// The properties of a ROCm code object.
#[derive(Clone, Debug, Default)]
pub struct Rocm {
    /// Whether it has the layout that came with metadata.
    pub new_layout: bool,
    /// 0 if each kernel's code starts with a header. From 1 (code object version 3) on, kernels have descriptors.
    pub abi_version: u8,
    /// Whether the metadata is MessagePack, not YAML.
    pub message_pack: bool,
    /// Whether the metadata is made from the kernels' settings.
    pub generate_metadata: bool,
    /// The metadata's version.
    pub metadata_version: Option<[u64; 2]>,
    /// The `printf` calls.
    pub printfs: Vec<Printf>,
    /// Replaces the ELF header's flags.
    pub flags: Option<u32>,
    /// The target's full name.
    pub target: Vec<u8>,
    /// The target's name without the device.
    pub triple: Vec<u8>,
    /// The symbols in the global offset table.
    pub got: Vec<String>,
}

impl Rocm {
    /// Whether the code object is of version 4 or later, which only compilers write.
    pub fn is_from_compiler(&self) -> bool {
        self.abi_version > 1
    }

    /// Whether the ELF header names the device that clrxasm writes for every `.amd3` source.
    pub(crate) fn has_default_device(&self) -> bool {
        self.abi_version == 1 && self.flags == Some(crate::rocm::DEFAULT_V3_FLAGS)
    }
}

/// One kernel.
#[derive(Clone, Debug, Default)]
pub struct Kernel<'a> {
    /// Its name.
    pub name: String,
    /// Where it starts, with its header if it has one, if the kernels share their code.
    pub offset: u64,
    /// Its own parts.
    pub parts: Parts<'a>,
    /// The relocations of its own code.
    pub relocations: Vec<Fixup>,
    /// The registers that its code uses.
    pub usage: RegisterUse,
    /// The settings that the format has of its own. They take the place of the raw parts.
    pub config: Option<Config>,
    /// The settings of the HSA header or descriptor.
    pub hsa: Option<Config>,
    /// Catalyst and OpenCL 2.0: the arguments.
    pub cl_args: Vec<ClArg>,
    /// Catalyst: the values of the kernel's samplers. OpenCL 2.0: the numbers of those that it uses.
    pub samplers: Vec<u32>,
    /// Catalyst: the CAL notes, by type.
    pub notes: Vec<(u32, &'a [u8])>,
    /// Catalyst: what the user registers hold.
    pub user_data: Vec<UserDatum>,
    /// Gallium: the arguments.
    pub gallium_args: Vec<gallium::GalliumArg>,
    /// Gallium: the addresses and values of hardware registers.
    pub program_info: Vec<[u32; 2]>,
    /// ROCm: the arguments.
    pub hsa_args: Vec<HsaArg>,
    /// ROCm: whether the symbol is that of a function.
    pub is_function: bool,
    /// ROCm: the name of the descriptor's symbol.
    pub symbol: Vec<u8>,
    /// ROCm: the source language.
    pub language: Vec<u8>,
    /// ROCm: its version.
    pub language_version: Option<[u64; 2]>,
    /// ROCm: the handle by which other kernels enqueue it.
    pub runtime_handle: Vec<u8>,
    /// OpenCL's `vec_type_hint`.
    pub vector_hint: Vec<u8>,
}

impl Kernel<'_> {
    /// The settings of its setup, read as a descriptor.
    pub fn descriptor(&self) -> Option<Config> {
        crate::hsa::DESCRIPTOR.read(self.parts.get(Part::Setup)?).ok()
    }
}

/// A run of bytes that the format gives a meaning to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    /// Instructions.
    Code,
    /// Read-only data.
    Constants,
    /// Writable data.
    Data,
    /// Zeroed data, of which only the size is kept.
    Bss,
    /// The `.comment` section.
    Comment,
    /// Metadata, as the format encodes it.
    Metadata,
    /// OpenCL 2.0 before driver 191205: the metadata of the code.
    IsaMetadata,
    /// Catalyst's kernel header.
    Header,
    /// The HSA header or descriptor.
    Setup,
    /// OpenCL 2.0 before driver 191205: what precedes the setup.
    Stub,
    /// OpenCL 2.0: the samplers' initial values.
    Samplers,
    /// The second half of the HSA header.
    ControlDirective,
    /// ROCm's global offset table, which the writer makes.
    Got,
    /// Gallium's scratch memory, which only relocations refer to.
    Scratch,
}

/// The parts that are present. A part can be present and empty.
#[derive(Clone, Debug, Default)]
pub struct Parts<'a>(BTreeMap<Part, &'a [u8]>);

impl<'a> Parts<'a> {
    /// A part, if it is present.
    pub fn get(&self, part: Part) -> Option<&'a [u8]> {
        self.0.get(&part).copied()
    }

    /// A part, or no bytes.
    pub fn bytes(&self, part: Part) -> &'a [u8] {
        self.get(part).unwrap_or_default()
    }

    /// A part, unless it is absent or empty.
    pub fn filled(&self, part: Part) -> Option<&'a [u8]> {
        self.get(part).filter(|bytes| !bytes.is_empty())
    }

    pub(crate) fn total_size(&self) -> usize {
        self.0.values().map(|bytes| bytes.len()).sum()
    }

    /// Adds or replaces a part.
    pub fn set(&mut self, part: Part, bytes: &'a [u8]) {
        self.0.insert(part, bytes);
    }
}

/// To whom a part or section belongs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Owner {
    /// The binary as a whole.
    #[default]
    Main,
    /// The ELF file within an OpenCL 2.0 binary.
    Inner,
    /// A kernel, by index.
    Kernel(usize),
}

/// A word of code that the driver replaces by half of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    /// Where in the code.
    pub offset: u64,
    /// Which half.
    pub bits: Bits,
    /// The part that the address lies in.
    pub part: Part,
    /// Where in that part.
    pub addend: u64,
}

/// A section that the format gives no meaning to.
#[derive(Clone, Debug, Default)]
pub struct Section<'a> {
    /// Which ELF file it goes into.
    pub owner: Owner,
    /// Its name.
    pub name: String,
    /// ELF's `sh_type`.
    pub kind: u32,
    /// ELF's `sh_flags`.
    pub flags: u64,
    /// Its alignment, or 0.
    pub align: u64,
    /// Its contents.
    pub data: &'a [u8],
    /// Its size, if it takes no room in the file.
    pub size: u64,
}

/// An ELF symbol.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// Its name.
    pub name: String,
    /// What its value counts from.
    pub place: Place,
    /// Its value.
    pub value: u64,
    /// Its size.
    pub size: u64,
    /// ELF's `st_info`.
    pub info: u8,
    /// ELF's `st_other`.
    pub other: u8,
}

impl Symbol {
    /// Whether it names a function, not data.
    pub fn is_function(&self) -> bool {
        self.info & 15 == crate::elf::STT_FUNC
    }
}

/// What a symbol's value counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// Nothing: it is a number.
    Absolute,
    /// A part.
    Part(Owner, Part),
    /// One of [`Module::sections`], by index.
    Section(usize),
}

impl Module<'_> {
    /// Who owns the place; the binary as a whole owns numbers.
    pub(crate) fn owner_of(&self, place: Place) -> Owner {
        match place {
            Place::Absolute => Owner::Main,
            Place::Part(owner, _) => owner,
            Place::Section(index) => self.sections[index].owner,
        }
    }
}
