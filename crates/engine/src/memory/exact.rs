//! Memory accesses lane by lane. This path defines what an access does, and words every fault.

use lanesmith_lanes::Row;
use smallvec::SmallVec;

use super::map::Area;
use super::{AddressMap, Buffer, Memory, Site, SiteKind, Transfer, atomic};
use crate::fault::{FaultKind, Outcome, Trap};
use crate::frame::{Frame, lanes_of};

/// The widest access.
const MAX_BYTES: usize = 64;

impl Site {
    pub(super) fn run_exactly(&self, frame: &mut Frame, memory: &mut Memory, lanes: u64) -> Outcome {
        for transfer in &self.transfers {
            for lane in lanes_of(lanes) {
                let address = self.address(frame, lane, transfer.offset);
                self.transfer(transfer, address, lane, frame, memory).map_err(|kind| {
                    Trap::new(kind, self.complaint(kind, address, memory.map), transfer.origin, 1 << lane)
                })?;
            }
        }
        Ok(())
    }

    fn transfer(
        &self,
        transfer: &Transfer,
        address: u64,
        lane: u32,
        frame: &mut Frame,
        memory: &mut Memory,
    ) -> Result<(), FaultKind> {
        let (map, size) = (memory.map, usize::from(self.access.bytes));
        let (area, start) = map.area(self.access.space, address, &self.hint).ok_or(FaultKind::OutOfBounds)?;
        let offset = address - start;
        if offset.saturating_add(size as u64) > extent(area, map, frame.lanes) {
            return Err(FaultKind::OutOfBounds);
        }
        if !address.is_multiple_of(self.access.align.into()) {
            return Err(FaultKind::Misaligned);
        }
        let rows = match &self.kind {
            SiteKind::Store => &transfer.slots[..],
            SiteKind::Atomic(_, rows) => rows,
            SiteKind::Load | SiteKind::UniformLoad => &[],
        };
        let data: SmallVec<[u32; 8]> = rows.iter().map(|&row| frame.vector(row)[lane as usize]).collect();
        let read = match area {
            Area::Region(region) => self.perform(region.buffer, offset, &data, map.alone),
            Area::Shared => self.perform(memory.shared, offset, &data, true),
            Area::Scratch => {
                self.perform(Buffer::writable(private(frame, offset as usize + size)), offset, &data, true)
            }
            Area::Private => self.perform_privately(frame, lane, offset as usize, &data),
        };
        let read = read.ok_or(FaultKind::ReadOnly)?;
        for (&slot, &word) in transfer.slots.iter().zip(read.as_chunks().0) {
            match self.kind {
                SiteKind::Store => {}
                SiteKind::UniformLoad => frame.set_scalar(slot, u32::from_le_bytes(word)),
                SiteKind::Load | SiteKind::Atomic(..) => {
                    frame.vector_mut(slot)[lane as usize] = u32::from_le_bytes(word)
                }
            }
        }
        Ok(())
    }

    /// Does the access and gives the bytes that it read, or `None` if it may not write there.
    fn perform(&self, buffer: Buffer, offset: u64, data: &[u32], alone: bool) -> Option<[u8; MAX_BYTES]> {
        let (size, mut bytes) = (usize::from(self.access.bytes), [0; MAX_BYTES]);
        if self.writes() && !buffer.is_writable() {
            return None;
        }
        let indivisible = self.access.sync.is_some() && size <= 16 && size.is_power_of_two();
        let change = |old| match &self.kind {
            SiteKind::Atomic(op, _) => Some(atomic::apply(op, size, old, data)),
            SiteKind::Store => Some(atomic::from_words(data)),
            SiteKind::Load | SiteKind::UniformLoad => None,
        };
        if indivisible || matches!(self.kind, SiteKind::Atomic(..)) {
            let old =
                if alone { buffer.update_alone(offset, size, change) } else { buffer.update(offset, size, change) };
            bytes[..16].copy_from_slice(&old?.to_le_bytes());
        } else if self.writes() {
            for (to, word) in bytes.as_chunks_mut().0.iter_mut().zip(data) {
                *to = word.to_le_bytes();
            }
            buffer.write(offset, &bytes[..size])?;
        } else {
            buffer.read(offset, &mut bytes[..size])?;
        }
        Some(bytes)
    }

    /// A lane's bytes are not adjacent in private memory, so the access works on a copy of them.
    fn perform_privately(&self, frame: &mut Frame, lane: u32, offset: usize, data: &[u32]) -> Option<[u8; MAX_BYTES]> {
        let (size, lanes) = (usize::from(self.access.bytes), frame.lanes);
        let memory = private(frame, (offset + size).next_multiple_of(4) * lanes);
        let places = (offset..offset + size).map(|byte| (byte / 4 * lanes + lane as usize) * 4 + byte % 4);
        let mut copy = [0; MAX_BYTES];
        copy.iter_mut().zip(places.clone()).for_each(|(byte, place)| *byte = memory[place]);
        let read = self.perform(Buffer::writable(&mut copy), 0, data, true);
        copy.iter().zip(places).for_each(|(byte, place)| memory[place] = *byte);
        read
    }

    #[cold]
    fn complaint(&self, kind: FaultKind, address: u64, map: &AddressMap) -> String {
        let verb = match self.kind {
            SiteKind::Load | SiteKind::UniformLoad => "load",
            SiteKind::Store => "store",
            SiteKind::Atomic(..) => "atomic access",
        };
        let access = format!("{}-byte {verb} {}", self.access.bytes, self.whereabouts(address, map));
        match kind {
            FaultKind::Misaligned => format!("misaligned {access}: it must be aligned to {} bytes", self.access.align),
            FaultKind::ReadOnly => format!("{access}, which is read-only"),
            _ => format!("out-of-bounds {access}"),
        }
    }

    fn whereabouts(&self, address: u64, map: &AddressMap) -> String {
        let at = |offset: i64, name: &str, size: u64| format!("at offset {offset} of {name} ({size} bytes)");
        // A small negative offset is what the user computed, not a huge positive one.
        let signed = |start: u64| i64::from((address - start) as i32);
        match (map.area(self.access.space, address, &self.hint), map.nearest_region(address)) {
            (Some((Area::Shared, start)), _) => at(signed(start), "shared memory", map.shared_bytes.into()),
            (Some((Area::Private, start)), _) => at(signed(start), "private memory", map.private_bytes.into()),
            (Some((Area::Scratch, start)), _) => {
                format!(
                    "at offset {} of the wave's scratch memory ({} bytes a lane)",
                    address - start,
                    map.private_bytes
                )
            }
            (_, Some((region, offset))) => at(offset, &region.name, region.buffer.len() as u64),
            (_, None) => format!("at address {address:#x}, which is in no buffer"),
        }
    }
}

/// How many bytes of an area the guest may use.
fn extent(area: Area, map: &AddressMap, lanes: usize) -> u64 {
    match area {
        Area::Region(region) => region.buffer.len() as u64,
        Area::Shared => map.shared_bytes.into(),
        Area::Private => map.private_bytes.into(),
        Area::Scratch => u64::from(map.private_bytes).next_multiple_of(4) * lanes as u64,
    }
}

/// The wave's private memory, grown to at least `bytes` bytes.
fn private(frame: &mut Frame, bytes: usize) -> &mut [u8] {
    bytemuck::cast_slice_mut(frame.reserve_private(bytes.div_ceil(size_of::<Row>())))
}
