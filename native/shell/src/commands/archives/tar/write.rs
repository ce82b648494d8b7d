use std::io::{self, BufWriter, Read, Write};

use bzip2::write::BzEncoder;
use flate2::write::GzEncoder;
use jiff::civil::DateTime;
use tar::{EntryType, Header};

use super::read::Member;
use super::rename::renamed;
use super::{Action, Codec, Options, is_excluded, within};
use crate::call::{Call, Failure};
use crate::commands::archives::streams::{pour, report};
use crate::commands::archives::walk::Walk;
use crate::commands::shared::time;
use crate::files::{self, Kind, Stat};
use crate::system_files::{USER, USER_ID};

const BLOCK_BYTES: u64 = 512;
const RECORD_BYTES: u64 = 20 * BLOCK_BYTES;
const NAME_BYTES: usize = 100;

pub fn parse_time(call: &Call, text: &str) -> Result<i64, Failure> {
    let in_zone = |text: &str, zone| {
        Some(text.trim().parse::<DateTime>().ok()?.to_zoned_datetime(zone).ok()?.timestamp())
    };
    let time = text.parse().ok().or_else(|| in_zone(text, time::zone(call)));
    let time = time.or_else(|| in_zone(&text.replace("UTC", ""), jiff::tz::TimeZone::UTC));
    let seconds = time.map(jiff::Timestamp::as_second).or_else(|| text.strip_prefix('@')?.parse().ok());
    Ok(seconds.ok_or_else(|| format!("--mtime takes @seconds or an ISO date, not '{text}'"))?)
}

fn codec(options: &Options) -> Result<Codec, Failure> {
    Ok(match (options.codec, options.archive.rsplit('.').next().unwrap_or_default()) {
        (Codec::BySuffix, "gz" | "tgz") => Codec::Gzip,
        (Codec::BySuffix, "bz2" | "tbz" | "tbz2") => Codec::Bzip2,
        (Codec::BySuffix, suffix @ ("xz" | "txz" | "zst" | "tzst" | "lz" | "lzma" | "lzo" | "Z")) => {
            return Err(format!("{suffix} compression is not supported").into());
        }
        (Codec::BySuffix, _) => Codec::None,
        (codec, _) => codec,
    })
}

/// The members of the archive that is appended to.
fn earlier_members(call: &Call, options: &Options) -> io::Result<Vec<u8>> {
    let mut bytes = match call.read(&options.archive) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        other => other?,
    };
    let mut end = 0;
    for entry in tar::Archive::new(&*bytes).entries()? {
        let entry =
            entry.map_err(|_| io::Error::other("Can only append to a whole, uncompressed archive"))?;
        end = entry.raw_file_position() + entry.size().next_multiple_of(BLOCK_BYTES);
    }
    bytes.truncate(usize::try_from(end).map_err(io::Error::other)?);
    Ok(bytes)
}

pub fn run(call: &Call, options: &Options) -> Result<bool, Failure> {
    let (appends, name, codec) = (options.action == Some(Action::Append), &options.archive, codec(options)?);
    if options.operands.is_empty() && !options.has_list {
        return Err("Cowardly refusing to create an empty archive".into());
    } else if appends && (codec != Codec::None || name == "-") {
        return Err("Can only append to an uncompressed file".into());
    }
    let earlier = if appends { earlier_members(call, options)? } else { Vec::new() };
    let mut file = call
        .create(if name == "-" { "/dev/stdout" } else { name }, false)
        .map_err(|error| format!("{name}: Cannot open: {error}"))?;
    let pack = |output: &mut dyn Write| {
        let mut output = BufWriter::new(output);
        output.write_all(&earlier)?;
        let size = earlier.len() as u64;
        let mut packer =
            Packer { call, options, output: &mut output, size, packed: Vec::new(), is_good: true };
        packer.pack_all()?;
        let outcome = (packer.is_good, packer.packed);
        output.into_inner().map(|_| outcome).map_err(io::IntoInnerError::into_error)
    };
    let (mut is_good, packed) = match codec {
        Codec::Gzip => {
            let mut encoder = GzEncoder::new(&mut file, flate2::Compression::default());
            pack(&mut encoder).and_then(|outcome| encoder.finish().map(|_| outcome))?
        }
        Codec::Bzip2 => {
            let mut encoder = BzEncoder::new(&mut file, bzip2::Compression::best());
            pack(&mut encoder).and_then(|outcome| encoder.finish().map(|_| outcome))?
        }
        _ => pack(&mut file)?,
    };
    file.flush()?;
    for (path, kind) in packed.iter().rev().filter(|_| options.removes_files) {
        if let Err(error) = if *kind == Kind::Directory { files::rmdir(path) } else { files::unlink(path) } {
            is_good = report(call, path, error).map(|()| false)?;
        }
    }
    if options.operands.last().is_some_and(|last| last.exclusions < options.exclusions.len()) {
        call.complain("--exclude has no effect after the last name");
        is_good = false;
    }
    Ok(is_good)
}

struct Packer<'a> {
    call: &'a Call,
    options: &'a Options,
    output: &'a mut dyn Write,
    size: u64,
    packed: Vec<(String, Kind)>,
    is_good: bool,
}

