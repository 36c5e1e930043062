//! A record of each instruction that a launch runs, with the values that it wrote.
//!
//! ```
//! use lanesmith::trace::Filter;
//! use lanesmith::{Launch, Module};
//!
//! let source = ".target sm_90
//!     .kernel twice
//!     MOV R6, 0x40803a00 ;
//!     HADD2 R7, R6, R6 ;
//!     EXIT ;";
//! let launch = Launch::new([1, 1, 1], [32, 1, 1]).trace(Filter::new().lines(None, 4..=4).lanes(0..=0));
//! let report = Module::from_bytes(source)?.only_kernel()?.launch(&launch, [])?;
//!
//! let step = &report.trace().unwrap().steps[0];
//! assert_eq!(step.written("R7").unwrap().value(0), Some(&0x44803e00u32.to_le_bytes()[..]));
//! assert!(step.to_string().ends_with("R7 = 0x44803e00  f16x2(1.5, 4.5)"));
//! # Ok::<(), lanesmith::Error>(())
//! ```

#[doc(inline)]
pub use lanesmith_observe::see::trace::{Access, AccessKind, Filter, Step, Trace, Write};
