//! The settings of the dispatch registers, the HSA header and the kernel descriptor.

use lanesmith_formats::Key::*;
use lanesmith_formats::{CONTROL_DIRECTIVE_SIZE, Config, Kernel, Part};
use lanesmith_gcn::Generation;

use super::writer::{Shown, Writer, always, nonzero};

const COUNTS: &[Shown] = &[always(Dims), always(Sgprs), always(Vgprs)];
const MODES: &[Shown] = &[
    nonzero(PrivMode),
    nonzero(DebugMode),
    nonzero(Dx10Clamp),
    nonzero(IeeeMode),
    nonzero(TgSize),
    always(FloatMode),
    always(Priority),
    nonzero(Exceptions),
    nonzero(Lds),
    always(UserSgprs),
    nonzero(Scratch),
    always(Rsrc1),
    always(Rsrc2),
];

const USER_SGPRS: &[Shown] = &[
    nonzero(UseScratchDescriptor),
    nonzero(UseDispatchPtr),
    nonzero(UseQueuePtr),
    nonzero(UseKernargPtr),
    nonzero(UseDispatchId),
    nonzero(UseFlatScratchInit),
    nonzero(UseScratchSize),
    nonzero(UseGroupCount),
    nonzero(UseWave32),
];

const HEADER_START: &[Shown] = &[
    always(CodeVersion),
    always(Machine),
    always(EntryOffset),
    nonzero(PrefetchOffset),
    nonzero(PrefetchSize),
    nonzero(ScratchBacking),
];

const HEADER_END: &[Shown] = &[
    nonzero(UseOrderedAppend),
    always(ScratchElement),
    nonzero(UsePtr64),
    nonzero(UseDynamicStack),
    nonzero(UseDebug),
    nonzero(UseXnack),
    nonzero(Scratch).named("workitem_private_segment_size"),
    nonzero(Lds).named("workgroup_group_segment_size"),
    nonzero(Gds).named("gds_segment_size"),
    nonzero(KernargSize),
    nonzero(Barriers),
    nonzero(WaveSgprs),
    nonzero(ItemVgprs),
    nonzero(ReservedVgprs),
    nonzero(ReservedSgprs),
    nonzero(DebugOffsetSgpr),
    nonzero(DebugBufferSgpr),
    always(KernargAlign),
    always(LdsAlign),
    always(ScratchAlign),
    always(WaveSize),
    always(CallConvention),
    nonzero(LoaderSymbol),
];

const DESCRIPTOR: &[Shown] = &[
    always(Lds).named("group_segment_fixed_size"),
    always(Scratch).named("private_segment_fixed_size"),
    always(KernargSize),
    always(EntryOffset),
    nonzero(UseDynamicStack),
];

/// clrxdisasm takes `.exceptions` from the first register, although they lie in the second. `.pgmrsrc2` keeps them.
fn misread_exceptions(registers: &mut Config) {
    registers.set(Exceptions, registers.word(Rsrc1) >> 24 & 0x7f);
}

impl Writer<'_> {
    fn registers_of(&self, config: &Config) -> Config {
        Config::from_registers(self.generation, config.word(Rsrc1), config.word(Rsrc2))
    }

    /// The settings of the two dispatch registers.
    pub fn dispatch(&mut self, mut registers: Config, prefix: &str) {
        misread_exceptions(&mut registers);
        self.settings(&registers, prefix, &[COUNTS, MODES].concat());
    }

    /// A kernel's HSA header. `prefix` goes before the settings of the dispatch registers.
    pub fn hsa_header(&mut self, kernel: &Kernel, prefix: &str) {
        let Some(header) = &kernel.hsa else { return };
        self.dispatch(self.registers_of(header), prefix);
        self.settings(header, "", &[HEADER_START, USER_SGPRS, HEADER_END].concat());
        let directive = kernel.parts.bytes(Part::Setup).get(CONTROL_DIRECTIVE_SIZE..2 * CONTROL_DIRECTIVE_SIZE);
        self.part(1, ".control_directive", directive);
    }

    pub fn descriptor(&mut self, descriptor: &Config, as_clrxdisasm: bool) {
        let mut registers = self.registers_of(descriptor);
        if as_clrxdisasm {
            misread_exceptions(&mut registers);
        }
        if self.generation >= Generation::Gcn1_5 {
            registers.set(Rsrc3, descriptor.word(Rsrc3));
            registers.set(SharedVgprs, (descriptor.word(Rsrc3) & 15) * 8);
            // Waves of 64 lanes count their vector registers in fours.
            if !as_clrxdisasm && !descriptor.flag(UseWave32) {
                registers.set(Vgprs, registers.word(Vgprs) / 2);
            }
        }
        self.settings(&registers, "", &[COUNTS, &[always(SharedVgprs)], MODES, &[always(Rsrc3)]].concat());
        self.settings(descriptor, "", &[DESCRIPTOR, USER_SGPRS].concat());
    }
}
