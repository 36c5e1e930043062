//! The form in which every instruction set reaches the engine.
//!
//! A front end is a [`Module`] of kernels. For a launch it lays out memory and gives a [`Program`], which lifts one
//! guest instruction at a time, on demand, into a [`Builder`]. Every value is one 32-bit word for each lane. Lift
//! plainly: the engine folds constants, finds uniform values and drops what is dead.
//!
//! Internal to lanesmith: this crate has no stable interface.

mod arithmetic;
mod builder;
mod flow;
mod inst;
mod layout;
mod logic;
mod memory;
mod module;
mod program;
mod stretch;
mod tidy;

pub use builder::Builder;
pub use flow::{Barrier, Flow, JumpKind, Location, Target};
pub use inst::{Args, Builtin, Inst, Instruction, Note, Reg, RegRange, Value, Wide, args_from, few};
pub use lanesmith_lanes::{BitOp, Float, FloatOp, Int, IntOp, NanRule, Op, Policy, Relation, Round, Special, Type};
pub use layout::{AddressWidth, BufferSlot, Layout, Segment};
pub use memory::{Access, Address, AtomicOp, Order, Scope, Space};
pub use module::{Alone, Arg, Binding, Crew, KernelInfo, Launch, Module, Param, ParamKind, Prepared, Snippet, Written};
pub use program::{CodeReader, Description, Divergence, Machine, MemoryModel, Program};
pub use stretch::{Plain, Stretch};
