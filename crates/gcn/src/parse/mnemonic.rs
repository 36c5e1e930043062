//! Finding the row that a word names, and explaining why there is none.

use std::borrow::Cow;

use lanesmith_diag::did_you_mean;

use super::{Span, Statement};
use crate::table::{self, LONGEST_NAME, Names};
use crate::{Generation, Reported, Row};

/// The ending by which a mnemonic asks for a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Suffix {
    None,
    E32,
    E64,
    Sdwa,
    Dpp,
}

const SUFFIXES: [(&str, Suffix); 4] =
    [("_e32", Suffix::E32), ("_e64", Suffix::E64), ("_sdwa", Suffix::Sdwa), ("_dpp", Suffix::Dpp)];

/// Names that one operation has had, for advice. A generation's own comes before any that means something else there.
const RENAMED: &[&[&str]] = &[
    &["v_add_co_u32", "v_add_i32"],
    &["v_sub_co_u32", "v_sub_i32"],
    &["v_subrev_co_u32", "v_subrev_i32"],
    &["v_add_co_ci_u32", "v_addc_co_u32", "v_addc_u32"],
    &["v_sub_co_ci_u32", "v_subb_co_u32", "v_subb_u32"],
    &["v_subrev_co_ci_u32", "v_subbrev_co_u32", "v_subbrev_u32"],
    &["v_add_nc_u32", "v_add_u32"],
    &["v_sub_nc_u32", "v_sub_u32"],
    &["v_subrev_nc_u32", "v_subrev_u32"],
    &["v_add_nc_u16", "v_add_u16"],
    &["v_sub_nc_u16", "v_sub_u16"],
    &["v_add_nc_i16", "v_add_i16"],
    &["v_sub_nc_i16", "v_sub_i16"],
    &["v_lshlrev_b32", "v_lshl_b32"],
    &["v_lshrrev_b32", "v_lshr_b32"],
    &["v_ashrrev_i32", "v_ashr_i32"],
    &["v_lshlrev_b64", "v_lshl_b64"],
    &["v_lshrrev_b64", "v_lshr_b64"],
    &["v_ashrrev_i64", "v_ashr_i64"],
    &["v_mul_lo_u32", "v_mul_lo_i32"],
];

#[inline]
pub(super) fn find(names: &Names, word: &[u8]) -> Option<(&'static Row, Suffix)> {
    names.get(word).map(|row| (row, Suffix::None)).or_else(|| find_variant(names, word))
}

/// Allows for letter case, a suffix, and the second spellings of two conditions.
fn find_variant(names: &Names, word: &[u8]) -> Option<(&'static Row, Suffix)> {
    let mut buffer = [0; LONGEST_NAME];
    let lower = buffer.get_mut(..word.len())?;
    lower.copy_from_slice(word);
    lower.make_ascii_lowercase();
    let (name, suffix) = split_suffix(std::str::from_utf8(lower).ok()?);
    Some((names.get(name.as_bytes()).or_else(|| names.get(respell_condition(name).as_bytes()))?, suffix))
}

fn split_suffix(word: &str) -> (&str, Suffix) {
    SUFFIXES
        .iter()
        .find_map(|(ending, suffix)| Some((word.strip_suffix(ending)?, *suffix)))
        .unwrap_or((word, Suffix::None))
}

/// `t` is `tru`, and for integers `ne` is `lg`.
fn respell_condition(name: &str) -> Cow<'_, str> {
    let spellings = [("_t_", "_tru_"), ("_ne_i", "_lg_i"), ("_ne_u", "_lg_u")];
    match spellings.into_iter().find(|(other, _)| name.starts_with("v_cmp") && name.contains(other)) {
        Some((other, usual)) => name.replacen(other, usual, 1).into(),
        None => name.into(),
    }
}

/// Whether `word` names an instruction in any generation.
pub fn is_mnemonic(word: &[u8]) -> bool {
    // Most words can be ruled out without building seven indexes.
    const STARTS: [&str; 10] =
        ["s_", "v_", "ds_", "buffer_", "tbuffer_", "image_", "exp", "flat_", "scratch_", "global_"];
    STARTS.iter().any(|start| word.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start.as_bytes())))
        && Generation::ALL.into_iter().any(|generation| find(Names::of(generation), word).is_some())
}

/// Such as "GCN1.2 or later", for the generations where `has` holds; `None` if there are none.
pub(super) fn describe_generations(has: impl Fn(Generation) -> bool) -> Option<String> {
    let runs = Generation::ALL.chunk_by(|a, b| has(*a) == has(*b)).filter(|run| has(run[0])).map(|run| match run {
        [first, .., Generation::Gcn1_5_1] => format!("{first} or later"),
        [first, .., last] => format!("{first} to {last}"),
        _ => run[0].to_string(),
    });
    runs.reduce(|all, run| format!("{all}, or {run}"))
}

impl Statement<'_> {
    #[cold]
    pub(super) fn unknown_mnemonic(&mut self, span: Span) -> Reported {
        let (word, generation) = (&self.text[span.clone()], self.target.generation);
        let (shown, names) = (String::from_utf8_lossy(word), Names::of(generation));
        let lower = shown.to_ascii_lowercase();
        let (name, _) = split_suffix(&lower);
        match describe_generations(|other| find(Names::of(other), word).is_some()) {
            Some(needed) => {
                let message = format!("`{shown}` is not on this GPU ({generation}); it needs {needed}");
                self.error_with_help(span, message, self.other_name(name))
            }
            None => {
                let help = did_you_mean(name, names.entries().iter().map(|entry| entry.0));
                self.error_with_help(span, format!("unknown instruction `{shown}`"), help)
            }
        }
    }

    /// Advice on what this generation calls the operation that others call `name`.
    fn other_name(&self, name: &str) -> Option<String> {
        let generation = self.target.generation;
        let group = RENAMED.iter().find(|group| group.contains(&name))?;
        let other = group.iter().find(|other| Names::of(generation).get(other.as_bytes()).is_some())?;
        let order = if other.contains("rev") == name.contains("rev") { "" } else { ", with the sources swapped" };
        Some(format!("{generation} has `{other}` instead{order}"))
    }

    /// Advice for a carry given to an addition or subtraction that had one before GCN 1.4.
    pub(super) fn lost_carry(&self) -> Option<String> {
        let row = self.out.inst.row;
        let operation = row.name.strip_suffix("_u32").or(row.name.strip_suffix("_i32"))?;
        let name = format!("{operation}_co_u32");
        Names::of(self.target.generation).get(name.as_bytes())?;
        Some(format!("from GCN1.4 `{}` has no carry; `{name}` has", row.name))
    }

    #[cold]
    pub(super) fn warn_of_phantom(&mut self) {
        let (row, generation) = (self.out.inst.row, self.target.generation);
        let real = row.opcode(generation).and_then(|opcode| table::by_opcode(generation, row.encoding, opcode));
        let message = format!(
            "{generation} has no `{}`, and runs these bytes as `{}`",
            row.name,
            real.map_or("?", |real| real.name)
        );
        self.warn(self.mnemonic.clone(), message);
    }
}
