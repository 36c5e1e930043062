//! The CAL notes, which tell the driver about a kernel's resources.

use super::write::Plan;
use super::{CATALYST_13_4, CATALYST_13_12, MAX_USER_DATA, UserDatum, metadata};
use crate::bytes::{Cursor, from_words, words};
use crate::dispatch::{DEFAULT_FLOAT_MODE, sgpr_limit};
use crate::error::{Result, ensure};
use crate::opencl::{Access, ClArg, ClType, Space};
use crate::{Config, Kernel, Key, Module, NO_RESOURCE};

const OWNER: &[u8] = b"ATI CAL\0";

/// How a note's contents are written in source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoteLayout {
    /// As bytes.
    Bytes,
    /// As 32-bit words.
    Words,
    /// As one word after the note's own directive.
    Operand,
    /// With this directive, whose operands are words. A listing shows each with at least so many hexadecimal digits, or
    /// in decimal for 0.
    Entries(&'static str, &'static [usize]),
}

/// A type of note.
#[derive(Clone, Copy, Debug)]
pub struct NoteKind {
    /// The name of the directive that starts it, without the dot.
    pub name: &'static str,
    /// Its type.
    pub number: u32,
    /// How its contents are written.
    pub layout: NoteLayout,
}

macro_rules! notes {
    ($($constant:ident $number:literal $name:literal $layout:expr,)*) => {
        $(const $constant: u32 = $number;)*

        /// Every type of note that has a name.
        pub const NOTES: &[NoteKind] = {
            use NoteLayout::*;
            &[$(NoteKind { name: $name, number: $constant, layout: $layout },)*]
        };
    };
}

notes! {
    PROGRAM_INFO 1 "proginfo" Entries("entry", &[8, 8]),
    INPUTS 2 "inputs" Words,
    OUTPUTS 3 "outputs" Words,
    COND_OUT 4 "condout" Operand,
    FLOAT_CONSTANTS 5 "floatconsts" Entries("segment", &[0, 0]),
    INT_CONSTANTS 6 "intconsts" Entries("segment", &[0, 0]),
    BOOL_CONSTANTS 7 "boolconsts" Entries("segment", &[0, 0]),
    EARLY_EXIT 8 "earlyexit" Operand,
    GLOBAL_BUFFERS 9 "globalbuffers" Words,
    CONSTANT_BUFFERS 10 "constantbuffers" Entries("cbmask", &[0, 0]),
    SAMPLERS 11 "inputsamplers" Entries("sampler", &[0, 1]),
    PERSISTENT_BUFFERS 12 "persistentbuffers" Words,
    SCRATCH_BUFFERS 13 "scratchbuffers" Words,
    SUB_CONSTANT_BUFFERS 14 "subconstantbuffers" Bytes,
    UAV_MAILBOX_SIZE 15 "uavmailboxsize" Operand,
    UAVS 16 "uav" Entries("entry", &[0, 0, 0, 0]),
    UAV_MASK 17 "uavopmask" Operand,
}

// The addresses of the program information's entries.
const USER_DATA_COUNT: u32 = 0x8000_1000;
const USER_DATA: u32 = 0x8000_1001;
const VGPRS: u32 = 0x8000_1041;
const SGPRS: u32 = 0x8000_1042;
const FLOAT_MODE: u32 = 0x8000_1043;
const IEEE_MODE: u32 = 0x8000_1044;
const SCRATCH_WORDS: u32 = 0x8000_1045;
const RSRC2: u32 = 0x2e13;
const GROUP_SIZE: u32 = 0x8000_001c;
const FIRST_UAVS_USED: u32 = 0x8000_001f;
const UAVS_USED: u32 = 0x8000_1843;
const MAX_SGPRS: u32 = 0x8000_1863;
const MAX_VGPRS: u32 = 0x8000_1864;
const WAVE_SIZE: u32 = 0x8000_0078;
const LDS_AVAILABLE: u32 = 0x8000_0081;
const LDS_USED: u32 = 0x8000_0082;

const LDS_SIZE: u32 = 32768;

