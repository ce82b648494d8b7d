use std::io::{BufRead, Write};

use super::streams::{about, each_input, open, write_line};
use crate::call::{Call, Failure, Status};
use crate::commands::shared::options::Options;

/// Each is a byte, or nothing.
fn delimiters(list: &str) -> Result<Vec<Option<u8>>, Failure> {
    let (mut bytes, mut all) = (list.bytes(), Vec::new());
    while let Some(byte) = bytes.next() {
        all.push(match (byte == b'\\').then(|| bytes.next()) {
            None => Some(byte),
            Some(None) => {
                return Err(format!("delimiter list ends with an unescaped backslash: {list}").into());
            }
            Some(Some(b'0')) => None,
            Some(Some(letter)) => Some(super::tr::unescape(letter)),
        });
    }
    Ok(if all.is_empty() { vec![None] } else { all })
}

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, "d,delimiters= s,serial z,zero-terminated")?;
    let (delimiters, terminator) = (delimiters(options.value("d").unwrap_or("\t"))?, options.terminator());
    let before =
        |at: usize| at.checked_sub(1).map_or(&[][..], |at| delimiters[at % delimiters.len()].as_slice());
    let (inputs, mut out) = (options.inputs(), call.stdout.clone());
    if options.has("s") {
        return each_input(call, &inputs, |_, reader| {
            for (at, line) in reader.split(terminator).enumerate() {
                out.write_all(before(at))?;
                out.write_all(&line?)?;
            }
            out.write_all(&[terminator])
        });
    }
    let readers = inputs.iter().map(|name| open(call, name).map(|reader| reader.split(terminator)));
    let mut readers = readers.collect::<Result<Vec<_>, _>>()?;
    let stdin = inputs.iter().position(|&name| name == "-");
    loop {
        let (mut row, mut has_line) = (Vec::new(), false);
        for (at, &name) in inputs.iter().enumerate() {
            row.extend_from_slice(before(at));
            if let Some(line) = readers[stdin.filter(|_| name == "-").unwrap_or(at)].next() {
                row.extend(line.map_err(|error| about(name, error))?);
                has_line = true;
            }
        }
        if !has_line {
            return Ok(0);
        }
        write_line(&mut out, &row, terminator)?;
    }
}
