//! `gzip`, `gunzip` and `zcat`.

use std::io::{self, Write};

use flate2::{Compression, GzBuilder};
use lexopt::prelude::*;

use super::streams::{GZIP_MAGIC, Gunzip, peek, pour, report};
use crate::call::{Call, Status};
use crate::files::{self, Kind, Stat};

const WARNING_STATUS: i32 = 2;
const UNIX: u8 = 3;

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
struct Options {
    expands: bool,
    to_stdout: bool,
    tests: bool,
    lists: bool,
    keeps: bool,
    forces: bool,
    recurses: bool,
    is_quiet: bool,
    is_verbose: bool,
    omits_name: bool,
    level: Compression,
    suffix: String,
}

struct Gzip<'a> {
    call: &'a Call,
    options: &'a Options,
    status: i32,
    /// The packed and plain sizes of the files listed.
    listed: Vec<(u64, u64)>,
}

pub fn run(call: &mut Call) -> Status {
    let (expands, to_stdout) = (call.name != "gzip", call.name == "zcat");
    let mut options = Options { expands, to_stdout, suffix: ".gz".to_owned(), ..Options::default() };
    let (mut flags, mut names) = (call.flags(), Vec::new());
    while let Some(arg) = flags.next()? {
        match arg {
            Short('d') | Long("decompress" | "uncompress") => options.expands = true,
            Short('c') | Long("stdout" | "to-stdout") => options.to_stdout = true,
            Short('t') | Long("test") => (options.tests, options.expands) = (true, true),
            Short('l') | Long("list") => (options.lists, options.tests, options.expands) = (true, true, true),
            Short('k') | Long("keep") => options.keeps = true,
            Short('f') | Long("force") => options.forces = true,
            Short('r') | Long("recursive") => options.recurses = true,
            Short('q') | Long("quiet") => options.is_quiet = true,
            Short('v') | Long("verbose") => options.is_verbose = true,
            Short('n') | Long("no-name") => options.omits_name = true,
            Short('S') | Long("suffix") => options.suffix = flags.value()?.string()?,
            Short(digit @ '1'..='9') => options.level = Compression::new(u32::from(digit) - u32::from('0')),
            Long("fast") => options.level = Compression::fast(),
            Long("best") => options.level = Compression::best(),
            Value(name) => names.push(name.string()?),
            other => return Err(other.unexpected().into()),
        }
    }
    if options.suffix.is_empty() {
        return Err("invalid suffix ''".into());
    } else if options.lists && options.is_verbose {
        return Err("-v is not supported with -l".into());
    } else if names.is_empty() {
        names.push("-".to_owned());
    }
    let mut gzip = Gzip { call, options: &options, status: 0, listed: Vec::new() };
    for name in &names {
        gzip.visit(name, false)?;
    }
    if gzip.listed.len() > 1 && !options.is_quiet {
        let (packed, plain) =
            gzip.listed.iter().fold((0, 0), |sum, sizes| (sum.0 + sizes.0, sum.1 + sizes.1));
        gzip.list(packed, plain, "(totals)")?;
    }
    Ok(gzip.status)
}

#[expect(clippy::cast_precision_loss, reason = "one decimal is shown")]
fn saving(packed: u64, plain: u64) -> String {
    format!("{:5.1}%", if plain == 0 { 0.0 } else { 100.0 - 100.0 * packed as f64 / plain as f64 })
}

