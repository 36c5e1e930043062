//! A launch's arguments, with arrays borrowed in place from Python.

use lanesmith::Arg;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::memory;

/// What `lanesmith._arguments.convert` makes. A string is the name of the number type, if there is one.
#[derive(FromPyObject)]
pub enum Argument {
    Value(PyBackedBytes, String),
    Array(PyBuffer<u8>, String),
    Local(u32),
}

/// `None` is a null pointer.
pub fn borrow(argument: &Option<Argument>) -> PyResult<Arg<'_>> {
    Ok(match argument {
        Some(Argument::Value(bytes, type_name)) => Arg::value_bytes(bytes).holding(type_name),
        Some(Argument::Array(buffer, type_name)) => {
            Arg::array_shared(memory::shared(buffer)?, !buffer.readonly()).holding(type_name)
        }
        Some(Argument::Local(bytes)) => Arg::local(*bytes),
        None => Arg::null(),
    })
}
