//! A binary with kernels, in any format: which section and kernel the source is in, and what it has said so far.

use lanesmith_formats::{Bits, Fixup, Format, Kernel, Module, Owner, Part};
use lanesmith_gcn::RegisterUse;
use lanesmith_macros::{Cursor, Error, Half, Holds, Labels, Relocation, Result, Section, SectionId, Site, Word};
use rustc_hash::FxHashMap;

use super::code::{CodeOwners, count_variables};
use super::gallium::Block;
use super::{Container, Context, SectionRequest, catalyst, gallium, opencl2, rocm, settings};

/// What a section of the assembler becomes in the binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    Part(Owner, Part),
    /// Nothing: it stands for a kernel's block of settings.
    Settings(usize),
    /// Nothing: it is where a kernel starts whose code lies elsewhere.
    Preamble(usize),
    /// A Catalyst kernel's CAL note, by the index of each.
    Note(usize, usize),
    /// One of the module's own sections, by index.
    User(usize),
}

pub(super) struct Binary {
    /// All but the bytes of the sections and the symbols.
    pub module: Module<'static>,
    pub ids: FxHashMap<Slot, SectionId>,
    pub slots: FxHashMap<SectionId, Slot>,
    /// To whom the source now adds.
    pub owner: Owner,
    /// The section that each owner was last in.
    last_sections: FxHashMap<Owner, SectionId>,
    user_sections: FxHashMap<(Owner, String), usize>,
    pub kernel_indexes: FxHashMap<String, usize>,
    /// Where each kernel was declared.
    pub kernel_sites: Vec<Site>,
    pub code: CodeOwners,
    /// Who has the code of all the kernels, if they share it.
    pub code_owner: Option<Owner>,
    /// Gallium: the part of a kernel's settings that the source is in.
    pub block: Option<Block>,
    /// ROCm: whether differences between sections are numbers.
    pub linked: bool,
}

impl Binary {
    pub fn begin(cx: &mut Context, format: Format) -> Self {
        let mut module = Module { format, ..Module::default() };
        module.rocm.new_layout = cx.settings.new_rocm_format;
        module.rocm.abi_version = cx.settings.amd3.into();
        module.rocm.message_pack = cx.settings.amd3;
        let (first, code_owner) = match format {
            Format::Catalyst => (Slot::Part(Owner::Main, Part::Constants), None),
            Format::OpenCl2 => (Slot::Part(Owner::Inner, Part::Constants), None),
            Format::Gallium | Format::Rocm => (Slot::Part(Owner::Main, Part::Code), Some(Owner::Main)),
        };
        let (ids, slots, last_sections, user_sections, kernel_indexes, kernel_sites) = Default::default();
        let mut binary = Self {
            module,
            ids,
            slots,
            owner: Owner::Main,
            last_sections,
            user_sections,
            kernel_indexes,
            kernel_sites,
            code: CodeOwners::new(cx.settings.wave32),
            code_owner,
            block: None,
            linked: format == Format::Rocm,
        };
        binary.enter_as(cx, first, Owner::Main);
        binary.last_sections.insert(Owner::Inner, cx.asm.current_section());
        binary
    }

    /// The section of a slot, which is created if it is new.
    pub fn section_of(&mut self, cx: &mut Context, slot: Slot) -> SectionId {
        if let Some(&id) = self.ids.get(&slot) {
            return id;
        }
        let id = cx.asm.add_section(self.new_section(slot));
        self.ids.insert(slot, id);
        self.slots.insert(id, slot);
        id
    }

