//! A binary as a row of bytes, with every number marked that depends on where something lies.
//!
//! An exact listing writes those numbers as distances between labels. Unchanged, it assembles to the same bytes. If an
//! edit moves something, the assembler works the numbers out again.

mod elf;
mod formats;

use std::collections::BTreeMap;
use std::ops::Range;

use lanesmith_gcn::Gpu;

use crate::bytes::number;
use crate::error::Result;
use crate::{Format, Module, ReadOptions, gallium, offset_of};

/// A position in the file. Padding can come between what ends at an offset and what starts there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mark {
    /// From the start of the file.
    pub offset: u64,
    /// Whether it belongs to what follows, not to what precedes.
    pub is_start: bool,
}

impl Mark {
    /// The start of what is at `offset`.
    pub fn start(offset: u64) -> Self {
        Self { offset, is_start: true }
    }

    /// The end of what is before `offset`.
    pub fn end(offset: u64) -> Self {
        Self { offset, is_start: false }
    }

    /// A position within `range`, or its end.
    pub fn within(range: &Range<u64>, offset: u64) -> Option<Self> {
        (range.start..=range.end)
            .contains(&offset)
            .then_some(Self { offset, is_start: offset < range.end || range.is_empty() })
    }
}

/// What a number depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formula {
    /// Nothing.
    Constant,
    /// It grows with the distance from the first mark to the second.
    Distance(Mark, Mark),
    /// It is `.pgmrsrc1`, which holds the register counts of this one of [`Anatomy::kernels`].
    Rsrc1(usize),
    /// It grows with the kernel's scalar registers.
    Sgprs(usize),
    /// It grows with the kernel's vector registers.
    Vgprs(usize),
}

/// A number in the file.
#[derive(Clone, Debug)]
pub struct Field {
    /// 1, 2, 3, 4 or 8 bytes.
    pub size: u64,
    /// What it is.
    pub name: String,
    /// Its value.
    pub value: u64,
    /// What it depends on.
    pub formula: Formula,
}

/// Padding that keeps what follows at its distance from a multiple of `align`.
#[derive(Clone, Copy, Debug)]
pub struct Padding {
    /// Its present size, which is less than `align`.
    pub size: u64,
    /// The offset that the multiples count from.
    pub base: u64,
    /// A power of two.
    pub align: u64,
    /// The word that it repeats; `None` for zero bytes.
    pub word: Option<u32>,
}

/// Instructions.
#[derive(Clone, Debug)]
pub struct Code {
    /// The section, or the kernel's own code, that they are part of.
    pub section: Range<u64>,
    /// The one of [`Anatomy::kernels`] that they are the body of.
    pub kernel: Option<usize>,
    /// Whether waves have 32 lanes.
    pub wave32: bool,
}

/// The registers that a kernel declares.
#[derive(Clone, Debug)]
pub struct Declared {
    /// The kernel's name.
    pub name: String,
    /// With VCC and its kin.
    pub sgprs: u32,
    /// Vector registers.
    pub vgprs: u32,
    /// The multiple in which `.pgmrsrc1` counts them.
    pub vgpr_granule: u32,
}

/// A section with an address.
#[derive(Clone, Debug)]
struct Mapping {
    addresses: Range<u64>,
    /// Empty if the section takes no room in the file.
    offsets: Range<u64>,
}

/// How a binary is put together. The maps are by offset in the file.
#[derive(Debug, Default)]
pub struct Anatomy<'a> {
    /// The file.
    pub bytes: &'a [u8],
    /// `None` for code alone.
    format: Option<Format>,
    /// Its device.
    pub gpu: Gpu,
    /// Whether that is only a default.
    pub is_gpu_assumed: bool,
    /// The numbers that the format defines. They can overlap only in a damaged file.
    pub fields: BTreeMap<u64, Field>,
    /// The padding, by the offset of what follows it.
    pub paddings: BTreeMap<u64, Padding>,
    /// Where code starts, and where it gives way to data (`None`).
    pub code: BTreeMap<u64, Option<Code>>,
    /// What starts at an offset, for a reader.
    pub titles: BTreeMap<u64, Vec<String>>,
    /// The names that the file has for positions.
    pub names: BTreeMap<Mark, String>,
    /// The words that relocations fill in.
    pub relocated: Vec<u64>,
    /// The kernels.
    pub kernels: Vec<Declared>,
    /// Why the code cannot change its length, if something depends on it in a way that is not understood.
    pub rigid: Option<String>,
    mappings: Vec<Mapping>,
}

