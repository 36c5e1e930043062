//! Listing an instruction without decoding it, when one of the same shape has been listed before.
//!
//! Code is made of a few shapes that differ in their registers and offsets. A template is the printer's own text for one
//! instruction, with holes where those stand, and the bits that fill each hole. What no template covers goes to the printer.

use std::ops::Range;
use std::sync::OnceLock;

use super::text::{Line, Piece};
use super::{Printer, Style, Text};
use crate::layout::{self, Codec, Field};
use crate::starts::Starts;
use crate::{Encoding, Form, Generation, Inst, Modifier, Operand, Slot, Target, Type, table};

const CACHE_BITS: u32 = 11;

/// Leaves a [`Line`] room for the longest value in each hole.
const MOST_HOLES: usize = 5;
const MOST_TEXT: usize = 120;

/// Few instructions have more operands.
const HEAD: usize = 4;

/// A part of an instruction's text on which no other part depends.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Operand(Slot),
    /// All of [`Inst::imm`] in hexadecimal, unless it is negative.
    Hex,
    /// ` name:N` unless N is zero, for all of [`Inst::imm`] or for one byte of it.
    Offset(&'static str, Option<u32>),
}

/// Where the printer put each [`Part`].
pub(crate) type Marks = Vec<(Range<usize>, Part)>;

/// Some bits of an instruction.
#[derive(Clone, Copy)]
struct Bits {
    at: u8,
    count: u8,
    signed: bool,
}

impl Bits {
    fn mask(self) -> u64 {
        ((1 << self.count) - 1) << self.at
    }

    #[inline(always)]
    fn value(self, bits: u64) -> i32 {
        let (high, spare) = (bits << (64 - self.at - self.count), 64 - self.count);
        if self.signed { (high.cast_signed() >> spare) as i32 } else { (high >> spare) as i32 }
    }
}

/// The text of each source number at one width. It is empty where only the printer knows.
type Spellings = [Piece<16>; 512];

/// A hole for a source number, which is `base` and the instruction's bits, rotated right and masked.
#[derive(Clone, Copy)]
struct Source {
    spellings: &'static Spellings,
    rotation: u8,
    mask: u16,
    base: u16,
    takes_literal: bool,
}

impl Source {
    /// Spells nothing.
    const NONE: Self = Self { spellings: &[Piece::EMPTY; 512], rotation: 0, mask: 0, base: 0, takes_literal: false };

    /// Writes the operand and returns how many bytes of literal it has, as [`Template::fill`] does the instruction.
    #[inline(always)]
    fn fill(&self, line: &mut Line, bits: u64, literal: impl Fn() -> Option<u32>) -> Option<usize> {
        let code = (bits.rotate_right(self.rotation.into()) as u16 & self.mask | self.base) % 512;
        let spelling = &self.spellings[usize::from(code)];
        line.push(spelling);
        // Only a hole has a mask. The two tests make one jump, which is rarely taken.
        if u16::from(spelling.is_empty()) * self.mask == 0 {
            return Some(0);
        }
        let is_literal = code == Operand::LITERAL && self.takes_literal;
        line.push(&Piece::hex(literal().filter(|value| is_literal && !Operand::is_inline(*value))?));
        Some(4)
    }
}

enum Hole {
    None,
    Operand(Source),
    Hex(Bits),
    /// Where this is zero, the text before it is left out too.
    Offset(Bits),
}

struct Step {
    text: Piece<32>,
    hole: Hole,
}

/// The text of every instruction whose bits under `mask` are `fixed`.
pub(crate) struct Template {
    mask: u64,
    fixed: u64,
    /// In bytes, with no literal.
    pub(crate) len: usize,
    /// The first operands, with the text before each. There are always so many, padded with nothing, because a jump
    /// on their number would be hard to predict.
    head: [(Piece<32>, Source); HEAD],
    steps: Vec<Step>,
}

/// The templates that were made last.
pub(crate) struct Templates {
    target: Target,
    /// By an instruction's top nine bits, those that are rarely in a hole. They choose the place in the cache.
    keys: [u64; 512],
    cache: Box<[Option<Box<Template>>; 1 << CACHE_BITS]>,
}

