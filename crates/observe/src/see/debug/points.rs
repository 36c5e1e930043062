//! Breakpoints and watchpoints.

use lanesmith_engine::{Event, Spot, WaveView};
use lanesmith_ir::Description;
use lanesmith_values::Format;

use super::condition::Condition;
use super::goal::{Cause, WaveId};
use super::pass::Progress;
use super::shown::Shown;
use crate::see::register::{self, Register};
use crate::see::{CodePlace, lanes, memory};

#[derive(Default)]
pub struct Points {
    pub all: Vec<Point>,
    made: u32,
}

pub struct Point {
    pub number: u32,
    /// What `info breakpoints` says of it.
    pub words: String,
    pub trigger: Trigger,
}

pub enum Trigger {
    Code(CodePlace, Condition),
    /// With each lane's value, or the one value, before the instruction under way.
    Change(Watched, Vec<Vec<u8>>),
}

pub enum Watched {
    Register(WaveId, Register, Shown),
    /// Shared memory is that of the wave's work-group, and private memory is the wave's.
    Memory {
        owner: WaveId,
        spot: Spot,
        bytes: usize,
        format: Option<Format>,
    },
}

impl Watched {
    /// Nothing if it is out of this wave's reach.
    fn read(&self, wave: &WaveView, mask: u64, id: WaveId) -> Vec<Vec<u8>> {
        match *self {
            Self::Register(owner, ref register, _) if owner == id => {
                let lanes = if register.is_uniform() { 1 } else { wave.machine().lanes };
                (0..lanes).map(|lane| register.read(&(wave, mask), lane)).collect()
            }
            Self::Register(..) => Vec::new(),
            Self::Memory { owner, spot, bytes, .. } => {
                let reaches = match spot {
                    Spot::Global(_) => true,
                    Spot::Shared(_) => owner.group == id.group,
                    Spot::Private { .. } => owner == id,
                };
                reaches.then(|| memory::read(wave, spot, bytes)).flatten().into_iter().collect()
            }
        }
    }

    /// The lanes that changed it: the register's own, or those that wrote to the memory.
    fn culprits(&self, event: &Event, changed: u64) -> u64 {
        match *self {
            Self::Register(_, ref register, _) => {
                if register.is_uniform() {
                    0
                } else {
                    changed
                }
            }
            Self::Memory { spot, bytes, .. } => memory::writers(event, spot, bytes),
        }
    }

    fn describe(&self, value: &[u8], progress: &Progress) -> String {
        match self {
            Self::Register(wave, register, shown) => {
                register.show(value, shown.format(register, &progress.waves[wave.index as usize]))
            }
            Self::Memory { format, .. } => register::show(value, *format),
        }
    }
}

impl Point {
    pub fn title(&self) -> String {
        let kind = if matches!(self.trigger, Trigger::Code(..)) { "breakpoint" } else { "watchpoint" };
        format!("{kind} {}", self.number)
    }
}

impl Points {
    /// Says what it has made.
    pub fn add(&mut self, words: String, trigger: Trigger) -> String {
        self.made += 1;
        let point = Point { number: self.made, words, trigger };
        let said = format!("{} {}", point.title(), point.words);
        self.all.push(point);
        said
    }

    pub fn places(&self) -> impl Iterator<Item = (u32, &CodePlace)> {
        self.all.iter().filter_map(|point| match &point.trigger {
            Trigger::Code(place, _) => Some((point.number, place)),
            Trigger::Change(..) => None,
        })
    }

    /// `earlier` is the wave's last instruction. A macro call stops the wave once, as it enters.
    pub fn breakpoints_hit(&self, wave: &WaveView, progress: &Progress, earlier: Option<&Description>) -> Cause {
        let mut cause = Cause::default();
        for point in &self.all {
            let (Trigger::Code(place, condition), Some(known)) = (&point.trigger, progress.latest(wave.index())) else {
                continue;
            };
            let was_in = || place.expansion(earlier?);
            let enters = || place.expansion(&known.description).is_some_and(|it| Some(it) != was_in());
            if (place.holds(&known.description) || enters())
                && let Some(lanes) = condition.holds(wave, &progress.waves[wave.index() as usize])
            {
                let which = if lanes == 0 { String::new() } else { format!(", in {}", lanes::label(lanes)) };
                cause.remarks.push(point.title() + &which);
                cause.lane = cause.lane.or(lanes::each(lanes).next());
            }
        }
        cause
    }

    /// Call it before each instruction.
    pub fn note_watched(&mut self, wave: &WaveView, id: WaveId) {
        for point in &mut self.all {
            if let Trigger::Change(watched, old) = &mut point.trigger {
                *old = watched.read(wave, wave.mask(), id);
            }
        }
    }

    pub fn watchpoints_hit(&self, event: &Event, id: WaveId, progress: &Progress) -> Cause {
        let mut cause = Cause::default();
        for point in &self.all {
            let Trigger::Change(watched, old) = &point.trigger else { continue };
            let new = watched.read(&event.wave, lanes::mask_after(event), id);
            let changes = || (0..).zip(old.iter().zip(&new)).filter(|(_, (old, new))| old != new);
            let Some((_, (old, new))) = changes().next() else { continue };
            let culprits = watched.culprits(event, changes().fold(0, |lanes, (lane, _): (u32, _)| lanes | 1 << lane));
            let by = if culprits == 0 { String::new() } else { format!(", changed by {}", lanes::label(culprits)) };
            let [old, new] = [old, new].map(|value| watched.describe(value, progress));
            let is_by_lane = matches!(watched, Watched::Register(..)) && culprits.count_ones() > 1;
            let lane = if is_by_lane { format!(" in lane {}", culprits.trailing_zeros()) } else { String::new() };
            let (title, words) = (point.title(), &point.words);
            cause.remarks.push(format!("{title} {words}{by}\n    old{lane} = {old}\n    new{lane} = {new}"));
            cause.lane = cause.lane.or(lanes::each(culprits).next());
        }
        cause
    }
}
