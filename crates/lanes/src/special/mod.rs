//! Operations that only one vendor has. They are built from [`crate::float`] and [`crate::Exact`].
