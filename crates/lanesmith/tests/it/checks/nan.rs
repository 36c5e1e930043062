use lanesmith::Check;

use super::{Case, gcn, pisa, sass};

/// Each finding's message and operands, and whether it reached an output.
#[track_caller]
fn found(case: Case) -> Vec<String> {
    let findings = case.findings(Check::Nan, 1, 1);
    let operands = |finding: &lanesmith::Finding| finding.sides().next().unwrap().values().next().unwrap().1.to_owned();
    let fate = |reached| if reached { ", stored" } else { ", lost" };
    findings
        .iter()
        .map(|it| format!("{}: {}{}", it.message(), operands(it), it.reached_output().map_or("", fate)))
        .collect()
}

#[test]
fn only_the_first_maker_is_named() {
    let body =
        "MOV R8, 0x7f000000 | FMUL R9, R8, 4  !infinity | FADD R9, R9, -R9 | FMUL R9, R9, R8 | STG.E [R6.64], R9";
    assert_eq!(found(sass(body)), ["f32 overflow to infinity: f32(1.7014118e38), f32(4.0), stored"]);
}

#[test]
fn every_format_and_half() {
    let halves =
        "v_mov_b32 v2, 0x5c000400 | v_pk_mul_f16 v2, v2, v2  !infinity underflow | global_store_short v1, v2, s[4:5]";
    let expected = [
        "f16 overflow to infinity in the high half: f16(256.0), f16(256.0), lost",
        "f16 underflow to zero in the low half: f16(6.104e-5), f16(6.104e-5)",
    ];
    assert_eq!(found(gcn(halves)), expected);
    let brain = found(sass("MOV R8, 0x3f807f00 | HMUL2.BF16_V2 R8, R8, R8  !infinity"));
    assert!(brain[0].starts_with("bf16 overflow to infinity in the low half"), "{brain:?}");
    let double = "v_sqrt_f64 v[2:3], -1.0  !nan | global_store_dwordx2 v1, v[2:3], s[4:5]";
    assert_eq!(found(gcn(double)), ["f64 NaN from finite operands: f64(-1.0), stored"]);
    assert_eq!(
        found(sass("MOV R8, 0x10000 | I2F.F16 R8, R8  !infinity")),
        ["f16 overflow to infinity: i32(65536), lost"]
    );
    assert_eq!(
        found(pisa("mov.32b %a, 0 | frcp.f %a, %a  !infinity")),
        ["f32 infinity from a zero operand: f32(0.0), lost"]
    );
}

#[test]
fn a_value_is_followed_until_it_is_finite_again() {
    let make = "MOV R8, 0x43480000 | MUFU.EX2 R8, R8  !infinity";
    let fate = |rest: &str| found(sass(&format!("{make} | {rest} | STG.E [R6.64], R8")))[0].ends_with("stored");
    assert!(fate("STS [RZ], R8 | MOV R8, RZ | LDS R9, [RZ] | SHFL.IDX PT, R9, R9, RZ, 0x1f | F2F.F16.F32 R8, R9"));
    assert!(!fate("FADD R8, R8, 1 | MUFU.RCP R8, R8"));
    assert!(!fate("FMNMX R8, R8, 1, PT"));
    assert!(!fate("FSETP.LT.AND P0, PT, R8, 1, PT | FSEL R8, R8, 2, P0"));
    let two = found(sass(&format!("{make} | MUFU.RCP R9, RZ  !infinity | FADD R8, R8, R9 | STG.E [R6.64], R8")));
    assert!(two.iter().all(|finding| finding.ends_with("stored")), "{two:?}");
}

#[test]
fn underflow_is_not_an_exact_zero() {
    found(sass("MOV R8, 0x3fc00000 | FADD R9, R8, -R8 | FMUL R9, R9, R8 | FFMA R9, R8, R8, -2.25 | MUFU.LG2 R9, 1"));
    let tiny = "MOV R8, 0x00c00000";
    assert!(
        found(sass(&format!("{tiny} | FMUL R9, R8, 0.5  !underflow | FADD R9, R9, RZ")))[0].contains("to a subnormal")
    );
    assert!(found(sass(&format!("{tiny} | FMUL.FTZ R9, R8, 0.5  !underflow")))[0].contains("to zero"));
    assert!(found(sass(&format!("{tiny} | FFMA R9, R8, R8, RZ  !underflow")))[0].contains("to zero"));
}

#[test]
fn what_an_instruction_only_considers_does_not_count() {
    found(gcn(
        "v_mov_b32 v2, 0x7e000000 | v_div_scale_f32 v3, vcc, v2, 2.0, v2 | v_mov_b32 v4, 0 | v_div_scale_f32 v3, vcc, v4, v4, v2",
    ));
    found(gcn("v_mov_b32 v2, 0x7f000000 | v_mul_f32 v3, v2, v2 clamp | v_mul_f32 v3, v2, -v2 clamp"));
}

#[test]
fn a_given_infinity_is_only_a_warning() {
    let findings = sass("MOV R8, 0x7f800000 | FADD R9, R8, 1 | FADD R9, R9, -R8  !nan").findings(Check::Nan, 1, 1);
    assert!(!findings[0].is_error());
}

#[test]
fn an_atomic_sum_can_overflow() {
    let case = sass("MOV R8, 0x7e800000 | REDG.E.ADD.F32.FTZ.RN.STRONG.GPU [R4.64], R8  !infinity");
    let findings = case.findings(Check::Nan, 1, 32);
    let lane = findings[0].sides().next().unwrap().lane();
    assert_eq!((findings[0].count(), lane, findings[0].reached_output()), (1, 3, Some(true)));
}
