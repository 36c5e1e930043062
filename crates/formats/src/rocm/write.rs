use lanesmith_gcn::Generation;

use super::{DEFAULT_V3_FLAGS, NOTE_MESSAGE_PACK, NOTE_TARGET, NOTE_YAML, metadata};
use crate::bytes::{from_words, round_up};
use crate::dispatch::sgprs_field;
use crate::elf::*;
use crate::error::{Result, Within, ensure, error};
use crate::{Config, Format, Kernel, Key, Module, Owner, Part, Place, hsa};

const PAGE: u64 = 0x1000;
const STV_HIDDEN: u8 = 2;
const STV_PROTECTED: u8 = 3;
const CODE: Place = Place::Part(Owner::Main, Part::Code);
const CONSTANTS: Place = Place::Part(Owner::Main, Part::Constants);

pub(crate) fn write(module: &Module) -> Result<Vec<u8>> {
    build(module)?.finish()
}

/// The address that the code, the constants and the global offset table will have.
pub(crate) fn addresses(module: &Module) -> Result<Vec<(Part, u64)>> {
    let mut elf = build(module)?;
    let layout = elf.layout()?;
    let address = |part| Some((part, layout[elf.piece_of(elf.index_of(Place::Part(Owner::Main, part))?)?].address));
    Ok([Part::Constants, Part::Code, Part::Got].into_iter().filter_map(address).collect())
}

fn build<'a>(module: &'a Module) -> Result<Builder<'a>> {
    let has_descriptors = module.rocm.abi_version > 0;
    let needs_constants = has_descriptors || module.rocm.message_pack;
    ensure!(
        !needs_constants || module.parts.get(Part::Constants).is_some(),
        "section `.rodata` is missing; it must start with {} bytes for each kernel's descriptor",
        hsa::DESCRIPTOR_SIZE
    );
    let mut code = module.parts.bytes(Part::Code).to_vec();
    let (mut settings, mut described) = (Vec::new(), Vec::new());
    let mut descriptors = module.parts.bytes(Part::Constants).chunks(hsa::DESCRIPTOR_SIZE as usize);
    for kernel in &module.kernels {
        let config = kernel.hsa.clone().map(|config| complete(module, kernel, config)).transpose();
        let config = config.in_kernel(&kernel.name)?;
        let raw = if has_descriptors {
            descriptors.next().and_then(|descriptor| hsa::DESCRIPTOR_V3.read(descriptor).ok())
        } else {
            Some(embed_header(kernel, &config, &mut code)?)
        };
        described.push(describe(module, kernel, config.as_ref(), raw.as_ref()));
        settings.push(config);
    }
    let generated =
        module.rocm.generate_metadata || module.rocm.new_layout && module.parts.get(Part::Metadata).is_none();
    let metadata =
        if generated { metadata::write(module, &described)? } else { module.parts.bytes(Part::Metadata).to_vec() };
    let mut elf = sections(module, code, notes(module, &metadata));
    // The symbols' values depend on the layout, and the layout on the size of their tables.
    link(module, &mut elf)?;
    link(module, &mut elf)?;
    if has_descriptors {
        embed_descriptors(module, settings, &mut elf)?;
    }
    Ok(elf)
}

/// The settings of a kernel's header or descriptor, with everything that the source leaves open worked out.
fn complete(module: &Module, kernel: &Kernel, mut config: Config) -> Result<Config> {
    let (generation, rocm) = (module.gpu.generation(), &module.rocm);
    let (_, end) = metadata::offsets(&kernel.hsa_args, rocm.message_pack);
    config.fill(Key::KernargSize, [if rocm.message_pack { end } else { round_up(end, 16) }]);
    config.fill(Key::Lds, [0]);
    config.fill(Key::Scratch, [0]);
    config.fill(Key::CodeVersion, [1, rocm.new_layout.into()]);
    config.fill(Key::Machine, hsa::machine(module));
    if kernel.is_function && rocm.abi_version > 0 {
        config.fill(Key::EntryOffset, [u64::MAX]);
    }
    let registers = hsa::complete(generation, kernel, &mut config, !rocm.new_layout);
    let shared = config.word(Key::SharedVgprs);
    ensure!(registers.vgprs.next_multiple_of(8) + shared <= 256, "its own and its shared VGPRs are more than 256");
    if generation >= Generation::Gcn1_5 {
        config.set(Key::Rsrc3, config.word(Key::Rsrc3) | shared.div_ceil(8));
        if rocm.abi_version > 0 && rocm.message_pack {
            config.set(Key::Rsrc1, config.word(Key::Rsrc1) | sgprs_field(registers.sgprs));
        }
    }
    config.set(Key::Sgprs, registers.sgprs);
    config.set(Key::Vgprs, registers.vgprs);
    Ok(config)
}

