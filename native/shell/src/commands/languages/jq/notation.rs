//! JSON as text.

use std::fmt::{self, Display, Formatter, Write};
use std::io;

use hifijson::token::{Expect, Lex};
use hifijson::{IterLexer, LexAlloc};

use super::json::{Json, Object, sorted};

/// jq's own bound.
const MAX_DEPTH: usize = 10_000;

/// It reads no further than the value that it gives.
pub fn values(bytes: impl Iterator<Item = io::Result<u8>>) -> impl Iterator<Item = io::Result<Json>> {
    let mut lexer = IterLexer::new(bytes);
    std::iter::from_fn(move || {
        let value = lexer.ws_peek().map(|first| parse(first, &mut lexer, 0));
        let invalid = |error| io::Error::new(io::ErrorKind::InvalidData, format!("parse error: {error}"));
        lexer.error.take().map(Err).or(value.map(|value| value.map_err(invalid)))
    })
}

pub fn only_value(text: &str) -> Result<Json, String> {
    let mut values = values(text.bytes().map(Ok));
    match (values.next(), values.next()) {
        (Some(Ok(value)), None) => Ok(value),
        (Some(Err(error)), _) => Err(format!("{error} (while parsing '{text}')")),
        _ => Err(format!("expected one JSON value (while parsing '{text}')")),
    }
}

fn parse<L: LexAlloc>(first: u8, lexer: &mut L, depth: usize) -> Result<Json, hifijson::Error> {
    Ok(match first {
        _ if depth > MAX_DEPTH => return Err(hifijson::Error::Depth),
        b'n' if lexer.strip_prefix(b"null") => Json::Null,
        b't' if lexer.strip_prefix(b"true") => true.into(),
        b'f' if lexer.strip_prefix(b"false") => false.into(),
        b'N' if lexer.strip_prefix(b"NaN") => f64::NAN.into(),
        b'0'..=b'9' | b'-' => {
            let (digits, _) = lexer.num_string_with(hifijson::num::Num::signed_digits()).unvalidated();
            Json::number(digits.as_ref()).ok_or(hifijson::num::Error::ExpectedDigit)?
        }
        b'"' => {
            let plain = |bytes: &mut L::Bytes, text: &mut Vec<u8>| {
                text.extend_from_slice(bytes.as_ref());
                Ok(())
            };
            let text = lexer.discarded().str_fold(Vec::new(), plain, |lexer, text| {
                let letter = lexer.take_next().ok_or(hifijson::escape::Error::Eof)?;
                text.extend(lexer.escape(letter)?.encode_utf8(&mut [0; 4]).bytes());
                Ok(())
            });
            Json::lossy(&text.map_err(hifijson::Error::Str)?)
        }
        b'[' => {
            let mut items = Vec::new();
            lexer.discarded().seq(b']', L::ws_peek, |first, lexer| {
                parse(first, lexer, depth + 1).map(|item| items.push(item))
            })?;
            Json::Array(items.into())
        }
        b'{' => {
            let mut object = Object::default();
            lexer.discarded().seq(b'}', L::ws_peek, |first, lexer| {
                let Json::Text(key) = parse(first, lexer, depth + 1)? else {
                    return Err(Expect::String.into());
                };
                lexer.expect(L::ws_peek, b':').ok_or(Expect::Colon)?;
                object.insert(key, parse(lexer.ws_peek().ok_or(Expect::Value)?, lexer, depth + 1)?);
                Ok::<_, hifijson::Error>(())
            })?;
            Json::Object(object.into())
        }
        _ => return Err(Expect::Value.into()),
    })
}

#[derive(Default)]
pub struct Style {
    /// Empty for one line.
    pub indent: String,
    pub sorts_keys: bool,
    pub is_ascii: bool,
}

impl Style {
    pub fn write(&self, out: &mut impl Write, value: &Json, depth: usize) -> fmt::Result {
        let (brackets, entries): (_, Vec<_>) = match value {
            Json::Null => return out.write_str("null"),
            Json::Bool(flag) => return write!(out, "{flag}"),
            Json::Number(_, Some(digits)) => return out.write_str(digits),
            Json::Number(number, _) => return write_number(out, number.clamp(f64::MIN, f64::MAX)),
            Json::Text(text) => return self.write_text(out, text),
            Json::Array(items) => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
            Json::Object(object) => {
                let entries = if self.sorts_keys { sorted(object) } else { object.iter().collect() };
                (['{', '}'], entries.into_iter().map(|(key, value)| (Some(key), value)).collect())
            }
        };
        let is_spread = !self.indent.is_empty() && !entries.is_empty();
        let new_line =
            |depth| if is_spread { format!("\n{}", self.indent.repeat(depth)) } else { String::new() };
        let margin = new_line(depth + 1);
        out.write_char(brackets[0])?;
        for (at, (key, value)) in entries.into_iter().enumerate() {
            write!(out, "{}{margin}", if at == 0 { "" } else { "," })?;
            if let Some(key) = key {
                self.write_text(out, key)?;
                out.write_str(if is_spread { ": " } else { ":" })?;
            }
            self.write(out, value, depth + 1)?;
        }
        write!(out, "{}{}", new_line(depth), brackets[1])
    }

    fn write_text(&self, out: &mut impl Write, text: &str) -> fmt::Result {
        out.write_char('"')?;
        for character in text.chars() {
            match character {
                '"' | '\\' | '\n' | '\r' | '\t' => write!(out, "{}", character.escape_default())?,
                '\x08' => out.write_str("\\b")?,
                '\x0c' => out.write_str("\\f")?,
                _ if character.is_ascii_control() || self.is_ascii && !character.is_ascii() => {
                    character
                        .encode_utf16(&mut [0; 2])
                        .iter()
                        .try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
                }
                _ => out.write_char(character)?,
            }
        }
        out.write_char('"')
    }
}

fn write_number(out: &mut impl Write, number: f64) -> fmt::Result {
    let scientific = format!("{number:e}");
    let Some((digits, power)) = scientific.split_once('e') else { return out.write_str("null") };
    let (power, count) =
        (power.parse().unwrap_or(0_isize), digits.bytes().filter(u8::is_ascii_digit).count());
    if (-4..15 + count.cast_signed()).contains(&power) {
        write!(out, "{number}")
    } else {
        write!(out, "{digits}e{power:+03}")
    }
}

impl Display for Json {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        Style::default().write(out, self, 0)
    }
}
