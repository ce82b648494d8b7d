//! Checks, counts and tracks everything that a guest asks of the world.
//!
//! The gate trusts nothing that an isolate says. It reaches isolates through a [`Launcher`] and the
//! application through a [`Host`], so it needs neither V8 nor Node.

pub mod background;
mod budget;
mod children;
mod connection;
mod description;
mod fetch;
mod files;
mod hints;
mod host;
mod journal;
mod json;
mod launcher;
mod options;
mod output;
mod packages;
mod permissions;
mod reply;
mod run;
mod slots;
pub mod spin;
mod threads;
pub mod warnings;

pub use connection::{Connection, Internal};
pub use description::describe;
pub use fetch::{GatewayAnswer, GatewayNotice, Policy, ResponseHead};
pub use host::{Host, JournaledCall, Notice};
pub use launcher::{Launcher, Prepare};
pub use options::{ChildPolicy, Configured, Egress, FileCoverage, Limits, Options};
pub use packages::Packages;
pub use permissions::Permissions;
pub use run::{
    Arrival, CallOutcome, Commit, MAX_CHANGES, OnInterrupt, Resumption, Run, RunRequest, change_json,
    interruption,
};
pub use slots::Slot;
