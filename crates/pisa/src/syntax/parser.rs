//! A cursor over tokens, and the pieces of grammar that modules and bodies share.

use super::token::{Kind, Lexer, Token};
use super::{Element, Literal, Variable};
use crate::model::Linkage;
use crate::problem::{Problem, Problems, Span};
use crate::types::{Shape, Space};

pub type Parsed<T> = Result<T, Problem>;

pub struct Parser<'a, 'p> {
    lexer: Lexer<'a>,
    pub next: Token<'a>,
    /// The token before `next`.
    pub last: Span,
    pub problems: &'p mut Problems,
}

impl<'a, 'p> Parser<'a, 'p> {
    pub fn new(text: &'a str, problems: &'p mut Problems) -> Self {
        let mut lexer = Lexer::new(text);
        Self { next: lexer.token(), lexer, last: Span::default(), problems }
    }

    pub fn advance(&mut self) -> Token<'a> {
        self.last = self.next.span;
        std::mem::replace(&mut self.next, self.lexer.token())
    }

    pub fn after_next(&self) -> Token<'a> {
        self.lexer.clone().token()
    }

    pub fn is_done(&self) -> bool {
        self.next.kind == Kind::End || self.problems.is_full()
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.next.text == text;
        if found {
            self.advance();
        }
        found
    }

    pub fn expected(&self, what: &str) -> Problem {
        match self.next.kind {
            Kind::End => Problem::new(self.last, format!("expected {what}, found the end of the text")),
            _ => Problem::new(self.next.span, format!("expected {what}, found `{}`", self.next.text.escape_debug()))
                .help((self.next.text == "/" || self.next.text == "#").then(|| "comments start with `//`".to_owned())),
        }
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn take(&mut self, kind: Kind, what: &str) -> Parsed<Token<'a>> {
        if self.next.kind == kind { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    /// The `;` that ends a statement. If only that is missing, the next line is sound, and parsing goes on there.
    pub fn semicolon(&mut self, otherwise: &str) -> Parsed<()> {
        if !self.eat(";") {
            if !self.next.starts_line && self.next.text != "}" {
                return Err(self.expected(otherwise));
            }
            self.problems.push(Problem::new(self.last, "missing `;` after this"));
        }
        Ok(())
    }

    /// Items with commas between them, and then `close`.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// `item` between two marks.
    pub fn between<T>(&mut self, [open, close]: [&str; 2], item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(open)?;
        let item = item(self)?;
        self.expect(close)?;
        Ok(item)
    }

    pub fn literal(&mut self) -> Parsed<Literal<'a>> {
        let start = self.next.span;
        let negative = self.eat("-");
        let digits = self.take(Kind::Number, "a number")?;
        Ok(Literal { negative, digits: digits.text, span: start.to(digits.span) })
    }

    pub fn size(&mut self) -> Parsed<u32> {
        self.literal()?.size()
    }

    /// An alignment. A wrong one is reported, and the declaration stands.
    pub fn alignment(&mut self) -> Parsed<u32> {
        let alignment = self.literal()?.alignment();
        Ok(self.problems.keep(alignment).unwrap_or(1))
    }

    pub fn shape(&mut self) -> Parsed<Shape> {
        let word = self.take(Kind::Word, "a register type such as `.32b`")?;
        Shape::parse(word.text).ok_or_else(|| {
            Problem::new(word.span, format!("`{}` is not a register type", word.text)).notes([
                "scalars are `.8b`, `.16b`, `.32b`, `.64b` and `.128b`".to_owned(),
                "vectors have 2 to 4 elements of 8 to 64 bits, or 5 to 8, 16, 32 or 64 of 32 bits: `.v4.8b`".to_owned(),
            ])
        })
    }

    /// Reports an attribute that `seen` already holds.
    pub fn once(&mut self, attribute: Token<'a>, seen: &mut Vec<&'a str>) {
        if seen.contains(&attribute.text) {
            self.problems.push(Problem::new(attribute.span, format!("`{}` is given twice", attribute.text)));
        } else {
            seen.push(attribute.text);
        }
    }

    /// The space that the next token names, if it starts the declaration of a variable.
    pub fn variable_space(&self) -> Option<Space> {
        Space::parse(self.next.text.strip_prefix('.')?).filter(|&space| space != Space::Generic)
    }

    /// A variable's declaration, from the directive for `space` on.
    pub fn variable(&mut self, space: Space, linkage: Linkage) -> Parsed<Variable<'a>> {
        self.advance();
        let (mut align, mut seen) = (1, Vec::new());
        while matches!(self.next.text, ".align" | ".section" | ".host_access") {
            let attribute = self.advance();
            self.once(attribute, &mut seen);
            if attribute.text == ".align" {
                align = self.alignment()?;
            } else {
                self.between(["(", ")"], |parser| parser.take(Kind::Text, "a name in quotes"))?;
            }
        }
        let name = self.take(Kind::Symbol, "`.align`, `.section`, `.host_access` or a name that starts with `@`")?;
        let bytes = (self.next.text == "[").then(|| self.between(["[", "]"], Self::size)).transpose()?;
        let initialiser = self.eat("=").then(|| self.initialiser()).transpose()?;
        self.semicolon("`;`")?;
        Ok(Variable { name, linkage, space, align, bytes, initialiser })
    }

    fn initialiser(&mut self) -> Parsed<Vec<Element<'a>>> {
        self.expect("{")?;
        self.list("}", Self::element).inspect_err(|_| {
            // Its closing brace must not be taken for a scope's.
            while !self.is_done() && self.next.text != ";" {
                self.advance();
            }
        })
    }

    fn element(&mut self) -> Parsed<Element<'a>> {
        if self.eat(".zero") {
            return self.size().map(Element::Zeros);
        }
        let sizes = [(".8b", 1), (".16b", 2), (".32b", 4), (".64b", 8)];
        let Some((_, bytes)) = sizes.into_iter().find(|(name, _)| self.eat(name)) else {
            return Err(self.expected("`.8b`, `.16b`, `.32b`, `.64b` or `.zero`"));
        };
        if self.next.kind != Kind::Symbol {
            return Ok(Element::Integer(bytes, self.literal()?.integer()? as u64));
        }
        let symbol = self.advance();
        if bytes != 8 {
            return Err(Problem::new(symbol.span, format!("the address of `{}` needs `.64b`", symbol.text)));
        }
        let offset = if self.eat("+") || self.next.text == "-" { self.literal()?.integer()? } else { 0 };
        Ok(Element::Address(symbol, offset as u64))
    }
}
