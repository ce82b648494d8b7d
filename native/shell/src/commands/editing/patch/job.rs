//! Applies the patch of one file. There is no terminal, so each question gets its default answer.

use std::collections::HashSet;
use std::io::{self, Write};

use bstr::ByteSlice;

use super::Options;
use super::parse::Patch;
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
        let is_taken = self.options.output.as_deref() == Some("-");
        writeln!(if is_taken { &self.call.stderr } else { &self.call.stdout }.clone(), "{line}")
    }

    fn remark(&self, line: &str) -> io::Result<()> {
        if self.options.is_silent { Ok(()) } else { self.say(line) }
    }

    fn stat(&self, name: &str) -> Option<Stat> {
        files::lstat(&self.call.path(name)).ok()
    }

    fn is_empty(&self, side: usize) -> bool {
        let is_bare = |hunk: &super::parse::Hunk| hunk.starts[side] == 0 && hunk.side(side).next().is_none();
        self.patch.sides[side].is_absent || self.patch.hunks.first().is_some_and(is_bare)
    }

    /// Whether the name stays below the working directory, with its links followed.
    fn is_inside(&self, name: &str) -> io::Result<bool> {
        let root = files::real_path(&self.call.cwd)?;
        let mut parents = name
            .rmatch_indices('/')
            .filter_map(|(end, _)| files::real_path(&self.call.path(&name[..end])).ok());
        let climbs = name.starts_with('/') || name.split('/').any(|part| part == "..");
        Ok(!climbs && parents.next().is_none_or(|parent| std::path::Path::new(&parent).starts_with(root)))
    }

    /// The file to read and the file to write.
    fn names(&self) -> io::Result<Option<[String; 2]>> {
        if let Some(target) = &self.options.target {
            return Ok(Some([target.clone(), target.clone()]));
        }
        let mut names = Vec::new();
        let [old, new] = self.patch.sides.each_ref().map(|side| side.name.as_ref());
        for name in old.into_iter().chain(new.filter(|_| old != new)) {
            if self.is_inside(name)? {
                names.push(name.clone());
            } else {
                self.say(&format!("Ignoring potentially dangerous file name {}", quoted(name)))?;
            }
        }
        if let (Some(_), [from, to]) = (self.patch.origin, &*names)
            && self.stat(from).is_some()
        {
            return Ok(Some([from.clone(), to.clone()]));
        }
        if self.options.reverses {
            names.reverse();
        }
        let best = names
            .iter()
            .min_by_key(|name| (self.stat(name).is_none(), name.matches('/').count(), name.len()));
        let may_lack = self.is_empty(0) || self.patch.sides[1].is_absent;
        Ok(best.filter(|name| may_lack || self.stat(name).is_some()).map(|name| [name.clone(), name.clone()]))
    }

    fn report_missing(&mut self) -> io::Result<()> {
        self.remark(&format!("can't find file to patch at input line {}", self.patch.line))?;
        let advice = if self.options.strip.is_some() { "used the wrong" } else { "should have used the" };
        if !self.patch.is_normal {
            self.remark(&format!("Perhaps you {advice} -p or --strip option?"))?;
        }
        if !self.patch.preamble.is_empty() {
            let text = self.patch.preamble.to_str_lossy().trim_end_matches('\n').replace('\n', "\n|");
            self.say(&format!("The text leading up to this was:\n{RULE}\n|{text}\n{RULE}"))?;
        }
        if self.options.forces || self.options.is_batch {
            self.say("No file to patch.  Skipping patch.")?;
        } else {
            self.say("File to patch: \nSkip this patch? [y] ")?;
            self.remark("Skipping patch.")?;
        }
        (self.is_skipped, self.failures) = (true, self.patch.hunks.len());
        self.report_failures(None)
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
            return self
                .patch
                .flaw
                .take()
                .map_or_else(|| Ok(self.report_missing().map(|()| false)?), |flaw| Err(flaw.into()));
        };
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
        }
        if let Some(flaw) = self.patch.flaw.take() {
            return Err(flaw.into());
        }
        let old =
            if stat.is_some() && is_announced { files::read(&self.call.path(&from))? } else { Vec::new() };
        let new = self.apply(&old, has_doubted)?;
        let is_leftover = self.patch.sides[1].is_absent && !new.is_empty() && !self.is_skipped;
        if is_leftover {
            self.remark(&format!("Not deleting file {} as content differs from patch", quoted(to)))?;
        }
        if !(self.is_skipped || options.is_dry) {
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
                }
                continue;
            };
            text.apply(hunk, at);
            if fuzz > 0 || text.offset != 0 {
                self.is_inexact = true;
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

    /// It replaces a link, and never writes through one.
    fn replace(&self, name: &str, bytes: &[u8], mode: Option<u32>) -> io::Result<()> {
        let path = self.call.path(name);
        match self.stat(name) {
            None => path.rfind('/').map_or(Ok(()), |end| files::mkdir(&path[..=end], true))?,
            Some(stat) if stat.kind == Kind::Link => files::unlink(&path)?,
            Some(stat) if stat.mode & 0o200 == 0 => files::chmod(&path, stat.mode | 0o200)?,
            Some(_) => {}
        }
        files::write(&path, bytes)?;
        mode.map_or(Ok(()), |mode| files::chmod(&path, mode & 0o777))
    }

    /// For a file that several jobs may add to.
    fn add_to(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let is_first = self.written.insert(name.to_owned());
        if is_first && name != "-" && !name.starts_with("/dev/") {
            return self.replace(name, bytes, None);
        }
        let mut output = self.call.create(if name == "-" { "/dev/stdout" } else { name }, true)?;
        output.write_all(bytes).and_then(|()| output.flush())
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        files::unlink(&self.call.path(name))?;
        _ = name.rmatch_indices('/').try_for_each(|(end, _)| files::rmdir(&self.call.path(&name[..end])));
        Ok(())
    }

    fn save(&mut self, [from, to]: [&str; 2], [old, new]: [&[u8]; 2], mode: Option<u32>) -> io::Result<()> {
        let options = self.options;
        if options.output.is_some() {
            return self.add_to(to, new);
        }
        let backup = format!("{to}{}", options.suffix.as_deref().unwrap_or(".orig"));
        if (options.backs_up || self.is_inexact && !options.omits_mismatch_backup)
            && self.written.insert(backup.clone())
        {
            self.replace(&backup, old, mode)?;
        }
        if new.is_empty() && (options.removes_empty || self.patch.sides[1].is_absent) {
            return if mode.is_some() { self.remove(from) } else { Ok(()) };
        }
        self.replace(to, new, self.patch.sides[1].mode.or(mode))?;
        if from != to && self.patch.origin == Some("renamed") { self.remove(from) } else { Ok(()) }
    }

    fn report_failures(&mut self, name: Option<&str>) -> io::Result<()> {
        let (failures, total) = (self.failures, self.patch.hunks.len());
        if failures == 0 {
            return Ok(());
        }
        let (plural, fate) =
            (if total == 1 { "" } else { "s" }, if self.is_skipped { "ignored" } else { "FAILED" });
        let summary = format!("{failures} out of {total} hunk{plural} {fate}");
        let file = name.map(|name| self.options.rejects.clone().unwrap_or_else(|| format!("{name}.rej")));
        let Some(file) = file.filter(|file| file != "-" && !self.options.is_dry) else {
            return self.say(&summary);
        };
        let [old, new] = self
            .patch
            .sides
            .each_ref()
            .map(|side| format!("{}{}", side.name.as_deref().unwrap_or("/dev/null"), side.time));
        self.add_to(&file, &[format!("--- {old}\n+++ {new}\n").as_bytes(), &self.rejects].concat())?;
        self.say(&format!("{summary} -- saving rejects to file {}", quoted(&file)))
    }
}
