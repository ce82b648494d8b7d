//! Chooses which lines count as changed. Many choices are equally short, and scripts expect GNU's, so the
//! order of the search and the tidying after it both matter. Equal lines are equal numbers here.

use std::io;
use std::ops::Range;

use crate::call::Shell;

/// Past this many edits a search settles for its best guess, which bounds the time.
const PATIENCE: isize = 4096;

/// For each line of both sides, whether it changed.
pub fn align(sides: [&[usize]; 2], is_minimal: bool, shell: &Shell) -> io::Result<[Vec<bool>; 2]> {
    let mut changed = [0, 1].map(|side| {
        if is_minimal { vec![false; sides[side].len()] } else { hopeless(sides[side], sides[1 - side]) }
    });
    let kept = [0, 1].map(|side| (0..sides[side].len()).filter(|&at| !changed[side][at]).collect::<Vec<_>>());
    let [old, new] = [0, 1].map(|side| kept[side].iter().map(|&at| sides[side][at]).collect::<Vec<_>>());
    let mut pending = vec![(0..old.len(), 0..new.len(), is_minimal)];
    while let Some((mut xs, mut ys, is_minimal)) = pending.pop() {
        while !xs.is_empty() && !ys.is_empty() && old[xs.start] == new[ys.start] {
            (xs.start, ys.start) = (xs.start + 1, ys.start + 1);
        }
        while !xs.is_empty() && !ys.is_empty() && old[xs.end - 1] == new[ys.end - 1] {
            (xs.end, ys.end) = (xs.end - 1, ys.end - 1);
        }
        if xs.is_empty() || ys.is_empty() {
            xs.for_each(|x| changed[0][kept[0][x]] = true);
            ys.for_each(|y| changed[1][kept[1][y]] = true);
        } else {
            let (x, y, exact) = midpoint(&old[xs.clone()], &new[ys.clone()], is_minimal, shell)?;
            let (x, y) = (xs.start + x.cast_unsigned(), ys.start + y.cast_unsigned());
            pending.extend([(xs.start..x, ys.start..y, exact[0]), (x..xs.end, y..ys.end, exact[1])]);
        }
    }
    let [old_changed, new_changed] = &mut changed;
    slide_runs(sides[0], old_changed, new_changed);
    slide_runs(sides[1], new_changed, old_changed);
    Ok(changed)
}

/// The lines not worth searching for: those the other side lacks, and very common ones deep among those.
fn hopeless(lines: &[usize], others: &[usize]) -> Vec<bool> {
    let rough_root = |number: usize| 1 << (number.max(1).ilog2() / 2);
    let mut counts = vec![0_usize; lines.iter().chain(others).max().map_or(0, |last| last + 1)];
    for &line in others {
        counts[line] += 1;
    }
    let is_absent = |line: &usize| counts[*line] == 0;
    let many = 5 * rough_root(lines.len() / 64);
    let is_doubtful = |line: &usize| is_absent(line) || counts[*line] > many;
    let mut marks = Vec::with_capacity(lines.len());
    for stretch in lines.chunk_by(|a, b| is_doubtful(a) == is_doubtful(b)) {
        let offset = marks.len();
        marks.extend(stretch.iter().map(is_absent));
        let (Some(first), Some(last)) =
            (stretch.iter().position(is_absent), stretch.iter().rposition(is_absent))
        else {
            continue;
        };
        let run = &stretch[first..=last];
        if run.iter().filter(|line| !is_absent(line)).count() * 4 > run.len() {
            continue;
        }
        let margin = |absences: Vec<bool>| {
            let is_deep =
                |&at: &usize| absences[at] && (at >= 8 || at >= 2 && absences[at - 1] && absences[at - 2]);
            (0..absences.len()).find(is_deep).unwrap_or(absences.len())
        };
        let inner = margin(run.iter().map(is_absent).collect())
            ..run.len() - margin(run.iter().rev().map(is_absent).collect());
        let mut at = 0;
        for group in run.chunk_by(|a, b| is_absent(a) == is_absent(b)) {
            if group.len() <= rough_root(run.len() / 4) && inner.contains(&at) {
                marks[offset + first + at..][..group.len()].fill(true);
            }
            at += group.len();
        }
    }
    marks
}

/// How far one end of Myers's search has come on each diagonal `x - y`.
struct Frontier {
    low: isize,
    high: isize,
    /// For every second diagonal, from `high` down to `low`.
    reach: Vec<isize>,
}

impl Frontier {
    fn at(&self, diagonal: isize) -> Option<isize> {
        self.reach.get(usize::try_from(self.high - diagonal).ok()? / 2).copied()
    }

    fn points(&self) -> impl Iterator<Item = (isize, isize)> {
        self.reach.iter().zip(0..).map(|(&x, step)| (x, x - (self.high - 2 * step)))
    }

