//! Where an instruction sends its lanes.

use crate::{Reg, Value, Wide};

/// A place in guest code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub address: u64,
    /// Whatever else decides how the code there is lifted, such as a float mode.
    pub state: u32,
}

impl From<u64> for Location {
    fn from(address: u64) -> Self {
        Self { address, state: 0 }
    }
}

/// Where a jump goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Fixed(Location),
    /// The address may differ by lane; the state is uniform.
    Computed {
        address: Wide,
        state: Value,
    },
}

/// How a jump changes the lanes' call depth. Return addresses are the front end's to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JumpKind {
    Plain,
    Call,
    Return,
}

/// A work-group barrier. Work-items that have exited do not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Barrier {
    /// Which of the work-group's barriers. Uniform.
    pub id: Value,
    /// How many work-items complete it, or 0 for all. Uniform.
    pub expected: Value,
    /// False to arrive and go on.
    pub waits: bool,
    /// Whether it is a fault for work-items to wait at different instructions.
    pub same_place: bool,
    /// A truth value from each work-item, and a vector register that gets the number of true ones in its low half
    /// and the number of false ones in its high half.
    pub vote: Option<(Value, Reg)>,
}

impl Barrier {
    /// The plain barrier for the whole work-group.
    pub const GROUP: Self = Self { id: Value::ZERO, expected: Value::ZERO, waits: true, same_place: false, vote: None };
}

/// What the lanes that pass an instruction's last guard do after its steps. The others go on to the next instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Next,
    Jump(Target, JumpKind),
    Exit,
    /// Replaces the mask with a uniform value. For [`Divergence::Mask`](crate::Divergence::Mask) only.
    SetMask(Wide),
    Barrier(Barrier),
    /// A convergence barrier, held in a vector register as a mask of lanes. A lane waits until every live lane that it
    /// names, and that holds the same mask, waits on the same register. So lanes join by writing their ballot to the
    /// register, and leave by writing 0. Lanes that are deeper in calls go first.
    Rejoin(Reg),
    /// A lane waits until every live lane in its mask waits at a `SyncLanes` too, with the same mask. If `exclusive`,
    /// lanes with different masks go on one set at a time.
    SyncLanes {
        mask: Value,
        exclusive: bool,
    },
    /// Gives other waves and other lanes a turn. Lanes that keep yielding are not waited for at a `Rejoin`.
    Yield,
    /// Forgets all lifted code, because the guest may have rewritten it.
    FlushCode,
    /// Stops the launch with this message.
    Fault(String),
}
