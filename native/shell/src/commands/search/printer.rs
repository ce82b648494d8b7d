//! Prints the lines that grep and rg pick.

use std::io::{self, Write};
use std::ops::Range;

use bstr::ByteSlice;
use regex_automata::util::interpolate;

use crate::call::{Call, Output};
use crate::commands::pattern::Pattern;
use crate::commands::shared::options::Options;

#[derive(Clone, Default)]
pub struct Line {
    pub text: Vec<u8>,
    pub number: usize,
    pub offset: usize,
    pub is_selected: bool,
    pub matches: Vec<Range<usize>>,
    /// Its first match began on an earlier line.
    pub continues: bool,
}

/// The escape sequences before each part of a line, and after any. An empty one leaves its part plain.
#[derive(Default)]
pub struct Colors {
    pub name: &'static str,
    pub number: &'static str,
    pub separator: &'static str,
    pub found: &'static str,
    pub end: &'static str,
}

#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct Printer {
    pub out: Output,
    pub terminator: u8,
    pub colors: Colors,
    pub has_names: bool,
    pub has_numbers: bool,
    pub has_columns: bool,
    pub has_offsets: bool,
    /// The name stands above its lines.
    pub has_headings: bool,
    pub ends_names_with_nul: bool,
    pub only_matches: bool,
    /// With `only_matches`, context is still printed whole, and so is an empty match.
    pub keeps_unmatched: bool,
    pub repeats_line_for_each_match: bool,
    pub trims: bool,
    pub most_columns: usize,
    pub replacement: Option<String>,
    /// What goes between lines that are not neighbours.
    pub gap: Option<String>,
    name: String,
    last_number: Option<usize>,
    has_printed: bool,
}

impl Printer {
    /// By the options that both commands have.
    pub fn new(call: &Call, options: &Options) -> Self {
        Self {
            out: call.stdout.clone(),
            terminator: if options.has("null-data") { 0 } else { b'\n' },
            colors: Colors::default(),
            has_names: false,
            has_numbers: options.has("n"),
            has_columns: false,
            has_offsets: options.has("b"),
            has_headings: false,
            ends_names_with_nul: options.has("null"),
            only_matches: options.has("o"),
            keeps_unmatched: false,
            repeats_line_for_each_match: false,
            trims: false,
            most_columns: usize::MAX,
            replacement: None,
            gap: None,
            name: String::new(),
            last_number: None,
            has_printed: false,
        }
    }

    pub fn needs_matches(&self) -> bool {
        self.only_matches || self.has_columns || self.replacement.is_some() || !self.colors.found.is_empty()
    }

    pub fn begin(&mut self, name: &str) {
        name.clone_into(&mut self.name);
        self.last_number = None;
    }

    pub fn name_alone(&mut self, name: &str) -> io::Result<()> {
        let mut row = Vec::new();
        self.paint(&mut row, self.colors.name, name.as_bytes());
        row.push(if self.ends_names_with_nul { 0 } else { b'\n' });
        self.out.write_all(&row)
    }

    pub fn count(&mut self, count: usize) -> io::Result<()> {
        let mut row = Vec::new();
        self.prefix_name(&mut row, b":");
        writeln!(row, "{count}")?;
        self.out.write_all(&row)
    }

    pub fn line(&mut self, line: &Line, pattern: &Pattern) -> io::Result<()> {
        self.separate(line.number)?;
        let replaced = self.replacement.as_ref().map(|with| replace(line, pattern, with)).transpose()?;
        let line = replaced.as_ref().unwrap_or(line);
        if self.only_matches && !(self.keeps_unmatched && line.matches.is_empty()) {
            for found in line.matches.iter().filter(|found| self.keeps_unmatched || !found.is_empty()) {
                let row = self.row(line, found.clone(), std::slice::from_ref(found));
                self.out.clone().write_all(&row)?;
            }
            return Ok(());
        }
        let copies = if self.repeats_line_for_each_match { line.matches.len().max(1) } else { 1 };
        (0..copies).try_for_each(|first| {
            let row = self.row(line, 0..line.text.len(), &line.matches[first..]);
            self.out.write_all(&row)
        })
    }

    fn separate(&mut self, number: usize) -> io::Result<()> {
        let last = self.last_number.replace(number);
        let has_printed = std::mem::replace(&mut self.has_printed, true);
        if last.is_none() && self.has_headings && self.has_names {
            self.out.write_all(if has_printed { b"\n" } else { b"" })?;
            return self.name_alone(&self.name.clone());
        }
        let Some(gap) = self.gap.as_ref().filter(|_| has_printed && last != Some(number - 1)) else {
            return Ok(());
        };
        let mut row = Vec::new();
        self.paint(&mut row, self.colors.separator, gap.as_bytes());
        row.push(b'\n');
        self.out.write_all(&row)
    }

    fn row(&self, line: &Line, mut part: Range<usize>, matches: &[Range<usize>]) -> Vec<u8> {
        let mut row = Vec::with_capacity(self.name.len() + part.len() + 16);
        let separator = if line.is_selected { b":" } else { b"-" };
        if !self.has_headings {
            self.prefix_name(&mut row, separator);
        }
        let column = matches.first().filter(|_| self.has_columns).map(|found| found.start + 1);
        let offset = self.has_offsets.then_some(line.offset + part.start);
        for number in [self.has_numbers.then_some(line.number), column, offset].into_iter().flatten() {
            self.paint(&mut row, self.colors.number, number.to_string().as_bytes());
            self.paint(&mut row, self.colors.separator, separator);
        }
        if self.trims {
            part.start = part.end - line.text[part.clone()].trim_ascii_start().len();
        }
        if part.len() >= self.most_columns {
            let kind = if line.is_selected { "matching" } else { "context" };
            row.extend(format!("[Omitted long {kind} line]").bytes());
        } else {
            for found in matches {
                if found.start >= part.start && !found.is_empty() {
                    row.extend_from_slice(&line.text[part.start..found.start]);
                    self.paint(&mut row, self.colors.found, &line.text[found.clone()]);
                    part.start = found.end;
                }
            }
            row.extend_from_slice(&line.text[part]);
        }
        row.push(self.terminator);
        row
    }

    fn prefix_name(&self, row: &mut Vec<u8>, separator: &[u8]) {
        if self.has_names {
            self.paint(row, self.colors.name, self.name.as_bytes());
            if self.ends_names_with_nul {
                row.push(0);
            } else {
                self.paint(row, self.colors.separator, separator);
            }
        }
    }

    fn paint(&self, row: &mut Vec<u8>, color: &str, text: &[u8]) {
        let end = if color.is_empty() { "" } else { self.colors.end };
        for part in [color.as_bytes(), text, end.as_bytes()] {
            row.extend_from_slice(part);
        }
    }
}

fn replace(line: &Line, pattern: &Pattern, replacement: &str) -> io::Result<Line> {
    let (mut text, mut matches, mut copied) = (Vec::new(), Vec::new(), 0);
    for found in &line.matches {
        text.extend_from_slice(&line.text[copied..found.start]);
        let groups =
            pattern.groups_at(&line.text, found.start).map_err(io::Error::other)?.unwrap_or_default();
        let append = |index: usize, text: &mut Vec<u8>| {
            text.extend_from_slice(&line.text[groups.get(index).cloned().flatten().unwrap_or_default()]);
        };
        let start = text.len();
        interpolate::bytes(replacement.as_bytes(), append, |name| pattern.group_named(name), &mut text);
        matches.push(start..text.len());
        copied = found.end;
    }
    text.extend_from_slice(line.text[copied..].as_bytes());
    Ok(Line { text, matches, ..*line })
}
