//! The HSA kernel header (`amd_kernel_code_t`) of ROCm, OpenCL 2.0 and Gallium, and the descriptor that succeeded it.

use lanesmith_gcn::{Generation, Gpu, RegisterUse};

use crate::bytes::{BitField, bits, slice};
use crate::dispatch::{sgpr_limit, special_sgprs};
use crate::error::{Result, ensure};
use crate::{Config, Entry, Format, Kernel, Key, Module, Part, Syntax, UserData, UserSgprs};

/// The size of the header that precedes a kernel's code.
pub const HEADER_SIZE: u64 = 256;
/// The size of a kernel descriptor.
pub const DESCRIPTOR_SIZE: u64 = 64;
/// Where a header or descriptor says how far the first instruction is from its own start.
pub(crate) const ENTRY_FIELD: u64 = 16;
pub(crate) const SWITCHES_FIELD: u64 = 56;
/// The size of the control directive, which is the second half of a header.
pub const CONTROL_DIRECTIVE_SIZE: usize = 128;

/// Where a structure keeps its settings.
pub(crate) struct Layout {
    name: &'static str,
    size: u64,
    fields: &'static [(Key, &'static [BitField])],
}

/// The fields that the header and the descriptor have in the same place.
const COMMON: &[(Key, &[BitField])] = &[
    (Key::EntryOffset, &[bits(ENTRY_FIELD as usize, 0, 64)]),
    (Key::Rsrc1, &[bits(48, 0, 32)]),
    (Key::Rsrc2, &[bits(52, 0, 32)]),
    (Key::UseScratchDescriptor, &[bits(56, 0, 1)]),
    (Key::UseDispatchPtr, &[bits(56, 1, 1)]),
    (Key::UseQueuePtr, &[bits(56, 2, 1)]),
    (Key::UseKernargPtr, &[bits(56, 3, 1)]),
    (Key::UseDispatchId, &[bits(56, 4, 1)]),
    (Key::UseFlatScratchInit, &[bits(56, 5, 1)]),
    (Key::UseScratchSize, &[bits(56, 6, 1)]),
    (Key::UseGroupCount, &[bits(56, 7, 3)]),
    (Key::UseWave32, &[bits(56, 10, 1)]),
];

pub(crate) const HEADER: Layout = Layout {
    name: "the kernel header",
    size: HEADER_SIZE,
    fields: &[
        (Key::CodeVersion, &[bits(0, 0, 32), bits(4, 0, 32)]),
        (Key::Machine, &[bits(8, 0, 16), bits(10, 0, 16), bits(12, 0, 16), bits(14, 0, 16)]),
        (Key::PrefetchOffset, &[bits(24, 0, 64)]),
        (Key::PrefetchSize, &[bits(32, 0, 64)]),
        (Key::ScratchBacking, &[bits(40, 0, 64)]),
        (Key::UseOrderedAppend, &[bits(58, 0, 1)]),
        (Key::ScratchElement, &[bits(58, 1, 2)]),
        (Key::UsePtr64, &[bits(58, 3, 1)]),
        (Key::UseDynamicStack, &[bits(58, 4, 1)]),
        (Key::UseDebug, &[bits(58, 5, 1)]),
        (Key::UseXnack, &[bits(58, 6, 1)]),
        (Key::Scratch, &[bits(60, 0, 32)]),
        (Key::Lds, &[bits(64, 0, 32)]),
        (Key::Gds, &[bits(68, 0, 32)]),
        (Key::KernargSize, &[bits(72, 0, 64)]),
        (Key::Barriers, &[bits(80, 0, 32)]),
        (Key::WaveSgprs, &[bits(84, 0, 16)]),
        (Key::ItemVgprs, &[bits(86, 0, 16)]),
        (Key::ReservedVgprs, &[bits(88, 0, 16), bits(90, 0, 16)]),
        (Key::ReservedSgprs, &[bits(92, 0, 16), bits(94, 0, 16)]),
        (Key::DebugOffsetSgpr, &[bits(96, 0, 16)]),
        (Key::DebugBufferSgpr, &[bits(98, 0, 16)]),
        (Key::KernargAlign, &[bits(100, 0, 8)]),
        (Key::LdsAlign, &[bits(101, 0, 8)]),
        (Key::ScratchAlign, &[bits(102, 0, 8)]),
        (Key::WaveSize, &[bits(103, 0, 8)]),
        (Key::CallConvention, &[bits(104, 0, 32)]),
        (Key::LoaderSymbol, &[bits(120, 0, 64)]),
    ],
};

