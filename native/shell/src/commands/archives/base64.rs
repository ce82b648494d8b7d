use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD_INDIFFERENT, STANDARD};
use lexopt::prelude::*;

use super::streams::each_chunk;
use crate::call::{Call, Status};

const LENIENT: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, PAD_INDIFFERENT.with_decode_allow_trailing_bits(true));

pub fn run(call: &mut Call) -> Status {
    let (mut flags, mut file) = (call.flags(), None);
    let (mut decodes, mut ignores_garbage, mut width) = (false, false, 76);
    while let Some(arg) = flags.next()? {
        match arg {
            Short('d') | Long("decode") => decodes = true,
            Short('i') | Long("ignore-garbage") => ignores_garbage = true,
            Short('w') | Long("wrap") => width = flags.value()?.parse()?,
            Value(name) if file.is_none() => file = Some(name.string()?),
            other => return Err(other.unexpected().into()),
        }
    }
    let name = file.as_deref().unwrap_or("-");
    let mut input = call.open(name).map_err(|error| format!("{name}: {error}"))?;
    if decodes {
        decode(call, &mut input, ignores_garbage)?;
    } else {
        encode(call, &mut input, width)?;
    }
    Ok(0)
}

fn encode(call: &Call, input: &mut dyn io::Read, width: usize) -> io::Result<()> {
    let (mut output, mut pending, mut column) = (call.stdout.clone(), Vec::new(), 0);
    let mut print = |bytes: &[u8], is_last: bool| {
        let mut wrapped = Vec::new();
        for digit in STANDARD.encode(bytes).bytes() {
            wrapped.push(digit);
            column += 1;
            if column == width {
                wrapped.push(b'\n');
                column = 0;
            }
        }
        if is_last && width > 0 && column > 0 {
            wrapped.push(b'\n');
        }
        output.write_all(&wrapped)
    };
    each_chunk(call, input, |chunk| {
        pending.extend_from_slice(chunk);
        print(pending.drain(..pending.len() / 3 * 3).as_slice(), false)
    })?;
    print(&pending, true)
}

fn decode(call: &Call, input: &mut dyn io::Read, ignores_garbage: bool) -> io::Result<()> {
    let (mut output, mut pending) = (call.stdout.clone(), Vec::new());
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    // Padding can come in the middle, and what precedes a mistake is still printed.
    let mut print = |text: &[u8]| {
        let mut bytes = Vec::new();
        let is_valid = text.chunks(4).all(|group| {
            let (digits, padding) = group.split_at(group.iter().take_while(|byte| is_digit(byte)).count());
            let mut decoded = [0; 3];
            let count = LENIENT.decode_slice(digits, &mut decoded).unwrap_or(0);
            bytes.extend_from_slice(&decoded[..count]);
            matches!((digits.len(), padding), (4, _) | (3, b"=") | (2, b"=="))
        });
        output.write_all(&bytes)?;
        if is_valid { Ok(()) } else { Err(io::Error::other("invalid input")) }
    };
    each_chunk(call, input, |chunk| {
        let counts = |byte: &&u8| is_digit(byte) || **byte == b'=' || !(ignores_garbage || **byte == b'\n');
        pending.extend(chunk.iter().filter(counts));
        print(pending.drain(..pending.len() / 4 * 4).as_slice())
    })?;
    print(&pending)
}
