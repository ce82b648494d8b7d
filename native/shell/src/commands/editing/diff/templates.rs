//! The formats that flags such as `--new-line-format` spell out.

use std::io::{self, Write};

use super::changes::{Change, Texts};

const OLD: usize = 0;
const NEW: usize = 1;
const UNCHANGED: usize = 2;
const CHANGED: usize = 3;

#[derive(Default)]
pub struct Templates {
    groups: [Option<String>; 4],
    lines: [Option<String>; 3],
}

/// Each letter, and whether a `%` led it.
fn pieces(template: &str) -> impl Iterator<Item = (u8, bool)> {
    let mut bytes = template.bytes();
    std::iter::from_fn(move || match bytes.next()? {
        b'%' => Some(bytes.next().map_or((b'%', false), |letter| (letter, letter != b'%'))),
        plain => Some((plain, false)),
    })
}

impl Templates {
    /// In the order of the fields.
    pub const FLAGS: [&str; 7] = [
        "old-group-format",
        "new-group-format",
        "unchanged-group-format",
        "changed-group-format",
        "old-line-format",
        "new-line-format",
        "unchanged-line-format",
    ];

    pub fn set(&mut self, flag: &str, template: String) -> Result<(), String> {
        // `%#` stands for `%dn`, the line's number.
        let (template, known) =
            if flag.contains("group") { (template, "<>=") } else { (template.replace("%dn", "%#"), "Ll#") };
        if let Some((letter, _)) =
            pieces(&template).find(|(letter, is_led)| *is_led && !known.as_bytes().contains(letter))
        {
            return Err(format!("--{flag}: %{} is not supported", letter.escape_ascii()));
        }
        let mut slots = self.groups.iter_mut().chain(&mut self.lines).zip(Self::FLAGS);
        if let Some((slot, _)) = slots.find(|(_, name)| *name == flag) {
            *slot = Some(template);
        }
        Ok(())
    }

    pub fn print(&self, output: &mut dyn Write, texts: &Texts, changes: &[Change]) -> io::Result<()> {
        let given = |kind: usize| self.groups[kind].as_deref();
        let [old, new] =
            [(OLD, "%<"), (NEW, "%>")].map(|(kind, plain)| given(kind).or(given(CHANGED)).unwrap_or(plain));
        let both = format!("{old}{new}");
        let groups = [old, new, given(UNCHANGED).unwrap_or("%="), given(CHANGED).unwrap_or(&both)];
        let mut group = |kind: usize, lines: &[std::ops::Range<usize>; 2]| {
            for (letter, is_led) in pieces(groups[kind]).filter(|_| lines.iter().any(|span| !span.is_empty()))
            {
                let Some(kind) = b"<>=".iter().position(|known| is_led && *known == letter) else {
                    output.write_all(&[letter])?;
                    continue;
                };
                let side = usize::from(kind == NEW);
                lines[side].clone().try_for_each(|at| self.line(output, kind, at + 1, texts[side][at]))?;
            }
            io::Result::Ok(())
        };
        let (mut x, mut y) = (0, 0);
        for Change { lines: lines @ [xs, ys], .. } in changes.iter().filter(|change| !change.is_ignorable) {
            group(UNCHANGED, &[x..xs.start, y..ys.start])?;
            group(
                if ys.is_empty() {
                    OLD
                } else if xs.is_empty() {
                    NEW
                } else {
                    CHANGED
                },
                lines,
            )?;
            (x, y) = (xs.end, ys.end);
        }
        group(UNCHANGED, &[x..texts[0].len(), y..texts[1].len()])
    }

    fn line(&self, output: &mut dyn Write, kind: usize, number: usize, line: &[u8]) -> io::Result<()> {
        pieces(self.lines[kind].as_deref().unwrap_or("%l\n")).try_for_each(|piece| match piece {
            (b'L', true) => output.write_all(line),
            (b'l', true) => output.write_all(line.strip_suffix(b"\n").unwrap_or(line)),
            (_, true) => write!(output, "{number}"),
            (plain, false) => output.write_all(&[plain]),
        })
    }
}
