//! Commands that find files or lines.

mod find;
mod grep;
mod lines;
mod printer;
mod rg;
mod walk;
mod xargs;

use crate::call::Utility;

pub const ALL: &[Utility] = &[
    Utility { name: "egrep", run: grep::run, failure_status: 2 },
    Utility { name: "fgrep", run: grep::run, failure_status: 2 },
    Utility { name: "find", run: find::run, failure_status: 1 },
    Utility { name: "grep", run: grep::run, failure_status: 2 },
    Utility { name: "rg", run: rg::run, failure_status: 2 },
    Utility { name: "xargs", run: xargs::run, failure_status: 1 },
];
