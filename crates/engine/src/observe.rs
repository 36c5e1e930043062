//! Watching a launch. Observers see the stepper, so they cost the other tiers nothing.

use lanesmith_ir::{
    Access, Address, CodeReader, Description, Instruction, Launch, Location, Machine, Prepared, Program, Reg, Space,
    Value,
};

use crate::frame::{Source, fixed, join};
use crate::graph::{Graph, NodeId};
use crate::memory::{Area, Hint, Memory, Spot};
use crate::schedule::Wave;
use crate::step::{Part, Recipe};

/// An observer's wish to end the launch, which gives a [`FaultKind::Stopped`](crate::FaultKind::Stopped).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Halt;

pub type Resume = Result<(), Halt>;

/// Sees a launch that runs on one thread, one work-group after another. The same launch is always seen the same way.
pub trait Observer {
    fn launch_started(&mut self, _prepared: &Prepared, _launch: &Launch) {}

    fn group_started(&mut self, _group: [u32; 3]) {}

    /// A wave is about to run an instruction, or its prologue.
    fn before(&mut self, _wave: &WaveView) -> Resume {
        Ok(())
    }

    /// These lanes are about to make the access that is this step. Only the earlier steps have their values.
    fn accessing(&mut self, _event: &Event, _step: usize, _lanes: u64) {}

    /// This step is a fault, which ends the launch. Only the earlier steps have their values.
    fn faulted(&mut self, _event: &Event, _step: usize) {}

    /// The instruction's steps are done, and its flow is still to come.
    fn after(&mut self, _event: &Event) -> Resume {
        Ok(())
    }

    /// With the index of each unfinished wave, and its lanes that waited at the barrier.
    fn barrier_completed(&mut self, _id: u32, _waiting: &[(u32, u64)]) {}

    fn group_finished(&mut self, _group: [u32; 3]) {}
}

/// A stretch of addresses with one memory behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub kind: ExtentKind,
    pub start: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtentKind {
    Global,
    /// Global memory that the kernel cannot write.
    ReadOnly,
    Shared,
    /// Each lane's own.
    Private,
    /// The private memory of the whole wave, interleaved by word.
    Scratch,
}

/// A wave, and the instruction that it is at.
pub struct WaveView<'a> {
    pub(crate) graph: &'a Graph<'a>,
    pub(crate) wave: &'a Wave,
    /// The one that the wave is at.
    pub(crate) instruction: &'a Instruction,
    pub(crate) memory: &'a Memory<'a>,
}

