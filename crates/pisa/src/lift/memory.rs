//! Loads, stores, atomics, fences and address casts.

use lanesmith_ir::{self as ir, Access, Address, Args, AtomicOp, FloatOp, Inst, Order, Scope, Value, Wide};

use super::subgroup::combining_op;
use super::{Lifter, constant_words, wide};
use crate::forms::{Field, Of};
use crate::model::{Base, Offset, Operand, Variable};
use crate::types::Space;

/// The null pointer of shared and of private memory. That of the other spaces is 0.
const NARROW_NULL: u32 = !0;

/// What `.memorder` promises, if the instruction is atomic. The engine's strongest order serves for `.seq_cst`.
fn order(l: &Lifter) -> Option<Order> {
    match l.mnemonic.name(Field::Memorder) {
        "relaxed" => Some(Order::Relaxed),
        "acquire" => Some(Order::Acquire),
        "release" => Some(Order::Release),
        "acq_rel" | "seq_cst" => Some(Order::AcquireRelease),
        _ => None,
    }
}

fn scope(l: &Lifter) -> Scope {
    match l.mnemonic.name(Field::Memscope) {
        "subgroup" => Scope::Wave,
        "workgroup" => Scope::Group,
        _ => Scope::Device,
    }
}

fn access(l: &Lifter, space: Space) -> Access {
    let shape = Of::Vector.resolve(l.mnemonic).shape;
    let space = match space {
        Space::Global | Space::Const => ir::Space::Global,
        Space::Shared => ir::Space::Shared,
        Space::Private => ir::Space::Private,
        Space::Generic => ir::Space::Generic,
    };
    Access::new(space, (shape.total_bits() / 8) as u8, shape.alignment() as u8)
}

/// The high word of the generic addresses of shared or private memory.
fn window(l: &Lifter, space: Space) -> Option<u32> {
    let layout = &l.plan.memory.layout;
    let window = match space {
        Space::Shared => layout.shared_window,
        Space::Private => layout.private_window,
        _ => None,
    };
    window.map(|address| (address >> 32) as u32)
}

/// `base + offset`, in the arithmetic of `space`.
fn displaced(l: &Lifter, space: Space, base: Wide, offset: Offset) -> Address {
    let b = l.b;
    match offset {
        Offset::Fixed(offset) => match offset.try_into() {
            Ok(offset) => Address::new(base, offset),
            Err(_) => b.add_wide(base, offset as u64).into(),
        },
        Offset::Held(held) => match l.read_held(held)[..] {
            [offset] if space.address_bits() == 32 => b.add(base.lo, offset).into(),
            [offset] => b.add_wide(base, b.extend(offset, true)).into(),
            ref offset => b.add_wide(base, wide(offset)).into(),
        },
    }
}

/// The engine knows only where shared and private memory end, so an access that names a variable in them is kept from
/// reaching into its neighbours here.
fn stay_within(l: &Lifter, variable: &Variable, offset: Offset, bytes: u8) {
    let space_bytes = match variable.space {
        Space::Shared => l.plan.memory.layout.shared_bytes,
        Space::Private => l.plan.memory.layout.private_bytes,
        _ => return,
    };
    let starts = variable.bytes.saturating_sub(u32::from(bytes) - 1);
    let inside = match offset {
        _ if variable.bytes == space_bytes => return,
        Offset::Fixed(offset) if (0..starts.into()).contains(&offset) => return,
        Offset::Fixed(_) => Value::FALSE,
        Offset::Held(offset) => l.b.below(l.read_held(offset)[0], starts),
    };
    l.b.require(inside, "the access is out of bounds of the variable that it names");
}

