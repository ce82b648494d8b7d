use std::io::{self, Read, Write};

use super::streams::{copy_first, each_input};
use crate::call::{Call, Failure, Status};
use crate::commands::shared::options::{Options, c_number, leading_number};

const OPTIONS: &str = "A,address-radix= j,skip-bytes= N,read-bytes= t,format= v,output-duplicates w,width? endian= \
    a b c d i l o s x";
const CONTROL_NAMES: &str = "nul soh stx etx eot enq ack bel bs ht nl vt ff cr so si dle dc1 dc2 dc3 dc4 nak syn etb can em sub esc fs gs rs us sp";

struct Format {
    kind: char,
    size: usize,
    shows_text: bool,
}

impl Format {
    fn parse(mut text: &str, formats: &mut Vec<Self>) -> Result<(), Failure> {
        let unsupported = format!("unsupported type string '{text}'");
        while let Some(kind) = text.chars().next() {
            let rest = &text[kind.len_utf8()..];
            let (size, rest) = match (kind, rest.get(..1).and_then(|letter| "CSIL".find(letter))) {
                ('a' | 'c', _) => (Some(1), rest),
                ('d' | 'o' | 'u' | 'x', Some(power)) => (Some(1 << power), &rest[1..]),
                ('d' | 'o' | 'u' | 'x', None) => leading_number(rest),
                _ => (Some(0), rest),
            };
            let size @ (1 | 2 | 4 | 8) = size.unwrap_or(4) else { return Err(unsupported.into()) };
            formats.push(Self { kind, size, shows_text: rest.starts_with('z') });
            text = rest.strip_prefix('z').unwrap_or(rest);
        }
        Ok(())
    }

    /// With the space before it.
    fn width(&self) -> usize {
        let widest =
            if self.kind == 'd' { 1 << (8 * self.size - 1) } else { u64::MAX >> (64 - 8 * self.size) };
        1 + if matches!(self.kind, 'a' | 'c') { 3 } else { self.show(widest).len() }
    }

    fn show(&self, value: u64) -> String {
        let (bits, [byte, ..]) = (8 * self.size, value.to_le_bytes());
        match (self.kind, byte) {
            ('x', _) => format!("{value:00$x}", bits / 4),
            ('u', _) => value.to_string(),
            ('d', _) => ((value << (64 - bits)).cast_signed() >> (64 - bits)).to_string(),
            ('a', 0x7f | 0xff) => "del".to_owned(),
            ('a', _) => CONTROL_NAMES
                .split(' ')
                .nth((byte & 0x7f).into())
                .map_or_else(|| char::from(byte & 0x7f).into(), str::to_owned),
            ('c', 0) => "\\0".to_owned(),
            ('c', 7..=13) => format!("\\{}", char::from(b"abtnvfr"[usize::from(byte - 7)])),
            ('c', b' '..=b'~') => char::from(byte).into(),
            _ => format!("{value:00$o}", bits.div_ceil(3)),
        }
    }
}

pub fn printable(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| if (b' '..=b'~').contains(&byte) { byte.into() } else { '.' }).collect()
}

struct Dump {
    formats: Vec<Format>,
    radix: char,
    row_bytes: usize,
    is_big_endian: bool,
    shows_repeats: bool,
    address: usize,
    row: Vec<u8>,
    previous: Vec<u8>,
    is_repeating: bool,
    out: crate::call::Output,
}

impl Dump {
    fn address(&self) -> String {
        match self.radix {
            'd' => format!("{:07}", self.address),
            'o' => format!("{:07o}", self.address),
            'x' => format!("{:06x}", self.address),
            _ => String::new(),
        }
    }

    fn end_row(&mut self) -> io::Result<()> {
        let repeats = !self.shows_repeats && self.row == self.previous;
        if !repeats {
            self.print_row()?;
        } else if !self.is_repeating {
            self.out.write_all(b"*\n")?;
        }
        self.is_repeating = repeats;
        self.address += self.row.len();
        self.previous = std::mem::take(&mut self.row);
        Ok(())
    }

