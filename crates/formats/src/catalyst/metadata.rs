//! A kernel's metadata: lines such as `;value:n:u32:1:1:0`.

use super::write::Plan;
use super::{CATALYST_13_4, CATALYST_13_12};
use crate::bytes::text;
use crate::error::{Result, Within, error};
use crate::opencl::{Access, ClArg, ClType, IMAGES, SCALARS, Space, padded};
use crate::{Config, Kernel, Key, NO_RESOURCE};

const MEMORY: [(&str, Key); 3] = [("uavprivate", Key::UavPrivate), ("hwlocal", Key::Lds), ("hwregion", Key::Region)];
const RESOURCES: [(&str, Key); 4] =
    [("uavid", Key::UavId), ("printfid", Key::PrintfId), ("cbid", Key::ConstantsId), ("privateid", Key::PrivateId)];
const IMAGE_ACCESSES: [(&str, Access); 3] = [("RO", Access::Read), ("WO", Access::Write), ("RW", Access::Both)];

/// The name, element size and element count of a type that the metadata takes for a number.
pub(super) fn shape(ty: ClType) -> Option<(&'static str, u64, u64)> {
    match ty {
        ClType::Void => Some(("u8", 1, 1)),
        ClType::Sampler => Some(("u32", 4, 1)),
        ClType::Number(scalar, lanes) => Some((scalar.catalyst, scalar.size, lanes)),
        _ => None,
    }
}

/// The bytes that an argument fills. Its slot is this rounded up to 16.
pub(super) fn arg_size(arg: &ClArg, wide: bool) -> u64 {
    match (arg.pointer, arg.ty) {
        (Some(Space::Global | Space::Constant), _) if wide => 8,
        (Some(_), _) => 4,
        (None, ClType::Structure) => arg.struct_size.into(),
        (None, ClType::Image(_)) => 32,
        (None, ty) => shape(ty).map_or(4, |(_, size, lanes)| size.max(4) * padded(lanes)),
    }
}

pub(super) fn slot_size(arg: &ClArg) -> u64 {
    arg_size(arg, false).next_multiple_of(16)
}

pub(super) fn write(plan: &Plan, id: u32) -> Result<Vec<u8>> {
    let Plan { module, kernel, config, .. } = plan;
    let mut lines = vec![
        format!("ARGSTART:__OpenCL_{}_kernel", kernel.name),
        format!("version:3:1:{}", if plan.driver < CATALYST_13_4 { 104 } else { 111 }),
        format!("device:{}", module.gpu.name().to_lowercase()),
        format!("uniqueid:{id}"),
    ];
    lines.extend(MEMORY.map(|(name, key)| format!("memory:{name}:{}", config.number(key))));
    lines.extend(config.group_size(Key::RequiredGroupSize).map(|[x, y, z]| format!("cws:{x}:{y}:{z}")));
    let mut offset = 0;
    for (index, (arg, resource)) in plan.args().enumerate() {
        lines.push(write_arg(arg, resource, offset, plan.driver).within(format_args!("argument `{}`", arg.name))?);
        lines.extend(arg.qualifiers[0].then(|| format!("constarg:{index}:{}", arg.name)));
        offset += slot_size(arg);
    }
    lines.extend(plan.constants().map(|_| "memory:datareqd".into()));
    lines.push(format!("function:1:{id}"));
    let own = kernel.samplers.iter().zip(plan.sampler_args().count()..);
    lines.extend(own.map(|(value, index)| format!("sampler:unknown_{value}:{index}:1:{value}")));
    lines.extend(plan.sampler_args().enumerate().map(|(index, arg)| format!("sampler:{}:{index}:0:0", arg.name)));
    lines.extend(module.wide.then(|| "memory:64bitABI".into()));
    let resources = RESOURCES.into_iter().filter(|&(_, key)| config.number(key) != NO_RESOURCE);
    lines.extend(resources.map(|(name, key)| format!("{name}:{}", config.number(key))));

    let mut out: Vec<_> = lines.iter().flat_map(|line| format!(";{line}\n").into_bytes()).collect();
    for (index, arg) in kernel.cl_args.iter().enumerate() {
        out.extend([format!(";reflection:{index}:").as_bytes(), &arg.type_name, b"\n"].concat());
    }
    out.extend(format!(";ARGEND:__OpenCL_{}_kernel\n", kernel.name).bytes());
    Ok(out)
}

