//! The memory behind an array.

use std::fs;
use std::ops::{Deref, DerefMut};
use std::path::Path;

use memmap2::MmapMut;

use crate::{Error, Result};

const PAGE: usize = 1 << 12;
const HUGE_PAGE: usize = 1 << 21;
/// Consecutive arrays start this much further into their first huge page, lest `a[i]`, `b[i]` and `c[i]` all compete
/// for one cache set.
const STAGGER: usize = PAGE + 7 * 64;

/// Zeroed bytes, aligned to a cache line, whose pages already exist so that a launch takes no page faults.
pub struct Memory {
    map: MmapMut,
    start: usize,
    len: usize,
}

impl Memory {
    /// The memory for the argument at `position`.
    pub fn zeroed(len: usize, position: usize) -> Result<Self> {
        let (alignment, offset) = if len >= HUGE_PAGE { (HUGE_PAGE, position % 16 * STAGGER) } else { (PAGE, 0) };
        let map = MmapMut::map_anon(len.saturating_add(alignment + offset))
            .map_err(|cause| Error::new(format!("an array of {} is too large: {cause}", size(len as u64))))?;
        #[cfg(target_os = "linux")]
        if len >= HUGE_PAGE {
            // Only advice: small pages serve too.
            let _ = map.advise(memmap2::Advice::HugePage);
        }
        let mut memory = Self { start: map.as_ptr().align_offset(alignment) + offset, map, len };
        memory.iter_mut().step_by(PAGE).for_each(|byte| *byte = 0);
        Ok(memory)
    }
}

impl Deref for Memory {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.map[self.start..][..self.len]
    }
}

impl DerefMut for Memory {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.map[self.start..][..self.len]
    }
}

/// Refuses arrays that the system would grant, only to kill the process when they are filled.
pub fn check_room(bytes: usize) -> Result<()> {
    match (bytes >= HUGE_PAGE).then(available).flatten() {
        Some(available) if bytes as u64 > available => Err(Error::new(format!(
            "the arrays are too large for this machine: they need {}{} of memory, and {} is available",
            if bytes == usize::MAX { "over " } else { "" },
            size(bytes as u64),
            size(available),
        ))),
        _ => Ok(()),
    }
}

/// Such as `1.50 GiB`.
fn size(bytes: u64) -> String {
    match bytes.max(1).ilog2() as usize / 10 {
        0 => format!("{bytes} B"),
        power => format!("{:.2} {}iB", bytes as f64 / (1_u64 << (10 * power)) as f64, &"KMGTPE"[power - 1..power]),
    }
}

/// Free memory and swap within this process's control group, where Linux tells.
fn available() -> Option<u64> {
    let meminfo = fs::read_to_string("/proc/meminfo").ok()?;
    let field = |name: &str| -> Option<u64> {
        let kibibytes = meminfo.lines().find_map(|line| line.strip_prefix(name))?.trim().strip_suffix(" kB")?;
        Some(kibibytes.parse::<u64>().ok()? * 1024)
    };
    Some(field("MemAvailable:")?.min(group_limit().unwrap_or(u64::MAX)) + field("SwapFree:")?)
}

fn group_limit() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
    let group = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    let root = Path::new("/sys/fs/cgroup");
    let unified = Path::new(group).ancestors().map(|group| root.join(group).join("memory.max"));
    let files = unified.chain([root.join("memory/memory.limit_in_bytes")]);
    files.filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok()).min()
}
