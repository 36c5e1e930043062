//! Operands that are numbers in the instruction itself, many of them written like calls.

use super::cursor::index_of;
use super::{Result, Statement};
use crate::fixup::Sign;
use crate::{Counters, Encoding, Fixup, Modifier, Type, names};

const COUNTERS: [&str; 3] = ["vmcnt", "expcnt", "lgkmcnt"];

impl Statement<'_> {
    /// Reads an operand of a type that takes no register.
    pub(super) fn immediate(&mut self, ty: Type) -> Result {
        self.out.inst.imm = match ty {
            Type::Label => self.field(Fixup::BRANCH).map(|field| Fixup::BRANCH.value(field))?,
            Type::Counters if self.at_call() => self.counters()?,
            Type::HwReg if self.eat_call("hwreg") => self.hardware_register()? as i32,
            Type::Message if self.eat_call("sendmsg") => self.message()? as i32,
            Type::Parameter => self.choice("parameter", &names::PARAMETERS, &[], 2)? as i32,
            Type::Attribute => return self.attribute(),
            Type::Probe => {
                let probe = self.field(Fixup::new(6, 7, Sign::Either))?;
                self.out.inst.modifiers.set(Modifier::PROBE, probe);
                return Ok(());
            }
            _ if self.out.inst.row.encoding == Encoding::Sopc => self.field(Fixup::new(8, 8, Sign::Either))? as i32,
            _ => self.field(Fixup::new(0, 16, Sign::Either))? as i32,
        };
        Ok(())
    }

    /// Whether a name and `(` come next.
    fn at_call(&mut self) -> bool {
        let start = self.at;
        let found = !self.word().is_empty() && self.eat(b'(');
        self.at = start;
        found
    }

    fn counters(&mut self) -> Result<i32> {
        let max = Counters::max(self.target.generation);
        let (limits, mut counts) = ([max.vm, max.exp, max.lgkm], [None; 3]);
        loop {
            let word = self.word();
            let index = index_of(&word, &COUNTERS).ok_or_else(|| self.unknown("counter", &word, &COUNTERS))? as usize;
            self.expect(b'(')?;
            let count = self.unsigned(limits[index].count_ones())?;
            self.expect(b')')?;
            if counts[index].replace(count as u8).is_some() {
                self.warn(word.span, "this overrides an earlier count");
            }
            if !(self.eat(b'&') || self.eat(b',')) && self.peek().is_none() {
                let [vm, exp, lgkm] = std::array::from_fn(|index| counts[index].unwrap_or(limits[index]));
                return Ok(Counters { vm, exp, lgkm }.to_imm());
            }
        }
    }

    /// A name from `names`, which may carry a prefix, or a number with or without `@`.
    fn name_or_number(&mut self, what: &str, names: &[&str], prefixes: &[&str], bits: u32) -> Result<u32> {
        if self.peek().is_some_and(|byte| byte.is_ascii_digit()) {
            self.unsigned(bits)
        } else {
            self.choice(what, names, prefixes, bits)
        }
    }

    /// The rest of `hwreg(register, offset, size)` or `hwreg(register)`.
    fn hardware_register(&mut self) -> Result<u32> {
        let (start, names) = (self.at, names::hardware_registers(self.target.generation));
        let prefixes = ["hwreg_", "hw_reg_"];
        let word = self.word();
        let short = |name: &&str| {
            name.strip_prefix("sq_shader_").is_some_and(|name| name.as_bytes() == word.without(&prefixes))
        };
        let register = match names.iter().position(short) {
            Some(register) => register as u32,
            None => {
                self.at = start;
                self.name_or_number("hardware register", names, &prefixes, 6)?
            }
        };
        let (mut offset, mut size) = (0, 32);
        if self.eat(b',') {
            offset = self.unsigned(5)?;
            self.expect(b',')?;
            let start = self.skip_spaces();
            size = self.known()?;
            if !(1..=32).contains(&size) {
                self.warn(start..self.at, format!("the size {size} is outside 1 to 32, and is truncated"));
            }
        }
        self.expect(b')')?;
        Ok(register | offset << 6 | (size.wrapping_sub(1) as u32 & 31) << 11)
    }

    /// The rest of `sendmsg(message, operation, stream)`.
    fn message(&mut self) -> Result<u32> {
        let names = names::messages(self.target.generation);
        let is_system = self.eat_word("sysmsg") || self.eat_word("msg_sysmsg");
        let message = if is_system { 15 } else { self.name_or_number("message", &names, &["msg_"], 4)? };
        let (mut operation, mut stream) = (0, 0);
        let is_geometry = matches!(message, 2 | 3);
        if is_geometry || self.peek() == Some(b',') {
            self.expect(b',')?;
            let emits_and_cuts = ["emit-cut", "emit_cut", "gs_op_emit_cut"].into_iter().any(|name| self.eat_word(name));
            operation = if emits_and_cuts {
                3
            } else {
                self.name_or_number("operation", &names::GS_OPERATIONS, &["gs_op_"], 3)?
            };
            if self.eat(b',') {
                stream = self.unsigned(2)?;
            }
        }
        self.expect(b')')?;
        Ok(message | operation << 4 | stream << 8)
    }

    /// `attrN.x`, where spaces may surround the point.
    fn attribute(&mut self) -> Result {
        let start = self.skip_spaces();
        let end = self.run(start, |byte| byte.is_ascii_alphanumeric());
        let Some(number @ 0..64) = numbered_name(&self.text[start..end], "attr") else {
            return Err(self.expected("an attribute from `attr0` to `attr63`"));
        };
        self.at = end;
        self.expect(b'.')?;
        let word = self.word();
        let channel =
            index_of(&word, &names::CHANNELS).ok_or_else(|| self.unknown("channel", &word, &names::CHANNELS))?;
        self.out.inst.modifiers.set(Modifier::ATTRIBUTE, 4 * number as u32 + channel);
        Ok(())
    }

    pub(super) fn export_target(&mut self) -> Result {
        let word = self.word();
        let target = names::EXPORT_TARGETS.iter().find_map(|&(name, first, count)| match count {
            0 => (*word == *name.as_bytes()).then_some(first),
            _ => numbered_name(&word, name).filter(|index| *index < count).map(|index| first + index),
        });
        let known = ["mrt0", "mrt7", "mrtz", "null", "pos0", "pos3", "param0", "param31"];
        self.out.inst.imm = target.ok_or_else(|| self.unknown("target", &word, &known))?;
        self.expect(b',')
    }
}

/// The number in a word that is `prefix` and digits.
fn numbered_name(word: &[u8], prefix: &str) -> Option<i32> {
    let (head, digits) = word.split_at_checked(prefix.len())?;
    std::str::from_utf8(digits).ok().filter(|_| head.eq_ignore_ascii_case(prefix.as_bytes()))?.parse().ok()
}
