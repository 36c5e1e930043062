//! What each guest address means.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use lanesmith_ir::{CodeReader, Layout, Space};

use super::{Buffer, Variables};

/// How much of the address space a window onto shared or private memory claims, at most.
const WINDOW: u64 = 1 << 32;

/// A byte of guest memory, however it was addressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spot {
    /// A global address.
    Global(u64),
    /// An offset into the work-group's shared memory.
    Shared(u64),
    /// An offset into one lane's private memory.
    Private { lane: u32, offset: u64 },
}

/// A stretch of global memory.
pub struct Region<'a> {
    pub name: String,
    pub start: u64,
    pub buffer: Buffer<'a>,
    /// Whether nothing can change it during the launch.
    pub constant: bool,
}

/// The region that an access found last, which it nearly always wants again.
#[derive(Debug, Default)]
pub struct Hint(AtomicU32);

impl Clone for Hint {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

/// What lies behind an address.
#[derive(Clone, Copy)]
pub enum Area<'a> {
    Region(&'a Region<'a>),
    Shared,
    Private,
    /// The private memory of the whole wave.
    Scratch,
}

/// The address spaces of a launch.
pub struct AddressMap<'a> {
    /// In order of address.
    regions: Vec<Region<'a>>,
    pub shared_bytes: u32,
    pub private_bytes: u32,
    shared_window: Option<u64>,
    private_window: Option<u64>,
    scratch_window: Option<u64>,
    /// Whether one thread runs the whole launch.
    pub alone: bool,
}

impl<'a> AddressMap<'a> {
    /// `buffers` are the launch's, each with its argument's index.
    pub fn new(layout: &'a Layout, variables: &'a mut Variables, buffers: &[(usize, Buffer<'a>)], alone: bool) -> Self {
        let mut regions = Vec::new();
        for (segment, copy) in variables.by_segment(layout) {
            let buffer = if segment.writable { Buffer::writable(copy) } else { Buffer::read_only(&segment.bytes) };
            let (name, start) = (segment.name.clone(), segment.address);
            regions.push(Region { name, start, buffer, constant: !segment.writable });
        }
        for slot in &layout.buffers {
            if let Some(&(_, buffer)) = buffers.iter().find(|(argument, _)| *argument == slot.argument) {
                let name = format!("the buffer of argument {}", slot.argument + 1);
                regions.push(Region { name, start: slot.address, buffer, constant: false });
            }
        }
        regions.sort_by_key(|region| (region.start, region.buffer.len()));
        let Layout { shared_bytes, private_bytes, shared_window, private_window, scratch_window, .. } = *layout;
        Self { regions, shared_bytes, private_bytes, shared_window, private_window, scratch_window, alone }
    }

    /// The region that holds `address`.
    #[inline]
    pub fn region(&self, address: u64, hint: &Hint) -> Option<&Region<'a>> {
        let holds = |region: &&Region| address.wrapping_sub(region.start) < region.buffer.len() as u64;
        self.regions.get(hint.0.load(Relaxed) as usize).filter(holds).or_else(|| {
            let index = self.regions.partition_point(|region| region.start <= address).checked_sub(1)?;
            self.regions.get(index).filter(holds).inspect(|_| hint.0.store(index as u32, Relaxed))
        })
    }

    /// The area that `address` points into, and the address at which it starts. The address may lie past its end.
    #[inline]
    pub fn area(&self, space: Space, address: u64, hint: &Hint) -> Option<(Area<'_>, u64)> {
        match space {
            Space::Shared => Some((Area::Shared, 0)),
            Space::Private => Some((Area::Private, 0)),
            Space::Global | Space::Generic => match self.region(address, hint) {
                Some(region) => Some((Area::Region(region), region.start)),
                None => self.nearest_below(space, address),
            },
        }
    }

    /// The closest window or region that starts at or before `address`.
    fn nearest_below(&self, space: Space, address: u64) -> Option<(Area<'_>, u64)> {
        let generic = |window: Option<u64>| window.filter(|_| space == Space::Generic);
        let windows = [
            (Area::Shared, generic(self.shared_window)),
            (Area::Private, generic(self.private_window)),
            (Area::Scratch, self.scratch_window),
        ];
        let windows = windows.into_iter().filter_map(|(area, start)| Some((area, start?)));
        let regions = self.regions.iter().map(|region| (Area::Region(region), region.start));
        windows
            .chain(regions)
            .filter(|&(_, start)| address.wrapping_sub(start) < WINDOW)
            .max_by_key(|&(_, start)| start)
    }

    /// The region that `address` misses by least, if it is near one, and the offset from its start.
    pub fn nearest_region(&self, address: u64) -> Option<(&Region<'a>, i64)> {
        let distance = |region: &Region| {
            let end = region.start + region.buffer.len() as u64;
            region.start.saturating_sub(address).max(address.saturating_sub(end))
        };
        let region = self.regions.iter().min_by_key(|region| distance(region))?;
        (distance(region) < WINDOW / 2).then(|| (region, address.wrapping_sub(region.start) as i64))
    }

    /// The byte that one lane reaches at `address`.
    pub fn spot(&self, space: Space, address: u64, lane: u32, lanes: u32) -> Spot {
        match self.area(space, address, &Hint::default()) {
            Some((Area::Shared, start)) => Spot::Shared(address - start),
            Some((Area::Private, start)) => Spot::Private { lane, offset: address - start },
            Some((Area::Scratch, start)) => {
                let (word, byte) = ((address - start) / 4, (address - start) % 4);
                Spot::Private { lane: (word % u64::from(lanes)) as u32, offset: word / u64::from(lanes) * 4 + byte }
            }
            Some((Area::Region(_), _)) | None => Spot::Global(address),
        }
    }

    /// Reads memory that cannot change during the launch.
    pub fn read_constant(&self, address: u64, bytes: &mut [u8]) -> Option<()> {
        let region = self.region(address, &Hint::default()).filter(|region| region.constant)?;
        region.buffer.read(address - region.start, bytes)
    }
}

impl CodeReader for AddressMap<'_> {
    fn read(&self, address: u64, bytes: &mut [u8]) -> usize {
        let Some(region) = self.region(address, &Hint::default()) else { return 0 };
        let offset = address - region.start;
        let count = bytes.len().min(region.buffer.len() - offset as usize);
        region.buffer.read(offset, &mut bytes[..count]).map_or(0, |()| count)
    }
}
