//! `lanesmith asm`, which takes clrxasm's flags.

mod plain;

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use clap::{ArgAction, ValueHint};
use lanesmith_asm::{CLRX_VERSION, Format, Settings};
use lanesmith_diag::{Diagnostic, Severity, Source};
use lanesmith_macros::{Expansion, Guest, Messages, Options};

use super::limits::{LimitArgs, number};
use super::output::{self, OutputFile};
use super::program::read_stdin;
use super::report;
use crate::load::{Input, Kind, LoadOptions};
use crate::{Error, Result};

/// A file's language is recognised from this many bytes. The rest of a large GCN source is streamed.
const HEAD_BYTES: usize = 32 << 10;

#[derive(clap::Args, Default, PartialEq)]
#[command(
    version,
    args_override_self = true,
    disable_help_flag = true,
    disable_version_flag = true,
    after_help = "Examples:
  lanesmith asm -b rocm -g gfx906 -o kernel.hsaco kernel.s
  lanesmith asm -b rawcode -g fiji -DROUNDS=4 --listing - -o code.bin loop.s
  lanesmith asm -E kernel.pisa"
)]
pub struct Args {
    /// GCN, PISA or SASS source; with none, or `-`, standard input
    ///
    /// Several GCN sources are assembled as one. PISA and SASS are expanded and checked.
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,

    /// The file to write: the GCN binary [default: a.out], or the expanded source
    #[arg(long, short, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,

    /// Print the source with macros, loops, conditions and includes expanded, instead of writing a binary
    #[arg(long, short = 'E')]
    expand: bool,

    /// Write offsets and bytes beside the expanded GCN source; `-` is standard output
    #[arg(long, short, value_name = "FILE", value_hint = ValueHint::FilePath)]
    listing: Option<PathBuf>,

    /// Define a symbol; its value is 0 if none is given
    #[arg(long = "defsym", short = 'D', alias = "define", value_name = "NAME[=VALUE]")]
    defines: Vec<String>,

    /// Look for included files in this folder too
    #[arg(long = "includePath", short = 'I', alias = "include", value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    include_dirs: Vec<PathBuf>,

    /// Start with the alternate macro syntax, as after `.altmacro`
    #[arg(long, short)]
    alternate: bool,

    /// Tell macro names apart by letter case
    #[arg(long = "noMacroCase", short = 'm')]
    no_macro_case: bool,

    /// Show no warnings
    #[arg(long = "noWarnings", short = 'w')]
    no_warnings: bool,

    #[command(flatten)]
    target: TargetArgs,

    #[command(flatten)]
    limits: LimitArgs,

    /// Print help
    #[arg(long, short, short_alias = '?', alias = "usage", action = ArgAction::Help)]
    help: (),

    /// Print the version
    #[arg(long, action = ArgAction::Version)]
    version: (),
}

#[derive(clap::Args, Default, PartialEq)]
struct TargetArgs {
    /// amd, amdcl2, gallium, rocm or rawcode [default: amd]
    #[arg(long = "binaryFormat", short = 'b', alias = "format", value_name = "FORMAT", help_heading = "Target")]
    format: Option<String>,

    /// The device, such as fiji or gfx906 [default: capeverde]
    #[arg(long = "gpuType", short = 'g', alias = "target", value_name = "DEVICE", help_heading = "Target")]
    gpu: Option<String>,

    /// The first device of an architecture, such as GCN1.2 or GFX9
    #[arg(long, short = 'A', help_heading = "Target")]
    arch: Option<String>,

    /// Write a 64-bit binary (amd, amdcl2 and gallium)
    #[arg(long = "64bit", short = '6', help_heading = "Target")]
    bits64: bool,

    /// Assemble for waves of 32 lanes (GCN 1.5)
    #[arg(long, short = '3', help_heading = "Target")]
    wave32: bool,

    /// The driver's version, as major * 100 + minor
    #[arg(long = "driverVersion", short = 't', value_name = "VERSION", value_parser = number::<u32>, help_heading = "Target")]
    driver_version: Option<u32>,

