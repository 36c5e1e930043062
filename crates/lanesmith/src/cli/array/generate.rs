//! Arrays made from a rule.

use lanesmith_values::{Scalar, parse_integer};

/// How each element is made.
#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    /// These bits.
    Fill(u64),
    /// `start + index * step`.
    IntegerRange {
        start: i128,
        step: i128,
    },
    FloatRange {
        start: f64,
        step: f64,
    },
    /// Uniform from `min`, and below `max`.
    RandomIntegers {
        seed: Option<u64>,
        min: i128,
        max: i128,
    },
    RandomFloats {
        seed: Option<u64>,
        min: f64,
        max: f64,
    },
}

impl Rule {
    /// The rule called `name`, for `count` elements, with settings such as `seed=1`.
    pub fn parse(name: &str, settings: &[&str], scalar: Scalar, count: usize) -> Result<Self, String> {
        let allowed: &[&str] = match name {
            "zeros" | "ones" => &[],
            "fill" => &["value"],
            "range" => &["start", "step"],
            "random" => &["seed", "min", "max"],
            _ => return Err(format!("`{name}` is not one of zeros, ones, fill, range, random and raw")),
        };
        let settings = Settings::parse(name, settings, allowed)?;
        let seed = settings.get("seed", |text| text.parse().ok())?;
        let integer = |key, default| Ok::<_, String>(settings.get(key, small_integer)?.unwrap_or(default));
        let float = |key, default| Ok::<_, String>(settings.get(key, finite_float)?.unwrap_or(default));
        let rule = match (name, scalar.is_float()) {
            ("zeros", _) => Self::Fill(0),
            ("ones", _) => Self::Fill(scalar.parse("1")?),
            ("fill", _) => Self::Fill(scalar.parse(settings.text("value").ok_or("fill needs `,value=NUMBER`")?)?),
            ("range", false) => Self::IntegerRange { start: integer("start", 0)?, step: integer("step", 1)? },
            ("range", true) => Self::FloatRange { start: float("start", 0.0)?, step: float("step", 1.0)? },
            (_, false) => {
                let (least, most) = scalar.integers().into_inner();
                Self::RandomIntegers { seed, min: integer("min", least)?, max: integer("max", most + 1)? }
            }
            (_, true) => {
                let rounded = |bound| scalar.to_f64(scalar.round(bound));
                Self::RandomFloats { seed, min: rounded(float("min", 0.0)?), max: rounded(float("max", 1.0)?) }
            }
        };
        rule.check(scalar, count.saturating_sub(1))?;
        Ok(rule)
    }

    /// Refuses a rule whose elements, up to index `last`, would wrap or overflow.
    fn check(&self, scalar: Scalar, last: usize) -> Result<(), String> {
        let integers = |ends: [i128; 2]| ends.iter().all(|end| scalar.integers().contains(end));
        let floats = |ends: [f64; 2]| ends.iter().all(|&end| scalar.to_f64(scalar.round(end)).is_finite());
        let (ordered, fits) = match *self {
            Self::Fill(_) => (true, true),
            Self::IntegerRange { start, step } => {
                (true, integers([start, start.saturating_add(step.saturating_mul(last as i128))]))
            }
            Self::FloatRange { start, step } => (true, floats([start, start + step * last as f64])),
            Self::RandomIntegers { min, max, .. } => (min < max, integers([min, max - 1])),
            Self::RandomFloats { min, max, .. } => (min < max, floats([min, max]) && (max - min).is_finite()),
        };
        match (ordered, fits) {
            (false, _) => Err("min must be below max".to_owned()),
            (_, false) => Err(format!("the values do not all fit in {scalar}")),
            _ => Ok(()),
        }
    }

    /// Fills `data`, which starts as zeros. Without a seed of its own, a random rule takes `default_seed`.
    pub fn apply(&self, scalar: Scalar, default_seed: u64, data: &mut [u8]) {
        match *self {
            Self::Fill(0) => {}
            Self::Fill(bits) => fill(data, scalar, |_| bits),
            Self::IntegerRange { start, step } => fill(data, scalar, |index| (start + index as i128 * step) as u64),
            Self::FloatRange { start, step } => fill(data, scalar, |index| scalar.round(start + index as f64 * step)),
            Self::RandomIntegers { seed, min, max } => {
                let mut random = SplitMix(seed.unwrap_or(default_seed));
                let span = (max - min) as u128;
                fill(data, scalar, |_| (min + ((u128::from(random.next()) * span) >> 64) as i128) as u64);
            }
            Self::RandomFloats { seed, min, max } => {
                let mut random = SplitMix(seed.unwrap_or(default_seed));
                fill(data, scalar, |_| random.float(scalar, min, max));
            }
        }
    }
}

