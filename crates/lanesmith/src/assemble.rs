//! Assembling GCN source into a binary.

use std::path::PathBuf;

use lanesmith_asm::{Assembly, Format, Places, Settings};
use lanesmith_diag::Diagnostic;
use lanesmith_macros::Options;

use crate::load::{Input, LoadOptions};
use crate::{Error, Message, Result};

/// Assembles GCN source in CLRX's syntax into a binary. Directives in the source override what is chosen here.
///
/// ```
/// let binary = lanesmith::Assembler::new()
///     .target("gfx900")
///     .format("rawcode")
///     .define("COUNT=2")
///     .assemble("wait.s", ".rept COUNT \n s_nop 0 \n .endr")?;
/// assert_eq!(binary.bytes(), [0x00, 0x00, 0x80, 0xbf].repeat(2));
/// # Ok::<(), lanesmith::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Assembler {
    options: LoadOptions,
    format: Option<String>,
}

/// What an [`Assembler`] made.
#[derive(Clone, Debug)]
pub struct Binary {
    bytes: Vec<u8>,
    warnings: Vec<Message>,
    printed: String,
}

impl Assembler {
    /// An assembler with clrxasm's defaults: the `amd` format, for Cape Verde.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the device, such as `fiji` or `gfx906`.
    pub fn target(mut self, target: impl Into<String>) -> Self {
        self.options.target = Some(target.into());
        self
    }

    /// Names the format: `rawcode`, `amd`, `amdcl2`, `gallium` or `rocm`.
    pub fn format(mut self, format: impl Into<String>) -> Self {
        self.format = Some(format.into());
        self
    }

    /// Defines a symbol, from `NAME=VALUE` or `NAME` as `-D` does.
    pub fn define(mut self, definition: &str) -> Self {
        self.options.define(definition);
        self
    }

    /// Adds a folder in which to look for included files.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.include_dirs.push(folder.into());
        self
    }

    /// Assembles `source`. Messages call it `name`, and included files are also looked for beside that path.
    ///
    /// # Errors
    /// If the source, or a choice made here, is not valid.
    pub fn assemble(&self, name: &str, source: impl Into<Vec<u8>>) -> Result<Binary> {
        let mut settings = Settings::default();
        if let Some(format) = &self.format {
            settings.format = Format::named(format).map_err(Diagnostic::from)?;
        }
        if let Some(target) = &self.options.target {
            settings.gpu = Settings::gpu_named(target).map_err(Diagnostic::from)?;
        }
        let inputs = vec![lanesmith_macros::Input::new(name, source)];
        let (mut assembly, mut warnings) =
            (lanesmith_asm::assemble(inputs, settings, self.options.macros()?), Vec::new());
        let bytes = take_binary(&mut assembly, &mut warnings)?;
        let printed = String::from_utf8_lossy(&assembly.messages.printed).into_owned();
        Ok(Binary { bytes, warnings: warnings.into_iter().map(Message).collect(), printed })
    }
}

impl Binary {
    /// The contents of the file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What was doubtful in the source.
    pub fn warnings(&self) -> &[Message] {
        &self.warnings
    }

    /// What the source's `.print` directives wrote.
    pub fn printed(&self) -> &str {
        &self.printed
    }
}

/// Assembles source that is about to be run. Returns the binary, the settings as the source left them, and where
/// each instruction was written.
pub(crate) fn source(
    inputs: Vec<Input>,
    settings: Settings,
    options: &LoadOptions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(Vec<u8>, Settings, Places)> {
    let inputs = inputs.into_iter().map(|input| lanesmith_macros::Input::new(input.name, input.bytes)).collect();
    let mut assembly = lanesmith_asm::assemble(inputs, settings, Options { transcript: true, ..options.macros()? });
    Ok((take_binary(&mut assembly, warnings)?, assembly.settings, assembly.into_places()))
}

/// The binary and its warnings, or else every message as an error.
pub(crate) fn take_binary(assembly: &mut Assembly, warnings: &mut Vec<Diagnostic>) -> Result<Vec<u8>> {
    let diagnostics = std::mem::take(&mut assembly.messages.diagnostics);
    match assembly.binary.take() {
        Some(binary) => {
            warnings.extend(diagnostics);
            Ok(binary)
        }
        None => Err(Error::from(diagnostics)),
    }
}
