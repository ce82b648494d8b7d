use std::io::{self, BufRead};

use super::lines::{self, Binary, Report, Search};
use super::printer::{Colors, Printer};
use super::walk::{self, Entry};
use crate::call::{Call, Failure, Status};
use crate::commands::pattern::{self, Extent, Pattern, Syntax};
use crate::commands::shared::options::Options;
use crate::files::Kind;

const OPTIONS: &str = "E,extended-regexp F,fixed-strings G,basic-regexp P,perl-regexp e,regexp= f,file= \
    i,y,ignore-case no-ignore-case w,word-regexp x,line-regexp null-data,z s,no-messages v,invert-match \
    m,max-count= b,byte-offset n,line-number line-buffered H,with-filename h,no-filename label= o,only-matching \
    q,quiet,silent binary-files= a,text I d,directories= D,devices= r,recursive R,dereference-recursive include= \
    exclude= exclude-from= exclude-dir= L,files-without-match l,files-with-matches c,count null,Z \
    B,before-context= A,after-context= C,context= group-separator= no-group-separator color,colour? U,binary \
    V,version";

const COLORS: Colors = Colors {
    name: "\x1b[35m\x1b[K",
    number: "\x1b[32m\x1b[K",
    separator: "\x1b[36m\x1b[K",
    found: "\x1b[01;31m\x1b[K",
    end: "\x1b[m\x1b[K",
};

struct Grep<'a> {
    call: &'a Call,
    options: &'a Options,
    search: Search,
    binary: Binary,
    /// `read`, `skip` or `recurse`.
    directories: &'a str,
    /// Each glob for files, and whether it includes them.
    file_rules: Vec<(Pattern, bool)>,
    directory_rules: Vec<(Pattern, bool)>,
    has_found: bool,
    has_failed: bool,
}

pub fn run(call: &mut Call) -> Status {
    let mut options = Options::parse(&spell_out_context(&call.args), OPTIONS)?;
    if options.has("V") {
        io::Write::write_all(&mut call.stdout, b"grep (workcell), with the options of GNU grep\n")?;
        return Ok(0);
    }
    let sources = lines::patterns(call, &mut options)?;
    let mut grep = Grep::new(call, &options, &sources)?;
    if options.operands.is_empty() && grep.directories == "recurse" {
        grep.visit(&Entry::working_directory(call)?)?;
    } else {
        for operand in options.inputs() {
            let outcome = grep.operand(operand);
            grep.excuse(operand, outcome)?;
        }
    }
    Ok(if grep.has_failed && !grep.is_done() { 2 } else { i32::from(!grep.has_found) })
}

/// `-3` is `-C3`, and `-n3` is `-nC3`.
fn spell_out_context(args: &[String]) -> Vec<String> {
    let (mut is_value, mut has_ended) = (false, false);
    let spell = |arg: &String| {
        let was_value = std::mem::take(&mut is_value);
        has_ended |= arg == "--" && !was_value;
        if was_value || has_ended || !arg.starts_with('-') || arg.starts_with("--") {
            is_value = arg == "--regexp" && !was_value;
            return arg.clone();
        }
        match arg.find(|letter: char| letter.is_ascii_digit() || "efmABCdD".contains(letter)) {
            Some(at) if arg.as_bytes()[at].is_ascii_digit() => format!("{}C{}", &arg[..at], &arg[at..]),
            at => {
                is_value = at == Some(arg.len() - 1);
                arg.clone()
            }
        }
    };
    args.iter().map(spell).collect()
}

fn compile(call: &Call, options: &Options, sources: &[Vec<u8>]) -> Result<Pattern, Failure> {
    let syntaxes = [("E", Syntax::Extended), ("F", Syntax::Fixed), ("G", Syntax::Basic), ("P", Syntax::Perl)];
    let implied = call.name.trim_end_matches("grep").to_uppercase();
    let mut chosen = syntaxes.iter().filter(|(flag, _)| options.has(flag) || *flag == implied);
    let syntax = chosen.next().map_or(Syntax::Basic, |(_, syntax)| *syntax);
    if chosen.next().is_some() {
        return Err("conflicting matchers specified".into());
    }
    let extents = [("x", Extent::Line), ("w", Extent::Word)];
    let options = pattern::Options {
        syntax,
        extent: extents.iter().find(|(flag, _)| options.has(flag)).map_or(Extent::Any, |(_, extent)| *extent),
        ignores_case: matches!(options.last_of(&["i", "no-ignore-case"]), Some(("i", _))),
        is_utf8: pattern::is_utf8(&call.env),
        ..Default::default()
    };
    let lines: Vec<_> = sources.iter().flat_map(|source| source.split(|&byte| byte == b'\n')).collect();
    Ok(Pattern::new(&lines, options)?)
}

