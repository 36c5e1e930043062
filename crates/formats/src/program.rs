//! What a launch needs from a binary, in the same shape for every format.

use lanesmith_gcn::Gpu;

use crate::Format;

/// A binary as a loader sees it. Addresses count from the start of the image, which may be put at any multiple of 4096.
#[derive(Clone, Debug)]
pub struct Program {
    /// The format that the binary has.
    pub format: Format,
    /// The device that the code is for.
    pub gpu: Gpu,
    /// The image, in order of address. The segments do not overlap.
    pub segments: Vec<Segment>,
    /// The words to patch once the image has its address. Each lies within one segment's `bytes`.
    pub relocations: Vec<Relocation>,
    /// The names that the binary gives to places in its code, kernels included, in order of address.
    pub labels: Vec<(u64, String)>,
    /// Catalyst: where the constants lie. Kernels reach them through [`Entry::constants`], not by address.
    pub constants: Option<std::ops::Range<u64>>,
    /// The kernels.
    pub kernels: Vec<Entry>,
}

/// A stretch of the image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    /// Where it starts.
    pub address: u64,
    /// Its first bytes. The rest are zero.
    pub bytes: Vec<u8>,
    /// Its length, which is at least that of `bytes`. The image ends within 4 GiB.
    pub size: u64,
    /// Whether kernels may store to it.
    pub writable: bool,
    /// Whether it holds code.
    pub executable: bool,
}

/// A place in the image that receives an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// The place.
    pub address: u64,
    /// Which bits it receives.
    pub bits: Bits,
    /// Of what.
    pub target: Target,
}

/// The part of a 64-bit value that a relocation stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bits {
    /// The low four bytes.
    Low,
    /// The high four bytes.
    High,
    /// All eight bytes.
    All,
}

/// The value of a relocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The address of the image plus this much.
    Image(u64),
    /// The first eight bytes of the scratch buffer's descriptor.
    Scratch,
}

/// A kernel, and the state in which its waves start.
///
/// The first `user_sgpr_count` scalar registers hold `user_sgprs`. Then follow, one register each and only if enabled,
/// the three `group_ids`, `group_info` and `scratch_offset`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// The kernel's name.
    pub name: String,
    /// The address of the first instruction.
    pub address: u64,
    /// What the driver puts into the first scalar registers.
    pub user_sgprs: Vec<UserSgprs>,
    /// How many registers are set aside for `user_sgprs`.
    pub user_sgpr_count: u32,
    /// Whether the work-group's x, y and z index are passed.
    pub group_ids: [bool; 3],
    /// Whether the word with the group's wave count and the first-wave bit is passed.
    pub group_info: bool,
    /// Whether the wave's byte offset into the scratch buffer is passed.
    pub scratch_offset: bool,
    /// How many of `v0`, `v1` and `v2` receive the work-item's index: 1 to 3.
    pub local_id_dims: u32,
    /// 32 or 64.
    pub wave_size: u32,
    /// The low byte of the MODE register: rounding in bits 0 to 3, denormals in bits 4 to 7.
    pub float_mode: u8,
    /// MODE's IEEE bit.
    pub ieee: bool,
    /// MODE's DX10_CLAMP bit.
    pub dx10_clamp: bool,
    /// The static LDS of a work-group, in bytes.
    pub lds_size: u32,
    /// The GDS, in bytes.
    pub gds_size: u32,
    /// The scratch memory of a work-item, in bytes.
    pub scratch_size: u32,
    /// Whether the stack may outgrow `scratch_size`.
    pub dynamic_stack: bool,
    /// The scalar registers that the kernel declares.
    pub sgprs: u32,
    /// The vector registers that the kernel declares.
    pub vgprs: u32,
    /// The size of the argument block, which is at least the end of every argument and at most 1 MiB.
    pub args_size: u32,
    /// The arguments in order, hidden ones too; `None` if the binary does not describe them.
    pub args: Option<Vec<Arg>>,
    /// Catalyst: the number of the descriptor of [`Program::constants`] in the UAV table. Without one, they are constant
    /// buffer 2.
    pub constants: Option<u32>,
    /// The only work-group size that the kernel accepts.
    pub required_group_size: Option<[u32; 3]>,
    /// The most work-items that a group may have.
    pub max_group_size: Option<u32>,
}

/// Scalar registers that the driver fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UserSgprs {
    /// What they hold.
    pub kind: UserData,
    /// The first register.
    pub first: u32,
    /// How many registers.
    pub count: u32,
}

/// What user scalar registers can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UserData {
    /// The buffer descriptor of scratch memory.
    ScratchDescriptor,
    /// The address of scratch memory (Gallium before LLVM 4).
    ScratchAddress,
    /// The address of the HSA dispatch packet.
    DispatchPacket,
    /// The address of the HSA queue.
    Queue,
    /// The address of the argument block.
    Arguments,
    /// The number of the dispatch.
    DispatchId,
    /// What the kernel sets `flat_scratch` up from.
    FlatScratchInit,
    /// The scratch memory of a work-item, in bytes.
    ScratchSize,
    /// The number of work-groups along an axis (0 is x).
    GroupCount(u8),
    /// Catalyst: the descriptor of a constant buffer. Buffer 0 describes the grid and buffer 1 is the argument block.
    ConstantBuffer(u32),
    /// Catalyst: the address of the constant buffers' descriptors, 16 bytes each.
    ConstantBufferTable,
    /// Catalyst: the descriptor of the buffer with this [`Arg::resource`].
    Uav(u32),
    /// Catalyst: the address of the buffers' descriptors, 32 bytes each, indexed by [`Arg::resource`].
    UavTable,
    /// Catalyst: the address of a table of 16-byte descriptors, of which the second is that of scratch memory.
    InternalGlobalTable,
    /// Catalyst: any other class of user data, by name.
    Other(&'static str),
}

/// A kernel argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arg {
    /// Empty if the binary gives none.
    pub name: String,
    /// The type in the source language; empty if the binary gives none.
    pub type_name: String,
    /// What it is.
    pub kind: ArgKind,
    /// Its place in the argument block.
    pub offset: u32,
    /// Its size there. Catalyst gives every element of a value at least four bytes, and Gallium every value.
    pub size: u32,
    /// Catalyst only: the number of a buffer's descriptor. The argument itself is then an offset into that buffer.
    pub resource: Option<u32>,
}

/// What an argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgKind {
    /// Passed by value.
    Value,
    /// The address of a global buffer.
    Global,
    /// The address of a constant buffer.
    Constant,
    /// An offset into LDS, which is a multiple of this alignment.
    Local(u32),
    /// An image, sampler, pipe, queue, counter or the like, by name.
    Object(&'static str),
    /// Supplied by the runtime.
    Hidden(Hidden),
}

/// An argument that the runtime supplies. An axis of 0 is x.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hidden {
    /// The index of the first work-item along an axis.
    GlobalOffset(u8),
    /// The number of work-items along an axis.
    GlobalSize(u8),
    /// The number of whole work-groups along an axis.
    GroupCount(u8),
    /// The size of a work-group along an axis.
    GroupSize(u8),
    /// The size of the last, partial work-group along an axis.
    Remainder(u8),
    /// The number of axes.
    GridDims,
    /// The size of the LDS that the launch adds.
    DynamicLdsSize,
    /// The high half of the flat address of LDS.
    SharedBase,
    /// The high half of the flat address of scratch memory.
    PrivateBase,
    /// The address of the HSA queue.
    Queue,
    /// Anything else, such as the `printf` buffer or padding, by name. It may be zero.
    Other(&'static str),
}
