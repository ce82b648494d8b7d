//! The file tree and run records, in SQLite.
//!
//! [`Store`] owns the database. [`Confined`] is a guest's view of the tree, [`Host`] is the
//! application's, and [`Runs`] holds one backend's run records. No transaction outlives a call.

mod confined;
mod database;
mod error;
mod finished;
mod host;
mod mounts;
mod path;
mod replica;
mod runs;
mod search;
mod store;
mod streams;
mod transaction;
mod tree;

pub use confined::{Confined, Root};
pub use database::Durability;
pub use error::{Error, Result};
pub use host::{Host, Page, WriteOptions};
pub use mounts::Mounts;
pub use replica::{Applied, Change, Replica, Version};
pub use runs::{Event, EventKind, Retention, RunKey, Runs};
pub use search::{ContextLine, Glob, Grep, Match, Selection};
pub use store::Store;
pub use streams::{Reader, Writer};
pub use tree::{Dirent, Kind, Stat};
