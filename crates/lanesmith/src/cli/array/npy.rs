//! NumPy's `.npy` files, in every version, order and byte order.
//!
//! The data goes straight into the array's own memory, as little-endian elements in C order.

use std::io::{self, Read};
use std::ops::Range;

use lanesmith_diag::text::lenient_utf8;
use lanesmith_values::Scalar;
use serde_json::{Value, json};

use super::{Element, Form};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy itself refuses a header a hundredth of this size, unless told otherwise.
const MAX_HEADER_BYTES: usize = 1 << 20;
/// How much of a Fortran-ordered file is held while its elements are put in their places.
const CHUNK_BYTES: usize = 1 << 22;

/// How a file's data differs from the array in memory.
#[derive(Debug, Default)]
pub struct Storage {
    fortran_order: bool,
    /// The big-endian numbers within an element.
    reversed: Vec<Range<usize>>,
}

pub fn element_of(scalar: Scalar) -> Element {
    let kind = match scalar {
        // NumPy has no bfloat16 of its own, so those are saved as their bits.
        Scalar::Bf16 => 'u',
        _ => scalar.name().chars().next().unwrap_or_default(),
    };
    let order = if scalar.bytes() == 1 { '|' } else { '<' };
    Element { size: scalar.bytes(), scalar, descr: format!("'{order}{kind}{}'", scalar.bytes()) }
}

/// Everything in a file that comes before the data.
pub fn header(form: &Form) -> Vec<u8> {
    let text =
        format!("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", form.element.descr, tuple(&form.shape));
    let (version, length_bytes) = if text.is_ascii() && text.len() < 0xff00 { (1, 2) } else { (3, 4) };
    let start = MAGIC.len() + 2 + length_bytes;
    let end = (start + text.len() + 1).next_multiple_of(64);
    let mut header = [MAGIC, &[version, 0], &(end - start).to_le_bytes()[..length_bytes], text.as_bytes()].concat();
    header.resize(end - 1, b' ');
    header.push(b'\n');
    header
}

fn tuple(lengths: &[usize]) -> String {
    let items: Vec<_> = lengths.iter().map(usize::to_string).collect();
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}

/// Reads up to the start of the data.
pub fn read_header(file: &mut dyn Read) -> io::Result<(Form, Storage)> {
    let mut take = |count: usize| {
        let mut bytes = Vec::new();
        file.take(count as u64).read_to_end(&mut bytes).map(|_| bytes)
    };
    let start = take(MAGIC.len() + 2)?;
    let length_bytes = match start.strip_prefix(MAGIC) {
        Some([1, _]) => 2,
        Some([2 | 3, _]) => 4,
        Some([major, minor]) => return Err(invalid(format!("version {major}.{minor} of the .npy format is unknown"))),
        _ if start.starts_with(b"PK") => return Err(invalid("it is a .npz archive; save each array with numpy.save")),
        _ => return Err(invalid("it is not a .npy file; bare data needs its type, as in `in:f32:raw=FILE`")),
    };
    let length = Scalar::U32.split(&take(length_bytes)?).next().unwrap_or(0) as usize;
    let text = lenient_utf8(&take(length.min(MAX_HEADER_BYTES))?);
    let damaged = || invalid("its .npy header is damaged");
    let header = python_literal(&text).ok_or_else(damaged)?;
    let shape = lengths(&header["shape"]).ok_or_else(damaged)?;
    let fortran_order = header["fortran_order"].as_bool().ok_or_else(damaged)?;
    let mut reversed = Vec::new();
    let element = describe(&header["descr"], 0, &mut reversed)
        .ok_or_else(|| invalid(format!("its elements, {}, are not numbers or records of numbers", header["descr"])))?;
    Ok((Form { element, shape }, Storage { fortran_order, reversed }))
}

fn invalid(why: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why.into())
}

pub fn cut_short(form: &Form) -> io::Error {
    invalid(format!("it is cut short: the shape {} needs {} bytes of data", tuple(&form.shape), form.bytes()))
}

