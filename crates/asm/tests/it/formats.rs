//! The binary formats and their listings, from the sources in `tests/formats/`.

use lanesmith_asm::{Assembly, Disassembly, Settings, assemble, disassemble};
use lanesmith_diag::Diagnostic;
use lanesmith_formats::{Program, ReadOptions};
use lanesmith_macros::{Input, Options};

const SOURCES: [(&str, &str); 4] = [
    ("catalyst", include_str!("../formats/catalyst.s")),
    ("opencl2", include_str!("../formats/opencl2.s")),
    ("gallium", include_str!("../formats/gallium.s")),
    ("rocm", include_str!("../formats/rocm.s")),
];
pub const LINKED: &[u8] = include_bytes!("../formats/calls.hsaco");
pub const UNLINKED: &[u8] = include_bytes!("../formats/calls.o");

/// A source and its flags, with the digests of what CLRX 0.1.9 makes of it: the binary, and the listings of `-mdcs`, `-dC`
/// and `-dCHL` in a row, without comments and blanks.
const BUILDS: &[(&str, &str, u64, u64)] = &[
    ("catalyst", "-gpitcairn -t101602", 0x73c0450c69bec8d5, 0x6c363dd7252e2693),
    ("catalyst", "-gtahiti -6 -t112402", 0x453c359a11141ddd, 0x13a07b1f42436649),
    ("catalyst", "-gbonaire -t138400 -S", 0x4a1619fe6003ca41, 0x07401eb82bb37964),
    ("catalyst", "-ghawaii -6 -t164205", 0xb592f6546509b034, 0x797fefe89c64014e),
    ("catalyst", "-gfiji -t200406 --policy=200", 0x0cdb8d1814325609, 0x3e70b2a9ca142e0d),
    ("opencl2", "-gbonaire -6 -t180005", 0xc054b92c075b187e, 0xf21fbbb7c714a154),
    ("opencl2", "-gtonga -6 -t191205", 0x78fcd516d4264354, 0x85980f806b415d9f),
    ("opencl2", "-gfiji -t191205 -DRELOCATE", 0x7fad493a1c27dfa8, 0x6304a2c888e9e9db),
    ("opencl2", "-gfiji -6 -t200406 -DRELOCATE -S", 0xcafd205e2dea5494, 0xb3545e7beab007ea),
    ("opencl2", "-gellesmere -t203603 -DRELOCATE", 0x58ffeb18c362be29, 0x0e449ef7623c3ed2),
    ("opencl2", "-ggfx900 -6 -t258000 -DSHARED -DRELOCATE", 0x9a2502bbb05cb28d, 0xa74b1b9feeab3eb7),
    ("gallium", "-gpitcairn", 0x77233c0a4e4b6360, 0xee43d00a98d2b8e9),
    ("gallium", "-gbonaire -6 -t170000 --llvmVersion=30900", 0x191bddbe243aec73, 0x85ebfbe381d45c9d),
    ("gallium", "-ggfx900 -6 -t170000 --llvmVersion=40000", 0xd4c365d7f3a9c7b8, 0x2081af3e9664bc19),
    ("rocm", "-ghawaii -DVERSION=1", 0x492b343964d6c832, 0x62cc4012750c4697),
    ("rocm", "-gfiji -DVERSION=2", 0x7084e9e46b10f713, 0xf617b53928108fe2),
    ("rocm", "-ggfx906 -DVERSION=2 -S", 0x5a3d8b599531b4bb, 0xfd71f77a33fbb183),
    ("rocm", "-ggfx906 -DVERSION=3", 0x1edb98cb97d0ff09, 0xabd3b447ab3e5ac4),
    ("rocm", "-ggfx1010 -DVERSION=3", 0x5c12d37128a526bf, 0x6c8f7ba61db7ade3),
];

