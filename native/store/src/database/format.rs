//! Recognises a workspace file, and creates the tables in a new one.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;
use std::time::UNIX_EPOCH;

use rusqlite::Connection;

use crate::error::{Error, Result};
use crate::history::BOTTOM;
use crate::transaction::{Transaction, signed};
use crate::tree::{Body, Kind, NO_PARENT, NodeRow, ROOT_INODE};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"wkcl");
pub const VERSION: i32 = 2;
const OLDEST_VERSION: i32 = 1;
/// How many tables and indexes that version has.
const OLDEST_OBJECTS: usize = 10;
const SCHEMA: &str = include_str!("schema.sql");

const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";
const HEADER_BYTES: u64 = 100;
const VERSION_OFFSET: usize = 60;
const APPLICATION_ID_OFFSET: usize = 68;

/// Opening blocks the application, so a file with more pages is checked only as it is used.
const MAX_CHECKED_PAGES: i64 = 2048;

/// Refuses a file by its first bytes. SQLite never sees it, so it cannot recover or checkpoint it.
pub fn check_header(path: &Path) -> Result<()> {
    match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        Err(error) => return Err(error.into()),
        Ok(metadata) if metadata.is_dir() => return Err(std::io::Error::from(ErrorKind::IsADirectory).into()),
        Ok(metadata) if !metadata.is_file() => return Err(foreign()),
        Ok(_) => {}
    }
    let mut header = Vec::new();
    File::open(path)?.take(HEADER_BYTES).read_to_end(&mut header)?;
    if header.is_empty() {
        return Ok(());
    }
    let field = |offset: usize| Some(i32::from_be_bytes(*header.get(offset..)?.first_chunk()?));
    match (header.starts_with(SQLITE_MAGIC), field(APPLICATION_ID_OFFSET), field(VERSION_OFFSET)) {
        (true, Some(application), Some(version)) => check_identity(application, version),
        (true, ..) | (false, Some(APPLICATION_ID), _) => Err(Error::damaged("its header is broken")),
        (false, ..) => Err(foreign()),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Nothing,
    OlderFormat,
    Current,
}

/// Checks a database without writing to it.
pub fn inspect(connection: &Connection) -> Result<Contents> {
    let pages: i64 = connection.pragma_query_value(None, "page_count", |row| row.get(0))?;
    let objects: usize = connection.query_row(
        "SELECT count(*) FROM sqlite_schema WHERE name NOT LIKE 'sqlite%'",
        [],
        |row| row.get::<_, u32>(0),
    )? as usize;
    let number = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    let (application, version) = (number("application_id")?, number("user_version")?);
    if (objects, application, version) == (0, 0, 0) {
        return Ok(Contents::Nothing);
    }
    // The log may hold a later header than the file does.
    check_identity(application, version)?;
    if objects < if version == VERSION { SCHEMA.matches("\nCREATE ").count() } else { OLDEST_OBJECTS } {
        return Err(Error::damaged("a table is missing"));
    }
    if pages <= MAX_CHECKED_PAGES {
        let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Err(Error::damaged(verdict.lines().last().unwrap_or_default()));
        }
    }
    let root = if version == VERSION { "nodes WHERE inode = 1" } else { "inodes WHERE id = 1" };
    if !connection.prepare(&format!("SELECT 1 FROM {root}"))?.exists([])? {
        return Err(Error::damaged("the root directory is missing"));
    }
    Ok(if version == VERSION { Contents::Current } else { Contents::OlderFormat })
}

pub fn create(tx: &mut Transaction<'_>) -> Result<()> {
    let now = UNIX_EPOCH.elapsed().map_or(0, |time| signed(time.as_millis()));
    tx.atomically(|tx| {
        // On its own this would commit a header that is not yet ours, which a crash could leave behind.
        tx.connection.execute_batch("PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL")?;
        create_tables(tx)?;
        let root = NodeRow::new(ROOT_INODE, BOTTOM, (NO_PARENT, ""), Kind::Directory, 0o755, now);
        tx.insert_node(root, Body::Inline(&[])).map(drop)
    })
}

/// The main tree is left without its root.
pub fn create_tables(tx: &Transaction<'_>) -> Result<()> {
    tx.connection.execute_batch(&format!(
        "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};\n{SCHEMA}
         INSERT INTO unused_inodes VALUES ({ROOT_INODE} + 1)"
    ))?;
    tx.add_main_tree()
}

/// SQLite notices missing pages, but fills a last page that is cut short with zeros.
pub fn check_length(connection: &Connection, path: &Path) -> Result<()> {
    let page_bytes: u32 = connection.pragma_query_value(None, "page_size", |row| row.get(0))?;
    if path.metadata()?.len().is_multiple_of(page_bytes.into()) {
        Ok(())
    } else {
        Err(Error::damaged("its last page is cut short"))
    }
}

fn check_identity(application: i32, version: i32) -> Result<()> {
    match (application, version) {
        (APPLICATION_ID, OLDEST_VERSION..=VERSION) => Ok(()),
        (APPLICATION_ID, newer) if newer > VERSION => Err(Error::new(
            "ERR_STORAGE_VERSION",
            format!(
                "the storage file has the newer format version {newer}, and this workcell reads version {VERSION}"
            ),
        )),
        (APPLICATION_ID, unknown) => Err(Error::damaged(format!("there is no format version {unknown}"))),
        _ => Err(foreign()),
    }
}

fn foreign() -> Error {
    Error::new("ERR_STORAGE_FOREIGN", "the storage file is not a workspace")
}
