use lanesmith_gcn::{Generation, Gpu};
use lanesmith_macros::{Cursor, Error, Result};

/// The release of CLRX whose language this is, as `.get_version` gives it.
pub const CLRX_VERSION: u32 = 109;

/// A kind of binary. The numbers are those of `.get_format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// AMD Catalyst, OpenCL 1.2.
    Amd = 0,
    /// Mesa's GalliumCompute.
    Gallium = 1,
    /// The instructions alone.
    Raw = 2,
    /// AMD Catalyst, OpenCL 2.0.
    AmdCl2 = 3,
    /// ROCm.
    Rocm = 4,
}

impl Format {
    /// Every name of each format.
    pub const NAMES: &[(&str, Self)] = &[
        ("amd", Self::Amd),
        ("catalyst", Self::Amd),
        ("amdcl2", Self::AmdCl2),
        ("gallium", Self::Gallium),
        ("rocm", Self::Rocm),
        ("rawcode", Self::Raw),
        ("raw", Self::Raw),
    ];

    /// The format of that name.
    pub fn named(name: &str) -> Result<Self> {
        let mut args = Cursor::new(name.as_bytes(), 0);
        args.choice("format", Self::NAMES).and_then(|format| args.end().map(|()| format))
    }

    /// Its usual name.
    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|&&(_, format)| format == self).map_or("", |&(name, _)| name)
    }
}

/// What flags choose, and directives may choose again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// `-b`, `.format`
    pub format: Format,
    /// `-g`, `.gpu`
    pub gpu: Gpu,
    /// `-6`, `.64bit`
    pub bits64: bool,
    /// `-3`, `.wave32`
    pub wave32: bool,
    /// `-t`; 0 if it is not given.
    pub driver_version: u32,
    /// `--llvmVersion`; 0 if it is not given.
    pub llvm_version: u32,
    /// `--policy`, `.policy`
    pub policy: u32,
    /// `-S`: put the source's symbols in the binary.
    pub add_symbols: bool,
    /// `--newROCmBinFormat`
    pub new_rocm_format: bool,
    /// `.amd3`: ROCm as LLVM 10 writes it, with MessagePack metadata.
    pub amd3: bool,
    /// `--buggyFPLit`, `.buggyfplit`
    pub buggy_float_literals: bool,
    /// `--oldModParam`, `.oldmodparam`
    pub old_modifier_parameters: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            format: Format::Amd,
            gpu: Generation::Gcn1_0.first_gpu(),
            bits64: false,
            wave32: false,
            driver_version: 0,
            llvm_version: 0,
            policy: CLRX_VERSION,
            add_symbols: false,
            new_rocm_format: false,
            amd3: false,
            buggy_float_literals: false,
            old_modifier_parameters: false,
        }
    }
}

impl Settings {
    /// The device of that name.
    pub fn gpu_named(name: &str) -> Result<Gpu> {
        Gpu::from_name(name).ok_or_else(|| {
            let names = Gpu::all().flat_map(|gpu| gpu.aliases().iter().copied().chain([gpu.name()]));
            Error::new(format!("unknown GPU `{name}`")).suggest(name, names)
        })
    }

    /// The architecture of that name.
    pub fn generation_named(name: &str) -> Result<Generation> {
        Generation::from_name(name).ok_or_else(|| {
            let names = Generation::ALL.map(Generation::name).join(", ");
            Error::new(format!("unknown architecture `{name}`")).note(format!("the choices are {names}"))
        })
    }
}
