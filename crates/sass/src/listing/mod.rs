//! The structure of a file: `cuobjdump -sass` output, `nvdisasm` output, or SASS written directly.

mod attributes;
mod direct;
mod dump;
mod image;
mod scan;

pub use image::{Image, Kernel, Line, Section, SectionKind};

use crate::error::Result;

/// Whether `text` is the output of `cuobjdump` or `nvdisasm`.
pub fn is_listing(text: &str) -> bool {
    const KERNEL: &str = ".kernel";
    let marks = |line: &str| {
        let line = line.trim_start();
        line.starts_with("code for sm_")
            || line.starts_with("Function : ")
            || line.starts_with(".elftype") && line.contains("@\"ET_")
            || line.starts_with(".headerflags") && line.contains("EF_CUDA_")
    };
    let opens_kernel = |at: usize| {
        let before = text[..at].trim_end_matches(|c: char| c.is_whitespace() && c != '\n');
        let after = text[at + KERNEL.len()..].chars().next();
        (before.is_empty() || before.ends_with('\n')) && after.is_none_or(char::is_whitespace)
    };
    text.lines().any(marks) && !memchr::memmem::find_iter(text.as_bytes(), KERNEL).any(opens_kernel)
}

/// Reads a file. `target` serves where SASS written directly names none.
pub fn read(text: &str, target: Option<&str>) -> Result<Vec<Image>> {
    if is_listing(text) { dump::read(text) } else { direct::read(text, target, None).map(|image| vec![image]) }
}

/// Reads bare statements as one kernel.
pub fn read_snippet(text: &str, target: &str) -> Result<Image> {
    direct::read(text, Some(target), Some("snippet"))
}
