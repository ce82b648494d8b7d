//! Runs a script over lines.

use std::collections::HashMap;
use std::io::{self, BufRead, Write};

use bstr::ByteSlice;

use super::Settings;
use super::script::{Address, Command, Operand, Regex, Substitution};
use super::streams::{Input, Line, Sink};
use crate::call::{Call, Failure};
use crate::commands::languages::characters;
use crate::commands::pattern::Pattern;

#[derive(Clone, Copy, PartialEq)]
enum Range {
    Waiting,
    /// With the line on which it began.
    Open(u64),
    Closed,
}

enum Ending {
    Print,
    Delete,
    /// The next cycle reads nothing.
    Restart,
}

/// What lasts from one file to the next.
pub struct Editor<'a> {
    /// Set by `q` and `Q`.
    pub exit_code: Option<i32>,
    call: &'a Call,
    settings: &'a Settings,
    commands: &'a [Command],
    written: HashMap<&'a str, Sink<'a>>,
    last_regex: Option<&'a Pattern>,
}

impl<'a> Editor<'a> {
    pub fn new(call: &'a Call, settings: &'a Settings, commands: &'a [Command]) -> Result<Self, Failure> {
        let mut written = HashMap::new();
        for command in commands {
            let name = match (command.letter, &command.operand) {
                (b'w' | b'W', Operand::File(name)) => Some(name),
                (_, Operand::Substitution(substitution)) => substitution.file.as_ref(),
                _ => None,
            };
            if let Some(name) = name {
                let file = call
                    .create(name, false)
                    .map_err(|error| format!("couldn't open file {name}: {error}"))?;
                written.insert(&**name, Sink::new(file, settings.ending));
            }
        }
        Ok(Self { exit_code: None, call, settings, commands, written, last_regex: None })
    }

    pub fn edit(&mut self, input: &mut Input, output: &mut Sink) -> Result<(), Failure> {
        let range = |command: &Command| match command.first {
            Some(Address::Line(0)) => Range::Open(0),
            _ => Range::Waiting,
        };
        let mut pass = Pass {
            ranges: self.commands.iter().map(range).collect(),
            editor: self,
            input,
            output,
            line: Line::default(),
            hold: Line::default(),
            number: 0,
            has_replaced: false,
            appended: None,
            readers: HashMap::new(),
        };
        pass.run()?;
        Ok(self.written.values_mut().try_for_each(Sink::flush)?)
    }

    fn pattern(&mut self, regex: &'a Regex) -> Result<&'a Pattern, &'static str> {
        self.last_regex = regex.as_ref().or(self.last_regex);
        self.last_regex.ok_or("no previous regular expression")
    }

    fn write(&mut self, name: &str, write: impl FnOnce(&mut Sink) -> io::Result<()>) -> io::Result<()> {
        self.written.get_mut(name).map_or(Ok(()), write)
    }
}

struct Pass<'p, 'a, 'i, 'o> {
    editor: &'p mut Editor<'a>,
    input: &'p mut Input<'i>,
    output: &'p mut Sink<'o>,
    line: Line,
    hold: Line,
    number: u64,
    has_replaced: bool,
    ranges: Vec<Range>,
    appended: Option<Vec<u8>>,
    readers: HashMap<&'a str, Option<Box<dyn BufRead + Send>>>,
}