    /// Allows one more edit. `step` gets a diagonal and the reach of its two neighbours.
    fn advance(
        &mut self,
        (width, height): (isize, isize),
        step: impl Fn(isize, Option<isize>, Option<isize>) -> isize,
    ) {
        let low = if self.low > -height { self.low - 1 } else { self.low + 1 };
        let high = if self.high < width { self.high + 1 } else { self.high - 1 };
        let diagonals = (0..=(high - low) / 2).map(|index| high - 2 * index);
        let reach =
            diagonals.map(|diagonal| step(diagonal, self.at(diagonal - 1), self.at(diagonal + 1))).collect();
        *self = Self { low, high, reach };
    }

    fn meeting(&self, other: &Self, has_met: fn(isize, isize) -> bool) -> Option<(isize, isize)> {
        let is_in_step = (self.high - other.high) % 2 == 0;
        is_in_step
            .then(|| self.points().find(|(x, y)| other.at(x - y).is_some_and(|theirs| has_met(*x, theirs))))?
    }
}

/// A point halfway along a shortest path, and whether each half is known to be cheap to solve exactly.
fn midpoint(
    old: &[usize],
    new: &[usize],
    is_minimal: bool,
    shell: &Shell,
) -> io::Result<(isize, isize, [bool; 2])> {
    let size @ (width, height) = (old.len().cast_signed(), new.len().cast_signed());
    let agree = |x: isize, y: isize| {
        old.get(x.cast_unsigned()).is_some_and(|line| new.get(y.cast_unsigned()) == Some(line))
    };
    let mut forward = Frontier { low: 0, high: 0, reach: vec![0] };
    let mut backward = Frontier { low: width - height, high: width - height, reach: vec![width] };
    let mut edits = 0;
    while is_minimal || edits < PATIENCE {
        edits += 1;
        shell.check_awaited()?;
        forward.advance(size, |diagonal, below, above| {
            let mut x = below.map_or(0, |x| x + 1).max(above.unwrap_or(0));
            while agree(x, x - diagonal) {
                x += 1;
            }
            x
        });
        if let Some((x, y)) = forward.meeting(&backward, |ours, theirs| ours >= theirs) {
            return Ok((x, y, [true; 2]));
        }
        backward.advance(size, |diagonal, below, above| {
            let mut x = below.unwrap_or(width).min(above.map_or(width, |x| x - 1));
            while agree(x - 1, x - 1 - diagonal) {
                x -= 1;
            }
            x
        });
        if let Some((x, y)) = backward.meeting(&forward, |ours, theirs| ours <= theirs) {
            return Ok((x, y, [true; 2]));
        }
    }
    let inside = |(x, y): (isize, isize)| {
        let excess = (x - width).max(y - height).max(0) + x.min(y).min(0);
        (x - excess, y - excess)
    };
    let ahead = forward.points().map(inside).min_by_key(|(x, y)| -x - y).unwrap_or_default();
    let behind = backward.points().map(inside).min_by_key(|(x, y)| x + y).unwrap_or(size);
    let prefers_ahead = width + height - behind.0 - behind.1 < ahead.0 + ahead.1;
    let (x, y) = if prefers_ahead { ahead } else { behind };
    Ok((x, y, [prefers_ahead, !prefers_ahead]))
}

/// Moves each run of changes over equal lines: to join its neighbours, then as far down as it still faces a
/// change on the other side, or else to the bottom.
fn slide_runs(lines: &[usize], changed: &mut [bool], others: &[bool]) {
    // By the number of unchanged lines above.
    let faces_change: Vec<_> = others.split(|is_changed| !is_changed).map(|run| !run.is_empty()).collect();
    let (mut run, mut unchanged): (Range<usize>, usize) = (0..0, 0);
    while let Some(gap) = changed[run.end..].iter().position(|is_changed| *is_changed) {
        let end_from = |changed: &[bool], at: usize| at + changed[at..].iter().take_while(|it| **it).count();
        (run, unchanged) = (run.end + gap..end_from(changed, run.end + gap), unchanged + gap);
        let resting_end = loop {
            let length = run.len();
            while run.start > 0 && lines[run.start - 1] == lines[run.end - 1] {
                changed.swap(run.start - 1, run.end - 1);
                let joined = changed[..run.start - 1].iter().rev().take_while(|it| **it).count();
                (run, unchanged) = (run.start - 1 - joined..run.end - 1, unchanged - 1);
            }
            let mut facing_end = faces_change[unchanged].then_some(run.end);
            while lines.get(run.end) == Some(&lines[run.start]) {
                changed.swap(run.start, run.end);
                (run, unchanged) = (run.start + 1..end_from(changed, run.end), unchanged + 1);
                facing_end = faces_change[unchanged].then_some(run.end).or(facing_end);
            }
            if run.len() == length {
                break facing_end.unwrap_or(run.end);
            }
        };
        while run.end > resting_end {
            changed.swap(run.start - 1, run.end - 1);
            (run, unchanged) = (run.start - 1..run.end - 1, unchanged - 1);
        }
    }
}
