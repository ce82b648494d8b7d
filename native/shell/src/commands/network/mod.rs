//! Requests through the gate.

use crate::call::Utility;

pub const ALL: &[Utility] = &[];
