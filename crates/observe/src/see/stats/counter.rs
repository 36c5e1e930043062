//! The observer that gathers statistics.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use lanesmith_engine::{Event, Observer, Resume, Spot, WaveView};
use lanesmith_ir::{Description, Inst, Instruction, Launch, Location, Prepared, Space};

use super::{Counts, Line, Mnemonic, Stats, model};
use crate::see::code::{self, Catalog};
use crate::see::lanes;
use crate::see::listing::{printable, row_of};
use crate::see::memory::{Regions, as_access};

#[derive(Default)]
pub struct Counter {
    /// Only the figures that are not sums over instructions.
    launch: Stats,
    regions: Regions,
    ran: Catalog<Counted>,
    /// The code that was known at the start, so that what never runs is listed too.
    known: Vec<Counted>,
    /// The instruction under way: its cost in shared memory, and the global bytes that it has touched.
    cost: Counts,
    touched: Vec<Range<u64>>,
    /// Kept for its memory.
    shared: Vec<(u32, u64)>,
}

struct Counted {
    description: Description,
    approximate: bool,
    /// Whether it only finishes an instruction that has been counted.
    is_continuation: bool,
    counts: Counts,
}

impl Counted {
    fn new(wave: &WaveView, at: Location, instruction: &Instruction) -> Self {
        Self {
            description: wave.program().describe(at, wave.code()),
            approximate: code::is_approximate(instruction),
            is_continuation: wave.program().is_continuation(at),
            counts: Counts::default(),
        }
    }

    fn line(&self) -> Line {
        let Description { text, place, address } = &self.description;
        let statement = place.as_ref().and_then(|place| {
            let start = place.column.saturating_sub(1) as usize;
            place.text.get(start..start + place.width as usize).filter(|statement| !statement.is_empty())
        });
        Line {
            file: place.as_ref().map(|place| place.file.clone()),
            line: place.as_ref().map(|place| place.line),
            address: *address,
            text: printable(&statement.unwrap_or(text).split_whitespace().collect::<Vec<_>>().join(" ")),
            approximate: false,
            counts: Counts::default(),
            source: row_of(&self.description).2.to_owned(),
        }
    }
}

impl Counter {
    pub fn stats(&self) -> Stats {
        let mut stats = self.launch.clone();
        let (mut mix, mut lines) = (BTreeMap::new(), BTreeMap::new());
        // Where code runs off its end there is a place, but no instruction.
        for counted in self.ran.entries.iter().chain(&self.known).filter(|it| !it.description.text.is_empty()) {
            let (file, key, _) = row_of(&counted.description);
            let line = lines.entry((file.is_none(), file, key)).or_insert_with(|| counted.line());
            line.address = line.address.min(counted.description.address);
            line.approximate |= counted.approximate;
            line.counts += counted.counts;
            stats.total += counted.counts;
            if counted.counts.executions > 0 {
                let name = code::mnemonic(&counted.description);
                let new = || Mnemonic { name: name.to_owned(), approximate: false, counts: Counts::default() };
                let mnemonic = mix.entry(name).or_insert_with(new);
                mnemonic.approximate |= counted.approximate;
                mnemonic.counts += counted.counts;
            }
        }
        (stats.mix, stats.lines) = (mix.into_values().collect(), lines.into_values().collect());
        stats.mix.sort_by_key(|mnemonic| Reverse(mnemonic.counts.executions));
        stats
    }

    fn start_wave(&mut self, wave: &WaveView) {
        if self.launch.waves == 0 {
            self.launch.lanes = wave.machine().lanes;
            self.known = wave.known_code().map(|(at, instruction)| Counted::new(wave, at, instruction)).collect();
        }
        self.launch.waves += 1;
    }
}

impl Observer for Counter {
    fn launch_started(&mut self, prepared: &Prepared, launch: &Launch) {
        self.regions = Regions::new(&[], prepared, launch);
    }

    fn group_started(&mut self, _: [u32; 3]) {
        self.launch.groups += 1;
    }

    /// Scalar loads and constants go through caches of their own, and private memory is interleaved by lane.
    fn accessing(&mut self, event: &Event, step: usize, lanes: u64) {
        let step = &event.wave.instruction().steps[step];
        let Some((access, address)) = as_access(step) else { return };
        if access.space == Space::Private || access.for_wave && access.space != Space::Shared {
            return;
        }
        let bytes = u64::from(access.bytes);
        self.shared.clear();
        for lane in lanes::each(lanes) {
            match event.spot(access, address, lane) {
                Spot::Shared(offset) => self.shared.push((lane, offset)),
                spot @ Spot::Global(start) if !self.regions.holding(spot).is_some_and(|it| it.is_constant) => {
                    self.touched.push(start..start.saturating_add(bytes));
                }
                _ => {}
            }
        }
        let (requests, conflicts) = model::banks(&self.shared, bytes, matches!(step, Inst::Atomic(..)));
        self.cost.shared_requests += requests;
        self.cost.bank_conflicts += conflicts;
    }

    fn after(&mut self, event: &Event) -> Resume {
        let (wave, mut cost) = (&event.wave, std::mem::take(&mut self.cost));
        if !self.touched.is_empty() {
            (cost.sectors, cost.ideal_sectors) = model::sectors(&mut self.touched);
            self.touched.clear();
        }
        if wave.is_prologue() {
            self.start_wave(wave);
            return Ok(());
        }
        let index = self.ran.index(wave, || Counted::new(wave, wave.location(), wave.instruction()));
        let counted = &mut self.ran.entries[index];
        if !counted.is_continuation {
            (cost.executions, cost.active_lanes) = (1, lanes::active(event).count_ones().into());
        }
        counted.counts += cost;
        self.ran.ran(wave);
        Ok(())
    }
}
