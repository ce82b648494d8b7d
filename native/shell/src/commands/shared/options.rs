//! Reads a command line by a table of its options.

use lexopt::{Arg, ValueExt};

use crate::call::Failure;

pub struct Options {
    /// In order, each under its first name. A switch has an empty value.
    pub given: Vec<(&'static str, String)>,
    pub operands: Vec<String>,
}

impl Options {
    /// A word of `table` has an option's names between commas, then `=` if it needs a value or `?` if it may have
    /// one.
    pub fn parse(args: &[String], table: &'static str) -> Result<Self, Failure> {
        Self::read(args, table, false)
    }

    /// The same, for a command whose first operand ends its options.
    pub fn parse_leading(args: &[String], table: &'static str) -> Result<Self, Failure> {
        Self::read(args, table, true)
    }

    fn read(args: &[String], table: &'static str, ends_at_operand: bool) -> Result<Self, Failure> {
        let names = |entry: &'static str| entry.trim_end_matches(['=', '?']).split(',');
        let matching = |is_match: &dyn Fn(&str) -> bool| {
            let mut entries = table.split_whitespace().filter(|entry| names(entry).any(is_match));
            entries.next().filter(|_| entries.next().is_none())
        };
        let mut parser = lexopt::Parser::from_args(args);
        parser.set_short_equals(false);
        let mut options = Self { given: Vec::new(), operands: Vec::new() };
        while let Some(arg) = parser.next()? {
            let entry = match arg {
                Arg::Value(operand) => {
                    options.operands.push(operand.string()?);
                    if ends_at_operand {
                        options.operands.extend(parser.raw_args()?.flat_map(std::ffi::OsString::into_string));
                    }
                    continue;
                }
                Arg::Short(letter) => matching(&|name| name.chars().eq([letter])),
                Arg::Long(word) => matching(&|name| name.len() > 1 && name == word)
                    .or_else(|| matching(&|name| name.len() > 1 && name.starts_with(word))),
            };
            let entry = entry.ok_or_else(|| arg.unexpected())?;
            let value = match entry.chars().last() {
                Some('=') => parser.value()?,
                Some('?') => parser.optional_value().unwrap_or_default(),
                _ => std::ffi::OsString::new(),
            };
            options.given.push((names(entry).next().unwrap_or(entry), value.string()?));
        }
        Ok(options)
    }

    /// Whichever of `names` came last.
    pub fn last_of(&self, names: &[&str]) -> Option<(&'static str, &str)> {
        self.given.iter().rfind(|(name, _)| names.contains(name)).map(|(name, value)| (*name, &**value))
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.last_of(&[name]).map(|(_, value)| value)
    }

    pub fn values(&self, wanted: &str) -> impl Iterator<Item = &str> {
        self.given.iter().filter(move |(name, _)| *name == wanted).map(|(_, value)| &**value)
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Result<Option<T>, Failure> {
        let parse = |text: &str| text.trim_start().parse().map_err(|_| format!("invalid number: '{text}'"));
        Ok(self.value(name).map(parse).transpose()?)
    }

    /// What ends a line, given `-z`.
    pub fn terminator(&self) -> u8 {
        if self.has("z") { 0 } else { b'\n' }
    }

    /// The value as a single byte, where `\0` is NUL.
    pub fn byte(&self, name: &str) -> Result<Option<u8>, Failure> {
        match self.value(name).map(str::as_bytes) {
            None => Ok(None),
            Some(b"" | b"\\0") => Ok(Some(0)),
            Some(&[byte]) => Ok(Some(byte)),
            Some(_) => Err(format!("the value of -{name} must be a single character").into()),
        }
    }

    /// The operands, or stdin.
    pub fn inputs(&self) -> Vec<&str> {
        if self.operands.is_empty() { vec!["-"] } else { self.operands.iter().map(String::as_str).collect() }
    }

    /// The first operands, of which `required` must be there. A missing one is `-`.
    pub fn at_most<const COUNT: usize>(&self, required: usize) -> Result<[&str; COUNT], Failure> {
        match self.operands.get(COUNT) {
            Some(extra) => Err(format!("extra operand '{extra}'").into()),
            None if self.operands.len() < required => Err("missing operand".into()),
            None => Ok(std::array::from_fn(|index| self.operands.get(index).map_or("-", String::as_str))),
        }
    }
}

/// The digits at the start, if any, and the rest. Too many give the largest number.
pub fn leading_number(text: &str) -> (Option<usize>, &str) {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    ((!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX)), rest)
}

/// A count such as `20`, `4k`, `1MB` or `2GiB`.
pub fn size(text: &str) -> Result<usize, Failure> {
    let (count, suffix) = leading_number(text.trim_start().trim_start_matches('+'));
    let unit = match suffix.as_bytes() {
        b"" => count.map(|_| 1),
        b"b" => Some(512),
        [letter, rest @ ..] => {
            let power = b"KMGTPE".iter().zip(1..).find(|(known, _)| known.eq_ignore_ascii_case(letter));
            power.and_then(|(_, power)| match rest {
                b"" | b"iB" => Some(1024_usize.saturating_pow(power)),
                b"B" => Some(1000_usize.saturating_pow(power)),
                _ => None,
            })
        }
    };
    Ok(unit.ok_or_else(|| format!("invalid number: '{text}'"))?.saturating_mul(count.unwrap_or(1)))
}

/// The same, or hexadecimal after `0x`, or octal after `0`.
pub fn c_number(text: &str) -> Result<usize, Failure> {
    match text.strip_prefix("0x").map(|digits| (digits, 16)).or(text.starts_with('0').then_some((text, 8))) {
        Some((digits, radix)) => {
            Ok(usize::from_str_radix(digits, radix).map_err(|_| format!("invalid number: '{text}'"))?)
        }
        None => size(text),
    }
}
