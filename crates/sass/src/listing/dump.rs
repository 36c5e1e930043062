//! The listings of `cuobjdump -sass`, which hold only code, and of `nvdisasm`, which hold whole cubins.

use super::image::Relocation;
use super::scan::{Item, Scanner};
use super::{Image, Line, SectionKind, attributes};
use crate::error::{Error, Result, Span};
use crate::syntax::{Cursor, evaluate, integer};

/// Far more than a GPU has, and little enough that sizes cannot overflow.
const MAX_SECTION_BYTES: u64 = 1 << 40;

pub fn read(text: &str) -> Result<Vec<Image>> {
    let mut reader = Reader { text, ..Reader::default() };
    let mut scanner = Scanner::new(text);
    while let Some(item) = scanner.next()? {
        match item {
            Item::Label(name) => reader.labels.push(name),
            Item::Origin(origin) => reader.origin = Some(origin),
            Item::Statement { span, .. } if text[span.clone()].starts_with("Fatbin ptx code") => {
                scanner.skip_to("Fatbin elf code");
            }
            Item::Statement { span, .. } if text[span.clone()].starts_with('.') => reader.directive(span)?,
            Item::Statement { span, offset: Some(offset), encoding } => reader.instruction(span, offset, encoding)?,
            Item::Statement { span, .. } => reader.heading(span)?,
        }
    }
    reader.close_image()?;
    Ok(reader.done)
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    done: Vec<Image>,
    image: Image,
    /// `None` in a section that running does not need.
    section: Option<usize>,
    /// Labels that wait for the offset of what follows them.
    labels: Vec<Span>,
    origin: Option<Span>,
}