/// FNV-1a.
fn digest(bytes: impl IntoIterator<Item = u8>) -> u64 {
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

pub fn run(source: &str) -> Assembly {
    assemble(vec![Input::new("test.s", source)], Settings::default(), Options::default())
}

pub fn messages(assembly: &Assembly) -> String {
    assembly.messages.diagnostics.iter().map(ToString::to_string).collect()
}

#[track_caller]
pub fn binary(source: &str) -> Vec<u8> {
    let assembly = run(source);
    let messages = messages(&assembly);
    assembly.binary.expect(&messages)
}

pub fn list(bytes: &[u8], options: &Disassembly) -> Result<String, Diagnostic> {
    let mut text = String::new();
    disassemble(bytes, options, &mut text).map(|()| text)
}

pub struct Sample {
    pub name: String,
    pub bytes: Vec<u8>,
    /// What the binary may not say of itself.
    pub read: ReadOptions,
}

fn build(name: &str, flags: &str) -> Sample {
    let (mut settings, mut options) = (Settings::default(), Options::default());
    for flag in flags.split(' ') {
        let (key, value) = if flag.starts_with("--") { flag.split_once('=').unwrap() } else { flag.split_at(2) };
        match key {
            "-g" => settings.gpu = Settings::gpu_named(value).unwrap(),
            "-6" => settings.bits64 = true,
            "-S" => settings.add_symbols = true,
            "-t" => settings.driver_version = value.parse().unwrap(),
            "--llvmVersion" => settings.llvm_version = value.parse().unwrap(),
            "--policy" => settings.policy = value.parse().unwrap(),
            _ => options.define(value.split('=').next().unwrap(), value.split('=').nth(1)).unwrap(),
        }
    }
    let Settings { gpu, driver_version, llvm_version, .. } = settings;
    let source = SOURCES.iter().find(|source| source.0 == name).unwrap().1;
    let assembly = assemble(vec![Input::new(name, source)], settings, options);
    assert_eq!(messages(&assembly), "", "{name} {flags}");
    let read = ReadOptions { gpu: Some(gpu), driver_version, llvm_version };
    Sample { name: format!("{name} {flags}"), bytes: assembly.binary.unwrap(), read }
}

fn builds() -> impl Iterator<Item = Sample> {
    BUILDS.iter().map(|row| build(row.0, row.1))
}

/// A binary of every layout.
pub fn samples() -> Vec<Sample> {
    let compiled = [("calls.hsaco", LINKED), ("calls.o", UNLINKED)].map(|(name, bytes)| Sample {
        name: name.into(),
        bytes: bytes.into(),
        read: ReadOptions::default(),
    });
    builds().chain(compiled).collect()
}

/// `-mdcs`, `-dC` and `-dCHL`.
pub fn listings(read: ReadOptions) -> [Disassembly; 3] {
    let data = Disassembly { read, data: true, ..Disassembly::default() };
    [
        Disassembly { metadata: true, cal_notes: true, setup: true, ..data },
        Disassembly { config: true, ..data },
        Disassembly { config: true, hsa_config: true, hsa_layout: true, ..data },
    ]
}

#[test]
fn binaries_are_those_of_clrxasm() {
    for (sample, row) in builds().zip(BUILDS) {
        assert_eq!(digest(sample.bytes), row.2, "{}", sample.name);
    }
}

#[test]
fn listings_are_those_of_clrxdisasm() {
    for (sample, row) in builds().zip(BUILDS) {
        let text = listings(sample.read).map(|options| list(&sample.bytes, &options).unwrap()).concat();
        let code = text.split("/*").flat_map(|piece| piece.rsplit("*/").next().unwrap().bytes());
        assert_eq!(digest(code.filter(|byte| !byte.is_ascii_whitespace())), row.3, "{}:\n{text}", sample.name);
    }
}

#[test]
fn every_format_gives_its_kernels_to_a_launch() {
    for sample in builds() {
        let program = Program::load(&sample.bytes, &sample.read).unwrap();
        let names: Vec<_> = program.kernels.iter().map(|kernel| &kernel.name).collect();
        assert_eq!(names, ["blend", "idle"], "{}", sample.name);
        let blend = &program.kernels[0];
        assert!(blend.lds_size >= 600 && blend.scratch_size >= 20 && blend.vgprs >= 10, "{}: {blend:?}", sample.name);
        assert_eq!(blend.group_ids, [true, true, false], "{}", sample.name);
    }
}

#[test]
fn the_headers_of_a_gallium_binary_name_its_device() {
    let sample = build("gallium", "-ggfx900 --llvmVersion=40000");
    let program = Program::load(&sample.bytes, &ReadOptions::default()).unwrap();
    assert_eq!((Some(program.gpu), program.kernels[0].address), (sample.read.gpu, 256));
}

#[test]
fn compiler_output_is_listed_with_its_names_and_descriptors() {
    for bytes in [LINKED, UNLINKED] {
        let listing = list(bytes, &Disassembly::default()).unwrap();
        for part in [".gpu GFX906", ".kernel walk", ".kernel pick", "\ntwice:", ".use_kernarg_segment_ptr", "s_swappc"]
        {
            assert!(listing.contains(part), "`{part}` is not in:\n{listing}");
        }
        assert!(messages(&run(&listing)).contains("dis --exact"));
    }
}

#[test]
fn yaml_that_clrxasm_leaves_unquoted_is_read_back() {
    let bytes = binary(
        r#".rocm; .gpu fiji; .kernel k; .config; .arg a, "x: y", 4, , value, u32; .arg b, "- z", 4, , value, u32
        .text; k: .skip 256; s_endpgm"#,
    );
    let args = Program::load(&bytes, &ReadOptions::default()).unwrap().kernels[0].args.clone().unwrap();
    assert_eq!([&args[0].type_name, &args[1].type_name], ["x: y", "- z"]);
}

#[test]
fn a_descriptor_leads_to_its_kernel_past_a_global_offset_table() {
    let bytes = binary(
        ".amd3; .gpu gfx1010; .rodata; .skip 64; .global t; t: .int 1; .gotsym t; .kernel k; .config; .text; k: s_endpgm",
    );
    assert_eq!(Program::load(&bytes, &ReadOptions::default()).unwrap().kernels[0].address, 0x1000);
}

#[test]
fn mistakes_are_reported() {
    for (source, message) in [
        (".amd; .dims x", "belongs in a kernel's settings"),
        (".amd; .kernel k; .config; .metadata", "not both"),
        (".amd; .kernel k; .config; .arg a, int; .arg a, int", "has an argument `a` already"),
        (".amd; .kernel k; .config; .arg a, pipe", "only OpenCL 2.0 has the type"),
        (".amd; .kernel k; .config; .vgprsnum 257", "from 0 to 256"),
        (".amd; .gpu gfx900; .kernel k; .config", "has no device"),
        (".amdcl2; .gpu fiji; .globaldata", "needs driver version 191205"),
        (".amdcl2; .gpu gfx900; .driver_version 200406", "needs driver version 223600"),
        (".amdcl2; .gpu fiji; .kernel k; .config; .use_ptr64", "belongs under `.hsaconfig`"),
        (".gallium; .kernel k; .config; .use_ptr64", "needs LLVM version 40000"),
        (".gallium; .kernel k; .config", "kernel `k` has no label"),
        (".rocm; .gpu fiji; .kernel k; .config; .text; k: s_endpgm", "`.skip 256`"),
        (".rocm; .gpu fiji; .text; .kcode nobody", "unknown kernel `nobody`"),
        (".amd3; .gpu gfx1010; .kernel k; .config; .text; k: s_endpgm", "`.rodata` is missing"),
    ] {
        let assembly = run(source);
        assert!(
            assembly.binary.is_none() && messages(&assembly).contains(message),
            "{source}: {}",
            messages(&assembly)
        );
    }
}
