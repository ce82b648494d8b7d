use std::io::{self, BufRead, BufReader, Read, Write};

use lexopt::prelude::*;
use zip::read::ZipFile;
use zip::{CompressionMethod, ExtraField, ZipArchive};

use super::destination::{Attributes, Destination};
use super::streams::{Input, pour, report};
use crate::call::{Call, Failure, Status};
use crate::commands::shared::time;
use crate::commands::shared::wildcard::Wildcard;
use crate::files::{self, File};

const WARNING_STATUS: i32 = 1;
const DAMAGED_STATUS: i32 = 2;
const NO_ARCHIVE_STATUS: i32 = 9;
const NO_MATCH_STATUS: i32 = 11;
const MAX_LINK_BYTES: u64 = 4096;

type Member<'a> = ZipFile<'a, BufReader<File>>;

#[derive(Clone, Copy, PartialEq, Default)]
enum Action {
    #[default]
    Extract,
    List,
    Names,
    Print,
    Test,
}

#[derive(Default)]
struct Options {
    action: Action,
    quietness: usize,
    junks_paths: bool,
    /// If it is unset, each answer comes from stdin.
    overwrites: Option<bool>,
    directory: Option<String>,
    archive: Option<String>,
    wanted: Vec<String>,
    excluded: Vec<Wildcard>,
}

fn parse(call: &Call) -> Result<Options, Failure> {
    let (mut flags, mut options, mut excludes) = (call.flags(), Options::default(), false);
    while let Some(arg) = flags.next()? {
        match arg {
            Short('l') => options.action = Action::List,
            Short('p') => (options.action, options.quietness) = (Action::Print, 2),
            Short('t') => options.action = Action::Test,
            Short('Z') => {
                if !matches!(flags.value()?.to_str(), Some("1" | "-1")) {
                    return Err("-Z is supported only as -Z1".into());
                }
                (options.action, options.quietness) = (Action::Names, 2);
            }
            Short('q') => options.quietness += 1,
            Short('j') => options.junks_paths = true,
            Short('o') => options.overwrites = Some(true),
            Short('n') => options.overwrites = Some(false),
            Short('d') => options.directory = Some(flags.value()?.string()?),
            Short('x') => excludes = true,
            Value(name) if options.archive.is_none() => options.archive = Some(name.string()?),
            Value(name) if excludes => options.excluded.push(Wildcard::new(&name.string()?)),
            Value(name) => options.wanted.push(name.string()?),
            other => return Err(other.unexpected().into()),
        }
    }
    Ok(options)
}

pub fn run(call: &mut Call) -> Status {
    let options = parse(call)?;
    let given = options.archive.clone().ok_or("name an archive")?;
    let mut names = [given.clone(), format!("{given}.zip")].into_iter();
    let is_file =
        |name: &String| files::stat(&call.path(name)).is_ok_and(|stat| stat.kind == files::Kind::File);
    let Some(name) = names.find(is_file) else {
        call.complain(format_args!("cannot find or open {given} or {given}.zip"));
        return Ok(NO_ARCHIVE_STATUS);
    };
    let mut unzip = Unzip { call, answers: call.stdin(), options, status: 0, links: Vec::new() };
    unzip.say(0, &format!("Archive:  {name}"))?;
    let Ok(mut archive) = ZipArchive::new(BufReader::new(File::open(&call.path(&name))?)) else {
        call.complain(format_args!("{name} is not a zip archive, or it is damaged"));
        return Ok(NO_ARCHIVE_STATUS);
    };
    let chosen = unzip.choose(&archive)?;
    match unzip.options.action {
        Action::List => unzip.list(&mut archive, &chosen)?,
        Action::Names => chosen.iter().try_for_each(|(_, name)| writeln!(call.stdout.clone(), "{name}"))?,
        _ => unzip.unpack(&mut archive, &chosen)?,
    }
    if unzip.options.action == Action::Test && unzip.status == 0 {
        let scope = if chosen.len() == archive.len() { "compressed data of" } else { "the files tested of" };
        unzip.say(1, &format!("No errors detected in {scope} {name}."))?;
    }
    Ok(unzip.status)
}

struct Unzip<'a> {
    call: &'a Call,
    answers: Input,
    options: Options,
    status: i32,
    links: Vec<String>,
}

