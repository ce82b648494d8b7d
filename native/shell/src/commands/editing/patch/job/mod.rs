//! Applies the patch of one file. There is no terminal, so each question gets its default answer.

mod save;
mod target;

use std::collections::HashSet;
use std::io;

use bstr::ByteSlice;

use super::Options;
use super::parse::{Hunk, Patch};
use super::text::Text;
use crate::call::{Call, Failure};
use crate::files::{self, Kind, Stat};

const LINK_MODE: u32 = 0o120_000;
const RULE: &str = "--------------------------";

pub struct Job<'a> {
    call: &'a Call,
    options: &'a Options,
    /// The backups, rejects and outputs that earlier jobs have started.
    written: &'a mut HashSet<String>,
    patch: Patch,
    is_skipped: bool,
    is_inexact: bool,
    failures: usize,
    rejects: Vec<u8>,
}

fn stripped(name: &str, count: Option<usize>) -> Option<String> {
    let Some(count) = count else { return name.rsplit('/').next().map(str::to_owned) };
    (0..count)
        .try_fold(name, |rest, _| Some(rest.split_once('/')?.1.trim_start_matches('/')))
        .map(str::to_owned)
}

fn quoted(name: &str) -> String {
    if name.contains(|letter| " \t\"$&()*;<>?[\\`|!".contains(letter)) {
        format!("'{name}'")
    } else {
        name.to_owned()
    }
}

impl<'a> Job<'a> {
    pub fn new(
        call: &'a Call,
        options: &'a Options,
        written: &'a mut HashSet<String>,
        mut patch: Patch,
    ) -> Self {
        for side in &mut patch.sides {
            side.name = side.name.as_ref().and_then(|name| stripped(name, options.strip));
        }
        if options.reverses {
            patch.reverse();
        }
        Self {
            call,
            options,
            written,
            patch,
            is_skipped: false,
            is_inexact: false,
            failures: 0,
            rejects: Vec::new(),
        }
    }

    fn say(&self, line: &str) -> io::Result<()> {
        self.options.say(self.call, line)
    }

    fn remark(&self, line: &str) -> io::Result<()> {
        if self.options.is_silent { Ok(()) } else { self.say(line) }
    }

    fn show_preamble(&self) -> io::Result<()> {
        if self.patch.preamble.is_empty() {
            return Ok(());
        }
        let text = self.patch.preamble.to_str_lossy().trim_end_matches('\n').replace('\n', "\n|");
        self.say(&format!("The text leading up to this was:\n{RULE}\n|{text}\n{RULE}"))
    }

    fn stat(&self, name: &str) -> Option<Stat> {
        files::lstat(&self.call.path(name)).ok()
    }

    fn is_empty(&self, side: usize) -> bool {
        let is_bare = |hunk: &Hunk| hunk.starts[side] == 0 && hunk.side(side).next().is_none();
        self.patch.sides[side].is_absent || self.patch.hunks.first().is_some_and(is_bare)
    }

    /// Turns the patch round, skips it or leaves it, as the flags say.
    fn doubt(&mut self, reason: &str) -> io::Result<()> {
        let verb = if self.options.reverses { "Ignor" } else { "Assum" };
        if self.options.is_forward_only {
            self.is_skipped = true;
            self.say(&format!("{reason}  Skipping patch."))
        } else if self.options.forces {
            self.remark(&format!("{reason}  Applying it anyway."))
        } else if self.options.is_batch {
            self.patch.reverse();
            self.say(&format!("{reason}  {verb}ing -R."))
        } else {
            self.is_skipped = true;
            self.say(&format!("{reason}  {verb}e -R? [n] \nApply anyway? [n] "))?;
            self.remark("Skipping patch.")
        }
    }

    fn doubt_existence(&mut self, name: &str, size: Option<u64>) -> io::Result<bool> {
        let (verb, state) = match size {
            None if self.is_empty(1) && !self.is_empty(0) => ("delete", "does not exist"),
            Some(0) if self.is_empty(1) && !self.is_empty(0) && !self.patch.hunks.is_empty() => {
                ("empty out", "is already empty")
            }
            Some(1..) if self.patch.sides[0].is_absent => ("create", "already exists"),
            _ => return Ok(false),
        };
        let when = if self.options.reverses { ", when reversed," } else { "" };
        self.doubt(&format!("The next patch{when} would {verb} the file {},\nwhich {state}!", quoted(name)))?;
        Ok(true)
    }