fn fill(data: &mut [u8], scalar: Scalar, mut bits: impl FnMut(usize) -> u64) {
    for (index, element) in data.chunks_exact_mut(scalar.bytes()).enumerate() {
        element.copy_from_slice(&bits(index).to_le_bytes()[..scalar.bytes()]);
    }
}

fn small_integer(text: &str) -> Option<i128> {
    parse_integer(text).filter(|value| value.unsigned_abs() <= 1 << 64)
}

fn finite_float(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite())
}

struct Settings<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Settings<'a> {
    fn parse(rule: &str, settings: &[&'a str], allowed: &[&str]) -> Result<Self, String> {
        let parse = |setting: &&'a str| {
            setting.split_once('=').filter(|(key, _)| allowed.contains(key)).ok_or_else(|| match allowed {
                [] => format!("{rule} takes no settings, so not `{setting}`"),
                _ => format!("{rule} takes {}=, not `{setting}`", allowed.join("=, ")),
            })
        };
        settings.iter().map(parse).collect::<Result<_, _>>().map(Self)
    }

    fn text(&self, key: &str) -> Option<&'a str> {
        self.0.iter().rfind(|(name, _)| *name == key).map(|&(_, text)| text)
    }

    fn get<T>(&self, key: &str, parse: fn(&str) -> Option<T>) -> Result<Option<T>, String> {
        self.text(key).map(|text| parse(text).ok_or_else(|| format!("`{text}` is not a valid {key}"))).transpose()
    }
}

/// SplitMix64. It is spelled out because a seed must give the same array in every release, which no crate promises.
struct SplitMix(u64);

impl SplitMix {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// `min` and `max` are values of `scalar`. A draw that rounds up to `max` is made again.
    fn float(&mut self, scalar: Scalar, min: f64, max: f64) -> u64 {
        loop {
            let fraction = (self.next() >> 11) as f64 / (1u64 << 53) as f64;
            let bits = scalar.round(min + fraction * (max - min));
            if scalar.to_f64(bits) < max {
                return bits;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Rule, Scalar, SplitMix};

    fn make(scalar: Scalar, name: &str, settings: &[&str], count: usize) -> Result<Vec<f64>, String> {
        let mut data = vec![0; count * scalar.bytes()];
        Rule::parse(name, settings, scalar, count)?.apply(scalar, 0, &mut data);
        Ok(scalar.split(&data).map(|bits| scalar.to_f64(bits)).collect())
    }

    #[test]
    fn ranges_step_and_never_wrap() {
        assert_eq!(make(Scalar::I8, "range", &["start=1", "step=-2"], 3).unwrap(), [1.0, -1.0, -3.0]);
        assert_eq!(make(Scalar::F16, "range", &["step=0.5"], 3).unwrap(), [0.0, 0.5, 1.0]);
        assert!(make(Scalar::U8, "range", &[], 256).is_ok());
        assert_eq!(make(Scalar::U8, "range", &[], 257).unwrap_err(), "the values do not all fit in u8");
    }

    #[test]
    fn random_values_cover_their_bounds_and_no_more() {
        for scalar in [Scalar::I8, Scalar::I64, Scalar::Bf16, Scalar::F64] {
            let values = make(scalar, "random", &["min=-2", "max=3", "seed=7"], 4000).unwrap();
            let floors: std::collections::BTreeSet<_> = values.iter().map(|value| value.floor() as i32).collect();
            assert!(floors.into_iter().eq(-2..3), "{scalar}");
        }
        assert!(make(Scalar::F16, "random", &["min=1", "max=1.0001"], 1).is_err());
    }

    #[test]
    fn the_generator_is_splitmix64() {
        assert_eq!(SplitMix(0).next(), 0xe220_a839_7b1d_cdaf);
    }
}
