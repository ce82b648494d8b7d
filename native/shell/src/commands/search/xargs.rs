use std::io::{BufRead, Bytes, Read, Write};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::call::{Call, Failure, Status};
use crate::commands::shared::child::{self, LINE_BYTES, NOT_FOUND_STATUS};
use crate::commands::shared::options::Options;

const OPTIONS: &str = "0,null a,arg-file= d,delimiter= E= e,eof? I= i,replace? L= l,max-lines? n,max-args= \
    P,max-procs= r,no-run-if-empty s,max-chars= t,verbose x,exit";
const MOST_WORKERS: usize = 64;
const FAILED_STATUS: i32 = 123;
const ABORTED_STATUS: i32 = 124;

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse_leading(&call.args, OPTIONS)?;
    let file = options.value("a").unwrap_or("-");
    let input = call.open(file).map_err(|error| format!("{file}: {error}"))?;
    let lines = Mutex::new(CommandLines::new(&options, input)?);
    let (call, status) = (&*call, AtomicI32::new(0));
    let work = || -> Result<(), Failure> {
        while status.load(Relaxed) < ABORTED_STATUS {
            let Some(words) = lines.lock().take()? else { break };
            status.fetch_max(launch(call, &options, &words)?, Relaxed);
        }
        Ok(())
    };
    let workers = options.number("P")?.map_or(1, |most| if most == 0 { MOST_WORKERS } else { most });
    std::thread::scope(|scope| {
        let thread = || std::thread::Builder::new().stack_size(crate::interpreter::COMMAND_STACK_BYTES);
        let others: Vec<_> =
            (1..workers.min(MOST_WORKERS)).flat_map(|_| thread().spawn_scoped(scope, work)).collect();
        others.into_iter().fold(work(), |outcome, other| {
            outcome.and(other.join().unwrap_or(Err("a command failed".into())))
        })
    })?;
    Ok(status.into_inner())
}

fn launch(call: &Call, options: &Options, words: &[String]) -> Status {
    if options.has("t") {
        let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "%+,-./:@_{}".contains(c));
        let quote = |word: &String| {
            if is_plain(word) && !word.is_empty() {
                word.clone()
            } else {
                format!("'{}'", word.replace('\'', r"'\''"))
            }
        };
        let line = words.iter().map(quote).collect::<Vec<_>>().join(" ") + "\n";
        call.stderr.clone().write_all(line.as_bytes())?;
    }
    let stdin = if options.value("a").is_some_and(|file| file != "-") { call.read("-")? } else { Vec::new() };
    Ok(match child::run(call, words, &call.cwd, stdin)? {
        0 => 0,
        255 => {
            call.complain(format!("{}: exited with status 255; aborting", words[0]));
            ABORTED_STATUS
        }
        NOT_FOUND_STATUS if !child::exists(call, &words[0])? => NOT_FOUND_STATUS,
        _ => FAILED_STATUS,
    })
}

struct Item {
    text: String,
    ends_line: bool,
}

struct CommandLines {
    input: Bytes<Box<dyn BufRead + Send>>,
    command: Vec<String>,
    delimiter: Option<u8>,
    end_mark: Option<String>,
    placeholder: Option<String>,
    most_items: usize,
    most_lines: usize,
    most_bytes: usize,
    /// A line that is cut short for its size is an error.
    is_exact: bool,
    /// The command is to run even with no item.
    owes_run: bool,
    has_ended: bool,
    /// What did not fit on the last line, or the error that ended it.
    held: Option<Result<Item, Failure>>,
}

