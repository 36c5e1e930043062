//! Register variables: particular rules, and random programs that must behave as they do with a register for each variable.

use std::fmt::Write;

use fastrand::Rng;
use lanesmith_asm::{Assembly, Settings, assemble};
use lanesmith_gcn::{Counters, Generation, Inst, Operand, Slot, Target, decode, sreg};
use lanesmith_macros::{Input, Options};

fn run(source: &str) -> Assembly {
    assemble(
        vec![Input::new("test.s", source)],
        Settings::default(),
        Options { transcript: true, ..Options::default() },
    )
}

fn messages(assembly: &Assembly) -> String {
    assembly.messages.diagnostics.iter().map(ToString::to_string).collect()
}

/// The assignment that the listing ends with, on one line.
fn assignment(gpu: &str, code: &str) -> String {
    let assembly = run(&format!(".rawcode; .gpu {gpu}\n{code}\ns_endpgm"));
    assert!(assembly.binary.is_some(), "{}", messages(&assembly));
    let listing = String::from_utf8(assembly.listing()).unwrap();
    listing.split_once("declarations:\n").unwrap().1.lines().map(str::trim).collect::<Vec<_>>().join(", ")
}

#[test]
fn tuples_are_aligned_and_named_registers_are_left_alone() {
    let code = ".regvar a:s, b:s:2, c:s:4, x:v
        s_mov_b32 a, s0; s_mov_b64 b, 0; s_load_dwordx4 c, b, 0; s_waitcnt lgkmcnt(0)
        v_mov_b32 x, a; s_cmp_eq_u32 c[3], b[1]; v_mov_b32 v0, x";
    assert_eq!(assignment("fiji", code), "a = s1, b = s[2:3], c = s[4:7], x = v1");
}

#[test]
fn a_load_keeps_its_registers_until_it_is_waited_for() {
    let code = |wait| {
        format!(
            ".regvar a:v, b:v, t:v; ds_read_b32 a, v0; ds_read_b32 b, v0; s_waitcnt {wait}; v_mov_b32 t, 0; ds_write_b32 v0, t"
        )
    };
    assert_eq!(assignment("fiji", &code("vmcnt(0)")), "a = v1, b = v2, t = v3");
    assert_eq!(assignment("fiji", &code("lgkmcnt(1)")), "a = v1, b = v2, t = v1");
    // Scalar loads may return in any order.
    let scalar = ".regvar a:s, b:s, t:s; s_load_dword a, s[0:1], 0; s_load_dword b, s[0:1], 4; s_waitcnt lgkmcnt(1); s_mov_b32 t, 0";
    assert_eq!(assignment("fiji", scalar), "a = s2, b = s3, t = s4");
}

#[test]
fn a_store_keeps_data_that_it_reads_late() {
    let code = ".regvar a:v, t:v; v_mov_b32 a, 1; buffer_store_dword a, off, s[0:3], 0; v_mov_b32 t, 0";
    assert_eq!(assignment("tahiti", code), "a = v0, t = v1");
    assert_eq!(assignment("fiji", code), "a = v0, t = v0");
}

#[test]
fn only_a_write_to_all_the_lanes_that_are_read_ends_a_value() {
    let code = |write| {
        format!(".regvar a:v, t:v; v_mov_b32 a, 1; v_mov_b32 t, 2; ds_write_b32 v0, t; {write}; ds_write_b32 v0, a")
    };
    for whole in ["v_mov_b32 a, 3", "s_and_saveexec_b64 s[0:1], vcc; v_mov_b32 a, 3"] {
        assert_eq!(assignment("fiji", &code(whole)), "a = v1, t = v1", "{whole}");
    }
    for partial in [
        "s_and_saveexec_b64 s[0:1], vcc; v_mov_b32 a, 3; s_mov_b64 exec, s[0:1]",
        "v_mov_b32 a, 3; s_mov_b64 exec, -1",
        "v_mov_b32 a, v0 dst_sel:byte0 dst_unused:preserve",
        "v_mov_b32 a, v0 row_shr:1",
        "v_writelane_b32 a, s0, 1",
    ] {
        assert_eq!(assignment("fiji", &code(partial)), "a = v1, t = v2", "{partial}");
    }
}