impl Unzip<'_> {
    fn say(&self, up_to_quietness: usize, line: &str) -> io::Result<()> {
        if self.options.quietness > up_to_quietness {
            Ok(())
        } else {
            writeln!(self.call.stdout.clone(), "{line}")
        }
    }

    fn choose(&mut self, archive: &ZipArchive<BufReader<File>>) -> Result<Vec<(usize, String)>, Failure> {
        let mut wanted: Vec<_> =
            self.options.wanted.iter().map(|name| (name, Wildcard::new(name), false)).collect();
        let mut chosen = Vec::new();
        for (index, name) in archive.file_names().enumerate() {
            let (name, mut is_wanted) = (name?, wanted.is_empty());
            for (_, _, is_found) in wanted.iter_mut().filter(|(_, pattern, _)| pattern.matches(&name)) {
                (*is_found, is_wanted) = (true, true);
            }
            if is_wanted && !self.options.excluded.iter().any(|pattern| pattern.matches(&name)) {
                chosen.push((index, name.into_owned()));
            }
        }
        if self.options.action == Action::List {
            self.status = if chosen.is_empty() { NO_MATCH_STATUS } else { 0 };
            return Ok(chosen);
        }
        for (name, ..) in wanted.iter().filter(|(_, _, is_found)| !is_found) {
            self.call.complain(format_args!("filename not matched: {name}"));
            self.status = NO_MATCH_STATUS;
        }
        Ok(chosen)
    }

    /// In epoch milliseconds.
    fn mtime(&self, member: &Member) -> Option<i64> {
        let exact = member.extra_data_fields().find_map(|field| match field {
            ExtraField::ExtendedTimestamp(times) => times.mod_time(),
            _ => None,
        });
        exact.map(|seconds| i64::from(seconds) * 1000).or_else(|| {
            let local: jiff::civil::DateTime = member.last_modified()?.to_string().parse().ok()?;
            Some(local.to_zoned_datetime(time::zone(self.call)).ok()?.timestamp().as_millisecond())
        })
    }

    fn list(
        &self,
        archive: &mut ZipArchive<BufReader<File>>,
        chosen: &[(usize, String)],
    ) -> Result<(), Failure> {
        self.say(1, "  Length      Date    Time    Name\n---------  ---------- -----   ----")?;
        let (mut total, count) = (0_u64, chosen.len());
        for (index, name) in chosen {
            let member = archive.by_index_raw(*index)?;
            let time = time::local(self.call, self.mtime(&member).unwrap_or(0)).strftime("%F %R");
            writeln!(self.call.stdout.clone(), "{:9}  {time}   {name}", member.size())?;
            total = total.saturating_add(member.size());
        }
        let plural = if count == 1 { "" } else { "s" };
        Ok(self.say(
            1,
            &format!(
                "{:30}-------\n{total:<30}{count} file{plural}",
                "---------",
                total = format!("{total:9}")
            ),
        )?)
    }

    fn unpack(
        &mut self,
        archive: &mut ZipArchive<BufReader<File>>,
        chosen: &[(usize, String)],
    ) -> Result<(), Failure> {
        let (call, action) = (self.call, self.options.action);
        let directory = call.path(self.options.directory.as_deref().unwrap_or("."));
        if action == Action::Extract
            && files::stat(&directory).is_err()
            && let Err(error) = files::mkdir(&directory, false)
        {
            self.status = report(call, &directory, error).map(|()| DAMAGED_STATUS)?;
            return Ok(());
        }
        let mut destination =
            Destination::new(if action == Action::Extract { &directory } else { &call.cwd })?;
        for (index, name) in chosen {
            let outcome =
                archive.by_index(*index).map_err(io::Error::from).and_then(|mut member| match action {
                    Action::Print => pour(call, &mut member, &mut call.stdout.clone()).map(drop),
                    Action::Test => pour(call, &mut member, &mut io::sink())
                        .and_then(|_| self.say(0, &format!("    testing: {name:22}   OK"))),
                    _ => self.extract(&mut destination, &mut member, name),
                });
            if let Err(error) = outcome {
                self.status = report(call, name, error).map(|()| DAMAGED_STATUS)?;
            }
        }
        if !self.links.is_empty() {
            self.say(0, &format!("finishing deferred symbolic links:\n{}", self.links.join("\n")))?;
        }
        Ok(destination.finish()?)
    }

    fn extract(&mut self, destination: &mut Destination, member: &mut Member, name: &str) -> io::Result<()> {
        if self.options.junks_paths && member.is_dir() {
            return Ok(());
        }
        let mut parts: Vec<_> = name.split('/').filter(|part| !matches!(*part, "" | "." | "..")).collect();
        if self.options.junks_paths {
            parts.drain(..parts.len().saturating_sub(1));
        } else if name.starts_with('/') || name.split('/').any(|part| part == "..") {
            self.call.complain(format_args!("{name}: dropped the parts that leave the target directory"));
            self.status = self.status.max(WARNING_STATUS);
        }
        let place = destination.place(&parts.join("/"))?;
        parts.splice(..0, self.options.directory.as_deref().map(|directory| directory.trim_end_matches('/')));
        let shown = parts.join("/");
        let mode = member.unix_mode().filter(|mode| mode & 0o777 != 0);
        let mode = mode.unwrap_or(!files::umask() & if member.is_dir() { 0o777 } else { 0o666 });
        let attributes = Attributes { mode, mtime: self.mtime(member) };
        if place.occupant.is_some() && (member.is_dir() || !self.may_replace(&shown)?) {
            Ok(())
        } else if member.is_dir() {
            destination.directory(place, attributes)?;
            self.say(0, &format!("   creating: {shown}/"))
        } else if member.is_symlink() {
            let target = io::read_to_string(member.take(MAX_LINK_BYTES))?;
            destination.link(&place, &target)?;
            self.links.push(format!("  {shown:22} -> {target}"));
            self.say(0, &format!("    linking: {shown:22}  -> {target} "))
        } else {
            let verb =
                if member.compression() == CompressionMethod::Stored { "extracting" } else { "inflating" };
            destination.file(self.call, &place, member, attributes)?;
            self.say(0, &format!("{verb:>11}: {shown:22}  "))
        }
    }

    fn may_replace(&mut self, name: &str) -> io::Result<bool> {
        if let Some(overwrites) = self.options.overwrites {
            return Ok(overwrites);
        }
        self.call.complain(format_args!("replace {name}? [y]es, [n]o, [A]ll, [N]one"));
        let mut answer = String::new();
        if self.answers.read_line(&mut answer)? == 0 {
            self.call.complain("no answer, so no file is replaced; -o replaces them");
            self.status = self.status.max(WARNING_STATUS);
        }
        if answer.is_empty() || answer.starts_with(['A', 'N']) {
            self.options.overwrites = Some(answer.starts_with('A'));
        }
        Ok(answer.starts_with(['y', 'Y', 'A']))
    }
}
