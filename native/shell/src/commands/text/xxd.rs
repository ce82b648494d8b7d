use std::io::{self, BufRead, Cursor, Read, Write};

use super::od::printable;
use super::streams::{Reader, about, copy, open};
use crate::call::{Call, Failure, Status};
use crate::commands::shared::options::{Options, c_number};
use crate::commands::shared::ordering::skip_while;
use crate::files;

const OPTIONS: &str = "b c= C d e g= i l= n= o= p r s= u";
/// Each is its first letter.
const WORDS: &str = "-bits -cols -groupsize -include -len -name -offset -ps -plain -postscript -revert -seek";
const MAX_COLUMNS: usize = 256;

pub fn run(call: &mut Call) -> Status {
    let short = |arg: &String| {
        if WORDS.split(' ').any(|word| word == arg) { arg[..2].to_owned() } else { arg.clone() }
    };
    let options = Options::parse(&call.args.iter().map(short).collect::<Vec<_>>(), OPTIONS)?;
    let [source, target] = options.at_most(0)?;
    let mut reader = open(call, source)?;
    let create = || {
        call.create(if target == "-" { "/dev/stdout" } else { target }, false)
            .map_err(|error| about(target, error))
    };
    if options.has("r") {
        if let Some((name, _)) = options.last_of(&["b", "d", "e", "i", "l", "o", "s"]) {
            return Err(format!("-{name} is not supported with -r").into());
        }
        // A file that exists is patched.
        let old =
            if target == "-" { Vec::new() } else { files::read(&call.path(target)).unwrap_or_default() };
        let columns = options.value("c").map_or(Ok(16), c_number)?;
        let bytes = revert(reader, old, (!options.has("p")).then_some(columns))?;
        let mut out = create()?;
        out.write_all(&bytes).and_then(|()| out.flush())?;
        return Ok(0);
    }
    let seek = options.value("s").unwrap_or("0");
    let mut start = c_number(seek.trim_start_matches(['-', '+']))?;
    if seek.starts_with('-') {
        let mut bytes = Vec::new();
        copy(&mut reader, &mut bytes)?;
        start = bytes.len().checked_sub(start).ok_or("sorry, cannot seek")?;
        reader = Box::new(Cursor::new(bytes));
    }
    io::copy(&mut (&mut reader).take(start as u64), &mut io::sink())?;
    let length = options.value("l").map_or(Ok(usize::MAX), c_number)?;
    let mut out = create()?;
    dump(&mut reader.take(length as u64), start, &options, &mut out)?;
    out.flush()?;
    Ok(0)
}

fn dump(reader: &mut dyn Read, start: usize, options: &Options, out: &mut dyn Write) -> Result<(), Failure> {
    let number = |name| options.value(name).map(c_number).transpose();
    let style = options.last_of(&["b", "e", "i", "p"]).map_or("", |(name, _)| name);
    let (usual_columns, usual_group) = match style {
        "b" => (6, 1),
        "e" => (16, 4),
        "i" => (12, 0),
        "p" => (30, 0),
        _ => (16, 2),
    };
    let columns = match number("c")? {
        Some(0) if style == "p" => usize::MAX,
        None | Some(0) => usual_columns,
        Some(columns) if columns <= MAX_COLUMNS || usual_group == 0 => columns,
        Some(_) => return Err(format!("invalid number of columns (max. {MAX_COLUMNS})").into()),
    };
    let group =
        Some(number("g")?.unwrap_or(usual_group)).filter(|&group| group > 0).unwrap_or(columns).min(columns);
    let is_upper = options.has("u");
    let show = |byte: &u8| match (style, is_upper) {
        ("b", _) => format!("{byte:08b}"),
        ("i", false) => format!("0x{byte:02x}"),
        ("i", true) => format!("0X{byte:02X}"),
        (_, false) => format!("{byte:02x}"),
        (_, true) => format!("{byte:02X}"),
    };
    let name = options.value("n").or(options.inputs().first().copied().filter(|&name| name != "-"));
    let name = name.filter(|_| style == "i").map(|name| identifier(name, options.has("C")));
    if let Some(name) = &name {
        writeln!(out, "unsigned char {name}[] = {{")?;
    }
    let (origin, mut count, mut row) = (start.wrapping_add(number("o")?.unwrap_or(0)), 0, Vec::new());
    while reader.take(columns as u64).read_to_end(&mut row)? > 0 {
        if style == "i" {
            write!(
                out,
                "{}  {}",
                if count > 0 { ",\n" } else { "" },
                row.iter().map(show).collect::<Vec<_>>().join(", ")
            )?;
        } else if style == "p" {
            writeln!(out, "{}", row.iter().map(show).collect::<String>())?;
        } else {
            let groups = row.chunks(group).map(|bytes| match style {
                "e" => format!("{:>1$}", bytes.iter().rev().map(show).collect::<String>(), 2 * group),
                _ => bytes.iter().map(show).collect(),
            });
            let (address, width) =
                (origin.wrapping_add(count), columns * show(&0).len() + (columns - 1) / group);
            let address = if options.has("d") { format!("{address:08}") } else { format!("{address:08x}") };
            writeln!(out, "{address}: {:width$}  {}", groups.collect::<Vec<_>>().join(" "), printable(&row))?;
        }
        count += row.len();
        row.clear();
    }
    if style == "i" && count > 0 {
        writeln!(out)?;
    }
    if let Some(name) = &name {
        writeln!(
            out,
            "}};\nunsigned int {name}_{} = {count};",
            if options.has("C") { "LEN" } else { "len" }
        )?;
    }
    Ok(())
}

fn identifier(name: &str, is_upper: bool) -> String {
    let prefix = if name.starts_with(|first: char| first.is_ascii_digit()) { "__" } else { "" };
    let letters = name.bytes().map(|byte| if byte.is_ascii_alphanumeric() { char::from(byte) } else { '_' });
    prefix
        .chars()
        .chain(letters.map(|letter| if is_upper { letter.to_ascii_uppercase() } else { letter }))
        .collect()
}

/// Writes a dump over `bytes`. A plain one has no `columns`, and no addresses.
fn revert(reader: Reader, mut bytes: Vec<u8>, columns: Option<usize>) -> Result<Vec<u8>, Failure> {
    let (mut position, mut high) = (0, None);
    for line in reader.split(b'\n') {
        let line = line?;
        let mut text = &line[..];
        if columns.is_some() {
            text = skip_while(text, |byte| !byte.is_ascii_hexdigit());
            let (address, rest) =
                text.split_at(text.len() - skip_while(text, |byte| byte.is_ascii_hexdigit()).len());
            if address.is_empty() {
                continue;
            }
            let address = u32::from_str_radix(str::from_utf8(address)?, 16)?;
            text = rest.get(1..).unwrap_or_default().trim_ascii_start();
            text = &text[..memchr::memmem::find(text, b"  ").unwrap_or(text.len())];
            (position, high) = (address as usize, None);
        }
        let digits =
            text.iter().filter(|byte| !byte.is_ascii_whitespace()).map(|&byte| char::from(byte).to_digit(16));
        let values = digits.filter_map(|digit| {
            let Some(first) = high.take() else {
                high = digit;
                return None;
            };
            u8::try_from(first * 16 + digit?).ok()
        });
        for value in values.take(columns.unwrap_or(usize::MAX)) {
            bytes.resize(bytes.len().max(position + 1), 0);
            bytes[position] = value;
            position += 1;
        }
    }
    Ok(bytes)
}
