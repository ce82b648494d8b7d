//! Where a path leads: `readlink` and `realpath`.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::options::Options;
use super::{Attempt, each, names};
use crate::call::{Call, Status};
use crate::files::{self, Kind};

const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub enum MayLack {
    Nothing,
    LastName,
    Anything,
}

pub fn canonical(path: &str, may_lack: MayLack, follows_links: bool) -> io::Result<String> {
    if path.is_empty() {
        return Err(files::error(ErrorKind::NotFound));
    }
    let reversed = |path: &str| path.rsplit('/').map(str::to_owned).collect::<Vec<_>>();
    let (mut real, mut pending, mut links) = ("/".to_owned(), reversed(path), 0);
    while let Some(name) = pending.pop() {
        let next = match &*name {
            "" | "." => continue,
            ".." => {
                real.truncate(names::parent(&real).len());
                continue;
            }
            _ => names::join(&real, &name),
        };
        let is_last = pending.iter().all(String::is_empty);
        match super::facts::look(&next, !follows_links).map(|stat| stat.kind) {
            Ok(Kind::Link) if links < MAX_LINKS => {
                let target = files::read_link(&next)?;
                if target.starts_with('/') {
                    real.truncate(1);
                }
                pending.extend(reversed(&target));
                links += 1;
                continue;
            }
            _ if may_lack == MayLack::Anything || next == "/dev" => {}
            Ok(Kind::Link) => return Err(io::Error::other("Too many levels of symbolic links")),
            Ok(Kind::File) if !pending.is_empty() => return Err(files::error(ErrorKind::NotADirectory)),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            Err(error) if may_lack == MayLack::Nothing || (follows_links && !is_last) => return Err(error),
            _ => {}
        }
        real = next;
    }
    Ok(real)
}

/// The real path of the name itself, even if that is a link's.
pub fn place(path: &str) -> io::Result<String> {
    match names::base(path) {
        "." | ".." | "/" => files::real_path(path),
        _ if path.ends_with('/') => files::real_path(path),
        name => Ok(names::join(&files::real_path(names::parent(path))?, name)),
    }
}

/// Both are canonical.
pub fn relative(path: &str, directory: &str) -> String {
    let [path, directory] = [path, directory].map(|path| path.split('/').filter(|name| !name.is_empty()));
    let shared = path.clone().zip(directory.clone()).take_while(|(one, other)| one == other).count();
    let steps: Vec<_> = directory.skip(shared).map(|_| "..").chain(path.skip(shared)).collect();
    if steps.is_empty() { ".".to_owned() } else { steps.join("/") }
}

fn may_lack(options: &Options) -> Option<MayLack> {
    options.winner(&["e", "f", "m"]).map(|flag| match flag {
        "e" => MayLack::Nothing,
        "f" => MayLack::LastName,
        _ => MayLack::Anything,
    })
}

pub fn readlink(call: &mut Call) -> Status {
    let table = "f,canonicalize e,canonicalize-existing m,canonicalize-missing n,no-newline q,s,quiet,silent \
        v,verbose z,zero";
    let options = Options::parse(&call.args, table)?;
    let operands = options.some_operands()?;
    let end = if options.has("n") && operands.len() == 1 { "" } else { options.line_end() };
    each(call, operands, |name| {
        let path = call.path(name);
        let found =
            may_lack(&options).map_or_else(|| files::read_link(&path), |lack| canonical(&path, lack, true));
        if found.is_err() && options.winner(&["q", "v"]) != Some("v") {
            return Ok(1);
        }
        write!(call.stdout.clone(), "{}{end}", found.or_cannot("read", name)?)?;
        Ok(0)
    })
}

pub fn realpath(call: &mut Call) -> Status {
    let table = "e,canonicalize-existing m,canonicalize-missing P,physical q,quiet s,strip,no-symlinks z,zero \
        relative-to= relative-base=";
    let options = Options::parse(&call.args, table)?;
    let may_lack = may_lack(&options).unwrap_or(MayLack::LastName);
    let follows_links = options.winner(&["s", "P"]) != Some("s");
    let resolve = |name: &str| {
        canonical(&call.path(name), may_lack, follows_links).map_err(|error| format!("{name}: {error}"))
    };
    let base = options.value("relative-base").map(resolve).transpose()?;
    let origin = options.value("relative-to").map(resolve).transpose()?.or_else(|| base.clone());
    let is_in_base = |path: &str| base.as_ref().is_none_or(|base| Path::new(path).starts_with(base));
    each(call, options.some_operands()?, |name| {
        let shown = match (resolve(name), &origin) {
            (Err(_), _) if options.has("q") => return Ok(1),
            (Ok(real), Some(origin)) if is_in_base(&real) && is_in_base(origin) => relative(&real, origin),
            (real, _) => real?,
        };
        write!(call.stdout.clone(), "{shown}{}", options.line_end())?;
        Ok(0)
    })
}