impl Templates {
    pub(crate) fn new(target: Target) -> Self {
        let generation = target.generation;
        let keys = Encoding::ALL.map(|encoding| {
            let mut inst = Inst::new(table::stand_in(encoding));
            inst.modifiers.set(Modifier::IMM, 1);
            let Places { operands, imm, .. } = Places::of(&inst, generation);
            let fields = operands.into_iter().flatten().map(|(bits, _)| bits).chain(imm);
            fields.fold(words_mask(encoding, generation), |key, bits| key & !bits.mask())
        });
        let key = |top: usize| Starts::of(generation).encoding((top as u32) << 23).map_or(0, |it| keys[it as usize]);
        Self { target, keys: std::array::from_fn(key), cache: Box::new([const { None }; _]) }
    }

    #[inline(always)]
    fn index(&self, bits: u64) -> usize {
        // SDWA and DPP are announced where the first source would be, and have their modifiers in a second word.
        let is_extended = (layout::SDWA..=layout::DPP).contains(&(bits as u32 & 0x8000_01ff));
        let key = self.keys[bits as u32 as usize >> 23] | if is_extended { 0xffff_ff00_0000_01ff } else { 0 };
        ((bits & key).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_BITS)) as usize
    }

    /// The template for the instruction that starts with `bits`.
    #[inline(always)]
    pub(crate) fn find(&self, bits: u64) -> Option<&Template> {
        self.cache[self.index(bits)].as_deref().filter(|template| bits & template.mask == template.fixed)
    }

    /// Makes a template of `inst`, which starts with `bits`, if it can have one.
    pub(crate) fn learn(&mut self, bits: u64, inst: &Inst) {
        if is_regular(inst, self.target.generation) && self.find(bits).is_none() {
            let index = self.index(bits);
            self.cache[index] = Template::new(bits, inst, self.target).map(Box::new);
        }
    }
}

fn words_mask(encoding: Encoding, generation: Generation) -> u64 {
    u64::MAX >> (64 - 32 * layout::header(encoding, generation).words)
}

/// Whether the operands decide nothing about the text but their own spelling, nor about the length but by a literal.
fn is_regular(inst: &Inst, generation: Generation) -> bool {
    let row = inst.row;
    matches!(inst.form, Form::Plain | Form::Vop3 | Form::Sdwa | Form::Dpp)
        && !matches!(row.encoding, Encoding::Mimg | Encoding::Exp)
        && !row.name.is_empty()
        && !row.operands().is_empty()
        && !row.types.contains(&Type::Label)
        && !row.has_padded_source(Slot::Src1)
        && !row.interpolates()
        && !(inst.is_long() && row.compares_to_exec_alone())
        && inst.modified_constants().next().is_none()
        && inst.flaw(generation).is_none()
        && row.fixed_literal().is_none()
        && inst.ignored == [0; 6]
        && !super::modifiers::could_be_short(inst, generation)
}

impl Template {
    fn new(bits: u64, inst: &Inst, target: Target) -> Option<Self> {
        let (mut text, mut marks) = (Text::default(), Marks::new());
        Printer { inst, target, style: Style::default(), out: &mut text, marks: Some(&mut marks) }.print(inst.row.name);
        // Every form but the plain one has the two words of VOP3.
        let (text, encoding) =
            (text.as_str(), if inst.form == Form::Plain { inst.row.encoding } else { Encoding::Vop3 });
        let places = Places::of(inst, target.generation);
        let (mut mask, mut steps, mut done) = (words_mask(encoding, target.generation), Vec::new(), 0);
        let len = mask.count_ones() as usize / 8;
        for (range, part) in marks {
            let Some((field, hole)) = places.hole(part, target) else { continue };
            if let Part::Offset(name, _) = part {
                add_steps(&mut steps, &text[done..range.start], Hole::None);
                add_steps(&mut steps, &format!(" {name}:"), hole);
            } else {
                add_steps(&mut steps, &text[done..range.start], hole);
            }
            (mask, done) = (mask & !field.mask(), range.end);
        }
        add_steps(&mut steps, &text[done..], Hole::None);
        let holes = steps.iter().filter(|step| !matches!(step.hole, Hole::None)).count();
        let mut steps = steps.into_iter().peekable();
        let head =
            std::array::from_fn(|_| match steps.next_if(|step| matches!(step.hole, Hole::None | Hole::Operand(_))) {
                Some(Step { text, hole: Hole::Operand(source) }) => (text, source),
                step => (step.map_or(Piece::EMPTY, |step| step.text), Source::NONE),
            });
        let template = Self { mask, fixed: bits & mask, len, head, steps: steps.collect() };
        (holes <= MOST_HOLES && text.len() <= MOST_TEXT).then_some(template)
    }

