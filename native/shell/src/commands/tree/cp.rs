use std::io::{self, Write};

use super::destination::{self, Overwriting, arrow, check_kinds, same_file};
use super::options::{Options, unsupported};
use super::{Attempt, Step, each, facts, names, say};
use crate::call::{Call, Status};
use crate::files::{self, Kind, Stat};

const FLAGS: &str = "a,archive b backup? d f,force H i,interactive L,dereference n,no-clobber p P,no-dereference \
    r,R,recursive S,suffix= t,target-directory= T,no-target-directory u,update v,verbose no-preserve= parents \
    preserve? remove-destination";

struct Copier<'a> {
    call: &'a Call,
    options: &'a Options,
    overwriting: Overwriting<'a>,
    keeps_mode: bool,
    keeps_time: bool,
    drops_mode: bool,
    /// The real paths of the directories being read and written. To meet one again would never end.
    active: Vec<[String; 2]>,
}

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, FLAGS)?;
    let mut copier = Copier::new(call, &options)?;
    destination::for_each_pair(call, &options, |from, to| {
        if from.starts_with("/dev/") || to.starts_with("/dev/") {
            return copier.stream(from, to);
        }
        let source = facts::look(&call.path(from), copier.follows_links(true)).or_cannot("stat", from)?;
        let parents = if options.has("parents") { copier.make_parents(from, to)? } else { Vec::new() };
        let status = copier.copy(from, &source, to)?;
        for (stat, made) in &parents {
            copier.finish(stat, made, None)?;
        }
        Ok(status)
    })
}

impl<'a> Copier<'a> {
    fn new(call: &'a Call, options: &'a Options) -> Step<Self> {
        let lists = |flag, attribute| {
            options.values(flag).flat_map(|list| list.split_terminator(',')).try_fold(
                false,
                |is_listed, name| match name {
                    "all" => Ok(true),
                    "mode" | "timestamps" | "ownership" | "links" => Ok(is_listed || name == attribute),
                    _ => unsupported(&format!("--{flag}"), name),
                },
            )
        };
        let keeps_all = options.has("a") || options.has("p") || options.values("preserve").any(str::is_empty);
        let keeps = |attribute| {
            Step::Ok((lists("preserve", attribute)? || keeps_all) && !lists("no-preserve", attribute)?)
        };
        Ok(Self {
            call,
            options,
            overwriting: Overwriting::new(call, options, options.winner(&["i", "n"]))?,
            keeps_mode: keeps("mode")?,
            keeps_time: keeps("timestamps")?,
            drops_mode: lists("no-preserve", "mode")?,
            active: Vec::new(),
        })
    }

    fn is_recursive(&self) -> bool {
        self.options.has("r") || self.options.has("a")
    }

    fn follows_links(&self, is_operand: bool) -> bool {
        match self.options.winner(&["a", "d", "H", "L", "P"]) {
            Some("H") => is_operand,
            Some(flag) => flag == "L",
            None => !self.is_recursive(),
        }
    }

    fn announce(&self, from: &str, to: &str, backup: Option<&str>) -> io::Result<()> {
        if self.options.has("v") { say(self.call, arrow(from, to, backup)) } else { Ok(()) }
    }

    fn stream(&mut self, from: &str, to: &str) -> Status {
        let mut input = self.call.open(&self.call.path(from)).or_cannot("open", from)?;
        let mut backup = None;
        if !to.starts_with("/dev/") && files::lstat(&self.call.path(to)).is_ok() {
            if self.overwriting.is_forbidden() || self.overwriting.is_declined(to)? {
                return Ok(0);
            }
            backup = self.overwriting.back_up(from, to)?;
        }
        self.announce(from, to, backup.as_deref())?;
        let mut output = self.call.create(to, false).or_cannot("create regular file", to)?;
        io::copy(&mut input, &mut output)?;
        output.flush()?;
        Ok(0)
    }

    /// Gives each directory that it made, with the one that it stands for.
    fn make_parents(&self, from: &str, to: &str) -> Step<Vec<(Stat, String)>> {
        let directory = to.strip_suffix(from.trim_start_matches('/')).unwrap_or_default();
        let mut made = Vec::new();
        for above in names::lineage(names::parent(from)) {
            let copy = names::join(directory, above.trim_start_matches('/'));
            if !facts::is_directory(&self.call.path(&copy)) {
                files::mkdir(&self.call.path(&copy), false).or_cannot("make directory", &copy)?;
                if self.options.has("v") {
                    say(self.call, format_args!("{above} -> {copy}"))?;
                }
                made.push((files::stat(&self.call.path(above))?, copy));
            }
        }
        Ok(made)
    }

