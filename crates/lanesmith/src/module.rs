//! A loaded file, and what it says about its kernels.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use lanesmith_diag::Diagnostic;
use lanesmith_ir as ir;
use lanesmith_values::Scalar;

use crate::{Loader, Message, Result};

/// A message lists at most this many kernels.
const KERNELS_LISTED: usize = 20;

/// The kernels of a source file, a listing or a binary. Clones are cheap, and may be used from any thread.
#[derive(Clone)]
pub struct Module(Arc<Loaded>);

struct Loaded {
    name: String,
    code: Box<dyn ir::Module>,
    warnings: Vec<Message>,
}

impl Module {
    pub(crate) fn new(name: String, code: Box<dyn ir::Module>, warnings: Vec<Diagnostic>) -> Self {
        Self(Arc::new(Loaded { name, code, warnings: warnings.into_iter().map(Message).collect() }))
    }

    /// Loads a file, whose kind is recognised from its content. [`Loader`] offers options.
    ///
    /// # Errors
    /// If the file cannot be read, or is not a valid program.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Loader::new().file(path.as_ref()).load()
    }

    /// Loads source text, a listing or a binary from memory.
    ///
    /// # Errors
    /// If it is not a valid program.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Loader::new().bytes("<input>", bytes).load()
    }

    /// What the code is for, such as `gfx906`, `sm_90` or `pisa`.
    pub fn target(&self) -> String {
        self.0.code.target()
    }

    /// What the assembler or the validator warned of.
    pub fn warnings(&self) -> &[Message] {
        &self.0.warnings
    }

    /// Every kernel, in the file's order.
    pub fn kernels(&self) -> impl ExactSizeIterator<Item = Kernel> + '_ {
        (0..self.0.code.kernels().len()).map(|index| Kernel { module: self.clone(), index })
    }

    /// The kernel called `name`. A C++ kernel is also found as `scale`, `scale<int>` or `math::scale<int>`, if no other is.
    ///
    /// # Errors
    /// If there is none.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        if let Some(kernel) = self.kernels().find(|kernel| kernel.name() == name) {
            return Ok(kernel);
        }
        let mut mangled =
            self.kernels().filter(|kernel| source_name(kernel.name()).is_some_and(|full| is_short_for(name, &full)));
        let error = match (mangled.next(), mangled.next()) {
            (Some(kernel), None) => return Ok(kernel),
            (Some(_), Some(_)) => Diagnostic::error(format!("{} has several kernels called `{name}`", self.0.name)),
            (None, _) => Diagnostic::error(format!("{} has no kernel called `{name}`", self.0.name)),
        };
        let error = self.list_kernels(error);
        Err(error.suggest(name, self.0.code.kernels().iter().map(|kernel| &kernel.name)).into())
    }

    /// The module's one kernel.
    ///
    /// # Errors
    /// If it has none, or several.
    pub fn only_kernel(&self) -> Result<Kernel> {
        match self.kernels().len() {
            1 => Ok(Kernel { module: self.clone(), index: 0 }),
            0 => Err(Diagnostic::error(format!("{} has no kernels", self.0.name)).into()),
            count => {
                let error = Diagnostic::error(format!("{} has {count} kernels, so one must be named", self.0.name));
                Err(self.list_kernels(error).into())
            }
        }
    }

    fn list_kernels(&self, error: Diagnostic) -> Diagnostic {
        let listed = |name: &str| source_name(name).map_or(format!("`{name}`"), |full| format!("`{name}` (`{full}`)"));
        let mut names: Vec<_> = self.0.code.kernels().iter().map(|kernel| listed(&kernel.name)).collect();
        if names.len() > KERNELS_LISTED {
            names[KERNELS_LISTED] = format!("and {} more", names.len() - KERNELS_LISTED);
            names.truncate(KERNELS_LISTED + 1);
        }
        if names.is_empty() { error } else { error.note(format!("it has {}", names.join(", "))) }
    }
}

/// The function's name in an Itanium C++ symbol, with its namespaces and template arguments.
fn source_name(symbol: &str) -> Option<String> {
    let symbol = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"))?;
    symbol.demangle_with_options(&cpp_demangle::DemangleOptions::new().no_params().no_return_type()).ok()
}

/// Whether `name` is `full`, less any of its outer namespaces, its template arguments and its spaces.
fn is_short_for(name: &str, full: &str) -> bool {
    let [name, full] = [name, full].map(|text| format!("::{}", text.replace(' ', "")));
    let stem = full.split('<').next().unwrap_or_default();
    let wanted = name.split('<').next().unwrap_or_default();
    stem.ends_with(wanted) && (wanted == name || name[wanted.len()..] == full[stem.len()..])
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Module").field("name", &self.0.name).field("target", &self.target()).finish_non_exhaustive()
    }
}

/// One kernel of a [`Module`], which it keeps alive. Its `Display` form is its signature.
#[derive(Clone, Debug)]
pub struct Kernel {
    module: Module,
    index: usize,
}

impl Kernel {
    pub(crate) fn info(&self) -> &ir::KernelInfo {
        &self.module.0.code.kernels()[self.index]
    }

