//! The formats of `-printf`.

use jiff::tz::TimeZone;

use crate::call::Call;
use crate::commands::search::walk::Entry;
use crate::commands::shared::options::leading_number;
use crate::commands::shared::time;
use crate::commands::text::tr::unescape;
use crate::commands::tree::facts;
use crate::files::{self, Kind};

const LETTERS: &str = "pPfhHdsbkmMyYlinugUGtac";
const TIME_LETTERS: &str = "@+aAbBcdDeFgGhHIjklmMprRsSTuUVwWxXyYzZ";

enum Piece {
    Byte(u8),
    Field { letter: char, time: Option<char>, flags: String, width: usize, precision: Option<usize> },
}

pub struct Format {
    pieces: Vec<Piece>,
    zone: TimeZone,
    /// A link is followed by an arrow and its target.
    is_listing: bool,
}

impl Format {
    pub fn listing(call: &Call) -> Result<Self, String> {
        Ok(Self { is_listing: true, ..Self::parse(call, "%9i %6k %M %3n %-8u %-8g %8s %Tb %Te %TR %p\n")? })
    }

    pub fn parse(call: &Call, mut rest: &str) -> Result<Self, String> {
        let mut pieces = Vec::new();
        loop {
            let (bytes, length) = match rest.as_bytes() {
                [] | [b'\\', b'c', ..] => {
                    return Ok(Self { pieces, zone: time::zone(call), is_listing: false });
                }
                [b'%', b'%', ..] => (vec![b'%'], 2),
                [b'%', ..] => {
                    pieces.push(field(&mut rest)?);
                    continue;
                }
                [b'\\', tail @ ..] if matches!(tail, [b'0'..=b'7', ..]) => {
                    let digits = tail.iter().take(3).take_while(|digit| matches!(digit, b'0'..=b'7'));
                    let byte = digits.clone().fold(0_u8, |byte, digit| byte.wrapping_mul(8) + (digit - b'0'));
                    (vec![byte], 1 + digits.count())
                }
                [b'\\', letter, ..] if br"abfnrtv\".contains(letter) => (vec![unescape(*letter)], 2),
                all => {
                    let length = rest.chars().next().map_or(1, char::len_utf8);
                    (all[..length].to_vec(), length)
                }
            };
            pieces.extend(bytes.into_iter().map(Piece::Byte));
            rest = &rest[length..];
        }
    }

    pub fn render(&self, entry: &Entry, root: &str) -> Vec<u8> {
        let mut out = Vec::new();
        for piece in &self.pieces {
            match piece {
                Piece::Byte(byte) => out.push(*byte),
                Piece::Field { letter, time, flags, width, precision } => {
                    let text =
                        time.map_or_else(|| self.fact(*letter, entry, root), |part| self.time(part, entry));
                    let text = if *letter == 'm' && flags.contains('#') { format!("0{text}") } else { text };
                    let text = &text.as_bytes()[..precision.unwrap_or(usize::MAX).min(text.len())];
                    let filler = if flags.contains('0') && "md".contains(*letter) { b'0' } else { b' ' };
                    let padding = vec![filler; width.saturating_sub(text.len())];
                    out.extend(
                        if flags.contains('-') { [text, &padding] } else { [&*padding, text] }.concat(),
                    );
                }
            }
        }
        if self.is_listing && entry.stat.kind == Kind::Link {
            out.pop();
            out.extend(format!(" -> {}\n", self.fact('l', entry, root)).bytes());
        }
        out
    }

    fn fact(&self, letter: char, entry: &Entry, root: &str) -> String {
        let (path, stat) = (&entry.path, &entry.stat);
        let parent = || path.trim_end_matches('/').rsplit_once('/').map(|(parent, _)| parent);
        match letter {
            'p' => path.clone(),
            'P' => path[root.len()..].trim_start_matches('/').into(),
            'f' => path[parent().map_or(0, |parent| parent.len() + 1)..].into(),
            'h' => parent().unwrap_or(".").into(),
            'H' => root.into(),
            'd' => entry.depth.to_string(),
            's' => facts::size(stat).to_string(),
            'b' => (facts::allocated(stat) / 512).to_string(),
            'k' => (facts::allocated(stat) / 1024).to_string(),
            'm' => format!("{:o}", stat.mode),
            'M' => facts::kind_and_permissions(stat),
            'y' => super::letter(stat).into(),
            'Y' => super::followed(entry).as_ref().map_or('N', super::letter).into(),
            'l' => files::read_link(&entry.absolute).unwrap_or_default(),
            'i' => stat.inode.to_string(),
            'n' => facts::link_count(&entry.absolute, stat).to_string(),
            'u' | 'g' => facts::OWNER.into(),
            'U' | 'G' => facts::OWNER_ID.into(),
            _ => self.modified(entry, "%a %b %e %T.%N0 %Y"),
        }
    }

    fn time(&self, part: char, entry: &Entry) -> String {
        let format = match part {
            '@' => "%s.%N0",
            '+' => "%F+%T.%N0",
            'S' => "%S.%N0",
            'T' | 'X' => "%T.%N0",
            'c' => "%a %b %e %T %Y",
            'x' => "%D",
            _ => &format!("%{part}"),
        };
        self.modified(entry, format)
    }

    fn modified(&self, entry: &Entry, format: &str) -> String {
        let time = jiff::Timestamp::from_millisecond(entry.stat.mtime).unwrap_or_default();
        time.to_zoned_datetime(self.zone.clone()).strftime(format).to_string()
    }
}

/// Takes a directive, from its `%` on.
fn field(rest: &mut &str) -> Result<Piece, String> {
    let after_flags = rest[1..].trim_start_matches(['-', '0', '#']);
    let flags = rest[1..rest.len() - after_flags.len()].to_owned();
    let (width, tail) = leading_number(after_flags);
    let (precision, tail) = tail.strip_prefix('.').map_or((None, tail), leading_number);
    let mut letters = tail.chars();
    let letter = letters.next().unwrap_or('%');
    let time = if "TAC".contains(letter) { letters.next() } else { None };
    let is_known = time.map_or(LETTERS.contains(letter), |part| TIME_LETTERS.contains(part));
    let directive = &rest[..rest.len() - letters.as_str().len()];
    *rest = letters.as_str();
    match u16::try_from(width.unwrap_or(0)) {
        Ok(width) if is_known => Ok(Piece::Field { letter, time, flags, width: width.into(), precision }),
        _ => Err(format!("-printf does not support '{directive}'")),
    }
}
