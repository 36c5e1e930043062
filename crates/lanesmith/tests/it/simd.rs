//! The SIMD library against the engine: the sequences that `lower` prints, and SASS's half-precision instructions.

use std::collections::HashSet;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fastrand::Rng;
use lanesmith::Snippet;
use lanesmith::simd::slice::{self, LengthMismatch};
use lanesmith::simd::{Bfloat2, FloatPair, Half2, Integer, Modifiers, Signed, Swizzle, hadd2, hfma2, hmul2};

use crate::harness::Folder;

/// How many values each register is given.
const COUNT: usize = 256;
/// One target of each family that `lower` tells apart.
const TARGETS: [&str; 11] =
    ["sm_53", "sm_80", "sm_90", "sm_100", "sm_110", "sm_120", "tahiti", "fiji", "gfx906", "gfx1010", "pisa"];

type Function<T> = fn(&[T], &[T], &[T], &mut [T]) -> Result<(), LengthMismatch>;

/// Bytes that make carries, ties and extremes likely at every width.
fn edgy<T: Pod>(rng: &mut Rng, count: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); count];
    for chunk in cast_slice_mut::<T, u8>(&mut values).chunks_mut(4) {
        let fill = [0, 0xff, rng.u8(..)][rng.usize(..3)];
        chunk.fill_with(|| if rng.bool() { fill } else { [1, 0x7f, 0x80, rng.u8(..)][rng.usize(..4)] });
    }
    values
}

/// Runs what `lower` printed, and gives the bytes of the result. Its second line says which registers to use.
fn run_printed(target: &str, printed: &str, operands: [&[u8]; 3]) -> Vec<u8> {
    let snippet = Snippet::new(target, printed).unwrap_or_else(|error| panic!("{error}\n{printed}"));
    let legend = printed.lines().nth(1).unwrap().split(' ').filter_map(|entry| entry.split_once('='));
    let names: Vec<Vec<&str>> = legend.map(|(_, names)| names.split(':').collect()).collect();
    let (parts, size) = (names[3].len(), snippet.size(names[3][0]).unwrap());
    let part = |bytes: &[u8], index| bytes.chunks(size).skip(index).step_by(parts).flatten().copied().collect();
    let mut inputs: Vec<(&str, Vec<u8>)> = Vec::new();
    for (names, bytes) in names.iter().zip(operands) {
        inputs.extend(names.iter().enumerate().map(|(index, &name)| (name, part(bytes, index))));
    }
    // A sequence must not count on what its result held before.
    inputs.extend(names[3].iter().map(|&name| (name, vec![0xa5; size])));
    let inputs: Vec<_> = inputs.iter().map(|(name, bytes)| (*name, &bytes[..])).collect();
    let mut results = vec![vec![0; COUNT * size]; parts];
    let mut outputs: Vec<_> = names[3].iter().copied().zip(results.iter_mut().map(|bytes| &mut bytes[..])).collect();
    snippet.evaluate(&inputs, &mut outputs).unwrap();
    (0..COUNT).flat_map(|index| results.iter().flat_map(move |bytes| &bytes[index * size..][..size])).copied().collect()
}

fn check<T: Integer>(function: &str, library: Function<T>) {
    let (folder, mut rng) = (Folder::new(), Rng::with_seed(1));
    let command = format!("lower {function} --type {}", std::any::type_name::<T>());
    let [a, b, c, mut expected] = [(); 4].map(|()| edgy::<T>(&mut rng, COUNT * 4usize.div_ceil(size_of::<T>())));
    library(&a, &b, &c, &mut expected).unwrap();
    let mut lines_run = HashSet::new();
    for target in TARGETS {
        let printed = folder.run(&format!("{command} --target {target}")).success();
        let actual = run_printed(target, &printed, [&a, &b, &c].map(|operand| cast_slice(operand)));
        assert!(actual == cast_slice::<T, u8>(&expected), "the library disagrees with\n{printed}");
        lines_run.extend(printed.lines().map(str::to_owned));
    }
    // The table of all targets holds nothing that was not run.
    for band in folder.run(&command).success().split("\n\n").skip(1) {
        for cell in band.lines().skip(2).flat_map(|line| line.split('|')).map(str::trim) {
            assert!(cell.is_empty() || lines_run.contains(cell), "`{cell}` was not run");
        }
    }
}

fn plain<T: Integer>() {
    check::<T>("add_min", slice::add_min);
    check::<T>("add_max", slice::add_max);
}

fn relu<T: Signed>() {
    check::<T>("add_min --relu", slice::add_min_relu);
    check::<T>("add_max --relu", slice::add_max_relu);
}

