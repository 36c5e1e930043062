//! SASS from text to results. Every expected value is model-derived: none was measured on a GPU.

mod damage;
mod listings;
mod vectors;
