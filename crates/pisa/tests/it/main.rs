//! PISA from its text to its results.

mod calls;
mod harness;
mod instructions;
mod integers;
mod modules;
mod reconvergence;
mod undefined;
mod validation;
