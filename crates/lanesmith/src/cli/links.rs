//! `lanesmith links`, which lets build scripts that call CLRX's tools by name find this command.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use clap::ValueHint;
use lanesmith_diag::Diagnostic;

use super::output;
use crate::{Error, Result};

const TOOLS: [&str; 2] = ["clrxasm", "clrxdisasm"];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanesmith links
  lanesmith links ~/.local/bin")]
pub struct Args {
    /// Where to make them [default: beside this command]
    #[arg(value_hint = ValueHint::DirPath)]
    folder: Option<PathBuf>,
}

/// The file that was run. Under Python that is a script, and the process's own executable is the interpreter.
fn command() -> Result<PathBuf> {
    let is_command = |path: &PathBuf| path.file_stem().is_some_and(|stem| stem == "lanesmith") && path.is_file();
    let executable = env::current_exe().map_err(|cause| Error::new(format!("cannot find this command: {cause}")))?;
    let script = env::args_os().skip(1).take(1).filter_map(|script| fs::canonicalize(script).ok()).find(is_command);
    match script {
        Some(script) => Ok(script),
        None if executable.file_stem().is_some_and(|stem| stem.to_string_lossy().starts_with("python")) => {
            Err(Error::new("run the `lanesmith` script itself, so that the links can lead to it"))
        }
        None => Ok(executable),
    }
}

fn link(command: &Path, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(command, path);
    #[cfg(not(unix))]
    return fs::hard_link(command, path);
}

pub fn run(args: &Args) -> Result<()> {
    let command = command()?;
    let folder = args.folder.as_deref().or(command.parent()).unwrap_or(Path::new("."));
    let paths = TOOLS.map(|tool| folder.join(tool).with_extension(env::consts::EXE_EXTENSION));
    let is_made = |path: &Path| fs::canonicalize(path).is_ok_and(|target| target == command);
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok() && !is_made(path)) {
        let error = Diagnostic::error(format!("{} exists already", taken.display()));
        return Err(error.help("remove it, or name a folder that comes earlier in PATH").into());
    }
    fs::create_dir_all(folder).map_err(|cause| Error::io("make", folder, &cause))?;
    for path in paths.iter().filter(|path| !is_made(path)) {
        link(&command, path).map_err(|cause| Error::io("make", path, &cause))?;
    }
    output::stdout(|out| paths.iter().try_for_each(|path| writeln!(out, "{}", path.display())))
}
