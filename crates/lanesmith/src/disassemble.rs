//! Disassembling a binary.

use std::fmt::Write;

use lanesmith_asm::{Disassembly, Settings};
use lanesmith_diag::Diagnostic;
use lanesmith_formats::Format;

use crate::load::{Input, Kind, LoadOptions, bundle};
use crate::{Error, Result, nvidia};

/// Turns a binary into text: GCN into CLRX's syntax, and NVIDIA's code into the listing of NVIDIA's own tools.
///
/// ```
/// let code = [0x00, 0x00, 0x81, 0xbf];
/// let source = lanesmith::Disassembler::new().target("gfx900").raw().exact().disassemble("end.bin", code)?;
/// assert!(source.contains("s_endpgm"));
/// assert_eq!(lanesmith::Assembler::new().assemble("end.s", source)?.bytes(), code);
/// # Ok::<(), lanesmith::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Disassembler {
    pub(crate) target: Option<String>,
    pub(crate) exact: bool,
    pub(crate) options: Disassembly,
}

impl Default for Disassembler {
    fn default() -> Self {
        let options = Disassembly { metadata: true, data: true, config: true, ..Disassembly::default() };
        Self { target: None, exact: false, options }
    }
}

impl Disassembler {
    /// A disassembler that lists the code, the data and each kernel's settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the device, for raw code and for the binaries that do not record theirs.
    pub fn target(mut self, target: impl Into<String>) -> Self {
        self.target = Some(target.into());
        self
    }

    /// Takes the input for GCN instructions alone.
    pub fn raw(mut self) -> Self {
        self.options.raw = true;
        self
    }

    /// Takes raw code for GCN 1.5 to be for waves of 32 lanes.
    pub fn wave32(mut self) -> Self {
        self.options.wave32 = true;
        self
    }

    /// Gives GCN source that assembles to the very same file, and that can be edited.
    pub fn exact(mut self) -> Self {
        self.exact = true;
        self
    }

    /// Disassembles `bytes`. Messages call them `name`.
    ///
    /// # Errors
    /// If the binary is damaged or of no known format, or the target is unknown.
    pub fn disassemble(&self, name: &str, bytes: impl Into<Vec<u8>>) -> Result<String> {
        let mut text = String::new();
        self.list(&Input { name: name.into(), path: None, bytes: bytes.into() }, &mut text, &mut Vec::new())?;
        Ok(text)
    }

    /// Writes nothing if it fails. Errors of `text` are its own to remember.
    pub(crate) fn list(&self, input: &Input, text: &mut dyn Write, warnings: &mut Vec<Diagnostic>) -> Result<()> {
        let name = &input.name;
        // What cannot even be read as text is most likely raw code.
        match Kind::of(input, self.target.as_deref()).unwrap_or(Kind::GcnSource) {
            _ if self.options.raw => self.list_gcn(input, text),
            Kind::GcnBinary if input.bytes.starts_with(b"\x7fELF") || Format::detect(&input.bytes).is_some() => {
                self.list_gcn(input, text)
            }
            Kind::GcnBinary if bundle::is_bundle(&input.bytes) => self.list_gcn(input, text),
            Kind::GcnBinary | Kind::GcnSource | Kind::Pisa | Kind::Sass => {
                let error = Diagnostic::error(format!("{name} is not a binary of any known format"));
                Err(error.help("for GCN instructions alone, add `--raw` and name the device with `-g`").into())
            }
            kind if self.exact => Err(Error::new(format!("{name} is {kind}, but only GCN has exact listings"))),
            kind => {
                let options = LoadOptions { target: self.target.clone(), ..LoadOptions::default() };
                nvidia::listing(input, kind, &options, warnings).map(|listing| _ = text.write_str(&listing))
            }
        }
    }

    fn list_gcn(&self, input: &Input, text: &mut dyn Write) -> Result<()> {
        let mut options = self.options;
        if let Some(target) = &self.target {
            options.read.gpu = Some(Settings::gpu_named(target).map_err(Diagnostic::from)?);
        }
        let bytes = bundle::code_object(&input.name, &input.bytes, options.read.gpu)?;
        let listed = if self.exact {
            lanesmith_asm::disassemble_exactly(bytes, &options).map(|listing| _ = text.write_str(&listing))
        } else {
            lanesmith_asm::disassemble(bytes, &options, text)
        };
        let named = |error: Diagnostic| Diagnostic { message: format!("{}: {}", input.name, error.message), ..error };
        Ok(listed.map_err(named)?)
    }
}
