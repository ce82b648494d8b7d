//! The file tree and run records, in SQLite.
//!
//! [`Store`] owns the database. A [`View`] is the one way to its file tree, and [`Runs`] holds one
//! backend's run records. No transaction outlives a call.

mod database;
mod error;
mod finished;
mod footprint;
mod mounts;
pub mod path;
mod quota;
mod replica;
mod runs;
mod search;
mod store;
mod streams;
mod transaction;
mod tree;
mod upkeep;
mod view;

pub use database::Durability;
pub use error::{Error, Result};
pub use replica::{Applied, Change, Replica, Version};
pub use runs::{Event, EventKind, Retention, RunKey, Runs};
pub use search::{Cancellation, ContextLine, Glob, Grep, Match, Selection};
pub use store::Store;
pub use streams::{Reader, Writer};
pub use tree::{ChunkCache, Dirent, Kind, Stat};
pub use view::{Access, Descriptor, Links, OpenOptions, Page, Private, Root, TMP, View, WriteOptions};
