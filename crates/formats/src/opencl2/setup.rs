//! What precedes a kernel's code: the HSA header, which this format calls the setup, and for old drivers a stub.

use lanesmith_gcn::{Generation, Target, decode};

use super::{CRIMSON_15, metadata};
use crate::bytes::{from_words, words};
use crate::dispatch::{DEFAULT_FLOAT_MODE, sgpr_limit};
use crate::error::{Result, ensure};
use crate::{Config, Kernel, Key, Module, Part, hsa};

const STUB_SIZE: u64 = 0xa60;
/// The words of the stub that hold the size of the code, and what each adds to it.
pub(crate) const STUB_SIZE_FIELDS: [(u64, u64); 3] =
    [(0x9ac, hsa::HEADER_SIZE), (0x9c0, STUB_SIZE + hsa::HEADER_SIZE), (0x9d0, STUB_SIZE + hsa::HEADER_SIZE)];

/// The scalar registers that `.config` counts after the numbered ones.
pub(crate) fn special_sgprs(generation: Generation, flat_scratch: bool) -> u32 {
    match flat_scratch {
        false => 2,
        true if generation >= Generation::Gcn1_2 => 6,
        true => 4,
    }
}

fn uses_flat_scratch(config: &Config) -> bool {
    config.flag(Key::UseEnqueue) || config.flag(Key::UseGeneric)
}

/// The user registers that the four switches of `.config` ask for: how many, and which.
fn user_sgprs(config: &Config) -> (u32, &'static [Key]) {
    use Key::*;
    let levels: [(_, _, &[_]); 4] = [
        (UseGeneric, 12, &[UseDispatchPtr, UseQueuePtr, UseKernargPtr, UseFlatScratchInit]),
        (UseEnqueue, 10, &[UseDispatchPtr, UseKernargPtr, UseFlatScratchInit]),
        (UseSetup, 8, &[UseDispatchPtr, UseKernargPtr]),
        (UseArgs, 6, &[UseKernargPtr]),
    ];
    levels.into_iter().find(|level| config.flag(level.0)).map_or((4, &[]), |(_, count, keys)| (count, keys))
}

/// The settings of `.config` with the numbered registers counted.
fn complete(module: &Module, kernel: &Kernel, stated: &Config) -> Result<Config> {
    let generation = module.gpu.generation();
    let mut config = stated.clone();
    let special = special_sgprs(generation, uses_flat_scratch(stated));
    let limit = sgpr_limit(generation) - special;
    let (sgprs, vgprs) = stated.needed_registers(&kernel.usage, user_sgprs(stated).0);
    let counted = if module.unified_sgpr_count { special } else { 0 };
    let sgprs = stated.get(Key::Sgprs).map_or(sgprs.min(limit), |count| (count as u32).saturating_sub(counted));
    ensure!(sgprs <= limit, "it declares {sgprs} SGPRs besides VCC and its kin, but the device has {limit}");
    config.set(Key::Sgprs, sgprs);
    config.fill(Key::Vgprs, [vgprs.into()]);
    // Enqueueing needs the work-item's whole index, unless the source names its axes.
    if let Some([groups, _, 0, _]) = stated.value(Key::Dims).filter(|_| stated.flag(Key::UseEnqueue)) {
        config.set_list(Key::Dims, [groups, 7]);
    }
    Ok(config)
}

fn rsrc2(generation: Generation, config: &Config, lds: u32) -> u32 {
    let implied_flat_scratch = generation >= Generation::Gcn1_4 && !uses_flat_scratch(config);
    config.rsrc2(generation, user_sgprs(config).0 + 2 * u32::from(implied_flat_scratch), lds)
}

/// The header that `.config` stands for.
fn plain_header(module: &Module, kernel: &Kernel, config: &Config) -> Config {
    let (generation, driver) = (module.gpu.generation(), module.driver_version);
    let (sgprs, vgprs) = (config.word(Key::Sgprs), config.word(Key::Vgprs));
    let all_sgprs = sgprs + special_sgprs(generation, uses_flat_scratch(config));
    let is_new = driver >= CRIMSON_15;
    let mut header = config.clone();
    header.set(Key::Dx10Clamp, is_new || config.flag(Key::Dx10Clamp));
    header.set(Key::Rsrc1, header.rsrc1(generation, all_sgprs, vgprs));
    header.set(Key::Rsrc2, rsrc2(generation, config, 0));
    header.set(Key::UseFlatScratchInit, generation == Generation::Gcn1_4);
    user_sgprs(config).1.iter().chain(&[Key::UseScratchDescriptor]).for_each(|&key| header.set(key, true));
    header.set(Key::ScratchElement, 4u32);
    header.set(Key::UsePtr64, module.wide);
    header.set(Key::UseXnack, generation >= Generation::Gcn1_2 && driver == CRIMSON_15);
    header.set_list(Key::CodeVersion, [1, is_new.into()]);
    header.set(Key::ReservedVgprs, vgprs);
    header.set(Key::ReservedSgprs, sgprs);
    if !is_new {
        let queues = config.flag(Key::UseEnqueue) || metadata::used_pipes(kernel) > 0 && !config.flag(Key::Scratch);
        header.set(Key::KernargAlign, 8u32);
        header.set(Key::LdsAlign, if config.flag(Key::Lds) { 4u32 } else { 1 });
        header.set(
            Key::ScratchAlign,
            if queues {
                8u32
            } else if config.flag(Key::Scratch) {
                16
            } else {
                1
            },
        );
    }
    hsa::fill_defaults(&mut header, &hsa::Registers { user_sgprs: 0, sgprs: all_sgprs, numbered_sgprs: sgprs, vgprs });
    header
}

