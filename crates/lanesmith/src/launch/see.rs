//! The trace and the statistics that a launch can be asked for.

use std::sync::Arc;

use lanesmith_observe::see::Argument;
use lanesmith_observe::see::stats::{Counter, Stats};
use lanesmith_observe::see::trace::{Keeper, Trace, Tracer};

use super::{Arg, Given, Launch, Observers};
use crate::{Kernel, Param};

/// What a launch kept, whether it finished or not.
#[derive(Clone, Debug, Default)]
pub(crate) struct Seen {
    pub trace: Option<Arc<Trace>>,
    pub stats: Option<Arc<Stats>>,
}

pub(super) struct Recorders {
    tracer: Option<Tracer<Keeper>>,
    counter: Option<Counter>,
}

impl Recorders {
    pub fn new(kernel: &Kernel, launch: &Launch, args: &[Arg]) -> Self {
        let tracer = |filter| Tracer::new(Clone::clone(filter), kernel.arguments(args), Keeper::new(filter));
        Self { tracer: launch.trace.as_ref().map(tracer), counter: launch.stats.then(Counter::default) }
    }

    pub fn observers(&mut self) -> Observers<'_> {
        self.tracer.iter_mut().map(|it| it as _).chain(self.counter.iter_mut().map(|it| it as _)).collect()
    }

    pub fn finish(self) -> Seen {
        Seen {
            trace: self.tracer.map(|tracer| tracer.sink.trace.into()),
            stats: self.counter.map(|counter| counter.stats().into()),
        }
    }
}

impl Kernel {
    /// The names by which traces and the debugger know the arguments, and the types of the arrays among them.
    pub(crate) fn arguments(&self, args: &[Arg]) -> Vec<Argument> {
        let params = self.params().unwrap_or_default();
        let argument = |(index, arg): (usize, &Arg)| {
            let param = params.get(index);
            let given = if let Given::Array(_, scalar) = arg.given { scalar } else { None };
            Argument {
                name: param.and_then(Param::name).map_or_else(|| format!("arg{}", index + 1), str::to_owned),
                scalar: given.or_else(|| param?.scalar()),
            }
        };
        args.iter().enumerate().map(argument).collect()
    }
}
