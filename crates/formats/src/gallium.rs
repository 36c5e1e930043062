//! GalliumCompute binaries: Mesa's list of kernels and arguments, followed by the ELF file that LLVM made.

use std::collections::HashMap;

use crate::bytes::{Cursor, from_words, round_up, text, words};
use crate::elf::*;
use crate::error::{Result, Within, ensure, error};
use crate::hsa::{self, Registers};
use crate::{
    Arg, ArgKind, Bits, Config, Entry, Fixup, Format, Hidden, Kernel, Key, Module, Owner, Part, Place, Program,
};
use crate::{ReadOptions, Relocation, Target, UserData, UserSgprs};

/// From this version of Mesa on, the ELF file names its machine and the section has another type.
pub const MESA_17: u32 = 170000;
/// From this version of LLVM on, the program information counts spilled registers.
pub const LLVM_3_9: u32 = 30900;
/// From this version of LLVM on, each kernel's code starts with an HSA header.
pub const LLVM_4: u32 = 40000;

/// The types of an argument, by number.
pub const ARG_TYPES: &[&str] =
    &["scalar", "constant", "global", "local", "image2d_rd", "image2d_wr", "image3d_rd", "image3d_wr", "sampler"];
/// What an argument stands for, by number.
pub const SEMANTICS: &[&str] = &["general", "griddim", "gridoffset", "imgsize", "imgformat"];
const GRID_DIMS: u32 = 1;
const GRID_OFFSET: u32 = 2;

/// The addresses of `COMPUTE_PGM_RSRC1`, `COMPUTE_PGM_RSRC2` and `COMPUTE_TMPRING_SIZE`, and of the two spill counts.
const REGISTERS: [u32; 5] = [0xb848, 0xb84c, 0xb860, 4, 8];
const DEFAULT_PROGRAM_INFO: [[u32; 2]; 5] = [[0xb848, 0xc_0000], [0xb84c, 0x1788], [0xb860, 0], [0; 2], [0; 2]];
const SCRATCH_SYMBOLS: [(&str, Bits); 2] = [("SCRATCH_RSRC_DWORD0", Bits::Low), ("SCRATCH_RSRC_DWORD1", Bits::High)];
const SECTION_TEXT: u32 = 0;
const SECTION_EXECUTABLE: u32 = 2;

/// A kernel argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GalliumArg {
    /// An index into [`ARG_TYPES`].
    pub kind: u32,
    /// Its size on the host.
    pub size: u32,
    /// Its size on the device.
    pub target_size: u32,
    /// Its alignment on the device.
    pub target_align: u32,
    /// Whether it is widened by its sign.
    pub signed: bool,
    /// An index into [`SEMANTICS`].
    pub semantic: u32,
}

/// How many entries a kernel's program information has.
pub fn program_info_size(llvm_version: u32) -> usize {
    if llvm_version >= LLVM_3_9 { 5 } else { 3 }
}

/// The format has no signature, so this goes by a plausible count of kernels and what follows it.
pub(crate) fn recognises(bytes: &[u8]) -> bool {
    match Cursor::new(bytes).words("") {
        Ok([0, 1]) => bytes.get(28..32) == Some(MAGIC),
        Ok([1..0x1_0000, 1..0x1_0000]) => bytes.get(8).is_some_and(u8::is_ascii_graphic),
        _ => false,
    }
}

/// What precedes the ELF file.
pub(crate) struct Directory<'a> {
    pub kernels: Vec<Kernel<'a>>,
    /// Where each kernel's offset is stored.
    pub offset_fields: Vec<u64>,
    pub elf: &'a [u8],
    section_kind: u32,
}

