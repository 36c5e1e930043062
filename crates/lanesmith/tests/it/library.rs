//! The Rust interface.

use std::ops::ControlFlow;

use lanesmith::{Arg, Error, ErrorKind, FaultKind, Kernel, Launch, Module, Snippet};

use crate::harness::KERNELS;

fn kernel(name: &str) -> Kernel {
    Module::from_bytes(KERNELS).unwrap().kernel(name).unwrap()
}

#[test]
fn everything_can_cross_threads() {
    fn shareable<T: Send + Sync + 'static>(_: T) {}
    shareable::<(Kernel, Launch, Snippet, Error)>((
        kernel("add"),
        Launch::new([1; 3], [1; 3]),
        Snippet::new("pisa", "").unwrap(),
        Module::from_bytes("?").unwrap_err(),
    ));
}

#[test]
fn a_shared_slice_is_never_written() {
    let (from, to) = ([1u32; 4], [0u32; 4]);
    let args = [Arg::array(&from), Arg::array(&to), Arg::value(1u32)];
    let error = kernel("add").launch(&Launch::new([1; 3], [4, 1, 1]), args).unwrap_err();
    let fault = error.fault().unwrap();
    assert_eq!((fault.kind(), fault.line(), to), (FaultKind::ReadOnly, Some(16), [0; 4]));
}

#[test]
fn a_watcher_stops_a_kernel() {
    let launch = Launch::new([3, 1, 1], [1; 3]);
    let mut seen = None;
    let outcome = kernel("endless").launch_watched(&launch, [Arg::null()], |progress| {
        seen = Some((progress.finished_groups, progress.total_groups));
        ControlFlow::Break(())
    });
    assert_eq!(outcome.unwrap_err().fault().unwrap().kind(), FaultKind::Interrupted);
    assert_eq!(seen, Some((0, 3)));
}

#[test]
fn errors_have_kinds_and_places() {
    assert_eq!(Module::open("absent").unwrap_err().kind(), ErrorKind::Io(std::io::ErrorKind::NotFound));
    assert_eq!(kernel("add").launch(&Launch::new([1; 3], [1; 3]), []).unwrap_err().kind(), ErrorKind::Launch);
    let error = Module::from_bytes(KERNELS.replace("iadd", "iadx")).unwrap_err();
    assert_eq!((error.kind(), error.messages()[0].line()), (ErrorKind::Input, Some(14)));
}

#[test]
fn a_snippet_runs_over_arrays_of_any_length() {
    let code = ".reg .16b %a, %b; .pred %less; ucmp.lt.16b %less, %a, %b; iadd.16b %a, %a, %b;";
    let snippet = Snippet::new("pisa", code).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for count in [0, 1, 31, 32, 100] {
        let a: Vec<u16> = (0..count).map(|_| random.u16(..)).collect();
        let (mut sums, mut less) = (vec![0u16; count], vec![9; count]);
        let inputs = [("%a", bytemuck::cast_slice(&a)), ("%b", &0x8001u16.to_le_bytes()[..])];
        snippet.evaluate(&inputs, &mut [("%a", bytemuck::cast_slice_mut(&mut sums)), ("%less", &mut less)]).unwrap();
        assert!(a.iter().map(|a| a.wrapping_add(0x8001)).eq(sums));
        assert!(a.iter().map(|&a| u8::from(a < 0x8001)).eq(less));
    }
    assert!(snippet.evaluate(&[("%a", &[0; 6])], &mut [("%b", &mut [0; 4])]).is_err());
}