pub(super) fn split(bytes: &[u8]) -> Result<Vec<(u32, &[u8])>> {
    let (mut input, mut notes) = (Cursor::new(bytes), Vec::new());
    while !input.is_done() {
        let [owner_size, size, kind] = input.words("the header of a CAL note")?;
        ensure!(input.take(owner_size.into(), "the name of a CAL note")? == OWNER, "a note is not named `ATI CAL`");
        notes.push((kind, input.take(size.into(), format_args!("CAL note {kind}"))?));
    }
    Ok(notes)
}

pub(super) fn join(notes: &[(u32, impl AsRef<[u8]>)]) -> Vec<u8> {
    let note = |kind, data: &[u8]| [&from_words([OWNER.len() as u32, data.len() as u32, kind]), OWNER, data].concat();
    notes.iter().flat_map(|(kind, data)| note(*kind, data.as_ref())).collect()
}

/// Whether the argument is a buffer with a descriptor in the UAV table.
pub(super) fn is_uav(arg: &ClArg, driver: u32) -> bool {
    arg.pointer == Some(Space::Global) || arg.pointer == Some(Space::Constant) && driver >= CATALYST_13_12
}

fn is_written_image(arg: &ClArg) -> bool {
    arg.image_access() == Some(Access::Write)
}

pub(super) fn write(plan: &Plan) -> Vec<u8> {
    let config = &plan.config;
    let mut inputs: Vec<_> =
        (0..).zip(plan.args().filter(|it| it.0.image_access() == Some(Access::Read))).map(|it| it.0).collect();
    if plan.driver < CATALYST_13_4 {
        inputs.reverse();
    }
    let sampler_args = plan.sampler_args().count() as u32;
    let samplers = (sampler_args..).take(plan.kernel.samplers.len()).chain(0..sampler_args);
    let used = used_uavs(plan);
    let notes = [
        (INPUTS, inputs),
        (OUTPUTS, vec![]),
        (UAVS, uavs(plan).concat()),
        (COND_OUT, vec![config.word(Key::CondOut)]),
        (FLOAT_CONSTANTS, vec![]),
        (INT_CONSTANTS, vec![]),
        (BOOL_CONSTANTS, vec![]),
        (EARLY_EXIT, vec![config.word(Key::EarlyExit)]),
        (GLOBAL_BUFFERS, vec![]),
        (CONSTANT_BUFFERS, constant_buffers(plan).concat()),
        (SAMPLERS, samplers.flat_map(|index| [0, index]).collect()),
        (SCRATCH_BUFFERS, vec![config.word(Key::Scratch).div_ceil(4)]),
        (PERSISTENT_BUFFERS, vec![]),
        (PROGRAM_INFO, program_info(plan, &used).concat()),
        (SUB_CONSTANT_BUFFERS, vec![]),
        (UAV_MAILBOX_SIZE, vec![0]),
        (UAV_MASK, used.to_vec()),
    ];
    join(&notes.map(|(kind, words)| (kind, from_words(words))))
}

fn uavs(plan: &Plan) -> Vec<[u32; 4]> {
    let buffer = |(arg, id): (&ClArg, u32)| (arg.pointer == Some(Space::Global)).then_some([id, 4, 0, 5]);
    let printf = plan.config.flag(Key::UsePrintf).then(|| plan.config.word(Key::UavId));
    if plan.driver >= CATALYST_13_4 {
        let entries =
            plan.args().filter_map(|it| if is_written_image(it.0) { Some([it.1, 2, 2, 5]) } else { buffer(it) });
        return entries.chain(printf.map(|id| [id, 0, 0, 5])).collect();
    }
    let shape = |arg: &ClArg| match arg.ty {
        ClType::Image("image1d") => 1,
        ClType::Image("image1d_array" | "image1d_buffer") => 0,
        ClType::Image("image3d") => 3,
        _ => 2,
    };
    let images = plan.args().filter(|it| is_written_image(it.0)).map(|(arg, id)| [id, 2, shape(arg), 3]);
    images.chain(printf.map(|id| [id, 4, 0, 5])).chain(plan.args().filter_map(buffer)).collect()
}

