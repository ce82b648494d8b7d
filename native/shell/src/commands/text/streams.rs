//! The ways in which the filters read and write.

use std::io::{self, BufRead, ErrorKind, Read, Write};

use crate::call::{Call, Failure, Status};
use crate::commands::shared::ordering::{is_blank, skip_while};
use crate::files::{self, Kind, Stat};

pub type Reader = Box<dyn BufRead + Send>;

pub fn about(operand: &str, error: io::Error) -> Failure {
    let operand = if operand.is_empty() { "''" } else { operand };
    if error.kind() == ErrorKind::BrokenPipe { error.into() } else { format!("{operand}: {error}").into() }
}

pub fn open(call: &Call, operand: &str) -> Result<Reader, Failure> {
    call.open(operand).map_err(|error| about(operand, error))
}

/// An input that fails is reported and gives 1, and the rest are still read.
pub fn each_input(
    call: &Call,
    operands: &[&str],
    mut work: impl FnMut(&str, Reader) -> io::Result<()>,
) -> Status {
    let mut status = 0;
    for operand in operands {
        match call
            .open(operand)
            .and_then(|reader| work(operand, reader))
            .map_err(|error| about(operand, error))
        {
            Ok(()) => {}
            Err(Failure::Said(message)) => {
                call.complain(message);
                status = 1;
            }
            Err(other) => return Err(other),
        }
    }
    Ok(status)
}

/// Nothing for a pipe, a device, or a name that leads nowhere.
pub fn stat(call: &Call, operand: &str) -> Option<Stat> {
    let path = call.path(operand);
    (operand != "-" && !path.starts_with("/dev/")).then(|| files::stat(&path).ok()).flatten()
}

pub fn file_size(call: &Call, operand: &str) -> Option<u64> {
    stat(call, operand).filter(|stat| stat.kind == Kind::File).map(|stat| stat.size)
}

/// Passes on each piece as it arrives.
pub fn each_chunk(reader: &mut dyn BufRead, mut work: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    loop {
        let chunk = reader.fill_buf()?;
        let length = chunk.len();
        if length == 0 {
            return Ok(());
        }
        work(chunk)?;
        reader.consume(length);
    }
}

pub fn copy(reader: &mut dyn BufRead, out: &mut dyn Write) -> io::Result<()> {
    each_chunk(reader, |chunk| out.write_all(chunk))
}

/// Copies `count` lines, or bytes if there is no `terminator`, and reads no further.
pub fn copy_first(
    reader: &mut dyn BufRead,
    mut count: usize,
    terminator: Option<u8>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Some(terminator) = terminator else { return copy(&mut reader.take(count as u64), out) };
    while count > 0 {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            break;
        }
        let last = memchr::memchr_iter(terminator, chunk).take(count).inspect(|_| count -= 1).last();
        let length = last.filter(|_| count == 0).map_or(chunk.len(), |at| at + 1);
        out.write_all(&chunk[..length])?;
        reader.consume(length);
    }
    Ok(())
}

pub fn write_line(out: &mut dyn Write, line: &[u8], terminator: u8) -> io::Result<()> {
    out.write_all(line)?;
    out.write_all(&[terminator])
}

/// Without their terminators. The last need not have one.
pub fn lines(bytes: &[u8], terminator: u8) -> impl Iterator<Item = &[u8]> {
    bytes
        .split_inclusive(move |&byte| byte == terminator)
        .map(move |line| line.strip_suffix(&[terminator]).unwrap_or(line))
}

/// A field is some blanks and the word after them.
pub fn skip_fields(mut text: &[u8], count: usize) -> &[u8] {
    for _ in 0..count.min(text.len()) {
        text = skip_while(skip_while(text, is_blank), |byte| !is_blank(byte));
    }
    text
}
