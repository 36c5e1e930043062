//! The findings of a launch, with repeats grouped.

use lanesmith_ir::Description;
use rustc_hash::FxHashMap;

use super::{Finding, Kind, Moment, Side, Silence};

/// What makes a second occurrence a mere repeat.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub kind: Kind,
    /// Tells apart findings of one kind at one place.
    pub detail: u8,
    /// The ids of the sides' instructions.
    pub instructions: [usize; 2],
    /// The side whose source line groups the finding with others.
    pub anchor: u8,
}

/// An instruction's source line and the lines that led there, or else its address. A loop that the assembler unrolled
/// has one of these.
#[derive(PartialEq, Eq, Hash)]
enum Source {
    Lines(Vec<(String, u32)>),
    Address(Option<u64>),
}

impl Source {
    fn of(instruction: &Description) -> Self {
        let Some(place) = &instruction.place else { return Self::Address(instruction.address) };
        let places = std::iter::once(place).chain(place.chain.iter().map(|call| &call.place));
        Self::Lines(places.map(|place| (place.file.clone(), place.line)).collect())
    }
}

#[derive(Default)]
pub struct Log {
    silences: Vec<Silence>,
    block: [u32; 3],
    findings: Vec<Finding>,
    /// An index into `findings`, unless it is silenced.
    by_key: FxHashMap<Key, Option<usize>>,
    by_source: FxHashMap<(Kind, u8, Source), usize>,
}

impl Log {
    pub fn new(silences: Vec<Silence>, block: [u32; 3]) -> Self {
        Self { silences, block, ..Self::default() }
    }

    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Counts `times` occurrences, and gives the finding's index unless it is silenced. Only the first is described.
    pub fn add(&mut self, key: Key, times: u32, describe: impl FnOnce(&Self) -> Finding) -> Option<usize> {
        let index = self.by_key.get(&key).copied().unwrap_or_else(|| self.file(key, describe(self)))?;
        self.findings[index].count += u64::from(times);
        Some(index)
    }

    #[cold]
    fn file(&mut self, key: Key, finding: Finding) -> Option<usize> {
        let index = (!self.silences.iter().any(|silence| silence.covers(&finding))).then(|| {
            let source = Source::of(&finding.sides[usize::from(key.anchor)].instruction);
            *self.by_source.entry((key.kind, key.detail, source)).or_insert_with(|| {
                self.findings.push(finding);
                self.findings.len() - 1
            })
        });
        self.by_key.insert(key, index);
        index
    }

    pub fn reached_output(&mut self, index: usize) {
        self.findings[index].reached_output = Some(true);
    }

    /// Takes back the claim that a finding's value has reached no output.
    pub fn lost_track(&mut self, index: usize) {
        self.findings[index].reached_output.take_if(|reached| !*reached);
    }

    /// What a lane does now.
    pub fn side(&self, moment: &Moment, lane: usize, action: String) -> Side {
        self.earlier_side(moment, moment.id(), moment.item(lane), action)
    }

    /// What a work-item of the running work-group did at the instruction `id`.
    pub fn earlier_side(&self, moment: &Moment, id: usize, item: u32, action: String) -> Side {
        let (wave, [x, y, _]) = (&moment.event.wave, self.block);
        let lanes = wave.machine().lanes;
        Side {
            action,
            instruction: wave.describe_at(id),
            group: wave.group(),
            work_item: [item % x, item / x % y, item / x / y],
            wave: item / lanes,
            lane: item % lanes,
            values: Vec::new(),
        }
    }
}
