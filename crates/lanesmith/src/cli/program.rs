//! The flags that say what to load, for every subcommand that takes a program.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::ValueHint;

use super::report;
use crate::{Error, Loader, Module, Result, Snapshot};

#[derive(clap::Args)]
pub struct ProgramArgs {
    /// Source, a listing or a binary, recognised from its content; several PISA modules are linked
    #[arg(required = true, value_name = "PROGRAM", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,

    /// The device to assemble or compile for, or to pick from a file that has several, such as gfx906 or sm_90
    #[arg(long, short = 'g', alias = "gpuType", help_heading = "Loading")]
    target: Option<String>,

    /// Define a symbol for source text
    #[arg(long = "define", short = 'D', alias = "defsym", value_name = "NAME[=VALUE]", help_heading = "Loading")]
    defines: Vec<String>,

    /// Look for included files in this folder too
    #[arg(long = "include", short = 'I', alias = "includePath", value_name = "FOLDER", help_heading = "Loading")]
    include_dirs: Vec<PathBuf>,

    #[command(flatten)]
    limits: super::limits::LimitArgs,
}

impl ProgramArgs {
    /// Loads the module, and shows its warnings.
    pub fn load(&self) -> Result<Module> {
        self.load_keeping(&Snapshot::default())
    }

    /// The same, and leaves all that it reads in `snapshot`.
    pub fn load_keeping(&self, snapshot: &Snapshot) -> Result<Module> {
        let mut loader = Loader::new().limits(self.limits.limits()).snapshot(snapshot.clone());
        let stdin = || snapshot.get("file <stdin>".to_owned(), read_stdin);
        for file in &self.files {
            loader = if file == Path::new("-") { loader.bytes("<stdin>", stdin()?) } else { loader.file(file) };
        }
        loader = self.target.iter().fold(loader, Loader::target);
        loader = self.defines.iter().fold(loader, |loader, definition| loader.define(definition));
        let module = self.include_dirs.iter().fold(loader, Loader::include_dir).load()?;
        report::messages(module.warnings());
        Ok(module)
    }
}

pub fn read_stdin() -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(|cause| Error::io("read", Path::new("standard input"), &cause))?;
    Ok(bytes)
}
