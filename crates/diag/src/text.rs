//! Text files as editors and shells save them.

/// The UTF-8 byte order mark.
pub const BOM: &[u8] = b"\xef\xbb\xbf";

/// DOS tools end a file with Ctrl-Z.
pub const END_OF_FILE: u8 = 0x1a;

/// A UTF-16 or UTF-32 encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wide {
    unit: usize,
    big_endian: bool,
}

impl Wide {
    /// Recognises the encoding from a file's first bytes: by its byte order mark, or else by the zeros that
    /// go with two ASCII characters.
    pub fn detect(start: &[u8]) -> Option<Self> {
        let (unit, big_endian) = match start {
            [0xff, 0xfe, 0, 0, ..] => (4, false),
            [0, 0, 0xfe, 0xff, ..] => (4, true),
            [0xff, 0xfe, ..] | [9..=126, 0, 9..=126, 0, ..] => (2, false),
            [0xfe, 0xff, ..] | [0, 9..=126, 0, 9..=126, ..] => (2, true),
            _ => return None,
        };
        Some(Self { unit, big_endian })
    }

    /// The text in UTF-8. Damaged and cut-off characters become U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> String {
        let append = |unit: u32, &byte: &u8| unit << 8 | u32::from(byte);
        let units = bytes.chunks(self.unit).map(|bytes| match (bytes.len() == self.unit, self.big_endian) {
            (false, _) => char::REPLACEMENT_CHARACTER as u32,
            (true, true) => bytes.iter().fold(0, append),
            (true, false) => bytes.iter().rev().fold(0, append),
        });
        let or_damaged = |character: Option<char>| character.unwrap_or(char::REPLACEMENT_CHARACTER);
        if self.unit == 2 {
            char::decode_utf16(units.map(|unit| unit as u16)).map(Result::ok).map(or_damaged).collect()
        } else {
            units.map(char::from_u32).map(or_damaged).collect()
        }
    }
}

/// Whether `character` is one of the blanks and invisible marks that come with text pasted from a page.
pub fn is_unusual_space(character: char) -> bool {
    !character.is_ascii()
        && (character.is_whitespace() || matches!(character, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}'))
}

/// Reads UTF-8, and takes each byte that is not UTF-8 as Latin-1.
pub fn lenient_utf8(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|&byte| char::from(byte)));
    }
    text
}

/// Decodes a file to text with `\n` line endings and, outside strings, only ASCII white space.
pub(crate) fn decode(bytes: Vec<u8>) -> String {
    let mut text = match Wide::detect(&bytes) {
        Some(wide) => wide.decode(&bytes),
        None => String::from_utf8(bytes).unwrap_or_else(|error| lenient_utf8(error.as_bytes())),
    };
    let body = text.trim_end();
    if body.ends_with(char::from(END_OF_FILE)) {
        text.truncate(body.trim_end_matches(char::from(END_OF_FILE)).len());
    }
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    if text.is_ascii() { text } else { tidy_spaces(text.trim_start_matches('\u{feff}')) }
}

fn tidy_spaces(text: &str) -> String {
    let (mut quoted, mut escaped) = (false, false);
    let tidy = |character| {
        quoted = character != '\n' && quoted != (character == '"' && !escaped);
        escaped = character == '\\' && !escaped;
        if !quoted && is_unusual_space(character) { ' ' } else { character }
    };
    text.chars().map(tidy).collect()
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let clean = "mov a, b // é\nret\n";
        let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let files: [Vec<u8>; 8] = [
            marked.clone().into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.chars().flat_map(|character| u32::from(character).to_le_bytes()).collect(),
            clean.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            b"mov a, b // \xe9\rret\r".into(),
            format!("{clean}\x1a").into(),
            "mov\u{a0}a,\u{200b}b // é\nret\n".into(),
        ];
        for file in files {
            assert_eq!(decode(file), clean);
        }
    }

    #[test]
    fn strings_keep_their_spaces() {
        assert_eq!(decode("\"\\\"\u{a0}\"\u{a0}".into()), "\"\\\"\u{a0}\" ");
    }
}
