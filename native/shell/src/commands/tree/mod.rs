//! Commands that show or change the file tree.

pub mod chmod;
mod cp;
mod create;
mod destination;
mod du;
pub mod facts;
mod install;
mod ln;
mod ls;
mod mv;
mod names;
mod options;
mod outline;
mod remove;
mod resolve;
mod stat;

use std::io::{self, BufRead, Write};

use crate::call::{Call, Failure, Status, Utility};

const fn utility(name: &'static str, run: fn(&mut Call) -> Status) -> Utility {
    Utility { name, run, failure_status: 1 }
}

pub const ALL: &[Utility] = &[
    utility("basename", names::basename),
    utility("chmod", chmod::run),
    utility("cp", cp::run),
    utility("dirname", names::dirname),
    utility("du", du::run),
    utility("install", install::install),
    utility("ln", ln::run),
    Utility { name: "ls", run: ls::run, failure_status: 2 },
    utility("mkdir", create::mkdir),
    utility("mktemp", create::mktemp),
    utility("mv", mv::run),
    utility("readlink", resolve::readlink),
    utility("realpath", resolve::realpath),
    utility("rm", remove::rm),
    utility("rmdir", remove::rmdir),
    utility("stat", stat::run),
    utility("touch", create::touch),
    utility("tree", outline::run),
    utility("truncate", install::truncate),
    utility("unlink", install::unlink),
];

/// The work on one file.
type Step<T = ()> = Result<T, Failure>;

/// Takes a step for each item, going on after one that fails. A step gives the exit code that it earned.
fn each<T>(call: &Call, items: impl IntoIterator<Item = T>, mut step: impl FnMut(T) -> Status) -> Status {
    let mut status = 0;
    for item in items {
        call.shell.check_awaited()?;
        status = status.max(match step(item) {
            Err(Failure::Said(message)) => {
                call.complain(message);
                1
            }
            outcome => outcome?,
        });
    }
    Ok(status)
}

trait Attempt<T> {
    fn or_cannot(self, verb: &str, name: &str) -> Step<T>;
}

impl<T> Attempt<T> for io::Result<T> {
    fn or_cannot(self, verb: &str, name: &str) -> Step<T> {
        self.map_err(|error| format!("cannot {verb} '{name}': {error}").into())
    }
}

fn say(call: &Call, line: impl std::fmt::Display) -> io::Result<()> {
    writeln!(call.stdout.clone(), "{line}")
}

fn confirm(call: &Call, answers: &mut dyn BufRead, question: &str) -> io::Result<bool> {
    write!(call.stderr.clone(), "{}: {question}? ", call.name)?;
    let mut answer = Vec::new();
    answers.read_until(b'\n', &mut answer)?;
    Ok(matches!(answer.first(), Some(b'y' | b'Y')))
}
