//! The file tree and run records, in SQLite.
//!
//! A [`Store`] is a handle on one tree of the database. A [`View`] is the one way to its files, and [`Runs`] holds one
//! backend's run records. No transaction outlives a call.

mod attachments;
mod backup;
mod checksum;
mod database;
mod durable;
mod error;
mod finished;
mod footprint;
mod history;
mod mounts;
mod outbox;
pub mod path;
mod quota;
mod record;
mod replica;
mod runs;
mod search;
mod shipment;
mod store;
mod streams;
mod transaction;
mod tree;
mod upkeep;
mod usage;
mod view;

pub use database::{Durability, FORMAT};
pub use durable::{Dormant, Effect, HoldChange, JournalRow, Progress, Rider, Wait};
pub use error::{Error, Result};
pub use history::{ChangeKind, Checkpoint, Fork, PathChange};
pub use outbox::Outbox;
pub use record::{Changes, Transition};
pub use replica::{Applied, Change, Replica, Version};
pub use runs::{Event, EventKind, Interruption, Retention, RunKey, RunSummary, Runs};
pub use search::{Cancellation, ContextLine, Glob, Grep, Match, Selection};
pub use shipment::{Afterwards, Shipment, apply_changes, copy_closed};
pub use store::Store;
pub use streams::{Reader, Writer};
pub use tree::{ChunkCache, Dirent, HoldId, Kind, Stat};
pub use usage::Usage;
pub use view::{
    Access, Descriptor, DescriptorState, Links, OpenOptions, Page, Private, Root, TMP, View, WriteOptions,
};
