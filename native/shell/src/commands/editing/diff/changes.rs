use std::borrow::Cow;
use std::collections::HashMap;
use std::io;
use std::ops::Range;

use super::align::align;
use super::options::{Options, Spacing};
use crate::call::Shell;

/// The lines of both sides, with their newlines.
pub type Texts<'a> = [Vec<&'a [u8]>; 2];

pub struct Change {
    /// The old lines and the new.
    pub lines: [Range<usize>; 2],
    pub is_ignorable: bool,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "made for iterators")]
fn is_space(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == 0x0b
}

/// What is compared of a line.
fn essence<'a>(line: &'a [u8], options: &Options) -> Cow<'a, [u8]> {
    let trimmed = || &line[..line.iter().rposition(|byte| !is_space(byte)).map_or(0, |last| last + 1)];
    let mut line: Cow<[u8]> = match options.spacing {
        Spacing::Exact => line.into(),
        Spacing::NotAtEnd => trimmed().into(),
        Spacing::AnyAmount => {
            let runs = trimmed().chunk_by(|a, b| is_space(a) && is_space(b));
            runs.map(|run| if is_space(&run[0]) { b' ' } else { run[0] }).collect()
        }
        Spacing::Ignored => line.iter().filter(|byte| !is_space(byte)).copied().collect(),
    };
    if options.ignores_case {
        line.to_mut().make_ascii_lowercase();
    }
    line
}

pub fn between(texts: &Texts, options: &Options, shell: &Shell) -> io::Result<Vec<Change>> {
    // The common ends are left out of the search, but for the context, into which a change may slide.
    let [old, new] = texts;
    let top = old.iter().zip(new).take_while(|(a, b)| a == b).count().saturating_sub(options.context);
    let common_end = old[top..].iter().rev().zip(new[top..].iter().rev()).take_while(|(a, b)| a == b);
    let bottom = common_end.count().saturating_sub(options.context);
    let mut numbers = HashMap::new();
    let mut number = |line| {
        let next = numbers.len();
        *numbers.entry(essence(line, options)).or_insert(next)
    };
    let sides = [old, new]
        .map(|text| text[top..text.len() - bottom].iter().map(|line| number(*line)).collect::<Vec<_>>());
    let marks = align([&sides[0], &sides[1]], options.is_minimal, shell)?;
    let is_ignorable = |line: &&[u8]| {
        options.ignores_blank_lines && matches!(&*essence(line, options), b"" | b"\n")
            || options
                .ignored
                .iter()
                .any(|pattern| pattern.is_match(line.strip_suffix(b"\n").unwrap_or(line)) == Ok(true))
    };
    let [old_runs, new_runs] = marks.each_ref().map(|side| side.split(|is_changed| !is_changed));
    let (mut changes, mut x, mut y) = (Vec::new(), top, top);
    for (removed, added) in old_runs.zip(new_runs) {
        let (xs, ys) = (x..x + removed.len(), y..y + added.len());
        (x, y) = (xs.end + 1, ys.end + 1);
        if !(xs.is_empty() && ys.is_empty()) {
            let is_ignorable = old[xs.clone()].iter().chain(&new[ys.clone()]).all(is_ignorable);
            changes.push(Change { lines: [xs, ys], is_ignorable });
        }
    }
    Ok(changes)
}
