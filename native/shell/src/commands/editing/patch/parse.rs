//! Finds unified, git and normal diffs among any other text.

use bstr::ByteSlice;

/// An editor may have dropped this many blank lines of context from the end of a patch.
const MAX_LOST_LINES: usize = 3;

#[derive(Clone, Default)]
pub struct Hunk {
    /// For the old side and the new, the number of lines above.
    pub starts: [usize; 2],
    /// Each has its mark: a space, `-` or `+`.
    pub lines: Vec<(u8, Vec<u8>)>,
    pub heading: Vec<u8>,
}

#[derive(Clone, Default)]
pub struct Side {
    pub name: Option<String>,
    /// What follows the name, its tab included.
    pub time: String,
    pub is_absent: bool,
    pub mode: Option<u32>,
}

#[derive(Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct Patch {
    pub sides: [Side; 2],
    pub hunks: Vec<Hunk>,
    /// The text above the first hunk, and that hunk's line number.
    pub preamble: Vec<u8>,
    pub line: usize,
    pub is_git: bool,
    pub is_normal: bool,
    pub is_binary: bool,
    pub lost_returns: bool,
    /// Its last line has no newline, and so does not count.
    pub is_cut_short: bool,
    /// `renamed` or `copied`.
    pub origin: Option<&'static str>,
    pub flaw: Option<String>,
}

impl Hunk {
    pub fn side(&self, side: usize) -> impl Iterator<Item = &[u8]> {
        self.lines.iter().filter(move |(mark, _)| *mark != b"+-"[side]).map(|(_, line)| &**line)
    }

    pub fn reversed(&self) -> Self {
        let mut hunk = self.clone();
        hunk.starts.reverse();
        for (mark, _) in hunk.lines.iter_mut().filter(|(mark, _)| *mark != b' ') {
            *mark = if *mark == b'+' { b'-' } else { b'+' };
        }
        hunk
    }
}

impl Patch {
    pub fn reverse(&mut self) {
        self.sides.reverse();
        self.hunks = self.hunks.iter().map(Hunk::reversed).collect();
    }
}

pub struct Parser<'a> {
    lines: Vec<&'a [u8]>,
    next: usize,
    keeps_returns: bool,
}

/// A name in double quotes with C's escapes, and what follows it.
fn unquoted(text: &str) -> Option<(String, &str)> {
    let (mut rest, mut name) = (text.strip_prefix('"')?, Vec::new());
    loop {
        let (plain, tail) = rest.split_at(rest.find(['"', '\\'])?);
        name.extend(plain.bytes());
        let (byte, length) = match tail.as_bytes() {
            [b'"', ..] => return Some((String::from_utf8(name).ok()?, &tail[1..])),
            [_, b'0'..=b'3', ..] => (u8::from_str_radix(tail.get(1..4)?, 8).ok()?, 4),
            [_, b'n', ..] => (b'\n', 2),
            [_, b'r', ..] => (b'\r', 2),
            [_, b't', ..] => (b'\t', 2),
            other => (*other.get(1)?, 2),
        };
        name.push(byte);
        rest = tail.get(length..)?;
    }
}

fn name_and_rest(text: &str) -> (String, &str) {
    let text = text.trim();
    unquoted(text).unwrap_or_else(|| {
        let (name, rest) = text.split_at(text.find('\t').or_else(|| text.find(' ')).unwrap_or(text.len()));
        (name.trim_end().to_owned(), rest)
    })
}

impl Side {
    fn read_header(&mut self, text: &str) {
        let (name, time) = match text.trim_end_matches(['\r', '\n']).strip_suffix('\t') {
            Some(name) if !name.starts_with('"') => (name.to_owned(), ""),
            _ => name_and_rest(text),
        };
        let stamp = jiff::Timestamp::strptime("%F %T%.f %z", time.trim());
        self.is_absent |= name == "/dev/null" || stamp.is_ok_and(|stamp| stamp.as_second() == 0);
        self.name = (name != "/dev/null").then_some(name);
        time.clone_into(&mut self.time);
    }
}

fn numbers(text: &str) -> Option<(usize, Option<usize>)> {
    let number = |text: &str| text.parse::<u32>().ok().map(|number| number as usize);
    match text.split_once(',') {
        Some((first, second)) => Some((number(first)?, Some(number(second)?))),
        None => Some((number(text)?, None)),
    }
}

/// For each side the lines above and the lines within, from a line such as `@@ -1,2 +1 @@`.
fn unified_spans(line: &str) -> Option<[(usize, usize); 2]> {
    let (old, new) = line.strip_prefix("@@ -")?.split_once('@')?.0.split_once('+')?;
    let span = |text: &str| {
        let (first, count) = numbers(text.trim())?;
        Some((first.saturating_sub(usize::from(count != Some(0))), count.unwrap_or(1)))
    };
    Some([span(old)?, span(new)?])
}

