//! The sequences for Intel's PISA.

use super::sequence::{Request, Sequence, emit};

pub fn lower(request: Request) -> Sequence {
    let (bits, elements, extreme) = (request.bits(), request.elements(), request.extreme());
    let (register, kind) = match elements {
        1 => (format!(".{bits}b"), format!("{bits}b")),
        _ => (format!(".v{elements}.{bits}b"), format!("{bits}bx{elements}")),
    };
    let registers = ["%a", "%b", "%c", "%d"].map(str::to_owned);
    let setup = vec![format!(".reg {register} %a, %b, %c, %d;")];
    let mut sequence = Sequence { comment: "//", registers, setup, instructions: Vec::new(), elements };
    // A packed instruction takes no immediate, so a constant goes into `%k`.
    let constant = |word: u32| {
        [
            format!(".reg {register} %k;"),
            ".reg .32b %word;".to_owned(),
            format!("mov.32b %word, {word:#x};"),
            format!("mov.32b %k.{}, %word;", &"xyzw"[..elements as usize]),
        ]
    };
    emit!(sequence, "iadd.{kind} %d, %a, %b;");
    if bits == 8 && !request.is_signed() {
        // Bytes have only a signed comparison. Adding 128 turns the unsigned order into the signed one, and back.
        sequence.setup.extend(constant(0x8080_8080));
        sequence.setup.push(format!(".reg {register} %t;"));
        emit!(sequence, "iadd.{kind} %d, %d, %k;");
        emit!(sequence, "iadd.{kind} %t, %c, %k;");
        emit!(sequence, "s{extreme}.{kind} %d, %d, %t;");
        emit!(sequence, "iadd.{kind} %d, %d, %k;");
    } else {
        emit!(sequence, "{}{extreme}.{kind} %d, %d, %c;", if request.is_signed() { 's' } else { 'u' });
    }
    if request.relu && elements == 1 {
        emit!(sequence, "smax.{kind} %d, %d, 0;");
    } else if request.relu {
        sequence.setup.extend(constant(0));
        emit!(sequence, "smax.{kind} %d, %d, %k;");
    }
    sequence
}
