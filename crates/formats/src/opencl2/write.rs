use super::*;
use crate::bytes::from_words;
use crate::elf::*;
use crate::error::{Result, Within, ensure, error};
use crate::opencl::{Heap, outer_elf};
use crate::{Bits, Fixup, Format, Module, Owner, Part, Place, Symbol, hsa};

/// What every compiler gave as the metadata of the code.
const DEFAULT_ISA_METADATA: [u32; 5] = [0x68_0000, 0, 0x800_0000, 0x942, 0];
/// The size of a sampler's descriptor in the constants, and of its initial value.
const SAMPLER_SIZE: u64 = 8;
const STT_SAMPLER: u8 = 12;
const R_SAMPLER: u64 = 4;
const PT_DATA: u32 = 0x6000_0001;
const PT_CONSTANTS: u32 = 0x6000_0002;
const PT_CODE: u32 = 0x6000_0003;

pub(crate) fn write(module: &Module) -> Result<Vec<u8>> {
    let (gpu, driver) = (module.gpu, module.driver_version);
    let number = devices::number(gpu, driver).ok_or_else(|| match devices::first_driver(gpu) {
        Some(first) => error!("{gpu} needs driver version {first} or later, not {driver}"),
        None => error!("the OpenCL 2.0 format has no device {gpu}"),
    })?;
    let is_old = driver < CRIMSON_15;
    let has_data = [Part::Constants, Part::Data].iter().any(|&part| module.parts.filled(part).is_some());
    ensure!(!(is_old && has_data), "global data needs driver version {CRIMSON_15} or later, not {driver}");
    let built_by = if is_old { "AMD-COMP-LIB-v0.8 (0.0.326)" } else { "AMD-COMP-LIB-v0.8 (0.0.SC_BUILD_NUMBER)" };
    let version = if module.producer.is_empty() { built_by.as_bytes() } else { &module.producer };
    let options = &module.compile_options[..];

    let mut elf = outer_elf(module, if module.wide { MACHINE_64 } else { MACHINE_32 }, number);
    elf.section(NewSection::new(".comment", SHT_PROGBITS, 0, 1, [options, version].concat()));
    let (has_metadata, has_code) = (!module.kernels.is_empty(), !module.kernels.is_empty() || !is_old);
    if has_metadata {
        elf.section(NewSection::empty(".rodata", SHT_PROGBITS, SHF_ALLOC, 1));
    }
    if has_code {
        elf.section(NewSection::empty(".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 1));
    }
    elf.user_sections(module, Owner::Main);
    elf.section_table();

    let mut symbols = SymbolTable::default();
    let (mut metadata, mut code) = (Heap::new(elf.index(".rodata")), Heap::new(elf.index(".text")));
    if !options.is_empty() {
        symbols.add(OPTIONS_SYMBOL, STT_OBJECT, elf.index(".comment"), 0, options.len() as u64);
    }
    for (index, kernel) in module.kernels.iter().enumerate() {
        let made = kernel.config.as_ref().map(|config| metadata::write(module, index, config));
        let made = made.transpose().in_kernel(&kernel.name)?;
        let bytes = made.as_deref().unwrap_or(kernel.parts.bytes(Part::Metadata));
        metadata.add(&mut symbols, METADATA_SYMBOL.of(&kernel.name), STT_OBJECT, bytes);
    }
    if let Some(brig) = module.sections.iter().find(|section| section.name == ".brig" && section.owner == Owner::Main) {
        symbols.add("__BRIG__", STT_OBJECT, elf.index(".brig"), 0, brig.data.len() as u64);
    }
    if is_old {
        add_old_kernels(module, &mut symbols, &mut metadata, &mut code)?;
    } else {
        code.bytes = Inner::new(module)?.write()?;
    }
    symbols.add(VERSION_SYMBOL, STT_OBJECT, elf.index(".comment"), options.len() as u64, version.len() as u64);
    for symbol in module.symbols.iter().filter(|symbol| module.owner_of(symbol.place) == Owner::Main) {
        symbols.add_user(&elf, symbol)?;
    }
    elf.set_symbols(".symtab", &symbols);
    for (name, heap, _) in
        [(".rodata", metadata, has_metadata), (".text", code, has_code)].into_iter().filter(|it| it.2)
    {
        elf.named(name).data = heap.bytes.into();
    }
    elf.finish()
}

fn add_old_kernels(module: &Module, symbols: &mut SymbolTable, metadata: &mut Heap, code: &mut Heap) -> Result<()> {
    let default = from_words(DEFAULT_ISA_METADATA);
    for kernel in &module.kernels {
        let (stub, setup) = setup::write(module, kernel).in_kernel(&kernel.name)?;
        code.add(
            symbols,
            BINARY_SYMBOL.of(&kernel.name),
            STT_FUNC,
            &[&stub, &setup, kernel.parts.bytes(Part::Code)].concat(),
        );
        let isa_metadata = kernel.parts.get(Part::IsaMetadata).unwrap_or(&default);
        metadata.add(symbols, ISA_METADATA_SYMBOL.of(&kernel.name), STT_OBJECT, isa_metadata);
    }
    Ok(())
}

/// Where a kernel lies in the code of all.
struct Span {
    start: u64,
    /// After its setup.
    code: u64,
    end: u64,
}

/// The inner ELF file.
struct Inner<'a> {
    module: &'a Module<'a>,
    elf: Builder<'a>,
    code: Vec<u8>,
    spans: Vec<Span>,
    relocations: Vec<Fixup>,
    samplers: Vec<u8>,
}

impl<'a> Inner<'a> {
    fn new(module: &'a Module) -> Result<Self> {
        let elf = Builder {
            wide: true,
            os_abi: ELFOSABI_AMDGPU_HSA,
            kind: ET_REL,
            machine: EM_AMDGPU,
            addresses: Addresses::Packed,
            ..Builder::default()
        };
        let samplers = match &module.samplers {
            Some(values) => from_words(values.iter().flat_map(|&value| [0x1_0008, value])),
            None => module.parts.bytes(Part::Samplers).to_vec(),
        };
        let mut inner = Self { module, elf, code: Vec::new(), spans: Vec::new(), relocations: Vec::new(), samplers };
        match module.parts.get(Part::Code) {
            Some(code) => inner.embed_setups(code)?,
            None => inner.join_kernels()?,
        }
        inner.check_samplers()?;
        Ok(inner)
    }

    /// Kernels that share their code leave room for their setups in it.
    fn embed_setups(&mut self, code: &[u8]) -> Result<()> {
        let module = self.module;
        let mut starts: Vec<_> = module.kernels.iter().map(|kernel| kernel.offset).collect();
        starts.sort_unstable();
        (self.code, self.relocations) = (code.to_vec(), module.relocations.clone());
        for kernel in &module.kernels {
            let (_, setup) = setup::write(module, kernel).in_kernel(&kernel.name)?;
            let (start, size) = (kernel.offset, if setup.is_empty() { hsa::HEADER_SIZE } else { setup.len() as u64 });
            let end =
                starts.get(starts.partition_point(|&other| other < start) + 1).copied().unwrap_or(code.len() as u64);
            ensure!(
                start.saturating_add(size) <= end,
                "kernel `{}` is smaller than its setup of {size} bytes",
                kernel.name
            );
            hsa::embed(&setup, &mut self.code, ".text", start).in_kernel(&kernel.name)?;
            self.spans.push(Span { start, code: start + size, end });
        }
        Ok(())
    }

    fn join_kernels(&mut self) -> Result<()> {
        for kernel in &self.module.kernels {
            self.code.resize(self.code.len().next_multiple_of(256), 0);
            let start = self.code.len() as u64;
            self.code.extend(setup::write(self.module, kernel).in_kernel(&kernel.name)?.1);
            let code = self.code.len() as u64;
            self.code.extend(kernel.parts.bytes(Part::Code));
            self.spans.push(Span { start, code, end: self.code.len() as u64 });
            self.relocations.extend(kernel.relocations.iter().map(|it| Fixup { offset: code + it.offset, ..*it }));
        }
        self.relocations.sort_by_key(|fixup| fixup.offset);
        Ok(())
    }

    fn sampler_count(&self) -> u64 {
        self.samplers.len() as u64 / SAMPLER_SIZE
    }

    fn constants_size(&self) -> u64 {
        self.module.parts.bytes(Part::Constants).len() as u64
    }

    fn check_samplers(&self) -> Result<()> {
        let (count, offsets) = (self.sampler_count(), &self.module.sampler_offsets);
        ensure!(count == 0 || self.constants_size() > 0, "samplers need `.globaldata` to hold their descriptors");
        let placed = offsets.last_key_value().map_or(count, |(last, _)| last.saturating_add(1));
        ensure!(placed == count, "`.samplerreloc` places {placed} samplers, but there are {count}");
        for (id, offset) in offsets {
            ensure!(
                offset.saturating_add(SAMPLER_SIZE) <= self.constants_size(),
                "sampler {id} lies outside `.globaldata`"
            );
        }
        for kernel in &self.module.kernels {
            let unknown = kernel.samplers.iter().find(|&&id| u64::from(id) >= count);
            unknown.map_or(Ok(()), |id| Err(error!("there is no sampler {id}"))).in_kernel(&kernel.name)?;
        }
        Ok(())
    }

    /// Where a sampler's descriptor lies in the constants. Unless the source places them, they follow from `first`.
    fn sampler_offset(&self, id: u64, first: u64) -> u64 {
        let offsets = &self.module.sampler_offsets;
        if offsets.is_empty() { first.wrapping_add(SAMPLER_SIZE * id) } else { offsets.get(&id).copied().unwrap_or(0) }
    }

    fn write(mut self) -> Result<Vec<u8>> {
        let module = self.module;
        let is_reordered = module.driver_version >= CRIMSON_16;
        let strings = |name| NewSection::empty(name, SHT_STRTAB, SHF_STRINGS, if is_reordered { 8 } else { 1 });
        let notes = || NewSection::new(".note", SHT_NOTE, 0, 8, notes(module));
        self.elf.segment_table();
        if is_reordered {
            self.elf.section(strings(".shstrtab"));
            self.elf.section(strings(".strtab"));
            self.elf.section(notes());
            self.add_segments();
            self.elf.symbol_table(8);
            self.add_relocation_sections();
        } else {
            self.add_segments();
            self.add_relocation_sections();
            self.elf.section(notes());
            self.elf.section(strings(".strtab"));
            self.elf.symbol_table(8);
            self.elf.section(strings(".shstrtab"));
        }
        let mut owners: Vec<_> = module.sections.iter().map(|it| it.owner).filter(|&it| it != Owner::Main).collect();
        owners.dedup();
        owners.into_iter().for_each(|owner| self.elf.user_sections(module, owner));
        self.elf.section_table();
        let mut symbols = SymbolTable { headless: !is_reordered, ..SymbolTable::default() };
        if !module.kernels.is_empty() {
            self.add_named_symbols(&mut symbols)?;
        }
        self.link(&mut symbols)?;
        self.elf.set_symbols(".symtab", &symbols);
        self.elf.finish()
    }

    fn add_segments(&mut self) {
        let (module, elf) = (self.module, &mut self.elf);
        let mut add = |part, section: NewSection<'a>| elf.part(Owner::Inner, part, section.loaded());
        let data = module
            .parts
            .filled(Part::Data)
            .map(|it| add(Part::Data, NewSection::new(DATA, SHT_PROGBITS, 0x90_0003, 8, it)));
        let bss = (module.bss_size > 0).then(|| {
            let section =
                NewSection::empty(BSS, SHT_NOBITS, 0x90_0003, if module.bss_align == 0 { 8 } else { module.bss_align });
            add(Part::Bss, NewSection { reserved: module.bss_size, ..section })
        });
        let constants = module.parts.filled(Part::Constants).map(|bytes| {
            let mut bytes = bytes.to_vec();
            if module.driver_version < CRIMSON_16 {
                // The three kinds of data together are padded to the alignment of the code.
                let before = module.parts.bytes(Part::Data).len() + (module.bss_size % 256) as usize;
                bytes.resize((before + bytes.len()).next_multiple_of(256) - before, 0);
            }
            add(Part::Constants, NewSection::new(CONSTANTS, SHT_PROGBITS, 0xa0_0003, 8, bytes))
        });
        if module.kernels.is_empty() {
            return;
        }
        let code = add(Part::Code, NewSection::new(CODE, SHT_PROGBITS, 0xc0_0007, 256, std::mem::take(&mut self.code)));
        let writable = data.or(bss).zip(bss.or(data));
        elf.segments.extend(writable.map(|(first, last)| NewSegment::new(PT_DATA, PF_R | PF_W, first..=last)));
        elf.segments.extend(constants.map(|piece| NewSegment::new(PT_CONSTANTS, PF_R | PF_W, piece..=piece)));
        let access = if module.driver_version >= CRIMSON_16 { PF_X } else { PF_W };
        elf.segments.push(NewSegment::new(PT_CODE, PF_R | access, code..=code));
    }

    fn add_relocation_sections(&mut self) {
        // For the first layout clrxasm counts on relocations of the code. Without any, its link is one section too far.
        let is_miscounted = self.module.driver_version < CRIMSON_16 && self.relocations.is_empty();
        let table = |elf: &Builder, name, target| NewSection {
            link: if is_miscounted { ".shstrtab" } else { ".symtab" },
            info: elf.index(target).into(),
            entry_size: RELA.size(true),
            ..NewSection::empty(name, SHT_RELA, 0, 8)
        };
        if !self.samplers.is_empty() {
            let align = if self.module.driver_version >= CRIMSON_16 { 8 } else { 1 };
            let section = NewSection::new(SAMPLERS, SHT_PROGBITS, SHF_MERGE, align, self.samplers.clone());
            self.elf.part(Owner::Inner, Part::Samplers, NewSection { entry_size: SAMPLER_SIZE, ..section });
            self.elf.section(table(&self.elf, SAMPLER_RELOCATIONS, CONSTANTS));
        }
        if !self.relocations.is_empty() {
            self.elf.section(table(&self.elf, CODE_RELOCATIONS, CODE));
        }
    }

    /// The source's symbols that belong here. Those in a kernel's own code move into the code of all.
    fn user_symbols(&self) -> Vec<Symbol> {
        let adopt = |symbol: &Symbol| match symbol.place {
            Place::Part(Owner::Kernel(index), Part::Code) => {
                let value = symbol.value.wrapping_add(self.spans[index].code);
                Some(Symbol { place: Place::Part(Owner::Inner, Part::Code), value, ..symbol.clone() })
            }
            place => (self.module.owner_of(place) == Owner::Inner).then(|| symbol.clone()),
        };
        self.module.symbols.iter().filter_map(adopt).collect()
    }

    /// Adds the symbols that the driver finds by name: global variables, samplers and kernels.
    fn add_named_symbols(&self, symbols: &mut SymbolTable) -> Result<()> {
        for symbol in self.user_symbols() {
            if DATA_PARTS.iter().any(|&(part, _)| symbol.place == Place::Part(Owner::Inner, part)) {
                let name = format!("&input_bc::&{}", symbol.name);
                symbols.add_user(&self.elf, &Symbol { name, info: STT_OBJECT, other: 0, ..symbol })?;
            }
        }
        let mut unnamed: std::collections::BTreeSet<_> = (0..self.sampler_count()).collect();
        // clrxasm counts one byte for each sampler here, and eight in the relocations.
        let first = self.constants_size().wrapping_sub(self.sampler_count());
        let add_sampler = |symbols: &mut SymbolTable, id| {
            let name = format!("&input_bc::&_.Samp{id}");
            symbols.add(name, STT_OBJECT, self.elf.index(CONSTANTS), self.sampler_offset(id, first), SAMPLER_SIZE);
        };
        for (kernel, span) in self.module.kernels.iter().zip(&self.spans) {
            let own = kernel.samplers.iter().map(|&id| u64::from(id)).filter(|id| unnamed.remove(id));
            own.for_each(|id| add_sampler(symbols, id));
            let (name, size) = (KERNEL_SYMBOL.of(&kernel.name), span.end - span.start);
            symbols.add(name, global(STT_AMDGPU_HSA_KERNEL), self.elf.index(CODE), span.start, size);
        }
        unnamed.into_iter().for_each(|id| add_sampler(symbols, id));
        Ok(())
    }

    /// Fills the relocation tables, and adds the symbols that they refer to and the source's own.
    fn link(&mut self, symbols: &mut SymbolTable) -> Result<()> {
        let mut bases = Vec::new();
        for (part, name) in DATA_PARTS.into_iter().chain([(Part::Code, CODE)]).filter(|it| self.elf.index(it.1) != 0) {
            bases.push((part, symbols.next_index()));
            symbols.add(format!("__hsa_section{name}"), STT_SECTION, self.elf.index(name), 0, 0);
        }
        let first = self.constants_size().wrapping_sub(SAMPLER_SIZE * self.sampler_count()) & !7;
        for id in 0..self.sampler_count() {
            let entry = [self.sampler_offset(id, first), R_SAMPLER, symbols.next_index(), 0];
            RELA.pack(true, entry, self.elf.named(SAMPLER_RELOCATIONS).data.to_mut());
            symbols.add("", STT_SAMPLER, self.elf.index(SAMPLERS), SAMPLER_SIZE * id, 0);
        }
        for fixup in &self.relocations {
            let base = bases.iter().find(|base| base.0 == fixup.part);
            let base = base.ok_or_else(|| error!("the code refers to a section of global data that is empty"))?;
            let kind = if fixup.bits == Bits::High { R_AMDGPU_ABS32_HI } else { R_AMDGPU_ABS32_LO };
            RELA.pack(true, [fixup.offset, kind, base.1, fixup.addend], self.elf.named(CODE_RELOCATIONS).data.to_mut());
        }
        for symbol in self.user_symbols() {
            symbols.add_user(&self.elf, &symbol)?;
        }
        // Without kernels the driver writes no symbols at all.
        if self.module.kernels.is_empty() {
            symbols.symbols.clear();
        }
        Ok(())
    }
}

/// The notes as the drivers write them, down to the stray bytes in their padding.
fn notes(module: &Module) -> Vec<u8> {
    let (driver, wide) = (module.driver_version, module.wide);
    let version = hsa::device_version(module, Format::OpenCl2);
    let code_object = (1, from_words([1, 0]));
    let hsail = (2, [from_words([1, 0]), vec![1, wide.into(), 1, 0]].concat());
    let notes = if driver >= CRIMSON_16 {
        let options: &[u8] = match driver {
            GPU_PRO | 207903 => b"\x16\0-hsa_call_convention=0\0t",
            _ if wide => b"\x16\0-hsa_call_convention=0\0\0",
            _ => b"\x32\0-hsa_call_convention=0 -use-buffer-for-hsa-global \0R",
        };
        let producer = [&from_words([25, 1, 0])[..], b"AMD HSA Runtime Finalizer\0\0\0\0"].concat();
        [code_object, hsail, (hsa::NOTE_ISA, hsa::isa_note(version, 26)), (4, producer), (5, options.into())]
    } else {
        let (options, producer): (&[u8], &[u8]) = if wide {
            (b"\x16\0-hsa_call_convention=\0\0", b"\xf0\x83\x17\xfb\xfc\x7f\0\0")
        } else {
            (b"\x31\0-hsa_call_convention=0 -use-buffer-for-hsa-globa\0\0", b"\xb0\xa6\xf2\0")
        };
        [code_object, hsail, (5, options.into()), (hsa::NOTE_ISA, hsa::isa_note(version, 30)), (4, producer.into())]
    };
    notes.iter().flat_map(|(kind, data)| note("AMD", *kind, data)).collect()
}
