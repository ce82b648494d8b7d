//! Rewrites POSIX's basic and extended expressions, with GNU's additions, in the syntax of the `regex` crate.

use std::fmt::Write;

use bstr::ByteSlice;

use super::{Options, Syntax};

const MAX_REPEATS: u32 = 32767;
const UNMATCHED_BRACKET: &str = "Unmatched [, [^, [:, [., or [=";

pub struct Translation {
    options: Options,
    /// Groups are numbered through all the expressions.
    groups: usize,
    /// Whether the first match at a place may not be the longest.
    pub has_choices: bool,
}

impl Translation {
    pub fn new(options: Options) -> Self {
        Self { options, groups: 0, has_choices: false }
    }

    pub fn of(&mut self, mut rest: &[u8]) -> Result<String, String> {
        let (is_basic, earlier_groups) = (self.options.syntax == Syntax::Basic, self.groups);
        let (mut out, mut open) = (String::new(), Vec::new());
        // Where in `out` the thing that a repetition would apply to starts.
        let mut atom = None;
        let mut is_repeated = false;
        while let Some(&first) = rest.first() {
            if self.options.syntax == Syntax::Fixed {
                out += &self.literal(&mut rest);
                continue;
            }
            let is_escaped = first == b'\\';
            let symbol = if is_escaped { *rest.get(1).ok_or("Trailing backslash")? } else { first };
            let mut after = &rest[1 + usize::from(is_escaped)..];
            let is_operator = is_escaped == (is_basic && b"(){|+?".contains(&symbol));
            let repetition = match symbol {
                _ if !is_operator || (is_basic && atom.is_none()) => None,
                b'*' | b'+' | b'?' => Some(char::from(symbol).to_string()),
                b'{' => interval(&mut after, is_basic)?,
                _ => None,
            };
            if let Some(repetition) = repetition {
                if let Some(start) = atom {
                    if std::mem::replace(&mut is_repeated, true) {
                        out.insert_str(start, "(?:");
                        out.push(')');
                    }
                    self.has_choices |= out.ends_with(')') || repetition == "?";
                    out += &repetition;
                }
                rest = after;
                continue;
            }
            let is_at_start = out.is_empty() || (atom.is_none() && out.ends_with(['(', '|']));
            let is_at_end = after.is_empty() || after.starts_with(br"\)") || after.starts_with(br"\|");
            (atom, is_repeated) = (Some(out.len()), false);
            match symbol {
                b'(' if is_operator => {
                    open.extend(atom.take());
                    self.groups += 1;
                    out.push('(');
                }
                b')' if is_operator && (is_basic || !open.is_empty()) => {
                    atom = Some(open.pop().ok_or(r"Unmatched ) or \)")?);
                    out.push(')');
                }
                b'|' if is_operator => {
                    (atom, self.has_choices) = (None, true);
                    out.push('|');
                }
                b'^' | b'$'
                    if is_operator && (!is_basic || if symbol == b'^' { is_at_start } else { is_at_end }) =>
                {
                    atom = None;
                    out.push(symbol.into());
                }
                b'.' if is_operator => out.push('.'),
                b'[' if is_operator => out += &self.bracket(&mut after)?,
                b'1'..=b'9' if is_escaped => {
                    let group = earlier_groups + usize::from(symbol - b'0');
                    if group > self.groups {
                        return Err("Invalid back reference".into());
                    }
                    _ = write!(out, r"(?:\{group})");
                }
                b'w' | b'W' | b's' | b'S' | b'b' | b'B' | b'<' | b'>' if is_escaped => {
                    out.extend(['\\', symbol.into()]);
                }
                b'`' if is_escaped => out += r"\A",
                b'\'' if is_escaped => out += r"\z",
                _ => {
                    after = rest;
                    out += &self.escape(&mut after).unwrap_or_else(|| {
                        after = &rest[usize::from(is_escaped)..];
                        self.literal(&mut after)
                    });
                }
            }
            rest = after;
        }
        if open.is_empty() { Ok(out) } else { Err(r"Unmatched ( or \(".into()) }
    }

    /// Takes one character.
    fn literal(&self, rest: &mut &[u8]) -> String {
        let (text, length) = match bstr::decode_utf8(*rest) {
            (Some(character), length) if self.options.is_utf8 && length > 1 => (character.into(), length),
            _ => (rest.first().map(|&byte| self.byte(byte)).unwrap_or_default(), rest.len().min(1)),
        };
        *rest = &rest[length..];
        text
    }

    fn byte(&self, byte: u8) -> String {
        match byte {
            _ if byte.is_ascii_alphanumeric() => char::from(byte).into(),
            0x80.. if self.options.is_utf8 => format!(r"(?-u:\x{byte:02X})"),
            _ => format!(r"\x{byte:02X}"),
        }
    }

