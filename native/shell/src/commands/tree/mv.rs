use std::io::ErrorKind;

use super::cp::Copier;
use super::destination::{self, Overwriting, arrow};
use super::options::Options;
use super::{Attempt, say};
use crate::call::{Call, Status};
use crate::files::{self, Kind, Stat};

const FLAGS: &str = "b|backup? f|force i|interactive n|no-clobber S|suffix= t|target-directory= \
    T|no-target-directory u|update v|verbose";

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, FLAGS)?;
    let mut overwriting = Overwriting::new(call, &options, options.last_of(&["f", "i", "n"]))?;
    destination::for_each_pair(call, &options, |from, to| {
        let (from_path, to_path) = (call.path(from), call.path(to));
        let source = files::lstat(&from_path).or_cannot("stat", from)?;
        let mut backup = None;
        if let Ok(existing) = files::lstat(&to_path) {
            if overwriting.is_forbidden() {
                return Ok(0);
            }
            if destination::is_same(&from_path, &to_path) {
                return destination::same_file(from, to);
            }
            if overwriting.is_needless(&source, &existing) || overwriting.is_declined(to)? {
                return Ok(0);
            }
            backup = overwriting.back_up(from, to)?;
            if backup.is_none() {
                destination::check_kinds(from, &source, to, &existing)?;
            }
        }
        let status = match files::rename(&from_path, &to_path) {
            Ok(()) => 0,
            Err(error) if error.kind() == ErrorKind::CrossesDevices => carry(call, from, &source, to)?,
            Err(error) if error.kind() == ErrorKind::InvalidInput => {
                return Err(format!("cannot move '{from}' to a subdirectory of itself, '{to}'").into());
            }
            Err(error) => return Err(format!("cannot move '{from}' to '{to}': {error}").into()),
        };
        if options.has("v") {
            say(call, format_args!("renamed {}", arrow(from, to, backup)))?;
        }
        Ok(status)
    })
}

/// Between `/tmp` and the workspace. The source goes only when all of it has arrived.
fn carry(call: &Call, from: &str, source: &Stat, to: &str) -> Status {
    if source.kind == Kind::Directory && files::lstat(&call.path(to)).is_ok() {
        files::rmdir(&call.path(to)).or_cannot("overwrite", to)?;
    }
    let options = Options::parse(&["-a".into(), "--remove-destination".into()], "a remove-destination")?;
    let status = Copier::new(call, &options)?.copy(from, source, to)?;
    if status == 0 {
        files::remove_all(&call.path(from)).or_cannot("remove", from)?;
    }
    Ok(status)
}
