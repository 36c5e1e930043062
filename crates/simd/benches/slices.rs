//! Measures `add_max` against a plain loop built for this very processor, and `hfma2` against `rustc_apfloat`.

#![allow(unsafe_code)]

use std::hint::black_box;
use std::path::Path;
use std::process::Command;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use lanesmith_simd::{Half2, Integer, Modifiers, hfma2, pack, slice, unpack};
use libloading::{Library, Symbol, library_filename};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::Half;

/// Builds the plain loops apart, so that the library itself is measured in a stock build.
fn native_loops() -> Library {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join(library_filename("plain"));
    let status = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--edition=2024", "--crate-type=cdylib", "-Copt-level=3", "-Ctarget-cpu=native", "-o"])
        .arg(&library)
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/native/plain.rs"))
        .status()
        .expect("rustc should run");
    assert!(status.success());
    // SAFETY: the library was just built from `plain.rs`, which runs nothing as it loads.
    unsafe { Library::new(library) }.expect("the plain loops should load")
}

fn random<T>(count: usize, value: impl Fn(&mut fastrand::Rng) -> T) -> [Vec<T>; 4] {
    let mut rng = fastrand::Rng::with_seed(1);
    [(); 4].map(|()| (0..count).map(|_| value(&mut rng)).collect())
}

fn add_max_of<T: Integer>(criterion: &mut Criterion, native: &Library, value: fn(&mut fastrand::Rng) -> T) {
    type Plain<T> = fn(&[T], &[T], &[T], &mut [T]);
    let name = format!("add_max_{}", std::any::type_name::<T>());
    // SAFETY: `plain.rs` defines the name with this signature, and the same compiler built it.
    let plain: Symbol<Plain<T>> = unsafe { native.get(name.as_bytes()) }.expect("the loop should exist");
    let mut group = criterion.benchmark_group(name);
    // The four slices fit in a first-level cache, and then in a second-level one.
    for count in [4 << 10, 64 << 10].map(|bytes| bytes / size_of::<T>()) {
        let [a, b, c, mut out] = random(count, value);
        group.throughput(Throughput::Elements(count as u64));
        group.bench_function(BenchmarkId::new("library", count), |bencher| {
            bencher.iter(|| slice::add_max(black_box(&a), &b, &c, black_box(&mut out)));
        });
        group.bench_function(BenchmarkId::new("native_loop", count), |bencher| {
            bencher.iter(|| plain(black_box(&a), &b, &c, black_box(&mut out)));
        });
    }
}

fn add_max(criterion: &mut Criterion) {
    let native = native_loops();
    add_max_of(criterion, &native, |rng| rng.i16(..));
    add_max_of(criterion, &native, |rng| rng.i32(..));
}

fn apfloat_hfma2(a: Half2, b: Half2, c: Half2) -> Half2 {
    let [a, b, c] = [a, b, c].map(|pair| unpack::<[u16; 2]>(pair.to_bits()).map(|bits| Half::from_bits(bits.into())));
    Half2::from_bits(pack([0, 1].map(|i| a[i].mul_add(b[i], c[i]).value.to_bits() as u16)))
}

fn half_multiply_add(criterion: &mut Criterion) {
    fn each(inputs: [&[Half2]; 3], out: &mut [Half2], f: impl Fn(Half2, Half2, Half2) -> Half2) {
        let [a, b, c] = black_box(inputs);
        for (((out, &a), &b), &c) in black_box(out).iter_mut().zip(a).zip(b).zip(c) {
            *out = f(a, b, c);
        }
    }
    let [a, b, c, mut out] = random(1024, |rng| Half2::from_bits(rng.u32(..)));
    let mut group = criterion.benchmark_group("hfma2");
    group.throughput(Throughput::Elements(out.len() as u64));
    group.bench_function("slice", |bencher| {
        bencher.iter(|| slice::hfma2(black_box(&a), &b, &c, black_box(&mut out), black_box(Modifiers::NONE)));
    });
    group.bench_function("loop_of_pairs", |bencher| {
        bencher.iter(|| each([&a, &b, &c], &mut out, |a, b, c| hfma2(a, b, c, Modifiers::NONE)));
    });
    group.bench_function("apfloat", |bencher| bencher.iter(|| each([&a, &b, &c], &mut out, apfloat_hfma2)));
}

criterion_group!(benches, add_max, half_multiply_add);
criterion_main!(benches);
