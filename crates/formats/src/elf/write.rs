use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::*;
use crate::bytes::{from_words, round_up};
use crate::error::{Result, ensure, error};
use crate::{Module, Owner, Part, Place};

/// No format here addresses more, and a stray alignment must not exhaust the memory.
const MAX_SIZE: u64 = 1 << 31;

/// Lays sections and header tables out in the order in which they are added.
#[derive(Default)]
pub(crate) struct Builder<'a> {
    pub wide: bool,
    pub os_abi: u8,
    pub abi_version: u8,
    pub kind: u16,
    pub machine: u16,
    pub flags: u32,
    /// The piece at which execution starts.
    pub entry: Option<usize>,
    pub addresses: Addresses,
    pub segments: Vec<NewSegment>,
    pub pieces: Vec<Piece<'a>>,
    /// The numbers of the sections that hold what symbols refer to.
    pub places: Vec<(Place, u16)>,
}

/// How loaded sections get their addresses.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Addresses {
    /// They all lie at 0.
    #[default]
    None,
    /// Each lies at its offset in the file.
    Offsets,
    /// They follow each other from 0.
    Packed,
}

pub(crate) enum Piece<'a> {
    SegmentTable,
    SectionTable,
    Bytes(Vec<u8>),
    Section(NewSection<'a>),
}

#[derive(Default)]
pub(crate) struct NewSection<'a> {
    pub name: &'a str,
    pub kind: u32,
    pub flags: u64,
    /// With 0, the section also takes in the padding that follows it.
    pub align: u64,
    /// A greater alignment in the file than the header states.
    pub page: u64,
    pub data: Cow<'a, [u8]>,
    /// The size of a section that takes no room in the file.
    pub reserved: u64,
    /// The name of the section that it links to.
    pub link: &'a str,
    pub info: u32,
    pub entry_size: u64,
    pub loaded: bool,
}

impl<'a> NewSection<'a> {
    pub fn new(name: &'a str, kind: u32, flags: u64, align: u64, data: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { name, kind, flags, align, data: data.into(), ..Self::default() }
    }

    /// A section whose contents [`Builder`] supplies, or that has none.
    pub fn empty(name: &'a str, kind: u32, flags: u64, align: u64) -> Self {
        Self::new(name, kind, flags, align, Vec::new())
    }

    pub fn loaded(self) -> Self {
        Self { loaded: true, ..self }
    }

    fn size(&self) -> u64 {
        if self.kind == SHT_NOBITS { self.reserved } else { self.data.len() as u64 }
    }
}

#[derive(Default)]
pub(crate) struct NewSegment {
    pub kind: u32,
    pub flags: u32,
    pub pieces: Option<RangeInclusive<usize>>,
    /// Whether it also takes in all that precedes its pieces.
    pub from_start: bool,
    /// `None` for that of its first piece.
    pub align: Option<u64>,
    /// Whether its size in memory is given as 0.
    pub unloaded: bool,
}

impl NewSegment {
    pub fn new(kind: u32, flags: u32, pieces: RangeInclusive<usize>) -> Self {
        Self { kind, flags, pieces: Some(pieces), ..Self::default() }
    }

    pub fn aligned(self, align: u64) -> Self {
        Self { align: Some(align), ..self }
    }
}

/// Where a piece lies.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub offset: u64,
    pub address: u64,
    file_size: u64,
    size: u64,
    align: u64,
    /// The offset that headers give, which is 0 for loaded data that takes no room in the file.
    stated_offset: u64,
}

impl<'a> Builder<'a> {
    /// Adds a piece and gives its index.
    pub fn add(&mut self, piece: Piece<'a>) -> usize {
        self.pieces.push(piece);
        self.pieces.len() - 1
    }

    pub fn segment_table(&mut self) -> usize {
        self.add(Piece::SegmentTable)
    }

    pub fn section_table(&mut self) {
        self.add(Piece::SectionTable);
    }

    pub fn bytes(&mut self, bytes: Vec<u8>) -> usize {
        self.add(Piece::Bytes(bytes))
    }

    pub fn section(&mut self, section: NewSection<'a>) -> usize {
        self.add(Piece::Section(section))
    }

    /// Adds a section that symbols can refer to.
    pub fn place(&mut self, place: Place, section: NewSection<'a>) -> usize {
        self.places.push((place, self.sections().count() as u16 + 1));
        self.section(section)
    }

