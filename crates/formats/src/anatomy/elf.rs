//! The numbers of an ELF file.

use std::ops::Range;

use super::{Anatomy, Formula, Mapping, Mark, Padding, size_of};
use crate::bytes::{Record, text};
use crate::elf::*;
use crate::error::{Result, ensure};
use crate::hsa::ENTRY_FIELD;

/// The dynamic tags whose values are addresses.
const ADDRESS_TAGS: [u64; 12] = [3, 4, 5, 6, 7, 12, 13, 17, 23, 25, 26, 0x6fff_fef5];

/// An ELF file that is being dissected.
pub(super) struct Dissection<'a, 'b> {
    pub anatomy: &'b mut Anatomy<'a>,
    pub elf: &'b Elf<'a>,
    /// What its labels start with.
    pub name: &'b str,
    /// Whether its local symbols are positions. Catalyst's compiler uses them as a table of resources.
    pub has_local_labels: bool,
}

impl<'a> Dissection<'a, '_> {
    pub fn run(mut self) -> Result<()> {
        let elf = self.elf;
        let total: usize = elf.sections.iter().map(|section| section.data.len()).sum();
        ensure!(total <= elf.bytes.len(), "the sections overlap");
        for section in elf.sections.iter().filter(|section| is_addressed(elf, section)) {
            let addresses = section.address..section.address.saturating_add(section.size);
            self.anatomy.mappings.push(Mapping { addresses, offsets: self.extent(section) });
        }
        self.header();
        self.segments();
        for table in elf.sections.iter().filter(|section| matches!(section.kind, SHT_SYMTAB | SHT_DYNSYM)) {
            self.symbols(table)?;
        }
        for section in &elf.sections {
            match section.kind {
                SHT_REL | SHT_RELA => self.relocations(section)?,
                SHT_DYNAMIC => self.dynamic(section),
                _ => {}
            }
        }
        elf.sections.iter().for_each(|section| self.section(section));
        self.paddings();
        Ok(())
    }

    fn base(&self) -> u64 {
        self.anatomy.range(self.elf.bytes).start
    }

    fn extent(&self, section: &Section) -> Range<u64> {
        let start = self.base() + section.offset.min(self.elf.bytes.len() as u64);
        start..start + section.data.len() as u64
    }

    /// An offset in this file, or an address. 0 stands for none.
    fn position(&self, mark: Option<Mark>) -> Formula {
        let base = Mark::start(self.base());
        mark.filter(|&mark| mark != base).map_or(Formula::Constant, |mark| Formula::Distance(base, mark))
    }

    fn offset(&self, offset: u64) -> Formula {
        self.position(self.base().checked_add(offset).map(Mark::start))
    }

    fn address(&self, address: u64) -> Formula {
        self.position(self.anatomy.at_address(address).filter(|_| address != 0))
    }

    /// The mark of a symbol's value or a relocation's place, and the formula of that number.
    fn place(&self, section: &Section, value: u64) -> Option<(Mark, Formula)> {
        let extent = self.extent(section);
        let offset = if section.kind == SHT_NOBITS { 0 } else { self.elf.offset_in(section, value) };
        let mark = Mark::within(&extent, extent.start.checked_add(offset)?)?;
        let from = Mark::start(if is_addressed(self.elf, section) { self.base() } else { extent.start });
        Some((mark, if from == mark { Formula::Constant } else { Formula::Distance(from, mark) }))
    }

    /// Adds row `index` of a table. Its fields are constant but for those that `formulas` names.
    fn row<const N: usize>(
        &mut self,
        record: &Record<N>,
        table: &[u8],
        index: usize,
        formulas: &[(&str, Formula)],
    ) -> u64 {
        let start = self.anatomy.range(table).start + index as u64 * record.size(self.elf.wide);
        let mut offset = start;
        for (name, size) in record.fields(self.elf.wide).into_iter().filter(|field| field.1 > 0) {
            let formula = formulas.iter().find(|row| row.0 == name).map_or(Formula::Constant, |row| row.1);
            self.anatomy.field(offset, size as u64, name, formula);
            offset += size as u64;
        }
        start
    }

    fn header(&mut self) {
        let (elf, base) = (self.elf, self.base());
        let table =
            |table: &[u8]| self.position((!table.is_empty()).then(|| Mark::start(self.anatomy.range(table).start)));
        let formulas = [
            ("e_entry", self.address(elf.entry)),
            ("e_phoff", table(elf.segment_table)),
            ("e_shoff", table(elf.section_table)),
        ];
        self.row(&HEADER, &elf.bytes[IDENT_SIZE as usize..], 0, &formulas);
        self.anatomy.names.insert(Mark::start(base), self.name.into());
        self.anatomy.title(base, format!("ELF header of {}", self.name));
    }

    fn segments(&mut self) {
        for (index, segment) in self.elf.segments.iter().enumerate() {
            let (offset, size) = (self.offset(segment.offset), size_of(&self.anatomy.range(segment.data)));
            let address = if self.elf.kind == ET_DYN { offset } else { Formula::Constant };
            let memory_size = if segment.size >= segment.data.len() as u64 { size } else { Formula::Constant };
            let formulas = [
                ("p_offset", offset),
                ("p_vaddr", address),
                ("p_paddr", address),
                ("p_filesz", size),
                ("p_memsz", memory_size),
            ];
            let row = self.row(&SEGMENT, self.elf.segment_table, index, &formulas);
            self.anatomy.title(row, format!("header of segment {index}"));
        }
    }

    fn section(&mut self, section: &Section<'a>) {
        let (name, extent) = (text(section.name), self.extent(section));
        let offset = self.offset(section.offset);
        let address = if is_addressed(self.elf, section) { offset } else { Formula::Constant };
        let formulas = [("sh_addr", address), ("sh_offset", offset), ("sh_size", size_of(&extent))];
        let row = self.row(&SECTION, self.elf.section_table, section.index, &formulas);
        self.anatomy.title(row, format!("header of section {} {name}", section.index));
        if extent.is_empty() {
            return;
        }
        self.anatomy.titles.entry(extent.start).or_default().insert(0, format!("section {name}"));
        self.anatomy.name(&extent, &format!("{}{name}", self.name));
        if name.starts_with(".debug") || name == ".eh_frame" {
            self.anatomy.rigid = Some(format!("section {name} describes it; strip the debugging information first"));
        }
    }

    fn symbols(&mut self, table: &Section<'a>) -> Result<()> {
        for (index, symbol) in self.elf.symbols_in(table)?.into_iter().enumerate() {
            let is_label = symbol.section != 0 && (self.has_local_labels || symbol.info >> 4 != 0);
            let section = self.elf.sections.get(usize::from(symbol.section)).filter(|_| is_label);
            let mut formulas = Vec::new();
            if let Some((section, (mark, value))) = section.and_then(|it| Some((it, self.place(it, symbol.value)?))) {
                let end = mark.offset.saturating_add(symbol.size);
                let range = mark.offset..if end <= self.extent(section).end { end } else { mark.offset };
                formulas.extend([("st_value", value), ("st_size", size_of(&range))]);
                if mark.is_start && !symbol.name.is_empty() && !section.data.is_empty() {
                    self.anatomy.name(&range, &brief(symbol.name));
                }
            }
            let row = self.row(&SYMBOL, table.data, index, &formulas);
            self.anatomy.title(row, format!("symbol {index} {}", brief(symbol.name)));
        }
        Ok(())
    }

    fn relocations(&mut self, table: &Section<'a>) -> Result<()> {
        let elf = self.elf;
        for (index, relocation) in elf.relocations_in(table)?.into_iter().enumerate() {
            let place = match elf.sections.get(table.info).filter(|_| table.info != 0) {
                Some(section) => self.place(section, relocation.offset),
                None => self.anatomy.at_address(relocation.offset).map(|mark| (mark, self.position(Some(mark)))),
            };
            // A linker may keep the relocations that it has carried out.
            if elf.kind != ET_DYN || table.flags & SHF_ALLOC != 0 {
                self.anatomy.relocated.extend(place.map(|(mark, _)| mark.offset));
            }
            let addend = self.addend(table, &relocation).unwrap_or_else(|| {
                self.anatomy.rigid.get_or_insert_with(|| "a relocation refers to a place in it by number".into());
                Formula::Constant
            });
            let formulas = [("r_offset", place.map_or(Formula::Constant, |place| place.1)), ("r_addend", addend)];
            let row = match table.kind {
                SHT_RELA => self.row(&RELA, table.data, index, &formulas),
                _ => self.row(&REL, table.data, index, &formulas),
            };
            self.anatomy.title(row, format!("relocation {index} {}", brief(relocation.symbol.name)));
        }
        Ok(())
    }

    /// `None` if it depends on the code in a way that is not known.
    fn addend(&self, table: &Section, relocation: &Relocation) -> Option<Formula> {
        if relocation.kind == R_AMDGPU_RELATIVE64 {
            return Some(self.address(relocation.addend));
        }
        let section = self.elf.sections.get(usize::from(relocation.symbol.section));
        let Some(code) = section.filter(|it| relocation.symbol.kind() == STT_SECTION && it.flags & SHF_EXECINSTR != 0)
        else {
            return Some(Formula::Constant);
        };
        // A local function goes by its offset, plus the relocation's own from the `s_getpc_b64` or the descriptor's start.
        let bias = match relocation.kind {
            _ if table.kind != SHT_RELA => return None,
            R_AMDGPU_REL32_LO => 4,
            R_AMDGPU_REL32_HI => 12,
            R_AMDGPU_REL64 => ENTRY_FIELD,
            _ => 0,
        };
        let (extent, offset) = (self.extent(code), relocation.addend.checked_sub(bias)?);
        let function = Mark::within(&extent, extent.start.checked_add(offset)?)?;
        self.anatomy.names.contains_key(&function).then_some(Formula::Distance(Mark::start(extent.start), function))
    }

    fn dynamic(&mut self, table: &Section<'a>) {
        for (index, [tag, value]) in DYNAMIC.table(self.elf.wide, table.data).enumerate() {
            let formula = if ADDRESS_TAGS.contains(&tag) { self.address(value) } else { Formula::Constant };
            self.row(&DYNAMIC, table.data, index, &[("d_val", formula)]);
        }
    }

    /// Sections and tables keep their alignment. A loaded segment moves only by whole pages, so it keeps every alignment
    /// within it, and its distance from those after it does not shrink.
    fn paddings(&mut self) {
        let (elf, base) = (self.elf, self.base());
        let word = if elf.wide { 8 } else { 4 };
        let sections = elf.sections.iter().map(|section| (section.data, section.align));
        let loaded = elf.segments.iter().filter(|segment| segment.kind == PT_LOAD && elf.kind == ET_DYN);
        let pieces = sections
            .chain(loaded.map(|it| (it.data, it.align)))
            .chain([(elf.segment_table, word), (elf.section_table, word)]);
        let pieces: Vec<_> =
            pieces.filter(|it| !it.0.is_empty()).map(|(data, align)| (self.anatomy.range(data), align)).collect();
        let mut ends: Vec<_> = pieces.iter().map(|piece| piece.0.end).collect();
        ends.sort_unstable();
        for (range, align) in pieces.into_iter().filter(|piece| piece.0.start > base) {
            let gap = ends[..ends.partition_point(|&end| end <= range.start)].last().copied().unwrap_or(range.start);
            self.anatomy.pad(gap, range.start, Padding { size: 0, base, align, word: None });
        }
    }
}

/// Whether symbols and code refer to the section by address. Only ROCm's linked objects have such sections.
fn is_addressed(elf: &Elf, section: &Section) -> bool {
    elf.kind == ET_DYN && section.address != 0
}

/// A name for a label or a comment. Any number of symbols can share one long name.
fn brief(name: &[u8]) -> String {
    text(&name[..name.len().min(200)])
}
