//! Code as clrxdisasm lists it: an instruction to a line, with labels at branch targets.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::decode::{Decoded, decode_any};
use crate::print::{Printer, Style};
use crate::{DecodeError, Encoding, Generation, Operand, Target};

/// What a listing shows beside the instructions.
#[derive(Clone, Copy, Debug, Default)]
pub struct ListingOptions {
    /// The value of each floating-point literal, in a comment.
    pub float_literals: bool,
    /// Each instruction's words, in a comment.
    pub hex_code: bool,
    /// Each instruction's position, in a comment.
    pub code_position: bool,
    /// Constants as the float rules of CLRX 0.1.2 need them.
    pub buggy_fp_lit: bool,
}

/// The labels and relocations of one section, which is written piece by piece, in order.
///
/// Give it the names and relocations and [`scan`](Self::scan) every piece before writing any.
#[derive(Debug)]
pub struct Listing {
    target: Target,
    options: ListingOptions,
    section: usize,
    /// The labels not yet written: a position, and none for a branch target or the index of a name.
    pending: BTreeSet<(usize, Option<usize>)>,
    names: Vec<String>,
    first_names: BTreeMap<usize, usize>,
    relocations: BTreeMap<usize, String>,
}

/// One line's worth of code.
enum Item {
    Instruction(Decoded),
    Zeros(usize),
    Word(u32),
}

impl Item {
    fn len(&self) -> usize {
        match self {
            Self::Instruction(decoded) => decoded.len,
            Self::Zeros(words) => 4 * words,
            Self::Word(_) => 4,
        }
    }
}

/// The items of `code`, each with its offset.
fn items(code: &[u8], target: Target) -> impl Iterator<Item = (usize, Item)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let words = code[offset..].as_chunks().0;
        let item = match u32::from_le_bytes(*words.first()?) {
            0 => Item::Zeros(words.iter().take_while(|word| **word == [0; 4]).count()),
            word => decode_any(&code[offset..], target).map_or(Item::Word(word), Item::Instruction),
        };
        let start = offset;
        offset += item.len();
        Some((start, item))
    })
}

impl Listing {
    /// `section` makes the labels of branch targets, `.L<position>_<section>`, unique.
    pub fn new(target: Target, options: ListingOptions, section: usize) -> Self {
        let (pending, names, first_names, relocations) = Default::default();
        Self { target, options, section, pending, names, first_names, relocations }
    }

    /// Reads the code that follows as that of waves of 32 or of 64 lanes.
    pub fn set_wave32(&mut self, wave32: bool) {
        self.target = Target::new(self.target.generation, wave32);
    }

    /// Gives a position a name, which branches to it then use.
    pub fn name(&mut self, position: usize, name: impl Into<String>) {
        self.pending.insert((position, Some(self.names.len())));
        self.first_names.entry(position).or_insert(self.names.len());
        self.names.push(name.into());
    }

    /// Shows `text` in place of the literal at `position`.
    pub fn relocation(&mut self, position: usize, text: impl Into<String>) {
        self.relocations.insert(position, text.into());
    }

    /// Notes the branch targets of `code`, which lies at `start`.
    pub fn scan(&mut self, code: &[u8], start: usize) {
        for (offset, item) in items(code, self.target) {
            if let Item::Instruction(decoded) = item
                && let Some(target) = branch_target(&decoded, start + offset)
            {
                self.pending.insert((target, None));
            }
        }
    }

