//! Picks the lines of one input, for grep and rg.

use std::collections::VecDeque;
use std::io::{self, BufRead, Cursor, ErrorKind, Write};
use std::ops::Range;

use bstr::ByteSlice;

use super::printer::{Line, Printer};
use crate::call::{Call, Failure};
use crate::commands::pattern::Pattern;
use crate::commands::shared::options::Options;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Report {
    Lines,
    Count,
    CountOfMatches,
    NameIfFound,
    NameIfNotFound,
    Nothing,
}

/// What becomes of an input with a NUL.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    Text,
    Skipped,
    /// Its lines are not printed.
    Withheld,
}

#[derive(Default)]
pub struct Outcome {
    pub count: usize,
    pub first_nul: Option<usize>,
    /// A selected line was not printed, for being binary.
    pub has_withheld: bool,
}

#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct Search {
    pub pattern: Pattern,
    pub printer: Printer,
    pub report: Report,
    pub is_inverted: bool,
    pub most: usize,
    pub before: usize,
    pub after: usize,
    /// Every line is context.
    pub passes_through: bool,
    /// A match may span lines.
    pub is_multiline: bool,
    /// A line that is not UTF-8 is binary too.
    pub needs_utf8: bool,
    pub prints_zero_count: bool,
}

/// Those of `-e` and `-f`, or else the first operand, which it takes.
pub fn patterns(call: &Call, options: &mut Options) -> Result<Vec<Vec<u8>>, Failure> {
    let mut sources: Vec<Vec<u8>> = options.values("e").map(Into::into).collect();
    for name in options.values("f") {
        let bytes = call.read(name).map_err(|error| format!("{name}: {error}"))?;
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        sources.extend(lines.map(|line| line.strip_suffix(b"\n").unwrap_or(line).to_vec()));
    }
    if options.last_of(&["e", "f"]).is_none() {
        options.operands.first().ok_or("no pattern was given")?;
        sources.push(options.operands.remove(0).into());
    }
    Ok(sources)
}

/// An error of one input, after which the search goes on, unless its reader has gone.
pub fn survivable(outcome: io::Result<()>) -> io::Result<Option<io::Error>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(error),
        other => Ok(other.err()),
    }
}

impl Search {
    /// By the options that both commands have.
    pub fn new(
        pattern: Pattern,
        printer: Printer,
        report: Report,
        options: &Options,
    ) -> Result<Self, Failure> {
        let around = options.number("C")?.unwrap_or(0);
        Ok(Self {
            pattern,
            printer,
            report,
            is_inverted: options.has("v"),
            most: options.number::<i64>("m")?.and_then(|most| most.try_into().ok()).unwrap_or(usize::MAX),
            before: options.number("B")?.unwrap_or(around),
            after: options.number("A")?.unwrap_or(around),
            passes_through: false,
            is_multiline: false,
            needs_utf8: false,
            prints_zero_count: true,
        })
    }

    pub fn run(&mut self, name: &str, mut input: Box<dyn BufRead>, binary: Binary) -> io::Result<Outcome> {
        self.printer.begin(name);
        let nul = if binary == Binary::Text { None } else { input.fill_buf()?.find_byte(0) };
        let mut outcome = Outcome { first_nul: nul, ..Outcome::default() };
        if nul.is_none() || binary != Binary::Skipped {
            self.scan(input, binary, &mut outcome)?;
        }
        match self.report {
            Report::Count | Report::CountOfMatches if outcome.count > 0 || self.prints_zero_count => {
                self.printer.count(outcome.count)?;
            }
            Report::NameIfFound if outcome.count > 0 => self.printer.name_alone(name)?,
            Report::NameIfNotFound if outcome.count == 0 => self.printer.name_alone(name)?,
            _ => {}
        }
        Ok(outcome)
    }

    fn scan(&mut self, mut input: Box<dyn BufRead>, binary: Binary, outcome: &mut Outcome) -> io::Result<()> {
        let mut spanning = VecDeque::new();
        if self.is_multiline {
            let mut text = Vec::new();
            input.read_to_end(&mut text)?;
            spanning = self.matches(&text)?.into();
            input = Box::new(Cursor::new(text));
        }
        let terminator = self.printer.terminator;
        let (mut line, mut earlier) = (Line::default(), VecDeque::new());
        let (mut next_offset, mut owed, mut selected) = (0, 0, 0);
        while selected < self.most || owed > 0 {
            line.text.clear();
            if input.read_until(terminator, &mut line.text)? == 0 {
                break;
            }
            (line.number, line.offset) = (line.number + 1, next_offset);
            next_offset += line.text.len();
            line.text.pop_if(|last| *last == terminator);
            if binary != Binary::Text && outcome.first_nul.is_none() {
                outcome.first_nul = line.text.find_byte(0).map(|at| line.offset + at);
            }
            let is_match = self.look(&mut line, &mut spanning, next_offset)?;
            line.is_selected = is_match != self.is_inverted && selected < self.most;
            selected += usize::from(line.is_selected);
            if line.is_selected {
                let counts_matches = self.report == Report::CountOfMatches && !self.is_inverted;
                outcome.count +=
                    if counts_matches { line.matches.len() - usize::from(line.continues) } else { 1 };
            }
            match self.report {
                Report::Lines if line.is_selected && outcome.first_nul.is_some() => {
                    outcome.has_withheld = true;
                    break;
                }
                Report::Lines if line.is_selected || owed > 0 || self.passes_through => {
                    owed = if line.is_selected { self.after } else { owed.saturating_sub(1) };
                    for line in std::mem::take(&mut earlier).iter().chain([&line]) {
                        if self.needs_utf8 && !self.printer.only_matches && !line.text.is_utf8() {
                            outcome.has_withheld = true;
                        } else {
                            self.printer.line(line, &self.pattern)?;
                        }
                    }
                }
                Report::Lines if self.before > 0 => {
                    if earlier.len() == self.before {
                        earlier.pop_front();
                    }
                    earlier.push_back(line.clone());
                }
                Report::NameIfFound | Report::NameIfNotFound | Report::Nothing if line.is_selected => break,
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether the line matches. It notes where, if that is needed.
    fn look(&self, line: &mut Line, spanning: &mut VecDeque<Range<usize>>, end: usize) -> io::Result<bool> {
        line.matches.clear();
        if self.is_multiline {
            let within = |at: usize| at.saturating_sub(line.offset).min(line.text.len());
            let here = spanning.iter().take_while(|found| found.start < end);
            line.matches.extend(here.map(|found| within(found.start)..within(found.end)));
            line.continues = spanning.front().is_some_and(|found| found.start < line.offset);
            while spanning.front().is_some_and(|found| found.start < end && found.end <= end) {
                spanning.pop_front();
            }
            return Ok(!line.matches.is_empty());
        }
        let is_match = self.pattern.is_match(&line.text).map_err(io::Error::other)?;
        if is_match && (self.printer.needs_matches() || self.report == Report::CountOfMatches) {
            line.matches = self.matches(&line.text)?;
        }
        Ok(is_match)
    }

    fn matches(&self, text: &[u8]) -> io::Result<Vec<Range<usize>>> {
        let (mut all, mut start) = (Vec::<Range<usize>>::new(), 0);
        while let Some(found) = self.pattern.find_at(text, start).map_err(io::Error::other)? {
            start = found.end + usize::from(found.is_empty());
            if all.last().is_none_or(|last| last.end < found.end) {
                all.push(found);
            }
        }
        Ok(all)
    }

    pub fn note(&mut self, message: &str) -> io::Result<()> {
        writeln!(self.printer.out, "{message}")
    }
}
