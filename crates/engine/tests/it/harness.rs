//! Runs programs that are written straight in the IR.

use lanesmith_engine::{Buffer, Fault, Level, Observer, Options, Tier, run, run_observed};
use lanesmith_ir::*;

pub const VECTORS: u32 = 40;
pub const SCALARS: u32 = 12;
pub const SHARED_BYTES: u32 = 4096;
pub const PRIVATE_BYTES: u32 = 64;

/// Where a [`Setup`] puts things.
pub const INPUT: u64 = 1 << 32;
pub const OUTPUT: u64 = 2 << 32;
pub const SHARED_WINDOW: u64 = 8 << 32;
pub const PRIVATE_WINDOW: u64 = 9 << 32;
pub const SCRATCH_WINDOW: u64 = 10 << 32;

/// The instruction at each address, from 0 up.
pub type Code<'a> = &'a (dyn Fn(u64, &Builder) + Send + Sync);

pub struct Listing<'a>(Machine, Code<'a>);

impl Program for Listing<'_> {
    fn machine(&self) -> Machine {
        self.0
    }

    fn prologue(&self, _: &Builder) -> Location {
        0.into()
    }

    fn lift(&self, at: Location, _: &dyn CodeReader, b: &Builder) -> Result<Location, String> {
        self.1(at.address, b);
        Ok((at.address + 1).into())
    }

    fn describe(&self, at: Location, _: &dyn CodeReader) -> Description {
        Description { text: format!("instruction {}", at.address), ..Description::default() }
    }

    fn register_name(&self, _: Reg) -> Option<String> {
        None
    }
}

/// Before it, code is stepped through just as it was lifted.
struct Onlooker;

impl Observer for Onlooker {}

/// A launch with a read-only buffer at `INPUT` and a writable one at `OUTPUT`.
#[derive(Clone, Debug)]
pub struct Setup {
    pub lanes: u32,
    pub divergence: Divergence,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub input: Vec<u32>,
    pub output_words: usize,
    pub shared_bytes: u32,
}

impl Setup {
    /// One work-group of 32-lane waves that diverge by lane, with a word of output for each work-item.
    pub fn group_of(items: u32) -> Self {
        let (grid, block) = ([1; 3], [items, 1, 1]);
        Self {
            lanes: 32,
            divergence: Divergence::Lanes,
            grid,
            block,
            input: vec![],
            output_words: items as usize,
            shared_bytes: SHARED_BYTES,
        }
    }

    pub fn run(&self, options: &Options, code: Code) -> Result<Vec<u32>, Box<Fault>> {
        self.run_program(options, self.listing(code))
    }

    pub fn listing<'c>(&self, code: Code<'c>) -> Listing<'c> {
        let Self { lanes, divergence, .. } = *self;
        Listing(
            Machine { lanes, divergence, vector_registers: VECTORS, scalar_registers: SCALARS, lockstep: true },
            code,
        )
    }

    pub fn run_program(&self, options: &Options, program: impl Program) -> Result<Vec<u32>, Box<Fault>> {
        self.run_on(bytemuck::cast_slice(&self.input), None, options, program)
    }

    pub fn run_on(
        &self,
        input: &[u8],
        observer: Option<&mut dyn Observer>,
        options: &Options,
        program: impl Program,
    ) -> Result<Vec<u32>, Box<Fault>> {
        let mut output = vec![0u32; self.output_words];
        let mut layout = Layout::default();
        layout.buffers = vec![BufferSlot { argument: 0, address: INPUT }, BufferSlot { argument: 1, address: OUTPUT }];
        (layout.shared_bytes, layout.private_bytes) = (self.shared_bytes, PRIVATE_BYTES);
        layout.shared_window = Some(SHARED_WINDOW);
        layout.private_window = Some(PRIVATE_WINDOW);
        layout.scratch_window = Some(SCRATCH_WINDOW);
        let Self { grid, block, .. } = *self;
        let args = [input.len(), 4 * output.len()].map(|bytes| Arg::Buffer(bytes as u64)).to_vec();
        let launch = Launch { grid, block, dynamic_shared_bytes: 0, stack_bytes: 0, args };
        let buffers = [Buffer::read_only(input), Buffer::writable(bytemuck::cast_slice_mut(&mut output))];
        let prepared = Prepared { program: Box::new(program), layout };
        match observer {
            Some(observer) => run_observed(&prepared, &launch, &buffers, options, observer)?,
            None => run(&prepared, &launch, &buffers, options)?,
        }
        Ok(output)
    }

    /// Runs on every tier at every level, and gives the result on which they must all agree.
    pub fn agreed(&self, name: &str, code: Code) -> Result<Vec<u32>, Box<Fault>> {
        let reference = self.run_on(
            bytemuck::cast_slice(&self.input),
            Some(&mut Onlooker),
            &Options { level: Level::BASELINE, ..Options::default() },
            self.listing(code),
        );
        for options in every_way() {
            let (result, way) = (self.run(&options, code), (options.tier, options.level.name()));
            if let (Ok(got), Ok(expected)) = (&result, &reference) {
                let wrong = (0..got.len()).find(|&at| got[at] != expected[at]);
                assert_eq!(
                    wrong.map(|at| format!("word {at}: {:#x}, not {:#x}", got[at], expected[at])),
                    None,
                    "{name} on {way:?}"
                );
            }
            assert_eq!(result.err(), reference.clone().err(), "{name} on {way:?}");
        }
        reference
    }

    /// As `agreed`, and on several threads too. The code must have no fault, and no race between work-groups.
    pub fn agreed_on_threads(&self, name: &str, code: Code) -> Vec<u32> {
        let expected = self.agreed(name, code).unwrap();
        for tier in [Tier::Auto, Tier::Interpreter, Tier::Compiled] {
            let options = Options { tier, threads: 3.try_into().unwrap(), ..Options::default() };
            assert!(self.run(&options, code).unwrap() == expected, "{name} on three threads and {tier:?}");
        }
        expected
    }
}

/// Each way of running code that differs from an observed stepper on the baseline.
pub fn every_way() -> impl Iterator<Item = Options> {
    let ways = Level::available().flat_map(|level| [(Tier::Interpreter, level), (Tier::Compiled, level)]);
    let distinct = ways.filter(|(tier, level)| *tier == Tier::Interpreter || level.has_avx2());
    distinct
        .map(|(tier, level)| Options { tier, level, ..Options::default() })
        .chain([Options::default(), Options { tier: Tier::Stepper, ..Options::default() }])
}

pub fn v(number: u32) -> Reg {
    Reg::Vector(number)
}

pub fn item(b: &Builder) -> Value {
    b.builtin(Builtin::LocalId(0))
}

pub fn word(space: Space) -> Access {
    Access::new(space, 4, 4)
}

/// The address of a word of a buffer.
pub fn element(b: &Builder, buffer: u64, index: impl Into<Value>) -> Wide {
    b.add_wide(buffer, b.mul_full(index, 4, false))
}

/// Stores the work-item's result, and exits.
pub fn finish(b: &Builder, result: Value) {
    b.store(word(Space::Global), element(b, OUTPUT, item(b)), &[result]);
    b.flow(Flow::Exit);
}
