//! Commands that compare files or rewrite them.

use crate::call::Utility;

pub const ALL: &[Utility] = &[];
