//! What a file holds for one target: the contents of a cubin, as far as the text gives them.

use lanesmith_ir::Param;
use rustc_hash::FxHashMap;

use crate::error::{Error, Result, Span};
use crate::syntax::Symbols;

#[derive(Debug, Default)]
pub struct Image {
    /// As the file spells it. It may be a target that is not known, so long as the user picks another.
    pub target: String,
    pub target_span: Span,
    pub sections: Vec<Section>,
    pub kernels: Vec<Kernel>,
    /// The section that defines each symbol.
    pub symbols: FxHashMap<String, usize>,
    /// Whether the text is in named sections, which share their symbols.
    pub has_data: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SectionKind {
    #[default]
    Code,
    Constant(u32),
    Global,
    Shared,
    Attributes,
}

#[derive(Debug, Default)]
pub struct Section {
    pub kind: SectionKind,
    /// The function that it belongs to, or empty if it belongs to all.
    pub owner: String,
    /// The offset of each label.
    pub labels: FxHashMap<String, u64>,
    /// In order of offset.
    pub lines: Vec<Line>,
    pub size: u64,
    /// The parts that are not zeros, each at its offset.
    pub data: Vec<(u64, Vec<u8>)>,
    pub relocations: Vec<Relocation>,
}

/// One instruction, not yet parsed.
#[derive(Clone, Debug)]
pub struct Line {
    pub offset: u32,
    pub span: Span,
    /// The first 64 bits of the encoding, if the listing has them.
    pub encoding: Option<u64>,
    /// The last `//## File "name", line N` comment.
    pub origin: Option<Span>,
}

/// Data that depends on symbols.
#[derive(Debug)]
pub struct Relocation {
    pub offset: u64,
    pub bytes: usize,
    pub expression: Span,
}

#[derive(Debug, Default)]
pub struct Kernel {
    pub name: String,
    /// The index of its code.
    pub section: usize,
    /// Each parameter, with its offset from the first.
    pub params: Option<Vec<(u32, Param)>>,
    /// Where the parameters lie in bank 0, if the file says.
    pub params_start: Option<u32>,
    /// Static shared memory, with the part that the system reserves.
    pub shared_bytes: Option<u64>,
    pub stack_bytes: Option<u32>,
    pub registers: Option<u32>,
    pub max_threads: Option<u32>,
    pub required_block: Option<[u32; 3]>,
}

impl Image {
    pub fn has_attributes(&self) -> bool {
        self.sections.iter().any(|section| section.kind == SectionKind::Attributes)
    }

    /// Adds a section, and gives its index.
    pub fn add_section(&mut self, kind: SectionKind, owner: &str) -> usize {
        self.sections.push(Section { kind, owner: owner.to_owned(), ..Section::default() });
        self.sections.len() - 1
    }

    pub fn add_kernel(&mut self, name: &str, section: usize) {
        self.kernels.push(Kernel { name: name.to_owned(), section, ..Kernel::default() });
    }

    /// Defines a label. Labels of the same name in other sections are hidden only from this one.
    pub fn define(&mut self, text: &str, name: Span, section: usize, offset: u64) -> Result<()> {
        let label = &text[name.clone()];
        self.symbols.entry(label.to_owned()).or_insert(section);
        match self.sections[section].labels.insert(label.to_owned(), offset) {
            None => Ok(()),
            Some(_) => Err(Error::new(name, format!("`{label}` is defined twice"))),
        }
    }

    /// Finds a symbol as the code of section `from` sees it.
    pub fn find(&self, name: &str, from: Option<usize>) -> Option<(usize, u64)> {
        let within = |section: usize| Some((section, *self.sections[section].labels.get(name)?));
        from.and_then(within).or_else(|| within(*self.symbols.get(name).filter(|_| self.has_data)?))
    }
}

impl Section {
    /// Its contents, or `None` if there is no memory for them. Relocations are left as zeros.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        let (mut bytes, size) = (Vec::new(), usize::try_from(self.size).ok()?);
        bytes.try_reserve_exact(size).ok()?;
        bytes.resize(size, 0);
        for (offset, data) in &self.data {
            bytes[*offset as usize..][..data.len()].copy_from_slice(data);
        }
        Some(bytes)
    }

    /// The index of the instruction that a jump to `offset` runs.
    pub fn line_at(&self, offset: u32) -> Option<usize> {
        // Where every instruction has 16 bytes, there is no need to search.
        let guess = offset as usize / 16;
        if self.lines.get(guess).is_some_and(|line| line.offset == offset) {
            return Some(guess);
        }
        let index = self.lines.partition_point(|line| line.offset < offset);
        // In 64-bit code, a jump may go to the scheduling word before an instruction.
        let skips_word = |found: u32| offset.is_multiple_of(32) && found - offset == 8;
        self.lines.get(index).filter(|line| line.offset == offset || skips_word(line.offset)).map(|_| index)
    }
}

impl Relocation {
    pub fn apply(&self, bytes: &mut [u8], value: u64) {
        bytes[self.offset as usize..][..self.bytes].copy_from_slice(&value.to_le_bytes()[..self.bytes]);
    }
}

/// Before a launch, a symbol's address is its offset.
impl Symbols for Image {
    fn address(&self, name: &str, _: bool) -> Option<u64> {
        Some(self.position(name)?.1)
    }

    fn position(&self, name: &str) -> Option<(usize, u64)> {
        self.find(name, None)
    }
}