    fn copy(&mut self, from: &str, source: &Stat, to: &str) -> Status {
        let (from_path, to_path) = (self.call.path(from), self.call.path(to));
        let mut existing = files::lstat(&to_path).ok();
        if source.kind == Kind::Directory {
            return self.copy_directory(from, source, to, existing.as_ref());
        }
        let mut backup = None;
        if let Some(mut found) = existing.take() {
            if self.overwriting.is_forbidden() {
                return Ok(0);
            }
            let replaces = source.kind == Kind::Link
                || self.options.has("remove-destination")
                || self.overwriting.makes_backups();
            let mut written = to_path.clone();
            if found.kind == Kind::Link && !replaces {
                written = files::real_path(&to_path)
                    .map_err(|_| format!("not writing through dangling symlink '{to}'"))?;
                found = files::stat(&written)?;
            }
            if destination::is_same(&from_path, &written) {
                return same_file(from, to);
            }
            check_kinds(from, source, to, &found)?;
            if self.overwriting.is_needless(source, &found) || self.overwriting.is_declined(to)? {
                return Ok(0);
            }
            backup = self.overwriting.back_up(from, to)?;
            existing = (!replaces).then_some(found);
            if source.kind == Kind::File && replaces && backup.is_none() {
                files::unlink(&to_path).or_cannot("remove", to)?;
            }
        }
        self.announce(from, to, backup.as_deref())?;
        if source.kind == Kind::Link {
            super::ln::put_link(&files::read_link(&from_path)?, &to_path)
                .or_cannot("create symbolic link", to)
        } else {
            files::copy(&from_path, &to_path).or_cannot("create regular file", to)
        }
        .inspect_err(|_| self.overwriting.restore(backup.as_deref(), to))?;
        self.finish(source, to, existing.as_ref())?;
        Ok(0)
    }

    fn copy_directory(&mut self, from: &str, source: &Stat, to: &str, existing: Option<&Stat>) -> Status {
        if !self.is_recursive() {
            return Err(format!("-r not specified; omitting directory '{from}'").into());
        }
        let (call, to_path) = (self.call, self.call.path(to));
        let real = files::real_path(&call.path(from))?;
        if self.active.first().is_some_and(|[_, written]| *written == real) {
            return Err(format!("cannot copy a directory into itself, '{from}'").into());
        }
        if self.active.iter().any(|[read, _]| *read == real) {
            return Err(format!("cannot copy cyclic symbolic link '{from}'").into());
        }
        if let Some(existing) = existing {
            check_kinds(from, source, to, existing)?;
        } else {
            files::mkdir(&to_path, false).or_cannot("create directory", to)?;
            self.announce(from, to, None)?;
        }
        let written = files::real_path(&to_path)?;
        if written == real {
            return same_file(from, to);
        }
        let entries = files::list(&real).or_cannot("access", from)?;
        self.active.push([real, written]);
        let status = each(call, entries, |mut entry| {
            let (from, to) = (names::join(from, &entry.name), names::join(to, &entry.name));
            if entry.kind == Kind::Link && self.follows_links(false) {
                entry = files::stat(&call.path(&from)).or_cannot("stat", &from)?;
            }
            self.copy(&from, &entry, &to)
        });
        self.active.pop();
        self.finish(source, to, existing)?;
        status
    }

    /// Gives a copy its mode and time. So far a file has its source's mode, as the store copies that too.
    fn finish(&self, source: &Stat, to: &str, existing: Option<&Stat>) -> Step {
        let path = self.call.path(to);
        let mode = match existing {
            _ if self.keeps_mode => source.mode,
            Some(existing) => existing.mode,
            None if self.drops_mode => {
                !files::umask() & if source.kind == Kind::Directory { 0o777 } else { 0o666 }
            }
            None => source.mode & !files::umask() & 0o777,
        };
        let needs_mode = match source.kind {
            Kind::File => mode != source.mode || existing.is_some(),
            Kind::Directory => existing.is_none_or(|existing| existing.mode != mode),
            Kind::Link => false,
        };
        if needs_mode {
            files::chmod(&path, mode).or_cannot("set permissions of", to)?;
        }
        if self.keeps_time {
            files::set_mtime(&path, source.mtime, source.kind == Kind::Link).or_cannot("set times of", to)?;
        }
        Ok(())
    }
}