/// A header is a Python literal, which differs from JSON only in its spelling.
fn python_literal(text: &str) -> Option<Value> {
    let mut json = String::new();
    let mut rest = text;
    while let Some(start) = rest.find(['\'', '"']) {
        let (string, after) = rest[start + 1..].split_once(&rest[start..=start])?;
        json += &(respell(&rest[..start]) + &json!(string).to_string());
        rest = after;
    }
    serde_json::from_str(&(json + &respell(rest))).ok()
}

fn respell(code: &str) -> String {
    // Python 2 wrote long integers as `3L`.
    let spellings = [("(", "["), (")", "]"), (",]", "]"), (",}", "}"), ("True", "true"), ("False", "false"), ("L", "")];
    spellings.iter().fold(code.split_whitespace().collect(), |code: String, (python, json)| code.replace(python, json))
}

fn lengths(shape: &Value) -> Option<Vec<usize>> {
    shape.as_array()?.iter().map(|length| usize::try_from(length.as_u64()?).ok()).collect()
}

/// Reads a type that lies at `offset` in an element, and notes where its big-endian numbers are.
fn describe(descr: &Value, offset: usize, reversed: &mut Vec<Range<usize>>) -> Option<Element> {
    let Some(fields) = descr.as_array() else { return describe_number(descr.as_str()?, offset, reversed) };
    let (mut size, mut descrs) = (0usize, Vec::new());
    for field in fields {
        let shape = field.get(2).map_or(Some(Vec::new()), lengths)?;
        let mut within = Vec::new();
        let element = describe(field.get(1)?, 0, &mut within)?;
        descrs.push(format!("({}, {}, {})", field.get(0)?, element.descr, tuple(&shape)));
        let start = size;
        let element_size = element.size;
        size = size.checked_add(Form { element, shape }.bytes()).filter(|&size| size <= CHUNK_BYTES)?;
        for at in (offset + start..offset + size).step_by(element_size) {
            reversed.extend(within.iter().map(|number| at + number.start..at + number.end));
        }
    }
    (size > 0).then(|| Element { size, scalar: Scalar::U8, descr: format!("[{}]", descrs.join(", ")) })
}

fn describe_number(descr: &str, offset: usize, reversed: &mut Vec<Range<usize>>) -> Option<Element> {
    let code = descr.trim_start_matches(['<', '>', '|', '=']);
    let (kind, size) = code.split_at_checked(1)?;
    let size: usize = size.parse().ok().filter(|size| (1..=CHUNK_BYTES).contains(size))?;
    let scalar: Scalar = match kind {
        "i" | "u" | "f" => format!("{kind}{}", size * 8).parse().ok()?,
        "c" => format!("f{}", size * 4).parse().ok()?,
        "b" | "S" | "V" => Scalar::U8,
        _ => return None,
    };
    let width = scalar.bytes();
    if descr.starts_with('>') && width > 1 {
        reversed.extend((offset..offset + size).step_by(width).map(|start| start..start + width));
    }
    Some(Element { size, scalar, descr: format!("'{}{code}'", if width == 1 { '|' } else { '<' }) })
}

impl Storage {
    /// Fills `data` from what follows the header.
    pub fn read(&self, file: &mut dyn Read, form: &Form, data: &mut [u8]) -> io::Result<()> {
        let read = if self.fortran_order { read_transposed(file, form, data) } else { file.read_exact(data) };
        read.map_err(|cause| if cause.kind() == io::ErrorKind::UnexpectedEof { cut_short(form) } else { cause })?;
        if !self.reversed.is_empty() {
            for element in data.chunks_exact_mut(form.element.size) {
                self.reversed.iter().for_each(|number| element[number.clone()].reverse());
            }
        }
        Ok(())
    }
}

