//! Any bytes from a helper are refused or decoded, in memory proportional to their number.

#![no_main]

use libfuzzer_sys::fuzz_target;
use peak_alloc::PeakAlloc;
use workcell_protocol::Value;
use workcell_protocol::wire::{FromHelper, frame};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// One byte can stand for a value. A growing list holds its old room and twice that.
const MEMORY_PER_BYTE: usize = 3 * size_of::<Value>();
const SPARE_MEMORY: usize = 4096;

fuzz_target!(|bytes: &[u8]| {
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    let decoded = FromHelper::decode(bytes);
    let used = HEAP.peak_usage() - before;
    assert!(used <= bytes.len() * MEMORY_PER_BYTE + SPARE_MEMORY, "{} bytes took {used}", bytes.len());

    let Some(message) = decoded else { return };
    let framed = frame(&message).expect("a decoded message can be encoded");
    let (length, body) = framed.split_first_chunk().expect("a frame starts with its length");
    assert_eq!(u32::from_le_bytes(*length) as usize, body.len());
    let again = FromHelper::decode(body).expect("an encoded message can be decoded");
    // As text, since NaN does not equal itself.
    assert_eq!(format!("{again:?}"), format!("{message:?}"));
});
