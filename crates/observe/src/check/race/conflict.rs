//! Judges one lane's access against an earlier one that is not plainly in order with it.

use std::ops::Range;

use lanesmith_engine::{ExtentKind, Spot};
use lanesmith_ir::{Inst, MemoryModel, Scope};
use lanesmith_values::hex;

use super::idiom::Idiom;
use super::order::Order;
use super::site::{Deed, Site};
use super::stamp::{Stamp, distance};
use crate::check::log::{Key, Log};
use crate::check::reach::{Run, access_of};
use crate::check::{Finding, Kind, Moment, Side};

/// Two accesses to the same bytes, of which one writes.
pub struct Conflict<'a> {
    pub moment: &'a Moment<'a>,
    pub order: &'a Order,
    pub model: MemoryModel,
    /// The present access, by one lane.
    pub run: Run,
    pub site: &'a Site,
    /// Those of its bytes that are in question.
    pub bytes: Range<usize>,
    pub earlier: Stamp,
    pub earlier_site: &'a Site,
    pub distance: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Harmless,
    /// It stores what the other stored.
    Echo,
    /// It reads a flag, though one of the two does not say so.
    Signal,
    Race,
}

impl Conflict<'_> {
    pub fn verdict(&self) -> Verdict {
        let (site, earlier) = (self.site, self.earlier_site);
        let is_ordered = || self.order.is_ordered(self.earlier, earlier, self.moment.item(self.run.first));
        let both_store = site.deed == Deed::Store && earlier.deed == Deed::Store;
        if self.is_atomic(site) && self.is_atomic(earlier) || is_ordered() {
            Verdict::Harmless
        } else if both_store && self.stored() == self.stored_earlier() {
            Verdict::Echo
        } else if self.reads_own_echo() || self.guesses(site, earlier) || self.guesses(earlier, site) {
            Verdict::Harmless
        } else if earlier.deed != Deed::Load && self.polls(site) {
            Verdict::Signal
        } else if site.deed != Deed::Load && self.polls(earlier) || both_store && earlier.is_flag.get() {
            Verdict::Harmless
        } else {
            Verdict::Race
        }
    }

    /// Whether its scope takes in both sides.
    fn is_atomic(&self, site: &Site) -> bool {
        let needed = match self.distance {
            distance::GROUPS => Scope::Device,
            distance::WAVES => Scope::Group,
            _ => Scope::Wave,
        };
        site.access.sync.is_some_and(|(_, scope)| scope >= needed)
    }

    /// Work-items that all store one value may each go on to use it.
    fn reads_own_echo(&self) -> bool {
        let made = self.earlier_site.last_made.get(self.moment.wave());
        self.site.deed == Deed::Load && self.earlier.is_echo() && made.is_some_and(|&time| self.order.is_recent(time))
    }

    fn guesses(&self, load: &Site, other: &Site) -> bool {
        load.deed == Deed::Load && self.is_atomic(other) && load.idiom(&self.moment.event.wave) == Idiom::Guess
    }

    /// Whether it waits for a flag, in memory where an atomic load or store can look like a plain one.
    fn polls(&self, site: &Site) -> bool {
        let hides_atomics = match self.model {
            MemoryModel::Declared => false,
            MemoryModel::Fenced => self.run.memory == ExtentKind::Shared,
            MemoryModel::Counted => true,
        };
        let is_atomic_load = site.deed == Deed::Load && self.is_atomic(site);
        hides_atomics && (is_atomic_load || site.idiom(&self.moment.event.wave) == Idiom::Poll)
    }

    fn spot(&self, byte: usize) -> Spot {
        let offset = self.run.offset + byte as u64;
        if self.run.memory == ExtentKind::Shared { Spot::Shared(offset) } else { Spot::Global(self.run.base + offset) }
    }

    /// The bytes in question, as they are before the present access.
    fn held(&self) -> u32 {
        self.gather(|byte| self.moment.event.wave.byte_at(self.spot(byte)).unwrap_or(0))
    }

    fn gather(&self, byte: impl Fn(usize) -> u8) -> u32 {
        self.bytes.clone().rfold(0, |word, index| word << 8 | u32::from(byte(index)))
    }

    /// The bytes in question as a lane of the present store has them, whose data starts `lead` bytes before this lane's.
    fn stored_by(&self, lane: usize, lead: usize) -> u32 {
        let Inst::Store(_, _, data) = &self.moment.event.wave.instruction().steps[self.site.step] else { return 0 };
        let byte = |index: usize| self.moment.word(data[index / 4], lane).to_le_bytes()[index % 4];
        self.gather(|index| byte(index.wrapping_add(lead)))
    }

    fn stored(&self) -> u32 {
        self.stored_by(self.run.first, 0)
    }

    /// What another lane of this very store writes is not in memory yet.
    fn stored_earlier(&self) -> u32 {
        let event = self.moment.event;
        let step = access_of(&event.wave.instruction().steps[self.site.step]);
        let Some((_, address)) = step.filter(|_| self.earlier.time() == self.order.now) else { return self.held() };
        let other = (self.earlier.item() % event.wave.machine().lanes) as usize;
        let [own, theirs] = [self.run.first, other].map(|lane| self.moment.word(address.base.lo, lane));
        self.stored_by(other, own.wrapping_sub(theirs) as i32 as usize)
    }

    /// Races are grouped by the instruction that writes.
    pub fn report(&self, log: &mut Log) {
        let (anchor, is_shared) = (u8::from(self.site.deed == Deed::Load), self.run.memory == ExtentKind::Shared);
        let key = Key {
            kind: Kind::Race,
            detail: is_shared.into(),
            instructions: [self.site.id, self.earlier_site.id],
            anchor,
        };
        log.add(key, 1, |log| self.describe(log));
    }

    fn describe(&self, log: &Log) -> Finding {
        let (moment, site, earlier) = (self.moment, self.site, self.earlier_site);
        let (between, help) = match self.distance {
            distance::GROUPS => {
                ("work-groups", "work-groups run in any order: use atomic accesses, or a release and an acquire")
            }
            _ if self.earlier.time() == self.order.now => ("lanes", "let one lane store, or use an atomic operation"),
            distance::WAVES => ("waves", "put a barrier between the two, or make both atomic"),
            _ => (
                "lanes",
                "on this target the lanes of a wave must be synchronised too, by a barrier or among themselves",
            ),
        };
        let place = match self.spot(self.bytes.start) {
            Spot::Global(address) => match moment.event.wave.region(address) {
                Some((name, offset)) => format!("byte {offset} of {name}"),
                None => format!("address {address:#x}"),
            },
            _ => format!("byte {} of shared memory", self.run.offset + self.bytes.start as u64),
        };
        let value = |word: u32| hex(&word.to_le_bytes()[..self.bytes.len()]);
        let now = if site.deed == Deed::Store { self.stored() } else { self.held() };
        let present = log.side(moment, self.run.first, action(site, ["reads", "writes", "updates"]));
        let past =
            log.earlier_side(moment, earlier.id, self.earlier.item(), action(earlier, ["read", "wrote", "updated"]));
        let then = if earlier.deed == Deed::Store { self.stored_earlier() } else { self.held() };
        let past = Side { group: self.order.group_of(self.earlier), ..past.with("value", value(then)) };
        let sides = vec![present.with("value", value(now)), past];
        Finding {
            help: Some(help.to_owned()),
            ..Finding::error(Kind::Race, format!("a race between {between} on {place}"), sides)
        }
    }
}

fn action(site: &Site, verbs: [&str; 3]) -> String {
    let manner = match site.access.sync {
        None => "",
        Some((_, Scope::Wave)) => " atomically within its wave",
        Some((_, Scope::Group)) => " atomically within its work-group",
        Some((_, Scope::Device)) => " atomically",
    };
    format!("{} it{manner}", verbs[site.deed as usize])
}
