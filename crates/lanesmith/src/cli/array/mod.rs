//! Arrays for `run`: read, generated, saved and printed, each with only one copy in memory.

mod generate;
mod memory;
mod npy;
mod print;
mod source;

use std::path::Path;

use lanesmith_values::Scalar;

use memory::Memory;
pub use memory::check_room;
pub use source::{Plan, Source};

use super::output::OutputFile;
use crate::Result;

/// The type of an array's elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Element {
    pub size: usize,
    /// How it is printed. A complex number is two floats, and a record is its bytes.
    pub scalar: Scalar,
    /// NumPy's description of it, in little-endian order.
    descr: String,
}

/// The type and the shape of an array, whose elements lie in C order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Form {
    pub element: Element,
    pub shape: Vec<usize>,
}

impl Form {
    pub fn new(scalar: Scalar, shape: Vec<usize>) -> Self {
        Self { element: npy::element_of(scalar), shape }
    }

    /// The size in bytes, or `usize::MAX` if it is more.
    pub fn bytes(&self) -> usize {
        self.shape.iter().fold(self.element.size, |bytes, &length| bytes.saturating_mul(length))
    }
}

pub struct Array {
    pub form: Form,
    pub data: Memory,
    from_raw_file: bool,
}

impl Array {
    /// Writes a `.npy` file, or bare bytes, and leaves it to be committed.
    pub fn stage(&self, path: &Path) -> Result<OutputFile> {
        let mut file = OutputFile::create(path)?;
        let is_raw = match path.extension().and_then(|extension| extension.to_str()) {
            Some("npy") => false,
            Some("bin" | "raw") => true,
            _ => self.from_raw_file,
        };
        if !is_raw {
            file.write(&npy::header(&self.form))?;
        }
        file.write(&self.data)?;
        Ok(file)
    }
}

/// Reads a length, or lengths as in `4x16`.
pub fn parse_shape(text: &str) -> Result<Vec<usize>, String> {
    let length = |length: &str| length.replace('_', "").parse().ok().filter(|_| !text.starts_with("0x"));
    let shape: Option<_> = text.split(['x', ',']).map(length).collect();
    shape.ok_or_else(|| format!("`{text}` is not a length, or a shape such as 4x16"))
}
