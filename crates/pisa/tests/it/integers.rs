//! Every integer form against a model in 128-bit integers, at every SIMD level.

use crate::harness::{LANES, Subgroup, paths};

const SCALARS: &str = "16b 32b 64b";

/// Each stem, and the types that it takes.
const FORMS: &[(&str, &str)] = &[
    ("dp4a.ss dp4a.su dp4a.us dp4a.uu dp4a.ss.dsat dp4a.su.dsat dp4a.us.dsat", "32b"),
    ("uaddc.ci uaddc.co uaddc.ci.co", "32b"),
    ("iabs ineg umad umul sdiv sdiv.quo sdiv.rem udiv udiv.quo udiv.rem", SCALARS),
    ("smad.full smul.full umad.full umul.full", "16b 32b"),
    ("isub isub.dsat smad smul umax umin", "16b 32b 64b 16bx2"),
    ("iadd iadd.dsat smax smin", "16b 32b 64b 16bx2 8bx4"),
];

/// An operand: its name, and the width and number of its elements.
#[derive(Clone, Copy)]
struct Operand(&'static str, u32, u32);

struct Form {
    stem: &'static str,
    ty: &'static str,
    bits: u32,
    count: u32,
}

fn forms() -> Vec<Form> {
    let form = |stem, ty: &'static str| {
        let (bits, count) = ty.split_once('b').unwrap();
        Form { stem, ty, bits: bits.parse().unwrap(), count: count.trim_start_matches('x').parse().unwrap_or(1) }
    };
    let row = |&(stems, types): &(&'static str, &'static str)| {
        stems.split(' ').flat_map(move |stem| types.split(' ').map(move |ty| form(stem, ty)))
    };
    FORMS.iter().flat_map(row).collect()
}

/// Element `index` of `value`, as a number.
fn element(value: u128, bits: u32, index: u32, signed: bool) -> i128 {
    let top = value >> (bits * index) << (128 - bits);
    if signed { top as i128 >> (128 - bits) } else { (top >> (128 - bits)) as i128 }
}

impl Form {
    fn has(&self, qualifier: &str) -> bool {
        self.stem.split('.').any(|part| part == qualifier)
    }

    fn result_bits(&self) -> u32 {
        self.bits << u32::from(self.has("full"))
    }

    fn sources(&self) -> Vec<Operand> {
        let (a, b) = (Operand("%a", self.bits, self.count), Operand("%b", self.bits, self.count));
        match &self.stem[..4] {
            "iabs" | "ineg" => vec![a],
            "dp4a" | "smad" | "umad" => vec![a, b, Operand("%c", self.result_bits(), self.count)],
            _ if self.has("ci") => vec![a, b, Operand("%c", 1, 1)],
            _ => vec![a, b],
        }
    }

    /// The statement, with `immediate` in place of one source if it is given.
    fn code(&self, immediate: Option<(usize, u128)>) -> String {
        let mut operands = vec![Operand("%d", self.result_bits(), self.count)];
        operands.extend(self.has("co").then_some(Operand("%carry", 1, 1)));
        let mut names: Vec<String> = operands.iter().chain(&self.sources()).map(|operand| operand.0.into()).collect();
        if let Some((source, value)) = immediate {
            names[operands.len() + source] = format!("{value:#x}");
        }
        let declare = |Operand(name, bits, count)| match (bits, count) {
            (1, _) => format!(".pred {name};"),
            (_, 1) => format!(".reg .{bits}b {name};"),
            _ => format!(".reg .v{count}.{bits}b {name};"),
        };
        let declarations: String = operands.into_iter().chain(self.sources()).map(declare).collect();
        format!("{declarations} {}.{} {};", self.stem, self.ty, names.join(", "))
    }

    /// The exact result for one element. Only the product of two unsigned 64-bit numbers wraps, far above its bits.
    fn exact(&self, sources: [u128; 3], index: u32) -> i128 {
        let signed = !self.stem.starts_with('u');
        let [a, b] = [0, 1].map(|source| element(sources[source], self.bits, index, signed));
        let c = element(sources[2], self.result_bits(), index, signed);
        let byte = |source: usize, at| element(sources[source], 8, at, self.stem.as_bytes()[4 + source] == b's');
        match &self.stem[1..4] {
            "p4a" => a + (0..4).map(|at| byte(1, at) * byte(2, at)).sum::<i128>(),
            "abs" => a.abs(),
            "neg" => -a,
            "add" => a + b + c,
            "sub" => a - b,
            "div" if self.has("rem") => a % b,
            "div" => a / b,
            "mul" | "mad" => a.wrapping_mul(b).wrapping_add(c),
            "max" => a.max(b),
            "min" => a.min(b),
            other => panic!("no model of {other}"),
        }
    }

