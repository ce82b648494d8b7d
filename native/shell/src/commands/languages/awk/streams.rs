//! What a program reads and writes.

use std::collections::HashMap;
use std::hash::RandomState;
use std::io::{self, BufReader, BufWriter, ErrorKind, Write};
use std::rc::Rc;

use bstr::ByteSlice;
use indexmap::IndexMap;

use super::machine::Machine;
use super::pipe::{self, Child, Sink};
use super::reader::{Reader, Separator};
use super::syntax::{ARGC, ARGIND, ARGV, Channel, ERRNO, FILENAME, FNR, NR, RS, RT, Variable};
use super::value::{Text, Value, key};
use super::{Flow, Jump};
use crate::call::Failure;
use crate::commands::shared::child;
use crate::files::{self, Kind};

/// That of C's streams.
const BUFFER_BYTES: usize = 4096;

enum Writer {
    File(Box<dyn Write + Send>),
    Command(BufWriter<Sink>, Child),
}

#[derive(Default)]
pub struct Streams {
    pub is_in_place: bool,
    /// The path and the new content of the file that is being edited.
    edited: Option<(String, Vec<u8>)>,
    /// Stdout while a command is being written to. As in gawk, that command's last output comes first.
    held: Option<Vec<u8>>,
    /// The operand that is being read.
    current: Option<Text>,
    last_operand: usize,
    has_had_file: bool,
    /// The operand is under the empty name, unless it is stdin, which `getline` shares.
    readers: HashMap<Text, (Reader, Option<Child>)>,
    writers: IndexMap<Text, Writer, RandomState>,
}

fn flush_files(writers: &mut IndexMap<Text, Writer, RandomState>) -> Flow {
    for writer in writers.values_mut() {
        if let Writer::File(file) = writer {
            file.flush()?;
        }
    }
    Ok(())
}

fn stdin_name(name: &[u8]) -> Option<Text> {
    matches!(name, b"-" | b"/dev/stdin").then(|| key("-"))
}

