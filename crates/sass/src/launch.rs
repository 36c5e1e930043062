//! The driver's work: placing a kernel's variables, and filling its constant banks.

use std::ops::Range;

use lanesmith_diag::{Diagnostic, Source};
use lanesmith_ir::{AddressWidth, Arg, Launch, Layout, Segment};

use crate::listing::{Image, Kernel, SectionKind};
use crate::syntax::{Cursor, Symbols, evaluate};
use crate::target::{Field, Target};

const BANK_BYTES: u32 = 1 << 16;
/// The bank that holds `__constant__` variables.
const USER_BANK: u32 = 3;
/// The bank that holds the addresses of variables and functions.
const ADDRESS_BANK: u32 = 4;
/// CUDA's limit on static shared memory, which stands in where a file does not give the size.
const MAX_STATIC_SHARED: u64 = 48 << 10;
/// The size of the generic windows onto shared and local memory.
const WINDOW_BYTES: u64 = 1 << 24;

pub const SCRATCH_BYTES: u32 = 1024;
const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];

/// The driver's scratch space follows the kernel's shared memory, and is mapped only for kernels that ask for it.
pub fn scratch_offset(shared_bytes: u32) -> u32 {
    shared_bytes.next_multiple_of(16)
}

/// The functions that the driver supplies, and why calling each one ends the launch.
pub const DRIVER_FUNCTIONS: [(&str, &str); 4] = [
    ("__assertfail", "an assertion failed"),
    ("vprintf", "the kernel calls `printf`, which is not implemented"),
    ("malloc", "the kernel calls `malloc`, which is not implemented"),
    ("free", "the kernel calls `free`, which is not implemented"),
];

/// Code is not in memory, so its addresses are free to name a section in the high word. Section 0 is one above null.
pub fn code_address(section: usize, offset: u64) -> u64 {
    ((section as u64 + 1) << 32) + offset
}

/// The section and the offset of a code address. The driver's functions lie after the last section.
pub fn code_position(address: u64) -> Option<(usize, u32)> {
    Some((((address >> 32) as usize).checked_sub(1)?, address as u32))
}

#[derive(Debug, Default)]
pub struct Bank {
    pub number: u32,
    pub address: u64,
    bytes: Vec<u8>,
    /// The addresses of symbols that the file does not define, and what to tell a kernel that reads one.
    missing: Vec<(Range<u64>, String)>,
}

/// All that code can learn about its launch.
#[derive(Debug, Default)]
pub struct Environment {
    banks: Vec<Bank>,
    /// The address of each section that lies in memory.
    addresses: Vec<Option<u64>>,
    /// The parts of bank 0 before the parameters whose meaning is known.
    fields: Vec<Range<u32>>,
    params: Range<u32>,
    /// Whether the arguments were checked against the kernel's parameters.
    params_checked: bool,
    pub shared_window: u64,
    pub local_window: u64,
    pub shared_bytes: u32,
}

/// A kernel, and the file that it is in.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub source: &'a Source,
    pub target: Target,
    pub image: &'a Image,
    pub kernel: &'a Kernel,
}

impl Subject<'_> {
    pub fn params_start(&self) -> u32 {
        self.kernel.params_start.unwrap_or(self.target.abi().params)
    }
}

/// One warp with no arguments.
pub fn single_warp() -> Launch {
    Launch { grid: [1; 3], block: [32, 1, 1], dynamic_shared_bytes: 0, stack_bytes: 1024, args: Vec::new() }
}

impl Environment {
    pub fn new(subject: Subject, launch: &Launch) -> Result<(Self, Layout), Diagnostic> {
        check_sizes("block", launch.block, MAX_BLOCK)?;
        check_sizes("grid", launch.grid, MAX_GRID)?;
        let mut layout = Layout::new(AddressWidth::Bits64);
        let mut environment = Self::default();
        let params = pack_arguments(subject.kernel, launch, &mut layout)?;
        environment.place_windows(subject, launch, &mut layout)?;
        environment.place_sections(subject, &mut layout)?;
        environment.fill_bank_0(subject, launch, &params, &mut layout)?;
        for Bank { number, address, bytes, .. } in &environment.banks {
            let name = format!("constant bank {number}");
            layout.segments.push(Segment::new(name, *address, bytes.clone(), false));
        }
        Ok((environment, layout))
    }

    /// For checking code with no launch in mind: any parameter may be read, and no variable takes memory.
    pub fn unlaunched(subject: Subject) -> Self {
        let sections =
            subject.image.sections.iter().filter(|it| it.owner.is_empty() || it.owner == subject.kernel.name);
        let bank = |kind| if let SectionKind::Constant(number @ 1..) = kind { Some(number) } else { None };
        let numbers = sections.filter_map(|section| bank(section.kind)).chain([0]);
        let mut environment = Self {
            banks: numbers.map(|number| Bank { number, ..Bank::default() }).collect(),
            addresses: vec![Some(0); subject.image.sections.len()],
            params: subject.params_start()..BANK_BYTES,
            ..Self::default()
        };
        environment.fields(subject, &single_warp(), 0, 0);
        environment
    }

