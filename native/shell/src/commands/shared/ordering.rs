//! The orders of `sort`.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::bytes::Regex;

pub type Order = fn(&[u8], &[u8]) -> Ordering;

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n')
}

pub fn skip_while(text: &[u8], is_skipped: impl Fn(u8) -> bool) -> &[u8] {
    &text[text.iter().take_while(|&&byte| is_skipped(byte)).count()..]
}

fn split_while(text: &[u8], is_taken: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.len() - skip_while(text, is_taken).len())
}

/// The digits at the start, without leading zeros and after their count, which makes them compare by value.
fn whole_number(text: &[u8]) -> ((usize, &[u8]), &[u8]) {
    let (digits, rest) = split_while(skip_while(text, |byte| byte == b'0'), |byte| byte.is_ascii_digit());
    ((digits.len(), digits), rest)
}

/// A number of any length. Text that is none is zero.
struct Decimal<'a> {
    sign: i32,
    magnitude: ((usize, &'a [u8]), &'a [u8]),
    rest: &'a [u8],
}

impl<'a> Decimal<'a> {
    fn of(text: &'a [u8]) -> Self {
        let text = skip_while(text, is_blank);
        let (sign, text) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
        let (whole, rest) = whole_number(text);
        let (fraction, rest) = rest
            .strip_prefix(b".")
            .map_or((&[][..], rest), |rest| split_while(rest, |byte| byte.is_ascii_digit()));
        let fraction = &fraction[..fraction.iter().rposition(|&digit| digit != b'0').map_or(0, |at| at + 1)];
        Self {
            sign: if whole.0 + fraction.len() == 0 { 0 } else { sign },
            magnitude: (whole, fraction),
            rest,
        }
    }
}

pub fn numeric(left: &[u8], right: &[u8]) -> Ordering {
    let (left, right) = (Decimal::of(left), Decimal::of(right));
    let order = left.magnitude.cmp(&right.magnitude);
    left.sign.cmp(&right.sign).then(if left.sign < 0 { order.reverse() } else { order })
}

pub fn human(left: &[u8], right: &[u8]) -> Ordering {
    let power = |text| {
        let Decimal { sign, rest, .. } = Decimal::of(text);
        let unit = rest.first().map(|&unit| if unit == b'k' { b'K' } else { unit });
        b"KMGTPEZY"
            .iter()
            .zip(1..)
            .find(|(known, _)| Some(**known) == unit)
            .map_or(0, |(_, power)| sign * power)
    };
    power(left).cmp(&power(right)).then_with(|| numeric(left, right))
}

pub fn general(left: &[u8], right: &[u8]) -> Ordering {
    static FLOAT: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?i-u)^[-+]?(0x[0-9a-f]+|(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|nan)").ok());
    let value = |text: &[u8]| {
        let text = str::from_utf8(FLOAT.as_ref()?.find(text.trim_ascii_start())?.as_bytes()).ok()?;
        let number = match text.split_once(['x', 'X']) {
            Some((sign, digits)) => {
                let digits = digits.chars().filter_map(|digit| digit.to_digit(16));
                let magnitude = digits.fold(0.0, |sum, digit| sum * 16.0 + f64::from(digit));
                if sign.starts_with('-') { -magnitude } else { magnitude }
            }
            None => text.parse::<f64>().ok()?,
        };
        Some((!number.is_nan()).then_some(number))
    };
    value(left).partial_cmp(&value(right)).unwrap_or(Ordering::Equal)
}

pub fn month(left: &[u8], right: &[u8]) -> Ordering {
    let number = |text| {
        let name = skip_while(text, is_blank).get(..3)?;
        b"janfebmaraprmayjunjulaugsepoctnovdec".chunks(3).position(|month| month.eq_ignore_ascii_case(name))
    };
    number(left).cmp(&number(right))
}

pub fn version(left: &[u8], right: &[u8]) -> Ordering {
    let class = |name: &[u8]| match name {
        b"" => 0,
        b"." => 1,
        b".." => 2,
        [b'.', ..] => 3,
        _ => 4,
    };
    let by_stem = || version_parts(without_extensions(left), without_extensions(right));
    class(left).cmp(&class(right)).then_with(by_stem).then_with(|| version_parts(left, right))
}

fn without_extensions(mut name: &[u8]) -> &[u8] {
    while let Some(dot) = name.iter().rposition(|&byte| !byte.is_ascii_alphanumeric() && byte != b'~')
        && matches!(name[dot..], [b'.', first, ..] if !first.is_ascii_digit())
    {
        name = &name[..dot];
    }
    name
}

fn version_parts<'a>(mut left: &'a [u8], mut right: &'a [u8]) -> Ordering {
    /// `~` comes before even the end of a word, and letters before other characters.
    fn weights(word: &[u8]) -> impl Iterator<Item = (i8, u8)> {
        let class = |byte: u8| if byte == b'~' { -1 } else { 2 - i8::from(byte.is_ascii_alphabetic()) };
        word.iter().map(move |&byte| (class(byte), byte)).chain([(0, 0)])
    }
    while !(left.is_empty() && right.is_empty()) {
        let [(left_word, (left_number, left_rest)), (right_word, (right_number, right_rest))] = [left, right]
            .map(|text| split_while(text, |byte| !byte.is_ascii_digit()))
            .map(|(word, rest)| (word, whole_number(rest)));
        let order = weights(left_word).cmp(weights(right_word)).then(left_number.cmp(&right_number));
        if order.is_ne() {
            return order;
        }
        (left, right) = (left_rest, right_rest);
    }
    Ordering::Equal
}
