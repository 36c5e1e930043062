use std::collections::HashMap;

use lanesmith_gcn::Gpu;

use super::{DEFAULT_V3_FLAGS, NOTE_MESSAGE_PACK, NOTE_TARGET, NOTE_YAML, metadata};
use crate::bytes::text;
use crate::elf::{self, Elf};
use crate::error::{Result, Within, ensure, error};
use crate::{Bits, Format, Kernel, Key, Module, Owner, Part, Place, Program, ReadOptions, Relocation, Segment, Symbol};
use crate::{Target, hsa};

pub(crate) fn read<'a>(bytes: &'a [u8], options: &ReadOptions) -> Result<Module<'a>> {
    let elf = Elf::parse(bytes)?;
    ensure!(elf.wide, "the ELF header is 32-bit, but a code object is 64-bit");
    let mut module = Module { format: Format::Rocm, wide: true, ..Module::default() };
    module.rocm.abi_version = elf.abi_version;
    module.rocm.flags = Some(elf.flags);
    module.rocm.new_layout = elf.section(".AMDGPU.config").is_none();
    read_device(&elf, options, &mut module)?;
    for note in elf.notes()? {
        match (note.name, note.kind) {
            (b"AMD", NOTE_TARGET) => module.rocm.target = crate::bytes::c_string(note.data).to_vec(),
            (b"AMD", NOTE_YAML) | (b"AMDGPU", NOTE_MESSAGE_PACK) => {
                module.rocm.message_pack = note.kind == NOTE_MESSAGE_PACK;
                module.parts.set(Part::Metadata, note.data);
            }
            _ => {}
        }
    }
    if let Some(constants) = elf.section(".rodata") {
        module.parts.set(Part::Constants, constants.data);
    }
    if let Some(code) = elf.section(".text") {
        module.parts.set(Part::Code, code.data);
        read_code_symbols(&elf, code, &mut module)?;
    }
    read_got(&elf, &mut module)?;
    Ok(module)
}

fn read_device(elf: &Elf, options: &ReadOptions, module: &mut Module) -> Result<()> {
    let version = match (hsa::read_isa_note(elf)?, options.gpu) {
        (Some(version), _) => {
            let unknown = || error!("the note that names the device gives the unknown version {version:?}");
            module.gpu = hsa::device_of(version).ok_or_else(unknown)?;
            version
        }
        (None, _) if elf.bytes[7] > elf::ELFOSABI_AMDGPU_HSA => {
            return Err(error!("the ELF header names the ABI of PAL or Mesa; compile for `amdgcn-amd-amdhsa`"));
        }
        (None, _) if elf.abi_version == 0 => return Err(error!("the note that names the device is missing")),
        (None, Some(gpu)) => {
            module.gpu = gpu;
            [0; 3]
        }
        (None, None) => {
            module.gpu = device_of_flags(elf)?;
            hsa::device_version(module, Format::Rocm)
        }
    };
    (module.arch_minor, module.arch_stepping) = (Some(version[1]), Some(version[2]));
    Ok(())
}

fn device_of_flags(elf: &Elf) -> Result<Gpu> {
    use Gpu::*;
    // `.eflags` lets a source store any number.
    let machine = if elf.abi_version == 1 && elf.flags & 0xff < 0x20 { DEFAULT_V3_FLAGS } else { elf.flags & 0xff };
    Ok(match machine {
        0x20 => Tahiti,
        0x21 => Pitcairn,
        0x3a => Oland,
        0x22 | 0x3b => Spectre,
        0x23 | 0x24 => Hawaii,
        0x25 => Kalindi,
        0x26 => Bonaire,
        0x28 => Carrizo,
        0x29 | 0x3c => Tonga,
        0x2a => Fiji,
        0x2b => Stoney,
        0x2c | 0x51 => Gfx900,
        0x2d | 0x31 | 0x32 => Gfx902,
        0x2e => Gfx904,
        0x2f => Gfx906,
        0x33 | 0x42 | 0x52 => Gfx1010,
        0x34 | 0x35 => Gfx1011,
        _ => return Err(error!("the ELF header names device {machine:#x}, which is not of GCN or RDNA 1")),
    })
}

fn read_code_symbols<'a>(elf: &Elf<'a>, code: &elf::Section<'a>, module: &mut Module<'a>) -> Result<()> {
    let symbols = elf.symbols()?;
    let descriptors: HashMap<_, _> = symbols.iter().filter_map(|it| Some((it.stem("", ".kd")?, it))).collect();
    let has_headers = elf.abi_version == 0;
    for symbol in symbols.iter().filter(|symbol| symbol.is_in(code)) {
        let (name, offset) = (text(symbol.name), elf.offset_in(code, symbol.value));
        ensure!(offset <= code.data.len() as u64, "symbol `{name}` lies outside section `.text`");
        let descriptor = descriptors.get(symbol.name).filter(|_| !has_headers);
        let is_function = symbol.kind() == elf::STT_FUNC;
        let is_kernel = match elf.abi_version {
            0 => symbol.kind() == elf::STT_AMDGPU_HSA_KERNEL || is_function && !module.rocm.new_layout,
            1 => is_function,
            _ => descriptor.is_some(),
        };
        if is_kernel {
            let mut kernel = Kernel { offset, is_function: is_function && has_headers, ..Kernel::default() };
            if has_headers {
                kernel.parts.set(Part::Setup, hsa::HEADER.at(code.data, offset).in_kernel(&name)?);
            } else if let Some(&&symbol) = descriptor {
                kernel.parts.set(Part::Setup, elf.contents(&elf::Symbol { size: hsa::DESCRIPTOR_SIZE, ..symbol })?);
            }
            module.kernels.push(Kernel { name, ..kernel });
        } else if is_function || symbol.info == elf::global(elf::STT_OBJECT) {
            module.symbols.push(user_symbol(symbol, Part::Code, offset));
        }
    }
    Ok(())
}

