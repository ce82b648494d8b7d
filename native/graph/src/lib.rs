//! Parses a guest's modules and follows their imports.

mod catalog;
mod encoding;
mod faults;
mod json;
mod loader;
mod path;
mod place;
mod resolve;
mod suggest;
mod syntax;

pub use catalog::Catalog;
pub use loader::{Files, Language, Limits, Loader};
pub use resolve::{NODE_MODULES, builtin};
