//! The hardware registers that start a wave (`COMPUTE_PGM_RSRC1` to `3`), which every format stores in some way.

use lanesmith_gcn::{Generation, RegisterUse};

use crate::{Config, Key};

/// A setting's first bit and its width.
type Field = (Key, u32, u32);

const RSRC1: [Field; 6] = [
    (Key::Priority, 10, 2),
    (Key::FloatMode, 12, 8),
    (Key::PrivMode, 20, 1),
    (Key::Dx10Clamp, 21, 1),
    (Key::DebugMode, 22, 1),
    (Key::IeeeMode, 23, 1),
];
const RSRC2: [Field; 3] = [(Key::UserSgprs, 1, 5), (Key::TgSize, 10, 1), (Key::Exceptions, 24, 7)];

/// The bits of a stated `.pgmrsrc2` that the other settings add to. They replace the rest.
const RSRC2_KEPT: u32 = 0xffff_e440;
const RSRC2_DIMS: u32 = 0x1b80;

/// Round to nearest, and flush only single-precision denormals.
pub(crate) const DEFAULT_FLOAT_MODE: u64 = 0xc0;

/// How many scalar registers a kernel may declare, VCC and its kin included.
pub fn sgpr_limit(generation: Generation) -> u32 {
    if generation.is_gfx9() { 104 } else { generation.sgprs().into() }
}

fn vgpr_granule(generation: Generation) -> u32 {
    if generation >= Generation::Gcn1_5 { 8 } else { 4 }
}

fn lds_granule(generation: Generation) -> u32 {
    if generation == Generation::Gcn1_0 { 256 } else { 512 }
}

/// The scalar registers that VCC, `xnack_mask` and `flat_scratch` take after the numbered ones.
pub(crate) fn special_sgprs(generation: Generation, usage: &RegisterUse, hsa: &Config) -> u32 {
    let vcc = if generation >= Generation::Gcn1_5 && hsa.flag(Key::UseWave32) { 1 } else { 2 };
    let flat_scratch = usage.flat_scratch || hsa.flag(Key::UseFlatScratchInit);
    let xnack = usage.xnack_mask || hsa.flag(Key::UseXnack);
    vcc + match generation {
        Generation::Gcn1_0 => 0,
        Generation::Gcn1_1 => 2 * u32::from(flat_scratch),
        _ if flat_scratch => 4,
        _ => 2 * u32::from(xnack),
    }
}

fn pack(config: &Config, fields: &[Field]) -> u32 {
    fields.iter().fold(0, |word, &(key, first, width)| word | (config.word(key) & ((1 << width) - 1)) << first)
}

/// The axes of the work-group's index and those of the work-item's.
fn dims_of(rsrc2: u32) -> [u64; 2] {
    [u64::from(rsrc2 >> 7 & 7), [1, 3, 7, 7][(rsrc2 >> 11 & 3) as usize]]
}

/// How many of `v0`, `v1` and `v2` these axes of the work-item's index take.
fn local_ids(axes: u64) -> u32 {
    u64::BITS - axes.leading_zeros()
}

impl Config {
    /// The settings that the two registers hold. Register counts come out rounded up, as the hardware has them.
    pub fn from_registers(generation: Generation, rsrc1: u32, rsrc2: u32) -> Self {
        let mut config = Self::default();
        for (word, fields) in [(rsrc1, &RSRC1[..]), (rsrc2, &RSRC2[..])] {
            for &(key, first, width) in fields {
                config.set(key, word >> first & ((1 << width) - 1));
            }
        }
        config.set(Key::Rsrc1, rsrc1);
        config.set(Key::Rsrc2, rsrc2);
        config.set_list(Key::Dims, dims_of(rsrc2));
        config.set(Key::Sgprs, (((rsrc1 >> 6 & 15) + 1) * 8).min(sgpr_limit(generation)));
        config.set(Key::Vgprs, ((rsrc1 & 63) + 1) * vgpr_granule(generation));
        config.set(Key::Lds, (rsrc2 >> 15 & 0x1ff) * lds_granule(generation));
        config
    }

    /// The scalar and vector registers that the code and the start of a wave need, without VCC and its kin.
    pub(crate) fn needed_registers(&self, usage: &RegisterUse, user_sgprs: u32) -> (u32, u32) {
        let [groups, items] = self.value(Key::Dims).map_or(dims_of(self.word(Key::Rsrc2)), |[g, i, ..]| [g, i]);
        let system = groups.count_ones() + u32::from(self.flag(Key::TgSize)) + u32::from(self.flag(Key::Scratch));
        ((user_sgprs + system).max(usage.sgprs), local_ids(items).max(usage.vgprs))
    }

    pub(crate) fn rsrc1(&self, generation: Generation, sgprs: u32, vgprs: u32) -> u32 {
        let default_mode = if self.get(Key::FloatMode).is_none() { (DEFAULT_FLOAT_MODE as u32) << 12 } else { 0 };
        let sgprs = if generation < Generation::Gcn1_5 { sgprs_field(sgprs) } else { 0 };
        let vgprs = vgprs.saturating_sub(1) / vgpr_granule(generation);
        self.word(Key::Rsrc1) | pack(self, &RSRC1) | default_mode | sgprs | vgprs
    }

    pub(crate) fn rsrc2(&self, generation: Generation, user_sgprs: u32, lds: u32) -> u32 {
        let stated = self.word(Key::Rsrc2);
        let dims = self.value(Key::Dims).map_or(stated & RSRC2_DIMS, |[groups, items, ..]| {
            (groups as u32) << 7 | local_ids(items).saturating_sub(1) << 11
        });
        let lds = (lds.div_ceil(lds_granule(generation)) & 0x1ff) << 15;
        stated & RSRC2_KEPT | pack(self, &RSRC2) | dims | lds | user_sgprs << 1 | u32::from(self.flag(Key::Scratch))
    }
}

pub(crate) fn sgprs_field(sgprs: u32) -> u32 {
    (sgprs.saturating_sub(1) / 8) << 6
}

impl crate::Entry {
    /// An entry with all that the two registers say.
    pub(crate) fn from_registers(generation: Generation, rsrc1: u32, rsrc2: u32) -> Self {
        let config = Config::from_registers(generation, rsrc1, rsrc2);
        let [groups, items] = dims_of(rsrc2);
        Self {
            user_sgpr_count: config.word(Key::UserSgprs),
            group_ids: [1, 2, 4].map(|axis| groups & axis != 0),
            group_info: config.flag(Key::TgSize),
            scratch_offset: rsrc2 & 1 != 0,
            local_id_dims: local_ids(items),
            wave_size: 64,
            float_mode: config.word(Key::FloatMode) as u8,
            ieee: config.flag(Key::IeeeMode),
            dx10_clamp: config.flag(Key::Dx10Clamp),
            lds_size: config.word(Key::Lds),
            // From GCN 1.5 on, every wave has all the scalar registers.
            sgprs: if generation < Generation::Gcn1_5 { config.word(Key::Sgprs) } else { sgpr_limit(generation) },
            vgprs: config.word(Key::Vgprs).min(256),
            ..Self::default()
        }
    }
}
