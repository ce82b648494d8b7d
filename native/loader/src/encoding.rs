//! Turns a file's bytes into text, or says where they stop being text.

use workcell_protocol::Fault;

use crate::place::Place;

const BOM: char = '\u{feff}';

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix(BOM).unwrap_or(text)
}

/// The text of a UTF-8 file, or of a UTF-16 file with a byte order mark. The mark is dropped.
pub fn decode(path: &str, mut bytes: Vec<u8>) -> Result<String, Fault> {
    match bytes.as_slice() {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => return Err(refusal(path, "", "it is UTF-32")),
        [0xff, 0xfe, rest @ ..] => return decode_utf16(path, rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => return decode_utf16(path, rest, u16::from_be_bytes),
        [0, _, ..] | [_, 0, _, 0, ..] => {
            return Err(refusal(path, "", "it is binary, or UTF-16 without a byte order mark"));
        }
        [0xef, 0xbb, 0xbf, ..] => drop(bytes.drain(..BOM.len_utf8())),
        _ => {}
    }
    String::from_utf8(bytes).map_err(|error| {
        let (valid, rest) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
        let cause = format!("byte 0x{:02X} is not valid UTF-8", rest.first().unwrap_or(&0));
        refusal(path, &String::from_utf8_lossy(valid), &cause)
    })
}

fn decode_utf16(path: &str, bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Fault> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(decoded.map_err(|_| refusal(path, &text, "its UTF-16 has an unpaired surrogate"))?);
    }
    if odd_byte.is_empty() {
        Ok(text)
    } else {
        Err(refusal(path, &text, "its UTF-16 ends in half a character"))
    }
}

fn refusal(path: &str, valid: &str, cause: &str) -> Fault {
    let place = Place::of(valid, valid.len());
    let message = format!("Cannot read {path}:{place} as text: {cause}. Save the file as UTF-8.");
    Fault::new("ERR_INVALID_ENCODING", message).at(path)
}
