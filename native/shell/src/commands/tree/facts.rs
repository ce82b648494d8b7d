//! What listings say of a file. The store has no owners or blocks, so all is the shell's `$USER`'s, in
//! blocks of a usual size.

use std::io;

use super::Step;
use super::options::unsupported;
use crate::files::{self, Kind, Stat};
use crate::system_files;

pub const OWNER: &str = system_files::USER;
pub const OWNER_ID: &str = "1000";
pub const BLOCK_BYTES: u64 = 4096;
pub const FULL_TIME: &str = "%Y-%m-%d %H:%M:%S.%N %z";

pub fn look(path: &str, follows_link: bool) -> io::Result<Stat> {
    let own = if follows_link { files::stat(path) } else { files::lstat(path) };
    own.or_else(|error| system_files::stat(path).filter(|stat| stat.kind == Kind::File).ok_or(error))
}

pub fn is_directory(path: &str) -> bool {
    files::stat(path).is_ok_and(|stat| stat.kind == Kind::Directory)
}

pub fn size(stat: &Stat) -> u64 {
    if stat.kind == Kind::Directory { BLOCK_BYTES } else { stat.size }
}

pub fn allocated(stat: &Stat) -> u64 {
    if stat.kind == Kind::Link { 0 } else { size(stat).next_multiple_of(BLOCK_BYTES) }
}

pub fn link_count(path: &str, stat: &Stat) -> usize {
    if stat.kind != Kind::Directory {
        return 1;
    }
    2 + files::list(path).unwrap_or_default().iter().filter(|entry| entry.kind == Kind::Directory).count()
}

/// Such as `rwxr-xr-x`.
pub fn permissions(mode: u32) -> String {
    let triple = |(shift, special, letters): (u32, u32, [char; 2])| {
        let letter = |bit: u32, letter| if (mode >> shift) & bit == 0 { '-' } else { letter };
        let last =
            if mode & special == 0 { letter(1, 'x') } else { letters[usize::from((mode >> shift) & 1 == 1)] };
        [letter(4, 'r'), letter(2, 'w'), last]
    };
    [(6, 0o4000, ['S', 's']), (3, 0o2000, ['S', 's']), (0, 0o1000, ['T', 't'])]
        .into_iter()
        .flat_map(triple)
        .collect()
}

pub fn kind_and_permissions(stat: &Stat) -> String {
    let kind = match stat.kind {
        Kind::File => '-',
        Kind::Directory => 'd',
        Kind::Link => 'l',
    };
    format!("{kind}{}", permissions(stat.mode))
}

/// What `-F` puts after a name.
pub fn indicator(stat: &Stat) -> &'static str {
    match stat.kind {
        Kind::Directory => "/",
        Kind::Link => "@",
        Kind::File if stat.mode & 0o111 != 0 => "*",
        Kind::File => "",
    }
}

/// How a number of bytes is shown. It is always rounded up.
#[derive(Clone, Copy)]
pub enum Scale {
    /// In the power of this that suits it.
    Human(u64),
    Units(u64, &'static str),
}

impl Scale {
    pub fn of_block_size(text: &str) -> Step<Self> {
        Self::parse(text).map_or_else(|| unsupported("--block-size", text), Ok)
    }

    fn parse(text: &str) -> Option<Self> {
        let (count, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let units =
            [("", 1), ("K", 1 << 10), ("M", 1 << 20), ("G", 1 << 30), ("kB", 1000), ("MB", 1_000_000)];
        let (name, unit) = units.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(suffix))?;
        if count.is_empty() {
            return Some(Self::Units(unit, name));
        }
        count
            .parse::<u64>()
            .ok()?
            .checked_mul(unit)
            .filter(|unit| *unit > 0)
            .map(|unit| Self::Units(unit, ""))
    }

    pub fn show(self, bytes: u64) -> String {
        let base = match self {
            Self::Units(unit, suffix) => return format!("{}{suffix}", bytes.div_ceil(unit)),
            Self::Human(base) if bytes < base => return bytes.to_string(),
            Self::Human(base) => base,
        };
        let power = (1..5).find(|power| bytes.div_ceil(base.pow(*power)) < base).unwrap_or(5);
        let suffix = [if base == 1000 { 'k' } else { 'K' }, 'M', 'G', 'T', 'P'][power as usize - 1];
        match bytes.saturating_mul(10).div_ceil(base.pow(power)) {
            tenths @ ..100 => format!("{}.{}{suffix}", tenths / 10, tenths % 10),
            tenths => format!("{}{suffix}", tenths.div_ceil(10)),
        }
    }
}
