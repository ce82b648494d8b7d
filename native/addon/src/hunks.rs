//! The lines that differ between two texts, found off the Node thread.

use std::fmt::Write;
use std::time::{Duration, Instant};

use napi_derive::napi;
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline, group_diff_ops};

use crate::failure::{Failure, Promise, off_thread};
use crate::workspace::copy_of;

const CONTEXT_LINES: usize = 3;

/// The search is quadratic at worst. After this long, what is left counts as replaced.
const SEARCH_TIME: Duration = Duration::from_secs(1);

/// The hunks of a unified diff, or `null` unless both are UTF-8 with no NUL.
#[napi(catch_unwind)]
pub fn unified_hunks(before: &[u8], after: &[u8]) -> napi::Result<Promise<Option<String>>> {
    let (before, after) = (copy_of(before)?, copy_of(after)?);
    Ok(off_thread(move || {
        Ok::<_, Failure>(lines(&before).zip(lines(&after)).map(|(old, new)| hunks(&old, &new)))
    }))
}

/// Only a line feed ends a line, as in git.
fn lines(bytes: &[u8]) -> Option<Vec<&str>> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))?;
    Some(text.split_inclusive('\n').collect())
}

fn hunks(old: &[&str], new: &[&str]) -> String {
    let deadline = Some(Instant::now() + SEARCH_TIME);
    let steps = renumbered(capture_diff_slices_deadline(Algorithm::Patience, old, new, deadline));
    let mut text = String::new();
    for group in group_diff_ops(steps, CONTEXT_LINES) {
        let (Some(first), Some(last)) = (group.first(), group.last()) else { continue };
        let removed = range(first.old_range().start, last.old_range().end);
        let added = range(first.new_range().start, last.new_range().end);
        _ = writeln!(text, "@@ -{removed} +{added} @@");
        for step in group {
            if step.tag() == DiffTag::Equal {
                push_lines(&mut text, ' ', &old[step.old_range()]);
            } else {
                push_lines(&mut text, '-', &old[step.old_range()]);
                push_lines(&mut text, '+', &new[step.new_range()]);
            }
        }
    }
    text
}

/// Gives each step its place on both sides, which for an insertion or a deletion is certain only on one.
fn renumbered(steps: Vec<DiffOp>) -> Vec<DiffOp> {
    let mut next = (0, 0);
    let place = |step: DiffOp| {
        let ((old_index, new_index), old_len, new_len) =
            (next, step.old_range().len(), step.new_range().len());
        next = (old_index + old_len, new_index + new_len);
        match step.tag() {
            DiffTag::Equal => DiffOp::Equal { old_index, new_index, len: old_len },
            _ => DiffOp::Replace { old_index, old_len, new_index, new_len },
        }
    };
    steps.into_iter().map(place).collect()
}

fn range(start: usize, end: usize) -> String {
    match end - start {
        0 => format!("{start},0"),
        1 => format!("{end}"),
        count => format!("{},{count}", start + 1),
    }
}

fn push_lines(text: &mut String, sign: char, lines: &[&str]) {
    for line in lines {
        text.push(sign);
        text.push_str(line);
        if !line.ends_with('\n') {
            text.push_str("\n\\ No newline at end of file\n");
        }
    }
}