/// The manner and the address of the access that the operand at `index` makes.
fn locate(l: &Lifter, index: usize, order: Option<Order>) -> (Access, Address) {
    let Operand::Memory(base, offset) = l.instruction.operands[index] else {
        unreachable!("the table gives this form an address here")
    };
    let (base, variable) = match base {
        Base::Held(held) => (wide(&l.read_held(held)), None),
        Base::Symbol(id) => (l.address_of(id), l.plan.image.symbols[id].variable()),
    };
    let space =
        variable.map(|variable| variable.space).or(l.mnemonic.space(Field::Addrspace)).unwrap_or(Space::Generic);
    let access = Access { sync: order.map(|order| (order, scope(l))), ..access(l, space) };
    let address = displaced(l, space, base, offset);
    if let Some(variable) = variable {
        stay_within(l, variable, offset, access.bytes);
    }
    if let (Space::Generic, Some(_), Some(private)) = (space, order, window(l, Space::Private)) {
        l.b.require(l.b.ne(address.base.hi, private), "an atomic access cannot be made to private memory");
    }
    (access, address)
}

pub fn load(l: &Lifter) {
    let (access, address) = locate(l, 1, order(l));
    l.write(0, &l.b.load(access, address));
}

pub fn store(l: &Lifter) {
    let (access, address) = locate(l, 0, order(l));
    l.b.store(access, address, &l.read(1));
}

pub fn load_param(l: &Lifter) {
    let Operand::Param(index, offset) = l.instruction.operands[1] else {
        unreachable!("the table gives this form a parameter here")
    };
    let (argument, access) = (&l.plan.memory.arguments[index], access(l, Space::Const));
    let value = if let Offset::Fixed(at) = offset {
        let word = |bytes: &[u8]| Value::Const(bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)));
        argument.bytes[at as usize..][..access.bytes.into()].chunks(4).map(word).collect()
    } else {
        l.b.load(access, displaced(l, Space::Const, argument.address.into(), offset))
    };
    l.write(0, &value);
}

pub fn atomic(l: &Lifter) {
    let (access, address) = locate(l, 1, order(l).or(Some(Order::Relaxed)));
    let float = |op| AtomicOp::Apply(l.float_op(op));
    let op = match (l.operation(), l.ty().format()) {
        ("cas", _) => AtomicOp::CompareExchange,
        ("xchg", _) => AtomicOp::Exchange,
        ("incwrap", _) => AtomicOp::IncrementWrap,
        ("decwrap", _) => AtomicOp::DecrementWrap,
        (_, None) => AtomicOp::Apply(combining_op(l)),
        ("add", _) => float(FloatOp::Add),
        ("sub", _) => float(FloatOp::Sub),
        ("min", _) => float(FloatOp::Min),
        _ => float(FloatOp::Max),
    };
    let data: Args = if l.operands() == 2 { constant_words(1, l.bits()) } else { l.read_from(2) };
    l.write(0, &l.b.atomic(access, address, op, &data));
}

pub fn fence(l: &Lifter) {
    l.b.push(Inst::Fence(order(l).unwrap_or(Order::AcquireRelease), scope(l)));
}

fn window_in(l: &Lifter, field: Field) -> Option<u32> {
    window(l, l.mnemonic.space(field)?)
}

/// A null pointer stays one, here and in the cast back.
pub fn to_generic(l: &Lifter) {
    let (b, source) = (l.b, l.wide(1));
    let Some(window) = window_in(l, Field::From) else { return l.set_wide(source) };
    l.set_wide(b.select_wide(b.eq(source.lo, NARROW_NULL), 0.into(), Wide { lo: source.lo, hi: window.into() }));
}

/// An address outside the space becomes null, so that using it is a fault. The cast itself cannot be one: compilers
/// cast first and then select by `isaddr`.
pub fn from_generic(l: &Lifter) {
    let (b, source) = (l.b, l.wide(1));
    let Some(window) = window_in(l, Field::To) else { return l.set_wide(source) };
    l.set(b.select(b.eq(source.hi, window), source.lo, NARROW_NULL));
}

pub fn is_address(l: &Lifter) {
    let (b, high) = (l.b, l.wide(1).hi);
    let is_in = |space| window(l, space).map_or(Value::FALSE, |window| b.eq(high, window));
    l.set(match l.mnemonic.space(Field::Addrspace) {
        Some(space @ (Space::Shared | Space::Private)) => is_in(space),
        _ => b.not(b.or(is_in(Space::Shared), is_in(Space::Private))),
    });
}
