//! The YAML of code object version 2.
//!
//! It is not quite YAML, so no general parser reads it: single quotes enclose C's escape sequences. It has block maps
//! and lists, one-line lists, and plain, quoted and block strings.

use super::tree::{MAX_DEPTH, Node};
use crate::error::{Result, Within, ensure, error};
use crate::escape::{escape, unescape};

pub(super) fn parse(text: &[u8]) -> Result<Node> {
    let mut parser = Parser { text: crate::bytes::c_string(text), at: 0, line_start: 0 };
    let document = parser.document();
    let line = parser.text[..parser.at].iter().filter(|&&byte| byte == b'\n').count() + 1;
    document.within(format_args!("line {line}"))
}

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
    line_start: usize,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let count = rest.iter().take_while(|&&byte| wanted(byte)).count();
        self.at += count;
        &rest[..count]
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.rest().first() == Some(&byte);
        self.at += usize::from(found);
        if found && byte == b'\n' {
            self.line_start = self.at;
        }
        found
    }

    /// Whether `mark` comes next, as a word of its own.
    fn sees(&self, mark: &str) -> bool {
        self.rest().strip_prefix(mark.as_bytes()).is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
    }

    fn skip_spaces(&mut self) {
        self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r'));
    }

    /// Skips to the next token and gives its column, or `None` at the end of the document.
    fn token(&mut self) -> Option<usize> {
        loop {
            self.skip_spaces();
            if self.eat(b'#') {
                self.take_while(|byte| byte != b'\n');
            }
            if !self.eat(b'\n') {
                let column = self.at - self.line_start;
                return (!(self.rest().is_empty() || column == 0 && self.sees("..."))).then_some(column);
            }
        }
    }

    fn document(&mut self) -> Result<Node> {
        if self.token().is_some() && self.sees("---") {
            self.at += 3;
        }
        let node = self.value(None, 0)?;
        ensure!(self.token().is_none(), "the indentation matches no enclosing line");
        Ok(node)
    }

    /// The key of the map entry that starts here, if one does.
    fn key(&self) -> Option<&'a [u8]> {
        let rest = self.rest();
        let length = rest.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte)).count();
        let after = rest[length..].trim_ascii_start().strip_prefix(b":")?;
        (length > 0 && after.first().is_none_or(u8::is_ascii_whitespace)).then_some(&rest[..length])
    }

    /// The value of an entry or item that starts in column `parent`.
    fn value(&mut self, parent: Option<usize>, depth: usize) -> Result<Node> {
        ensure!(depth <= MAX_DEPTH, "values nest more than {MAX_DEPTH} deep");
        if self.token().is_some() && self.rest().starts_with(b"!!") {
            self.take_while(|byte| !byte.is_ascii_whitespace());
        }
        let Some(column) = self.token() else { return Ok(Node::Other) };
        // A list may stand in the same column as its key.
        if self.sees("-") && Some(column) >= parent {
            let mut items = Vec::new();
            while self.token() == Some(column) && self.sees("-") {
                self.at += 1;
                let nested = self.token().is_some_and(|next| next > column);
                items.push(if nested { self.value(Some(column), depth + 1)? } else { Node::Other });
            }
            return Ok(Node::List(items));
        }
        if Some(column) <= parent {
            return Ok(Node::Other);
        }
        let mut entries = Vec::new();
        while let Some(key) = (self.token() == Some(column)).then(|| self.key()).flatten() {
            self.take_while(|byte| byte != b':');
            self.at += 1;
            self.skip_spaces();
            // No map or list of items starts on the line of its key, and clrxasm does not quote what looks like one.
            let is_text = self.sees("-") || self.key().is_some();
            let value = if is_text { self.scalar(b"\n#")? } else { self.value(Some(column), depth + 1)? };
            entries.push((key.to_vec(), value));
        }
        match self.rest().first() {
            _ if !entries.is_empty() => Ok(Node::Map(entries)),
            Some(b'[') => self.flow_list(),
            Some(&style @ (b'|' | b'>')) => Ok(self.block_text(style == b'>', parent)),
            _ => self.scalar(b"\n#"),
        }
    }

    fn flow_list(&mut self) -> Result<Node> {
        self.at += 1;
        let mut items = Vec::new();
        loop {
            ensure!(self.token().is_some(), "a list has no closing bracket");
            if self.eat(b']') {
                return Ok(Node::List(items));
            }
            ensure!(items.is_empty() || self.eat(b','), "a comma is missing in a list");
            self.token();
            items.push(self.scalar(b"\n#,]")?);
        }
    }

    fn block_text(&mut self, folded: bool, parent: Option<usize>) -> Node {
        self.take_while(|byte| byte != b'\n');
        let mut lines = Vec::new();
        while self.eat(b'\n') {
            let indent = self.take_while(|byte| byte == b' ').len();
            if Some(indent) <= parent && !self.rest().starts_with(b"\n") {
                break;
            }
            lines.push(self.take_while(|byte| byte != b'\n'));
        }
        Node::Text([lines.join(if folded { &b' ' } else { &b'\n' }).trim_ascii_end(), b"\n"].concat())
    }

    fn scalar(&mut self, ends: &[u8]) -> Result<Node> {
        let Some(quote) = [b'\'', b'"'].into_iter().find(|&quote| self.eat(quote)) else {
            return Ok(Node::text(self.take_while(|byte| !ends.contains(&byte)).trim_ascii_end()));
        };
        let mut text = Vec::new();
        loop {
            text.extend(self.take_while(|byte| byte != quote && byte != b'\\'));
            if self.eat(b'\\') {
                let (byte, length) = unescape(self.rest()).ok_or_else(|| error!("an escape sequence is unfinished"))?;
                text.push(byte);
                self.at += length;
                continue;
            }
            ensure!(self.eat(quote), "a string has no closing quote");
            if !self.eat(quote) {
                return Ok(Node::Text(text));
            }
            text.push(quote);
        }
    }
}

