//! What each format adds to its ELF files.

use std::ops::Range;

use lanesmith_gcn::NOP;

use super::elf::Dissection;
use super::{Anatomy, Code, Declared, Formula, Mark, Padding, size_of};
use crate::bytes::{number, words};
use crate::elf::{self, Elf};
use crate::error::{Result, Within};
use crate::{Config, Format, Kernel, Key, Module, Part, catalyst, gallium, hsa, opencl2};

/// The hardware takes the address of a kernel without its low eight bits.
const KERNEL_ALIGN: u64 = 256;

impl<'a> Anatomy<'a> {
    pub(super) fn add_module(&mut self, module: &Module<'a>) -> Result<()> {
        let shared = module.parts.get(Part::Code).map(|code| self.range(code));
        shared.iter().for_each(|section| self.add_code(section));
        let mut starts = Vec::new();
        for kernel in &module.kernels {
            starts.push(self.add_kernel(module, kernel, shared.as_ref()).in_kernel(&kernel.name)?);
        }
        match module.format {
            Format::Catalyst => self.add_catalyst()?,
            Format::OpenCl2 => self.add_opencl2(module)?,
            Format::Gallium => self.add_gallium(module)?,
            Format::Rocm => self.add_rocm(module)?,
        }
        if let Some(section) = shared {
            starts.into_iter().for_each(|start| self.align_kernel(&section, start));
        }
        Ok(())
    }