    /// Adds a section that holds a part of the module.
    pub fn part(&mut self, owner: Owner, part: Part, section: NewSection<'a>) -> usize {
        self.place(Place::Part(owner, part), section)
    }

    /// Adds the sections of the module that `owner` has.
    pub fn user_sections(&mut self, module: &'a Module, owner: Owner) {
        for (index, user) in module.sections.iter().enumerate().filter(|(_, section)| section.owner == owner) {
            let data = if user.kind == SHT_NOBITS { &[] } else { user.data };
            let section = NewSection::new(&user.name, user.kind, user.flags, user.align.max(1), data);
            self.place(Place::Section(index), NewSection { reserved: user.size, ..section });
        }
    }

    /// Adds the `.comment` section. Unless the source fills it, it holds what clrxasm puts there for the format.
    pub fn comment(&mut self, module: &'a Module, format: &str) {
        let signature = || format!("CLRX {format}BinGenerator 0.1.9").into_bytes().into();
        let text = module.parts.get(Part::Comment).map_or_else(signature, Cow::Borrowed);
        let section = NewSection::new(".comment", SHT_PROGBITS, SHF_MERGE | SHF_STRINGS, 1, text);
        self.part(Owner::Main, Part::Comment, NewSection { entry_size: 1, ..section });
    }

    /// Adds an empty symbol table, for [`Self::set_symbols`].
    pub fn symbol_table(&mut self, align: u64) -> usize {
        let section = NewSection::empty(".symtab", SHT_SYMTAB, 0, align);
        self.section(NewSection { link: ".strtab", entry_size: SYMBOL.size(self.wide), ..section })
    }

    pub fn word_size(&self) -> u64 {
        if self.wide { 8 } else { 4 }
    }

    fn sections(&self) -> impl Iterator<Item = (usize, &NewSection<'a>)> {
        self.pieces.iter().enumerate().filter_map(|(index, piece)| match piece {
            Piece::Section(section) => Some((index, section)),
            _ => None,
        })
    }

    /// The number of the first section with this name, or 0.
    pub fn index(&self, name: &str) -> u16 {
        self.sections().position(|(_, section)| section.name == name).map_or(0, |index| index as u16 + 1)
    }

    /// The number of the section that holds a place.
    pub fn index_of(&self, place: Place) -> Option<u16> {
        if place == Place::Absolute {
            return Some(SHN_ABS);
        }
        self.places.iter().find(|entry| entry.0 == place).map(|entry| entry.1)
    }

    /// The piece that holds the section with this number.
    pub fn piece_of(&self, section: u16) -> Option<usize> {
        self.sections().nth(usize::from(section).checked_sub(1)?).map(|(piece, _)| piece)
    }

