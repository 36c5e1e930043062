//! The tree that metadata is made of, and its MessagePack encoding.

use rmp::Marker;
use rmp::encode::{self, ByteBuf};

use crate::bytes::Cursor;
use crate::error::{Result, ensure, error};

/// Metadata nests four deep.
pub(super) const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Node {
    /// Nothing, or a value of a type that no known field has.
    Other,
    Bool(bool),
    Number(u64),
    Text(Vec<u8>),
    List(Vec<Node>),
    Map(Vec<(Vec<u8>, Node)>),
}

impl Node {
    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self::Text(text.as_ref().to_vec())
    }

    pub fn numbers(numbers: &[u64]) -> Self {
        Self::List(numbers.iter().copied().map(Self::Number).collect())
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Map(entries) = self else { return None };
        entries.iter().rfind(|entry| entry.0 == key.as_bytes()).map(|entry| &entry.1)
    }

    pub fn from_message_pack(bytes: &[u8]) -> Result<Self> {
        Self::unpack(&mut Cursor::new(bytes), 0)
    }

    fn unpack(input: &mut Cursor, depth: usize) -> Result<Self> {
        use Marker::*;
        ensure!(depth <= MAX_DEPTH, "values nest more than {MAX_DEPTH} deep");
        let marker = Marker::from_u8(input.take(1, "a value")?[0]);
        let width = match marker {
            U8 | I8 | Str8 | Bin8 => 1,
            U16 | I16 | Str16 | Bin16 | Array16 | Map16 => 2,
            U32 | I32 | F32 | Str32 | Bin32 | Array32 | Map32 => 4,
            U64 | I64 | F64 => 8,
            _ => 0,
        };
        let operand = input.take(width, "a number")?;
        let number = match marker {
            FixPos(number) | FixStr(number) | FixArray(number) | FixMap(number) => number.into(),
            _ => operand.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)),
        };
        // Lists and maps grow as their items are read, so a false length costs nothing.
        let mut items = |count| (0..count).map(|_| Self::unpack(input, depth + 1)).collect::<Result<Vec<_>>>();
        Ok(match marker {
            True | False => Self::Bool(marker == True),
            I8 | I16 | I32 | I64 if operand[0] >= 0x80 => Self::Other,
            FixPos(_) | U8 | U16 | U32 | U64 | I8 | I16 | I32 | I64 => Self::Number(number),
            Null | FixNeg(_) | F32 | F64 => Self::Other,
            FixArray(_) | Array16 | Array32 => Self::List(items(number)?),
            FixMap(_) | Map16 | Map32 => {
                let mut items = items(2 * number)?.into_iter();
                let entries = std::iter::from_fn(|| items.next().zip(items.next()));
                Self::Map(entries.filter_map(|(key, value)| Some((key.into_text()?, value))).collect())
            }
            FixStr(_) | Str8 | Str16 | Str32 | Bin8 | Bin16 | Bin32 => Self::text(input.take(number, "a string")?),
            _ => return Err(error!("a value has the unknown type {:#04x}", marker.to_u8())),
        })
    }

    fn into_text(self) -> Option<Vec<u8>> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn to_message_pack(&self) -> Vec<u8> {
        let mut out = ByteBuf::new();
        self.pack(&mut out);
        out.into_vec()
    }

    /// Writing to a `ByteBuf` cannot fail, so the results say nothing.
    fn pack(&self, out: &mut ByteBuf) {
        let pack_text = |text: &[u8], out: &mut ByteBuf| {
            _ = encode::write_str_len(out, text.len() as u32);
            out.as_mut_vec().extend(text);
        };
        match self {
            Self::Other => _ = encode::write_nil(out),
            Self::Bool(value) => _ = encode::write_bool(out, *value),
            Self::Number(value) => _ = encode::write_uint(out, *value),
            Self::Text(text) => pack_text(text, out),
            Self::List(items) => {
                _ = encode::write_array_len(out, items.len() as u32);
                items.iter().for_each(|item| item.pack(out));
            }
            Self::Map(entries) => {
                _ = encode::write_map_len(out, entries.len() as u32);
                for (key, value) in entries {
                    pack_text(key, out);
                    value.pack(out);
                }
            }
        }
    }
}
