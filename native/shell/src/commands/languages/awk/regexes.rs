use std::ops::Range;
use std::rc::Rc;

use super::machine::Machine;
use super::syntax::{Expr, IGNORECASE};
use super::value::{Text, Value};
use super::{Flow, lexer};
use crate::commands::pattern::{Groups, Options, Pattern, Syntax};

const MAX_CACHED: usize = 512;

pub fn compile(mut rest: &[u8], is_utf8: bool, ignores_case: bool) -> Result<Rc<Pattern>, String> {
    let mut source = Vec::new();
    // An escape means the same inside brackets, where only `\xHH` can say so.
    while let Some(&byte) = rest.split_off_first() {
        match (byte, rest) {
            (b'\\', [b'y', ..]) => {
                source.extend(br"\b");
                rest = &rest[1..];
            }
            (b'\\', [next, ..]) if !b"<>`'".contains(next) => {
                let code = if next.is_ascii_punctuation() {
                    rest.split_off_first().copied()
                } else {
                    lexer::escape(&mut rest)
                };
                match code {
                    Some(code)
                        if is_utf8
                            && !code.is_ascii()
                            && source.last() != Some(&b'-')
                            && !rest.starts_with(b"-") =>
                    {
                        source.push(code);
                    }
                    Some(code) => source.extend(format!(r"\x{code:02x}").bytes()),
                    None => source.push(byte),
                }
            }
            _ => source.push(byte),
        }
    }
    let options =
        Options { syntax: Syntax::Extended, is_utf8, ignores_case, has_escapes: true, ..Options::default() };
    Pattern::new(&[source], options).map(Rc::new)
}

/// The first match from `start` on that is not empty.
pub fn find_filled(pattern: &Pattern, text: &[u8], mut start: usize) -> Flow<Option<Range<usize>>> {
    while let Some(found) = pattern.find_at(text, start)? {
        if !found.is_empty() {
            return Ok(Some(found));
        }
        start = found.end + 1;
    }
    Ok(None)
}

impl Machine<'_> {
    pub fn ignores_case(&self) -> bool {
        self.globals[IGNORECASE].is_true()
    }

    pub fn compiled(&mut self, source: &Text) -> Flow<Rc<Pattern>> {
        let key = (Rc::clone(source), self.ignores_case());
        if let Some(pattern) = self.regexes.get(&key) {
            return Ok(Rc::clone(pattern));
        }
        if self.regexes.len() == MAX_CACHED {
            self.regexes.clear();
        }
        let pattern = compile(source, self.is_utf8, key.1)?;
        self.regexes.insert(key, Rc::clone(&pattern));
        Ok(pattern)
    }

    pub fn regex(&mut self, expr: &Expr) -> Flow<Rc<Pattern>> {
        let source = match expr {
            Expr::Regex(_, pattern) if !self.ignores_case() => return Ok(Rc::clone(pattern)),
            Expr::Regex(source, _) => Rc::clone(source),
            _ => self.text_of(expr)?,
        };
        self.compiled(&source)
    }

    /// Replaces the match of that number, or else all, and counts them. With `has_groups`, `\1` is a group.
    pub fn substitute(
        &self,
        pattern: &Pattern,
        text: &[u8],
        (template, has_groups): (&[u8], bool),
        only: Option<usize>,
    ) -> Flow<(Value, usize)> {
        let (mut out, mut copied, mut start, mut count, mut last_end) = (Vec::new(), 0, 0, 0, None);
        while only != Some(count)
            && let Some(found) = pattern.find_at(text, start)?
        {
            let step = self.characters(&text[found.end..]).next().map_or(1, <[u8]>::len);
            start = found.end + if found.is_empty() { step } else { 0 };
            if last_end.replace(found.end) == Some(found.end) {
                continue;
            }
            count += 1;
            if only.is_none_or(|only| only == count) {
                out.extend(&text[copied..found.start]);
                copied = found.end;
                let groups = if has_groups { pattern.groups_at(text, found.start)? } else { None };
                expand(template, text, &text[found], groups.as_ref(), &mut out);
            }
        }
        out.extend(&text[copied..]);
        Ok((Value::text(out), count))
    }
}

fn expand(mut rest: &[u8], text: &[u8], found: &[u8], groups: Option<&Groups>, out: &mut Vec<u8>) {
    while !rest.is_empty() {
        let (bytes, length) = match (rest, groups) {
            ([b'\\', digit @ b'0'..=b'9', ..], Some(groups)) => {
                (&text[groups.get(usize::from(digit - b'0')).cloned().flatten().unwrap_or(0..0)], 2)
            }
            ([b'\\', b'\\', b'\\', b'&' | b'\\', ..], None) => (&rest[2..4], 4),
            ([b'\\', _, ..], Some(_)) | ([b'\\', b'&', ..] | [b'\\', b'\\', b'&', ..], None) => {
                (&rest[1..2], 2)
            }
            ([b'&', ..], _) => (found, 1),
            _ => (&rest[..1], 1),
        };
        out.extend(bytes);
        rest = &rest[length..];
    }
}
