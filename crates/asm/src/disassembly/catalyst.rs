//! The listing of a Catalyst binary.

use lanesmith_formats::Key::*;
use lanesmith_formats::catalyst::{NOTES, NoteLayout};
use lanesmith_formats::opencl::{Access, ClArg, ClType, QUALIFIERS, Space};
use lanesmith_formats::{Config, Kernel, Module, Part, escape, words};

use super::writer::{Shown, Writer, always, joined, nonzero, number, qualifiers};

const SETTINGS: &[Shown] = &[
    always(Dims),
    nonzero(RequiredGroupSize).named("cws"),
    always(Sgprs),
    always(Vgprs),
    nonzero(Region),
    nonzero(Lds).named("hwlocal"),
    always(FloatMode),
    nonzero(Scratch),
    always(UavId),
    always(UavPrivate),
    always(PrintfId),
    always(PrivateId),
    always(ConstantsId),
    always(EarlyExit),
    always(CondOut),
    always(Rsrc2),
    nonzero(IeeeMode),
    nonzero(TgSize),
    nonzero(UsePrintf),
    nonzero(UseConstants),
    nonzero(Exceptions),
];

pub(super) fn list(out: &mut Writer, module: &Module) {
    if out.options.metadata {
        out.string(0, "compile_options", &module.compile_options);
        out.string(0, "driver_info", &module.producer);
    }
    out.part(0, ".globaldata", module.parts.filled(Part::Constants).filter(|_| out.options.data));
    let mut sections = 0;
    for kernel in &module.kernels {
        out.line(0, format_args!(".kernel {}", kernel.name));
        match &kernel.config {
            Some(config) => settings(out, kernel, config),
            None => raw_parts(out, kernel),
        }
        out.kernel_code(kernel, &mut sections);
    }
}

fn settings(out: &mut Writer, kernel: &Kernel, config: &Config) {
    out.line(1, ".config");
    out.settings(config, "", SETTINGS);
    for datum in &kernel.user_data {
        out.line(
            2,
            format_args!(".userdata {}, {}", datum.class_name(), joined([datum.slot, datum.first, datum.count])),
        );
    }
    kernel.cl_args.iter().for_each(|arg| out.cl_arg(arg, true));
    kernel.samplers.iter().for_each(|value| out.line(2, format_args!(".sampler {value:#x}")));
}

fn raw_parts(out: &mut Writer, kernel: &Kernel) {
    if out.options.metadata {
        out.part(1, ".header", kernel.parts.filled(Part::Header));
        if let Some(metadata) = kernel.parts.filled(Part::Metadata) {
            out.line(1, ".metadata");
            out.ascii(2, metadata);
        }
    }
    out.part(1, ".data", kernel.parts.filled(Part::Data).filter(|_| out.options.data));
    if out.options.cal_notes {
        kernel.notes.iter().for_each(|&(kind, bytes)| note(out, kind, bytes));
    }
}

fn note(out: &mut Writer, kind: u32, bytes: &[u8]) {
    let known = NOTES.iter().find(|note| note.number == kind);
    let start = known.map_or_else(|| format!(".calnote {kind:#x}"), |note| format!(".{}", note.name));
    let (layout, words) = (known.map_or(NoteLayout::Bytes, |note| note.layout), Vec::from_iter(words(bytes)));
    if layout == NoteLayout::Operand && bytes.len() == 4 {
        return out.line(1, format_args!("{start} {}", words[0]));
    }
    out.line(1, start);
    let shown = match layout {
        NoteLayout::Bytes | NoteLayout::Operand => 0,
        NoteLayout::Words => {
            out.words(2, &words);
            words.len()
        }
        NoteLayout::Entries(directive, digits) => {
            for entry in words.chunks_exact(digits.len()) {
                let operands = entry.iter().zip(digits).map(|(&word, &digits)| number(word, digits));
                out.line(2, format_args!(".{directive} {}", joined(operands)));
            }
            words.len() - words.len() % digits.len()
        }
    };
    out.bytes(2, &bytes[4 * shown..]);
}

impl Writer<'_> {
    /// `.arg`, as Catalyst or as OpenCL 2.0 has it.
    pub fn cl_arg(&mut self, arg: &ClArg, catalyst: bool) {
        let star = if arg.pointer.is_some() { "*" } else { "" };
        let mut operands =
            vec![arg.name.clone(), format!("\"{}\"", escape(&arg.type_name)), format!("{}{star}", arg.ty)];
        operands.extend((arg.ty == ClType::Structure).then(|| arg.struct_size.to_string()));
        let has_resource = match (arg.pointer, arg.ty) {
            (Some(space), _) => {
                operands.extend(Space::ALL.iter().filter(|row| row.1 == space).map(|row| row.0.to_owned()));
                operands.push(qualifiers(&QUALIFIERS, &arg.qualifiers).trim_start().into());
                operands.extend((catalyst && space == Space::Constant).then(|| arg.buffer_size.to_string()));
                catalyst && space != Space::Local
            }
            (None, ClType::Image(_)) => {
                operands.push(["", "read_only", "write_only", "read_write"][arg.access as usize].into());
                true
            }
            (None, ty) => ty == if catalyst { ClType::Counter } else { ClType::Sampler },
        };
        operands.extend(has_resource.then(|| arg.resource.unwrap_or(0).to_string()));
        operands.extend((arg.usage != Access::Both).then(|| ["unused", "rdonly", "wronly"][arg.usage as usize].into()));
        self.line(2, format_args!(".arg {}", joined(operands)));
    }
}