impl<'a> Pass<'_, 'a, '_, '_> {
    fn run(&mut self) -> Result<(), Failure> {
        while self.editor.exit_code.is_none() && self.read(false)? {
            loop {
                match self.cycle()? {
                    Ending::Restart => continue,
                    Ending::Print => self.print_unless_quiet()?,
                    Ending::Delete => {}
                }
                break;
            }
        }
        Ok(self.print_appended()?)
    }

    fn print_unless_quiet(&mut self) -> io::Result<()> {
        if self.editor.settings.is_quiet { Ok(()) } else { self.output.line(&self.line) }
    }

    fn print_appended(&mut self) -> io::Result<()> {
        self.appended.take().map_or(Ok(()), |text| self.output.bytes(&text))
    }

    fn read(&mut self, joins: bool) -> io::Result<bool> {
        let ending = self.editor.settings.ending;
        self.print_appended()?;
        if joins {
            self.line.text.push(ending);
        } else {
            self.line.text.clear();
        }
        self.number += 1;
        self.has_replaced = false;
        self.input.read(self.editor.call, ending, &mut self.line)
    }

    fn matches(&mut self, address: &'a Address) -> Result<bool, Failure> {
        Ok(match *address {
            Address::Line(number) => self.number == number,
            Address::Every { first, step } => {
                self.number >= first && (self.number - first).is_multiple_of(step)
            }
            Address::Last => self.input.is_at_end(self.editor.call)?,
            Address::Matching(ref regex) => self.editor.pattern(regex)?.is_match(&self.line.text)?,
            Address::Following(_) | Address::MultipleOf(_) => false,
        })
    }

    fn selects(&mut self, command: &'a Command, index: usize) -> Result<bool, Failure> {
        let Some(first) = &command.first else { return Ok(true) };
        let Some(last) = &command.last else { return self.matches(first) };
        let (number, state) = (self.number, self.ranges[index]);
        let start = match (state, first) {
            (Range::Open(start), _) => start,
            (Range::Waiting, &Address::Line(line)) if number >= line => number,
            (_, Address::Line(_)) => return Ok(false),
            _ if self.matches(first)? => number,
            _ => return Ok(false),
        };
        let is_starting = !matches!(state, Range::Open(_));
        let (is_selected, is_over) = match *last {
            Address::Line(end) => (number <= end || (is_starting && self.matches(first)?), number >= end),
            Address::Following(count) => (true, number - start >= count),
            Address::MultipleOf(step) => (true, number >= start.checked_next_multiple_of(step).unwrap_or(0)),
            Address::Matching(_) if is_starting => (true, false),
            _ => (true, self.matches(last)?),
        };
        self.ranges[index] = if is_over { Range::Closed } else { Range::Open(start) };
        Ok(is_selected)
    }

    fn cycle(&mut self) -> Result<Ending, Failure> {
        let Editor { call, settings, commands, .. } = *self.editor;
        let mut next = 0;
        while let Some(command) = commands.get(next) {
            call.shell.check_awaited()?;
            let is_selected = self.selects(command, next)? != command.is_negated;
            let is_inside_range = matches!(self.ranges[next], Range::Open(_));
            next += 1;
            match (command.letter, &command.operand) {
                (b'{', Operand::Target(end)) if !is_selected => next = *end,
                _ if !is_selected => {}
                (letter @ (b'b' | b't' | b'T'), Operand::Target(target)) => {
                    if letter == b'b' || std::mem::take(&mut self.has_replaced) == (letter == b't') {
                        next = *target;
                    }
                }
                (b'c', Operand::Text(text)) if !is_inside_range => {
                    return self.insert(text).map(|()| Ending::Delete);
                }
                (b'c' | b'd', _) => return Ok(Ending::Delete),
                (b'D', _) => {
                    let Some(end) = self.line.text.find_byte(settings.ending) else {
                        return Ok(Ending::Delete);
                    };
                    self.line.text.drain(..=end);
                    return Ok(Ending::Restart);
                }
                (b'n' | b'N', _) if self.input.is_at_end(call)? => break,
                (b'n', _) => _ = self.print_unless_quiet().and_then(|()| self.read(false))?,
                (b'N', _) => _ = self.read(true)?,
                (letter @ (b'q' | b'Q'), operand) => {
                    let code = if let Operand::Number(code) = operand { code % 256 } else { 0 };
                    self.editor.exit_code = Some(code.try_into()?);
                    if letter == b'Q' {
                        self.appended = None;
                    } else {
                        self.print_unless_quiet()?;
                        self.appended.get_or_insert_default();
                    }
                    return Ok(Ending::Delete);
                }
                _ => self.perform(command)?,
            }
        }
        Ok(Ending::Print)
    }

    /// The commands after which the next one runs.
    fn perform(&mut self, command: &'a Command) -> Result<(), Failure> {
        let Editor { call, settings, .. } = *self.editor;
        match (command.letter, &command.operand) {
            (b'a', Operand::Text(text)) => self.appended.get_or_insert_default().extend(text),
            (b'i', Operand::Text(text)) => self.insert(text)?,
            (b'r', Operand::File(name)) => {
                self.appended.get_or_insert_default().extend(call.read(name).unwrap_or_default());
            }
            (b'R', Operand::File(name)) => {
                if let Some(reader) = self.readers.entry(name).or_insert_with(|| call.open(name).ok())
                    && !reader.fill_buf()?.is_empty()
                {
                    reader.read_until(settings.ending, self.appended.get_or_insert_default())?;
                }
            }
            (b'w', Operand::File(name)) => self.editor.write(name, |file| file.line(&self.line))?,
            (b'W', Operand::File(name)) => self.editor.write(name, |file| file.first_line(&self.line))?,
            (b'p', _) => self.output.line(&self.line)?,
            (b'P', _) => self.output.first_line(&self.line)?,
            (b'=', _) => self.output.text(self.number.to_string().as_bytes())?,
            (b'F', _) => self.output.text(self.input.name.as_bytes())?,
            (b'l', Operand::Number(width)) => self.list(usize::try_from(*width)?)?,
            (b'l', _) => self.list(settings.width)?,
            (b'g', _) => self.line.clone_from(&self.hold),
            (b'h', _) => self.hold.clone_from(&self.line),
            (b'G', _) => self.line.join(settings.ending, &self.hold),
            (b'H', _) => self.hold.join(settings.ending, &self.line),
            (b'x', _) => std::mem::swap(&mut self.line, &mut self.hold),
            (b'z', _) => self.line.text.clear(),
            (_, Operand::Substitution(substitution)) => self.substitute(substitution)?,
            (_, Operand::Characters(table)) => {
                let old = characters(&self.line.text, settings.regex.is_utf8);
                self.line.text = bstr::concat(old.map(|old| table.get(old).map_or(old, |new| new)));
            }
            _ => {}
        }
        Ok(())
    }

    fn insert(&mut self, text: &[u8]) -> Result<(), Failure> {
        Ok(text.strip_suffix(b"\n").map_or(Ok(()), |text| self.output.text(text))?)
    }

    fn list(&mut self, width: usize) -> io::Result<()> {
        let (mut shown, mut column) = (Vec::new(), 0);
        for &byte in &self.line.text {
            let piece = match b"\\\x07\x08\x0c\n\r\t\x0b".find_byte(byte) {
                Some(at) => format!("\\{}", &"\\abfnrtv"[at..=at]),
                None if matches!(byte, b' '..=b'~') => char::from(byte).into(),
                None => format!("\\{byte:03o}"),
            };
            if width > 0 && column + piece.len() >= width {
                shown.extend(b"\\\n");
                column = 0;
            }
            column += piece.len();
            shown.write_all(piece.as_bytes())?;
        }
        shown.push(b'$');
        self.output.text(&shown)
    }

    fn substitute(&mut self, substitution: &'a Substitution) -> Result<(), Failure> {
        let (pattern, text) = (self.editor.pattern(&substitution.regex)?, &self.line.text);
        let (mut replaced, mut copied) = (Vec::new(), 0);
        let (mut from, mut count, mut last_end) = (0, 0, None);
        let find = |from| match substitution.replacement.highest_group {
            0 => pattern.find_at(text, from).map(|found| found.map(|found| vec![Some(found)])),
            _ => pattern.groups_at(text, from),
        };
        while (substitution.is_global || count < substitution.occurrence)
            && let Some(groups) = find(from)?
            && let Some(Some(found)) = groups.first()
        {
            from = found.end;
            if found.is_empty() {
                from += characters(&text[from..], self.editor.settings.regex.is_utf8)
                    .next()
                    .map_or(1, <[u8]>::len);
            }
            if last_end.replace(found.end) == Some(found.end) {
                continue;
            }
            count += 1;
            if count >= substitution.occurrence {
                replaced.extend_from_slice(&text[copied..found.start]);
                substitution.replacement.expand(text, &groups, &mut replaced);
                copied = found.end;
            }
        }
        if count < substitution.occurrence {
            return Ok(());
        }
        replaced.extend_from_slice(&text[copied..]);
        (self.line.text, self.has_replaced) = (replaced, true);
        if substitution.prints {
            self.output.line(&self.line)?;
        }
        let name = substitution.file.as_deref().unwrap_or_default();
        Ok(self.editor.write(name, |file| file.line(&self.line))?)
    }
}
