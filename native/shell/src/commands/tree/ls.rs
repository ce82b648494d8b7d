use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::io::{self, Write};

use jiff::Timestamp;

use super::facts::{self, Scale};
use super::options::{Options, unsupported};
use super::resolve::{self, MayLack};
use super::{Attempt, Step, each, names, say};
use crate::call::{Call, Status};
use crate::commands::shared::ordering;
use crate::commands::shared::time;
use crate::commands::shared::wildcard::Wildcards;
use crate::files::{self, Kind, Stat};

const FLAGS: &str = "1 a,all A,almost-all B,ignore-backups d,directory F,classify g G,no-group h,human-readable \
    H,dereference-command-line i,inode I,ignore= k,kibibytes l L,dereference m n,numeric-uid-gid N,literal o p \
    Q,quote-name r,reverse R,recursive s,size S t U v X block-size= color? file-type full-time \
    group-directories-first hide= si sort= time-style= z,zero";
const HALF_A_YEAR_MS: i64 = 15_778_476_000;
const LINE_WIDTH: usize = 80;

struct Entry {
    path: String,
    /// Its name is the one to show.
    stat: Stat,
}

struct Listing<'a> {
    call: &'a Call,
    options: &'a Options,
    is_long: bool,
    order: fn(&Stat, &Stat) -> Ordering,
    scale: Option<Scale>,
    /// For old files and for recent ones.
    time_formats: [&'a str; 2],
    ignored: Wildcards,
    has_printed: bool,
    /// The real paths of the directories being listed, since `-L` can lead back to one.
    ancestors: Vec<String>,
}

pub fn run(call: &mut Call) -> Status {
    let options = &Options::parse(&call.args, FLAGS)?;
    let mut listing = Listing::new(call, options)?;
    let operands = options.operands_or_here();
    let mut entries = Vec::new();
    let missing = each(call, &operands, |name| {
        entries.push(listing.operand(name).or_cannot("access", name)?);
        Ok(0)
    })?;
    listing.sort(&mut entries);
    let (directories, others): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|entry| entry.stat.kind == Kind::Directory && !options.has("d"));
    listing.print(&others, &directories)?;
    listing.has_printed = !others.is_empty();
    let is_titled = operands.len() > 1 || options.has("R");
    let unread = each(call, &directories, |entry| listing.directory(&entry.stat.name, is_titled))?;
    Ok(2 * missing.max(unread))
}

impl<'a> Listing<'a> {
    fn new(call: &'a Call, options: &'a Options) -> Step<Self> {
        match options.value("color") {
            None | Some("never" | "no" | "none" | "auto" | "tty" | "if-tty") => {}
            Some(when) => return unsupported("--color", if when.is_empty() { "always" } else { when }),
        }
        let key = options.last_of(&["S", "t", "U", "v", "X", "sort"]);
        let order: fn(&Stat, &Stat) -> Ordering =
            match key.map(|(flag, word)| if flag == "sort" { word } else { flag }) {
                None | Some("U" | "none") => |_, _| Ordering::Equal,
                Some("S" | "size") => |one, other| facts::size(other).cmp(&facts::size(one)),
                Some("t" | "time") => |one, other| other.mtime.cmp(&one.mtime),
                Some("v" | "version") => {
                    |one, other| ordering::version(one.name.as_bytes(), other.name.as_bytes())
                }
                Some("X" | "extension") => |one, other| extension(&one.name).cmp(extension(&other.name)),
                Some(other) => return unsupported("--sort", other),
            };
        let scale = match options.winner(&["h", "si", "block-size"]) {
            Some("h") => Some(Scale::Human(1024)),
            Some("si") => Some(Scale::Human(1000)),
            _ => options.value("block-size").map(Scale::of_block_size).transpose()?,
        };
        let style = options.value("time-style").or(options.has("full-time").then_some("full-iso"));
        let time_formats = match style.or(call.env.get("TIME_STYLE").map(String::as_str)) {
            None | Some("locale") => ["%b %e  %Y", "%b %e %H:%M"],
            Some("full-iso") => [facts::FULL_TIME; 2],
            Some("long-iso") => ["%Y-%m-%d %H:%M"; 2],
            Some("iso") => ["%Y-%m-%d ", "%m-%d %H:%M"],
            Some(other) => match other.strip_prefix('+') {
                Some(format) => format.split_once('\n').map_or([format; 2], Into::into),
                None => return unsupported("--time-style", other),
            },
        };
        let hidden = options.values("hide").filter(|_| options.winner(&["a", "A"]).is_none());
        let ignored =
            Wildcards::new(options.values("I").chain(hidden).chain(options.has("B").then_some("*~")));
        let is_long = options.winner(&["l", "g", "n", "o", "full-time", "m"]).is_some_and(|flag| flag != "m");
        Ok(Self {
            call,
            options,
            is_long,
            order,
            scale,
            time_formats,
            ignored,
            has_printed: false,
            ancestors: Vec::new(),
        })
    }

