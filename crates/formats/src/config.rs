//! A kernel's numeric settings. One table names them for every format, for the assembler and for listings.

use std::collections::BTreeMap;

/// How a setting is written in source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// No operand.
    Flag,
    /// A number of so many bits.
    Number(u32),
    /// A number of so many bits, shown in hexadecimal with at least so many digits.
    Hex(u32, usize),
    /// A number from 0 to this one.
    UpTo(u64),
    /// A number of registers.
    Count(File),
    /// The number of a scalar register.
    Sgpr,
    /// The first and the last register of a range. The value is the first register and the count.
    Range(File),
    /// A power of two from the first number to the second.
    PowerOfTwo(u64, u64),
    /// So many numbers of so many bits each.
    List(usize, u32),
    /// One to three sizes; the missing ones are 1.
    GroupSize,
    /// Some of the letters `xyz`. The value has a bit for each.
    Axes,
    /// The axes of the work-group's index, and perhaps those of the work-item's. The value holds both sets, and a 1 if
    /// the second was given.
    Dims,
    /// A Catalyst resource number. Without an operand the value is [`NO_RESOURCE`].
    Resource,
}

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    /// `s0` and so on.
    Scalar,
    /// `v0` and so on.
    Vector,
}

/// The value of a [`Syntax::Resource`] that the kernel does without.
pub const NO_RESOURCE: u64 = 0xffff_fffe;

/// A group of settings that a format takes as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// Catalyst's `.config`.
    Catalyst,
    /// OpenCL 2.0's `.config`, where it is not `.hsaconfig`.
    OpenCl2,
    /// What OpenCL 2.0 keeps in a kernel's metadata.
    Attributes,
    /// Gallium's `.config`.
    Gallium,
    /// The HSA kernel header.
    Hsa,
    /// What only the kernel descriptor of code object version 3 has.
    Descriptor,
    /// ROCm's metadata.
    Metadata,
}

macro_rules! keys {
    ($($key:ident $($name:literal)+: $syntax:expr => $($group:ident)+,)*) => {
        /// A setting. It goes by the name of its directive.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Key { $(#[doc = concat!($(" `.", $name, "`"),+)] $key,)* }

        const KEYS: &[(Key, &[&str], Syntax, &[Group])] = {
            use {File::*, Syntax::*};
            &[$((Key::$key, &[$($name),+], $syntax, &[$(Group::$group),+]),)*]
        };
    };
}

