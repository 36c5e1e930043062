//! A loaded file.

use lanesmith_diag::{Diagnostic, Source};
use lanesmith_ir::{Alone, Crew, KernelInfo, Launch, Module, Prepared};

use crate::launch::{Environment, Subject};
use crate::listing::{self, Image, Kernel};
use crate::program::SassProgram;
use crate::survey::Survey;
use crate::target::{Target, same_chip};

const MAX_THREADS: u32 = 1024;

/// The kernels that a file holds for one target.
#[derive(Debug)]
pub struct SassModule {
    source: Source,
    target: Target,
    images: Vec<Image>,
    infos: Vec<KernelInfo>,
}

/// Reads a listing or SASS written directly. `target` picks among several.
///
/// A kernel's instructions are checked when it is launched, so one that cannot run does not stop the others.
///
/// # Errors
/// If the file is malformed, or lacks the target, or has several and `target` picks none.
pub fn load(source: Source, target: Option<&str>) -> Result<SassModule, Vec<Diagnostic>> {
    let images = listing::read(source.text(), target).map_err(|error| vec![error.diagnose(&source)])?;
    let (target, images) = pick_target(&source, images, target).map_err(|error| vec![error])?;
    let infos = images.iter().flat_map(|image| image.kernels.iter().map(|kernel| info(image, kernel, target)));
    Ok(SassModule { infos: infos.collect(), source, target, images })
}

/// Checks every instruction of every kernel.
///
/// # Errors
/// As [`load`], and one for each instruction that is malformed, not on the target or not implemented.
pub fn validate(source: Source, target: Option<&str>) -> Result<(), Vec<Diagnostic>> {
    let module = load(source, target)?;
    let errors = module
        .subjects()
        .flat_map(|subject| Survey::of(subject, &Environment::unlaunched(subject), &mut Alone).take_errors());
    let errors: Vec<_> = errors.map(|error| error.diagnose(&module.source)).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn pick_target(
    source: &Source,
    mut images: Vec<Image>,
    wanted: Option<&str>,
) -> Result<(Target, Vec<Image>), Diagnostic> {
    images.retain(|image| !image.kernels.is_empty());
    let mut names: Vec<String> = images.iter().map(|image| image.target.clone()).collect();
    names.sort_by_key(|name| (name.len(), name.clone()));
    names.dedup();
    let (file, list) = (source.name(), names.join(", "));
    let name = match (wanted, &names[..]) {
        (_, []) => return Err(Diagnostic::error(format!("{file} has no kernel"))),
        (None, [only]) => only,
        (None, _) => {
            let error = Diagnostic::error(format!("{file} has code for several targets: {list}"));
            return Err(error.help("pick one with `--target`"));
        }
        (Some(wanted), _) => {
            let found = names.iter().find(|name| *name == wanted).or(names.iter().find(|name| same_chip(name, wanted)));
            found.ok_or_else(|| Diagnostic::error(format!("{file} has no code for {wanted}, only for {list}")))?
        }
    };
    images.retain(|image| image.target == *name);
    let unknown = |message| Diagnostic::error(message).at(source.place(images[0].target_span.clone()));
    Ok((Target::named(name).map_err(unknown)?, images))
}

fn info(image: &Image, kernel: &Kernel, target: Target) -> KernelInfo {
    let reserved = target.abi().reserved_shared.into();
    let resources = [
        ("instructions", Some(image.sections[kernel.section].lines.len() as u64)),
        ("vector_registers", kernel.registers.map(u64::from)),
        ("shared_bytes", kernel.shared_bytes.map(|bytes| bytes.saturating_sub(reserved))),
        ("private_bytes", kernel.stack_bytes.map(u64::from)),
    ];
    KernelInfo {
        name: kernel.name.clone(),
        params: kernel.params.as_ref().map(|params| params.iter().map(|(_, param)| param.clone()).collect()),
        lanes: 32,
        max_group_size: kernel.max_threads.map_or(MAX_THREADS, |most| most.min(MAX_THREADS)),
        required_block: kernel.required_block,
        resources: resources.into_iter().filter_map(|(name, figure)| Some((name, figure?))).collect(),
    }
}

impl SassModule {
    fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        let (source, target) = (&self.source, self.target);
        self.images
            .iter()
            .flat_map(move |image| image.kernels.iter().map(move |kernel| Subject { source, target, image, kernel }))
    }
}

impl Module for SassModule {
    fn target(&self) -> String {
        self.images[0].target.clone()
    }

    fn kernels(&self) -> &[KernelInfo] {
        &self.infos
    }

    fn prepare(&self, kernel: usize, launch: &Launch) -> Result<Prepared<'_>, Diagnostic> {
        self.prepare_with(kernel, launch, &mut Alone)
    }

    fn prepare_with(&self, kernel: usize, launch: &Launch, crew: &mut dyn Crew) -> Result<Prepared<'_>, Diagnostic> {
        let subject = self.subjects().nth(kernel).ok_or_else(|| Diagnostic::error("there is no such kernel"))?;
        let (environment, mut layout) = Environment::new(subject, launch)?;
        let mut survey = Survey::of(subject, &environment, crew);
        let mut errors = survey.take_errors();
        if !errors.is_empty() {
            let first = errors.swap_remove(0).diagnose(&self.source);
            return Err(match errors.len() {
                0 => first,
                more => first.note(format!("{more} more of the kernel's instructions cannot run")),
            });
        }
        survey.needs().trim(&mut layout);
        Ok(Prepared { program: Box::new(SassProgram::new(subject, environment, survey)), layout })
    }
}
