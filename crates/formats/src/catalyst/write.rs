use super::{CATALYST_13_12, DEVICES, PT_ENCODINGS, metadata, notes, version_in};
use crate::bytes::from_words;
use crate::dispatch::sgpr_limit;
use crate::elf::*;
use crate::error::{Result, Within, ensure, error};
use crate::opencl::{Access, ClArg, ClType, Heap, Pool, Space, number_resources, outer_elf, padded};
use crate::{Config, Kernel, Key, Module, NO_RESOURCE, Owner, Part, Place};

/// The size of a kernel's `.data` section, unless the source fills it.
const DEFAULT_DATA_SIZE: usize = 4736;
/// Where the notes of a kernel without sections of the source's own start.
const ENCODING_START: u32 = 0x1c0;

/// A kernel whose settings are all worked out.
pub(super) struct Plan<'a> {
    pub module: &'a Module<'a>,
    pub kernel: &'a Kernel<'a>,
    pub config: Config,
    pub driver: u32,
    resources: Vec<u32>,
}

impl<'a> Plan<'a> {
    fn new(module: &'a Module, kernel: &'a Kernel, config: &Config, driver: u32) -> Result<Self> {
        let mut plan = Self { module, kernel, config: config.clone(), driver, resources: Vec::new() };
        plan.count_registers()?;
        plan.fill_ids();
        plan.resources = number_resources(&kernel.cl_args, |arg| plan.pool(arg))?;
        Ok(plan)
    }

    /// The arguments, with the numbers of their descriptors.
    pub fn args(&self) -> impl Iterator<Item = (&'a ClArg, u32)> {
        self.kernel.cl_args.iter().zip(self.resources.iter().copied())
    }

    pub fn sampler_args(&self) -> impl Iterator<Item = &'a ClArg> {
        self.kernel.cl_args.iter().filter(|arg| arg.value_type() == Some(ClType::Sampler))
    }

    pub fn constants(&self) -> Option<&'a [u8]> {
        self.module.parts.filled(Part::Constants)
    }

    pub fn user_sgprs(&self) -> u32 {
        self.kernel.user_data.iter().map(|datum| datum.first + datum.count).max().unwrap_or(0)
    }

    fn count_registers(&mut self) -> Result<()> {
        let limit = sgpr_limit(self.module.gpu.generation()) - 2;
        let (sgprs, mut vgprs) = self.config.needed_registers(&self.kernel.usage, self.user_sgprs());
        if self.config.get(Key::Dims).is_none() {
            vgprs = self.kernel.usage.vgprs;
        }
        let vcc = if self.module.unified_sgpr_count { 2 } else { 0 };
        let sgprs = self.config.get(Key::Sgprs).map_or(sgprs.min(limit).into(), |stated| stated.saturating_sub(vcc));
        ensure!(sgprs <= limit.into(), "it declares {sgprs} SGPRs besides VCC, but the device has {limit}");
        self.config.set(Key::Sgprs, sgprs);
        self.config.fill(Key::Vgprs, [vgprs.into()]);
        Ok(())
    }

    /// Numbers the special buffers as the driver's own compiler does.
    fn fill_ids(&mut self) {
        let (old, prints) = (self.driver < CATALYST_13_12, self.config.flag(Key::UsePrintf));
        let has_buffers =
            self.kernel.cl_args.iter().any(|arg| matches!(arg.pointer, Some(Space::Global | Space::Constant)));
        let id_if = |wanted, id| [if wanted { id } else { NO_RESOURCE }];
        self.config
            .fill(Key::UavId, id_if(old || self.driver > 144505 || has_buffers || prints, if old { 9 } else { 11 }));
        self.config.fill(Key::ConstantsId, id_if(!old, 10));
        self.config.fill(Key::PrintfId, id_if(!old && (self.driver >= 152603 || prints), 9));
        self.config.fill(Key::PrivateId, [8]);
        self.config.fill(Key::UavPrivate, [self.private_copy_size().max(self.config.number(Key::Scratch))]);
    }

    /// The private memory into which a kernel with structure arguments copies them.
    fn private_copy_size(&self) -> u64 {
        let args = &self.kernel.cl_args;
        let size = |arg: &ClArg| match arg.value_type() {
            Some(ClType::Structure) if self.driver >= 159805 => metadata::slot_size(arg),
            _ if self.driver >= 159805 => 0,
            ty => ty.and_then(metadata::shape).map_or(1, |(_, size, lanes)| (size * padded(lanes)).div_ceil(16)) * 32,
        };
        let copies = args.iter().any(|arg| matches!(arg.value_type(), Some(ClType::Structure | ClType::Counter)));
        if copies { args.iter().map(size).sum() } else { 0 }
    }

    fn pool(&self, arg: &ClArg) -> Option<Pool> {
        let spare = self.config.word(Key::UavId);
        let uavs = |valid, first| Some(Pool { name: "UAV", valid, first, shared: Some(spare) });
        match (arg.pointer, arg.ty) {
            _ if notes::is_uav(arg, self.driver) && arg.is_used() => uavs(9..1024, spare + 1),
            _ if notes::is_uav(arg, self.driver) => uavs(spare..spare + 1, spare),
            (Some(Space::Constant), _) => {
                let first = 2 + u32::from(self.constants().is_some());
                Some(Pool { valid: 2..160, first, ..Pool::new("constant buffer", 0) })
            }
            (None, ClType::Image(_)) if arg.access == Access::Read => Some(Pool::new("read-only image", 128)),
            (None, ClType::Image(_)) => Some(Pool::new("write-only image", 8)),
            (None, ClType::Counter) => Some(Pool::new("counter", 8)),
            _ => None,
        }
    }

    fn header(&self) -> Vec<u8> {
        let private_from = |driver| if self.driver >= driver { self.config.word(Key::UavPrivate) } else { 0 };
        let flags = u32::from(self.module.wide) << 3 | self.config.word(Key::UsePrintf) << 1;
        from_words([private_from(164205), 0, private_from(CATALYST_13_12), self.config.word(Key::Lds), flags, 1, 0, 0])
    }
}

