//! Registers, by number, by name and through symbols.

use super::cursor::is_name_byte;
use super::digits::{digits, window};
use super::mnemonic::describe_generations;
use super::{Position, Result, Span, Statement, VariableUse};
use crate::{Encoding, Generation, Operand, Register, Regs, Reported, Slot, Special, sreg};

/// Registers that are named by a prefix and a number.
#[derive(Clone, Copy)]
struct File {
    prefix: &'static str,
    vector: bool,
    first: u8,
    count: u16,
}

pub(super) fn describe(count: u8, vector: bool) -> String {
    format!("{count} {} register{}", if vector { "vector" } else { "scalar" }, if count == 1 { "" } else { "s" })
}

impl Statement<'_> {
    /// Takes the registers that come next, if any do. After `@`, only a symbol's name counts.
    #[inline(always)]
    pub(super) fn register(&mut self) -> Result<Option<Register>> {
        match self.plain_register() {
            Some((operand, end)) => {
                self.at = end;
                Ok(Some(Register { operand, variable: None }))
            }
            None => self.any_register(),
        }
    }

    /// The registers that stand right here, and where they end, if they are written like `v7` or `s[4:7]`, as most are.
    #[inline(always)]
    pub(super) fn plain_register(&self) -> Option<(Operand, usize)> {
        let text = window(self.text, self.at);
        let is_vector = text as u8 == b'v';
        if !is_vector && text as u8 != b's' {
            return None;
        }
        let (low, high, end) = match digits(text >> 8) {
            Some(only) if !is_name_byte(only.rest as u8) => (only.value, only.value, self.at + 1 + only.count),
            None if (text >> 8) as u8 == b'[' && self.bank.is_none_or(|vector| vector == is_vector) => {
                let low = digits(text >> 16).filter(|low| low.rest as u8 == b':' && low.is_decimal())?;
                let second = self.at + 3 + low.count;
                let high =
                    digits(window(self.text, second)).filter(|high| high.rest as u8 == b']' && high.is_decimal())?;
                (low.value, high.value, second + high.count + 1)
            }
            _ => return None,
        };
        let limit = if is_vector { 256 } else { self.target.generation.sgprs().into() };
        let regs = Regs { first: low as u8, count: high.wrapping_sub(low).wrapping_add(1) as u8 };
        let operand = if is_vector { Operand::Vector(regs) } else { Operand::Scalar(regs) };
        (high < limit && high.wrapping_sub(low) < 255).then_some((operand, end))
    }

    fn any_register(&mut self) -> Result<Option<Register>> {
        let start = self.skip_spaces();
        let file = match self.byte(start) | 0x20 {
            b'v' => File { prefix: "v", vector: true, first: 0, count: 256 },
            b's' => File { prefix: "s", vector: false, first: 0, count: self.target.generation.sgprs().into() },
            b'0'..=b'9' => return Ok(None),
            _ => return self.named_register(),
        };
        match self.numbered(file)? {
            Some(operand) => Ok(Some(Register { operand, variable: None })),
            None => self.named_register(),
        }
    }

    /// Takes `N` or `[N:M]` after the file's prefix, which comes next.
    #[inline(always)]
    fn numbered(&mut self, file: File) -> Result<Option<Operand>> {
        let (start, digits) = (self.at, self.at + file.prefix.len());
        let (mut end, mut number) = (digits, 0_i64);
        while let digit @ b'0'..=b'9' = self.byte(end) {
            number = (10 * number + i64::from(digit - b'0')).min(1 << 32);
            end += 1;
        }
        let (low, high) = if end > digits && !is_name_byte(self.byte(end)) {
            self.at = end;
            (number, number)
        } else if self.byte(digits) == b'[' && !self.is_shadowed(start..digits) {
            self.at = digits + 1;
            self.bounds()?
        } else {
            return Ok(None);
        };
        if low < 0 || high >= file.count.into() || high - low >= 255 {
            return Err(self.out_of_range(start, file));
        }
        let regs = Regs { first: file.first + low as u8, count: (high - low + 1) as u8 };
        Ok(Some(if file.vector { Operand::Vector(regs) } else { Operand::Scalar(regs) }))
    }

    /// Whether a symbol is called `v` or `s`, and stands for the other kind of register where only that kind can be.
    fn is_shadowed(&mut self, name: Span) -> bool {
        let is_vector = self.byte(name.start) | 0x20 == b'v';
        self.bank.is_some_and(|vector| vector != is_vector) && self.host.register(&self.text[name]).is_some()
    }

    #[cold]
    fn out_of_range(&mut self, start: usize, File { prefix, count, .. }: File) -> Reported {
        let (span, generation) = (start..self.at, self.target.generation);
        let message =
            format!("{} is out of range: {generation} has {prefix}0 to {prefix}{}", self.quote(&span), count - 1);
        self.error(span, message)
    }

    /// The rest of `[N]` or `[N:M]`.
    fn bounds(&mut self) -> Result<(i64, i64)> {
        let start = self.at - 1;
        let low = self.known()?;
        let high = if self.eat(b':') { self.known()? } else { low };
        self.expect(b']')?;
        if high < low {
            return Err(self.error(start..self.at, format!("the register range runs backwards, from {low} to {high}")));
        }
        Ok((low, high))
    }

    fn named_register(&mut self) -> Result<Option<Register>> {
        let start = self.at;
        if self.text[start..].first_chunk::<4>().is_some_and(|head| head.eq_ignore_ascii_case(b"ttmp")) {
            let first = sreg::ttmp(self.target.generation);
            let file = File { prefix: "ttmp", vector: false, first, count: (sreg::M0 - first).into() };
            if let Some(operand) = self.numbered(file)? {
                return Ok(Some(Register { operand, variable: None }));
            }
        }
        let escaped = self.eat(b'@');
        let name_start = self.skip_spaces();
        let name = &self.text[name_start..self.scoped_name_end(name_start)];
        let built_in = if escaped { None } else { built_in(name, self.target.generation) };
        let found = match built_in {
            Some(operand) => Some(Register { operand, variable: None }),
            None if name.first().is_none_or(u8::is_ascii_digit) => None,
            None => self.host.register(name),
        };
        let Some(register) = found else {
            self.at = start;
            return Ok(None);
        };
        self.at = name_start + name.len();
        self.claimed_width = matches!(register.operand, Operand::Special(_)).then_some(1);
        Ok(Some(if self.eat(b'[') { self.part_of(register, start)? } else { register }))
    }

    fn scoped_name_end(&self, mut at: usize) -> usize {
        loop {
            at = self.run(at, is_name_byte);
            if !self.text[at..].starts_with(b"::") {
                return at;
            }
            at += 2;
        }
    }

    /// Applies the subscript whose `[` was just read. A constant serves at any width, so it has just one part.
    fn part_of(&mut self, mut register: Register, start: usize) -> Result<Register> {
        let (low, high) = self.bounds()?;
        match &mut register.operand {
            Operand::Scalar(regs) | Operand::Vector(regs) if low >= 0 && high < regs.count.into() => {
                *regs = Regs { first: regs.first + low as u8, count: (high - low + 1) as u8 };
            }
            Operand::Int(_) | Operand::Float(_) | Operand::Special(_) if low == 0 && high < 4 => {
                self.claimed_width = (high > 0).then_some(high as u8 + 1);
            }
            other => {
                let last = other.regs().map_or(0, |regs| regs.count - 1);
                return Err(
                    self.error(start..self.at, format!("the subscript is out of range: it runs from 0 to {last}"))
                );
            }
        }
        Ok(register)
    }

    #[inline]
    pub(super) fn put(&mut self, slot: Slot, register: Register) {
        self.out.inst[slot] = register.operand;
        if let Some(variable) = register.variable {
            self.out.variables.push(VariableUse { variable, position: Position::Slot(slot) });
        }
    }

    /// The variable that the operand in `slot` is a part of.
    pub(super) fn variable(&self, slot: Slot) -> Option<u32> {
        self.out.variables.iter().find(|it| it.position == Position::Slot(slot)).map(|it| it.variable)
    }

    /// Takes registers of one kind.
    #[inline(always)]
    pub(super) fn register_of(&mut self, vector: bool) -> Result<Register> {
        let start = self.at;
        self.bank = Some(vector);
        match self.register()? {
            Some(register) if register.operand.regs().is_some() && register.operand.is_vector() == vector => {
                Ok(register)
            }
            _ => {
                self.at = start;
                let word = self.next_token();
                if let Some(message) = register_elsewhere(&self.text[word.clone()], self.target.generation) {
                    return Err(self.error(word, message));
                }
                Err(self.expected(if vector { "a vector register" } else { "a scalar register" }))
            }
        }
    }

    pub(super) fn register_operand(&mut self, slot: Slot, vector: bool) -> Result {
        let register = self.register_of(vector)?;
        self.put(slot, register);
        Ok(())
    }

    /// Checks that the registers in `slot`, if it holds any, are `width` many and aligned as they must be.
    #[inline(always)]
    pub(super) fn check_registers(&mut self, slot: Slot, width: u8) -> Result {
        match self.out.inst[slot] {
            Operand::Vector(regs) if regs.count == width => Ok(()),
            _ => self.check_any_registers(slot, width),
        }
    }

    fn check_any_registers(&mut self, slot: Slot, width: u8) -> Result {
        match self.out.inst[slot] {
            Operand::Vector(_) => Err(self.wrong_width(slot, width)),
            Operand::Scalar(regs) if regs.count > 1 || width > 1 => self.check_scalars(slot, regs, width),
            _ => match self.claimed_width.take() {
                Some(claimed) if claimed != width => Err(self.error(
                    self.span(slot),
                    format!("this stands for {} bits, but the operand has {}", 32 * claimed, 32 * u32::from(width)),
                )),
                _ => Ok(()),
            },
        }
    }

    fn check_scalars(&mut self, slot: Slot, Regs { first, count }: Regs, width: u8) -> Result {
        let (encoding, generation) = (self.out.inst.row.encoding, self.target.generation);
        let is_base = slot == Slot::BASE && !encoding.is_valu();
        if count == 1 && !is_base && (first == sreg::NULL || first == sreg::M0 && width == 2) {
            self.out.inst[slot] = Operand::scalar(first, width);
            return Ok(());
        }
        if count != width {
            return Err(self.wrong_width(slot, width));
        }
        let alignment = if count == 2 { 2 } else { 4 };
        // The vector ALU reads unaligned pairs, before GCN 1.5 only within a group of four.
        let is_carry_in = slot == Slot::Src2 && encoding == Encoding::Vop2;
        let tolerated =
            encoding.is_valu() && (generation >= Generation::Gcn1_5 || is_carry_in || first % 4 + count <= 4);
        if first % alignment == 0 || tolerated {
            return Ok(());
        }
        let message = format!("{} must start at a multiple of {alignment}", describe(count, false));
        // CLRX does not check trap registers. The field of a descriptor or a sampler cannot even hold the mistake.
        let is_descriptor = is_base || encoding == Encoding::Mimg;
        if !(sreg::ttmp(generation)..sreg::M0).contains(&first) || is_descriptor {
            return Err(self.error(self.span(slot), message));
        }
        self.warn(self.span(slot), message);
        Ok(())
    }

    #[cold]
    pub(super) fn wrong_width(&mut self, slot: Slot, width: u8) -> Reported {
        let (operand, span) = (self.out.inst[slot], self.span(slot));
        let count = operand.regs().map_or(0, |regs| regs.count);
        let message =
            format!("expected {}, but {} is {count}", describe(width, operand.is_vector()), self.quote(&span));
        let help = match self.out.inst.row.ty(slot) {
            crate::Type::Mask if self.target.wave32 => {
                Some("with 32 lanes a mask is one register, such as `vcc_lo`".into())
            }
            crate::Type::Mask if self.target.generation >= Generation::Gcn1_5 => {
                Some("`.wave32` makes masks one register wide".into())
            }
            _ if slot == Slot::Src0 && !operand.is_vector() => self.lost_carry(),
            _ => None,
        };
        self.error_with_help(span, message, help)
    }
}

