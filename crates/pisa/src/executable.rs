//! Linked modules, as `run` and `info` see them.

use std::sync::Arc;

use lanesmith_diag::Diagnostic;
use lanesmith_ir::{KernelInfo, Launch, Module, Param, ParamKind, Prepared};

use crate::model::{Image, Kernel, KernelParam, SymbolId};
use crate::plan::{self, LANES, Plan};
use crate::types::Space;

/// Modules that are valid and linked.
#[derive(Debug)]
pub struct Executable {
    image: Arc<Image>,
    kernels: Vec<KernelInfo>,
    /// The symbol of each kernel.
    symbols: Vec<SymbolId>,
}

impl Executable {
    pub(crate) fn new(image: Image) -> Self {
        let kernels = image.symbols.iter().enumerate().filter_map(|(id, symbol)| Some((id, symbol.kernel()?)));
        let (symbols, kernels) = kernels.map(|(id, kernel)| (id, kernel_info(&image, id, kernel))).unzip();
        Self { image: Arc::new(image), kernels, symbols }
    }
}

impl Module for Executable {
    fn target(&self) -> String {
        "pisa".to_owned()
    }

    fn kernels(&self) -> &[KernelInfo] {
        &self.kernels
    }

    fn prepare(&self, kernel: usize, launch: &Launch) -> Result<Prepared<'_>, Diagnostic> {
        let mut plan = Plan::new(Arc::clone(&self.image), self.symbols[kernel], launch)?;
        let segments = std::mem::take(&mut plan.memory.layout.segments);
        let mut layout = plan.memory.layout.clone();
        layout.segments = segments;
        Ok(Prepared { program: Box::new(plan), layout })
    }
}

fn kernel_info(image: &Image, id: SymbolId, kernel: &Kernel) -> KernelInfo {
    KernelInfo {
        name: image.symbols[id].name.clone(),
        params: Some(kernel.params.iter().map(param_info).collect()),
        lanes: LANES,
        // The specification sets no limit, which leaves the engine's.
        max_group_size: u32::MAX,
        required_block: kernel.required_block,
        resources: plan::resources(image, id),
    }
}

fn param_info(param: &KernelParam) -> Param {
    let kind = match param.points_to {
        Some(Space::Shared) => ParamKind::Local,
        Some(_) => ParamKind::Buffer,
        None if param.bytes == 8 => ParamKind::BufferOrValue,
        None => ParamKind::Value,
    };
    Param { name: Some(param.name.clone()), type_name: None, kind, bytes: param.bytes }
}
