//! Results, on standard output or in files that are never left half written.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
#[cfg(unix)]
use std::sync::{Arc, atomic::AtomicBool};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// As many symbolic links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// Lets `fill` write to a buffered standard output. A reader that closes the pipe early is not an error.
pub fn stdout(fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    allow_closed_pipe(fill(&mut out).and_then(|()| out.flush()))
        .map_err(|cause| Error::new(format!("cannot write to standard output: {cause}")))
}

/// Replaces the file at `path` with `bytes`, all at once.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = OutputFile::create(path)?;
    file.write(bytes)?;
    file.commit()
}

/// A file being written. Until [`commit`](Self::commit), whatever was at its path stays as it was.
pub struct OutputFile {
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    /// A new file beside `target`, which will take its place.
    Staged { file: NamedTempFile, target: PathBuf },
    /// A device or a pipe, which cannot be replaced.
    Stream(Box<dyn Write + Send>),
}

impl OutputFile {
    /// Fails at once if `path` cannot be written. `-` is standard output.
    pub fn create(path: &Path) -> Result<Self> {
        let sink = Sink::open(path).map_err(|cause| Error::io("write", path, &cause))?;
        Ok(Self { path: path.to_owned(), sink })
    }

    /// Fails if a file at `path` could not be replaced, and leaves no trace. Gives the file's true path, unless it is
    /// a device or a pipe, which may notice being opened.
    pub fn probe(path: &Path) -> Result<Option<PathBuf>> {
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
            return Ok(None);
        }
        let Sink::Staged { file, target } = Self::create(path)?.sink else { return Ok(None) };
        let beside = fs::canonicalize(file.path()).map_err(|cause| Error::io("write", path, &cause))?;
        Ok(target.file_name().map(|name| beside.with_file_name(name)))
    }

    /// Appends `bytes`, unbuffered.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let written = match &mut self.sink {
            Sink::Staged { file, .. } => file.as_file_mut().write_all(bytes),
            Sink::Stream(stream) => allow_closed_pipe(stream.write_all(bytes).and_then(|()| stream.flush())),
        };
        let name = if self.path == Path::new("-") { Path::new("to standard output") } else { &self.path };
        written.map_err(|cause| Error::io("write", name, &cause))
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<()> {
        if let Sink::Staged { file, target } = self.sink {
            file.persist(target).map_err(|failed| Error::io("write", &self.path, &failed.error))?;
        }
        Ok(())
    }
}

impl Sink {
    fn open(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") || path == Path::new("/dev/stdout") {
            return Ok(Self::Stream(Box::new(io::stdout())));
        }
        let existing = fs::metadata(path).ok();
        if let Some(metadata) = &existing {
            // Opening also refuses a folder, and a file that is protected against writing.
            let file = OpenOptions::new().append(true).open(path)?;
            if !metadata.is_file() || path.starts_with("/dev/fd") || path == Path::new("/dev/stderr") {
                return Ok(Self::Stream(Box::new(file)));
            }
        }
        // Passing the limit on a file's size would otherwise kill the process, and leave the staged file behind.
        #[cfg(unix)]
        let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::new(AtomicBool::new(false)));
        let target = follow_links(path)?;
        let folder = target.parent().unwrap_or(Path::new("."));
        // Unlike a temporary file's own, `create_new`'s permissions follow the umask.
        let file = tempfile::Builder::new().prefix(".lanesmith-").make_in(folder, |path| File::create_new(path))?;
        if let Some(metadata) = existing {
            file.as_file().set_permissions(metadata.permissions())?;
        }
        Ok(Self::Staged { file, target })
    }
}

/// The file that `path` leads to, which need not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(next) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(next);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn allow_closed_pipe(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|cause| if cause.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(cause) })
}
