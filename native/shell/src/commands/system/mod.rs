//! Time, the environment, and commands that are not there.

mod absent;
mod time;

use bashkit::Builtin;

pub use self::absent::Absent;
use crate::call::Utility;

pub const ALL: &[Utility] = &[];

/// These wait, or run other commands, on the interpreter's own thread.
pub fn builtins() -> [(&'static str, Box<dyn Builtin>); 2] {
    [("sleep", Box::new(time::Sleep)), ("timeout", Box::new(time::Timeout))]
}