    fn operand(&self, name: &str) -> io::Result<Entry> {
        let path = self.call.path(name);
        let mut stat = facts::look(&path, self.options.has("L") || self.options.has("H"))?;
        if stat.kind == Kind::Link && !self.is_long && self.options.winner(&["d", "F"]).is_none() {
            stat = files::stat(&path).ok().filter(|target| target.kind == Kind::Directory).unwrap_or(stat);
        }
        Ok(Entry { path, stat: Stat { name: name.to_owned(), ..stat } })
    }

    fn sort(&self, entries: &mut [Entry]) {
        if self.options.has("U") || self.options.value("sort") == Some("none") {
            return;
        }
        entries.sort_by(|one, other| {
            (self.order)(&one.stat, &other.stat).then_with(|| one.stat.name.cmp(&other.stat.name))
        });
        if self.options.has("r") {
            entries.reverse();
        }
        if self.options.has("group-directories-first") {
            entries.sort_by_cached_key(|entry| !facts::is_directory(&entry.path));
        }
    }

    /// The gate lists nothing above the root, so there it shows the ways down that the shell knows.
    fn list(&self, directory: &str) -> io::Result<Vec<Stat>> {
        files::list(directory).or_else(|error| {
            if error.kind() != io::ErrorKind::NotFound {
                return Err(error);
            }
            let real = resolve::canonical(directory, MayLack::Nothing, true)?;
            let home = self.call.env.get("HOME").map_or("/", String::as_str);
            let known = [home, &self.call.cwd, "/tmp"].into_iter().flat_map(names::lineage);
            let below: BTreeSet<_> =
                known.filter(|path| *path != real && names::parent(path) == real).collect();
            let named =
                |path| files::stat(path).ok().map(|stat| Stat { name: names::base(path).into(), ..stat });
            Ok(below.into_iter().filter_map(named).collect())
        })
    }

    fn read(&self, directory: &str) -> io::Result<Vec<Entry>> {
        let mut stats = self.list(directory)?;
        match self.options.winner(&["a", "A"]) {
            None => stats.retain(|stat| !stat.name.starts_with('.')),
            Some("a") => {
                let own = files::stat(directory)?;
                let above = files::stat(&names::join(directory, "..")).unwrap_or_else(|_| own.clone());
                stats.splice(
                    ..0,
                    [(".", own), ("..", above)].map(|(name, stat)| Stat { name: name.into(), ..stat }),
                );
            }
            Some(_) => {}
        }
        stats.retain(|stat| !self.ignored.matches(&stat.name));
        let entry = |stat: Stat| {
            let path = names::join(directory, &stat.name);
            match (stat.kind == Kind::Link && self.options.has("L")).then(|| files::stat(&path)) {
                Some(Ok(target)) => Entry { path, stat: Stat { name: stat.name, ..target } },
                _ => Entry { path, stat },
            }
        };
        Ok(stats.into_iter().map(entry).collect())
    }

    fn directory(&mut self, name: &str, is_titled: bool) -> Status {
        let (call, path) = (self.call, self.call.path(name));
        let real = if self.options.has("L") { files::real_path(&path)? } else { path.clone() };
        if self.ancestors.contains(&real) {
            return Err(format!("{name}: not listing already-listed directory").into());
        }
        let mut entries = self.read(&path).or_cannot("open directory", name)?;
        self.sort(&mut entries);
        if is_titled {
            say(call, format_args!("{}{}:", if self.has_printed { "\n" } else { "" }, self.quoted(name)))?;
        }
        self.has_printed = true;
        if self.is_long || self.options.has("s") {
            let total = self.blocks(entries.iter().map(|entry| facts::allocated(&entry.stat)).sum());
            write!(call.stdout.clone(), "total {total}{}", self.options.line_end())?;
        }
        self.print(&entries, &[])?;
        if !self.options.has("R") {
            return Ok(0);
        }
        entries
            .retain(|Entry { stat, .. }| stat.kind == Kind::Directory && !matches!(&*stat.name, "." | ".."));
        self.ancestors.push(real);
        let status = each(call, entries, |entry| self.directory(&names::join(name, &entry.stat.name), true));
        self.ancestors.pop();
        status
    }

