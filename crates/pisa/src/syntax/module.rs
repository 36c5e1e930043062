//! The header of a module, and its variables, functions and kernels.

use super::parser::{Parsed, Parser};
use super::token::{Kind, Token};
use super::{Function, Header, Item, KernelParam};
use crate::model::Linkage;
use crate::problem::{Problem, Problems, count};
use crate::types::{Shape, Space};

/// The directives that open a module, in order, and their known values. Every instruction runs on every target.
const HEADER: [(&str, &[&str]); 2] = [(".version", &["0.1"]), (".target", &["100", "100c", "100ca"])];

const ITEM_STARTS: [&str; 6] = [".kernel", ".function", ".global", ".const", ".export", ".import"];

/// The items of a module, apart from malformed ones.
pub fn parse_module<'a>(text: &'a str, problems: &mut Problems) -> Vec<Item<'a>> {
    let mut parser = Parser::new(text, problems);
    for (directive, known) in HEADER {
        if parser.eat(directive) {
            parser.recovering(|parser| parser.header_value(directive, known));
        } else {
            let problem = parser.expected(&format!("`{directive} {};`", known[0]));
            parser.problems.push(problem.notes(["a module starts with `.version` and then `.target`".to_owned()]));
        }
    }
    let mut items = Vec::new();
    while !parser.is_done() {
        items.extend(parser.recovering(Parser::item));
    }
    items
}

impl<'a> Parser<'a, '_> {
    /// Runs `parse`, and after a failure skips to the next item.
    fn recovering<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let parsed = parse(self);
        let parsed = self.problems.keep(parsed);
        let mut depth = 0_usize;
        while parsed.is_none() && !self.is_done() && (depth > 0 || !ITEM_STARTS.contains(&self.next.text)) {
            match self.advance().text {
                "{" => depth += 1,
                "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        parsed
    }

    fn header_value(&mut self, directive: &str, known: &[&str]) -> Parsed<()> {
        let value = self.take(Kind::Number, &format!("a value such as `{}`", known[0]))?;
        if !known.contains(&value.text) {
            let problem = Problem::new(value.span, format!("unknown {} `{}`", &directive[1..], value.text));
            self.problems.push(problem.notes([format!("`{directive}` can be {}", known.join(", "))]));
        }
        self.semicolon("`;`")
    }

    fn item(&mut self) -> Parsed<Item<'a>> {
        let linkages = [(".export", Linkage::Export), (".import", Linkage::Import(None))];
        let linkage = linkages.into_iter().find(|(name, _)| self.eat(name)).map_or(Linkage::Internal, |found| found.1);
        if let Some(space) = self.variable_space() {
            return self.variable(space, linkage).map(Item::Variable);
        }
        let (name, header) = if self.eat(".kernel") {
            self.kernel_header()?
        } else if self.eat(".function") {
            self.function_header()?
        } else {
            return Err(self.expected("`.kernel`, `.function`, `.global` or `.const`"));
        };
        let body = if self.eat("{") {
            Some(self.braced_body())
        } else {
            self.semicolon("`{` or `;`")?;
            None
        };
        Ok(Item::Function(Function { name, linkage, header, body }))
    }

    fn kernel_header(&mut self) -> Parsed<(Token<'a>, Header<'a>)> {
        let (mut required_block, mut seen) = (None, Vec::new());
        while matches!(self.next.text, ".reqd_work_group_size" | ".vec_type_hint") {
            let attribute = self.advance();
            self.once(attribute, &mut seen);
            if attribute.text == ".vec_type_hint" {
                self.between(["(", ")"], Self::type_hint)?;
            } else {
                required_block = Some(self.required_block(attribute)?);
            }
        }
        let name =
            self.take(Kind::Symbol, "`.reqd_work_group_size`, `.vec_type_hint` or a name that starts with `@`")?;
        self.expect("(")?;
        Ok((name, Header::Kernel { params: self.list(")", Self::kernel_param)?, required_block }))
    }

    fn required_block(&mut self, attribute: Token) -> Parsed<[u32; 3]> {
        self.expect("(")?;
        let sizes = <[u32; 3]>::try_from(self.list(")", Self::size)?).ok().filter(|sizes| !sizes.contains(&0));
        sizes.ok_or_else(|| Problem::new(attribute.span.to(self.last), "a work-group has three sizes, each from 1 up"))
    }

    fn type_hint(&mut self) -> Parsed<()> {
        let scalar = self.next.text.trim_end_matches(|digit: char| digit.is_ascii_digit());
        let is_integer = matches!(scalar.strip_prefix('u').unwrap_or(scalar), "char" | "short" | "int" | "long");
        let has_length = matches!(&self.next.text[scalar.len()..], "" | "2" | "3" | "4" | "8" | "16");
        if !(has_length && (is_integer || matches!(scalar, "half" | "float" | "double"))) {
            return Err(self.expected("an OpenCL type such as `int` or `float4`"));
        }
        self.advance();
        Ok(())
    }

    fn kernel_param(&mut self) -> Parsed<KernelParam<'a>> {
        self.expect(".param")?;
        let bytes = self.between(["[", "]"], Self::size)?;
        let (mut points_to, mut pointee_align, mut seen) = (None, 1, Vec::new());
        while matches!(self.next.text, ".addrspace" | ".align" | ".ptr_align") {
            let attribute = self.advance();
            self.once(attribute, &mut seen);
            match attribute.text {
                ".addrspace" => points_to = Some(self.between(["(", ")"], Self::pointer_space)?),
                ".ptr_align" => pointee_align = self.between(["(", ")"], Self::alignment)?,
                _ => _ = self.between(["(", ")"], Self::alignment)?,
            }
        }
        let name = self.take(Kind::Register, "`.addrspace`, `.align`, `.ptr_align` or a name that starts with `%`")?;
        if let Some(space) = points_to.filter(|space| space.address_bits() / 8 != bytes) {
            let (has, needs) = (count(bytes, "byte"), space.address_bits() / 8);
            let message = format!("`{}` has {has}, but a {} pointer has {needs}", name.text, space.name());
            self.problems.push(Problem::new(name.span, message));
        }
        Ok(KernelParam { name, bytes, points_to, pointee_align })
    }

    fn pointer_space(&mut self) -> Parsed<Space> {
        let space = Space::parse(self.next.text).filter(|&space| space != Space::Private);
        let space = space.ok_or_else(|| self.expected("`global`, `shared`, `const` or `generic`"))?;
        self.advance();
        Ok(space)
    }

    fn function_header(&mut self) -> Parsed<(Token<'a>, Header<'a>)> {
        let result = if self.eat("void") { None } else { Some(self.shape()?) };
        let name = self.take(Kind::Symbol, "a name that starts with `@`")?;
        self.expect("(")?;
        Ok((name, Header::Function { params: self.list(")", Self::function_param)?, result }))
    }

    fn function_param(&mut self) -> Parsed<(Shape, Option<Token<'a>>)> {
        self.expect(".reg")?;
        Ok((self.shape()?, (self.next.kind == Kind::Register).then(|| self.advance())))
    }
}
