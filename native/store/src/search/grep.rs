use std::collections::VecDeque;
use std::ops::ControlFlow;

use super::glob::Filter;
use super::matcher::Matcher;
use super::{Cancellation, Quota, Selection};
use crate::error::{Error, Result};
use crate::streams::Reader;
use crate::tree::{Kind, Node};
use crate::view::{Operand, Page, View};

const MAX_LINE_BYTES: usize = 128 << 20;

#[derive(Clone, Debug, Default)]
pub struct Grep {
    pub pattern: String,
    pub is_regex: bool,
    pub ignore_case: bool,
    /// Lines to report on each side of a match.
    pub context: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    pub path: String,
    pub line: u64,
    pub text: String,
    /// Empty when no context was asked for.
    pub context: Vec<ContextLine>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ContextLine {
    pub line: u64,
    pub text: String,
    pub is_match: bool,
}

impl View {
    /// Searches one file, whatever the globs say, or the regular files under a directory.
    pub fn grep(&self, path: &str, grep: &Grep, selection: &Selection) -> Result<Vec<Match>> {
        let mut search = Search {
            matcher: Matcher::new(&grep.pattern, grep.is_regex, grep.ignore_case, &selection.cancellation)?,
            cancellation: selection.cancellation.clone(),
            context: grep.context,
            quota: Quota::new(selection.page),
            matches: Vec::new(),
        };
        let (top, node) = self.inspect(path, Operand::Target, |_, place| {
            let node = if place.node()?.kind == Kind::Directory { place.listable() } else { place.node() };
            Ok((place.path.to_owned(), node?))
        })?;
        let mut visitor = |path: &str, node: &Node| {
            if node.kind == Kind::File && search.quota.flow().is_continue() {
                self.search_file(&mut search, path, node).map_err(|error| error.at(path))?;
            }
            Ok(search.quota.flow())
        };
        if node.kind == Kind::Directory {
            self.visit(&top, &node, Filter::new(selection)?, visitor)?;
        } else {
            visitor(&top, &node).map(drop)?;
        }
        Ok(search.matches)
    }

    fn search_file(&self, search: &mut Search, path: &str, listed: &Node) -> Result<()> {
        // The file may have changed or gone since its directory was read.
        let reader = self.tree.read(|tx| {
            tx.node(listed.id)?
                .map(|file| Reader::new(&self.tree, tx, path, &file, Page::default()))
                .transpose()
        })?;
        let Some(reader) = reader else { return Ok(()) };
        let mut file =
            FileSearch { path, line: 0, earlier: VecDeque::new(), first_open: search.matches.len() };
        for_each_line(reader, |text| search.line(&mut file, text))
    }
}

struct Search {
    matcher: Matcher,
    cancellation: Cancellation,
    context: u64,
    quota: Quota,
    matches: Vec<Match>,
}

struct FileSearch<'a> {
    path: &'a str,
    line: u64,
    /// The lines that a match on the next line would report.
    earlier: VecDeque<ContextLine>,
    /// Matches from this index on still want the lines that follow them.
    first_open: usize,
}

impl Search {
    fn line(&mut self, file: &mut FileSearch<'_>, text: &str) -> Result<ControlFlow<()>> {
        self.cancellation.check()?;
        file.line += 1;
        let line = file.line;
        let text = if line == 1 { text.strip_prefix('\u{FEFF}').unwrap_or(text) } else { text };
        let is_match = self.matcher.is_match(text)?;
        let quota = &mut self.quota;
        if is_match && quota.admit() {
            let context = file.earlier.iter().map(|earlier| earlier.kept(quota)).collect::<Result<_>>()?;
            self.matches.push(Match { path: quota.keep(file.path)?, line, text: quota.keep(text)?, context });
        }
        if self.context > 0 {
            let current = ContextLine { line, text: text.to_owned(), is_match };
            for open in &mut self.matches[file.first_open..] {
                open.context.push(current.kept(quota)?);
            }
            if file.earlier.len() as u64 == self.context {
                file.earlier.pop_front();
            }
            file.earlier.push_back(current);
        }
        while self.matches.get(file.first_open).is_some_and(|open| line - open.line >= self.context) {
            file.first_open += 1;
        }
        Ok(if file.first_open < self.matches.len() { ControlFlow::Continue(()) } else { quota.flow() })
    }
}

impl ContextLine {
    fn kept(&self, quota: &mut Quota) -> Result<Self> {
        Ok(Self { text: quota.keep(&self.text)?, ..*self })
    }
}

fn for_each_line(mut reader: Reader, mut visitor: impl FnMut(&str) -> Result<ControlFlow<()>>) -> Result<()> {
    let mut pending = Vec::new();
    while reader.remaining() > 0 {
        let searched = pending.len();
        pending.append(&mut reader.read()?);
        let whole_lines = match memchr::memrchr(b'\n', &pending[searched..]) {
            _ if reader.remaining() == 0 => pending.len(),
            Some(last_break) => searched + last_break + 1,
            None if pending.len() <= MAX_LINE_BYTES => continue,
            None => {
                let reason = format!("a line is longer than {} MiB: exclude this file", MAX_LINE_BYTES >> 20);
                return Err(Error::new("ERR_FILE_TOO_LARGE", reason));
            }
        };
        for line in String::from_utf8_lossy(&pending[..whole_lines]).split_terminator('\n') {
            if visitor(line)?.is_break() {
                return Ok(());
            }
        }
        pending.drain(..whole_lines);
    }
    Ok(())
}
