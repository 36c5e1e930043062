//! The listing of a ROCm code object.

use lanesmith_formats::Key::*;
use lanesmith_formats::rocm::{HsaArg, QUALIFIERS};
use lanesmith_formats::{Config, DESCRIPTOR_SIZE, Kernel, Module, Owner, Part, Place, escape, offset_of};

use super::code::label_of;
use super::writer::{Shown, Writer, always, joined, nonzero, qualifiers};

const PROPERTIES: &[Shown] = &[
    always(MdKernargSize),
    always(MdKernargAlign),
    always(MdLds),
    always(MdScratch),
    always(MdWaveSize),
    always(MdSgprs),
    always(MdVgprs),
    always(SpilledSgprs),
    always(SpilledVgprs),
    always(MaxGroupSize),
    nonzero(FixedGroupSize),
];

pub(super) fn list(out: &mut Writer, module: &Module) {
    out.device_version(module);
    properties(out, module);
    if let Some(bytes) = module.parts.filled(Part::Constants).filter(|_| out.options.data) {
        constants(out, module, bytes);
    }
    if let Some(metadata) = module.parts.filled(Part::Metadata).filter(|_| out.options.metadata && !out.options.config)
    {
        out.line(0, ".metadata");
        out.ascii(1, metadata);
    }
    module
        .rocm
        .metadata_version
        .into_iter()
        .for_each(|version| out.line(0, format_args!(".md_version {}", joined(version))));
    for call in &module.rocm.printfs {
        out.line(
            0,
            format_args!(".printf {}, \"{}\"", joined(call.id.iter().chain(&call.sizes)), escape(&call.format)),
        );
    }
    let has_headers = module.rocm.abi_version == 0;
    for kernel in &module.kernels {
        out.line(0, format_args!(".kernel {}", kernel.name));
        if kernel.is_function {
            out.line(1, ".fkernel");
        }
        if let Some(config) = &kernel.hsa {
            out.line(1, ".config");
            if has_headers {
                out.hsa_header(kernel, "")
            } else {
                out.descriptor(config, !module.rocm.is_from_compiler())
            }
        }
        kernel.config.iter().for_each(|config| metadata(out, kernel, config));
    }
    out.shared_code(module, has_headers);
}

fn properties(out: &mut Writer, module: &Module) {
    let rocm = &module.rocm;
    rocm.flags.into_iter().filter(|&flags| flags != 0).for_each(|flags| out.line(0, format_args!(".eflags {flags}")));
    match rocm.abi_version {
        0 if !rocm.new_layout => {}
        0 => out.line(0, ".newbinfmt"),
        1 => out.line(0, ".llvm10binfmt"),
        abi => {
            out.line(0, format_args!(".code_object_version {} /* to edit it, use dis --exact */", u32::from(abi) + 2))
        }
    }
    if rocm.message_pack && !rocm.is_from_compiler() {
        out.line(0, ".metadatav3");
    }
    if !rocm.target.is_empty() {
        out.string(0, "target", &rocm.target);
    }
    // The reader lists the table's symbols that lie in the constants in the order of the table.
    let mut defined =
        module.symbols.iter().filter(|symbol| symbol.place == Place::Part(Owner::Main, Part::Constants)).peekable();
    for name in &rocm.got {
        if let Some(symbol) = defined.next_if(|symbol| symbol.name == *name) {
            out.line(0, format_args!(".global {name}\n{name} = {} + {}", label_of(Part::Constants), symbol.value));
        }
        out.line(0, format_args!(".gotsym {name}"));
    }
}

/// The descriptors that the listing shows as settings are only room here.
fn constants(out: &mut Writer, module: &Module, bytes: &[u8]) {
    out.line(0, format_args!(".globaldata\n{}:", label_of(Part::Constants)));
    let described = module.kernels.iter().filter(|kernel| kernel.hsa.is_some());
    let mut descriptors: Vec<_> =
        described.filter_map(|kernel| offset_of(bytes, kernel.parts.get(Part::Setup)?)).collect();
    descriptors.sort_unstable();
    let mut position = 0;
    for start in descriptors {
        if let Some(before) = bytes.get(position..start as usize) {
            out.bytes(1, before);
            out.line(0, format_args!(".skip {DESCRIPTOR_SIZE}"));
            position = (start + DESCRIPTOR_SIZE) as usize;
        }
    }
    out.bytes(1, bytes.get(position..).unwrap_or_default());
}

fn metadata(out: &mut Writer, kernel: &Kernel, config: &Config) {
    out.line(1, ".config");
    out.string(2, "md_symname", &kernel.symbol);
    let version = kernel.language_version.map_or(String::new(), |version| format!(", {}", joined(version)));
    out.line(2, format_args!(".md_language \"{}\"{version}", escape(&kernel.language)));
    out.settings(config, "", &[nonzero(RequiredGroupSize), nonzero(GroupSizeHint)]);
    out.vector_hint(kernel);
    if !kernel.runtime_handle.is_empty() {
        out.string(2, "runtime_handle", &kernel.runtime_handle);
    }
    out.settings(config, "", PROPERTIES);
    kernel.hsa_args.iter().for_each(|it| out.line(2, arg(it)));
}

fn arg(arg: &HsaArg) -> String {
    let HsaArg { size, position, kind, value_type, .. } = *arg;
    let (name, type_name) = (escape(&arg.name), escape(&arg.type_name));
    let mut operands = vec![format!("{name}, \"{type_name}\", {size}, {position}, {}, {value_type}", kind.name)];
    operands.extend(kind.has_pointee_align().then(|| arg.pointee_align.to_string()));
    let words = [
        (kind.has_address_space(), arg.address_space.unwrap_or("none")),
        (kind.has_access(), arg.access),
        (kind.has_actual_access(), arg.actual_access),
    ];
    operands.extend(words.into_iter().filter(|word| word.0).map(|word| word.1.to_owned()));
    format!(".arg {}{}", joined(operands), qualifiers(&QUALIFIERS, &arg.qualifiers))
}
