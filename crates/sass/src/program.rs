//! A kernel's code, as the engine asks for it.

use lanesmith_ir::{
    Binding, Builder, CodeReader, Description, Divergence, Flow, Inst, Layout, Location, Machine, MemoryModel, Plain,
    Program, Reg, Space, Stretch, Written,
};

use crate::error::Error;
use crate::launch::{Environment, SCRATCH_BYTES, Scope, Subject, code_address, code_position, scratch_offset};
use crate::lift::{self, Effects, Site};
use crate::listing::{Line, SectionKind};
use crate::register::{GENERAL, Numbering};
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

/// What lifting all of a kernel once shows.
#[derive(Default)]
pub struct Survey {
    pub errors: Vec<Error>,
    /// By section.
    lifted: Vec<Stretch>,
    general: u32,
    /// The vector registers after the general ones.
    other_vectors: u32,
    scalars: u32,
    shared: bool,
    private: bool,
    scratch: bool,
}

impl Survey {
    pub fn of(subject: Subject, environment: &Environment) -> Self {
        let Subject { image, kernel, .. } = subject;
        let code = Code { subject, environment, numbering: Numbering::FULL };
        let mut callable = vec![true; image.sections.len()];
        image.kernels.iter().for_each(|other| callable[other.section] = other.section == kernel.section);
        let mut survey = Self::default();
        let mut b = Builder::default();
        for (section, is_callable) in callable.into_iter().enumerate() {
            let lines = if is_callable { image.sections[section].lines.len() } else { 0 };
            let mut stretch = Stretch::with_capacity(lines);
            for site in (0..lines).map(|index| code.site(section, index)) {
                match lift::lift(&site, &b) {
                    Ok(effects) => {
                        survey.count(&mut b, &effects);
                        let at = code_address(section, site.line.offset.into());
                        stretch.add(at.into(), &mut b, effects.next.unwrap_or(site.next).into());
                    }
                    Err(error) if section == kernel.section => survey.errors.push(error),
                    // The kernel may never call this function. If it does, the error comes up again as a fault.
                    Err(_) => {}
                }
                b.clear();
            }
            survey.lifted.push(stretch);
        }
        survey
    }

    pub fn count(&mut self, b: &mut Builder, effects: &Effects) {
        let (steps, flow) = b.parts();
        self.scratch |= effects.uses_scratch;
        for step in &*steps {
            match step {
                Inst::Read(reg) | Inst::Write(reg, _) => self.count_register(*reg),
                Inst::Load(access, _) | Inst::Store(access, ..) | Inst::Atomic(access, ..) => {
                    self.shared |= matches!(access.space, Space::Shared | Space::Generic);
                    self.private |= matches!(access.space, Space::Private | Space::Generic);
                }
                _ => {}
            }
        }
        match flow {
            Flow::Rejoin(reg) => self.count_register(*reg),
            Flow::Barrier(barrier) => barrier.vote.iter().for_each(|vote| self.count_register(vote.1)),
            _ => {}
        }
    }

    fn count_register(&mut self, reg: Reg) {
        let (count, number) = match reg {
            Reg::Vector(number @ ..GENERAL) => (&mut self.general, number),
            Reg::Vector(number) => (&mut self.other_vectors, number - GENERAL),
            Reg::Scalar(number) => (&mut self.scalars, number),
        };
        *count = (*count).max(number + 1);
    }

    /// Leaves only the memory that some instruction can reach.
    pub fn trim(&self, layout: &mut Layout) {
        if self.scratch {
            layout.shared_bytes = scratch_offset(layout.shared_bytes) + SCRATCH_BYTES;
        }
        layout.shared_bytes *= u32::from(self.shared);
        layout.private_bytes *= u32::from(self.private);
    }
}

/// A kernel, bound to a launch.
pub struct SassProgram<'a> {
    subject: Subject<'a>,
    environment: Environment,
    numbering: Numbering,
    /// By section.
    lifted: Vec<Stretch>,
    vector_registers: u32,
    scalar_registers: u32,
}

impl<'a> SassProgram<'a> {
    pub fn new(subject: Subject<'a>, environment: Environment, survey: Survey) -> Self {
        let (numbering, vector_registers) =
            (Numbering { general: survey.general }, survey.general + survey.other_vectors);
        let mut lifted = survey.lifted;
        for reg in lifted.iter_mut().flat_map(Stretch::steps_mut).filter_map(Inst::register_mut) {
            *reg = numbering.renumber(*reg);
        }
        Self { subject, environment, numbering, lifted, vector_registers, scalar_registers: survey.scalars }
    }

    fn code(&self) -> Code<'_> {
        Code { subject: self.subject, environment: &self.environment, numbering: self.numbering }
    }
}

impl Program for SassProgram<'_> {
    fn machine(&self) -> Machine {
        self.code().machine(self.vector_registers, self.scalar_registers)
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
        self.lifted.get(code_position(at.address)?.0)?.get(at)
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