impl<'a> Grep<'a> {
    fn new(call: &'a Call, options: &'a Options, sources: &[Vec<u8>]) -> Result<Self, Failure> {
        let mut printer = Printer::new(call, options);
        if options.last_of(&["A", "B", "C"]).is_some() && !options.has("no-group-separator") {
            printer.gap = Some(options.value("group-separator").unwrap_or("--").into());
        }
        match options.value("color") {
            Some("always" | "yes" | "force") => printer.colors = COLORS,
            None | Some("" | "auto" | "tty" | "if-tty" | "never" | "no" | "none") => {}
            Some(other) => return Err(format!("invalid argument '{other}' for --color").into()),
        }
        let report = match options.last_of(&["l", "L"]) {
            _ if options.has("q") => Report::Nothing,
            Some(("l", _)) => Report::NameIfFound,
            Some(_) => Report::NameIfNotFound,
            None if options.has("c") => Report::Count,
            None => Report::Lines,
        };
        let binary = match options.last_of(&["a", "I", "binary-files"]) {
            Some(("a", _) | (_, "text")) => Binary::Text,
            Some(("I", _) | (_, "without-match")) => Binary::Skipped,
            None | Some((_, "binary")) => Binary::Withheld,
            Some((_, other)) => return Err(format!("invalid argument '{other}' for --binary-files").into()),
        };
        let directories = match options.last_of(&["d", "r", "R"]) {
            None => "read",
            Some(("d", action @ ("read" | "skip" | "recurse"))) => action,
            Some(("d", other)) => return Err(format!("invalid argument '{other}' for --directories").into()),
            Some(_) => "recurse",
        };
        let mut search = Search::new(compile(call, options, sources)?, printer, report, options)?;
        search.needs_utf8 = binary != Binary::Text && pattern::is_utf8(&call.env);
        let (mut file_rules, mut directory_rules) = (Vec::new(), Vec::new());
        for (name, value) in &options.given {
            let rule = |glob: &str| walk::glob(call, glob, false).map(|glob| (glob, *name == "include"));
            match *name {
                "include" | "exclude" => file_rules.push(rule(value)?),
                "exclude-dir" => directory_rules.push(rule(value.trim_end_matches('/'))?),
                "exclude-from" => {
                    let globs = call.read(value).map_err(|error| format!("{value}: {error}"))?;
                    for glob in String::from_utf8_lossy(&globs).lines() {
                        file_rules.push(rule(glob)?);
                    }
                }
                _ => {}
            }
        }
        let (has_found, has_failed) = (false, false);
        Ok(Self {
            call,
            options,
            search,
            binary,
            directories,
            file_rules,
            directory_rules,
            has_found,
            has_failed,
        })
    }

    fn is_done(&self) -> bool {
        self.has_found && self.search.report == Report::Nothing
    }

    fn excuse(&mut self, path: &str, outcome: io::Result<()>) -> io::Result<()> {
        if let Some(error) = lines::survivable(outcome)? {
            self.has_failed = true;
            if !self.options.has("s") {
                self.call.complain(format!("{path}: {error}"));
            }
        }
        Ok(())
    }

    fn operand(&mut self, operand: &str) -> io::Result<()> {
        let label = self.options.value("label").unwrap_or("(standard input)");
        if self.is_done() {
            Ok(())
        } else if walk::is_stream(operand) {
            self.read(if operand == "-" { label } else { operand }, self.call.open(operand)?, false)
        } else {
            self.visit(&Entry::root(self.call, operand, true)?)
        }
    }

    fn visit(&mut self, entry: &Entry) -> io::Result<()> {
        let follows_links = self.options.has("R");
        match entry.stat.kind {
            _ if self.is_done() || self.is_excluded(entry) => {}
            Kind::Link if !follows_links => {}
            Kind::Directory if self.directories == "skip" => {}
            Kind::Directory if entry.is_loop() => {
                self.call.complain(format!("{}: warning: recursive directory loop", entry.path));
            }
            Kind::Directory if self.directories == "recurse" => {
                for child in entry.children(self.call, follows_links)? {
                    let outcome = self.visit(&child);
                    self.excuse(&child.path, outcome)?;
                }
            }
            Kind::Directory => {
                self.read(&entry.path, Box::new(io::empty()), false)?;
                return Err(crate::files::error(io::ErrorKind::IsADirectory));
            }
            _ => self.read(&entry.path, entry.open(self.call)?, entry.depth > 0)?,
        }
        Ok(())
    }

    /// The last rule that matches decides. An operand also matches by what follows any of its slashes.
    fn is_excluded(&self, entry: &Entry) -> bool {
        let rules = if entry.is_directory() { &self.directory_rules } else { &self.file_rules };
        let path = if entry.depth == 0 { &entry.path } else { entry.name() };
        let starts = || path.match_indices('/').map(|(at, _)| at + 1).chain([0]);
        let matches = |glob: &Pattern| starts().any(|at| glob.is_match(&path.as_bytes()[at..]) == Ok(true));
        match rules.iter().rfind(|(glob, _)| !path.is_empty() && matches(glob)) {
            Some((_, includes)) => !includes,
            None => rules.first().is_some_and(|(_, includes)| *includes),
        }
    }

    fn read(&mut self, name: &str, input: Box<dyn BufRead>, is_in_directory: bool) -> io::Result<()> {
        let is_one_of_many = is_in_directory || self.options.operands.len() > 1;
        self.search.printer.has_names =
            self.options.last_of(&["H", "h"]).map_or(is_one_of_many, |(flag, _)| flag == "H");
        let binary = if self.search.printer.terminator == 0 { Binary::Text } else { self.binary };
        let outcome = self.search.run(name, input, binary)?;
        self.has_found |= outcome.count > 0;
        if outcome.has_withheld && self.binary == Binary::Withheld {
            self.call.complain(format!("{name}: binary file matches"));
        }
        Ok(())
    }
}