fn user_symbol(symbol: &elf::Symbol, part: Part, value: u64) -> Symbol {
    let elf::Symbol { name, info, other, size, .. } = *symbol;
    Symbol { name: text(name), place: Place::Part(Owner::Main, part), value, size, info, other }
}

fn read_got(elf: &Elf, module: &mut Module) -> Result<()> {
    let Some(got) = elf.section(".got") else { return Ok(()) };
    let mut slots = elf.relocations(".rela.dyn")?;
    slots.retain(|slot| elf.offset_in(got, slot.offset) < got.size && !slot.symbol.name.is_empty());
    slots.sort_by_key(|slot| slot.offset);
    for symbol in slots.iter().map(|slot| &slot.symbol) {
        module.rocm.got.push(text(symbol.name));
        if let Some(constants) = elf.section(".rodata").filter(|section| symbol.is_in(section)) {
            module.symbols.push(user_symbol(symbol, Part::Constants, elf.offset_in(constants, symbol.value)));
        }
    }
    Ok(())
}

pub(crate) fn describe(module: &mut Module) -> Result<()> {
    let layout = match module.rocm.abi_version {
        0 => hsa::HEADER,
        1 => hsa::DESCRIPTOR_V3,
        _ => hsa::DESCRIPTOR,
    };
    for kernel in &mut module.kernels {
        kernel.hsa = kernel.parts.get(Part::Setup).map(|setup| layout.read(setup)).transpose()?;
    }
    module.parts.filled(Part::Metadata).map_or(Ok(()), |bytes| metadata::read(module, bytes).within("the metadata"))
}

pub(crate) fn load(bytes: &[u8], module: &Module) -> Result<Program> {
    let elf = Elf::parse(bytes)?;
    ensure!(elf.kind != elf::ET_REL, "the code object is not linked; `ld.lld -shared` links it");
    let mut program = Program::new(module);
    let mut loaded: Vec<_> = elf.segments.iter().filter(|it| it.kind == elf::PT_LOAD && it.size > 0).collect();
    loaded.sort_by_key(|segment| segment.offset);
    let apart = loaded.windows(2).all(|pair| pair[0].offset + pair[0].data.len() as u64 <= pair[1].offset);
    ensure!(apart, "two segments overlap in the file");
    for segment in &loaded {
        let (writable, executable) = (segment.flags & elf::PF_W != 0, segment.flags & elf::PF_X != 0);
        let (address, bytes, size) = (segment.address, segment.data.to_vec(), segment.size);
        program.segments.push(Segment { address, bytes, size, writable, executable });
    }
    for relocation in elf.relocations(".rela.dyn")?.into_iter().filter(|relocation| relocation.kind != 0) {
        let (bits, base) = match relocation.kind {
            elf::R_AMDGPU_RELATIVE64 => (Bits::All, 0),
            _ if relocation.symbol.section == 0 => {
                return Err(error!("a relocation needs the undefined symbol `{}`", text(relocation.symbol.name)));
            }
            elf::R_AMDGPU_ABS32_LO => (Bits::Low, relocation.symbol.value),
            elf::R_AMDGPU_ABS32_HI => (Bits::High, relocation.symbol.value),
            elf::R_AMDGPU_ABS64 => (Bits::All, relocation.symbol.value),
            kind => return Err(error!("a relocation in `.rela.dyn` has the unknown type {kind}")),
        };
        let target = Target::Image(base.wrapping_add(relocation.addend));
        program.relocations.push(Relocation { address: relocation.offset, bits, target });
    }
    let code = elf.section(".text").map_or(0, |code| code.address);
    let functions = module.symbols.iter().filter(|symbol| symbol.place == Place::Part(Owner::Main, Part::Code));
    program.labels.extend(functions.map(|symbol| (code.wrapping_add(symbol.value), symbol.name.clone())));
    for kernel in &module.kernels {
        let Some(config) = &kernel.hsa else { continue };
        let offset = crate::offset_of(bytes, kernel.parts.bytes(Part::Setup)).unwrap_or(0);
        let home = loaded.iter().find(|it| (it.offset..it.offset + it.data.len() as u64).contains(&offset));
        let home = home.ok_or_else(|| error!("no segment holds its settings")).in_kernel(&kernel.name)?;
        let mut entry = hsa::entry(module.gpu.generation(), config, home.address.wrapping_add(offset - home.offset));
        if let Some(described) = &kernel.config {
            let (offsets, _) = metadata::offsets(&kernel.hsa_args, module.rocm.message_pack);
            entry.args = Some(kernel.hsa_args.iter().zip(offsets).map(|(arg, offset)| arg.at(offset)).collect());
            entry.args_size = entry.args_size.max(described.word(Key::MdKernargSize));
        }
        program.add_kernel(kernel, entry)?;
    }
    Ok(program)
}
