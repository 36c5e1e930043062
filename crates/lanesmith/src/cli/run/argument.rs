//! What one `--arg` says.

use std::path::PathBuf;
use std::str::FromStr;

use lanesmith_values::{Format, Scalar};

use crate::cli::array::{Source, parse_shape};

pub const HELP: &str = "\
Arguments, one --arg for each parameter of the kernel:
  TYPE:VALUE             a number, as in i32:5 and f32:1.5, or a vector, as in f32x2:1,2
  in:ARRAY               an array to read
  out:[FILE:]TYPE:SHAPE  an array of zeros to fill; it is saved in FILE, or else printed
  inout:ARRAY[:FILE]     an array to change; it is saved in FILE, or else printed
  local:BYTES            an OpenCL local pointer
  bytes:HEX              a structure passed by value, in memory order
  null                   a null pointer

An ARRAY is one of:
  FILE.npy               TYPE:1,2,3             TYPE:raw=FILE
  TYPE:zeros=SHAPE       TYPE:ones=SHAPE        TYPE:fill=SHAPE,value=V
  TYPE:range=SHAPE[,start=A][,step=B]           TYPE:random=SHAPE[,seed=S][,min=A][,max=B]

TYPE is i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32 or f64. SHAPE is a length, or lengths as in 4x16.";

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Value { bytes: Vec<u8>, scalar: Option<Scalar> },
    Array(Source, Destination),
    Local(u32),
    Null,
}

/// What becomes of an array after the launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    Dropped,
    Printed,
    File(PathBuf),
}

impl Destination {
    fn new(file: Option<&str>) -> Result<Self, String> {
        match file {
            None | Some("-") => Ok(Self::Printed),
            Some("") => Err("the output file's name is empty".to_owned()),
            Some(file) => Ok(Self::File(file.into())),
        }
    }
}

impl FromStr for Argument {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':') {
            Some(("in", array)) => Ok(Self::Array(array.parse()?, Destination::Dropped)),
            Some(("out", rest)) => parse_out(rest),
            Some(("inout", rest)) => {
                let (array, file) = split_inout(rest);
                Ok(Self::Array(array.parse()?, Destination::new(file)?))
            }
            Some(("local", size)) => Ok(Self::Local(Scalar::U32.parse(size)? as u32)),
            Some(("bytes", digits)) => Ok(Self::Value { bytes: parse_bytes(digits)?, scalar: None }),
            Some((format, value)) => {
                let format: Format =
                    format.parse().map_err(|why| format!("{why}; arrays start with in, out or inout"))?;
                Ok(Self::Value { bytes: format.parse(value)?, scalar: Some(format.scalar) })
            }
            None if text == "null" => Ok(Self::Null),
            None => Err("an argument starts with its kind, as in i32:5, in:a.npy and out:c.npy:f32:1024".to_owned()),
        }
    }
}

/// It is read from the right, since a file's name may hold colons.
fn parse_out(text: &str) -> Result<Argument, String> {
    let mut fields = text.rsplitn(3, ':');
    let (Some(shape), Some(scalar)) = (fields.next(), fields.next()) else {
        return Err("an output needs a type and a length, as in out:c.npy:f32:1024".to_owned());
    };
    Ok(Argument::Array(Source::zeros(scalar.parse()?, parse_shape(shape)?), Destination::new(fields.next())?))
}

/// Parts `ARRAY[:FILE]`. A colon within a `.npy` file's name belongs to that name.
fn split_inout(text: &str) -> (&str, Option<&str>) {
    let typed = text.split_once(':').filter(|(scalar, _)| scalar.parse::<Scalar>().is_ok());
    let drive = if text.find(r":\") == Some(1) { 2 } else { 0 };
    let start = typed.map_or_else(|| text.find(".npy:").unwrap_or(drive), |(scalar, _)| scalar.len() + 1);
    match text[start..].find(':') {
        Some(colon) => (&text[..start + colon], Some(&text[start + colon + 1..])),
        None => (text, None),
    }
}

fn parse_bytes(text: &str) -> Result<Vec<u8>, String> {
    let digits: Option<Vec<u32>> = text.chars().filter(|&c| c != '_' && c != ' ').map(|c| c.to_digit(16)).collect();
    let digits = digits.filter(|digits| !digits.is_empty() && digits.len() % 2 == 0);
    let digits = digits.ok_or("bytes are pairs of hexadecimal digits, as in bytes:0a0b")?;
    Ok(digits.chunks(2).map(|pair| (pair[0] << 4 | pair[1]) as u8).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn array(source: &str, file: Option<&str>) -> Argument {
        Argument::Array(source.parse().unwrap(), Destination::new(file).unwrap())
    }

    #[test]
    fn file_names_may_hold_colons() {
        let cases = [
            (r"inout:C:\x.npy:D:\y.npy", array(r"C:\x.npy", Some(r"D:\y.npy"))),
            (r"inout:C:\x.npy", array(r"C:\x.npy", None)),
            ("inout:x:y.npy.old", array("x", Some("y.npy.old"))),
            ("inout:i32:1,2:12:30.npy", array("i32:1,2", Some("12:30.npy"))),
            ("out:12:30.npy:f32:2x3", array("f32:zeros=2x3", Some("12:30.npy"))),
            ("out:u8:4", array("u8:zeros=4", None)),
        ];
        for (text, expected) in cases {
            assert_eq!(text.parse(), Ok(expected), "{text}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        let cases = [
            ("5", "starts with its kind"),
            ("int:5", "not a type"),
            ("i32:1,2", "takes 1 number, not 2"),
            ("out:c.npy", "needs a type and a length"),
            ("out:c.npy:f32:-1", "not a length"),
            ("in:f33:1,2", "not a type"),
            ("in:f32:rnd=4", "not one of"),
            ("in:f32:random=4,sed=1", "takes seed="),
            ("bytes:abc", "pairs"),
        ];
        for (text, why) in cases {
            assert!(text.parse::<Argument>().unwrap_err().contains(why), "{text}");
        }
    }
}
