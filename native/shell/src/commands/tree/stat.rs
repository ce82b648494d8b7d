use std::io::Write;

use regex::{Captures, Regex};

use super::facts::{self, BLOCK_BYTES, FULL_TIME, OWNER, OWNER_ID};
use super::options::Options;
use super::{Attempt, Step, each};
use crate::call::{Call, Status};
use crate::commands::shared::time;
use crate::files::{self, Kind, Stat};

const SECTOR_BYTES: u64 = 512;
const DEFAULT_FORMAT: &str = "  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F\nDevice: 0,0\tInode: %-11i Links: %h\n\
    Access: (%04a/%10A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)\nAccess: %x\nModify: %y\nChange: %z\n Birth: %w\n";

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, "c,format= L,dereference printf=")?;
    let flag = options.winner(&["c", "printf"]);
    let given = flag.and_then(|flag| options.value(flag));
    let directive = r"%([-0#]*)([0-9]{0,4})(?:\.([0-9]{1,4}))?(?s:(.))";
    let escape = if flag == Some("printf") { r"|\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|.)" } else { "" };
    let pieces = Regex::new(&format!("{directive}{escape}"))?;
    each(call, options.some_operands()?, |name| {
        let path = call.path(name);
        let file =
            File { call, name, stat: facts::look(&path, options.has("L")).or_cannot("statx", name)?, path };
        let (mut out, format, mut done) = (call.stdout.clone(), given.unwrap_or(DEFAULT_FORMAT), 0);
        if given.is_none() {
            writeln!(out, "  File: {}", file.with_target(str::to_owned)?)?;
        }
        for piece in pieces.captures_iter(format) {
            out.write_all(&format.as_bytes()[done..piece.get_match().start()])?;
            done = piece.get_match().end();
            match piece.get(5) {
                Some(escape) => out.write_all(&[unescape(escape.as_str())?])?,
                None => out.write_all(file.directive(&piece)?.as_bytes())?,
            }
        }
        write!(out, "{}{}", &format[done..], if flag == Some("c") { "\n" } else { "" })?;
        Ok(0)
    })
}

fn unescape(escape: &str) -> Step<u8> {
    let named = "abefnrtv\\\"".find(escape).and_then(|at| b"\x07\x08\x1b\x0c\n\r\t\x0b\\\"".get(at).copied());
    let coded =
        escape.strip_prefix('x').map_or(u8::from_str_radix(escape, 8), |hex| u8::from_str_radix(hex, 16));
    named.or(coded.ok()).ok_or_else(|| format!("unrecognized escape '\\{escape}'").into())
}

struct File<'a> {
    call: &'a Call,
    name: &'a str,
    path: String,
    stat: Stat,
}

impl File<'_> {
    fn with_target(&self, quote: fn(&str) -> String) -> Step<String> {
        Ok(match self.stat.kind {
            Kind::Link => format!("{} -> {}", quote(self.name), quote(&files::read_link(&self.path)?)),
            _ => quote(self.name),
        })
    }

    fn directive(&self, piece: &Captures) -> Step<String> {
        let (flags, letter, width) = (&piece[1], &piece[4], piece[2].parse().unwrap_or(0));
        let mut text = self.field(letter)?;
        let is_number = text.bytes().all(|byte| byte.is_ascii_digit()) && letter != "n";
        match piece.get(3).and_then(|digits| digits.as_str().parse::<usize>().ok()) {
            Some(digits @ 1..) if "XYZ".contains(letter) => {
                text = format!(
                    "{text}.{:0<digits$.digits$}",
                    format!("{:03}", self.stat.mtime.rem_euclid(1000))
                );
            }
            Some(digits) if is_number => text = format!("{text:0>digits$}"),
            Some(length) => text = format!("{text:.length$}"),
            None if flags.contains('#') && letter == "a" => text.insert(0, '0'),
            None => {}
        }
        Ok(match (flags.contains('-'), flags.contains('0') && is_number) {
            (true, _) => format!("{text:<width$}"),
            (_, true) => format!("{text:0>width$}"),
            _ => format!("{text:>width$}"),
        })
    }

    /// The store keeps one time for a file, which also stands for those of access and change.
    fn field(&self, letter: &str) -> Step<String> {
        let stat = &self.stat;
        let (kind, kind_bits) = match stat.kind {
            Kind::File => (if stat.size == 0 { "regular empty file" } else { "regular file" }, 0x8000),
            Kind::Directory => ("directory", 0x4000),
            Kind::Link => ("symbolic link", 0xa000),
        };
        Ok(match letter {
            "%" => "%".to_owned(),
            "a" => format!("{:o}", stat.mode),
            "A" => facts::kind_and_permissions(stat),
            "b" => (facts::allocated(stat) / SECTOR_BYTES).to_string(),
            "B" => SECTOR_BYTES.to_string(),
            "f" => format!("{:x}", stat.mode | kind_bits),
            "F" => kind.to_owned(),
            "g" | "u" => OWNER_ID.to_owned(),
            "G" | "U" => OWNER.to_owned(),
            "h" => facts::link_count(&self.path, stat).to_string(),
            "i" => stat.inode.to_string(),
            "n" => self.name.to_owned(),
            "N" => self.with_target(|name| {
                if name.contains('\'') { format!("\"{name}\"") } else { format!("'{name}'") }
            })?,
            "o" => BLOCK_BYTES.to_string(),
            "s" => facts::size(stat).to_string(),
            "w" => "-".to_owned(),
            "W" => "0".to_owned(),
            "x" | "y" | "z" => time::local(self.call, stat.mtime).strftime(FULL_TIME).to_string(),
            "X" | "Y" | "Z" => stat.mtime.div_euclid(1000).to_string(),
            _ => return Err(format!("unsupported directive '%{letter}'").into()),
        })
    }
}