    fn result(&self, sources: [u128; 3]) -> u128 {
        let bits = self.result_bits();
        let limit = 1 << (bits - 1);
        (0..self.count).rfold(0, |packed, index| {
            let exact = self.exact(sources, index);
            let kept = if self.has("dsat") { exact.clamp(-limit, limit - 1) } else { exact };
            packed << bits | element(kept as u128, bits, 0, false) as u128
        })
    }

    /// Every combination of boundary values, and then random values whose elements are of every size.
    fn inputs(&self, rng: &mut fastrand::Rng) -> Vec<[u128; 3]> {
        let mut inputs = vec![[0; 3]];
        for (source, Operand(_, bits, count)) in self.sources().into_iter().enumerate() {
            let repeated = |value| (0..count).fold(0, |packed, _| packed << bits | value);
            let with = |mut input: [u128; 3], value| {
                input[source] = repeated(value);
                input
            };
            inputs = inputs.iter().flat_map(|&input| boundaries(bits).map(move |value| with(input, value))).collect();
        }
        for _ in 0..8 * LANES {
            let mut input = [0; 3];
            for (value, Operand(_, bits, count)) in input.iter_mut().zip(self.sources()) {
                *value = (0..count).fold(0, |packed, _| packed << bits | random(rng, bits));
            }
            inputs.push(input);
        }
        inputs.retain(|input| input[1] != 0 || !self.stem.contains("div"));
        inputs
    }

    fn check(&self, subgroup: &mut Subgroup, inputs: &[[u128; 3]], context: &str) {
        let sources = self.sources();
        for inputs in inputs.chunks(LANES) {
            for (lane, input) in inputs.iter().cycle().take(LANES).enumerate() {
                sources.iter().zip(input).for_each(|(source, &value)| subgroup.set(source.0, lane, value));
            }
            subgroup.run().unwrap();
            for (lane, &input) in inputs.iter().enumerate() {
                assert_eq!(subgroup.get("%d", lane), self.result(input), "{context} of {input:x?}");
                if self.has("co") {
                    assert_eq!(
                        subgroup.get("%carry", lane),
                        self.exact(input, 0) as u128 >> 32,
                        "{context} of {input:x?}"
                    );
                }
            }
        }
    }
}

fn boundaries(bits: u32) -> impl Iterator<Item = u128> {
    let (sign, all) = (1 << (bits - 1), (1 << bits) - 1);
    let values = [0, 1, sign - 1, sign, all, all >> (bits / 2), 1 << (bits / 2), 0x8080_8080_8080_8080 & all];
    values.into_iter().take(if bits == 1 { 2 } else { values.len() })
}

fn random(rng: &mut fastrand::Rng, bits: u32) -> u128 {
    let value = rng.i64(..) >> (64 - bits + rng.u32(..bits) * rng.u32(..2));
    element(value as u128, bits, 0, false) as u128
}

#[test]
fn registers_agree_with_the_model() {
    let mut rng = fastrand::Rng::with_seed(92);
    assert_eq!(forms().len(), 92);
    for form in forms() {
        let (code, inputs) = (form.code(None), form.inputs(&mut rng));
        for options in paths() {
            let context = format!("{code} on {:?} at {:?}", options.tier, options.level);
            Subgroup::with(&code, &options, |subgroup| form.check(subgroup, &inputs, &context));
        }
    }
}

/// Constants take other ways through the optimiser.
#[test]
fn immediates_agree_with_the_model() {
    let mut rng = fastrand::Rng::with_seed(16);
    for form in forms().iter().filter(|form| form.count == 1) {
        let inputs = form.inputs(&mut rng);
        for (source, Operand(_, bits, _)) in form.sources().into_iter().enumerate().filter(|(_, source)| source.1 > 1) {
            for value in boundaries(bits) {
                let mut matching: Vec<_> = inputs.iter().copied().filter(|input| input[source] == value).collect();
                rng.shuffle(&mut matching);
                matching.truncate(LANES);
                let code = form.code(Some((source, value)));
                for options in crate::harness::tiers() {
                    Subgroup::with(&code, &options, |subgroup| form.check(subgroup, &matching, &code));
                }
            }
        }
    }
}
