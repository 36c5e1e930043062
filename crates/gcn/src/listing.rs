//! Code as clrxdisasm lists it: an instruction to a line, with labels at branch targets.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::decode::{Decoded, decode_any};
use crate::print::{Line, Piece, Printer, Style, Templates, Text};
use crate::starts::Starts;
use crate::{DecodeError, Encoding, Generation, Inst, Operand, Target};

/// Text is passed on once there is this much of it.
const CHUNK: usize = 256 << 10;

/// Code of fewer bytes is not worth templates.
const LONG_CODE: usize = 4 << 10;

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
/// Give it the names and relocations and [`scan`](Self::scan) every piece before writing any. Errors of the writer are
/// the writer's to remember.
#[derive(Debug)]
pub struct Listing {
    target: Target,
    options: ListingOptions,
    section: usize,
    /// The labels not yet written: a position, and none for a branch target or the index of a name.
    pending: Vec<(usize, Option<usize>)>,
    /// Whether `pending` is in order, with the next label last.
    is_sorted: bool,
    names: Vec<String>,
    first_names: BTreeMap<usize, usize>,
    relocations: BTreeMap<usize, String>,
}

impl Listing {
    /// `section` makes the labels of branch targets, `.L<position>_<section>`, unique.
    pub fn new(target: Target, options: ListingOptions, section: usize) -> Self {
        let (pending, names, first_names, relocations) = Default::default();
        Self { target, options, section, pending, is_sorted: false, names, first_names, relocations }
    }

    /// Reads the code that follows as that of waves of 32 or of 64 lanes.
    pub fn set_wave32(&mut self, wave32: bool) {
        self.target = Target::new(self.target.generation, wave32);
    }

    /// Gives a position a name, which branches to it then use.
    pub fn name(&mut self, position: usize, name: impl Into<String>) {
        self.pending.push((position, Some(self.names.len())));
        self.first_names.entry(position).or_insert(self.names.len());
        self.names.push(name.into());
    }

    /// Shows `text` in place of the literal at `position`.
    pub fn relocation(&mut self, position: usize, text: impl Into<String>) {
        self.relocations.insert(position, text.into());
    }

    /// Notes the branch targets of `code`, which lies at `start`.
    pub fn scan(&mut self, code: &[u8], start: usize) {
        let (starts, mut offset) = (Starts::of(self.target.generation), 0);
        while let Some(&word) = code[offset..].first_chunk() {
            let plain = starts.plain_length(u32::from_le_bytes(word)).filter(|len| offset + len <= code.len());
            offset += plain.unwrap_or_else(|| {
                let Ok(decoded) = decode_any(&code[offset..], self.target) else { return 4 };
                self.pending.extend(branch_target(&decoded, start + offset).map(|target| (target, None)));
                decoded.len
            });
        }
    }

    /// Appends `code`, which lies at `start`, with all labels up to its end that are not yet written.
    pub fn write_code(&mut self, out: &mut dyn Write, code: &[u8], start: usize) {
        let (mut text, mut offset) = (Text::default(), 0);
        let mut templates =
            (code.len() >= LONG_CODE && !self.options.buggy_fp_lit).then(|| Templates::new(self.target));
        while code.len() - offset >= 4 {
            self.labels_to(&mut text, start + offset);
            let filled = templates.as_ref().map_or(0, |it| self.fill(it, &mut text, &code[offset..], start + offset));
            offset += match filled {
                0 => self.line(&mut text, &code[offset..], start + offset, templates.as_mut()),
                _ => filled,
            };
            if text.len() >= CHUNK {
                _ = out.write_str(text.as_str());
                text.truncate(0);
            }
        }
        self.labels_to(&mut text, start + offset);
        for byte in &code[offset..] {
            writeln!(text, "        .byte {byte:#04x} /* WARNING: Code size is not aligned to 4-byte word! */");
        }
        _ = out.write_str(text.as_str());
    }

    /// Appends the labels up to `position`, where the listing now stands.
    pub fn write_labels_to(&mut self, out: &mut dyn Write, position: usize) {
        let mut text = Text::default();
        self.labels_to(&mut text, position);
        _ = out.write_str(text.as_str());
    }

    /// Appends the labels that lie at or past `end`, where the code stops.
    pub fn write_remaining_labels(&mut self, out: &mut dyn Write, end: usize) {
        self.write_labels_to(out, end);
        while let Some(&(label, _)) = self.pending.last() {
            _ = writeln!(out, ".org {label:#x}");
            self.write_labels_to(out, label);
        }
    }

    fn labels_to(&mut self, text: &mut Text, position: usize) {
        if !self.is_sorted {
            self.pending.sort_unstable_by(|a, b| b.cmp(a));
            self.pending.dedup();
            self.is_sorted = true;
        }
        while let Some((label, name)) = self.pending.pop_if(|next| next.0 <= position) {
            text.push(&self.label(label, name));
            if label == position { text.push(":\n") } else { writeln!(text, "=.-{}", position - label) }
        }
    }

