//! A launch's arguments, with their arrays in memory.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use serde_json::json;

use super::argument::{Argument, Destination};
use crate::cli::array::{Array, Plan, check_room};
use crate::cli::output::OutputFile;
use crate::launch::Given;
use crate::{Arg, Error, Kernel, Launch, Param, Result};

pub struct Bound<'a> {
    slots: Vec<Slot<'a>>,
}

struct Slot<'a> {
    /// The parameter's name, or else one made from its position.
    name: String,
    given: Given,
    array: Option<(Array, &'a Destination)>,
}

impl<'a> Bound<'a> {
    /// Makes the arrays, once it is known that the launch suits the kernel, that they fit and that they can be saved.
    /// `other_files` are the command's other outputs.
    pub fn new(kernel: &Kernel, launch: &Launch, arguments: &'a [Argument], other_files: &[&Path]) -> Result<Self> {
        let (given, plans): (Vec<_>, Vec<_>) = arguments.iter().map(plan).collect::<Result<_>>()?;
        let (_, warnings) = kernel.check(launch, &given)?;
        crate::cli::report::messages(&warnings);
        check_room(plans.iter().flatten().fold(0, |total, (plan, _)| plan.form.bytes().saturating_add(total)))?;
        check_files(arguments, other_files)?;
        let params = kernel.params().unwrap_or_default();
        let slots = given.into_iter().zip(plans).enumerate().map(|(index, (given, plan))| {
            let name =
                params.get(index).and_then(Param::name).map_or_else(|| format!("arg{}", index + 1), str::to_owned);
            let array = plan.map(|(plan, destination)| plan.make(index + 1).map(|array| (array, destination)));
            Ok(Slot { name, given, array: array.transpose()? })
        });
        Ok(Self { slots: slots.collect::<Result<_>>()? })
    }

    /// Every array is writable, as on a GPU.
    pub fn args(&mut self) -> Vec<Arg<'_>> {
        let args = self.slots.iter_mut().map(|slot| match &mut slot.array {
            Some((array, _)) => Arg::array_mut(&mut array.data).holding(array.form.element.scalar.name()),
            None => Arg::without_memory(slot.given.clone()),
        });
        args.collect()
    }

    /// The bytes of each array.
    pub fn arrays(&mut self) -> impl Iterator<Item = &mut [u8]> {
        self.slots.iter_mut().filter_map(|slot| Some(&mut *slot.array.as_mut()?.0.data))
    }

    /// Each array that is to be kept, with its position, its name and the file for it.
    fn outputs(&self) -> impl Iterator<Item = (usize, &str, &Array, Option<&Path>)> {
        self.slots.iter().enumerate().filter_map(|(index, slot)| match slot.array.as_ref()? {
            (_, Destination::Dropped) => None,
            (array, Destination::Printed) => Some((index, &*slot.name, array, None)),
            (array, Destination::File(path)) => Some((index, &*slot.name, array, Some(&**path))),
        })
    }

    /// No file is replaced until all have been written.
    pub fn save(&self) -> Result<()> {
        let staged = self.outputs().filter_map(|(_, _, array, file)| Some(array.stage(file?)));
        staged.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(OutputFile::commit)
    }

    pub fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        self.outputs().filter(|(.., file)| file.is_none()).try_for_each(|(_, name, array, _)| array.print(name, out))
    }

    /// A JSON list, with an object for each output.
    pub fn print_json(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "[")?;
        for (count, (index, name, array, file)) in self.outputs().enumerate() {
            let comma = if count > 0 { "," } else { "" };
            let (name, scalar, shape) = (json!(name), array.form.element.scalar, json!(array.form.shape));
            write!(out, r#"{comma}{{"index":{index},"name":{name},"type":"{scalar}","shape":{shape},"#)?;
            match file {
                Some(file) => write!(out, r#""file":{}"#, json!(file.to_string_lossy()))?,
                None => write!(out, r#""values":"#).and_then(|()| array.print_json(out))?,
            }
            write!(out, "}}")?;
        }
        write!(out, "]")
    }
}

fn plan(argument: &Argument) -> Result<(Given, Option<(Plan<'_>, &Destination)>)> {
    Ok(match argument {
        Argument::Value { bytes, scalar } => (Given::Value(bytes.clone(), *scalar), None),
        Argument::Local(bytes) => (Given::Local(*bytes), None),
        Argument::Null => (Given::Null, None),
        Argument::Array(source, destination) => {
            let plan = source.plan()?;
            (Given::Array(plan.form.bytes(), Some(plan.form.element.scalar)), Some((plan, destination)))
        }
    })
}

/// Finds out before a long run, and not after it, that a result would be lost.
fn check_files(arguments: &[Argument], other_files: &[&Path]) -> Result<()> {
    let mut targets = HashSet::new();
    for argument in arguments {
        if let Argument::Array(_, Destination::File(path)) = argument
            && let Some(target) = OutputFile::probe(path)?
            && !targets.insert(target)
        {
            return Err(Error::new(format!("two arrays would be saved in {}", path.display())));
        }
    }
    for path in other_files {
        if OutputFile::probe(path)?.is_some_and(|target| !targets.insert(target)) {
            return Err(Error::new(format!("two outputs would be saved in {}", path.display())));
        }
    }
    Ok(())
}
