//! The name of each directive.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Permanence;
use super::blocks::Block;
use crate::{Binding, Query};

#[derive(Clone, Copy)]
pub(crate) enum Directive {
    Flow(Flow),
    Naming(Naming),
    Notice(Notice),
    Data(Data),
    Movement(Movement),
    Attribute(Attribute),
}

/// Decides which statements are read.
#[derive(Clone, Copy)]
pub(crate) enum Flow {
    If(Test),
    Else(Option<Test>),
    EndIf,
    Macro,
    Loop(Loop),
    End(Block),
    Exit,
    Purge,
    AlternateMacros(bool),
    MacrosIgnoreCase(bool),
    Include,
    Stop,
}

#[derive(Clone, Copy)]
pub(crate) enum Loop {
    Times,
    EachArgument,
    EachCharacter,
    For,
    While,
}

/// A condition: a question, and the answer that satisfies it.
#[derive(Clone, Copy)]
pub(crate) struct Test(pub Question, pub bool);

#[derive(Clone, Copy)]
pub(crate) enum Question {
    Zero,
    Negative,
    Positive,
    Defined,
    Blank,
    SameText,
    SameString,
    Target(Query),
}

/// Defines symbols and scopes.
#[derive(Clone, Copy)]
pub(crate) enum Naming {
    Assign(Permanence),
    Enum,
    Undefine,
    Scope,
    EndScope,
    Using,
    Unusing,
}

/// Says something, or nothing.
#[derive(Clone, Copy)]
pub(crate) enum Notice {
    Abort,
    Err,
    Error,
    Warning,
    Fail,
    Print,
    Title,
    Ignored,
}

/// Writes bytes. Sizes are in bytes.
#[derive(Clone, Copy)]
pub(crate) enum Data {
    Integers(u8),
    Octas,
    Floats(u8),
    Strings { unit: u8, terminated: bool },
    Fill { value_size: u8 },
    Binary,
}

/// Moves the position.
#[derive(Clone, Copy)]
pub(crate) enum Movement {
    Skip,
    Align { unit: u8 },
    AlignToPower,
    Origin,
    Absolute,
}

/// Describes a symbol for a binary's symbol table.
#[derive(Clone, Copy)]
pub(crate) enum Attribute {
    Bind(Binding),
    Size,
    Extern,
}

const FLOW: &[(&str, Flow)] = &[
    ("else", Flow::Else(None)),
    ("endif", Flow::EndIf),
    ("macro", Flow::Macro),
    ("endm endmacro", Flow::End(Block::Macro)),
    ("rept", Flow::Loop(Loop::Times)),
    ("irp", Flow::Loop(Loop::EachArgument)),
    ("irpc", Flow::Loop(Loop::EachCharacter)),
    ("for", Flow::Loop(Loop::For)),
    ("while", Flow::Loop(Loop::While)),
    ("endr endrept", Flow::End(Block::Loop)),
    ("exitm", Flow::Exit),
    ("purgem", Flow::Purge),
    ("altmacro", Flow::AlternateMacros(true)),
    ("noaltmacro", Flow::AlternateMacros(false)),
    ("macrocase", Flow::MacrosIgnoreCase(true)),
    ("nomacrocase", Flow::MacrosIgnoreCase(false)),
    ("include", Flow::Include),
    ("end", Flow::Stop),
];

/// Each of these also has a form with `else` before it.
const TESTS: &[(&str, Test)] = &[
    ("if ifne", Test(Question::Zero, false)),
    ("ifeq", Test(Question::Zero, true)),
    ("iflt", Test(Question::Negative, true)),
    ("ifge", Test(Question::Negative, false)),
    ("ifgt", Test(Question::Positive, true)),
    ("ifle", Test(Question::Positive, false)),
    ("ifdef", Test(Question::Defined, true)),
    ("ifndef ifnotdef", Test(Question::Defined, false)),
    ("ifb", Test(Question::Blank, true)),
    ("ifnb", Test(Question::Blank, false)),
    ("ifc", Test(Question::SameText, true)),
    ("ifnc", Test(Question::SameText, false)),
    ("ifeqs", Test(Question::SameString, true)),
    ("ifnes", Test(Question::SameString, false)),
    ("ifarch", Test(Question::Target(Query::Architecture), true)),
    ("ifnarch", Test(Question::Target(Query::Architecture), false)),
    ("ifgpu", Test(Question::Target(Query::Device), true)),
    ("ifngpu", Test(Question::Target(Query::Device), false)),
    ("iffmt", Test(Question::Target(Query::Format), true)),
    ("ifnfmt", Test(Question::Target(Query::Format), false)),
    ("if64", Test(Question::Target(Query::Bits64), true)),
    ("if32", Test(Question::Target(Query::Bits64), false)),
];