    /// The first section with this name, which the writer has added.
    pub fn named(&mut self, name: &str) -> &mut NewSection<'a> {
        let found = self.pieces.iter_mut().find_map(|piece| match piece {
            Piece::Section(section) if section.name == name => Some(section),
            _ => None,
        });
        found.expect("a writer fills only the sections that it has added")
    }

    /// Fills a symbol table and the string table that it links to.
    pub fn set_symbols(&mut self, name: &str, symbols: &SymbolTable) {
        let (table, strings) = symbols.encode(self.wide);
        let section = self.named(name);
        section.data = table.into();
        let link = section.link;
        self.named(link).data = strings.into();
    }

    /// Where every piece lies. The first call fills the table of section names.
    pub fn layout(&mut self) -> Result<Vec<Extent>> {
        let count = self.sections().count() as u64 + 1;
        ensure!(count < 0xff00, "the binary would have {count} sections, more than ELF can number");
        let names = self.sections().flat_map(|(_, section)| section.name.bytes().chain([0]));
        self.named(".shstrtab").data = [0].into_iter().chain(names).collect::<Vec<_>>().into();

        let (mut end, mut next_address) = (IDENT_SIZE + HEADER.size(self.wide), 0);
        let mut extents = Vec::new();
        for piece in &self.pieces {
            let (size, align, section) = match piece {
                Piece::SegmentTable => (self.segments.len() as u64 * SEGMENT.size(self.wide), self.word_size(), None),
                Piece::SectionTable => (count * SECTION.size(self.wide), self.word_size(), None),
                Piece::Bytes(bytes) => (bytes.len() as u64, 0, None),
                Piece::Section(section) => (section.size(), section.align.max(section.page), Some(section)),
            };
            let (loaded, is_reserved) = section.map_or((false, false), |it| (it.loaded, it.kind == SHT_NOBITS));
            let (offset, file_size) = (round_up(end, align), if is_reserved { 0 } else { size });
            end = offset.saturating_add(file_size);
            ensure!(end <= MAX_SIZE, "the binary would be larger than {MAX_SIZE} bytes");
            let mut address = if self.addresses == Addresses::Offsets { offset } else { 0 };
            if self.addresses == Addresses::Packed && loaded {
                address = round_up(next_address, align);
                next_address = address.saturating_add(size);
            }
            let stated_offset = if loaded && is_reserved { 0 } else { offset };
            extents.push(Extent { offset, address, file_size, size, align, stated_offset });
        }
        Ok(extents)
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        let extents = self.layout()?;
        let mut out = self.header(&extents);
        for (piece, extent) in self.pieces.iter().zip(&extents) {
            out.resize(extent.offset as usize, 0);
            match piece {
                Piece::SegmentTable => self.segments.iter().for_each(|it| self.write_segment(it, &extents, &mut out)),
                Piece::SectionTable => self.write_sections(&extents, &mut out),
                Piece::Bytes(bytes) => out.extend(bytes),
                Piece::Section(section) => out.extend(section.data.iter()),
            }
        }
        Ok(out)
    }

    fn header(&self, extents: &[Extent]) -> Vec<u8> {
        let wide = self.wide;
        let offset = |piece: Option<usize>| piece.map_or(0, |piece| extents[piece].offset);
        let segment_table = self.pieces.iter().position(|piece| matches!(piece, Piece::SegmentTable));
        let section_table = self.pieces.iter().position(|piece| matches!(piece, Piece::SectionTable));
        let segment_table = segment_table.filter(|_| !self.segments.is_empty());
        let mut out = [MAGIC, &[1 + u8::from(wide), 1, 1, self.os_abi, self.abi_version], &[0; 7]].concat();
        let fields = [
            self.kind.into(),
            self.machine.into(),
            1,
            offset(self.entry),
            offset(segment_table),
            offset(section_table),
            self.flags.into(),
            IDENT_SIZE + HEADER.size(wide),
            segment_table.map_or(0, |_| SEGMENT.size(wide)),
            self.segments.len() as u64,
            SECTION.size(wide),
            self.sections().count() as u64 + 1,
            self.index(".shstrtab").into(),
        ];
        HEADER.pack(wide, fields, &mut out);
        out
    }

    fn write_segment(&self, segment: &NewSegment, extents: &[Extent], out: &mut Vec<u8>) {
        let ends = segment.pieces.as_ref().map(|pieces| (extents[*pieces.start()], extents[*pieces.end()]));
        let (first, last) = ends.unwrap_or_default();
        let first = if segment.from_start { Extent::default() } else { first };
        let file_size = last.offset + last.file_size - first.offset;
        let size = match self.addresses {
            _ if segment.unloaded => 0,
            Addresses::None => file_size,
            _ => last.address.saturating_add(last.size) - first.address,
        };
        let physical = if self.addresses == Addresses::Offsets { first.address } else { 0 };
        let (kind, flags, align) = (segment.kind.into(), segment.flags.into(), segment.align.unwrap_or(first.align));
        let fields = [kind, flags, first.stated_offset, first.address, physical, file_size, size, flags, align];
        SEGMENT.pack(self.wide, fields, out);
    }

    fn write_sections(&self, extents: &[Extent], out: &mut Vec<u8>) {
        SECTION.pack(self.wide, [0; 10], out);
        let mut name = 1;
        for (piece, section) in self.sections() {
            let extent = extents[piece];
            let next = extents.get(piece + 1).filter(|_| section.align == 0);
            let fields = [
                name,
                section.kind.into(),
                section.flags,
                if section.loaded { extent.address } else { 0 },
                extent.stated_offset,
                next.map_or(extent.size, |next| next.offset - extent.offset),
                if section.link.is_empty() { 0 } else { self.index(section.link).into() },
                section.info.into(),
                section.align,
                section.entry_size,
            ];
            SECTION.pack(self.wide, fields, out);
            name += section.name.len() as u64 + 1;
        }
    }
}

