//! The sequences for NVIDIA's chips.

use super::sequence::{Request, Sequence, emit};

/// Chips that have the same integer instructions, and spell them the same way.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Maxwell,
    Turing,
    Hopper,
    /// Has Hopper's DPX instructions, but prints their predicate outputs.
    Blackwell,
    /// Has `VIADD` and `VIMNMX` but not `VIADDMNMX`, and has 64-bit instructions.
    SplitDpx,
    /// Has Blackwell's spelling and no DPX instruction.
    Thor,
}

use Family::*;

const FAMILIES: [(Family, &[u32]); 6] = [
    (Maxwell, &[53, 60, 61]),
    (Turing, &[75, 80, 86, 87, 88, 89]),
    (Hopper, &[90]),
    (Blackwell, &[100, 103]),
    (SplitDpx, &[107, 120, 121]),
    (Thor, &[110]),
];

fn chips() -> impl Iterator<Item = (Family, String)> {
    FAMILIES
        .into_iter()
        .flat_map(|(family, numbers)| numbers.iter().map(move |number| (family, format!("sm_{number}"))))
}

pub fn targets() -> impl Iterator<Item = String> {
    chips().map(|(_, name)| name)
}

/// `None` if `target` is not a known chip.
pub fn lower(request: Request, target: &str) -> Option<Sequence> {
    let chip = target.strip_suffix(['a', 'f']).unwrap_or(target);
    let (family, _) = chips().find(|(_, name)| name == chip)?;
    let mut writer = Writer { request, family, sequence: Sequence::new(request, "//", 'R') };
    match (request.bits(), family) {
        (16 | 32, Hopper | Blackwell) => writer.fused(),
        (16, SplitDpx) => writer.pair(),
        (32, _) => writer.word("R6", ["R0", "R2", "R4"]),
        (64, SplitDpx) => writer.native_double_word(),
        (64, _) => writer.double_word(),
        _ => writer.element_by_element(),
    }
    Some(writer.sequence)
}

struct Writer {
    request: Request,
    family: Family,
    sequence: Sequence,
}

