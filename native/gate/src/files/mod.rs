//! The guest's `node:fs`, and the files that its imports read.

mod descriptors;
mod function;
mod lent;
mod saved;

use std::sync::{Arc, Once};

use parking_lot::Mutex;
use workcell_protocol::{Args, Digest, Fault, Policy, Value};
use workcell_store::{Dirent, Kind, Private, Root, Stat, TMP, View, WriteOptions};

use descriptors::{Descriptors, Open, open_options};
pub(crate) use function::Function;
use function::{Read, Write};
pub(crate) use saved::{Foresight, SavedFile};

use crate::budget::{self, limit};
use crate::json::ITEM_BYTES;
use crate::options::Limits;
use crate::packages::{Packages, failure};

pub(crate) const MODULE: &str = "node:fs";

/// Roughly what one name of a listing takes on its way to the guest.
const LISTED_BYTES: u64 = 256;

const EXECUTE_OK: u32 = 1;
const WRITE_OK: u32 = 2;

/// A store error, as the guest sees it.
#[expect(clippy::needless_pass_by_value, reason = "made for `map_err`")]
pub(crate) fn fault(error: workcell_store::Error) -> Fault {
    let mut fault = Fault::new(error.code(), error.to_string());
    fault.path = error.path().map(str::to_owned);
    fault
}

/// What a run has between its calls. Dropping it closes its files and deletes its `/tmp`, which blocks.
pub(crate) struct RunFiles {
    descriptors: Mutex<Descriptors>,
    pub(crate) private: Arc<Private>,
    making_tmp: Once,
}

impl RunFiles {
    pub(crate) fn new(private: Private) -> Self {
        Self { descriptors: Mutex::default(), private: Arc::new(private), making_tmp: Once::new() }
    }
}

/// What a call acts on.
enum Target {
    Path(String),
    Descriptor(usize),
}

impl Target {
    fn take(args: &mut Args) -> Result<Self, Fault> {
        match args.value() {
            Value::Text(path) => Ok(Self::Path(path)),
            other => Args::from(vec![other]).integer().map(Self::Descriptor),
        }
    }
}

pub(crate) struct Files<'a> {
    pub(crate) view: View,
    pub(crate) root: &'a Root,
    pub(crate) cwd: String,
    pub(crate) packages: Option<&'a Packages>,
    pub(crate) limits: &'a Limits,
    pub(crate) policy: &'static Policy,
    pub(crate) run: Arc<RunFiles>,
}

