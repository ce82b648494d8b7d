//! What find can ask of an entry.

use std::cmp::Ordering;

use jiff::Timestamp;

use crate::call::{Call, Failure};
use crate::commands::pattern::{Pattern, Syntax};
use crate::commands::search::walk::{self, Entry};
use crate::commands::shared::time;
use crate::commands::tree::{chmod, facts};
use crate::files::{self, Kind};

const MINUTE_MS: f64 = 60_000.0;
const DAY_MS: f64 = 24.0 * 60.0 * MINUTE_MS;

pub type Test = Box<dyn Fn(&Entry) -> bool>;

pub struct Tests<'a> {
    call: &'a Call,
    /// With none, it is that of Emacs.
    dialect: Option<Syntax>,
    now: Timestamp,
}

impl<'a> Tests<'a> {
    pub fn new(call: &'a Call) -> Self {
        Self { call, dialect: None, now: Timestamp::now() }
    }

    pub fn use_dialect(&mut self, name: &str) -> Result<(), String> {
        self.dialect = match name {
            "emacs" | "findutils-default" => None,
            "posix-basic" | "grep" | "sed" | "ed" => Some(Syntax::Basic),
            "posix-extended" | "posix-egrep" | "egrep" | "awk" | "posix-awk" | "gnu-awk" => {
                Some(Syntax::Extended)
            }
            _ => return Err(format!("unknown regular expression type '{name}'")),
        };
        Ok(())
    }

    pub fn count_from_midnight(&mut self) -> Result<(), Failure> {
        self.now = Timestamp::now().to_zoned_datetime(time::zone(self.call)).end_of_day()?.timestamp();
        Ok(())
    }

    /// It takes the test's value, if it has one, from `rest`.
    pub fn parse(&self, name: &str, rest: &mut &[String]) -> Result<Test, Failure> {
        let mut value = || {
            rest.split_off_first().map(String::as_str).ok_or_else(|| format!("missing argument to '{name}'"))
        };
        let (call, ignores_case) = (self.call, name.starts_with("-i"));
        Ok(match name {
            "-true" => Box::new(|_| true),
            "-false" | "-nouser" | "-nogroup" => Box::new(|_| false),
            "-name" | "-iname" => matching(walk::glob(call, value()?, ignores_case)?, Entry::name),
            "-path" | "-ipath" | "-wholename" | "-iwholename" => {
                matching(walk::glob(call, value()?, ignores_case)?, |entry| &entry.path)
            }
            "-regex" | "-iregex" => {
                let source = if self.dialect.is_some() { value()?.into() } else { from_emacs(value()?) };
                let syntax = self.dialect.unwrap_or(Syntax::Basic);
                matching(walk::whole(call, &source, syntax, ignores_case)?, |entry| &entry.path)
            }
            "-lname" | "-ilname" => {
                let glob = walk::glob(call, value()?, ignores_case)?;
                let matches = move |target: String| glob.is_match(target.as_bytes()) == Ok(true);
                Box::new(move |entry| {
                    entry.stat.kind == Kind::Link && files::read_link(&entry.absolute).is_ok_and(&matches)
                })
            }
            "-type" | "-xtype" => of_type(value()?, name == "-xtype")?,
            "-empty" => Box::new(|entry| match entry.stat.kind {
                Kind::Directory => files::list(&entry.absolute).is_ok_and(|entries| entries.is_empty()),
                kind => kind == Kind::File && entry.stat.size == 0,
            }),
            "-readable" => allowing(0o444),
            "-writable" => allowing(0o222),
            "-executable" => allowing(0o111),
            "-size" => of_size(value()?)?,
            "-perm" => of_mode(value()?)?,
            // The store keeps one time for a file.
            "-mtime" | "-ctime" | "-atime" => self.of_age(value()?, DAY_MS, DAY_MS)?,
            "-mmin" | "-cmin" | "-amin" => self.of_age(value()?, MINUTE_MS, 0.0)?,
            "-newer" | "-cnewer" | "-anewer" | "-newermm" => newer_than(self.reference(value()?)?.mtime),
            "-newermt" | "-newerct" | "-newerat" => {
                let now = Timestamp::now().to_zoned_datetime(time::zone(call));
                newer_than(time::parse(value()?, &now)?.as_millisecond())
            }
            "-samefile" => {
                let inode = self.reference(value()?)?.inode;
                Box::new(move |entry| entry.stat.inode == inode)
            }
            "-inum" => counting(value()?, |entry| entry.stat.inode.unsigned_abs())?,
            "-links" => counting(value()?, |entry| facts::link_count(&entry.absolute, &entry.stat) as u64)?,
            "-uid" | "-gid" => counting(value()?, |_| 0)?,
            "-user" | "-group" => match value()? {
                facts::OWNER => Box::new(|_| true),
                owner => {
                    counting(owner, |_| 0).map_err(|_| format!("'{owner}' is not a known {}", &name[1..]))?
                }
            },
            _ => return Err(format!("unknown predicate '{name}'").into()),
        })
    }

