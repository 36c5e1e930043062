//! `lanesmith._native`: the library, as plainly as Python can call it.
//!
//! What Python users see is written in Python, on top of this. Records cross as the JSON that the command prints, so
//! their fields are defined once.

mod argument;
mod assembly;
mod memory;
mod module;
mod simd;
mod snippet;
mod trace;

use std::io;

use lanesmith::cli::json;
use lanesmith::{ErrorKind, Message};
use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::assembly::{assemble, disassemble};
    #[pymodule_export]
    use crate::module::{Kernel, Module};
    #[pymodule_export]
    use crate::simd::simd;
    #[pymodule_export]
    use crate::snippet::Snippet;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command, and gives its exit status.
    #[pyfunction]
    fn main(py: Python, args: Vec<OsString>) -> u8 {
        py.detach(|| lanesmith::cli::main(args))
    }
}

fn texts(messages: &[Message]) -> Vec<String> {
    messages.iter().map(Message::to_string).collect()
}

/// Turns an error into the Python exception for it.
fn raise(error: lanesmith::Error) -> PyErr {
    if let (ErrorKind::Io(kind), [message]) = (error.kind(), error.messages()) {
        return io::Error::new(kind, message.text()).into();
    }
    Python::attach(|py| {
        let arguments = (error.to_string(), json::error(&error).to_string());
        let made = py.import("lanesmith._errors").and_then(|errors| errors.call_method1("from_json", arguments));
        made.map_or_else(|failure| failure, PyErr::from_value)
    })
}
