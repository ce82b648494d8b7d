//! The right-hand side of `s`.

use bstr::ByteSlice;

use crate::commands::languages::characters;
use crate::commands::pattern::Groups;

enum Part {
    Text(Vec<u8>),
    Group(usize),
    /// The letter of `\U`, `\L`, `\E`, `\u` or `\l`.
    Case(u8),
}

pub struct Replacement {
    parts: Vec<Part>,
    pub highest_group: usize,
    is_utf8: bool,
}

impl Replacement {
    pub fn new(mut source: &[u8], is_utf8: bool) -> Self {
        let (mut parts, mut highest_group) = (Vec::new(), 0);
        while let Some(&byte) = source.split_off_first() {
            match (byte, source) {
                (b'&', _) => parts.push(Part::Group(0)),
                (b'\\', [digit @ b'0'..=b'9', rest @ ..]) => {
                    let group = usize::from(digit - b'0');
                    parts.push(Part::Group(group));
                    (source, highest_group) = (rest, highest_group.max(group));
                }
                (b'\\', [letter @ (b'U' | b'L' | b'E' | b'u' | b'l'), rest @ ..]) => {
                    parts.push(Part::Case(*letter));
                    source = rest;
                }
                _ => {
                    let byte = if byte == b'\\' { unescape(&mut source).unwrap_or(byte) } else { byte };
                    match parts.last_mut() {
                        Some(Part::Text(text)) => text.push(byte),
                        _ => parts.push(Part::Text(vec![byte])),
                    }
                }
            }
        }
        Self { parts, highest_group, is_utf8 }
    }

    pub fn expand(&self, subject: &[u8], groups: &Groups, into: &mut Vec<u8>) {
        let (mut lasting, mut once) = (b'E', None);
        for part in &self.parts {
            let mut text = match part {
                Part::Text(text) => text,
                Part::Group(index) => &subject[groups.get(*index).cloned().flatten().unwrap_or_default()],
                Part::Case(letter) => {
                    if letter.is_ascii_lowercase() {
                        once = Some(letter.to_ascii_uppercase());
                    } else {
                        lasting = *letter;
                    }
                    continue;
                }
            };
            if let Some(first) = characters(text, self.is_utf8).next()
                && let Some(case) = once.take()
            {
                self.recase(first, case, into);
                text = &text[first.len()..];
            }
            self.recase(text, lasting, into);
        }
    }

    fn recase(&self, text: &[u8], case: u8, into: &mut Vec<u8>) {
        match (case, self.is_utf8) {
            (b'U', true) => text.to_uppercase_into(into),
            (b'L', true) => text.to_lowercase_into(into),
            (b'U', false) => into.extend(text.to_ascii_uppercase()),
            (b'L', false) => into.extend(text.to_ascii_lowercase()),
            _ => into.extend_from_slice(text),
        }
    }
}

/// Takes what follows a backslash, and gives the byte that it means.
pub fn unescape(rest: &mut &[u8]) -> Option<u8> {
    let letter = *rest.split_off_first()?;
    let (radix, most) = match letter {
        b'x' => (16, 2),
        b'o' => (8, 3),
        b'd' => (10, 3),
        b'c' => return rest.split_off_first().map(|byte| byte.to_ascii_uppercase() ^ 0x40),
        _ => return Some(b"afnrtv".find_byte(letter).map_or(letter, |at| b"\x07\x0c\n\r\t\x0b"[at])),
    };
    let length = rest.iter().take(most).take_while(|byte| char::from(**byte).is_digit(radix)).count();
    Some(u8::from_str_radix(&rest.split_off(..length)?.to_str_lossy(), radix).unwrap_or(letter))
}
