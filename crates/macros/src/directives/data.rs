//! Directives that write bytes or move the position.

use super::table::{Data, Movement};
use super::{list, text};
use crate::expr::truncation;
use crate::{Assembler, Cursor, Error, Expr, Field, Fixup, Holds, Result, SectionId, Target, Value};

impl Assembler {
    pub(super) fn data(&mut self, data: Data, args: &mut Cursor) -> Result<()> {
        self.require_bytes()?;
        match data {
            Data::Fill { value_size } => self.fill(args, value_size),
            Data::Binary => self.include_binary(args),
            _ if args.at_end() => Ok(()),
            Data::Integers(size) => self.values(args, size, Self::integer),
            Data::Floats(size) => self.values(args, size, Self::float),
            Data::Octas => self.values(args, 16, Self::octa),
            Data::Strings { unit, terminated } => list(args, |args| self.string(args, unit, terminated)),
        }
    }

    /// Writes a list of values of `size` bytes. One that is left out is zero.
    #[inline]
    fn values(
        &mut self,
        args: &mut Cursor,
        size: u8,
        read: impl Fn(&mut Self, &mut Cursor, u8) -> Result<u128>,
    ) -> Result<()> {
        list(args, |args| {
            let value = if args.at_blank() {
                self.warn(Error::new("a value is missing here, so zero is stored").at(args.span_from(args.at)));
                0
            } else {
                read(self, args, size)?
            };
            self.emit(&value.to_le_bytes()[..size.into()])
        })
    }

    #[inline]
    fn integer(&mut self, args: &mut Cursor, size: u8) -> Result<u128> {
        let start = args.position();
        match self.expression(args)? {
            Expr::Known(value) => {
                let number = value.to_number().map_err(|error| error.at(args.span_from(start)))?;
                if let Some(warning) = truncation(number, u32::from(size) * 8) {
                    self.warn(warning.at(args.span_from(start)));
                }
                Ok(number.into())
            }
            Expr::Deferred(expression) => {
                let Value { number: offset, section } = self.position();
                self.defer(expression, Fixup { section, offset, field: Field::Integer(size) });
                Ok(0)
            }
        }
    }

    fn float(&mut self, args: &mut Cursor, size: u8) -> Result<u128> {
        let start = args.position();
        let bits = args.float(size)?;
        // Rounding exactly is slow, and more so for long literals and far exponents.
        self.spend_steps(40 + (args.at - start) as u64).map(|()| bits.into())
    }

    fn octa(&mut self, args: &mut Cursor, _size: u8) -> Result<u128> {
        let negative = !args.eat(b'+') && args.eat(b'-');
        args.wide_integer(128).map(|value| if negative { value.wrapping_neg() } else { value })
    }

    fn string(&mut self, args: &mut Cursor, unit: u8, terminated: bool) -> Result<()> {
        if args.peek() == Some(b',') {
            return Ok(());
        }
        let string = args.string()?;
        let out = self.emit_zeros((string.len() as u64 + u64::from(terminated)) * u64::from(unit))?;
        out.iter_mut().step_by(unit.into()).zip(string).for_each(|(slot, byte)| *slot = byte);
        Ok(())
    }

    /// Reads `, NUMBER`, where the number or both may be left out.
    fn optional(&mut self, args: &mut Cursor, bits: u32) -> Result<Option<u64>> {
        if args.eat(b',') && !args.at_blank() { self.number_of_width(args, bits).map(Some) } else { Ok(None) }
    }

    /// A negative count is zero, with a warning.
    fn count(&mut self, count: u64, what: &str) -> u64 {
        if (count as i64) < 0 {
            self.warn(Error::new(format!("nothing is written, since the {what} is negative")));
        }
        (count as i64).max(0) as u64
    }

    fn fill(&mut self, args: &mut Cursor, value_size: u8) -> Result<()> {
        let count = self.number(args)?;
        let size = self.optional(args, 64)?.unwrap_or(1);
        let (count, size) = (self.count(count, "count"), self.count(size, "size"));
        let stored = size.min(value_size.into()) as usize;
        let value = self.optional(args, stored as u32 * 8)?.unwrap_or(0).to_le_bytes();
        args.end()?;
        let out = self.emit_zeros(count.saturating_mul(size))?;
        if !out.is_empty() && value != [0; 8] {
            out[..stored].copy_from_slice(&value[..stored]);
            repeat_start(out, size as usize);
        }
        Ok(())
    }

