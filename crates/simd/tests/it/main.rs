//! Compares the library with wide integers and with `rustc_apfloat`.

mod halves;
mod integers;
