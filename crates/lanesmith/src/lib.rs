//! Assemble, run and debug GPU machine code for AMD, NVIDIA and Intel on any CPU.

#![warn(missing_docs)]

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod error;
mod load;
mod module;

pub use error::{Error, ErrorKind, Message, Result};
pub use load::Loader;
pub use module::{Kernel, Module, Param, ParamKind};
