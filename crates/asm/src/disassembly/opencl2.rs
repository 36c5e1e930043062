//! The listing of an OpenCL 2.0 binary.

use lanesmith_formats::Key::*;
use lanesmith_formats::opencl2::CRIMSON_15;
use lanesmith_formats::{Config, Kernel, Module, Part, words};

use super::code::label_of;
use super::writer::{Shown, Writer, always, nonzero};

const ATTRIBUTES: &[Shown] = &[nonzero(RequiredGroupSize).named("cws"), nonzero(GroupSizeHint)];
const SETTINGS: &[Shown] = &[
    always(Sgprs),
    always(Vgprs),
    nonzero(Lds),
    nonzero(Gds),
    always(FloatMode),
    nonzero(Scratch),
    always(Rsrc1),
    always(Rsrc2),
    nonzero(PrivMode),
    nonzero(DebugMode),
    nonzero(Dx10Clamp),
    nonzero(IeeeMode),
    nonzero(TgSize),
    nonzero(Exceptions),
    nonzero(UseArgs),
    nonzero(UseSetup),
    nonzero(UseEnqueue),
    nonzero(UseGeneric),
    always(Priority),
];

pub(super) fn list(out: &mut Writer, module: &Module) {
    let shared = out.options.hsa_layout && module.driver_version >= CRIMSON_15;
    out.device_version(module);
    out.line(0, format_args!(".driver_version {}", module.driver_version));
    if shared {
        out.line(0, ".hsalayout");
    }
    if out.options.metadata {
        out.string(0, "compile_options", &module.compile_options);
        out.string(0, "acl_version", &module.producer);
    }
    if out.options.config {
        let values = words(module.parts.bytes(Part::Samplers)).skip(1).step_by(2);
        values.for_each(|value| out.line(0, format_args!(".sampler {value:#010x}")));
    } else if out.options.setup {
        out.part(0, ".samplerinit", module.parts.filled(Part::Samplers));
    }
    if out.options.data {
        global_data(out, module);
    }
    let mut sections = 0;
    for kernel in &module.kernels {
        out.line(0, format_args!(".kernel {}", kernel.name));
        match &kernel.config {
            Some(config) => settings(out, kernel, config, shared),
            None => raw_parts(out, kernel, shared),
        }
        if !shared {
            out.kernel_code(kernel, &mut sections);
        }
    }
    if shared {
        out.shared_code(module, true);
    }
}

fn global_data(out: &mut Writer, module: &Module) {
    out.part(0, &format!(".globaldata\n{}:", label_of(Part::Constants)), module.parts.filled(Part::Constants));
    for (id, offset) in &module.sampler_offsets {
        out.line(1, format_args!(".samplerreloc {offset}, {id}"));
    }
    out.part(0, &format!(".data\n{}:", label_of(Part::Data)), module.parts.filled(Part::Data));
    if module.bss_size > 0 {
        out.line(0, format_args!(".section .bss align={}\n{}:", module.bss_align, label_of(Part::Bss)));
        out.line(1, format_args!(".skip {}", module.bss_size));
    }
}

fn settings(out: &mut Writer, kernel: &Kernel, config: &Config, shared: bool) {
    let as_header = out.options.hsa_config;
    out.line(1, if as_header { ".hsaconfig" } else { ".config" });
    if !as_header {
        out.settings(config, "", &[always(Dims)]);
    }
    out.settings(config, "", ATTRIBUTES);
    out.vector_hint(kernel);
    if as_header {
        out.hsa_header(kernel, "");
        out.line(1, ".hsaconfig");
    } else {
        out.settings(config, "", SETTINGS);
    }
    kernel.cl_args.iter().for_each(|arg| out.cl_arg(arg, false));
    kernel.samplers.iter().filter(|_| !shared).for_each(|id| out.line(2, format_args!(".sampler {id}")));
}

fn raw_parts(out: &mut Writer, kernel: &Kernel, shared: bool) {
    let (metadata, setup) = (out.options.metadata, out.options.setup);
    let parts = [
        (".metadata", Part::Metadata, metadata),
        (".isametadata", Part::IsaMetadata, metadata),
        (".stub", Part::Stub, setup),
        (".setup", Part::Setup, setup && !shared),
    ];
    for (directive, part, is_shown) in parts {
        out.part(1, directive, kernel.parts.filled(part).filter(|_| is_shown));
    }
}

impl Writer<'_> {
    pub fn device_version(&mut self, module: &Module) {
        self.line(0, format_args!(".arch_minor {}", module.arch_minor.unwrap_or(0)));
        self.line(0, format_args!(".arch_stepping {}", module.arch_stepping.unwrap_or(0)));
    }

    pub fn vector_hint(&mut self, kernel: &Kernel) {
        if !kernel.vector_hint.is_empty() {
            self.line(2, format_args!(".vectypehint {}", lanesmith_formats::escape(&kernel.vector_hint)));
        }
    }
}
