//! The guest's `node:fs`, and the files that its imports read.

use workcell_protocol::{Args, Fault, Value};
use workcell_store::{Confined, Dirent, Kind, Stat};

use crate::budget::{self, limit};
use crate::options::Limits;
use crate::permissions::{Permission, Permissions};

pub(crate) const MODULE: &str = "node:fs";

const READS: [&str; 6] = ["readFile", "readdir", "stat", "lstat", "readlink", "access"];
const WRITES: [&str; 10] =
    ["writeFile", "appendFile", "copyFile", "rename", "unlink", "rmdir", "mkdir", "rm", "chmod", "symlink"];

pub(crate) fn is_function(name: &str) -> bool {
    is_read(name) || is_write(name)
}

pub(crate) fn is_read(function: &str) -> bool {
    READS.contains(&function)
}

pub(crate) fn is_write(function: &str) -> bool {
    WRITES.contains(&function)
}

/// A store error, as the guest sees it.
#[expect(clippy::needless_pass_by_value, reason = "made for `map_err`")]
pub(crate) fn fault(error: workcell_store::Error) -> Fault {
    let mut fault = Fault::new(error.code(), error.to_string());
    fault.path = error.path().map(str::to_owned);
    fault
}

pub(crate) struct Files<'a> {
    pub(crate) tree: Confined<'a>,
    pub(crate) limits: &'a Limits,
    pub(crate) permissions: Permissions,
}

impl Files<'_> {
    /// Gives the answer and its size.
    pub(crate) fn read(&self, function: &str, mut args: Args) -> Result<(Value, u64), Fault> {
        let path = args.text()?;
        let answer = match function {
            "readFile" => {
                let bytes = self.read_file(&path)?;
                let size = bytes.len().max(1) as u64;
                return Ok((if args.flag() { decode(bytes).into() } else { bytes.into() }, size));
            }
            "readdir" => self.readdir(&path, args.flag(), args.flag())?,
            "stat" => stat_value(self.tree.stat(&path).map_err(fault)?),
            "lstat" => stat_value(self.tree.lstat(&path).map_err(fault)?),
            "readlink" => self.tree.readlink(&path).map_err(fault)?.into(),
            _ => self.tree.stat(&path).map(drop).map_err(fault)?.into(),
        };
        let size = budget::size_of(&answer)?;
        Ok((answer, size))
    }

    pub(crate) fn write(&self, function: &str, mut args: Args, now: i64) -> Result<(), Fault> {
        let (tree, path) = (&self.tree, &args.text()?);
        let mode = |args: &mut Args| args.optional(Args::integer::<u32>);
        match function {
            "writeFile" => tree.write_file(path, &args.bytes()?, mode(&mut args)?, args.flag(), now),
            "appendFile" => tree.append_file(path, &args.bytes()?, mode(&mut args)?, now),
            "copyFile" => tree.copy_file(path, &args.text()?, args.flag(), now),
            "rename" => tree.rename(path, &args.text()?, now),
            "unlink" => tree.unlink(path, now),
            "rmdir" => tree.rmdir(path, now),
            "mkdir" => tree.mkdir(path, args.flag(), mode(&mut args)?, now),
            "rm" => tree.rm(path, args.flag(), args.flag(), now),
            "chmod" => tree.chmod(path, args.integer()?, now),
            _ => tree.symlink(&args.text()?, path, now),
        }
        .map_err(fault)
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>, Fault> {
        let max = self.limits.max_capability_bytes;
        self.tree.read_file(path, max).map_err(|error| {
            reword(
                error,
                "ERR_FILE_TOO_LARGE",
                &format!("The file read exceeds {max} bytes"),
                "maxCapabilityBytes",
            )
        })
    }

    fn readdir(&self, path: &str, is_recursive: bool, with_types: bool) -> Result<Value, Fault> {
        let max = self.limits.max_directory_entries;
        let entries = self
            .tree
            .readdir(path, is_recursive, usize::try_from(max).unwrap_or(usize::MAX))
            .map_err(|error| {
                reword(
                    error,
                    "ERR_TOO_MANY_ENTRIES",
                    &format!("The directory exceeds {max} entries"),
                    "maxDirectoryEntries",
                )
            })?;
        // A listing's first entry lies in the directory itself.
        let base = entries.first().map_or(0, |first| first.parent_path.len());
        let value =
            |entry: Dirent| match entry.parent_path.get(base..).map(|rest| rest.trim_start_matches('/')) {
                _ if with_types => {
                    Value::List(vec![entry.name.into(), entry.parent_path.into(), entry.kind.name().into()])
                }
                Some("") | None => entry.name.into(),
                Some(parent) => Value::from(format!("{parent}/{}", entry.name)),
            };
        Ok(Value::List(entries.into_iter().map(value).collect()))
    }
}

impl workcell_graph::Files for Files<'_> {
    fn read(&self, path: &str) -> Result<Vec<u8>, Fault> {
        self.permissions.require(Permission::Read, &format!("Importing \"{path}\""))?;
        self.read_file(path)
    }

    fn exists(&self, path: &str) -> bool {
        self.tree.stat(path).is_ok_and(|stat| matches!(stat.kind, Kind::File))
    }
}

/// The store knows its limits only as numbers, so the gate names the options.
fn reword(error: workcell_store::Error, code: &str, message: &str, option: &str) -> Fault {
    match error.path() {
        Some(path) if error.code() == code => limit(code, &format!("{message}: \"{path}\""), option).at(path),
        _ => fault(error),
    }
}

/// As `workspace.fs` decodes: a BOM is dropped, and invalid bytes are replaced.
fn decode(bytes: Vec<u8>) -> String {
    let mut text = String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    text
}

#[expect(clippy::cast_precision_loss, reason = "inodes and times are far below 2^53")]
fn stat_value(stat: Stat) -> Value {
    let numbers = [stat.inode as f64, stat.mode.into(), stat.mtime as f64, stat.size as f64];
    Value::List(
        [stat.name.into(), stat.kind.name().into()].into_iter().chain(numbers.map(Value::from)).collect(),
    )
}
