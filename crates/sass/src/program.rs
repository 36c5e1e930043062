//! A kernel's code, as the engine asks for it.

use lanesmith_ir::{
    Binding, Builder, CodeReader, Description, Divergence, Location, Machine, MemoryModel, Plain, Program, Reg, Written,
};

use crate::launch::{Environment, Scope, Subject, code_address, code_position};
use crate::lift::{self, Site};
use crate::listing::{Line, SectionKind};
use crate::register::Numbering;
use crate::survey::{Needs, Survey};
use crate::target::LEGACY;

/// Code, with all that lifting it needs.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub subject: Subject<'a>,
    pub environment: &'a Environment,
    pub numbering: Numbering,
}

impl<'a> Code<'a> {
    pub fn start(&self) -> Location {
        let section = self.subject.kernel.section;
        let first = self.subject.image.sections[section].lines.first();
        code_address(section, first.map_or(0, |line| line.offset.into())).into()
    }

    pub fn site(&self, section: usize, index: usize) -> Site<'a> {
        let code = &self.subject.image.sections[section];
        let next = code.lines.get(index + 1).map_or(code.size, |line| line.offset.into());
        Site {
            scope: Scope {
                subject: self.subject,
                environment: self.environment,
                here: Some((section, code.lines[index].offset.into())),
            },
            numbering: self.numbering,
            section,
            line: &code.lines[index],
            index,
            next: code_address(section, next),
            resumed: false,
        }
    }

    /// The section and the line's index.
    fn line_at(&self, address: u64) -> Option<(usize, usize)> {
        let (section, offset) = code_position(address)?;
        Some((section, self.subject.image.sections.get(section)?.line_at(offset)?))
    }

    fn site_at(&self, at: Location) -> Option<Site<'a>> {
        let (section, index) = self.line_at(at.address)?;
        Some(Site { resumed: at.state != 0, ..self.site(section, index) })
    }

    pub fn lift(&self, at: Location, b: &Builder) -> Result<Location, String> {
        if let Some(site) = self.site_at(at) {
            let effects = lift::lift(&site, b).map_err(|error| error.message)?;
            return Ok(effects.next.unwrap_or(site.next).into());
        }
        let sections = &self.subject.image.sections;
        let (section, offset) = code_position(at.address).ok_or("a call or a jump goes to a null address")?;
        Err(match sections.get(section).filter(|section| section.kind == SectionKind::Code) {
            Some(code) if code.size == u64::from(offset) => format!("`{}` ends without `EXIT`", code.owner),
            Some(code) => format!("`{}` has no instruction at {offset:#x}", code.owner),
            None => format!("there is no code at {:#x}", at.address),
        })
    }

    pub fn describe(&self, at: Location) -> Description {
        let Some(site) = self.site_at(at) else { return Description::default() };
        let (source, Line { offset, span, origin, .. }) = (self.subject.source, site.line);
        let mut text = source.text()[span.clone()].split_whitespace().collect::<Vec<_>>().join(" ");
        if let Some(origin) = origin {
            text = format!("{text} // {}", &source.text()[origin.clone()]);
        }
        Description { text, place: Some(source.place(span.clone())), address: Some((*offset).into()) }
    }

    pub fn machine(&self, vector_registers: u32, scalar_registers: u32) -> Machine {
        let lockstep = self.subject.target.is_in(LEGACY);
        Machine { lanes: 32, vector_registers, scalar_registers, divergence: Divergence::Lanes, lockstep }
    }
}

/// A kernel, bound to a launch.
pub struct SassProgram<'a> {
    subject: Subject<'a>,
    environment: Environment,
    numbering: Numbering,
    survey: Survey,
    needs: Needs,
}

impl<'a> SassProgram<'a> {
    pub fn new(subject: Subject<'a>, environment: Environment, mut survey: Survey) -> Self {
        let needs = survey.needs();
        let numbering = Numbering { general: needs.general };
        survey.renumber(numbering);
        Self { subject, environment, numbering, survey, needs }
    }

    fn code(&self) -> Code<'_> {
        Code { subject: self.subject, environment: &self.environment, numbering: self.numbering }
    }
}

impl Program for SassProgram<'_> {
    fn machine(&self) -> Machine {
        self.code().machine(self.needs.general + self.needs.other_vectors, self.needs.scalars)
    }

    fn memory_model(&self) -> MemoryModel {
        MemoryModel::Fenced
    }

    fn prologue(&self, _: &Builder) -> Location {
        self.code().start()
    }

    fn lift(&self, at: Location, _: &dyn CodeReader, b: &Builder) -> Result<Location, String> {
        self.code().lift(at, b)
    }

    fn lifted(&self, at: Location) -> Option<Plain<'_>> {
        self.survey.lifted(self.code().line_at(at.address)?, at)
    }

    fn describe(&self, at: Location, _: &dyn CodeReader) -> Description {
        self.code().describe(at)
    }

    fn register_name(&self, reg: Reg) -> Option<String> {
        self.numbering.identify(reg).map(|register| register.to_string())
    }

    fn binding_at(&self, name: &str, _: Location) -> Option<Binding> {
        self.numbering.binding(name)
    }

    fn written_at(&self, at: Location, _: &dyn CodeReader) -> Vec<Written> {
        let b = Builder::default();
        let effects = self.code().site_at(at).and_then(|site| lift::lift(&site, &b).ok());
        effects.map_or_else(Vec::new, |effects| effects.describe(&b.finish(at)).collect())
    }
}
