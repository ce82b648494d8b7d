//! Time, arithmetic and the environment.

use crate::call::Utility;

pub const ALL: &[Utility] = &[];
