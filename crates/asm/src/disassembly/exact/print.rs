//! Writes the source of an exact listing.

use std::collections::BTreeSet;
use std::ops::Range;

use lanesmith_formats::anatomy::{Anatomy, Code, Field, Formula, Mark, Padding};
use lanesmith_formats::{escape, words};
use lanesmith_gcn::{Generation, Inst, RegisterUse, Target, exact_text};

use super::super::Disassembly;
use super::super::writer::{Writer, joined, number};
use super::guards::Guards;
use super::labels::{Labels, Names, plus};
use super::pieces::{Kind, Piece, runs};
use super::references::{Distance, Reference, References};

const PREFACE: &str = "\
# This is the whole file, and `lanesmith asm` turns it back into the same bytes. Offsets, sizes and addresses are
# distances between labels, so instructions can be added and removed. Keep the labels.
.rawcode";

const ASSUMED_GPU: &str = " # The file may be for another device. If so, disassemble it with -g before you edit it.";

const PAD_MACRO: &str = "
# Repeats `filler` until the distance from `base` is `phase` more than a multiple of `align`.
.macro pad base, align, phase=0, size=1, filler=0
    .fill ((\\phase - (. - \\base)) & (\\align - 1)) / \\size, \\size, \\filler
.endm";

/// The bits of `.pgmrsrc1` that count registers.
const RSRC1_COUNTS: u64 = 0x3ff;

struct Printer<'a> {
    out: Writer<'a>,
    anatomy: &'a Anatomy<'a>,
    references: &'a References,
    labels: Labels,
    /// The symbols that hold each kernel's numbers of scalar and vector registers.
    counts: Vec<[String; 2]>,
    /// The offset up to which the titles are written.
    titled: u64,
    wave32: bool,
}

/// Text that stays on its line. A final backslash would join the next statement to the comment.
fn comment(text: &str) -> String {
    escape(text.as_bytes()).replace("\\'", "'").trim_end_matches([' ', '\\']).into()
}

/// Every mark that the source refers to, or that the file has a name for.
fn marks(anatomy: &Anatomy, pieces: &[Piece], references: &References, guards: &Guards) -> BTreeSet<Mark> {
    let mut marks: BTreeSet<_> = anatomy.names.keys().copied().filter(|mark| mark.is_start).collect();
    for piece in pieces {
        match piece.kind {
            Kind::Field(&Field { formula: Formula::Distance(from, to), .. }) => marks.extend([from, to]),
            Kind::Padding(padding) => marks.extend([Mark::start(padding.base)]),
            _ => {}
        }
    }
    for reference in references.operands.values() {
        match *reference {
            Reference::Branch(mark) => marks.extend([mark]),
            Reference::Low(distance) | Reference::High(distance) => marks.extend([distance.from, distance.to]),
        }
    }
    marks.extend(guards.marks());
    marks
}

pub(super) fn source(anatomy: &Anatomy, pieces: &[Piece], references: &References) -> String {
    let (guards, mut names) = (Guards::new(pieces, references), Names::default());
    let labels = Labels::new(marks(anatomy, pieces, references, &guards), &anatomy.names, &mut names);
    let counts =
        anatomy.kernels.iter().map(|it| ["sgprs", "vgprs"].map(|file| names.take(&format!("{}.{file}", it.name))));
    let mut text = String::new();
    let out = Writer::new(&mut text, Disassembly::default(), anatomy.gpu);
    let mut printer = Printer { out, anatomy, references, labels, counts: counts.collect(), titled: 0, wave32: false };
    printer.preface();
    let mut runs = runs(pieces).peekable();
    for piece in pieces {
        let run = runs.next_if(|(_, run)| std::ptr::eq(&run[0], piece));
        printer.piece(piece, run);
    }
    printer.labels_at(anatomy.bytes.len() as u64, true);
    guards.write(&printer.labels, &mut printer.out);
    text
}

