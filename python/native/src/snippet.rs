//! A few instructions, run over arrays of register values.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::raise;

#[pyclass(frozen)]
pub struct Snippet(lanesmith::Snippet);

#[pymethods]
impl Snippet {
    #[new]
    fn new(target: &str, code: &str, timeout: f64) -> PyResult<Self> {
        Ok(Self(lanesmith::Snippet::new(target, code).map_err(raise)?.timeout(crate::module::seconds(timeout)?)))
    }

    fn written(&self) -> Vec<String> {
        self.0.written()
    }

    fn size(&self, register: &str) -> PyResult<usize> {
        self.0.size(register).map_err(raise)
    }

    /// Gives `count` values for each of `outputs`.
    fn evaluate(
        &self,
        py: Python,
        count: usize,
        inputs: Vec<(String, PyBackedBytes)>,
        outputs: Vec<String>,
    ) -> PyResult<Vec<Vec<u8>>> {
        let results = outputs.iter().map(|name| Ok(vec![0; count * self.size(name)?]));
        let mut results = results.collect::<PyResult<Vec<_>>>()?;
        let inputs: Vec<_> = inputs.iter().map(|(name, values)| (&name[..], &values[..])).collect();
        let mut outputs: Vec<_> =
            outputs.iter().zip(&mut results).map(|(name, out)| (&name[..], &mut out[..])).collect();
        py.detach(|| self.0.evaluate(&inputs, &mut outputs)).map_err(raise)?;
        Ok(results)
    }
}