/// Puts the kernel's header into the code, and gives the settings of what is there.
fn embed_header(kernel: &Kernel, config: &Option<Config>, code: &mut [u8]) -> Result<Config> {
    let mut embed = || {
        if let Some(config) = config {
            hsa::embed(&hsa::write_header(config, kernel)?, code, ".text", kernel.offset)?;
        }
        hsa::HEADER.read(hsa::HEADER.at(code, kernel.offset)?)
    };
    embed().in_kernel(&kernel.name)
}

/// The settings of a kernel's metadata. Those that the source leaves open follow its settings, or else the raw bytes.
fn describe(module: &Module, kernel: &Kernel, config: Option<&Config>, raw: Option<&Config>) -> Config {
    let mut described = kernel.config.clone().unwrap_or_default();
    if let Some(config) = config {
        described.fill(Key::MdSgprs, [config.number(Key::Sgprs)]);
        described.fill(Key::MdVgprs, [config.number(Key::Vgprs)]);
        // clrxasm gives the exponent here, not the alignment.
        described.fill(Key::MdKernargAlign, [config.number(Key::KernargAlign).ilog2().into()]);
    }
    if let Some(source) = config.or(raw) {
        let copies = [
            (Key::MdKernargSize, Key::KernargSize),
            (Key::MdKernargAlign, Key::KernargAlign),
            (Key::MdLds, Key::Lds),
            (Key::MdScratch, Key::Scratch),
            (Key::MdWaveSize, Key::WaveSize),
            (Key::MdSgprs, Key::WaveSgprs),
            (Key::MdVgprs, Key::ItemVgprs),
        ];
        for (key, number) in copies.into_iter().filter_map(|(key, from)| Some((key, source.get(from)?))) {
            described.fill(key, [number]);
        }
    }
    if !module.rocm.message_pack {
        described.fill(Key::MaxGroupSize, [256]);
    }
    described
}

fn embed_descriptors(module: &Module, settings: Vec<Option<Config>>, elf: &mut Builder) -> Result<()> {
    let layout = elf.layout()?;
    let [code, constants] =
        [".text", ".rodata"].map(|name| elf.piece_of(elf.index(name)).map_or(0, |it| layout[it].address));
    let section = elf.named(".rodata").data.to_mut();
    let offsets = (0..).step_by(hsa::DESCRIPTOR_SIZE as usize);
    for ((kernel, config), offset) in module.kernels.iter().zip(settings).zip(offsets) {
        let embed = || {
            ensure!(kernel.parts.get(Part::ControlDirective).is_none(), "a descriptor has no control directive");
            if let Some(config) = config {
                hsa::embed(&hsa::DESCRIPTOR_V3.write(&config), section, ".rodata", offset)?;
            }
            hsa::DESCRIPTOR.at(section, offset)?;
            // No symbol leads to the descriptor of a function, and clrxasm gives it no entry point.
            if kernel.is_function {
                return Ok(());
            }
            let distance = code.wrapping_add(kernel.offset).wrapping_sub(constants + offset);
            hsa::embed(&distance.to_le_bytes(), section, ".rodata", offset + hsa::ENTRY_FIELD)
        };
        embed().in_kernel(&kernel.name)?;
    }
    Ok(())
}

