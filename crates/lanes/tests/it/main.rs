//! Compares each operation with an independent model, and each kernel with the operation.

mod approximate;
mod floats;
mod inputs;
mod integers;
mod kernels;
