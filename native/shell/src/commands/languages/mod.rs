//! Commands that interpret a small language of their own.

use crate::call::Utility;

pub const ALL: &[Utility] = &[];