#[test]
fn temporaries_that_span_a_masked_region_in_a_divergent_loop_share_a_register() {
    let code = ".regvar saved:s:2
        again:
        .rept 300
        .scope; .regvar t:v
            v_mov_b32 t, 1; s_and_saveexec_b64 saved, vcc; v_mov_b32 t, 2; s_or_b64 exec, exec, saved; v_xor_b32 v0, t, v0
        .ends
        .endr
        v_cmpx_lt_u32 vcc, 9, v0; s_cbranch_execnz again";
    assert_eq!(assignment("fiji", code), format!("saved = s[0:1]{}", ", t = v1".repeat(300)));
}

#[test]
fn calls_are_followed_and_computed_jumps_stop_all_sharing() {
    let code = |call| {
        format!(
            ".regvar a:v, b:v, t:v; v_mov_b32 a, 1; {call}; v_mov_b32 b, a; s_endpgm; helper: v_mov_b32 t, 0; s_setpc_b64 s[0:1]"
        )
    };
    assert_eq!(assignment("gfx900", &code("s_call_b64 s[0:1], helper")), "a = v0, b = v0, t = v1");
    assert_eq!(assignment("gfx900", &code("s_swappc_b64 s[0:1], s[2:3]")), "a = v0, b = v1, t = v2");
}

#[test]
fn calls_through_the_program_counter_are_followed() {
    let code = |distance| {
        format!(
            ".regvar to:s:2, back:s:2, a:v, b:v, t:v
            s_getpc_b64 to; here: s_add_u32 to[0], to[0], {distance}; s_addc_u32 to[1], to[1], 0
            v_mov_b32 a, 1; s_swappc_b64 back, to; v_mov_b32 b, a; s_swappc_b64 back, to; v_mov_b32 a, b; s_endpgm
            helper: v_mov_b32 t, 0; s_setpc_b64 back"
        )
    };
    // The helper returns to either call, so all that is needed after one lives through both.
    assert_eq!(assignment("fiji", &code("helper - here")), "to = s[0:1], back = s[2:3], a = v0, b = v1, t = v2");
    let temporaries = ".rept 300; .scope; .regvar t:v; v_mov_b32 t, 1; v_xor_b32 v0, t, v0; .ends; .endr";
    let program = |distance| run(&format!(".rawcode; .gpu fiji; {temporaries}; {}", code(distance)));
    assert!(program("helper - here").binary.is_some());
    assert!(messages(&program("s9")).contains("the target of `s_swappc_b64`"));
}

#[test]
fn variables_are_scoped_like_symbols() {
    let code = ".regvar x:v; v_mov_b32 x, 0
        .scope inner; .regvar x:v, y:v; v_mov_b32 x, 1; v_mov_b32 y, ::x; .ends
        .using inner; v_add3_u32 x, x, inner::x, y";
    assert_eq!(assignment("gfx900", code), "x = v0, x = v1, y = v2");
    assert!(run(".rawcode; .scope; .regvar t:v; .ends; v_mov_b32 t, 0").binary.is_none());
}