impl Gzip<'_> {
    fn warn(&mut self, message: &str) {
        if !self.options.is_quiet {
            self.call.complain(message);
        }
        if self.status == 0 {
            self.status = WARNING_STATUS;
        }
    }

    fn visit(&mut self, name: &str, is_nested: bool) -> io::Result<()> {
        self.treat(name, is_nested).or_else(|error| {
            self.status = 1;
            report(self.call, if name == "-" { "stdin" } else { name }, error)
        })
    }

    fn plain_name(&self, name: &str) -> Option<String> {
        [(&*self.options.suffix, ""), (".gz", ""), (".z", ""), (".tgz", ".tar")]
            .iter()
            .find_map(|(suffix, plain)| Some(name.strip_suffix(suffix)?.to_owned() + plain))
    }

    fn treat(&mut self, name: &str, is_nested: bool) -> io::Result<()> {
        let (call, options) = (self.call, self.options);
        if name == "-" || name.starts_with("/dev/") {
            return self.print(name, None);
        }
        let replaces = !(options.to_stdout || options.tests);
        let look = if replaces && !options.forces { files::lstat } else { files::stat };
        let (stat, plain_name) = (look(&call.path(name)), self.plain_name(name));
        if stat.is_err() && options.expands && plain_name.is_none() {
            return self.visit(&format!("{name}{}", options.suffix), is_nested);
        }
        let stat = stat?;
        match (stat.kind, plain_name) {
            (Kind::Link, _) => return Err(io::Error::other("is a symbolic link")),
            (Kind::Directory, _) if options.recurses => {
                for child in files::list(&call.path(name))? {
                    self.visit(&format!("{}/{}", name.trim_end_matches('/'), child.name), true)?;
                }
            }
            (Kind::Directory, _) => self.warn(&format!("{name} is a directory -- ignored")),
            (_, None) if options.expands && is_nested => {}
            _ if !replaces => self.print(name, Some(&stat))?,
            (_, Some(target)) if options.expands => self.replace(name, &stat, &target)?,
            _ if options.expands => self.warn(&format!("{name}: unknown suffix -- ignored")),
            (_, Some(_)) if !options.forces => {
                if !(is_nested || options.is_quiet) {
                    call.complain(format_args!("{name} already has {} suffix -- unchanged", options.suffix));
                }
            }
            _ => self.replace(name, &stat, &format!("{name}{}", options.suffix))?,
        }
        Ok(())
    }

    fn print(&mut self, name: &str, stat: Option<&Stat>) -> io::Result<()> {
        if !self.options.tests {
            return self.convert(name, stat, &mut self.call.stdout.clone()).map(drop);
        }
        let plain = self.convert(name, stat, &mut io::sink())?;
        if self.options.lists {
            let packed = stat.ok_or_else(|| io::Error::other("-l needs a file"))?.size;
            if self.listed.is_empty() && !self.options.is_quiet {
                let header = format!("{:>19} {:>19}  ratio uncompressed_name", "compressed", "uncompressed");
                writeln!(self.call.stdout.clone(), "{header}")?;
            }
            self.listed.push((packed, plain));
            self.list(packed, plain, self.plain_name(name).as_deref().unwrap_or(name))?;
        } else if self.options.is_verbose {
            writeln!(self.call.stderr.clone(), "{name}:\t OK")?;
        }
        Ok(())
    }

    fn list(&self, packed: u64, plain: u64, name: &str) -> io::Result<()> {
        writeln!(self.call.stdout.clone(), "{packed:19} {plain:19} {} {name}", saving(packed, plain))
    }

    fn replace(&mut self, name: &str, stat: &Stat, target: &str) -> io::Result<()> {
        let (call, path) = (self.call, self.call.path(target));
        if files::lstat(&path).is_ok() {
            if !self.options.forces {
                self.warn(&format!("{target} already exists; not overwritten"));
                return Ok(());
            }
            files::unlink(&path)?;
        }
        let written = call.create(target, false).and_then(|mut output| {
            let plain = self.convert(name, Some(stat), &mut output)?;
            output.flush().map(|()| plain)
        });
        let plain = written.inspect_err(|_| _ = files::unlink(&path))?;
        files::chmod(&path, stat.mode)?;
        files::set_mtime(&path, stat.mtime, false)?;
        if self.options.is_verbose {
            let packed = if self.options.expands { stat.size } else { files::stat(&path)?.size };
            let verb = if self.options.keeps { "created" } else { "replaced with" };
            writeln!(call.stderr.clone(), "{name}:\t{} -- {verb} {target}", saving(packed, plain))?;
        }
        if self.options.keeps { Ok(()) } else { files::unlink(&call.path(name)) }
    }

    /// Gives the plain size.
    fn convert(&mut self, name: &str, stat: Option<&Stat>, output: &mut dyn Write) -> io::Result<u64> {
        let (call, options) = (self.call, self.options);
        let mut input = call.open(name)?;
        if !options.expands {
            let mut header = GzBuilder::new().operating_system(UNIX);
            if let Some(stat) = stat.filter(|_| !options.omits_name) {
                header = header.filename(name.rsplit('/').next().unwrap_or(name));
                header = header.mtime(u32::try_from(stat.mtime / 1000).unwrap_or(0));
            }
            let mut encoder = header.write(output, options.level);
            let size = pour(call, &mut input, &mut encoder)?;
            return encoder.finish().map(|_| size);
        }
        let (magic, mut input) = peek(input, 2)?;
        if magic != GZIP_MAGIC {
            let passes_on = options.forces && (options.to_stdout || name == "-");
            return if passes_on {
                pour(call, &mut input, output)
            } else {
                Err(io::Error::other("not in gzip format"))
            };
        }
        let mut members = Gunzip::new(input);
        let size = pour(call, &mut members, output)?;
        if members.has_trailing_garbage {
            self.warn(&format!("{name}: decompression OK, trailing garbage ignored"));
        }
        Ok(size)
    }
}