    /// LLVM's version for gallium, as major * 10000 + minor * 100 + patch
    #[arg(long = "llvmVersion", value_name = "VERSION", value_parser = number::<u32>, help_heading = "Target")]
    llvm_version: Option<u32>,

    /// Write the newer layout of ROCm binaries
    #[arg(long = "newROCmBinFormat", help_heading = "Target")]
    new_rocm_format: bool,

    /// Put the source's symbols in the binary
    #[arg(long = "forceAddSymbols", short = 'S', help_heading = "Target")]
    add_symbols: bool,

    /// Behave as this version of CLRX; from 200 on, counts of scalar registers include the special ones
    #[arg(long, value_name = "VERSION", value_parser = number::<u32>, default_value_t = CLRX_VERSION, help_heading = "Target")]
    policy: u32,

    /// Read floating-point literals as CLRX 0.1.2 did
    #[arg(long = "buggyFPLit", help_heading = "Target")]
    buggy_float_literals: bool,

    /// Accept only 0 and 1 as values of modifiers, as CLRX 0.1.5 did
    #[arg(long = "oldModParam", help_heading = "Target")]
    old_modifier_parameters: bool,
}

impl TargetArgs {
    fn settings(&self) -> lanesmith_macros::Result<Settings> {
        let defaults = Settings::default();
        let gpu = match (&self.gpu, &self.arch) {
            (Some(gpu), _) => Settings::gpu_named(gpu.trim())?,
            (None, Some(arch)) => Settings::generation_named(arch.trim())?.first_gpu(),
            (None, None) => defaults.gpu,
        };
        Ok(Settings {
            format: self.format.as_ref().map_or(Ok(defaults.format), |name| Format::named(name.trim()))?,
            gpu,
            bits64: self.bits64,
            wave32: self.wave32,
            driver_version: self.driver_version.unwrap_or(defaults.driver_version),
            llvm_version: self.llvm_version.unwrap_or(defaults.llvm_version),
            policy: self.policy,
            add_symbols: self.add_symbols,
            new_rocm_format: self.new_rocm_format,
            buggy_float_literals: self.buggy_float_literals,
            old_modifier_parameters: self.old_modifier_parameters,
            ..defaults
        })
    }
}

/// An input of which perhaps only the start has been read.
struct Opened {
    input: Input,
    /// The file, if there is more of it.
    file: Option<File>,
}

impl Opened {
    fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self { input: Input { name: "<stdin>".into(), path: None, bytes: read_stdin()? }, file: None });
        }
        let read = || {
            let (mut file, mut bytes) = (File::open(path)?, Vec::with_capacity(HEAD_BYTES));
            let has_more = file.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut bytes)? == HEAD_BYTES;
            let file = if has_more && file.rewind().is_ok() {
                Some(file)
            } else {
                file.read_to_end(&mut bytes).map(|_| None)?
            };
            Ok(Self { input: Input { name: path.display().to_string(), path: Some(path.to_owned()), bytes }, file })
        };
        read().map_err(|cause: io::Error| Error::io("read", path, &cause))
    }

    fn into_stream(self) -> lanesmith_macros::Input {
        match self.file {
            Some(file) => lanesmith_macros::Input::stream(self.input.name, file),
            None => lanesmith_macros::Input::new(self.input.name, self.input.bytes),
        }
    }

    fn into_source(self) -> Result<Source> {
        let input = match (&self.file, &self.input.path) {
            (Some(_), Some(path)) => Input::read(path)?,
            _ => self.input,
        };
        Ok(Source::decode(input.name, input.bytes)?)
    }
}

