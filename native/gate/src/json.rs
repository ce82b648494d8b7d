//! Checks and measures JSON text without building a tree, which would lose key order and lone surrogates.

use serde::de::IgnoredAny;
use workcell_protocol::{Fault, Value};

pub(crate) const MAX_DEPTH: usize = 512;

/// What a scalar other than a string costs, and what an array or object costs besides its contents.
pub(crate) const ITEM_BYTES: u64 = 8;

/// How a byte array begins: it is base64 after an escape that no JSON writer of ours otherwise uses.
/// `js/shared/json-bytes.ts` reads it.
const BYTES_MARK: &str = "\"\\/";

/// A value for a guest. One that holds bytes goes as its text, for the guest's runtime to parse.
pub(crate) fn for_guest(text: String) -> Value {
    let has_bytes = memchr::memmem::find(text.as_bytes(), BYTES_MARK.as_bytes()).is_some();
    if has_bytes { Value::Bytes(text.into_bytes()) } else { Value::Json(text) }
}

/// The size of a value by the rules of the capability limits.
pub(crate) fn measure(text: &str, max_depth: usize) -> Result<u64, Fault> {
    let invalid = || Fault::type_error("ERR_INVALID_VALUE", "A value must be JSON-compatible plain data");
    serde_json::from_str::<IgnoredAny>(text).map_err(|_| invalid())?;

    let (mut size, mut depth, mut rest) = (0, 0, text);
    while let Some(first) = rest.bytes().next() {
        let mut token_length = 1;
        match first {
            b'[' | b'{' if depth == max_depth => {
                let message = format!("A value is nested too deeply: more than {MAX_DEPTH} levels");
                return Err(Fault::type_error("ERR_INVALID_VALUE", message));
            }
            b'[' | b'{' => (size, depth) = (size + ITEM_BYTES, depth + 1),
            b']' | b'}' => depth -= 1,
            b'"' => {
                let (length, decoded) = measure_string(rest).ok_or_else(invalid)?;
                let decoded = byte_count(&rest[..length]).unwrap_or(decoded);
                (size, token_length) = (size + decoded.max(1), length);
            }
            b't' | b'f' | b'n' | b'-' | b'0'..=b'9' => {
                let ends = |byte| matches!(byte, b',' | b']' | b'}') || u8::is_ascii_whitespace(&byte);
                token_length = rest.bytes().position(ends).unwrap_or(rest.len());
                if is_infinite(&rest[..token_length]) {
                    return Err(invalid());
                }
                size += ITEM_BYTES;
            }
            _ => {}
        }
        rest = rest.get(token_length..).ok_or_else(invalid)?;
    }
    Ok(size)
}

/// The length of the byte array that a string literal stands for, if it does.
fn byte_count(literal: &str) -> Option<u64> {
    let digits = literal.strip_prefix(BYTES_MARK)?.strip_suffix('"')?;
    let digits = digits.strip_suffix("==").or(digits.strip_suffix('=')).unwrap_or(digits);
    Some(digits.len() as u64 * 3 / 4)
}

/// Only an exponent or hundreds of digits can overflow, so most numbers need no parsing.
fn is_infinite(token: &str) -> bool {
    (token.len() > 300 || token.bytes().any(|byte| matches!(byte, b'e' | b'E')))
        && token.parse::<f64>().is_ok_and(f64::is_infinite)
}

/// The length of the string literal that `text` starts with, if it starts with one.
pub(crate) fn measure_string_at(text: &str) -> Option<usize> {
    text.starts_with('"').then(|| measure_string(text))?.map(|(length, _)| length)
}

/// The length of the string literal that `text` starts with, and the UTF-8 bytes of its value.
fn measure_string(text: &str) -> Option<(usize, u64)> {
    let (mut at, mut decoded) = (1, 0);
    loop {
        let plain = memchr::memchr2(b'"', b'\\', text.as_bytes().get(at..)?)?;
        (at, decoded) = (at + plain, decoded + plain);
        let (escape, bytes) = match text.as_bytes().get(at..)? {
            [b'"', ..] => return Some((at + 1, decoded as u64)),
            [_, b'u', ..] => {
                let unit = u32::from_str_radix(text.get(at + 2..at + 6)?, 16).ok()?;
                // A lone surrogate counts as the replacement character does.
                (6, char::from_u32(unit).map_or(3, char::len_utf8))
            }
            _ => (2, 1),
        };
        (at, decoded) = (at + escape, decoded + bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size(text: &str) -> Option<u64> {
        measure(text, MAX_DEPTH).ok()
    }

    #[test]
    fn strings_cost_their_utf8_bytes() {
        assert_eq!(size(r#""é\n\u0000\ud800\"""#), Some(2 + 1 + 1 + 3 + 1));
        assert_eq!(size(r#""""#), Some(1));
    }

    #[test]
    fn byte_arrays_cost_their_length() {
        assert_eq!(size(r#"["\/AAECAw==", "\/AAECAwQ=", "\/AAEC"]"#), Some(8 + 4 + 5 + 3));
    }

    #[test]
    fn other_items_cost_eight() {
        assert_eq!(size(r#"{"ab": [1.5e3, true, null, -0]}"#), Some(8 + 2 + 8 + 4 * 8));
    }

    #[test]
    fn what_is_not_plain_data_is_refused() {
        for text in ["", "[1,]", "1 2", "1e999", "[-1e999]", "undefined", r#""\x""#, r#"1,"code":0"#] {
            assert_eq!(size(text), None, "{text}");
        }
        assert_eq!(size(&"9".repeat(309)), None);
    }

    #[test]
    fn depth_is_bounded() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert_eq!(size(&nested(512)), Some(512 * 8));
        assert!(measure(&nested(200_000), MAX_DEPTH).unwrap_err().message.contains("too deeply"));
    }
}
