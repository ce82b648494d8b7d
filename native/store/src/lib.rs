//! The file tree and run records, in SQLite.