    fn blocks(&self, bytes: u64) -> String {
        self.scale.unwrap_or(Scale::Units(1024, "")).show(bytes)
    }

    fn quoted(&self, name: &str) -> String {
        if self.options.winner(&["Q", "N"]) == Some("Q") {
            format!(
                "\"{}\"",
                name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\t', "\\t")
            )
        } else {
            name.to_owned()
        }
    }

    /// The columns before the time, each of which is aligned to the right.
    fn cells(&self, Entry { path, stat }: &Entry) -> Vec<String> {
        let has = |flag| self.options.has(flag);
        let mut cells = Vec::new();
        cells.extend(has("i").then(|| stat.inode.to_string()));
        cells.extend(has("s").then(|| self.blocks(facts::allocated(stat))));
        if self.is_long {
            cells.extend([facts::kind_and_permissions(stat), facts::link_count(path, stat).to_string()]);
            let owners = usize::from(!has("g")) + usize::from(!has("o") && !has("G"));
            cells.extend(vec![if has("n") { facts::OWNER_ID } else { facts::OWNER }.to_owned(); owners]);
            cells.push(self.scale.unwrap_or(Scale::Units(1, "")).show(facts::size(stat)));
        }
        cells
    }

    fn label(&self, Entry { path, stat }: &Entry) -> Step<String> {
        let style = self.options.winner(&["F", "p", "file-type"]);
        let indicator = |stat: &Stat| match (style, facts::indicator(stat)) {
            (Some("F"), mark) | (Some(_), mark @ "/") | (Some("file-type"), mark @ "@") => mark,
            _ => "",
        };
        let name = self.quoted(&stat.name);
        if !self.is_long {
            return Ok(name + indicator(stat));
        }
        let is_recent =
            (0..HALF_A_YEAR_MS).contains(&Timestamp::now().as_millisecond().saturating_sub(stat.mtime));
        let format = self.time_formats[usize::from(is_recent)];
        let time = jiff::fmt::strtime::format(format, &time::local(self.call, stat.mtime))?;
        if stat.kind != Kind::Link {
            return Ok(format!("{time} {name}{}", indicator(stat)));
        }
        let mark =
            files::stat(path).ok().filter(|_| style != Some("p")).map_or("", |target| indicator(&target));
        Ok(format!("{time} {name} -> {}{mark}", self.quoted(&files::read_link(path)?)))
    }

    /// The columns are also wide enough for `unprinted`.
    fn print(&self, entries: &[Entry], unprinted: &[Entry]) -> Step {
        if entries.is_empty() {
            return Ok(());
        }
        let rows: Vec<_> = entries.iter().chain(unprinted).map(|entry| self.cells(entry)).collect();
        let widest = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
        let widths: Vec<_> = (0..rows[0].len()).map(widest).collect();
        let has_commas = !self.is_long && self.options.winner(&["m", "1"]) == Some("m");
        let (mut out, mut used) = (self.call.stdout.clone(), 0);
        for (entry, row) in entries.iter().zip(&rows) {
            let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:>width$}"));
            let line = cells.chain([self.label(entry)?]).collect::<Vec<_>>().join(" ");
            let (gap, width) = match used {
                0 => ("", 0),
                _ if !has_commas => (self.options.line_end(), 0),
                _ if used + 2 + line.len() < LINE_WIDTH => (", ", used + 2),
                _ => (",\n", 0),
            };
            used = width + line.len();
            write!(out, "{gap}{line}")?;
        }
        Ok(out.write_all(self.options.line_end().as_bytes())?)
    }
}

fn extension(name: &str) -> &str {
    name.rfind('.').map_or("", |dot| &name[dot..])
}