    fn new_section(&self, slot: Slot) -> Section {
        let part = match slot {
            Slot::Part(_, part) => part,
            Slot::Settings(_) => return Section::new(".config", Holds::Nothing, Labels::Absolute),
            Slot::Preamble(_) => return Section::new(".kernel", Holds::Data, Labels::Absolute),
            Slot::Note(..) => return Section::new(".calnote", Holds::Data, Labels::Absolute),
            Slot::User(index) => return Section::new(&self.module.sections[index].name, Holds::Data, Labels::Absolute),
        };
        let (name, holds) = match part {
            Part::Code => (".text", Holds::Code),
            Part::Constants => (".rodata", Holds::Data),
            Part::Data => (".data", Holds::Data),
            Part::Bss => (".bss", Holds::Space),
            Part::Comment => (".comment", Holds::Data),
            Part::Metadata => (".metadata", Holds::Data),
            Part::IsaMetadata => (".isametadata", Holds::Data),
            Part::Header => (".header", Holds::Data),
            Part::Setup => (".setup", Holds::Data),
            Part::Stub => (".stub", Holds::Data),
            Part::Samplers => (".samplerinit", Holds::Data),
            Part::ControlDirective => (".control_directive", Holds::Data),
            Part::Got => (".got", Holds::Space),
            Part::Scratch => (".scratchsym", Holds::Nothing),
        };
        let labels = match part {
            Part::Code | Part::Constants | Part::Got if self.linked => Labels::Linked,
            Part::Code => Labels::Relative,
            Part::Constants | Part::Data | Part::Bss if self.module.format == Format::OpenCl2 => Labels::Relocated,
            Part::Scratch => Labels::Relocated,
            _ => Labels::Absolute,
        };
        Section::new(name, holds, labels)
    }

    fn owner_of(&self, slot: Slot) -> Owner {
        match slot {
            Slot::Part(owner, _) => owner,
            Slot::Settings(kernel) | Slot::Preamble(kernel) | Slot::Note(kernel, _) => Owner::Kernel(kernel),
            Slot::User(index) => self.module.sections[index].owner,
        }
    }

    /// Goes to a slot and its owner.
    pub fn enter(&mut self, cx: &mut Context, slot: Slot) -> Result<()> {
        self.enter_as(cx, slot, self.owner_of(slot));
        Ok(())
    }

    fn enter_as(&mut self, cx: &mut Context, slot: Slot, owner: Owner) {
        let id = self.section_of(cx, slot);
        self.switch(cx, id, owner);
    }

    /// Goes to the section that `owner` was last in.
    pub fn resume(&mut self, cx: &mut Context, owner: Owner) -> Result<()> {
        self.switch(cx, self.last_sections[&owner], owner);
        Ok(())
    }

    fn switch(&mut self, cx: &mut Context, id: SectionId, owner: Owner) {
        if self.code_owner.is_none() {
            let kernel = if let Owner::Kernel(kernel) = owner { Some(kernel) } else { None };
            self.code.hand_over(cx, &mut self.module, kernel);
        }
        (self.owner, self.block) = (owner, None);
        self.last_sections.insert(owner, id);
        cx.asm.enter(id);
    }

    /// The slot that the source is in.
    pub fn slot(&self, cx: &Context) -> Option<Slot> {
        self.slots.get(&cx.asm.current_section()).copied()
    }

    pub fn has_part(&self, owner: Owner, part: Part) -> bool {
        self.ids.contains_key(&Slot::Part(owner, part))
    }

    /// The index of the kernel that the source is in.
    pub fn kernel_index(&self) -> Result<usize> {
        match self.owner {
            Owner::Kernel(index) => Ok(index),
            _ => Err(Error::new("this directive belongs in a kernel").help("start one with `.kernel NAME`")),
        }
    }