    fn print_row(&mut self) -> io::Result<()> {
        let natural_width = |format: &Format| format.width() * (self.row_bytes / format.size);
        let (mut margin, row_width) =
            (self.address(), self.formats.iter().map(natural_width).max().unwrap_or(0));
        for format in &self.formats {
            // A narrower format is spread out, to line up with the widest.
            let (count, spare) = (self.row_bytes / format.size, row_width - natural_width(format));
            let (mut text, width) = (Vec::new(), format.width());
            for (at, bytes) in self.row.chunks(format.size).enumerate() {
                let mut word = [0; 8];
                word[..bytes.len()].copy_from_slice(bytes);
                if self.is_big_endian {
                    word[..format.size].reverse();
                }
                let width = width + spare * (count - at) / count - spare * (count - at - 1) / count;
                write!(text, "{:>width$}", format.show(u64::from_le_bytes(word)))?;
            }
            if format.shows_text {
                text.resize(row_width, b' ');
                write!(text, "  >{}<", printable(&self.row))?;
            }
            self.out.write_all(&[margin.as_bytes(), &text, b"\n"].concat())?;
            margin = " ".repeat(margin.len());
        }
        Ok(())
    }
}

impl Write for Dump {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = bytes.len().min(self.row_bytes - self.row.len());
        self.row.extend_from_slice(&bytes[..count]);
        if self.row.len() == self.row_bytes {
            self.end_row()?;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.row.is_empty() { Ok(()) } else { self.end_row() }
    }
}

fn formats(options: &Options) -> Result<Vec<Format>, Failure> {
    let mut formats = Vec::new();
    for (name, value) in &options.given {
        let text = match *name {
            "t" => value,
            "a" | "c" => *name,
            "b" => "o1",
            "d" => "u2",
            "i" => "d4",
            "l" => "d8",
            "o" => "o2",
            "s" => "d2",
            "x" => "x2",
            _ => "",
        };
        Format::parse(text, &mut formats)?;
    }
    if formats.is_empty() {
        Format::parse("o2", &mut formats)?;
    }
    Ok(formats)
}

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, OPTIONS)?;
    let number = |name| options.value(name).map(c_number).transpose();
    let (mut skip, start) = (number("j")?.unwrap_or(0) as u64, number("j")?.unwrap_or(0));
    let end = start.saturating_add(number("N")?.unwrap_or(usize::MAX));
    let row_bytes =
        if options.value("w") == Some("") { 32 } else { options.number::<u16>("w")?.unwrap_or(16).into() };
    let formats = formats(&options)?;
    if row_bytes == 0 || formats.iter().any(|format| row_bytes % format.size > 0) {
        return Err(format!("invalid width {row_bytes}").into());
    }
    let radix = options.value("A").unwrap_or("o");
    let mut dump = Dump {
        formats,
        radix: radix
            .chars()
            .next()
            .filter(|&letter| "doxn".contains(letter))
            .ok_or_else(|| format!("invalid output address radix '{radix}'"))?,
        row_bytes,
        is_big_endian: match options.value("endian").unwrap_or("little") {
            order @ ("big" | "little") => order == "big",
            other => return Err(format!("invalid argument '{other}' for '--endian'").into()),
        },
        shows_repeats: options.has("v"),
        address: start,
        row: Vec::new(),
        previous: Vec::new(),
        is_repeating: false,
        out: call.stdout.clone(),
    };
    let mut has_input = false;
    let status = each_input(call, &options.inputs(), |_, mut reader| {
        has_input = true;
        skip -= io::copy(&mut (&mut reader).take(skip), &mut io::sink())?;
        copy_first(&mut reader, end - dump.address - dump.row.len(), None, &mut dump)
    })?;
    if skip > 0 {
        return Err("cannot skip past end of combined input".into());
    }
    dump.flush()?;
    if has_input && dump.radix != 'n' {
        writeln!(call.stdout, "{}", dump.address())?;
    }
    Ok(status)
}
