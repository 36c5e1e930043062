mod harness;
mod memory;
mod ramps;
mod random;
mod rounds;
mod scheduling;
mod tiers;
mod walks;
