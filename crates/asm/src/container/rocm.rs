//! The directives of `.rocm` and `.amd3`.

use lanesmith_formats::rocm::{
    ACCESSES, ADDRESS_SPACES, HsaArg, Printf, QUALIFIERS, VALUE_KINDS, VALUE_TYPES, ValueKind,
};
use lanesmith_formats::{Kernel, Owner, Part};
use lanesmith_macros::{Cursor, Error, Labels, Result, Value};

use super::binary::{Binary, Slot};
use super::operands::{one_of, qualifiers, type_name};
use super::{Context, Directives, store};

pub(super) const DIRECTIVES: Directives = &[
    ("newbinfmt", |binary, _, _| store(&mut binary.module.rocm.new_layout, true)),
    ("llvm10binfmt", use_descriptors),
    ("code_object_version", refuse_version),
    ("metadatav3", |binary, _, _| store(&mut binary.module.rocm.message_pack, true)),
    ("nosectdiffs", unlink),
    ("eflags", |binary, cx, args| store(&mut binary.module.rocm.flags, Some(cx.word(args)?))),
    ("target", |binary, _, args| store(&mut binary.module.rocm.target, args.string()?)),
    ("tripple", |binary, _, args| store(&mut binary.module.rocm.triple, args.string()?)),
    ("globaldata", |binary, cx, _| binary.enter(cx, Slot::Part(Owner::Main, Part::Constants))),
    ("gotsym", add_got_symbol),
    ("metadata", enter_metadata),
    ("md_version", metadata_version),
    ("printf", printf),
    ("config", |binary, cx, _| binary.enter_settings(cx).map(|kernel| _ = kernel.hsa.get_or_insert_default())),
    ("fkernel", |binary, _, _| binary.kernel_index().map(|index| binary.module.kernels[index].is_function = true)),
    ("md_symname", |binary, cx, args| store(&mut binary.described(cx)?.symbol, args.string()?)),
    ("runtime_handle", |binary, cx, args| store(&mut binary.described(cx)?.runtime_handle, args.string()?)),
    ("vectypehint", |binary, cx, args| store(&mut binary.described(cx)?.vector_hint, args.name("a type")?.text.into())),
    ("md_language", language),
    ("arg", arg),
];

/// Other names for [`VALUE_TYPES`]. clrxasm takes `ushort` for signed.
const TYPE_ALIASES: &[(&str, &str)] = &[
    ("char", "i8"),
    ("uchar", "u8"),
    ("short", "i16"),
    ("ushort", "i16"),
    ("int", "i32"),
    ("uint", "u32"),
    ("long", "i64"),
    ("ulong", "u64"),
    ("half", "f16"),
    ("float", "f32"),
    ("double", "f64"),
];
/// Other names for [`ACCESSES`].
const ACCESS_ALIASES: &[(&str, &str)] = &[("rdonly", "read_only"), ("wronly", "write_only"), ("rdwr", "read_write")];
/// Other names for the kind `gox`, and the kind that each suggests.
const OFFSET_ALIASES: [(&str, &str); 3] =
    [("globaloffsetx", "gox"), ("globaloffsety", "goy"), ("globaloffsetz", "goz")];

impl Binary {
    /// Notes that the source describes the metadata, which it then cannot give as bytes.
    pub fn describe_metadata(&mut self) -> Result<()> {
        if self.has_part(Owner::Main, Part::Metadata) {
            return Err(metadata_twice());
        }
        store(&mut self.module.rocm.generate_metadata, true)
    }

    /// The kernel whose metadata the source is describing.
    fn described(&mut self, cx: &Context) -> Result<&mut Kernel<'static>> {
        self.describe_metadata()?;
        self.configured(cx)
    }
}

fn metadata_twice() -> Error {
    Error::new("the metadata comes either from `.metadata` or from directives that describe it, not both")
}

fn enter_metadata(binary: &mut Binary, cx: &mut Context, _: &mut Cursor) -> Result<()> {
    if binary.module.rocm.generate_metadata {
        return Err(metadata_twice());
    }
    binary.enter(cx, Slot::Part(Owner::Main, Part::Metadata))
}

fn use_descriptors(binary: &mut Binary, _: &mut Context, _: &mut Cursor) -> Result<()> {
    (binary.module.rocm.new_layout, binary.module.rocm.abi_version) = (true, 1);
    Ok(())
}

/// Listings of the versions that only compilers write have this directive, since their code depends on their layout.
fn refuse_version(_: &mut Binary, _: &mut Context, _: &mut Cursor) -> Result<()> {
    let error = Error::new("a listing of a code object of version 4 or later is only for reading");
    Err(error.help("`lanesmith dis --exact` gives source that assembles to the same file").fatal())
}

/// `.nosectdiffs`: the labels of the sections that follow are numbers.
fn unlink(binary: &mut Binary, cx: &mut Context, _: &mut Cursor) -> Result<()> {
    binary.linked = false;
    for &id in binary.ids.values() {
        let labels = &mut cx.asm.section_mut(id).labels;
        *labels = if *labels == Labels::Linked { Labels::Relative } else { *labels };
    }
    Ok(())
}