keys! {
    Dims "dims": Dims => Catalyst OpenCl2 Gallium Hsa,
    Sgprs "sgprsnum": Count(Scalar) => Catalyst OpenCl2 Gallium Hsa,
    Vgprs "vgprsnum": Count(Vector) => Catalyst OpenCl2 Gallium Hsa,
    Rsrc1 "pgmrsrc1": Hex(32, 8) => OpenCl2 Gallium Hsa,
    Rsrc2 "pgmrsrc2": Hex(32, 8) => Catalyst OpenCl2 Gallium Hsa,
    FloatMode "floatmode": Hex(8, 2) => Catalyst OpenCl2 Gallium Hsa,
    Exceptions "exceptions": Hex(7, 2) => Catalyst OpenCl2 Gallium Hsa,
    Priority "priority": Number(2) => OpenCl2 Gallium Hsa,
    PrivMode "privmode": Flag => OpenCl2 Gallium Hsa,
    DebugMode "debugmode": Flag => OpenCl2 Gallium Hsa,
    Dx10Clamp "dx10clamp": Flag => OpenCl2 Gallium Hsa,
    IeeeMode "ieeemode": Flag => Catalyst OpenCl2 Gallium Hsa,
    TgSize "tgsize": Flag => Catalyst OpenCl2 Gallium Hsa,
    UserSgprs "userdatanum": UpTo(16) => Gallium Hsa,
    Lds "localsize" "hwlocal": UpTo(32768) => Catalyst OpenCl2 Gallium Hsa,
    Scratch "scratchbuffer": Number(32) => Catalyst OpenCl2 Gallium Hsa,
    Gds "gdssize": UpTo(65536) => OpenCl2 Hsa,
    RequiredGroupSize "reqd_work_group_size" "cws": GroupSize => Catalyst Attributes Metadata,
    GroupSizeHint "work_group_size_hint": GroupSize => Attributes Metadata,
    SpilledSgprs "spilledsgprs": Number(32) => Gallium Metadata,
    SpilledVgprs "spilledvgprs": Number(32) => Gallium Metadata,

    Region "hwregion": Number(32) => Catalyst,
    UavId "uavid": Resource => Catalyst,
    UavPrivate "uavprivate": Number(32) => Catalyst,
    PrintfId "printfid": Resource => Catalyst,
    PrivateId "privateid": Resource => Catalyst,
    ConstantsId "cbid": Resource => Catalyst,
    EarlyExit "earlyexit": Number(32) => Catalyst,
    CondOut "condout": Number(32) => Catalyst,
    UsePrintf "useprintf": Flag => Catalyst,
    UseConstants "useconstdata": Flag => Catalyst,

    UseArgs "useargs": Flag => OpenCl2,
    UseSetup "usesetup": Flag => OpenCl2,
    UseEnqueue "useenqueue": Flag => OpenCl2,
    UseGeneric "usegeneric": Flag => OpenCl2,

    CodeVersion "codeversion": List(2, 32) => Hsa,
    Machine "machine": List(4, 16) => Hsa,
    EntryOffset "kernel_code_entry_offset": Hex(64, 1) => Hsa,
    PrefetchOffset "kernel_code_prefetch_offset": Hex(64, 1) => Hsa,
    PrefetchSize "kernel_code_prefetch_size": Number(64) => Hsa,
    ScratchBacking "max_scratch_backing_memory": Number(64) => Hsa,
    UseScratchDescriptor "use_private_segment_buffer": Flag => Hsa,
    UseDispatchPtr "use_dispatch_ptr": Flag => Hsa,
    UseQueuePtr "use_queue_ptr": Flag => Hsa,
    UseKernargPtr "use_kernarg_segment_ptr": Flag => Hsa,
    UseDispatchId "use_dispatch_id": Flag => Hsa,
    UseFlatScratchInit "use_flat_scratch_init": Flag => Hsa,
    UseScratchSize "use_private_segment_size": Flag => Hsa,
    UseGroupCount "use_grid_workgroup_count": Axes => Hsa,
    UseOrderedAppend "use_ordered_append_gds": Flag => Hsa,
    ScratchElement "private_elem_size": PowerOfTwo(2, 16) => Hsa,
    UsePtr64 "use_ptr64": Flag => Hsa,
    UseDynamicStack "use_dynamic_call_stack": Flag => Hsa,
    UseDebug "use_debug_enabled": Flag => Hsa,
    UseXnack "use_xnack_enabled": Flag => Hsa,
    KernargSize "kernarg_segment_size": Number(64) => Hsa,
    Barriers "workgroup_fbarrier_count": Number(32) => Hsa,
    WaveSgprs "wavefront_sgpr_count": Number(16) => Hsa,
    ItemVgprs "workitem_vgpr_count": Number(16) => Hsa,
    ReservedVgprs "reserved_vgprs": Range(Vector) => Hsa,
    ReservedSgprs "reserved_sgprs": Range(Scalar) => Hsa,
    DebugOffsetSgpr "debug_wavefront_private_segment_offset_sgpr": Sgpr => Hsa,
    DebugBufferSgpr "debug_private_segment_buffer_sgpr": Sgpr => Hsa,
    KernargAlign "kernarg_segment_align": PowerOfTwo(16, u64::MAX) => Hsa,
    LdsAlign "group_segment_align": PowerOfTwo(16, u64::MAX) => Hsa,
    ScratchAlign "private_segment_align": PowerOfTwo(16, u64::MAX) => Hsa,
    WaveSize "wavefront_size": PowerOfTwo(1, 256) => Hsa,
    CallConvention "call_convention": Hex(32, 1) => Hsa,
    LoaderSymbol "runtime_loader_kernel_symbol": Hex(64, 1) => Hsa,

    Rsrc3 "pgmrsrc3": Hex(32, 8) => Descriptor,
    SharedVgprs "shared_vgprs": UpTo(120) => Descriptor,
    UseWave32 "use_wave32": Flag => Descriptor,

    MdKernargSize "md_kernarg_segment_size": Number(64) => Metadata,
    MdKernargAlign "md_kernarg_segment_align": PowerOfTwo(1, u64::MAX) => Metadata,
    MdLds "md_group_segment_fixed_size": Number(64) => Metadata,
    MdScratch "md_private_segment_fixed_size": Number(64) => Metadata,
    MdWaveSize "md_wavefront_size": PowerOfTwo(1, 256) => Metadata,
    MdSgprs "md_sgprsnum": Count(Scalar) => Metadata,
    MdVgprs "md_vgprsnum": Count(Vector) => Metadata,
    MaxGroupSize "max_flat_work_group_size": Number(64) => Metadata,
    FixedGroupSize "fixed_work_group_size": GroupSize => Metadata,
}

