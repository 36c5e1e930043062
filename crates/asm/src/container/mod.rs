//! The binary formats: their sections, their directives, and writing them.

mod binary;
mod catalyst;
mod code;
mod gallium;
mod gather;
mod opencl;
mod opencl2;
mod operands;
mod raw;
mod rocm;
mod settings;
mod symbol_order;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use lanesmith_gcn::RegisterUse;
use lanesmith_macros::{Assembler, Cursor, Error, Relocation, Result, Value, Word};

use crate::{Format, Settings};

/// What a format can see and change.
pub(crate) struct Context<'a> {
    pub asm: &'a mut Assembler,
    /// A change to `wave32` holds from the next instruction on.
    pub settings: &'a mut Settings,
    /// The registers of the instructions since a format last reset this.
    pub registers: &'a mut RegisterUse,
}

/// A request to enter a section: `.section`, `.text`, `.data` or `.rodata`.
pub(crate) struct SectionRequest<'a> {
    pub name: &'a str,
    /// The `"awx"` string, as ELF's `SHF_` bits.
    pub flags: Option<u64>,
    /// The `@type`, as ELF's `SHT_` number.
    pub kind: Option<u32>,
    /// A power of two, or 0 if none is given.
    pub alignment: u64,
}

/// A binary that is being assembled.
pub(crate) trait Container {
    fn section(&mut self, cx: &mut Context, request: &SectionRequest) -> Result<()>;

    /// `.kernel NAME`, or `.main` for `None`.
    fn kernel(&mut self, cx: &mut Context, name: Option<Word>) -> Result<()>;

    /// Carries out one of [`directives`], or returns false if this format lacks it. `name` is in lower case, with
    /// its dot. The caller refuses any text that is left over.
    fn directive(&mut self, _cx: &mut Context, _name: &str, _args: &mut Cursor) -> Result<bool> {
        Ok(false)
    }

    /// Hears that a label was defined at the current position.
    fn label(&mut self, _cx: &mut Context, _name: &[u8]) -> Result<()> {
        Ok(())
    }

    /// Hears of `.wave32` or `.nowave32`.
    fn wave_size_changed(&mut self, _cx: &mut Context) -> Result<()> {
        Ok(())
    }

    /// The kernels that an instruction here belongs to.
    fn current_kernels(&self) -> Vec<usize> {
        Vec::new()
    }

    /// Adds the registers that variables were given to the counts of `kernels`.
    fn count_variables(&mut self, _cx: &Context, _kernels: &[usize], _used: RegisterUse) -> Result<()> {
        Ok(())
    }

    /// Records a relocation, and returns the word that stands in for it.
    fn relocate(&mut self, _cx: &mut Context, _relocation: Relocation) -> Result<u32> {
        Err(Error::new("this format has no relocations"))
    }

    /// After the last statement and before the last fix-ups, gives each linked section its address.
    fn lay_out(&mut self, _cx: &mut Context) -> Result<()> {
        Ok(())
    }

    /// Writes the binary. It is called only if there has been no error.
    fn finish(&mut self, cx: &mut Context) -> Result<Vec<u8>>;
}

/// Starts a binary of the chosen format, and enters its first section.
pub(crate) fn begin(cx: &mut Context) -> Result<Box<dyn Container>> {
    use lanesmith_formats::Format::*;
    let format = match cx.settings.format {
        Format::Raw => return Ok(Box::new(raw::Raw::begin(cx))),
        Format::Amd => Catalyst,
        Format::AmdCl2 => OpenCl2,
        Format::Gallium => Gallium,
        Format::Rocm => Rocm,
    };
    Ok(Box::new(binary::Binary::begin(cx, format)))
}

/// A format's directives, by their names without the dot.
type Directives = &'static [(&'static str, fn(&mut binary::Binary, &mut Context, &mut Cursor) -> Result<()>)];

/// The directives of all the formats, with their dots.
pub(crate) fn directives() -> impl Iterator<Item = &'static str> {
    static NAMES: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
        let tables = [opencl2::DIRECTIVES, gallium::DIRECTIVES, rocm::DIRECTIVES, settings::HSA_DIRECTIVES];
        let names = tables.into_iter().flatten().map(|row| row.0).chain(catalyst::names()).chain([raw::REGISTER_LIMIT]);
        names.map(String::from).chain(settings::names()).map(|name| format!(".{name}")).collect()
    });
    NAMES.iter().map(String::as_str)
}

/// Ends a directive that only assigns.
fn store<T>(place: &mut T, value: T) -> Result<()> {
    *place = value;
    Ok(())
}

impl Context<'_> {
    /// Whether `.sgprsnum` counts VCC and its kin in every format.
    fn unifies_sgpr_count(&self) -> bool {
        self.settings.policy >= 200
    }

    /// Reads the name of a symbol and assigns a number to it.
    fn define(&mut self, args: &mut Cursor, number: u32) -> Result<()> {
        self.define_place(args, Value::absolute(number.into()))
    }

    fn define_place(&mut self, args: &mut Cursor, value: Value) -> Result<()> {
        let name = args.symbol()?;
        self.asm.define(name.text, value).map_err(|error| error.at(name.span))
    }
}
