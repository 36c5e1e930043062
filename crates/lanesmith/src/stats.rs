//! Counts of what a launch did, by instruction and by line.
//!
//! ```
//! use lanesmith::{Launch, Module};
//!
//! let source = ".target sm_90
//!     .kernel column
//!     .shared 4096
//!     S2R R0, SR_TID.X ;
//!     IMAD.SHL.U32 R1, R0, 128, RZ ;
//!     STS [R1], R0 ;
//!     EXIT ;";
//! let launch = Launch::new([1, 1, 1], [32, 1, 1]).stats(true);
//! let report = Module::from_bytes(source)?.only_kernel()?.launch(&launch, [])?;
//!
//! let worst = report.stats().unwrap().lines.iter().max_by_key(|line| line.counts.bank_conflicts).unwrap();
//! assert_eq!((worst.line, worst.counts.bank_conflicts), (Some(6), 31));
//! # Ok::<(), lanesmith::Error>(())
//! ```

#[doc(inline)]
pub use lanesmith_observe::see::stats::{Counts, Line, Mnemonic, Stats};
