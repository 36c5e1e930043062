//! `.regvar`: declaring register variables, and allocating them once all the code is known.

use lanesmith_gcn::is_register_name;
use lanesmith_gcn::regvar::{Bank, Finding};
use lanesmith_macros::{Assembler, Cursor, Error, Result, Site};

use crate::driver::Driver;

/// Where an instruction with variables was written, and for which kernels.
#[derive(Clone)]
pub(crate) struct Origin {
    pub site: Site,
    pub kernels: Vec<usize>,
}

/// A variable's name, and its registers as they are written.
pub(crate) type Assignment = (String, String);

fn error(Finding { tag, message, notes }: Finding<Origin>) -> Error {
    notes.into_iter().fold(Error::new(message).at_site(tag.site), Error::note)
}

impl Driver {
    /// `.regvar NAME:TYPE[:SIZE], ...`
    pub(crate) fn declare_variables(&mut self, asm: &mut Assembler, args: &mut Cursor) -> Result<()> {
        asm.begin(self)?;
        loop {
            let name = args.symbol()?;
            args.expect(b':')?;
            let bank = args.choice("kind of register", &[("s", Bank::Scalar), ("v", Bank::Vector)])?;
            let size = if args.eat(b':') { variable_size(asm, args, bank)? } else { 1 };
            if is_register_name(name.text, self.instructions.generation()) {
                return Err(Error::new(format!("`{}` is the name of a register", name.text)).at(name.span));
            }
            let variable = self.instructions.variables.declare(name.text, bank, size);
            asm.define_register(name.text, self.instructions.name(variable), true)
                .map_err(|error| error.at(name.span))?;
            if !args.eat(b',') {
                return Ok(());
            }
        }
    }

    /// One of the hints that CLRX meant for its own allocator.
    pub(crate) fn ignore_hint(&mut self, asm: &mut Assembler, args: &mut Cursor) -> Result<()> {
        args.take_rest();
        asm.warn(Error::new("this hint is ignored: control flow and register use are read from the code"));
        Ok(())
    }

    /// Gives the variables their registers, and adds those to the kernels' counts.
    pub(crate) fn allocate_variables(&mut self, asm: &mut Assembler) -> Result<Vec<Assignment>> {
        let (allocator, mut assignments) = (std::mem::take(&mut self.instructions.variables), Vec::new());
        for section in asm.section_ids().filter(|section| allocator.has_variables(section.number() as usize)) {
            let code = &mut asm.section_mut(section).bytes;
            let allocation = allocator.allocate(section.number() as usize, code).map_err(error)?;
            allocation.warnings.into_iter().for_each(|warning| asm.warn(error(warning)));
            for (origin, used) in allocation.uses {
                self.with_container(asm, |container, cx| container.count_variables(cx, &origin.kernels, used))
                    .map_err(|error| error.at_site(origin.site))?;
            }
            assignments.extend(allocation.assignments);
        }
        Ok(assignments)
    }
}

fn variable_size(asm: &mut Assembler, args: &mut Cursor, bank: Bank) -> Result<u8> {
    let start = args.position();
    let size = u8::try_from(asm.number(args)?).ok().filter(|size| (1..=bank.longest()).contains(size));
    size.ok_or_else(|| Error::new(format!("the size must be from 1 to {}", bank.longest())).at(args.span_from(start)))
}