const DESCRIPTOR_FIELDS: &[(Key, &[BitField])] = &[
    (Key::Lds, &[bits(0, 0, 32)]),
    (Key::Scratch, &[bits(4, 0, 32)]),
    (Key::Rsrc3, &[bits(44, 0, 32)]),
    (Key::KernargSize, &[bits(8, 0, 32)]),
    (Key::UseDynamicStack, &[bits(56, 11, 1)]),
];

pub(crate) const DESCRIPTOR: Layout =
    Layout { name: "the kernel descriptor", size: DESCRIPTOR_SIZE, fields: DESCRIPTOR_FIELDS };

/// The descriptor of code object version 3, in which the last two fields were still reserved.
pub(crate) const DESCRIPTOR_V3: Layout = Layout { fields: DESCRIPTOR_FIELDS.split_at(3).0, ..DESCRIPTOR };

/// For a power of two, which is stored as its exponent: the value that a field of zero stands for.
fn unit(key: Key) -> Option<u64> {
    matches!(key.syntax(), Syntax::PowerOfTwo(..)).then_some(if key == Key::ScratchElement { 2 } else { 1 })
}

impl Layout {
    /// The structure at `offset`.
    pub fn at<'a>(&self, bytes: &'a [u8], offset: u64) -> Result<&'a [u8]> {
        slice(bytes, offset, self.size, self.name)
    }

    /// The offset and size of each field that is a whole number of bytes.
    pub fn whole_fields(&self) -> impl Iterator<Item = (Key, u64, u64)> {
        let fields = COMMON.iter().chain(self.fields).flat_map(|&(key, fields)| fields.iter().map(move |it| (key, it)));
        fields.filter_map(|(key, field)| field.bytes().map(|(offset, size)| (key, offset, size)))
    }

    /// The switches, which share the word at [`SWITCHES_FIELD`].
    pub fn switches(&self) -> impl Iterator<Item = Key> {
        COMMON.iter().chain(self.fields).map(|row| row.0).filter(|key| key.syntax() == Syntax::Flag)
    }

    pub fn read(&self, bytes: &[u8]) -> Result<Config> {
        let bytes = self.at(bytes, 0)?;
        let mut config = Config::default();
        for &(key, fields) in COMMON.iter().chain(self.fields) {
            let stored = fields.iter().map(|field| field.get(bytes));
            config.set_list(key, stored.map(|stored| unit(key).map_or(stored, |unit| unit << (stored % 64))));
        }
        Ok(config)
    }

    pub fn write(&self, config: &Config) -> Vec<u8> {
        let mut bytes = vec![0; self.size as usize];
        for &(key, fields) in COMMON.iter().chain(self.fields) {
            for (field, number) in fields.iter().zip(config.value(key).unwrap_or_default()) {
                field.merge(&mut bytes, unit(key).map_or(number, |unit| (number / unit).max(1).ilog2().into()));
            }
        }
        bytes
    }
}

/// A kernel's header, with its control directive.
pub(crate) fn write_header(config: &Config, kernel: &Kernel) -> Result<Vec<u8>> {
    let mut header = HEADER.write(config);
    if let Some(directive) = kernel.parts.get(Part::ControlDirective) {
        let size = directive.len();
        ensure!(size == CONTROL_DIRECTIVE_SIZE, "the control directive has {size} bytes, not {CONTROL_DIRECTIVE_SIZE}");
        header[CONTROL_DIRECTIVE_SIZE..].copy_from_slice(directive);
    }
    Ok(header)
}

/// Puts a header or descriptor into the room that the source left for it.
pub(crate) fn embed(structure: &[u8], section: &mut [u8], name: &str, offset: u64) -> Result<()> {
    let size = structure.len() as u64;
    let fits = offset.saturating_add(size) <= section.len() as u64;
    ensure!(fits, "`{name}` has no room for its settings: leave it with `.skip {size}` at offset {offset}");
    section[offset as usize..][..structure.len()].copy_from_slice(structure);
    Ok(())
}

