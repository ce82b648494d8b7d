//! Checkpoints and forks. Trees share layers of rows, so that making one copies nothing.

mod catalog;
mod checkpoints;
mod diff;
mod forks;
mod graft;
mod layers;
mod trees;

pub use catalog::{BOTTOM, Catalog, Lineage, MAIN_TREE, Role, SCRATCH};
pub use checkpoints::Checkpoint;
pub use diff::{ChangeKind, PathChange};
pub use forks::{Fork, Lease};
