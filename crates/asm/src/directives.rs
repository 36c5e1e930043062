//! The directives that choose the target and the format, ask about them, or move between sections.

use lanesmith_gcn::{Generation, Gpu};
use lanesmith_macros::{Assembler, Cursor, Error, Result, Value};

use crate::container::SectionRequest;
use crate::driver::Driver;
use crate::{CLRX_VERSION, Format, Settings};

type Directive = fn(&mut Driver, &mut Assembler, &mut Cursor) -> Result<()>;

const DIRECTIVES: &[(&str, Directive)] = &[
    (".text", |driver, asm, args| driver.enter(asm, ".text", args)),
    (".data", |driver, asm, args| driver.enter(asm, ".data", args)),
    (".rodata", |driver, asm, args| driver.enter(asm, ".rodata", args)),
    (".section", Driver::section),
    (".kernel", Driver::kernel),
    (".main", |driver, asm, _| driver.with_container(asm, |container, cx| container.kernel(cx, None))),
    (".amd", |driver, asm, _| driver.set_format(asm, Format::Amd)),
    (".amdcl2", |driver, asm, _| driver.set_format(asm, Format::AmdCl2)),
    (".gallium", |driver, asm, _| driver.set_format(asm, Format::Gallium)),
    (".rocm", |driver, asm, _| driver.set_format(asm, Format::Rocm)),
    (".rawcode", |driver, asm, _| driver.set_format(asm, Format::Raw)),
    (".format", |driver, asm, args| driver.set_format(asm, args.choice("format", Format::NAMES)?)),
    (".regvar", Driver::declare_variables),
    (".usereg", Driver::ignore_hint),
    (".rvlin", Driver::ignore_hint),
    (".rvlin_once", Driver::ignore_hint),
    (".cf_start", Driver::ignore_hint),
    (".cf_end", Driver::ignore_hint),
    (".cf_jump", Driver::ignore_hint),
    (".cf_cjump", Driver::ignore_hint),
    (".cf_call", Driver::ignore_hint),
    (".cf_ret", Driver::ignore_hint),
    (".amd3", Driver::set_amd3),
    (".32bit", |driver, asm, _| driver.set_bitness(asm, false)),
    (".64bit", |driver, asm, _| driver.set_bitness(asm, true)),
    (".gpu", |driver, asm, args| driver.set_gpu(asm, read_gpu(args)?)),
    (".arch", |driver, asm, args| driver.set_gpu(asm, read_generation(args)?.first_gpu())),
    (".wave32", |driver, asm, _| driver.set_wave32(asm, true)),
    (".nowave32", |driver, asm, _| driver.set_wave32(asm, false)),
    (".policy", |driver, asm, args| set(&mut driver.settings.policy, asm.number_of_width(args, 32)? as u32)),
    (".buggyfplit", |driver, _, _| set(&mut driver.settings.buggy_float_literals, true)),
    (".nobuggyfplit", |driver, _, _| set(&mut driver.settings.buggy_float_literals, false)),
    (".oldmodparam", |driver, _, _| set(&mut driver.settings.old_modifier_parameters, true)),
    (".nooldmodparam", |driver, _, _| set(&mut driver.settings.old_modifier_parameters, false)),
    (".get_64bit", |driver, asm, args| driver.get(asm, args, |settings| settings.bits64.into())),
    (".get_arch", |driver, asm, args| driver.get(asm, args, |settings| settings.gpu.generation() as u32)),
    (".get_format", |driver, asm, args| driver.get(asm, args, |settings| settings.format as u32)),
    (".get_gpu", |driver, asm, args| driver.get(asm, args, |settings| settings.gpu as u32)),
    (".get_policy", |driver, asm, args| driver.get(asm, args, |settings| settings.policy)),
    (".get_version", |driver, asm, args| driver.get(asm, args, |_| CLRX_VERSION)),
];

/// The letters of a section's flags, with ELF's `SHF_` bits.
const SECTION_FLAGS: &[(u8, u64)] = &[(b'w', 1), (b'a', 2), (b'x', 4)];

/// The types of section, with ELF's `SHT_` numbers.
const SECTION_TYPES: &[(&str, u32)] = &[("progbits", 1), ("note", 7), ("nobits", 8)];

pub(crate) fn named(name: &str) -> Option<Directive> {
    DIRECTIVES.iter().find(|(known, _)| *known == name).map(|&(_, directive)| directive)
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    DIRECTIVES.iter().map(|&(name, _)| name)
}

pub(crate) fn read_gpu(args: &mut Cursor) -> Result<Gpu> {
    let name = args.name("the name of a GPU")?;
    Settings::gpu_named(name.text).map_err(|error| error.at(name.span))
}

