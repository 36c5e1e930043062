//! The checks, on small kernels for each instruction set.
//!
//! A kernel's lines are statements with `|` between them. One that ends in `!KIND` must be a side of a finding of that
//! kind, and no other may be.

mod command;
mod nan;
mod race;
mod uninit;
mod wait;

use std::collections::BTreeSet;

use lanesmith::{Arg, Check, Finding, Launch, Module};

/// A kernel with one parameter, an array of 1024 words that hold their own index.
struct Case {
    source: String,
    expected: BTreeSet<(String, u32)>,
}

impl Case {
    fn new(head: &str, body: &str, ending: &str, tail: &str) -> Self {
        let (mut source, mut expected) = (format!("{head}\n"), BTreeSet::new());
        for line in body.split(['|', '\n']).map(str::trim).filter(|line| !line.is_empty()) {
            let (statement, kinds) = line.rsplit_once("  !").unwrap_or((line, ""));
            source += &format!("{statement}{}\n", if statement.ends_with(':') { "" } else { ending });
            expected.extend(kinds.split_whitespace().map(|kind| (kind.to_owned(), source.lines().count() as u32)));
        }
        Self { source: source + tail, expected }
    }

    #[track_caller]
    fn findings(&self, check: Check, groups: u32, items: u32) -> Vec<Finding> {
        let kernel = Module::from_bytes(&*self.source).unwrap_or_else(|error| panic!("{error}")).only_kernel().unwrap();
        let mut words: Vec<u32> = (0..1024).collect();
        let launch = Launch::new([groups, 1, 1], [items, 1, 1]).check(check).allow_findings(true);
        let findings = match kernel.launch(&launch, [Arg::array_mut(&mut words)]) {
            Ok(report) => report.findings().to_vec(),
            Err(error) if error.findings().is_empty() => panic!("{error}"),
            Err(error) => error.findings().to_vec(),
        };
        let places = |finding: &Finding| {
            finding.sides().map(|side| (finding.kind().to_string(), side.line().unwrap())).collect::<Vec<_>>()
        };
        let text: Vec<_> = findings.iter().map(Finding::to_string).collect();
        let found: BTreeSet<_> = findings.iter().flat_map(places).collect();
        assert_eq!(found, self.expected, "\n{}\n{}", self.source, text.join("\n"));
        findings
    }
}

/// `%item` and `%group` are ids, `%at` is four times `%item`, `%data` is the array and `%mine` the item's word of it.
fn pisa(body: &str) -> Case {
    let head = ".version 0.1; .target 100;
        .kernel @test(.param[8] .addrspace(global) %array) {
        .shared .align 16 @tile[1024]; .private .align 16 @stack[64];
        .reg .64b %data, %mine, %wide; .reg .32b %item, %group, %at, %a, %b, %c; .reg .16b %h; .reg .8b %byte; .pred %p;
        ld.param.64b %data, [%array]; mov.32b %item, %localid.x; mov.32b %group, %groupid.x; shl.32b %at, %item, 2;
        zext.64b.32b %mine, %at; iadd.64b %mine, %mine, %data;";
    Case::new(head, body, ";", "return; }")
}

/// `R0` and `R1` are the item and the group, `R2` is four times `R0`, `R4` the array and `R6` the item's word of it.
fn sass(body: &str) -> Case {
    let head = ".target sm_90\n.kernel test\n.param ptr data\n.shared 1024
        S2R R0, SR_TID.X ;\nS2R R1, SR_CTAID.X ;\nSHF.L.U32 R2, R0, 0x2, RZ ;
        LDC.64 R4, c[0x0][0x210] ;\nIMAD.WIDE R6, R0, 0x4, R4 ;";
    Case::new(head, body, " ;", "EXIT ;\n")
}

/// `v0` and `s2` are the item and the group, `v1` is four times `v0`, and `s[4:5]` is the array.
fn gcn(body: &str) -> Case {
    let head = r#".rocm
        .gpu gfx906
        .kernel test
        .config
        .dims x
        .use_kernarg_segment_ptr
        .localsize 1024
        .arg data, "uint*", 8, 8, globalbuf, u32, global, default
        .text
        test: .skip 256
        s_load_dwordx2 s[4:5], s[0:1], 0; v_lshlrev_b32 v1, 2, v0; s_waitcnt lgkmcnt(0)"#;
    Case::new(head, body, "", "s_endpgm\n")
}
