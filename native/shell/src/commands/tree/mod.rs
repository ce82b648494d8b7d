//! Commands that show or change the file tree.

use crate::call::Utility;

pub const ALL: &[Utility] = &[];
