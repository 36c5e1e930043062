//! Places in memory, as commands name them: `totals[3]`, `shared+v1+16`, `*R2.64`.

use lanesmith_engine::Spot;
use lanesmith_values::{Format, Scalar, parse_integer};

use super::shown::{Shown, cell};
use super::{Cells, Stop};
use crate::see::memory::{self, Region, advanced};

/// Elements of one type, from some place in memory on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub(super) spot: Spot,
    /// `None` is for bits.
    pub(super) scalar: Option<Scalar>,
    /// The size of an element.
    pub(super) bytes: usize,
}

impl Cursor {
    pub(super) fn new(spot: Spot, shown: Shown, region: Option<&Region>) -> Self {
        let natural = region.and_then(|region| region.scalar);
        let (scalar, size) = match shown {
            Shown::Auto => (natural, natural),
            Shown::Hex => (None, natural),
            Shown::As(scalar) => (Some(scalar), Some(scalar)),
        };
        Self { spot, scalar, bytes: size.map_or(4, Scalar::bytes) }
    }

    #[must_use]
    pub fn advanced(self, elements: i64) -> Self {
        Self { spot: advanced(self.spot, (elements as u64).wrapping_mul(self.bytes as u64)), ..self }
    }

    pub fn type_name(&self) -> &'static str {
        self.scalar.map_or("hex", Scalar::name)
    }

    pub(super) fn format(&self) -> Option<Format> {
        self.scalar.map(|scalar| Format { scalar, count: 1 })
    }
}

impl Stop<'_> {
    /// The start of each array, and of shared and private memory if there is any.
    pub fn memories(&self) -> Vec<Cursor> {
        let regions = &self.progress.regions;
        let arrays = regions.global.iter().filter(|region| region.argument.is_some() && region.bytes > 0);
        let shared = (regions.shared_bytes > 0).then_some(Spot::Shared(0));
        let private = (regions.private_bytes > 0).then_some(Spot::Private { lane: self.lane(), offset: 0 });
        let spots = arrays.map(|region| Spot::Global(region.start)).chain(shared).chain(private);
        spots.map(|spot| Cursor::new(spot, Shown::Auto, regions.holding(spot))).collect()
    }

    /// The memory that was last examined, or else the first there is. Private memory is the current lane's.
    pub fn cursor(&self) -> Option<Cursor> {
        let mut cursor = self.session.cursor.or_else(|| self.memories().first().copied())?;
        if let Spot::Private { lane, .. } = &mut cursor.spot {
            *lane = self.lane();
        }
        Some(cursor)
    }

    /// Does nothing if there is no memory there.
    pub fn set_cursor(&mut self, cursor: Cursor) {
        if self.read_memory(cursor).is_some() {
            self.session.cursor = Some(cursor);
        }
    }

    /// The name of the memory that `cursor` is in.
    pub fn memory_name(&self, cursor: Cursor) -> String {
        self.progress.regions.locate(cursor.spot).0.to_string()
    }

    /// Up to `count` elements, as far as there is memory.
    pub fn memory_cells(&self, cursor: Cursor, count: usize) -> Cells {
        let element = |index| {
            let cursor = cursor.advanced(index as i64);
            let value = self.read_memory(cursor)?;
            Some((cell(&value, cursor.format()), self.has_memory_changed(cursor.spot, &value)))
        };
        let (name, type_name) = (self.progress.regions.label(cursor.spot), cursor.type_name().to_owned());
        Cells { name, type_name, values: (0..count).map_while(element).collect() }
    }

    pub(super) fn read_memory(&self, cursor: Cursor) -> Option<Vec<u8>> {
        memory::read(self.wave, cursor.spot, cursor.bytes)
    }

    /// Whether `text` starts with a name of memory, or with `*`. Otherwise `print` and `watch` take it as a register.
    pub(super) fn names_memory(&self, text: &str) -> bool {
        let name = text.split(['+', '[']).next().unwrap_or(text).trim();
        let is_register_range = text.contains(':');
        text.starts_with('*') || self.memory_named(name).is_some() && !is_register_range
    }

    fn memory_named(&self, name: &str) -> Option<(Spot, Option<&Region>)> {
        let position = name.strip_prefix("arg").and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
        let is_it = |region: &&Region| *region.name == *name || position.is_some() && region.argument == position;
        match name {
            "shared" => Some((Spot::Shared(0), None)),
            "private" => Some((Spot::Private { lane: self.lane(), offset: 0 }, None)),
            _ => {
                self.progress.regions.global.iter().find(is_it).map(|region| (Spot::Global(region.start), Some(region)))
            }
        }
    }

    /// A whole number, or a register's value in the current lane.
    fn term(&self, text: &str) -> Result<u64, String> {
        if let Some(number) = parse_integer(text.trim()) {
            return Ok(number as u64);
        }
        let value = self.register(text.trim())?.read(&self.contents(), self.lane());
        Ok(Scalar::U64.split(&value).next().unwrap_or(0))
    }

    /// `NAME[INDEX]` counts elements, and each `+TERM` bytes. With no name, the terms add up to a global address.
    pub(super) fn locate(&self, text: &str, shown: Shown) -> Result<Cursor, String> {
        let mut terms = text.strip_prefix('*').unwrap_or(text).split('+').map(str::trim);
        let first = terms.next().filter(|first| !first.is_empty()).ok_or("which memory? Try `info memory`")?;
        let indexed = first.strip_suffix(']').and_then(|rest| rest.split_once('[')).filter(|_| !first.contains(':'));
        let (name, index) = indexed.unwrap_or((first, "0"));
        let (start, region, index) = match self.memory_named(name) {
            Some((start, region)) => (start, region, self.term(index)?),
            None => {
                let unknown = |_| format!("`{first}` is not an array, a register or a number. Try `info memory`");
                (Spot::Global(self.term(first).map_err(unknown)?), None, 0)
            }
        };
        let spot = terms.try_fold(start, |spot, term| self.term(term).map(|bytes| advanced(spot, bytes)))?;
        let cursor = Cursor::new(spot, shown, region.or(self.progress.regions.holding(spot))).advanced(index as i64);
        self.read_memory(cursor).map(|_| cursor).ok_or_else(|| format!("`{text}` is out of bounds"))
    }
}
