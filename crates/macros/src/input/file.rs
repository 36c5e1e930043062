//! Source files. A large one is read through a window, and is loaded whole only to show a message.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Mutex, OnceLock, PoisonError};

use lanesmith_diag::text::{BOM, Wide};

/// The size of a window, and of the largest file that is simply loaded.
const WINDOW: usize = 64 << 10;

/// Positions in a file are 32-bit.
const LARGEST: u64 = u32::MAX as u64;

trait Stream: Read + Seek + Send {}

impl<T: Read + Seek + Send> Stream for T {}

/// A named source of bytes.
pub struct Input {
    pub(crate) name: String,
    stream: Box<dyn Stream>,
}

impl Input {
    /// Bytes that are in memory.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self::stream(name, io::Cursor::new(bytes.into()))
    }

    /// Bytes that are read as they are needed. If `stream` turns out not to seek, it is read whole.
    pub fn stream(name: impl Into<String>, stream: impl Read + Seek + Send + 'static) -> Self {
        Self { name: name.into(), stream: Box::new(stream) }
    }

    /// Reads up to `count` bytes from `offset` on.
    pub(crate) fn read_part(mut self, offset: u64, count: u64) -> io::Result<Vec<u8>> {
        if self.stream.seek(SeekFrom::Start(offset)).is_err() {
            io::copy(&mut self.stream.by_ref().take(offset.min(LARGEST)), &mut io::sink())?;
        }
        let mut bytes = Vec::new();
        self.stream.take(count).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Finds the files that `.include` and `.incbin` name.
pub trait Includes: Send + Sync {
    /// Opens `name`, as it is written in the input called `from`.
    fn open(&self, name: &str, from: &str) -> io::Result<Input>;
}

pub(super) struct File {
    pub name: String,
    /// Where the text starts, after any byte order mark.
    start: usize,
    /// Present for a large file.
    stream: Option<Mutex<Box<dyn Stream>>>,
    whole: OnceLock<Vec<u8>>,
    line_starts: OnceLock<Vec<u32>>,
}

impl File {
    pub fn open(Input { name, mut stream }: Input) -> io::Result<Self> {
        let mut bytes = Vec::with_capacity(WINDOW);
        let large = stream.by_ref().take(WINDOW as u64).read_to_end(&mut bytes)? == WINDOW;
        let wide = Wide::detect(&bytes);
        let streamed = large && wide.is_none() && stream.stream_position().is_ok();
        if large && !streamed {
            stream.by_ref().take(LARGEST).read_to_end(&mut bytes)?;
        }
        if let Some(wide) = wide {
            bytes = wide.decode(&bytes).into();
        }
        check_size(bytes.len())?;
        bytes.shrink_to_fit();
        let start = if bytes.starts_with(BOM) { BOM.len() } else { 0 };
        let (stream, whole) = if streamed { (Some(Mutex::new(stream)), OnceLock::new()) } else { (None, bytes.into()) };
        Ok(Self { name, start, stream, whole, line_starts: OnceLock::new() })
    }

    /// Appends up to `count` bytes from `offset` on, and returns how many there were.
    fn read(&self, offset: usize, count: u64, into: &mut Vec<u8>) -> io::Result<usize> {
        let Some(stream) = &self.stream else { return Ok(0) };
        let mut stream = stream.lock().unwrap_or_else(PoisonError::into_inner);
        stream.seek(SeekFrom::Start(offset as u64))?;
        stream.by_ref().take(count).read_to_end(into)
    }

    /// All of the text. If the file can no longer be read, messages just show less of it.
    pub fn text(&self) -> &[u8] {
        self.whole.get_or_init(|| {
            let mut bytes = Vec::new();
            // A device may have no end, and then it has no size either.
            let size = self.stream.as_ref().and_then(|stream| stream.lock().ok()?.seek(SeekFrom::End(0)).ok());
            self.read(0, size.unwrap_or(0).clamp(WINDOW as u64, LARGEST), &mut bytes).ok();
            bytes
        })
    }

    /// The number of the line that holds `offset`, where the line starts, and its text.
    pub fn line(&self, offset: usize) -> (u32, usize, &[u8]) {
        let text = self.text();
        let starts = self.line_starts.get_or_init(|| {
            let ends = memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"));
            std::iter::once(self.start).chain(ends.map(|at| at + 1)).map(|start| start as u32).collect()
        });
        let number = starts.partition_point(|&start| start as usize <= offset).max(1);
        let start = starts[number - 1] as usize;
        let rest = text.get(start..).unwrap_or_default();
        (number as u32, start, &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())])
    }
}

fn check_size(size: usize) -> io::Result<()> {
    if (size as u64) < LARGEST { Ok(()) } else { Err(io::Error::other("a source file must be smaller than 4 GiB")) }
}

/// A position in a file, with the text that follows it.
pub(super) struct Window {
    /// The offset of the next statement in the file.
    pub offset: usize,
    buffer: Vec<u8>,
    /// The offset of `buffer` in the file.
    base: usize,
    /// How much of `buffer` is whole lines.
    usable: usize,
}

impl Window {
    pub fn new(file: &File) -> Self {
        Self { offset: file.start, buffer: Vec::new(), base: file.start, usable: 0 }
    }

    /// Whole lines from `offset` on. They are empty only at the end of the file.
    #[inline]
    pub fn lines<'a>(&'a mut self, file: &'a File) -> io::Result<&'a [u8]> {
        if file.stream.is_none() {
            return Ok(&file.text()[self.offset..]);
        }
        if self.offset == self.base + self.usable {
            self.refill(file)?;
        }
        Ok(&self.buffer[self.offset - self.base..self.usable])
    }

    #[cold]
    fn refill(&mut self, file: &File) -> io::Result<()> {
        self.buffer.drain(..self.usable);
        self.base = self.offset;
        self.usable = loop {
            // Doubling keeps one very long line linear.
            let count = WINDOW.max(self.buffer.len());
            self.buffer.reserve(count);
            let read = file.read(self.base + self.buffer.len(), count as u64, &mut self.buffer)?;
            check_size(self.base + self.buffer.len())?;
            match last_line_end(&self.buffer) {
                Some(end) if read > 0 => break end,
                // A NUL is refused when it is reached, so a file of zeros need not be read to its end.
                None if read > 0 && !self.buffer.starts_with(&[0]) => {}
                _ => break self.buffer.len(),
            }
        };
        Ok(())
    }
}

/// The end of the last line that no backslash continues.
fn last_line_end(text: &[u8]) -> Option<usize> {
    let continued = |at: usize| matches!(text[..=at], [.., b'\\', _] | [.., b'\\', b'\r', b'\n']);
    memchr::memrchr2_iter(b'\n', b'\r', text).find(|&at| !continued(at)).map(|at| at + 1)
}
