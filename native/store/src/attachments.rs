//! What is remembered of each attached directory of the host. It tells of the host, which no restore takes back,
//! so neither a checkpoint nor a fork copies it.

use crate::checksum::{checksum, verify};
use crate::error::Result;
use crate::quota::Quota;
use crate::store::Store;

fn attachment_checksum(tree: i64, root: &str, record: &str) -> i64 {
    checksum([tree, checksum([], root.as_bytes())], record.as_bytes())
}

impl Store {
    pub fn attachment(&self, root: &str) -> Result<Option<String>> {
        self.read(|tx| {
            let sql = "SELECT record, checksum FROM attachments WHERE tree = ? AND root = ?";
            let found: Option<(String, i64)> =
                tx.first(sql, (tx.tree, root), |row| Ok((row.get(0)?, row.get(1)?)))?;
            let Some((record, stored)) = found else { return Ok(None) };
            verify(attachment_checksum(tx.tree, root, &record), stored, "an attached directory's record")?;
            Ok(Some(record))
        })
    }

    pub fn set_attachment(&self, root: &str, record: &str) -> Result<()> {
        self.write_within(Quota::NONE, |tx| {
            tx.check_tree_is_writable()?;
            let row = (tx.tree, root, attachment_checksum(tx.tree, root, record), record);
            tx.execute("INSERT OR REPLACE INTO attachments VALUES (?, ?, ?, ?)", row)
        })
        .map(drop)
    }
}