    /// The kernel whose block of settings the source is in.
    pub fn configured(&mut self, cx: &Context) -> Result<&mut Kernel<'static>> {
        match self.slot(cx) {
            Some(Slot::Settings(index)) => Ok(&mut self.module.kernels[index]),
            _ => Err(Error::new("this directive belongs in a kernel's settings").help("start them with `.config`")),
        }
    }

    /// Enters a part of the current kernel that its settings would make.
    pub fn enter_raw(&mut self, cx: &mut Context, part: Part) -> Result<()> {
        let kernel = self.unconfigured()?;
        self.enter(cx, Slot::Part(Owner::Kernel(kernel), part))
    }

    /// The index of the current kernel, which must not have settings.
    pub fn unconfigured(&self) -> Result<usize> {
        let kernel = self.kernel_index()?;
        self.module.kernels[kernel].config.as_ref().map_or(Ok(kernel), |_| Err(raw_and_settings()))
    }

    /// Enters the current kernel's settings, which must not have been given as raw parts.
    pub fn enter_settings(&mut self, cx: &mut Context) -> Result<&mut Kernel<'static>> {
        let index = self.kernel_index()?;
        let raw = [Part::Metadata, Part::IsaMetadata, Part::Header, Part::Setup, Part::Stub];
        if raw.iter().any(|&part| self.has_part(self.owner, part)) || !self.module.kernels[index].notes.is_empty() {
            return Err(raw_and_settings());
        }
        self.enter(cx, Slot::Settings(index))?;
        Ok(&mut self.module.kernels[index])
    }

    /// The slot that the format gives to a section's name here, if it gives it one.
    fn built_in(&self, cx: &Context, name: &str) -> Result<Option<Slot>> {
        let in_kernel = matches!(self.owner, Owner::Kernel(_));
        let part = |owner, part| Ok(Some(Slot::Part(owner, part)));
        match (self.module.format, name) {
            (_, ".text") if self.code_owner.is_some() || in_kernel => {
                part(self.code_owner.unwrap_or(self.owner), Part::Code)
            }
            (Format::Catalyst, ".data") => part(Owner::Kernel(self.kernel_index()?), Part::Data),
            (Format::Gallium | Format::Rocm, ".rodata") => part(Owner::Main, Part::Constants),
            (Format::Gallium | Format::Rocm, ".comment") => part(Owner::Main, Part::Comment),
            (Format::OpenCl2, ".rodata") => opencl2::global(cx, Part::Constants).map(Some),
            (Format::OpenCl2, ".data") => opencl2::global(cx, Part::Data).map(Some),
            (Format::OpenCl2, ".bss") => opencl2::global(cx, Part::Bss).map(Some),
            _ => Ok(None),
        }
    }

    fn enter_user_section(&mut self, cx: &mut Context, request: &SectionRequest) -> Result<()> {
        let owner = match self.module.format {
            Format::Catalyst => self.owner,
            Format::OpenCl2 if self.owner != Owner::Main => opencl2::require_inner_file(cx).map(|()| Owner::Inner)?,
            _ => Owner::Main,
        };
        let key = (owner, request.name.to_owned());
        if let Some(&index) = self.user_sections.get(&key) {
            warn_of_attributes(cx, request, request.alignment != 0);
            return self.enter(cx, Slot::User(index));
        }
        let index = self.module.sections.len();
        self.user_sections.insert(key, index);
        self.module.sections.push(lanesmith_formats::Section {
            owner,
            name: request.name.into(),
            kind: request.kind.unwrap_or(SHT_PROGBITS),
            flags: request.flags.unwrap_or(0),
            align: request.alignment,
            ..Default::default()
        });
        // An OpenCL 2.0 kernel stays open, although its new section goes into the inner ELF file.
        self.enter_as(cx, Slot::User(index), if owner == Owner::Inner { self.owner } else { owner });
        Ok(())
    }

    fn add_kernel(&mut self, cx: &mut Context, name: Word) -> Result<()> {
        let index = self.module.kernels.len();
        self.kernel_indexes.insert(name.text.into(), index);
        self.kernel_sites.push(cx.asm.site(name.span));
        self.module.kernels.push(Kernel { name: name.text.into(), ..Kernel::default() });
        self.code.add_kernel();
        let first = match self.code_owner {
            None => Slot::Part(Owner::Kernel(index), Part::Code),
            Some(Owner::Inner) => Slot::Preamble(index),
            Some(_) => Slot::Settings(index),
        };
        self.enter(cx, first)
    }
}

const SHT_PROGBITS: u32 = 1;

fn raw_and_settings() -> Error {
    Error::new("a kernel has either settings (`.config`) or the raw parts that they stand for, not both")
}

fn warn_of_attributes(cx: &mut Context, request: &SectionRequest, alignment_ignored: bool) {
    if request.flags.is_some() || alignment_ignored {
        cx.asm.warn(Error::new(format!("the flags, type and alignment given here for `{}` are ignored", request.name)));
    }
}

