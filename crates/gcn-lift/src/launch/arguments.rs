//! The argument block, and the buffers and local memory that it points to.

use lanesmith_diag::Diagnostic;
use lanesmith_formats::{self as formats, ArgKind, Entry, Hidden};
use lanesmith_ir::{Arg, Launch, Layout, Param, ParamKind};

use super::GRANULE;
use crate::semantics::{PRIVATE_APERTURE, SHARED_APERTURE};

/// Room for the widest scalar load, which a compiler may start at the last argument.
const PADDING: usize = 64;

/// The sizes of a launch, as kernels are told them.
#[derive(Clone, Copy)]
pub struct Grid {
    pub groups: [u32; 3],
    pub group_size: [u32; 3],
    pub items: [u32; 3],
    /// Up to the last axis that has more than one work-item.
    pub dimensions: u32,
}

impl Grid {
    pub fn new(launch: &Launch) -> Result<Self, Diagnostic> {
        let mut items = [0; 3];
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let too_many = || Diagnostic::error(format!("GCN counts fewer than 2^32 work-items along the {name} axis"));
            items[axis] = launch.grid[axis].checked_mul(launch.block[axis]).ok_or_else(too_many)?;
        }
        let dimensions = items.iter().rposition(|&count| count > 1).unwrap_or(0) as u32 + 1;
        Ok(Self { groups: launch.grid, group_size: launch.block, items, dimensions })
    }
}

/// The parameter that the user sees, unless the argument is hidden.
pub fn parameter(arg: &formats::Arg) -> Option<Param> {
    let kind = match arg.kind {
        ArgKind::Hidden(_) => return None,
        ArgKind::Global | ArgKind::Constant => ParamKind::Buffer,
        ArgKind::Local(_) => ParamKind::Local,
        ArgKind::Value | ArgKind::Object(_) => ParamKind::Value,
    };
    let text = |text: &String| (!text.is_empty()).then(|| text.clone());
    let bytes = widening(arg).map_or(arg.size, |(element, _)| arg.size / 4 * element as u32);
    Some(Param { name: text(&arg.name), type_name: text(&arg.type_name), kind, bytes })
}

/// The size and the sign of a value's elements, if each of them is widened to a word, as Catalyst does.
fn widening(arg: &formats::Arg) -> Option<(usize, bool)> {
    let scalar = arg.type_name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let count: u32 = arg.type_name[scalar.len()..].parse().unwrap_or(1);
    let element = match scalar.strip_prefix('u').unwrap_or(scalar) {
        "char" => 1,
        "short" => 2,
        _ => return None,
    };
    (arg.kind == ArgKind::Value && arg.size / 4 >= count).then_some((element, !scalar.starts_with('u')))
}

/// For a binary that does not describe its arguments: each at its natural alignment, as a compiler places them.
fn natural_layout(given: &[Arg]) -> Vec<formats::Arg> {
    let mut end = 0u32;
    let place = |arg: &Arg| {
        let (kind, size) = match arg {
            Arg::Value(bytes) => (ArgKind::Value, bytes.len() as u32),
            Arg::Buffer(_) => (ArgKind::Global, 8),
            Arg::Local(_) => (ArgKind::Local(GRANULE), 4),
        };
        let offset = end.next_multiple_of(1 << size.trailing_zeros().min(7));
        end = offset + size;
        formats::Arg { name: String::new(), type_name: String::new(), kind, offset, size, resource: None }
    };
    given.iter().map(place).collect()
}

/// Catalyst: the descriptor through which a buffer is reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resource {
    Uav(u32),
    ConstantBuffer(u32),
}

impl Resource {
    fn of(arg: &formats::Arg, entry: &Entry) -> Option<Self> {
        // The drivers that give the program's constants no UAV give none to constant arguments either.
        let is_constant_buffer = arg.kind == ArgKind::Constant && entry.constants.is_none();
        arg.resource.map(if is_constant_buffer { Self::ConstantBuffer } else { Self::Uav })
    }

    pub fn number(self) -> u32 {
        let (Self::Uav(number) | Self::ConstantBuffer(number)) = self;
        number
    }
}

