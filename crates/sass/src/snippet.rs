//! A few statements, for `eval`.

use lanesmith_diag::{Diagnostic, Source};
use lanesmith_ir::{
    Binding, Builder, CodeReader, Description, Flow, Layout, Location, Machine, Program, Reg, Snippet, Written,
};

use crate::launch::{Environment, Subject, code_address, single_warp};
use crate::lift;
use crate::listing::{self, Image};
use crate::program::Code;
use crate::register::{Hidden, Numbering};
use crate::survey::Needs;
use crate::target::{LEGACY, Target};

/// Statements that run on one warp, in a block of its own with no parameters.
#[derive(Debug)]
pub struct SassSnippet {
    source: Source,
    target: Target,
    image: Image,
    environment: Environment,
    layout: Layout,
    written: Vec<Written>,
}

/// Reads and checks statements.
///
/// # Errors
/// One for each statement that is malformed, not on the target or not implemented.
pub fn snippet(target: &str, source: Source) -> Result<SassSnippet, Vec<Diagnostic>> {
    let (name, target) = (target, Target::named(target).map_err(|message| vec![Diagnostic::error(message)])?);
    let image = listing::read_snippet(source.text(), name).map_err(|error| vec![error.diagnose(&source)])?;
    let [kernel] = &image.kernels[..] else {
        return Err(vec![Diagnostic::error("statements to evaluate take no `.kernel`")]);
    };
    let subject = Subject { source: &source, target, image: &image, kernel };
    let (environment, mut layout) = Environment::new(subject, &single_warp()).map_err(|error| vec![error])?;
    let code = Code { subject, environment: &environment, numbering: Numbering::FULL };
    let (mut needs, mut errors, mut written) = (Needs::default(), Vec::new(), Vec::<Written>::new());
    for index in 0..image.sections[0].lines.len() {
        let (site, mut b) = (code.site(0, index), Builder::default());
        match lift::lift(&site, &b) {
            Ok(effects) => {
                needs.count(&mut b, &effects);
                let instruction = b.finish(site.next.into());
                for write in effects.describe(&instruction) {
                    match written.iter_mut().find(|earlier| earlier.name == write.name) {
                        Some(earlier) => *earlier = write,
                        None => written.push(write),
                    }
                }
            }
            Err(error) => errors.push(error),
        }
    }
    if !errors.is_empty() {
        return Err(errors.into_iter().map(|error| error.diagnose(&source)).collect());
    }
    needs.trim(&mut layout);
    Ok(SassSnippet { source, target, image, environment, layout, written })
}

impl SassSnippet {
    fn code(&self) -> Code<'_> {
        let (source, image) = (&self.source, &self.image);
        let subject = Subject { source, target: self.target, image, kernel: &image.kernels[0] };
        Code { subject, environment: &self.environment, numbering: Numbering::FULL }
    }
}

impl Program for SassSnippet {
    fn machine(&self) -> Machine {
        self.code().machine(Numbering::FULL_VECTORS, Numbering::FULL_SCALARS)
    }

    fn prologue(&self, _: &Builder) -> Location {
        self.code().start()
    }

    fn lift(&self, at: Location, _: &dyn CodeReader, b: &Builder) -> Result<Location, String> {
        if at.address == code_address(0, self.image.sections[0].size) {
            b.flow(Flow::Exit);
            return Ok(at);
        }
        self.code().lift(at, b)
    }

    fn describe(&self, at: Location, _: &dyn CodeReader) -> Description {
        self.code().describe(at)
    }

    fn register_name(&self, reg: Reg) -> Option<String> {
        Numbering::FULL.identify(reg).map(|register| register.to_string())
    }
}

impl Snippet for SassSnippet {
    fn layout(&self) -> Layout {
        self.layout.clone()
    }

    fn binding(&self, name: &str) -> Option<Binding> {
        if name == "CC" && self.target.is_in(LEGACY) {
            return Some(Binding::Flag(Numbering::FULL.hidden(Hidden::Carry)));
        }
        Numbering::FULL.binding(name)
    }

    fn written(&self) -> Vec<Written> {
        self.written.clone()
    }
}
