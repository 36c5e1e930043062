//! Matches a mnemonic against the table, and explains a mismatch.

use lanesmith_diag::did_you_mean;
use smallvec::SmallVec;

use super::{FORMS, Field, Form, Slot, Values};
use crate::problem::{Problem, Span, alternatives};
use crate::types::{DataType, Space};

/// A form, and the qualifiers chosen for it.
#[derive(Clone, Debug)]
pub struct Mnemonic {
    pub form: &'static Form,
    qualifiers: SmallVec<[(Field, &'static str); 4]>,
    /// The value of [`Field::Number`], or 0.
    pub number: u32,
}

/// How far a mnemonic agreed with a form.
struct Mismatch {
    /// The length of the part that agreed.
    at: usize,
    /// The slots that could have been filled there.
    slots: &'static [Slot],
}

/// The syntax lines of an opcode, as notes for an error.
pub fn legal_forms(opcode: &str) -> Vec<String> {
    FORMS.iter().filter(|form| form.opcode == opcode).map(|form| format!("legal form: {form}")).collect()
}

impl Mnemonic {
    /// Every reading of `text`, and at least one. The operands decide between them.
    pub fn parse(text: &str, span: Span) -> Result<Vec<Self>, Problem> {
        let opcode = text.split('.').next().unwrap_or(text);
        let (mut readings, mut mismatches) = (Vec::new(), Vec::new());
        for form in FORMS.iter().filter(|form| form.opcode == opcode) {
            match Self::read(form, text) {
                Ok(reading) => readings.push(reading),
                Err(mismatch) => mismatches.push(mismatch),
            }
        }
        let problem = match readings.first() {
            Some(first) => match first.broken_restriction(text, span) {
                Some(problem) => problem,
                None => return Ok(readings),
            },
            None if mismatches.is_empty() => Problem::new(span, format!("unknown instruction `{opcode}`"))
                .help(did_you_mean(opcode, FORMS.iter().map(|form| form.opcode))),
            None => explain(text, span, &mismatches),
        };
        Err(problem.notes(legal_forms(opcode)))
    }

    fn read(form: &'static Form, text: &str) -> Result<Self, Mismatch> {
        let mut mnemonic = Self { form, qualifiers: SmallVec::new(), number: 0 };
        let (mut at, mut first_open) = (form.opcode.len(), 0);
        for (index, slot) in form.slots.iter().enumerate() {
            if let Some(length) = text[at..].strip_prefix('.').and_then(|rest| mnemonic.fill(slot, rest)) {
                (at, first_open) = (at + 1 + length, index + 1);
            } else if !slot.optional {
                return Err(Mismatch { at, slots: &form.slots[first_open..=index] });
            }
        }
        if at == text.len() { Ok(mnemonic) } else { Err(Mismatch { at, slots: &form.slots[first_open..] }) }
    }

    /// Fills `slot` from the start of `rest`, and says how many bytes that took.
    fn fill(&mut self, slot: &Slot, rest: &str) -> Option<usize> {
        let first = rest.split('.').next()?;
        let number = match slot.values {
            Values::Names(names) => {
                let starts = |name: &&str| rest.strip_prefix(name).is_some_and(|r| r.is_empty() || r.starts_with('.'));
                let name = names.split(' ').find(starts)?;
                self.qualifiers.push((slot.field, name));
                return Some(name.len());
            }
            Values::Index => first.parse().ok().filter(|&index| index < 64),
            Values::TruthTable => {
                u32::from_str_radix(first.strip_prefix("0x")?, 16).ok().filter(|table| (1..0xff).contains(table))
            }
        };
        self.number = number?;
        self.qualifiers.push((slot.field, ""));
        Some(first.len())
    }

    fn broken_restriction(&self, text: &str, span: Span) -> Option<Problem> {
        let broken = self.form.restrictions.iter().find(|rule| self.has(rule.field) && !(rule.holds)(self))?;
        // The blamed qualifier starts after as many dots as come before it.
        let before = self.qualifiers.iter().take_while(|(field, _)| *field != broken.field);
        let dots = before.map(|(_, name)| name.split('.').count()).sum();
        let start = text.match_indices('.').nth(dots).map_or(0, |(at, _)| at);
        let length = match self.name(broken.field) {
            "" => first_qualifier(&text[start..]).len(),
            name => 1 + name.len(),
        };
        let message = format!("in `{text}`, `{}` {}", &text[start..start + length], broken.otherwise);
        Some(Problem::new(Span { start: span.start + start, end: span.start + start + length }, message))
    }

    pub fn has(&self, field: Field) -> bool {
        self.qualifiers.iter().any(|qualifier| qualifier.0 == field)
    }

    /// The qualifier without its dot, or nothing if it is not given.
    pub fn name(&self, field: Field) -> &'static str {
        self.qualifiers.iter().find(|qualifier| qualifier.0 == field).map_or("", |qualifier| qualifier.1)
    }

    /// The type in a field that the form requires.
    pub fn data_type(&self, field: Field) -> DataType {
        DataType::parse(self.name(field)).expect("the table gives this form such a type")
    }

    pub fn space(&self, field: Field) -> Option<Space> {
        Space::parse(self.name(field))
    }

    /// The value of `.vec`, or 1.
    pub fn elements(&self) -> u32 {
        self.name(Field::Vec).trim_start_matches('v').parse().unwrap_or(1)
    }

    /// Whether the next instruction may run after this one.
    pub fn falls_through(&self) -> bool {
        self.has(Field::Cond) || !matches!(self.form.opcode, "goto" | "return")
    }
}

/// The start of `rest`, from its first dot up to its second.
fn first_qualifier(rest: &str) -> &str {
    rest.match_indices('.').nth(1).map_or(rest, |(end, _)| &rest[..end])
}

/// Blames the qualifier at which the closest forms gave up.
fn explain(text: &str, span: Span, mismatches: &[Mismatch]) -> Problem {
    let at = mismatches.iter().map(|mismatch| mismatch.at).max().unwrap_or(0);
    let (agreed, found) = (&text[..at], first_qualifier(&text[at..]));
    let mut expected: Vec<&str> = Vec::new();
    for slot in mismatches.iter().filter(|mismatch| mismatch.at == at).flat_map(|mismatch| mismatch.slots) {
        let names = match slot.values {
            Values::Names(names) => names,
            Values::Index => "{0..63}",
            Values::TruthTable => "{0x01..0xfe}",
        };
        for name in names.split(' ') {
            if !expected.contains(&name) {
                expected.push(name);
            }
        }
    }
    if found.is_empty() {
        return Problem::new(span, format!("`{text}` is incomplete: it goes on with {}", alternatives(expected)));
    }
    let is_packed = |name: &&str| DataType::parse(name).is_some_and(|ty| ty.shape.count > 1);
    let packed: Vec<&str> = expected.iter().copied().filter(is_packed).collect();
    let reason = if is_packed(&&found[1..]) && !packed.is_empty() {
        format!("packed `{agreed}` has only {}", alternatives(packed))
    } else if expected.is_empty() {
        format!("nothing can follow `{agreed}`")
    } else {
        format!("`{agreed}` goes on with {}", alternatives(expected))
    };
    let blamed = Span { start: span.start + at, end: span.start + at + found.len() };
    Problem::new(blamed, format!("there is no `{text}`: {reason}"))
}
