//! C's escape sequences, which ROCm's metadata and listings both use.

const NAMED: [(u8, u8); 7] = [(7, b'a'), (8, b'b'), (9, b't'), (10, b'n'), (11, b'v'), (12, b'f'), (13, b'r')];

/// Each byte as it is written between quotes.
pub fn escapes(bytes: &[u8]) -> impl Iterator<Item = String> {
    // A digit after an octal escape of fewer than three digits would be read as part of it.
    let mut open = false;
    bytes.iter().map(move |&byte| {
        let named = NAMED.iter().find(|pair| pair.0 == byte).map(|pair| pair.1);
        let letter = named.or(b"\"'\\".contains(&byte).then_some(byte));
        let octal = letter.is_none() && (!(b' '..=b'~').contains(&byte) || open && (b'0'..b'8').contains(&byte));
        open = octal && byte < 0o100;
        match letter {
            Some(letter) => format!("\\{}", char::from(letter)),
            None if octal => format!("\\{byte:o}"),
            None => char::from(byte).into(),
        }
    })
}

/// The bytes as they are written between quotes.
pub fn escape(bytes: &[u8]) -> String {
    escapes(bytes).collect()
}

/// The byte that the text after a backslash stands for, and the length of that text.
pub(crate) fn unescape(text: &[u8]) -> Option<(u8, usize)> {
    let digits = |text: &[u8], radix, most| {
        let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
        digits.fold((0u8, 0), |(value, count), digit| (value.wrapping_mul(radix as u8) | digit as u8, count + 1))
    };
    Some(match *text.first()? {
        b'x' => Some(digits(&text[1..], 16, 2)).filter(|it| it.1 > 0).map(|(value, count)| (value, count + 1))?,
        b'0'..=b'7' => digits(text, 8, 3),
        letter => (NAMED.iter().find(|pair| pair.1 == letter).map_or(letter, |pair| pair.0), 1),
    })
}