impl<'a> Anatomy<'a> {
    /// Dissects a binary of any format.
    pub fn of(bytes: &'a [u8], options: &ReadOptions) -> Result<Self> {
        let mut module = Module::read(bytes, options)?;
        let is_gpu_assumed = match module.format {
            Format::Gallium => !gallium::guess(&mut module, options),
            _ => options.gpu.is_none() && module.rocm.has_default_device(),
        };
        let mut anatomy =
            Self { bytes, format: Some(module.format), gpu: module.gpu, is_gpu_assumed, ..Self::default() };
        anatomy.add_module(&module)?;
        anatomy.relocated.sort_unstable();
        Ok(anatomy)
    }

    /// Takes all of `bytes` for code.
    pub fn of_code(bytes: &'a [u8], gpu: Option<Gpu>, wave32: bool) -> Self {
        let mut anatomy =
            Self { bytes, gpu: gpu.unwrap_or_default(), is_gpu_assumed: gpu.is_none(), ..Self::default() };
        anatomy.start_code(&(0..bytes.len() as u64), 0, None, wave32);
        anatomy
    }

    /// Takes a part of one kernel or function for data.
    pub fn mark_data(&mut self, range: Range<u64>) {
        let around = self.code.range(..=range.start).next_back().and_then(|(_, code)| code.clone());
        self.code.entry(range.end).or_insert(around);
        self.code.insert(range.start, None);
        self.title(range.start, "data".into());
    }

    /// What the program counter points to if `distance` is added to it at `from`. It moves as the mark does.
    pub fn reach(&self, code: &Code, from: u64, distance: i64) -> Option<Mark> {
        if let Some(mapping) = self.mappings.iter().find(|mapping| mapping.offsets == code.section) {
            return self.at_address(
                mapping.addresses.start.wrapping_add(from - code.section.start).wrapping_add_signed(distance),
            );
        }
        // Mesa puts the constants straight after the code.
        let target = from.checked_add_signed(distance)?;
        Mark::within(
            &code.section,
            if self.format == Some(Format::Gallium) { target.min(code.section.end) } else { target },
        )
    }

    fn at_address(&self, address: u64) -> Option<Mark> {
        let inside = self.mappings.iter().find(|mapping| mapping.addresses.contains(&address));
        let mapping = inside.or_else(|| self.mappings.iter().find(|mapping| mapping.addresses.end == address))?;
        let Range { start, end } = mapping.offsets;
        Mark::within(&mapping.offsets, start.saturating_add(address - mapping.addresses.start).min(end))
    }

    /// Where a slice of the file lies.
    fn range(&self, slice: &[u8]) -> Range<u64> {
        let start = offset_of(self.bytes, slice).unwrap_or(0);
        start..start + slice.len() as u64
    }

    fn value(&self, offset: u64, size: u64) -> Option<u64> {
        self.bytes.get(offset as usize..)?.get(..size as usize).map(number)
    }

    fn field(&mut self, offset: u64, size: u64, name: impl Into<String>, formula: Formula) {
        let is_inside = |mark: Mark| mark.offset <= self.bytes.len() as u64;
        let formula = match formula {
            Formula::Distance(from, to) if !is_inside(from) || !is_inside(to) => Formula::Constant,
            formula => formula,
        };
        if let Some(value) = self.value(offset, size) {
            self.fields.insert(offset, Field { size, name: name.into(), value, formula });
        }
    }

    fn title(&mut self, offset: u64, title: String) {
        self.titles.entry(offset).or_default().push(title);
    }

    /// Names the start and the end of a range, unless they have names.
    fn name(&mut self, range: &Range<u64>, name: &str) {
        self.names.entry(Mark::start(range.start)).or_insert_with(|| name.into());
        if !range.is_empty() {
            self.names.entry(Mark::end(range.end)).or_insert_with(|| format!("{name}.end"));
        }
    }

    /// Keeps what starts at `offset` aligned. The bytes from `gap` on are the present padding, if they look like it.
    fn pad(&mut self, gap: u64, offset: u64, mut padding: Padding) {
        let bytes = self.bytes.get(gap as usize..offset as usize).unwrap_or_default();
        let unit = if padding.word.is_some() { 4 } else { 1 };
        let filler = if unit == 4 { bytes.get(..4) } else { Some(&[0][..]) };
        if let Some(filler) = filler
            && (bytes.len() as u64) < padding.align
            && bytes.chunks(unit).all(|chunk| chunk == filler)
        {
            (padding.size, padding.word) = (bytes.len() as u64, padding.word.map(|_| number(filler) as u32));
        }
        let is_stronger = self.paddings.get(&offset).is_none_or(|old| old.align < padding.align);
        if padding.align > 1 && padding.align.is_power_of_two() && padding.align <= MAX_ALIGN && is_stronger {
            self.paddings.insert(offset, padding);
        }
    }
}

/// Pages are no larger.
const MAX_ALIGN: u64 = 1 << 21;

fn size_of(range: &Range<u64>) -> Formula {
    if range.is_empty() { Formula::Constant } else { Formula::Distance(Mark::start(range.start), Mark::end(range.end)) }
}