    /// Takes one of sed's escapes, if that is next.
    fn escape(&self, rest: &mut &[u8]) -> Option<String> {
        let [b'\\', letter, tail @ ..] = *rest else { return None };
        let number = |radix, most| {
            let length =
                tail.iter().take(most).take_while(|&&digit| char::from(digit).is_digit(radix)).count();
            Some((u8::from_str_radix(tail[..length].to_str().ok()?, radix).ok()?, length))
        };
        let (byte, length) = match letter {
            _ if !self.options.has_escapes => return None,
            b'x' => number(16, 2)?,
            b'o' => number(8, 3)?,
            b'd' => number(10, 3)?,
            b'c' => (tail.first()?.to_ascii_uppercase() ^ 0x40, 1),
            _ => (b"\x07\x0c\n\r\t\x0b"[b"afnrtv".find_byte(*letter)?], 0),
        };
        *rest = &tail[length..];
        Some(self.byte(byte))
    }

    /// Takes what follows a `[`.
    fn bracket(&self, rest: &mut &[u8]) -> Result<String, String> {
        let mut out = String::from("[");
        if let [b'^', tail @ ..] = *rest {
            *rest = tail;
            out.push('^');
        }
        if rest.starts_with(b":") && rest.find_byte(b']').is_some_and(|end| end > 2 && rest[end - 1] == b':')
        {
            return Err("character class syntax is [[:space:]], not [:space:]".into());
        }
        let start = out.len();
        loop {
            match *rest {
                [] => return Err(UNMATCHED_BRACKET.into()),
                [b']', tail @ ..] if out.len() > start => {
                    *rest = tail;
                    return Ok(out + "]");
                }
                [b'[', b':', tail @ ..] => {
                    let (name, tail) = tail.split_once_str(":]").ok_or(UNMATCHED_BRACKET)?;
                    out += &self.class(&name.to_str_lossy())?;
                    *rest = tail;
                }
                _ => {
                    out += &self.member(rest)?;
                    if matches!(*rest, [b'-', next, ..] if *next != b']') {
                        *rest = &rest[1..];
                        _ = write!(out, "-{}", self.member(rest)?);
                    }
                }
            }
        }
    }

    fn member(&self, rest: &mut &[u8]) -> Result<String, String> {
        let member = match *rest {
            [b'[', mark @ (b'.' | b'='), tail @ ..] => {
                *rest = tail;
                let member = self.literal(rest);
                *rest = rest.strip_prefix(&[*mark, b']']).ok_or("Invalid collation character")?;
                member
            }
            [b'\\', b'\\', tail @ ..] if self.options.has_escapes => {
                *rest = tail;
                self.byte(b'\\')
            }
            _ => self.escape(rest).unwrap_or_else(|| self.literal(rest)),
        };
        // A byte that is no character cannot be in a set of characters.
        if member.starts_with('(') { Err("Invalid collation character".into()) } else { Ok(member) }
    }

    fn class(&self, name: &str) -> Result<String, String> {
        let beyond_ascii = match name {
            "alpha" | "alnum" => r"\p{Alphabetic}",
            "upper" => r"\p{Uppercase}",
            "lower" => r"\p{Lowercase}",
            "space" => r"[\s--[\x85\xA0\u2007\u202F]]",
            "punct" => r"\p{P}\p{S}",
            "print" => r"\P{Cc}",
            "graph" => r"[^\p{Cc}\s]",
            "blank" | "cntrl" | "digit" | "xdigit" => "",
            _ => return Err("Invalid character class name".into()),
        };
        Ok(format!("[:{name}:]{}", if self.options.is_utf8 { beyond_ascii } else { "" }))
    }
}

/// Takes what follows a `{`. In an extended expression, one that starts no interval stands for itself.
fn interval(rest: &mut &[u8], is_basic: bool) -> Result<Option<String>, String> {
    let parsed = rest.split_once_str(if is_basic { r"\}" } else { "}" }).and_then(|(bounds, tail)| {
        let bounds = bounds.to_str().ok().filter(|bounds| !bounds.is_empty())?;
        let (least, most) = bounds.split_once(',').unwrap_or((bounds, bounds));
        let bound = |digits: &str| if digits.is_empty() { Some(None) } else { digits.parse().ok().map(Some) };
        Some((bound(least)?.unwrap_or(0_u32), bound(most)?, tail))
    });
    match parsed {
        None if !is_basic => Ok(None),
        Some((least, most, _)) if most.unwrap_or(least) > MAX_REPEATS => {
            Err("Regular expression too big".into())
        }
        Some((least, most, tail)) if most.is_none_or(|most| least <= most) => {
            *rest = tail;
            Ok(Some(format!("{{{least},{}}}", most.map(|most| most.to_string()).unwrap_or_default())))
        }
        _ => Err(r"Invalid content of \{\}".into()),
    }
}