/// The same from one such as `2,3c2`.
fn normal_spans(line: &str) -> Option<[(usize, usize); 2]> {
    let (old, new) = line.trim_end().split_once(['a', 'c', 'd'])?;
    let span = |text: &str, empty: char| {
        let (first, last) = numbers(text)?;
        let above = first.checked_sub(usize::from(!line.contains(empty)))?;
        Some((above, last.unwrap_or(first).checked_sub(above)?))
    };
    Some([span(old, 'a')?, span(new, 'd')?])
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a [u8], keeps_returns: bool) -> Self {
        Self { lines: text.lines_with_terminator().collect(), next: 0, keeps_returns }
    }

    fn spans(&self, is_normal: bool) -> Option<[(usize, usize); 2]> {
        let line = self.lines.get(self.next)?.to_str_lossy();
        if is_normal {
            normal_spans(&line)
                .filter(|_| self.lines.get(self.next + 1).is_some_and(|line| b"<>".contains(&line[0])))
        } else {
            unified_spans(&line)
        }
    }

    fn hunk(&mut self, patch: &mut Patch, spans: [(usize, usize); 2]) -> Option<Hunk> {
        let heading =
            self.lines[self.next].splitn_str(3, "@@").nth(2).unwrap_or_default().trim_ascii_end().to_vec();
        let mut hunk = Hunk { starts: spans.map(|span| span.0), lines: Vec::new(), heading };
        let mut left = spans.map(|span| span.1);
        self.next += 1;
        while left != [0, 0] {
            patch.is_cut_short |= self.lines.get(self.next).is_some_and(|line| !line.ends_with(b"\n"));
            let line = match self.lines.get(self.next) {
                Some(line) if line.ends_with(b"\n") => line,
                _ if left[1] <= MAX_LOST_LINES => &b"\n"[..],
                _ => return None,
            };
            let mut line = if patch.lost_returns { line.replace("\r\n", "\n") } else { line.to_vec() };
            let (mark, width) = match (patch.is_normal, &*line) {
                (true, b"---\n") => {
                    self.next += 1;
                    continue;
                }
                (true, [b'<', b' ' | b'\t', ..]) => (b'-', 2),
                (true, [b'>', b' ' | b'\t', ..]) => (b'+', 2),
                (false, [mark @ (b' ' | b'-' | b'+'), ..]) => (*mark, 1),
                (false, [b'\n' | b'\t', ..]) => (b' ', 0),
                _ => return None,
            };
            left = [
                left[0].checked_sub(usize::from(mark != b'+'))?,
                left[1].checked_sub(usize::from(mark != b'-'))?,
            ];
            self.next += 1;
            if self.lines.get(self.next).is_some_and(|line| line.starts_with(b"\\")) {
                line.pop();
                self.next += 1;
            }
            hunk.lines.push((mark, line.get(width..)?.to_vec()));
        }
        hunk.lines.iter().any(|(mark, _)| *mark != b' ').then_some(hunk)
    }

    fn read_header(&self, patch: &mut Patch, line: &str) {
        let after = |prefixes: [&str; 2]| prefixes.iter().find_map(|prefix| line.strip_prefix(prefix));
        let mode = |text: &str| u32::from_str_radix(text.trim(), 8).ok();
        if let Some(names) = line.strip_prefix("diff --git ") {
            let (old, rest) = match names.split_once(" b/") {
                Some((old, _)) if !old.starts_with('"') => (old.to_owned(), &names[old.len()..]),
                _ => name_and_rest(names),
            };
            let new = unquoted(rest.trim()).map_or_else(|| rest.trim().to_owned(), |(name, _)| name);
            *patch = Patch { is_git: true, ..Patch::default() };
            (patch.sides[0].name, patch.sides[1].name) = (Some(old), Some(new));
        } else if let Some(text) = after(["--- ", "+++ "]) {
            patch.sides[usize::from(line.starts_with('+'))].read_header(text);
            patch.lost_returns = line.ends_with("\r\n") && !self.keeps_returns;
        } else if line.starts_with("***************")
            && self.lines.get(self.next + 1).is_some_and(|line| line.starts_with(b"*** "))
        {
            patch.flaw = Some("context diffs are not supported: use diff -u".to_owned());
        } else if patch.is_git {
            if let Some(text) = after(["old mode ", "deleted file mode "]) {
                (patch.sides[0].mode, patch.sides[1].is_absent) = (mode(text), line.starts_with('d'));
            } else if let Some(text) = after(["new mode ", "new file mode "]) {
                (patch.sides[1].mode, patch.sides[0].is_absent) = (mode(text), line.starts_with("new file"));
            } else if after(["rename from ", "copy from "]).is_some() {
                patch.origin = Some(if line.starts_with('r') { "renamed" } else { "copied" });
            }
            patch.is_binary |= after(["GIT binary patch", "Binary files "]).is_some();
        }
    }
}

impl Iterator for Parser<'_> {
    type Item = Patch;

    fn next(&mut self) -> Option<Patch> {
        let (mut patch, start) = (Patch::default(), self.next);
        while let Some(line) = self.lines.get(self.next) {
            patch.is_normal = !patch.is_git && self.spans(true).is_some();
            if self.spans(patch.is_normal).is_some() || patch.is_git && line.starts_with(b"diff --git ") {
                break;
            }
            self.read_header(&mut patch, &line.to_str_lossy());
            self.next += 1;
        }
        (patch.preamble, patch.line) = (self.lines.get(start..self.next)?.concat(), self.next + 1);
        while let Some(spans) = self.spans(patch.is_normal) {
            let Some(hunk) = self.hunk(&mut patch, spans) else {
                let line = self.lines.get(self.next).copied().unwrap_or_default().trim_ascii_end().as_bstr();
                patch.flaw = Some(format!("malformed patch at line {}: {line}", self.next + 1));
                break;
            };
            patch.hunks.push(hunk);
        }
        for (at, side) in patch.sides.iter_mut().enumerate() {
            side.is_absent &= patch.hunks.iter().all(|hunk| hunk.side(at).next().is_none());
        }
        (patch.is_git || patch.flaw.is_some() || !patch.hunks.is_empty()).then_some(patch)
    }
}
