//! Lines and columns as V8 counts them, and the code frame that shows one.

use std::fmt;

/// Characters of a long line that a frame shows on each side of the caret.
const FRAME_REACH: usize = 60;
const LINES_BEFORE: usize = 2;
pub const LINE_ENDS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];

/// Both count from 1, the column in UTF-16 units.
#[derive(Clone, Copy)]
pub struct Place {
    pub line: usize,
    pub column: usize,
}

impl Place {
    pub fn of(text: &str, offset: usize) -> Self {
        let before = lines(&text[..text.floor_char_boundary(offset)]);
        let (index, (_, last)) = before.enumerate().last().unwrap_or_default();
        Self { line: index + 1, column: last.encode_utf16().count() + 1 }
    }

    pub fn offset_in(self, text: &str) -> usize {
        let Some((start, line)) = lines(text).nth(self.line.saturating_sub(1)) else { return text.len() };
        let mut column = 1;
        let found = line.find(|character: char| {
            column += character.len_utf16();
            column > self.column
        });
        start + found.unwrap_or(line.len())
    }
}

impl From<(u32, u32)> for Place {
    fn from((line, column): (u32, u32)) -> Self {
        Self { line: line as usize, column: column as usize }
    }
}

impl From<Place> for (u32, u32) {
    fn from(place: Place) -> Self {
        let narrow = |number| u32::try_from(number).unwrap_or(u32::MAX);
        (narrow(place.line), narrow(place.column))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.line, self.column)
    }
}

/// Each line without its ending, after the offset at which it starts.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let start = next?;
        let rest = &text[start..];
        let (line, tail) = rest.split_at(rest.find(LINE_ENDS).unwrap_or(rest.len()));
        let ending = if tail.starts_with("\r\n") { Some(2) } else { tail.chars().next().map(char::len_utf8) };
        next = ending.map(|length| start + line.len() + length);
        Some((start, line))
    })
}

/// The lines around `offset`, numbered, with a caret under it.
pub fn frame(text: &str, offset: usize) -> String {
    let offset = text.floor_char_boundary(offset);
    let marked = Place::of(text, offset).line;
    let width = (marked + 1).to_string().len();
    let mut rows = Vec::new();
    for (number, (start, line)) in
        (1..=marked + 1).zip(lines(text)).skip(marked.saturating_sub(LINES_BEFORE + 1))
    {
        if number == marked {
            let (before, after) = line.split_at(offset.saturating_sub(start).min(line.len()));
            let before = printable(&clip_start(before, FRAME_REACH));
            rows.push(format!("> {number:>width$} | {before}{}", printable(&clip(after, FRAME_REACH))));
            rows.push(format!("  {:width$} | {}^", "", " ".repeat(before.chars().count())));
        } else if !line.is_empty() {
            rows.push(format!("  {number:>width$} | {}", printable(&clip(line, 2 * FRAME_REACH))));
        }
    }
    rows.join("\n")
}

/// At most the first `length` characters, with an ellipsis if there were more.
pub fn clip(text: &str, length: usize) -> String {
    text.char_indices().nth(length).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

fn clip_start(text: &str, length: usize) -> String {
    match text.char_indices().nth_back(length) {
        Some((last_cut, character)) => format!("…{}", &text[last_cut + character.len_utf8()..]),
        None => text.to_owned(),
    }
}

/// Tabs and other control characters would push the caret out of line.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
