use std::io::{self, BufRead, Cursor, ErrorKind, Read, Write};

use flate2::bufread::GzDecoder;

use crate::call::Call;

pub const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

pub type Input = Box<dyn BufRead + Send>;

/// Hands over the input piece by piece, until it ends or the command is stopped.
pub fn each_chunk(
    call: &Call,
    input: &mut dyn Read,
    mut take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = vec![0; 32 << 10];
    loop {
        call.shell.check_awaited()?;
        match input.read(&mut buffer)? {
            0 => return Ok(()),
            count => take(&buffer[..count])?,
        }
    }
}

pub fn pour(call: &Call, input: &mut dyn Read, output: &mut dyn Write) -> io::Result<u64> {
    let mut total = 0;
    each_chunk(call, input, |chunk| {
        total += chunk.len() as u64;
        output.write_all(chunk)
    })?;
    Ok(total)
}

/// The first bytes, and the input with those put back.
pub fn peek(mut input: Input, count: u64) -> io::Result<(Vec<u8>, Input)> {
    let mut start = Vec::new();
    input.by_ref().take(count).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}

/// Prints the error of one file among several, unless it ends the command.
pub fn report(call: &Call, name: &str, error: io::Error) -> io::Result<()> {
    if error.kind() == ErrorKind::BrokenPipe {
        return Err(error);
    }
    call.complain(format_args!("{name}: {error}"));
    Ok(())
}

/// Reads gzip members one after another. Unlike `MultiGzDecoder`, it allows padding after the last.
pub struct Gunzip {
    member: GzDecoder<Input>,
    pub has_trailing_garbage: bool,
}

impl Gunzip {
    pub fn new(input: Input) -> Self {
        Self { member: GzDecoder::new(input), has_trailing_garbage: false }
    }
}

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let mut rest = std::mem::replace(self.member.get_mut(), Box::new(io::empty()));
            if rest.fill_buf()?.first() != GZIP_MAGIC.first() {
                self.has_trailing_garbage |= rest.bytes().any(|byte| !matches!(byte, Ok(0)));
                return Ok(0);
            }
            self.member = GzDecoder::new(rest);
        }
    }
}
