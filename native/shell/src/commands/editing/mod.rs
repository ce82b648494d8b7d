//! Commands that compare files or rewrite them.

mod cmp;
mod diff;
mod patch;

use crate::call::Utility;

pub const ALL: &[Utility] = &[
    Utility { name: "cmp", run: cmp::run, failure_status: 2 },
    Utility { name: "diff", run: diff::run, failure_status: 2 },
    Utility { name: "patch", run: patch::run, failure_status: 2 },
];
