//! The file tree inside a transaction. A `View` decides what may be done to it.

mod cache;
mod content;
mod create;
mod detached;
mod edit;
mod entries;
mod garbage;
mod lookup;
mod node;
mod remove;
mod versions;
mod walk;

pub use cache::NodeCache;
pub use content::{Body, CHUNK_BYTES};
pub use create::Destination;
pub use detached::{Hold, HoldId, Holds};
pub use edit::ChunkCache;
pub use entries::REMOVED_ENTRY;
pub use garbage::Slice;
pub use lookup::{Area, Ending, Found, MAX_HOPS, OnLink, Place};
pub use node::{DETACHED, Dirent, Kind, NO_PARENT, Node, NodeRow, ROOT_INODE, Stat, TRASH};
pub use walk::Walk;
