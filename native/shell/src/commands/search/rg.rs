//! ripgrep, as it behaves when its output is no terminal. Files come in the order of their paths.

mod filter;

use std::io::{self, BufRead, Cursor, Write};

use self::filter::Filter;
use super::lines::{self, Binary, Report, Search};
use super::printer::{Colors, Printer};
use super::walk::{self, Entry};
use crate::call::{Call, Failure, Status};
use crate::commands::pattern::{self, Extent, Pattern, Syntax};
use crate::commands::shared::options::Options;
use crate::files::{self, Kind};

const OPTIONS: &str = "e,regexp= f,file= F,fixed-strings P,pcre2 engine= i,ignore-case s,case-sensitive \
    S,smart-case w,word-regexp x,line-regexp v,invert-match U,multiline multiline-dotall no-unicode null-data \
    a,text binary m,max-count= A,after-context= B,before-context= C,context= context-separator= \
    no-context-separator passthru,passthrough n,line-number N,no-line-number column no-column vimgrep b,byte-offset \
    H,with-filename I,no-filename heading no-heading p,pretty color= null,0 o,only-matching r,replace= trim \
    M,max-columns= c,count count-matches include-zero l,files-with-matches files-without-match q,quiet files \
    g,glob= iglob= glob-case-insensitive t,type= T,type-not= type-add= type-list hidden,. no-hidden u,unrestricted \
    no-ignore no-ignore-dot no-ignore-vcs no-ignore-parent no-ignore-exclude no-ignore-global no-require-git \
    ignore-file= L,follow d,max-depth,maxdepth= max-filesize= sort= sortr= sort-files no-messages no-config \
    j,threads= line-buffered V,version pre=";

const COLORS: Colors = Colors {
    name: "\x1b[0m\x1b[35m",
    number: "\x1b[0m\x1b[32m",
    separator: "",
    found: "\x1b[0m\x1b[1m\x1b[31m",
    end: "\x1b[0m",
};

struct Ripgrep<'a> {
    call: &'a Call,
    options: &'a Options,
    filter: Filter,
    most_depth: usize,
    files: Vec<Entry>,
    has_failed: bool,
}

pub fn run(call: &mut Call) -> Status {
    let mut options = Options::parse(&call.args, OPTIONS)?;
    // It is in the table so as not to pass for short for `--pretty`.
    if options.has("pre") {
        return Err("invalid option '--pre'".into());
    }
    let filter = Filter::new(call, &options)?;
    if options.has("V") {
        writeln!(call.stdout, "rg (workcell), with the options of ripgrep")?;
        return Ok(0);
    }
    if options.has("type-list") {
        for kind in filter.types.definitions() {
            writeln!(call.stdout, "{}: {}", kind.name(), kind.globs().join(", "))?;
        }
        return Ok(0);
    }
    let sources = if options.has("files") { Vec::new() } else { lines::patterns(call, &mut options)? };
    let mut search = prepare(call, &options, &sources)?;
    let most_depth = options.number("d")?.unwrap_or(usize::MAX);
    let mut rg =
        Ripgrep { call, options: &options, filter, most_depth, files: Vec::new(), has_failed: false };
    let reads_stdin =
        call.has_stdin() && !options.has("files") && !options.values("f").any(|name| name == "-");
    let mut has_found = false;
    if options.operands.is_empty() && !reads_stdin {
        rg.gather_root(Entry::working_directory(call)?)?;
    } else {
        for operand in options.inputs() {
            let outcome = if walk::is_stream(operand) {
                has_found |= rg.search_gathered(&mut search)?;
                let name = if operand == "-" { "<stdin>" } else { operand };
                let outcome = call.open(operand).and_then(|input| rg.read(&mut search, name, input, false));
                outcome.map(|is_found| has_found |= is_found)
            } else {
                Entry::root(call, operand, true).and_then(|root| rg.gather_root(root))
            };
            rg.excuse(operand, outcome)?;
        }
    }
    has_found |= rg.search_gathered(&mut search)?;
    Ok(if rg.has_failed && !(has_found && options.has("q")) { 2 } else { i32::from(!has_found) })
}

