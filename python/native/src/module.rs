//! Loading and launching.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use lanesmith::cli::json;
use lanesmith::{Launch, Loader, Snapshot};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::argument::{self, Argument};
use crate::trace::Choices;
use crate::{raise, texts};

/// A file to read, or the name and the contents of something in memory.
#[derive(FromPyObject)]
enum Input {
    Memory(String, Vec<u8>),
    File(PathBuf),
}

/// `lanesmith._module.Recipe`.
#[derive(FromPyObject)]
struct Recipe {
    inputs: Vec<Input>,
    target: Option<String>,
    defines: Vec<String>,
    include_dirs: Vec<PathBuf>,
}

#[pyclass(frozen)]
pub struct Module(lanesmith::Module, Snapshot);

#[pymethods]
impl Module {
    /// `snapshot` stands in for the files and the tools that an earlier load of `recipe` used.
    #[new]
    fn new(py: Python, recipe: Recipe, snapshot: BTreeMap<String, Vec<u8>>) -> PyResult<Self> {
        let mut loader = recipe.inputs.into_iter().fold(Loader::new(), |loader, input| match input {
            Input::Memory(name, bytes) => loader.bytes(name, bytes),
            Input::File(path) => loader.file(path),
        });
        loader = recipe.target.into_iter().fold(loader, Loader::target);
        loader = recipe.defines.iter().fold(loader, |loader, definition| loader.define(definition));
        loader = recipe.include_dirs.into_iter().fold(loader, Loader::include_dir);
        let snapshot = Snapshot::new(snapshot);
        Ok(Self(py.detach(|| loader.snapshot(snapshot.clone()).load()).map_err(raise)?, snapshot))
    }

    fn snapshot(&self) -> BTreeMap<String, Vec<u8>> {
        self.1.entries()
    }

    fn target(&self) -> String {
        self.0.target()
    }

    fn warnings(&self) -> Vec<String> {
        texts(self.0.warnings())
    }

    fn names(&self) -> Vec<String> {
        self.0.kernels().map(|kernel| kernel.name().to_owned()).collect()
    }

    fn kernel(&self, name: &str) -> PyResult<Kernel> {
        self.0.kernel(name).map(Kernel).map_err(raise)
    }
}

/// The sizes and the options of a launch, as a dictionary.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    grid: [u32; 3],
    block: [u32; 3],
    shared_mem: u32,
    engine: String,
    threads: Option<NonZeroUsize>,
    timeout: Option<f64>,
    stack: Option<u32>,
    max_work_items: Option<u64>,
    check: Vec<String>,
    silence: Vec<String>,
    allow_findings: bool,
    trace: Option<Choices>,
    stats: bool,
}

impl Settings {
    fn launch(&self) -> PyResult<Launch> {
        let engine = self.engine.parse().map_err(raise)?;
        let mut launch = Launch::new(self.grid, self.block).shared_bytes(self.shared_mem).engine(engine);
        launch = self.threads.into_iter().fold(launch, Launch::threads);
        launch = self.timeout.map(seconds).transpose()?.into_iter().fold(launch, Launch::timeout);
        launch = self.stack.into_iter().fold(launch, Launch::stack_bytes);
        launch = self.max_work_items.into_iter().fold(launch, Launch::max_work_items);
        launch =
            self.check.iter().try_fold(launch, |it, name| name.parse().map(|name| it.check(name))).map_err(raise)?;
        launch = self.silence.iter().try_fold(launch, |it, at| at.parse().map(|at| it.silence(at))).map_err(raise)?;
        launch = self.trace.iter().map(Choices::filter).fold(launch, Launch::trace);
        Ok(launch.allow_findings(self.allow_findings).stats(self.stats))
    }
}

pub fn seconds(seconds: f64) -> PyResult<Duration> {
    Duration::try_from_secs_f64(seconds).map_err(|cause| PyValueError::new_err(format!("bad timeout: {cause}")))
}

#[pyclass(frozen)]
pub struct Kernel(lanesmith::Kernel);

#[pymethods]
impl Kernel {
    fn signature(&self) -> String {
        self.0.to_string()
    }

    fn json(&self) -> String {
        json::kernel(&self.0).to_string()
    }

    /// Runs without the interpreter's lock, taking it now and then to handle signals. Gives a report and warnings.
    fn launch(&self, py: Python, settings: Settings, args: Vec<Option<Argument>>) -> PyResult<(String, Vec<String>)> {
        let launch = settings.launch()?;
        let args = args.iter().map(argument::borrow).collect::<PyResult<Vec<_>>>()?;
        let mut signals = Ok(());
        let watcher = |_| {
            signals = Python::attach(|py| py.check_signals());
            if signals.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let outcome = py.detach(|| self.0.launch_watched(&launch, args, watcher));
        if let (Err(signal), Err(error)) = (&signals, &outcome) {
            signal.add_note(py, error.to_string())?;
        }
        signals?;
        let report = outcome.map_err(raise)?;
        Ok((json::report(&report).to_string(), texts(report.warnings())))
    }
}