pub(crate) fn read_directory(bytes: &[u8]) -> Result<Directory<'_>> {
    let mut input = Cursor::new(bytes);
    let (mut kernels, mut offset_fields) = (Vec::new(), Vec::new());
    let [count] = input.words("the number of kernels")?;
    for index in 0..count {
        let [length] = input.words(format_args!("the name of kernel {index}"))?;
        let name = text(input.take(length.into(), format_args!("the name of kernel {index}"))?);
        offset_fields.push(input.position + 4);
        let [_, offset, count] = input.words(format_args!("the entry of kernel `{name}`"))?;
        let arg = |index| {
            let [kind, size, target_size, target_align, signed, semantic] =
                input.words(format_args!("argument {index}"))?;
            Ok(GalliumArg { kind, size, target_size, target_align, signed: signed != 0, semantic })
        };
        let gallium_args = (0..count).map(arg).collect::<Result<_>>().in_kernel(&name)?;
        kernels.push(Kernel { name, offset: offset.into(), gallium_args, ..Kernel::default() });
    }
    let [count] = input.words("the number of sections")?;
    for index in 0..count {
        let [_, section_kind, size, padded, again] = input.words(format_args!("the header of section {index}"))?;
        ensure!(size == again && padded == size.wrapping_add(4), "the three sizes of section {index} disagree");
        let elf = input.take(size.into(), format_args!("section {index}"))?;
        if matches!(section_kind, SECTION_TEXT | SECTION_EXECUTABLE) {
            return Ok(Directory { kernels, offset_fields, elf, section_kind });
        }
    }
    Err(error!("no section holds code"))
}

pub(crate) fn read<'a>(bytes: &'a [u8], options: &ReadOptions) -> Result<Module<'a>> {
    let directory = read_directory(bytes)?;
    let mut module = Module {
        format: Format::Gallium,
        gpu: options.gpu.unwrap_or_default(),
        driver_version: if directory.section_kind == SECTION_EXECUTABLE { MESA_17 } else { 0 },
        kernels: directory.kernels,
        ..Module::default()
    };
    read_elf(directory.elf, &mut module).within("the inner ELF file")?;
    if options.llvm_version >= LLVM_4 {
        module.llvm_version = LLVM_4;
    }
    Ok(module)
}

fn read_elf<'a>(bytes: &'a [u8], module: &mut Module<'a>) -> Result<()> {
    let elf = Elf::parse(bytes)?;
    let code = elf.required(".text")?;
    module.wide = elf.wide;
    module.parts.set(Part::Code, code.data);
    if let Some(constants) = elf.section(".rodata") {
        module.parts.set(Part::Constants, constants.data);
    }
    for relocation in elf.relocations(".rel.text")? {
        if let Some(&(_, bits)) = SCRATCH_SYMBOLS.iter().find(|it| it.0.as_bytes() == relocation.symbol.name) {
            module.relocations.push(Fixup { offset: relocation.offset, bits, part: Part::Scratch, addend: 0 });
        }
    }
    if module.kernels.is_empty() {
        return Ok(());
    }
    // The program information is in the order of the kernels' symbols.
    let symbols = elf.symbols()?;
    let names = symbols.iter().filter(|symbol| symbol.is_in(code) && symbol.is_global()).map(|symbol| symbol.name);
    let indexes: HashMap<_, usize> = names.zip(0..).collect();
    let info = elf.required(".AMDGPU.config")?.data;
    let count = info.len() / 8 / indexes.len().max(1);
    ensure!(matches!(count, 3 | 5), "section `.AMDGPU.config` does not have three or five entries for each kernel");
    module.llvm_version = if count == 5 { LLVM_3_9 } else { 0 };
    for kernel in &mut module.kernels {
        let entries = indexes.get(kernel.name.as_bytes()).and_then(|&index| info.chunks_exact(8 * count).nth(index));
        let entries = entries.ok_or_else(|| error!("kernel `{}` has no symbol", kernel.name))?;
        ensure!(kernel.offset <= code.data.len() as u64, "kernel `{}` starts outside section `.text`", kernel.name);
        kernel.parts.set(Part::Metadata, entries);
        kernel.program_info = Vec::from_iter(words(entries)).as_chunks().0.to_vec();
    }
    Ok(())
}

/// Takes the binary to be from LLVM 4 if every kernel starts with what can only be an HSA header, which names a device.
/// Gives whether the device is known now.
pub(crate) fn guess(module: &mut Module, options: &ReadOptions) -> bool {
    let header = |kernel: &Kernel| {
        let header = hsa::HEADER.at(module.parts.bytes(Part::Code), kernel.offset).and_then(|it| hsa::HEADER.read(it));
        header.ok().filter(|it| it.number(Key::CodeVersion) == 1 && it.number(Key::EntryOffset) == hsa::HEADER_SIZE)
    };
    let headers: Option<Vec<_>> = module.kernels.iter().map(header).collect();
    let machine = headers.and_then(|headers| headers.first()?.value(Key::Machine));
    if machine.is_some() && options.llvm_version == 0 {
        module.llvm_version = LLVM_4;
    }
    let gpu = options.gpu.or_else(|| machine.and_then(|[_, version @ ..]| hsa::device_of(version.map(|it| it as u32))));
    module.gpu = gpu.unwrap_or_default();
    gpu.is_some()
}

