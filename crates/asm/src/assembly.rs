//! Running the assembler, and what comes of it.

use std::ops::Range;

use lanesmith_diag::Place;
use lanesmith_macros::{Assembler, Holds, Input, Messages, Options, SectionId, Site, SourceMap};

use crate::Settings;
use crate::driver::Driver;
use crate::regvar::Assignment;

/// The outcome of [`assemble`].
pub struct Assembly {
    /// The binary, unless there was an error.
    pub binary: Option<Vec<u8>>,
    /// Errors, warnings and printed text.
    pub messages: Messages,
    /// The settings as the source left them.
    pub settings: Settings,
    pub(crate) asm: Assembler,
    pub(crate) assignments: Vec<Assignment>,
}

/// Assembles the inputs as one program.
pub fn assemble(inputs: Vec<Input>, settings: Settings, options: Options) -> Assembly {
    let (mut asm, mut driver) = (Assembler::new(options), Driver::new(settings));
    asm.run(inputs, &mut driver);
    let allocated = if asm.failed() { Ok(Vec::new()) } else { driver.allocate_variables(&mut asm) };
    let assignments = allocated.map_err(|error| asm.error(error)).unwrap_or_default();
    let binary = if asm.failed() {
        None
    } else {
        let written = driver.with_container(&mut asm, |container, cx| container.finish(cx));
        written.map_err(|error| asm.error(error)).ok().filter(|_| !asm.failed())
    };
    Assembly { binary, messages: asm.take_messages(), settings: driver.settings, asm, assignments }
}

impl Assembly {
    /// Where each part of the code was written. It is empty unless the options asked for a transcript.
    pub fn into_places(self) -> Places {
        let is_code = |section| self.asm.section(section).holds == Holds::Code;
        let entries =
            self.asm.transcript().entries().filter(|entry| is_code(entry.section) && !entry.output.is_empty());
        let mut statements: Vec<_> = entries.map(|entry| (entry.section, entry.output, entry.site)).collect();
        statements.sort_by_key(|(section, output, _)| (*section, output.start));
        let sections = self.asm.section_ids().filter(|&section| is_code(section)).collect();
        Places { sections, statements, map: self.asm.into_source_map() }
    }
}

/// Finds the statement that a byte of code came from.
pub struct Places {
    sections: Vec<SectionId>,
    statements: Vec<(SectionId, Range<u64>, Site)>,
    map: SourceMap,
}

impl Places {
    /// The number of code sections: one, or one for each kernel in the formats that keep kernels apart.
    pub fn sections(&self) -> usize {
        self.sections.len()
    }

    /// The statement that wrote the byte at `offset` in a code section. Sections count from 0, in the order in which
    /// the source started them.
    pub fn place(&self, section: usize, offset: u64) -> Option<Place> {
        let section = *self.sections.get(section)?;
        let index = self.statements.partition_point(|(id, output, _)| (*id, output.end) <= (section, offset));
        let (id, output, site) = self.statements.get(index)?;
        (*id == section && output.contains(&offset)).then(|| self.map.place(*site))
    }
}
