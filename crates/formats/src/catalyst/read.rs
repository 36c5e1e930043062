use std::collections::HashMap;

use super::{CATALYST_13_12, DEVICES, PT_ENCODINGS, UserDatum, metadata, notes, version_in};
use crate::bytes::{c_string, slice, text, words};
use crate::elf::{self, Elf};
use crate::error::{Result, Within, ensure, error};
use crate::opencl::{ClArg, Space, check_apart};
use crate::{Arg, Config, Entry, Format, Kernel, Key, Module, Part, Program, UserData, UserSgprs, offset_of};

pub(crate) fn read(bytes: &[u8]) -> Result<Module<'_>> {
    let elf = Elf::parse(bytes)?;
    let device = DEVICES.iter().find(|device| device.1 == elf.machine);
    let &(gpu, _, encoding) =
        device.ok_or_else(|| error!("the ELF header names device {:#x}, which is not GCN", elf.machine))?;
    let mut module = Module { format: Format::Catalyst, gpu, wide: elf.wide, ..Module::default() };
    let symbols = elf.symbols()?;
    let by_name: HashMap<_, _> = symbols.iter().map(|symbol| (symbol.name, symbol)).collect();
    let contents = |name: &[&[u8]]| by_name.get(&name.concat()[..]).map(|symbol| elf.contents(symbol)).transpose();

    // The comment holds the compiler's options, and then the driver's description of itself.
    let options = contents(&[b"__OpenCL_compile_options"])?.unwrap_or_default();
    let comment = elf.section(".comment").map_or(&[][..], |section| section.data);
    let skipped = offset_of(comment, options).map_or(0, |offset| offset as usize + options.len());
    module.compile_options = c_string(options).to_vec();
    module.producer = c_string(&comment[skipped..]).to_vec();
    module.driver_version = version_in(&module.producer);
    if let Some(constants) = contents(&[b"__OpenCL_0_global"])?.or(contents(&[b"__OpenCL_2_global"])?) {
        module.parts.set(Part::Constants, constants);
    }
    let mut unread = bytes.len();
    for symbol in &symbols {
        let Some(name) = symbol.stem("__OpenCL_", "_metadata") else { continue };
        let mut kernel = Kernel { name: text(name), ..Kernel::default() };
        kernel.parts.set(Part::Metadata, elf.contents(symbol)?);
        if let Some(header) = contents(&[b"__OpenCL_", name, b"_header"])? {
            kernel.parts.set(Part::Header, header);
        }
        if let Some(inner) = contents(&[b"__OpenCL_", name, b"_kernel"])? {
            unread = unread.checked_sub(inner.len()).ok_or_else(|| error!("the kernels overlap"))?;
            read_inner(inner, encoding, &mut kernel).in_kernel(&text(name))?;
        }
        module.kernels.push(kernel);
    }
    check_apart(bytes, &module)?;
    Ok(module)
}

/// A kernel's ELF file can hold several encodings of it, such as AMD's intermediate language beside the device's.
fn read_inner<'a>(bytes: &'a [u8], encoding: u32, kernel: &mut Kernel<'a>) -> Result<()> {
    let elf = Elf::parse(bytes)?;
    let table = elf.segments.first().filter(|segment| segment.kind == PT_ENCODINGS);
    let table: Vec<_> = words(table.ok_or_else(|| error!("the table of encodings is missing"))?.data).collect();
    let entry = table.as_chunks().0.iter().find(|entry: &&[u32; 5]| entry[0] == encoding);
    let &[_, _, offset, size, _] = entry.ok_or_else(|| error!("no encoding is for the binary's device"))?;
    let own = slice(bytes, offset.into(), size.into(), "the encoding")?;
    let is_own = |data| offset_of(own, data).is_some();
    for (part, name) in [(Part::Code, b".text"), (Part::Data, b".data")] {
        if let Some(section) = elf.sections.iter().find(|section| section.name == name && is_own(section.data)) {
            kernel.parts.set(part, section.data);
        }
    }
    if let Some(segment) = elf.segments.iter().find(|segment| segment.kind == elf::PT_NOTE && is_own(segment.data)) {
        kernel.notes = notes::split(segment.data)?;
    }
    Ok(())
}

pub(crate) fn describe(module: &mut Module) -> Result<()> {
    let mut kernels = std::mem::take(&mut module.kernels);
    for kernel in &mut kernels {
        let mut config = Config::default();
        metadata::read(kernel.parts.bytes(Part::Metadata), kernel, &mut config).in_kernel(&kernel.name.clone())?;
        notes::read(module, kernel, &mut config);
        config.set(Key::UsePrintf, words(kernel.parts.bytes(Part::Header)).nth(4).is_some_and(|flags| flags & 2 != 0));
        kernel.config = Some(config);
    }
    module.kernels = kernels;
    Ok(())
}

fn user_sgprs(datum: &UserDatum) -> Result<UserSgprs> {
    let &UserDatum { slot, first, count, .. } = datum;
    ensure!(first.saturating_add(count) <= 16, "its user data goes beyond `s15`");
    let kind = match datum.class_name() {
        "imm_const_buffer" => UserData::ConstantBuffer(slot),
        "imm_uav" => UserData::Uav(slot),
        "imm_scratch_buffer" => UserData::ScratchDescriptor,
        "ptr_const_buffer_table" => UserData::ConstantBufferTable,
        "ptr_uav_table" => UserData::UavTable,
        "ptr_internal_global_table" => UserData::InternalGlobalTable,
        other => UserData::Other(other),
    };
    Ok(UserSgprs { kind, first, count })
}

pub(crate) fn load(module: &Module) -> Result<Program> {
    let mut program = Program::new(module);
    if let Some(constants) = module.parts.filled(Part::Constants) {
        let address = program.append(constants, constants.len() as u64, false, false);
        program.constants = Some(address..address + constants.len() as u64);
    }
    let arg = |arg: &ClArg| Arg {
        resource: arg.resource.filter(|_| arg.pointer != Some(Space::Local)),
        ..Arg::new(&arg.name, &arg.type_name, arg.kind(), arg.offset.into(), metadata::arg_size(arg, module.wide))
    };
    for kernel in &module.kernels {
        let Some(config) = &kernel.config else { continue };
        let entry = Entry {
            address: program.append_code(kernel.parts.bytes(Part::Code)),
            user_sgprs: kernel.user_data.iter().map(user_sgprs).collect::<Result<_>>().in_kernel(&kernel.name)?,
            float_mode: config.word(Key::FloatMode) as u8,
            ieee: config.flag(Key::IeeeMode),
            // The format has no room for this bit. The compilers of the later formats all set it.
            dx10_clamp: true,
            lds_size: config.word(Key::Lds),
            gds_size: config.word(Key::Region),
            scratch_size: config.word(Key::Scratch),
            sgprs: config.word(Key::Sgprs).saturating_add(2),
            vgprs: config.word(Key::Vgprs),
            args: Some(kernel.cl_args.iter().map(arg).collect()),
            constants: config
                .get(Key::ConstantsId)
                .filter(|_| module.driver_version >= CATALYST_13_12)
                .map(|id| id as u32),
            ..Entry::from_registers(module.gpu.generation(), 0, config.word(Key::Rsrc2))
        };
        program.add_kernel(kernel, entry)?;
    }
    Ok(program)
}