impl Container for Binary {
    fn section(&mut self, cx: &mut Context, request: &SectionRequest) -> Result<()> {
        let Some(slot) = self.built_in(cx, request.name)? else { return self.enter_user_section(cx, request) };
        let is_new = !self.ids.contains_key(&slot);
        warn_of_attributes(cx, request, request.alignment != 0 && !is_new);
        if is_new && slot == Slot::Part(Owner::Inner, Part::Bss) {
            self.module.bss_align = request.alignment;
        }
        self.enter(cx, slot)
    }

    fn kernel(&mut self, cx: &mut Context, name: Option<Word>) -> Result<()> {
        let Some(name) = name else { return self.resume(cx, Owner::Main) };
        match self.kernel_indexes.get(name.text) {
            Some(&index) if self.module.format == Format::Gallium => self.enter(cx, Slot::Settings(index)),
            Some(&index) => self.resume(cx, Owner::Kernel(index)),
            None => self.add_kernel(cx, name),
        }
    }

    fn directive(&mut self, cx: &mut Context, name: &str, args: &mut Cursor) -> Result<bool> {
        let name = &name[1..];
        let own = match self.module.format {
            Format::Catalyst => return catalyst::directive(self, cx, name, args),
            Format::OpenCl2 => opencl2::DIRECTIVES,
            Format::Gallium => gallium::DIRECTIVES,
            Format::Rocm => rocm::DIRECTIVES,
        };
        match own.iter().chain(settings::HSA_DIRECTIVES).find(|row| row.0 == name) {
            Some((_, directive)) => directive(self, cx, args).map(|()| true),
            None => settings::set(self, cx, name, args),
        }
    }

    fn label(&mut self, cx: &mut Context, name: &[u8]) -> Result<()> {
        if let Some(owner) = self.code_owner
            && let Some(&kernel) = str::from_utf8(name).ok().and_then(|name| self.kernel_indexes.get(name))
            && self.slot(cx) == Some(Slot::Part(owner, Part::Code))
        {
            self.code.start_kernel(cx, &mut self.module, kernel);
        }
        Ok(())
    }

    fn wave_size_changed(&mut self, cx: &mut Context) -> Result<()> {
        self.code.change_wave_size(cx.settings.wave32, &mut self.module);
        Ok(())
    }

    fn relocate(&mut self, _cx: &mut Context, relocation: Relocation) -> Result<u32> {
        let Relocation { section, offset, half, address } = relocation;
        let (Some(&Slot::Part(owner, Part::Code)), Some(&Slot::Part(_, part))) =
            (self.slots.get(&section), self.slots.get(&address.section))
        else {
            return Err(Error::new("only code can hold an address that the driver fills in"));
        };
        if part == Part::Scratch && address.number != 0 {
            return Err(Error::new("nothing can be added to the scratch symbol"));
        }
        let bits = if half == Half::Low { Bits::Low } else { Bits::High };
        let relocations = match owner {
            Owner::Kernel(kernel) => &mut self.module.kernels[kernel].relocations,
            _ => &mut self.module.relocations,
        };
        relocations.push(Fixup { offset, bits, part, addend: address.number });
        // What the compilers leave in such a word.
        Ok(if part == Part::Scratch { 4 } else { 0x5555_5555 })
    }

    fn lay_out(&mut self, cx: &mut Context) -> Result<()> {
        self.code.settle(cx, &mut self.module);
        if !self.linked || cx.asm.failed() {
            return Ok(());
        }
        for (part, address) in self.gather(cx)?.addresses().map_err(|error| self.locate(&error))? {
            cx.asm.section_mut(self.ids[&Slot::Part(Owner::Main, part)]).address = address;
        }
        Ok(())
    }

    fn current_kernels(&self) -> Vec<usize> {
        self.code.owners()
    }

    fn count_variables(&mut self, cx: &Context, kernels: &[usize], used: RegisterUse) -> Result<()> {
        let counts_vcc = matches!(self.module.format, Format::Gallium | Format::Rocm) || cx.unifies_sgpr_count();
        kernels.iter().try_for_each(|&kernel| count_variables(&mut self.module.kernels[kernel], used, counts_vcc))
    }

    fn finish(&mut self, cx: &mut Context) -> Result<Vec<u8>> {
        self.gather(cx)?.write().map_err(|error| self.locate(&error))
    }
}
