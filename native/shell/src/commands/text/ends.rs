//! `head` and `tail`.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::time::Duration;

use super::streams::{copy, copy_first, each_chunk, each_input, file_size};
use crate::call::{Call, Failure, Status};
use crate::commands::shared::options::{Options, leading_number, size};
use crate::files::{CHUNK_BYTES, File};

const HEAD_OPTIONS: &str = "c,bytes= n,lines= q,quiet,silent v,verbose z,zero-terminated";
const TAIL_OPTIONS: &str = "c,bytes= n,lines= q,quiet,silent v,verbose z,zero-terminated f F follow?";
const FOLLOW_INTERVAL: Duration = Duration::from_millis(50);

struct Extent {
    count: usize,
    /// Without one, it counts bytes.
    terminator: Option<u8>,
    sign: Option<char>,
}

impl Extent {
    fn of(options: &Options) -> Result<Self, Failure> {
        let (unit, text) = options.last_of(&["c", "n"]).unwrap_or(("n", "10"));
        Ok(Self {
            count: size(text.strip_prefix('-').unwrap_or(text))?,
            terminator: (unit == "n").then(|| options.terminator()),
            sign: text.chars().next(),
        })
    }

    /// Where the last `count` lines or bytes begin.
    fn start_of_last(&self, bytes: &[u8]) -> usize {
        match self.terminator {
            Some(terminator) if self.count > 0 => {
                let body = bytes.strip_suffix(&[terminator]).unwrap_or(bytes);
                memchr::memrchr_iter(terminator, body).nth(self.count - 1).map_or(0, |at| at + 1)
            }
            _ => bytes.len().saturating_sub(self.count),
        }
    }

    /// Returns the last lines or bytes, and passes what is before them to `earlier`.
    fn hold_last(&self, reader: &mut dyn BufRead, earlier: &mut dyn Write) -> io::Result<Vec<u8>> {
        let mut release =
            |held: &mut Vec<u8>| earlier.write_all(held.drain(..self.start_of_last(held)).as_slice());
        let (mut held, mut kept) = (Vec::new(), 0);
        each_chunk(reader, |chunk| {
            held.extend_from_slice(chunk);
            if held.len() > 2 * kept {
                release(&mut held)?;
                kept = held.len();
            }
            Ok(())
        })?;
        release(&mut held).map(|()| held)
    }

    /// The same for a file, of which it reads only the end.
    fn last_of_file(&self, path: &str, size: u64) -> io::Result<Vec<u8>> {
        let (mut file, mut window) = (File::open(path)?, CHUNK_BYTES as u64);
        loop {
            let (from, mut bytes) = (size.saturating_sub(window), Vec::new());
            file.seek(SeekFrom::Start(from))?;
            copy(&mut BufReader::with_capacity(CHUNK_BYTES, &mut file).take(size - from), &mut bytes)?;
            match self.start_of_last(&bytes) {
                0 if from > 0 => window *= 4,
                start => return Ok(bytes.split_off(start)),
            }
        }
    }
}

struct Headings {
    are_shown: bool,
    current: Option<String>,
}

impl Headings {
    fn of(options: &Options) -> Self {
        let chosen = options.last_of(&["q", "v"]);
        Self { are_shown: chosen.map_or(options.operands.len() > 1, |(name, _)| name == "v"), current: None }
    }

    fn begin(&mut self, name: &str, out: &mut dyn Write) -> io::Result<()> {
        let gap = if self.current.replace(name.to_owned()).is_some() { "\n" } else { "" };
        let name = if name == "-" { "standard input" } else { name };
        if self.are_shown { writeln!(out, "{gap}==> {name} <==") } else { Ok(()) }
    }
}

/// Reads a first argument such as `-5`, `-20f` or `+3` as the option that it stands for.
fn parse(args: &[String], signs: &[char], table: &'static str) -> Result<Options, Failure> {
    let mut args = args.to_vec();
    if let Some(first) = args.first()
        && let Some((Some(count), letters)) = first.strip_prefix(signs).map(leading_number)
    {
        let (unit, letters) = letters.strip_prefix('c').map_or(('n', letters), |rest| ('c', rest));
        let sign = if first.starts_with('+') { "+" } else { "" };
        let switches = letters.chars().filter(|&letter| letter != 'l').map(|letter| format!("-{letter}"));
        let modern: Vec<_> = switches.chain([format!("-{unit}{sign}{count}")]).collect();
        args.splice(..1, modern);
    }
    Options::parse(&args, table)
}

pub fn head(call: &mut Call) -> Status {
    let options = parse(&call.args, &['-'], HEAD_OPTIONS)?;
    let (extent, mut headings, mut out) =
        (Extent::of(&options)?, Headings::of(&options), call.stdout.clone());
    each_input(call, &options.inputs(), |name, mut reader| {
        headings.begin(name, &mut out)?;
        if extent.sign == Some('-') {
            extent.hold_last(&mut reader, &mut out).map(drop)
        } else {
            copy_first(&mut reader, extent.count, extent.terminator, &mut out)
        }
    })
}

pub fn tail(call: &mut Call) -> Status {
    let options = parse(&call.args, &['-', '+'], TAIL_OPTIONS)?;
    let (extent, mut headings, mut out) =
        (Extent::of(&options)?, Headings::of(&options), call.stdout.clone());
    let (mut inputs, mut positions) = (options.inputs(), HashMap::new());
    let status = each_input(call, &inputs, |name, reader| {
        headings.begin(name, &mut out)?;
        let size = file_size(call, name);
        positions.extend(size.map(|size| (name.to_owned(), size)));
        let mut reader = reader.take(size.unwrap_or(u64::MAX));
        match size {
            _ if extent.sign == Some('+') => {
                copy_first(&mut reader, extent.count.saturating_sub(1), extent.terminator, &mut io::sink())?;
                copy(&mut reader, &mut out)
            }
            Some(size) => out.write_all(&extent.last_of_file(&call.path(name), size)?),
            None => out.write_all(&extent.hold_last(&mut reader, &mut io::sink())?),
        }
    })?;
    // A pipe is not followed, but `tail -f /dev/null` is a way to wait for ever.
    inputs.retain(|&name| {
        positions.contains_key(name) || name == "/dev/null" || (options.has("F") && name != "-")
    });
    while options.last_of(&["f", "F", "follow"]).is_some() && !inputs.is_empty() {
        out.flush()?;
        std::thread::sleep(FOLLOW_INTERVAL);
        call.shell.check_awaited()?;
        for &name in &inputs {
            let Some(size) = file_size(call, name) else { continue };
            let mut from = positions.insert(name.to_owned(), size).unwrap_or(0);
            if size < from {
                call.complain(format!("{name}: file truncated"));
                from = 0;
            }
            if size > from {
                if headings.current.as_deref() != Some(name) {
                    headings.begin(name, &mut out)?;
                }
                let mut file = File::open(&call.path(name))?;
                file.seek(SeekFrom::Start(from))?;
                copy(&mut BufReader::with_capacity(CHUNK_BYTES, file).take(size - from), &mut out)?;
            }
        }
    }
    Ok(status)
}
