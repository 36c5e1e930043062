mod harness;
mod memory;
mod random;
mod scheduling;
mod tiers;
mod walks;
