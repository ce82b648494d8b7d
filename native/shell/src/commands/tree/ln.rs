use std::io::{self, ErrorKind};

use super::destination::{self, Overwriting};
use super::options::Options;
use super::resolve::{self, MayLack};
use super::{Attempt, create, names, say};
use crate::call::{Call, Status};
use crate::files::{self, Kind};

const FLAGS: &str = "b backup? f,force i,interactive no-dereference-target,n,no-dereference r,relative s,symbolic \
    S,suffix= t,target-directory= T,no-target-directory v,verbose";

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, FLAGS)?;
    if !options.has("s") {
        return Err("hard links are not supported: use ln -s, or cp".into());
    }
    let insistence = options.winner(&["f", "i"]);
    let mut overwriting = Overwriting::new(call, &options, insistence)?;
    destination::for_each_pair(call, &options, |from, to| {
        let (from_path, path) = (call.path(from), call.path(to));
        let mut target = from.to_owned();
        if options.has("r") {
            let real = |path| resolve::canonical(path, MayLack::Anything, true);
            target = resolve::relative(&real(&from_path)?, &real(names::parent(&path))?);
        }
        let mut backup = None;
        let replaces = insistence.is_some() || overwriting.makes_backups();
        if replaces && let Ok(existing) = files::lstat(&path) {
            if existing.kind == Kind::Directory {
                return Err(format!("{to}: cannot overwrite directory").into());
            }
            if existing.kind == Kind::File && destination::is_same(&from_path, &path) {
                return destination::same_file(from, to);
            }
            if overwriting.is_declined(to)? {
                return Ok(0);
            }
            backup = overwriting.back_up(from, to)?;
        }
        if replaces { put_link(&target, &path) } else { files::symlink(&target, &path) }
            .inspect_err(|_| overwriting.restore(backup.as_deref(), to))
            .or_cannot("create symbolic link", to)?;
        if options.has("v") {
            let backup = backup.map(|name| format!("'{name}' ~ ")).unwrap_or_default();
            say(call, format_args!("{backup}'{to}' -> '{target}'"))?;
        }
        Ok(0)
    })
}

/// It replaces what is at `path`, but only once the link has been allowed.
pub fn put_link(target: &str, path: &str) -> io::Result<()> {
    match files::symlink(target, path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            let spare = names::join(names::parent(path), &create::random_letters(12));
            files::symlink(target, &spare)?;
            files::rename(&spare, path).inspect_err(|_| _ = files::unlink(&spare))
        }
        outcome => outcome,
    }
}