    /// Writes the instruction that starts with `bits`, and returns its length; or `None` if only the printer can.
    /// `literal` is the word that follows, where it may be shown as a plain number.
    #[inline(always)]
    pub(crate) fn fill(&self, line: &mut Line, bits: u64, literal: impl Fn() -> Option<u32>) -> Option<usize> {
        let mut extra = 0;
        for (text, source) in &self.head {
            line.push(text);
            extra |= source.fill(line, bits, &literal)?;
        }
        for Step { text, hole } in &self.steps {
            match *hole {
                Hole::None => line.push(text),
                Hole::Operand(source) => {
                    line.push(text);
                    extra |= source.fill(line, bits, &literal)?;
                }
                Hole::Hex(field) => {
                    line.push(text);
                    line.push(&Piece::hex(u32::try_from(field.value(bits)).ok()?));
                }
                Hole::Offset(field) => {
                    if let offset = field.value(bits)
                        && offset != 0
                    {
                        line.push(text);
                        line.push(&Piece::decimal(offset));
                    }
                }
            }
        }
        Some(self.len + extra)
    }
}

/// Adds `text`, in as many steps as it needs, and then `hole`.
fn add_steps(steps: &mut Vec<Step>, text: &str, hole: Hole) {
    let mut pieces = text.as_bytes().chunks(32).map(Piece::new);
    let last = pieces.next_back().unwrap_or(Piece::EMPTY);
    steps.extend(pieces.map(|text| Step { text, hole: Hole::None }));
    if !last.is_empty() || !matches!(hole, Hole::None) {
        steps.push(Step { text: last, hole });
    }
}

/// A constant changes the text of the modifiers around it, so there are no constants where `is_modified`.
fn spellings(target: Target, width: u8, is_modified: bool) -> &'static Spellings {
    static TABLES: [[OnceLock<Box<Spellings>>; 34]; 7] = [const { [const { OnceLock::new() }; 34] }; 7];
    TABLES[target.generation as usize][usize::from(2 * width) + usize::from(is_modified)].get_or_init(|| {
        let (mut inst, mut text) = (Inst::new(table::stand_in(Encoding::Vop1)), Text::default());
        Box::new(std::array::from_fn(|code| {
            inst[Slot::Src0] = Operand::from_code(code as u16, width, target.generation);
            text.truncate(0);
            Printer::new(&inst, target, Style::default(), &mut text).operand(Slot::Src0);
            // Reserved numbers include those that announce SDWA and DPP.
            let is_plain = match inst[Slot::Src0] {
                Operand::Literal | Operand::Reserved(_) => false,
                Operand::Int(_) | Operand::Float(_) => !is_modified,
                _ => text.len() <= 16,
            };
            if is_plain { Piece::new(text.as_str().as_bytes()) } else { Piece::EMPTY }
        }))
    })
}

/// Where an instruction keeps the operands and the number that may become holes.
struct Places<'a> {
    inst: &'a Inst,
    operands: [Option<(Bits, Field)>; 6],
    imm: Option<Bits>,
}

impl<'a> Places<'a> {
    fn of(inst: &'a Inst, generation: Generation) -> Self {
        let mut places = Self { inst, operands: [None; 6], imm: None };
        layout::fields(&mut places, generation);
        places
    }