/// Each constant buffer's number and, for old drivers, its size in units of 16 bytes.
fn constant_buffers(plan: &Plan) -> Vec<[u32; 2]> {
    let units = |size: u64| size.div_ceil(16) as u32;
    let size_of = |arg: &ClArg| if arg.buffer_size == 0 { 4096 } else { units(arg.buffer_size.into()) };
    let fixed = [[0, 15], [1, units(plan.kernel.cl_args.iter().map(metadata::slot_size).sum())]].into_iter();
    let constants = plan.constants().filter(|_| plan.driver < CATALYST_13_12).map(|data| [2, units(data.len() as u64)]);
    let args = plan.args().filter(|it| it.0.pointer == Some(Space::Constant)).map(|(arg, id)| [id, size_of(arg)]);
    if plan.driver >= CATALYST_13_4 {
        return fixed.chain(args).chain(constants).map(|[id, _]| [id, 0]).collect();
    }
    let mut buffers: Vec<_> = fixed.chain(constants).chain(args).collect();
    buffers.reverse();
    buffers
}

/// A bit for each UAV that the code uses.
fn used_uavs(plan: &Plan) -> [u32; 32] {
    let config = &plan.config;
    let images =
        (0..).zip(plan.args().filter(|it| is_written_image(it.0))).filter(|it| it.1.0.is_used()).map(|it| it.0);
    let buffers = plan.args().filter(|it| it.0.is_used() && is_uav(it.0, plan.driver)).map(|it| it.1);
    let constants = config.flag(Key::UseConstants) && plan.driver >= CATALYST_13_12;
    let printf = config.get(Key::PrintfId).filter(|&id| id != NO_RESOURCE).unwrap_or(9) as u32;
    let special = [(constants, config.word(Key::ConstantsId)), (config.flag(Key::UsePrintf), printf)];
    let mut mask = [0; 32];
    for id in images.chain(buffers).chain(special.into_iter().filter(|it| it.0).map(|it| it.1 % 32)) {
        mask[id as usize / 32 % 32] |= 1 << (id % 32);
    }
    mask
}

fn program_info(plan: &Plan, used_uavs: &[u32; 32]) -> Vec<[u32; 2]> {
    let Plan { module, kernel, config, .. } = plan;
    let generation = module.gpu.generation();
    let mut user_data = kernel.user_data.clone();
    if plan.driver < CATALYST_13_4 {
        user_data.resize(MAX_USER_DATA, UserDatum::default());
    }
    let user_words = user_data.iter().flat_map(|datum| [datum.class, datum.slot, datum.first, datum.count]);
    // With a local argument, the kernel may need all the LDS.
    let has_local_args = kernel.cl_args.iter().any(|arg| arg.pointer == Some(Space::Local));
    let lds = if has_local_args { LDS_SIZE } else { config.word(Key::Lds) };
    let rsrc2 = config.rsrc2(generation, Some(plan.user_sgprs()).filter(|&count| count > 0).unwrap_or(2), lds);
    let group_size = config.group_size(Key::RequiredGroupSize).unwrap_or([256, 0, 0]).map(|size| size as u32);

    let mut entries = vec![[USER_DATA_COUNT, kernel.user_data.len() as u32]];
    entries.extend((USER_DATA..).zip(user_words).map(<[u32; 2]>::from));
    entries.extend([
        [VGPRS, config.word(Key::Vgprs)],
        [SGPRS, config.word(Key::Sgprs)],
        [MAX_SGPRS, sgpr_limit(generation) - 2],
        [MAX_VGPRS, 256],
        [FLOAT_MODE, config.get(Key::FloatMode).unwrap_or(DEFAULT_FLOAT_MODE) as u32],
        [IEEE_MODE, config.word(Key::IeeeMode)],
        [SCRATCH_WORDS, config.word(Key::Scratch).div_ceil(4)],
        [RSRC2, rsrc2],
    ]);
    entries.extend((GROUP_SIZE..).zip(group_size).map(<[u32; 2]>::from));
    entries.extend([[0x8000_1841, 0], [FIRST_UAVS_USED, used_uavs[0]]]);
    entries.extend((UAVS_USED..).zip(*used_uavs).map(<[u32; 2]>::from));
    entries.extend([
        [0x8000_000a, 1],
        [WAVE_SIZE, 64],
        [LDS_AVAILABLE, LDS_SIZE],
        [LDS_USED, (rsrc2 >> 15 & 0x1ff) << 8],
    ]);
    entries
}

