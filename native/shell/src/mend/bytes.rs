//! A word is text, so bashkit would read `$'\xff'` as a letter, which has other bytes.

use super::{Edit, Place};

const REFUSAL: &str = "${bytes_?a word cannot hold bytes that are not UTF-8. Pipe them from printf.}";

pub fn edits(source: &str) -> impl Iterator<Item = Edit> {
    source.match_indices("$'").filter_map(|(at, _)| {
        let (text, _) = source[at + 2..].split_once('\'')?;
        let is_text = std::str::from_utf8(&numbered_bytes(text)).is_ok();
        (!is_text).then(|| Edit::insert(at, Place::Bytes, REFUSAL))
    })
}

/// What the numeric escapes stand for, with a space for any other text.
fn numbered_bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    for escape in text.replace("\\\\", " ").split('\\').skip(1) {
        let (digits, radix, most) = escape.strip_prefix('x').map_or((escape, 8, 3), |digits| (digits, 16, 2));
        let length = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        bytes.push(u8::from_str_radix(&digits[..length], radix).unwrap_or(b' '));
        bytes.extend((length < digits.len()).then_some(b' '));
    }
    bytes
}
