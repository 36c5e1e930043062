//! CLRX's syntax in LLVM's, where the two differ only in spelling. LLVM refuses what is left.

use lanesmith_gcn::{Encoding, Form, Generation, Inst, Slot, Target, Type};

use crate::sample::Sample;

/// LLVM 19 ignores `lit()`, so it is given this literal, which fits every operand and is no inline constant.
pub const PLACEHOLDER: u32 = 0x7654;

/// LLVM wants these modifiers in this order, and after any others.
#[rustfmt::skip]
const ORDER: [&str; 13] = [
    "clamp", "mul", "div", "dst_sel", "dst_unused", "src0_sel", "src1_sel", "row_mask", "bank_mask", "bound_ctrl", "fi",
    "glc", "slc",
];

#[rustfmt::skip]
const MESSAGES: [(&str, u8); 11] = [
    ("interrupt", 1), ("gs", 2), ("gs_done", 3), ("savewave", 4), ("stall_wave_gen", 5), ("halt_waves", 6),
    ("ordered_ps_done", 7), ("early_prim_dealloc", 8), ("gs_alloc_req", 9), ("get_doorbell", 10), ("system", 15),
];

/// The line for llvm-mc, and the literal that then replaces the placeholder in its bytes.
pub fn for_llvm(sample: &Sample, target: Target) -> (String, Option<u32>) {
    let (inst, mut text, mut literal) = (&sample.inst, sample.text(target), None);
    // Unlike CLRX, LLVM also inlines the bits of a small negative number of 16 bits.
    let is_negative_half = (0xfff0..=0xffff).contains(&inst.literal) && inst.row.encoding.is_valu();
    let written =
        if is_negative_half { format!("{:#x}", inst.literal) } else { format!("lit({})", inst.literal.cast_signed()) };
    if text.contains(&written) {
        (text, literal) = (text.replace(&written, &PLACEHOLDER.to_string()), Some(inst.literal));
    }
    if let Some((float, plainer)) =
        sample.float.and_then(|float| Some((float, plainer_float(float, inst.row.ty(Slot::Src0))?)))
    {
        text = text.replace(float, plainer);
    }
    let (name, rest) = text.split_once(' ').unwrap_or((&text, ""));
    if let Some(operand) = message(rest).or_else(|| branch(rest)) {
        return (format!("{name} {operand}"), None);
    }
    let is_integer_test = inst.row.encoding == Encoding::Vopc && !inst.row.ty(Slot::Src0).is_float();
    let name = if is_integer_test { name.replace("_lg_", "_ne_").replace("_tru_", "_t_") } else { name.into() };
    let suffix = match inst.form {
        Form::Sdwa => "_sdwa",
        _ if rest.ends_with("vop3") => "_e64",
        _ => "",
    };
    let mut words: Vec<_> = rest.split(' ').map(|word| modifier(word, target)).collect();
    drop_unused(&mut words, inst);
    if inst.form == Form::Sdwa && !inst.row.name.starts_with("v_cmp") && !inst[Slot::Dst].is_none() {
        words.extend((!rest.contains("dst_unused")).then(|| "dst_unused:UNUSED_PAD".into()));
    }
    if inst.row.name.starts_with("image_") && !rest.contains("dmask") {
        words.insert(words.iter().rposition(|word| word.ends_with(',')).map_or(0, |at| at + 2), "dmask:1".into());
    }
    words.sort_by_key(|word| ORDER.iter().position(|it| word.split(':').next() == Some(it)));
    (format!("{name}{suffix} {}", words.join(" ")), literal)
}

/// LLVM has no suffix for singles. For a double it wants all digits of 1/(2π), and it cuts where CLRX rounds.
fn plainer_float(float: &str, ty: Type) -> Option<&'static str> {
    match (float, ty) {
        ("2.5s", _) => Some("0x40200000"),
        ("0.1", Type::F64) => Some("0.100000023841857910156250"),
        ("0.15915494", Type::F64) => Some("0.15915494309189532"),
        _ => None,
    }
}

/// LLVM leaves out the operands that the modifiers turn off, or writes `off`.
fn drop_unused(words: &mut Vec<String>, inst: &Inst) {
    let is_unused = |slot| inst[slot].is_none() && inst.row.ty(slot) != Type::Void;
    match inst.row.encoding {
        Encoding::Mubuf | Encoding::Mtbuf if is_unused(Slot::ADDRESS) => words[1] = "off,".into(),
        Encoding::Flat | Encoding::Global | Encoding::Scratch if is_unused(Slot::Dst) => drop(words.remove(0)),
        _ => {}
    }
}

/// `sendmsg` with numbers, which LLVM takes in any combination.
fn message(operand: &str) -> Option<String> {
    let mut arguments = operand.strip_prefix("sendmsg(")?.strip_suffix(')')?.split(", ");
    let name = arguments.next()?;
    let number = MESSAGES.iter().find(|it| it.0 == name).map(|it| it.1).or_else(|| name[1..].parse().ok())?;
    let operation = arguments.next().unwrap_or("nop");
    let operation = ["nop", "cut", "emit", "emit-cut"].iter().position(|it| *it == operation)?;
    Some(format!("sendmsg({number}, {operation}, {})", arguments.next().unwrap_or("0")))
}

/// A branch's distance, in words from the next instruction.
fn branch(operands: &str) -> Option<String> {
    let (before, distance) = operands.split_once('.').filter(|it| it.0.is_empty() || it.0.ends_with(", "))?;
    Some(format!("{before}{}", distance.parse::<i32>().ok()? / 4 - 1))
}

fn modifier(word: &str, target: Target) -> String {
    match word.split_once(':').unwrap_or((word, "")) {
        ("vop3" | "sdwa", _) => String::new(),
        ("inst_offset", value) => format!("offset:{value}"),
        ("dst_unused", value) => format!("dst_unused:UNUSED_{}", value.to_uppercase()),
        (name @ ("dst_sel" | "src0_sel" | "src1_sel"), value) if value.len() == 5 => {
            format!("{name}:{}_{}", value[..4].to_uppercase(), &value[4..])
        }
        ("dim", value) => format!("dim:{}", value.to_uppercase()),
        ("format", value) if value.starts_with("[invalid") || value.starts_with("[reserved") => {
            let sixth = if target.generation < Generation::Gcn1_2 { "snorm_ogl" } else { "reserved_6" };
            let value = value.replace("reserved", "reserved_15").replace("snorm_ogl", sixth).to_uppercase();
            format!("format:{}", value.replace('[', "[BUF_DATA_FORMAT_").replace(',', ",BUF_NUM_FORMAT_"))
        }
        ("row_bcast15" | "row_bcast31", _) => word.replace("cast", "cast:"),
        ("bound_ctrl" | "fi" | "wave_shl" | "wave_shr" | "wave_rol" | "wave_ror", _) => format!("{word}:1"),
        _ => word.into(),
    }
}
