//! Gives each function its registers, and each instruction its addresses.
//!
//! Functions have registers of their own, so only recursion saves any. A function that is small or called from one
//! place is laid out inside its callers, where its return is a plain jump that the engine can see through.

use lanesmith_ir::Reg;
use rustc_hash::FxHashMap;

use super::graph::{components, is_cycle};
use super::liveness::live_across;
use super::order::rejoining_order;
use super::reach::Reach;
use crate::model::{Base, Image, Instruction, Signature, SymbolId};

/// The most steps in a function that is copied into several callers.
const SMALL: usize = 256;

/// An index into [`Code::routines`].
pub type RoutineId = usize;

/// A function, as one kernel uses it.
#[derive(Debug)]
pub struct Routine {
    pub symbol: SymbolId,
    /// Its first word.
    pub base: Reg,
    pub return_address: Reg,
    /// The functions that each call may reach.
    pub callees: FxHashMap<usize, Vec<RoutineId>>,
    pub is_recursive: bool,
    /// The registers to keep across each call that may come back to this function.
    pub saved: FxHashMap<usize, Vec<Reg>>,
    /// Where its one copy starts, unless it lies inside its callers.
    pub start: Option<usize>,
    is_inlined: bool,
    /// Where each instruction lies from the start of a copy, if it can be reached.
    offsets: Vec<Option<usize>>,
    length: usize,
}

/// One copy of a routine's code.
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    pub routine: RoutineId,
    start: usize,
    /// Where it returns to, if it lies inside a caller.
    pub resumes_at: Option<usize>,
}

/// What lies at an address.
#[derive(Clone, Copy, Debug, Default)]
pub struct Step {
    pub instance: usize,
    pub index: usize,
    /// A call has a second step, to which it returns.
    pub is_resumption: bool,
}

#[derive(Debug)]
pub struct Code {
    /// The kernel is the first.
    pub routines: Vec<Routine>,
    pub instances: Vec<Instance>,
    /// By address.
    pub steps: Vec<Step>,
    /// Holds a result between a return and its resumption.
    pub result: Reg,
    pub stack_pointer: Reg,
    pub registers: u32,
}

impl Code {
    pub fn new(image: &Image, reach: &Reach) -> Self {
        let mut registers = 0;
        let mut take = |words: u32| {
            registers += words;
            Reg::Vector(registers - words)
        };
        let ids: FxHashMap<SymbolId, RoutineId> = reach.functions.iter().copied().zip(0..).collect();
        let routines = reach.functions.iter().map(|&symbol| {
            let body = &image.function(symbol).body;
            let calls = body.instructions.iter().enumerate();
            Routine {
                symbol,
                base: take(body.words()),
                return_address: take(u32::from(ids[&symbol] != 0)),
                callees: calls.filter_map(|(index, call)| Some((index, callees(image, reach, &ids, call)?))).collect(),
                is_recursive: false,
                saved: FxHashMap::default(),
                start: None,
                is_inlined: false,
                offsets: vec![None; body.instructions.len()],
                length: 0,
            }
        });
        let routines: Vec<Routine> = routines.collect();
        let results = reach.functions.iter().filter_map(|&id| image.function(id).signature.result);
        let (result, stack_pointer) = (take(results.map(|shape| shape.words()).max().unwrap_or(0)), take(1));
        let mut code = Self { routines, instances: Vec::new(), steps: Vec::new(), result, stack_pointer, registers };
        code.measure(image, reach);
        code.lay_out();
        code
    }

    /// Finds recursion, and sizes each routine after those that it calls.
    fn measure(&mut self, image: &Image, reach: &Reach) {
        let edges: Vec<Vec<RoutineId>> =
            self.routines.iter().map(|routine| routine.callees.values().flatten().copied().collect()).collect();
        let mut call_sites = vec![0_usize; edges.len()];
        edges.iter().flatten().for_each(|&callee| call_sites[callee] += 1);
        for mut component in components(&edges, 0..edges.len()).into_iter().rev() {
            component.sort_unstable();
            let is_recursive = is_cycle(&component, &edges);
            for &id in &component {
                self.number(image, id);
                let routine = &mut self.routines[id];
                routine.is_recursive = is_recursive;
                routine.is_inlined = id != 0
                    && !is_recursive
                    && !reach.addressed.contains(&routine.symbol)
                    && (call_sites[id] == 1 || routine.length <= SMALL);
                if is_recursive {
                    routine.saved = routine.saved_within(image, &component);
                }
            }
        }
    }

