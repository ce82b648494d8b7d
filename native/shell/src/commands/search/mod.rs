//! Commands that find files or lines.

use crate::call::Utility;

pub const ALL: &[Utility] = &[];
