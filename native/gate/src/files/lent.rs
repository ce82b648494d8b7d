//! The file calls whose path or descriptor lies among the lent packages.

use rustix::io::Errno;
use workcell_protocol::{Args, Fault, LENT_ROOT, Value};
use workcell_store::{Kind, Stat, WriteOptions, path};

use super::descriptors::{Open, open_options};
use super::function::Read;
use super::{EXECUTE_OK, Files, WRITE_OK, fault, listing, malformed, stat_fields, too_large, too_many};
use crate::packages::{Found, Packages, failure};

/// A normal path under [`LENT_ROOT`].
pub(super) struct Lent<'a> {
    pub(super) packages: &'a Packages,
    pub(super) path: String,
}

/// It holds nothing of the host's, so guests cannot use up the application's descriptors.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct LentFile {
    pub(super) path: String,
    position: u64,
}

impl<'a> Lent<'a> {
    pub(super) fn find(&self) -> Result<Found<'a>, Fault> {
        self.packages.find(&self.path)
    }

    fn fail<T>(&self, errno: Errno) -> Result<T, Fault> {
        Err(failure(errno, &self.path))
    }
}

impl<'a> Files<'a> {
    pub(super) fn lent(&self, path: &str) -> Option<Lent<'a>> {
        let (packages, path) = (self.packages?, path::resolve(&self.cwd, path));
        path::is_within(&path, LENT_ROOT).then_some(Lent { packages, path })
    }

    /// Gives the path back, unless it is a lent one.
    pub(super) fn changeable<'p>(&self, path: &'p str) -> Result<&'p str, Fault> {
        self.lent(path).map_or(Ok(path), |lent| lent.fail(Errno::ROFS))
    }

    pub(super) fn inspect_lent(&self, function: Read, lent: &Lent, mut args: Args) -> Result<Value, Fault> {
        let (found, link) = (lent.find()?, || lent.packages.link_target(&lent.path));
        let described = |stat| Value::List(stat_fields(stat).collect());
        Ok(match function {
            Read::Lstat if link()?.is_some() => described(Stat { kind: Kind::Symlink, ..found.stat() }),
            Read::Stat | Read::Lstat => described(found.stat()),
            Read::Link => link()?.map_or_else(|| lent.fail(Errno::INVAL), Ok)?.into(),
            Read::RealPath => found.real_path.into(),
            Read::Names => {
                let (names, (max, option)) = (lent.packages.list(&found)?, self.listing_bound());
                if names.len() as u64 > max {
                    return Err(too_many(excess("ERR_TOO_MANY_ENTRIES", &found), max, option));
                }
                listing(names)
            }
            Read::Access => match args.optional(Args::integer::<u32>)?.unwrap_or(0) {
                mode if mode & WRITE_OK != 0 => return lent.fail(Errno::ROFS),
                mode if mode & EXECUTE_OK != 0 && !found.is_directory() => return lent.fail(Errno::ACCESS),
                _ => Value::Undefined,
            },
            Read::Open => match open_options(args.integer()?, None) {
                options if options.may_change() => return Err(malformed()),
                options if options.needs_directory && !found.is_directory() => {
                    return lent.fail(Errno::NOTDIR);
                }
                options if options.refuses_link && link()?.is_some() => return lent.fail(Errno::LOOP),
                _ => {
                    let file = Open::Lent(LentFile { path: found.real_path, position: 0 });
                    Value::count(self.run.descriptors.lock().add(|| Ok(file))?)
                }
            },
            Read::File | Read::Part | Read::Directory | Read::Stats => return Err(malformed()),
        })
    }

    pub(super) fn find_open(&self, file: &LentFile) -> Result<Found<'a>, Fault> {
        self.lent(&file.path).ok_or_else(malformed)?.find()
    }

    pub(super) fn read_lent(&self, found: &Found, at: u64, length: u64) -> Result<Vec<u8>, Fault> {
        let (length, (max, option)) =
            (length.min(found.size().saturating_sub(at)), self.limits.file_call_bound());
        if length > max {
            return Err(too_large(excess("ERR_FILE_TOO_LARGE", found), max, option));
        }
        found.read(at, length)
    }

    pub(super) fn read_open_lent(
        &self,
        file: &mut LentFile,
        length: u64,
        at: Option<u64>,
    ) -> Result<Vec<u8>, Fault> {
        let bytes = self.read_lent(&self.find_open(file)?, at.unwrap_or(file.position), length)?;
        if at.is_none() {
            file.position += bytes.len() as u64;
        }
        Ok(bytes)
    }

    pub(super) fn copy_lent(&self, from: &Lent, to: &str, exclusive: bool, now: i64) -> Result<(), Fault> {
        let bytes = self.read_lent(&from.find()?, 0, u64::MAX)?;
        self.view
            .write_file(to, &bytes, WriteOptions { exclusive, ..WriteOptions::default() }, now)
            .map_err(fault)
    }
}

/// As the store would report it, for the same rewording.
pub(super) fn excess(code: &'static str, found: &Found) -> workcell_store::Error {
    workcell_store::Error::new(code, "over a limit").at(&found.real_path)
}
