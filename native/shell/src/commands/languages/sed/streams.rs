//! Lines in and out. A last line without its ending stays so, unless something follows it.

use std::io::{self, BufRead, Cursor, Write};

use crate::call::Call;

const UNREADABLE_STATUS: i32 = 2;

#[derive(Clone, Default)]
pub struct Line {
    pub text: Vec<u8>,
    pub lacks_ending: bool,
}

impl Line {
    pub fn join(&mut self, ending: u8, other: &Self) {
        self.text.push(ending);
        self.text.extend_from_slice(&other.text);
        self.lacks_ending = other.lacks_ending;
    }
}

/// Files read as one.
pub struct Input<'a> {
    /// The file of the last line.
    pub name: &'a str,
    pub status: i32,
    opened: &'a str,
    waiting: &'a [String],
    reader: Box<dyn BufRead + Send>,
}

impl<'a> Input<'a> {
    pub fn new(waiting: &'a [String]) -> Self {
        Self { name: "", status: 0, opened: "", waiting, reader: Box::new(Cursor::new([])) }
    }

    /// It may wait for a pipe, so it is asked only when the script needs to know.
    pub fn is_at_end(&mut self, call: &Call) -> io::Result<bool> {
        while self.reader.fill_buf()?.is_empty() {
            let Some(name) = self.waiting.split_off_first() else { return Ok(true) };
            match call.open(name) {
                Ok(reader) => (self.reader, self.opened) = (reader, name),
                Err(error) => {
                    call.complain(format!("can't read {name}: {error}"));
                    self.status = UNREADABLE_STATUS;
                }
            }
        }
        Ok(false)
    }

    /// Adds the next line to `line`, if there is one.
    pub fn read(&mut self, call: &Call, ending: u8, line: &mut Line) -> io::Result<bool> {
        if self.is_at_end(call)? {
            return Ok(false);
        }
        self.reader.read_until(ending, &mut line.text)?;
        line.lacks_ending = line.text.pop_if(|last| *last == ending).is_none();
        self.name = self.opened;
        Ok(true)
    }
}

pub struct Sink<'a> {
    writer: Box<dyn Write + 'a>,
    ending: u8,
    owes_ending: bool,
}

impl<'a> Sink<'a> {
    pub fn new(writer: impl Write + 'a, ending: u8) -> Self {
        Self { writer: Box::new(writer), ending, owes_ending: false }
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        if std::mem::take(&mut self.owes_ending) {
            self.writer.write_all(&[self.ending])?;
        }
        self.writer.write_all(bytes)
    }

    pub fn text(&mut self, text: &[u8]) -> io::Result<()> {
        self.bytes(text)?;
        self.writer.write_all(&[self.ending])
    }

    pub fn line(&mut self, line: &Line) -> io::Result<()> {
        if line.lacks_ending { self.bytes(&line.text) } else { self.text(&line.text) }?;
        self.owes_ending = line.lacks_ending;
        Ok(())
    }

    pub fn first_line(&mut self, line: &Line) -> io::Result<()> {
        match memchr::memchr(self.ending, &line.text) {
            Some(end) => self.text(&line.text[..end]),
            None => self.line(line),
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
