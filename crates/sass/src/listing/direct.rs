//! SASS written directly: `.target`, `.kernel`, `.param`, `.shared`, labels and instructions.

use lanesmith_ir::{Param, ParamKind};

use super::scan::{Item, Scanner};
use super::{Image, Line, SectionKind};
use crate::error::{Error, Result, Span};
use crate::syntax::{Cursor, evaluate};
use crate::target::{Target, same_chip};

const PARAM_TYPES: [(&str, u32); 12] = [
    ("ptr", 8),
    ("i8", 1),
    ("u8", 1),
    ("i16", 2),
    ("u16", 2),
    ("f16", 2),
    ("i32", 4),
    ("u32", 4),
    ("f32", 4),
    ("i64", 8),
    ("u64", 8),
    ("f64", 8),
];

/// `kernel` opens a kernel of that name before the first statement.
pub fn read(text: &str, target: Option<&str>, kernel: Option<&str>) -> Result<Image> {
    let mut reader =
        Reader { text, image: Image { target: target.unwrap_or_default().to_owned(), ..Image::default() } };
    if let Some(name) = kernel {
        reader.open_kernel(name, 0..0)?;
    }
    let mut scanner = Scanner::new(text);
    while let Some(item) = scanner.next()? {
        match item {
            Item::Label(name) => {
                let section = reader.section(&name)?;
                reader.image.define(text, name, section, reader.image.sections[section].size)?;
            }
            Item::Statement { span, .. } if text[span.clone()].starts_with('.') => reader.directive(span)?,
            Item::Statement { span, encoding, .. } => reader.instruction(span, encoding)?,
            Item::Origin(_) => {}
        }
    }
    Ok(reader.image)
}

struct Reader<'a> {
    text: &'a str,
    image: Image,
}

impl Reader<'_> {
    fn target(&self, user: &Span) -> Result<Target> {
        if self.image.target.is_empty() {
            return Err(Error::new(user.clone(), "the target is not given").help("start the file with `.target sm_90`"));
        }
        Target::named(&self.image.target).map_err(|message| Error::new(self.image.target_span.clone(), message))
    }

    /// The code of the open kernel.
    fn section(&self, user: &Span) -> Result<usize> {
        let outside = || Error::new(user.clone(), "this is outside any kernel").help("put `.kernel NAME` before it");
        self.image.kernels.last().map(|kernel| kernel.section).ok_or_else(outside)
    }

    fn instruction(&mut self, span: Span, encoding: Option<u64>) -> Result<()> {
        let (section, bytes) = (self.section(&span)?, self.target(&span)?.instruction_bytes());
        let section = &mut self.image.sections[section];
        let offset =
            u32::try_from(section.size).map_err(|_| Error::new(span.clone(), "a kernel may have 4 GiB of code"))?;
        section.lines.push(Line { offset, span, encoding, origin: None });
        section.size += u64::from(bytes);
        Ok(())
    }

    fn directive(&mut self, span: Span) -> Result<()> {
        let mut cursor = Cursor::new(self.text, span.clone());
        match cursor.name("a directive")? {
            ".target" => self.set_target(cursor.name("a target")?, span)?,
            ".kernel" => self.open_kernel(cursor.name("the kernel's name")?, span)?,
            ".param" => self.add_param(&mut cursor, span)?,
            ".shared" => {
                let (kernel, reserved) = (self.section(&span)?, self.target(&span)?.abi().reserved_shared);
                let bytes = evaluate(&mut cursor, Some(&self.image))?;
                self.image.kernels[kernel].shared_bytes = Some(bytes.saturating_add(reserved.into()));
            }
            other => {
                let error = Error::new(span, format!("unknown directive `{other}`"));
                return Err(error.help("SASS has `.target`, `.kernel`, `.param` and `.shared`"));
            }
        }
        cursor.expect_end()
    }

    fn set_target(&mut self, name: &str, span: Span) -> Result<()> {
        Target::named(name).map_err(|message| Error::new(span.clone(), message))?;
        if !self.image.target.is_empty() && !same_chip(name, &self.image.target) {
            return Err(Error::new(span, format!("this code is for {name}, but the target is {}", self.image.target)));
        }
        (self.image.target, self.image.target_span) = (name.to_owned(), span);
        Ok(())
    }

    fn open_kernel(&mut self, name: &str, span: Span) -> Result<()> {
        self.target(&span)?;
        if self.image.kernels.iter().any(|kernel| kernel.name == name) {
            return Err(Error::new(span, format!("there are two kernels named `{name}`")));
        }
        let section = self.image.add_section(SectionKind::Code, name);
        self.image.add_kernel(name, section);
        Ok(())
    }

    fn add_param(&mut self, cursor: &mut Cursor, span: Span) -> Result<()> {
        let (kernel, type_name) = (self.section(&span)?, cursor.name("a type")?);
        let Some(&(_, bytes)) = PARAM_TYPES.iter().find(|(name, _)| *name == type_name) else {
            let types = PARAM_TYPES.map(|(name, _)| name).join(", ");
            return Err(Error::new(span, format!("unknown type `{type_name}`")).help(format!("the types are {types}")));
        };
        let name = Some(cursor.name("the parameter's name")?.to_owned());
        let params = self.image.kernels[kernel].params.get_or_insert_default();
        if params.iter().any(|(_, param)| param.name == name) {
            return Err(Error::new(span, "another parameter has this name"));
        }
        let offset = params.last().map_or(0, |(offset, last)| offset + last.bytes).next_multiple_of(bytes);
        let kind = if type_name == "ptr" { ParamKind::Buffer } else { ParamKind::Value };
        params.push((offset, Param { name, type_name: Some(type_name.to_owned()), kind, bytes }));
        Ok(())
    }
}
