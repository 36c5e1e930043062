//! Whole files. The listings in `tests/listings` were written for these tests, in the layouts of NVIDIA's tools.

use lanesmith_diag::Source;
use lanesmith_engine::{Buffer, Options};
use lanesmith_ir::{Arg, Launch, Module};
use lanesmith_sass::SassModule;

/// As `cuobjdump -sass` lists a fat binary.
pub const CODE: &str = include_str!("../listings/code.sass");
/// As `nvdisasm -g` lists a cubin.
pub const WHOLE: &str = include_str!("../listings/whole.sass");

fn load(text: &str, target: Option<&str>) -> Result<SassModule, String> {
    lanesmith_sass::load(Source::new("k.sass", text), target).map_err(|errors| errors[0].to_string())
}

pub fn launch(bytes: u64) -> Launch {
    Launch { grid: [1; 3], block: [1; 3], dynamic_shared_bytes: 0, stack_bytes: 0, args: vec![Arg::Buffer(bytes)] }
}

/// Runs a kernel on a buffer of `N` bytes.
fn run<const N: usize>(module: &SassModule, name: &str) -> Result<[u8; N], String> {
    let (kernel, launch) = (module.kernels().iter().position(|kernel| kernel.name == name).unwrap(), launch(N as u64));
    let (prepared, mut bytes) = (module.prepare(kernel, &launch).map_err(|error| error.to_string())?, [0; N]);
    let outcome = lanesmith_engine::run(&prepared, &launch, &[Buffer::writable(&mut bytes)], &Options::default());
    outcome.map(|()| bytes).map_err(|fault| format!("{} at {}", fault.message, fault.instruction.text))
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, String>, words: &str) {
    let message = result.unwrap_err();
    assert!(message.contains(words), "{message}");
}

#[test]
fn a_target_picks_among_the_architectures_of_a_listing() {
    assert_fails(load(CODE, None), "several targets: sm_80, sm_120");
    assert_fails(load(CODE, Some("sm_90")), "no code for sm_90, only for sm_80, sm_120");
    assert_eq!(run(&load(CODE, Some("sm_80")).unwrap(), "store"), Ok([80, 0, 0, 0]));
    assert_eq!(run(&load(CODE, Some("sm_120a")).unwrap(), "store"), Ok([120, 0, 0, 0]));
}

#[test]
fn a_listing_of_code_alone_cannot_supply_constants() {
    assert_fails(run::<4>(&load(CODE, Some("sm_80")).unwrap(), "needs_data"), "run the cubin");
}

#[test]
fn a_whole_listing_supplies_constants_variables_and_resources() {
    let module = load(WHOLE, None).unwrap();
    assert_eq!(run(&module, "sum"), Ok([0x20, 3, 0, 0]));
    let sum = &module.kernels()[0];
    assert_eq!(sum.params.iter().flatten().map(|param| param.bytes).collect::<Vec<_>>(), [8]);
    assert_eq!(sum.resources, [("instructions", 9), ("vector_registers", 10), ("shared_bytes", 16)]);
}

#[test]
fn without_attributes_the_parameters_are_unknown() {
    let text =
        format!(".target sm_90\n.elftype @\"ET_EXEC\"\n{}", &WHOLE[WHOLE.find(".section\t.nv.constant3").unwrap()..]);
    assert_eq!(load(&text, None).unwrap().kernels()[0].params, None);
}

#[test]
fn a_symbol_that_is_not_defined_stops_only_the_kernels_that_use_it() {
    assert_fails(run::<4>(&load(WHOLE, None).unwrap(), "linked"), "`elsewhere` is not defined");
}

#[test]
fn a_fault_names_the_source_line_or_the_call() {
    let module = load(WHOLE, None).unwrap();
    assert_fails(run::<2>(&module, "sum"), "STG.E desc[UR4][R2.64], R0 // \"sum.cu\", line 8");
    assert_fails(run::<4>(&module, "prints"), "`printf`, which is not implemented at CALL.ABS.NOINC R2");
}

#[test]
fn source_names_its_parameters() {
    let text = ".kernel k\n.param ptr out\nLDC.64 R2, c[0x0][out]\nMOV R0, 0x7\nSTG.E.U8 [R2.64], R0\nEXIT";
    for target in ["sm_75", "sm_90", "sm_120"] {
        assert_eq!(run(&load(text, Some(target)).unwrap(), "k"), Ok([7]));
    }
    assert_fails(load(text, None), "k.sass:1:1: error: the target is not given");
    assert_fails(run::<1>(&load(".kernel k\nNOP", Some("sm_90")).unwrap(), "k"), "`k` ends without `EXIT`");
}
