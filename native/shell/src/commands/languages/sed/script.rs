//! The grammar of GNU sed.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::replacement::{Replacement, unescape};
use crate::commands::languages::characters;
use crate::commands::pattern::{Options, Pattern};

/// `None` stands for the one last used.
pub type Regex = Option<Pattern>;

pub enum Address {
    Line(u64),
    Every { first: u64, step: u64 },
    Last,
    Matching(Regex),
    Following(u64),
    MultipleOf(u64),
}

pub struct Substitution {
    pub regex: Regex,
    pub replacement: Replacement,
    pub occurrence: u64,
    pub is_global: bool,
    pub prints: bool,
    pub file: Option<String>,
}

pub enum Operand {
    None,
    Number(u64),
    Text(Vec<u8>),
    File(String),
    /// The index of the command that a branch goes to, or that follows a block.
    Target(usize),
    Substitution(Box<Substitution>),
    Characters(HashMap<Vec<u8>, Vec<u8>>),
}

pub struct Command {
    pub first: Option<Address>,
    pub last: Option<Address>,
    pub is_negated: bool,
    pub letter: u8,
    pub operand: Operand,
}

pub fn parse(source: &[u8], options: Options) -> Result<Vec<Command>, String> {
    let mut parser = Parser { rest: source, options };
    let (mut commands, mut blocks) = (Vec::<Command>::new(), Vec::new());
    let (mut labels, mut branches) = (HashMap::new(), Vec::new());
    loop {
        parser.take_while(|byte| byte.is_ascii_whitespace() || byte == b';');
        if parser.rest.is_empty() {
            break;
        }
        let (command, index) = (parser.command()?, commands.len());
        match command.letter {
            b':' | b'}' | b'#' if command.first.is_some() => {
                return Err("this command takes no address".into());
            }
            b'#' => _ = parser.line(),
            b':' => {
                _ = labels.insert(
                    Some(parser.label()).filter(|label| !label.is_empty()).ok_or("\":\" lacks a label")?,
                    index,
                );
            }
            b'b' | b't' | b'T' => branches.push((index, parser.label())),
            b'{' => blocks.push(index),
            b'}' => commands[blocks.pop().ok_or("unexpected `}'")?].operand = Operand::Target(index),
            b'a' | b'i' | b'c' => {}
            _ if matches!(parser.peek(), None | Some(b'\n' | b';' | b'}' | b'#')) => {}
            _ => return Err("extra characters after command".into()),
        }
        commands.push(command);
    }
    labels.insert(b"", commands.len());
    for (index, label) in branches {
        let target =
            labels.get(label).ok_or_else(|| format!("can't find label for jump to `{}'", label.as_bstr()))?;
        commands[index].operand = Operand::Target(*target);
    }
    if blocks.is_empty() { Ok(commands) } else { Err("unmatched `{'".into()) }
}

struct Parser<'a> {
    rest: &'a [u8],
    options: Options,
}

