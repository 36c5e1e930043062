//! Gives each variable and each argument its place.

use lanesmith_diag::Diagnostic;
use lanesmith_ir::{AddressWidth, Arg, Launch, Layout, Segment};
use rustc_hash::FxHashMap;

use super::code::Code;
use super::reach::Reach;
use crate::model::{Image, Kernel, SymbolId, Variable};
use crate::types::Space;

/// Hundreds of times what any GPU has, and small enough for every host thread to hold a work-group.
const MOST_SHARED_BYTES: u64 = 1 << 26;
/// Keeps private addresses, and the sums that lead to them, within a signed word.
const MOST_PRIVATE_BYTES: u64 = 1 << 30;
/// How far apart the addresses of functions are. Nothing is mapped there.
const FUNCTION_STRIDE: u64 = 16;

/// Where a symbol lies in its address space.
#[derive(Clone, Copy, Debug)]
pub enum Home {
    Fixed(u64),
    /// Above the stack pointer.
    Stack(u32),
}

/// The stack of recursive functions, in private memory. A frame holds variables and then saved registers.
#[derive(Debug, Default)]
pub struct Stack {
    pub start: u32,
    /// The highest that the stack pointer may go.
    pub limit: u32,
    pub align: u32,
    /// The size of each routine's variables.
    pub variable_bytes: Vec<u32>,
}

/// The bytes of a kernel's parameter, and where a load with a computed offset finds them.
#[derive(Debug)]
pub struct Argument {
    pub bytes: Vec<u8>,
    pub address: u64,
}

#[derive(Debug)]
pub struct Memory {
    pub layout: Layout,
    pub homes: FxHashMap<SymbolId, Home>,
    pub arguments: Vec<Argument>,
    pub stack: Stack,
}

/// Hands out the addresses of shared or private memory.
#[derive(Default)]
pub struct Arena {
    pub end: u64,
}

impl Arena {
    fn place(&mut self, bytes: u32, align: u32) -> u64 {
        let address = self.end.next_multiple_of(align.into());
        self.end = address + u64::from(bytes);
        address
    }

    pub fn place_variable(&mut self, variable: &Variable) -> u64 {
        self.place(variable.bytes, alignment(variable))
    }

    fn size(&self, most: u64, space: &str) -> Result<u32, Diagnostic> {
        let error = || format!("the launch needs {} bytes of {space} memory, and can have {most}", self.end);
        if self.end <= most { Ok(self.end as u32) } else { Err(Diagnostic::error(error())) }
    }
}

/// At least what the widest access that fits needs, so that whether a program faults does not hang on its neighbours.
fn alignment(variable: &Variable) -> u32 {
    variable.align.max(variable.bytes.min(16).next_power_of_two())
}

impl Memory {
    pub fn new(
        image: &Image,
        reach: &Reach,
        code: &Code,
        kernel: &Kernel,
        launch: &Launch,
    ) -> Result<Self, Diagnostic> {
        let layout = Layout::new(AddressWidth::Bits64);
        let mut memory = Self { layout, homes: FxHashMap::default(), arguments: Vec::new(), stack: Stack::default() };
        memory.layout.shared_window = Some(memory.layout.reserve(u32::MAX.into())?);
        memory.layout.private_window = Some(memory.layout.reserve(u32::MAX.into())?);
        let functions = memory.layout.reserve(reach.functions.len() as u64 * FUNCTION_STRIDE)?;
        let addresses = (0..).map(|index| Home::Fixed(functions + index * FUNCTION_STRIDE));
        memory.homes.extend(reach.functions.iter().copied().zip(addresses));

        let largest_frame = memory.place_frames(image, code)?;
        let (mut shared, mut private) = (Arena::default(), Arena::default());
        for (id, variable) in variables(image, &reach.variables) {
            let address = match variable.space {
                _ if memory.homes.contains_key(&id) => continue,
                Space::Shared => shared.place_variable(variable),
                Space::Private => private.place_variable(variable),
                _ => memory.layout.reserve(variable.bytes.into())?,
            };
            memory.homes.insert(id, Home::Fixed(address));
        }
        memory.add_segments(image, reach);
        memory.bind_arguments(kernel, launch, &mut shared)?;
        if let Some(largest_frame) = largest_frame {
            memory.stack.start = private.place(launch.stack_bytes, memory.stack.align) as u32;
            memory.stack.limit = private.end as u32;
            private.end += largest_frame;
        }
        memory.layout.shared_bytes = shared.size(MOST_SHARED_BYTES, "shared")?;
        memory.layout.private_bytes = private.size(MOST_PRIVATE_BYTES, "private")?;
        Ok(memory)
    }