    pub(crate) fn prepare(&self, launch: &ir::Launch, crew: &mut dyn ir::Crew) -> Result<ir::Prepared<'_>> {
        Ok(self.module.0.code.prepare_with(self.index, launch, crew)?)
    }

    /// The module that it belongs to.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The name, as the file spells it.
    pub fn name(&self) -> &str {
        &self.info().name
    }

    /// The parameters that a launch must supply, or `None` if the file does not say, as in a bare SASS listing.
    pub fn params(&self) -> Option<Vec<Param>> {
        Some(self.info().params.as_ref()?.iter().cloned().map(Param).collect())
    }

    /// How many work-items run together as a wave (a warp, a sub-group).
    pub fn lanes(&self) -> u32 {
        self.info().lanes
    }

    /// The most work-items that a work-group may have.
    pub fn max_block_size(&self) -> u32 {
        self.info().max_group_size.min(lanesmith_engine::MAX_GROUP_SIZE)
    }

    /// The one block that the kernel allows, if it names one.
    pub fn required_block(&self) -> Option<[u32; 3]> {
        self.info().required_block
    }

    /// What the kernel needs, under names such as `vector_registers` and `shared_bytes`. They differ by target.
    pub fn resources(&self) -> impl Iterator<Item = (&str, u64)> {
        self.info().resources.iter().map(|&(name, amount)| (name, amount))
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let params = self.params().map(|params| params.iter().map(Param::to_string).collect::<Vec<_>>().join(", "));
        write!(f, "{}({})", self.name(), params.as_deref().unwrap_or("..."))
    }
}

/// One parameter of a [`Kernel`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param(pub(crate) ir::Param);

/// What kind of argument a [`Param`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParamKind {
    /// An array in global memory.
    Buffer,
    /// A size in bytes of shared memory: an OpenCL `local` pointer.
    Local,
    /// A number, a vector or a structure.
    Value,
    /// An array or a value. The file gives only the size, which is that of a pointer.
    BufferOrValue,
}

impl Param {
    /// Its name, if the file keeps it.
    pub fn name(&self) -> Option<&str> {
        self.0.name.as_deref()
    }

    /// Its type in the source language, such as `float*`, if the file keeps it.
    pub fn type_name(&self) -> Option<&str> {
        self.0.type_name.as_deref()
    }

    /// What it takes.
    pub fn kind(&self) -> ParamKind {
        match self.0.kind {
            ir::ParamKind::Buffer => ParamKind::Buffer,
            ir::ParamKind::Local => ParamKind::Local,
            ir::ParamKind::Value => ParamKind::Value,
            ir::ParamKind::BufferOrValue => ParamKind::BufferOrValue,
        }
    }

    /// The size of the value or of the pointer, in bytes.
    pub fn size(&self) -> usize {
        self.0.bytes as usize
    }

    /// The number type that its type name spells, or that it points to.
    pub(crate) fn scalar(&self) -> Option<Scalar> {
        let name = self.type_name()?.trim_start_matches("const ");
        Some(match name.strip_suffix('*').unwrap_or(name).trim_end() {
            "char" | "signed char" => Scalar::I8,
            "short" => Scalar::I16,
            "int" => Scalar::I32,
            "long" | "long long" => Scalar::I64,
            "uchar" | "unsigned char" => Scalar::U8,
            "ushort" | "unsigned short" => Scalar::U16,
            "uint" | "unsigned int" => Scalar::U32,
            "ulong" | "unsigned long" | "unsigned long long" => Scalar::U64,
            "half" | "__half" => Scalar::F16,
            "float" => Scalar::F32,
            "double" => Scalar::F64,
            other => other.parse().ok()?,
        })
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(name) = self.name() {
            write!(f, "{name}: ")?;
        }
        match (self.kind(), self.type_name()) {
            (ParamKind::Local, Some(type_name)) => write!(f, "local {type_name}"),
            (ParamKind::Local, None) => f.write_str("local"),
            (_, Some(type_name)) => f.write_str(type_name),
            (ParamKind::Buffer, None) => f.write_str("array"),
            (ParamKind::Value, None) => write!(f, "{}-byte value", self.size()),
            (ParamKind::BufferOrValue, None) => write!(f, "array or {}-byte value", self.size()),
        }
    }
}

impl fmt::Display for ParamKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Buffer => "buffer",
            Self::Local => "local",
            Self::Value => "value",
            Self::BufferOrValue => "buffer_or_value",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{is_short_for, source_name};

    #[test]
    fn finds_the_function_in_a_mangled_name() {
        let answers = |symbol, name| source_name(symbol).is_some_and(|full| is_short_for(name, &full));
        assert!(answers("_Z3add6float4Pf", "add"));
        assert!(answers("_ZN4math3addEPf", "add") && answers("_ZN4math3addEPf", "math::add"));
        assert!(answers("_Z6reduceILi32EfEvPf", "reduce") && answers("_Z6reduceILi32EfEvPf", "reduce<32,float>"));
        assert!(!answers("_Z6reduceILi32EfEvPf", "reduce<64,float>") && !answers("_ZN4math3addEPf", "dd"));
        assert!(!answers("_Z99add", "add") && !answers("add", "add"));
    }
}
