//! How soon code moves up from tier to tier.

use crate::compile::can_compile;
use crate::frame::Shape;
use crate::trace::{Plan, Step};
use crate::{Options, Tier};

/// Compiling a trace takes about as long as interpreting it this many times.
const HOT: u32 = 40;
/// A launch of more waves than this is sure to get that far, so it only waits for what traces assume to settle.
const MANY_WAVES: u64 = 256;
const SETTLED: u32 = 8;
/// A trace with so many runs to go is compiled along with any other. The last of a loop's lags behind the first.
pub const NEARLY_DUE: u32 = SETTLED / 2;
/// A plan of this many steps seldom assumes too much, so it waits only if the habits of its accesses are to be seen.
pub const LONG: usize = 256;
/// Translating code takes about as long as stepping through it this many times.
pub const WARM: u8 = 16;
/// Only a launch of at most this many waves starts by stepping. A larger one is sure to repay the translation, and
/// what traces know of the registers is lost wherever a wave steps.
const FEW_WAVES: u64 = 2 * WARM as u64;

#[derive(Clone, Copy)]
pub struct Pace {
    tier: Tier,
    pub compiles: bool,
    /// How many the launch has.
    waves: u64,
}

impl Pace {
    pub fn new(options: &Options, shape: &Shape) -> Self {
        let waves = shape.grid.into_iter().map(u64::from).fold(shape.waves().into(), u64::saturating_mul);
        let compiles = matches!(options.tier, Tier::Auto | Tier::Compiled) && can_compile(options.level);
        Self { tier: options.tier, compiles, waves }
    }

    pub fn only_steps(self) -> bool {
        self.tier == Tier::Stepper
    }

    pub fn starts_by_stepping(self) -> bool {
        self.tier == Tier::Auto && self.waves <= FEW_WAVES
    }

    /// How often the plan is interpreted before it is compiled, if it ever is.
    pub fn countdown(self, plan: &Plan) -> Option<u32> {
        self.compiles.then(|| match self.tier {
            Tier::Compiled => 0,
            _ if self.waves <= MANY_WAVES => HOT,
            _ if plan.steps.len() >= LONG && !is_watched(plan) => 0,
            _ => SETTLED,
        })
    }

    /// Whether a thread that has nothing else to do may compile the plan before it has run.
    pub fn may_compile_early(self, plan: &Plan) -> bool {
        self.compiles && !is_watched(plan)
    }
}

fn is_watched(plan: &Plan) -> bool {
    plan.steps.iter().any(|step| matches!(step, Step::Memory { site, .. } if site.has_habit()))
}
