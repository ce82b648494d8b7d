//! Time, the environment, and commands that are not there.

mod absent;
mod identity;
mod time;
mod umask;

use bashkit::Builtin;

pub use self::absent::Absent;
pub use self::time::Yield;
use crate::call::Utility;

pub const ALL: &[Utility] = &[
    Utility { name: "hostname", run: identity::hostname, failure_status: 1 },
    Utility { name: "id", run: identity::id, failure_status: 1 },
    Utility { name: "nproc", run: identity::nproc, failure_status: 1 },
    Utility { name: "uname", run: identity::uname, failure_status: 1 },
    Utility { name: "whoami", run: identity::whoami, failure_status: 1 },
];

/// These run on the interpreter's own thread.
pub fn builtins() -> [(&'static str, Box<dyn Builtin>); 3] {
    [
        ("sleep", Box::new(time::Sleep)),
        ("timeout", Box::new(time::Timeout)),
        ("umask", Box::new(umask::Umask)),
    ]
}
