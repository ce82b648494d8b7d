use std::io::{self, Read, Write};

use tar::{Entry, EntryType, Header};

use super::rename::renamed;
use super::{Action, Codec, Existing, Options, covers, is_excluded};
use crate::call::{Call, Failure};
use crate::commands::archives::destination::{Attributes, Destination};
use crate::commands::archives::streams::{GZIP_MAGIC, Gunzip, peek, pour, report};
use crate::commands::pattern::is_utf8;
use crate::commands::shared::escape::escaped;
use crate::commands::shared::time;
use crate::commands::shared::wildcard::Wildcard;
use crate::files;

pub struct Member {
    pub header: Header,
    pub name: String,
    pub link: String,
    pub size: u64,
}

impl Member {
    fn of(entry: &Entry<impl Read>) -> io::Result<Self> {
        let text = |bytes: &[u8]| match str::from_utf8(bytes) {
            Ok(text) => Ok(text.to_owned()),
            Err(_) => Err(io::Error::other(format!("{}: Name is not UTF-8", bytes.escape_ascii()))),
        };
        let (name, link) = (text(&entry.path_bytes())?, text(&entry.link_name_bytes().unwrap_or_default())?);
        Ok(Self { header: entry.header().clone(), name, link, size: entry.size() })
    }

    /// In epoch milliseconds.
    fn mtime(&self) -> i64 {
        self.header.mtime().unwrap_or(0).cast_signed().saturating_mul(1000)
    }

    pub fn show(
        &self,
        call: &Call,
        options: &Options,
        verbosity: u8,
        output: &mut dyn Write,
    ) -> io::Result<()> {
        let Self { header, link, size, .. } = self;
        let [name, link] = [&self.name, link].map(|name| escaped(name, !is_utf8(&call.env)));
        if verbosity < 2 {
            return if verbosity == 0 { Ok(()) } else { writeln!(output, "{name}") };
        }
        let (kind, target) = match header.entry_type() {
            EntryType::Directory => ('d', String::new()),
            EntryType::Symlink => ('l', format!(" -> {link}")),
            EntryType::Link => ('h', format!(" link to {link}")),
            _ => ('-', String::new()),
        };
        let mode = header.mode()?;
        let letter = |(bit, letter)| if mode & (0o400_u32 >> bit) == 0 { '-' } else { letter };
        let letters: String = "rwxrwxrwx".char_indices().map(letter).collect();
        let who = |name: Option<&[u8]>, id: io::Result<u64>| match name {
            Some(name @ [_, ..]) if !options.has_numeric_owner => name.escape_ascii().to_string(),
            _ => id.unwrap_or(0).to_string(),
        };
        let owners = format!(
            "{}/{}",
            who(header.username_bytes(), header.uid()),
            who(header.groupname_bytes(), header.gid())
        );
        let width = 18_usize.saturating_sub(owners.len());
        let time = time::local(call, self.mtime()).strftime("%F %R");
        writeln!(output, "{kind}{letters} {owners} {size:width$} {time} {name}{target}")
    }
}

fn open(call: &Call, options: &Options) -> Result<Box<dyn Read>, Failure> {
    let name = &options.archive;
    let opened = call.open(name).and_then(|input| peek(input, 4));
    let (magic, input) = opened.map_err(|error| format!("{name}: Cannot open: {error}"))?;
    Ok(match options.codec {
        _ if magic.starts_with(GZIP_MAGIC) => Box::new(Gunzip::new(input)),
        _ if magic.starts_with(b"BZh") => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
        _ if magic == b"\xfd7zX" => return Err("xz compression is not supported".into()),
        _ if magic == b"\x28\xb5\x2f\xfd" => return Err("zstd compression is not supported".into()),
        Codec::Gzip => return Err(format!("{name}: not in gzip format").into()),
        Codec::Bzip2 => return Err(format!("{name}: not in bzip2 format").into()),
        _ if magic.is_empty() => return Err("This does not look like a tar archive".into()),
        _ => input,
    })
}

