//! Carries any bytes through code that takes only UTF-8: the last 256 code points each stand for a byte.

use bstr::ByteSlice;

const FIRST: u32 = 0x10_ff00;

/// An escaped `-`. No escaping yields it, as ASCII stands for itself.
pub const STDIN: &str = "\u{10ff2d}";

/// Unless the locale `is_utf8`, each byte becomes one character.
pub fn encode(bytes: &[u8], is_utf8: bool) -> String {
    let mut text = String::with_capacity(bytes.len());
    for (start, end, character) in bytes.char_indices() {
        let original = &bytes[start..end];
        if character.is_ascii() || (is_utf8 && u32::from(character) < FIRST && original.is_utf8()) {
            text.push(character);
        } else {
            text.extend(original.iter().filter_map(|byte| char::from_u32(FIRST + u32::from(*byte))));
        }
    }
    text
}

pub fn decode(text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for (start, end, character) in text.char_indices() {
        match u8::try_from(u32::from(character).wrapping_sub(FIRST)) {
            Ok(byte) => bytes.push(byte),
            Err(_) => bytes.extend_from_slice(&text[start..end]),
        }
    }
    bytes
}

pub fn decode_text(text: &str) -> String {
    decode(text.as_bytes()).to_str_lossy().into()
}