fn notes(module: &Module, metadata: &[u8]) -> Vec<u8> {
    let rocm = &module.rocm;
    let mut notes = Vec::new();
    if rocm.abi_version == 0 {
        let version @ [major, minor, stepping] = hsa::device_version(module, Format::Rocm);
        notes.push(note("AMD", 1, &from_words([2, 1])));
        notes.push(note("AMD", hsa::NOTE_ISA, &hsa::isa_note(version, 27)));
        if !rocm.target.is_empty() {
            notes.push(note("AMD", NOTE_TARGET, &rocm.target));
        } else if !rocm.triple.is_empty() {
            let device = format!("-gfx{major}{minor}{stepping}");
            notes.push(note("AMD", NOTE_TARGET, &[&rocm.triple, device.as_bytes()].concat()));
        }
    }
    if !metadata.is_empty() {
        let (name, kind) = if rocm.message_pack { ("AMDGPU", NOTE_MESSAGE_PACK) } else { ("AMD", NOTE_YAML) };
        notes.push(note(name, kind, metadata));
    }
    notes.concat()
}

/// The sections and segments. The tables are still empty.
fn sections<'a>(module: &'a Module, code: Vec<u8>, notes: Vec<u8>) -> Builder<'a> {
    let rocm = &module.rocm;
    let (has_descriptors, has_got) = (rocm.abi_version > 0, !rocm.got.is_empty());
    let default_flags = if has_descriptors { DEFAULT_V3_FLAGS } else { 2 * u32::from(rocm.new_layout) };
    let mut elf = Builder {
        wide: true,
        os_abi: ELFOSABI_AMDGPU_HSA,
        abi_version: rocm.abi_version,
        kind: ET_DYN,
        machine: EM_AMDGPU,
        flags: rocm.flags.unwrap_or(default_flags),
        addresses: Addresses::Offsets,
        ..Builder::default()
    };
    let table = |name, kind, align, link, entry_size| NewSection {
        link,
        entry_size,
        ..NewSection::empty(name, kind, SHF_ALLOC, align).loaded()
    };
    let add_constants = |elf: &mut Builder<'a>, align| {
        if let Some(data) = module.parts.get(Part::Constants) {
            elf.place(CONSTANTS, NewSection::new(".rodata", SHT_PROGBITS, SHF_ALLOC, align, data).loaded());
        }
    };
    let mut notes = Some(NewSection::new(".note", SHT_NOTE, 0, 4, notes));

    let headers = elf.segment_table();
    let early_notes = notes.take_if(|_| rocm.new_layout).map(|notes| elf.section(notes));
    if !has_descriptors {
        add_constants(&mut elf, 4);
    }
    elf.section(table(".dynsym", SHT_DYNSYM, 8, ".dynstr", SYMBOL.size(true)));
    elf.section(table(".hash", SHT_HASH, 4, ".dynsym", 0));
    elf.section(table(".dynstr", SHT_STRTAB, 1, "", 0));
    if has_descriptors {
        add_constants(&mut elf, 64);
    }
    if has_got {
        elf.section(table(".rela.dyn", SHT_RELA, 8, ".dynsym", RELA.size(true)));
    }
    let text = NewSection::new(".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 256, code).loaded();
    let text = elf.place(CODE, NewSection { page: PAGE, ..text });
    let dynamic = table(".dynamic", SHT_DYNAMIC, 8, ".dynstr", DYNAMIC.size(true));
    let dynamic = elf.section(NewSection { page: PAGE, flags: SHF_ALLOC | SHF_WRITE, ..dynamic });
    if has_got {
        let got = NewSection::new(".got", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 8, vec![0; 8 * rocm.got.len()]);
        elf.part(Owner::Main, Part::Got, got.loaded());
    }
    if let Some(notes) = notes {
        elf.section(notes);
        elf.section(NewSection::empty(".AMDGPU.config", SHT_PROGBITS, 0, 1));
    }
    elf.comment(module, "ROCm");
    elf.symbol_table(8);
    elf.section(NewSection::empty(".shstrtab", SHT_STRTAB, 0, 1));
    elf.section(NewSection::empty(".strtab", SHT_STRTAB, 0, 1));
    elf.section_table();
    elf.user_sections(module, Owner::Main);

    let writable = dynamic..=dynamic + usize::from(has_got);
    elf.entry = rocm.new_layout.then_some(text);
    elf.segments = vec![
        NewSegment::new(PT_PHDR, PF_R, headers..=headers),
        NewSegment { from_start: true, ..NewSegment::new(PT_LOAD, PF_R, headers..=text - 1).aligned(PAGE) },
        NewSegment::new(PT_LOAD, PF_R | PF_X, text..=text),
        NewSegment::new(PT_LOAD, PF_R | PF_W, writable.clone()),
        NewSegment::new(PT_DYNAMIC, PF_R | PF_W, dynamic..=dynamic).aligned(8),
        NewSegment::new(PT_GNU_RELRO, PF_R, writable).aligned(1),
        NewSegment { kind: PT_GNU_STACK, flags: PF_R | PF_W, ..NewSegment::default() },
    ];
    elf.segments.extend(early_notes.map(|notes| NewSegment::new(PT_NOTE, PF_R, notes..=notes)));
    elf
}

