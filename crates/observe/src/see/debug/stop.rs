//! A stopped launch, as a console sees it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lanesmith_diag::Diagnostic;
use lanesmith_engine::{Spot, WaveView};
use lanesmith_ir::{Description, Location, Reg};

use super::Session;
use super::goal::{Cause, Goal, Moment, WaveId};
use super::pass::{History, Progress};
use super::shown::{Shown, cell};
use crate::see::listing::{printable, row_of};
use crate::see::memory::advanced;
use crate::see::register::{Contents, Register};
use crate::see::{CodePlace, Key, Row, code, lanes, place};

/// How much of the memory on show is remembered from one stop to the next.
const REMEMBERED_BYTES: u64 = 4096;

/// How a stop ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Forward,
    Restart,
    Quit,
}

/// A wave as it was at a stop.
pub struct Snapshot {
    wave: WaveId,
    mask: u64,
    registers: BTreeMap<Reg, Vec<u32>>,
    memory: HashMap<Spot, u8>,
}

impl Contents for Snapshot {
    fn word(&self, reg: Reg, lane: u32) -> u32 {
        self.registers.get(&reg).map_or(0, |words| words[lane as usize])
    }

    fn mask(&self) -> u64 {
        self.mask
    }
}

/// A row of a table: a register's lanes, or elements of memory.
pub struct Cells {
    pub name: String,
    pub type_name: String,
    /// Each with whether it has changed since the last stop. A uniform register has one.
    pub values: Vec<(String, bool)>,
}

/// The file that the wave is in, or the disassembly.
pub struct SourcePage {
    pub file: Option<String>,
    pub rows: Vec<Row>,
    /// The index of the instruction's row.
    pub current: usize,
    /// The rows of the macro calls and loops that led there.
    pub callers: Vec<Key>,
}

impl SourcePage {
    pub fn place(&self, key: Key) -> CodePlace {
        match key {
            Key::Line(line) => CodePlace::Lines(self.file.clone(), line..=line),
            Key::Address(address) => CodePlace::Addresses(address..=address),
        }
    }
}

pub struct Stop<'a> {
    pub(super) session: &'a mut Session,
    pub(super) progress: &'a Progress,
    pub(super) wave: &'a WaveView<'a>,
    mask: u64,
    pub(super) now: Moment,
    pub(super) cause: Cause,
    /// The engine's registers that the code uses.
    used: BTreeSet<Reg>,
    /// The guest's that are in scope.
    registers: Vec<Register>,
    pub(super) exit: Option<Exit>,
}

impl<'a> Stop<'a> {
    pub(super) fn new(
        session: &'a mut Session,
        progress: &'a Progress,
        (wave, mask): (&'a WaveView<'a>, u64),
        now: Moment,
        cause: Cause,
    ) -> Self {
        session.lane = cause.lane.unwrap_or(session.lane);
        if wave.known_code().count() > session.code.len() {
            session.code = wave.known_code().map(|(at, _)| (at, wave.program().describe(at, wave.code()))).collect();
            session.code.retain(|(_, description)| !description.text.is_empty());
            session.code.sort_by_key(|&(at, _)| at);
        }
        let used: BTreeSet<Reg> = wave.known_code().flat_map(|(_, it)| code::registers_used(it)).collect();
        let mut registers: Vec<_> = used.iter().filter_map(|&reg| Register::around(reg, wave)).collect();
        registers.dedup();
        Self { session, progress, wave, mask, now, cause, used, registers, exit: None }
    }

    pub(super) fn leave(self) -> Exit {
        let words = |reg| (0..self.lanes()).map(|lane| self.wave.register(reg, lane)).collect();
        let spots =
            self.cursor().into_iter().flat_map(|cursor| (0..REMEMBERED_BYTES).map(move |at| advanced(cursor.spot, at)));
        self.session.previous = Some(Snapshot {
            wave: self.now.wave,
            mask: self.mask,
            registers: self.used.iter().map(|&reg| (reg, words(reg))).collect(),
            memory: spots.map_while(|spot| Some((spot, self.wave.byte_at(spot)?))).collect(),
        });
        self.exit.unwrap_or(Exit::Quit)
    }

    pub(super) fn go(&mut self, exit: Exit, goal: Goal) {
        (self.exit, self.session.goal) = (Some(exit), goal);
    }

    /// Whether a command has moved on or quit.
    pub fn is_over(&self) -> bool {
        self.exit.is_some()
    }

    /// Why it stopped, apart from [diagnostics](Self::diagnostics).
    pub fn remarks(&self) -> impl Iterator<Item = &str> {
        let finished = self.progress.is_finished().then_some("the kernel has finished");
        self.cause.remarks.iter().map(String::as_str).chain(finished)
    }