/// A kernel's metadata, header and notes.
fn describe(module: &Module, kernel: &Kernel, driver: u32, ids: &mut dyn Iterator<Item = u32>) -> Result<[Vec<u8>; 3]> {
    if let Some(config) = &kernel.config {
        let plan = Plan::new(module, kernel, config, driver)?;
        return Ok([metadata::write(&plan, ids.next().unwrap_or(0))?, plan.header(), notes::write(&plan)]);
    }
    let raw = |part, name| {
        kernel.parts.filled(part).map(Vec::from).ok_or_else(|| error!("it has no `.config` and no `.{name}`"))
    };
    Ok([raw(Part::Metadata, "metadata")?, raw(Part::Header, "header")?, notes::join(&kernel.notes)])
}

/// The driver's version, and its description of itself.
fn driver(module: &Module) -> (u32, Vec<u8>) {
    match (module.driver_version, &module.producer[..]) {
        (version, []) => {
            let name = format!("{}.{}", version / 100, version % 100);
            (version, format!("@(#) OpenCL 1.2 AMD-APP ({name}).  Driver version: {name} (VM)").into())
        }
        (0, info) => (version_in(info), info.to_vec()),
        // Given both, clrxasm writes for the newest driver and leaves the description out.
        _ => (u32::MAX, Vec::new()),
    }
}

