//! A command line, read by a table of the command's flags.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use lexopt::{Arg, ValueExt};

use super::Step;

pub struct Options {
    given: Vec<(&'static str, Option<String>)>,
    pub operands: Vec<String>,
}

impl Options {
    /// Each word of `table` is a flag's spellings, joined by `|`; the first is its name here. It ends in `=` if
    /// the flag takes a value, and in `?` if its long form may.
    pub fn parse(args: &[String], table: &'static str) -> Step<Self> {
        let mut parser = lexopt::Parser::from_args(args);
        parser.set_short_equals(false);
        let mut options = Self { given: Vec::new(), operands: Vec::new() };
        while let Some(arg) = parser.next()? {
            let spelling = match arg {
                Arg::Short(letter) => letter.to_string(),
                Arg::Long(word) if word.len() > 1 => word.to_owned(),
                Arg::Long(_) => return Err(arg.unexpected().into()),
                Arg::Value(operand) => {
                    options.operands.push(operand.string()?);
                    continue;
                }
            };
            let spellings = |flag: &'static str| flag.trim_end_matches(['=', '?']).split('|');
            let flag = table.split_whitespace().find(|flag| spellings(flag).any(|known| known == spelling));
            let Some(flag) = flag else { return Err(arg.unexpected().into()) };
            let value = match flag.chars().last() {
                Some('=') => Some(parser.value()?),
                Some('?') if spelling.len() > 1 => parser.optional_value(),
                _ => None,
            };
            let name = spellings(flag).next().unwrap_or(flag);
            options.given.push((name, value.map(ValueExt::string).transpose()?));
        }
        Ok(options)
    }

    pub fn has(&self, name: &str) -> bool {
        self.last_of(&[name]).is_some()
    }

    /// Of flags that override each other.
    pub fn last_of(&self, names: &[&str]) -> Option<&'static str> {
        self.given.iter().rev().map(|(name, _)| *name).find(|name| names.contains(name))
    }

    pub fn values(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.given.iter().filter(move |(given, _)| *given == name).filter_map(|(_, value)| value.as_deref())
    }

    pub fn value(&self, name: &'static str) -> Option<&str> {
        self.values(name).last()
    }

    pub fn required(&self) -> Step<&[String]> {
        if self.operands.is_empty() { Err("missing operand".into()) } else { Ok(&self.operands) }
    }

    pub fn operands_or_here(&self) -> Vec<&str> {
        if self.operands.is_empty() { vec!["."] } else { self.operands.iter().map(String::as_str).collect() }
    }

    /// What ends a line of output: `-z` asks for NUL.
    pub fn terminator(&self) -> &'static str {
        if self.has("z") { "\0" } else { "\n" }
    }
}

pub fn unsupported<T>(flag: &str, value: &str) -> Step<T> {
    Err(format!("unsupported argument '{value}' for '{flag}'").into())
}

pub fn globs<'a>(patterns: impl Iterator<Item = &'a str>) -> Step<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let without_alternatives = pattern.replace('{', "\\{").replace('}', "\\}");
        set.add(GlobBuilder::new(&without_alternatives).allow_unclosed_class(true).build()?);
    }
    Ok(set.build()?)
}
