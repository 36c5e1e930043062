//! Seeing what a kernel does: traces, statistics and the debugger.

mod code;
pub mod debug;
mod lanes;
mod listing;
mod memory;
mod place;
mod register;
pub mod stats;
pub mod trace;

pub use listing::{Key, Listing, Row};
pub use memory::Argument;
pub use place::CodePlace;

/// "1 lane", "2 lanes".
fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", with_commas(count), if count == 1 { "" } else { "s" })
}

fn with_commas(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", with_commas(count / 1000), count % 1000) }
}