pub(crate) fn describe(module: &mut Module) -> Result<()> {
    for kernel in &mut module.kernels {
        let value = |index: usize| kernel.program_info.get(index).map(|entry| entry[1]);
        let [rsrc1, rsrc2, scratch] = [0, 1, 2].map(|index| value(index).unwrap_or(0));
        let mut config = Config::from_registers(module.gpu.generation(), rsrc1, rsrc2);
        config.set(Key::Scratch, (scratch >> 12) * 16);
        if let Some((sgprs, vgprs)) = value(3).zip(value(4)) {
            config.set(Key::SpilledSgprs, sgprs);
            config.set(Key::SpilledVgprs, vgprs);
        }
        kernel.config = Some(config);
        if module.llvm_version >= LLVM_4 {
            let header = hsa::HEADER.at(module.parts.bytes(Part::Code), kernel.offset).in_kernel(&kernel.name)?;
            kernel.parts.set(Part::Setup, header);
            kernel.hsa = Some(hsa::HEADER.read(header)?);
        }
    }
    Ok(())
}

/// The arguments as Mesa lays them out from `base`, and their size.
fn lay_out(args: &[GalliumArg], base: u64) -> (Vec<Arg>, u64) {
    let (mut placed, mut end) = (Vec::new(), 0);
    for arg in args {
        let start = round_up(end, arg.target_align.into());
        let size = if arg.semantic == GRID_OFFSET { 12 } else { arg.size.max(arg.target_size).into() };
        let mut add = |kind, offset, size| placed.push(Arg::new("", b"", kind, base + start + offset, size));
        match (arg.semantic, ARG_TYPES.get(arg.kind as usize).copied().unwrap_or("unknown")) {
            (GRID_DIMS, _) => add(ArgKind::Hidden(Hidden::GridDims), 0, size),
            (GRID_OFFSET, _) => {
                (0..3).for_each(|axis| add(ArgKind::Hidden(Hidden::GlobalOffset(axis)), 4 * u64::from(axis), 4));
            }
            (3.., _) => add(ArgKind::Hidden(Hidden::Other("image attribute")), 0, size),
            (_, "scalar") => add(ArgKind::Value, 0, size),
            (_, "constant") => add(ArgKind::Constant, 0, size),
            (_, "global") => add(ArgKind::Global, 0, size),
            (_, "local") => add(ArgKind::Local(16), 0, size),
            (_, object) => add(ArgKind::Object(object), 0, size),
        }
        end = start + size;
    }
    (placed, end)
}

/// How a kernel without a header starts. Nine words about the grid precede its arguments.
fn plain_entry(module: &Module, kernel: &Kernel, config: &Config) -> Entry {
    let entry = Entry::from_registers(module.gpu.generation(), config.word(Key::Rsrc1), config.word(Key::Rsrc2));
    let grid = [Hidden::GroupCount, Hidden::GlobalSize, Hidden::GroupSize].into_iter().flat_map(|of| (0..3).map(of));
    let grid = grid.zip((0..).step_by(4)).map(|(hidden, offset)| Arg::new("", b"", ArgKind::Hidden(hidden), offset, 4));
    let pairs = [(UserData::Arguments, 0), (UserData::ScratchAddress, 2)].into_iter();
    let pairs = pairs.filter(|pair| pair.1 + 2 <= entry.user_sgpr_count);
    Entry {
        address: kernel.offset,
        user_sgprs: pairs.map(|(kind, first)| UserSgprs { kind, first, count: 2 }).collect(),
        scratch_size: config.word(Key::Scratch),
        args: Some(grid.chain(lay_out(&kernel.gallium_args, 36).0).collect()),
        ..entry
    }
}

