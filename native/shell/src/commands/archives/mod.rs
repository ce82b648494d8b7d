//! Archives, compression and checksums.

use crate::call::Utility;

pub const ALL: &[Utility] = &[];
