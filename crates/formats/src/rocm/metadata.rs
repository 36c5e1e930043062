//! What ROCm's metadata says, in YAML (version 2) and in MessagePack (version 3 and later).

use std::collections::{BTreeSet, HashMap};

use super::tree::Node;
use super::yaml;
use crate::bytes::{round_up, text};
use crate::error::{Result, Within, ensure, error};
use crate::escape::escape;
use crate::{Arg, ArgKind, Config, Hidden, Kernel, Key, Module, Syntax};

/// What an argument is, under its three names.
#[derive(Debug, PartialEq, Eq)]
pub struct ValueKind {
    /// In source.
    pub name: &'static str,
    /// In MessagePack. YAML has the same words in camel case.
    stored: &'static str,
    kind: ArgKind,
}

const fn kind(name: &'static str, stored: &'static str, kind: ArgKind) -> ValueKind {
    ValueKind { name, stored, kind }
}

/// A kind that came after clrxasm, and goes by its stored name in source too.
const fn later(stored: &'static str, hidden: Hidden) -> ValueKind {
    kind(stored, stored, ArgKind::Hidden(hidden))
}

const fn unused(name: &'static str, stored: &'static str) -> ValueKind {
    kind(name, stored, ArgKind::Hidden(Hidden::Other(stored)))
}

/// Every kind of argument.
pub const VALUE_KINDS: &[ValueKind] = &[
    kind("value", "by_value", ArgKind::Value),
    kind("globalbuf", "global_buffer", ArgKind::Global),
    kind("dynshptr", "dynamic_shared_pointer", ArgKind::Local(0)),
    kind("sampler", "sampler", ArgKind::Object("sampler")),
    kind("image", "image", ArgKind::Object("image")),
    kind("pipe", "pipe", ArgKind::Object("pipe")),
    kind("queue", "queue", ArgKind::Object("queue")),
    kind("gox", "hidden_global_offset_x", ArgKind::Hidden(Hidden::GlobalOffset(0))),
    kind("goy", "hidden_global_offset_y", ArgKind::Hidden(Hidden::GlobalOffset(1))),
    kind("goz", "hidden_global_offset_z", ArgKind::Hidden(Hidden::GlobalOffset(2))),
    unused("none", "hidden_none"),
    unused("printfbuf", "hidden_printf_buffer"),
    unused("defqueue", "hidden_default_queue"),
    unused("complact", "hidden_completion_action"),
    unused("multigridsyncarg", "hidden_multigrid_sync_arg"),
    unused("hidden_hostcall_buffer", "hidden_hostcall_buffer"),
    unused("hidden_heap_v1", "hidden_heap_v1"),
    later("hidden_block_count_x", Hidden::GroupCount(0)),
    later("hidden_block_count_y", Hidden::GroupCount(1)),
    later("hidden_block_count_z", Hidden::GroupCount(2)),
    later("hidden_group_size_x", Hidden::GroupSize(0)),
    later("hidden_group_size_y", Hidden::GroupSize(1)),
    later("hidden_group_size_z", Hidden::GroupSize(2)),
    later("hidden_remainder_x", Hidden::Remainder(0)),
    later("hidden_remainder_y", Hidden::Remainder(1)),
    later("hidden_remainder_z", Hidden::Remainder(2)),
    later("hidden_grid_dims", Hidden::GridDims),
    later("hidden_dynamic_lds_size", Hidden::DynamicLdsSize),
    later("hidden_shared_base", Hidden::SharedBase),
    later("hidden_private_base", Hidden::PrivateBase),
    later("hidden_queue_ptr", Hidden::Queue),
];

impl ValueKind {
    /// Whether the argument states the alignment of what it points to.
    pub fn has_pointee_align(&self) -> bool {
        matches!(self.kind, ArgKind::Local(_))
    }

    /// Whether the argument states an address space.
    pub fn has_address_space(&self) -> bool {
        self.has_pointee_align() || self.kind == ArgKind::Global
    }

    /// Whether the argument states the access that the source declares.
    pub fn has_access(&self) -> bool {
        matches!(self.kind, ArgKind::Object("image" | "pipe"))
    }