    fn label(&self, position: usize, name: Option<usize>) -> String {
        name.map_or_else(|| format!(".L{position}_{}", self.section), |name| self.names[name].clone())
    }

    /// Writes lines for as long as templates serve, up to the next label or a full chunk. Returns how much code that was.
    #[inline(never)]
    fn fill(&self, templates: &Templates, text: &mut Text, code: &[u8], start: usize) -> usize {
        let options = self.options;
        let shows_plain_literals = !options.hex_code && !options.float_literals && self.relocations.is_empty();
        let (end, mut offset) = (self.pending.last().map_or(usize::MAX, |label| label.0 - start), 0);
        text.lines(CHUNK, |line| {
            let code = code.get(offset..).filter(|_| offset < end)?;
            let bits = u64::from_le_bytes(*code.first_chunk()?);
            let template = templates.find(bits).filter(|_| bits as u32 != 0)?;
            let literal = || code[template.len..].first_chunk().filter(|_| shows_plain_literals).copied();
            margin(options, line, start + offset, &code[..template.len]);
            offset += template.fill(line, bits, || literal().map(u32::from_le_bytes))?;
            line.push_str("\n");
            Some(())
        });
        offset
    }

    /// Writes the line for what `code` starts with, which is a word at least, and returns the length of that.
    #[inline(never)]
    fn line(&self, text: &mut Text, code: &[u8], position: usize, templates: Option<&mut Templates>) -> usize {
        let words = code.as_chunks::<4>().0;
        if words[0] == [0; 4] {
            let count = words.iter().take_while(|word| **word == [0; 4]).count();
            writeln!(text, ".fill {count}, 4, 0");
            return 4 * count;
        }
        let decoded = decode_any(code, self.target);
        let len = decoded.as_ref().map_or(4, |decoded| decoded.len);
        text.line(|line| {
            margin(self.options, line, position, &code[..len]);
            Some(())
        });
        match &decoded {
            Ok(decoded) => {
                match decoded.inst.listed_flaw(self.target.generation).filter(|_| !decoded.inst.row.name.is_empty()) {
                    Some(flaw) => self.flawed(text, &words[..len / 4], &decoded.inst, flaw),
                    None => self.instruction(text, decoded, position),
                }
                if let (Some(templates), Some(bytes)) = (templates, code.first_chunk()) {
                    templates.learn(u64::from_le_bytes(*bytes), &decoded.inst);
                }
            }
            Err(error) => {
                write!(text, ".int {:#x}", u32::from_le_bytes(words[0]));
                if *error == DecodeError::Truncated {
                    text.push(" /* WARNING: Unfinished instruction at end! */");
                }
            }
        }
        text.push("\n");
        len
    }

    /// Writes an instruction that the assembler would refuse as its words, with its text in a comment.
    #[cold]
    fn flawed(&self, out: &mut Text, words: &[[u8; 4]], inst: &Inst, flaw: &str) {
        let words: Vec<_> = words.iter().map(|word| format!("{:#x}", u32::from_le_bytes(*word))).collect();
        write!(out, ".int {} /* {}: {flaw} */", words.join(", "), inst.display(self.target));
    }

    #[inline]
    fn instruction(&self, out: &mut Text, decoded: &Decoded, position: usize) {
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
        let mut printer = Printer::new(inst, self.target, style, out);
        match inst.row.name {
            "" => printer.print(&unknown_opcode(decoded, self.target.generation)),
            name => printer.print(name),
        }
    }
}

#[inline(always)]
fn margin(options: ListingOptions, line: &mut Line, position: usize, code: &[u8]) {
    let ListingOptions { hex_code, code_position, .. } = options;
    if !hex_code && !code_position {
        return line.push_str("        ");
    }
    if !hex_code && let Ok(position) = u32::try_from(position) {
        line.push_str("/*0000");
        line.push(&Piece::hex_digits(position, 8));
        return line.push_str("*/ ");
    }
    line.push_str("/*");
    if code_position {
        line.push(&Piece::hex_digits((position as u64 >> 32) as u32, 4));
        line.push(&Piece::hex_digits(position as u32, 8));
    }
    if hex_code {
        for (index, word) in code.as_chunks().0.iter().enumerate() {
            line.push_str(if index > 0 {
                " "
            } else if code_position {
                ": "
            } else {
                ""
            });
            line.push(&Piece::hex_digits(u32::from_le_bytes(*word), 8));
        }
        line.push_str(if code.len() == 4 { "         " } else { "" });
    }
    line.push_str("*/ ");
}

/// None for a branch to before the section, which no label can name.
#[inline]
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
