//! Getting from files to a [`Module`], through whichever front end their content calls for.

pub(crate) mod bundle;
mod gcn;
mod includes;
mod kind;
pub(crate) mod macros;
mod pisa;
mod sass;
mod snapshot;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use lanesmith_diag::Diagnostic;
use lanesmith_ir as ir;

pub(crate) use kind::{Isa, Kind};
pub use snapshot::Snapshot;

use crate::{Error, Module, Result};

/// One file's contents.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    /// For messages.
    pub name: String,
    /// Where it was read, if from a file.
    pub path: Option<PathBuf>,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = File::open(path).and_then(read_to_end).map_err(|cause| Error::io("read", path, &cause))?;
        Ok(Self { name: path.display().to_string(), path: Some(path.to_owned()), bytes })
    }
}

/// Reads a file, a pipe or a terminal. A device such as `/dev/urandom` would fill the machine's memory.
pub(crate) fn read_to_end(mut file: File) -> io::Result<Vec<u8>> {
    #[cfg(unix)]
    if std::os::unix::fs::FileTypeExt::is_char_device(&file.metadata()?.file_type())
        && !io::IsTerminal::is_terminal(&file)
        && file.read(&mut [0])? > 0
    {
        return Err(io::Error::other("it is a device, which may never end"));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What `--target`, `-D` and `-I` say.
#[derive(Clone, Debug, Default)]
pub(crate) struct LoadOptions {
    pub target: Option<String>,
    pub defines: Vec<(String, Option<String>)>,
    pub include_dirs: Vec<PathBuf>,
    pub snapshot: Snapshot,
    pub limits: lanesmith_macros::Limits,
}

/// Loads a [`Module`] with options, or from several files.
///
/// ```
/// let source = ".kernel answer \n MOV R0, VALUE ; \n EXIT ;";
/// let module = lanesmith::Loader::new().bytes("answer.sass", source).target("sm_90").define("VALUE=42").load()?;
/// assert_eq!((module.target().as_str(), module.only_kernel()?.name()), ("sm_90", "answer"));
/// # Ok::<(), lanesmith::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Loader {
    origins: Vec<Origin>,
    options: LoadOptions,
}

#[derive(Clone, Debug)]
enum Origin {
    File(PathBuf),
    Memory(Input),
}

impl Loader {
    /// A loader with no input yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file. Several PISA modules are linked, and several GCN sources are assembled as one.
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.origins.push(Origin::File(path.into()));
        self
    }

    /// Adds source text, a listing or a binary that is already in memory. Messages call it `name`.
    pub fn bytes(mut self, name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        self.origins.push(Origin::Memory(Input { name: name.into(), path: None, bytes: bytes.into() }));
        self
    }

    /// Names the device to assemble or compile for, or picks one from a file that has several: `gfx906`, `sm_90`.
    pub fn target(mut self, target: impl Into<String>) -> Self {
        self.options.target = Some(target.into());
        self
    }

    /// Defines a symbol for source text, from `NAME=VALUE` or `NAME` as `-D` does.
    pub fn define(mut self, definition: &str) -> Self {
        self.options.define(definition);
        self
    }

    #[cfg(feature = "cli")]
    pub(crate) fn limits(mut self, limits: lanesmith_macros::Limits) -> Self {
        self.options.limits = limits;
        self
    }

    /// Adds a folder in which to look for included files.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.include_dirs.push(folder.into());
        self
    }

    #[doc(hidden)]
    pub fn snapshot(mut self, snapshot: Snapshot) -> Self {
        self.options.snapshot = snapshot;
        self
    }

    /// Reads the inputs, and assembles or compiles those that need it.
    ///
    /// # Errors
    /// If an input cannot be read, or is not a valid program.
    pub fn load(self) -> Result<Module> {
        let read = |origin| match origin {
            Origin::File(path) => {
                let name = path.display().to_string();
                let bytes = self
                    .options
                    .snapshot
                    .get(format!("file {name}"), || Input::read(&path).map(|input| input.bytes))?;
                Ok(Input { name, path: Some(path), bytes })
            }
            Origin::Memory(input) => Ok::<_, Error>(input),
        };
        let inputs = self.origins.into_iter().map(read).collect::<Result<Vec<_>>>()?;
        let kind = common_kind(&inputs, self.options.target.as_deref())?;
        let name = inputs[0].name.clone();
        let mut warnings = Vec::new();
        let load = match kind.isa() {
            Isa::Gcn => gcn::load,
            Isa::Pisa => pisa::load,
            Isa::Sass => sass::load,
        };
        let code = load(inputs, kind, &self.options, &mut warnings)?;
        Ok(Module::new(name, code, warnings))
    }
}

/// What all the inputs are. Only GCN source and PISA may come as several.
fn common_kind(inputs: &[Input], target: Option<&str>) -> Result<Kind> {
    let (first, others) = inputs.split_first().ok_or_else(|| Error::new("there is no input to load"))?;
    if inputs.iter().all(|input| input.bytes.is_empty()) {
        return Err(Error::new(format!("{} is empty", first.name)));
    }
    let kind = Kind::of(first, target)?;
    if let Some(target) = target.filter(|target| Isa::of_target(target) != kind.isa()) {
        return Err(Error::new(format!("{} is {kind}, which does not run on `{target}`", first.name)));
    }
    for other in others {
        let other_kind = Kind::of(other, target)?;
        if other_kind != kind || !matches!(kind, Kind::GcnSource | Kind::Pisa) {
            let message = format!("cannot join {} ({kind}) and {} ({other_kind})", first.name, other.name);
            return Err(Diagnostic::error(message).help("several inputs must be all PISA or all GCN source").into());
        }
    }
    Ok(kind)
}

/// Parses a few statements in `target`'s syntax.
pub(crate) fn snippet(target: &str, code: &str) -> Result<Box<dyn ir::Snippet>> {
    match Isa::of_target(target) {
        Isa::Gcn => gcn::snippet(target, code),
        Isa::Pisa => pisa::snippet(code),
        Isa::Sass => sass::snippet(target, code),
    }
}
