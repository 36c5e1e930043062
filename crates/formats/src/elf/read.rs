use super::*;
use crate::bytes::{Cursor, c_string, round_up, slice, text};
use crate::error::{Result, ensure, error};

/// Symbols may share the bytes of their names, but not so often that copies of them would dwarf the file.
const MAX_NAME_SHARING: usize = 16;

/// An ELF file whose headers, sections and segments all lie within it.
pub(crate) struct Elf<'a> {
    pub bytes: &'a [u8],
    pub wide: bool,
    pub abi_version: u8,
    pub kind: u16,
    pub machine: u16,
    pub flags: u32,
    pub entry: u64,
    pub segment_table: &'a [u8],
    pub section_table: &'a [u8],
    pub segments: Vec<Segment<'a>>,
    pub sections: Vec<Section<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Section<'a> {
    pub index: usize,
    pub name: &'a [u8],
    pub kind: u32,
    pub flags: u64,
    pub address: u64,
    pub offset: u64,
    pub size: u64,
    pub link: usize,
    pub info: usize,
    pub align: u64,
    /// Empty if the section takes no room in the file.
    pub data: &'a [u8],
}

#[derive(Clone, Copy)]
pub(crate) struct Segment<'a> {
    pub kind: u32,
    pub flags: u32,
    pub offset: u64,
    pub address: u64,
    pub size: u64,
    pub align: u64,
    pub data: &'a [u8],
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Symbol<'a> {
    pub name: &'a [u8],
    pub info: u8,
    pub other: u8,
    pub section: u16,
    pub value: u64,
    pub size: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Relocation<'a> {
    pub offset: u64,
    pub kind: u64,
    pub symbol: Symbol<'a>,
    pub addend: u64,
}

pub(crate) struct Note<'a> {
    pub name: &'a [u8],
    pub kind: u32,
    pub data: &'a [u8],
}

impl<'a> Symbol<'a> {
    pub fn kind(&self) -> u8 {
        self.info & 15
    }

    pub fn is_global(&self) -> bool {
        self.info >> 4 == STB_GLOBAL
    }

    pub fn is_in(&self, section: &Section) -> bool {
        usize::from(self.section) == section.index
    }

