//! The directives of `.gallium`.

use lanesmith_formats::gallium::{ARG_TYPES, GalliumArg, LLVM_3_9, LLVM_4, SEMANTICS, program_info_size};
use lanesmith_formats::{Kernel, Key, Owner, Part};
use lanesmith_macros::{Cursor, Error, Result, Value};

use super::binary::{Binary, Slot};
use super::operands::one_of;
use super::{Context, Directives};

pub(super) const DIRECTIVES: Directives = &[
    ("driver_version", |_, cx, args| cx.word(args).map(|version| cx.settings.driver_version = version)),
    ("llvm_version", |_, cx, args| cx.word(args).map(|version| cx.settings.llvm_version = version)),
    ("get_driver_version", |_, cx, args| cx.define(args, cx.settings.driver_version)),
    ("get_llvm_version", |_, cx, args| cx.define(args, cx.settings.llvm_version)),
    ("globaldata", |binary, cx, _| binary.enter(cx, Slot::Part(Owner::Main, Part::Constants))),
    ("scratchsym", define_scratch),
    ("args", |binary, cx, _| start(binary, cx, Block::Args)),
    ("config", |binary, cx, _| start(binary, cx, Block::Config)),
    ("proginfo", |binary, cx, _| start(binary, cx, Block::ProgInfo)),
    ("arg", arg),
    ("entry", entry),
];

/// A part of a kernel's settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Block {
    Args,
    Config,
    ProgInfo,
}

fn start(binary: &mut Binary, cx: &mut Context, block: Block) -> Result<()> {
    binary.kernel_index()?;
    let kernel = binary.configured(cx)?;
    match block {
        Block::Config if kernel.program_info.is_empty() => _ = kernel.config.get_or_insert_default(),
        Block::ProgInfo if kernel.config.is_none() => {}
        Block::Args => {}
        _ => return Err(Error::new("a kernel has either `.config` or `.proginfo`, not both")),
    }
    binary.block = Some(block);
    Ok(())
}

/// The current kernel, if the source is in this block of it.
fn within<'a>(binary: &'a mut Binary, cx: &Context, block: Block) -> Result<&'a mut Kernel<'static>> {
    if binary.block != Some(block) {
        return Err(Error::new(format!("this directive belongs after a kernel's `.{block:?}`").to_lowercase()));
    }
    binary.configured(cx)
}

fn require_llvm(cx: &Context, version: u32) -> Result<()> {
    if cx.settings.llvm_version >= version {
        return Ok(());
    }
    let error = Error::new(format!("this needs LLVM version {version} or later, not {}", cx.settings.llvm_version));
    Err(error.help("choose the version with `.llvm_version` or `--llvmVersion`"))
}

pub(super) fn require_header(cx: &Context) -> Result<()> {
    require_llvm(cx, LLVM_4)
}

pub(super) fn require_setting(binary: &mut Binary, cx: &Context, key: Key) -> Result<()> {
    within(binary, cx, Block::Config)?;
    require_llvm(cx, if key == Key::SpilledSgprs { LLVM_3_9 } else { 0 })
}

fn define_scratch(binary: &mut Binary, cx: &mut Context, args: &mut Cursor) -> Result<()> {
    let section = binary.section_of(cx, Slot::Part(Owner::Main, Part::Scratch));
    cx.define_place(args, Value { number: 0, section })
}

/// `.arg TYPE, SIZE[, SIZE ON THE DEVICE[, ALIGNMENT[, zext|sext[, SEMANTIC]]]]`. A grid's semantic can stand for the
/// type.
fn arg(binary: &mut Binary, cx: &mut Context, args: &mut Cursor) -> Result<()> {
    let kernel = within(binary, cx, Block::Args)?;
    let chosen = one_of(args, "argument type", &[ARG_TYPES, &SEMANTICS[1..3]].concat())?;
    let implied = chosen.checked_sub(ARG_TYPES.len()).map(|index| index + 1);
    args.expect(b',')?;
    let size = read_size(cx, args)?;
    let padded = u64::from(size).next_multiple_of(4);
    let target_size = cx.optional(args, read_size)?.unwrap_or(padded as u32);
    let target_align = cx.optional(args, Context::power_of_two)?.unwrap_or(padded.next_power_of_two()) as u32;
    let signed = cx.optional(args, |_, args| args.choice("extension", &[("zext", false), ("sext", true)]))?;
    let semantic =
        if implied.is_none() && args.eat(b',') { one_of(args, "semantic", SEMANTICS)? } else { implied.unwrap_or(0) };
    let kind = if implied.is_some() { 0 } else { chosen as u32 };
    let (signed, semantic) = (signed == Some(true), semantic as u32);
    kernel.gallium_args.push(GalliumArg { kind, size, target_size, target_align, signed, semantic });
    Ok(())
}

fn read_size(cx: &mut Context, args: &mut Cursor) -> Result<u32> {
    let start = args.position();
    let size = cx.asm.number(args)?;
    if !(1..=u32::MAX.into()).contains(&size) {
        cx.asm.warn(Error::new(format!("the size {size} is not from 1 to {}", u32::MAX)).at(args.span_from(start)));
    }
    Ok(size as u32)
}

/// `.entry ADDRESS, VALUE`
fn entry(binary: &mut Binary, cx: &mut Context, args: &mut Cursor) -> Result<()> {
    let kernel = within(binary, cx, Block::ProgInfo)?;
    let words = cx.words(args, 2)?;
    let most = program_info_size(cx.settings.llvm_version);
    if kernel.program_info.len() >= most {
        return Err(Error::new(format!("`.proginfo` has only {most} entries with this version of LLVM")));
    }
    kernel.program_info.push([words[0], words[1]]);
    Ok(())
}