    /// Whether the argument states the access that the code makes.
    pub fn has_actual_access(&self) -> bool {
        self.has_access() || self.kind == ArgKind::Global
    }
}

/// The types of an argument's elements.
pub const VALUE_TYPES: &[&str] = &["struct", "i8", "u8", "i16", "u16", "f16", "i32", "u32", "f32", "i64", "u64", "f64"];
/// The address spaces.
pub const ADDRESS_SPACES: &[&str] = &["private", "global", "constant", "local", "generic", "region"];
/// The kinds of access.
pub const ACCESSES: &[&str] = &["default", "read_only", "write_only", "read_write"];
/// The qualifiers of an argument, in the order of [`HsaArg::qualifiers`].
pub const QUALIFIERS: [&str; 4] = ["const", "restrict", "volatile", "pipe"];

/// A kernel argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HsaArg {
    /// May be empty.
    pub name: Vec<u8>,
    /// May be empty.
    pub type_name: Vec<u8>,
    /// In bytes.
    pub size: u64,
    /// Its alignment in YAML metadata, and its offset in MessagePack.
    pub position: u64,
    /// What it is.
    pub kind: &'static ValueKind,
    /// One of [`VALUE_TYPES`].
    pub value_type: &'static str,
    /// The alignment of what it points to, or 0.
    pub pointee_align: u64,
    /// One of [`ADDRESS_SPACES`].
    pub address_space: Option<&'static str>,
    /// One of [`ACCESSES`].
    pub access: &'static str,
    /// One of [`ACCESSES`].
    pub actual_access: &'static str,
    /// Which of [`QUALIFIERS`] it has.
    pub qualifiers: [bool; 4],
}

/// A `printf` call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Printf {
    /// `None` for the first free number.
    pub id: Option<u64>,
    /// The size of each argument.
    pub sizes: Vec<u64>,
    /// The format string.
    pub format: Vec<u8>,
}

