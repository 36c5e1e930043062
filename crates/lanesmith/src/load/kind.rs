//! Telling what a file is from its content.

use std::fmt;
use std::path::Path;

use lanesmith_diag::{Diagnostic, Source, text};

use super::Input;

const ELF_MACHINE_CUDA: u16 = 190;
/// x86-64, AArch64 and 64-bit PowerPC, whose programs and objects may carry a fat binary.
const ELF_HOST_MACHINES: [u16; 3] = [62, 183, 21];
const FAT_BINARY_MAGIC: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();

/// Text is recognised from this many bytes, so that a huge source is not read twice.
const HEAD_BYTES: usize = 1 << 18;

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Isa {
    Gcn,
    Pisa,
    Sass,
}

impl Isa {
    /// GCN devices have names of every shape, so any other name is left for that front end to judge.
    pub fn of_target(target: &str) -> Self {
        match target.to_ascii_lowercase().as_str() {
            "pisa" => Self::Pisa,
            name if name.starts_with("sm") || name.starts_with("compute_") => Self::Sass,
            _ => Self::Gcn,
        }
    }
}

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    GcnSource,
    GcnBinary,
    Pisa,
    /// A listing, or SASS written directly.
    Sass,
    Cubin,
    /// A fat binary, alone or inside a host program, object or archive.
    FatBinary,
    Ptx,
    Cuda,
}

impl Kind {
    /// The content decides. Only text with no telling line falls back on `target`, then on the file's extension.
    pub fn of(input: &Input, target: Option<&str>) -> Result<Self, Diagnostic> {
        if let Some(kind) = Self::of_binary(&input.bytes) {
            return Ok(kind);
        }
        let extension = Path::new(&input.name).extension().map(|extension| extension.to_ascii_lowercase());
        let extension = extension.as_ref().and_then(|extension| extension.to_str());
        let head = Source::decode(&input.name, &input.bytes[..input.bytes.len().min(HEAD_BYTES)])?;
        let code = without_comments(head.text());
        if let Some(kind) = Self::of_text(&code) {
            return Ok(kind);
        }
        if extension == Some("cl") || code.contains("__kernel void") {
            return Err(Diagnostic::error(format!("{} is OpenCL C, which must be compiled first", input.name))
                .help("clang -x cl -target amdgcn-amd-amdhsa -mcpu=gfx906 -O2 FILE -o kernel.hsaco"));
        }
        if code.lines().any(|line| line.trim_start().starts_with(".amdgcn_target")) {
            return Err(Diagnostic::error(format!("{} is in LLVM's assembly dialect, not CLRX's", input.name))
                .help("clang -x assembler -target amdgcn-amd-amdhsa -mcpu=gfx906 FILE -o kernel.hsaco"));
        }
        Ok(match (target.map(Isa::of_target), extension) {
            (_, Some("cu")) => Self::Cuda,
            (_, Some("ptx")) => Self::Ptx,
            (Some(Isa::Pisa), _) | (None, Some("pisa")) => Self::Pisa,
            (Some(Isa::Sass), _) | (None, Some("sass")) => Self::Sass,
            _ => Self::GcnSource,
        })
    }

    pub fn isa(self) -> Isa {
        match self {
            Self::GcnSource | Self::GcnBinary => Isa::Gcn,
            Self::Pisa => Isa::Pisa,
            Self::Sass | Self::Cubin | Self::FatBinary | Self::Ptx | Self::Cuda => Isa::Sass,
        }
    }

    fn of_binary(bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(b"\x7fELF") {
            return Some(match bytes.get(18..20).map(|machine| u16::from_le_bytes([machine[0], machine[1]])) {
                Some(ELF_MACHINE_CUDA) => Self::Cubin,
                Some(machine) if ELF_HOST_MACHINES.contains(&machine) => Self::FatBinary,
                _ => Self::GcnBinary,
            });
        }
        if bytes.starts_with(&FAT_BINARY_MAGIC) || bytes.starts_with(b"!<arch>\n") {
            return Some(Self::FatBinary);
        }
        // A Gallium binary has no magic number, but starts with small counts.
        let has_zeros = bytes.iter().take(64).any(|&byte| byte == 0);
        (has_zeros && text::Wide::detect(bytes).is_none()).then_some(Self::GcnBinary)
    }

