//! `.arg`, as Catalyst and OpenCL 2.0 have it.

use lanesmith_formats::Format;
use lanesmith_formats::opencl::{Access, ClArg, ClType, QUALIFIERS, Space};
use lanesmith_macros::{Cursor, Error, Result};

use super::Context;
use super::binary::Binary;
use super::operands::{qualifiers, type_name};

/// Catalyst has only the first four.
const IMAGE_ACCESSES: &[(&str, Access)] = &[
    ("read_only", Access::Read),
    ("rdonly", Access::Read),
    ("write_only", Access::Write),
    ("wronly", Access::Write),
    ("read_write", Access::Both),
    ("rdwr", Access::Both),
];

/// Catalyst has only the first.
const USAGES: &[(&str, Access)] = &[("unused", Access::Unused), ("rdonly", Access::Read), ("wronly", Access::Write)];

/// `.arg NAME[, "TYPE NAME"], TYPE, ...`, where the type decides what follows.
pub(super) fn arg(binary: &mut Binary, cx: &mut Context, args: &mut Cursor) -> Result<()> {
    let catalyst = binary.module.format == Format::Catalyst;
    let kernel = binary.configured(cx)?;
    let name = args.name("the name of the argument")?;
    if kernel.cl_args.iter().any(|arg| arg.name == name.text) {
        return Err(Error::new(format!("the kernel has an argument `{}` already", name.text)).at(name.span));
    }
    args.expect(b',')?;
    let stated_name = type_name(args)?;
    let (ty, is_pointer) = read_type(args, catalyst)?;
    let type_name = stated_name.unwrap_or_else(|| (ty.type_name() + if is_pointer { "*" } else { "" }).into());
    let mut arg = ClArg { name: name.text.into(), type_name, ty, ..ClArg::default() };
    if ty == ClType::Structure {
        args.expect(b',')?;
        arg.struct_size = cx.word(args)?;
    }
    let last_resource = match ty {
        _ if is_pointer => read_pointer(cx, args, catalyst, &mut arg)?,
        ClType::Image(_) => {
            let accesses = &IMAGE_ACCESSES[..if catalyst { 4 } else { 6 }];
            arg.access = cx.optional(args, |_, args| args.choice("access", accesses))?.unwrap_or(Access::Read);
            Some(if arg.access == Access::Read { 127 } else { 7 })
        }
        ClType::Counter if catalyst => Some(7),
        ClType::Sampler if !catalyst => Some(15),
        _ => None,
    };
    if let Some(most) = last_resource {
        arg.resource = cx.optional(args, |cx, args| cx.up_to(args, most))?.map(|number| number as u32);
    }
    if args.eat(b',') {
        arg.usage = args.choice("use", &USAGES[..if catalyst { 1 } else { 3 }])?;
    }
    kernel.cl_args.push(arg);
    Ok(())
}

/// A type, and whether a `*` follows it.
fn read_type(args: &mut Cursor, catalyst: bool) -> Result<(ClType, bool)> {
    let word = args.name("the type of the argument")?;
    let refuse = |problem: &str| Err(Error::new(format!("{problem} `{}`", word.text)).at(word.span));
    match (ClType::from_name(&word.text.to_ascii_lowercase()), args.eat(b'*')) {
        (None, _) => refuse("unknown argument type"),
        (Some(ClType::Pipe | ClType::Queue | ClType::Event), _) if catalyst => refuse("only OpenCL 2.0 has the type"),
        (Some(ClType::Image(_) | ClType::Sampler | ClType::Counter), true) => refuse("there are no pointers to"),
        (Some(ty), is_pointer) => Ok((ty, is_pointer)),
    }
}

/// Reads `, SPACE[, QUALIFIERS[, SIZE]]`, and gives the highest resource number that may follow.
fn read_pointer(cx: &mut Context, args: &mut Cursor, catalyst: bool, arg: &mut ClArg) -> Result<Option<u64>> {
    args.expect(b',')?;
    let space = *arg.pointer.insert(args.choice("address space", &Space::ALL)?);
    arg.qualifiers = cx.optional(args, |_, args| qualifiers(args, QUALIFIERS))?.unwrap_or_default();
    Ok(match space {
        Space::Constant if catalyst => {
            arg.buffer_size = cx.optional(args, Context::word)?.unwrap_or(0);
            Some(159)
        }
        Space::Global if catalyst => Some(1023),
        _ => None,
    })
}
