//! Time, the environment, and commands that are not there.

mod absent;
mod time;
mod umask;

use bashkit::Builtin;

pub use self::absent::Absent;
pub use self::time::Yield;
use crate::call::Utility;

pub const ALL: &[Utility] = &[];

/// These run on the interpreter's own thread.
pub fn builtins() -> [(&'static str, Box<dyn Builtin>); 3] {
    [
        ("sleep", Box::new(time::Sleep)),
        ("timeout", Box::new(time::Timeout)),
        ("umask", Box::new(umask::Umask)),
    ]
}