    fn include_binary(&mut self, args: &mut Cursor) -> Result<()> {
        let name = text(args)?;
        let offset = self.optional(args, 64)?.unwrap_or(0);
        let count = self.optional(args, 64)?.unwrap_or(i64::MAX as u64);
        args.end()?;
        if ((offset | count) as i64) < 0 {
            return Err(Error::new("the offset and the count of `.incbin` cannot be negative"));
        }
        if count == 0 {
            self.warn(Error::new("nothing is included, since the count is zero"));
            return Ok(());
        }
        let bytes = self.open_include(&name)?.read_part(offset, count.min(self.room.saturating_add(1)));
        self.emit(&bytes.map_err(|error| Error::new(format!("cannot read `{name}`: {error}")))?)
    }

    pub(super) fn movement(&mut self, movement: Movement, args: &mut Cursor, target: &dyn Target) -> Result<()> {
        let start = args.position();
        match movement {
            Movement::Absolute => self.number(args).map(|offset| self.enter_absolute(offset)),
            Movement::Skip => {
                let size = if args.at_blank() { 1 } else { self.number(args)? };
                let (size, value) = (self.count(size, "size"), self.optional(args, 8)?);
                self.skip_over(size, &[value.unwrap_or(0) as u8])
            }
            Movement::Origin => {
                let place = self.value(args)?;
                let value = if args.eat(b',') { self.number_of_width(args, 8)? } else { 0 };
                self.move_to(place, value as u8)
            }
            Movement::AlignToPower => match self.number(args)? {
                power @ ..64 => self.align(1 << power, 1, args, target),
                power => Err(Error::new(format!("2 to the power of {power} is too large an alignment"))
                    .at(args.span_from(start))
                    .help("`.balign` takes a number of bytes")),
            },
            Movement::Align { unit } => {
                match self.number(args)? {
                    alignment if alignment.is_power_of_two() || alignment == 0 && unit > 1 => {
                        self.align(alignment, unit, args, target)
                    }
                    alignment => Err(Error::new(format!("the alignment {alignment} is not a power of two"))
                        .at(args.span_from(start))),
                }
            }
        }
    }

    /// Aligns the position, filling the gap with values of `unit` bytes.
    fn align(&mut self, alignment: u64, unit: u8, args: &mut Cursor, target: &dyn Target) -> Result<()> {
        // As in CLRX, a comma alone asks for zeros, even in code.
        let has_value = args.peek() == Some(b',');
        let value = self.optional(args, u32::from(unit) * 8)?.unwrap_or(0);
        let limit = self.optional(args, 64)?.filter(|&limit| limit != 0).unwrap_or(u64::MAX);
        let position = self.position().number;
        if alignment != 0 && !position.is_multiple_of(unit.into()) {
            return Err(Error::new(format!("the position {position} is not a multiple of {unit} bytes")));
        }
        let gap = Some(position.wrapping_neg() & alignment.saturating_sub(1)).filter(|&gap| gap <= limit).unwrap_or(0);
        if has_value || self.section(self.current).holds != Holds::Code {
            return self.skip_over(gap, &value.to_le_bytes()[..unit.into()]);
        }
        self.advance(gap).map(|gap| target.pad(gap))
    }

    /// Carries out `. = place`.
    pub(super) fn move_to(&mut self, place: Value, fill: u8) -> Result<()> {
        let here = self.position();
        if place.section != here.section && place.section != SectionId::ABSOLUTE {
            return Err(Error::new("the position cannot move to another section"));
        }
        if here.section != SectionId::ABSOLUTE && (place.number as i64) < here.number as i64 {
            return Err(Error::new(format!(
                "the position cannot move back from {} to {}",
                here.number, place.number as i64
            )));
        }
        self.skip_over(place.number.wrapping_sub(here.number), &[fill])
    }

    fn skip_over(&mut self, size: u64, pattern: &[u8]) -> Result<()> {
        let is_zero = pattern.iter().all(|&byte| byte == 0);
        if !is_zero && self.section(self.current).holds == Holds::Space {
            self.warn(Error::new("the fill value is ignored, since this section holds no bytes"));
        }
        let gap = self.advance(size)?;
        if !is_zero && gap.len() >= pattern.len() {
            gap[..pattern.len()].copy_from_slice(pattern);
            repeat_start(gap, pattern.len());
        }
        Ok(())
    }
}

/// Fills `bytes` with copies of its first `period` bytes.
fn repeat_start(bytes: &mut [u8], mut period: usize) {
    while period < bytes.len() {
        bytes.copy_within(..period.min(bytes.len() - period), period);
        period *= 2;
    }
}