    fn number(&mut self, image: &Image, id: RoutineId) {
        for index in rejoining_order(&image.function(self.routines[id].symbol).body) {
            let steps = self.resumption_distance(&self.routines[id], index).map_or(1, |distance| distance + 1);
            let routine = &mut self.routines[id];
            routine.offsets[index] = Some(routine.length);
            routine.length += steps;
        }
    }

    /// The routine that lies right after the call at `index`.
    pub fn inlined_at(&self, caller: &Routine, index: usize) -> Option<RoutineId> {
        caller.callees.get(&index)?.first().copied().filter(|&callee| self.routines[callee].is_inlined)
    }

    /// How many steps after the instruction at `index` its resumption lies, if it is a call.
    pub fn resumption_distance(&self, caller: &Routine, index: usize) -> Option<usize> {
        let inlined = self.inlined_at(caller, index).map_or(0, |callee| self.routines[callee].length);
        caller.callees.contains_key(&index).then_some(1 + inlined)
    }

    fn lay_out(&mut self) {
        let mut end = 0;
        for (id, routine) in self.routines.iter_mut().enumerate().filter(|(_, routine)| !routine.is_inlined) {
            routine.start = Some(end);
            self.instances.push(Instance { routine: id, start: end, resumes_at: None });
            end += routine.length;
        }
        self.steps = vec![Step::default(); end];
        let mut instance = 0;
        while let Some(&Instance { routine, start, .. }) = self.instances.get(instance) {
            let routine = &self.routines[routine];
            for (index, at) in
                routine.offsets.iter().enumerate().filter_map(|(index, at)| Some((index, start + (*at)?)))
            {
                self.steps[at] = Step { instance, index, is_resumption: false };
                let Some(distance) = self.resumption_distance(routine, index) else { continue };
                self.steps[at + distance] = Step { instance, index, is_resumption: true };
                if let Some(routine) = self.inlined_at(routine, index) {
                    self.instances.push(Instance { routine, start: at + 1, resumes_at: Some(at + distance) });
                }
            }
            instance += 1;
        }
    }

    /// Where the instruction at `index` lies in `instance`, if it can be reached.
    pub fn address(&self, instance: Instance, index: usize) -> Option<usize> {
        Some(instance.start + (*self.routines[instance.routine].offsets.get(index)?)?)
    }

    /// Where a copy of `routine` that starts at `start` is entered, which is not its start if it opens with a loop.
    pub fn entry(&self, routine: RoutineId, start: usize) -> usize {
        start + self.routines[routine].offsets[0].expect("numbering starts at the first instruction")
    }
}

impl Routine {
    /// What to save at the calls to `cycle`, which is sorted.
    fn saved_within(&self, image: &Image, cycle: &[RoutineId]) -> FxHashMap<usize, Vec<Reg>> {
        let comes_back = |callees: &[RoutineId]| callees.iter().any(|callee| cycle.binary_search(callee).is_ok());
        let calls = self.callees.iter().filter(|(_, callees)| comes_back(callees)).map(|(&index, _)| index);
        let regs = |words: Vec<u32>| words.into_iter().map(|word| self.base.offset(word)).chain([self.return_address]);
        let live = live_across(&image.function(self.symbol).body, calls);
        live.into_iter().map(|(index, words)| (index, regs(words).collect())).collect()
    }
}

/// The functions that `instruction` may reach, if it is a call.
fn callees(
    image: &Image,
    reach: &Reach,
    ids: &FxHashMap<SymbolId, RoutineId>,
    instruction: &Instruction,
) -> Option<Vec<RoutineId>> {
    let call = instruction.call()?;
    if let Base::Symbol(callee) = call.target {
        return Some(vec![ids[&image.definition(callee)]]);
    }
    let result = instruction.receiver().map(|receiver| receiver.shape);
    let signature = Signature { result, params: call.args.iter().map(|arg| arg.shape()).collect() };
    let fits = |id: &&SymbolId| reach.addressed.contains(id) && image.function(**id).signature == signature;
    Some(reach.functions.iter().filter(fits).map(|id| ids[id]).collect())
}
