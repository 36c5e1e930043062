//! Where an array's contents come from.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use lanesmith_values::Scalar;

use super::generate::Rule;
use super::{Array, Form, Memory, npy, parse_shape};
use crate::{Error, Result};

/// An array as the command line describes it.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Npy(PathBuf),
    Raw(Scalar, PathBuf),
    Inline(Scalar, Vec<u8>),
    Generated(Form, Rule),
}

impl Source {
    pub fn zeros(scalar: Scalar, shape: Vec<usize>) -> Self {
        Self::Generated(Form::new(scalar, shape), Rule::Fill(0))
    }

    /// Finds the array's form, reading no more than a file's header.
    pub fn plan(&self) -> Result<Plan<'_>> {
        let (form, contents) = match self {
            Self::Npy(path) => return plan_npy(path).map_err(|cause| Error::io("read", path, &cause)),
            Self::Raw(scalar, path) => return plan_raw(*scalar, path).map_err(|cause| Error::io("read", path, &cause)),
            Self::Inline(scalar, bytes) => {
                (Form::new(*scalar, vec![bytes.len() / scalar.bytes()]), Contents::Bytes(bytes))
            }
            Self::Generated(form, rule) => (form.clone(), Contents::Rule(rule)),
        };
        Ok(Plan { form, contents })
    }
}

impl FromStr for Source {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let typed = text.split_once(':').map(|(scalar, contents)| (scalar.parse::<Scalar>(), contents));
        let (scalar, contents) = match typed {
            Some((Ok(scalar), contents)) => (scalar, contents),
            Some((Err(not_a_type), _)) if !Path::new(text).exists() && !text.contains(['/', '\\']) => {
                return Err(not_a_type);
            }
            _ if text.is_empty() => return Err("the array is missing".to_owned()),
            _ => return Ok(Self::Npy(text.into())),
        };
        match contents.split_once('=') {
            None => Ok(Self::Inline(scalar, scalar.parse_list(contents)?)),
            Some(("raw", path)) => Ok(Self::Raw(scalar, path.into())),
            Some((rule, rest)) => {
                let fields: Vec<_> = rest.split(',').collect();
                let form = Form::new(scalar, parse_shape(fields[0])?);
                let rule = Rule::parse(rule, &fields[1..], scalar, form.bytes() / scalar.bytes())?;
                Ok(Self::Generated(form, rule))
            }
        }
    }
}

/// An array whose size is known, and which takes no memory yet.
pub struct Plan<'a> {
    pub form: Form,
    contents: Contents<'a>,
}

enum Contents<'a> {
    /// A raw file has no `storage`.
    File {
        path: &'a Path,
        reader: Box<dyn Read>,
        storage: Option<npy::Storage>,
    },
    Bytes(&'a [u8]),
    Rule(&'a Rule),
}

impl Plan<'_> {
    /// Makes the array for the argument at `position`, which is also its default random seed.
    pub fn make(self, position: usize) -> Result<Array> {
        let Self { form, contents } = self;
        let from_raw_file = matches!(contents, Contents::File { storage: None, .. });
        let mut data = Memory::zeroed(form.bytes(), position)?;
        match contents {
            Contents::File { path, mut reader, storage } => {
                storage
                    .unwrap_or_default()
                    .read(&mut reader, &form, &mut data)
                    .map_err(|cause| Error::io("read", path, &cause))?;
            }
            Contents::Bytes(bytes) => data.copy_from_slice(bytes),
            Contents::Rule(rule) => rule.apply(form.element.scalar, position as u64, &mut data),
        }
        Ok(Array { form, data, from_raw_file })
    }
}

fn plan_npy(path: &Path) -> io::Result<Plan<'_>> {
    let mut file = File::open(path)?;
    let (form, storage) = npy::read_header(&mut file)?;
    let metadata = file.metadata()?;
    if metadata.is_file() && metadata.len() < form.bytes() as u64 {
        return Err(npy::cut_short(&form));
    }
    Ok(Plan { form, contents: Contents::File { path, reader: Box::new(file), storage: Some(storage) } })
}

fn plan_raw(scalar: Scalar, path: &Path) -> io::Result<Plan<'_>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let (size, reader): (usize, Box<dyn Read>) = if metadata.is_file() {
        (usize::try_from(metadata.len()).unwrap_or(usize::MAX), Box::new(file))
    } else {
        // A pipe tells its length only by ending.
        let bytes = crate::load::read_to_end(file)?;
        (bytes.len(), Box::new(io::Cursor::new(bytes)))
    };
    if size % scalar.bytes() != 0 {
        return Err(io::Error::other(format!("its {size} bytes are not a whole number of {scalar} elements")));
    }
    let form = Form::new(scalar, vec![size / scalar.bytes()]);
    Ok(Plan { form, contents: Contents::File { path, reader, storage: None } })
}
