//! What the driver puts in a wave's first scalar registers, and the tables and packets that they point to.

use lanesmith_diag::Diagnostic;
use lanesmith_formats::{ArgKind, Entry, UserData};
use lanesmith_gcn::{Generation, Target};
use lanesmith_ir::{Launch, Layout};

use super::MAX_USER_SGPRS;
use super::arguments::{Arguments, Grid, Resource};
use crate::semantics::{PRIVATE_APERTURE, SHARED_APERTURE};

/// Catalyst: the constant buffer in which drivers before 13.12 put the program's constants.
const CONSTANTS_BUFFER: u32 = 2;
/// Catalyst: their UAV in later drivers, unless the binary names another.
const CONSTANTS_UAV: u32 = 10;
/// Catalyst: a constant buffer is an array of vectors of four words.
const CONSTANT_STRIDE: u32 = 16;
/// Catalyst numbers no more resources than this.
const MAX_RESOURCES: u32 = 1024;

pub struct Driver<'a> {
    target: Target,
    entry: &'a Entry,
    layout: &'a mut Layout,
    grid: Grid,
    scratch: u64,
    queue: u64,
    arguments: u64,
    resources: Vec<(Resource, u64)>,
    /// The address of the program's constants, if it has any.
    constants: Option<u64>,
}

fn pair(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}

fn add_words(layout: &mut Layout, name: &str, words: &[u32]) -> Result<u64, Diagnostic> {
    layout.add_segment(name, words.iter().flat_map(|word| word.to_le_bytes()).collect(), false)
}

impl<'a> Driver<'a> {
    pub fn new(
        target: Target,
        entry: &'a Entry,
        launch: &Launch,
        layout: &'a mut Layout,
        scratch: u64,
        constants: Option<u64>,
    ) -> Result<Self, Diagnostic> {
        let grid = Grid::new(launch)?;
        // All that kernels read of the queue are the apertures.
        let mut queue = [0; 64];
        queue[16..18].copy_from_slice(&[pair(SHARED_APERTURE)[1], pair(PRIVATE_APERTURE)[1]]);
        let queue = add_words(layout, "the queue", &queue)?;
        let Arguments { block, resources } = Arguments::new(entry, launch, grid, queue, layout)?;
        let arguments = layout.add_segment("the kernel's arguments", block, false)?;
        Ok(Self { target, entry, layout, grid, scratch, queue, arguments, resources, constants })
    }

    /// The numbers and the contents of the registers.
    pub fn user_data(&mut self) -> Result<Vec<(u32, u32)>, Diagnostic> {
        let mut registers = Vec::new();
        for sgprs in &self.entry.user_sgprs {
            let words = self.words(sgprs.kind)?;
            registers.extend((sgprs.first..MAX_USER_SGPRS).zip(words).take(sgprs.count as usize));
        }
        Ok(registers)
    }

    fn words(&mut self, kind: UserData) -> Result<Vec<u32>, Diagnostic> {
        let address = match kind {
            UserData::ScratchDescriptor => return Ok(self.scratch_descriptor().into()),
            UserData::ScratchSize => return Ok(vec![self.layout.private_bytes]),
            UserData::GroupCount(axis) => return Ok(vec![self.grid.groups[usize::from(axis)]]),
            UserData::ConstantBuffer(number) => return Ok(self.constant_buffer(number)?.into()),
            UserData::Uav(number) => return Ok(self.uav(number).into()),
            // Before GCN 1.4, an offset and a size.
            UserData::FlatScratchInit if self.target.generation < Generation::Gcn1_4 => {
                return Ok(vec![0, self.layout.private_bytes]);
            }
            UserData::FlatScratchInit | UserData::ScratchAddress => self.scratch,
            UserData::Arguments => self.arguments,
            UserData::Queue => self.queue,
            UserData::DispatchId => 0,
            UserData::DispatchPacket => self.dispatch_packet()?,
            UserData::ConstantBufferTable => {
                let table: Result<Vec<_>, _> =
                    (0..self.table_length()).map(|number| self.constant_buffer(number)).collect();
                add_words(self.layout, "the table of constant buffers", table?.as_flattened())?
            }
            UserData::UavTable => {
                let table: Vec<_> = (0..self.table_length()).flat_map(|number| [self.uav(number), [0; 4]]).collect();
                add_words(self.layout, "the table of buffers", table.as_flattened())?
            }
            UserData::InternalGlobalTable => {
                let table = [[0; 4], self.scratch_descriptor()];
                add_words(self.layout, "the driver's table", table.as_flattened())?
            }
            UserData::Other(name) => {
                return Err(Diagnostic::error(format!("the kernel asks for user data that is not supported: {name}")));
            }
        };
        Ok(pair(address).into())
    }

