//! Guest memory: what is mapped, and how a wave reaches it.

mod atomic;
mod exact;
mod map;
mod quick;
mod site;
#[allow(unsafe_code)]
mod span;

use bytemuck::Zeroable;
use lanesmith_lanes::Row;
pub use map::{AddressMap, Spot};
pub use site::{Site, SiteKind, Transfer};
pub use span::Buffer;

/// One thread's view of memory: the launch's global memory, and the shared memory of the work-group that it runs.
pub struct Memory<'a> {
    pub map: &'a AddressMap<'a>,
    shared: Vec<Row>,
}

impl<'a> Memory<'a> {
    pub fn new(map: &'a AddressMap<'a>) -> Self {
        Self { map, shared: vec![Row::zeroed(); (map.shared_bytes as usize).div_ceil(size_of::<Row>())] }
    }

    pub fn shared(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.shared)[..self.map.shared_bytes as usize]
    }

    #[inline]
    fn shared_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.shared)[..self.map.shared_bytes as usize]
    }
}