impl Printer<'_> {
    fn preface(&mut self) {
        let doubt = if self.anatomy.is_gpu_assumed { ASSUMED_GPU } else { "" };
        self.out.line(0, format_args!("{PREFACE}\n.gpu {}{doubt}", self.anatomy.gpu));
        if !self.counts.is_empty() {
            self.out.line(0, "\n# The registers that each kernel declares. Raise them if an edit needs more.");
        }
        for (kernel, [sgprs, vgprs]) in self.anatomy.kernels.iter().zip(&self.counts) {
            self.out.line(0, format_args!("{sgprs} = {}\n{vgprs} = {}", kernel.sgprs, kernel.vgprs));
        }
        if !self.anatomy.paddings.is_empty() {
            self.out.line(0, PAD_MACRO);
        }
    }

    /// Writes the labels of what ends at `offset` and, if `starts`, the titles and labels of what starts there.
    fn labels_at(&mut self, offset: u64, starts: bool) {
        self.labels_up_to(Mark::end(offset));
        if starts {
            for title in self.anatomy.titles.range(self.titled..).take_while(|it| *it.0 <= offset).flat_map(|it| it.1) {
                self.out.line(0, format_args!("\n# {}", comment(title)));
            }
            self.titled = offset + 1;
            self.labels_up_to(Mark::start(offset));
        }
    }

    fn labels_up_to(&mut self, last: Mark) {
        while let Some(mark) = self.labels.next_up_to(last) {
            self.out.line(0, format_args!("{}:", self.labels.name(mark)));
        }
    }

    /// The labels within a statement. They share its line, so that deleting it is noticed.
    fn inner_labels(&mut self, range: &Range<u64>) -> String {
        let mut text = String::new();
        while let Some(mark) = self.labels.next_up_to(Mark::start(range.end - 1)) {
            text += &format!("{} = . + {}; ", self.labels.name(mark), mark.offset - range.start);
        }
        text
    }

    fn piece(&mut self, piece: &Piece, run: Option<(&Code, &[Piece])>) {
        let range = &piece.range;
        self.labels_at(range.start, !range.is_empty());
        if let Some((code, run)) = run {
            self.start_code(code, run);
        }
        let statement = match &piece.kind {
            Kind::Bytes | Kind::Words => return self.data(range.clone(), matches!(piece.kind, Kind::Words)),
            Kind::Field(field) => self.field(field),
            Kind::Padding(padding) => self.padding(padding, range.end),
            Kind::Instruction(inst) => self.instruction(inst, range),
        };
        let labels = if range.is_empty() { String::new() } else { self.inner_labels(range) };
        // The label of the program counter shares the line too, so that nothing comes between them.
        let reads_counter = piece.instruction().is_some_and(|inst| inst.row.name == "s_getpc_b64");
        let counter = reads_counter.then(|| self.labels.next_up_to(Mark::end(range.end))).flatten();
        let counter = counter.map_or(String::new(), |mark| format!("; {}:", self.labels.name(mark)));
        self.out.line(1, format_args!("{labels}{statement}{counter}"));
    }

    fn bytes(&self, range: &Range<u64>) -> &[u8] {
        &self.anatomy.bytes[range.start as usize..range.end as usize]
    }

    /// Data, cut at its labels and titles.
    fn data(&mut self, mut range: Range<u64>, as_words: bool) {
        while !range.is_empty() {
            self.labels_at(range.start, true);
            let stops = [
                self.labels.pending.first().map(|mark| mark.offset),
                self.anatomy.titles.range(self.titled..).next().map(|it| *it.0),
            ];
            let end = stops.into_iter().flatten().fold(range.end, u64::min);
            let bytes = &self.anatomy.bytes[range.start as usize..end as usize];
            let letters = bytes.iter().filter(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()).count();
            if as_words && bytes.len().is_multiple_of(4) {
                self.out.words(1, &Vec::from_iter(words(bytes)));
            } else if 4 * letters > 3 * bytes.len() {
                self.out.ascii(1, bytes);
            } else {
                self.out.bytes(1, bytes);
            }
            range.start = end;
        }
    }

    fn field(&self, field: &Field) -> String {
        let (value, kernels) = (field.value, &self.anatomy.kernels);
        let expression = match field.formula {
            Formula::Constant => number(value, usize::from(value > 9)),
            Formula::Distance(from, to) => self.labels.distance(from, to, value.cast_signed()),
            Formula::Sgprs(kernel) => {
                self.counts[kernel][0].clone() + &plus(value.cast_signed() - i64::from(kernels[kernel].sgprs))
            }
            Formula::Vgprs(kernel) => self.counts[kernel][1].clone(),
            Formula::Rsrc1(kernel) => {
                let ([sgprs, vgprs], granule) = (&self.counts[kernel], kernels[kernel].vgpr_granule);
                format!("{:#010x} + (({sgprs} - 1) / 8 << 6) + ({vgprs} - 1) / {granule}", value & !RSRC1_COUNTS)
            }
        };
        let statement = match field.size {
            1 => format!(".byte {expression}"),
            2 => format!(".short {expression}"),
            3 => format!(".byte {}", joined(&value.to_le_bytes()[..3])),
            4 => format!(".int {expression}"),
            _ => format!(".quad {expression}"),
        };
        format!("{statement:39} # {}", comment(&field.name))
    }

    fn padding(&self, &Padding { base, align, word, .. }: &Padding, end: u64) -> String {
        let phase = (end - base) % align;
        let filler = word.map_or(String::new(), |word| format!(", {phase}, 4, {word:#010x}"));
        let phase = if phase == 0 || word.is_some() { String::new() } else { format!(", {phase}") };
        format!("pad {}, {align}{phase}{filler}", self.labels.name(Mark::start(base)))
    }

    /// Chooses the wave size, and holds a kernel's code to the registers that it declares, and a function to those it uses.
    fn start_code(&mut self, code: &Code, run: &[Piece]) {
        let generation = self.out.generation;
        if std::mem::replace(&mut self.wave32, code.wave32) != code.wave32 {
            self.out.line(1, if code.wave32 { ".wave32" } else { ".nowave32" });
        }
        let mut used = RegisterUse::default();
        run.iter().filter_map(Piece::instruction).for_each(|inst| used.add(inst, generation));
        let Some(kernel) = code.kernel else {
            if !self.counts.is_empty() {
                let limit = format!(".register_limit {}, {}", used.sgprs, used.vgprs);
                self.out.line(1, format_args!("{limit:39} # to raise these, check the kernels that call it"));
            }
            return;
        };
        // VCC and its kin may take this many, unless the code leaves them fewer. From GCN 1.5 on there is no limit.
        let special = match generation {
            Generation::Gcn1_0 => 2,
            Generation::Gcn1_1 => 4,
            _ => 6,
        };
        let (declared, [sgprs, vgprs]) = (&self.anatomy.kernels[kernel], &self.counts[kernel]);
        let excess = |used: u32, declared: u32, least: i64| plus((i64::from(used) - i64::from(declared)).max(least));
        let sgprs = match generation >= Generation::Gcn1_5 {
            true => generation.sgprs().to_string(),
            false => format!("{sgprs}{}", excess(used.sgprs, declared.sgprs, -special)),
        };
        self.out.line(1, format_args!(".register_limit {sgprs}, {vgprs}{}", excess(used.vgprs, declared.vgprs, 0)));
    }

    fn instruction(&self, inst: &Inst, range: &Range<u64>) -> String {
        let (bytes, target) = (self.bytes(range), Target::new(self.out.generation, self.wave32));
        let distance = |Distance { from, to, value }| self.labels.distance(from, to, value);
        let operand = self.references.operands.get(&range.start).map(|reference| match *reference {
            Reference::Branch(mark) => self.labels.name(mark).to_owned(),
            Reference::Low(it) => format!("lit(({}) & 0xffffffff)", distance(it)),
            Reference::High(it) => format!("lit(({}) >> 32)", distance(it)),
        });
        let is_stray_branch = operand.is_none() && inst.branch_distance().is_some();
        exact_text(bytes, target, operand.as_deref()).filter(|_| !is_stray_branch).unwrap_or_else(|| {
            let words = format!(".int {}", joined(words(bytes).map(|word| number(word, 8))));
            format!("{words:39} # {}", inst.display(target))
        })
    }
}
