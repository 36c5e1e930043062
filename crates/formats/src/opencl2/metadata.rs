//! A kernel's metadata: a header, a record for each argument, and their names.

use lanesmith_gcn::Generation;

use super::{CRIMSON_15, CRIMSON_16};
use crate::bytes::{Cursor, Record, c_string, from_words, round_up, text};
use crate::error::{Result, Within, ensure, error};
use crate::opencl::{Access, ClArg, ClType, Pool, SCALARS, Space, number_resources, padded};
use crate::{Arg, ArgKind, Config, Hidden, Kernel, Key, Module};

const HEADER: Record<19> = Record([
    ("size", 4, 8),
    ("metadata size", 4, 8),
    ("version", 8, 8),
    ("revision", 4, 4),
    ("options", 4, 4),
    ("kernel number", 8, 8),
    ("unknown", 8, 8),
    ("unknown", 8, 8),
    ("required x", 4, 8),
    ("required y", 4, 8),
    ("required z", 4, 8),
    ("unused", 8, 8),
    ("unused", 4, 8),
    ("length of the first name", 4, 8),
    ("length of the second name", 4, 8),
    ("unused", 4, 8),
    ("unused", 4, 8),
    ("unused", 4, 8),
    ("private size", 4, 8),
]);
const ARG_COUNT: Record<3> = Record([("unused", 4, 8), ("unused", 4, 8), ("arguments", 8, 8)]);

/// The end of the header from driver 200406 on.
const HINTS: Record<5> =
    Record([("hint x", 4, 8), ("hint y", 4, 8), ("hint z", 4, 8), ("length of the type hint", 4, 8), ("unused", 4, 8)]);

const ARG: Record<18> = Record([
    ("size", 4, 8),
    ("length of the name", 4, 8),
    ("length of the type name", 4, 8),
    ("unused", 4, 8),
    ("unused", 4, 8),
    ("count", 4, 4),
    ("is no sampler", 4, 4),
    ("offset", 4, 4),
    ("type", 4, 4),
    ("alignment", 4, 4),
    ("type pointed to", 4, 4),
    ("address space", 4, 4),
    ("access", 4, 4),
    ("volatile", 1, 1),
    ("restrict", 1, 1),
    ("pipe", 2, 2),
    ("class", 4, 4),
    ("const", 4, 8),
]);

const SPACES: [(u64, Space); 3] = [(3, Space::Local), (4, Space::Global), (5, Space::Constant)];
const ACCESSES: [Access; 4] = [Access::Unused, Access::Read, Access::Write, Access::Both];

// The classes of argument.
const SAMPLER: u64 = 1;
const IMAGE: u64 = 2;
const VALUE: u64 = 4;
const POINTER: u64 = 5;
const QUEUE: u64 = 7;

// The types that are not numbers.
const TYPE_POINTER: u64 = 7;
const TYPE_STRUCTURE: u64 = 15;
const TYPE_OPAQUE: u64 = 18;

const SETUP_ARGS: [(&str, Hidden); 6] = [
    ("_.global_offset_0", Hidden::GlobalOffset(0)),
    ("_.global_offset_1", Hidden::GlobalOffset(1)),
    ("_.global_offset_2", Hidden::GlobalOffset(2)),
    ("_.printf_buffer", Hidden::Other("printf_buffer")),
    ("_.vqueue_pointer", Hidden::Other("vqueue_pointer")),
    ("_.aqlwrap_pointer", Hidden::Other("aqlwrap_pointer")),
];

/// The arguments that the driver puts before a kernel's own.
pub fn setup_args(wide: bool) -> [ClArg; 6] {
    SETUP_ARGS.map(|(name, _)| {
        let arg = ClArg { name: name.into(), type_name: "size_t".into(), resource: Some(0), ..ClArg::default() };
        if name == "_.printf_buffer" {
            ClArg { pointer: Some(Space::Global), usage: Access::Unused, ..arg }
        } else {
            ClArg { ty: ClType::from_name(if wide { "long" } else { "int" }).unwrap_or_default(), ..arg }
        }
    })
}

fn header_size(wide: bool, driver: u32) -> u64 {
    let sizes = if wide { [0xd8, 0xe0, 0x110] } else { [0x88, 0x90, 0xa4] };
    sizes[usize::from(driver >= CRIMSON_15) + usize::from(driver >= CRIMSON_16)]
}