    /// A buffer of words with no stated end, so that an overrun is reported rather than dropped.
    fn descriptor(&self, base: u64) -> [u32; 4] {
        const IDENTITY_SELECTION: u32 = 0xfac;
        let format = if self.target.generation >= Generation::Gcn1_5 { 0x3101_6000 } else { 0x0002_7000 };
        let [low, high] = pair(base);
        [low, high, u32::MAX, format | IDENTITY_SELECTION]
    }

    /// Interleaves the lanes' words.
    pub fn scratch_descriptor(&self) -> [u32; 4] {
        const SWIZZLE: u32 = 1 << 31;
        const ADD_LANE: u32 = 1 << 23;
        let word_elements = if self.target.generation < Generation::Gcn1_4 { 1 << 19 } else { 0 };
        let lanes = if self.target.wave32 { 2 << 21 } else { 3 << 21 };
        let [low, high, records, flags] = self.descriptor(self.scratch);
        [low, high | SWIZZLE, records, flags | ADD_LANE | word_elements | lanes]
    }

    /// `hsa_kernel_dispatch_packet_t`.
    fn dispatch_packet(&mut self) -> Result<u64, Diagnostic> {
        const KERNEL_DISPATCH: u32 = 2;
        let Grid { group_size: [x, y, z], items, dimensions, .. } = self.grid;
        let mut packet = [0; 16];
        packet[..3].copy_from_slice(&[dimensions << 16 | KERNEL_DISPATCH, y << 16 | x, z]);
        packet[3..6].copy_from_slice(&items);
        packet[6..8].copy_from_slice(&[self.layout.private_bytes, self.layout.shared_bytes]);
        packet[10..12].copy_from_slice(&pair(self.arguments));
        add_words(self.layout, "the dispatch packet", &packet)
    }

    fn table_length(&self) -> u32 {
        let numbers = self.resources.iter().map(|(resource, _)| resource.number()).chain(self.entry.constants);
        numbers.fold(CONSTANTS_UAV, u32::max).min(MAX_RESOURCES) + 1
    }

    fn base_of(&self, wanted: Resource) -> Option<u64> {
        self.resources.iter().find(|(resource, _)| *resource == wanted).map(|&(_, base)| base)
    }

    /// A number that no buffer has gives a descriptor at address zero, where any access is a fault.
    fn uav(&self, number: u32) -> [u32; 4] {
        let holds_constants = number == self.entry.constants.unwrap_or(CONSTANTS_UAV) && !self.has_long_pointers();
        let constants = self.constants.filter(|_| holds_constants);
        self.descriptor(self.base_of(Resource::Uav(number)).or(constants).unwrap_or(0))
    }

    fn has_long_pointers(&self) -> bool {
        self.entry
            .args
            .iter()
            .flatten()
            .any(|arg| matches!(arg.kind, ArgKind::Global | ArgKind::Constant) && arg.size == 8)
    }

    fn constant_buffer(&mut self, number: u32) -> Result<[u32; 4], Diagnostic> {
        let base = match number {
            0 => self.catalyst_grid()?,
            1 => self.arguments,
            _ => {
                let constants = self.constants.filter(|_| number == CONSTANTS_BUFFER);
                self.base_of(Resource::ConstantBuffer(number)).or(constants).unwrap_or(0)
            }
        };
        let [low, high, records, flags] = self.descriptor(base);
        Ok([low, high | CONSTANT_STRIDE << 16, records, flags])
    }

    /// Catalyst's constant buffer 0. What is left zero are the global offsets.
    fn catalyst_grid(&mut self) -> Result<u64, Diagnostic> {
        let Grid { groups, group_size, items, dimensions } = self.grid;
        let mut words = [0; 64];
        words[..3].copy_from_slice(&items);
        words[3] = dimensions;
        words[4..7].copy_from_slice(&group_size);
        words[8..11].copy_from_slice(&groups);
        if self.has_long_pointers() {
            words[32..34].copy_from_slice(&pair(self.constants.unwrap_or(0)));
        }
        add_words(self.layout, "the launch's sizes", &words)
    }
}