    /// Appends `code`, which lies at `start`, with all labels up to its end that are not yet written.
    pub fn write_code(&mut self, out: &mut String, code: &[u8], start: usize) {
        let (words, tail) = code.as_chunks::<4>();
        for (offset, item) in items(code, self.target) {
            self.write_labels_to(out, start + offset);
            if !matches!(item, Item::Zeros(_)) {
                self.write_margin(out, start + offset, &words[offset / 4..][..item.len() / 4]);
            }
            match item {
                Item::Zeros(count) => _ = write!(out, ".fill {count}, 4, 0"),
                Item::Word(word) => {
                    _ = write!(out, ".int {word:#x}");
                    if matches!(decode_any(&code[offset..], self.target), Err(DecodeError::Truncated)) {
                        out.push_str(" /* WARNING: Unfinished instruction at end! */");
                    }
                }
                Item::Instruction(decoded) => self.write_instruction(out, &decoded, start + offset),
            }
            out.push('\n');
        }
        self.write_labels_to(out, start + 4 * words.len());
        for byte in tail {
            _ = writeln!(out, "        .byte {byte:#04x} /* WARNING: Code size is not aligned to 4-byte word! */");
        }
    }

    /// Appends the labels up to `position`, where the listing now stands.
    pub fn write_labels_to(&mut self, out: &mut String, position: usize) {
        while let Some(&(label, name)) = self.pending.first()
            && label <= position
        {
            self.pending.pop_first();
            out.push_str(&self.label(label, name));
            if label == position { out.push_str(":\n") } else { _ = writeln!(out, "=.-{}", position - label) }
        }
    }

    /// Appends the labels that lie at or past `end`, where the code stops.
    pub fn write_remaining_labels(&mut self, out: &mut String, end: usize) {
        self.write_labels_to(out, end);
        while let Some(&(label, _)) = self.pending.first() {
            _ = writeln!(out, ".org {label:#x}");
            self.write_labels_to(out, label);
        }
    }

    fn label(&self, position: usize, name: Option<usize>) -> String {
        name.map_or_else(|| format!(".L{position}_{}", self.section), |name| self.names[name].clone())
    }

    fn write_margin(&self, out: &mut String, position: usize, words: &[[u8; 4]]) {
        let ListingOptions { hex_code, code_position, .. } = self.options;
        if !hex_code && !code_position {
            return out.push_str("        ");
        }
        out.push_str("/*");
        if code_position {
            _ = write!(out, "{position:012x}{}", if hex_code { ": " } else { "" });
        }
        if hex_code {
            let words: Vec<_> = words.iter().map(|word| format!("{:08x}", u32::from_le_bytes(*word))).collect();
            _ = write!(out, "{:17}", words.join(" "));
        }
        out.push_str("*/ ");
    }

    fn write_instruction(&self, out: &mut String, decoded: &Decoded, position: usize) {
        let inst = &decoded.inst;
        let label =
            branch_target(decoded, position).map(|target| self.label(target, self.first_names.get(&target).copied()));
        let relocation = || {
            self.relocations.get(&(position + decoded.len - 4)).filter(|_| inst.operands.contains(&Operand::Literal))
        };
        let ListingOptions { float_literals, buggy_fp_lit, .. } = self.options;
        let style = Style {
            float_literals,
            buggy_fp_lit,
            lossless: false,
            symbol: label.as_ref().or_else(relocation).map(String::as_str),
        };
        let mut printer = Printer { inst, target: self.target, style, out };
        match inst.row.name {
            "" => printer.print(&unknown_opcode(decoded, self.target.generation)),
            name => printer.print(name),
        }
    }
}

/// None for a branch to before the section, which no label can name.
fn branch_target(decoded: &Decoded, position: usize) -> Option<usize> {
    position.checked_add_signed(decoded.inst.branch_distance()? as isize)
}

fn unknown_opcode(decoded: &Decoded, generation: Generation) -> String {
    let (family, base) = match decoded.inst.row.encoding {
        Encoding::Smem if generation < Generation::Gcn1_2 => ("SMRD".to_owned(), 0),
        Encoding::Vop3 => ("VOP3A".to_owned(), 0),
        Encoding::Vop3p if generation.is_gfx9() => ("VOP3A".to_owned(), crate::layout::VOP3P_BASE),
        Encoding::Scratch | Encoding::Global => ("FLAT".to_owned(), 0),
        encoding => (format!("{encoding:?}").to_uppercase(), 0),
    };
    format!("{family}_ill_{}", base + decoded.opcode)
}