    /// What lies between `prefix` and `suffix`, if the name has both.
    pub fn stem(&self, prefix: &str, suffix: &str) -> Option<&'a [u8]> {
        self.name.strip_prefix(prefix.as_bytes())?.strip_suffix(suffix.as_bytes())
    }
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut cursor = Cursor::new(bytes);
        let ident = cursor.take(IDENT_SIZE, "the ELF header")?;
        ensure!(ident.starts_with(MAGIC), "the ELF header does not start with ELF's signature");
        ensure!(matches!(ident[4], 1 | 2), "the ELF header gives the unknown class {}", ident[4]);
        ensure!(ident[5] == 1, "the ELF header is not little-endian");
        let wide = ident[4] == 2;
        let [kind, machine, _, entry, phoff, shoff, flags, _, phentsize, phnum, shentsize, shnum, names] =
            cursor.record(&HEADER, wide, "the ELF header")?;
        let table = |offset, entry_size, count, expected, part| {
            ensure!(count == 0 || entry_size == expected, "{part} has entries of {entry_size} bytes, not {expected}");
            slice(bytes, if count == 0 { 0 } else { offset }, entry_size * count, part)
        };
        let segment_table = table(phoff, phentsize, phnum, SEGMENT.size(wide), "the program header table")?;
        let section_table = table(shoff, shentsize, shnum, SECTION.size(wide), "the section header table")?;
        Ok(Self {
            bytes,
            wide,
            abi_version: ident[8],
            kind: kind as u16,
            machine: machine as u16,
            flags: flags as u32,
            entry,
            segment_table,
            section_table,
            segments: segments(bytes, wide, segment_table)?,
            sections: sections(bytes, wide, section_table, names as usize)?,
        })
    }

    pub fn section(&self, name: &str) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.name == name.as_bytes())
    }

    pub fn required(&self, name: &str) -> Result<&Section<'a>> {
        self.section(name).ok_or_else(|| error!("section `{name}` is missing"))
    }

    /// The symbol table, or the dynamic one if the file is stripped.
    pub fn symbols(&self) -> Result<Vec<Symbol<'a>>> {
        let table = |kind| self.sections.iter().find(|section| section.kind == kind);
        table(SHT_SYMTAB).or_else(|| table(SHT_DYNSYM)).map_or(Ok(Vec::new()), |table| self.symbols_in(table))
    }

    pub fn symbols_in(&self, table: &Section<'a>) -> Result<Vec<Symbol<'a>>> {
        let strings = self.linked(table)?.data;
        let mut room = self.bytes.len().saturating_mul(MAX_NAME_SHARING);
        let symbol = |(index, row): (usize, [u64; 8])| {
            let [name, value32, size32, info, other, section, value64, size64] = row;
            let name = string(strings, name).ok_or_else(|| {
                error!("the name of symbol {index} of `{}` lies outside the string table", text(table.name))
            })?;
            room = room
                .checked_sub(name.len())
                .ok_or_else(|| error!("the names of the symbols of `{}` overlap", text(table.name)))?;
            let (info, other, section) = (info as u8, other as u8, section as u16);
            Ok(Symbol { name, info, other, section, value: value32 | value64, size: size32 | size64 })
        };
        SYMBOL.table(self.wide, table.data).enumerate().map(symbol).collect()
    }

    /// The bytes that a symbol covers.
    pub fn contents(&self, symbol: &Symbol) -> Result<&'a [u8]> {
        let name = String::from_utf8_lossy(symbol.name);
        let section = self.sections.get(usize::from(symbol.section));
        let section = section.ok_or_else(|| error!("the section of symbol `{name}` does not exist"))?;
        slice(section.data, self.offset_in(section, symbol.value), symbol.size, format_args!("symbol `{name}`"))
    }

    /// Where in its section the value of a symbol or the place of a relocation lies.
    pub fn offset_in(&self, section: &Section, value: u64) -> u64 {
        if self.kind == ET_REL { value } else { value.wrapping_sub(section.address) }
    }

    pub fn relocations_in(&self, table: &Section<'a>) -> Result<Vec<Relocation<'a>>> {
        let symbols = match self.linked(table)? {
            _ if table.link == 0 => vec![Symbol::default()],
            linked if matches!(linked.kind, SHT_SYMTAB | SHT_DYNSYM) => self.symbols_in(linked)?,
            // The drivers ignore the link, and clrxasm can get it wrong.
            _ => self.symbols()?,
        };
        let relocation = |[offset, kind, index, addend]: [u64; 4]| {
            let symbol = *symbols.get(index as usize).ok_or_else(|| {
                error!("a relocation in `{}` refers to symbol {index}, which does not exist", text(table.name))
            })?;
            Ok(Relocation { offset, kind, symbol, addend })
        };
        if table.kind == SHT_RELA {
            RELA.table(self.wide, table.data).map(relocation).collect()
        } else {
            REL.table(self.wide, table.data).map(|[offset, kind, index]| relocation([offset, kind, index, 0])).collect()
        }
    }

    /// The relocations of the section with this name, if there is one.
    pub fn relocations(&self, name: &str) -> Result<Vec<Relocation<'a>>> {
        self.section(name).map_or(Ok(Vec::new()), |table| self.relocations_in(table))
    }

    /// The notes of section `.note`.
    pub fn notes(&self) -> Result<Vec<Note<'a>>> {
        let mut notes = Vec::new();
        let mut cursor = Cursor::new(self.section(".note").map_or(&[], |section| section.data));
        while !cursor.is_done() {
            let [name_size, size, kind] = cursor.words("the header of a note")?;
            let name = c_string(cursor.take(round_up(name_size.into(), 4), "the name of a note")?);
            notes.push(Note { name, kind, data: cursor.take(size.into(), format_args!("note {kind}"))? });
            cursor.position = round_up(cursor.position, 4);
        }
        Ok(notes)
    }

    fn linked(&self, section: &Section) -> Result<&Section<'a>> {
        let missing = || error!("`{}` links to section {}, which does not exist", text(section.name), section.link);
        self.sections.get(section.link).ok_or_else(missing)
    }
}

fn string(table: &[u8], offset: u64) -> Option<&[u8]> {
    table.get(offset as usize..).map(c_string)
}

fn segments<'a>(bytes: &'a [u8], wide: bool, table: &[u8]) -> Result<Vec<Segment<'a>>> {
    let segment = |(index, row): (usize, [u64; 9])| {
        let [kind, flags64, offset, address, _, file_size, size, flags32, align] = row;
        let data = slice(bytes, offset, file_size, format_args!("segment {index}"))?;
        Ok(Segment { kind: kind as u32, flags: (flags32 | flags64) as u32, offset, address, size, align, data })
    };
    SEGMENT.table(wide, table).enumerate().map(segment).collect()
}

fn sections<'a>(bytes: &'a [u8], wide: bool, table: &[u8], names: usize) -> Result<Vec<Section<'a>>> {
    let rows: Vec<_> = SECTION.table(wide, table).collect();
    let names = match rows.get(names) {
        Some(&[_, _, _, _, offset, size, ..]) => slice(bytes, offset, size, "the table of section names")?,
        None if rows.is_empty() => &[],
        None => return Err(error!("the table of section names is section {names}, which does not exist")),
    };
    let section = |(index, row): (usize, [u64; 10])| {
        let [name, kind, flags, address, offset, size, link, info, align, _] = row;
        let name = string(names, name).ok_or_else(|| error!("the name of section {index} lies outside its table"))?;
        let (kind, link, info) = (kind as u32, link as usize, info as usize);
        let data = match kind {
            SHT_NOBITS => &bytes[..0],
            _ => slice(bytes, offset, size, format_args!("section `{}`", String::from_utf8_lossy(name)))?,
        };
        Ok(Section { index, name, kind, flags, address, offset, size, link, info, align, data })
    };
    rows.into_iter().enumerate().map(section).collect()
}
