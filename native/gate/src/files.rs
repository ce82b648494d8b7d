//! The guest's `node:fs`, and the files that its imports read.

use workcell_protocol::{Args, Fault, Value};
use workcell_store::{Dirent, Kind, Stat, View, WriteOptions};

use crate::budget::{self, limit};
use crate::options::Limits;

pub(crate) const MODULE: &str = "node:fs";

#[derive(Clone, Copy)]
pub(crate) enum Function {
    Read(Read),
    Write(Write),
}

#[derive(Clone, Copy)]
pub(crate) enum Read {
    File,
    Directory,
    Stat,
    Lstat,
    Link,
    Access,
}

#[derive(Clone, Copy)]
pub(crate) enum Write {
    File,
    Append,
    Copy,
    Rename,
    Unlink,
    Rmdir,
    Mkdir,
    Rm,
    Chmod,
    Symlink,
}

impl Function {
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "readFile" => Self::Read(Read::File),
            "readdir" => Self::Read(Read::Directory),
            "stat" => Self::Read(Read::Stat),
            "lstat" => Self::Read(Read::Lstat),
            "readlink" => Self::Read(Read::Link),
            "access" => Self::Read(Read::Access),
            "writeFile" => Self::Write(Write::File),
            "appendFile" => Self::Write(Write::Append),
            "copyFile" => Self::Write(Write::Copy),
            "rename" => Self::Write(Write::Rename),
            "unlink" => Self::Write(Write::Unlink),
            "rmdir" => Self::Write(Write::Rmdir),
            "mkdir" => Self::Write(Write::Mkdir),
            "rm" => Self::Write(Write::Rm),
            "chmod" => Self::Write(Write::Chmod),
            "symlink" => Self::Write(Write::Symlink),
            _ => return None,
        })
    }
}

/// A store error, as the guest sees it.
#[expect(clippy::needless_pass_by_value, reason = "made for `map_err`")]
pub(crate) fn fault(error: workcell_store::Error) -> Fault {
    let mut fault = Fault::new(error.code(), error.to_string());
    fault.path = error.path().map(str::to_owned);
    fault
}

pub(crate) struct Files<'a> {
    pub(crate) view: View,
    pub(crate) limits: &'a Limits,
}

impl Files<'_> {
    /// Gives the answer and its size.
    pub(crate) fn read(&self, function: Read, mut args: Args) -> Result<(Value, u64), Fault> {
        let path = args.text()?;
        let answer = match function {
            Read::File => {
                let bytes = self.read_file(&path)?;
                let size = bytes.len().max(1) as u64;
                return Ok((if args.flag() { decode(bytes).into() } else { bytes.into() }, size));
            }
            Read::Directory => self.readdir(&path, args.flag(), args.flag())?,
            Read::Stat => stat_value(self.view.stat(&path).map_err(fault)?),
            Read::Lstat => stat_value(self.view.lstat(&path).map_err(fault)?),
            Read::Link => self.view.readlink(&path).map_err(fault)?.into(),
            Read::Access => self.view.stat(&path).map(drop).map_err(fault)?.into(),
        };
        let size = budget::size_of(&answer)?;
        Ok((answer, size))
    }

    pub(crate) fn write(&self, function: Write, mut args: Args, now: i64) -> Result<(), Fault> {
        let (view, path) = (&self.view, &args.text()?);
        let mode = |args: &mut Args| args.optional(Args::integer::<u32>);
        match function {
            Write::File => {
                let bytes = args.bytes()?;
                let options =
                    WriteOptions { mode: mode(&mut args)?, keeps_mode: true, exclusive: args.flag() };
                view.write_file(path, &bytes, options, now)
            }
            Write::Append => view.append_file(path, &args.bytes()?, mode(&mut args)?, now),
            Write::Copy => view.copy_file(path, &args.text()?, args.flag(), now),
            Write::Rename => view.rename(path, &args.text()?, now),
            Write::Unlink => view.unlink(path, now),
            Write::Rmdir => view.rmdir(path, now),
            Write::Mkdir => view.mkdir(path, args.flag(), mode(&mut args)?, now),
            Write::Rm => view.rm(path, args.flag(), args.flag(), now),
            Write::Chmod => view.chmod(path, args.integer()?, now),
            Write::Symlink => view.symlink(&args.text()?, path, now),
        }
        .map_err(fault)
    }

    pub(crate) fn read_file(&self, path: &str) -> Result<Vec<u8>, Fault> {
        let (max, option) = self.limits.file_call_bound();
        self.view.read_file(path, max).map_err(|error| {
            reword(error, "ERR_FILE_TOO_LARGE", &format!("The file read exceeds {max} bytes"), option)
        })
    }

    fn readdir(&self, path: &str, is_recursive: bool, with_types: bool) -> Result<Value, Fault> {
        let max = self.limits.max_directory_entries;
        let entries = self
            .view
            .list(path, is_recursive, usize::try_from(max).unwrap_or(usize::MAX))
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

/// For an agent's loader.
impl Files<'_> {
    /// The real path, and whether it is a directory's.
    pub(crate) fn locate(&self, path: &str) -> Result<(String, bool), Fault> {
        let is_directory = self.view.stat(path).map_err(fault)?.kind == Kind::Directory;
        Ok((self.view.resolve(path, false).map_err(fault)?, is_directory))
    }

    pub(crate) fn read_source(&self, path: &str, max: u64) -> Result<Vec<u8>, Fault> {
        let message = format!("The file exceeds {max} bytes");
        self.view
            .read_file(path, max)
            .map_err(|error| reword(error, "ERR_FILE_TOO_LARGE", &message, "maxSourceBytes"))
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
