//! `lanesmith dis`, which takes clrxdisasm's flags.

use std::fmt;
use std::path::{Path, PathBuf};

use clap::{ArgAction, ValueHint};
use lanesmith_asm::{Disassembly, Settings};
use lanesmith_diag::Diagnostic;
use lanesmith_formats::ReadOptions;
use lanesmith_gcn::ListingOptions;

use super::limits::number;
use super::program::read_stdin;
use super::{output, report};
use crate::load::Input;
use crate::{Disassembler, Error, Result};

#[derive(clap::Args)]
#[command(
    version,
    args_override_self = true,
    disable_help_flag = true,
    disable_version_flag = true,
    after_help = "Examples:
  lanesmith dis -aC kernel.clo
  lanesmith dis --exact kernel.hsaco > kernel.s
  lanesmith dis --raw -g fiji code.bin
  lanesmith dis kernel.cubin"
)]
pub struct Args {
    /// AMD binaries of any format, or NVIDIA's cubins and fat binaries; `-` is standard input
    #[arg(value_name = "FILE", required = true, value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,

    /// Print editable source that `lanesmith asm` turns back into the identical file
    #[arg(long)]
    exact: bool,

    /// Write to this file
    #[arg(long, short, value_name = "FILE", default_value = "-", hide_default_value = true, value_hint = ValueHint::FilePath)]
    output: PathBuf,

    #[command(flatten)]
    shown: Shown,

    #[command(flatten)]
    input: InputArgs,

    /// Print help
    #[arg(long, short = '?', alias = "usage", action = ArgAction::Help)]
    help: (),

    /// Print the version
    #[arg(long, action = ArgAction::Version)]
    version: (),
}

#[derive(clap::Args)]
#[command(next_help_heading = "What to show")]
struct Shown {
    /// All of -mdcsfh
    #[arg(long, short)]
    all: bool,

    /// Each kernel's settings, in place of the raw parts that they stand for
    #[arg(long, short = 'C')]
    config: bool,

    /// Metadata and headers
    #[arg(long, short)]
    metadata: bool,

    /// Global data
    #[arg(long, short)]
    data: bool,

    /// Catalyst's CAL notes
    #[arg(long = "calNotes", short)]
    cal_notes: bool,

    /// OpenCL 2.0's kernel setups
    #[arg(long, short)]
    setup: bool,

    /// With -C, OpenCL 2.0's settings as those of an HSA header
    #[arg(long = "HSAConfig", short = 'H')]
    hsa_config: bool,

    /// OpenCL 2.0's code in one section
    #[arg(long = "HSALayout", short = 'L')]
    hsa_layout: bool,

    /// The values of floating-point literals
    #[arg(long, short, alias = "float")]
    floats: bool,

    /// Each instruction's words
    #[arg(long, short)]
    hexcode: bool,

    /// Constants as CLRX 0.1.2 reads them
    #[arg(long = "buggyFPLit")]
    buggy_float_literals: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "What the input is")]
struct InputArgs {
    /// GCN instructions alone
    #[arg(long, short)]
    raw: bool,

    /// The device, for raw code, Gallium and amd3 [default: capeverde]
    #[arg(long = "gpuType", short = 'g', alias = "target", value_name = "DEVICE")]
    gpu: Option<String>,

    /// The first device of an architecture, such as GCN1.2 or GFX9
    #[arg(long, short = 'A')]
    arch: Option<String>,

    /// Code for waves of 32 lanes (GCN 1.5)
    #[arg(long, short = '3')]
    wave32: bool,

    /// The driver's version for OpenCL 2.0, as major * 100 + minor
    #[arg(long = "driverVersion", short = 't', value_name = "VERSION", value_parser = number::<u32>)]
    driver_version: Option<u32>,

    /// LLVM's version for Gallium; from 40000 on, kernels start with a header
    #[arg(long = "llvmVersion", value_name = "VERSION", value_parser = number::<u32>)]
    llvm_version: Option<u32>,
}

impl Args {
    fn disassembler(&self) -> Result<Disassembler> {
        let Self { shown, input, .. } = self;
        let generation = input.arch.as_deref().map(|name| Settings::generation_named(name.trim()));
        let read = ReadOptions {
            gpu: generation.transpose().map_err(Diagnostic::from)?.map(|generation| generation.first_gpu()),
            driver_version: input.driver_version.unwrap_or(0),
            llvm_version: input.llvm_version.unwrap_or(0),
        };
        let code = ListingOptions {
            float_literals: shown.all || shown.floats,
            hex_code: shown.all || shown.hexcode,
            code_position: true,
            buggy_fp_lit: shown.buggy_float_literals,
        };
        let options = Disassembly {
            raw: input.raw,
            read,
            wave32: input.wave32,
            metadata: shown.all || shown.metadata,
            data: shown.all || shown.data,
            cal_notes: shown.all || shown.cal_notes,
            setup: shown.all || shown.setup,
            config: shown.config,
            hsa_config: shown.hsa_config,
            hsa_layout: shown.hsa_layout,
            code,
        };
        Ok(Disassembler { target: input.gpu.as_deref().map(|name| name.trim().into()), exact: self.exact, options })
    }
}

/// Passes text on to a file in large pieces, and remembers the first failure.
struct Buffered<'a> {
    file: &'a mut output::OutputFile,
    text: String,
    outcome: Result<()>,
}

impl Buffered<'_> {
    const SIZE: usize = 64 << 10;

    /// Writes what is waiting, and then `more`.
    fn flush(&mut self, more: &str) {
        for text in [&self.text, more] {
            if self.outcome.is_ok() && !text.is_empty() {
                self.outcome = self.file.write(text.as_bytes());
            }
        }
        self.text.clear();
    }
}

impl fmt::Write for Buffered<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.text.len() + text.len() < Self::SIZE {
            self.text.push_str(text)
        } else {
            self.flush(text)
        }
        Ok(())
    }
}

fn list(disassembler: &Disassembler, path: &Path, out: &mut Buffered) -> Result<()> {
    let input = if path == Path::new("-") {
        Input { name: "<stdin>".into(), path: None, bytes: read_stdin()? }
    } else {
        Input::read(path)?
    };
    let mut warnings = Vec::new();
    out.text = format!("/* Disassembling '{}' */\n", input.name.replace("*/", "* /"));
    disassembler.list(&input, out, &mut warnings)?;
    out.flush("");
    report::diagnostics(&warnings);
    Ok(())
}

/// A file that fails does not stop the others, but an output file is written only if all succeed.
pub fn run(args: &Args) -> Result<()> {
    if args.exact && args.files.len() > 1 {
        return Err(Error::new("an exact listing is of one file"));
    }
    super::asm::refuse_to_overwrite(&args.output, &args.files)?;
    let disassembler = args.disassembler()?;
    let (mut out, mut errors) = (output::OutputFile::create(&args.output)?, Vec::new());
    for path in &args.files {
        let mut buffered = Buffered { file: &mut out, text: String::new(), outcome: Ok(()) };
        match list(&disassembler, path, &mut buffered) {
            Ok(()) => buffered.outcome?,
            Err(error) => errors.extend(error.messages().iter().map(|message| message.0.clone())),
        }
    }
    if errors.is_empty() { out.commit() } else { Err(errors.into()) }
}
