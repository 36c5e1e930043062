//! The command and the library, from outside.

mod asm;
mod checks;
mod debug;
mod dis;
mod eval;
mod harness;
mod library;
#[cfg(unix)]
mod manual;
#[cfg(unix)]
mod nvidia;
mod run;
mod shell;
mod simd;
mod stats;
mod trace;
