use std::collections::{BTreeSet, HashMap};

use super::*;
use crate::bytes::{Cursor, c_string, slice, text};
use crate::elf::{self, Elf};
use crate::error::{Result, Within, ensure, error};
use crate::opencl::check_apart;
use crate::{
    Bits, Entry, Fixup, Format, Kernel, Module, Part, Program, ReadOptions, Relocation, Target, hsa, offset_of,
};

/// The symbols of an ELF file, by name.
struct Names<'a, 'e> {
    elf: &'e Elf<'a>,
    symbols: HashMap<&'a [u8], elf::Symbol<'a>>,
}

impl<'a, 'e> Names<'a, 'e> {
    fn new(elf: &'e Elf<'a>) -> Result<Self> {
        Ok(Self { elf, symbols: elf.symbols()?.into_iter().map(|symbol| (symbol.name, symbol)).collect() })
    }

    fn get(&self, name: &str) -> Result<Option<&'a [u8]>> {
        self.symbols.get(name.as_bytes()).map(|symbol| self.elf.contents(symbol)).transpose()
    }

    fn required(&self, name: &str) -> Result<&'a [u8]> {
        self.get(name)?.ok_or_else(|| error!("symbol `{name}` is missing"))
    }
}

pub(crate) fn read<'a>(bytes: &'a [u8], options: &ReadOptions) -> Result<Module<'a>> {
    let elf = Elf::parse(bytes)?;
    let (names, symbols) = (Names::new(&elf)?, elf.symbols()?);
    let mut module =
        Module { format: Format::OpenCl2, wide: elf.wide, driver_version: CATALYST_15, ..Module::default() };
    module.compile_options = c_string(names.get(OPTIONS_SYMBOL)?.unwrap_or_default()).to_vec();
    module.producer = c_string(names.get(VERSION_SYMBOL)?.unwrap_or_default()).to_vec();
    for symbol in &symbols {
        let Some(name) = symbol.stem(METADATA_SYMBOL.0, METADATA_SYMBOL.1) else { continue };
        let mut kernel = Kernel { name: text(name), ..Kernel::default() };
        kernel.parts.set(Part::Metadata, elf.contents(symbol)?);
        module.kernels.push(kernel);
    }
    let is_old = symbols.iter().any(|symbol| symbol.stem(BINARY_SYMBOL.0, BINARY_SYMBOL.1).is_some());
    let version = match elf.section(".text").filter(|_| !is_old) {
        Some(code) => read_inner(code.data, &mut module).within("the inner ELF file")?,
        None => {
            module.kernels.iter_mut().try_for_each(|kernel| read_old_kernel(&names, kernel))?;
            None
        }
    };
    check_apart(bytes, &module)?;
    identify(&mut module, elf.flags, version, options.driver_version)?;
    Ok(module)
}

/// Finds the device, and a driver that gives it this number. `version` is the device's, from the inner ELF file.
fn identify(module: &mut Module, number: u32, version: Option<[u32; 3]>, stated_driver: u32) -> Result<()> {
    let [major, minor, stepping] = version.unwrap_or_default();
    let generation =
        |gpu: lanesmith_gcn::Gpu| hsa::device_version(&Module { gpu, ..Module::default() }, Format::OpenCl2)[0];
    let by_number = devices::device(number, if stated_driver == 0 { module.driver_version } else { stated_driver });
    let by_version = || hsa::device_of(if major == 9 { version? } else { [major, 0, 0] });
    let gpu = by_number.filter(|&gpu| version.is_none() || generation(gpu) == major).or_else(by_version);
    let unknown = || error!("the ELF header names device {number}, which is unknown");
    module.gpu = gpu.ok_or_else(unknown)?;
    (module.arch_minor, module.arch_stepping) = (Some(minor), Some(stepping));
    let first_driver = devices::first_driver(module.gpu).ok_or_else(unknown)?;
    if module.driver_version >= CRIMSON_15 {
        module.driver_version =
            if stated_driver == 0 { module.driver_version.max(first_driver) } else { stated_driver };
    }
    Ok(())
}

/// Splits what starts with a setup into that and the code.
fn split_setup<'a>(bytes: &'a [u8], kernel: &mut Kernel<'a>) -> Result<()> {
    let [size] = Cursor::new(slice(bytes, hsa::ENTRY_FIELD, 4, "the setup")?).words("the setup")?;
    let setup = slice(bytes, 0, size.into(), "the setup")?;
    kernel.parts.set(Part::Setup, setup);
    kernel.parts.set(Part::Code, &bytes[setup.len()..]);
    Ok(())
}

fn read_old_kernel<'a>(names: &Names<'a, '_>, kernel: &mut Kernel<'a>) -> Result<()> {
    let name = kernel.name.clone();
    if let Some(metadata) = names.get(&ISA_METADATA_SYMBOL.of(&name))? {
        kernel.parts.set(Part::IsaMetadata, metadata);
    }
    let binary = names.required(&BINARY_SYMBOL.of(&name))?;
    let stub = Cursor::new(binary).words("the stub").and_then(|[size]| slice(binary, 0, size.into(), "the stub"));
    let stub = stub.in_kernel(&name)?;
    kernel.parts.set(Part::Stub, stub);
    split_setup(&binary[stub.len()..], kernel).in_kernel(&name)
}

