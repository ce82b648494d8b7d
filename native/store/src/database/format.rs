//! Recognises a workspace file, and creates the tables in a new one.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use rusqlite::Connection;

use crate::error::{Error, Result};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"wkcl");
const VERSION: i32 = 1;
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

/// Creates the tables in an empty database, and checks any other without writing to it.
pub fn prepare(connection: &Connection) -> Result<()> {
    let pages: i64 = connection.pragma_query_value(None, "page_count", |row| row.get(0))?;
    let objects: usize = connection.query_row(
        "SELECT count(*) FROM sqlite_schema WHERE name NOT LIKE 'sqlite%'",
        [],
        |row| row.get::<_, u32>(0),
    )? as usize;
    let number = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    let (application, version) = (number("application_id")?, number("user_version")?);
    if (objects, application, version) == (0, 0, 0) {
        return Ok(connection.execute_batch(&format!(
            "BEGIN; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};\n{SCHEMA}\nCOMMIT"
        ))?);
    }
    // The log may hold a later header than the file does.
    check_identity(application, version)?;
    if objects < SCHEMA.matches("\nCREATE ").count() {
        return Err(Error::damaged("a table is missing"));
    }
    if pages <= MAX_CHECKED_PAGES {
        let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Err(Error::damaged(verdict.lines().last().unwrap_or_default()));
        }
    }
    if !connection.prepare("SELECT 1 FROM inodes WHERE id = 1")?.exists([])? {
        return Err(Error::damaged("the root directory is missing"));
    }
    Ok(())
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
        (APPLICATION_ID, VERSION) => Ok(()),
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
