//! Python's buffers, borrowed in place.

#![expect(unsafe_code)]

use std::sync::atomic::AtomicU8;
use std::{ptr, slice};

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// For use while other Python threads run.
pub fn shared(buffer: &PyBuffer<u8>) -> PyResult<&[AtomicU8]> {
    // SAFETY: the exporter keeps these bytes in place for as long as `buffer` lives. They are seen as atomics, since
    // other arguments and other threads may reach them too, and the engine never writes a read-only buffer.
    Ok(unsafe { slice::from_raw_parts(start(buffer)?.cast(), buffer.len_bytes()) })
}

/// For reading while the interpreter's lock is held.
pub fn plain<'a>(_: Python<'a>, buffer: &'a PyBuffer<u8>) -> PyResult<&'a [u8]> {
    // SAFETY: the bytes stay in place as above, and no Python code runs that could change them. As with any NumPy
    // function, the caller must not have native code writing them meanwhile.
    Ok(unsafe { slice::from_raw_parts(start(buffer)?, buffer.len_bytes()) })
}

fn start(buffer: &PyBuffer<u8>) -> PyResult<*const u8> {
    match buffer.len_bytes() {
        0 => Ok(ptr::dangling::<u64>().cast()),
        _ if buffer.is_c_contiguous() => Ok(buffer.buf_ptr().cast()),
        _ => Err(PyValueError::new_err("the array is not contiguous")),
    }
}