    fn place_windows(&mut self, subject: Subject, launch: &Launch, layout: &mut Layout) -> Result<(), Diagnostic> {
        let fit = |bytes: u64, what: &str| {
            let error =
                || Diagnostic::error(format!("{bytes} bytes of {what} are more than SASS can address (16 MiB)"));
            if bytes <= WINDOW_BYTES { Ok(bytes as u32) } else { Err(error()) }
        };
        let reserved = u64::from(subject.target.abi().reserved_shared);
        let fixed = subject.kernel.shared_bytes.map_or(reserved + MAX_STATIC_SHARED, |bytes| bytes.max(reserved));
        layout.shared_bytes = fit(fixed.saturating_add(launch.dynamic_shared_bytes.into()), "shared memory")?;
        let stack = u64::from(launch.stack_bytes.max(subject.kernel.stack_bytes.unwrap_or(0)));
        layout.private_bytes = fit(stack.next_multiple_of(16), "stack")?;
        self.shared_bytes = layout.shared_bytes;
        (self.shared_window, self.local_window) = (layout.reserve(WINDOW_BYTES)?, layout.reserve(WINDOW_BYTES)?);
        (layout.shared_window, layout.private_window) = (Some(self.shared_window), Some(self.local_window));
        Ok(())
    }

    fn place_sections(&mut self, subject: Subject, layout: &mut Layout) -> Result<(), Diagnostic> {
        let Subject { source, image, kernel, .. } = subject;
        for section in &image.sections {
            let in_memory = matches!(section.kind, SectionKind::Global | SectionKind::Constant(1..));
            let visible = section.owner.is_empty() || section.owner == kernel.name;
            self.addresses.push((in_memory && visible).then(|| layout.reserve(section.size)).transpose()?);
        }
        for (section, address) in image.sections.iter().zip(self.addresses.clone()) {
            let Some(address) = address else { continue };
            let no_room =
                || Diagnostic::error(format!("no memory for the kernel's {} bytes of variables", section.size));
            let (mut bytes, mut missing) = (section.bytes().ok_or_else(no_room)?, Vec::new());
            for relocation in &section.relocations {
                let mut cursor = Cursor::new(source.text(), relocation.expression.clone());
                let value = evaluate(&mut cursor, Some(&Scope { subject, environment: self, here: None }));
                match value {
                    Ok(value) => relocation.apply(&mut bytes, value),
                    // The bank serves all the file's kernels, and this one may not need the symbol.
                    Err(error) if section.kind == SectionKind::Constant(ADDRESS_BANK) => {
                        missing.push((relocation.offset..relocation.offset + relocation.bytes as u64, error.message));
                    }
                    Err(error) => return Err(error.diagnose(source)),
                }
            }
            match section.kind {
                SectionKind::Constant(number) => self.banks.push(Bank { number, address, bytes, missing }),
                _ => layout.segments.push(Segment::new("`__device__` variables", address, bytes, true)),
            }
        }
        Ok(())
    }

    fn fill_bank_0(
        &mut self,
        subject: Subject,
        launch: &Launch,
        params: &[u8],
        layout: &mut Layout,
    ) -> Result<(), Diagnostic> {
        let start = subject.params_start();
        let end = u32::try_from(start as usize + params.len()).ok().filter(|&end| end <= BANK_BYTES);
        self.params =
            start..end.ok_or_else(|| Diagnostic::error("the arguments do not fit in a constant bank (64 KiB)"))?;
        self.params_checked = subject.kernel.params.is_some();
        let address = layout.reserve(BANK_BYTES.into())?;
        let mut bytes = self.fields(subject, launch, layout.private_bytes, address);
        bytes.resize(start as usize, 0);
        bytes.extend(params);
        bytes.resize(bytes.len().next_multiple_of(16), 0);
        self.banks.push(Bank { number: 0, address, bytes, missing: Vec::new() });
        Ok(())
    }

    /// The start of bank 0.
    fn fields(&mut self, subject: Subject, launch: &Launch, stack_bytes: u32, address: u64) -> Vec<u8> {
        let abi = subject.target.abi();
        let mut bytes = vec![0; abi.params as usize];
        let pointer = |address: u64| vec![address as u32, (address >> 32) as u32];
        for &(offset, field) in abi.fields {
            let words = match field {
                Field::BlockSize => launch.block.to_vec(),
                Field::GridSize => launch.grid.to_vec(),
                Field::StackPointer => vec![stack_bytes],
                Field::Descriptor => pointer(0),
                Field::GridId => pointer(1),
                Field::SharedWindow => pointer(self.shared_window),
                Field::LocalWindow => pointer(self.local_window),
                Field::ConstantWindow => pointer(self.bank(USER_BANK).map_or(0, |bank| bank.address)),
                Field::BankAddress => pointer(address),
                Field::ParamsAddress => pointer(address + u64::from(subject.params_start())),
                Field::DynamicSharedBytes => vec![launch.dynamic_shared_bytes],
                Field::ReservedSharedBytes => vec![abi.reserved_shared],
                Field::ScratchOffset => vec![scratch_offset(self.shared_bytes)],
                Field::Multiprocessors => vec![1],
            };
            self.fields.push(offset..offset + 4 * words.len() as u32);
            let slots = bytes[offset as usize..].as_chunks_mut().0;
            slots.iter_mut().zip(words).for_each(|(slot, word)| *slot = word.to_le_bytes());
        }
        bytes
    }

