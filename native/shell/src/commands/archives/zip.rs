use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};

use lexopt::prelude::*;
use zip::write::FullFileOptions;
use zip::{CompressionMethod, DateTime, PreparedZipFile, ZipArchive, ZipWriter};

use super::walk::Walk;
use crate::call::{Call, Failure, Status};
use crate::commands::shared::time;
use crate::commands::shared::wildcard::Wildcard;
use crate::files::{self, File, Kind, Stat};

const DAMAGED_STATUS: i32 = 3;
const NOTHING_TO_DO_STATUS: i32 = 12;
const CANNOT_WRITE_STATUS: i32 = 15;

type Archive = ZipArchive<BufReader<File>>;

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
struct Options {
    recurses: bool,
    is_quiet: bool,
    junks_paths: bool,
    keeps_links: bool,
    omits_directories: bool,
    omits_extras: bool,
    moves: bool,
    deletes: bool,
    updates: bool,
    level: Option<i64>,
    archive: String,
    names: Vec<String>,
    excluded: Vec<Wildcard>,
    included: Vec<Wildcard>,
}

struct Source {
    name: String,
    path: String,
    stat: Stat,
}

fn parse(call: &Call) -> Result<Options, Failure> {
    let (mut flags, mut options) = (call.flags(), Options::default());
    while let Some(arg) = flags.next()? {
        match arg {
            Short('r') | Long("recurse-paths") => options.recurses = true,
            Short('q') | Long("quiet") => options.is_quiet = true,
            Short('j') | Long("junk-paths") => options.junks_paths = true,
            Short('y') | Long("symlinks") => options.keeps_links = true,
            Short('D') | Long("no-dir-entries") => options.omits_directories = true,
            Short('X') => options.omits_extras = true,
            Short('m') | Long("move") => options.moves = true,
            Short('d') | Long("delete") => options.deletes = true,
            Short('u') | Long("update") => options.updates = true,
            Short(digit @ '0'..='9') => options.level = digit.to_digit(10).map(i64::from),
            Short('x' | 'i') | Long("exclude" | "include") => {
                let excludes = matches!(arg, Short('x') | Long("exclude"));
                let patterns = if excludes { &mut options.excluded } else { &mut options.included };
                for pattern in flags.values()? {
                    patterns.push(Wildcard::new(pattern.string()?.trim_start_matches("./")));
                }
            }
            Short('@') => options.names.extend(call.stdin().lines().collect::<io::Result<Vec<_>>>()?),
            Value(name) if options.archive.is_empty() => options.archive = name.string()?,
            Value(name) => options.names.push(name.string()?),
            other => return Err(other.unexpected().into()),
        }
    }
    if options.archive.is_empty() || options.names.iter().any(|name| name == "-") {
        return Err("name an archive and files: compressing stdin is not supported".into());
    }
    if options.archive != "-" && !options.archive.rsplit('/').next().is_some_and(|name| name.contains('.')) {
        options.archive += ".zip";
    }
    Ok(options)
}

pub fn run(call: &mut Call) -> Status {
    let options = parse(call)?;
    let mut zip = Zip { call, options: &options, sources: Vec::new() };
    let (name, path) = (&options.archive, call.path(&options.archive));
    let itself = files::stat(&path).ok().filter(|_| name != "-");
    let Ok(mut old) =
        itself.as_ref().map(|_| ZipArchive::new(BufReader::new(File::open(&path)?))).transpose()
    else {
        return zip.fail(DAMAGED_STATUS, "Zip file structure invalid");
    };
    if !options.deletes {
        zip.gather(itself.as_ref().map(|stat| stat.inode))?;
    }
    if name == "-" {
        let changes = zip.write(ZipWriter::new_stream(call.stdout.clone()), None)?;
        return zip.conclude(changes);
    }
    // The old archive stays whole until the new one is.
    let draft = format!("{path}.{}", jiff::Timestamp::now().as_nanosecond());
    let Ok(file) = File::create(&draft, false) else {
        return zip.fail(CANNOT_WRITE_STATUS, "Could not create output file");
    };
    let written = zip.write(ZipWriter::new(BufWriter::new(file)), old.as_mut());
    if matches!(written, Ok(1..)) {
        itself.map_or(Ok(()), |stat| files::chmod(&draft, stat.mode))?;
        files::rename(&draft, &path)?;
    } else {
        files::unlink(&draft)?;
    }
    zip.conclude(written?)
}

struct Zip<'a> {
    call: &'a Call,
    options: &'a Options,
    sources: Vec<Source>,
}