    fn hole(&self, part: Part, target: Target) -> Option<(Bits, Hole)> {
        let slot = match part {
            Part::Operand(slot) => slot,
            Part::Hex => return self.imm.map(|imm| (imm, Hole::Hex(imm))),
            Part::Offset(_, byte) => {
                let imm = self.imm?;
                let bits = byte.map_or(imm, |byte| Bits { at: imm.at + 8 * byte as u8, count: 8, signed: false });
                return Some((bits, Hole::Offset(bits)));
            }
        };
        let (bits, field) = self.operands[slot as usize]?;
        let scale = if let Field::Aligned(alignment) = field { alignment.ilog2() as u8 } else { 0 };
        let is_modified = self.inst.is_modified(slot);
        let source = Source {
            spellings: spellings(target, self.inst.width(slot, target), is_modified),
            rotation: bits.at.wrapping_sub(scale) % 64,
            mask: ((1 << bits.count) - 1) << scale,
            base: if field == Field::Vector { 256 } else { 0 },
            // A scalar load's literal is shown by other rules, and one in a long form may be a flaw.
            takes_literal: matches!(field, Field::Source(_))
                && self.inst.row.encoding != Encoding::Smem
                && self.inst.form != Form::Vop3
                && !is_modified,
        };
        Some((bits, Hole::Operand(source)))
    }
}

impl Codec for Places<'_> {
    fn inst(&self) -> &Inst {
        self.inst
    }

    fn operand(&mut self, slot: Slot, at: u32, field: Field) {
        // Whether an optional operand is there decides the widths of others.
        if !matches!(field, Field::Optional(_)) {
            self.operands[slot as usize] =
                Some((Bits { at: at as u8, count: field.bits() as u8, signed: false }, field));
        }
    }

    fn imm(&mut self, at: u32, bits: u32, signed: bool) {
        // Each value of a wait or a message is a shape of its own.
        if self.inst.row.encoding != Encoding::Sopp {
            self.imm = Some(Bits { at: at as u8, count: bits as u8, signed });
        }
    }

    fn switch(&mut self, _: u32, implied: bool) -> bool {
        implied
    }

    fn part(&mut self, _: Modifier, _: u32, _: u32, _: u32) {}

    fn constant(&mut self, _: u32, _: u32) {}

    fn vcc(&mut self, _: Slot) {}
}

#[cfg(test)]
mod tests {
    use super::{Printer, Style, Templates, Text};
    use crate::{Generation, Target, decode};

    #[test]
    fn a_template_writes_what_the_printer_would() {
        let (mut rng, mut filled) = (fastrand::Rng::with_seed(1), 0);
        for generation in Generation::ALL {
            let target = Target::new(generation, generation == Generation::Gcn1_5_1);
            let (mut templates, mut bits) = (Templates::new(target), 0);
            for round in 0..40_000 {
                // Now and then a new shape, with few bits set beyond its opcode; between those, one byte changes.
                if round % 10 == 0 {
                    bits = rng.u64(..) & (rng.u64(..) & rng.u64(..) & rng.u64(..) | 0xffff_0000) | rng.u64(..4) << 30;
                } else {
                    let (at, byte) = (rng.u32(..57), [0, 0xff, 0xf9, rng.u64(..256), rng.u64(..256)][rng.usize(..5)]);
                    bits = bits & !(0xff << at) | byte << at;
                }
                let code = (u128::from(bits) | u128::from(rng.u32(..) >> rng.u32(..32)) << 64).to_le_bytes();
                let (decoded, mut text) = (decode(&code, target), Text::default());
                let word_at = |at: usize| Some(u32::from_le_bytes(*code[at..].first_chunk()?));
                let template = templates.find(bits);
                if let Some(len) = template.and_then(|it| text.line(|line| it.fill(line, bits, || word_at(it.len)))) {
                    let ((inst, true_len), mut out) = (decoded.unwrap(), Text::default());
                    Printer::new(&inst, target, Style::default(), &mut out).print(inst.row.name);
                    assert_eq!((text.as_str(), len), (out.as_str(), true_len), "{bits:016x} on {generation}");
                    filled += 1;
                } else if let Ok((inst, _)) = decoded {
                    templates.learn(bits, &inst);
                }
            }
        }
        assert!(filled > 50_000, "only {filled} instructions had a template");
    }
}
