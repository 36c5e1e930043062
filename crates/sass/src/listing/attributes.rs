//! What a cubin's `.nv.info` sections say about its kernels.

use lanesmith_ir::{Param, ParamKind};
use rustc_hash::FxHashMap;

use super::{Image, Kernel, Section, SectionKind};
use crate::error::{Error, Result};
use crate::syntax::{Cursor, evaluate};

const MAX_THREADS: u8 = 0x05;
const PARAM_BANK: u8 = 0x0a;
const REQUIRED_THREADS: u8 = 0x10;
const MIN_STACK_SIZE: u8 = 0x12;
const PARAM: u8 = 0x17;
const REGISTER_COUNT: u8 = 0x2f;
/// Takes the place of `PARAM` where the parameters pass 4 KiB.
const LARGE_PARAM: u8 = 0x45;

/// The format of a record whose value follows it. The others hold theirs in the header.
const SIZED: u8 = 4;
const MAX_SECTION_BYTES: u64 = 1 << 28;

pub fn apply(text: &str, image: &mut Image) -> Result<()> {
    let mut kernels = std::mem::take(&mut image.kernels);
    // `nvdisasm -c` leaves these sections out, and then nothing is known.
    if image.has_attributes() {
        kernels.iter_mut().for_each(|kernel| (kernel.params, kernel.shared_bytes) = (Some(Vec::new()), Some(0)));
    }
    let by_name: FxHashMap<_, _> = kernels.iter().enumerate().map(|(at, kernel)| (kernel.name.clone(), at)).collect();
    for section in &image.sections {
        let owner = by_name.get(&section.owner).copied();
        match (section.kind, owner) {
            (SectionKind::Shared, Some(owner)) => kernels[owner].shared_bytes = Some(section.size),
            (SectionKind::Attributes, _) => {
                for (attribute, words) in records(text, image, section)? {
                    // In the common section, a record starts with the function that it is about.
                    let subject = || image.sections.get(*words.first()? as usize).and_then(|it| by_name.get(&it.owner));
                    if let Some(kernel) = owner.or_else(|| subject().copied().filter(|_| section.owner.is_empty())) {
                        note(&mut kernels[kernel], attribute, &words);
                    }
                }
            }
            _ => {}
        }
    }
    kernels.iter_mut().flat_map(|kernel| &mut kernel.params).for_each(|params| params.sort_by_key(|param| param.0));
    image.kernels = kernels;
    Ok(())
}

fn records(text: &str, image: &Image, section: &Section) -> Result<Vec<(u8, Vec<u32>)>> {
    let damaged = || Error::new(image.target_span.clone(), "a `.nv.info` section of this listing is damaged");
    let mut bytes = (section.size <= MAX_SECTION_BYTES).then(|| section.bytes()).flatten().ok_or_else(damaged)?;
    for relocation in &section.relocations {
        // Records that are not needed may name symbols that the listing lacks.
        let value = evaluate(&mut Cursor::new(text, relocation.expression.clone()), Some(image));
        relocation.apply(&mut bytes, value.unwrap_or(u64::MAX));
    }
    let (mut records, mut rest) = (Vec::new(), &bytes[..]);
    while let Some((&[format, attribute, low, high], after)) = rest.split_first_chunk() {
        rest = after;
        if format == SIZED {
            let (value, after) = rest.split_at_checked(u16::from_le_bytes([low, high]).into()).ok_or_else(damaged)?;
            records.push((attribute, value.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()));
            rest = after.get(value.len().wrapping_neg() % 4..).unwrap_or_default();
        }
    }
    Ok(records)
}

fn note(kernel: &mut Kernel, attribute: u8, words: &[u32]) {
    match (attribute, words) {
        (MAX_THREADS, &[x, y, z]) => kernel.max_threads = Some(x.saturating_mul(y).saturating_mul(z)),
        (REQUIRED_THREADS, &[x, y, z]) => kernel.required_block = Some([x, y, z]),
        (PARAM_BANK, &[_, place]) => kernel.params_start = Some(place & 0xffff),
        // All ones stands for a stack whose size depends on the data.
        (MIN_STACK_SIZE, &[_, bytes]) if bytes != u32::MAX => kernel.stack_bytes = Some(bytes),
        (REGISTER_COUNT, &[_, count]) => kernel.registers = Some(count),
        (PARAM | LARGE_PARAM, &[_, place, size]) => {
            let bytes = if attribute == PARAM { size >> 18 } else { size & 0xffff };
            let kind = if bytes == 8 { ParamKind::BufferOrValue } else { ParamKind::Value };
            let param = Param { name: None, type_name: None, kind, bytes };
            kernel.params.get_or_insert_default().push((place >> 16, param));
        }
        _ => {}
    }
}
