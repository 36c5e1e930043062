//! Assemble, run and debug GPU machine code for AMD, NVIDIA and Intel on any CPU.

#![warn(missing_docs)]

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod error;

pub use error::{Error, Result};