/// Reads elements whose first index varies fastest into an array whose last one does.
fn read_transposed(file: &mut dyn Read, form: &Form, data: &mut [u8]) -> io::Result<()> {
    if data.is_empty() {
        return Ok(());
    }
    let size = form.element.size;
    let stride = |axis: usize| size * form.shape[axis + 1..].iter().product::<usize>();
    let mut axes: Vec<_> = form.shape.iter().enumerate().map(|(axis, &length)| (0, length, stride(axis))).collect();
    let mut chunk = vec![0; (CHUNK_BYTES / size * size).min(data.len())];
    let (mut at, mut left) = (0, data.len());
    while left > 0 {
        chunk.truncate(left);
        file.read_exact(&mut chunk)?;
        left -= chunk.len();
        for element in chunk.chunks_exact(size) {
            data[at..at + size].copy_from_slice(element);
            for (index, length, stride) in &mut axes {
                (*index, at) = (*index + 1, at + *stride);
                if index < length {
                    break;
                }
                (*index, at) = (0, at - *length * *stride);
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(version: u8, header: &str, data: &[u8]) -> Vec<u8> {
        let length = &header.len().to_le_bytes()[..if version == 1 { 2 } else { 4 }];
        [MAGIC, &[version, 0], length, header.as_bytes(), data].concat()
    }

    fn read(mut file: &[u8]) -> io::Result<(Form, Vec<u8>)> {
        let (form, storage) = read_header(&mut file)?;
        let mut data = vec![0; form.bytes().min(1 << 16)];
        if data.len() == form.bytes() {
            storage.read(&mut file, &form, &mut data)?;
        }
        Ok((form, data))
    }

    #[test]
    fn every_version_and_order_gives_c_order_and_little_endian() {
        let expected = (Form::new(Scalar::U16, vec![2, 3]), vec![1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0]);
        let files = [
            file(1, "{'descr': '<u2', 'fortran_order': False, 'shape': (2L, 3L), }  \n", &expected.1),
            file(2, "{'shape':(2,3),'descr':'>u2','fortran_order':False}", &[0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6]),
            file(3, "{'descr': '>u2', 'fortran_order': True, 'shape': (2, 3)}", &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6]),
            [header(&expected.0), expected.1.clone()].concat(),
        ];
        for file in files {
            assert_eq!(read(&file).unwrap(), expected);
        }
    }

    #[test]
    fn each_field_of_a_record_has_its_own_byte_order() {
        let descr = "[('é', '>i2', (2,)), ('', '|V1'), ('in, (x)', [('b', '<i2'), ('c', '>f2')])]";
        let text = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': ()}}");
        let (form, data) = read(&file(3, &text, &[1, 2, 3, 4, 5, 6, 7, 8, 9])).unwrap();
        assert_eq!(data, [2, 1, 4, 3, 5, 6, 7, 9, 8]);
        assert_eq!(read(&[header(&form), data.clone()].concat()).unwrap(), (form, data));
    }

    #[test]
    fn says_what_is_wrong() {
        let why = |file: &[u8]| read(file).unwrap_err().to_string();
        assert!(why(b"1,2,3").contains("not a .npy file"));
        assert!(why(&file(1, "{'descr': '|O', 'fortran_order': False, 'shape': (1,)}", &[])).contains("not numbers"));
        assert!(why(&header(&Form::new(Scalar::F32, vec![3]))).contains("(3,) needs 12 bytes"));
        assert!(why(&file(2, &"(".repeat(100_000), &[])).contains("damaged"));
    }

    #[test]
    fn damage_never_panics() {
        let text = "{'descr': [('a', '>c8', (2,)), ('b', '|b1')], 'fortran_order': True, 'shape': (2, 1, 3)}";
        let good = file(1, text, &[7; 102]);
        let mut random = fastrand::Rng::with_seed(1);
        let refused = (0..3000).filter(|_| {
            let mut bad = good.clone();
            bad[random.usize(..10 + text.len())] = *random.choice(b"0199'(),[]>V\xff").unwrap();
            read(&bad).is_err()
        });
        assert!((1..3000).contains(&refused.count()));
    }
}