/// The user registers that the settings enable, in the order in which the hardware fills them.
fn user_sgprs(config: &Config) -> Vec<UserSgprs> {
    let flags = [
        (Key::UseScratchDescriptor, UserData::ScratchDescriptor, 4),
        (Key::UseDispatchPtr, UserData::DispatchPacket, 2),
        (Key::UseQueuePtr, UserData::Queue, 2),
        (Key::UseKernargPtr, UserData::Arguments, 2),
        (Key::UseDispatchId, UserData::DispatchId, 2),
        (Key::UseFlatScratchInit, UserData::FlatScratchInit, 2),
        (Key::UseScratchSize, UserData::ScratchSize, 1),
    ];
    let enabled = flags.into_iter().filter(|row| config.flag(row.0)).map(|(_, kind, count)| (kind, count));
    let axes = (0..3).filter(|axis| config.number(Key::UseGroupCount) >> axis & 1 != 0);
    let mut next = 0;
    let place = |(kind, count)| {
        next += count;
        (next <= 16).then_some(UserSgprs { kind, first: next - count, count })
    };
    enabled.chain(axes.map(|axis| (UserData::GroupCount(axis), 1))).map_while(place).collect()
}

pub(crate) fn user_sgpr_count(config: &Config) -> u32 {
    user_sgprs(config).iter().map(|sgprs| sgprs.count).sum()
}

/// The registers that a kernel declares.
pub(crate) struct Registers {
    pub user_sgprs: u32,
    /// With VCC and its kin.
    pub sgprs: u32,
    /// Without them.
    pub numbered_sgprs: u32,
    pub vgprs: u32,
}

impl Registers {
    /// The counts that `config` states, and for the others what the code needs. `hsa` enables the special registers.
    pub fn new(generation: Generation, config: &Config, hsa: &Config, usage: &RegisterUse) -> Self {
        let stated = |key| config.get(key).map(|count| count as u32);
        let user_sgprs = stated(Key::UserSgprs).unwrap_or_else(|| user_sgpr_count(hsa));
        let (sgprs, vgprs) = config.needed_registers(usage, user_sgprs);
        let special = special_sgprs(generation, usage, hsa);
        Self {
            user_sgprs,
            sgprs: stated(Key::Sgprs).unwrap_or((sgprs + special).min(sgpr_limit(generation))),
            numbered_sgprs: stated(Key::Sgprs).map_or(sgprs, |all| all.saturating_sub(special)),
            vgprs: stated(Key::Vgprs).unwrap_or(vgprs),
        }
    }
}

/// Works out the dispatch registers of a ROCm or OpenCL 2.0 header. `lds` says whether they hold the size of the LDS.
pub(crate) fn complete(generation: Generation, kernel: &Kernel, config: &mut Config, lds: bool) -> Registers {
    config.fill(Key::Dims, [0]);
    let mut registers = Registers::new(generation, config, config, &kernel.usage);
    (registers.sgprs, registers.vgprs) = (registers.sgprs.max(1), registers.vgprs.max(1));
    let lds = if lds { config.word(Key::Lds) } else { 0 };
    config.set(Key::Rsrc1, config.rsrc1(generation, registers.sgprs, registers.vgprs));
    config.set(Key::Rsrc2, config.rsrc2(generation, registers.user_sgprs, lds));
    fill_defaults(config, &registers);
    registers
}

/// States what every format gives a header unless the source says otherwise.
pub(crate) fn fill_defaults(config: &mut Config, registers: &Registers) {
    config.fill(Key::CodeVersion, [1, 0]);
    config.fill(Key::Machine, [1]);
    config.fill(Key::EntryOffset, [HEADER_SIZE]);
    config.fill(Key::WaveSgprs, [registers.sgprs.into()]);
    config.fill(Key::ItemVgprs, [registers.vgprs.into()]);
    config.fill(Key::WaveSize, [64]);
    for key in [Key::KernargAlign, Key::LdsAlign, Key::ScratchAlign] {
        config.fill(key, [16]);
    }
}