/// A type's number, the size of its elements and their count.
fn shape(ty: ClType, driver: u32) -> (u64, u64, u64) {
    match ty {
        ClType::Void => (6, 1, 1),
        ClType::Number(scalar, lanes) => {
            (scalar.code, scalar.size, if driver >= CRIMSON_15 { padded(lanes) } else { lanes })
        }
        ClType::Image(_) => (0, 32, 1),
        ClType::Sampler => (0, 16, 1),
        ClType::Structure => (TYPE_STRUCTURE, 0, 0),
        ClType::Counter => (0, 0, 0),
        ClType::Pipe => (TYPE_POINTER, 16, 1),
        ClType::Queue => (TYPE_OPAQUE, 16, 1),
        ClType::Event => (TYPE_POINTER, 8, 1),
    }
}

/// The arguments as the driver lays them out for a launch, and their size.
pub(super) fn lay_out(module: &Module, args: &[ClArg]) -> (Vec<Arg>, u64) {
    let (driver, mut end) = (module.driver_version, 0);
    let place = |arg: &ClArg| {
        let (align, count) = match arg.value_type() {
            Some(ty @ (ClType::Void | ClType::Number(..) | ClType::Counter)) => {
                (shape(ty, driver).1, shape(ty, driver).2)
            }
            _ => (if module.wide { 8 } else { 4 }, 1),
        };
        let kind = match SETUP_ARGS.iter().find(|row| row.0 == arg.name) {
            Some(&(_, hidden)) => ArgKind::Hidden(hidden),
            // A structure is passed by its address.
            None if arg.value_type() == Some(ClType::Structure) => ArgKind::Constant,
            None => arg.kind(),
        };
        let offset = round_up(end, align);
        end = offset + align * count;
        Arg::new(&arg.name, &arg.type_name, kind, offset, align * count)
    };
    let args = args.iter().map(place).collect();
    (args, if driver >= CRIMSON_15 { round_up(end, 16) } else { end })
}

pub(super) fn used_pipes(kernel: &Kernel) -> u64 {
    kernel.cl_args.iter().filter(|arg| arg.value_type() == Some(ClType::Pipe) && arg.is_used()).count() as u64
}

pub(super) fn write(module: &Module, index: usize, config: &Config) -> Result<Vec<u8>> {
    let (kernel, wide, driver) = (&module.kernels[index], module.wide, module.driver_version);
    let first_name = "__OpenCL_dummy_kernel";
    let second_name = match module.gpu.generation() {
        _ if driver < 223600 => "generic",
        Generation::Gcn1_1 => "GFX7",
        Generation::Gcn1_2 => "GFX8",
        _ => "GFX9",
    };
    let mut body = format!("{first_name}\0{second_name}\0").into_bytes();
    if driver >= CRIMSON_16 {
        body.extend(kernel.vector_hint.iter().chain(&[0]));
    }
    write_args(module, kernel, &mut body)?;

    let (pipes, enqueues, scratch) = (used_pipes(kernel), config.flag(Key::UseEnqueue), config.number(Key::Scratch));
    let is_old = driver < CRIMSON_15;
    let uses_memory = is_old && (enqueues || config.flag(Key::Lds) || pipes > 0 || scratch > 0);
    let private_size = if is_old { Some(scratch).filter(|&size| size > 0).unwrap_or(pipes << 4) } else { 0 };
    let [x, y, z] = config.group_size(Key::RequiredGroupSize).unwrap_or_default();
    let options = u64::from(x != 0) << 2 | u64::from(wide) << 5 | u64::from(uses_memory) << 8;
    let (size, number) = (header_size(wide, driver), (index as u64 + 1024) & 0xffff);
    let [first, second] = [first_name, second_name].map(|name| name.len() as u64);
    let total = size + body.len() as u64;
    let (version, unknown) = (1 << 32 | 3, [1 << 32 | 8, 2 << 32 | 1]);

    let mut out = Vec::new();
    let header = [
        size,
        total,
        version,
        0x68,
        options,
        number,
        unknown[0],
        unknown[1],
        x,
        y,
        z,
        0,
        0,
        first,
        second,
        0,
        0,
        0,
        private_size,
    ];
    HEADER.pack(wide, header, &mut out);
    ARG_COUNT.pack(wide, [0, 0, kernel.cl_args.len() as u64], &mut out);
    out.resize(header_size(wide, 0) as usize - 8, 0);
    out.extend(from_words([enqueues.into(), index as u32]));
    if !is_old {
        let padding = (driver >= CRIMSON_16 && wide).then_some(0);
        out.extend(from_words([6].into_iter().chain(padding).chain([if pipes == 0 && !enqueues {
            u32::MAX
        } else {
            0
        }])));
    }
    if driver >= CRIMSON_16 {
        let [x, y, z] = config.group_size(Key::GroupSizeHint).unwrap_or_default();
        out.resize((size - HINTS.size(wide)) as usize, 0);
        HINTS.pack(wide, [x, y, z, kernel.vector_hint.len() as u64, 0], &mut out);
    }
    out.extend(body);
    Ok(out)
}

