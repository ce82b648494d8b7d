//! Cuts a stream into records, and reads no further than it must.

use std::io::BufRead;
use std::ops::Range;
use std::rc::Rc;

use bstr::ByteSlice;

use super::Flow;
use super::regexes::find_filled;
use crate::commands::pattern::Pattern;

/// A longer record is searched again only once it has doubled.
const LONG_RECORD_BYTES: usize = 1 << 20;

pub enum Separator {
    Byte(u8),
    Regex(Rc<Pattern>),
    Paragraph,
    /// A line's end, outside quotes.
    Csv,
}

pub struct Reader {
    source: Box<dyn BufRead + Send>,
    buffer: Vec<u8>,
    start: usize,
    has_ended: bool,
}

impl Reader {
    pub fn new(source: Box<dyn BufRead + Send>) -> Self {
        Self { source, buffer: Vec::new(), start: 0, has_ended: false }
    }

    /// A record, and what ended it.
    pub fn next(
        &mut self,
        separator: &Separator,
        mut before_waiting: impl FnMut() -> Flow,
    ) -> Flow<Option<[Vec<u8>; 2]>> {
        loop {
            if matches!(separator, Separator::Paragraph) {
                self.start += newlines(self.buffer[self.start..].iter());
            }
            let rest = &self.buffer[self.start..];
            let end = match separator.find(rest)? {
                Some(end) if self.has_ended || end.end < rest.len() || !separator.may_grow() => end,
                _ if !self.has_ended => {
                    before_waiting()?;
                    self.read_more()?;
                    continue;
                }
                _ if rest.is_empty() => return Ok(None),
                _ if matches!(separator, Separator::Paragraph) => {
                    rest.len() - newlines(rest.iter().rev())..rest.len()
                }
                _ => rest.len()..rest.len(),
            };
            self.start += end.end;
            return Ok(Some([rest[..end.start].into(), rest[end].into()]));
        }
    }

    fn read_more(&mut self) -> Flow {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let held = self.buffer.len();
        let wanted = if held > LONG_RECORD_BYTES { held * 2 } else { held + 1 };
        while !self.has_ended && self.buffer.len() < wanted {
            let chunk = self.source.fill_buf()?;
            let length = chunk.len();
            self.buffer.extend_from_slice(chunk);
            self.source.consume(length);
            self.has_ended = length == 0;
        }
        Ok(())
    }
}

fn newlines<'t>(bytes: impl Iterator<Item = &'t u8>) -> usize {
    bytes.take_while(|byte| **byte == b'\n').count()
}

impl Separator {
    fn may_grow(&self) -> bool {
        matches!(self, Self::Regex(_) | Self::Paragraph)
    }

    fn find(&self, text: &[u8]) -> Flow<Option<Range<usize>>> {
        Ok(match self {
            Self::Byte(byte) => text.find_byte(*byte).map(|at| at..at + 1),
            Self::Regex(pattern) => find_filled(pattern, text, 0)?,
            Self::Paragraph => text.find("\n\n").map(|at| at..at + newlines(text[at..].iter())),
            Self::Csv => {
                let mut is_quoted = false;
                let end = text.iter().position(|byte| {
                    is_quoted ^= *byte == b'"';
                    *byte == b'\n' && !is_quoted
                });
                end.map(|at| at - usize::from(text[..at].ends_with(b"\r"))..at + 1)
            }
        })
    }
}