impl Machine<'_> {
    /// All but what is held back.
    pub fn pass_on(&mut self) -> Flow {
        flush_files(&mut self.streams.writers)?;
        Ok(self.stdout.flush()?)
    }

    pub fn flush(&mut self) -> Flow {
        self.stdout.write_all(&self.streams.held.take().unwrap_or_default())?;
        self.streams.held =
            self.streams.writers.values().any(|w| matches!(w, Writer::Command(..))).then(Vec::new);
        self.pass_on()?;
        for writer in self.streams.writers.values_mut() {
            if let Writer::Command(input, _) = writer {
                // A command need not read the little that a system's pipe would hold.
                _ = input.flush();
            }
        }
        Ok(())
    }

    fn write_stdout(&mut self, bytes: &[u8]) -> Flow {
        let Some(held) = &mut self.streams.held else { return Ok(self.stdout.write_all(bytes)?) };
        held.extend(bytes);
        if held.len() > BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn write(&mut self, to: Option<(Channel, Text)>, bytes: &[u8]) -> Flow {
        let (channel, name) = match (to, &mut self.streams.edited) {
            (Some((channel, name)), _) if !matches!(&name[..], b"-" | b"/dev/stdout") => (channel, name),
            (None, Some((_, content))) => return Ok(content.write_all(bytes)?),
            _ => return self.write_stdout(bytes),
        };
        if !self.streams.writers.contains_key(&name) {
            let writer = if channel == Channel::Command {
                self.flush()?;
                self.streams.held = Some(Vec::new());
                let (sink, child) = pipe::to(self.call, &name.to_str_lossy())?;
                Writer::Command(BufWriter::with_capacity(BUFFER_BYTES, sink), child)
            } else {
                let path = name.to_str_lossy();
                let file = self.call.create(&path, channel == Channel::Append);
                Writer::File(file.map_err(|error| format!("cannot redirect to `{path}': {error}"))?)
            };
            self.streams.writers.insert(Rc::clone(&name), writer);
        }
        if **name == *b"/dev/stderr" {
            self.stdout.flush()?;
        }
        Ok(match &mut self.streams.writers[&name] {
            Writer::File(file) => file.write_all(bytes),
            Writer::Command(input, _) => input.write_all(bytes),
        }?)
    }

    pub fn system(&mut self, command: &[u8]) -> Flow<i32> {
        self.flush()?;
        Ok(child::run(
            self.call,
            &["sh", "-c", &command.to_str_lossy()].map(String::from),
            &self.call.cwd,
            Vec::new(),
        )?)
    }

    pub fn close(&mut self, name: &Text) -> Flow<i32> {
        let read = self.streams.readers.remove(name).map(|(_, child)| child);
        Ok(match (self.streams.writers.shift_remove(name), read) {
            (Some(Writer::File(mut file)), _) => file.flush().map(|()| 0)?,
            (Some(Writer::Command(mut input, child)), _) => {
                self.flush()?;
                _ = input.flush();
                drop(input);
                child.wait(self.call)?
            }
            (_, Some(Some(child))) => child.wait(self.call)?,
            (_, Some(None)) => 0,
            (None, None) => -1,
        })
    }

    /// As in gawk, the last to be opened goes first, and stdout last.
    pub fn close_all(&mut self) -> Flow {
        let held = self.streams.held.take().unwrap_or_default();
        while let Some(name) = self.streams.writers.last().map(|(name, _)| Rc::clone(name)) {
            self.close(&name)?;
        }
        Ok(self.stdout.write_all(&held)?)
    }

    fn open(&mut self, slot: &Text, name: &[u8], channel: Channel) -> io::Result<()> {
        if !self.streams.readers.contains_key(slot) {
            let name = name.to_str_lossy();
            let entry = if channel == Channel::Command {
                let (pipe, child) = pipe::from(self.call, &name)?;
                (Reader::new(Box::new(BufReader::new(pipe))), Some(child))
            } else if files::stat(&self.call.path(&name)).is_ok_and(|stat| stat.kind == Kind::Directory) {
                return Err(files::error(ErrorKind::IsADirectory));
            } else {
                (Reader::new(self.call.open(&name)?), None)
            };
            self.streams.readers.insert(Rc::clone(slot), entry);
        }
        Ok(())
    }

    fn read(&mut self, slot: &Text) -> Flow<Option<Value>> {
        let text = self.special(RS)?;
        let separator = match text[..] {
            _ if self.is_csv => Separator::Csv,
            [] => Separator::Paragraph,
            [byte] => Separator::Byte(byte),
            _ => Separator::Regex(self.compiled(&text)?),
        };
        let Streams { readers, writers, .. } = &mut self.streams;
        let Some((reader, child)) = readers.get_mut(slot) else { return Ok(None) };
        let may_wait = child.is_some() || ***slot == *b"-";
        let pass_on =
            || if may_wait { flush_files(writers).and_then(|()| Ok(self.stdout.flush()?)) } else { Ok(()) };
        Ok(reader.next(&separator, pass_on)?.map(|[record, end]| {
            self.globals[RT] = Value::text(end);
            Value::input(record)
        }))
    }

    /// The inner error is `getline`'s result.
    pub fn read_from(&mut self, channel: Channel, name: &Text) -> Flow<Result<Value, f64>> {
        let slot = stdin_name(name).unwrap_or_else(|| Rc::clone(name));
        if channel == Channel::Command && !self.streams.readers.contains_key(&slot) {
            self.flush()?;
        }
        let opened = if name.is_empty() {
            Err(files::error(ErrorKind::NotFound))
        } else {
            self.open(&slot, name, channel)
        };
        if let Err(error) = opened {
            self.globals[ERRNO] = Value::text(error.to_string());
            return Ok(Err(-1.0));
        }
        Ok(self.read(&slot)?.ok_or(0.0))
    }

    pub fn next_record(&mut self) -> Flow<Option<Value>> {
        loop {
            if let Some(slot) = self.streams.current.clone() {
                if let Some(record) = self.read(&slot)? {
                    for counter in [NR, FNR] {
                        self.globals[counter] = Value::Number(self.globals[counter].number() + 1.0);
                    }
                    return Ok(Some(record));
                }
                self.end_file()?;
            }
            let Some(name) = self.next_operand()? else { return Ok(None) };
            self.begin_file(&name)?;
        }
    }

    fn next_operand(&mut self) -> Flow<Option<Text>> {
        while self.streams.last_operand + 1 < self.globals[ARGC].number() as usize {
            self.tick()?;
            self.streams.last_operand += 1;
            let arguments = self.table_in(Variable::Global(ARGV))?;
            let operand =
                self.text(arguments.borrow().get(&key(self.streams.last_operand)).unwrap_or(&Value::Unset))?;
            if !operand.is_empty() && !self.assign_operand(&operand)? {
                self.globals[ARGIND] = Value::count(self.streams.last_operand);
                self.streams.has_had_file = true;
                return Ok(Some(operand));
            }
        }
        Ok((!std::mem::replace(&mut self.streams.has_had_file, true)).then(|| key("-")))
    }

    fn begin_file(&mut self, name: &Text) -> Flow {
        let (slot, shown) = (stdin_name(name).unwrap_or_default(), name.to_str_lossy());
        let opened = self.open(&slot, name, Channel::File);
        (self.globals[FILENAME], self.globals[FNR]) = (Value::Text(Rc::clone(name)), Value::count(0));
        self.globals[ERRNO] = Value::text(opened.as_ref().err().map(ToString::to_string).unwrap_or_default());
        if self.streams.is_in_place && slot.is_empty() && opened.is_ok() {
            self.streams.edited = Some((self.call.path(&shown), Vec::new()));
        }
        match (self.execute_all(&self.program.begin_file), opened) {
            (Err(Jump::NextFile), _) => {
                self.streams.readers.remove(&slot);
                self.streams.edited = None;
            }
            (Err(jump), _) => return Err(jump),
            (_, Ok(())) => self.streams.current = Some(slot),
            (_, Err(error)) => match error.kind() {
                ErrorKind::IsADirectory => {
                    self.call.complain(format!("warning: `{shown}' is a directory: skipped"));
                }
                ErrorKind::BrokenPipe => return Err(Failure::BrokenPipe.into()),
                _ => return Err(format!("cannot open file `{shown}' for reading: {error}").into()),
            },
        }
        Ok(())
    }

    pub fn end_file(&mut self) -> Flow {
        if let Some(slot) = self.streams.current.take() {
            self.streams.readers.remove(&slot);
            self.execute_all(&self.program.end_file)?;
        }
        self.save_edited()
    }

    pub fn save_edited(&mut self) -> Flow {
        let Some((path, content)) = self.streams.edited.take() else { return Ok(()) };
        Ok(files::write(&path, &content).map_err(|error| format!("{path}: {error}"))?)
    }
}