pub(crate) fn write(module: &Module) -> Result<Vec<u8>> {
    let device = DEVICES.iter().find(|device| device.0 == module.gpu);
    let &(_, machine, encoding) = device.ok_or_else(|| error!("the Catalyst format has no device {}", module.gpu))?;
    let (driver, driver_info) = driver(module);
    let mut elf = outer_elf(module, machine, 0);
    if !module.kernels.is_empty() {
        elf.section(NewSection::empty(".rodata", SHT_PROGBITS, SHF_ALLOC, 1));
        elf.section(NewSection::empty(".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 1));
    }
    elf.section(NewSection::new(".comment", SHT_PROGBITS, 0, 1, [&module.compile_options[..], &driver_info].concat()));
    elf.user_sections(module, Owner::Main);
    elf.section_table();

    let mut symbols = SymbolTable::default();
    let (mut constants, mut code) = (Heap::new(4), Heap::new(5));
    if !module.compile_options.is_empty() {
        symbols.add(
            "__OpenCL_compile_options",
            STT_OBJECT,
            elf.index(".comment"),
            0,
            module.compile_options.len() as u64,
        );
    }
    if let Some(data) = module.parts.filled(Part::Constants) {
        let name = if driver < CATALYST_13_12 { "__OpenCL_2_global" } else { "__OpenCL_0_global" };
        constants.add(&mut symbols, name, STT_OBJECT, data);
    }
    let taken: Vec<_> = module.kernels.iter().flat_map(|it| metadata::ids_in(it.parts.bytes(Part::Metadata))).collect();
    let mut ids = (1024..).filter(|id| !taken.contains(id));
    for (index, kernel) in module.kernels.iter().enumerate() {
        let name = &kernel.name;
        let [metadata, header, notes] = describe(module, kernel, driver, &mut ids).in_kernel(name)?;
        let inner = write_inner(module, index, encoding, notes).in_kernel(name)?;
        constants.add(&mut symbols, format!("__OpenCL_{name}_metadata"), STT_OBJECT, &metadata);
        code.add(&mut symbols, format!("__OpenCL_{name}_kernel"), STT_FUNC, &inner);
        constants.add(&mut symbols, format!("__OpenCL_{name}_header"), STT_OBJECT, &header);
    }
    if !module.kernels.is_empty() {
        elf.named(".rodata").data = constants.bytes.into();
        elf.named(".text").data = code.bytes.into();
    }
    add_symbols(module, Owner::Main, &mut elf, symbols)?;
    elf.finish()
}

/// Adds the source's symbols that `owner` has. Those in parts that are no sections of their own are left out.
fn add_symbols(module: &Module, owner: Owner, elf: &mut Builder, mut symbols: SymbolTable) -> Result<()> {
    for symbol in &module.symbols {
        if module.owner_of(symbol.place) == owner && elf.index_of(symbol.place).is_some() {
            symbols.add_user(elf, symbol)?;
        }
    }
    elf.set_symbols(".symtab", &symbols);
    Ok(())
}

fn write_inner(module: &Module, index: usize, encoding: u32, notes: Vec<u8>) -> Result<Vec<u8>> {
    let (kernel, owner) = (&module.kernels[index], Owner::Kernel(index));
    let mut elf =
        Builder { os_abi: 0x64, abi_version: 1, kind: ET_EXEC, machine: 0x7d, flags: 1, ..Builder::default() };
    elf.segment_table();
    let encodings = elf.bytes(vec![0; 20]);
    elf.section(NewSection::empty(".shstrtab", SHT_STRTAB, 0, 0));
    elf.section_table();
    let notes = elf.bytes(notes);
    let code =
        elf.part(owner, Part::Code, NewSection::new(".text", SHT_PROGBITS, 0, 0, kernel.parts.bytes(Part::Code)));
    let data = kernel.parts.get(Part::Data).unwrap_or(&[0; DEFAULT_DATA_SIZE]);
    let entry_size = kernel.parts.bytes(Part::Data).len() as u64;
    elf.place(
        Place::Part(owner, Part::Data),
        NewSection { entry_size, ..NewSection::new(".data", SHT_PROGBITS, 0, 0, data) },
    );
    elf.symbol_table(0);
    elf.named(".symtab").info = 1;
    let strings = elf.section(NewSection::empty(".strtab", SHT_STRTAB, 0, 0));
    elf.user_sections(module, owner);
    add_symbols(module, owner, &mut elf, SymbolTable::default())?;
    if elf.named(".strtab").data.len() == 1 {
        elf.named(".strtab").data = vec![0; 2].into();
    }
    elf.segments = vec![
        NewSegment { unloaded: true, ..NewSegment::new(PT_ENCODINGS, 0, encodings..=encodings) },
        NewSegment { unloaded: true, ..NewSegment::new(PT_NOTE, 0, notes..=notes) },
        NewSegment::new(PT_LOAD, 0, code..=strings),
    ];
    let layout = elf.layout()?;
    let mut bytes = elf.finish()?;
    let entry = from_words([encoding, 4, ENCODING_START, bytes.len() as u32 - ENCODING_START, 0]);
    bytes[layout[encodings].offset as usize..][..entry.len()].copy_from_slice(&entry);
    Ok(bytes)
}
