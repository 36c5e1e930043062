//! AMD's OpenCL 2.0 binaries: an ELF file that holds each kernel's metadata, and the code of all.
//!
//! Up to driver 191205 a kernel's code follows a stub and an HSA header. From then on the code and the global data lie
//! in an inner ELF file.

mod devices;
mod metadata;
mod read;
mod setup;
mod write;

pub use metadata::setup_args;
pub(crate) use read::{describe, load, read};
pub(crate) use setup::STUB_SIZE_FIELDS;
pub(crate) use write::write;

/// The first driver with an inner ELF file.
pub const CRIMSON_15: u32 = 191205;
/// The driver that reordered the inner ELF file and added hints to the metadata.
pub(crate) const CRIMSON_16: u32 = 200406;
/// The first of the AMDGPU-PRO drivers.
const GPU_PRO: u32 = 203603;
/// What readers call all drivers without an inner ELF file.
const CATALYST_15: u32 = 180005;

pub(crate) const MACHINE_32: u16 = 0xaf5a;
pub(crate) const MACHINE_64: u16 = 0xaf5b;

const CODE: &str = ".hsatext";
const CONSTANTS: &str = ".hsadata_readonly_agent";
const DATA: &str = ".hsadata_global_agent";
const BSS: &str = ".hsabss_global_agent";
const SAMPLERS: &str = ".hsaimage_samplerinit";
const CODE_RELOCATIONS: &str = ".rela.hsatext";
const SAMPLER_RELOCATIONS: &str = ".rela.hsadata_readonly_agent";
const OPTIONS_SYMBOL: &str = "__OpenCL_compiler_options";
const VERSION_SYMBOL: &str = "acl_version_string";

/// The parts that code can refer to, with their sections, in the order of the inner ELF file.
const DATA_PARTS: [(crate::Part, &str); 3] =
    [(crate::Part::Data, DATA), (crate::Part::Bss, BSS), (crate::Part::Constants, CONSTANTS)];

/// What comes before and after a kernel's name in the name of a symbol.
#[derive(Clone, Copy)]
struct Pattern(&'static str, &'static str);

const METADATA_SYMBOL: Pattern = Pattern("__OpenCL_&__OpenCL_", "_kernel_metadata");
const ISA_METADATA_SYMBOL: Pattern = Pattern("__ISA_&__OpenCL_", "_kernel_metadata");
const BINARY_SYMBOL: Pattern = Pattern("__ISA_&__OpenCL_", "_kernel_binary");
const KERNEL_SYMBOL: Pattern = Pattern("&__OpenCL_", "_kernel");

impl Pattern {
    fn of(self, kernel: &str) -> String {
        format!("{}{kernel}{}", self.0, self.1)
    }
}
