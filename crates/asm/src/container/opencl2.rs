//! The directives of `.amdcl2`.

use lanesmith_formats::opencl2::{CRIMSON_15, setup_args};
use lanesmith_formats::{Owner, Part};
use lanesmith_macros::{Cursor, Error, Result, SectionId};

use super::binary::{Binary, Slot};
use super::{Container, Context, Directives, SectionRequest, opencl, store};

pub(super) const DIRECTIVES: Directives = &[
    ("compile_options", |binary, _, args| store(&mut binary.module.compile_options, args.string()?)),
    ("acl_version", |binary, _, args| store(&mut binary.module.producer, args.string()?)),
    ("driver_version", |_, cx, args| cx.word(args).map(|version| cx.settings.driver_version = version)),
    ("get_driver_version", |_, cx, args| cx.define(args, cx.settings.driver_version)),
    ("inner", |binary, cx, _| binary.resume(cx, Owner::Inner)),
    ("hsalayout", share_code),
    ("globaldata", |binary, cx, _| binary.enter(cx, global(cx, Part::Constants)?)),
    ("rwdata", |binary, cx, _| binary.enter(cx, global(cx, Part::Data)?)),
    ("bssdata", enter_bss),
    ("samplerinit", enter_samplers),
    ("sampler", samplers),
    ("samplerreloc", place_sampler),
    ("metadata", |binary, cx, _| binary.enter_raw(cx, Part::Metadata)),
    ("setup", |binary, cx, _| binary.enter_raw(cx, Part::Setup)),
    ("isametadata", |binary, cx, _| enter_old_part(binary, cx, Part::IsaMetadata)),
    ("stub", |binary, cx, _| enter_old_part(binary, cx, Part::Stub)),
    ("config", |binary, cx, _| configure(binary, cx, false)),
    ("hsaconfig", |binary, cx, _| configure(binary, cx, true)),
    ("arg", opencl::arg),
    ("setupargs", add_setup_args),
    ("vectypehint", |binary, cx, args| {
        store(&mut binary.configured(cx)?.vector_hint, args.name("a type")?.text.into())
    }),
];

pub(super) fn require_inner_file(cx: &Context) -> Result<()> {
    let driver = cx.settings.driver_version;
    if driver >= CRIMSON_15 {
        return Ok(());
    }
    let error = Error::new(format!("this needs driver version {CRIMSON_15} or later, not {driver}"));
    Err(error.help("choose the version with `.driver_version` or `-t`"))
}

/// The slot of a kind of global data.
pub(super) fn global(cx: &Context, part: Part) -> Result<Slot> {
    require_inner_file(cx).map(|()| Slot::Part(Owner::Inner, part))
}

pub(super) fn needs_hsa_config() -> Error {
    Error::new("this directive belongs under `.hsaconfig`, not `.config`")
}

fn share_code(binary: &mut Binary, cx: &mut Context, _: &mut Cursor) -> Result<()> {
    if !binary.module.kernels.is_empty() {
        return Err(Error::new("`.hsalayout` must come before the first kernel"));
    }
    require_inner_file(cx).map(|()| binary.code_owner = Some(Owner::Inner))
}

fn enter_bss(binary: &mut Binary, cx: &mut Context, args: &mut Cursor) -> Result<()> {
    let alignment = crate::directives::section_alignment(cx.asm, args)?;
    binary.section(cx, &SectionRequest { name: ".bss", flags: None, kind: None, alignment })
}

fn enter_old_part(binary: &mut Binary, cx: &mut Context, part: Part) -> Result<()> {
    if cx.settings.driver_version >= CRIMSON_15 {
        return Err(Error::new(format!("only drivers before version {CRIMSON_15} have this part")));
    }
    binary.enter_raw(cx, part)
}

fn configure(binary: &mut Binary, cx: &mut Context, as_header: bool) -> Result<()> {
    let kernel = binary.enter_settings(cx)?;
    if (kernel.config.is_some() || kernel.hsa.is_some()) && kernel.hsa.is_some() != as_header {
        return Err(Error::new("a kernel has either `.config` or `.hsaconfig`, not both"));
    }
    kernel.config.get_or_insert_default();
    if as_header {
        kernel.hsa.get_or_insert_default();
    }
    Ok(())
}

fn add_setup_args(binary: &mut Binary, cx: &mut Context, _: &mut Cursor) -> Result<()> {
    let args = &mut binary.configured(cx)?.cl_args;
    if !args.is_empty() {
        return Err(Error::new("`.setupargs` must come before the first argument"));
    }
    args.extend(setup_args(cx.settings.bits64));
    Ok(())
}

fn samplers_twice() -> Error {
    Error::new("the samplers come either from `.sampler` or from `.samplerinit`, not both")
}

fn enter_samplers(binary: &mut Binary, cx: &mut Context, _: &mut Cursor) -> Result<()> {
    let slot = global(cx, Part::Samplers)?;
    if binary.module.samplers.is_some() { Err(samplers_twice()) } else { binary.enter(cx, slot) }
}

/// In a kernel, `.sampler` lists the samplers that it uses. Elsewhere it defines samplers by their values.
fn samplers(binary: &mut Binary, cx: &mut Context, args: &mut Cursor) -> Result<()> {
    require_inner_file(cx)?;
    let list = match binary.owner {
        Owner::Kernel(_) => &mut binary.configured(cx)?.samplers,
        _ if binary.has_part(Owner::Inner, Part::Samplers) => return Err(samplers_twice()),
        _ => binary.module.samplers.get_or_insert_default(),
    };
    cx.word_list(args).map(|words| list.extend(words))
}

/// `.samplerreloc OFFSET, SAMPLER`
fn place_sampler(binary: &mut Binary, cx: &mut Context, args: &mut Cursor) -> Result<()> {
    if binary.kernel_index().is_ok() {
        return Err(Error::new("`.samplerreloc` belongs outside the kernels"));
    }
    let (constants, start) = (global(cx, Part::Constants)?, args.position());
    let offset = cx.asm.value(args)?;
    if offset.section != SectionId::ABSOLUTE && binary.slots.get(&offset.section) != Some(&constants) {
        return Err(Error::new("expected a number or a place in `.globaldata`").at(args.span_from(start)));
    }
    args.expect(b',')?;
    binary.module.sampler_offsets.insert(cx.asm.number(args)?, offset.number);
    Ok(())
}