impl Packer<'_> {
    fn pack_all(&mut self) -> io::Result<()> {
        let (call, options) = (self.call, self.options);
        let itself = files::stat(&call.path(&options.archive)).ok().map(|stat| stat.inode);
        let mut listing = if options.archive == "-" { call.stderr.clone() } else { call.stdout.clone() };
        let mut removed = String::new();
        for operand in &options.operands {
            let mut walk =
                Walk::new(&operand.name, within(&operand.directory, &operand.name), options.follows_links);
            while let Some((found, stat)) = walk.next() {
                let name = found.name.trim_end_matches('/');
                if is_excluded(&options.exclusions[..operand.exclusions], name) {
                    continue;
                }
                let opened = stat.and_then(|stat| Ok((self.open(&found.path, &stat)?, stat)));
                let ((link, mut content), stat) = match opened {
                    Ok((_, stat)) if Some(stat.inode) == itself => {
                        call.complain(format_args!("{name}: file is the archive; not dumped"));
                        continue;
                    }
                    Ok(opened) => opened,
                    Err(error) => {
                        self.is_good =
                            report(call, &format!("{name}: Cannot stat"), error).map(|()| false)?;
                        continue;
                    }
                };
                let name = if stat.kind == Kind::Directory { format!("{name}/") } else { name.to_owned() };
                let stored = relative(&name);
                let prefix = &name[..name.len() - stored.len()];
                if !prefix.is_empty() && prefix != removed {
                    call.complain(format_args!("Removing leading `{prefix}' from member names"));
                    prefix.clone_into(&mut removed);
                }
                let member = self.member(if stored.is_empty() { "./" } else { stored }, &link, &stat)?;
                self.append(&member, &mut content)?;
                Member { name, ..member }.show(call, options, options.verbosity, &mut listing)?;
                if stat.kind == Kind::Directory && !options.is_shallow {
                    walk.enter(&found)?;
                }
                self.packed.push((found.path, stat.kind));
            }
        }
        self.pad_to((self.size + 2 * BLOCK_BYTES).next_multiple_of(RECORD_BYTES))
    }

    /// A link's target, and a file's content.
    fn open(&self, path: &str, stat: &Stat) -> io::Result<(String, Box<dyn Read>)> {
        Ok(match stat.kind {
            Kind::File => (String::new(), self.call.open(path)?),
            Kind::Link => (files::read_link(path)?, Box::new(io::empty())),
            Kind::Directory => (String::new(), Box::new(io::empty())),
        })
    }

    fn member(&self, name: &str, link: &str, stat: &Stat) -> io::Result<Member> {
        let (kind, size) = match stat.kind {
            Kind::File => (EntryType::Regular, stat.size),
            Kind::Directory => (EntryType::Directory, 0),
            Kind::Link => (EntryType::Symlink, 0),
        };
        let Options { owner, group, mtime, has_numeric_owner, .. } = *self.options;
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(stat.mode);
        let [owner, group] = [owner, group].map(|id| id.unwrap_or(USER_ID));
        let name_of = |id| match id {
            0 if !has_numeric_owner => "root",
            USER_ID if !has_numeric_owner => USER,
            _ => "",
        };
        header.set_uid(owner);
        header.set_gid(group);
        header.set_mtime(mtime.unwrap_or(stat.mtime / 1000).try_into().unwrap_or(0));
        header.set_username(name_of(owner))?;
        header.set_groupname(name_of(group))?;
        let renames = &self.options.renames;
        Ok(Member { header, name: renamed(renames, name, false)?, link: renamed(renames, link, true)?, size })
    }

    /// The crate's `Builder` would tidy names, but `./a` has to stay `./a`.
    fn append(&mut self, member: &Member, content: &mut dyn Read) -> io::Result<()> {
        for (text, kind) in [(&member.link, EntryType::GNULongLink), (&member.name, EntryType::GNULongName)] {
            if text.len() > NAME_BYTES {
                let mut header = member.header.clone();
                header.set_entry_type(kind);
                let (name, size) = ("././@LongLink".to_owned(), text.len() as u64 + 1);
                self.append(
                    &Member { header, name, link: String::new(), size },
                    &mut format!("{text}\0").as_bytes(),
                )?;
            }
        }
        let mut header = member.header.clone();
        member.name.as_bytes().read(&mut header.as_old_mut().name).map(drop)?;
        member.link.as_bytes().read(&mut header.as_old_mut().linkname).map(drop)?;
        header.set_size(member.size);
        header.set_cksum();
        // GNU's spelling of the sum, so that a reproducible archive has the same bytes.
        let sum = format!("{:06o}\0 ", header.cksum()?);
        header.as_old_mut().cksum.copy_from_slice(sum.as_bytes());
        self.output.write_all(header.as_bytes())?;
        if pour(self.call, &mut content.take(member.size), self.output)? < member.size {
            return Err(io::Error::other(format!("{}: File shrank as it was read", member.name)));
        }
        self.size += BLOCK_BYTES + member.size;
        self.pad_to(self.size.next_multiple_of(BLOCK_BYTES))
    }

    fn pad_to(&mut self, size: u64) -> io::Result<()> {
        self.size += io::copy(&mut io::repeat(0).take(size - self.size), self.output)?;
        Ok(())
    }
}

/// What follows the last `..` and any leading slashes.
fn relative(name: &str) -> &str {
    let mut climbs = name.rmatch_indices("../").filter(|(at, _)| *at == 0 || name[..*at].ends_with('/'));
    name[climbs.next().map_or(0, |(at, climb)| at + climb.len())..].trim_start_matches('/')
}
