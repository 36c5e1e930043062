//! Guest memory: what is mapped, and how a wave reaches it.

mod atomic;
mod exact;
mod habit;
mod map;
mod private;
mod quick;
mod site;
#[allow(unsafe_code)]
mod span;
mod variables;
mod window;

use bytemuck::Zeroable;
use lanesmith_lanes::Row;
pub use map::{AddressMap, Area, Hint, Spot};
pub use private::Private;
pub use site::{Site, SiteKind, Transfer};
pub use span::Buffer;
pub use variables::Variables;
use window::OVERSHOOT;
pub use window::Window;

/// One thread's view of memory: the launch's global memory, and the shared memory of the work-group that it runs.
pub struct Memory<'a> {
    pub map: &'a AddressMap<'a>,
    pub shared: Buffer<'a>,
}

impl<'a> Memory<'a> {
    /// `storage` becomes the shared memory, and some slack after it.
    pub fn new(map: &'a AddressMap<'a>, storage: &'a mut Vec<Row>) -> Self {
        let bytes = map.shared_bytes as usize;
        storage.resize((bytes + OVERSHOOT).div_ceil(size_of::<Row>()), Row::zeroed());
        Self { map, shared: Buffer::writable(bytemuck::cast_slice_mut(storage)).truncated(bytes) }
    }
}
