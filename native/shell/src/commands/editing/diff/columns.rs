//! The side-by-side format.

use std::io::{self, Write};

use bstr::ByteSlice;
use unicode_width::UnicodeWidthChar;

use super::changes::{Change, Texts};
use super::options::Options;

const TAB: usize = 8;
const GUTTER: usize = 3;

struct Columns {
    width: usize,
    /// Where the right one starts.
    offset: usize,
    is_utf8: bool,
}

pub fn print(
    output: &mut dyn Write,
    [old, new]: &Texts,
    changes: &[Change],
    options: &Options,
    is_utf8: bool,
) -> io::Result<()> {
    let offset = (options.width + TAB + GUTTER) / (2 * TAB) * TAB;
    let width = offset.saturating_sub(GUTTER).min(options.width.saturating_sub(offset));
    let columns = Columns { width, offset: if width == 0 { options.width } else { offset }, is_utf8 };
    let mut rows = |lefts: &[&[u8]], rights: &[&[u8]], [both, left_only, right_only]: [u8; 3]| {
        (0..lefts.len().max(rights.len())).try_for_each(|at| {
            output.write_all(&match (lefts.get(at), rights.get(at)) {
                (Some(left), Some(right)) => columns.row(left, both, right),
                (Some(left), None) => columns.row(left, left_only, b""),
                (None, right) => columns.row(b"", right_only, right.copied().unwrap_or_default()),
            })
        })
    };
    let end = Change { lines: [old.len()..old.len(), new.len()..new.len()], is_ignorable: false };
    let (mut x, mut y) = (0, 0);
    for Change { lines: [xs, ys], .. } in changes.iter().chain([&end]).filter(|change| !change.is_ignorable) {
        if !options.omits_common {
            rows(&old[x..xs.start], &new[y..ys.start], *b" ()")?;
        }
        rows(&old[xs.clone()], &new[ys.clone()], *b"|<>")?;
        (x, y) = (xs.end, ys.end);
    }
    Ok(())
}

fn pad(row: &mut Vec<u8>, from: usize, to: usize) {
    let tabs = (to / TAB).saturating_sub(from / TAB);
    row.extend(b"\t".repeat(tabs));
    row.extend(b" ".repeat(if tabs > 0 { to % TAB } else { to.saturating_sub(from) }));
}

impl Columns {
    fn row(&self, left: &[u8], mark: u8, right: &[u8]) -> Vec<u8> {
        let (mut row, ends) = (Vec::new(), [left, right].map(|line| line.ends_with(b"\n")));
        let mut column = self.cell(&mut row, left, 0);
        if mark != b' ' {
            let middle = (self.width + self.offset).saturating_sub(1) / 2;
            pad(&mut row, column, middle);
            row.push(match (mark, ends) {
                (b'|', [true, false]) => b'/',
                (b'|', [false, true]) => b'\\',
                _ => mark,
            });
            column = middle + 1;
        }
        if !matches!(right, b"" | b"\n") {
            pad(&mut row, column, self.offset);
            self.cell(&mut row, right, self.offset);
        }
        row.extend(ends.contains(&true).then_some(b'\n'));
        row
    }

    /// Adds what fits of a line, and gives the width of that.
    fn cell(&self, row: &mut Vec<u8>, line: &[u8], indent: usize) -> usize {
        let (mut wanted, mut used) = (0, 0);
        for (start, end, letter) in line.char_indices() {
            wanted += match letter {
                '\n' => break,
                '\r' => {
                    row.push(b'\r');
                    pad(row, 0, indent);
                    (wanted, used) = (0, 0);
                    continue;
                }
                '\t' => TAB - wanted % TAB,
                _ if letter.is_ascii() || self.is_utf8 => letter.width().unwrap_or(0),
                _ => 0,
            };
            if wanted + usize::from(letter == '\t') <= self.width {
                row.extend_from_slice(&line[start..end]);
                used = wanted;
            }
        }
        used
    }
}
