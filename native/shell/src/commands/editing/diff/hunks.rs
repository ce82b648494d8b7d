//! The normal, unified and context formats.

use std::io::{self, Write};
use std::ops::Range;

use super::changes::{Change, Texts};
use super::options::{Format, Options};

const HEADING_BYTES: usize = 40;

fn print_lines(output: &mut dyn Write, mark: &str, lines: &[&[u8]]) -> io::Result<()> {
    lines.iter().try_for_each(|line| {
        let end: &[u8] = if line.ends_with(b"\n") { b"" } else { b"\n\\ No newline at end of file\n" };
        [mark.as_bytes(), line, end].iter().try_for_each(|part| output.write_all(part))
    })
}

fn first_and_last(lines: &Range<usize>) -> String {
    if lines.len() > 1 { format!("{},{}", lines.start + 1, lines.end) } else { lines.end.to_string() }
}

pub fn first_and_count(lines: &Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

pub fn print(output: &mut dyn Write, texts: &Texts, changes: &[Change], options: &Options) -> io::Result<()> {
    let context = options.context;
    let is_near = |above: &Change, below: &Change| {
        below.lines[0].start - above.lines[0].end < if below.is_ignorable { context } else { 2 * context + 1 }
    };
    let (mut heading, mut searched) = (Vec::new(), 0);
    for hunk in changes.chunk_by(is_near).filter(|hunk| hunk.iter().any(|change| !change.is_ignorable)) {
        let spans = [0, 1].map(|side| {
            let (start, end) = (hunk[0].lines[side].start, hunk[hunk.len() - 1].lines[side].end);
            start.saturating_sub(context)..(end + context).min(texts[side].len())
        });
        if options.shows_functions {
            let is_heading = |line: &&&[u8]| line[0].is_ascii_alphabetic() || b"_$".contains(&line[0]);
            if let Some(line) = texts[0][searched..spans[0].start].iter().rfind(is_heading) {
                heading = [b" ", line[..line.len().min(HEADING_BYTES)].trim_ascii_end()].concat();
            }
            searched = spans[0].start;
        }
        match options.format {
            Format::Unified => unified(output, texts, hunk, &spans, &heading)?,
            Format::Context => in_context(output, texts, hunk, &spans, &heading)?,
            _ => normal(output, texts, &spans)?,
        }
    }
    Ok(())
}

fn normal(output: &mut dyn Write, [old, new]: &Texts, [xs, ys]: &[Range<usize>; 2]) -> io::Result<()> {
    let (letter, divider) = match (xs.is_empty(), ys.is_empty()) {
        (true, _) => ('a', ""),
        (_, true) => ('d', ""),
        _ => ('c', "---\n"),
    };
    writeln!(output, "{}{letter}{}", first_and_last(xs), first_and_last(ys))?;
    print_lines(output, "< ", &old[xs.clone()])?;
    output.write_all(divider.as_bytes())?;
    print_lines(output, "> ", &new[ys.clone()])
}

fn unified(
    output: &mut dyn Write,
    [old, new]: &Texts,
    hunk: &[Change],
    spans: &[Range<usize>; 2],
    heading: &[u8],
) -> io::Result<()> {
    write!(output, "@@ -{} +{} @@", first_and_count(&spans[0]), first_and_count(&spans[1]))?;
    output.write_all(&[heading, b"\n"].concat())?;
    let mut next = spans[0].start;
    for Change { lines: [xs, ys], .. } in hunk {
        print_lines(output, " ", &old[next..xs.start])?;
        print_lines(output, "-", &old[xs.clone()])?;
        print_lines(output, "+", &new[ys.clone()])?;
        next = xs.end;
    }
    print_lines(output, " ", &old[next..spans[0].end])
}

fn in_context(
    output: &mut dyn Write,
    texts: &Texts,
    hunk: &[Change],
    spans: &[Range<usize>; 2],
    heading: &[u8],
) -> io::Result<()> {
    output.write_all(&[b"***************", heading, b"\n"].concat())?;
    for (side, rule, alone) in [(0, "****", "- "), (1, "----", "+ ")] {
        writeln!(output, "{} {} {rule}", &rule[1..], first_and_last(&spans[side]))?;
        if hunk.iter().all(|change| change.lines[side].is_empty()) {
            continue;
        }
        let (text, mut next) = (&texts[side], spans[side].start);
        for Change { lines, .. } in hunk {
            print_lines(output, "  ", &text[next..lines[side].start])?;
            print_lines(
                output,
                if lines[1 - side].is_empty() { alone } else { "! " },
                &text[lines[side].clone()],
            )?;
            next = lines[side].end;
        }
        print_lines(output, "  ", &text[next..spans[side].end])?;
    }
    Ok(())
}
