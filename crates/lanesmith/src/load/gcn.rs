//! AMD GCN, from source or from a binary.

use lanesmith_asm::{Format, Settings};
use lanesmith_diag::Diagnostic;
use lanesmith_formats::{Program, ReadOptions};
use lanesmith_gcn_lift::{GcnModule, GcnSnippet, Places};
use lanesmith_ir::{Module, Snippet};

use super::{Input, Kind, LoadOptions, bundle};
use crate::{Error, Result, assemble};

pub fn load(
    inputs: Vec<Input>,
    kind: Kind,
    options: &LoadOptions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Box<dyn Module>> {
    let gpu = options.target.as_deref().map(Settings::gpu_named).transpose().map_err(Diagnostic::from)?;
    let name = inputs[0].name.clone();
    let read =
        |bytes: &[u8], options| Program::load(bytes, &options).map_err(|error| Error::new(format!("{name}: {error}")));
    if kind == Kind::GcnBinary {
        let bytes = bundle::code_object(&name, &inputs[0].bytes, gpu)?;
        let program = read(bytes, ReadOptions { gpu, ..ReadOptions::default() })?;
        if let Some(gpu) = gpu.filter(|gpu| gpu.generation() != program.gpu.generation()) {
            return Err(Error::new(format!("{name} is for {}, and does not run on {gpu}", program.gpu)));
        }
        return Ok(Box::new(GcnModule::new(program, None)));
    }
    let settings = Settings::default();
    let settings = Settings { gpu: gpu.unwrap_or(settings.gpu), ..settings };
    let (bytes, settings, places) = assemble::source(inputs, settings, options, warnings)?;
    if settings.format == Format::Raw {
        let message = format!("{name} is raw code, which does not say how its kernel starts");
        return Err(Diagnostic::error(message).help("choose a format such as `.rocm`, or use `lanesmith eval`").into());
    }
    let Settings { gpu, driver_version, llvm_version, .. } = settings;
    let program = read(&bytes, ReadOptions { gpu: Some(gpu), driver_version, llvm_version })?;
    let places = by_address(places, &program, settings.format);
    Ok(Box::new(GcnModule::new(program, Some(places))))
}

/// Finds source by addresses in the loaded image, not by offsets in the assembler's sections.
fn by_address(places: lanesmith_asm::Places, program: &Program, format: Format) -> Places {
    let code = program.segments.iter().find(|segment| segment.executable);
    let (start, size) = code.map_or((0, 1), |segment| (segment.address, segment.size));
    // OpenCL 2.0 has a section for each kernel, unless one section holds their headers too.
    let by_kernel = format == Format::Amd || format == Format::AmdCl2 && places.place(0, size - 1).is_none();
    let starts: Vec<u64> =
        if by_kernel { program.kernels.iter().map(|entry| entry.address).collect() } else { vec![start] };
    Box::new(move |address| {
        let section = starts.iter().rposition(|&start| start <= address)?;
        places.place(section, address - starts[section])
    })
}

pub fn snippet(target: &str, code: &str) -> Result<Box<dyn Snippet>> {
    let gpu = Settings::gpu_named(target).map_err(Diagnostic::from)?;
    let settings = Settings { format: Format::Raw, gpu, ..Settings::default() };
    let input = Input { name: "<code>".into(), path: None, bytes: code.into() };
    let (bytes, settings, places) = assemble::source(vec![input], settings, &LoadOptions::default(), &mut Vec::new())?;
    if settings.format != Format::Raw {
        return Err(Diagnostic::error("`eval` takes bare instructions")
            .help("a whole kernel is for `lanesmith run`")
            .into());
    }
    Ok(Box::new(GcnSnippet::new(
        settings.gpu,
        settings.wave32,
        bytes,
        Some(Box::new(move |offset| places.place(0, offset))),
    )?))
}
