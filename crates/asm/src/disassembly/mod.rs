//! From a binary to source: clrxdisasm's listings, and exact ones.

mod catalyst;
mod code;
mod exact;
mod gallium;
mod hsa;
mod opencl2;
mod rocm;
mod writer;

use std::fmt::Write;

use lanesmith_diag::Diagnostic;
use lanesmith_formats::{Format, Module, ReadOptions};
use lanesmith_gcn::{Gpu, ListingOptions};

pub use exact::disassemble_exactly;
use writer::Writer;

/// What a listing shows, and what it takes the input for. These are clrxdisasm's flags.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disassembly {
    /// `-r`: the input is code alone.
    pub raw: bool,
    /// `-g`, `-t` and `--llvmVersion`.
    pub read: ReadOptions,
    /// `-3`
    pub wave32: bool,
    /// `-m`
    pub metadata: bool,
    /// `-d`
    pub data: bool,
    /// `-c`
    pub cal_notes: bool,
    /// `-s`
    pub setup: bool,
    /// `-C`: settings in place of the raw parts that they stand for.
    pub config: bool,
    /// `-H`: OpenCL 2.0's settings as those of an HSA header.
    pub hsa_config: bool,
    /// `-L`: OpenCL 2.0's code in one section.
    pub hsa_layout: bool,
    /// `-f`, `-h` and `--buggyFPLit`.
    pub code: ListingOptions,
}

/// Writes the listing of a binary, as clrxdisasm prints it. If the binary is refused, nothing is written. Errors of
/// `text` are its own to remember.
pub fn disassemble(bytes: &[u8], options: &Disassembly, text: &mut dyn Write) -> Result<(), Diagnostic> {
    if options.raw {
        let mut out = begin(text, options, "rawcode", options.read.gpu.unwrap_or_default());
        out.line(0, ".text");
        out.own_code(bytes, &[], 0);
        return Ok(());
    }
    let mut module = Module::read(bytes, &options.read).map_err(refusal)?;
    // No listing of clrxdisasm's has to be matched for the newer code objects, so these always show their settings.
    let options = &Disassembly { config: options.config || module.rocm.is_from_compiler(), ..*options };
    if options.config {
        module.describe().map_err(refusal)?;
    }
    let mut out = begin(text, options, module.format.name(), module.gpu);
    if module.format != Format::Rocm {
        out.line(0, if module.wide { ".64bit" } else { ".32bit" });
    }
    match module.format {
        Format::Catalyst => catalyst::list(&mut out, &module),
        Format::OpenCl2 => opencl2::list(&mut out, &module),
        Format::Gallium => gallium::list(&mut out, &module),
        Format::Rocm => rocm::list(&mut out, &module),
    }
    Ok(())
}

fn begin<'a>(text: &'a mut dyn Write, options: &Disassembly, format: &str, gpu: Gpu) -> Writer<'a> {
    let mut out = Writer::new(text, *options, gpu);
    out.line(0, format_args!(".{format}\n.gpu {gpu}"));
    if options.wave32 {
        out.line(0, ".wave32");
    }
    out
}

fn refusal(error: lanesmith_formats::Error) -> Diagnostic {
    Diagnostic::error(error.to_string())
}
