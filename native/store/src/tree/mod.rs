//! The file tree inside a transaction. A `View` decides what may be done to it.

mod content;
mod create;
mod detached;
mod edit;
mod garbage;
mod lookup;
mod node;
mod remove;
mod walk;

pub use content::{Body, CHUNK_BYTES};
pub use create::Destination;
pub use detached::Hold;
pub use edit::ChunkCache;
pub use lookup::{Area, Ending, Found, MAX_HOPS, OnLink, Place};
pub use node::{Dirent, Kind, Node, Stat};
pub use walk::Walk;
