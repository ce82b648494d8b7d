//! From format 1 to format 2.

use rusqlite::Row;

use super::Database;
use super::format::create_tables;
use crate::error::Result;
use crate::history::{BOTTOM, MAIN_TREE};
use crate::runs::{Event, insert_events, run_checksum};
use crate::transaction::{Pins, Transaction, unsigned};
use crate::tree::{Body, Kind, NO_PARENT, NodeRow, TRASH};

const SET_ASIDE: &str = "
    DROP INDEX unlinked_contents; DROP INDEX extents_by_chunk;
    ALTER TABLE entries RENAME TO old_entries; ALTER TABLE contents RENAME TO old_contents;
    ALTER TABLE extents RENAME TO old_extents; ALTER TABLE mounts RENAME TO old_mounts;
    ALTER TABLE runs RENAME TO old_runs; ALTER TABLE events RENAME TO old_events;
    ALTER TABLE chunks ADD COLUMN padding BLOB";

const FINISH: &str = "
    INSERT INTO contents SELECT id, linked FROM old_contents;
    INSERT INTO mounts SELECT 1, root, version FROM old_mounts;
    UPDATE unused_inodes SET first = (SELECT seq + 1 FROM sqlite_sequence WHERE name = 'inodes');
    DELETE FROM sqlite_sequence WHERE name = 'contents';
    UPDATE sqlite_sequence SET name = 'contents' WHERE name = 'old_contents';
    DROP TABLE inodes; DROP TABLE old_entries; DROP TABLE old_contents; DROP TABLE old_extents;
    DROP TABLE old_mounts; DROP TABLE old_runs; DROP TABLE old_events";

/// One transaction, which also sets the version.
pub fn migrate(database: &Database) -> Result<()> {
    Transaction::outside_trees(database, &Pins::default(), &[]).atomically(|tx| {
        tx.connection.execute_batch(SET_ASIDE)?;
        create_tables(tx)?;
        copy_tree(tx)?;
        copy_runs(tx)?;
        Ok(tx.connection.execute_batch(FINISH)?)
    })
}

fn copy_tree(tx: &Transaction<'_>) -> Result<()> {
    let sql = "SELECT 0, '', id, kind, mode, mtime, size, content, inline FROM inodes WHERE id = 1 UNION ALL
               SELECT parent, name, id, kind, mode, mtime, size, content, inline
               FROM old_entries CROSS JOIN inodes ON id = inode";
    for_each(tx, sql, |row| {
        let (parent, name): (i64, String) = (row.get(0)?, row.get(1)?);
        let (inode, inline): (i64, Option<Vec<u8>>) = (row.get(2)?, row.get(8)?);
        let body = match row.get(7)? {
            Some(content) => Body::Chunked { content, size: unsigned(row, 6)? },
            None => Body::Inline(inline.as_deref().unwrap_or_default()),
        };
        if parent > NO_PARENT {
            tx.set_entry(parent, &name, BOTTOM, inode)?;
        }
        // Whatever was open and in no directory has lost its owner.
        let place = if parent < NO_PARENT { (TRASH, "") } else { (parent, name.as_str()) };
        let kind = Kind::from_number(row.get(3)?)?;
        tx.insert_node(NodeRow::new(inode, BOTTOM, place, kind, row.get(4)?, row.get(5)?), body).map(drop)
    })?;
    for_each(
        tx,
        "SELECT content, start, chunk, hash FROM old_extents CROSS JOIN chunks ON id = chunk",
        |row| tx.add_extent(row.get(0)?, unsigned(row, 1)?, (row.get(2)?, row.get(3)?)),
    )
}

fn copy_runs(tx: &Transaction<'_>) -> Result<()> {
    for_each(tx, "SELECT key, backend, id FROM old_runs", |row| {
        let checksum = run_checksum(MAIN_TREE, &row.get::<_, String>(1)?, &row.get::<_, String>(2)?);
        let sql = "INSERT INTO runs SELECT key, ?, backend, id, finished_at, finish_order, ?
                   FROM old_runs WHERE key = ?";
        tx.execute(sql, [MAIN_TREE, checksum, row.get(0)?]).map(drop)
    })?;
    for_each(tx, "SELECT seq, kind, data, run FROM old_events", |row| {
        insert_events(tx, row.get(3)?, &[Event::from_row(row)?])
    })
}

fn for_each(tx: &Transaction<'_>, sql: &str, mut copy: impl FnMut(&Row<'_>) -> Result<()>) -> Result<()> {
    tx.scan(sql, [], |row| copy(row).map(|()| None::<()>)).map(drop)
}

/// Format 1 could not shrink, and only a rewrite of the whole file changes that. The rewrite also drops the
/// deleted bytes that it held. The file works without it, so a failure waits for the next opening.
pub fn make_shrinkable(database: &Database) -> Result<()> {
    let connection = &database.connection;
    if connection.pragma_query_value(None, "auto_vacuum", |row| row.get(0))? {
        return Ok(());
    }
    let outcome =
        connection.execute_batch("PRAGMA temp_store = FILE; PRAGMA auto_vacuum = INCREMENTAL; VACUUM");
    if let Err(error) = outcome.map_err(Into::into).and(database.empty_log()) {
        tracing::warn!(%error, "could not rewrite the storage file so that it can shrink");
    }
    Ok(connection.execute_batch("PRAGMA temp_store = MEMORY")?)
}
