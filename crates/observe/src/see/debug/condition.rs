//! The conditions of breakpoints, such as `wave == 1 && v2 > 1.5`.

use std::cmp::Ordering;

use lanesmith_engine::WaveView;
use lanesmith_values::{Scalar, parse_integer};

use super::pass::History;
use super::shown::Shown;
use crate::see::lanes;
use crate::see::register::{Register, filling};

/// Each with the outcomes for which it is true: less, equal, greater, unordered.
const RELATIONS: [(&str, [bool; 4]); 6] = [
    ("==", [false, true, false, false]),
    ("!=", [true, false, true, true]),
    ("<=", [true, true, false, false]),
    (">=", [false, true, true, false]),
    ("<", [true, false, false, false]),
    (">", [false, false, true, false]),
];

/// Comparisons that must all be true in one active lane.
#[derive(Default)]
pub struct Condition(Vec<Comparison>);

struct Comparison {
    test: Test,
    allows: [bool; 4],
}

enum Test {
    Group([u32; 3]),
    Wave(i128),
    Lane(i128),
    Register(Register, Shown, Number),
}

struct Number {
    integer: Option<i128>,
    float: f64,
    is_hex: bool,
}

impl Number {
    fn parse(text: &str) -> Result<Self, String> {
        let integer = parse_integer(text);
        let float = integer.map(|integer| integer as f64).or_else(|| text.parse().ok());
        let float = float.ok_or_else(|| format!("`{text}` is not a number"))?;
        Ok(Self { integer, float, is_hex: text.starts_with("0x") })
    }

    /// The type in which to read a register that has none.
    fn scalar_for(&self, bytes: usize) -> Scalar {
        let [float, signed, unsigned] = match bytes {
            1 => [Scalar::I8, Scalar::I8, Scalar::U8],
            2 => [Scalar::F16, Scalar::I16, Scalar::U16],
            8 => [Scalar::F64, Scalar::I64, Scalar::U64],
            _ => [Scalar::F32, Scalar::I32, Scalar::U32],
        };
        match self.integer {
            None => float,
            Some(integer) if !self.is_hex && signed.integers().contains(&integer) => signed,
            Some(_) => unsigned,
        }
    }

    /// How an element compares with this number, rounded to its type. Here a NaN equals `nan`.
    fn compare(&self, bits: u64, scalar: Scalar) -> Option<Ordering> {
        let value = scalar.to_f64(bits);
        match self.integer {
            _ if value.is_nan() && self.float.is_nan() => Some(Ordering::Equal),
            _ if scalar.is_float() => value.partial_cmp(&scalar.to_f64(scalar.round(self.float))),
            Some(integer) => Some(scalar.to_integer(bits).cmp(&integer)),
            None => value.partial_cmp(&self.float),
        }
    }
}

/// Reads `X`, `X,Y` or `X,Y,Z`, with or without brackets.
pub fn parse_group(text: &str) -> Result<[u32; 3], String> {
    let ids: Option<Vec<u32>> = text.trim_matches(['(', ')']).split(',').map(|id| id.trim().parse().ok()).collect();
    let ids =
        ids.filter(|ids| ids.len() <= 3).ok_or_else(|| format!("`{text}` is not a work-group such as 2 or 2,1,0"))?;
    Ok([0, 1, 2].map(|axis| ids.get(axis).copied().unwrap_or(0)))
}

impl Comparison {
    fn parse(text: &str, register: &impl Fn(&str) -> Result<Register, String>) -> Result<Self, String> {
        let split = RELATIONS.iter().find_map(|&(sign, allows)| Some((text.split_once(sign)?, allows)));
        let ((left, right), allows) =
            split.ok_or_else(|| format!("`{text}` is not a comparison such as `lane == 3`"))?;
        let (left, right) = (left.trim(), right.trim());
        let whole = || parse_integer(right).ok_or_else(|| format!("`{right}` is not a whole number"));
        let test = match left {
            "group" => Test::Group(parse_group(right)?),
            "wave" => Test::Wave(whole()?),
            "lane" => Test::Lane(whole()?),
            _ => {
                let (name, shown) = left.split_once('/').unwrap_or((left, "auto"));
                let (register, shown) = (register(name)?, shown.parse::<Shown>()?);
                shown.check(&register)?;
                Test::Register(register, shown, Number::parse(right)?)
            }
        };
        Ok(Self { test, allows })
    }

    fn varies(&self) -> bool {
        matches!(&self.test, Test::Lane(_)) || matches!(&self.test, Test::Register(it, ..) if !it.is_uniform())
    }

    fn holds(&self, wave: &WaveView, history: &History, lane: u32) -> bool {
        let allowed = |outcome: Option<Ordering>| self.allows[outcome.map_or(3, |order| (order as i8 + 1) as usize)];
        match &self.test {
            Test::Group(group) => allowed(Some(wave.group().iter().rev().cmp(group.iter().rev()))),
            Test::Wave(index) => allowed(Some(i128::from(wave.index()).cmp(index))),
            Test::Lane(index) => allowed(Some(i128::from(lane).cmp(index))),
            Test::Register(register, shown, number) => {
                let is_bits = number.is_hex && *shown == Shown::Auto;
                let format = shown.format(register, history).filter(|_| !is_bits);
                let format = format.or_else(|| filling(number.scalar_for(register.bytes()), register.bytes()));
                let value = register.read(&(wave, wave.mask()), lane);
                format.is_some_and(|format| {
                    let mut elements = format.scalar.split(&value).take(format.count.into());
                    elements.any(|bits| allowed(number.compare(bits, format.scalar)))
                })
            }
        }
    }
}

impl Condition {
    /// `register` finds one by its name.
    pub fn parse(text: &str, register: impl Fn(&str) -> Result<Register, String>) -> Result<Self, String> {
        text.split("&&").map(|part| Comparison::parse(part.trim(), &register)).collect::<Result<_, _>>().map(Self)
    }

    /// If it holds, the lanes in which it does. There are none if it is only about the wave.
    pub fn holds(&self, wave: &WaveView, history: &History) -> Option<u64> {
        let holds_in = |&lane: &u32| self.0.iter().all(|comparison| comparison.holds(wave, history, lane));
        if !self.0.iter().any(Comparison::varies) {
            return holds_in(&0).then_some(0);
        }
        lanes::each(wave.mask()).filter(holds_in).map(|lane| 1 << lane).reduce(|all, lane| all | lane)
    }
}
