//! The one way in which source text reaches other files.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use lanesmith_macros::{Includes, Input};

/// Looks in the current folder and then in the include folders, as CLRX does, and last beside the including file.
pub(super) struct DiskIncludes {
    pub folders: Vec<PathBuf>,
}

impl Includes for DiskIncludes {
    fn open(&self, name: &str, from: &str) -> io::Result<Input> {
        // Source that was written on Windows has the other separator.
        let name = name.replace('\\', "/");
        let folders = [Path::new("")].into_iter().chain(self.folders.iter().map(PathBuf::as_path));
        let mut fault = None;
        for path in folders.chain(Path::new(from).parent()).map(|folder| folder.join(&name)) {
            match open_file(&path) {
                Ok(file) => return Ok(Input::stream(path.display().to_string(), file)),
                Err(error) if error.kind() != io::ErrorKind::NotFound => fault = fault.or(Some(error)),
                Err(_) => {}
            }
        }
        let nowhere = "it is not in the current folder, in a folder given with -I, or beside this file";
        Err(fault.unwrap_or_else(|| io::Error::new(io::ErrorKind::NotFound, nowhere)))
    }
}

fn open_file(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    if file.metadata()?.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(file) }
}
