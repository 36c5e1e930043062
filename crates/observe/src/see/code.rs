//! What is worked out once about each instruction that runs.

use lanesmith_engine::{Event, WaveView};
use lanesmith_ir::{Description, Flow, Inst, Instruction, Note, Reg};
use lanesmith_values::Format;

use super::register::{Register, fitted};

/// A `T` for each instruction that a launch has come to.
pub struct Catalog<T> {
    by_id: Vec<Option<usize>>,
    pub entries: Vec<T>,
}

impl<T> Default for Catalog<T> {
    fn default() -> Self {
        Self { by_id: Vec::new(), entries: Vec::new() }
    }
}

impl<T> Catalog<T> {
    /// The place in `entries` of the wave's instruction.
    #[inline]
    pub fn index(&mut self, wave: &WaveView, make: impl FnOnce() -> T) -> usize {
        let id = wave.instruction_id();
        if self.by_id.len() <= id {
            self.by_id.resize(id + 1, None);
        }
        *self.by_id[id].get_or_insert_with(|| {
            self.entries.push(make());
            self.entries.len() - 1
        })
    }

    /// Call it after each instruction. Once code that lies in a buffer is flushed, an id may stand for something else.
    #[inline]
    pub fn ran(&mut self, wave: &WaveView) {
        if wave.instruction().flow == Flow::FlushCode {
            self.by_id.clear();
        }
    }
}

/// A register that an instruction writes.
#[derive(Clone)]
pub struct Output {
    pub register: Register,
    pub format: Option<Format>,
    /// The steps that write it. The mask has none.
    steps: Vec<usize>,
}

impl Output {
    /// The lanes that were written; or, for a uniform register, any lanes if it was.
    pub fn lanes(&self, event: &Event) -> u64 {
        let lanes = |&step: &usize| match event.wave.instruction().steps[step] {
            Inst::WriteEvery(..) => super::lanes::first(event.wave.machine().lanes),
            _ if self.register.is_uniform() => event.for_wave(step).into(),
            _ => event.lanes(step),
        };
        let of_mask = self.register.is_mask() && super::lanes::takes_flow(event);
        self.steps.iter().map(lanes).fold(of_mask.into(), |all, lanes| all | lanes)
    }
}

/// The registers that the wave's instruction always writes: those that it names, and then any others.
pub fn outputs(wave: &WaveView) -> Vec<Output> {
    let (at, instruction) = (wave.location(), wave.instruction());
    let target = |step: &Inst| match *step {
        Inst::Write(reg, value) | Inst::WriteEvery(reg, value) => Some((reg, value)),
        _ => None,
    };
    let writes = || instruction.steps.iter().enumerate().filter_map(|(index, step)| Some((index, target(step)?)));
    let named = wave.program().written_at(at, wave.code()).into_iter();
    let named = named.filter_map(|written| Some((Register::named(&written.name, at, wave)?, written.shown_as)));
    let others =
        writes().filter_map(|(_, (reg, value))| Some((Register::around(reg, wave)?, instruction.type_of(value))));
    let (mut outputs, mut claimed) = (Vec::new(), Vec::new());
    for (register, shown_as) in named.chain(others) {
        let is_its = |&(step, (reg, _)): &_| !claimed.contains(&step) && register.parts().any(|part| part == reg);
        let steps: Vec<usize> = writes().filter(is_its).map(|(step, _)| step).collect();
        if !steps.is_empty() || register.is_mask() {
            claimed.extend(&steps);
            let format = shown_as.and_then(Format::of).and_then(|format| fitted(format, register.bytes()));
            outputs.push(Output { register, format, steps });
        }
    }
    outputs
}

/// The registers that the instruction chose by an index, and wrote.
pub fn indexed_outputs<'e>(event: &'e Event) -> impl Iterator<Item = Output> + 'e {
    event.wave.instruction().steps.iter().enumerate().filter_map(|(step, inst)| {
        let &Inst::WriteIndexed(range, index, _) = inst else { return None };
        let index = event.words(index)[event.lanes(step).trailing_zeros() as usize % 64];
        let register = Register::around((index < range.count).then(|| range.first.offset(index))?, &event.wave)?;
        Some(Output { register, format: None, steps: vec![step] })
    })
}

/// The registers that an instruction reads or writes, apart from those that it chooses by an index.
pub fn registers_used(instruction: &Instruction) -> impl Iterator<Item = Reg> {
    instruction.steps.iter().filter_map(|step| match *step {
        Inst::Read(reg) | Inst::ReadEvery(reg) | Inst::Write(reg, _) | Inst::WriteEvery(reg, _) => Some(reg),
        _ => None,
    })
}

/// Whether hardware may give other bits.
pub fn is_approximate(instruction: &Instruction) -> bool {
    instruction.steps.iter().any(|step| match step {
        Inst::Op(op, _) => op.is_approximate(),
        step => *step == Inst::Note(Note::Approximate),
    })
}

/// The first word of an instruction, after any predicate.
pub fn mnemonic(instruction: &Description) -> &str {
    let mut words = instruction.text.split([' ', ';']);
    words.find(|word| word.starts_with(char::is_alphabetic)).unwrap_or("?")
}
