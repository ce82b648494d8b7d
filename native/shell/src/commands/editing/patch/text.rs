//! A file's lines, as hunks are fitted to them from top to bottom.

use std::io::{self, Write};

use bstr::ByteSlice;

use super::parse::Hunk;
use crate::call::Shell;
use crate::commands::editing::diff::first_and_count;

pub struct Text<'a> {
    lines: Vec<&'a [u8]>,
    ignores_spacing: bool,
    /// How many lines have been dealt with.
    done: usize,
    output: Vec<u8>,
    /// How far the last hunk was from where it said.
    pub offset: isize,
    /// How many lines the hunks so far have added.
    pub growth: isize,
}

impl Hunk {
    /// The unchanged lines at its top and at its bottom.
    pub fn context(&self) -> [usize; 2] {
        let is_context = |line: &&(u8, Vec<u8>)| line.0 == b' ';
        [
            self.lines.iter().take_while(is_context).count(),
            self.lines.iter().rev().take_while(is_context).count(),
        ]
    }
}

fn spaced_evenly(line: &[u8]) -> impl Iterator<Item = u8> {
    let is_blank = |byte: &u8| b" \t".contains(byte);
    let runs = line
        .trim_end_with(|letter| " \t\n".contains(letter))
        .chunk_by(move |a, b| is_blank(a) && is_blank(b));
    runs.map(move |run| if is_blank(&run[0]) { b' ' } else { run[0] })
}

impl<'a> Text<'a> {
    pub fn new(bytes: &'a [u8], ignores_spacing: bool) -> Self {
        let lines = bytes.lines_with_terminator().collect();
        Self { lines, ignores_spacing, done: 0, output: Vec::new(), offset: 0, growth: 0 }
    }

    /// The nearest place where the hunk fits, if `fuzz` lines at each end of it need not.
    pub fn locate(&self, hunk: &Hunk, fuzz: usize, shell: &Shell) -> io::Result<Option<usize>> {
        let old: Vec<_> = hunk.side(0).collect();
        let guess = hunk.starts[0].saturating_add_signed(self.offset);
        if old.is_empty() {
            return Ok(Some(guess).filter(|at| *at >= self.done));
        }
        // Less context at one end than at the other means that the file ends there.
        let [above, below] = hunk.context();
        let [top, bottom] = [above, below].map(|context| (fuzz + context).checked_sub(above.max(below)));
        let compared = top.unwrap_or(0)..old.len() - bottom.unwrap_or(0);
        let Some(last) = self.lines.len().checked_sub(compared.end) else { return Ok(None) };
        let fits = |at: usize| {
            at <= last
                && at + above >= self.done
                && compared.clone().all(|index| {
                    let (ours, theirs) = (self.lines[at + index], old[index]);
                    ours == theirs || self.ignores_spacing && spaced_evenly(ours).eq(spaced_evenly(theirs))
                })
        };
        if top.is_none() && hunk.starts[0] == 0 {
            return Ok(fits(0).then_some(0));
        } else if bottom.is_none() {
            return Ok(fits(last).then_some(last));
        }
        let guess = guess.min(last);
        for distance in 0..=guess.max(last - guess) {
            shell.check_awaited()?;
            if let Some(at) = [Some(guess + distance), guess.checked_sub(distance)]
                .into_iter()
                .flatten()
                .find(|at| fits(*at))
            {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    fn push(&mut self, line: &[u8]) {
        if self.output.last().is_some_and(|byte| *byte != b'\n') {
            self.output.push(b'\n');
        }
        self.output.extend_from_slice(line);
    }

    fn keep_until(&mut self, end: usize) {
        while self.done < end.min(self.lines.len()) {
            self.push(self.lines[self.done]);
            self.done += 1;
        }
    }

    pub fn apply(&mut self, hunk: &Hunk, mut at: usize) {
        self.offset = at.cast_signed() - hunk.starts[0].cast_signed();
        for (mark, line) in &hunk.lines {
            if *mark != b' ' {
                self.keep_until(at);
            }
            match mark {
                b'+' => {
                    self.push(line);
                    self.growth += 1;
                    continue;
                }
                b'-' => (self.done, self.growth) = (at + 1, self.growth - 1),
                _ => {}
            }
            at += 1;
        }
    }

    pub fn differs_in_line_ends(&self, hunk: &Hunk) -> bool {
        let lines = self.lines.get(hunk.starts[0]).or(self.lines.last()).zip(hunk.side(0).next());
        lines.is_some_and(|(ours, theirs)| ours.ends_with(b"\r\n") != theirs.ends_with(b"\r\n"))
    }

    /// Writes the hunk as a file of rejects has it.
    pub fn reject(&self, hunk: &Hunk, rejects: &mut Vec<u8>) -> io::Result<()> {
        let [old, new] = [0, 1].map(|side| {
            let start = hunk.starts[side].saturating_add_signed(self.growth);
            first_and_count(&(start..start + hunk.side(side).count()))
        });
        write!(rejects, "@@ -{old} +{new} @@")?;
        rejects.extend([&*hunk.heading, b"\n"].concat());
        for run in hunk.lines.chunk_by(|a, b| a.0 != b' ' && b.0 != b' ') {
            for (mark, line) in
                run.iter().filter(|line| line.0 != b'+').chain(run.iter().filter(|line| line.0 == b'+'))
            {
                rejects.push(*mark);
                rejects.extend(line);
                if !line.ends_with(b"\n") {
                    rejects.extend(b"\n\\ No newline at end of file\n");
                }
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.keep_until(usize::MAX);
        self.output
    }
}
