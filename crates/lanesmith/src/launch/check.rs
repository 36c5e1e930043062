//! Whether a launch suits its kernel, decided before anything runs.

use lanesmith_diag::Diagnostic;
use lanesmith_ir as ir;
use lanesmith_values::Scalar;

use super::Launch;
use crate::{Error, ErrorKind, Kernel, Message, Param, ParamKind, Result};

/// The size of a null pointer for a kernel whose file lists no parameters.
const POINTER_BYTES: u32 = 8;
const MAX_SHARED_BYTES: u32 = 64 << 20;
const MAX_PRIVATE_BYTES: u64 = 4 << 30;

/// What is known of an argument without its memory.
#[derive(Clone, Debug)]
pub(crate) enum Given {
    Value(Vec<u8>, Option<Scalar>),
    /// Its size in bytes, and the type of its elements.
    Array(usize, Option<Scalar>),
    Local(u32),
    Null,
}

impl Kernel {
    /// The launch as a front end takes it, and warnings about arguments that are legal but suspect.
    pub(crate) fn check(&self, launch: &Launch, args: &[Given]) -> Result<(ir::Launch, Vec<Message>)> {
        let refuse = |diagnostic| Error::from(diagnostic).of_kind(ErrorKind::Launch);
        let params = self.params();
        let warnings = match &params {
            Some(params) => check_args(params, args)
                .map_err(|why| refuse(Diagnostic::error(why).note(format!("the kernel is {self}"))))?,
            None => Vec::new(),
        };
        self.check_sizes(launch).map_err(refuse)?;
        let args = args.iter().enumerate().map(|(index, arg)| match arg {
            Given::Value(bytes, _) => {
                let mut bytes = bytes.clone();
                bytes.resize(params.as_ref().map_or(bytes.len(), |params| params[index].size()), 0);
                ir::Arg::Value(bytes)
            }
            Given::Array(bytes, _) => ir::Arg::Buffer(*bytes as u64),
            Given::Local(bytes) => ir::Arg::Local(*bytes),
            Given::Null => {
                ir::Arg::Value(vec![0; params.as_ref().map_or(POINTER_BYTES, |params| params[index].0.bytes) as usize])
            }
        });
        let &Launch { grid, block, shared_bytes: dynamic_shared_bytes, stack_bytes, .. } = launch;
        Ok((ir::Launch { grid, block, dynamic_shared_bytes, stack_bytes, args: args.collect() }, warnings))
    }

    fn check_sizes(&self, launch: &Launch) -> Result<(), Diagnostic> {
        let volume = |size: [u32; 3]| size.into_iter().map(u128::from).product::<u128>();
        let show = |[x, y, z]: [u32; 3]| format!("{x},{y},{z}");
        let (name, grid, block) = (self.name(), show(launch.grid), show(launch.block));
        let (groups, items) = (volume(launch.grid), volume(launch.block));
        if groups == 0 || items == 0 {
            return Err(Diagnostic::error(format!("the grid is {grid} and the block {block}, but no size may be 0")));
        }
        if let Some(required) = self.required_block().filter(|&required| required != launch.block) {
            return Err(Diagnostic::error(format!("`{name}` requires the block {}, not {block}", show(required))));
        }
        let (most_items, most) = (self.max_block_size(), launch.max_work_items);
        if items > most_items.into() {
            let message = format!("the block {block} has {items} work-items, and `{name}` allows at most {most_items}");
            return Err(Diagnostic::error(message));
        }
        if groups * items > most.min(i64::MAX as u64).into() {
            let message = format!("the grid {grid} is too large: it has {} work-items", groups * items);
            return Err(Diagnostic::error(message)
                .note("the grid counts work-groups, not work-items")
                .help(format!("if you mean it, raise the limit of {most} with `--max-work-items`")));
        }
        Ok(())
    }
}