impl Reader<'_> {
    fn place_labels(&mut self, offset: Option<u32>) -> Result<()> {
        for label in self.labels.drain(..) {
            if let Some(section) = self.section {
                let offset = offset.map_or(self.image.sections[section].size, u64::from);
                self.image.define(self.text, label, section, offset)?;
            }
        }
        Ok(())
    }

    fn close_section(&mut self) -> Result<()> {
        self.place_labels(None)?;
        (self.section, self.origin) = (None, None);
        Ok(())
    }

    fn close_image(&mut self) -> Result<()> {
        self.close_section()?;
        let mut image = std::mem::take(&mut self.image);
        if image.has_data {
            attributes::apply(self.text, &mut image)?;
        }
        if !image.target.is_empty() || !image.sections.is_empty() {
            self.done.push(image);
        }
        Ok(())
    }

    /// A listing may name its target several times over: only a name after some sections starts a new image.
    fn name_target(&mut self, target: String, span: Span) -> Result<()> {
        if !self.image.sections.is_empty() {
            self.close_image()?;
        }
        if self.image.target.is_empty() {
            (self.image.target, self.image.target_span) = (target, span);
        }
        Ok(())
    }

    fn heading(&mut self, span: Span) -> Result<()> {
        let line = &self.text[span.clone()];
        if let Some(target) = line.strip_prefix("code for ") {
            self.close_image()?;
            self.name_target(target.trim().to_owned(), span)
        } else if let Some(name) = line.strip_prefix("Function :").map(str::trim) {
            self.close_section()?;
            let section = self.image.add_section(SectionKind::Code, name);
            self.image.add_kernel(name, section);
            self.section = Some(section);
            Ok(())
        } else if self.section.is_some() {
            let help = "give it an address that no other has, or write the kernel with `.kernel` and labels";
            Err(Error::new(span, "an instruction in a listing needs its `/*address*/`").help(help))
        } else {
            Ok(())
        }
    }

    fn instruction(&mut self, span: Span, offset: u32, encoding: Option<u64>) -> Result<()> {
        self.place_labels(Some(offset))?;
        let section = self.section.map(|section| &mut self.image.sections[section]);
        let Some(section) = section.filter(|section| section.kind == SectionKind::Code) else {
            return Err(Error::new(span, "this instruction is outside any function"));
        };
        if u64::from(offset) < section.size {
            return Err(Error::new(span, format!("the address {offset:#x} is not above the one before it")));
        }
        section.size = u64::from(offset) + 1;
        section.lines.push(Line { offset, span, encoding, origin: self.origin.clone() });
        Ok(())
    }

    fn directive(&mut self, span: Span) -> Result<()> {
        let mut cursor = Cursor::new(self.text, span.clone());
        match cursor.name("a directive")? {
            ".target" => self.name_target(cursor.name("a target")?.to_owned(), span),
            // `cuobjdump` repeats the flags in each function.
            ".headerflags" if self.image.has_data || self.image.target.is_empty() => {
                let number = cursor.rest().split_once("EF_CUDA_SM").map_or("", |(_, rest)| rest);
                let digits = number.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
                match self.section {
                    Some(_) if !self.image.has_data => self.image.target = format!("sm_{digits}"),
                    _ => self.name_target(format!("sm_{digits}"), span)?,
                }
                Ok(())
            }
            ".section" => self.open_section(cursor.rest().split(',').next().unwrap_or_default().trim()),
            ".........." => self.close_section(),
            ".other" if cursor.rest().contains("STO_CUDA_ENTRY") => {
                if let Some(section) = self.section.filter(|&it| self.image.sections[it].kind == SectionKind::Code) {
                    self.image.add_kernel(cursor.name("a symbol")?, section);
                }
                Ok(())
            }
            name @ (".byte" | ".short" | ".word" | ".dword" | ".zero" | ".align") => self.data(name, &mut cursor, span),
            // The rest describe symbols and sections to a linker.
            _ => Ok(()),
        }
    }

    fn open_section(&mut self, name: &str) -> Result<()> {
        self.close_section()?;
        self.image.has_data = true;
        self.section = classify(name).map(|(kind, owner)| self.image.add_section(kind, owner));
        Ok(())
    }

    fn data(&mut self, directive: &str, cursor: &mut Cursor, span: Span) -> Result<()> {
        let Some(index) = self.section.filter(|&it| self.image.sections[it].kind != SectionKind::Code) else {
            return Ok(());
        };
        self.place_labels(None)?;
        let section = &mut self.image.sections[index];
        let bytes = match directive {
            ".byte" => 1,
            ".short" => 2,
            ".word" => 4,
            ".dword" => 8,
            _ => {
                let count = integer(cursor.name("a size")?).and_then(|count| u64::try_from(count).ok());
                let size = count.and_then(|count| match directive {
                    ".zero" => section.size.checked_add(count),
                    _ => section.size.checked_next_multiple_of(count.max(1)),
                });
                let size = size.filter(|&size| size <= MAX_SECTION_BYTES);
                section.size = size.ok_or_else(|| Error::new(span, "this is not a size that a section can have"))?;
                return Ok(());
            }
        };
        let (first, mut data) = (section.size, Vec::new());
        while data.is_empty() || cursor.eat(',') {
            let start = cursor.skip_space();
            evaluate(cursor, None)?;
            let value = integer(cursor.text_since(start)).unwrap_or_else(|| {
                let offset = first + data.len() as u64;
                section.relocations.push(Relocation { offset, bytes, expression: cursor.since(start) });
                0
            });
            data.extend_from_slice(&value.to_le_bytes()[..bytes]);
        }
        section.size += data.len() as u64;
        section.data.push((first, data));
        cursor.expect_end()
    }
}

/// What the section of this name holds and whose it is, if running needs it.
fn classify(name: &str) -> Option<(SectionKind, &str)> {
    if let Some(owner) = name.strip_prefix(".text.") {
        return Some((SectionKind::Code, owner));
    }
    let rest = name.strip_prefix(".nv.")?;
    match rest.split_once('.').unwrap_or((rest, "")) {
        ("global", _) => Some((SectionKind::Global, "")),
        ("shared", owner) => Some((SectionKind::Shared, owner)),
        ("info", owner) => Some((SectionKind::Attributes, owner)),
        (kind, owner) => Some((SectionKind::Constant(kind.strip_prefix("constant")?.parse().ok()?), owner)),
    }
}