fn compile(options: &Options, sources: &[Vec<u8>]) -> Result<Pattern, Failure> {
    let syntax = match options.last_of(&["P", "engine"]) {
        _ if options.has("F") => Syntax::Fixed,
        Some(("P", _) | (_, "pcre2" | "auto")) => Syntax::Perl,
        None | Some((_, "default")) => Syntax::Rust,
        Some((_, other)) => return Err(format!("unrecognized regex engine '{other}'").into()),
    };
    let is_multiline = options.has("U");
    let has = |source: &[u8], is_wanted: fn(char, bool) -> bool| {
        let mut is_escaped = false;
        String::from_utf8_lossy(source).chars().any(|letter| {
            let starts_escape = letter == '\\' && !is_escaped && syntax != Syntax::Fixed;
            is_wanted(letter, std::mem::replace(&mut is_escaped, starts_escape))
        })
    };
    let has_newline = |source: &Vec<u8>| {
        !source.contains(&b'[') && has(source, |c, is_escaped| c == if is_escaped { 'n' } else { '\n' })
    };
    if !is_multiline && syntax != Syntax::Perl && !options.has("null-data") && sources.iter().any(has_newline)
    {
        return Err(r"the literal '\n' is not allowed in a regex, unless --multiline (-U) is given".into());
    }
    let ignores_case = match options.last_of(&["i", "s", "S"]) {
        Some(("S", _)) => {
            !sources.iter().any(|source| has(source, |c, is_escaped| c.is_uppercase() && !is_escaped))
        }
        last => matches!(last, Some(("i", _))),
    };
    let extent = options
        .last_of(&["w", "x"])
        .map_or(Extent::Any, |(flag, _)| if flag == "w" { Extent::Word } else { Extent::Line });
    let is_dotall = is_multiline && options.has("multiline-dotall") && syntax != Syntax::Fixed;
    let sources: Vec<_> =
        sources.iter().map(|source| [if is_dotall { &b"(?s)"[..] } else { b"" }, source].concat()).collect();
    let is_utf8 = !options.has("no-unicode");
    let options =
        pattern::Options { syntax, extent, ignores_case, is_multiline, is_utf8, has_escapes: false };
    Pattern::new(&sources, options).map_err(|error| {
        let needs_perl = error.contains("look-around") || error.contains("backreferences");
        (error + if needs_perl { "\n--pcre2 (-P) allows it" } else { "" }).into()
    })
}

fn prepare(call: &Call, options: &Options, sources: &[Vec<u8>]) -> Result<Search, Failure> {
    let is_on = |flags: &[&str]| options.last_of(flags).is_some_and(|(flag, _)| flag != flags[0]);
    let mut printer = Printer::new(call, options);
    printer.has_columns = is_on(&["no-column", "column", "vimgrep"]);
    printer.has_numbers = is_on(&["N", "n", "p"]) || (printer.has_columns && !options.has("N"));
    printer.has_headings = is_on(&["no-heading", "heading", "p"]) && !options.has("vimgrep");
    printer.repeats_line_for_each_match = options.has("vimgrep");
    printer.keeps_unmatched = true;
    printer.trims = options.has("trim");
    printer.most_columns = options.number("M")?.filter(|&most| most > 0).unwrap_or(usize::MAX);
    printer.replacement = options.value("r").map(Into::into);
    match options.last_of(&["color", "p"]) {
        Some(("p", _) | (_, "always" | "ansi")) => printer.colors = COLORS,
        None | Some((_, "auto" | "never")) => {}
        Some((_, other)) => return Err(format!("invalid argument '{other}' for --color").into()),
    }
    if options.has("U") && options.has("r") {
        return Err("--replace is not supported with --multiline".into());
    }
    if let Some((flag, key)) = options.last_of(&["sort", "sortr"])
        && !matches!(key, "path" | "modified" | "none")
    {
        return Err(format!("--{flag} {key} is not supported").into());
    }
    let report =
        match options.last_of(&["c", "count-matches"]).or(options.last_of(&["l", "files-without-match"])) {
            _ if options.has("q") => Report::Nothing,
            Some(("c", _)) if !options.has("o") && !options.has("U") => Report::Count,
            Some(("c" | "count-matches", _)) => Report::CountOfMatches,
            Some(("l", _)) => Report::NameIfFound,
            Some(_) => Report::NameIfNotFound,
            None => Report::Lines,
        };
    let mut search = Search::new(compile(options, sources)?, printer, report, options)?;
    search.passes_through = options.has("passthru");
    search.is_multiline = options.has("U");
    search.prints_zero_count = options.has("include-zero");
    if (search.before > 0 || search.after > 0) && !options.has("no-context-separator") {
        search.printer.gap = Some(options.value("context-separator").unwrap_or("--").into());
    }
    Ok(search)
}

