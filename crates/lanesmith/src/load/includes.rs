//! The one way in which source text reaches other files.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use lanesmith_macros::{Includes, Input};

use super::Snapshot;

/// A snapshot holds no file larger than this, which also bounds a device that never ends.
const MAX_KEPT_BYTES: u64 = 1 << 28;

/// Looks in the current folder and then in the include folders, as CLRX does, and last beside the including file.
pub(super) struct DiskIncludes {
    pub folders: Vec<PathBuf>,
    pub snapshot: Snapshot,
}

impl Includes for DiskIncludes {
    fn open(&self, name: &str, from: &str) -> io::Result<Input> {
        if !self.snapshot.is_kept() {
            return self.find(name, from).map(|(path, file)| Input::stream(path, file));
        }
        let path = self.snapshot.get(format!("include {name:?} from {from:?}"), || {
            self.find(name, from).map(|(path, _)| path.into_bytes())
        })?;
        let path = String::from_utf8_lossy(&path);
        let bytes = self.snapshot.get(format!("file {path}"), || {
            let mut bytes = Vec::new();
            let size = self.find(name, from)?.1.take(MAX_KEPT_BYTES + 1).read_to_end(&mut bytes)?;
            if size as u64 > MAX_KEPT_BYTES { Err(io::Error::from(io::ErrorKind::FileTooLarge)) } else { Ok(bytes) }
        })?;
        Ok(Input::new(path, bytes))
    }
}

impl DiskIncludes {
    fn find(&self, name: &str, from: &str) -> io::Result<(String, File)> {
        // Source that was written on Windows has the other separator.
        let name = name.replace('\\', "/");
        let folders = [Path::new("")].into_iter().chain(self.folders.iter().map(PathBuf::as_path));
        let mut fault = None;
        for path in folders.chain(Path::new(from).parent()).map(|folder| folder.join(&name)) {
            match open_file(&path) {
                Ok(file) => return Ok((path.display().to_string(), file)),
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
