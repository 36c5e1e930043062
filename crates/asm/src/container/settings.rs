//! The directives that set one of a kernel's settings, and the others that all formats with an HSA header have.

use lanesmith_formats::{Config, Format, Group, HSA_NAMES, Key, Part};
use lanesmith_gcn::Generation;
use lanesmith_macros::{Cursor, Error, Result};

use super::binary::{Binary, Slot};
use super::{Context, Directives, gallium, opencl2, store};

pub(super) const HSA_DIRECTIVES: Directives = &[
    ("arch_minor", |binary, cx, args| store(&mut binary.module.arch_minor, Some(cx.word(args)?))),
    ("arch_stepping", |binary, cx, args| store(&mut binary.module.arch_stepping, Some(cx.word(args)?))),
    ("kcode", Binary::open_selection),
    ("kcodeend", Binary::close_selection),
    ("control_directive", control_directive),
    ("default_hsa_features", default_features),
];

/// Gallium's prefix for the header's own copy of a setting that the program information has too.
const HSA_PREFIX: &str = "hsa_";

/// The names of all the settings' directives.
pub(super) fn names() -> impl Iterator<Item = String> {
    let shared =
        Key::names().filter(|(name, key)| *name == key.name() && key.is_in(Group::Gallium) && key.is_in(Group::Hsa));
    Key::names()
        .chain(HSA_NAMES)
        .map(|(name, _)| name.into())
        .chain(shared.map(|(name, _)| format!("{HSA_PREFIX}{name}")))
}

/// Carries out the directive of a setting, or returns false if the format has no such setting.
pub(super) fn set(binary: &mut Binary, cx: &mut Context, name: &str, args: &mut Cursor) -> Result<bool> {
    let format = binary.module.format;
    let unprefixed = name.strip_prefix(HSA_PREFIX).filter(|_| format == Format::Gallium);
    let shared = Key::names().find(|row| row.0 == unprefixed.unwrap_or(name));
    let Some((_, key)) = shared.or_else(|| HSA_NAMES.into_iter().find(|row| row.0 == name)) else { return Ok(false) };
    let only_hsa = unprefixed.is_some() || shared.is_none();
    let is_own = |group| key.is_in(group) && !only_hsa;
    let has_header = binary.configured(cx).is_ok_and(|kernel| kernel.hsa.is_some());
    let in_header = match format {
        Format::Catalyst if is_own(Group::Catalyst) => false,
        Format::OpenCl2 if is_own(Group::Attributes) || is_own(Group::OpenCl2) && !has_header => false,
        Format::OpenCl2 if key.is_in(Group::OpenCl2) && !key.is_in(Group::Hsa) => {
            return Err(Error::new(format!("`.{name}` belongs under `.config`, not `.hsaconfig`")));
        }
        Format::Gallium if is_own(Group::Gallium) => false,
        Format::Rocm if is_own(Group::Metadata) => false,
        Format::Rocm if is_own(Group::Descriptor) => true,
        Format::OpenCl2 | Format::Gallium | Format::Rocm if key.is_in(Group::Hsa) => true,
        _ => return Ok(false),
    };
    let config = if in_header { header(binary, cx)? } else { own(binary, cx, key)? };
    config.set_list(key, cx.setting(args, key.syntax())?);
    if key == Key::SharedVgprs && config.flag(key) && cx.settings.gpu.generation() < Generation::Gcn1_5 {
        return Err(Error::new("only GCN 1.5 and later have shared VGPRs"));
    }
    if key == Key::UseWave32 {
        binary.code.use_wave32(binary.kernel_index()?);
    }
    Ok(true)
}

/// The settings that the format has of its own for the current kernel.
fn own<'a>(binary: &'a mut Binary, cx: &Context, key: Key) -> Result<&'a mut Config> {
    match binary.module.format {
        Format::Gallium => gallium::require_setting(binary, cx, key)?,
        Format::Rocm => binary.describe_metadata()?,
        _ => {}
    }
    Ok(binary.configured(cx)?.config.get_or_insert_default())
}

/// The settings of the current kernel's HSA header.
fn header<'a>(binary: &'a mut Binary, cx: &Context) -> Result<&'a mut Config> {
    let format = binary.module.format;
    let kernel = binary.configured(cx)?;
    match format {
        Format::Gallium => gallium::require_header(cx)?,
        Format::OpenCl2 if kernel.hsa.is_none() => return Err(opencl2::needs_hsa_config()),
        _ => {}
    }
    Ok(kernel.hsa.get_or_insert_default())
}

fn control_directive(binary: &mut Binary, cx: &mut Context, _: &mut Cursor) -> Result<()> {
    let index = binary.kernel_index()?;
    let kernel = &mut binary.module.kernels[index];
    match binary.module.format {
        Format::Gallium => gallium::require_header(cx)?,
        Format::OpenCl2 if kernel.config.is_some() && kernel.hsa.is_none() => return Err(opencl2::needs_hsa_config()),
        _ => {}
    }
    kernel.hsa.get_or_insert_default();
    binary.enter(cx, Slot::Part(binary.owner, Part::ControlDirective))
}

/// Replaces the header's switches by those that the format's compiler usually sets.
fn default_features(binary: &mut Binary, cx: &mut Context, _: &mut Cursor) -> Result<()> {
    use Key::*;
    let is_opencl2 = binary.module.format == Format::OpenCl2;
    let config = header(binary, cx)?;
    let user_sgprs = [UseQueuePtr, UseDispatchId, UseFlatScratchInit, UseScratchSize, UseGroupCount, UseWave32];
    for key in user_sgprs.into_iter().chain([UseOrderedAppend, UseDynamicStack, UseDebug, UseXnack]) {
        config.set(key, false);
    }
    config.set(UseScratchDescriptor, true);
    config.set(UseKernargPtr, true);
    config.set(UseDispatchPtr, !is_opencl2);
    config.set(UsePtr64, !is_opencl2 || cx.settings.bits64);
    config.set(ScratchElement, 4u32);
    Ok(())
}
