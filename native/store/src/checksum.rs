//! The check that rows carry, so that damage is an error and never other bytes. It is part of the format.

use crate::error::{Error, Result};

/// The CRC-32 of the numbers in little-endian order, and then of the bytes.
pub fn checksum<const N: usize>(numbers: [i64; N], bytes: &[u8]) -> i64 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(numbers.map(i64::to_le_bytes).as_flattened());
    hasher.update(bytes);
    hasher.finalize().into()
}

pub fn verify(computed: i64, stored: i64, what: &str) -> Result<()> {
    if computed == stored {
        Ok(())
    } else {
        Err(Error::damaged(format!("{what} does not match its checksum")))
    }
}