#[test]
fn later_values_survive_the_patching_of_registers() {
    let code = |names| {
        run(&format!(".rawcode; .gpu gfx1010; {names}
        v_mov_b32 x, late; v_mov_b32 y, v0; ds_write_b32 x, y offset:late; image_load x, [y, v0, x], s[0:7] dim:3d; late = 300"))
    };
    assert_eq!(
        code(".regvar x:v, y:v").binary.map(|code| code[..20].to_vec()),
        code("x = %v1; y = %v2").binary.map(|code| code[..20].to_vec())
    );
}

#[test]
fn running_out_names_what_is_live() {
    let source = ".rawcode; .gpu fiji; .regvar big:v:255, a:v, dead:v
        v_mov_b32 dead, v0
        .for i = 0, i < 255, i + 1; v_mov_b32 big[i], 0; .endr
        v_mov_b32 a, 0
        .for i = 0, i < 255, i + 1; v_xor_b32 a, big[i], a; .endr";
    let message = messages(&run(source));
    assert!(message.starts_with("test.s:4:"), "{message}");
    assert!(
        message.contains("need 256 here, and 255 are left") && message.contains("live here: big[0:254], a\n"),
        "{message}"
    );
}

#[test]
fn mistakes_are_reported() {
    for (source, message) in [
        (".regvar a:v:0", "the size must be from 1 to 255"),
        (".regvar v3:v", "`v3` is the name of a register"),
        (".regvar a:v, a:s", "already"),
        (".regvar a:s:4; s_mov_b64 a[1:2], 0", "must start at a multiple of 2"),
        (".regvar a:v:2; v_mov_b32 a[2], 0", "it runs from 0 to 1"),
        (".regvar a:s, b:s; v_add_f32 v0, a, b", "only one scalar value"),
        (".regvar a:v; v_mov_b32 v0, a", "warning: `a` is read but never written"),
    ] {
        let found = messages(&run(&format!(".rawcode; {source}")));
        assert!(found.contains(message), "{source}: {found}");
    }
}

#[test]
fn a_kernel_counts_the_registers_of_its_variables() {
    let kernel = |config, names| {
        run(&format!(".rocm; .gpu fiji; .kernel k; .config; {config}; .text; k: .skip 256; {names}
        v_mov_b32 v0, 0; s_mov_b32 s0, 0; v_mov_b32 x[8], 0; v_mov_b32 x[0], 0; s_mov_b32 y[19], 0; s_mov_b32 y[0], 0; s_endpgm"))
    };
    let (variables, numbered) = (".regvar x:v:9, y:s:20", ".scope; .ends; x = %v[1:9]; y = %s[4:23]");
    assert_eq!(kernel("", variables).binary.unwrap(), kernel("", numbered).binary.unwrap());
    assert!(
        messages(&kernel(".vgprsnum 8", variables)).contains("states 8 vector registers, but its variables need 10")
    );
}

#[test]
fn every_format_counts_them_for_each_kernel() {
    let first = "v_mov_b32 x[0], 0; v_mov_b32 x[8], 0; s_mov_b32 y[0], 0; s_mov_b32 y[19], 0; s_endpgm";
    let second = "v_mov_b32 z, 0; s_endpgm";
    let apart = format!(".kernel a; .config; .text; {first}; .kernel b; .config; .text; {second}");
    let shared =
        format!(".kernel a; .config; .kernel b; .config; .text; a: .skip 256; {first}; b: .skip 256; {second}");
    for (format, kernels) in [
        (".amd", &apart),
        (".amdcl2; .driver_version 200406", &apart),
        (".amdcl2; .driver_version 200406; .hsalayout", &shared),
        (".gallium; .llvm_version 40000", &shared),
        (".amd3; .rodata; .skip 128", &shared),
    ] {
        let [variables, numbered] = [".regvar x:v:9, y:s:20, z:v", "x = %v[0:8]; y = %s[0:19]; z = %v0"]
            .map(|names| run(&format!(".gpu fiji; {format}; {names}; {kernels}")).binary.unwrap());
        assert!(variables == numbered, "{format}");
    }
}

const VARIABLES: usize = 10;
const DEEPEST: usize = 3;

/// Appends random structured code. Nesting level `depth` keeps its mask in `m<depth>_` and its count in `n<depth>_`.
fn write_block(code: &mut String, depth: usize, rng: &mut Rng) {
    for _ in 0..rng.usize(2..7) {
        let [a, b, c] = [(); 3].map(|()| format!("x{}", rng.usize(..VARIABLES)));
        let (mask, count, label, number) =
            (format!("m{depth}_"), format!("n{depth}_"), format!("l{}", rng.u64(..)), rng.u32(..64));
        let test = format!("v_cmp_gt_u32 vcc, {number}, v0");
        let parts = match rng.u8(..if depth < DEEPEST { 16 } else { 9 }) {
            0..3 => vec![format!("v_xor_b32 {a}, {}, v0", rng.u32(..))],
            3 => vec![format!("v_xor_b32 {a}, {b}, {c}")],
            4 => vec![format!("ds_read_b32 {a}, v0 offset:{number}")],
            5 => vec![format!("s_waitcnt lgkmcnt({})", number % 3)],
            6 => vec![format!("v_readlane_b32 {count}, {a}, {number}; v_mov_b32 {b}, {count}")],
            7 | 8 => vec![format!("ds_write_b32 v0, {a}")],
            9 => vec![
                format!("{test}; s_and_saveexec_b64 {mask}, vcc; s_cbranch_execz {label}"),
                format!("{label}: s_or_b64 exec, exec, {mask}"),
            ],
            10 => vec![
                format!("{test}; s_and_saveexec_b64 {mask}, vcc"),
                format!("s_andn2_b64 exec, {mask}, exec"),
                format!("s_mov_b64 exec, {mask}"),
            ],
            11 => vec![
                format!("s_mov_b64 {mask}, exec; s_mov_b64 exec, {}", [-1, 0x5555][rng.usize(..2)]),
                format!("s_mov_b64 exec, {mask}"),
            ],
            12 => vec![
                format!("{test}; s_and_b64 {mask}, vcc, exec; s_cbranch_execz {label}"),
                format!("v_cmpx_gt_u32 vcc, 50, v0; {label}:"),
            ],
            _ => {
                let (narrow, restore) = [
                    ("", ""),
                    ("s_lshr_b64 exec, exec, 3", "exec"),
                    ("v_cmpx_gt_u32 vcc, 40, v0", "exec"),
                    ("s_xor_b64 exec, exec, -1", "vcc"),
                ][rng.usize(..4)];
                let restore = if restore.is_empty() { String::new() } else { format!("s_mov_b64 {restore}, {mask}") };
                vec![
                    format!("s_mov_b64 {mask}, exec; s_mov_b32 {count}, 2; {label}:"),
                    format!("{narrow}; s_sub_u32 {count}, {count}, 1; s_cbranch_scc0 {label}; {restore}"),
                ]
            }
        };
        for (index, part) in parts.iter().enumerate() {
            if index > 0 {
                write_block(code, depth + 1, rng);
            }
            writeln!(code, "{part}").unwrap();
        }
    }
}

/// Runs the few instructions of the random programs. A value is `None` where the program does not define it.
struct Machine {
    scalars: [Option<u32>; 128],
    vectors: Vec<[Option<u32>; 64]>,
    scc: bool,
    /// Each load's register, lanes and value. They land as late as they may.
    loads: Vec<(usize, u64, u32)>,
    stored: Vec<Option<u32>>,
}

impl Machine {
    fn run(code: &[u8]) -> Vec<Option<u32>> {
        let vectors = vec![[None; 64]; 256];
        let mut machine = Self { scalars: [None; 128], vectors, scc: false, loads: Vec::new(), stored: Vec::new() };
        machine.vectors[0] = std::array::from_fn(|lane| Some(lane as u32));
        machine.set(Operand::scalar(sreg::EXEC, 2), u64::MAX >> 4);
        let mut at = 0;
        while at < code.len() {
            let (inst, len) = decode(&code[at..], Target::new(Generation::Gcn1_2, false)).unwrap();
            at = if machine.step(&inst) {
                at.wrapping_add_signed(inst.branch_distance().unwrap() as isize)
            } else {
                at + len
            };
        }
        machine.stored
    }

    fn wide(&self, inst: &Inst, slot: Slot) -> u64 {
        let pack = |regs: lanesmith_gcn::Regs| {
            self.scalars[regs.range()].iter().rfold(0, |all, word| all << 32 | u64::from(word.unwrap_or(0)))
        };
        inst.constant(slot).or(inst[slot].regs().map(pack)).unwrap_or(0)
    }

    fn set(&mut self, operand: Operand, value: u64) {
        for (word, shift) in self.scalars[operand.regs().unwrap().range()].iter_mut().zip([0, 32]) {
            *word = Some((value >> shift) as u32);
        }
    }

    fn lane(&self, inst: &Inst, slot: Slot, lane: usize) -> Option<u32> {
        match inst[slot] {
            Operand::Vector(regs) if self.is_loading(regs.first.into()) => None,
            Operand::Vector(regs) => self.vectors[usize::from(regs.first)][lane],
            Operand::Scalar(regs) => self.scalars[usize::from(regs.first)],
            _ => inst.constant(slot).map(|value| value as u32),
        }
    }

    fn is_loading(&self, register: usize) -> bool {
        self.loads.iter().any(|load| load.0 == register)
    }

    fn land(&mut self, count: usize) {
        for (register, lanes, value) in self.loads.drain(..count) {
            (0..64).filter(|lane| lanes >> lane & 1 != 0).for_each(|lane| self.vectors[register][lane] = Some(value));
        }
    }

    /// Returns whether a branch is taken.
    fn step(&mut self, inst: &Inst) -> bool {
        let exec_register = Operand::scalar(sreg::EXEC, 2);
        let exec = u64::from(self.scalars[126].unwrap()) | u64::from(self.scalars[127].unwrap()) << 32;
        let (dst, lanes) =
            (inst[Slot::Dst].regs().map_or(0, |regs| regs.first.into()), (0..64).filter(|lane| exec >> lane & 1 != 0));
        let [a, b] =
            [Slot::Src0, Slot::Src1].map(|slot| if inst[slot].is_vector() { 0 } else { self.wide(inst, slot) });
        match inst.row.name {
            "v_mov_b32" | "v_xor_b32" => {
                for lane in lanes {
                    let other = if inst[Slot::Src1].is_none() { Some(0) } else { self.lane(inst, Slot::Src1, lane) };
                    self.vectors[dst][lane] = self.lane(inst, Slot::Src0, lane).zip(other).map(|(a, b)| a ^ b);
                }
            }
            "v_readlane_b32" => self.scalars[dst] = self.lane(inst, Slot::Src0, b as usize),
            "v_cmp_gt_u32" => self.set(inst[Slot::Dst], exec & ((1 << a) - 1)),
            "v_cmpx_gt_u32" => self.set(exec_register, exec & ((1 << a) - 1)),
            "ds_read_b32" => self.loads.push((dst, exec, inst.imm as u32)),
            "ds_write_b32" => {
                self.stored.extend(lanes.map(|lane| self.lane(inst, Slot::DATA, lane)).collect::<Vec<_>>());
                // It takes a place in the queue, but fills no register.
                self.loads.push((255, 0, 0));
            }
            "s_waitcnt" => {
                self.land(self.loads.len().saturating_sub(Counters::from_imm(inst.imm, Generation::Gcn1_2).lgkm.into()))
            }
            "s_cbranch_execz" => return exec == 0,
            "s_cbranch_scc0" => return !self.scc,
            "s_and_saveexec_b64" => [(inst[Slot::Dst], exec), (exec_register, exec & a)]
                .into_iter()
                .for_each(|(to, value)| self.set(to, value)),
            name => {
                self.scc = a < b;
                let value = match name.split('_').nth(1).unwrap() {
                    "mov" => a,
                    "and" => a & b,
                    "andn2" => a & !b,
                    "or" => a | b,
                    "xor" => a ^ b,
                    "lshr" => a >> b,
                    "sub" => a.wrapping_sub(b),
                    _ => panic!("{name}"),
                };
                self.set(inst[Slot::Dst], value);
            }
        }
        false
    }
}

/// Waits before each use of a variable that some load fills, so that the program is right. Other loads are left to land.
fn add_waits(code: &str, rng: &mut Rng) -> String {
    let unread = |line: &str, rng: &mut Rng| {
        format!(".scope; .regvar unread:v; ds_read_b32 unread, v0; .ends; {}\n", if rng.bool() { line } else { "" })
    };
    code.lines()
        .map(|line| {
            if line.starts_with("ds_read") {
                format!("{line}; s_waitcnt lgkmcnt(0)\n{}", unread("s_waitcnt lgkmcnt(1)", rng))
            } else {
                format!("{line}\n")
            }
        })
        .collect()
}

#[test]
fn random_programs_behave_as_with_a_register_for_each_variable() {
    let rounds = std::env::var("LANESMITH_FUZZ_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let mut defined = 0;
    for seed in 0..150 * rounds {
        let (mut code, mut rng) = (String::new(), Rng::with_seed(seed));
        (0..3).for_each(|_| write_block(&mut code, 0, &mut rng));
        let code = add_waits(&code, &mut rng);
        let mut declarations = [String::from(".rawcode; .gpu fiji\n"), String::from(".rawcode; .gpu fiji\n")];
        let vectors = (0..VARIABLES).map(|index| (format!("x{index}"), "v", format!("v{}", index + 1)));
        let masks =
            (0..=DEEPEST).map(|depth| (format!("m{depth}_"), "s:2", format!("s[{}:{}]", 4 * depth, 4 * depth + 1)));
        let counts = (0..=DEEPEST).map(|depth| (format!("n{depth}_"), "s", format!("s{}", 4 * depth + 2)));
        for (name, kind, registers) in vectors.chain(masks).chain(counts) {
            writeln!(declarations[0], ".regvar {name}:{kind}").unwrap();
            writeln!(declarations[1], "{name} = %{registers}").unwrap();
        }
        let sources = [
            declarations[0].clone() + &code,
            declarations[1].clone() + &code.replace(".regvar unread:v", "unread = %v200"),
        ];
        let [shared, apart] = sources.map(|source| Machine::run(&run(&source).binary.unwrap()));
        assert_eq!(shared.len(), apart.len(), "seed {seed}:\n{code}");
        assert!(
            shared.iter().zip(&apart).all(|(shared, apart)| apart.is_none() || shared == apart),
            "seed {seed}:\n{code}"
        );
        defined += apart.iter().flatten().count();
    }
    assert!(defined > 10_000, "the programs store only {defined} defined values");
}