pub fn run(call: &Call, options: &Options) -> Result<bool, Failure> {
    let mut archive = tar::Archive::new(open(call, options)?);
    let (extracts, operands) = (options.action == Some(Action::Extract), &options.operands);
    let directory = operands.first().map_or(&options.directory, |first| &first.directory);
    if operands.iter().any(|operand| operand.directory != *directory) {
        return Err("-C between the names of members is not supported".into());
    }
    let mut destination =
        Destination::new(directory).map_err(|error| format!("{directory}: Cannot open: {error}"))?;
    let pattern = |name: &str| {
        if options.has_wildcards { Wildcard::new(name) } else { Wildcard::Plain(name.to_owned()) }
    };
    let mut wanted: Vec<_> =
        operands.iter().map(|it| (pattern(it.name.trim_end_matches('/')), false)).collect();
    let mut listing = if options.to_stdout { call.stderr.clone() } else { call.stdout.clone() };
    let (mut is_good, mut has_warned) = (true, false);
    for entry in archive.entries()? {
        call.shell.check_awaited()?;
        let mut entry = entry.map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => error,
            _ => io::Error::other("This does not look like a tar archive, or it is damaged"),
        })?;
        let member = Member::of(&entry)?;
        let mut is_wanted = wanted.is_empty();
        for (_, is_found) in wanted.iter_mut().filter(|(pattern, _)| covers(pattern, &member.name)) {
            (*is_found, is_wanted) = (true, true);
        }
        let is_comment = member.header.entry_type().is_pax_global_extensions();
        let is_stripped = extracts && stripped(&member.name, options.stripped).is_empty();
        if !is_wanted
            || is_comment
            || is_stripped
            || is_excluded(&options.exclusions, member.name.trim_end_matches('/'))
        {
            continue;
        }
        if member.name.starts_with('/') && !std::mem::replace(&mut has_warned, true) {
            call.complain("Removing leading `/' from member names");
        }
        member.show(call, options, options.verbosity.saturating_add(u8::from(!extracts)), &mut listing)?;
        if extracts && options.to_stdout {
            pour(call, &mut entry, &mut call.stdout.clone())?;
        } else if extracts && let Err(error) = extract(call, options, &mut destination, &member, &mut entry) {
            is_good = report(call, &member.name, error).map(|()| false)?;
        }
    }
    destination.finish()?;
    // The checksum of a compressed archive is at its very end.
    pour(call, &mut archive.into_inner(), &mut io::sink())?;
    for (operand, _) in operands.iter().zip(wanted).filter(|(_, (_, is_found))| !is_found) {
        call.complain(format_args!("{}: Not found in archive", operand.name));
        is_good = false;
    }
    Ok(is_good)
}

fn stripped(name: &str, count: usize) -> &str {
    name.trim_start_matches('/').splitn(count.saturating_add(1), '/').nth(count).unwrap_or_default()
}

fn extract(
    call: &Call,
    options: &Options,
    destination: &mut Destination,
    member: &Member,
    content: &mut dyn Read,
) -> io::Result<()> {
    if member.name.contains("/GNUSparseFile.") {
        return Err(io::Error::other("Sparse files in the pax format are not supported"));
    }
    let moved = |name| renamed(&options.renames, stripped(name, options.stripped), false);
    let place = destination.place(&moved(&member.name)?)?;
    let mode = member.header.mode()? & if options.masks_modes { !files::umask() } else { !0 };
    let attributes = Attributes { mode, mtime: (!options.touches).then(|| member.mtime()) };
    let kind = if member.name.ends_with('/') { EntryType::Directory } else { member.header.entry_type() };
    if place.occupant.is_some() && options.existing != Existing::Replace {
        let is_refused = options.existing == Existing::Refuse && !kind.is_dir();
        return if is_refused { Err(files::error(io::ErrorKind::AlreadyExists)) } else { Ok(()) };
    }
    match kind {
        EntryType::Directory => destination.directory(place, attributes),
        EntryType::Symlink => destination.link(&place, &renamed(&options.renames, &member.link, true)?),
        EntryType::Link => destination.copy(&place, &moved(&member.link)?, attributes),
        EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
            destination.file(call, &place, content, attributes)
        }
        _ => Err(io::Error::other("Cannot create a device or a pipe")),
    }
}