/// The header that `.hsaconfig` describes.
fn hsa_header(module: &Module, kernel: &Kernel, mut header: Config) -> Config {
    let registers = hsa::complete(module.gpu.generation(), kernel, &mut header, false);
    header.fill(Key::ReservedVgprs, [registers.vgprs.into()]);
    header.fill(Key::ReservedSgprs, [registers.numbered_sgprs.into()]);
    header
}

/// A kernel's stub and setup.
pub(super) fn write(module: &Module, kernel: &Kernel) -> Result<(Vec<u8>, Vec<u8>)> {
    let Some(stated) = &kernel.config else {
        return Ok((kernel.parts.bytes(Part::Stub).to_vec(), kernel.parts.bytes(Part::Setup).to_vec()));
    };
    let config = if kernel.hsa.is_some() { stated.clone() } else { complete(module, kernel, stated)? };
    let mut header = match &kernel.hsa {
        Some(header) => hsa_header(module, kernel, header.clone()),
        None => plain_header(module, kernel, &config),
    };
    header.fill(Key::KernargSize, [metadata::lay_out(module, &kernel.cl_args).1]);
    let stub = if module.driver_version < CRIMSON_15 { stub(module, kernel, &config) } else { Vec::new() };
    Ok((stub, hsa::write_header(&header, kernel)?))
}

/// How many instructions the code has, and how many of them reach global memory and LDS.
fn count_instructions(generation: Generation, code: &[u8]) -> [u32; 3] {
    let (mut counts, mut rest) = ([0; 3], code);
    while let Some(word) = words(rest).next() {
        counts[0] += 1;
        match word >> 26 {
            0b11_0111 | 0b11_1000 | 0b11_1010 | 0b11_1100 => counts[1] += 1,
            0b11_0110 => counts[2] += 1,
            _ => {}
        }
        let length = decode(rest, Target::new(generation, false)).map_or(4, |(_, length)| length);
        rest = rest.get(length..).unwrap_or_default();
    }
    counts
}

fn stub(module: &Module, kernel: &Kernel, config: &Config) -> Vec<u8> {
    let generation = module.gpu.generation();
    let code = kernel.parts.bytes(Part::Code);
    // Under `.hsaconfig`, clrxasm leaves the stub's counts at -1.
    let [sgprs, vgprs] = [Key::Sgprs, Key::Vgprs].map(|key| config.get(key).map_or(u32::MAX, |count| count as u32));
    let all_sgprs = sgprs.wrapping_add(special_sgprs(generation, config.flag(Key::UseEnqueue)));
    let [instructions, global, local] = count_instructions(generation, code);
    let (lds, size) = (config.word(Key::Lds), STUB_SIZE as u32);
    let mode = config.get(Key::FloatMode).unwrap_or(DEFAULT_FLOAT_MODE) as u32;
    let runs: [(usize, &[u32]); 9] = [
        (0, &[size, instructions, vgprs]),
        (0x24, &[instructions, global, local, 0, sgprs.wrapping_add(vgprs), 0, all_sgprs]),
        (0xb8, &[size]),
        (0x164, &[3, 12 + u32::from(lds > 0)]),
        (0x9a0, &[size, 0, hsa::HEADER_SIZE as u32]),
        (0x9b8, &[0x200]),
        (0x9d8, &[vgprs, all_sgprs, 0, 0, vgprs, sgprs, mode, 0, 1]),
        (0xa08, &[config.word(Key::Scratch).div_ceil(4), lds, u32::MAX]),
        (0xa48, &[rsrc2(generation, config, lds)]),
    ];
    let mut stub = vec![0; STUB_SIZE as usize / 4];
    for (offset, run) in runs {
        stub[offset / 4..][..run.len()].copy_from_slice(run);
    }
    for (offset, extra) in STUB_SIZE_FIELDS {
        stub[offset as usize / 4] = (code.len() as u64 + extra) as u32;
    }
    from_words(stub)
}

/// The settings of `.config` that come closest to a header. Its `.sgprsnum` counts only the numbered registers.
pub(super) fn read(generation: Generation, header: &Config) -> Config {
    use Key::*;
    let mut config = Config::from_registers(generation, header.word(Rsrc1), header.word(Rsrc2));
    for (key, from) in [(Sgprs, ReservedSgprs), (Vgprs, ReservedVgprs), (Scratch, Scratch), (Lds, Lds), (Gds, Gds)] {
        config.set(key, header.number(from));
    }
    let enabled = [UseScratchDescriptor, UseDispatchPtr, UseQueuePtr, UseKernargPtr, UseFlatScratchInit];
    let is_generic = enabled.iter().all(|&key| header.flag(key)) && hsa::user_sgpr_count(header) == 12;
    // From GCN 1.4 on the header always asks for flat scratch, and only the count of registers tells.
    let has_flat_scratch = if generation < Generation::Gcn1_4 {
        header.flag(UseFlatScratchInit)
    } else {
        header.number(WaveSgprs) == header.number(ReservedSgprs) + 6
    };
    config.set(UseArgs, header.flag(UseKernargPtr));
    config.set(UseSetup, header.flag(UseDispatchPtr));
    config.set(UseGeneric, is_generic);
    config.set(UseEnqueue, has_flat_scratch && !is_generic);
    if let Some([groups, items, ..]) = config.value(Dims) {
        config.set_list(Dims, [groups, items, (config.flag(UseEnqueue) && items != 7).into()]);
    }
    config
}
