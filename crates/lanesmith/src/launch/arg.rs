//! The arguments of a launch.

use std::any::TypeId;
use std::sync::atomic::AtomicU8;

use bytemuck::{NoUninit, Pod};
use lanesmith_engine::Buffer;
use lanesmith_values::Scalar;

use super::Given;

/// One argument of a launch. An array is the caller's own memory, which the kernel uses in place.
#[derive(Debug)]
pub struct Arg<'a> {
    pub(super) given: Given,
    pub(super) buffer: Option<Buffer<'a>>,
}

impl<'a> Arg<'a> {
    /// A number, a vector or a structure.
    pub fn value<T: NoUninit>(value: T) -> Self {
        Self::without_memory(Given::Value(bytemuck::bytes_of(&value).to_vec(), scalar_of::<T>()))
    }

    /// A value whose size is known only at run time, as the kernel lays it out in memory.
    pub fn value_bytes(bytes: &[u8]) -> Self {
        Self::without_memory(Given::Value(bytes.to_vec(), None))
    }

    /// An array that the kernel may only read. A write to it is a [fault](crate::FaultKind::ReadOnly).
    pub fn array<T: NoUninit>(array: &'a [T]) -> Self {
        let given = Given::Array(size_of_val(array), scalar_of::<T>());
        Self { given, buffer: Some(Buffer::read_only(bytemuck::cast_slice(array))) }
    }

    /// An array that the kernel may read and write.
    pub fn array_mut<T: Pod>(array: &'a mut [T]) -> Self {
        let given = Given::Array(size_of_val(array), scalar_of::<T>());
        Self { given, buffer: Some(Buffer::writable(bytemuck::cast_slice_mut(array))) }
    }

    /// An array that may overlap other arguments, or that other threads use meanwhile.
    pub fn array_shared(array: &'a [AtomicU8], writable: bool) -> Self {
        Self { given: Given::Array(array.len(), None), buffer: Some(Buffer::atomic(array, writable)) }
    }

    /// An OpenCL `local` pointer, to this many bytes of each work-group's shared memory.
    pub fn local(bytes: u32) -> Self {
        Self::without_memory(Given::Local(bytes))
    }

    /// A null pointer in place of an array.
    pub fn null() -> Self {
        Self::without_memory(Given::Null)
    }

    /// Tells the signature check what bare bytes hold, by a name such as `f32`. It serves the Python package.
    #[doc(hidden)]
    #[must_use]
    pub fn holding(mut self, type_name: &str) -> Self {
        if let Given::Value(_, scalar) | Given::Array(_, scalar) = &mut self.given {
            *scalar = type_name.parse().ok();
        }
        self
    }

    pub(crate) fn without_memory(given: Given) -> Self {
        Self { given, buffer: None }
    }
}

/// The types that a signature can be checked against. Any other may stand for anything of its size.
fn scalar_of<T: 'static>() -> Option<Scalar> {
    let known = [
        (TypeId::of::<i8>(), Scalar::I8),
        (TypeId::of::<i16>(), Scalar::I16),
        (TypeId::of::<i32>(), Scalar::I32),
        (TypeId::of::<i64>(), Scalar::I64),
        (TypeId::of::<f32>(), Scalar::F32),
        (TypeId::of::<f64>(), Scalar::F64),
    ];
    known.into_iter().find(|&(id, _)| id == TypeId::of::<T>()).map(|(_, scalar)| scalar)
}
