//! The changed rows of one file as bytes, and their way into a copy of it.
//!
//! Temporary triggers note the key of each row that changes, in every table, so no way of writing can miss them.
//! Rows are smaller than the pages that they touch, and moving pages to give space back changes none.

use std::path::Path;
use std::sync::Arc;

use rusqlite::functions::FunctionFlags;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{ToSql, params_from_iter};
use serde::{Deserialize, Serialize};

use crate::database::{self, Database, Durability};
use crate::error::{Error, Result};
use crate::outbox::Outbox;
use crate::store::Store;
use crate::transaction::{Pins, Transaction};

/// What a row is taken to weigh besides its texts and bytes.
const ROW_BYTES: u32 = 64;

/// The tables have no real numbers.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Cell {
    Null,
    Integer(i64),
    Text(#[serde(with = "serde_bytes")] Vec<u8>),
    Blob(#[serde(with = "serde_bytes")] Vec<u8>),
}

impl From<ValueRef<'_>> for Cell {
    fn from(value: ValueRef<'_>) -> Self {
        match value {
            ValueRef::Integer(number) => Self::Integer(number),
            ValueRef::Text(text) => Self::Text(text.to_vec()),
            ValueRef::Blob(bytes) => Self::Blob(bytes.to_vec()),
            ValueRef::Null | ValueRef::Real(_) => Self::Null,
        }
    }
}

impl ToSql for Cell {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        let value = match self {
            Self::Null => ValueRef::Null,
            Self::Integer(number) => ValueRef::Integer(*number),
            Self::Text(text) => ValueRef::Text(text),
            Self::Blob(bytes) => ValueRef::Blob(bytes),
        };
        value.to_sql(parameter)
    }
}

#[derive(Serialize, Deserialize)]
struct Changes {
    /// Each row's table and key, and its cells unless it is gone.
    rows: Vec<(usize, Vec<Cell>, Option<Vec<Cell>>)>,
    /// The last id of each `AUTOINCREMENT` table, on which SQLite allows no trigger.
    sequences: Vec<(String, i64)>,
}

pub struct Shipment {
    /// Empty if no row has changed.
    pub changes: Vec<u8>,
    /// Whether a durable run would go on without an answer from outside.
    pub can_resume: bool,
    /// The length of the file, if it is now held still with exactly these changes and those before them.
    pub still_bytes: Option<u64>,
}

/// What becomes of the file at the moment of a shipment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Afterwards {
    GoOn,
    /// Until [`Store::stop_holding_still`], unless a backup is under way.
    HoldStill,
    Close,
}

pub(crate) struct Table {
    name: String,
    key: Vec<String>,
    /// Those that can be large.
    bulky: Vec<String>,
    select: String,
    insert: String,
    delete: String,
}

impl Table {
    /// In the order of their names, so that every copy numbers them alike.
    fn all(tx: &Transaction<'_>) -> Result<Vec<Self>> {
        let sql =
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name";
        tx.all(sql, [], |row| row.get(0))?.into_iter().map(|name| Self::named(tx, name)).collect()
    }

    fn named(tx: &Transaction<'_>, name: String) -> Result<Self> {
        let columns_where = |condition: &str| -> Result<Vec<String>> {
            let sql = format!("SELECT name FROM pragma_table_info(?) WHERE {condition} ORDER BY cid");
            tx.all(&sql, [&name], |row| row.get(0))
        };
        let (mut columns, mut key) = (columns_where("1")?, columns_where("pk")?);
        if key.is_empty() {
            key.push("rowid".to_owned());
            columns.push("rowid".to_owned());
        }
        let (list, marks) = (columns.join(", "), vec!["?"; columns.len()].join(", "));
        let row = format!("FROM {name} WHERE {} = ?", key.join(" = ? AND "));
        Ok(Self {
            select: format!("SELECT {list} {row}"),
            insert: format!("INSERT INTO {name} ({list}) VALUES ({marks})"),
            delete: format!("DELETE {row}"),
            bulky: columns_where("type != 'INTEGER'")?,
            key,
            name,
        })
    }

    /// A call of the function that notes a row. `row` is `old`, `new` or the table's name.
    fn noting(&self, place: usize, row: &str) -> String {
        let weigh = |column| format!("ifnull(length({row}.{column}), 0)");
        let bulky = self.bulky.iter().filter(|_| row != "old");
        let weight: Vec<_> = bulky.map(weigh).chain([ROW_BYTES.to_string()]).collect();
        let key: Vec<_> = self.key.iter().map(|column| format!("{row}.{column}")).collect();
        format!("SELECT note_change({place}, {}, {})", weight.join(" + "), key.join(", "))
    }
}