/// A field's key in YAML and in MessagePack; empty where it does not exist.
type Name = [&'static str; 2];

const VERSION: Name = ["Version", "amdhsa.version"];
const PRINTF: Name = ["Printf", "amdhsa.printf"];
const KERNELS: Name = ["Kernels", "amdhsa.kernels"];
const NAME: Name = ["Name", ".name"];
const SYMBOL: Name = ["SymbolName", ".symbol"];
const LANGUAGE: Name = ["Language", ".language"];
const LANGUAGE_VERSION: Name = ["LanguageVersion", ".language_version"];
const VECTOR_HINT: Name = ["VecTypeHint", ".vec_type_hint"];
const RUNTIME_HANDLE: Name = ["RuntimeHandle", ""];
const ARGS: Name = ["Args", ".args"];
const TYPE_NAME: Name = ["TypeName", ".type_name"];
const SIZE: Name = ["Size", ".size"];
const POSITION: Name = ["Align", ".offset"];
const KIND: Name = ["ValueKind", ".value_kind"];
const VALUE_TYPE: Name = ["ValueType", ".value_type"];
const POINTEE_ALIGN: Name = ["PointeeAlign", ".pointee_align"];
const ADDRESS_SPACE: Name = ["AddrSpaceQual", ".address_space"];
const ACCESS: Name = ["AccQual", ".access"];
const ACTUAL_ACCESS: Name = ["ActualAccQual", ".actual_access"];
const QUALIFIER_NAMES: [Name; 4] =
    [["IsConst", ".is_const"], ["IsRestrict", ".is_restrict"], ["IsVolatile", ".is_volatile"], ["IsPipe", ".is_pipe"]];

/// YAML nests these settings under `Attrs`.
const ATTRIBUTES: [(Key, Name); 2] = [
    (Key::GroupSizeHint, ["WorkGroupSizeHint", ".workgroup_size_hint"]),
    (Key::RequiredGroupSize, ["ReqdWorkGroupSize", ".reqd_workgroup_size"]),
];

/// YAML nests these under `CodeProps`.
const PROPERTIES: [(Key, Name); 11] = [
    (Key::MdKernargSize, ["KernargSegmentSize", ".kernarg_segment_size"]),
    (Key::MdLds, ["GroupSegmentFixedSize", ".group_segment_fixed_size"]),
    (Key::MdScratch, ["PrivateSegmentFixedSize", ".private_segment_fixed_size"]),
    (Key::MdKernargAlign, ["KernargSegmentAlign", ".kernarg_segment_align"]),
    (Key::MdWaveSize, ["WavefrontSize", ".wavefront_size"]),
    (Key::MdSgprs, ["NumSGPRs", ".sgpr_count"]),
    (Key::MdVgprs, ["NumVGPRs", ".vgpr_count"]),
    (Key::SpilledSgprs, ["NumSpilledSGPRs", ".sgpr_spill_count"]),
    (Key::SpilledVgprs, ["NumSpilledVGPRs", ".vgpr_spill_count"]),
    (Key::MaxGroupSize, ["MaxFlatWorkGroupSize", ".max_flat_workgroup_size"]),
    (Key::FixedGroupSize, ["FixedWorkGroupSize", ""]),
];

/// What clrxasm puts into MessagePack for a setting that the source does not state.
fn unstated(key: Key) -> u64 {
    let narrow = matches!(key, Key::MdWaveSize | Key::MdSgprs | Key::MdVgprs | Key::SpilledSgprs | Key::SpilledVgprs);
    if narrow { u64::from(u32::MAX - 1) } else { u64::MAX - 1 }
}

impl Node {
    /// YAML's scalars are all text.
    pub(super) fn number(&self) -> Result<u64> {
        let parse = |text: &str| match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => text.parse().ok(),
        };
        match self {
            Self::Number(number) => Some(*number),
            Self::Text(digits) => parse(&text(digits)),
            _ => None,
        }
        .ok_or_else(|| error!("expected a number that is not negative"))
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        match self {
            Self::Text(text) => Ok(text.clone()),
            Self::Other => Ok(Vec::new()),
            _ => Err(error!("expected a string")),
        }
    }

    fn truth(&self) -> Result<bool> {
        if let Self::Bool(value) = self {
            return Ok(*value);
        }
        match &self.bytes()?.to_ascii_lowercase()[..] {
            b"true" | b"yes" | b"on" | b"t" | b"y" | b"1" => Ok(true),
            b"false" | b"no" | b"off" | b"f" | b"n" | b"0" => Ok(false),
            _ => Err(error!("expected `true` or `false`")),
        }
    }

    fn list<T>(&self, item: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        match self {
            Self::List(items) => items.iter().map(item).collect(),
            Self::Other => Ok(Vec::new()),
            _ => Err(error!("expected a list")),
        }
    }

    fn array<const N: usize>(&self) -> Result<[u64; N]> {
        self.list(Self::number)?.try_into().map_err(|_| error!("expected {N} numbers"))
    }

    /// The choice that this word names, in snake case or in camel case.
    fn one_of<T>(&self, choices: &'static [T], name: impl Fn(&T) -> &str) -> Result<&'static T> {
        let word = text(&self.bytes()?);
        let fold = |word: &str| word.trim().replace('_', "").to_ascii_lowercase();
        let folded = fold(&word);
        choices.iter().find(|choice| fold(name(choice)) == folded).ok_or_else(|| error!("`{word}` is unknown"))
    }
}

/// A map that is being read.
#[derive(Clone, Copy)]
struct Fields<'a> {
    node: &'a Node,
    message_pack: bool,
}

impl<'a> Fields<'a> {
    fn of(self, node: &'a Node) -> Self {
        Self { node, ..self }
    }

    /// The map that YAML nests under `key`; MessagePack has its fields in this one.
    fn nested(self, key: &str) -> Self {
        if self.message_pack { self } else { self.of(self.node.get(key).unwrap_or(&Node::Other)) }
    }

