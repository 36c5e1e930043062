//! A loaded binary.

use lanesmith_diag::Diagnostic;
use lanesmith_formats::{Entry, Format, Program};
use lanesmith_ir::{KernelInfo, Launch, Module, Prepared};

use crate::Places;
use crate::launch::{self, arguments};

const MAX_GROUP_SIZE: u32 = 1024;

/// The kernels of a binary in any format.
pub struct GcnModule {
    program: Program,
    places: Option<Places>,
    kernels: Vec<KernelInfo>,
}

impl GcnModule {
    /// `places` is for a binary that was assembled just now.
    pub fn new(program: Program, places: Option<Places>) -> Self {
        let kernels = program.kernels.iter().map(info).collect();
        Self { program, places, kernels }
    }
}

impl Module for GcnModule {
    fn target(&self) -> String {
        // Compilers name the device of a code object by its number.
        let (gpu, is_code_object) = (self.program.gpu, self.program.format == Format::Rocm);
        let wants_number = is_code_object && !gpu.name().starts_with("GFX");
        let number = gpu.aliases().iter().find(|alias| wants_number && alias.starts_with("gfx"));
        number.unwrap_or(&gpu.name()).to_ascii_lowercase()
    }

    fn kernels(&self) -> &[KernelInfo] {
        &self.kernels
    }

    fn prepare(&self, kernel: usize, launch: &Launch) -> Result<Prepared<'_>, Diagnostic> {
        launch::prepare(&self.program, &self.program.kernels[kernel], launch, self.places.as_ref())
    }
}

fn info(entry: &Entry) -> KernelInfo {
    let resources = [
        ("vector_registers", entry.vgprs),
        ("scalar_registers", entry.sgprs),
        ("shared_bytes", entry.lds_size),
        ("private_bytes", entry.scratch_size),
    ];
    KernelInfo {
        name: entry.name.clone(),
        params: entry.args.as_ref().map(|args| args.iter().filter_map(arguments::parameter).collect()),
        lanes: entry.wave_size,
        max_group_size: entry.max_group_size.map_or(MAX_GROUP_SIZE, |size| size.min(MAX_GROUP_SIZE)),
        required_block: entry.required_group_size,
        resources: resources.into_iter().map(|(name, amount)| (name, amount.into())).collect(),
    }
}