/// The names that only the HSA header and descriptor have for settings that other structures have too.
pub const HSA_NAMES: [(&str, Key); 5] = [
    ("workitem_private_segment_size", Key::Scratch),
    ("workgroup_group_segment_size", Key::Lds),
    ("gds_segment_size", Key::Gds),
    ("group_segment_fixed_size", Key::Lds),
    ("private_segment_fixed_size", Key::Scratch),
];

impl Key {
    /// Every name of every setting's directive, without the dot, but for [`HSA_NAMES`].
    pub fn names() -> impl Iterator<Item = (&'static str, Self)> {
        KEYS.iter().flat_map(|row| row.1.iter().map(|&name| (name, row.0)))
    }

    /// The name of its directive, without the dot.
    pub fn name(self) -> &'static str {
        KEYS[self as usize].1[0]
    }

    /// How its value is written.
    pub fn syntax(self) -> Syntax {
        KEYS[self as usize].2
    }

    /// Whether `group` has this setting.
    pub fn is_in(self, group: Group) -> bool {
        KEYS[self as usize].3.contains(&group)
    }
}

/// The numbers of one setting. Those that its [`Syntax`] does not use are 0.
pub type Value = [u64; 4];

/// The settings that a source or a binary states. A writer chooses the others.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Config(BTreeMap<Key, Value>);

impl Config {
    /// All the numbers of a setting, if it is stated.
    pub fn value(&self, key: Key) -> Option<Value> {
        self.0.get(&key).copied()
    }

    /// A setting's number, if it is stated.
    pub fn get(&self, key: Key) -> Option<u64> {
        self.value(key).map(|value| value[0])
    }

    /// A setting's number, or 0.
    pub fn number(&self, key: Key) -> u64 {
        self.get(key).unwrap_or(0)
    }

    /// The low half of [`Self::number`].
    pub fn word(&self, key: Key) -> u32 {
        self.number(key) as u32
    }

    /// Whether a setting is stated and not 0.
    pub fn flag(&self, key: Key) -> bool {
        self.number(key) != 0
    }

    /// A work-group size, unless it is all zero.
    pub fn group_size(&self, key: Key) -> Option<[u64; 3]> {
        self.value(key).map(|[x, y, z, _]| [x, y, z]).filter(|size| *size != [0; 3])
    }

    /// States a setting of one number.
    pub fn set(&mut self, key: Key, number: impl Into<u64>) {
        self.set_list(key, [number.into()]);
    }

    /// States a setting of up to four numbers.
    pub fn set_list(&mut self, key: Key, numbers: impl IntoIterator<Item = u64>) {
        let mut numbers = numbers.into_iter();
        self.0.insert(key, std::array::from_fn(|_| numbers.next().unwrap_or(0)));
    }

    /// Withdraws a setting, and gives its numbers.
    pub(crate) fn take(&mut self, key: Key) -> Option<Value> {
        self.0.remove(&key)
    }

    /// States a setting unless it is stated already.
    pub(crate) fn fill(&mut self, key: Key, numbers: impl IntoIterator<Item = u64>) {
        if !self.0.contains_key(&key) {
            self.set_list(key, numbers);
        }
    }
}
