//! Translates memory accesses, and joins neighbours so that their addresses are examined once.

use lanesmith_ir::{Access, Address, Args, Space, Value, Wide};
use smallvec::smallvec;

use super::Translator;
use crate::frame::join;
use crate::memory::AddressMap;
use crate::stride::Stride;
use crate::trace::dag::{Dag, Def, MemoryDef, MemoryKind, index};
use crate::trace::facts::Facts;
use crate::trace::simplify::{ADD, AND};

/// The most loads that are done as one, and the furthest that they lie apart.
const MERGED_LOADS: usize = 32;
const MERGED_DISTANCE: u32 = 1 << 20;
/// The most words, or smaller elements, that stores have between them if they are done as one.
const MERGED_STORES: usize = 4;

impl MemoryDef {
    /// Whether the two differ only by their offsets, and by their data.
    fn is_like(&self, other: &Self, offset: i32) -> bool {
        let manner = |def: &Self| (def.access, def.base, def.stride, def.lanes);
        let distance = self.transfers[0].0.abs_diff(offset);
        self.kind == other.kind
            && manner(self) == manner(other)
            && distance < MERGED_DISTANCE
            && distance.is_multiple_of(self.access.align.into())
    }

    /// Whether no two of its bytes would be at one address, with one more transfer. Their order then does not matter.
    fn stays_apart(&self, offset: i32, lanes: u32) -> bool {
        let (offsets, bytes) = (self.transfers.iter().map(|transfer| transfer.0), u32::from(self.access.bytes));
        let (first, last) = offsets.clone().fold((offset, offset), |(first, last), at| (first.min(at), last.max(at)));
        offsets.clone().all(|other| other.abs_diff(offset) >= bytes)
            && self.stride.keeps_apart(lanes, last.abs_diff(first) + bytes)
    }
}

impl Dag {
    fn access_at(&self, site: Value) -> Option<&MemoryDef> {
        if let Def::Memory(memory) = &self.defs[index(site)?] { Some(memory) } else { None }
    }
}

impl Translator {
    pub(super) fn load(&mut self, access: Access, mut address: Address, map: &AddressMap) -> Args {
        if access.for_wave {
            address.base = Wide { lo: self.first_lane(address.base.lo), hi: self.first_lane(address.base.hi) };
        }
        if let Some(words) = constant_load(access, address, map) {
            return words;
        }
        let one_address = self.dag.is_uniform(address.base.lo) && self.dag.is_uniform(address.base.hi);
        let one_value = access.for_wave || one_address && matches!(access.space, Space::Global | Space::Shared);
        self.access(if one_value { MemoryKind::UniformLoad } else { MemoryKind::Load }, access, address, Args::new())
    }

    /// Adds a memory access, and gives the words that it reads.
    pub(super) fn access(&mut self, kind: MemoryKind, access: Access, address: Address, stored: Args) -> Args {
        let lanes = if access.for_wave { self.for_wave().into() } else { self.taking_part() };
        if lanes == Wide::from(0) {
            return smallvec![Value::ZERO; access.words()];
        }
        let (base, stride, offset) = self.split_address(access.space, address);
        let facts =
            Facts::up_to(!0 >> (32 - 8 * u32::from(access.bytes.min(4)))).uniform_if(kind == MemoryKind::UniformLoad);
        let active = if kind == MemoryKind::UniformLoad { None } else { self.active_row() };
        let is_store = kind == MemoryKind::Store;
        let site = self.site(MemoryDef { kind, access, base, stride, lanes, active, transfers: Vec::new() }, offset);
        let words = if is_store {
            stored
        } else {
            (0..access.words()).map(|_| self.dag.push(Def::Part(site), facts)).collect()
        };
        if let Some(Def::Memory(memory)) = index(site).map(|at| &mut self.dag.defs[at]) {
            memory.transfers.push((offset, self.origin, words.clone()));
        }
        words
    }

    /// Whether each lane takes part, unless all do or none does.
    fn active_row(&mut self) -> Option<Value> {
        let (active, passing) = (self.dag.lane_bit(self.mask), self.dag.truth(self.guard));
        Some(self.dag.binary(AND, active, passing)).filter(|&value| !self.dag.is_uniform(value))
    }

    /// The address as a base, a stride for each lane and a constant offset.
    fn split_address(&self, space: Space, Address { mut base, mut offset }: Address) -> (Wide, Stride, i32) {
        let stride;
        (base.lo, stride) = self.dag.as_ramp(base.lo).unwrap_or((base.lo, Stride::NONE));
        if space.address_mask() != u64::MAX {
            base.hi = Value::ZERO;
            if let Some(&[inner, Value::Const(constant)]) = self.dag.operands(base.lo, ADD) {
                (base.lo, offset) = (inner, offset.wrapping_add(constant as i32));
            }
        }
        (base, stride, offset)
    }

    /// An earlier access that this one can join, or else a new one.
    fn site(&mut self, new: MemoryDef, offset: i32) -> Value {
        let joined = match new.kind {
            _ if new.access.sync.is_some() => None,
            MemoryKind::Load | MemoryKind::UniformLoad => self.load_to_join(&new, offset),
            MemoryKind::Store => self.store_to_join(&new, offset),
            MemoryKind::Atomic(..) => None,
        };
        joined.unwrap_or_else(|| {
            let def = Def::Memory(Box::new(new));
            if !def.is_load() {
                self.open.clear();
            }
            let site = self.dag.effect(def);
            self.open.push(site);
            site
        })
    }

    fn load_to_join(&self, new: &MemoryDef, offset: i32) -> Option<Value> {
        let fits = |old: &MemoryDef| old.is_like(new, offset) && old.transfers.len() < MERGED_LOADS;
        self.open.iter().rev().take(MERGED_LOADS).copied().find(|&site| self.dag.access_at(site).is_some_and(fits))
    }

    /// The earlier store waits until here, where the data of both have been computed.
    fn store_to_join(&mut self, new: &MemoryDef, offset: i32) -> Option<Value> {
        let site = self.open.last_mut()?;
        let old = self.dag.access_at(*site).filter(|old| old.is_like(new, offset))?;
        let has_room = (old.transfers.len() + 1) * new.access.words() <= MERGED_STORES;
        (has_room && new.access.space != Space::Private && old.stays_apart(offset, self.dag.lanes)).then_some(())?;
        *site = self.dag.put_off(index(*site)?);
        Some(*site)
    }
}

/// The words of a load from a known address in memory that cannot change.
fn constant_load(access: Access, address: Address, map: &AddressMap) -> Option<Args> {
    let at = join(address.base.lo.constant()?, address.base.hi.constant()?).wrapping_add_signed(address.offset.into());
    (matches!(access.space, Space::Global | Space::Generic) && at.is_multiple_of(access.align.into())).then_some(())?;
    let mut bytes = [0; 64];
    map.read_constant(at, &mut bytes[..access.bytes.into()])?;
    Some(bytes.as_chunks().0[..access.words()].iter().map(|&word| u32::from_le_bytes(word).into()).collect())
}
