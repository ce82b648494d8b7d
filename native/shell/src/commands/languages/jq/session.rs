//! What a running filter has of the world: its inputs, and the bounds on it.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::panic::resume_unwind;
use std::rc::Rc;

use jaq_core::data::HasLut;
use jaq_core::{DataT, Lut};

use super::json::Json;
use super::natives::events;
use super::notation;
use crate::call::{Call, Failure};
use crate::commands::languages::pulse::Pulse;
use crate::commands::languages::stack::Gauge;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

type Values = Box<dyn Iterator<Item = io::Result<Json>>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Values,
    /// The paths and leaves of the values, for `--stream`.
    Events,
    Lines,
    Whole,
}

pub struct Session<'a> {
    pub call: &'a Call,
    pub env: Json,
    pub file_name: RefCell<Json>,
    pub line: Rc<Cell<usize>>,
    pub lacks_file: Cell<bool>,
    pub regexes: RefCell<HashMap<String, Rc<fancy_regex::Regex>>>,
    files: RefCell<std::vec::IntoIter<String>>,
    current: RefCell<Values>,
    reading: Reading,
    slurps: Cell<bool>,
    pulse: Pulse,
    stack: Gauge,
}

impl<'a> Session<'a> {
    pub fn new(call: &'a Call, files: Vec<String>, reading: Reading, slurps: bool) -> Self {
        let mut variables: Vec<_> =
            call.env.iter().map(|(name, value)| (&**name, Json::text(value))).collect();
        variables.sort();
        Self {
            call,
            env: Json::object(variables),
            file_name: RefCell::default(),
            line: Rc::default(),
            lacks_file: false.into(),
            regexes: RefCell::default(),
            files: files.into_iter().into(),
            current: RefCell::new(Box::new(std::iter::empty())),
            reading,
            slurps: slurps.into(),
            pulse: Pulse::new(),
            stack: Gauge::default(),
        }
    }

    pub fn next_input(&self) -> Option<Result<Json, String>> {
        if !self.slurps.take() {
            return self.next_value();
        }
        let mut all = std::iter::from_fn(|| self.next_value());
        Some(match self.reading {
            Reading::Whole => {
                all.try_fold(Json::text(""), |sum, text| (sum + text?).map_err(|error| error.to_string()))
            }
            _ => all.collect(),
        })
    }

    fn next_value(&self) -> Option<Result<Json, String>> {
        let mut current = self.current.borrow_mut();
        loop {
            match current.next() {
                Some(Ok(value)) => return Some(Ok(value)),
                Some(Err(error)) if error.kind() == ErrorKind::BrokenPipe => {
                    resume_unwind(Box::new(Failure::BrokenPipe))
                }
                Some(Err(error)) => {
                    *current = Box::new(std::iter::empty());
                    return Some(Err(format!("{error} at line {}", self.line.get() + 1)));
                }
                None => {}
            }
            let name = self.files.borrow_mut().next()?;
            self.line.set(0);
            match self.call.open(&name).and_then(|source| read(source, self.reading, Rc::clone(&self.line))) {
                Ok(values) => *current = values,
                Err(error) => {
                    self.call.complain(format!("error: Could not open {name}: {error}"));
                    self.lacks_file.set(true);
                }
            }
            self.file_name.replace(Json::text(if name == "-" { "<stdin>" } else { &name }));
        }
    }
}

pub fn read(
    mut source: Box<dyn BufRead + Send>,
    reading: Reading,
    line: Rc<Cell<usize>>,
) -> io::Result<Values> {
    if reading == Reading::Whole {
        let mut bytes = Vec::new();
        source.read_to_end(&mut bytes)?;
        return Ok(Box::new(std::iter::once(Ok(Json::lossy(&bytes)))));
    }
    let count = move |is_line: bool| line.set(line.get() + usize::from(is_line));
    if reading == Reading::Lines {
        return Ok(Box::new(
            source.split(b'\n').inspect(move |_| count(true)).map(|text| Ok(Json::lossy(&text?))),
        ));
    }
    if source.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        source.consume(BYTE_ORDER_MARK.len());
    }
    let values = notation::values(
        io::BufReader::new(source).bytes().inspect(move |byte| count(matches!(byte, Ok(b'\n')))),
    );
    if reading == Reading::Values {
        return Ok(Box::new(values));
    }
    Ok(Box::new(values.flat_map(|value| match value {
        Ok(value) => events(&value).into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    })))
}

pub struct Data;

#[derive(Clone)]
pub struct Context<'a> {
    pub lut: &'a Lut<Data>,
    pub session: &'a Session<'a>,
}

impl DataT for Data {
    type V<'a> = Json;
    type Data<'a> = Context<'a>;
}

impl<'a> HasLut<'a, Data> for Context<'a> {
    /// jaq calls this at each step, and has no other way in. So a filter is ended by unwinding with a [`Failure`].
    fn lut(&self) -> &'a Lut<Data> {
        let Session { call, pulse, stack, .. } = self.session;
        if !stack.has_room() {
            resume_unwind(Box::new(Failure::from("recursion is too deep")));
        }
        if pulse.is_due() && call.shell.check_awaited().and_then(|()| call.stdout.clone().flush()).is_err() {
            resume_unwind(Box::new(Failure::BrokenPipe));
        }
        self.lut
    }
}