/// Reads the code and the global data, and gives the device's version.
fn read_inner<'a>(bytes: &'a [u8], module: &mut Module<'a>) -> Result<Option<[u32; 3]>> {
    let elf = Elf::parse(bytes)?;
    for (part, name) in
        [(Part::Code, CODE), (Part::Constants, CONSTANTS), (Part::Data, DATA), (Part::Samplers, SAMPLERS)]
    {
        if let Some(section) = elf.section(name) {
            module.parts.set(part, section.data);
        }
    }
    (module.bss_size, module.bss_align) = elf.section(BSS).map_or((0, 0), |bss| (bss.size, bss.align));
    let names = Names::new(&elf)?;
    for kernel in &mut module.kernels {
        let name = kernel.name.clone();
        let bytes = names.required(&KERNEL_SYMBOL.of(&name))?;
        let offset = offset_of(module.parts.bytes(Part::Code), bytes);
        kernel.offset = offset.ok_or_else(|| error!("kernel `{name}` lies outside section `{CODE}`"))?;
        split_setup(bytes, kernel).in_kernel(&name)?;
    }
    read_relocations(&elf, module)?;

    // No field holds the driver's version, but each generation of drivers leaves its own traces.
    let has_null_symbol = elf.symbols()?.first().is_some_and(|symbol| symbol.name.is_empty());
    let has_hints = module.kernels.iter().any(|it| metadata::has_hints(it.parts.bytes(Part::Metadata), module.wide));
    module.driver_version = match elf.required(".note")?.data {
        notes if notes.len() == 200 && notes[197] != 0 => GPU_PRO,
        _ if has_null_symbol || has_hints => CRIMSON_16,
        _ => CRIMSON_15,
    };
    hsa::read_isa_note(&elf)
}

fn read_relocations(elf: &Elf, module: &mut Module) -> Result<()> {
    let sections = DATA_PARTS.map(|(part, name)| (part, elf.section(name)));
    for elf::Relocation { offset, kind, symbol, addend } in elf.relocations(CODE_RELOCATIONS)? {
        let part = sections.iter().find(|(_, section)| section.is_some_and(|section| symbol.is_in(section)));
        let part = part.ok_or_else(|| error!("the relocation at {offset:#x} does not refer to global data"))?.0;
        let bits = match kind {
            elf::R_AMDGPU_ABS32_LO => Bits::Low,
            elf::R_AMDGPU_ABS32_HI => Bits::High,
            _ => return Err(error!("the relocation at {offset:#x} has the unknown type {kind}")),
        };
        module.relocations.push(Fixup { offset, bits, part, addend: symbol.value.wrapping_add(addend) });
    }
    module.relocations.sort_by_key(|fixup| fixup.offset);
    for kernel in &mut module.kernels {
        let start = kernel.offset + kernel.parts.bytes(Part::Setup).len() as u64;
        let bounds = [start, start + kernel.parts.bytes(Part::Code).len() as u64];
        let [first, end] = bounds.map(|bound| module.relocations.partition_point(|fixup| fixup.offset < bound));
        let own = module.relocations[first..end].iter().map(|fixup| Fixup { offset: fixup.offset - start, ..*fixup });
        kernel.relocations = own.collect();
    }
    for elf::Relocation { offset, symbol, .. } in elf.relocations(SAMPLER_RELOCATIONS)? {
        let is_sampler = elf.section(SAMPLERS).is_some_and(|section| symbol.is_in(section)) && symbol.value % 8 == 0;
        ensure!(is_sampler, "the relocation at {offset:#x} of the constants does not refer to a sampler");
        module.sampler_offsets.insert(symbol.value / 8, offset);
    }
    Ok(())
}

pub(crate) fn describe(module: &mut Module) -> Result<()> {
    let samplers: HashMap<_, _> =
        module.sampler_offsets.iter().rev().map(|(&id, &offset)| (offset, id as u32)).collect();
    for kernel in &mut module.kernels {
        let name = kernel.name.clone();
        let header = hsa::HEADER.read(kernel.parts.bytes(Part::Setup)).in_kernel(&name)?;
        let mut config = setup::read(module.gpu.generation(), &header);
        let metadata = kernel.parts.bytes(Part::Metadata);
        metadata::read(metadata, module.wide, kernel, &mut config).within("the metadata").in_kernel(&name)?;
        // clrxdisasm goes by the offset alone, whichever kind of data it is in.
        let used: BTreeSet<_> =
            kernel.relocations.iter().filter_map(|fixup| samplers.get(&fixup.addend).copied()).collect();
        (kernel.config, kernel.hsa, kernel.samplers) = (Some(config), Some(header), Vec::from_iter(used));
    }
    Ok(())
}

pub(crate) fn load(module: &Module) -> Result<Program> {
    let mut program = Program::new(module);
    let shared = module.parts.get(Part::Code).map(|code| program.append_code(code));
    let addresses = DATA_PARTS.map(|(part, _)| {
        let bytes = module.parts.bytes(part);
        let size = if part == Part::Bss { module.bss_size } else { bytes.len() as u64 };
        (part, program.append(bytes, size, part != Part::Constants, false))
    });
    for fixup in &module.relocations {
        let base = addresses.iter().find(|it| it.0 == fixup.part).map_or(0, |it| it.1);
        let target = Target::Image(base.wrapping_add(fixup.addend));
        program.relocations.push(Relocation { address: fixup.offset, bits: fixup.bits, target });
    }
    for kernel in &module.kernels {
        let Some(header) = &kernel.hsa else { continue };
        let own = || program.append_code(&[Part::Setup, Part::Code].map(|part| kernel.parts.bytes(part)).concat());
        let address = shared.map_or_else(own, |code| code + kernel.offset);
        let args = Some(metadata::lay_out(module, &kernel.cl_args).0);
        program.add_kernel(kernel, Entry { args, ..hsa::entry(module.gpu.generation(), header, address) })?;
    }
    Ok(program)
}
