//! Applies a function of elements to one lane or to a wave.

use lanesmith_element::{Level, Policy, Routine};

use crate::layout::{ARGUMENT_WORDS, Arguments, Element};
use crate::{MAX_INPUTS, MAX_OUTPUTS, Op, ROW, Relation, Row, catalog, shortcut};

/// Where a [`Kernel`] finds its words: indexes of rows. An output may be the same rows as an input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Operands {
    pub inputs: [u32; MAX_INPUTS],
    pub outputs: [u32; MAX_OUTPUTS],
    /// How many consecutive rows each word takes: 1 for 32 lanes, 2 for 64.
    pub rows: u32,
}

/// An operation, with its code chosen for a host.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    code: Code,
    settings: Settings,
}

impl Kernel {
    pub fn new(op: Op, level: Level) -> Self {
        let settings = Settings::new(op);
        shortcut::select(&settings, level).map_or_else(|| Self::general(op, level), |code| Self { code, settings })
    }

    /// The kernel that takes no shortcut.
    pub(crate) fn general(op: Op, level: Level) -> Self {
        let settings = Settings::new(op);
        Self { code: catalog::select(&settings, Wave(level)), settings }
    }

    pub fn op(&self) -> Op {
        self.settings.op
    }

    /// Computes every lane.
    ///
    /// # Panics
    /// If a row that the operation uses is outside `rows`.
    #[inline(always)]
    pub fn run(&self, operands: &Operands, rows: &mut [Row]) {
        self.code.call(&self.settings, operands, rows);
    }
}

impl Op {
    /// Computes one lane. Missing inputs count as zero, and unused outputs are zero.
    pub fn eval(&self, inputs: &[u32]) -> [u32; MAX_OUTPUTS] {
        let settings = Settings::new(*self);
        let words = std::array::from_fn(|at| inputs.get(at).copied().unwrap_or(0));
        catalog::select(&settings, Lane(&settings, &words))
    }
}

/// An operation, with the parts that its code reads at run time laid flat.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub op: Op,
    pub policy: Policy,
    pub relation: Relation,
}

impl Settings {
    fn new(op: Op) -> Self {
        let ieee = Policy::default();
        let policy = match op {
            Op::Float(.., policy) | Op::FloatToFloat { policy, .. } => policy,
            Op::FloatCompare { flush, .. } => Policy { flush_inputs: flush, ..ieee },
            Op::IntToFloat { round, .. } => Policy { round, ..ieee },
            Op::FloatToInt { round, flush, .. } => Policy { round, flush_inputs: flush, ..ieee },
            _ => ieee,
        };
        let relation = match op {
            Op::Compare(relation, _) | Op::FloatCompare { relation, .. } => relation,
            _ => Relation(0),
        };
        Self { op, policy, relation }
    }
}

/// The machine code of a kernel.
pub(crate) type Code = Routine<Settings, Operands, [Row]>;

/// Each word of the operands of `N` lanes.
pub(crate) type Inputs<'a, const N: usize> = [&'a [u32; N]; ARGUMENT_WORDS];

/// Does something with the function that the catalog selects. The function must capture nothing.
pub(crate) trait Consumer: Sized {
    type Output;

    /// For a function that can become vector code.
    fn elements<A: Arguments, R: Element>(self, f: impl Fn(&Settings, A) -> R + Copy) -> Self::Output;

    /// For a function of one lane's words, which cannot.
    fn words(self, f: impl Fn(&Settings, &[u32; MAX_INPUTS]) -> [u32; MAX_OUTPUTS] + Copy) -> Self::Output;
}

/// Computes one lane now.
struct Lane<'a>(&'a Settings, &'a [u32; MAX_INPUTS]);

impl Consumer for Lane<'_> {
    type Output = [u32; MAX_OUTPUTS];

    #[inline]
    fn elements<A: Arguments, R: Element>(self, f: impl Fn(&Settings, A) -> R + Copy) -> Self::Output {
        let [a, b, c, d, e, g, ..] = *self.1;
        let [[low], [high]] = map(self.0, &[&[a], &[b], &[c], &[d], &[e], &[g]], f);
        [low, high, 0, 0]
    }

    fn words(self, f: impl Fn(&Settings, &[u32; MAX_INPUTS]) -> [u32; MAX_OUTPUTS] + Copy) -> Self::Output {
        f(self.0, self.1)
    }
}

/// Compiles a loop over a wave.
struct Wave(Level);

impl Consumer for Wave {
    type Output = Code;

    fn elements<A: Arguments, R: Element>(self, f: impl Fn(&Settings, A) -> R + Copy) -> Code {
        compile::<A, R>(
            self.0,
            #[inline(always)]
            move |_, settings, inputs| map(settings, inputs, f),
        )
    }

    fn words(self, f: impl Fn(&Settings, &[u32; MAX_INPUTS]) -> [u32; MAX_OUTPUTS] + Copy) -> Self::Output {
        Level::BASELINE.compile(move |_, settings: &Settings, operands: &Operands, rows: &mut [Row]| {
            let inputs = &operands.inputs[..settings.op.inputs()];
            let outputs = &operands.outputs[..settings.op.outputs()];
            for row in 0..operands.rows as usize {
                for lane in 0..ROW {
                    let mut words = [0; MAX_INPUTS];
                    for (word, &input) in words.iter_mut().zip(inputs) {
                        *word = rows[input as usize + row].0[lane];
                    }
                    for (word, &output) in f(settings, &words).into_iter().zip(outputs) {
                        rows[output as usize + row].0[lane] = word;
                    }
                }
            }
        })
    }
}

/// Compiles a loop over the rows of a wave, for a function that reads the words of `A` and yields those of `R`.
pub(crate) fn compile<A: Arguments, R: Element>(
    level: Level,
    f: impl Fn(Level, &Settings, &Inputs<ROW>) -> [[u32; ROW]; 2] + Copy,
) -> Code {
    level.compile(
        #[inline(always)]
        move |level, settings: &Settings, operands: &Operands, rows: &mut [Row]| {
            for row in 0..operands.rows as usize {
                let mut inputs = [&[0; ROW]; ARGUMENT_WORDS];
                let mut word = 0;
                while word < A::WORDS {
                    inputs[word] = &rows[operands.inputs[word] as usize + row].0;
                    word += 1;
                }
                let [low, high] = f(level, settings, &inputs);
                rows[operands.outputs[0] as usize + row].0 = low;
                if R::WORDS == 2 {
                    rows[operands.outputs[1] as usize + row].0 = high;
                }
            }
        },
    )
}

/// Applies `f` to each element of `N` lanes.
#[inline(always)]
pub(crate) fn map<S: Copy, A: Arguments, R: Element, const N: usize>(
    settings: S,
    inputs: &Inputs<N>,
    f: impl Fn(S, A) -> R,
) -> [[u32; N]; 2] {
    let mut outputs = [[0; N]; 2];
    let mut index = 0;
    // A `for` loop would take several times as long in a build without optimisation.
    while index < N * R::PACKED {
        f(settings, A::read(inputs, index)).write(&mut outputs, index);
        index += 1;
    }
    outputs
}
