//! The listing of a Gallium binary.

use lanesmith_formats::gallium::{ARG_TYPES, GalliumArg, LLVM_4, SEMANTICS};
use lanesmith_formats::{Kernel, Key, Module, Part};

use super::code::label_of;
use super::writer::{Writer, always};

pub(super) fn list(out: &mut Writer, module: &Module) {
    out.part(0, ".rodata", module.parts.filled(Part::Constants).filter(|_| out.options.data));
    for (directive, version) in [("driver_version", module.driver_version), ("llvm_version", module.llvm_version)] {
        if version != 0 {
            out.line(0, format_args!(".{directive} {version}"));
        }
    }
    if !module.relocations.is_empty() {
        out.line(0, format_args!(".scratchsym {}", label_of(Part::Scratch)));
    }
    for kernel in &module.kernels {
        out.line(0, format_args!(".kernel {}", kernel.name));
        if out.options.metadata || out.options.config {
            settings(out, kernel);
        }
    }
    out.shared_code(module, module.llvm_version >= LLVM_4);
}

fn settings(out: &mut Writer, kernel: &Kernel) {
    let name = |names: &[&str], index: u32| names.get(index as usize).map_or(index.to_string(), |&name| name.into());
    out.line(1, ".args");
    for &GalliumArg { kind, size, target_size, target_align, signed, semantic } in &kernel.gallium_args {
        let (kind, semantic, extension) =
            (name(ARG_TYPES, kind), name(SEMANTICS, semantic), if signed { "sext" } else { "zext" });
        out.line(2, format_args!(".arg {kind}, {size}, {target_size}, {target_align}, {extension}, {semantic}"));
    }
    let Some(config) = &kernel.config else {
        out.line(1, ".proginfo");
        return kernel
            .program_info
            .iter()
            .for_each(|[address, value]| out.line(2, format_args!(".entry {address:#010x}, {value:#010x}")));
    };
    out.line(1, ".config");
    out.dispatch(config.clone(), "");
    out.settings(config, "", &[always(Key::SpilledSgprs), always(Key::SpilledVgprs)]);
    out.hsa_header(kernel, "hsa_");
}