/// A symbol table that is being made.
#[derive(Clone, Default)]
pub(crate) struct SymbolTable {
    /// Whether the null symbol that ELF puts first is left out.
    pub headless: bool,
    pub symbols: Vec<NewSymbol>,
}

#[derive(Clone)]
pub(crate) struct NewSymbol {
    pub name: String,
    pub info: u8,
    pub other: u8,
    pub section: u16,
    pub value: u64,
    pub size: u64,
}

impl SymbolTable {
    /// The index that the next symbol gets.
    pub fn next_index(&self) -> u64 {
        self.symbols.len() as u64 + u64::from(!self.headless)
    }

    pub fn add(&mut self, name: impl Into<String>, info: u8, section: u16, value: u64, size: u64) -> &mut NewSymbol {
        self.symbols.push(NewSymbol { name: name.into(), info, other: 0, section, value, size });
        self.symbols.last_mut().expect("one was just added")
    }

    /// Adds a symbol of the source's own.
    pub fn add_user(&mut self, elf: &Builder, symbol: &crate::Symbol) -> Result<&mut NewSymbol> {
        let section = elf.index_of(symbol.place);
        let section = section.ok_or_else(|| error!("symbol `{}` lies in a section that is left out", symbol.name))?;
        let added = self.add(&symbol.name, symbol.info, section, symbol.value, symbol.size);
        added.other = symbol.other;
        Ok(added)
    }

    /// The index after that of the last local symbol.
    pub fn first_global(&self) -> u32 {
        self.symbols.iter().rposition(|symbol| symbol.info >> 4 == 0).map_or(1, |last| last as u32 + 2)
    }

    fn encode(&self, wide: bool) -> (Vec<u8>, Vec<u8>) {
        let (mut table, mut strings) = (Vec::new(), Vec::new());
        if !self.headless {
            SYMBOL.pack(wide, [0; 8], &mut table);
            strings.push(0);
        }
        // Without a leading NUL, the empty name is the end of the first one.
        let empty = self.symbols.first().filter(|_| self.headless).map_or(0, |first| first.name.len());
        for &NewSymbol { ref name, info, other, section, value, size } in &self.symbols {
            let offset = if name.is_empty() { empty } else { strings.len() };
            if !name.is_empty() {
                strings.extend(name.bytes().chain([0]));
            }
            let fields = [offset as u64, value, size, info.into(), other.into(), section.into(), value, size];
            SYMBOL.pack(wide, fields, &mut table);
        }
        (table, strings)
    }

    /// The contents of a `.hash` section.
    pub fn hash_table(&self) -> Vec<u8> {
        let hashes: Vec<_> = self.symbols.iter().map(|symbol| hash(&symbol.name)).collect();
        let count = hashes.len() + 1;
        let (fewest, most) = ((count / 4).max(1), 2 * count);
        let cost = |&buckets: &usize| {
            let mut chains = vec![0; buckets];
            hashes.iter().for_each(|hash| chains[hash % buckets] += 1);
            buckets + chains.iter().map(|length| length * length).sum::<usize>()
        };
        let buckets = (fewest..=most).step_by(((most - fewest + 1) / 4000).max(1)).min_by_key(cost).unwrap_or(1);
        let (mut heads, mut links) = (vec![0; buckets], vec![0; count]);
        for (index, hash) in hashes.iter().enumerate().rev() {
            links[index + 1] = std::mem::replace(&mut heads[hash % buckets], index as u32 + 1);
        }
        from_words([buckets as u32, count as u32].into_iter().chain(heads).chain(links))
    }
}

/// The System V hash of a symbol's name.
fn hash(name: &str) -> usize {
    let step = |hash: u32, byte: u8| {
        let hash = (hash << 4).wrapping_add(byte.into());
        (hash ^ (hash >> 24 & 0xf0)) & 0x0fff_ffff
    };
    name.bytes().fold(0, step) as usize
}

/// One entry of a note section.
pub(crate) fn note(name: &str, kind: u32, data: &[u8]) -> Vec<u8> {
    let mut out = from_words([name.len() as u32 + 1, data.len() as u32, kind]);
    for field in [&[name.as_bytes(), &[0]].concat()[..], data] {
        out.extend(field);
        out.resize(out.len().next_multiple_of(4), 0);
    }
    out
}
