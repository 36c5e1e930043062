//! Exact listings: the whole file as raw-code source, which assembles to the same bytes and survives edits.
//!
//! Code is instructions, and every offset, size and address is a distance between labels. Where something depends on a
//! distance in a way that is not understood, the source checks that distance and refuses the edit.

mod guards;
mod labels;
mod pieces;
mod print;
mod references;
mod tables;

use lanesmith_diag::Diagnostic;
use lanesmith_formats::anatomy::Anatomy;
use lanesmith_macros::{Input, Options};

use super::{Disassembly, refusal};
use crate::Settings;

/// Source that has been checked to assemble to `bytes`. Of the options, only those that say what the input is count.
pub fn disassemble_exactly(bytes: &[u8], options: &Disassembly) -> Result<String, Diagnostic> {
    let mut anatomy = if options.raw {
        Anatomy::of_code(bytes, options.read.gpu, options.wave32)
    } else {
        Anatomy::of(bytes, &options.read).map_err(refusal)?
    };
    let source = source(&mut anatomy);

    let assembly =
        crate::assemble(vec![Input::new("<exact listing>", source.clone())], Settings::default(), Options::default());
    if assembly.binary.as_deref() == Some(bytes) {
        return Ok(source);
    }
    let causes = assembly.messages.diagnostics.iter().take(1).map(ToString::to_string);
    Err(causes.fold(Diagnostic::error("no listing was found that assembles to the same bytes"), Diagnostic::note))
}

/// Tables within the code are known only once that has been read, and then it is read again without them.
fn source(anatomy: &mut Anatomy) -> String {
    let pieces = pieces::cut(anatomy);
    let references = references::find(anatomy, &pieces);
    let tables = tables::find(&pieces, &references);
    if tables.is_empty() {
        return print::source(anatomy, &pieces, &references);
    }
    tables.into_iter().for_each(|table| anatomy.mark_data(table));
    let pieces = pieces::cut(anatomy);
    print::source(anatomy, &pieces, &references::find(anatomy, &pieces))
}
