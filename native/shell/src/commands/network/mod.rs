//! Requests through the gate.

mod body;
mod curl;
mod exchange;
mod options;
mod request;
mod trouble;
mod write_out;

use crate::call::Utility;

pub const ALL: &[Utility] = &[Utility { name: "curl", run: curl::run, failure_status: 2 }];