    /// The findings or the fault that it stopped for.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.cause.diagnostics
    }

    /// The wave, the place, the mask and the instruction, on one line.
    pub fn position(&self) -> String {
        let (word, place) = (if self.now.is_after { "after" } else { "at" }, place::label(self.description()));
        let (wave, mask) = (self.now.wave, lanes::hex(self.mask, self.lanes()));
        format!("{word} {wave}  {place}  mask {mask}  {}", self.instruction())
    }

    /// The work-group, the wave and the lane, in words.
    pub fn whereabouts(&self) -> String {
        let [group, item] = [self.now.wave.group, self.wave.local_id(self.lane())];
        let [group, item] = [group, item].map(|[x, y, z]| format!("({x},{y},{z})"));
        let (wave, lane, count) = (self.now.wave.index, self.lane(), self.now.count + u64::from(self.now.is_after));
        format!("work-group {group}, wave {wave}, lane {lane}, work-item {item}, step {count}")
    }

    pub fn instruction(&self) -> String {
        printable(&self.description().text)
    }

    /// Whether the instruction has already run.
    pub fn is_after(&self) -> bool {
        self.now.is_after
    }

    pub fn is_fault(&self) -> bool {
        self.cause.is_fault
    }

    pub fn lanes(&self) -> u32 {
        self.wave.machine().lanes
    }

    /// The lane that commands are about.
    pub fn lane(&self) -> u32 {
        self.session.lane
    }

    pub fn set_lane(&mut self, lane: u32) {
        self.session.lane = lane.min(self.lanes() - 1);
    }

    pub fn mask(&self) -> u64 {
        self.mask
    }

    /// The lanes that have a work-item that has not exited.
    pub fn live(&self) -> u64 {
        self.wave.live()
    }

    /// The index of the wave, and how many its work-group has.
    pub fn wave_index(&self) -> (u32, u32) {
        (self.now.wave.index, self.progress.waves.len() as u32)
    }

    pub fn shown(&self) -> Shown {
        self.session.shown
    }

    pub fn set_shown(&mut self, shown: Shown) {
        self.session.shown = shown;
    }

    pub fn source(&self) -> SourcePage {
        let here = self.description();
        let (file, key, _) = row_of(here);
        let known = self.session.code.iter().map(|(_, description)| description).chain([here]).map(row_of);
        let rows = self.session.subject.listing.page(file, known.filter(|row| row.0 == file).map(|row| (row.1, row.2)));
        let chain = here.place.iter().flat_map(|place| &place.chain).map(|link| &link.place);
        SourcePage {
            file: file.map(str::to_owned),
            current: rows.partition_point(|row| row.key < key),
            callers: chain.filter(|place| Some(&*place.file) == file).map(|place| Key::Line(place.line)).collect(),
            rows,
        }
    }

    /// The number of a breakpoint at exactly this place.
    pub fn breakpoint_at(&self, place: &CodePlace) -> Option<u32> {
        self.session.points.places().find(|&(_, other)| other == place).map(|(number, _)| number)
    }

    /// Every register in scope, by lane.
    pub fn register_cells(&self) -> Vec<Cells> {
        self.listed_registers().into_iter().map(|register| self.cells(register, self.shown())).collect()
    }

    /// Two registers that were written as one 64-bit number are listed as one.
    pub(super) fn listed_registers(&self) -> Vec<&Register> {
        let whole = |register: &Register| {
            let writer = self.history().writer(register.parts().next()?)?;
            let whole = &self.progress.code.entries[writer.instruction].outputs[writer.output].register;
            let is_wide = self.shown().format(whole, self.history())?.scalar.bytes() == 8;
            (is_wide && whole.parts().all(|part| self.history().writer(part) == Some(writer))).then_some(whole)
        };
        let mut listed: Vec<_> = self.registers.iter().map(|register| whole(register).unwrap_or(register)).collect();
        listed.dedup();
        listed
    }

    pub(super) fn cells(&self, register: &Register, shown: Shown) -> Cells {
        let format = shown.format(register, self.history());
        let of_lane = |lane| {
            let value = register.read(&self.contents(), lane);
            let text = if register.is_flag() { value[0].to_string() } else { cell(&value, format) };
            (text, self.has_changed(register, lane))
        };
        Cells {
            name: register.name.clone(),
            type_name: format.map(|format| format.to_string()).unwrap_or_default(),
            values: (0..if register.is_uniform() { 1 } else { self.lanes() }).map(of_lane).collect(),
        }
    }

    /// Since the last stop, if that was in this wave.
    pub(super) fn has_changed(&self, register: &Register, lane: u32) -> bool {
        let previous = self.session.previous.as_ref().filter(|previous| previous.wave == self.now.wave);
        previous.is_some_and(|previous| register.read(previous, lane) != register.read(&self.contents(), lane))
    }

    pub(super) fn has_memory_changed(&self, spot: Spot, value: &[u8]) -> bool {
        let before = |offset| self.session.previous.as_ref()?.memory.get(&advanced(spot, offset));
        (0..).zip(value).any(|(offset, byte)| before(offset).is_some_and(|before| before != byte))
    }

    pub(super) fn contents(&self) -> (&WaveView<'a>, u64) {
        (self.wave, self.mask)
    }

    pub(super) fn history(&self) -> &History {
        &self.progress.waves[self.now.wave.index as usize]
    }

    pub(super) fn description(&self) -> &'a Description {
        &self.progress.latest(self.now.wave.index).expect("a stop is at an instruction").description
    }

    pub(super) fn register(&self, name: &str) -> Result<Register, String> {
        self.register_at(name, self.wave.location())
    }

    /// gdb's `$` may come first.
    pub(super) fn register_at(&self, name: &str, at: Location) -> Result<Register, String> {
        let name = name.strip_prefix('$').unwrap_or(name);
        let spellings = [name.to_owned(), name.to_ascii_uppercase()];
        spellings.iter().find_map(|name| Register::named(name, at, self.wave)).ok_or_else(|| {
            let advice = lanesmith_diag::did_you_mean(name, self.registers.iter().map(|register| &register.name));
            format!(
                "the kernel has no register `{name}` here{}",
                advice.map(|it| format!("; {it}")).unwrap_or_default()
            )
        })
    }
}