fn write_arg(arg: &ClArg, resource: u32, offset: u64, driver: u32) -> Result<String> {
    let name = &arg.name;
    let shape = shape(arg.ty).ok_or_else(|| error!("Catalyst has no type `{}` here", arg.ty));
    let Some(space) = arg.pointer else {
        return Ok(match arg.ty {
            ClType::Structure => format!("value:{name}:struct:{}:1:{offset}", arg.struct_size),
            ClType::Counter => format!("counter:{name}:32:{resource}:1:{offset}"),
            ClType::Image(kind) => {
                let kind = IMAGES.iter().find(|row| row.0 == kind).map_or("", |row| row.1);
                let access = IMAGE_ACCESSES.iter().find(|row| row.1 == arg.access).map_or("", |row| row.0);
                format!("image:{name}:{kind}:{access}:{resource}:1:{offset}")
            }
            _ => shape.map(|(ty, _, lanes)| format!("value:{name}:{ty}:{lanes}:1:{offset}"))?,
        });
    };
    let (ty, size) = match arg.ty {
        ClType::Structure if arg.struct_size == 0 => ("opaque", 4),
        ClType::Structure => ("struct", arg.struct_size.into()),
        _ => shape.map(|(ty, size, lanes)| (ty, size * padded(lanes)))?,
    };
    let (memory, resource) = match space {
        Space::Local => ("hl", arg.resource.unwrap_or(1)),
        Space::Global => ("uav", resource),
        Space::Constant => (if driver < CATALYST_13_12 { "hc" } else { "c" }, resource),
    };
    let [is_const, restrict, volatile] = arg.qualifiers.map(u8::from);
    let access = if is_const == 1 || space == Space::Constant { "RO" } else { "RW" };
    Ok(format!("pointer:{name}:{ty}:1:1:{offset}:{memory}:{resource}:{size}:{access}:{volatile}:{restrict}"))
}

/// Adds what the metadata says to a kernel and its settings.
pub(super) fn read(metadata: &[u8], kernel: &mut Kernel, config: &mut Config) -> Result<()> {
    let mut samplers = Vec::new();
    for (line, number) in text(metadata).lines().zip(1..) {
        let Some(line) = line.strip_prefix(';') else { continue };
        read_line(line, kernel, config, &mut samplers).within(format_args!("line {number} of the metadata"))?;
    }
    samplers.sort_by_key(|&(index, _)| index);
    kernel.samplers = samplers.into_iter().map(|(_, value)| value).collect();
    Ok(())
}

fn number(field: &str) -> Result<u32> {
    field.parse().map_err(|_| error!("`{field}` is not a number"))
}

fn read_line(line: &str, kernel: &mut Kernel, config: &mut Config, samplers: &mut Vec<(u32, u32)>) -> Result<()> {
    let args = &mut kernel.cl_args;
    let key_of = |table: &[(&str, Key)], name| table.iter().find(|row| row.0 == name).map(|row| row.1);
    match line.split(':').collect::<Vec<_>>()[..] {
        [kind @ ("value" | "pointer" | "image" | "counter"), name, ref fields @ ..] => {
            args.push(ClArg { name: name.into(), ..read_arg(kind, fields)? });
        }
        ["constarg", index, ..] => indexed(args, index)?.qualifiers[0] = true,
        ["reflection", index, ..] => reflect(indexed(args, index)?, line.splitn(3, ':').nth(2).unwrap_or("")),
        ["sampler", name, index, _, value] if name.starts_with("unknown_") => {
            samplers.push((number(index)?, number(value)?));
        }
        ["sampler", name, ..] => {
            args.iter_mut().filter(|arg| arg.name == name).for_each(|arg| arg.ty = ClType::Sampler)
        }
        ["cws", x, y, z] => {
            config.set_list(Key::RequiredGroupSize, [number(x)?, number(y)?, number(z)?].map(u64::from))
        }
        ["memory", name, value] | [name, value] => {
            if let Some(key) = key_of(&MEMORY, name).or_else(|| key_of(&RESOURCES, name)) {
                config.set(key, number(value)?);
            }
        }
        _ => {}
    }
    Ok(())
}

