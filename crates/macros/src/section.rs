//! Sections, and writing into the current one.

use crate::{Assembler, Error, Result, Value};

/// Names a [`Section`] of one [`Assembler`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SectionId(pub(crate) u32);

impl SectionId {
    /// The section of plain numbers, which `.struct` enters.
    pub const ABSOLUTE: Self = Self(0);

    /// Sections are numbered in the order in which they were added, from 1.
    #[inline]
    pub fn number(self) -> u32 {
        self.0
    }
}

/// What may go into a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// Bytes. Alignment pads with instructions.
    Code,
    /// Bytes.
    Data,
    /// Labels and skipped space, but no bytes.
    Space,
    /// Not even labels: the section stands for a block of settings.
    Nothing,
}

/// What the labels of a section mean in an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Labels {
    /// A number: the offset in the section.
    Absolute,
    /// A place. Only differences within the section are numbers.
    Relative,
    /// A place. Differences between all linked sections are numbers, once they have addresses.
    Linked,
    /// A place that the loader decides. Using one as a 32-bit number makes a [`Relocation`](crate::Relocation).
    Relocated,
}

/// A run of output.
#[derive(Clone, Debug)]
pub struct Section {
    /// For messages.
    pub name: String,
    /// What may go into it.
    pub holds: Holds,
    /// What its labels mean.
    pub labels: Labels,
    /// Where a [`Linked`](Labels::Linked) section is loaded.
    pub address: u64,
    /// Empty unless it holds code or data.
    pub bytes: Vec<u8>,
    space: u64,
}

impl Section {
    /// An empty section.
    pub fn new(name: impl Into<String>, holds: Holds, labels: Labels) -> Self {
        Self { name: name.into(), holds, labels, address: 0, bytes: Vec::new(), space: 0 }
    }

    /// Its size in memory.
    #[inline]
    pub fn size(&self) -> u64 {
        self.space.wrapping_add(self.bytes.len() as u64)
    }

    #[inline]
    fn holds_bytes(&self) -> bool {
        matches!(self.holds, Holds::Code | Holds::Data)
    }
}

impl Assembler {
    /// Adds a section without entering it.
    pub fn add_section(&mut self, section: Section) -> SectionId {
        self.sections.push(section);
        SectionId(self.sections.len() as u32 - 1)
    }

    /// Sends what follows to the end of a section.
    pub fn enter(&mut self, section: SectionId) {
        self.current = section;
    }

    /// The section that output goes to.
    #[inline]
    pub fn current_section(&self) -> SectionId {
        self.current
    }

    /// Every section but the absolute one, in the order in which they were added.
    pub fn section_ids(&self) -> impl Iterator<Item = SectionId> + use<> {
        (1..self.sections.len() as u32).map(SectionId)
    }

    /// A section.
    #[inline]
    pub fn section(&self, id: SectionId) -> &Section {
        &self.sections[id.0 as usize]
    }

    /// A section, to change. Its bytes must not shrink before [`run`](Self::run) has returned.
    #[inline]
    pub fn section_mut(&mut self, id: SectionId) -> &mut Section {
        &mut self.sections[id.0 as usize]
    }

    /// The bytes of a finished section. They are moved out, unless a transcript still refers to them.
    pub fn take_bytes(&mut self, id: SectionId) -> Vec<u8> {
        let bytes = &mut self.sections[id.0 as usize].bytes;
        if self.options.transcript { bytes.clone() } else { std::mem::take(bytes) }
    }

    /// The value of `.`
    #[inline]
    pub fn position(&self) -> Value {
        Value { number: self.section(self.current).size(), section: self.current }
    }

    /// Appends bytes to the current section.
    #[inline]
    pub fn emit(&mut self, bytes: &[u8]) -> Result<()> {
        self.room_for(bytes.len() as u64)?.extend_from_slice(bytes);
        Ok(())
    }

    /// Appends `count` zeros to the current section, and returns them.
    pub fn emit_zeros(&mut self, count: u64) -> Result<&mut [u8]> {
        let bytes = self.room_for(count)?;
        let start = bytes.len();
        let count = usize::try_from(count).ok().filter(|&count| bytes.try_reserve(count).is_ok());
        let count = count.ok_or_else(|| Error::new("there is not enough memory for this output").fatal())?;
        bytes.resize(start + count, 0);
        Ok(&mut bytes[start..])
    }

    /// Moves on by `count` bytes, and returns them, zeroed, if the section holds bytes.
    pub(crate) fn advance(&mut self, count: u64) -> Result<&mut [u8]> {
        self.require_positions()?;
        if self.section(self.current).holds_bytes() {
            return self.emit_zeros(count);
        }
        let (section, absolute) = (&mut self.sections[self.current.0 as usize], self.current == SectionId::ABSOLUTE);
        let (space, wrapped) = section.space.overflowing_add(count);
        if wrapped && !absolute {
            return Err(Error::new(format!("section `{}` is larger than the address space", section.name)));
        }
        section.space = space;
        Ok(&mut [])
    }

    pub(crate) fn enter_absolute(&mut self, offset: u64) {
        self.section_mut(SectionId::ABSOLUTE).space = offset;
        self.enter(SectionId::ABSOLUTE);
    }

    #[inline]
    fn room_for(&mut self, count: u64) -> Result<&mut Vec<u8>> {
        self.require_bytes()?;
        self.spend_output(count)?;
        Ok(&mut self.section_mut(self.current).bytes)
    }

    #[inline]
    pub(crate) fn require_bytes(&self) -> Result<()> {
        if self.section(self.current).holds_bytes() { Ok(()) } else { Err(self.refusal("code or data")) }
    }

    #[inline]
    pub(crate) fn require_positions(&self) -> Result<()> {
        match self.section(self.current).holds {
            Holds::Nothing => Err(self.refusal("labels or space")),
            _ => Ok(()),
        }
    }

    #[cold]
    fn refusal(&self, what: &str) -> Error {
        Error::new(format!("section `{}` cannot hold {what}", self.section(self.current).name))
            .help("switch to another section first, such as `.text`")
    }
}