macro_rules! widths {
    ($($test:ident: $unsigned:ty, $signed:ty;)*) => {$(
        #[test]
        fn $test() {
            plain::<$unsigned>();
            plain::<$signed>();
            relu::<$signed>();
        }
    )*};
}

widths! {
    sequences_for_8_bits_equal_the_library: u8, i8;
    sequences_for_16_bits_equal_the_library: u16, i16;
    sequences_for_32_bits_equal_the_library: u32, i32;
    sequences_for_64_bits_equal_the_library: u64, i64;
}

#[test]
fn each_chip_gets_the_instructions_that_it_has() {
    let chips = [
        ("sm_89 sm_110", "i32", "IADD3 IMNMX"),
        ("sm_90 sm_90a sm_100 sm_103", "i32", "VIADDMNMX"),
        ("sm_90 sm_100 sm_103", "i16 --relu", "VIADDMNMX.S16x2.RELU"),
        ("sm_107 sm_120", "u16", "VIADD.16x2 VIMNMX.U16x2"),
        ("sm_107 sm_120", "i32 --relu", "IADD VIMNMX.S32.RELU"),
    ];
    for (targets, element, expected) in chips {
        for target in targets.split(' ') {
            let printed = Folder::new().run(&format!("lower add_max --type {element} --target {target}")).success();
            let opcodes = printed.lines().filter_map(|line| line.split(' ').next()).filter(|word| *word != "//");
            assert_eq!(opcodes.collect::<Vec<_>>().join(" "), expected, "{target}");
        }
    }
}

#[test]
fn lower_refuses_what_the_library_lacks() {
    let folder = Folder::new();
    folder.run("lower add_max --type u16 --relu").failure(&["--relu needs a signed type", "u16"]);
    folder.run("lower add_max --target sm_91").failure(&["unknown target `sm_91`", "sm_90", "pisa"]);
    let float = folder.run("lower add_max --type f32");
    assert!(float.status != Some(0) && float.stderr.contains("i16"), "{float:#?}");
}

/// Compares an instruction that writes `R0` with `f` of `R0`, `R1` and `R2`.
fn check_pairs<P: FloatPair>(target: &str, code: &str, f: impl Fn(P, P, P) -> P) {
    let mut rng = Rng::with_seed(2);
    let [a, b, c, mut actual] = [(); 4].map(|()| edgy::<P>(&mut rng, 8 * COUNT));
    let inputs = [("R0", cast_slice(&a)), ("R1", cast_slice(&b)), ("R2", cast_slice(&c))];
    let snippet = Snippet::new(target, code).unwrap_or_else(|error| panic!("{error}"));
    snippet.evaluate(&inputs, &mut [("R0", cast_slice_mut(&mut actual))]).unwrap();
    for i in 0..actual.len() {
        let [a, b, c, actual, expected]: [u32; 5] = bytemuck::cast([a[i], b[i], c[i], actual[i], f(a[i], b[i], c[i])]);
        assert_eq!(actual, expected, "{code} of {a:#x}, {b:#x} and {c:#x}");
    }
}

#[test]
fn half_functions_equal_their_instructions() {
    use Modifiers as M;
    for (name, m) in [("", M::NONE), (".FTZ", M::FTZ), (".SAT", M::SAT), (".FTZ.SAT", M::FTZ | M::SAT)] {
        check_pairs::<Half2>("sm_90", &format!("HADD2{name} R0, R0, R1 ;"), |a, b, _| hadd2(a, b, m));
        check_pairs::<Half2>("sm_90", &format!("HMUL2{name} R0, R0, R1 ;"), |a, b, _| hmul2(a, b, m));
    }
    for (name, m) in [("", M::NONE), (".FMZ", M::FMZ), (".RELU", M::RELU), (".FMZ.SAT", M::FMZ | M::SAT)] {
        check_pairs::<Half2>("sm_90", &format!("HFMA2{name} R0, R0, R1, R2 ;"), |a, b, c| hfma2(a, b, c, m));
    }
    check_pairs::<Bfloat2>("sm_90", "HFMA2.BF16_V2.RELU R0, R0, R1, R2 ;", |a, b, c| hfma2(a, b, c, M::RELU));
    check_pairs::<Half2>("sm_90", "HFMA2 R0, -|R0|.H1_H1, R1.H0_NH1, R2.H0_H0 ;", |a, b, c| {
        hfma2(-a.abs().swizzle(Swizzle::H1H1), b.swizzle(Swizzle::H0NegH1), c.swizzle(Swizzle::H0H0), M::NONE)
    });
    check_pairs::<Half2>("sm_53", "HADD2.MRG_H1 R0, R1.F32, R2 ;", |d, a, b| {
        d.merge_high(hadd2(Half2::splat_toward_zero(f32::from_bits(a.to_bits())), b, M::NONE))
    });
}