/// The words that hold the numbers of a kernel's SGPRs (without VCC) and of its VGPRs.
pub(crate) fn register_counts<'a>(kernel: &Kernel<'a>) -> Option<[&'a [u8]; 2]> {
    let (_, info) = kernel.notes.iter().rfind(|note| note.0 == PROGRAM_INFO)?;
    let value = |address: u32| info.chunks_exact(8).find_map(|entry| entry.strip_prefix(&address.to_le_bytes()));
    Some([value(SGPRS)?, value(VGPRS)?])
}

/// Adds what the notes say to a kernel and its settings, which hold what its metadata says.
pub(super) fn read(module: &Module, kernel: &mut Kernel, config: &mut Config) {
    let note =
        |kind| kernel.notes.iter().rfind(|note| note.0 == kind).map_or(Vec::new(), |note| words(note.1).collect());
    let first = |kind| note(kind).first().copied().unwrap_or(0);
    let pairs = |kind| note(kind).as_chunks().0.iter().map(|&[key, value]| (key, value)).collect();
    let [info, buffer_sizes]: [std::collections::HashMap<u32, u32>; 2] = [PROGRAM_INFO, CONSTANT_BUFFERS].map(pairs);
    let entry = |address| info.get(&address).copied().unwrap_or(0);
    let driver = module.driver_version;

    config.set(Key::Scratch, first(SCRATCH_BUFFERS).saturating_mul(4));
    config.set(Key::CondOut, first(COND_OUT));
    config.set(Key::EarlyExit, first(EARLY_EXIT));
    for (key, address) in
        [(Key::Vgprs, VGPRS), (Key::Sgprs, SGPRS), (Key::FloatMode, FLOAT_MODE), (Key::IeeeMode, IEEE_MODE)]
    {
        config.set(key, entry(address));
    }
    let registers = Config::from_registers(module.gpu.generation(), 0, entry(RSRC2));
    for key in [Key::Rsrc2, Key::Dims, Key::TgSize, Key::Exceptions] {
        config.set_list(key, registers.value(key).unwrap_or_default());
    }
    let datum = |index| {
        let [class, slot, first, count] = [0, 1, 2, 3].map(|field| entry(USER_DATA + 4 * index + field));
        UserDatum { class, slot, first, count }
    };
    kernel.user_data = (0..entry(USER_DATA_COUNT).min(MAX_USER_DATA as u32)).map(datum).collect();

    let is_early_used = |id: u32| entry(FIRST_UAVS_USED) >> (id % 32) & 1 != 0;
    config.set(Key::UseConstants, driver >= CATALYST_13_12 && is_early_used(10));
    // The UAV that unused arguments share. If an argument does use it, numbering from 0 keeps the two apart.
    let spare = config.get(Key::UavId).map_or(0, |id| if driver < CATALYST_13_12 { 9 } else { id as u32 });
    config.set(Key::UavId, if is_early_used(spare) { 0 } else { spare });
    let mut images = 0..;
    for arg in &mut kernel.cl_args {
        let id = arg.resource.unwrap_or(0);
        let unused = is_written_image(arg) && !images.next().is_some_and(is_early_used)
            || is_uav(arg, driver) && entry(UAVS_USED + id / 32 % 32) >> (id % 32) & 1 == 0;
        arg.usage = if unused { Access::Unused } else { Access::Both };
        if arg.pointer == Some(Space::Constant) && driver < CATALYST_13_4 {
            arg.buffer_size = buffer_sizes.get(&id).map_or(0, |units| units.saturating_mul(16));
        }
    }
}