impl Writer {
    /// The last operand of a minimum or maximum.
    fn selector(&self) -> &'static str {
        if self.request.is_max() { "!PT" } else { "PT" }
    }

    fn relu(&self) -> &'static str {
        if self.request.relu { ".RELU" } else { "" }
    }

    /// The modifier for a word's sign, which most chips leave out if it is signed.
    fn word_type(&self) -> &'static str {
        match self.family {
            _ if !self.request.is_signed() => ".U32",
            SplitDpx => ".S32",
            _ => "",
        }
    }

    fn pair_type(&self) -> &'static str {
        if self.request.is_signed() { ".S16x2" } else { ".U16x2" }
    }

    /// Whether predicate outputs are printed even when they are unused.
    fn prints_every_output(&self) -> bool {
        matches!(self.family, Blackwell | Thor)
    }

    fn fused(&mut self) {
        let kind = if self.request.bits() == 16 { self.pair_type() } else { self.word_type() };
        emit!(self.sequence, "VIADDMNMX{kind}{} R6, R0, R2, R4, {} ;", self.relu(), self.selector());
    }

    fn pair(&mut self) {
        emit!(self.sequence, "VIADD.16x2 R6, R0, R2 ;");
        emit!(self.sequence, "VIMNMX{}{} R6, R6, R4, {} ;", self.pair_type(), self.relu(), self.selector());
    }

    /// An add, and then a minimum or maximum, of whole words.
    fn word(&mut self, d: &str, [a, b, c]: [&str; 3]) {
        let (kind, relu, selector) = (self.word_type(), self.relu(), self.selector());
        match self.family {
            Maxwell | SplitDpx => emit!(self.sequence, "IADD {d}, {a}, {b} ;"),
            Turing | Hopper => emit!(self.sequence, "IADD3 {d}, {a}, {b}, RZ ;"),
            Blackwell | Thor => emit!(self.sequence, "IADD3 {d}, PT, PT, {a}, {b}, RZ ;"),
        }
        match self.family {
            Hopper | SplitDpx => emit!(self.sequence, "VIMNMX{kind}{relu} {d}, {d}, {c}, {selector} ;"),
            Blackwell => emit!(self.sequence, "VIMNMX{kind}{relu} {d}, PT, PT, {d}, {c}, {selector} ;"),
            Maxwell | Turing | Thor => {
                emit!(self.sequence, "IMNMX{kind} {d}, {d}, {c}, {selector} ;");
                if self.request.relu {
                    emit!(self.sequence, "IMNMX {d}, RZ, {d}, !PT ;");
                }
            }
        }
    }

    /// Works on each element at the top of a word, where a sum wraps and a comparison sees the sign. The bits below it
    /// do no harm if they cannot carry, so only `a`'s need to be cleared.
    fn element_by_element(&mut self) {
        let size = self.request.bits() / 8;
        let top = 4 - size;
        for first in (0..self.request.elements()).rev().map(|element| element * size) {
            // A selector picks a byte of the first source (0 to 3) or of the second (4 to 7).
            let raise = selectors(|byte| if byte >= top { first + byte - top } else { 4 });
            emit!(self.sequence, "PRMT R8, R0, {raise:#x}, RZ ;");
            if first == top {
                self.word("R6", ["R8", "R2", "R4"]);
                continue;
            }
            emit!(self.sequence, "PRMT R9, R2, {raise:#x}, RZ ;");
            emit!(self.sequence, "PRMT R10, R4, {raise:#x}, RZ ;");
            self.word("R8", ["R8", "R9", "R10"]);
            let insert =
                selectors(|byte| if (first..first + size).contains(&byte) { 4 + top + byte - first } else { byte });
            emit!(self.sequence, "PRMT R6, R6, {insert:#x}, R8 ;");
        }
    }

    fn native_double_word(&mut self) {
        let kind = if self.request.is_signed() { "S64" } else { "U64" };
        emit!(self.sequence, "IADD.64 R6, R0, R2 ;");
        emit!(self.sequence, "IMNMX.{kind} PT, PT, R6, R6, R4, {}, !PT ;", self.selector());
        if self.request.relu {
            emit!(self.sequence, "IMNMX.S64 PT, PT, R6, RZ, R6, !PT, !PT ;");
        }
    }

    fn double_word(&mut self) {
        let (kind, wins) = (self.word_type(), if self.request.is_max() { "GT" } else { "LT" });
        if self.family == Maxwell {
            emit!(self.sequence, "IADD R6.CC, R0, R2 ;");
            emit!(self.sequence, "IADD.X R7, R1, R3 ;");
        } else {
            let (second, both) = if self.prints_every_output() { (" PT,", " PT, PT,") } else { ("", "") };
            emit!(self.sequence, "IADD3 R6, P0,{second} R0, R2, RZ ;");
            emit!(self.sequence, "IADD3.X R7,{both} R1, R3, RZ, P0, !PT ;");
        }
        emit!(self.sequence, "ISETP.{wins}.U32.AND P0, PT, R6, R4, PT ;");
        if self.family == Maxwell {
            emit!(self.sequence, "ISETP.EQ.AND P0, PT, R7, R5, P0 ;");
            emit!(self.sequence, "ISETP.{wins}{kind}.OR P0, PT, R7, R5, P0 ;");
        } else {
            emit!(self.sequence, "ISETP.{wins}{kind}.AND.EX P0, PT, R7, R5, PT, P0 ;");
        }
        self.select(["R4", "R5"]);
        if self.request.relu {
            emit!(self.sequence, "ISETP.GE.AND P0, PT, R7, RZ, PT ;");
            self.select(["RZ", "RZ"]);
        }
    }

    /// Keeps the result if `P0` is true, and otherwise takes these words.
    fn select(&mut self, [low, high]: [&str; 2]) {
        emit!(self.sequence, "SEL R6, R6, {low}, P0 ;");
        emit!(self.sequence, "SEL R7, R7, {high}, P0 ;");
    }
}

/// The operand of a `PRMT` that fills each byte from `source(byte)`.
fn selectors(source: impl Fn(u32) -> u32) -> u32 {
    (0..4).map(|byte| source(byte) << (4 * byte)).sum()
}
