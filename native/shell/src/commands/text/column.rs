use std::fmt::Write as _;
use std::io::{BufRead, Write};

use unicode_width::UnicodeWidthChar;

use super::streams::each_input;
use crate::call::{Call, Failure, Status};
use crate::commands::pattern::is_utf8;
use crate::commands::shared::options::Options;

const OPTIONS: &str = "t,table s,separator= o,output-separator= c,output-width= x,fillrows N,table-columns= \
    R,table-right= l,table-columns-limit= d,table-noheadings L,keep-empty-lines";
const TAB_STOP: usize = 8;

/// The escape sequences of colours take no room.
fn width(text: &str) -> usize {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next();
    let visible =
        first.into_iter().chain(pieces.map(|piece| piece.split_once('m').map_or(piece, |(_, rest)| rest)));
    visible.flat_map(str::chars).filter_map(UnicodeWidthChar::width).sum()
}

/// Bytes that are no characters of the locale are shown as escapes.
fn decode(line: &[u8], is_utf8: bool) -> String {
    let mut text = String::new();
    for piece in line.chunks(if is_utf8 { usize::MAX } else { 1 }).flat_map(<[u8]>::utf8_chunks) {
        text.push_str(piece.valid());
        piece.invalid().iter().for_each(|byte| _ = write!(text, "\\x{byte:02x}"));
    }
    text
}

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, OPTIONS)?;
    if !options.has("t")
        && let Some((name, _)) = options.last_of(&["N", "R"])
    {
        return Err(format!("option --table required for -{name}").into());
    }
    let mut lines = Vec::new();
    let status = each_input(call, &options.inputs(), |_, reader| {
        for line in reader.split(b'\n') {
            let line = decode(&line?, is_utf8(&call.env));
            if !line.trim_ascii().is_empty() {
                lines.push(line);
            } else if options.has("L") {
                lines.push(String::new());
            }
        }
        Ok(())
    })?;
    if options.has("t") {
        table(&lines, &options, &mut call.stdout)?;
    } else {
        let usual = call.env.get("COLUMNS").and_then(|text| text.parse().ok()).unwrap_or(80);
        fill(&lines, options.number("c")?.unwrap_or(usual), options.has("x"), &mut call.stdout)?;
    }
    Ok(status)
}

fn cells<'a>(mut line: &'a str, separators: Option<&str>, limit: usize) -> Vec<&'a str> {
    let is_separator = |character| separators.unwrap_or(" \t").contains(character);
    let mut cells = Vec::new();
    loop {
        let is_last = cells.len() + 1 >= limit;
        if separators.is_none() && !is_last {
            line = line.trim_start_matches(is_separator);
        }
        match line.split_once(is_separator).filter(|_| !is_last) {
            Some((cell, rest)) => {
                cells.push(cell);
                line = rest;
            }
            None if line.is_empty() && separators.is_none() => return cells,
            None => return [cells, vec![line]].concat(),
        }
    }
}

fn table(lines: &[String], options: &Options, out: &mut dyn Write) -> Result<(), Failure> {
    let list = |name| options.value(name).map(|text| text.split(',').collect::<Vec<_>>());
    let (names, limit) = (list("N"), options.number("l")?.unwrap_or(usize::MAX));
    let heading = names.clone().filter(|_| !options.has("d") && !lines.is_empty());
    let rows: Vec<_> =
        heading.into_iter().chain(lines.iter().map(|line| cells(line, options.value("s"), limit))).collect();
    let mut widths = Vec::new();
    for row in &rows {
        widths.resize(widths.len().max(row.len()), 0);
        row.iter().zip(&mut widths).for_each(|(cell, most)| *most = width(cell).max(*most));
    }
    let number = |name: &str| {
        let by_name = || Some(names.as_ref()?.iter().position(|known| *known == name)? + 1);
        name.parse::<usize>().ok().or_else(by_name).ok_or_else(|| format!("undefined column name '{name}'"))
    };
    let right = list("R").into_iter().flatten().map(number).collect::<Result<Vec<_>, _>>()?;
    for row in &rows {
        let padded = widths.iter().enumerate().map(|(at, most)| {
            let cell = row.get(at).copied().unwrap_or_default();
            let padding = " ".repeat(most - width(cell));
            match (right.contains(&(at + 1)) || right.contains(&0), at + 1 == widths.len()) {
                (true, is_last) if !(is_last && cell.is_empty()) => padding + cell,
                (_, true) => cell.to_owned(),
                _ => cell.to_owned() + &padding,
            }
        });
        writeln!(out, "{}", padded.collect::<Vec<_>>().join(options.value("o").unwrap_or("  ")))?;
    }
    Ok(())
}

fn fill(entries: &[String], page_width: usize, by_rows: bool, out: &mut dyn Write) -> std::io::Result<()> {
    let stops = entries.iter().map(|entry| width(entry)).max().unwrap_or(0) / TAB_STOP + 1;
    let columns = (page_width / (stops * TAB_STOP)).max(1);
    let rows = entries.len().div_ceil(columns);
    for row in 0..rows {
        let (first, step) = if by_rows { (row * columns, 1) } else { (row, rows) };
        let mut tabs = 0;
        for entry in entries[first..].iter().step_by(step).take(columns) {
            write!(out, "{}{entry}", "\t".repeat(tabs))?;
            tabs = stops - width(entry) / TAB_STOP;
        }
        writeln!(out)?;
    }
    Ok(())
}
