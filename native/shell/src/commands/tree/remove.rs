//! `rm` and `rmdir`.

use std::io::{BufRead, ErrorKind};

use super::options::Options;
use super::{Attempt, Step, confirm, each, names, say};
use crate::call::{Call, Status};
use crate::files::{self, Kind};

pub fn rm(call: &mut Call) -> Status {
    let options =
        Options::parse(&call.args, "d,dir f,force i,interactive I r,R,recursive v,verbose preserve-root")?;
    let caution = options.winner(&["f", "i", "I"]);
    let operands = if caution == Some("f") { &options.operands } else { options.some_operands()? };
    let mut remover = Remover { call, options: &options, asks: caution == Some("i"), answers: call.stdin() };
    let is_sweeping = caution == Some("I") && (options.has("r") || operands.len() > 3);
    if is_sweeping && !confirm(call, &mut remover.answers, &format!("remove {} arguments", operands.len()))? {
        return Ok(0);
    }
    each(call, operands, |name| {
        let path = call.path(name);
        let is_absent = |kind| matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory);
        let kind = match files::lstat(&path) {
            Err(error) if caution == Some("f") && is_absent(error.kind()) => return Ok(0),
            found => found.or_cannot("remove", name)?.kind,
        };
        if kind == Kind::Directory {
            if !options.has("r") && !options.has("d") {
                return Err(files::error(ErrorKind::IsADirectory)).or_cannot("remove", name);
            }
            if matches!(names::base(name), "." | "..") {
                return Err(format!("refusing to remove '.' or '..' directory: skipping '{name}'").into());
            }
            if files::real_path(&path)? == "/" {
                return Err("it is dangerous to operate recursively on '/'".into());
            }
            // GNU would empty the directory and keep the link, which is rarely what was meant.
            if name.ends_with('/') && files::lstat(names::trimmed(&path))?.kind == Kind::Link {
                let link = names::trimmed(name);
                return Err(
                    format!("cannot remove '{name}': it is a link; name '{link}' or '{link}/*'").into()
                );
            }
        }
        remover.remove(name, kind)
    })
}

struct Remover<'a> {
    call: &'a Call,
    options: &'a Options,
    asks: bool,
    answers: Box<dyn BufRead + Send>,
}

impl Remover<'_> {
    fn may(&mut self, verb: &str, name: &str) -> Step<bool> {
        Ok(!self.asks || confirm(self.call, &mut self.answers, &format!("{verb} '{name}'"))?)
    }

    fn remove(&mut self, name: &str, kind: Kind) -> Status {
        let (call, path, is_verbose) = (self.call, self.call.path(name), self.options.has("v"));
        let is_directory = kind == Kind::Directory;
        if is_directory && self.options.has("r") {
            if !is_verbose && !self.asks {
                return files::remove_all(&path).or_cannot("remove", name).map(|()| 0);
            }
            let entries = files::list(&path).or_cannot("remove", name)?;
            if !entries.is_empty() && !self.may("descend into directory", name)? {
                return Ok(0);
            }
            if each(call, entries, |entry| self.remove(&names::join(name, &entry.name), entry.kind))? != 0 {
                return Ok(1);
            }
        }
        if self.may("remove", name)? {
            if is_directory { files::rmdir(&path) } else { files::unlink(&path) }
                .or_cannot("remove", name)?;
            if is_verbose {
                say(call, format_args!("removed {}'{name}'", if is_directory { "directory " } else { "" }))?;
            }
        }
        Ok(0)
    }
}

pub fn rmdir(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, "p,parents v,verbose ignore-fail-on-non-empty")?;
    each(call, options.some_operands()?, |operand| {
        let above = names::lineage(operand).rev().skip(1).filter(|_| options.has("p"));
        for name in [operand.as_str()].into_iter().chain(above) {
            if options.has("v") {
                say(call, format_args!("rmdir: removing directory, '{name}'"))?;
            }
            match files::rmdir(&call.path(name)) {
                Err(error)
                    if error.kind() == ErrorKind::DirectoryNotEmpty
                        && options.has("ignore-fail-on-non-empty") =>
                {
                    break;
                }
                outcome => outcome.map_err(|error| format!("failed to remove '{name}': {error}"))?,
            }
        }
        Ok(0)
    })
}
