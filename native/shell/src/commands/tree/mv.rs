use std::io::ErrorKind;

use super::destination::{self, Overwriting, arrow};
use super::options::Options;
use super::{Attempt, say};
use crate::call::{Call, Status};
use crate::files;

const FLAGS: &str = "b backup? f,force i,interactive n,no-clobber S,suffix= t,target-directory= \
    T,no-target-directory u,update v,verbose";

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, FLAGS)?;
    let mut overwriting = Overwriting::new(call, &options, options.winner(&["f", "i", "n"]))?;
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
        files::rename(&from_path, &to_path)
            .inspect_err(|_| overwriting.restore(backup.as_deref(), to))
            .map_err(|error| match error.kind() {
                ErrorKind::InvalidInput => {
                    format!("cannot move '{from}' to a subdirectory of itself, '{to}'")
                }
                _ => format!("cannot move '{from}' to '{to}': {error}"),
            })?;
        if options.has("v") {
            say(call, format_args!("renamed {}", arrow(from, to, backup.as_deref())))?;
        }
        Ok(0)
    })
}
