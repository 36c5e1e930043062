//! Assemble, run and debug GPU machine code for AMD, NVIDIA and Intel on any CPU, bit for bit.
//!
//! Load a [`Module`], pick a [`Kernel`], and launch it on your own slices:
//!
//! ```
//! use lanesmith::{Arg, Launch, Module};
//!
//! let module = Module::from_bytes(
//!     ".version 0.1;
//!      .target 100;
//!      .kernel @scale(.param[8] .addrspace(global) %data, .param[4] %factor) {
//!          .reg .64b %base, %offset;
//!          .reg .32b %x, %k;
//!          ld.param.64b %base, [%data];
//!          ld.param.32b %k, [%factor];
//!          umul.full.32b %offset, %localid.x, 4;
//!          ld.global.32b %x, [%base + %offset];
//!          fmul.f %x, %x, %k;
//!          st.global.32b [%base + %offset], %x;
//!          return;
//!      }",
//! )?;
//! let scale = module.kernel("scale")?;
//!
//! let mut data = [1.0f32, 2.0, 3.0];
//! scale.launch(&Launch::new([1, 1, 1], [3, 1, 1]), [Arg::array_mut(&mut data), Arg::value(0.5f32)])?;
//! assert_eq!(data, [0.5, 1.0, 1.5]);
//!
//! // One work-item too many is a fault, which says where.
//! let args = [Arg::array_mut(&mut data), Arg::value(0.5f32)];
//! let error = scale.launch(&Launch::new([1, 1, 1], [4, 1, 1]), args).unwrap_err();
//! let fault = error.fault().unwrap();
//! assert_eq!((fault.kind(), fault.line(), fault.lane()), (lanesmith::FaultKind::OutOfBounds, Some(9), 3));
//! # Ok::<(), lanesmith::Error>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | load GCN, SASS or PISA, from source, a listing or a binary | [`Module`], [`Loader`] |
//! | launch a kernel | [`Kernel`], [`Launch`], [`Arg`] |
//! | run a few instructions on given registers | [`Snippet`] |
//! | assemble GCN | [`Assembler`] |
//! | disassemble a binary | [`Disassembler`] |
//! | find out what went wrong | [`Error`], [`Message`], [`Fault`] |
//! | look for races, unwritten values, missing waits and NaNs | [`Launch::check`], [`Finding`] |
//! | see each instruction's results, or count what ran | [`trace`], [`stats`] |
//! | compute what a GPU's packed instructions give, on the host | [`simd`], which is also the crate `lanesmith-simd` |
//!
//! # Features
//!
//! `cli`, on by default, builds the `lanesmith` command. The library does not need it.

#![warn(missing_docs)]

mod assemble;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod disassemble;
mod error;
mod fault;
mod finding;
mod launch;
mod load;
mod module;
mod nvidia;
mod snippet;
pub mod stats;
pub mod trace;
mod watch;

pub use assemble::{Assembler, Binary};
pub use disassemble::Disassembler;
pub use error::{Error, ErrorKind, Message, Result};
pub use fault::{Fault, FaultKind};
pub use finding::{Check, Finding, FindingKind, Side, Silence};
#[doc(inline)]
pub use lanesmith_simd as simd;
pub use launch::{Arg, Engine, Launch, Progress, Report};
pub use load::Loader;
#[doc(hidden)]
pub use load::Snapshot;
pub use module::{Kernel, Module, Param, ParamKind};
#[doc(hidden)]
pub use nvidia::search_import_path;
pub use snippet::Snippet;