    fn reference(&self, path: &str) -> Result<files::Stat, String> {
        files::lstat(&self.call.path(path)).map_err(|error| format!("'{path}': {error}"))
    }

    /// Days are rounded down and minutes up, which `slack` makes up for.
    #[expect(clippy::cast_precision_loss, reason = "times are far below 2^53")]
    fn of_age(&self, text: &str, unit: f64, slack: f64) -> Result<Test, String> {
        let (wanted, count) = comparison::<f64>(text)?;
        let (now, edge) = (self.now.as_millisecond(), count * unit);
        Ok(Box::new(move |entry| {
            let age = now.saturating_sub(entry.stat.mtime) as f64;
            match wanted {
                Ordering::Less => age < edge,
                Ordering::Equal => (edge + slack - unit..edge + slack).contains(&age),
                Ordering::Greater => age >= edge + slack,
            }
        }))
    }
}

fn newer_than(epoch_ms: i64) -> Test {
    Box::new(move |entry| entry.stat.mtime > epoch_ms)
}

fn allowing(bits: u32) -> Test {
    Box::new(move |entry| super::followed(entry).is_some_and(|stat| stat.mode & bits != 0))
}

fn matching(pattern: Pattern, part: fn(&Entry) -> &str) -> Test {
    Box::new(move |entry| pattern.is_match(part(entry).as_bytes()) == Ok(true))
}

/// It is the basic syntax, but for `+` and `?`, which need no backslash.
fn from_emacs(source: &str) -> String {
    let (mut basic, mut letters, mut is_in_bracket) = (String::new(), source.chars(), false);
    while let Some(letter) = letters.next() {
        is_in_bracket = letter == '[' || (is_in_bracket && letter != ']');
        match letter {
            '+' | '?' if !is_in_bracket => basic.extend(['\\', letter]),
            '\\' if !is_in_bracket => match letters.next() {
                Some(plain @ ('+' | '?' | '{' | '}')) => basic.push(plain),
                other => basic.extend([letter].into_iter().chain(other)),
            },
            _ => basic.push(letter),
        }
    }
    basic
}

/// `+3`, `-3` or `3`.
fn comparison<Number: std::str::FromStr>(text: &str) -> Result<(Ordering, Number), String> {
    let (wanted, digits) = match text.split_at_checked(1) {
        Some(("+", digits)) => (Ordering::Greater, digits),
        Some(("-", digits)) => (Ordering::Less, digits),
        _ => (Ordering::Equal, text),
    };
    Ok((wanted, digits.parse().map_err(|_| format!("invalid number '{text}'"))?))
}

fn counting(text: &str, count: impl Fn(&Entry) -> u64 + 'static) -> Result<Test, String> {
    let (wanted, number) = comparison(text)?;
    Ok(Box::new(move |entry| count(entry).cmp(&number) == wanted))
}

fn of_size(text: &str) -> Result<Test, String> {
    let units = [('c', 1), ('w', 2), ('b', 512), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
    let split = units.into_iter().find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)));
    let (count, unit) = split.unwrap_or((text, 512));
    counting(count, move |entry| facts::size(&entry.stat).div_ceil(unit))
}

fn of_type(letters: &str, follows_link: bool) -> Result<Test, String> {
    if !letters.split(',').all(|letter| letter.len() == 1 && "fdlbcps".contains(letter)) {
        return Err(format!("unknown argument to -type: {letters}"));
    }
    let letters = letters.to_owned();
    Ok(Box::new(move |entry| {
        let target = follows_link.then(|| super::followed(entry)).flatten();
        letters.contains(super::letter(target.as_ref().unwrap_or(&entry.stat)))
    }))
}

fn of_mode(text: &str) -> Result<Test, Failure> {
    let bits = chmod::apply(text.strip_prefix(['-', '/']).unwrap_or(text), 0, false)?;
    Ok(match text.chars().next() {
        Some('-') => Box::new(move |entry| entry.stat.mode & bits == bits),
        Some('/') => Box::new(move |entry| bits == 0 || entry.stat.mode & bits != 0),
        _ => Box::new(move |entry| entry.stat.mode == bits),
    })
}