/// The symbols that both tables have, with values that count from their sections.
fn exported_symbols(module: &Module, elf: &Builder) -> Result<SymbolTable> {
    let mut table = SymbolTable::default();
    let (code, constants) = (elf.index(".text"), elf.index(".rodata"));
    for symbol in module.symbols.iter().filter(|symbol| symbol.place == CODE) {
        table.add(&symbol.name, global(STT_OBJECT), code, symbol.value, symbol.size);
    }
    for (kernel, descriptor) in module.kernels.iter().zip((0..).step_by(hsa::DESCRIPTOR_SIZE as usize)) {
        if kernel.is_function {
            table.add(&kernel.name, global(STT_FUNC), code, kernel.offset, 0);
        } else if module.rocm.abi_version == 0 {
            table.add(&kernel.name, global(STT_AMDGPU_HSA_KERNEL), code, kernel.offset, 0);
        } else {
            table.add(&kernel.name, global(STT_FUNC), code, kernel.offset, 0).other = STV_PROTECTED;
            table.add(format!("{}.kd", kernel.name), global(STT_OBJECT), constants, descriptor, 0).other =
                STV_PROTECTED;
        }
    }
    for symbol in module.symbols.iter().filter(|symbol| symbol.place != CODE) {
        if elf.index_of(symbol.place).is_some() {
            let added = table.add_user(elf, symbol)?;
            // Without constants, clrxasm takes numbers for objects.
            if symbol.place == if constants == 0 { Place::Absolute } else { CONSTANTS } {
                added.info = added.info & 0xf0 | STT_OBJECT;
            }
        }
    }
    Ok(table)
}

/// Fills the symbol, hash, relocation and dynamic tables for the present layout.
fn link(module: &Module, elf: &mut Builder) -> Result<()> {
    let layout = elf.layout()?;
    let address = |elf: &Builder, section| elf.piece_of(section).map_or(0, |piece| layout[piece].offset);
    let [dynsym, dynstr, hash, dynamic, got] =
        [".dynsym", ".dynstr", ".hash", ".dynamic", ".got"].map(|name| address(elf, elf.index(name)));

    let mut exported = exported_symbols(module, elf)?;
    for symbol in &mut exported.symbols {
        symbol.value = symbol.value.wrapping_add(address(elf, symbol.section));
    }
    let mut all = SymbolTable::default();
    all.add("_DYNAMIC", 0, elf.index(".dynamic"), dynamic, 0).other = STV_HIDDEN;
    all.symbols.extend(exported.symbols.iter().cloned());
    for (name, table) in [(".symtab", &all), (".dynsym", &exported)] {
        elf.set_symbols(name, table);
        elf.named(name).info = table.first_global();
    }
    elf.named(".hash").data = exported.hash_table().into();

    let mut entries = Vec::new();
    let strings = elf.named(".dynstr").data.len() as u64;
    // DT_SYMTAB, DT_SYMENT, DT_STRTAB, DT_STRSZ, DT_HASH and DT_NULL.
    for entry in [[6, dynsym], [11, SYMBOL.size(true)], [5, dynstr], [10, strings], [4, hash], [0, 0]] {
        DYNAMIC.pack(true, entry, &mut entries);
    }
    elf.named(".dynamic").data = entries.into();

    let mut relocations = Vec::new();
    for (name, slot) in module.rocm.got.iter().zip((got..).step_by(8)) {
        let index = exported.symbols.iter().position(|symbol| symbol.name == *name);
        let index = index.ok_or_else(|| error!("symbol `{name}` of the global offset table is not in the binary"))?;
        RELA.pack(true, [slot, R_AMDGPU_ABS64, index as u64 + 1, 0], &mut relocations);
    }
    if !relocations.is_empty() {
        elf.named(".rela.dyn").data = relocations.into();
    }
    Ok(())
}