/// Whether `name` always means registers, and so cannot be a symbol's.
pub fn is_register_name(name: &str, generation: Generation) -> bool {
    let digits = name.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
    let is_file =
        ["v", "s", "ttmp"].iter().any(|prefix| prefix.eq_ignore_ascii_case(&name[..name.len() - digits.len()]));
    is_file && !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
        || built_in(name.as_bytes(), generation).is_some()
}

/// If `name` is a register or a source of other generations only, a message that says which.
#[cold]
pub fn register_elsewhere(name: &[u8], generation: Generation) -> Option<String> {
    let bare = name.strip_prefix(b"src_").unwrap_or(name);
    let has = |other| built_in(name, other).is_some() || Special::all(other).any(|it| it.1.as_bytes() == bare);
    let needed = describe_generations(has).filter(|_| !has(generation))?;
    Some(format!("`{}` is not on this GPU ({generation}); it needs {needed}", name.escape_ascii()))
}

/// The scalar registers that have names of their own.
fn built_in(name: &[u8], generation: Generation) -> Option<Operand> {
    let is = |part: &[u8], known: &str| part.eq_ignore_ascii_case(known.as_bytes());
    match name {
        b"vcc" => return Some(Operand::scalar(sreg::VCC, 2)),
        b"exec" => return Some(Operand::scalar(sreg::EXEC, 2)),
        _ => {}
    }
    if is(name, "m0") {
        return Some(Operand::scalar(sreg::M0, 1));
    }
    if is(name, "null") && generation >= Generation::Gcn1_5 {
        return Some(Operand::scalar(sreg::NULL, 1));
    }
    sreg::pairs(generation).find_map(|(pair, first)| match name.split_at_checked(pair.len())? {
        (head, _) if !is(head, pair) => None,
        (_, []) => Some(Operand::scalar(first, 2)),
        (_, half) if is(half, "_lo") => Some(Operand::scalar(first, 1)),
        (_, half) if is(half, "_hi") => Some(Operand::scalar(first + 1, 1)),
        _ => None,
    })
}