fn indexed<'a>(args: &'a mut [ClArg], index: &str) -> Result<&'a mut ClArg> {
    args.get_mut(number(index)? as usize).ok_or_else(|| error!("there is no argument {index}"))
}

/// Only a pointer's type name says whether it points to a vector.
fn reflect(arg: &mut ClArg, type_name: &str) {
    arg.type_name = type_name.into();
    if arg.pointer.is_some() && arg.ty == ClType::Void {
        let pointee = type_name.strip_suffix('*').unwrap_or("");
        let pointee = if type_name.starts_with("enum ") { "uint" } else { pointee };
        arg.ty = ClType::from_type_name(pointee.as_bytes()).unwrap_or_default();
    }
}

fn read_arg(kind: &str, fields: &[&str]) -> Result<ClArg> {
    let unknown = |what, word| error!("`{word}` is no {what}");
    let mut arg = ClArg::default();
    let (resource, offset) = match (kind, fields) {
        ("value", &["struct", size, _, offset, ..]) => {
            (arg.ty, arg.struct_size) = (ClType::Structure, number(size)?);
            (None, offset)
        }
        ("value", &[ty, lanes, _, offset, ..]) => {
            let scalar = SCALARS.iter().find(|scalar| scalar.catalyst == ty).ok_or_else(|| unknown("type", ty))?;
            arg.ty = ClType::vector(scalar, number(lanes)?.into())?;
            (None, offset)
        }
        ("pointer", &[ty, _, _, offset, memory, resource, size, access, volatile, restrict, ..]) => {
            arg.pointer = Some(match memory {
                "uav" => Space::Global,
                "c" | "hc" => Space::Constant,
                "hl" => Space::Local,
                _ => return Err(unknown("address space", memory)),
            });
            if matches!(ty, "struct" | "opaque") {
                (arg.ty, arg.struct_size) = (ClType::Structure, if ty == "struct" { number(size)? } else { 0 });
            }
            arg.qualifiers = [access == "RO" && memory == "uav", restrict == "1", volatile == "1"];
            (Some(resource), offset)
        }
        ("image", &[ty, access, resource, _, offset, ..]) => {
            arg.ty = ClType::Image(IMAGES.iter().rfind(|row| row.1 == ty).ok_or_else(|| unknown("image", ty))?.0);
            arg.access = IMAGE_ACCESSES.iter().find(|row| row.0 == access).ok_or_else(|| unknown("access", access))?.1;
            (Some(resource), offset)
        }
        ("counter", &["32", resource, _, offset, ..]) => {
            arg.ty = ClType::Counter;
            (Some(resource), offset)
        }
        _ => return Err(error!("the {kind} argument lacks a field")),
    };
    Ok(ClArg { resource: resource.map(number).transpose()?, offset: number(offset)?, ..arg })
}

/// The numbers that raw metadata claims for its kernel.
pub(super) fn ids_in(metadata: &[u8]) -> Vec<u32> {
    let id = |line: &str| match line.split(':').collect::<Vec<_>>()[..] {
        [";uniqueid", id] | [";function", _, id, ..] => id.parse().ok(),
        _ => None,
    };
    text(metadata).lines().filter_map(id).collect()
}
