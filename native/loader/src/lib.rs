//! Finds, reads and prepares a guest's modules, on its isolate's thread and under its memory and time.
//!
//! It grants nothing: every file comes from the gate. V8 parses JavaScript, and oxc is left what V8 cannot do.

mod cache;
mod encoding;
mod faults;
mod json;
mod loader;
mod packages;
mod path;
mod place;
mod prepare;
mod resolve;
mod suggest;
pub mod syntax;

use std::sync::Arc;

use workcell_protocol::{Digest, Fault, Rejection, Script};

pub use loader::{Leaf, Loader, Required};
pub use resolve::Syntax;

/// The way to the gate. Each call blocks.
pub trait Gate: Send + Sync {
    /// Follows links.
    fn locate(&self, path: &str) -> Result<Located, Fault>;

    /// Fails with `ENOENT` for a missing file and `EISDIR` for a directory.
    fn read(&self, path: &str) -> Result<Vec<u8>, Fault>;

    fn source_module(&self, name: &str) -> Result<String, Fault>;

    /// Fails unless this agent may load a module that it chose while running.
    fn permit_choice(&self) -> Result<(), Fault>;

    fn is_stopping(&self) -> bool;
}

pub struct Located {
    pub real_path: String,
    pub is_directory: bool,
    /// The digest and size of a file, where the gate has them without reading it.
    pub known: Option<(Digest, u64)>,
}

/// The isolate that the modules are for.
pub trait Engine: workcell_ops::Budget {
    /// Keeps the compiled code under `name`, and gives the specifiers that an ES module imports statically.
    fn compile(&self, name: &str, script: &Arc<Script>) -> Result<Vec<String>, Rejection>;
}