impl Ripgrep<'_> {
    fn excuse(&mut self, path: &str, outcome: io::Result<()>) -> io::Result<()> {
        if let Some(error) = lines::survivable(outcome)? {
            self.has_failed = true;
            if !self.options.has("no-messages") {
                self.call.complain(format!("{path}: {error}"));
            }
        }
        Ok(())
    }

    fn gather_root(&mut self, root: Entry) -> io::Result<()> {
        let real_path = if root.is_directory() { files::real_path(&root.absolute)? } else { String::new() };
        self.filter.start_at(&real_path);
        self.gather(root, &real_path)
    }

    fn gather(&mut self, entry: Entry, real_path: &str) -> io::Result<()> {
        let follows_links = self.options.has("L");
        match entry.stat.kind {
            Kind::File => self.files.push(entry),
            Kind::Link if follows_links => _ = files::stat(&entry.absolute)?,
            Kind::Directory if entry.is_loop() => return Err(io::Error::other("File system loop found")),
            Kind::Directory if entry.depth < self.most_depth => {
                let children = entry.children(self.call, follows_links)?;
                self.filter.enter(real_path, |name| children.iter().any(|child| child.name() == name));
                for child in children {
                    let (path, real_path) = (child.path.clone(), walk::join(real_path, child.name()));
                    if self.filter.admits(&child, &real_path) {
                        let outcome = self.gather(child, &real_path);
                        self.excuse(&path, outcome)?;
                    }
                }
                self.filter.leave();
            }
            _ => {}
        }
        Ok(())
    }

    fn search_gathered(&mut self, search: &mut Search) -> io::Result<bool> {
        let (mut files, mut has_found) = (std::mem::take(&mut self.files), false);
        if let Some((flag, key)) = self.options.last_of(&["sort", "sortr"]) {
            files.sort_by_key(|file| if key == "modified" { file.stat.mtime } else { 0 });
            if flag == "sortr" {
                files.reverse();
            }
        }
        for file in files {
            let outcome = if !self.options.has("files") {
                file.open(self.call).and_then(|input| self.read(search, &file.path, input, file.depth > 0))
            } else if search.report == Report::Nothing {
                Ok(true)
            } else {
                search.printer.name_alone(&file.path).map(|()| true)
            };
            self.excuse(&file.path, outcome.map(|is_found| has_found |= is_found))?;
            if has_found && search.report == Report::Nothing {
                break;
            }
        }
        Ok(has_found)
    }

    fn read(
        &self,
        search: &mut Search,
        name: &str,
        input: Box<dyn BufRead>,
        is_in_directory: bool,
    ) -> io::Result<bool> {
        let options = self.options;
        let is_one_of_many = is_in_directory || options.operands.len() > 1 || options.has("vimgrep");
        search.printer.has_names =
            options.last_of(&["H", "I"]).map_or(is_one_of_many, |(flag, _)| flag == "H");
        let binary = if options.has("a") || options.has("null-data") {
            Binary::Text
        } else if is_in_directory && !options.has("binary") && options.values("u").count() < 3 {
            Binary::Skipped
        } else {
            Binary::Withheld
        };
        let mut input = decoded(input)?;
        if binary == Binary::Skipped && input.fill_buf()?.contains(&0) {
            return Ok(false);
        }
        let outcome = search.run(name, input, binary)?;
        if let Some(offset) = outcome.first_nul.filter(|_| outcome.has_withheld) {
            let prefix = if search.printer.has_names { format!("{name}: ") } else { String::new() };
            search
                .note(&format!(r#"{prefix}binary file matches (found "\0" byte around offset {offset})"#))?;
        }
        Ok((outcome.count > 0) != (search.report == Report::NameIfNotFound))
    }
}

/// As UTF-8 without its byte order mark, if it has one.
fn decoded(mut input: Box<dyn BufRead>) -> io::Result<Box<dyn BufRead>> {
    let unit = match input.fill_buf()? {
        [0xFF, 0xFE, ..] => u16::from_le_bytes,
        [0xFE, 0xFF, ..] => u16::from_be_bytes,
        start => {
            let mark = if start.starts_with(b"\xEF\xBB\xBF") { 3 } else { 0 };
            input.consume(mark);
            return Ok(input);
        }
    };
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    let units: Vec<u16> = bytes.as_chunks().0.iter().skip(1).map(|&pair| unit(pair)).collect();
    Ok(Box::new(Cursor::new(String::from_utf16_lossy(&units))))
}