impl Files<'_> {
    /// Gives the answer and its size.
    pub(crate) fn read(&self, function: Read, mut args: Args) -> Result<(Value, u64), Fault> {
        let answer = match (function, Target::take(&mut args)?) {
            (Read::File, target) => {
                let bytes = match target {
                    Target::Path(path) => self.read_file(&path)?,
                    Target::Descriptor(fd) => self.read_part(fd, u64::MAX, None)?,
                };
                let size = bytes.len().max(1) as u64;
                return Ok((if args.flag() { self.decode(bytes).into() } else { bytes.into() }, size));
            }
            (Read::Part, Target::Descriptor(fd)) => {
                self.read_part(fd, args.integer()?, args.optional(Args::integer)?)?.into()
            }
            (Read::Stat, Target::Descriptor(fd)) => {
                let (stat, is_unlinked) = match self.run.descriptors.lock().get(fd)? {
                    Open::Stored(file) => file.stat().map_err(fault)?,
                    Open::Lent(file) => (self.find_open(file)?.stat(), false),
                };
                Value::List(stat_fields(stat).chain([is_unlinked.into()]).collect())
            }
            (_, Target::Path(path)) => self.inspect(function, &path, args)?,
            _ => return Err(malformed()),
        };
        let size = budget::size_of(&answer)?;
        Ok((answer, size))
    }

    fn inspect(&self, function: Read, path: &str, mut args: Args) -> Result<Value, Fault> {
        if let Some(lent) = self.lent(path) {
            return self.inspect_lent(function, &lent, args);
        }
        let view = &self.view;
        match function {
            Read::Directory => return self.readdir(path, args.flag(), args.flag()),
            Read::Names => return self.names(path),
            Read::Stats => return self.stats(path),
            Read::Open => {
                let options = open_options(args.integer()?, None);
                if options.may_change() {
                    return Err(malformed());
                }
                return self
                    .run
                    .descriptors
                    .lock()
                    .add(|| view.open(path, options, 0).map(Open::Stored))
                    .map(Value::count);
            }
            Read::Stat => view.stat(path).map(|stat| Value::List(stat_fields(stat).collect())),
            Read::Lstat => view.lstat(path).map(|stat| Value::List(stat_fields(stat).collect())),
            Read::Link => view.readlink(path).map(Value::from),
            Read::RealPath => view.real_path(path).map(|(real, _)| real.into()),
            Read::Access => {
                let mode: u32 = args.optional(Args::integer)?.unwrap_or(0);
                view.access(path, mode & WRITE_OK != 0, mode & EXECUTE_OK != 0).map(Value::from)
            }
            Read::File | Read::Part => return Err(malformed()),
        }
        .map_err(fault)
    }

    /// Gives the answer and its size.
    pub(crate) fn write(&self, function: Write, mut args: Args, now: i64) -> Result<(Value, u64), Fault> {
        let answer = match Target::take(&mut args)? {
            Target::Path(path) => self.change(function, &path, args, now),
            Target::Descriptor(fd) => self.change_open(function, fd, args, now),
        }?;
        let size = budget::size_of(&answer)?;
        Ok((answer, size))
    }

    pub(crate) fn create_many(&self, args: Args, now: i64) -> Result<(Value, u64), Fault> {
        let files = args.each(|args| {
            let mut file = args.list()?;
            Ok((file.text()?, file.bytes()?, file.optional(Args::integer)?))
        })?;
        let made = self.view.create_files(&files, now).map_err(fault)?;
        Ok((Value::List(made.into_iter().map(Value::from).collect()), ITEM_BYTES))
    }

    pub(crate) fn close(&self, mut args: Args) -> Result<(Value, u64), Fault> {
        self.run.descriptors.lock().close(args.integer()?).map(|()| (Value::Undefined, ITEM_BYTES))
    }

    fn change(&self, function: Write, path: &str, mut args: Args, now: i64) -> Result<Value, Fault> {
        let (view, is_like_node) = (&self.view, self.policy.has_all_fs);
        let mode = |args: &mut Args| args.optional(Args::integer::<u32>);
        if let (Write::Copy, Some(from)) = (function, self.lent(path)) {
            let to = args.text()?;
            return self.copy_lent(&from, self.destination(&to, now)?, args.flag(), now).map(Value::from);
        }
        self.destination(path, now)?;
        match function {
            Write::File => {
                let bytes = args.bytes()?;
                let options =
                    WriteOptions { mode: mode(&mut args)?, keeps_mode: true, exclusive: args.flag() };
                view.write_file(path, &bytes, options, now)
            }
            Write::Append => view.append_file(path, &args.bytes()?, mode(&mut args)?, now),
            Write::Copy => view.copy_file(path, self.destination(&args.text()?, now)?, args.flag(), now),
            Write::Rename => view.rename(path, self.destination(&args.text()?, now)?, now),
            Write::Unlink => view.unlink(path, now),
            Write::Rmdir => view.rmdir(path, now),
            Write::Mkdir => match (args.flag(), mode(&mut args)?) {
                (true, mode) if is_like_node => {
                    return view.make_directories(path, mode, now).map(Value::from).map_err(fault);
                }
                (is_recursive, mode) => view.mkdir(path, is_recursive, mode, now),
            },
            Write::Rm => view.rm(path, args.flag(), args.flag(), now),
            Write::Chmod if is_like_node => {
                view.set_attributes(path, false, Some(args.integer()?), None).map(drop)
            }
            Write::Chmod => view.chmod(path, args.integer()?, now),
            Write::Symlink => view.symlink(&args.text()?, path, now),
            Write::Utimes => {
                let (mtime, is_link) = (args.integer()?, args.flag());
                return view.set_attributes(path, is_link, None, Some(mtime)).map(number).map_err(fault);
            }
            Write::Open => {
                let options = open_options(args.integer()?, mode(&mut args)?);
                return self
                    .run
                    .descriptors
                    .lock()
                    .add(|| view.open(path, options, now).map(Open::Stored))
                    .map(Value::count);
            }
            Write::Part | Write::Truncate => return Err(malformed()),
        }
        .map(Value::from)
        .map_err(fault)
    }

    fn change_open(&self, function: Write, fd: usize, mut args: Args, now: i64) -> Result<Value, Fault> {
        let (mut descriptors, rider) = (self.run.descriptors.lock(), self.view.rider());
        let file = match descriptors.get(fd)? {
            Open::Stored(file) => file,
            Open::Lent(file) => return Err(failure(rustix::io::Errno::ROFS, &file.path)),
        };
        match function {
            Write::Part => {
                let bytes = args.bytes()?;
                file.write(&bytes, args.optional(Args::integer)?, now, rider)
                    .map(|()| Value::count(bytes.len() as u64))
            }
            Write::Truncate => file.truncate(args.integer()?, now, rider).map(Value::from),
            Write::Chmod => file.set_attributes(Some(args.integer()?), None, rider).map(number),
            Write::Utimes => file.set_attributes(None, Some(args.integer()?), rider).map(number),
            _ => return Err(malformed()),
        }
        .map_err(fault)
    }

    /// Readies a path that is about to be changed, and gives it back.
    fn destination<'p>(&self, path: &'p str, now: i64) -> Result<&'p str, Fault> {
        Ok(self.provide_tmp(self.changeable(path)?, now))
    }

    /// Where the root covers `/tmp`, the tree's own is made for the first change in it. Gives the path back.
    fn provide_tmp<'p>(&self, path: &'p str, now: i64) -> &'p str {
        let is_in_tmp = path.strip_prefix(TMP).is_some_and(|rest| rest.starts_with('/'));
        if is_in_tmp && self.policy.has_all_fs && self.root.contains(TMP) {
            // If this fails, so does the change, with an error of its own.
            self.run
                .making_tmp
                .call_once(|| _ = self.view.clone().with_rider(None).make_directories(TMP, None, now));
        }
        path
    }

    pub(crate) fn read_file(&self, path: &str) -> Result<Vec<u8>, Fault> {
        if let Some(lent) = self.lent(path) {
            return self.read_lent(&lent.find()?, 0, u64::MAX);
        }
        let (max, option) = self.limits.file_call_bound();
        self.view.read_file(path, max).map_err(|error| too_large(error, max, option))
    }

    fn read_part(&self, fd: usize, length: u64, at: Option<u64>) -> Result<Vec<u8>, Fault> {
        let (max, option) = self.limits.file_call_bound();
        let mut descriptors = self.run.descriptors.lock();
        match descriptors.with_cache(fd)? {
            (Open::Stored(file), cache) => {
                file.read(length, at, max, cache).map_err(|error| too_large(error, max, option))
            }
            (Open::Lent(file), _) => self.read_open_lent(file, length, at),
        }
    }

    /// Invalid bytes are replaced.
    fn decode(&self, bytes: Vec<u8>) -> String {
        let mut text = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        if !self.policy.has_all_fs && text.starts_with('\u{feff}') {
            text.remove(0);
        }
        text
    }

    fn listing_bound(&self) -> (u64, &'static str) {
        let by_option = (self.limits.max_directory_entries, "maxDirectoryEntries");
        by_option.min((self.limits.max_memory_bytes() / LISTED_BYTES, "maxMemoryMb"))
    }

    fn names(&self, path: &str) -> Result<Value, Fault> {
        let (max, option) = self.listing_bound();
        self.view.names(path, max).map(listing).map_err(|error| too_many(error, max, option))
    }

    /// The fields of all entries, in one list.
    fn stats(&self, path: &str) -> Result<Value, Fault> {
        let (max, option) = self.listing_bound();
        let stats = self.view.stats(path, max).map_err(|error| too_many(error, max, option))?;
        Ok(Value::List(stats.into_iter().flat_map(stat_fields).collect()))
    }

    fn readdir(&self, path: &str, is_recursive: bool, with_types: bool) -> Result<Value, Fault> {
        let max = self.limits.max_directory_entries;
        let entries = self
            .view
            .list(path, is_recursive, usize::try_from(max).unwrap_or(usize::MAX))
            .map_err(|error| too_many(error, max, "maxDirectoryEntries"))?;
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

type Located = (String, bool, Option<(Digest, u64)>);

/// For an agent's loader.
impl Files<'_> {
    /// The real path, whether it is a directory's, and the file's digest and size if they are known.
    pub(crate) fn locate(&self, path: &str) -> Result<Located, Fault> {
        if let Some(lent) = self.lent(path) {
            let found = lent.find()?;
            let (is_directory, known) =
                (found.is_directory(), lent.packages.digest(&found).zip(Some(found.size())));
            return Ok((found.real_path, is_directory, known));
        }
        self.view.real_path(path).map(|(real, kind)| (real, kind == Kind::Directory, None)).map_err(fault)
    }

    pub(crate) fn read_source(&self, path: &str, max: u64) -> Result<Vec<u8>, Fault> {
        let message = format!("The file exceeds {max} bytes");
        let refuse = |error| reword(error, "ERR_FILE_TOO_LARGE", &message, "maxSourceBytes");
        let Some(lent) = self.lent(path) else { return self.view.read_file(path, max).map_err(refuse) };
        let found = lent.find()?;
        if found.size() > max {
            return Err(refuse(lent::excess("ERR_FILE_TOO_LARGE", &found)));
        }
        lent.packages.read_module(&found)
    }
}

