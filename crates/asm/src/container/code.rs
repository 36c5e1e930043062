//! Which kernels the instructions belong to: they count towards those kernels' registers, and take their wave size.

use std::collections::BTreeSet;

use lanesmith_formats::{Format, Kernel, Key, Module, Part};
use lanesmith_gcn::RegisterUse;
use lanesmith_macros::{Cursor, Error, Result};

use super::Context;
use super::binary::{Binary, Slot};

pub(super) struct CodeOwners {
    /// The kernel whose section or label came last.
    current: Option<usize>,
    /// The kernels that each open `.kcode` selects.
    selections: Vec<BTreeSet<usize>>,
    /// What `.wave32` last said.
    default_wave32: bool,
    wave32: Vec<bool>,
}

impl CodeOwners {
    pub fn new(wave32: bool) -> Self {
        Self { current: None, selections: Vec::new(), default_wave32: wave32, wave32: Vec::new() }
    }

    pub fn add_kernel(&mut self) {
        self.wave32.push(self.default_wave32);
    }

    pub fn use_wave32(&mut self, kernel: usize) {
        self.wave32[kernel] = true;
    }

    pub fn owners(&self) -> Vec<usize> {
        self.selections
            .last()
            .map_or(Vec::from_iter(self.current), |selection| Vec::from_iter(selection.iter().copied()))
    }

    /// Adds the registers of the instructions since the last call to their kernels.
    pub fn settle(&self, cx: &mut Context, module: &mut Module) {
        let new = std::mem::take(cx.registers);
        for kernel in self.owners() {
            let usage = &mut module.kernels[kernel].usage;
            (usage.sgprs, usage.vgprs) = (usage.sgprs.max(new.sgprs), usage.vgprs.max(new.vgprs));
            usage.vcc |= new.vcc;
            usage.flat_scratch |= new.flat_scratch;
            usage.xnack_mask |= new.xnack_mask;
        }
    }

    /// The instructions that follow are this kernel's.
    pub fn hand_over(&mut self, cx: &mut Context, module: &mut Module, kernel: Option<usize>) {
        self.settle(cx, module);
        self.current = kernel;
    }

    /// A kernel's label was defined in the shared code. Within `.kcode` that changes nothing.
    pub fn start_kernel(&mut self, cx: &mut Context, module: &mut Module, kernel: usize) {
        if self.selections.last().is_none_or(BTreeSet::is_empty) {
            self.hand_over(cx, module, Some(kernel));
            self.follow_wave_size(cx, module);
        }
    }

    fn follow_wave_size(&self, cx: &mut Context, module: &Module) {
        if let Some(&kernel) = self.owners().first().filter(|_| module.format == Format::Rocm) {
            cx.settings.wave32 = self.wave32[kernel];
        }
    }

    /// Within a ROCm kernel's code, `.wave32` and `.nowave32` change its settings too.
    pub fn change_wave_size(&mut self, wave32: bool, module: &mut Module) {
        self.default_wave32 = wave32;
        if let Some(kernel) = self.current.filter(|_| module.format == Format::Rocm) {
            self.wave32[kernel] = wave32;
            module.kernels[kernel].hsa.iter_mut().for_each(|config| config.set(Key::UseWave32, wave32));
        }
    }
}

/// Adds the registers that variables were given to a kernel's counts, unless the source states counts that are too low.
pub(super) fn count_variables(kernel: &mut Kernel, used: RegisterUse, counts_vcc: bool) -> Result<()> {
    kernel.usage.sgprs = kernel.usage.sgprs.max(used.sgprs);
    kernel.usage.vgprs = kernel.usage.vgprs.max(used.vgprs);
    let sgprs = if used.sgprs > 0 && (counts_vcc || kernel.hsa.is_some()) { used.sgprs + 2 } else { used.sgprs };
    for (key, needed, kind) in [(Key::Sgprs, sgprs, "scalar"), (Key::Vgprs, used.vgprs, "vector")] {
        let stated = kernel.config.iter().chain(&kernel.hsa).filter_map(|config| config.get(key)).min();
        if let Some(stated) = stated.filter(|stated| *stated < needed.into()) {
            let message =
                format!("`{}` states {stated} {kind} registers, but its variables need {needed}", kernel.name);
            return Err(Error::new(message).help("leave the count out, and it follows from the code"));
        }
    }
    Ok(())
}

impl Binary {
    fn require_code(&self, cx: &Context) -> Result<()> {
        match self.slot(cx) {
            Some(Slot::Part(_, Part::Code)) => Ok(()),
            _ => Err(Error::new("this directive belongs in `.text`")),
        }
    }

    /// `.kcode [+|-]KERNEL, ...`, where a lone `+` adds every kernel.
    pub fn open_selection(&mut self, cx: &mut Context, args: &mut Cursor) -> Result<()> {
        if args.at_end() {
            return Ok(());
        }
        let mut selection = self.code.selections.last().cloned().unwrap_or_default();
        loop {
            let removes = args.eat(b'-');
            if !removes && args.eat(b'+') && args.at_end() {
                selection.extend(0..self.module.kernels.len());
                break;
            }
            let name = args.name("the name of a kernel")?;
            let unknown =
                || Error::new(format!("unknown kernel `{}`", name.text)).suggest(name.text, self.kernel_indexes.keys());
            let &kernel = self.kernel_indexes.get(name.text).ok_or_else(|| unknown().at(name.span))?;
            _ = if removes { selection.remove(&kernel) } else { selection.insert(kernel) };
            if !args.eat(b',') {
                break;
            }
        }
        self.require_code(cx)?;
        let sizes: BTreeSet<_> = selection.iter().map(|&kernel| self.code.wave32[kernel]).collect();
        self.code.settle(cx, &mut self.module);
        self.code.selections.push(selection);
        self.code.follow_wave_size(cx, &self.module);
        if sizes.len() > 1 { Err(Error::new("kernels of different wave sizes cannot share code")) } else { Ok(()) }
    }

    /// `.kcodeend`
    pub fn close_selection(&mut self, cx: &mut Context, _: &mut Cursor) -> Result<()> {
        self.require_code(cx)?;
        self.code.settle(cx, &mut self.module);
        self.code.selections.pop().ok_or_else(|| Error::new("this `.kcodeend` has no `.kcode`"))?;
        self.code.follow_wave_size(cx, &self.module);
        Ok(())
    }
}