impl Zip<'_> {
    fn messages(&self) -> impl Write {
        if self.options.archive == "-" { self.call.stderr.clone() } else { self.call.stdout.clone() }
    }

    fn say(&self, line: &str) -> io::Result<()> {
        if self.options.is_quiet { Ok(()) } else { writeln!(self.messages(), "{line}") }
    }

    fn fail(&self, status: i32, reason: &str) -> Status {
        writeln!(self.messages(), "\nzip error: {reason} ({})", self.options.archive)?;
        Ok(status)
    }

    fn conclude(&self, changes: usize) -> Status {
        if changes == 0 {
            let is_current = self.options.updates && !self.sources.is_empty();
            return if is_current {
                Ok(NOTHING_TO_DO_STATUS)
            } else {
                self.fail(NOTHING_TO_DO_STATUS, "Nothing to do!")
            };
        }
        for Source { path, stat, .. } in self.sources.iter().rev().filter(|_| self.options.moves) {
            // A directory that holds excluded files stays.
            if stat.kind == Kind::Directory { _ = files::rmdir(path) } else { files::unlink(path)? }
        }
        Ok(0)
    }

    fn selects(&self, name: &str) -> bool {
        let Options { excluded, included, .. } = self.options;
        let matches = |pattern: &Wildcard| pattern.matches(name);
        !excluded.iter().any(matches) && (included.is_empty() || included.iter().any(matches))
    }

    fn gather(&mut self, itself: Option<i64>) -> Result<(), Failure> {
        let (options, mut inodes) = (self.options, HashMap::new());
        for operand in &options.names {
            let mut walk = Walk::new(operand, self.call.path(operand), !options.keeps_links);
            while let Some((found, stat)) = walk.next() {
                self.call.shell.check_awaited()?;
                let Ok(stat) = stat else {
                    self.say(&format!("\tzip warning: name not matched: {}", found.name))?;
                    continue;
                };
                let is_directory = stat.kind == Kind::Directory;
                if is_directory && options.recurses {
                    walk.enter(&found)?;
                }
                let parts: Vec<_> = found.name.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
                let whole = parts.join("/") + if is_directory { "/" } else { "" };
                let is_omitted = is_directory && (options.omits_directories || options.junks_paths);
                let Some(base) = parts
                    .last()
                    .filter(|_| !is_omitted && Some(stat.inode) != itself && self.selects(&whole))
                else {
                    continue;
                };
                let name = if options.junks_paths { (*base).to_owned() } else { whole };
                match inodes.insert(name.clone(), stat.inode) {
                    None => self.sources.push(Source { name, path: found.path, stat }),
                    Some(inode) if inode == stat.inode => {}
                    Some(_) => return Err(format!("cannot repeat names in zip file: {name}").into()),
                }
            }
        }
        Ok(())
    }

    /// Gives the number of members that changed.
    fn write(
        &self,
        writer: ZipWriter<impl Write + Seek>,
        old: Option<&mut Archive>,
    ) -> Result<usize, Failure> {
        let (mut writer, mut changes, mut present) = (writer.set_auto_large_file(), 0, HashSet::new());
        if let Some(old) = old {
            let sources: HashMap<_, _> = self.sources.iter().map(|source| (&*source.name, source)).collect();
            let names = self.options.names.iter().filter(|_| self.options.deletes);
            let doomed: Vec<_> = names.map(|name| Wildcard::new(name)).collect();
            writer.set_raw_comment(old.comment().into())?;
            for index in 0..old.len() {
                let member = old.by_index_raw(index)?;
                let name = member.name()?.into_owned();
                let is_due = |source: &&&Source| {
                    !self.options.updates || Some(self.time(&source.stat)) > member.last_modified()
                };
                if doomed.iter().any(|pattern| pattern.matches(&name)) && self.selects(&name) {
                    self.say(&format!("deleting: {name}"))?;
                    changes += 1;
                } else if let Some(source) = sources.get(&*name).filter(is_due) {
                    self.add(&mut writer, source, "updating")?;
                    changes += 1;
                } else {
                    writer.raw_copy_file(member)?;
                }
                present.insert(name);
            }
        }
        for source in self.sources.iter().filter(|source| !present.contains(&source.name)) {
            self.add(&mut writer, source, "  adding")?;
            changes += 1;
        }
        writer.finish()?.flush()?;
        Ok(changes)
    }

    fn time(&self, stat: &Stat) -> DateTime {
        let time = time::local(self.call, stat.mtime);
        let [month, day, hour, minute, second] =
            [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i8::cast_unsigned);
        DateTime::from_date_and_time(time.year().cast_unsigned(), month, day, hour, minute, second)
            .unwrap_or_default()
    }

    fn add(
        &self,
        writer: &mut ZipWriter<impl Write + Seek>,
        source: &Source,
        verb: &str,
    ) -> Result<(), Failure> {
        let Source { name, path, stat } = source;
        let mut stored = FullFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .unix_permissions(stat.mode)
            .last_modified_time(self.time(stat));
        if let (false, Ok(seconds)) = (self.options.omits_extras, u32::try_from(stat.mtime / 1000)) {
            stored = stored.with_extended_timestamp(Some(seconds), None, None)?;
        }
        let mut outcome = "stored 0%".to_owned();
        match stat.kind {
            Kind::Directory => writer.add_directory(name, stored)?,
            Kind::Link => writer.add_symlink(name, files::read_link(path)?, stored)?,
            Kind::File => {
                let bytes = self.call.read(path)?;
                let (size, level) = (bytes.len() as u64, self.options.level);
                let deflated =
                    stored.clone().compression_method(CompressionMethod::Deflated).compression_level(level);
                let packed = (level != Some(0))
                    .then(|| PreparedZipFile::from_data(name, deflated, &bytes))
                    .transpose()?;
                writer.add_prepared_file(match packed.filter(|packed| packed.compressed_size() < size) {
                    Some(packed) => {
                        outcome = format!(
                            "deflated {}%",
                            (200 * (size - packed.compressed_size()) / size).div_ceil(2)
                        );
                        packed
                    }
                    None => PreparedZipFile::from_data(name, stored, &bytes)?,
                })?;
            }
        }
        Ok(self.say(&format!("{verb}: {name} ({outcome})"))?)
    }
}
