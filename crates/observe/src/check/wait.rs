//! The `wait` check: a register is used while the load into it may still be under way.

use lanesmith_engine::ExtentKind;
use lanesmith_ir::{Inst, Instruction, Machine, Reg, Value};

use super::log::{Key, Log};
use super::summary::{Counting, Operand, registers};
use super::{Finding, Kind, Moment};

/// Every counter can be waited down to this, on every generation.
const LARGEST_WAIT: u64 = 14;

pub struct Waits {
    waves: Vec<Flight>,
}

/// One wave's loads that no wait has covered.
#[derive(Clone)]
struct Flight {
    loads: Vec<Load>,
    /// By slot, the lanes that any of them will write.
    busy: Vec<u64>,
    /// By counter, how many instructions that complete in order have raised it.
    issued: Vec<u64>,
}

/// One register of a load.
#[derive(Clone, Copy)]
struct Load {
    slot: usize,
    lanes: u64,
    ticket: Ticket,
    id: usize,
}

#[derive(Clone, Copy)]
struct Ticket {
    counter: usize,
    /// Its place among those that complete in order, if it is one.
    place: Option<u64>,
}

/// A use of a register that comes too soon.
struct Hazard {
    operand: Operand,
    writes: bool,
    lanes: u64,
    load: Load,
}

impl Waits {
    pub fn new(machine: Machine, waves: usize) -> Self {
        let flight = Flight { loads: Vec::new(), busy: vec![0; registers(machine).count()], issued: Vec::new() };
        Self { waves: vec![flight; waves] }
    }

    #[inline]
    pub fn after(&mut self, moment: &Moment, log: &mut Log) {
        let (flight, summary) = (&mut self.waves[moment.wave()], moment.summary);
        if summary.counting.is_none() && flight.loads.is_empty() {
            return;
        }
        if moment.event.wave.is_prologue() {
            return flight.land(|_| true);
        }
        flight.issued.resize(moment.counters.len(), 0);
        let ticket = flight.ticket(moment);
        let is_busy = |operand: &Operand| flight.busy[operand.slot] != 0;
        if summary.is_indexed || summary.reads.iter().any(is_busy) || summary.writes.iter().any(is_busy) {
            flight.check(moment, ticket, log);
        }
        if let Some(ticket) = ticket {
            flight.issue(moment, ticket);
        } else if let Some(Counting::Await(limits)) = &summary.counting {
            limits.iter().for_each(|&(counter, most)| flight.wait_for(counter, most));
        }
    }
}

impl Flight {
    /// What the instruction will wait on, if it raises a counter.
    #[inline]
    fn ticket(&self, moment: &Moment) -> Option<Ticket> {
        let Some(Counting::Issue { counter, ordered, if_shared }) = moment.summary.counting else { return None };
        Some(match if_shared.filter(|_| moment.reach.all().iter().any(|run| run.memory == ExtentKind::Shared)) {
            Some(counter) => Ticket { counter, place: None },
            None => Ticket { counter, place: ordered.then_some(self.issued[counter] + 1) },
        })
    }

    fn issue(&mut self, moment: &Moment, ticket: Ticket) {
        self.issued[ticket.counter] += u64::from(ticket.place.is_some());
        for operand in &moment.summary.writes {
            let (slot, lanes) = (operand.slot, operand.lanes_written(moment.event));
            if self.busy[slot] & lanes != 0 {
                self.loads.iter_mut().filter(|load| load.slot == slot).for_each(|load| load.lanes &= !lanes);
                self.loads.retain(|load| load.lanes != 0);
            }
            if lanes != 0 {
                self.busy[slot] |= lanes;
                self.loads.push(Load { slot, lanes, ticket, id: moment.id() });
            }
        }
    }

    fn wait_for(&mut self, counter: usize, most: u64) {
        let issued = self.issued[counter];
        self.land(|ticket| ticket.counter == counter && most <= ticket.followers(issued));
    }

    fn land(&mut self, is_done: impl Fn(Ticket) -> bool) {
        self.loads.retain(|load| {
            let is_done = is_done(load.ticket);
            self.busy[load.slot] &= if is_done { !load.lanes } else { !0 };
            !is_done
        });
    }