pub fn run(args: &Args) -> Result<()> {
    let stdin = [PathBuf::from("-")];
    let paths = if args.files.is_empty() { &stdin[..] } else { &args.files };
    let inputs = paths.iter().map(|path| Opened::open(path)).collect::<Result<Vec<_>>>()?;
    args.output.iter().chain(&args.listing).try_for_each(|output| refuse_to_overwrite(output, paths))?;
    // Flags that only GCN has leave no doubt about the language.
    let is_gcn = args.target.format.is_some() || args.target.arch.is_some();
    let kind = if is_gcn { Kind::GcnSource } else { Kind::of(&inputs[0].input, args.target.gpu.as_deref())? };
    match kind {
        Kind::GcnSource => args.assemble(inputs),
        Kind::Pisa => args.check(inputs, Guest::Pisa),
        Kind::Sass => args.check(inputs, Guest::Sass),
        _ => {
            let error =
                Diagnostic::error(format!("{} is {kind}, not source that can be assembled", inputs[0].input.name));
            Err(error.help("`lanesmith dis` shows its machine code, and `lanesmith run` runs it").into())
        }
    }
}

pub fn refuse_to_overwrite(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let Some(target) = fs::canonicalize(output).ok().filter(|target| target.is_file()) else { return Ok(()) };
    if inputs.iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == target)) {
        return Err(Error::new(format!("{} is an input, and would be overwritten", output.display())));
    }
    Ok(())
}

impl Args {
    fn macro_options(&self) -> Result<Options> {
        let mut options = LoadOptions {
            include_dirs: self.include_dirs.clone(),
            limits: self.limits.limits(),
            ..LoadOptions::default()
        };
        self.defines.iter().for_each(|definition| options.define(definition));
        Ok(Options {
            alternate_macros: self.alternate,
            case_sensitive_macros: self.no_macro_case,
            transcript: self.expand || self.listing.is_some(),
            ..options.macros()?
        })
    }

    /// Shows what was printed and the warnings, or fails with the errors.
    fn show(&self, Messages { mut diagnostics, printed }: Messages) -> Result<()> {
        // Expanded source keeps standard output to itself.
        if !printed.is_empty() && !self.expand {
            output::stdout(|out| out.write_all(&printed))?;
        }
        diagnostics.retain(|diagnostic| !self.no_warnings || diagnostic.severity == Severity::Error);
        if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            return Err(diagnostics.into());
        }
        report::diagnostics(&diagnostics);
        Ok(())
    }

    fn assemble(&self, inputs: Vec<Opened>) -> Result<()> {
        let settings = self.target.settings().map_err(Diagnostic::from)?;
        let inputs = inputs.into_iter().map(Opened::into_stream).collect();
        let mut assembly = lanesmith_asm::assemble(inputs, settings, self.macro_options()?);
        self.show(std::mem::take(&mut assembly.messages))?;
        let (bytes, default) = if self.expand {
            (assembly.expanded(), "-")
        } else {
            (assembly.binary.take().unwrap_or_default(), "a.out")
        };
        // Neither file is put in place unless both can be written.
        let mut file = OutputFile::create(self.output.as_deref().unwrap_or(Path::new(default)))?;
        file.write(&bytes)?;
        if let Some(path) = &self.listing {
            output::write_file(path, &assembly.listing())?;
        }
        file.commit()
    }

    /// Expands and validates source that has no binary form.
    fn check(&self, inputs: Vec<Opened>, guest: Guest) -> Result<()> {
        if self.listing.is_some() {
            return Err(Error::new("only GCN source has a listing, since PISA and SASS are not encoded"));
        }
        let (options, mut expanded) = (self.macro_options()?, String::new());
        for input in inputs {
            let Expansion { source, messages } = lanesmith_macros::expand(input.into_source()?, guest, &options);
            self.show(messages)?;
            let Some(source) = source else { continue };
            expanded += source.text();
            // The expansion is most wanted when it is not valid.
            if !self.expand {
                self.validate(source, guest)?;
            }
        }
        let path = self.output.as_deref().or(self.expand.then_some(Path::new("-")));
        path.map_or(Ok(()), |path| output::write_file(path, expanded.as_bytes()))
    }

    fn validate(&self, source: Source, guest: Guest) -> Result<()> {
        Ok(match guest {
            Guest::Pisa => lanesmith_pisa::validate(source),
            Guest::Sass => lanesmith_sass::validate(source, self.target.gpu.as_deref()),
        }?)
    }
}
