//! Runs a few statements on given registers.

use lanesmith_ir::{Layout, Program, Reg};
use lanesmith_lanes::with_ieee_mode;

use crate::execute::Workshop;
use crate::frame::{Frame, Shape, fixed};
use crate::graph::{Graph, Purpose, RegSet};
use crate::memory::{AddressMap, Variables};
use crate::schedule::{Wave, Worker};
use crate::{Fault, Options};

/// The registers and the mask of one full wave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Registers {
    lanes: usize,
    vectors: Vec<u32>,
    scalars: Vec<u32>,
    pub mask: u64,
}

impl Registers {
    /// A word for each lane of a vector register, or the one word of a scalar register.
    pub fn get(&self, reg: Reg) -> &[u32] {
        match reg {
            Reg::Vector(number) => &self.vectors[number as usize * self.lanes..][..self.lanes],
            Reg::Scalar(number) => &self.scalars[number as usize..][..1],
        }
    }

    pub fn get_mut(&mut self, reg: Reg) -> &mut [u32] {
        match reg {
            Reg::Vector(number) => &mut self.vectors[number as usize * self.lanes..][..self.lanes],
            Reg::Scalar(number) => &mut self.scalars[number as usize..][..1],
        }
    }
}

/// Runs a program as one wave, again and again if need be, with registers in and out.
pub struct Evaluator<'a> {
    worker: Worker<'a, 'a>,
    shape: Shape,
    options: &'a Options,
    registers: Vec<Reg>,
}

impl Evaluator<'_> {
    /// Lends an evaluator to `use_it`. It keeps its translations, and its memory, from one run to the next.
    pub fn with<T>(
        program: &dyn Program,
        layout: &Layout,
        options: &Options,
        use_it: impl FnOnce(&mut Evaluator) -> T,
    ) -> T {
        let machine = program.machine();
        let shape = Shape::new(machine, [machine.lanes, 1, 1], [1; 3]);
        let mut variables = Variables::of(layout);
        let map = AddressMap::new(layout, &mut variables, &[], true);
        with_ieee_mode(|| {
            let (mut shared, workshop) = (Vec::new(), Workshop::default());
            let worker = Worker::new(
                Graph::new(program, shape, &map, Purpose::Evaluation),
                &mut shared,
                options,
                &workshop,
                None,
            );
            use_it(&mut Evaluator { worker, shape, options, registers: RegSet::full(&shape).iter().collect() })
        })
    }

    /// The registers as the program's prologue leaves them, or zero, and a full mask. Change them, then [`run`](Self::run).
    ///
    /// # Errors
    /// If the prologue has a fault.
    pub fn initial_registers(&mut self) -> Result<Registers, Box<Fault>> {
        let (machine, lanes) = (self.shape.machine, self.shape.lanes() as usize);
        let vectors = vec![0; machine.vector_registers as usize * lanes];
        let mut registers = Registers { lanes, vectors, scalars: vec![0; machine.scalar_registers as usize], mask: 0 };
        let wave = self.worker.start_lone_wave(true)?;
        store(wave, &self.shape, &self.registers, &mut registers);
        Ok(registers)
    }

    /// Runs the program from after its prologue, and leaves its results in `registers`. The mask that it is given
    /// counts only where the mask is data.
    ///
    /// # Errors
    /// The program's fault.
    pub fn run(&mut self, registers: &mut Registers) -> Result<(), Box<Fault>> {
        let wave = self.worker.start_lone_wave(false)?;
        for &reg in &self.registers {
            words(&mut wave.frame, &self.shape, reg).copy_from_slice(registers.get(reg));
        }
        if !self.shape.diverges_by_lane() {
            wave.set_mask(registers.mask & self.shape.full_mask());
        }
        let wave = self.worker.finish_lone_wave(&|| self.options.control.is_stopped())?;
        store(wave, &self.shape, &self.registers, registers);
        Ok(())
    }
}

fn words<'f>(frame: &'f mut Frame, shape: &Shape, reg: Reg) -> &'f mut [u32] {
    match reg {
        Reg::Vector(_) => frame.vector_mut(shape.home(reg)),
        Reg::Scalar(_) => &mut frame.scalars[shape.home(reg) as usize..][..1],
    }
}

fn store(wave: &mut Wave, shape: &Shape, all: &[Reg], registers: &mut Registers) {
    all.iter().for_each(|&reg| registers.get_mut(reg).copy_from_slice(words(&mut wave.frame, shape, reg)));
    registers.mask = wave.frame.scalar_pair(fixed::MASK);
}