    pub fn bank(&self, number: u32) -> Option<&Bank> {
        self.banks.iter().find(|bank| bank.number == number)
    }

    /// Whether this offset in bank 0 lies before the parameters, and holds something that is known.
    pub fn has_field(&self, offset: u32) -> bool {
        self.fields.iter().any(|field| field.contains(&offset))
    }

    /// Up to four bytes of a bank, or why the kernel may not read them.
    pub fn constant(&self, bank: &Bank, offset: u32, size: u32) -> Result<u32, String> {
        let name = || format!("c[{:#x}][{offset:#x}]", bank.number);
        if offset >= BANK_BYTES {
            return Err(format!("{} is beyond the end of the bank", name()));
        }
        if let Some((_, why)) = bank.missing.iter().find(|(place, _)| place.contains(&offset.into())) {
            return Err(format!("{} is an address, but {why}", name()));
        }
        if bank.number == 0 && offset < self.params.start && !self.has_field(offset) {
            return Err(format!("{} is a value of the driver's that is not implemented", name()));
        }
        if bank.number == 0 && offset >= self.params.end && !self.params_checked {
            let (at, given) = (offset - self.params.start, self.params.len());
            return Err(format!("{} is byte {at} of the arguments, but only {given} bytes are given", name()));
        }
        // The compiler may widen a read past the last variable.
        let byte = |at: u32| u32::from(bank.bytes.get((offset + at) as usize).copied().unwrap_or(0));
        Ok((0..size).map(|at| byte(at) << (8 * at)).sum())
    }
}

fn check_sizes(what: &str, sizes: [u32; 3], limits: [u32; 3]) -> Result<(), Diagnostic> {
    match (0..3).find(|&axis| sizes[axis] > limits[axis]) {
        None => Ok(()),
        Some(axis) => {
            let (name, size, limit) = (["x", "y", "z"][axis], sizes[axis], limits[axis]);
            Err(Diagnostic::error(format!("the {what} is {size} along {name}, and CUDA allows {limit}")))
        }
    }
}

/// Lays the arguments out as the file says, or else each at a multiple of its size.
fn pack_arguments(kernel: &Kernel, launch: &Launch, layout: &mut Layout) -> Result<Vec<u8>, Diagnostic> {
    let mut packed = Vec::new();
    for (index, argument) in launch.args.iter().enumerate() {
        let bytes = match argument {
            Arg::Value(bytes) => bytes.clone(),
            Arg::Buffer(size) => layout.add_buffer(index, *size)?.to_le_bytes().to_vec(),
            Arg::Local(_) => {
                let error = Diagnostic::error("a CUDA kernel takes no `local` argument");
                return Err(error.help("give the size of its dynamic shared memory with `--shared`"));
            }
        };
        let declared = kernel.params.as_ref().and_then(|params| params.get(index)).map(|param| param.0 as usize);
        let alignment = 1 << bytes.len().trailing_zeros().min(3);
        packed.resize(declared.unwrap_or(packed.len().next_multiple_of(alignment)), 0);
        packed.extend(bytes);
    }
    Ok(packed)
}

/// The symbols as one instruction sees them, or as data does.
pub struct Scope<'a> {
    pub subject: Subject<'a>,
    pub environment: &'a Environment,
    /// The section and the offset of the instruction.
    pub here: Option<(usize, u64)>,
}

impl Symbols for Scope<'_> {
    fn address(&self, name: &str, generic: bool) -> Option<u64> {
        let Subject { image, kernel, .. } = self.subject;
        // A linker may move the targets of indirect calls into a table. Here they stay where they are.
        if name == "__UFT_OFFSET" {
            return Some(0);
        }
        let Some((section, offset)) = self.position(name) else {
            let param = kernel.params.iter().flatten().find(|(_, param)| param.name.as_deref() == Some(name));
            let driver = || DRIVER_FUNCTIONS.iter().position(|function| function.0 == name);
            return param
                .map(|(offset, _)| u64::from(self.subject.params_start() + offset))
                .or_else(|| Some(code_address(image.sections.len() + driver()?, 0)));
        };
        match image.sections[section].kind {
            SectionKind::Code => Some(code_address(section, offset)),
            SectionKind::Shared if generic => Some(self.environment.shared_window + offset),
            SectionKind::Shared | SectionKind::Constant(_) if !generic => Some(offset),
            _ => Some(self.environment.addresses[section]? + offset),
        }
    }

    fn position(&self, name: &str) -> Option<(usize, u64)> {
        if name == "." { self.here } else { self.subject.image.find(name, self.here.map(|here| here.0)) }
    }
}
