//! What `cp`, `mv` and `ln` share: where each source goes, and what becomes of a file that is there.

use std::collections::HashMap;
use std::io::BufRead;

use super::options::{Options, unsupported};
use super::{Attempt, Step, confirm, each, facts, names, resolve};
use crate::call::{Call, Status};
use crate::files::{self, Kind, Stat};

/// Calls `transfer` with each source and its new name.
pub fn for_each_pair(
    call: &Call,
    options: &Options,
    mut transfer: impl FnMut(&str, &str) -> Status,
) -> Status {
    let takes_directory = |name: &str| {
        let stat = facts::look(&call.path(name), !options.has("no-dereference-target"));
        stat.is_ok_and(|stat| stat.kind == Kind::Directory)
    };
    let (sources, directory) = match (options.value("t"), options.some_operands()?) {
        (Some(_), _) if options.has("T") => return Err("cannot combine -t and -T".into()),
        (Some(directory), sources) => (sources, directory),
        (None, [_, _, extra, ..]) if options.has("T") => {
            return Err(format!("extra operand '{extra}'").into());
        }
        (None, [from, to]) if options.has("T") || !(options.has("parents") || takes_directory(to)) => {
            return transfer(from, to);
        }
        (None, [sources @ .., directory]) if !sources.is_empty() => (sources, directory.as_str()),
        (None, source) if call.name == "ln" && !options.has("T") => (source, "."),
        (None, source) => {
            return Err(format!("missing destination file operand after '{}'", source.concat()).into());
        }
    };
    if !takes_directory(directory) {
        return Err(format!("target '{directory}' is not a directory").into());
    }
    let mut written = HashMap::new();
    each(call, sources, |from| {
        let name = match names::base(from) {
            _ if options.has("parents") => from.trim_start_matches('/'),
            ".." | "/" => ".",
            name => name,
        };
        let to = names::join(directory, name);
        let may_repeat = || {
            options.has("n")
                || options.has("b")
                || options.value("backup").is_some_and(|method| !matches!(method, "none" | "off"))
                || (call.name == "cp" && facts::is_directory(&call.path(from)))
        };
        match written.get(&to) {
            Some(earlier) if *earlier == from && call.name == "cp" => {
                call.complain(format_args!("warning: source '{from}' specified more than once"));
                return Ok(0);
            }
            Some(_) if !may_repeat() => {
                return Err(format!("will not overwrite just-created '{to}' with '{from}'").into());
            }
            _ => {}
        }
        let status = transfer(from, &to)?;
        written.insert(to, from);
        Ok(status)
    })
}

/// Whether both names are of one file, or if `to` is where the link `from` leads, so that replacing it would lose it.
pub fn is_same(from: &str, to: &str) -> bool {
    let sources = [resolve::place(from), files::real_path(from)];
    resolve::place(to).is_ok_and(|to| sources.iter().flatten().any(|from| *from == to))
}

pub fn same_file<T>(from: &str, to: &str) -> Step<T> {
    Err(format!("'{from}' and '{to}' are the same file").into())
}

pub fn check_kinds(from: &str, source: &Stat, to: &str, existing: &Stat) -> Step {
    match (source.kind == Kind::Directory, existing.kind == Kind::Directory) {
        (true, false) => Err(format!("cannot overwrite non-directory '{to}' with directory '{from}'").into()),
        (false, true) => Err(format!("cannot overwrite directory '{to}' with non-directory").into()),
        _ => Ok(()),
    }
}

pub struct Overwriting<'a> {
    call: &'a Call,
    options: &'a Options,
    /// The flag in force, of `i` and `n`.
    caution: Option<&'static str>,
    answers: Box<dyn BufRead + Send>,
    backups: Option<&'a str>,
}

impl<'a> Overwriting<'a> {
    pub fn new(call: &'a Call, options: &'a Options, caution: Option<&'static str>) -> Step<Self> {
        let method = options
            .value("backup")
            .filter(|method| !method.is_empty())
            .or(call.env.get("VERSION_CONTROL").map(String::as_str));
        let backups = match options.winner(&["b", "backup", "S"]).map(|_| method.unwrap_or("existing")) {
            None | Some("none" | "off") => None,
            Some(_) if caution == Some("n") => {
                return Err("options --backup and --no-clobber are mutually exclusive".into());
            }
            Some("numbered" | "t") => Some("numbered"),
            Some("existing" | "nil") => Some("existing"),
            Some("simple" | "never") => Some("simple"),
            Some(other) => return unsupported("--backup", other),
        };
        Ok(Self { call, options, caution, answers: call.stdin(), backups })
    }

    pub fn is_forbidden(&self) -> bool {
        self.caution == Some("n")
    }

    pub fn makes_backups(&self) -> bool {
        self.backups.is_some()
    }

    pub fn is_needless(&self, source: &Stat, existing: &Stat) -> bool {
        self.options.has("u") && source.kind != Kind::Directory && source.mtime <= existing.mtime
    }

    pub fn is_declined(&mut self, to: &str) -> Step<bool> {
        Ok(self.caution == Some("i") && !confirm(self.call, &mut self.answers, &format!("overwrite '{to}'"))?)
    }

    /// Moves `to` aside if that was asked for, and gives its new name.
    pub fn back_up(&self, from: &str, to: &str) -> Step<Option<String>> {
        let Some(method) = self.backups else { return Ok(None) };
        let (call, to) = (self.call, names::trimmed(to));
        let prefix = format!("{}.~", names::base(to));
        let number = |stat: &Stat| stat.name.strip_prefix(&prefix)?.strip_suffix('~')?.parse::<u64>().ok();
        let backup =
            match (method, files::list(&call.path(names::parent(to)))?.iter().filter_map(number).max()) {
                ("simple", _) | ("existing", None) => {
                    let suffix =
                        self.options.value("S").or(call.env.get("SIMPLE_BACKUP_SUFFIX").map(String::as_str));
                    format!(
                        "{to}{}",
                        suffix.filter(|suffix| !suffix.is_empty() && !suffix.contains('/')).unwrap_or("~")
                    )
                }
                (_, latest) => format!("{to}.~{}~", u128::from(latest.unwrap_or(0)) + 1),
            };
        if is_same(&call.path(from), &call.path(&backup)) {
            return Err(format!("backing up '{to}' might destroy source '{from}'").into());
        }
        files::rename(&call.path(to), &call.path(&backup)).or_cannot("back up", to)?;
        Ok(Some(backup))
    }

    /// For when nothing could take the place of `to` after all.
    pub fn restore(&self, backup: Option<&str>, to: &str) {
        if let Some(backup) = backup {
            _ = files::rename(&self.call.path(backup), &self.call.path(to));
        }
    }
}

/// What `-v` prints.
pub fn arrow(from: &str, to: &str, backup: Option<&str>) -> String {
    format!("'{from}' -> '{to}'{}", backup.map(|name| format!(" (backup: '{name}')")).unwrap_or_default())
}
