//! Undefined behaviour is reported with its line and its work-item.

use crate::harness::{assert_computes, kernel, run};

/// The fault is in the second line of `body`.
#[track_caller]
fn assert_faults(body: &str, message: &str, item: u32) {
    let items = ".const @C = { .32b 1 }; .global @G[8]; .function void @f(.reg .32b %x) {}";
    let fault = run(&[&format!("{items} {}", kernel(body))]).unwrap_err();
    assert!(fault.message.contains(message), "{fault}");
    assert_eq!((fault.instruction.place.unwrap().line, fault.local_id[0]), (2, item));
}

#[test]
fn division_by_zero() {
    assert_faults("isub.32b %t, %i, 37;\n sdiv.rem.32b %r, 1, %t;", "division by zero", 37);
    assert_faults("zext.64b.32b %d, %i; shl.64b %d, %d, 32;\n udiv.64b %d, 1, %d;", "division by zero", 0);
    let guarded = "ucmp.eq.32b %p, %i, 0; goto.cond %p, skip; udiv.32b %r, 100, %i;\nskip:\n";
    assert_computes("", guarded, |i| 100_u32.checked_div(i).unwrap_or(0));
}

#[test]
fn bad_accesses() {
    assert_faults("umul.full.32b %d, %i, 4;\n ld.global.32b %r, [@G + %d];", "bounds", 2);
    assert_faults("umul.full.32b %d, %i, 2; and.64b %d, %d, 2;\n ld.global.32b %r, [@G + %d];", "align", 1);
    assert_faults("addrof.64b %d, @C;\n st.global.32b [%d], %i;", "@C", 0);
    assert_faults("shl.32b %t, %i, 2;\n ld.param.32b %r, [%out + %t];", "bounds", 2);
    assert_faults(".private @P[4]; addrcast.generic.private %d, @P;\n iatom.generic.inc.32b %r, [%d];", "private", 0);
}

#[test]
fn an_overrun_into_a_neighbouring_variable() {
    let variables = ".shared @A[16]; .shared @B[256]; st.shared.32b [@B], %i;";
    assert_faults(&format!("{variables} shl.32b %t, %i, 2;\n st.shared.32b [@A + %t], %i;"), "bounds", 4);
    assert_faults(&format!("{variables} st.shared.32b [@A], %i;\n ld.shared.32b %r, [@B - 4];"), "bounds", 0);
}

#[test]
fn different_barriers() {
    let body = "ucmp.lt.32b %p, %i, 32; goto.cond %p, low; barrier.workgroup; return;\nlow:\nbarrier.workgroup;";
    assert!(run(&[&kernel(body)]).unwrap_err().message.contains("barrier"));
    assert_computes("", "ucmp.ge.32b %p, %i, 5; return.cond %p; barrier.workgroup; mov.32b %r, 1;", |i| {
        u32::from(i < 5)
    });
}

#[test]
fn bad_calls() {
    assert_faults(
        "addrof.64b %d, @f; ucmp.eq.32b %p, %i, 3; sel.64b %d, 8, %d, %p;\n call void, %d(%i);",
        "not a function",
        3,
    );
    assert_faults("addrof.64b %d, @f;\n call %r, %d(%i);", "not a function", 0);
}

#[test]
fn bad_masks_and_indexes() {
    assert_faults("\n ired.sum.32b %r, %i, %i;", "not the same", 1);
    assert_faults("\n redfirstidx.32b %r, 0x100;", "no active", 32);
    assert_faults(".reg .v3.32b %v;\n extract.dynamic.v3.32b %r, %v, %i;", "bounds", 3);
}