/// Has every later change of `database` noted in `outbox`.
pub(crate) fn start_noting(database: &Database, outbox: &Arc<Outbox>) -> Result<Vec<Table>> {
    let (pins, noter) = (Pins::default(), Arc::clone(outbox));
    let tx = Transaction::outside_trees(database, &pins, &[]);
    tx.connection.create_scalar_function("note_change", -1, FunctionFlags::SQLITE_UTF8, move |call| {
        let key = (2..call.len()).map(|index| call.get_raw(index).into()).collect();
        noter.note((call.get::<u32>(0)? as usize, key), call.get::<u32>(1)?.into());
        Ok(0)
    })?;
    // Otherwise the rows that `REPLACE` deletes fire no trigger.
    tx.connection.execute_batch("PRAGMA recursive_triggers = ON")?;
    let tables = Table::all(&tx)?;
    for (place, table) in tables.iter().enumerate() {
        let (name, old, new) = (&table.name, table.noting(place, "old"), table.noting(place, "new"));
        tx.connection.execute_batch(&format!(
            "CREATE TEMP TRIGGER note_new_{name} AFTER INSERT ON {name} BEGIN {new}; END;
             CREATE TEMP TRIGGER note_changed_{name} AFTER UPDATE ON {name} BEGIN {new}; {old}; END;
             CREATE TEMP TRIGGER note_deleted_{name} AFTER DELETE ON {name} BEGIN {old}; END"
        ))?;
        if outbox.starts_empty {
            tx.all(&format!("{} FROM {name}", table.noting(place, name)), [], |_| Ok(()))?;
        }
    }
    Ok(tables)
}

fn can_resume(tx: &Transaction<'_>) -> Result<bool> {
    tx.exists("SELECT 1 FROM durable_runs WHERE waiting_since IS NULL", [])
}

fn gather(tx: &Transaction<'_>, outbox: &Outbox) -> Result<Vec<u8>> {
    let mut rows = Vec::new();
    for (place, key) in outbox.take() {
        let cells = tx.first(&tx.database.noted_tables[place].select, params_from_iter(&key), |row| {
            (0..row.as_ref().column_count()).map(|index| row.get_ref(index).map(Cell::from)).collect()
        })?;
        rows.push((place, key, cells));
    }
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let sequences = tx.all("SELECT name, seq FROM sqlite_sequence", [], |row| row.try_into())?;
    postcard::to_extend(&Changes { rows, sequences }, Vec::new()).map_err(Error::damaged)
}

fn apply(tx: &Transaction<'_>, tables: &[Table], changes: &[u8]) -> Result<()> {
    let Changes { rows, sequences } = postcard::from_bytes(changes).map_err(Error::damaged)?;
    let table = |place: usize| tables.get(place).ok_or_else(|| Error::damaged("a commit names no table"));
    // All go first, since a row may have taken over another's unique value.
    for (place, key, _) in &rows {
        tx.execute(&table(*place)?.delete, params_from_iter(key))?;
    }
    for (place, cells) in rows.iter().filter_map(|(place, _, cells)| Some((*place, cells.as_ref()?))) {
        tx.execute(&table(place)?.insert, params_from_iter(cells))?;
    }
    tx.execute("DELETE FROM sqlite_sequence", [])?;
    sequences
        .into_iter()
        .try_for_each(|row| tx.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", row).map(drop))
}

/// Brings a closed file, or a new one, up to date with these shipments. Tells whether it has a run that can resume.
pub fn apply_changes(file: &Path, shipments: &[Vec<u8>]) -> Result<bool> {
    let database = Database::open(file, Durability::None)?;
    let pins = Pins::default();
    let mut tx = Transaction::outside_trees(&database, &pins, &[]);
    let tables = Table::all(&tx)?;
    tx.atomically(|tx| shipments.iter().try_for_each(|changes| apply(tx, &tables, changes)))?;
    database.empty_log()?;
    can_resume(&tx)
}

/// Copies a file that nobody has open, and leaves it as it is. The copy has the current format and no log.
pub fn copy_closed(from: &Path, to: &Path) -> Result<bool> {
    let copy =
        || database::copy_closed(&database::real_path(from)?, to).and_then(|()| apply_changes(to, &[]));
    copy().map_err(|error| error.at_file(from))
}

impl Store {
    /// Takes all that has changed since the last shipment. After a failure, nothing more can be shipped.
    pub fn ship(&self, afterwards: Afterwards) -> Result<Shipment> {
        let outbox =
            self.outbox.as_deref().ok_or_else(|| Error::new("EINVAL", "the storage is no working copy"))?;
        self.read_and_close_if(afterwards == Afterwards::Close, |tx| {
            let still =
                (afterwards == Afterwards::HoldStill).then(|| tx.database.hold_still().ok()).flatten();
            let still_bytes = still.map(|(_, length)| length);
            Ok(Shipment { changes: gather(tx, outbox)?, can_resume: can_resume(tx)?, still_bytes })
        })
    }

    pub fn stop_holding_still(&self) {
        self.clean_up(|_| {}, |tx, ()| tx.database.stop_holding_still());
    }

    /// For a working copy, blocks until all that has been written is safe elsewhere.
    pub fn await_shipping(&self) -> Result<()> {
        self.outbox.as_deref().map_or(Ok(()), Outbox::await_shipping)
    }
}
