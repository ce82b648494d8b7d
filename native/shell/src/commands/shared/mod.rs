//! What commands of several groups need.

pub mod child;
pub mod escape;
pub mod options;
pub mod ordering;
pub mod printf;
pub mod time;
pub mod wildcard;