pub(crate) fn read_generation(args: &mut Cursor) -> Result<Generation> {
    let name = args.name("the name of an architecture")?;
    Settings::generation_named(name.text).map_err(|error| error.at(name.span))
}

fn set<T>(setting: &mut T, value: T) -> Result<()> {
    *setting = value;
    Ok(())
}

fn require_no_output(asm: &Assembler, what: &str) -> Result<()> {
    if asm.has_begun() {
        let error = Error::new(format!("it is too late to choose the {what}"));
        return Err(error.help("move this before the first instruction, label, section or data"));
    }
    Ok(())
}

impl Driver {
    fn set_format(&mut self, asm: &Assembler, format: Format) -> Result<()> {
        require_no_output(asm, "format")?;
        set(&mut self.settings.format, format)
    }

    fn set_amd3(&mut self, asm: &mut Assembler, _: &mut Cursor) -> Result<()> {
        self.set_format(asm, Format::Rocm)?;
        (self.settings.new_rocm_format, self.settings.amd3) = (true, true);
        Ok(())
    }

    fn set_bitness(&mut self, asm: &mut Assembler, bits64: bool) -> Result<()> {
        require_no_output(asm, "bitness")?;
        match self.settings.format {
            Format::Rocm if bits64 => {}
            Format::Rocm => asm.warn(Error::new("`.32bit` is ignored, since ROCm binaries are always 64-bit")),
            Format::Raw => asm.warn(Error::new("the bitness is ignored in raw code")),
            _ => self.settings.bits64 = bits64,
        }
        Ok(())
    }

    fn set_gpu(&mut self, asm: &mut Assembler, gpu: Gpu) -> Result<()> {
        let encoded = self.instructions.generation();
        if asm.has_begun() && gpu.generation() != encoded {
            let warning = Error::new(format!("instructions are still encoded for {}", encoded.name()));
            asm.warn(warning.help("move this before the first instruction, label, section or data"));
        }
        set(&mut self.settings.gpu, gpu)
    }

    fn set_wave32(&mut self, asm: &mut Assembler, wave32: bool) -> Result<()> {
        self.settings.wave32 = wave32;
        if asm.has_begun() { self.with_container(asm, |container, cx| container.wave_size_changed(cx)) } else { Ok(()) }
    }

    fn get(&mut self, asm: &mut Assembler, args: &mut Cursor, value: fn(&Settings) -> u32) -> Result<()> {
        asm.begin(self)?;
        let name = args.symbol()?;
        asm.define(name.text, Value::absolute(value(&self.settings).into())).map_err(|error| error.at(name.span))
    }

    fn kernel(&mut self, asm: &mut Assembler, args: &mut Cursor) -> Result<()> {
        let name = args.name("the name of the kernel")?;
        self.with_container(asm, |container, cx| container.kernel(cx, Some(name)))
    }

    fn enter(&mut self, asm: &mut Assembler, name: &str, args: &mut Cursor) -> Result<()> {
        let request = SectionRequest { name, flags: None, kind: None, alignment: section_alignment(asm, args)? };
        self.with_container(asm, |container, cx| container.section(cx, &request))
    }

    fn section(&mut self, asm: &mut Assembler, args: &mut Cursor) -> Result<()> {
        let name = args.name("the name of a section")?.text;
        let flags = args.eat(b',').then(|| section_flags(args)).transpose()?;
        let kind = args.eat(b',').then(|| args.expect(b'@').and_then(|()| args.choice("section type", SECTION_TYPES)));
        let request = SectionRequest { name, flags, kind: kind.transpose()?, alignment: section_alignment(asm, args)? };
        self.with_container(asm, |container, cx| container.section(cx, &request))
    }
}

fn section_flags(args: &mut Cursor) -> Result<u64> {
    let start = args.position();
    let letters = args.string()?;
    let bit = |letter| SECTION_FLAGS.iter().find(|&&(known, _)| known == letter).map(|&(_, bit)| bit);
    let flags = letters.into_iter().try_fold(0, |flags, letter| Some(flags | bit(letter)?));
    flags.ok_or_else(|| Error::new("the flags of a section can be only `a`, `w` and `x`").at(args.span_from(start)))
}

/// Reads `align=NUMBER`, if anything is left.
pub(crate) fn section_alignment(asm: &mut Assembler, args: &mut Cursor) -> Result<u64> {
    if args.at_end() {
        return Ok(0);
    }
    args.choice("attribute", &[("align", ())])?;
    args.expect(b'=')?;
    let start = args.position();
    match asm.number(args)? {
        alignment if alignment.count_ones() > 1 => {
            Err(Error::new(format!("the alignment {alignment} is not a power of two")).at(args.span_from(start)))
        }
        alignment => asm.spend_output(alignment).map(|()| alignment),
    }
}