/// `.gotsym SYMBOL[, LABEL OF ITS ENTRY]`
fn add_got_symbol(binary: &mut Binary, cx: &mut Context, args: &mut Cursor) -> Result<()> {
    let symbol = args.symbol()?;
    let name = symbol.text.trim_start_matches("::");
    if name == "." || name.contains("::") {
        return Err(Error::new("expected a symbol of the global scope").at(symbol.span));
    }
    cx.asm.mention_global(name);
    let section = binary.section_of(cx, Slot::Part(Owner::Main, Part::Got));
    let got = &mut binary.module.rocm.got;
    let entry = Value { number: 8 * got.len() as u64, section };
    got.push(name.into());
    if args.eat(b',') { cx.define_place(args, entry) } else { Ok(()) }
}

fn version(cx: &mut Context, args: &mut Cursor) -> Result<[u64; 2]> {
    cx.words(args, 2).map(|words| [words[0].into(), words[1].into()])
}

fn metadata_version(binary: &mut Binary, cx: &mut Context, args: &mut Cursor) -> Result<()> {
    binary.describe_metadata()?;
    store(&mut binary.module.rocm.metadata_version, Some(version(cx, args)?))
}

/// `.md_language "NAME"[, MAJOR, MINOR]`
fn language(binary: &mut Binary, cx: &mut Context, args: &mut Cursor) -> Result<()> {
    let kernel = binary.described(cx)?;
    kernel.language = args.string()?;
    store(&mut kernel.language_version, Some(if args.eat(b',') { version(cx, args)? } else { [0; 2] }))
}

/// `.printf [NUMBER], SIZE, ..., "FORMAT"`
fn printf(binary: &mut Binary, cx: &mut Context, args: &mut Cursor) -> Result<()> {
    binary.describe_metadata()?;
    let id = if args.at_blank() { None } else { Some(cx.word(args)?.into()) };
    let mut sizes = Vec::new();
    while args.expect(b',').map(|()| args.peek() != Some(b'"'))? {
        sizes.push(cx.word(args)?.into());
    }
    binary.module.rocm.printfs.push(Printf { id, sizes, format: args.string()? });
    Ok(())
}

/// One of `names`, by itself or by an alias.
fn aliased(
    args: &mut Cursor,
    what: &str,
    names: &[&'static str],
    aliases: &[(&str, &'static str)],
) -> Result<&'static str> {
    args.choice(what, &names.iter().map(|&name| (name, name)).chain(aliases.iter().copied()).collect::<Vec<_>>())
}

fn value_kind(cx: &mut Context, args: &mut Cursor) -> Result<&'static ValueKind> {
    let start = args.position();
    let mut kinds: Vec<_> = VALUE_KINDS.iter().map(|kind| (kind.name, (kind, kind.name))).collect();
    for kind in VALUE_KINDS.iter().filter(|kind| kind.name == "gox") {
        kinds.extend(OFFSET_ALIASES.map(|(name, meant)| (name, (kind, meant))));
    }
    let (kind, meant) = args.choice("kind of argument", &kinds)?;
    if meant != kind.name {
        let warning = Error::new("this stands for the offset along x, as it does in clrxasm").at(args.span_from(start));
        cx.asm.warn(warning.help(format!("write `{meant}`")));
    }
    Ok(kind)
}

/// `.arg [NAME][, "TYPE NAME"], SIZE, [ALIGNMENT OR OFFSET], KIND, TYPE, ...`, where the kind decides what follows.
fn arg(binary: &mut Binary, cx: &mut Context, args: &mut Cursor) -> Result<()> {
    let has_offsets = binary.module.rocm.message_pack;
    let kernel = binary.described(cx)?;
    let name = if args.at_blank() { "" } else { args.name("the name of the argument")?.text };
    args.expect(b',')?;
    let type_name = type_name(args)?.unwrap_or_default();
    let size = cx.checked(args, "a size that is not 0", |size| size != 0)?;
    args.expect(b',')?;
    let stated = match args.at_blank() {
        true => 0,
        false if has_offsets => cx.asm.number(args)?,
        false => cx.power_of_two(args)?,
    };
    let align = size.checked_next_power_of_two().unwrap_or(1);
    let end = kernel.hsa_args.last().map_or(0, |last| last.position.saturating_add(last.size));
    let natural = if has_offsets { end.checked_next_multiple_of(align).unwrap_or(end) } else { align };

    args.expect(b',')?;
    let kind = value_kind(cx, args)?;
    let value_type = args.expect(b',').and_then(|()| aliased(args, "type", VALUE_TYPES, TYPE_ALIASES))?;
    let pointee_align =
        if kind.has_pointee_align() { args.expect(b',').and_then(|()| cx.power_of_two(args))? } else { 0 };
    let space = kind
        .has_address_space()
        .then(|| args.expect(b',').and_then(|()| one_of(args, "address space", ADDRESS_SPACES)));
    let address_space = space.transpose()?.map(|index| ADDRESS_SPACES[index]);
    let mut read_access = |applies| match applies && args.eat(b',') {
        true => aliased(args, "access", ACCESSES, ACCESS_ALIASES),
        false => Ok(ACCESSES[0]),
    };
    let (access, actual_access) = (read_access(kind.has_access())?, read_access(kind.has_actual_access())?);
    kernel.hsa_args.push(HsaArg {
        name: name.into(),
        type_name,
        size,
        position: if stated == 0 { natural } else { stated },
        kind,
        value_type,
        pointee_align,
        address_space,
        access,
        actual_access,
        qualifiers: qualifiers(args, QUALIFIERS)?,
    });
    Ok(())
}