    /// After a finding it goes on as if the wait had been there, so that one mistake gives one finding.
    #[cold]
    fn check(&mut self, moment: &Moment, ticket: Option<Ticket>, log: &mut Log) {
        let hazards = self.hazards(moment, ticket);
        let Some(first) = hazards.first() else { return };
        let limit = |counter: usize| {
            let tickets = hazards.iter().map(|hazard| hazard.load.ticket).filter(|ticket| ticket.counter == counter);
            Some((counter, tickets.map(|ticket| ticket.followers(self.issued[counter])).min()?.min(LARGEST_WAIT)))
        };
        let limits: Vec<_> = (0..self.issued.len()).filter_map(limit).collect();
        let lanes = (first.lanes & moment.event.wave.mask()).max(1);
        let key = Key { kind: Kind::Wait, detail: 0, instructions: [moment.id(), first.load.id], anchor: 0 };
        log.add(key, lanes.count_ones(), |log| {
            let mut terms: Vec<_> =
                limits.iter().map(|&(it, most)| format!("{}({most})", moment.counters[it])).collect();
            terms.sort_by(|a, b| b.cmp(a));
            let help = Some(format!("add `s_waitcnt {}` before it", terms.join(" & ")));
            Finding { help, ..first.describe(moment, lanes.trailing_zeros() as usize, log) }
        });
        limits.into_iter().for_each(|(counter, most)| self.wait_for(counter, most));
    }

    fn hazards(&self, moment: &Moment, ticket: Option<Ticket>) -> Vec<Hazard> {
        let (event, summary) = (moment.event, moment.summary);
        let (instruction, machine) = (event.wave.instruction(), event.wave.machine());
        let indexed = instruction.steps.iter().enumerate().filter_map(|(step, inst)| match *inst {
            Inst::ReadIndexed(range, index) | Inst::WriteIndexed(range, index, _) => {
                let reg = moment.indexed(step, range, index);
                let (writes, is_scalar) = (matches!(inst, Inst::WriteIndexed(..)), matches!(reg, Reg::Scalar(_)));
                Some((Operand::new(machine, reg, step, is_scalar)?, writes))
            }
            _ => None,
        });
        let named = summary.reads.iter().map(|&read| (read, false)).chain(summary.writes.iter().map(|&it| (it, true)));
        let mut hazards = Vec::new();
        for (operand, writes) in named.chain(indexed) {
            let lanes = if writes { operand.lanes_written(event) } else { operand.lanes_read(event) };
            for &load in self.loads.iter().filter(|load| load.slot == operand.slot && load.lanes & lanes != 0) {
                // A load that lands after another may replace it, in whole or in part.
                let queues = ticket.is_some_and(|ticket| ticket.lands_after(load.ticket));
                if !(queues && (writes || is_only_merged(instruction, operand.step))) {
                    hazards.push(Hazard { operand, writes, lanes: load.lanes & lanes, load });
                }
            }
        }
        hazards
    }
}

impl Ticket {
    /// How many others are sure to be under way for as long as it is.
    fn followers(self, issued: u64) -> u64 {
        self.place.map_or(0, |place| issued - place)
    }

    fn lands_after(self, other: Self) -> bool {
        self.counter == other.counter && self.place.is_some() && other.place.is_some()
    }
}

impl Hazard {
    fn describe(&self, moment: &Moment, lane: usize, log: &Log) -> Finding {
        let name = moment.event.wave.register_name(self.operand.reg).unwrap_or_else(|| "a register".to_owned());
        let (verb, done) = if self.writes { ("writes", "written") } else { ("reads", "read") };
        let sides = vec![
            log.side(moment, lane, format!("{verb} `{name}`")),
            log.earlier_side(moment, self.load.id, moment.item(lane), format!("loads `{name}`")),
        ];
        Finding::error(Kind::Wait, format!("`{name}` is {done} before the `s_waitcnt` that covers its load"), sides)
    }
}

/// Whether a step's value only goes back into a register, as the half that a 16-bit load keeps does.
fn is_only_merged(instruction: &Instruction, read: usize) -> bool {
    let mut derived = vec![Value::Result(read as u32)];
    instruction.steps.iter().zip(0..).all(|(step, index)| {
        let mut uses = false;
        step.for_each_input(|value| uses |= derived.contains(&value));
        derived.extend(uses.then_some(Value::Result(index)));
        !uses || matches!(step, Inst::Op(..) | Inst::Write(..))
    })
}
