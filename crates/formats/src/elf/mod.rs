//! Little-endian ELF, 32-bit and 64-bit.
//!
//! One table describes each structure. It drives reading, writing and the field-by-field view of an exact listing.

mod read;
mod write;

pub(crate) use read::{Elf, Relocation, Section, Symbol};
pub(crate) use write::{Addresses, Builder, NewSection, NewSegment, SymbolTable, note};

use crate::bytes::Record;

pub(crate) const MAGIC: &[u8] = b"\x7fELF";
pub(crate) const IDENT_SIZE: u64 = 16;

pub(crate) const HEADER: Record<13> = Record([
    ("e_type", 2, 2),
    ("e_machine", 2, 2),
    ("e_version", 4, 4),
    ("e_entry", 4, 8),
    ("e_phoff", 4, 8),
    ("e_shoff", 4, 8),
    ("e_flags", 4, 4),
    ("e_ehsize", 2, 2),
    ("e_phentsize", 2, 2),
    ("e_phnum", 2, 2),
    ("e_shentsize", 2, 2),
    ("e_shnum", 2, 2),
    ("e_shstrndx", 2, 2),
]);

pub(crate) const SECTION: Record<10> = Record([
    ("sh_name", 4, 4),
    ("sh_type", 4, 4),
    ("sh_flags", 4, 8),
    ("sh_addr", 4, 8),
    ("sh_offset", 4, 8),
    ("sh_size", 4, 8),
    ("sh_link", 4, 4),
    ("sh_info", 4, 4),
    ("sh_addralign", 4, 8),
    ("sh_entsize", 4, 8),
]);

pub(crate) const SEGMENT: Record<9> = Record([
    ("p_type", 4, 4),
    ("p_flags", 0, 4),
    ("p_offset", 4, 8),
    ("p_vaddr", 4, 8),
    ("p_paddr", 4, 8),
    ("p_filesz", 4, 8),
    ("p_memsz", 4, 8),
    ("p_flags", 4, 0),
    ("p_align", 4, 8),
]);

pub(crate) const SYMBOL: Record<8> = Record([
    ("st_name", 4, 4),
    ("st_value", 4, 0),
    ("st_size", 4, 0),
    ("st_info", 1, 1),
    ("st_other", 1, 1),
    ("st_shndx", 2, 2),
    ("st_value", 0, 8),
    ("st_size", 0, 8),
]);

pub(crate) const REL: Record<3> = Record([("r_offset", 4, 8), ("r_type", 1, 4), ("r_sym", 3, 4)]);
pub(crate) const RELA: Record<4> = Record([REL.0[0], REL.0[1], REL.0[2], ("r_addend", 4, 8)]);
pub(crate) const DYNAMIC: Record<2> = Record([("d_tag", 4, 8), ("d_val", 4, 8)]);

pub(crate) const ET_REL: u16 = 1;
pub(crate) const ET_EXEC: u16 = 2;
pub(crate) const ET_DYN: u16 = 3;
pub(crate) const EM_AMDGPU: u16 = 0xe0;
pub(crate) const ELFOSABI_AMDGPU_HSA: u8 = 0x40;

pub(crate) const SHT_PROGBITS: u32 = 1;
pub(crate) const SHT_SYMTAB: u32 = 2;
pub(crate) const SHT_STRTAB: u32 = 3;
pub(crate) const SHT_RELA: u32 = 4;
pub(crate) const SHT_HASH: u32 = 5;
pub(crate) const SHT_DYNAMIC: u32 = 6;
pub(crate) const SHT_NOTE: u32 = 7;
pub(crate) const SHT_NOBITS: u32 = 8;
pub(crate) const SHT_REL: u32 = 9;
pub(crate) const SHT_DYNSYM: u32 = 11;
pub(crate) const SHN_ABS: u16 = 0xfff1;

pub(crate) const SHF_WRITE: u64 = 1;
pub(crate) const SHF_ALLOC: u64 = 2;
pub(crate) const SHF_EXECINSTR: u64 = 4;
pub(crate) const SHF_MERGE: u64 = 0x10;
pub(crate) const SHF_STRINGS: u64 = 0x20;

pub(crate) const PT_LOAD: u32 = 1;
pub(crate) const PT_DYNAMIC: u32 = 2;
pub(crate) const PT_NOTE: u32 = 4;
pub(crate) const PT_PHDR: u32 = 6;
pub(crate) const PT_GNU_STACK: u32 = 0x6474_e551;
pub(crate) const PT_GNU_RELRO: u32 = 0x6474_e552;
pub(crate) const PF_X: u32 = 1;
pub(crate) const PF_W: u32 = 2;
pub(crate) const PF_R: u32 = 4;

pub(crate) const STB_GLOBAL: u8 = 1;
pub(crate) const STT_OBJECT: u8 = 1;
pub(crate) const STT_FUNC: u8 = 2;
pub(crate) const STT_SECTION: u8 = 3;
pub(crate) const STT_AMDGPU_HSA_KERNEL: u8 = 10;

pub(crate) const R_AMDGPU_ABS32_LO: u64 = 1;
pub(crate) const R_AMDGPU_ABS32_HI: u64 = 2;
pub(crate) const R_AMDGPU_ABS64: u64 = 3;
pub(crate) const R_AMDGPU_REL64: u64 = 5;
pub(crate) const R_AMDGPU_REL32_LO: u64 = 10;
pub(crate) const R_AMDGPU_REL32_HI: u64 = 11;
pub(crate) const R_AMDGPU_RELATIVE64: u64 = 13;

/// The `st_info` of a global symbol.
pub(crate) const fn global(kind: u8) -> u8 {
    STB_GLOBAL << 4 | kind
}