const NAMING: &[(&str, Naming)] = &[
    ("set equ", Naming::Assign(Permanence::Variable)),
    ("equiv", Naming::Assign(Permanence::Constant)),
    ("eqv", Naming::Assign(Permanence::Formula)),
    ("enum", Naming::Enum),
    ("undef", Naming::Undefine),
    ("scope", Naming::Scope),
    ("ends endscope", Naming::EndScope),
    ("using", Naming::Using),
    ("unusing", Naming::Unusing),
];

const NOTICES: &[(&str, Notice)] = &[
    ("abort", Notice::Abort),
    ("err", Notice::Err),
    ("error", Notice::Error),
    ("warning", Notice::Warning),
    ("fail", Notice::Fail),
    ("print", Notice::Print),
    ("title tittle sbttl version", Notice::Title),
    ("file line ln lflags", Notice::Ignored),
];

const DATA: &[(&str, Data)] = &[
    ("byte", Data::Integers(1)),
    ("hword short", Data::Integers(2)),
    ("int long word", Data::Integers(4)),
    ("quad", Data::Integers(8)),
    ("octa", Data::Octas),
    ("half", Data::Floats(2)),
    ("float single", Data::Floats(4)),
    ("double", Data::Floats(8)),
    ("ascii", Data::Strings { unit: 1, terminated: false }),
    ("asciz string", Data::Strings { unit: 1, terminated: true }),
    ("string16", Data::Strings { unit: 2, terminated: true }),
    ("string32", Data::Strings { unit: 4, terminated: true }),
    ("string64", Data::Strings { unit: 8, terminated: true }),
    ("fill", Data::Fill { value_size: 4 }),
    ("fillq", Data::Fill { value_size: 8 }),
    ("incbin", Data::Binary),
];

const MOVEMENTS: &[(&str, Movement)] = &[
    ("skip space", Movement::Skip),
    ("align balign", Movement::Align { unit: 1 }),
    ("balignw", Movement::Align { unit: 2 }),
    ("balignl", Movement::Align { unit: 4 }),
    ("p2align", Movement::AlignToPower),
    ("org", Movement::Origin),
    ("struct offset", Movement::Absolute),
];

const ATTRIBUTES: &[(&str, Attribute)] = &[
    ("global globl", Attribute::Bind(Binding::Global)),
    ("local", Attribute::Bind(Binding::Local)),
    ("weak", Attribute::Bind(Binding::Weak)),
    ("size", Attribute::Size),
    ("extern", Attribute::Extern),
];

/// A name without its dot, in lower case and padded with zeros.
type Key = u128;

static BY_NAME: LazyLock<FxHashMap<Key, Directive>> = LazyLock::new(|| {
    let mut map = FxHashMap::with_capacity_and_hasher(200, Default::default());
    let mut add = |prefix: &str, names: &str, directive| {
        map.extend(names.split(' ').map(|name| (key(prefix.bytes().chain(name.bytes())), directive)));
    };
    FLOW.iter().for_each(|&(names, flow)| add("", names, Directive::Flow(flow)));
    TESTS.iter().for_each(|&(names, test)| add("", names, Directive::Flow(Flow::If(test))));
    TESTS.iter().for_each(|&(names, test)| add("else", names, Directive::Flow(Flow::Else(Some(test)))));
    NAMING.iter().for_each(|&(names, naming)| add("", names, Directive::Naming(naming)));
    NOTICES.iter().for_each(|&(names, notice)| add("", names, Directive::Notice(notice)));
    DATA.iter().for_each(|&(names, data)| add("", names, Directive::Data(data)));
    MOVEMENTS.iter().for_each(|&(names, movement)| add("", names, Directive::Movement(movement)));
    ATTRIBUTES.iter().for_each(|&(names, attribute)| add("", names, Directive::Attribute(attribute)));
    map
});

#[inline]
fn key(name: impl Iterator<Item = u8>) -> Key {
    name.fold(0, |key, byte| key << 8 | Key::from(byte.to_ascii_lowercase()))
}

impl Directive {
    /// The directive that `name`, with its dot and in any letter case, stands for.
    #[inline]
    pub fn named(name: &[u8]) -> Option<Self> {
        let name = name.strip_prefix(b".").filter(|name| name.len() <= size_of::<Key>())?;
        BY_NAME.get(&key(name.iter().copied())).copied()
    }

    /// Every name, with its dot, in alphabetical order.
    pub fn names() -> impl Iterator<Item = String> {
        let spell = |key: &Key| format!(".{}", String::from_utf8_lossy(&key.to_be_bytes()).trim_start_matches('\0'));
        let mut names: Vec<String> = BY_NAME.keys().map(spell).collect();
        names.sort();
        names.into_iter()
    }

    /// Whether the directive is gone from the expanded source.
    pub fn expands(self) -> bool {
        matches!(self, Self::Flow(_))
    }

    /// Whether the directive is ours in front of another language, which keeps all the rest.
    pub fn serves_guests(self) -> bool {
        !matches!(
            self,
            Self::Data(_) | Self::Movement(_) | Self::Attribute(_) | Self::Notice(Notice::Title | Notice::Ignored)
        )
    }
}
