//! AMD Catalyst's OpenCL 1.2 binaries: an ELF file that holds each kernel's metadata as text, and an ELF file with its
//! code and CAL notes.

mod metadata;
mod notes;
mod read;
mod write;

use lanesmith_gcn::Gpu::{self, *};

pub(crate) use notes::register_counts;
pub use notes::{NOTES, NoteKind, NoteLayout};
pub(crate) use read::{describe, load, read};
pub(crate) use write::write;

/// The driver from which the CAL notes have their present order.
const CATALYST_13_4: u32 = 112402;
/// The driver from which constant buffers are UAVs.
const CATALYST_13_12: u32 = 134805;

/// The type of the segment that lists a kernel's encodings.
pub(crate) const PT_ENCODINGS: u32 = 0x7000_0002;

/// Each device's number in the outer and in the inner ELF file. Where several share them, readers take the first.
const DEVICES: [(Gpu, u16, u32); 22] = [
    (Tahiti, 0x3fd, 0x1a),
    (Pitcairn, 0x3fe, 0x1b),
    (CapeVerde, 0x3ff, 0x1c),
    (Oland, 0x402, 0x20),
    (Bonaire, 0x403, 0x21),
    (Spectre, 0x404, 0x22),
    (Spooky, 0x405, 0x23),
    (Kalindi, 0x406, 0x24),
    (Hainan, 0x407, 0x25),
    (Hawaii, 0x408, 0x27),
    (Iceland, 0x409, 0x29),
    (Tonga, 0x40a, 0x2a),
    (Mullins, 0x40b, 0x2b),
    (Fiji, 0x40c, 0x2d),
    (Carrizo, 0x40d, 0x2e),
    (Ellesmere, 0x40e, 0x2f),
    (Horse, 0x40e, 0x2f),
    (Baffin, 0x40f, 0x2c),
    (Goose, 0x40f, 0x2c),
    (Dummy, 0x411, 0x31),
    (Stoney, 0x411, 0x31),
    (Gfx804, 0x412, 0x32),
];

/// The classes of user data, by number.
pub const USER_DATA_CLASSES: &[&str] = &[
    "imm_resource",
    "imm_sampler",
    "imm_const_buffer",
    "imm_vertex_buffer",
    "imm_uav",
    "imm_alu_float_const",
    "imm_alu_bool32_const",
    "imm_gds_counter_range",
    "imm_gds_memory_range",
    "imm_gws_base",
    "imm_work_item_range",
    "imm_work_group_range",
    "imm_dispatch_id",
    "imm_scratch_buffer",
    "imm_heap_buffer",
    "imm_kernel_arg",
    "sub_ptr_fetch_shader",
    "ptr_resource_table",
    "ptr_internal_resource_table",
    "ptr_sampler_table",
    "ptr_const_buffer_table",
    "ptr_vertex_buffer_table",
    "ptr_so_buffer_table",
    "ptr_uav_table",
    "ptr_internal_global_table",
    "ptr_extended_user_data",
    "ptr_indirect_resource",
    "ptr_indirect_internal_resource",
    "ptr_indirect_uav",
    "imm_context_base",
    "imm_lds_esgs_size",
    "imm_global_offset",
    "imm_generic_user_data",
];

/// How many runs of user registers a kernel can have, and how many registers they can take.
pub const MAX_USER_DATA: usize = 16;

/// A run of user registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UserDatum {
    /// An index into [`USER_DATA_CLASSES`].
    pub class: u32,
    /// Which resource of that class.
    pub slot: u32,
    /// The first register.
    pub first: u32,
    /// How many registers.
    pub count: u32,
}

impl UserDatum {
    /// The name of its class.
    pub fn class_name(&self) -> &'static str {
        USER_DATA_CLASSES.get(self.class as usize).copied().unwrap_or("unknown")
    }
}

/// The version in a text such as `OpenCL 1.2 AMD-APP (1800.5)`. A text without one is from the newest driver.
fn version_in(driver_info: &[u8]) -> u32 {
    let parse = |info: &str| {
        let (major, rest) = info.split_once("AMD-APP (")?.1.split_once('.')?;
        let minor = rest.split(|letter: char| !letter.is_ascii_digit()).next()?;
        major.parse::<u32>().ok()?.checked_mul(100)?.checked_add(minor.parse().ok()?)
    };
    parse(&String::from_utf8_lossy(driver_info)).unwrap_or(u32::MAX)
}
