//! The current record, which is split and joined only when that is needed.

use std::ops::Range;
use std::rc::Rc;

use bstr::ByteSlice;

use super::Flow;
use super::machine::Machine;
use super::regexes::find_filled;
use super::syntax::{FIELDWIDTHS, FPAT, FS, OFS, RS};
use super::value::{Text, Value};
use crate::commands::pattern::Pattern;

/// More than memory holds.
const MAX_FIELDS: usize = 1 << 32;

#[derive(Clone)]
pub enum Splitter {
    Blanks,
    Characters,
    Byte(u8),
    Between(Rc<Pattern>),
    Matches(Rc<Pattern>),
    Widths(Text),
    Csv,
}

#[derive(Default)]
pub struct Record {
    text: Text,
    fields: Vec<Value>,
    /// Until the text has been split.
    splitter: Option<Splitter>,
    /// While the fields are newer than the text.
    joiner: Option<Text>,
}

impl Machine<'_> {
    pub fn splitter_for(&mut self, separator: &Text) -> Flow<Splitter> {
        Ok(match separator[..] {
            [] => Splitter::Characters,
            [b' '] => Splitter::Blanks,
            [byte] => Splitter::Byte(byte),
            _ => Splitter::Between(self.compiled(separator)?),
        })
    }

    pub fn current_splitter(&mut self) -> Flow<Splitter> {
        let text = self.special(self.splits_by)?;
        Ok(match self.splits_by {
            _ if self.is_csv => Splitter::Csv,
            FPAT => Splitter::Matches(self.compiled(&text)?),
            FIELDWIDTHS => Splitter::Widths(text),
            FS if text.len() == 1 && text[0] != b' ' && self.special(RS)?.is_empty() => {
                Splitter::Between(self.compiled(&format!(r"[\x{:02x}\n]", text[0]).into_bytes().into())?)
            }
            _ => self.splitter_for(&text)?,
        })
    }

    pub fn split(&self, text: &[u8], splitter: &Splitter) -> Flow<Vec<Range<usize>>> {
        let (mut spans, mut start) = (Vec::new(), 0);
        let mut next = |length: usize, gap: usize| {
            spans.push(start..start + length);
            start += length + gap;
        };
        match splitter {
            _ if text.is_empty() => {}
            Splitter::Blanks => {
                text.split(|byte| matches!(byte, b' ' | b'\t' | b'\n')).for_each(|part| next(part.len(), 1));
                spans.retain(|span| !span.is_empty());
            }
            Splitter::Characters => self.characters(text).for_each(|part| next(part.len(), 0)),
            Splitter::Byte(separator) => {
                text.split(|byte| byte == separator).for_each(|part| next(part.len(), 1));
            }
            Splitter::Csv => {
                let mut is_quoted = false;
                let separates = |byte: &u8| {
                    is_quoted ^= *byte == b'"';
                    *byte == b',' && !is_quoted
                };
                text.split(separates).for_each(|part| next(part.len(), 1));
            }
            Splitter::Between(pattern) => {
                while let Some(found) = find_filled(pattern, text, start)? {
                    spans.push(start..found.start);
                    start = found.end;
                }
                spans.push(start..text.len());
            }
            Splitter::Matches(pattern) => {
                while let Some(found) = pattern.find_at(text, start)? {
                    start = found.end + usize::from(found.is_empty());
                    if spans.last().is_none_or(|last| last.end != found.end) {
                        spans.push(found);
                    }
                }
            }
            Splitter::Widths(widths) => {
                for width in widths.to_str_lossy().split_whitespace() {
                    let (skipped, width) = width.split_once(':').unwrap_or(("0", width));
                    let count = |digits: &str| if digits == "*" { Ok(usize::MAX) } else { digits.parse() };
                    let (skipped, width) =
                        count(skipped).ok().zip(count(width).ok()).ok_or("invalid FIELDWIDTHS")?;
                    let from = start + self.offset(&text[start..], skipped);
                    start = from + self.offset(&text[from..], width);
                    spans.extend((from < text.len()).then_some(from..start));
                }
            }
        }
        Ok(spans)
    }

    pub fn fields(&mut self) -> Flow<&mut Vec<Value>> {
        if let Some(splitter) = self.record.splitter.take() {
            let spans = self.split(&self.record.text, &splitter)?;
            self.record.fields.clear();
            self.record.fields.extend(spans.into_iter().map(|span| splitter.field(&self.record.text[span])));
        }
        Ok(&mut self.record.fields)
    }

    pub fn whole_record(&mut self) -> Flow<Text> {
        if let Some(joiner) = self.record.joiner.take() {
            let texts = self.record.fields.iter().map(|field| self.text(field).map(|text| text.to_vec()));
            self.record.text = texts.collect::<Flow<Vec<_>>>()?.join(&joiner[..]).into();
        }
        Ok(Rc::clone(&self.record.text))
    }

    pub fn field(&mut self, number: usize) -> Flow<Value> {
        Ok(match number.checked_sub(1) {
            None => Value::Input(self.whole_record()?),
            Some(at) => self.fields()?.get(at).cloned().unwrap_or_else(|| Value::input("")),
        })
    }

    pub fn set_field(&mut self, number: usize, value: Value) -> Flow {
        if number == 0 {
            (self.record.text, self.record.joiner) = (self.text(&value)?, None);
            self.record.splitter = Some(self.current_splitter()?);
        } else {
            let count = self.fields()?.len().max(number);
            self.set_field_count(count)?;
            self.record.fields[number - 1] = value;
        }
        Ok(())
    }

    pub fn set_field_count(&mut self, count: usize) -> Flow {
        if count > MAX_FIELDS {
            return Err("too many fields".into());
        }
        self.fields()?.resize_with(count, || Value::input(""));
        self.record.joiner = Some(self.special(OFS)?);
        Ok(())
    }
}

impl Splitter {
    pub fn field(&self, text: &[u8]) -> Value {
        match (self, text) {
            (Self::Csv, [b'"', inner @ .., b'"']) => Value::input(inner.replace("\"\"", "\"")),
            _ => Value::input(text),
        }
    }
}