fn write_args(module: &Module, kernel: &Kernel, out: &mut Vec<u8>) -> Result<()> {
    let pool = |arg: &ClArg| match arg.image_access() {
        Some(Access::Read) => Some(Pool::new("read-only image", 128)),
        Some(Access::Write) => Some(Pool::new("write-only image", 64)),
        Some(_) => Some(Pool::new("read-write image", 64)),
        None => (arg.value_type() == Some(ClType::Sampler)).then(|| Pool::new("sampler", 16)),
    };
    let mut offset = 0;
    for (arg, resource) in kernel.cl_args.iter().zip(number_resources(&kernel.cl_args, pool)?) {
        ARG.pack(module.wide, arg_record(module, arg, resource, &mut offset), out);
    }
    ARG.pack(module.wide, [0; 18], out);
    for arg in &kernel.cl_args {
        out.extend([arg.name.as_bytes(), b"\0", &arg.type_name, b"\0"].concat());
    }
    out.resize(out.len() + if module.wide { 48 } else { 24 }, 0);
    Ok(())
}

fn arg_record(module: &Module, arg: &ClArg, resource: u32, next_offset: &mut u64) -> [u64; 18] {
    let driver = module.driver_version;
    let (code, element, lanes) = shape(arg.ty, driver);
    let is_structure = arg.ty == ClType::Structure;
    let size = if is_structure { arg.struct_size.into() } else { element * lanes };
    let usage = if driver >= CRIMSON_15 { (arg.usage as u64).max(1) } else { 3 };
    let space = SPACES.iter().find(|row| Some(row.1) == arg.pointer).map_or(0, |row| row.0);
    let is_signed = matches!(arg.ty, ClType::Number(scalar, 1) if scalar.catalyst.starts_with('i'));
    let [class, count, ty, align, pointee, space, access] = match arg.value_type() {
        // For a structure of no size, clrxasm's alignment is left to chance. Most often it is 2.
        None => [POINTER, 1, TYPE_POINTER, if size == 0 { 2 } else { size.next_power_of_two() }, code, space, usage],
        Some(ClType::Event) => [POINTER, 1, code, 4, TYPE_OPAQUE, 4, usage],
        Some(ClType::Pipe) => [POINTER, 1, code, 256, TYPE_STRUCTURE, 4, if arg.is_used() { 3 } else { 1 }],
        Some(ClType::Queue) => [QUEUE, 1, code, if driver >= CRIMSON_15 { 4 } else { 2 }, 0, 0, 0],
        Some(ClType::Image(_)) => [IMAGE, resource.into(), arg.access as u64, 1, 0, 0, 0],
        Some(ClType::Sampler) => [SAMPLER, resource.into(), code, 0, 0, 0, 0],
        Some(ClType::Structure) => [VALUE, size, code, 0, 0, 0, 0],
        Some(_) => [VALUE, lanes, if is_signed && driver >= CRIMSON_16 { code - 4 } else { code }, 0, 0, 0, 0],
    };
    let offset = *next_offset;
    *next_offset += match arg.pointer {
        Some(_) => 16,
        None => round_up(if is_structure { size } else { element.max(4) * lanes }, 16),
    };
    let [is_const, restrict, volatile] = arg.qualifiers.map(u64::from);
    let (name, type_name) = (arg.name.len() as u64, arg.type_name.len() as u64);
    let (size, other, pipe) =
        (ARG.size(module.wide), (class != SAMPLER).into(), (arg.value_type() == Some(ClType::Pipe)).into());
    [
        size, name, type_name, 0, 0, count, other, offset, ty, align, pointee, space, access, volatile, restrict, pipe,
        class, is_const,
    ]
}

/// Whether metadata has the header that came with driver 200406.
pub(super) fn has_hints(metadata: &[u8], wide: bool) -> bool {
    Cursor::new(metadata).record(&HEADER, wide, "").is_ok_and(|header| header[0] >= header_size(wide, CRIMSON_16))
}

