//! One access in one word.

/// How many accesses the launch had made, counting this one.
pub type Time = u64;

const ITEM_BITS: u32 = 12;
const SITE_BITS: u32 = 16;
const ECHO: u64 = 1 << (ITEM_BITS + SITE_BITS);
const TIME_SHIFT: u32 = ITEM_BITS + SITE_BITS + 1;

const _: () = assert!(lanesmith_engine::MAX_GROUP_SIZE <= 1 << ITEM_BITS);

/// From the top: the time, whether it is an echo, the site and the work-item. So stamps sort by time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp(u64);

impl Stamp {
    pub const NONE: Self = Self(0);
    pub const MAX_SITES: usize = 1 << SITE_BITS;
    pub const MAX_TIME: Time = (u64::MAX >> TIME_SHIFT) - 1;

    #[inline]
    pub fn new(time: Time, site: usize, item: u32) -> Self {
        Self(time << TIME_SHIFT | (site as u64) << ITEM_BITS | u64::from(item))
    }

    #[inline]
    pub fn time(self) -> Time {
        self.0 >> TIME_SHIFT
    }

    #[inline]
    pub fn site(self) -> usize {
        (self.0 >> ITEM_BITS) as usize % Self::MAX_SITES
    }

    #[inline]
    pub fn item(self) -> u32 {
        self.0 as u32 % (1 << ITEM_BITS)
    }

    /// The same access by the work-item `lanes` further on.
    #[inline]
    pub fn later_lane(self, lanes: usize) -> Self {
        Self(self.0 + lanes as u64)
    }

    /// A store of what another work-item had stored there, with nothing to order the two.
    pub fn as_echo(self) -> Self {
        Self(self.0 | ECHO)
    }

    pub fn is_echo(self) -> bool {
        self.0 & ECHO != 0
    }
}

/// How far apart two accesses are.
pub mod distance {
    /// They are plainly in order.
    pub const NONE: u64 = 0;
    pub const LANES: u64 = 1;
    pub const WAVES: u64 = 2;
    pub const GROUPS: u64 = 3;
}

/// What a wave knows without looking anything up, as the least stamp of each era.
#[derive(Clone, Copy)]
pub struct Viewpoint {
    group_start: u64,
    group_met: u64,
    wave_met: u64,
    /// The bits of a stamp that tell waves apart.
    wave_bits: u64,
}

impl Viewpoint {
    #[inline]
    pub fn new(group_start: Time, group_met: Time, wave_met: Time, lanes: u32) -> Self {
        let [group_start, group_met, wave_met] = [group_start, group_met, wave_met].map(|time| time << TIME_SHIFT);
        Self { group_start, group_met, wave_met, wave_bits: (1 << ITEM_BITS) - u64::from(lanes) }
    }

    /// One of [`distance`]. It has no branches, so that a loop over it becomes vector code.
    #[inline(always)]
    pub fn distance(&self, Stamp(earlier): Stamp, Stamp(own): Stamp) -> u64 {
        let differs = (earlier ^ own) % (1 << ITEM_BITS);
        let other_lane = u64::from((differs != 0) & (earlier >= self.wave_met));
        let in_group = if differs & self.wave_bits != 0 { distance::WAVES } else { other_lane };
        let before = if (earlier != 0) & (earlier < self.group_start) { distance::GROUPS } else { distance::NONE };
        if earlier >= self.group_met { in_group } else { before }
    }
}