/// Writes a document in the columns that LLVM's writer uses.
pub(super) fn print(root: &Node) -> Vec<u8> {
    let mut out = b"---\n".to_vec();
    print_node(root, 0, &mut out);
    out.extend(b"...\n");
    out
}

fn print_node(node: &Node, indent: usize, out: &mut Vec<u8>) {
    let new_line = |out: &mut Vec<u8>, indent| out.extend([b'\n'].into_iter().chain(std::iter::repeat_n(b' ', indent)));
    match node {
        Node::Map(entries) => {
            for (index, (key, value)) in entries.iter().enumerate() {
                out.extend(std::iter::repeat_n(b' ', if index == 0 { 0 } else { indent }));
                let padding = if key == b"FixedWorkGroupSize" { 3 } else { 16usize.saturating_sub(key.len()).max(1) };
                out.extend([key, &b":"[..], &b" ".repeat(padding)].concat());
                if matches!(value, Node::Map(_)) {
                    new_line(out, indent + 2);
                }
                print_node(value, indent + 2, out);
            }
            return;
        }
        Node::List(items) if !matches!(items.first(), Some(Node::Number(_))) => {
            out.push(b'\n');
            for item in items {
                out.extend(format!("{:indent$}- ", "").bytes());
                match item {
                    Node::Text(call) => out.extend(quote_printf(call).bytes()),
                    _ => print_node(item, indent + 2, out),
                }
            }
            return;
        }
        Node::List(items) => {
            let numbers = items.iter().filter_map(|item| item.number().ok()).map(|number| number.to_string());
            out.extend(format!("[ {} ]", numbers.collect::<Vec<_>>().join(", ")).bytes());
        }
        Node::Text(text) if needs_quotes(text) => out.extend(format!("'{}'", escape(text)).bytes()),
        Node::Text(text) => out.extend(text),
        Node::Number(number) => out.extend(number.to_string().bytes()),
        Node::Bool(value) => out.extend(value.to_string().bytes()),
        Node::Other => {}
    }
    out.push(b'\n');
}

/// The only list of strings is that of the `printf` calls, whose formats are escaped already.
fn quote_printf(call: &[u8]) -> String {
    format!("'{}'\n", String::from_utf8_lossy(call))
}

fn needs_quotes(text: &[u8]) -> bool {
    text.iter().any(|byte| !(b' '..0x80).contains(byte) || b"*&!@'\"".contains(byte))
        || matches!(text, [b' ' | b'0'..=b'9', ..] | [.., b' '])
}
