//! Operations that only one vendor has. They are built from [`crate::float`] and [`crate::Exact`].

pub mod gcn;
pub mod gcn_buffer;
