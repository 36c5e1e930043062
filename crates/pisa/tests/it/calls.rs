//! Direct, indirect and recursive calls.

use crate::harness::{assert_computes, kernel, launch, link, one_group};

/// Instructions that make a function too long to be copied into its callers.
fn padding() -> String {
    "mov.32b %x, %x;".repeat(300)
}

const TRIANGLE: &str = ".function .32b @triangle(.reg .32b %n) { .reg .32b %m; .pred %p;
    ucmp.eq.32b %p, %n, 0; return.cond %p, 0;
    isub.32b %m, %n, 1; call %m, @triangle(%m); iadd.32b %m, %m, %n; return %m; }";

#[test]
fn arguments_go_by_value_whether_or_not_the_callee_is_copied() {
    for padding in [String::new(), padding()] {
        let double = format!(".function .32b @double(.reg .32b %x) {{ {padding} iadd.32b %x, %x, %x; return %x; }}");
        let body = "call %r, @double(%i); ucmp.lt.32b %p, %i, 7; call.cond !%p, %r, @double(%r); iadd.32b %r, %r, %i;";
        assert_computes(&double, body, |i| if i < 7 { 3 * i } else { 5 * i });
    }
}

#[test]
fn vectors_and_narrow_values_pass_both_ways() {
    let swap = ".function .v3.16b @swap(.reg .8b %b, .reg .v3.16b %v) { mov.16b %v.z, %v.x; zext.16b.8b %v.x, %b; return %v; }";
    let body =
        ".reg .v3.16b %v; .reg .v4.8b %b; mov.32b %b.xyzw, %i; mov.8b %b.y, 9; mov.16b %v.x, 300; mov.16b %v.y, 1;
        call %v, @swap(%b.x, %v); umul.full.16b %r, %v.x, %v.z;";
    assert_computes(swap, body, |i| i * 300);
}

#[test]
fn a_function_may_open_with_a_loop() {
    let odd_part = ".function .32b @odd_part(.reg .32b %x) { .reg .32b %bit; .pred %p;
        again:
        and.32b %bit, %x, 1; ucmp.ne.32b %p, %bit, 0; return.cond %p, %x;
        shr.32b %x, %x, 1; ucmp.gt.32b %p, %x, 8; goto.cond %p, again; goto again; }";
    assert_computes(odd_part, "iadd.32b %t, %i, 1; call %r, @odd_part(%t);", |i| (i + 1) >> (i + 1).trailing_zeros());
}

#[test]
fn each_activation_has_its_own_registers() {
    assert_computes(TRIANGLE, "call %r, @triangle(%i);", |i| i * (i + 1) / 2);
}

#[test]
fn predicates_and_elements_survive_mutual_recursion() {
    let functions = ".function .32b @ping(.reg .32b %n) { .reg .v2.16b %v; .reg .32b %r; .pred %last, %small;
        ucmp.eq.32b %last, %n, 0; ucmp.lt.32b %small, %n, 3; trunc.16b.32b %v.x, %n; mov.32b %r, 0;
        call.cond !%last, %r, @pong(%n);
        mov.16b %v.y, 1; mov.32b %n, %v.xy; sel.32b %n, 1, %n, %small; iadd.32b %r, %r, %n; return %r; }
        .function .32b @pong(.reg .32b %n) { isub.32b %n, %n, 1; call %n, @ping(%n); return %n; }";
    assert_computes(functions, "call %r, @ping(%i);", |i| (0..=i).map(|n| if n < 3 { 1 } else { 0x10000 + n }).sum());
}

#[test]
fn each_activation_has_its_own_private_variables() {
    // Each level adds its own cell to its caller's, through a pointer, and calls a second recursive function meanwhile.
    let climb = ".function void @climb(.reg .32b %n, .reg .32b %above) { .private .align 16 @cell[4];
        .reg .32b %mine, %x, %y; .pred %p;
        call %x, @triangle(%n); st.private.32b [@cell], %x; addrof.32b %mine, @cell;
        ucmp.ne.32b %p, %n, 0; isub.32b %n, %n, 1; call.cond %p, void, @climb(%n, %mine);
        ld.private.32b %x, [@cell]; ld.private.32b %y, [%above]; iadd.32b %x, %x, %y; st.private.32b [%above], %x; }";
    let body = ".private @total[4]; st.private.32b [@total], %r; addrof.32b %t, @total; and.32b %i, %i, 7;
        call void, @climb(%i, %t); ld.private.32b %r, [@total];";
    assert_computes(&format!("{climb} {TRIANGLE}"), body, |i| (0..=i % 8).map(|n| n * (n + 1) / 2).sum());
}

#[test]
fn work_items_may_call_different_functions_and_then_rejoin() {
    let items = format!(
        "{TRIANGLE} .function .32b @square(.reg .32b %x) {{ umul.32b %x, %x, %x; return %x; }}
        .const .align 8 @table = {{ .64b @triangle, .64b @square }};"
    );
    let body = "and.32b %t, %i, 1; umul.full.32b %d, %t, 8; ld.const.64b %d, [@table + %d]; call %r, %d(%i);
        cbit.32b %t, %activemask; iadd.32b %r, %r, %t;";
    assert_computes(&items, body, |i| [i * (i + 1) / 2, i * i][i as usize % 2] + if i < 32 { 32 } else { 8 });
}

#[test]
fn recursion_may_go_through_a_pointer() {
    let count = ".function .32b @count(.reg .64b %self, .reg .32b %n) { .reg .32b %r; .pred %p;
        ucmp.eq.32b %p, %n, 0; return.cond %p, 1; shr.32b %r, %n, 1; call %r, %self(%self, %r); iadd.32b %r, %r, %n; return %r; }";
    assert_computes(count, "addrof.64b %d, @count; call %r, %d(%d, %i);", |i| 1 + 2 * i - i.count_ones());
}

#[test]
fn the_stack_has_a_limit_that_can_be_raised() {
    let module = link(&[&format!("{TRIANGLE} {}", kernel("mov.32b %t, 2000; call %r, @triangle(%t);"))]).unwrap();
    let mut shape = one_group(1);
    let fault = launch(&module, &shape).unwrap_err();
    assert!(fault.message.contains("stack overflow") && fault.instruction.text == "call %m, @triangle(%m);", "{fault}");
    shape.stack_bytes = 2000 * 8;
    assert_eq!(launch(&module, &shape).unwrap(), [2000 * 2001 / 2]);
}

#[test]
fn long_chains_and_wide_trees_of_calls_cost_no_host_stack_and_no_blow_up() {
    let chain = |levels: u32, calls: &str| -> String {
        let level = |n| {
            format!(
                ".function .32b @f{n}(.reg .32b %x) {{ .pred %never; ucmp.eq.32b %never, %x, -1; \
            {} iadd.32b %x, %x, 1; return %x; }}",
                calls.replace("NEXT", &format!("@f{}", n + 1))
            )
        };
        (0..levels).map(level).chain([format!(".function .32b @f{levels}(.reg .32b %x) {{ return %x; }}")]).collect()
    };
    assert_computes(&chain(500, "call %x, NEXT(%x);"), "call %r, @f0(%i);", |i| i + 500);
    assert_computes(&chain(40, "call %x, NEXT(%x); call.cond %never, %x, NEXT(%x);"), "call %r, @f0(%i);", |i| i + 40);
}
