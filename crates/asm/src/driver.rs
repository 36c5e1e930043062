//! The macro assembler's target: GCN instructions, in one of the binary formats.

use lanesmith_gcn::{Generation, NOP, RegisterUse};
use lanesmith_macros::{Assembler, Cursor, Error, Fixup, Query, Register, Relocation, Result, Span, Target, Value};

use crate::container::{self, Container, Context};
use crate::directives::{self, read_generation, read_gpu};
use crate::instruction::Instructions;
use crate::{Format, Settings};

pub(crate) struct Driver {
    pub settings: Settings,
    pub instructions: Instructions,
    pub registers: RegisterUse,
    /// Present once there has been output.
    container: Option<Box<dyn Container>>,
}

impl Driver {
    pub fn new(settings: Settings) -> Self {
        let instructions = Instructions::new(settings.gpu.generation());
        Self { settings, instructions, registers: RegisterUse::default(), container: None }
    }

    /// Does something with the binary, which is begun if this is the first output.
    #[inline]
    pub fn with_container<T>(
        &mut self,
        asm: &mut Assembler,
        action: impl FnOnce(&mut dyn Container, &mut Context) -> Result<T>,
    ) -> Result<T> {
        asm.begin(self)?;
        let container = self.container.as_deref_mut().ok_or_else(|| Error::new("the binary could not be begun"))?;
        action(container, &mut Context { asm, settings: &mut self.settings, registers: &mut self.registers })
    }
}

impl Target for Driver {
    fn begin(&mut self, asm: &mut Assembler) -> Result<()> {
        self.instructions = Instructions::new(self.settings.gpu.generation());
        let mut cx = Context { asm, settings: &mut self.settings, registers: &mut self.registers };
        self.container = Some(container::begin(&mut cx)?);
        Ok(())
    }

    fn instruction(&mut self, asm: &mut Assembler, mnemonic: Span, text: &[u8]) -> Result<()> {
        self.instructions.configure(&self.settings);
        let kernels = || self.container.as_ref().map_or(Vec::new(), |container| container.current_kernels());
        self.instructions.assemble(asm, mnemonic, text, &mut self.registers, kernels)
    }

    fn directive(&mut self, asm: &mut Assembler, name: &str, args: &mut Cursor) -> Result<bool> {
        if let Some(directive) = directives::named(name) {
            return directive(self, asm, args).map(|()| true);
        }
        if !container::directives().any(|known| known == name) {
            return Ok(false);
        }
        if self.with_container(asm, |container, cx| container.directive(cx, name, args))? {
            return Ok(true);
        }
        Err(Error::new(format!("`{name}` is not a directive of the `{}` format", self.settings.format.name())))
    }

    fn directives(&self) -> Vec<&'static str> {
        directives::names().chain(container::directives()).collect()
    }

    fn query(&mut self, query: Query, args: &mut Cursor) -> Result<bool> {
        let Settings { gpu, format, bits64, .. } = self.settings;
        Ok(match query {
            Query::Architecture => match read_generation(args)? {
                Generation::Gcn1_4 => gpu.generation().is_gfx9(),
                generation => gpu.generation() == generation,
            },
            Query::Device => read_gpu(args)? == gpu,
            Query::Format => args.choice("format", Format::NAMES)? == format,
            Query::Bits64 => bits64,
        })
    }

    fn register(&mut self, asm: &mut Assembler, args: &mut Cursor) -> Result<Register> {
        self.instructions.configure(&self.settings);
        self.instructions.read_register(asm, args)
    }

    fn explain_undefined(&self, name: &[u8]) -> Option<String> {
        lanesmith_gcn::register_elsewhere(name, self.instructions.generation())
    }

    fn label(&mut self, asm: &mut Assembler, name: &[u8]) -> Result<()> {
        self.with_container(asm, |container, cx| container.label(cx, name))
    }

    fn pad(&self, gap: &mut [u8]) {
        gap.rchunks_exact_mut(4).for_each(|word| word.copy_from_slice(&NOP.to_le_bytes()));
    }

    fn patch(&mut self, asm: &mut Assembler, fixup: Fixup, kind: u32, value: Value) -> Result<()> {
        self.instructions.patch(asm, fixup, kind, value)
    }

    fn relocate(&mut self, asm: &mut Assembler, relocation: Relocation) -> Result<u32> {
        self.with_container(asm, |container, cx| container.relocate(cx, relocation))
    }

    fn lay_out(&mut self, asm: &mut Assembler) -> Result<()> {
        self.with_container(asm, |container, cx| container.lay_out(cx))
    }
}
