//! The directives of `.amd`.

use lanesmith_formats::catalyst::{MAX_USER_DATA, NOTES, NoteLayout, USER_DATA_CLASSES, UserDatum};
use lanesmith_formats::{Owner, Part};
use lanesmith_macros::{Cursor, Error, Result};

use super::binary::{Binary, Slot};
use super::operands::one_of;
use super::{Context, Directives, opencl, settings, store};

const DIRECTIVES: Directives = &[
    ("compile_options", |binary, _, args| store(&mut binary.module.compile_options, args.string()?)),
    ("driver_info", |binary, _, args| store(&mut binary.module.producer, args.string()?)),
    ("driver_version", |binary, cx, args| store(&mut binary.module.driver_version, cx.word(args)?)),
    ("get_driver_version", |binary, cx, args| cx.define(args, binary.driver_version(cx))),
    ("globaldata", |binary, cx, _| binary.enter(cx, Slot::Part(Owner::Main, Part::Constants))),
    ("metadata", |binary, cx, _| binary.enter_raw(cx, Part::Metadata)),
    ("header", |binary, cx, _| binary.enter_raw(cx, Part::Header)),
    ("config", |binary, cx, _| binary.enter_settings(cx).map(|kernel| _ = kernel.config.get_or_insert_default())),
    ("arg", opencl::arg),
    ("userdata", user_data),
    ("calnote", |binary, cx, args| cx.word(args).and_then(|kind| start_note(binary, cx, args, kind))),
];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    let entries =
        NOTES.iter().filter_map(|note| if let NoteLayout::Entries(name, _) = note.layout { Some(name) } else { None });
    DIRECTIVES.iter().map(|row| row.0).chain(NOTES.iter().map(|note| note.name)).chain(entries)
}

/// Some names are a setting under `.config`, and a CAL note or one of its entries elsewhere.
pub(super) fn directive(binary: &mut Binary, cx: &mut Context, name: &str, args: &mut Cursor) -> Result<bool> {
    let in_settings = matches!(binary.slot(cx), Some(Slot::Settings(_)));
    let done = match (DIRECTIVES.iter().find(|row| row.0 == name), NOTES.iter().find(|note| note.name == name), name) {
        (Some((_, directive)), ..) => directive(binary, cx, args),
        (_, _, "sampler") if in_settings => {
            let kernel = binary.configured(cx)?;
            cx.word_list(args).map(|values| kernel.samplers.extend(values))
        }
        (_, _, "cbid" | "condout" | "earlyexit") if in_settings => return settings::set(binary, cx, name, args),
        (_, _, "cbid") => add_entry(binary, cx, "cbmask", args),
        (_, _, "cbmask" | "entry" | "sampler" | "segment") => add_entry(binary, cx, name, args),
        (_, Some(note), _) => start_note(binary, cx, args, note.number),
        _ => return settings::set(binary, cx, name, args),
    };
    done.map(|()| true)
}

fn layout_of(kind: u32) -> Option<NoteLayout> {
    NOTES.iter().find(|note| note.number == kind).map(|note| note.layout)
}

fn start_note(binary: &mut Binary, cx: &mut Context, args: &mut Cursor, kind: u32) -> Result<()> {
    let kernel = binary.unconfigured()?;
    let has_operand = layout_of(kind) == Some(NoteLayout::Operand) && !args.at_end();
    let operand = cx.words(args, has_operand.into())?;
    let notes = &mut binary.module.kernels[kernel].notes;
    let slot = Slot::Note(kernel, notes.len());
    notes.push((kind, &[]));
    binary.enter(cx, slot)?;
    emit(cx, &operand)
}

fn add_entry(binary: &mut Binary, cx: &mut Context, name: &str, args: &mut Cursor) -> Result<()> {
    if let Some(Slot::Note(kernel, note)) = binary.slot(cx)
        && let Some(NoteLayout::Entries(directive, operands)) = layout_of(binary.module.kernels[kernel].notes[note].0)
        && directive == name
    {
        let words = cx.words(args, operands.len())?;
        return emit(cx, &words);
    }
    let homes =
        NOTES.iter().filter(|note| matches!(note.layout, NoteLayout::Entries(directive, _) if directive == name));
    let homes: Vec<_> = homes.map(|note| format!("`.{}`", note.name)).collect();
    Err(Error::new(format!("this directive belongs after {}", homes.join(" or "))))
}

fn emit(cx: &mut Context, words: &[u32]) -> Result<()> {
    words.iter().try_for_each(|word| cx.asm.emit(&word.to_le_bytes()))
}

/// `.userdata CLASS, SLOT, FIRST REGISTER, COUNT`
fn user_data(binary: &mut Binary, cx: &mut Context, args: &mut Cursor) -> Result<()> {
    let kernel = binary.configured(cx)?;
    let class = one_of(args, "class of user data", USER_DATA_CLASSES)? as u32;
    let slot = args.expect(b',').and_then(|()| cx.word(args))?;
    let first = args.expect(b',').and_then(|()| cx.up_to(args, MAX_USER_DATA as u64 - 1))?;
    let count = args.expect(b',').and_then(|()| cx.up_to(args, MAX_USER_DATA as u64 - first))?;
    if kernel.user_data.len() == MAX_USER_DATA {
        return Err(Error::new(format!("a kernel can have only {MAX_USER_DATA} `.userdata` entries")));
    }
    kernel.user_data.push(UserDatum { class, slot, first: first as u32, count: count as u32 });
    Ok(())
}

impl Binary {
    /// Catalyst's `.driver_info` stands in for the version, and the flag counts only without either.
    pub fn driver_version(&self, cx: &Context) -> u32 {
        let is_stated = self.module.driver_version != 0 || !self.module.producer.is_empty();
        if self.module.format == lanesmith_formats::Format::Catalyst && is_stated {
            self.module.driver_version
        } else {
            cx.settings.driver_version
        }
    }
}
