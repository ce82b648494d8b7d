//! The `s/old/new/` of `--transform`.

use std::io;

use crate::call::Failure;
use crate::commands::pattern::{self, Pattern, Syntax};

pub struct Rename {
    pattern: Pattern,
    replacement: String,
    is_global: bool,
    spares_links: bool,
}

impl Rename {
    pub fn parse(expression: &str) -> Result<Self, Failure> {
        let invalid =
            || format!("--transform takes one s/old/new/ with the flags g, i, x and S, not '{expression}'");
        let mut letters = expression.strip_prefix('s').ok_or_else(invalid)?.chars();
        let (delimiter, mut parts, mut part) =
            (letters.next().ok_or_else(invalid)?, Vec::new(), String::new());
        while let Some(letter) = letters.next() {
            match letter {
                _ if letter == delimiter => parts.push(std::mem::take(&mut part)),
                '\\' => match letters.next().ok_or_else(invalid)? {
                    escaped if escaped == delimiter => part.push(escaped),
                    'L' | 'U' | 'l' | 'u' | 'E' => return Err("--transform cannot change case".into()),
                    escaped => part.extend([letter, escaped]),
                },
                _ => part.push(letter),
            }
        }
        let ([source, replacement], true) = (&*parts, part.chars().all(|flag| "gixS".contains(flag))) else {
            return Err(invalid().into());
        };
        let syntax = if part.contains('x') { Syntax::Extended } else { Syntax::Basic };
        let options = pattern::Options { syntax, ignores_case: part.contains('i'), ..Default::default() };
        Ok(Self {
            pattern: Pattern::new(&[source], options)?,
            replacement: replacement.clone(),
            is_global: part.contains('g'),
            spares_links: part.contains('S'),
        })
    }

    fn apply(&self, name: &[u8]) -> Result<Vec<u8>, String> {
        let (mut renamed, mut done) = (Vec::new(), 0);
        while let Some(groups) = self.pattern.groups_at(name, done)? {
            let group = |index: u8| groups.get(usize::from(index)).cloned().flatten().unwrap_or_default();
            renamed.extend(&name[done..group(0).start]);
            let mut bytes = self.replacement.bytes();
            while let Some(byte) = bytes.next() {
                match (byte, (byte == b'\\').then(|| bytes.next()).flatten()) {
                    (b'&', _) => renamed.extend(&name[group(0)]),
                    (_, Some(digit @ b'0'..=b'9')) => renamed.extend(&name[group(digit - b'0')]),
                    (_, escaped) => renamed.push(escaped.unwrap_or(byte)),
                }
            }
            done = group(0).end;
            if !self.is_global || group(0).is_empty() {
                break;
            }
        }
        Ok([&renamed, &name[done..]].concat())
    }
}

/// A directory's final slash is kept out of the match.
pub fn renamed(renames: &[Rename], name: &str, is_link_target: bool) -> io::Result<String> {
    let (stem, slash) = name.split_at(name.trim_end_matches('/').len());
    let mut renames =
        renames.iter().filter(|rename| !(stem.is_empty() || is_link_target && rename.spares_links));
    let stem = renames.try_fold(stem.as_bytes().to_vec(), |stem, rename| rename.apply(&stem));
    Ok(String::from_utf8(stem.map_err(io::Error::other)?).map_err(io::Error::other)? + slash)
}