impl<'a> Parser<'a> {
    fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        let length = self.rest.iter().take_while(|byte| belongs(**byte)).count();
        self.rest.split_off(..length).unwrap_or_default()
    }

    fn take(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    /// Skips blanks first.
    fn peek(&mut self) -> Option<u8> {
        self.take_while(|byte| byte != b'\n' && byte.is_ascii_whitespace());
        self.rest.first().copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.peek() == Some(byte) && self.take().is_some()
    }

    fn number(&mut self) -> Option<u64> {
        self.peek();
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        (!digits.is_empty()).then(|| digits.to_str_lossy().parse().unwrap_or(u64::MAX))
    }

    fn line(&mut self) -> &'a [u8] {
        self.peek();
        self.take_while(|byte| byte != b'\n')
    }

    fn label(&mut self) -> &'a [u8] {
        self.peek();
        self.take_while(|byte| !byte.is_ascii_whitespace() && !b";}#".contains(&byte))
    }

    fn file(&mut self) -> Result<String, String> {
        match self.line() {
            b"" => Err("missing filename in r/R/w/W commands".into()),
            name => Ok(name.to_str_lossy().into()),
        }
    }

    fn delimiter(&mut self) -> Result<u8, String> {
        self.take().filter(u8::is_ascii).ok_or_else(|| "a delimiter of one byte is missing".into())
    }

    /// Up to the delimiter, which loses any backslash before it.
    fn delimited(&mut self, delimiter: u8, is_regex: bool) -> Result<Vec<u8>, String> {
        let mut text = Vec::new();
        loop {
            let (kept, length) = match self.rest {
                [] | [b'\n', ..] => {
                    return Err(format!("unterminated: `{}' is missing", char::from(delimiter)));
                }
                [byte, rest @ ..] if *byte == delimiter => {
                    self.rest = rest;
                    return Ok(text);
                }
                [b'\\', byte, ..]
                    if *byte == b'\n' || (*byte == delimiter && (is_regex || *byte != b'&')) =>
                {
                    (1, 2)
                }
                [b'\\', _, ..] => (0, 2),
                [b'[', ..] if is_regex => (0, bracket_length(self.rest).ok_or("unterminated `['")?),
                _ => (0, 1),
            };
            text.extend(&self.rest[kept..length]);
            self.rest = &self.rest[length..];
        }
    }

    fn regex(source: Vec<u8>, options: Options) -> Result<Regex, String> {
        (!source.is_empty()).then(|| Pattern::new(&[source], options)).transpose()
    }

    fn address(&mut self) -> Result<Option<Address>, String> {
        Ok(Some(if let Some(first) = self.number() {
            match self.eat(b'~').then(|| self.number()).flatten() {
                None | Some(0) => Address::Line(first),
                Some(step) => Address::Every { first, step },
            }
        } else if self.eat(b'$') {
            Address::Last
        } else if self.eat(b'\\') || self.peek() == Some(b'/') {
            let (delimiter, mut options) = (self.delimiter()?, self.options);
            let source = self.delimited(delimiter, true)?;
            while let Some(flag @ (b'I' | b'M')) = self.peek() {
                *(if flag == b'I' { &mut options.ignores_case } else { &mut options.is_multiline }) =
                    self.eat(flag);
            }
            Address::Matching(Self::regex(source, options)?)
        } else {
            return Ok(None);
        }))
    }

    fn command(&mut self) -> Result<Command, String> {
        let first = self.address()?;
        let last = if first.is_none() || !self.eat(b',') {
            None
        } else if self.eat(b'+') {
            Some(Address::Following(self.number().unwrap_or_default()))
        } else if self.eat(b'~') {
            Some(Address::MultipleOf(self.number().unwrap_or_default()))
        } else {
            Some(self.address()?.ok_or("unexpected `,'")?)
        };
        let is_negated = self.eat(b'!');
        self.peek();
        let letter = self.take().ok_or("missing command")?;
        if matches!(first, Some(Address::Line(0)))
            && !matches!((&last, letter), (Some(Address::Matching(_)), _))
        {
            return Err("invalid usage of line address 0".into());
        }
        let operand = match letter {
            b'a' | b'i' | b'c' => Operand::Text(self.text()?),
            b'q' | b'Q' if last.is_some() => return Err("command only uses one address".into()),
            b'q' | b'Q' | b'l' => self.number().map_or(Operand::None, Operand::Number),
            b'r' | b'R' | b'w' | b'W' => Operand::File(self.file()?),
            b's' => Operand::Substitution(self.substitution()?.into()),
            b'y' => Operand::Characters(self.transliteration()?),
            _ if b"{}#:=btTdDFgGhHnNpPxz".contains(&letter) => Operand::None,
            _ => return Err(format!("unknown command: `{}'", letter.escape_ascii())),
        };
        Ok(Command { first, last, is_negated, letter, operand })
    }

    fn text(&mut self) -> Result<Vec<u8>, String> {
        if self.peek().is_none() {
            return Err("expected \\ after `a', `c' or `i'".into());
        }
        if self.eat(b'\\') {
            self.rest = self.rest.strip_prefix(b"\n").unwrap_or(self.rest);
            if self.rest.is_empty() {
                return Ok(Vec::new());
            }
        }
        let mut text = Vec::new();
        while let Some(byte) = self.take().filter(|byte| *byte != b'\n') {
            text.extend(if byte == b'\\' { unescape(&mut self.rest) } else { Some(byte) });
        }
        text.push(b'\n');
        Ok(text)
    }

    fn substitution(&mut self) -> Result<Substitution, String> {
        let (delimiter, mut options) = (self.delimiter()?, self.options);
        let source = self.delimited(delimiter, true)?;
        let replacement = Replacement::new(&self.delimited(delimiter, false)?, options.is_utf8);
        let (mut occurrence, mut is_global, mut prints, mut file) = (1, false, false, None);
        while !matches!(self.peek(), None | Some(b'\n' | b';' | b'}' | b'#')) {
            match self.number() {
                Some(0) => return Err("number option to `s' command may not be zero".into()),
                Some(number) => occurrence = number,
                None => match self.take().unwrap_or_default() {
                    b'g' => is_global = true,
                    b'p' => prints = true,
                    b'i' | b'I' => options.ignores_case = true,
                    b'm' | b'M' => options.is_multiline = true,
                    b'w' => file = Some(self.file()?),
                    other => return Err(format!("unknown option to `s': `{}'", other.escape_ascii())),
                },
            }
        }
        let (regex, highest) = (Self::regex(source, options)?, replacement.highest_group);
        if regex.as_ref().is_some_and(|regex| regex.group_count() < highest) {
            return Err(format!("invalid reference \\{highest} on `s' command's RHS"));
        }
        Ok(Substitution { regex, replacement, occurrence, is_global, prints, file })
    }

    fn transliteration(&mut self) -> Result<HashMap<Vec<u8>, Vec<u8>>, String> {
        let delimiter = self.delimiter()?;
        let mut side = || -> Result<Vec<_>, String> {
            let (escaped, mut text) = (self.delimited(delimiter, false)?, Vec::new());
            let mut rest = &*escaped;
            while let Some(&byte) = rest.split_off_first() {
                text.extend(if byte == b'\\' { unescape(&mut rest) } else { Some(byte) });
            }
            Ok(characters(&text, self.options.is_utf8).map(<[u8]>::to_vec).collect())
        };
        match (side()?, side()?) {
            (from, to) if from.len() == to.len() => Ok(from.into_iter().zip(to).collect()),
            _ => Err("strings for `y' command are different lengths".into()),
        }
    }
}

/// A delimiter inside brackets ends nothing.
fn bracket_length(text: &[u8]) -> Option<usize> {
    let mut at = if text.starts_with(b"[^") { 2 } else { 1 };
    at += usize::from(text.get(at) == Some(&b']'));
    loop {
        at += match &text[at..] {
            [] | [b'\n', ..] => return None,
            [b']', ..] => return Some(at + 1),
            [b'[', kind @ (b':' | b'.' | b'='), rest @ ..] => rest.find([*kind, b']'])? + 4,
            _ => 1,
        };
    }
}