    /// Gives whether all of it applied.
    pub fn run(mut self) -> Result<bool, Failure> {
        let options = self.options;
        if self.patch.lost_returns {
            self.remark("(Stripping trailing CRs from patch; use --binary to disable.)")?;
        }
        let Some([from, to]) = self.names()? else {
            self.patch.flaw.take().map_or(Ok(()), Err)?;
            self.report_missing()?;
            return Ok(false);
        };
        if options.is_verbose {
            self.show_preamble()?;
        }
        let stat = self.stat(&from);
        if self.patch.is_binary {
            self.say(&format!("File {}: git binary diffs are not supported.", quoted(&to)))?;
            return Ok(false);
        }
        let is_link = self.patch.sides.iter().any(|side| side.mode == Some(LINK_MODE));
        if is_link || stat.as_ref().is_some_and(|stat| stat.kind != Kind::File) {
            self.say(&format!("File {} is not a regular file -- refusing to patch", quoted(&from)))?;
            self.is_skipped = true;
        }
        let has_doubted =
            self.is_skipped || self.doubt_existence(&from, stat.as_ref().map(|stat| stat.size))?;
        let (to, is_announced) = (options.output.as_ref().unwrap_or(&to), !self.is_skipped);
        if is_announced {
            let origin = format!(" ({} from {from})", self.patch.origin.unwrap_or("read"));
            let verb = if options.is_dry { "checking" } else { "patching" };
            self.remark(&format!("{verb} file {}{}", quoted(to), if from == *to { "" } else { &origin }))?;
            if options.is_verbose {
                self.say("Using Plan A...")?;
            }
        }
        if self.patch.is_cut_short {
            self.say("patch unexpectedly ends in middle of line")?;
        }
        self.patch.flaw.take().map_or(Ok(()), Err)?;
        let old =
            if stat.is_some() && is_announced { files::read(&self.call.path(&from))? } else { Vec::new() };
        let new = self.apply(&old, has_doubted)?;
        let is_leftover = self.patch.sides[1].is_absent && !new.is_empty() && !self.is_skipped;
        if is_leftover {
            self.remark(&format!("Not deleting file {} as content differs from patch", quoted(to)))?;
        }
        if !(self.is_skipped || options.is_dry || stat.is_none() && self.failures > 0) {
            self.save([&from, to], [&old, &new], stat.map(|stat| stat.mode))?;
        }
        self.report_failures(is_announced.then_some(to))?;
        Ok(self.failures == 0 && !is_leftover && !self.is_skipped)
    }

    fn apply(&mut self, old: &[u8], mut has_doubted: bool) -> io::Result<Vec<u8>> {
        let (mut text, shell) = (Text::new(old, self.options.ignores_spacing), &self.call.shell);
        for index in 0..self.patch.hunks.len() {
            let [above, below] = self.patch.hunks[index].context();
            let (mut fuzz, mut place) = (0, None);
            while !self.is_skipped && fuzz <= self.options.fuzz.min(above.max(below)) {
                let hunk = &self.patch.hunks[index];
                place = text
                    .locate(hunk, fuzz, shell)?
                    .filter(|_| old.is_empty() || !self.patch.sides[0].is_absent);
                if place.is_some() {
                    break;
                } else if index == 0
                    && !has_doubted
                    && !self.options.forces
                    && text.locate(&hunk.reversed(), fuzz, shell)?.is_some()
                {
                    let kind =
                        if self.options.reverses { "Unreversed" } else { "Reversed (or previously applied)" };
                    self.doubt(&format!("{kind} patch detected!"))?;
                    (has_doubted, self.is_inexact) = (true, true);
                } else {
                    fuzz += 1;
                }
            }
            let (hunk, number) = (&self.patch.hunks[index], index + 1);
            let line = (place.unwrap_or(hunk.starts[0]) + 1).saturating_add_signed(text.growth);
            let Some(at) = place else {
                (self.failures, self.is_inexact) = (self.failures + 1, true);
                text.reject(hunk, &mut self.rejects)?;
                if !self.is_skipped {
                    let cause =
                        if text.differs_in_line_ends(hunk) { " (different line endings)" } else { "" };
                    self.remark(&format!("Hunk #{number} FAILED at {line}{cause}."))?;
                } else if self.options.is_verbose {
                    self.say(&format!("Hunk #{number} ignored at {line}."))?;
                }
                continue;
            };
            text.apply(hunk, at);
            let has_moved = fuzz > 0 || text.offset != 0;
            self.is_inexact |= has_moved;
            if has_moved || self.options.is_verbose {
                let fuzz = if fuzz == 0 { String::new() } else { format!(" with fuzz {fuzz}") };
                let offset = match text.offset {
                    0 => String::new(),
                    1 => " (offset 1 line)".to_owned(),
                    lines => format!(" (offset {lines} lines)"),
                };
                self.remark(&format!("Hunk #{number} succeeded at {line}{fuzz}{offset}."))?;
            }
        }
        Ok(text.finish())
    }
}
