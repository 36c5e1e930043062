//! The operands that the formats' directives have in common.

use lanesmith_formats::{File, NO_RESOURCE, Syntax, Value, sgpr_limit};
use lanesmith_macros::{Cursor, Error, Result};

use super::Context;

impl Context<'_> {
    /// A number that is cut to 32 bits, with a warning if that changes it.
    pub fn word(&mut self, args: &mut Cursor) -> Result<u32> {
        Ok(self.truncated(args, 32)? as u32)
    }

    fn truncated(&mut self, args: &mut Cursor, bits: u32) -> Result<u64> {
        Ok(self.asm.number_of_width(args, bits)? & u64::MAX >> (64 - bits))
    }

    /// `count` words with commas between them.
    pub fn words(&mut self, args: &mut Cursor, count: usize) -> Result<Vec<u32>> {
        let word = |index| if index == 0 { Ok(()) } else { args.expect(b',') }.and_then(|()| self.word(args));
        (0..count).map(word).collect()
    }

    /// Any number of words with commas between them.
    pub fn word_list(&mut self, args: &mut Cursor) -> Result<Vec<u32>> {
        let mut words = Vec::new();
        while if words.is_empty() { !args.at_end() } else { args.eat(b',') } {
            words.push(self.word(args)?);
        }
        Ok(words)
    }

    /// A number that `is_valid`. The error says that it should be `wanted`.
    pub fn checked(&mut self, args: &mut Cursor, wanted: &str, is_valid: impl Fn(u64) -> bool) -> Result<u64> {
        let start = args.position();
        let number = self.asm.number(args)?;
        if is_valid(number) {
            return Ok(number);
        }
        Err(Error::new(format!("expected {wanted}, found {}", number.cast_signed())).at(args.span_from(start)))
    }

    pub fn up_to(&mut self, args: &mut Cursor, most: u64) -> Result<u64> {
        self.checked(args, &format!("a number from 0 to {most}"), |number| number <= most)
    }

    pub fn power_of_two(&mut self, args: &mut Cursor) -> Result<u64> {
        self.checked(args, "a power of two", u64::is_power_of_two)
    }

    /// An operand that may be left out or blank, with the comma before it.
    pub fn optional<T>(
        &mut self,
        args: &mut Cursor,
        read: impl FnOnce(&mut Self, &mut Cursor) -> Result<T>,
    ) -> Result<Option<T>> {
        (args.eat(b',') && !args.at_blank()).then(|| read(self, args)).transpose()
    }

    fn registers(&self, file: File) -> u64 {
        if file == File::Scalar { sgpr_limit(self.settings.gpu.generation()).into() } else { 256 }
    }

    /// The operands of a setting.
    pub fn setting(&mut self, args: &mut Cursor, syntax: Syntax) -> Result<Value> {
        let number = match syntax {
            Syntax::Flag => 1,
            Syntax::Number(bits) | Syntax::Hex(bits, _) => self.truncated(args, bits)?,
            Syntax::UpTo(most) => self.up_to(args, most)?,
            Syntax::Count(file) => self.up_to(args, self.registers(file))?,
            Syntax::Sgpr => self.up_to(args, self.registers(File::Scalar) - 1)?,
            Syntax::Resource if args.at_end() => NO_RESOURCE,
            Syntax::Resource => self.up_to(args, 1023)?,
            Syntax::PowerOfTwo(least, most) => {
                let limit = if most == u64::MAX { "on".into() } else { format!("to {most}") };
                let wanted = format!("a power of two from {least} {limit}");
                self.checked(args, &wanted, |number| number.is_power_of_two() && (least..=most).contains(&number))?
            }
            Syntax::Axes => axes(args)?,
            Syntax::Dims => {
                let groups = axes(args)?;
                return Ok(if args.eat(b',') { [groups, axes(args)?, 1, 0] } else { [groups, groups, 0, 0] });
            }
            Syntax::List(count, bits) => return self.list(args, count, bits),
            Syntax::Range(file) => return self.range(args, self.registers(file) - 1),
            Syntax::GroupSize => return self.group_size(args),
        };
        Ok([number, 0, 0, 0])
    }

    fn list(&mut self, args: &mut Cursor, count: usize, bits: u32) -> Result<Value> {
        let mut numbers = [self.truncated(args, bits)?, 0, 0, 0];
        for number in &mut numbers[1..count] {
            args.expect(b',')?;
            *number = self.truncated(args, bits)?;
        }
        Ok(numbers)
    }

    fn range(&mut self, args: &mut Cursor, most: u64) -> Result<Value> {
        let first = self.up_to(args, most)?;
        args.expect(b',')?;
        let last =
            self.checked(args, &format!("a number from {first} to {most}"), |last| (first..=most).contains(&last))?;
        Ok([first, last - first + 1, 0, 0])
    }

    fn group_size(&mut self, args: &mut Cursor) -> Result<Value> {
        let x = if args.at_blank() { 1 } else { self.word(args)? };
        let (y, z) = (self.optional(args, Self::word)?, self.optional(args, Self::word)?);
        let size = [x, y.unwrap_or(1), z.unwrap_or(1)];
        if size.contains(&0) && size != [0; 3] {
            return Err(Error::new("a work-group's size cannot be 0 along only some axes"));
        }
        Ok([size[0], size[1], size[2], 0].map(u64::from))
    }
}

/// Some of the letters `xyz`, as bits.
fn axes(args: &mut Cursor) -> Result<u64> {
    let Some(word) = args.try_name() else { return Ok(0) };
    let mask = word.text.to_ascii_lowercase().chars().try_fold(0, |mask, letter| Some(mask | 1 << "xyz".find(letter)?));
    mask.ok_or_else(|| Error::new("the axes can be only `x`, `y` and `z`").at(word.span))
}

/// One of `names`, by index.
pub(super) fn one_of(args: &mut Cursor, what: &str, names: &[&str]) -> Result<usize> {
    args.choice(what, &names.iter().copied().zip(0..).collect::<Vec<_>>())
}

/// Any of `names`, with spaces between them.
pub(super) fn qualifiers<const N: usize>(args: &mut Cursor, names: [&str; N]) -> Result<[bool; N]> {
    let mut present = [false; N];
    while !args.at_blank() {
        present[one_of(args, "qualifier", &names)?] = true;
    }
    Ok(present)
}

/// The type's name that may stand in quotes before an argument's other operands.
pub(super) fn type_name(args: &mut Cursor) -> Result<Option<Vec<u8>>> {
    let read = |args: &mut Cursor| args.string().and_then(|name| args.expect(b',').map(|()| name));
    (args.peek() == Some(b'"')).then(|| read(args)).transpose()
}
