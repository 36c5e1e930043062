//! The "Restrictions" paragraphs that concern qualifiers alone. Those on operands follow from each operand's role.

use super::Field::{Addrspace, Cache, Dsat, From, Memorder, Memscope, Number, Op, To, Type, Vec};
use super::{Field, Mnemonic, Restriction};

const fn rule(field: Field, holds: fn(&Mnemonic) -> bool, otherwise: &'static str) -> Restriction {
    Restriction { field, holds, otherwise }
}

fn is_ordered(m: &Mnemonic) -> bool {
    !matches!(m.name(Memorder), "" | "relaxed")
}

fn is_global(m: &Mnemonic) -> bool {
    m.name(Addrspace) == "global"
}

fn bits(m: &Mnemonic, field: Field) -> u32 {
    m.data_type(field).shape.bits
}

pub const DP4A: &[Restriction] = &[rule(Dsat, |m| m.name(Op) != "uu", "cannot be used with `.uu`")];

pub const WIDENS: &[Restriction] = &[rule(To, |m| bits(m, To) > bits(m, From), "must be wider than the source's type")];

pub const NARROWS: &[Restriction] =
    &[rule(To, |m| bits(m, To) < bits(m, From), "must be narrower than the source's type")];

pub const SUBVECTOR: &[Restriction] =
    &[rule(Number, |m| m.number.is_multiple_of(m.elements()), "must be a multiple of the number of elements")];

const V3: Restriction = rule(Vec, |m| m.elements() != 3 || bits(m, Type) >= 32, "needs `.32b` or `.64b`");
const V8: Restriction = rule(Vec, |m| m.elements() != 8 || bits(m, Type) == 32, "needs `.32b`");
const CACHE: Restriction = rule(Cache, |m| m.name(Addrspace) != "shared", "cannot be used with `.shared`");
const SCOPE: Restriction = rule(Memscope, is_ordered, "needs a memory order stronger than `.relaxed`");
const ORDER: Restriction =
    rule(Memorder, |m| !is_ordered(m) || m.has(Memscope), "needs a scope: `.workgroup`, `.gpu` or `.system`");

pub const PARAM_ACCESS: &[Restriction] = &[V3, V8];

pub const PLAIN_ACCESS: &[Restriction] = &[
    V3,
    V8,
    CACHE,
    rule(Memorder, |m| !matches!(m.name(Addrspace), "private" | "const"), "cannot be used with `.private` or `.const`"),
];

pub const ATOMIC_ACCESS: &[Restriction] =
    &[CACHE, SCOPE, ORDER, rule(Type, |m| bits(m, Type) != 64 || is_global(m), "is atomic only in `.global`")];

pub const FATOM: &[Restriction] = &[
    CACHE,
    SCOPE,
    ORDER,
    rule(
        Type,
        |m| bits(m, Type) != 64 || (is_global(m) && matches!(m.name(Op), "add" | "sub")),
        "needs `.global`, and `.add` or `.sub`",
    ),
];

pub const IATOM: &[Restriction] = &[
    CACHE,
    SCOPE,
    ORDER,
    rule(
        Type,
        |m| bits(m, Type) != 16 || !m.name(Op).ends_with("wrap"),
        "cannot be used with `.incwrap` or `.decwrap`",
    ),
    rule(Type, |m| bits(m, Type) != 64 || is_global(m) || m.name(Op) == "cas", "needs `.global` or `.cas`"),
    rule(Type, |m| bits(m, Type) != 128 || matches!(m.name(Op), "xchg" | "cas"), "needs `.xchg` or `.cas`"),
];
