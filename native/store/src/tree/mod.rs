//! The file tree inside a transaction. A `View` decides what may be done to it.

mod content;
mod create;
mod lookup;
mod node;
mod remove;
mod walk;

pub use content::{Body, CHUNK_BYTES};
pub use lookup::{Found, OnLink, Place};
pub use node::{Dirent, Kind, Node, Stat};
pub use walk::Walk;