/// The device's major, minor and stepping number as `format` has them. The drivers disagree about GCN 1.2.
pub(crate) fn device_version(module: &Module, format: Format) -> [u32; 3] {
    use Gpu::*;
    let by_format = |gallium, rocm, opencl2| match format {
        Format::Gallium => gallium,
        Format::Rocm => rocm,
        _ => opencl2,
    };
    let number = match module.gpu {
        CapeVerde | Pitcairn | Tahiti | Oland | Hainan => 0,
        Bonaire | Spectre | Spooky | Kalindi | Mullins => 700,
        Hawaii => 701,
        Iceland => 800,
        Tonga => by_format(800, 802, 800),
        Carrizo | Dummy => 801,
        Fiji => by_format(803, 803, if module.driver_version < crate::opencl2::CRIMSON_16 { 801 } else { 804 }),
        Goose | Horse | Ellesmere | Baffin => by_format(804, 803, 804),
        Stoney => by_format(801, 810, 810),
        Gfx804 => 804,
        Gfx1000 => 1000,
        Gfx1010 => 1010,
        Gfx1011 => 1011,
        vega => 900 + vega as u32 - Gfx900 as u32,
    };
    [number / 100, module.arch_minor.unwrap_or(number / 10 % 10), module.arch_stepping.unwrap_or(number % 10)]
}

/// The `.machine` of a ROCm or Gallium header.
pub(crate) fn machine(module: &Module) -> [u64; 4] {
    let [major, minor, stepping] = device_version(module, Format::Gallium).map(u64::from);
    [1, major, minor, stepping]
}

/// The type of the note that names the device.
pub(crate) const NOTE_ISA: u32 = 3;

/// The contents of that note, cut or padded to `size`.
pub(crate) fn isa_note(version: [u32; 3], size: usize) -> Vec<u8> {
    let mut note = [&[4, 0, 7, 0][..], &crate::bytes::from_words(version), b"AMD\0AMDGPU\0"].concat();
    note.resize(size, 0);
    note
}

/// The device's version, from that note.
pub(crate) fn read_isa_note(elf: &crate::elf::Elf) -> Result<Option<[u32; 3]>> {
    let notes = elf.notes()?;
    let Some(note) = notes.iter().rfind(|note| note.name == b"AMD" && note.kind == NOTE_ISA) else { return Ok(None) };
    let [_, major, minor, stepping] = crate::bytes::Cursor::new(note.data).words("the note that names the device")?;
    Ok(Some([major, minor, stepping]))
}

/// The device that best stands for a version.
pub(crate) fn device_of(version: [u32; 3]) -> Option<Gpu> {
    Some(match version {
        [0 | 6, ..] => Gpu::CapeVerde,
        [7, 0, 1] => Gpu::Hawaii,
        [7, ..] => Gpu::Bonaire,
        [8, 0, 1] => Gpu::Carrizo,
        [8, 0, 3 | 4] => Gpu::Fiji,
        [8, 1, 0] => Gpu::Stoney,
        [8, ..] => Gpu::Iceland,
        [9, 0, stepping @ 0..8] => Gpu::all().nth(Gpu::Gfx900 as usize + stepping as usize)?,
        [9, ..] => Gpu::Gfx900,
        [10, 1, 0] => Gpu::Gfx1010,
        [10, 1, 1] => Gpu::Gfx1011,
        [10, ..] => Gpu::Gfx1000,
        _ => return None,
    })
}

/// How the kernel starts whose header or descriptor is at `address`.
pub(crate) fn entry(generation: Generation, config: &Config, address: u64) -> Entry {
    let entry = Entry::from_registers(generation, config.word(Key::Rsrc1), config.word(Key::Rsrc2));
    let wave32 = generation >= Generation::Gcn1_5 && config.flag(Key::UseWave32);
    Entry {
        address: address.wrapping_add(config.number(Key::EntryOffset)),
        user_sgprs: user_sgprs(config),
        wave_size: if wave32 { 32 } else { 64 },
        lds_size: if config.flag(Key::Lds) { config.word(Key::Lds) } else { entry.lds_size },
        gds_size: config.word(Key::Gds),
        scratch_size: config.word(Key::Scratch),
        dynamic_stack: config.flag(Key::UseDynamicStack),
        args_size: config.number(Key::KernargSize).try_into().unwrap_or(u32::MAX),
        ..entry
    }
}
