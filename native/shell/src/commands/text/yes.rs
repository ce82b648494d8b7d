use std::io::Write;

use lexopt::{Arg, ValueExt};

use crate::call::{Call, Status};

const BLOCK_BYTES: usize = 8 << 10;

pub fn run(call: &mut Call) -> Status {
    let (mut flags, mut words) = (call.flags(), Vec::new());
    while let Some(arg) = flags.next()? {
        match arg {
            Arg::Value(word) => words.push(word.string()?),
            other => return Err(other.unexpected().into()),
        }
    }
    let line = if words.is_empty() { "y\n".to_owned() } else { words.join(" ") + "\n" };
    let block = line.repeat(BLOCK_BYTES.div_ceil(line.len()));
    loop {
        call.stdout.write_all(block.as_bytes())?;
    }
}