impl CommandLines {
    fn new(options: &Options, input: Box<dyn BufRead + Send>) -> Result<Self, Failure> {
        let positive = |flag: &str, text: &str| {
            let number = text.parse().ok().filter(|&number: &usize| number > 0);
            number.ok_or_else(|| format!("invalid number \"{text}\" for -{flag} option"))
        };
        let (mut placeholder, mut most_items, mut most_lines) = (None, usize::MAX, usize::MAX);
        for (flag, value) in &options.given {
            (placeholder, most_items, most_lines) = match (*flag, &**value) {
                ("n", "1") if placeholder.is_some() => continue,
                ("n", _) => (None, positive(flag, value)?, usize::MAX),
                ("l", "") => (None, usize::MAX, 1),
                ("l" | "L", _) => (None, usize::MAX, positive(flag, value)?),
                ("i", "") => (Some("{}".into()), 1, usize::MAX),
                ("i" | "I", _) => (Some(value.clone()), 1, usize::MAX),
                _ => continue,
            };
        }
        Ok(Self {
            input: input.bytes(),
            command: if options.operands.is_empty() { vec!["echo".into()] } else { options.operands.clone() },
            delimiter: options
                .last_of(&["0", "d"])
                .map(|(flag, text)| if flag == "0" { Ok(0) } else { delimiter(text) })
                .transpose()?,
            end_mark: options
                .last_of(&["E", "e"])
                .filter(|(_, mark)| !mark.is_empty())
                .map(|(_, mark)| mark.into()),
            most_bytes: options.value("s").map_or(Ok(LINE_BYTES), |text| positive("s", text))?,
            is_exact: most_lines < usize::MAX || (options.has("x") && most_items < usize::MAX),
            owes_run: !options.has("r") && placeholder.is_none(),
            placeholder,
            most_items,
            most_lines,
            has_ended: false,
            held: None,
        })
    }

    fn take(&mut self) -> Result<Option<Vec<String>>, Failure> {
        let (mut items, mut lines) = (Vec::new(), 0);
        let mut bytes: usize = self.command.iter().map(|word| word.len() + 1).sum();
        while items.len() < self.most_items && lines < self.most_lines {
            match self.held.take().or_else(|| self.item().transpose()) {
                None => break,
                Some(Ok(item)) if bytes + item.text.len() < self.most_bytes => {
                    bytes += item.text.len() + 1;
                    lines += usize::from(item.ends_line);
                    items.push(item.text);
                }
                Some(other) if items.is_empty() || (self.is_exact && other.is_ok()) => {
                    (self.has_ended, self.owes_run) = (true, false);
                    return Err(other.err().unwrap_or_else(|| "argument line too long".into()));
                }
                held => {
                    self.held = held;
                    break;
                }
            }
        }
        if !std::mem::take(&mut self.owes_run) && items.is_empty() {
            return Ok(None);
        }
        let mut words = self.command.clone();
        match (&self.placeholder, items.first()) {
            (Some(mark), Some(item)) => {
                words[1..].iter_mut().for_each(|word| *word = word.replace(mark, item));
            }
            _ => words.extend(items),
        }
        Ok(Some(words))
    }

    fn item(&mut self) -> Result<Option<Item>, Failure> {
        let (mut text, mut quote, mut has_begun, mut ends_line) = (Vec::new(), None, false, true);
        while !self.has_ended && text.len() <= self.most_bytes {
            let byte = self.input.next().transpose()?;
            self.has_ended = byte.is_none();
            match byte {
                None | Some(b'\n') if quote.is_some() => {
                    let kind = if quote == Some(b'"') { "double" } else { "single" };
                    return Err(format!(
                        "unmatched {kind} quote; quotes are special to xargs without -0 or -d"
                    )
                    .into());
                }
                None => break,
                Some(b'\n') if has_begun && self.delimiter.is_none() => break,
                Some(_) if byte == self.delimiter => {
                    has_begun = true;
                    break;
                }
                Some(_) if byte == quote => quote = None,
                Some(byte) if quote.is_some() || self.delimiter.is_some() => text.push(byte),
                Some(b' ' | b'\t' | b'\n' | b'\r' | b'\x0b' | b'\x0c') if !has_begun => continue,
                Some(b' ' | b'\t') if self.placeholder.is_none() => {
                    ends_line = false;
                    break;
                }
                Some(b'"' | b'\'') => quote = byte,
                Some(b'\\') => text.extend(self.input.next().transpose()?),
                Some(byte) => text.push(byte),
            }
            has_begun = true;
        }
        let text = String::from_utf8(text).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or("an argument must be UTF-8 with no NUL; did you mean to give -0?")?;
        let is_end_mark = self.delimiter.is_none() && self.end_mark.as_ref() == Some(&text);
        self.has_ended |= is_end_mark;
        Ok((has_begun && !is_end_mark).then_some(Item { text, ends_line }))
    }
}

fn delimiter(text: &str) -> Result<u8, String> {
    let byte = match text.as_bytes() {
        &[byte] => Some(byte),
        [b'\\', b'x', ..] => u8::from_str_radix(&text[2..], 16).ok(),
        [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&text[1..], 8).ok(),
        &[b'\\', letter] => Some(crate::commands::text::tr::unescape(letter)),
        _ => None,
    };
    byte.ok_or_else(|| format!("invalid input delimiter '{text}': it must be a single character"))
}