    fn get<T>(self, name: Name, read: impl FnOnce(&'a Node) -> Result<T>) -> Result<Option<T>> {
        let key = name[usize::from(self.message_pack)];
        self.node.get(key).map(read).transpose().within(format_args!("field `{key}`"))
    }

    fn bytes(self, name: Name) -> Result<Vec<u8>> {
        Ok(self.get(name, Node::bytes)?.unwrap_or_default())
    }

    fn number(self, name: Name) -> Result<u64> {
        Ok(self.get(name, Node::number)?.unwrap_or(0))
    }

    fn word(self, name: Name, choices: &'static [&str]) -> Result<Option<&'static str>> {
        self.get(name, |node| node.one_of(choices, |word| word).copied())
    }

    fn settings(self, table: &[(Key, Name)], config: &mut Config) -> Result<()> {
        for &(key, name) in table {
            if key.syntax() == Syntax::GroupSize {
                self.get(name, |node| node.array::<3>().map(|size| config.set_list(key, size)))?;
            } else if let Some(number) = self.get(name, Node::number)?.filter(|&number| number != unstated(key)) {
                config.set(key, number);
            }
        }
        Ok(())
    }

    fn arg(self) -> Result<HsaArg> {
        let mut qualifiers = [false; 4];
        for (qualifier, name) in qualifiers.iter_mut().zip(QUALIFIER_NAMES) {
            *qualifier = self.get(name, Node::truth)?.unwrap_or(false);
        }
        Ok(HsaArg {
            name: self.bytes(NAME)?,
            type_name: self.bytes(TYPE_NAME)?,
            size: self.number(SIZE)?,
            position: self.number(POSITION)?,
            kind: self.get(KIND, |node| node.one_of(VALUE_KINDS, |kind| kind.stored))?.unwrap_or(&VALUE_KINDS[0]),
            value_type: self.word(VALUE_TYPE, VALUE_TYPES)?.unwrap_or(VALUE_TYPES[0]),
            pointee_align: self.number(POINTEE_ALIGN)?,
            address_space: self.word(ADDRESS_SPACE, ADDRESS_SPACES)?,
            access: self.word(ACCESS, ACCESSES)?.unwrap_or(ACCESSES[0]),
            actual_access: self.word(ACTUAL_ACCESS, ACCESSES)?.unwrap_or(ACCESSES[0]),
            qualifiers,
        })
    }

    fn kernel(self, kernel: &mut Kernel) -> Result<()> {
        let attributes = self.nested("Attrs");
        let config = kernel.config.insert(Config::default());
        attributes.settings(&ATTRIBUTES, config)?;
        self.nested("CodeProps").settings(&PROPERTIES, config)?;
        kernel.symbol = self.bytes(SYMBOL)?;
        kernel.language = self.bytes(LANGUAGE)?;
        kernel.language_version = self.get(LANGUAGE_VERSION, Node::array)?;
        kernel.vector_hint = attributes.bytes(VECTOR_HINT)?;
        kernel.runtime_handle = attributes.bytes(RUNTIME_HANDLE)?;
        let args = self.get(ARGS, |args| args.list(|node| Fields { node, message_pack: self.message_pack }.arg()))?;
        kernel.hsa_args = args.unwrap_or_default();
        Ok(())
    }
}

/// Fills the module and its kernels from their metadata.
pub(super) fn read(module: &mut Module, bytes: &[u8]) -> Result<()> {
    let message_pack = module.rocm.message_pack;
    let root = if message_pack { Node::from_message_pack(bytes)? } else { yaml::parse(bytes)? };
    ensure!(matches!(root, Node::Map(_)), "expected a map");
    let root = Fields { node: &root, message_pack };
    module.rocm.metadata_version = Some(root.get(VERSION, Node::array)?.unwrap_or_default());
    module.rocm.printfs = root.get(PRINTF, |calls| calls.list(read_printf))?.unwrap_or_default();
    let indexes: HashMap<_, _> = module.kernels.iter().map(|kernel| kernel.name.clone()).zip(0..).collect();
    for node in root.get(KERNELS, |kernels| kernels.list(|node| Ok(node.clone())))?.unwrap_or_default() {
        let fields = Fields { node: &node, message_pack };
        let (name, symbol) = (text(&fields.bytes(NAME)?), text(&fields.bytes(SYMBOL)?));
        if let Some(&index) = indexes.get(&name).or_else(|| indexes.get(symbol.strip_suffix(".kd")?)) {
            fields.kernel(&mut module.kernels[index]).in_kernel(&name)?;
        }
    }
    Ok(())
}

/// Reads `ID:COUNT:SIZE:...:FORMAT`.
fn read_printf(node: &Node) -> Result<Printf> {
    let call = node.bytes()?;
    let mut rest = &call[..];
    let mut number = || {
        let colon = rest.iter().position(|&byte| byte == b':').ok_or_else(|| error!("a colon is missing"))?;
        let digits = &rest[..colon];
        rest = &rest[colon + 1..];
        Node::text(digits.trim_ascii()).number()
    };
    let id = Some(number()?);
    let sizes = (0..number()?).map(|_| number()).collect::<Result<_>>()?;
    Ok(Printf { id, sizes, format: rest.to_vec() })
}

/// A map that is being written.
struct Map {
    entries: Vec<(Vec<u8>, Node)>,
    message_pack: bool,
}

impl Map {
    fn empty(&self) -> Self {
        Self { entries: Vec::new(), ..*self }
    }

    fn put(&mut self, name: Name, value: impl Into<Option<Node>>) {
        let key = name[usize::from(self.message_pack)];
        self.entries.extend(value.into().filter(|_| !key.is_empty()).map(|value| (key.into(), value)));
    }

    fn text(&mut self, name: Name, text: &[u8]) {
        self.put(name, (!text.is_empty()).then(|| Node::text(text)));
    }

    /// YAML leaves an empty list out.
    fn list(&mut self, name: Name, items: Vec<Node>) {
        self.put(name, (self.message_pack || !items.is_empty()).then_some(Node::List(items)));
    }

    fn word(&mut self, name: Name, word: &str) {
        let capitalise = |word: &str| word[..1].to_uppercase() + &word[1..];
        let camel = || word.replace("multigrid", "multi_grid").split('_').map(capitalise).collect();
        let word: String = if self.message_pack { word.into() } else { camel() };
        self.put(name, Node::text(word));
    }

    fn settings(&mut self, table: &[(Key, Name)], config: &Config) {
        for &(key, name) in table {
            let value = match key.syntax() {
                Syntax::GroupSize => config.group_size(key).map(|size| Node::numbers(&size)),
                _ => config.get(key).or(self.message_pack.then(|| unstated(key))).map(Node::Number),
            };
            self.put(name, value);
        }
    }

    fn nest(&mut self, key: &'static str, nested: Self) {
        if self.message_pack {
            self.entries.extend(nested.entries);
        } else if !nested.entries.is_empty() {
            self.put([key, ""], nested.finish());
        }
    }

    fn finish(mut self) -> Node {
        if self.message_pack {
            // The keys go in alphabetical order, but for one.
            let rank = |key: &[u8]| if key == POINTEE_ALIGN[1].as_bytes() { b".size~".to_vec() } else { key.to_vec() };
            self.entries.sort_by_cached_key(|entry| rank(&entry.0));
        }
        Node::Map(self.entries)
    }

    fn arg(mut self, arg: &HsaArg) -> Node {
        self.text(NAME, &arg.name);
        self.text(TYPE_NAME, &arg.type_name);
        self.put(SIZE, Node::Number(arg.size));
        self.put(POSITION, Node::Number(arg.position));
        self.word(KIND, arg.kind.stored);
        self.word(VALUE_TYPE, arg.value_type);
        self.put(POINTEE_ALIGN, arg.kind.has_pointee_align().then_some(Node::Number(arg.pointee_align)));
        if let Some(space) = arg.address_space {
            self.word(ADDRESS_SPACE, space);
        }
        let accesses = [
            (ACCESS, arg.access, arg.kind.has_access()),
            (ACTUAL_ACCESS, arg.actual_access, arg.kind.has_actual_access()),
        ];
        for (name, access, applies) in accesses {
            if applies && !(self.message_pack && access == ACCESSES[0]) {
                self.word(name, access);
            }
        }
        for (name, present) in QUALIFIER_NAMES.into_iter().zip(arg.qualifiers) {
            self.put(name, present.then_some(Node::Bool(true)));
        }
        self.finish()
    }

    fn kernel(mut self, kernel: &Kernel, config: &Config) -> Node {
        self.text(NAME, kernel.name.as_bytes());
        let implied = kernel.symbol.is_empty() && !self.message_pack;
        self.put(
            SYMBOL,
            Node::Text(if implied { format!("{}@kd", kernel.name).into() } else { kernel.symbol.clone() }),
        );
        self.text(LANGUAGE, &kernel.language);
        self.put(LANGUAGE_VERSION, kernel.language_version.map(|version| Node::numbers(&version)));
        let (mut attributes, mut properties) = (self.empty(), self.empty());
        attributes.settings(&ATTRIBUTES, config);
        attributes.text(VECTOR_HINT, &kernel.vector_hint);
        attributes.text(RUNTIME_HANDLE, &kernel.runtime_handle);
        self.nest("Attrs", attributes);
        self.list(ARGS, kernel.hsa_args.iter().map(|arg| self.empty().arg(arg)).collect());
        properties.settings(&PROPERTIES, config);
        self.nest("CodeProps", properties);
        self.finish()
    }
}

/// The metadata of a module whose kernels have these settings.
pub(super) fn write(module: &Module, configs: &[Config]) -> Result<Vec<u8>> {
    let message_pack = module.rocm.message_pack;
    let mut root = Map { entries: Vec::new(), message_pack };
    root.put(VERSION, Node::numbers(&module.rocm.metadata_version.unwrap_or([1, 0])));
    let calls = write_printfs(&module.rocm.printfs, message_pack)?;
    root.put(PRINTF, (!calls.is_empty()).then_some(Node::List(calls)));
    let kernels = module.kernels.iter().zip(configs).map(|(kernel, config)| root.empty().kernel(kernel, config));
    root.list(KERNELS, kernels.collect());
    let root = root.finish();
    Ok(if message_pack { root.to_message_pack() } else { yaml::print(&root) })
}

fn write_printfs(calls: &[Printf], message_pack: bool) -> Result<Vec<Node>> {
    let mut taken = BTreeSet::new();
    for id in calls.iter().filter_map(|call| call.id) {
        ensure!(taken.insert(id), "two `printf` calls have the number {id}");
    }
    let mut free = (1..).filter(|id| !taken.contains(id));
    let write = |call: &Printf| {
        let numbers = call.id.or_else(|| free.next()).into_iter().chain([call.sizes.len() as u64]);
        let prefix: String = numbers.chain(call.sizes.iter().copied()).map(|number| format!("{number}:")).collect();
        let format = if message_pack { call.format.clone() } else { escape(&call.format).into() };
        let pieces: Vec<_> = format.split(|&byte| byte == b':').collect();
        Node::Text([prefix.into_bytes(), pieces.join(&b"\\72"[..])].concat())
    };
    Ok(calls.iter().map(write).collect())
}

/// Each argument's offset in the argument block, and the end of the last.
pub(super) fn offsets(args: &[HsaArg], message_pack: bool) -> (Vec<u64>, u64) {
    let mut end = 0;
    let place = |arg: &HsaArg| {
        let offset = if message_pack { arg.position } else { round_up(end, arg.position) };
        end = offset.saturating_add(arg.size);
        offset
    };
    (args.iter().map(place).collect(), end)
}

impl HsaArg {
    pub(super) fn at(&self, offset: u64) -> Arg {
        let kind = match self.kind.kind {
            ArgKind::Local(_) => ArgKind::Local(self.pointee_align.clamp(1, 1 << 16) as u32),
            ArgKind::Global if self.address_space == Some("constant") => ArgKind::Constant,
            kind => kind,
        };
        Arg::new(&text(&self.name), &self.type_name, kind, offset, self.size)
    }
}
