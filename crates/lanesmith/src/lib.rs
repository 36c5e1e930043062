//! Assemble, run and debug GPU machine code for AMD, NVIDIA and Intel on any CPU.

#![warn(missing_docs)]

mod assemble;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod error;
mod fault;
mod launch;
mod load;
mod module;
mod nvidia;
mod snippet;
mod watch;

pub use assemble::{Assembler, Binary};
pub use error::{Error, ErrorKind, Message, Result};
pub use fault::{Fault, FaultKind};
#[doc(inline)]
pub use lanesmith_simd as simd;
pub use launch::{Arg, Engine, Launch, Progress, Report};
pub use load::Loader;
#[doc(hidden)]
pub use load::Snapshot;
pub use module::{Kernel, Module, Param, ParamKind};
pub use snippet::Snippet;
