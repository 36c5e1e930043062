//! A record of each instruction that runs, with the values that it wrote.

mod filter;
mod step;

use std::sync::Arc;

pub use filter::Filter;
use lanesmith_engine::{Event, Observer, Resume, WaveView};
use lanesmith_ir::{Description, Divergence, Flow, Inst, Launch, Prepared, Reg, Value};
pub use step::{Access, AccessKind, Step, Trace, Write};

use super::code::{self, Catalog, Output};
use super::lanes;
use super::memory::{self, Argument, Regions, as_access};
use super::register::widened;

/// Where the steps of a trace go.
pub trait Sink {
    /// A step passed the filter. It is only worked out if the sink asks for it.
    fn offer(&mut self, step: impl FnOnce() -> Step);
}

/// Turns a launch into steps.
pub struct Tracer<S> {
    pub sink: S,
    filter: Filter,
    arguments: Vec<Argument>,
    regions: Regions,
    code: Catalog<Option<Traced>>,
    /// The work-group that runs, if it passes the filter.
    group: Option<[u32; 3]>,
    /// The steps of this instruction that reached memory, each with its lanes.
    accessed: Vec<(usize, u64)>,
    /// The instruction under way, if it passes the filter.
    current: Option<usize>,
}

/// An instruction whose place passes the filter.
struct Traced {
    description: Arc<Description>,
    outputs: Vec<Output>,
    /// Whether it acts for the wave, whichever lanes are active.
    is_scalar: bool,
}

impl Traced {
    fn new(wave: &WaveView, filter: &Filter) -> Option<Self> {
        let description = Some(wave.describe()).filter(|description| filter.has_place(description))?;
        let uses_vectors = code::registers_used(wave.instruction()).any(|reg| matches!(reg, Reg::Vector(_)));
        let is_scalar = wave.machine().divergence == Divergence::Mask && !uses_vectors;
        Some(Self { description: description.into(), outputs: code::outputs(wave), is_scalar })
    }
}

impl<S: Sink> Tracer<S> {
    pub fn new(filter: Filter, arguments: Vec<Argument>, sink: S) -> Self {
        let (regions, code, accessed) = Default::default();
        Self { sink, filter, arguments, regions, code, group: None, accessed, current: None }
    }

    fn traced(&mut self, wave: &WaveView) -> Option<usize> {
        if self.group.is_none() || wave.is_prologue() || !self.filter.has_wave(wave.index()) {
            return None;
        }
        let index = self.code.index(wave, || Traced::new(wave, &self.filter));
        let is_scalar = self.code.entries[index].as_ref()?.is_scalar;
        let reaches = |chosen| chosen & if is_scalar { wave.live() } else { wave.mask() } != 0;
        self.filter.chosen_lanes().is_none_or(reaches).then_some(index)
    }

    fn record(&mut self, event: &Event, is_fault: bool) {
        let Some(traced) = self.current.take().and_then(|index| self.code.entries[index].as_ref()) else { return };
        let (regions, accessed, chosen) = (&self.regions, &self.accessed, self.filter.chosen_lanes().unwrap_or(!0));
        self.sink.offer(|| {
            let mut step = Step {
                description: traced.description.clone(),
                group: event.wave.group(),
                wave: event.wave.index(),
                mask: lanes::active(event),
                wave_lanes: event.wave.machine().lanes,
                writes: Vec::new(),
                accesses: Vec::new(),
                is_fault,
            };
            if !is_fault {
                let written = |output: &Output| write(event, output, chosen, regions);
                step.writes.extend(traced.outputs.iter().filter_map(written));
                step.writes.extend(code::indexed_outputs(event).filter_map(|output| written(&output)));
                for &(index, lanes) in accessed {
                    step.accesses.extend(accesses(event, index, lanes, chosen, regions));
                }
            }
            step
        });
    }
}

fn write(event: &Event, output: &Output, chosen: u64, regions: &Regions) -> Option<Write> {
    let (register, contents) = (&output.register, (&event.wave, lanes::mask_after(event)));
    let lanes = output.lanes(event) & if register.is_uniform() { 1 } else { chosen };
    let values: Vec<u8> = lanes::each(lanes).flat_map(|lane| register.read(&contents, lane)).collect();
    let format = output.format.or_else(|| regions.loaded_format(event, register));
    let format = format.map(|format| values.chunks(register.bytes()).fold(format, widened));
    (lanes != 0).then(|| Write { register: register.clone(), format, lanes, values })
}

fn accesses(event: &Event, index: usize, lanes: u64, chosen: u64, regions: &Regions) -> Vec<Access> {
    let step = &event.wave.instruction().steps[index];
    let Some((access, address)) = as_access(step) else { return Vec::new() };
    let bytes = usize::from(access.bytes);
    let of_lane = |lane: u32| {
        let spot = event.spot(access, address, lane);
        let word = |value: Value| event.words(value)[lane as usize].to_le_bytes();
        let (kind, value) = match step {
            Inst::Store(.., data) => (AccessKind::Store, data.iter().copied().flat_map(word).take(bytes).collect()),
            Inst::Atomic(..) => (AccessKind::Atomic, memory::read(&event.wave, spot, bytes).unwrap_or_default()),
            _ => {
                let results = (index as u32..).map(Value::Result).take(access.words());
                (AccessKind::Load, results.flat_map(word).take(bytes).collect())
            }
        };
        let ((memory, offset), lane) = (regions.locate(spot), (!access.for_wave).then_some(lane));
        Access { kind, lane, memory, offset, value, format: regions.format(spot, bytes) }
    };
    lanes::each(if access.for_wave { lanes } else { lanes & chosen }).map(of_lane).collect()
}

impl<S: Sink> Observer for Tracer<S> {
    fn launch_started(&mut self, prepared: &Prepared, launch: &Launch) {
        self.regions = Regions::new(&self.arguments, prepared, launch);
    }

    fn group_started(&mut self, group: [u32; 3]) {
        self.group = Some(group).filter(|&group| self.filter.has_group(group));
    }

    fn before(&mut self, wave: &WaveView) -> Resume {
        self.accessed.clear();
        self.current = self.traced(wave);
        Ok(())
    }

    fn accessing(&mut self, _: &Event, step: usize, lanes: u64) {
        self.accessed.push((step, lanes));
    }

    fn faulted(&mut self, event: &Event, _: usize) {
        self.record(event, true);
    }

    fn after(&mut self, event: &Event) -> Resume {
        self.record(event, matches!(event.wave.instruction().flow, Flow::Fault(_)) && lanes::takes_flow(event));
        self.code.ran(&event.wave);
        Ok(())
    }
}

/// Keeps the first steps of a launch.
pub struct Keeper {
    pub trace: Trace,
    limit: usize,
}

impl Keeper {
    pub fn new(filter: &Filter) -> Self {
        Self { trace: Trace::default(), limit: filter.limit }
    }
}

impl Sink for Keeper {
    fn offer(&mut self, step: impl FnOnce() -> Step) {
        if self.trace.steps.len() < self.limit {
            self.trace.steps.push(step());
        } else {
            self.trace.omitted += 1;
        }
    }
}
