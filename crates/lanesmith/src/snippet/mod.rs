//! Running a few instructions on given register values.

mod register;

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use lanesmith_diag::Diagnostic;
use lanesmith_engine::{self as engine, Evaluator, Options, Tier};
use lanesmith_ir as ir;

pub(crate) use self::register::Register;
use crate::watch::watched;
use crate::{Error, Fault, FaultKind, Result, load};

/// A few statements with no kernel around them, to run on given register values.
///
/// A value is little-endian bytes, as many as [`size`](Self::size) says. A truth value is one byte, 0 or 1. Registers
/// that are given no value start as zero.
///
/// ```
/// let snippet = lanesmith::Snippet::new("sm_90", "VIADDMNMX R0, R1, R2, RZ, !PT")?;
/// let (a, b) = ([5i32, -5].map(i32::to_le_bytes), 2i32.to_le_bytes());
/// let mut results = [[0; 4]; 2];
/// snippet.evaluate(&[("R1", a.as_flattened()), ("R2", &b)], &mut [("R0", results.as_flattened_mut())])?;
/// assert_eq!(results.map(i32::from_le_bytes), [7, 0]);
/// # Ok::<(), lanesmith::Error>(())
/// ```
pub struct Snippet {
    code: Box<dyn ir::Snippet>,
    timeout: Duration,
}

impl Snippet {
    pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

    /// Parses `code` for a target: `pisa`, `sm_53` to `sm_120`, or a GCN device such as `gfx906`.
    ///
    /// # Errors
    /// If the target is unknown, or the code is not valid for it.
    pub fn new(target: &str, code: &str) -> Result<Self> {
        Ok(Self { code: load::snippet(target, code)?, timeout: Self::DEFAULT_TIMEOUT })
    }

    /// Sets how long one wave may run before it is taken to be in an endless loop. The default is five seconds.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The names of the registers that the statements write, in order.
    pub fn written(&self) -> Vec<String> {
        self.code.written().into_iter().map(|written| written.name).collect()
    }

    /// The size of a register's value, in bytes.
    ///
    /// # Errors
    /// If there is no such register.
    pub fn size(&self, register: &str) -> Result<usize> {
        Ok(self.register(register)?.bytes())
    }

    /// Runs the statements over arrays of values, and fills `outputs` with a result for each element.
    ///
    /// Every output holds the same number of values. An input holds that many, or one that serves for all. Elements
    /// fill the lanes of one wave after another; but if an output, or an input with many values, is a register that a
    /// wave has only one of, each element gets a wave to itself.
    ///
    /// # Errors
    /// If a register is unknown, a slice has the wrong length, or the code faults.
    pub fn evaluate(&self, inputs: &[(&str, &[u8])], outputs: &mut [(&str, &mut [u8])]) -> Result<()> {
        let inputs = inputs.iter().map(|&(name, values)| Ok((self.register(name)?, values)));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let outputs = outputs.iter_mut().map(|(name, values)| Ok((self.register(name)?, &mut **values)));
        let mut outputs = outputs.collect::<Result<Vec<_>>>()?;
        let count = outputs.first().map_or(1, |(register, values)| values.len() / register.bytes());
        let varying = inputs.iter().filter(|(register, values)| values.len() != register.bytes());
        let arrays = varying.map(|(register, values)| (register, values.len()));
        let mut step = self.lanes();
        for (register, bytes) in arrays.chain(outputs.iter().map(|(register, values)| (register, values.len()))) {
            if bytes != count * register.bytes() {
                let (name, size) = (&register.name, register.bytes());
                return Err(Error::new(format!("`{name}` has {bytes} bytes, not {count} values of {size} bytes")));
            }
            if register.is_uniform() {
                step = 1;
            }
        }
        self.run_waves(count, step, &inputs, &mut outputs)
    }

    /// Runs `count` elements, `step` to a wave. An input with too few values for that repeats in every wave.
    pub(crate) fn run_waves(
        &self,
        count: usize,
        step: usize,
        inputs: &[(Register, &[u8])],
        outputs: &mut [(Register, &mut [u8])],
    ) -> Result<()> {
        // Optimising pays only if the code runs more than once.
        let options = Options { tier: if count > step { Tier::Auto } else { Tier::Stepper }, ..Options::default() };
        let current = AtomicUsize::new(0);
        let run = |evaluator: &mut Evaluator| -> Result<(), Box<engine::Fault>> {
            let initial = evaluator.initial_registers()?;
            for first in (0..count).step_by(step) {
                current.store(first, Relaxed);
                let part = |register: &Register| first * register.bytes()..count.min(first + step) * register.bytes();
                let mut wave = initial.clone();
                for (register, values) in inputs {
                    register.write(&mut wave, values.get(part(register)).unwrap_or(values));
                }
                evaluator.run(&mut wave)?;
                for (register, values) in outputs.iter_mut() {
                    register.read(&wave, &mut values[part(register)]);
                }
            }
            Ok(())
        };
        let work = || {
            Evaluator::with(&*self.code, &self.code.layout(), &options, run).map_err(|fault| Fault::new(*fault).into())
        };
        let mut last_change = (0, Duration::ZERO);
        let tick = |elapsed| {
            if last_change.0 != current.load(Relaxed) {
                last_change = (current.load(Relaxed), elapsed);
            }
            let message = || format!("the code reached its timeout of {:?}", self.timeout);
            (elapsed - last_change.1 >= self.timeout).then(|| (FaultKind::Timeout, message()))
        };
        watched(&options.control, tick, work)
    }

    pub(crate) fn register(&self, name: &str) -> Result<Register> {
        let unknown =
            || Diagnostic::error(format!("there is no register called `{name}`")).suggest(name, self.written());
        Ok(Register { name: name.to_owned(), binding: self.code.binding(name).ok_or_else(unknown)? })
    }

    pub(crate) fn lanes(&self) -> usize {
        self.code.machine().lanes as usize
    }

    #[cfg(feature = "cli")]
    pub(crate) fn writes(&self) -> Vec<ir::Written> {
        self.code.written()
    }
}

impl fmt::Debug for Snippet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Snippet").field("written", &self.written()).finish_non_exhaustive()
    }
}
