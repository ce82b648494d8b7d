//! Takes deleted bytes out of the file, and gives their space back to the operating system.
//!
//! SQLite wipes what is deleted from a page that stays in use. Pages that become free are not wiped, which would
//! write as much as was deleted: they are cut off the file instead, unless a later write fills them first.

use std::time::{Duration, Instant};

use crate::error::Result;
use crate::transaction::{Transaction, signed, unsigned};

const SLICE_TIME: Duration = Duration::from_millis(2);

/// From SQLite's file format, for pages of 4096 bytes.
const OVERFLOW_PAGE_BYTES: usize = 4092;
const MIN_LOCAL_BYTES: usize = 489;
const MAX_LOCAL_BYTES: usize = 4061;
/// More than a row of `chunks` or `events` holds besides its data.
const OTHER_COLUMN_BYTES: usize = 64;

/// How many zeros a row with this much data needs. At some lengths SQLite leaves the end of its last page unwritten,
/// and a page that is reused would keep deleted bytes there.
pub fn padding(data_bytes: usize) -> i64 {
    let local = MIN_LOCAL_BYTES + data_bytes.saturating_sub(MIN_LOCAL_BYTES) % OVERFLOW_PAGE_BYTES;
    let to_next_page = MIN_LOCAL_BYTES + OVERFLOW_PAGE_BYTES - local;
    let is_needed = local + OTHER_COLUMN_BYTES > MAX_LOCAL_BYTES;
    if is_needed { signed(to_next_page) } else { 0 }
}

impl Transaction<'_> {
    /// Cuts off one slice of the free pages. Tells whether another slice would cut off more.
    pub fn shrink(&mut self) -> Result<bool> {
        let (started, before) = (Instant::now(), self.free_pages()?);
        let mut left = before;
        self.atomically(|tx| {
            while left > 0 {
                // The statement gives a row for each page.
                tx.all("PRAGMA incremental_vacuum(8)", [], |_| Ok(()))?;
                left = tx.free_pages()?;
                if tx.pins.is_short_of_room.get() || started.elapsed() > SLICE_TIME {
                    break;
                }
            }
            Ok(left > 0 && left < before)
        })
    }

    pub fn free_pages(&self) -> Result<u64> {
        Ok(self.first("PRAGMA freelist_count", [], |row| unsigned(row, 0))?.unwrap_or_default())
    }
}
