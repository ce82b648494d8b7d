//! Checks and measures JSON text without building a tree, which would lose key order and lone surrogates.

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

/// The size of a value by the rules of the capability limits. One pass also checks all of JSON's grammar.
pub(crate) fn measure(text: &str, max_depth: usize) -> Result<u64, Fault> {
    let mut scan = Scan { text, at: 0, size: 0, closers: Vec::new() };
    if scan.value(max_depth).is_some() && scan.at == text.len() {
        return Ok(scan.size);
    }
    let message = if scan.closers.len() > max_depth {
        format!("A value is nested too deeply: more than {MAX_DEPTH} levels")
    } else {
        "A value must be JSON-compatible plain data".to_owned()
    };
    Err(Fault::type_error("ERR_INVALID_VALUE", message))
}

struct Scan<'a> {
    text: &'a str,
    at: usize,
    size: u64,
    /// The bracket that ends each open container.
    closers: Vec<u8>,
}

impl Scan<'_> {
    fn value(&mut self, max_depth: usize) -> Option<()> {
        loop {
            match self.peek()? {
                b'"' => self.string()?,
                opener @ (b'[' | b'{') => {
                    let closer = if opener == b'[' { b']' } else { b'}' };
                    (self.at, self.size) = (self.at + 1, self.size + ITEM_BYTES);
                    self.closers.push(closer);
                    (self.closers.len() <= max_depth).then_some(())?;
                    if self.peek()? != closer {
                        self.key_before(closer)?;
                        continue;
                    }
                }
                _ => self.scalar()?,
            }
            loop {
                let next = self.peek();
                let Some(&closer) = self.closers.last() else { return Some(()) };
                self.at += 1;
                if next? == b',' {
                    self.key_before(closer)?;
                    break;
                }
                self.closers.pop().filter(|_| next == Some(closer))?;
            }
        }
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    fn key_before(&mut self, closer: u8) -> Option<()> {
        if closer == b'}' {
            self.peek().filter(|&byte| byte == b'"')?;
            self.string()?;
            self.peek().filter(|&byte| byte == b':')?;
            self.at += 1;
        }
        Some(())
    }

    fn string(&mut self) -> Option<()> {
        let rest = self.text.get(self.at..)?;
        let (length, decoded) = measure_string(rest)?;
        self.size += byte_count(rest.get(..length)?).unwrap_or(decoded).max(1);
        self.at += length;
        Some(())
    }

    fn scalar(&mut self) -> Option<()> {
        let rest = self.text.get(self.at..)?;
        let word = ["true", "false", "null"].into_iter().find(|word| rest.starts_with(word));
        self.at += word.map(str::len).or_else(|| number_length(rest))?;
        self.size += ITEM_BYTES;
        Some(())
    }
}

/// The length of the finite number that `text` starts with.
fn number_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let after_digits = |start: usize| {
        let count = bytes.get(start..)?.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(start + count)
    };
    let start = usize::from(text.starts_with('-'));
    let mut end = if bytes.get(start) == Some(&b'0') { start + 1 } else { after_digits(start)? };
    if bytes.get(end) == Some(&b'.') {
        end = after_digits(end + 1)?;
    }
    let has_exponent = matches!(bytes.get(end), Some(b'e' | b'E'));
    if has_exponent {
        end = after_digits(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
    }
    // Only an exponent or hundreds of digits can overflow, so most numbers need no parsing.
    let may_overflow = has_exponent || end > 300;
    (!may_overflow || text.get(..end)?.parse().is_ok_and(f64::is_finite)).then_some(end)
}

/// The length of the byte array that a string literal stands for, if it does.
fn byte_count(literal: &str) -> Option<u64> {
    let digits = literal.strip_prefix(BYTES_MARK)?.strip_suffix('"')?;
    let digits = digits.strip_suffix("==").or(digits.strip_suffix('=')).unwrap_or(digits);
    Some(digits.len() as u64 * 3 / 4)
}

/// The length of the string literal that `text` starts with, if it starts with one.
pub(crate) fn measure_string_at(text: &str) -> Option<usize> {
    text.starts_with('"').then(|| measure_string(text))?.map(|(length, _)| length)
}

/// The length of the string literal that `text` starts with, and the UTF-8 bytes of its value.
fn measure_string(text: &str) -> Option<(usize, u64)> {
    let (mut at, mut decoded) = (1, 0);
    loop {
        let plain = plain_length(text.as_bytes().get(at..)?);
        (at, decoded) = (at + plain, decoded + plain);
        let (escape, bytes) = match text.as_bytes().get(at..)? {
            [b'"', ..] => return Some((at + 1, decoded as u64)),
            [b'\\', b'u', first, ..] if *first != b'+' => {
                let unit = u32::from_str_radix(text.get(at + 2..at + 6)?, 16).ok()?;
                // A lone surrogate counts as the replacement character does.
                (6, char::from_u32(unit).map_or(3, char::len_utf8))
            }
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => (2, 1),
            _ => return None,
        };
        (at, decoded) = (at + escape, decoded + bytes);
    }
}

/// How many bytes come before the first quote, backslash or control character. It looks at eight at a time.
fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 0xFF;
    // The lowest bit that this sets is in the first byte below `limit`.
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES << 7);
    let (words, rest) = bytes.as_chunks();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let found = below(word, 0x20) | equal(b'"') | equal(b'\\');
        if found != 0 {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + rest.iter().take_while(|byte| !matches!(byte, ..0x20 | b'"' | b'\\')).count()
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
    fn the_grammar_is_that_of_a_json_parser() {
        let sound =
            r#" {"a long enough key é": [-0.5e+1, 10, {}, [ ], true, null], "\u00e9\n": {"b":false}} "#;
        let pieces =
            ["", "\"", "\\", ",", ":", "[", "]", "{", "}", "0", "-", "+", ".", "e", " ", "\n", "\x0c", "é"];
        for (at, old) in sound.char_indices() {
            for (piece, skipped) in pieces.iter().flat_map(|piece| [(piece, 0), (piece, old.len_utf8())]) {
                let changed = format!("{}{piece}{}", &sound[..at], &sound[at + skipped..]);
                for text in [&changed[..], &sound[..at]] {
                    let parses = serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
                    assert_eq!(size(text).is_some(), parses, "{text}");
                }
            }
        }
    }

    #[test]
    fn depth_is_bounded() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert_eq!(size(&nested(512)), Some(512 * 8));
        assert!(measure(&nested(200_000), MAX_DEPTH).unwrap_err().message.contains("too deeply"));
    }
}