/// Whether the argument is an offset from a descriptor of its own, rather than an address.
///
/// A long pointer to a UAV may be used flat too, so there the descriptor's base is zero.
pub fn is_offset(arg: &formats::Arg, entry: &Entry) -> bool {
    let Some(resource) = Resource::of(arg, entry) else { return false };
    let users = entry.args.iter().flatten().filter(|other| Resource::of(other, entry) == Some(resource));
    users.count() == 1 && (arg.size < 8 || matches!(resource, Resource::ConstantBuffer(_)))
}

pub struct Arguments {
    pub block: Vec<u8>,
    /// With the base of each.
    pub resources: Vec<(Resource, u64)>,
}

impl Arguments {
    /// Also places the buffers, and sets the size of local memory.
    pub fn new(
        entry: &Entry,
        launch: &Launch,
        grid: Grid,
        queue: u64,
        layout: &mut Layout,
    ) -> Result<Self, Diagnostic> {
        let args = entry.args.clone().unwrap_or_else(|| natural_layout(&launch.args));
        let size = args.iter().map(|arg| arg.offset + arg.size).fold(entry.args_size, u32::max);
        let mut this = Self { block: vec![0; size as usize + PADDING], resources: Vec::new() };
        let mut lds = u64::from(entry.lds_size) + u64::from(launch.dynamic_shared_bytes);

        let visible = args.iter().filter(|arg| !matches!(arg.kind, ArgKind::Hidden(_)));
        for (index, (arg, given)) in visible.zip(&launch.args).enumerate() {
            match (given, arg.kind) {
                (_, ArgKind::Object(what)) => {
                    let message = format!("argument {} is of a kind that is not supported: {what}", index + 1);
                    return Err(Diagnostic::error(message));
                }
                (Arg::Value(bytes), _) => this.put_value(arg, bytes),
                (&Arg::Buffer(bytes), _) => this.put_pointer(arg, entry, layout.add_buffer(index, bytes)?),
                (&Arg::Local(bytes), kind) => {
                    let alignment = if let ArgKind::Local(alignment) = kind { alignment.max(GRANULE) } else { GRANULE };
                    lds = lds.next_multiple_of(alignment.into());
                    this.put(arg, &lds.to_le_bytes());
                    lds += u64::from(bytes);
                }
            }
        }
        layout.shared_bytes = lds.next_multiple_of(GRANULE.into()).try_into().unwrap_or(u32::MAX);

        for arg in &args {
            let ArgKind::Hidden(hidden) = arg.kind else { continue };
            let along = |sizes: [u32; 3], axis: u8| u64::from(sizes[usize::from(axis)]);
            let value = match hidden {
                Hidden::GlobalSize(axis) => along(grid.items, axis),
                Hidden::GroupCount(axis) => along(grid.groups, axis),
                Hidden::GroupSize(axis) => along(grid.group_size, axis),
                Hidden::GridDims => grid.dimensions.into(),
                Hidden::DynamicLdsSize => lds - u64::from(entry.lds_size),
                Hidden::SharedBase => SHARED_APERTURE >> 32,
                Hidden::PrivateBase => PRIVATE_APERTURE >> 32,
                Hidden::Queue => queue,
                Hidden::GlobalOffset(_) | Hidden::Remainder(_) | Hidden::Other(_) => 0,
            };
            this.put(arg, &value.to_le_bytes());
        }
        Ok(this)
    }

    fn put(&mut self, arg: &formats::Arg, bytes: &[u8]) {
        let bytes = &bytes[..bytes.len().min(arg.size as usize)];
        self.block[arg.offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    fn put_value(&mut self, arg: &formats::Arg, bytes: &[u8]) {
        let Some((size, signed)) = widening(arg) else { return self.put(arg, bytes) };
        let widen = |element: &[u8]| {
            let mut word = [if signed && element[element.len() - 1] >= 0x80 { 0xff } else { 0 }; 4];
            word[..element.len()].copy_from_slice(element);
            word
        };
        self.put(arg, &bytes.chunks(size).flat_map(widen).collect::<Vec<_>>());
    }

    fn put_pointer(&mut self, arg: &formats::Arg, entry: &Entry, address: u64) {
        let base = if is_offset(arg, entry) { address } else { 0 };
        self.resources.extend(Resource::of(arg, entry).map(|resource| (resource, base)));
        self.put(arg, &(address - base).to_le_bytes());
    }
}