pub(crate) fn load(module: &Module) -> Result<Program> {
    let mut program = Program::new(module);
    // Mesa puts the constants straight after the code.
    program.append_code(&[Part::Code, Part::Constants].map(|part| module.parts.bytes(part)).concat());
    let scratch = |fixup: &Fixup| Relocation { address: fixup.offset, bits: fixup.bits, target: Target::Scratch };
    program.relocations = module.relocations.iter().map(scratch).collect();
    for kernel in &module.kernels {
        let entry = match (&kernel.hsa, &kernel.config) {
            (Some(header), _) => {
                let args = Some(lay_out(&kernel.gallium_args, 0).0);
                Entry { args, ..hsa::entry(module.gpu.generation(), header, kernel.offset) }
            }
            (None, Some(config)) => plain_entry(module, kernel, config),
            (None, None) => continue,
        };
        program.add_kernel(kernel, entry)?;
    }
    Ok(program)
}

/// The kernel's program information. Its header, if it has one, goes into the code.
fn configure(module: &Module, kernel: &Kernel, code: &mut [u8]) -> Result<Vec<[u32; 2]>> {
    ensure!(kernel.offset < code.len() as u64, "it starts at the end of the code");
    let Some(mut config) = kernel.config.clone() else {
        let defaults = DEFAULT_PROGRAM_INFO.into_iter().skip(kernel.program_info.len());
        return Ok(kernel.program_info.iter().copied().chain(defaults).collect());
    };
    let generation = module.gpu.generation();
    let header = kernel.hsa.clone().unwrap_or_default();
    if module.llvm_version < LLVM_4 {
        config.fill(Key::UserSgprs, [4]);
    }
    let Registers { user_sgprs, sgprs, vgprs, .. } = Registers::new(generation, &config, &header, &kernel.usage);
    let values = [
        config.rsrc1(generation, sgprs, vgprs),
        config.rsrc2(generation, user_sgprs, config.word(Key::Lds)),
        (config.number(Key::Scratch).div_ceil(16) << 12) as u32,
        config.word(Key::SpilledSgprs),
        config.word(Key::SpilledVgprs),
    ];
    if module.llvm_version >= LLVM_4 {
        for (key, count) in [(Key::UserSgprs, user_sgprs), (Key::Sgprs, sgprs), (Key::Vgprs, vgprs)] {
            config.set(key, count);
        }
        let header = hsa::write_header(&complete_header(module, kernel, &config, header), kernel)?;
        hsa::embed(&header, code, ".text", kernel.offset)?;
    }
    Ok(REGISTERS.into_iter().zip(values).map(<[u32; 2]>::from).collect())
}

/// Joins the header's own settings (`.hsa_dims` and so on) with those of the program information.
fn complete_header(module: &Module, kernel: &Kernel, config: &Config, mut header: Config) -> Config {
    use Key::*;
    let generation = module.gpu.generation();
    for key in [UserSgprs, Sgprs, Vgprs, Lds, Scratch] {
        header.fill(key, [config.number(key)]);
    }
    for key in [Rsrc1, Rsrc2, Exceptions, PrivMode, DebugMode, Dx10Clamp, IeeeMode, TgSize] {
        header.set(key, header.number(key) | config.number(key));
    }
    let mode = |config: &Config| config.get(FloatMode).unwrap_or(crate::dispatch::DEFAULT_FLOAT_MODE);
    header.set(FloatMode, mode(&header) | mode(config));
    header.set(Priority, header.number(Priority).max(config.number(Priority)));
    // `.hsa_dims` only adds to `.dims`. Alone, it has no effect.
    let own = header.take(Dims).unwrap_or_default();
    if let Some(dims) = config.value(Dims) {
        header.set_list(Dims, dims.into_iter().zip(own).map(|(one, other)| one | other));
    }
    let registers = Registers::new(generation, &header, &header, &kernel.usage);
    header.set(Rsrc1, header.rsrc1(generation, registers.sgprs, registers.vgprs));
    header.set(Rsrc2, header.rsrc2(generation, registers.user_sgprs, header.word(Lds)));
    header.fill(Machine, hsa::machine(module));
    header.fill(KernargSize, [lay_out(&kernel.gallium_args, 0).1]);
    hsa::fill_defaults(&mut header, &registers);
    header
}