    fn add_elf(&mut self, bytes: &'a [u8], name: &str, has_local_labels: bool) -> Result<Elf<'a>> {
        let elf = Elf::parse(bytes)?;
        Dissection { anatomy: self, elf: &elf, name, has_local_labels }.run()?;
        Ok(elf)
    }

    fn add_code(&mut self, section: &Range<u64>) {
        self.code.entry(section.end).or_insert(None);
        self.start_code(section, section.start, None, false);
    }

    pub(super) fn start_code(&mut self, section: &Range<u64>, offset: u64, kernel: Option<usize>, wave32: bool) {
        if section.contains(&offset) {
            self.code.insert(offset, Some(Code { section: section.clone(), kernel, wave32 }));
        }
    }

    /// Adds a kernel's code and settings, and gives the offset at which it starts, with its header.
    fn add_kernel(&mut self, module: &Module<'a>, kernel: &Kernel<'a>, shared: Option<&Range<u64>>) -> Result<u64> {
        let section = shared.cloned().unwrap_or_else(|| self.range(kernel.parts.bytes(Part::Code)));
        if shared.is_none() && !section.is_empty() {
            self.add_code(&section);
        }
        let start = section.start + if shared.is_some() { kernel.offset } else { 0 };
        let has_descriptor = module.rocm.abi_version > 0;
        let setup = match module.format {
            Format::Gallium if module.llvm_version >= gallium::LLVM_4 => Some(hsa::HEADER.at(self.bytes, start)?),
            _ => kernel.parts.get(Part::Setup),
        };
        let header_size = setup.filter(|_| shared.is_some() && !has_descriptor).map_or(0, |setup| setup.len() as u64);
        let count = self.kernels.len();
        let mut wave32 = false;
        if let Some(setup) = setup {
            let layout = if has_descriptor { hsa::DESCRIPTOR } else { hsa::HEADER };
            let config = layout.read(setup)?;
            wave32 = config.flag(Key::UseWave32);
            self.add_setup(kernel, &layout, &config, self.range(setup).start);
            // In an object that is not linked, a relocation gives the distance.
            if has_descriptor && config.flag(Key::EntryOffset) {
                let descriptor = self.range(setup).start;
                let distance = Formula::Distance(Mark::start(descriptor), Mark::start(start));
                self.field(descriptor + hsa::ENTRY_FIELD, 8, Key::EntryOffset.name(), distance);
            }
        } else if let Some(&[_, rsrc1]) = kernel.program_info.first() {
            self.declare(kernel, self.range(kernel.parts.bytes(Part::Metadata)).start + 4, rsrc1, false);
        } else if let Some([sgprs, vgprs]) = catalyst::register_counts(kernel) {
            self.field(self.range(sgprs).start, 4, "SGPRs, without VCC", Formula::Sgprs(count));
            self.field(self.range(vgprs).start, 4, "VGPRs", Formula::Vgprs(count));
            let [sgprs, vgprs] = [sgprs, vgprs].map(|word| number(word) as u32);
            self.kernels.push(Declared {
                name: kernel.name.clone(),
                sgprs: sgprs.saturating_add(2),
                vgprs,
                vgpr_granule: 1,
            });
        }
        if header_size > 0 {
            self.code.insert(start, None);
        }
        self.start_code(&section, start + header_size, (self.kernels.len() > count).then_some(count), wave32);
        self.title(start + header_size, format!("code of kernel {}", kernel.name));
        self.names.insert(Mark::start(start), kernel.name.clone());
        Ok(start)
    }

    /// Adds a kernel whose `.pgmrsrc1` is at `offset`.
    fn declare(&mut self, kernel: &Kernel, offset: u64, rsrc1: u32, wave32: bool) {
        self.field(offset, 4, Key::Rsrc1.name(), Formula::Rsrc1(self.kernels.len()));
        let vgpr_granule = if wave32 { 8 } else { 4 };
        let (sgprs, vgprs) = (((rsrc1 >> 6 & 15) + 1) * 8, ((rsrc1 & 63) + 1) * vgpr_granule);
        self.kernels.push(Declared { name: kernel.name.clone(), sgprs, vgprs, vgpr_granule });
    }

    fn add_setup(&mut self, kernel: &Kernel, layout: &hsa::Layout, config: &Config, start: u64) {
        self.title(start, format!("settings of kernel {}", kernel.name));
        for (key, offset, size) in layout.whole_fields() {
            match key {
                Key::Rsrc1 => self.declare(kernel, start + offset, config.word(key), config.flag(Key::UseWave32)),
                _ => self.field(start + offset, size, key.name(), Formula::Constant),
            }
        }
        let switches: Vec<_> = layout.switches().filter(|&key| config.flag(key)).map(Key::name).collect();
        self.field(start + hsa::SWITCHES_FIELD, 4, format!("switches: {}", switches.join(", ")), Formula::Constant);
    }

    /// The padding before a kernel is known for such only after a symbol that says where it ends.
    fn align_kernel(&mut self, section: &Range<u64>, start: u64) {
        if start > section.start && (start - section.start).is_multiple_of(KERNEL_ALIGN) {
            let before = self.names.range(..Mark::start(start)).next_back().map(|(&mark, _)| mark);
            let gap = before.filter(|mark| !mark.is_start).map_or(start, |mark| mark.offset);
            self.pad(gap, start, Padding { size: 0, base: section.start, align: KERNEL_ALIGN, word: Some(NOP) });
        }
    }

    fn add_catalyst(&mut self) -> Result<()> {
        let outer = self.add_elf(self.bytes, "file", true)?;
        for symbol in outer.symbols()? {
            let Some(kernel) = symbol.stem("__OpenCL_", "_kernel").map(String::from_utf8_lossy) else { continue };
            let inner = self.add_elf(outer.contents(&symbol)?, &format!("{kernel}.elf"), false).in_kernel(&kernel)?;
            let base = self.range(inner.bytes).start;
            let table = inner.segments.first().filter(|segment| segment.kind == catalyst::PT_ENCODINGS);
            for entry in table.map_or(&[][..], |table| table.data).chunks_exact(20) {
                let (at, fields) = (self.range(entry).start, Vec::from_iter(words(entry).map(u64::from)));
                let encoding = base + fields[2]..base + fields[2] + fields[3];
                self.field(
                    at + 8,
                    4,
                    "offset of an encoding",
                    Formula::Distance(Mark::start(base), Mark::start(encoding.start)),
                );
                self.field(at + 12, 4, "size of an encoding", size_of(&encoding));
            }
        }
        Ok(())
    }

    fn add_opencl2(&mut self, module: &Module<'a>) -> Result<()> {
        let outer = self.add_elf(self.bytes, "file", true)?;
        if let Some(code) = outer.section(".text").filter(|_| module.driver_version >= opencl2::CRIMSON_15) {
            self.add_elf(code.data, "inner", true).within("the inner ELF file")?;
        }
        for kernel in &module.kernels {
            let Some(stub) = kernel.parts.get(Part::Stub).map(|stub| self.range(stub)) else { continue };
            let code = self.range(kernel.parts.bytes(Part::Code));
            for (offset, extra) in opencl2::STUB_SIZE_FIELDS {
                if stub.start + offset < stub.end
                    && self.value(stub.start + offset, 4) == Some(code.end - code.start + extra)
                {
                    self.field(stub.start + offset, 4, "size with the code", size_of(&code));
                } else {
                    self.rigid = Some(format!("the stub of kernel {} has an unknown layout", kernel.name));
                }
            }
        }
        Ok(())
    }

    fn add_gallium(&mut self, module: &Module<'a>) -> Result<()> {
        let directory = gallium::read_directory(self.bytes)?;
        let (code, inner) = (self.range(module.parts.bytes(Part::Code)), self.range(directory.elf));
        self.title(0, "Mesa's list of kernels and their arguments".into());
        for (kernel, &field) in module.kernels.iter().zip(&directory.offset_fields) {
            let distance = Formula::Distance(Mark::start(code.start), Mark::start(code.start + kernel.offset));
            self.field(field, 4, format!("offset of kernel {}", kernel.name), distance);
        }
        for back in [12, 8, 4] {
            self.field(inner.start - back, 4, "size of the ELF file", size_of(&inner));
        }
        self.add_elf(directory.elf, "elf", true).within("the inner ELF file").map(drop)
    }

    /// Functions take the wave size of the kernels.
    fn add_rocm(&mut self, module: &Module<'a>) -> Result<()> {
        let elf = self.add_elf(self.bytes, "file", true)?;
        let wave32 = self.code.values().flatten().any(|code| code.wave32);
        let section = self.range(module.parts.bytes(Part::Code));
        for symbol in
            module.symbols.iter().filter(|symbol| symbol.place == crate::Place::Part(crate::Owner::Main, Part::Code))
        {
            let start = section.start + symbol.value;
            if symbol.is_function()
                && self.code.get(&start).is_none_or(|code| code.as_ref().is_some_and(|it| it.kernel.is_none()))
            {
                self.start_code(&section, start, None, wave32);
                self.title(start, format!("function {}", symbol.name));
            }
        }
        let is_other_code =
            |it: &&elf::Section| it.flags & elf::SHF_EXECINSTR != 0 && it.name != b".text" && !it.data.is_empty();
        for other in elf.sections.iter().filter(is_other_code) {
            let section = self.range(other.data);
            self.add_code(&section);
        }
        Ok(())
    }
}
