//! The SIMD library, over arrays.

use bytemuck::{Pod, cast};
use lanesmith_simd::{Bfloat2, Dot, FloatPair, Half2, Integer, Modifiers, Signed, slice};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::memory;

/// `None` if the function does not exist for the type.
type Outcome = Option<Result<(), slice::LengthMismatch>>;

/// Applies the function called `name` to arrays of the NumPy type called `dtype`. Halves come in whole pairs, and
/// a dot product names both its types.
#[pyfunction]
pub fn simd<'py>(
    py: Python<'py>,
    name: &str,
    dtype: &str,
    inputs: Vec<PyBuffer<u8>>,
    modifiers: Vec<String>,
) -> PyResult<Bound<'py, PyByteArray>> {
    let inputs = inputs.iter().map(|input| memory::plain(py, input)).collect::<PyResult<Vec<_>>>()?;
    let modifiers = modifiers.iter().try_fold(Modifiers::NONE, |all, name| Ok::<_, PyErr>(all | modifier(name)?))?;
    PyByteArray::new_with(py, inputs.first().map_or(0, |input| input.len()), |out| {
        let outcome = match dtype {
            "int8" => typed::<i8>(&inputs, out, |inputs, out| signed(name, inputs, out)),
            "int16" => typed::<i16>(&inputs, out, |inputs, out| signed(name, inputs, out)),
            "int32" => typed::<i32>(&inputs, out, |inputs, out| signed(name, inputs, out)),
            "int64" => typed::<i64>(&inputs, out, |inputs, out| signed(name, inputs, out)),
            "uint8" => typed::<u8>(&inputs, out, |inputs, out| integer(name, inputs, out)),
            "uint16" => typed::<u16>(&inputs, out, |inputs, out| integer(name, inputs, out)),
            "uint32" => typed::<u32>(&inputs, out, |inputs, out| integer(name, inputs, out)),
            "uint64" => typed::<u64>(&inputs, out, |inputs, out| integer(name, inputs, out)),
            "float16" => typed::<Half2>(&inputs, out, |inputs, out| halves(name, modifiers, inputs, out)),
            "bfloat16" => typed::<Bfloat2>(&inputs, out, |inputs, out| halves(name, modifiers, inputs, out)),
            "int8 int8" => dots::<i8, i8>(name, &inputs, out),
            "int8 uint8" => dots::<i8, u8>(name, &inputs, out),
            "uint8 int8" => dots::<u8, i8>(name, &inputs, out),
            "uint8 uint8" => dots::<u8, u8>(name, &inputs, out),
            _ => None,
        };
        let outcome = outcome.ok_or_else(|| PyTypeError::new_err(format!("{name} does not take arrays of {dtype}")))?;
        outcome.map_err(|mismatch| PyValueError::new_err(mismatch.to_string()))
    })
}

fn modifier(name: &str) -> PyResult<Modifiers> {
    match name {
        "ftz" => Ok(Modifiers::FTZ),
        "fmz" => Ok(Modifiers::FMZ),
        "sat" => Ok(Modifiers::SAT),
        "relu" => Ok(Modifiers::RELU),
        _ => Err(PyValueError::new_err(format!("there is no modifier called {name}"))),
    }
}

fn typed<T: Pod>(inputs: &[&[u8]], out: &mut [u8], apply: impl FnOnce(&[&[T]], &mut [T]) -> Outcome) -> Outcome {
    let inputs: Vec<_> = inputs.iter().map(|input| bytemuck::try_cast_slice(input).ok()).collect::<Option<_>>()?;
    apply(&inputs, bytemuck::try_cast_slice_mut(out).ok()?)
}

fn integer<T: Integer>(name: &str, inputs: &[&[T]], out: &mut [T]) -> Outcome {
    Some(match (name, inputs) {
        ("add_sat", [a, b]) => slice::add_sat(a, b, out),
        ("sub_sat", [a, b]) => slice::sub_sat(a, b, out),
        ("add_min", [a, b, c]) => slice::add_min(a, b, c, out),
        ("add_max", [a, b, c]) => slice::add_max(a, b, c, out),
        ("min3", [a, b, c]) => slice::min3(a, b, c, out),
        ("max3", [a, b, c]) => slice::max3(a, b, c, out),
        _ => return None,
    })
}

fn signed<T: Signed>(name: &str, inputs: &[&[T]], out: &mut [T]) -> Outcome {
    Some(match (name, inputs) {
        ("min_relu", [a, b]) => slice::min_relu(a, b, out),
        ("max_relu", [a, b]) => slice::max_relu(a, b, out),
        ("add_min_relu", [a, b, c]) => slice::add_min_relu(a, b, c, out),
        ("add_max_relu", [a, b, c]) => slice::add_max_relu(a, b, c, out),
        _ => return integer(name, inputs, out),
    })
}

fn dots<A: Dot<B>, B: Integer>(name: &str, inputs: &[&[u8]], out: &mut [u8]) -> Outcome {
    let dot = match name {
        "dp4a" => lanesmith_simd::dp4a::<A, B>,
        "dp4a_sat" => lanesmith_simd::dp4a_sat::<A, B>,
        _ => return None,
    };
    typed::<u32>(inputs, out, |inputs, out| {
        let [a, b, sums] = inputs else { return None };
        for (((out, &a), &b), &sum) in out.iter_mut().zip(*a).zip(*b).zip(*sums) {
            *out = cast(dot(cast(a), cast(b), cast(sum)));
        }
        Some(Ok(()))
    })
}

fn halves<P: FloatPair>(name: &str, modifiers: Modifiers, inputs: &[&[P]], out: &mut [P]) -> Outcome {
    Some(match (name, inputs) {
        ("hadd2", [a, b]) => slice::hadd2(a, b, out, modifiers),
        ("hmul2", [a, b]) => slice::hmul2(a, b, out, modifiers),
        ("hfma2", [a, b, c]) => slice::hfma2(a, b, c, out, modifiers),
        _ => return None,
    })
}