fn listing(names: Vec<(String, Kind)>) -> Value {
    let row = |(name, kind): (String, Kind)| Value::List(vec![name.into(), kind.name().into()]);
    Value::List(names.into_iter().map(row).collect())
}

fn malformed() -> Fault {
    Fault::internal("a file call was malformed")
}

fn too_large(error: workcell_store::Error, max: u64, option: &str) -> Fault {
    reword(error, "ERR_FILE_TOO_LARGE", &format!("The file read exceeds {max} bytes"), option)
}

fn too_many(error: workcell_store::Error, max: u64, option: &str) -> Fault {
    reword(error, "ERR_TOO_MANY_ENTRIES", &format!("The directory exceeds {max} entries"), option)
}

/// The store knows its limits only as numbers, so the gate names the options.
fn reword(error: workcell_store::Error, code: &str, message: &str, option: &str) -> Fault {
    match error.path() {
        _ if error.code() != code => fault(error),
        Some(path) => limit(code, &format!("{message}: \"{path}\""), option).at(path),
        None => limit(code, message, option),
    }
}

#[expect(clippy::cast_precision_loss, reason = "inodes and times are far below 2^53")]
fn number(value: i64) -> Value {
    Value::Number(value as f64)
}

fn stat_fields(stat: Stat) -> impl Iterator<Item = Value> {
    let Stat { name, inode, kind, mode, mtime, size } = stat;
    [name.into(), kind.name().into(), number(inode), mode.into(), number(mtime), Value::count(size)]
        .into_iter()
}