    /// The first line that only one language could have decides.
    fn of_text(code: &str) -> Option<Self> {
        let mut has_version = false;
        for line in code.lines() {
            let mut words = line.split_whitespace();
            let (first, second) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
            match first {
                ".target" if second.starts_with("sm_") => {
                    return Some(if has_version { Self::Ptx } else { Self::Sass });
                }
                ".target" if second.starts_with(|first: char| first.is_ascii_digit()) => return Some(Self::Pisa),
                ".version" => has_version = true,
                ".kernel" | ".function" if second.starts_with('@') => return Some(Self::Pisa),
                ".reg" | ".pred" if line.contains('%') => return Some(Self::Pisa),
                ".headerflags" | "Fatbin" => return Some(Self::Sass),
                "code" if second == "for" => return Some(Self::Sass),
                "Function" if second == ":" => return Some(Self::Sass),
                ".gpu" | ".amd" | ".amd3" | ".amdcl2" | ".gallium" | ".rocm" | ".rawcode" => {
                    return Some(Self::GcnSource);
                }
                _ if !first.starts_with('#') && line.contains("__global__") => return Some(Self::Cuda),
                _ => {}
            }
        }
        None
    }
}

/// Drops `//` and `/* */` comments.
fn without_comments(mut text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    while let Some((before, after)) = text.split_once('/') {
        code.push_str(before);
        text = match after.as_bytes().first() {
            Some(b'/') => after.find('\n').map_or("", |end| &after[end..]),
            Some(b'*') => after[1..].split_once("*/").map_or("", |(_, rest)| rest),
            _ => after,
        };
        code.push(' ');
    }
    code + text
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::GcnSource => "GCN source",
            Self::GcnBinary => "a GCN binary",
            Self::Pisa => "PISA",
            Self::Sass => "SASS",
            Self::Cubin => "a cubin",
            Self::FatBinary => "a CUDA fat binary",
            Self::Ptx => "PTX",
            Self::Cuda => "CUDA C++",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{Input, Kind};

    fn kind(name: &str, bytes: impl Into<Vec<u8>>) -> Kind {
        Kind::of(&Input { name: name.into(), path: None, bytes: bytes.into() }, None).unwrap()
    }

    #[test]
    fn content_wins_over_the_name() {
        let texts = [
            (".version 0.1;\n.target 100;", Kind::Pisa),
            ("// .target sm_90\n.kernel @k() {}", Kind::Pisa),
            (".version 8.0\n.target sm_90\n", Kind::Ptx),
            ("/* .version */ .target sm_90\n", Kind::Sass),
            ("\n\tcode for sm_80\n", Kind::Sass),
            ("#include <x.h>\nextern \"C\" __global__ void k() {}", Kind::Cuda),
            ("# was __global__ void k()\n.rocm\n.gpu fiji", Kind::GcnSource),
        ];
        for (text, expected) in texts {
            assert_eq!(kind("a.sass", text), expected, "{text}");
            let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            assert_eq!(kind("a.pisa", [&[0xff, 0xfe], &wide[..]].concat()), expected, "{text}");
        }
    }

    #[test]
    fn binaries_are_told_by_their_machine() {
        let elf = |machine: u16| [&b"\x7fELF"[..], &[0; 14], &machine.to_le_bytes()].concat();
        assert_eq!(kind("a", elf(190)), Kind::Cubin);
        assert_eq!(kind("a", elf(62)), Kind::FatBinary);
        assert_eq!(kind("a", elf(224)), Kind::GcnBinary);
        assert_eq!(kind("a", [1, 0, 0, 0, 5, 0, 0, 0]), Kind::GcnBinary);
    }

    #[test]
    fn the_name_settles_what_the_content_leaves_open() {
        assert_eq!(kind("a.sass", "EXIT ;"), Kind::Sass);
        assert_eq!(kind("a.txt", "s_endpgm"), Kind::GcnSource);
    }
}