impl WaveView<'_> {
    pub fn group(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.wave.frame.scalar(fixed::GROUP_ID + axis))
    }

    /// The wave's index in its work-group.
    #[inline]
    pub fn index(&self) -> u32 {
        self.wave.index
    }

    #[inline]
    pub fn machine(&self) -> Machine {
        self.graph.shape.machine
    }

    /// The place in the work-group of the work-item that `lane` runs.
    pub fn local_id(&self, lane: u32) -> [u32; 3] {
        self.graph.shape.local_id(self.wave.index * self.graph.shape.lanes() + lane)
    }

    /// The lanes that have not exited, active or not.
    #[inline]
    pub fn live(&self) -> u64 {
        self.wave.live
    }

    #[inline]
    pub fn mask(&self) -> u64 {
        self.wave.path.mask
    }

    /// A small number that stands for the instruction throughout the launch.
    #[inline]
    pub fn instruction_id(&self) -> usize {
        self.wave.path.node.index()
    }

    /// Whether this is the code that sets the wave up, and not an instruction of the guest's.
    #[inline]
    pub fn is_prologue(&self) -> bool {
        self.wave.path.node == NodeId::PROLOGUE
    }

    pub fn location(&self) -> Location {
        self.graph[self.wave.path.node].location
    }

    /// Its last steps may write the flow's operands to a few registers that are numbered after the guest's.
    #[inline]
    pub fn instruction(&self) -> &Instruction {
        self.instruction
    }

    pub fn describe(&self) -> Description {
        self.graph.describe(self.wave.path.node)
    }

    /// The instruction with this [id](Self::instruction_id). It has no steps if it is yet to be lifted.
    pub fn instruction_at(&self, id: usize) -> &Instruction {
        self.graph[NodeId::new(id)].instruction()
    }

    pub fn describe_at(&self, id: usize) -> Description {
        self.graph.describe(NodeId::new(id))
    }

    /// The ids of the instructions that can come after that one, without a computed jump.
    pub fn successors(&self, id: usize) -> impl Iterator<Item = usize> {
        let node = &self.graph[NodeId::new(id)];
        node.successors().filter(|_| node.is_explored()).map(NodeId::index)
    }

    /// Whether one of the instruction's values is the same in all lanes by the way it is made.
    #[inline]
    pub fn is_uniform(&self, value: Value) -> bool {
        self.graph[self.wave.path.node].is_uniform(value)
    }

    /// The name of the memory at a global address, and the offset into it.
    pub fn region(&self, address: u64) -> Option<(&str, i64)> {
        self.memory.map.nearest_region(address).map(|(region, offset)| (&*region.name, offset))
    }

    /// The guest's name for a register, or `None` for one that only the front end or the engine uses.
    pub fn register_name(&self, reg: Reg) -> Option<String> {
        let is_guests = match reg {
            Reg::Vector(number) => number < self.machine().vector_registers,
            Reg::Scalar(number) => number < self.machine().scalar_registers,
        };
        is_guests.then(|| self.graph.program.register_name(reg)).flatten()
    }

    pub fn program(&self) -> &dyn Program {
        self.graph.program
    }

    pub fn code(&self) -> &dyn CodeReader {
        self.memory.map
    }

    /// The instructions lifted so far: all that a lane has come to, or could without a computed jump.
    pub fn known_code(&self) -> impl Iterator<Item = (Location, &Instruction)> {
        self.graph.explored().map(|node| (node.location, node.instruction()))
    }

    /// How many calls the running lanes have yet to return from, where each lane has its own place.
    pub fn call_depth(&self) -> i32 {
        self.wave.path.depth
    }

    pub fn register(&self, reg: Reg, lane: u32) -> u32 {
        let home = self.graph.shape.home(reg);
        self.wave.frame.get(if matches!(reg, Reg::Vector(_)) { Source::Row(home) } else { Source::Scalar(home) }, lane)
    }

    /// The byte that `lane` reaches at an address.
    #[inline]
    pub fn spot(&self, space: Space, address: u64, lane: u32) -> Spot {
        self.memory.map.spot(space, address, lane, self.graph.shape.lanes())
    }

    /// The memory that an address points into, though perhaps past its end.
    #[inline]
    pub fn extent(&self, space: Space, address: u64) -> Option<Extent> {
        let map = self.memory.map;
        let (area, start) = map.area(space, address, &Hint::default())?;
        let (kind, bytes) = match area {
            Area::Region(region) if region.buffer.is_writable() => (ExtentKind::Global, region.buffer.len() as u64),
            Area::Region(region) => (ExtentKind::ReadOnly, region.buffer.len() as u64),
            Area::Shared => (ExtentKind::Shared, map.shared_bytes.into()),
            Area::Private => (ExtentKind::Private, map.private_bytes.into()),
            Area::Scratch => (ExtentKind::Scratch, u64::from(map.private_bytes) * u64::from(self.machine().lanes)),
        };
        Some(Extent { kind, start, bytes })
    }

    /// `None` if nothing is there.
    pub fn byte_at(&self, spot: Spot) -> Option<u8> {
        match spot {
            Spot::Global(address) => {
                let mut byte = [0];
                (self.memory.map.read(address, &mut byte) == 1).then_some(byte[0])
            }
            Spot::Shared(offset) => self.memory.shared.load::<1>(offset).map(|byte| byte as u8),
            Spot::Private { lane, offset } => (offset < self.memory.map.private_bytes.into()).then(|| {
                let place = (offset as usize / 4 * self.wave.frame.lanes + lane as usize) * 4 + offset as usize % 4;
                bytemuck::cast_slice::<_, u8>(&self.wave.frame.private).get(place).copied().unwrap_or(0)
            }),
        }
    }
}

/// An instruction that has just run, with every value that it computed.
pub struct Event<'a> {
    pub wave: WaveView<'a>,
    pub(crate) recipe: &'a Recipe,
    pub(crate) parts: &'a [Part],
}

impl Event<'_> {
    /// Each lane's word of a value that one of the steps yields or reads.
    #[inline]
    pub fn words(&self, value: Value) -> &[u32] {
        self.wave.wave.frame.vector(self.recipe.row(value))
    }

    /// The lanes that took part in the step with this index.
    #[inline]
    pub fn lanes(&self, step: usize) -> u64 {
        self.parts[step].lanes
    }

    /// Whether the step with this index happened, if it is one for the wave.
    #[inline]
    pub fn for_wave(&self, step: usize) -> bool {
        self.parts[step].for_wave
    }

    /// The first byte that `lane` reached in one of the steps' accesses.
    #[inline]
    pub fn spot(&self, access: &Access, address: &Address, lane: u32) -> Spot {
        let [lo, hi] = [address.base.lo, address.base.hi].map(|word| self.words(word)[lane as usize]);
        let at = join(lo, hi).wrapping_add_signed(address.offset.into());
        self.wave.spot(access.space, at & access.space.address_mask(), lane)
    }
}