pub(crate) fn write(module: &Module) -> Result<Vec<u8>> {
    let mut kernels: Vec<_> = module.kernels.iter().collect();
    kernels.sort_by_key(|kernel| &kernel.name);
    let mut code = module.parts.bytes(Part::Code).to_vec();
    let (mut out, mut info) = (from_words([kernels.len() as u32]), Vec::new());
    for kernel in &kernels {
        let entries = configure(module, kernel, &mut code).in_kernel(&kernel.name)?;
        info.extend(entries.into_iter().take(program_info_size(module.llvm_version)).flatten());
        out.extend(from_words([kernel.name.len() as u32]));
        out.extend(kernel.name.bytes());
        out.extend(from_words([0, kernel.offset as u32, kernel.gallium_args.len() as u32]));
        for &GalliumArg { kind, size, target_size, target_align, signed, semantic } in &kernel.gallium_args {
            out.extend(from_words([kind, size, target_size, target_align, signed.into(), semantic]));
        }
    }
    let elf = write_elf(module, &kernels, code, from_words(info))?;
    let (kind, size) =
        (if module.driver_version >= MESA_17 { SECTION_EXECUTABLE } else { SECTION_TEXT }, elf.len() as u32);
    out.extend(from_words([1, 0, kind, size, size + 4, size]));
    out.extend(elf);
    Ok(out)
}

fn write_elf(module: &Module, kernels: &[&Kernel], code: Vec<u8>, info: Vec<u8>) -> Result<Vec<u8>> {
    let (os_abi, machine) = if module.driver_version >= MESA_17 { (ELFOSABI_AMDGPU_HSA, EM_AMDGPU) } else { (0, 0) };
    let mut elf = Builder { wide: module.wide, os_abi, machine, kind: ET_REL, ..Builder::default() };
    let (word, has_scratch) = (elf.word_size(), !module.relocations.is_empty());
    let mut symbols = SymbolTable::default();
    symbols.add("EndOfTextLabel", 0, 1, code.len() as u64, 0);
    elf.part(Owner::Main, Part::Code, NewSection::new(".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 256, code));
    if has_scratch {
        let section = NewSection::empty(".rel.text", SHT_REL, 0, word);
        elf.section(NewSection { link: ".symtab", info: 1, entry_size: REL.size(module.wide), ..section });
    }
    elf.section(NewSection::empty(".data", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 4));
    elf.section(NewSection::empty(".bss", SHT_NOBITS, SHF_ALLOC | SHF_WRITE, 4));
    elf.section(NewSection::new(".AMDGPU.config", SHT_PROGBITS, 0, 1, info));
    if let Some(constants) = module.parts.get(Part::Constants) {
        elf.part(Owner::Main, Part::Constants, NewSection::new(".rodata", SHT_PROGBITS, SHF_ALLOC, 4, constants));
    }
    elf.comment(module, "Gallium");
    elf.section(NewSection::empty(".note.GNU-stack", SHT_PROGBITS, 0, 1));
    for section in 1..=elf.index(".note.GNU-stack") {
        symbols.add("", STT_SECTION, section, 0, 0);
    }
    elf.section(NewSection::empty(".shstrtab", SHT_STRTAB, 0, 1));
    elf.section_table();
    elf.symbol_table(word);
    elf.section(NewSection::empty(".strtab", SHT_STRTAB, 0, 1));
    elf.user_sections(module, Owner::Main);
    if has_scratch {
        let first = symbols.next_index();
        let table = elf.named(".rel.text").data.to_mut();
        for fixup in &module.relocations {
            REL.pack(module.wide, [fixup.offset, 0x81, first + u64::from(fixup.bits == Bits::High)], table);
        }
        for (name, _) in SCRATCH_SYMBOLS {
            symbols.add(name, global(0), 0, 0, 0);
        }
    }
    for kernel in kernels {
        symbols.add(&kernel.name, global(0), 1, kernel.offset, 0);
    }
    for symbol in module.symbols.iter().filter(|symbol| symbol.place != Place::Part(Owner::Main, Part::Scratch)) {
        ensure!(
            symbol.info >> 4 != STB_GLOBAL,
            "symbol `{}` is global, so Mesa would take it for a kernel",
            symbol.name
        );
        symbols.add_user(&elf, symbol)?;
    }
    elf.set_symbols(".symtab", &symbols);
    elf.finish()
}
