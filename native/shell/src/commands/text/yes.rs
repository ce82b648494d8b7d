use std::io::Write;

use crate::call::{Call, Status};
use crate::commands::shared::options::Options;

const BLOCK_BYTES: usize = 8 << 10;

pub fn run(call: &mut Call) -> Status {
    let words = Options::parse(&call.args, "")?.operands;
    let line = if words.is_empty() { "y\n".to_owned() } else { words.join(" ") + "\n" };
    let block = line.repeat(BLOCK_BYTES.div_ceil(line.len()));
    loop {
        call.stdout.write_all(block.as_bytes())?;
    }
}
