//! The file tree inside a transaction. The host's view and the guest's are both built from this.

mod content;
mod create;
mod lookup;
mod node;
mod remove;
mod walk;

pub use content::{Body, CHUNK_BYTES};
pub use lookup::{Found, Links, Place};
pub use node::{Dirent, Kind, Node, Stat};
pub use walk::Walk;