    /// Puts the private variables of recursive functions on the stack, and gives the largest frame if there is any.
    fn place_frames(&mut self, image: &Image, code: &Code) -> Result<Option<u64>, Diagnostic> {
        self.stack = Stack { align: 4, variable_bytes: vec![0; code.routines.len()], ..Stack::default() };
        let mut largest = None;
        for (index, routine) in code.routines.iter().enumerate().filter(|(_, routine)| routine.is_recursive) {
            let mut frame = Arena::default();
            let declared = variables(image, &image.function(routine.symbol).body.variables);
            for (id, variable) in declared.filter(|(_, variable)| variable.space == Space::Private) {
                self.homes.insert(id, Home::Stack(frame.place_variable(variable) as u32));
                self.stack.align = self.stack.align.max(alignment(variable));
            }
            frame.place(0, 4);
            self.stack.variable_bytes[index] = frame.size(MOST_PRIVATE_BYTES, "private")?;
            let saved = routine.saved.values().map(Vec::len).max().unwrap_or(0);
            largest = largest.max(Some(frame.end + 4 * saved as u64));
        }
        Ok(largest)
    }

    /// Each global variable is a segment of its own, so that the engine catches an overrun and names the variable.
    fn add_segments(&mut self, image: &Image, reach: &Reach) {
        let is_global = |(_, variable): &(_, &Variable)| matches!(variable.space, Space::Global | Space::Const);
        for (id, variable) in variables(image, &reach.variables).filter(is_global) {
            let mut bytes = vec![0; variable.bytes as usize];
            for datum in &variable.contents {
                let value = datum.value.wrapping_add(datum.symbol.map_or(0, |id| self.address(image.definition(id))));
                bytes[datum.at..][..datum.bytes].copy_from_slice(&value.to_le_bytes()[..datum.bytes]);
            }
            let (name, writable) = (format!("`@{}`", image.symbols[id].name), variable.space == Space::Global);
            self.layout.segments.push(Segment::new(name, self.address(id), bytes, writable));
        }
    }

    fn bind_arguments(&mut self, kernel: &Kernel, launch: &Launch, shared: &mut Arena) -> Result<(), Diagnostic> {
        for (index, (param, arg)) in kernel.params.iter().zip(&launch.args).enumerate() {
            let bytes = match *arg {
                Arg::Value(ref bytes) => bytes.clone(),
                Arg::Buffer(bytes) => self.layout.add_buffer(index, bytes)?.to_le_bytes().into(),
                Arg::Local(bytes) => (shared.place(bytes, param.pointee_align.max(16)) as u32).to_le_bytes().into(),
            };
            if bytes.len() != param.bytes as usize {
                let (name, wanted, given) = (&param.name, param.bytes, bytes.len());
                return Err(Diagnostic::error(format!(
                    "`%{name}` has size {wanted}, but its argument has size {given}"
                )));
            }
            let address = self.layout.add_segment(format!("the parameter `%{}`", param.name), bytes.clone(), false)?;
            self.arguments.push(Argument { bytes, address });
        }
        Ok(())
    }

    /// The address of a function, or of a variable at module scope.
    pub fn address(&self, id: SymbolId) -> u64 {
        match self.homes[&id] {
            Home::Fixed(address) => address,
            Home::Stack(_) => unreachable!("only a function's own variables lie on the stack"),
        }
    }
}

pub fn variables<'a>(image: &'a Image, ids: &'a [SymbolId]) -> impl Iterator<Item = (SymbolId, &'a Variable)> {
    ids.iter().filter_map(|&id| Some((id, image.symbols[id].variable()?)))
}