/// Adds what the metadata says to a kernel and its settings.
pub(super) fn read(metadata: &[u8], wide: bool, kernel: &mut Kernel, config: &mut Config) -> Result<()> {
    let mut input = Cursor::new(metadata);
    let [size, _, _, _, _, _, _, _, x, y, z, _, _, first_name, second_name, ..] =
        input.record(&HEADER, wide, "the header")?;
    let [_, _, count] = input.record(&ARG_COUNT, wide, "the header")?;
    config.set_list(Key::RequiredGroupSize, [x, y, z]);
    let mut hint_length = 0;
    if has_hints(metadata, wide) {
        input.position = header_size(wide, CRIMSON_16) - HINTS.size(wide);
        let [x, y, z, length, _] = input.record(&HINTS, wide, "the header")?;
        config.set_list(Key::GroupSizeHint, [x, y, z]);
        hint_length = length;
    }
    input.position = size;
    let string = |input: &mut Cursor, length: u64| {
        input.take(length.saturating_add(1), "a name").map(|bytes| c_string(&bytes[..length as usize]).to_vec())
    };
    string(&mut input, first_name)?;
    string(&mut input, second_name)?;
    // An empty type hint shows as a NUL where the size of the first record would start.
    if hint_length > 0 || count > 0 && metadata.get(input.position as usize) == Some(&0) {
        kernel.vector_hint = string(&mut input, hint_length)?;
    }
    let records = input.take(count.saturating_add(1).saturating_mul(ARG.size(wide)), "the table of arguments")?;
    for record in ARG.table(wide, records).take(count as usize) {
        ensure!(record[0] == ARG.size(wide), "the record of an argument has {} bytes", record[0]);
        let (name, type_name) = (text(&string(&mut input, record[1])?), string(&mut input, record[2])?);
        let arg = read_arg(record, &type_name).within(format_args!("argument `{name}`"))?;
        kernel.cl_args.push(ClArg { name, type_name, ..arg });
    }
    Ok(())
}

fn read_arg(record: [u64; 18], type_name: &[u8]) -> Result<ClArg> {
    let [_, _, _, _, _, count, _, _, ty, align, pointee, space, access, volatile, restrict, pipe, class, is_const] =
        record;
    let scalar = |code| SCALARS.iter().find(|scalar| scalar.code == code);
    let unknown = || error!("type {ty} of class {class} is unknown");
    let mut arg = ClArg::default();
    if access == 0 {
        let stored = match (class, ty) {
            (SAMPLER, 0) => ClType::Sampler,
            (IMAGE, 1..=3) => ClType::Image("image"),
            (QUEUE, TYPE_OPAQUE) => ClType::Queue,
            (VALUE, TYPE_STRUCTURE) => ClType::Structure,
            (VALUE, 2..=5) => ClType::vector(scalar(ty + 4).ok_or_else(unknown)?, 1)?,
            (VALUE, _) => ClType::vector(scalar(ty).ok_or_else(unknown)?, count)?,
            _ => return Err(unknown()),
        };
        let access = if class == IMAGE { ACCESSES[ty as usize] } else { Access::Unused };
        let ty = ClType::from_type_name(type_name).unwrap_or(stored);
        return Ok(ClArg { ty, access, struct_size: count as u32, resource: Some(count as u32), ..arg });
    }
    if pipe != 0 {
        return Ok(ClArg { ty: ClType::Pipe, usage: if access == 3 { Access::Read } else { Access::Unused }, ..arg });
    }
    arg.usage = ACCESSES[access.min(3) as usize];
    if pointee == TYPE_OPAQUE && !type_name.is_empty() && !type_name.contains(&b'*') {
        return Ok(ClArg { ty: ClType::Event, ..arg });
    }
    let space = SPACES.iter().find(|row| row.0 == space).ok_or_else(|| error!("address space {space} is unknown"))?;
    let stored = scalar(pointee).map(|scalar| ClType::Number(scalar, 1));
    let word = type_name.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_').next().unwrap_or_default();
    let ty = match type_name {
        [] => stored.or(ClType::from_name("float")),
        _ if type_name.contains(&b'*') => ClType::from_type_name(word).or(stored).or(Some(ClType::Structure)),
        _ => None,
    };
    let qualifiers = [is_const, restrict, volatile].map(|flag| flag != 0);
    Ok(ClArg { ty: ty.unwrap_or_default(), pointer: Some(space.1), qualifiers, struct_size: align as u32, ..arg })
}
