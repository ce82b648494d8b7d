use std::io::{self, BufRead, Write};

use bstr::ByteSlice;
use unicode_width::UnicodeWidthChar;

use super::streams::{about, each_chunk, each_input, lines, stat};
use crate::call::{Call, Status};
use crate::commands::pattern::is_utf8;
use crate::commands::shared::options::Options;
use crate::files::Kind;

const OPTIONS: &str = "l,lines w,words m,chars c,bytes L,max-line-length files0-from=";
const COLUMNS: [&str; 5] = ["l", "w", "m", "c", "L"];
const UNKNOWN_SIZE_WIDTH: usize = 7;

#[derive(Default)]
struct Counts {
    lines: usize,
    words: usize,
    characters: usize,
    bytes: usize,
    longest: usize,
    column: usize,
    is_in_word: bool,
}

impl Counts {
    fn read(&mut self, reader: &mut dyn BufRead, decodes: bool, is_utf8: bool) -> io::Result<()> {
        let mut undecoded = Vec::new();
        each_chunk(reader, |chunk| {
            self.bytes += chunk.len();
            self.lines += memchr::memchr_iter(b'\n', chunk).count();
            if decodes && is_utf8 {
                undecoded.extend_from_slice(chunk);
                let mut rest = Vec::new();
                for piece in ByteSlice::utf8_chunks(&undecoded[..]) {
                    piece.valid().chars().for_each(|character| self.add(character));
                    if piece.incomplete() {
                        rest = piece.invalid().to_vec();
                    }
                }
                undecoded = rest;
            } else if decodes {
                for &byte in chunk {
                    self.add(if byte.is_ascii() { byte.into() } else { '\0' });
                }
            }
            Ok(())
        })
    }

    fn add(&mut self, character: char) {
        self.characters += 1;
        match character {
            '\n' | '\r' | '\x0c' => self.column = 0,
            '\t' => self.column += 8 - self.column % 8,
            _ => self.column += character.width().unwrap_or(0),
        }
        self.longest = self.longest.max(self.column);
        if character.is_whitespace() {
            self.is_in_word = false;
        } else if !character.is_control() && !std::mem::replace(&mut self.is_in_word, true) {
            self.words += 1;
        }
    }
}

pub fn run(call: &mut Call) -> Status {
    let mut options = Options::parse(&call.args, OPTIONS)?;
    let list = options.value("files0-from").map(str::to_owned);
    if let Some(list) = &list {
        options.at_most::<0>(0)?;
        let names = call.read(list).map_err(|error| about(list, error))?;
        options.operands = lines(&names, 0).map(|name| name.to_str_lossy().into_owned()).collect();
        if options.operands.is_empty() {
            return Ok(0);
        }
    }
    let is_default = options.last_of(&COLUMNS).is_none();
    let shown = COLUMNS.map(|name| options.has(name) || (is_default && "lwc".contains(name)));
    let inputs = options.inputs();
    let is_single = inputs.len() == 1 && shown.iter().filter(|&&is_shown| is_shown).count() == 1;
    let width = if is_single || list.as_deref() == Some("-") { 1 } else { column_width(call, &inputs) };
    let mut out = call.stdout.clone();
    let mut print = |row: [usize; 5], name: Option<&str>| {
        let cells = row.iter().zip(shown).filter(|cell| cell.1).map(|(count, _)| format!("{count:width$}"));
        writeln!(out, "{}", cells.chain(name.map(str::to_owned)).collect::<Vec<_>>().join(" "))
    };
    let mut total = [0; 5];
    let status = each_input(call, &inputs, |name, mut reader| {
        let mut counts = Counts::default();
        let outcome = counts.read(&mut reader, shown[1] || shown[2] || shown[4], is_utf8(&call.env));
        let row = [counts.lines, counts.words, counts.characters, counts.bytes, counts.longest];
        total = std::array::from_fn(|at| {
            if COLUMNS[at] == "L" { total[at].max(row[at]) } else { total[at] + row[at] }
        });
        print(row, (!options.operands.is_empty()).then_some(name)).and(outcome)
    })?;
    if inputs.len() > 1 {
        print(total, Some("total"))?;
    }
    Ok(status)
}

/// Wide enough for the total of their bytes.
fn column_width(call: &Call, inputs: &[&str]) -> usize {
    let (mut bytes, mut least) = (0, 1);
    for &name in inputs {
        match stat(call, name) {
            Some(stat) if stat.kind == Kind::File => bytes += stat.size,
            None if name == "-" && call.stdin_size.is_some() => bytes += call.stdin_size.unwrap_or(0) as u64,
            None if name != "-" && !name.starts_with("/dev/") => {}
            _ => least = UNKNOWN_SIZE_WIDTH,
        }
    }
    bytes.to_string().len().max(least)
}