/// Refuses a work-group with more memory than any GPU gives one, before each host thread allocates that much.
pub(super) fn group_memory(prepared: ir::Prepared<'_>, block: [u32; 3]) -> Result<ir::Prepared<'_>> {
    let (shared, each) = (prepared.layout.shared_bytes, prepared.layout.private_bytes);
    if shared > MAX_SHARED_BYTES {
        return Err(Error::new(format!(
            "{shared} bytes of shared memory are too many: the limit is {MAX_SHARED_BYTES}"
        )));
    }
    let items = block.iter().product::<u32>().next_multiple_of(prepared.program.machine().lanes);
    if u64::from(each) * u64::from(items) > MAX_PRIVATE_BYTES {
        let need = format!("{each} bytes of private memory for each of {items} lanes");
        return Err(Error::new(format!("{need} are too many: the limit for a work-group is {MAX_PRIVATE_BYTES}")));
    }
    Ok(prepared)
}

fn check_args(params: &[Param], args: &[Given]) -> Result<Vec<Message>, String> {
    if params.len() != args.len() {
        let arguments = if params.len() == 1 { "argument" } else { "arguments" };
        return Err(format!("the kernel takes {} {arguments}, but was given {}", params.len(), args.len()));
    }
    let mut warnings = Vec::new();
    for (position, (param, arg)) in (1..).zip(params.iter().zip(args)) {
        let mismatch = || format!("argument {position} is {}, but the kernel takes `{param}`", describe(arg));
        if !suits(param, arg) {
            return Err(mismatch());
        }
        if let Some(note) = suspicion(param, arg) {
            warnings.push(Message(Diagnostic::warning(mismatch()).note(note)));
        }
    }
    Ok(warnings)
}

fn suits(param: &Param, arg: &Given) -> bool {
    match (param.kind(), arg) {
        (ParamKind::Buffer | ParamKind::BufferOrValue, Given::Array(..) | Given::Null) => true,
        (ParamKind::Local, Given::Local(_)) => true,
        (ParamKind::Value | ParamKind::BufferOrValue, Given::Value(bytes, scalar)) => {
            // A vector of three is padded to four.
            let is_triple = scalar.is_some_and(|scalar| bytes.len() == 3 * scalar.bytes());
            let fits = bytes.len() == param.size() || is_triple && bytes.len() / 3 * 4 == param.size();
            // An unsigned integer may stand for the bits of anything.
            let clashes = scalar.zip(param.scalar()).is_some_and(|(given, declared)| {
                if declared.is_float() { given.is_signed_integer() } else { given.is_float() }
            });
            fits && !clashes
        }
        _ => false,
    }
}

/// Kernels may view bits as they like, but these are nearly always slips.
fn suspicion(param: &Param, arg: &Given) -> Option<&'static str> {
    use Scalar::*;
    match (arg, param.scalar()?) {
        (Given::Array(_, Some(F64 | I64)), F16 | F32 | I32 | U32) => {
            Some("NumPy makes 64-bit arrays unless it is given a dtype")
        }
        (Given::Value(_, Some(U32 | U64)), F32 | F64) => Some("its bits are passed as they are, not converted"),
        _ => None,
    }
}

fn describe(arg: &Given) -> String {
    match arg {
        Given::Value(bytes, Some(scalar)) => format!("a value of {} bytes ({scalar})", bytes.len()),
        Given::Value(bytes, None) => format!("a value of {} bytes", bytes.len()),
        Given::Array(_, Some(scalar)) => format!("an array of {scalar}"),
        Given::Array(_, None) => "an array".to_owned(),
        Given::Local(_) => "local memory".to_owned(),
        Given::Null => "a null pointer".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn param(kind: ir::ParamKind, type_name: &str, bytes: u32) -> Param {
        Param(ir::Param { name: Some("x".into()), type_name: Some(type_name.into()), kind, bytes })
    }

    fn value(scalar: Scalar, count: usize) -> Given {
        Given::Value(vec![0; scalar.bytes() * count], Some(scalar))
    }

    #[test]
    fn a_value_needs_the_right_size_and_sort() {
        let float = param(ir::ParamKind::Value, "float", 4);
        assert!(suits(&float, &value(Scalar::F32, 1)) && suits(&float, &value(Scalar::U32, 1)));
        assert!(!suits(&float, &value(Scalar::F64, 1)) && !suits(&float, &value(Scalar::I32, 1)));
        assert!(!suits(&param(ir::ParamKind::Value, "uint", 4), &value(Scalar::F32, 1)));
        assert!(suits(&param(ir::ParamKind::Value, "float3", 16), &value(Scalar::F32, 3)));
    }

    #[test]
    fn doubles_for_floats_get_a_warning() {
        let params = [param(ir::ParamKind::Buffer, "float*", 8)];
        assert_eq!(check_args(&params, &[Given::Array(8, Some(Scalar::U8))]), Ok(Vec::new()));
        let warnings = check_args(&params, &[Given::Array(8, Some(Scalar::F64))]).unwrap();
        assert_eq!(warnings[0].text(), "argument 1 is an array of f64, but the kernel takes `x: float*`");
    }

    #[test]
    fn an_unsigned_integer_for_a_float_gets_a_warning() {
        let params = [param(ir::ParamKind::Value, "float", 4)];
        let warnings = |scalar| check_args(&params, &[value(scalar, 1)]).unwrap().len();
        assert_eq!([Scalar::F32, Scalar::U32].map(warnings), [0, 1]);
    }
}
