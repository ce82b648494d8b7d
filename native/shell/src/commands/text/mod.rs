//! Filters of lines and bytes.

mod yes;

use crate::call::Utility;

pub const ALL: &[Utility] = &[Utility { name: "yes", run: yes::run, failure_status: 1 }];
