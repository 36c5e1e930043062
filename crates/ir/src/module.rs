//! What a front end offers to `run`, `info` and `eval`.

use lanesmith_diag::Diagnostic;

use crate::{Layout, Program, Reg, Type};

/// A loaded file.
pub trait Module: Send + Sync {
    /// Such as `gfx906`, `sm_90` or `pisa`.
    fn target(&self) -> String;

    fn kernels(&self) -> &[KernelInfo];

    /// Binds `kernels()[kernel]` to a launch. The caller has checked the launch against the [`KernelInfo`].
    ///
    /// # Errors
    /// If the kernel cannot be launched so.
    fn prepare(&self, kernel: usize, launch: &Launch) -> Result<Prepared<'_>, Diagnostic>;

    /// As [`prepare`](Self::prepare), where other threads can help.
    ///
    /// # Errors
    /// The same.
    fn prepare_with(&self, kernel: usize, launch: &Launch, _crew: &mut dyn Crew) -> Result<Prepared<'_>, Diagnostic> {
        self.prepare(kernel, launch)
    }
}

/// A kernel, ready for the engine.
pub struct Prepared<'a> {
    pub program: Box<dyn Program + 'a>,
    pub layout: Layout,
}

/// A kernel's signature and needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelInfo {
    pub name: String,
    /// The arguments that the user gives, or `None` if the file does not say.
    pub params: Option<Vec<Param>>,
    pub lanes: u32,
    /// The most work-items in a work-group.
    pub max_group_size: u32,
    pub required_block: Option<[u32; 3]>,
    /// Figures for `info`, with names such as `vector_registers` and `shared_bytes`.
    pub resources: Vec<(&'static str, u64)>,
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    pub name: Option<String>,
    /// The type in the source language, such as `float*`.
    pub type_name: Option<String>,
    pub kind: ParamKind,
    pub bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    Buffer,
    Local,
    Value,
    /// The file gives only the size, which a pointer would have too.
    BufferOrValue,
}

/// One argument of a launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Arg {
    /// Little-endian bytes.
    Value(Vec<u8>),
    /// A pointer to a global buffer of this many bytes.
    Buffer(u64),
    /// A pointer to this many bytes of shared memory.
    Local(u32),
}

/// The sizes and arguments of a launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// Work-groups along each axis.
    pub grid: [u32; 3],
    /// Work-items of a work-group along each axis.
    pub block: [u32; 3],
    /// CUDA's dynamic shared memory.
    pub dynamic_shared_bytes: u32,
    /// A limit on each work-item's stack, where the kernel does not fix its size.
    pub stack_bytes: u32,
    pub args: Vec<Arg>,
}

/// A few statements for `eval`: a program for one full wave, which exits after the last of them.
pub trait Snippet: Program {
    fn layout(&self) -> Layout {
        Layout::default()
    }

    /// What a register name means.
    fn binding(&self, name: &str) -> Option<Binding>;

    /// The registers that the statements write, in order, once each.
    fn written(&self) -> Vec<Written>;
}

/// Where a named register is kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Pieces from the least significant up: a register, and how many of its low bits belong to the value.
    Bits(Vec<(Reg, u32)>),
    /// A truth value, which people write as 0 or 1.
    Flag(Reg),
    /// `bits` bits of the wave's mask, from lane `first` on.
    Mask { first: u32, bits: u32 },
    /// A register that always reads as this word, such as `RZ`.
    Constant(u32),
}

/// A register that an instruction writes, and how to show it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    pub name: String,
    /// The type that the last write used.
    pub shown_as: Option<Type>,
    /// More about that write, such as which half it kept.
    pub remark: Option<String>,
}

/// The threads of a launch.
pub trait Crew {
    /// Does the job on this thread, and on each other one that is free before that has ended. Then it waits for them.
    fn share(&mut self, job: &(dyn Fn() + Sync));
}

/// The calling thread.
pub struct Alone;

impl Crew for Alone {
    fn share(&mut self, job: &(dyn Fn() + Sync)) {
        job();
    }
}
