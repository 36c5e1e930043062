//! Where statements come from: files, and the recorded bodies of macros and loops.

mod body;
mod file;
mod frames;
mod map;
mod split;

pub(crate) use body::{Body, Call, Each, Macro, Parameter, Strings};
pub use file::{Includes, Input};
pub(crate) use frames::{Frames, Repeat, Step};
pub(crate) use map::Written;
pub use map::{Site, SourceMap};
