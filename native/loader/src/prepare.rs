//! From one module's text to code that V8 has compiled. Whatever is not declared is settled by trying.

use std::sync::{Arc, OnceLock};

use workcell_protocol::{Digest, Fault, Format, Language, LineMap, Rejection, Script};

use crate::place::Place;
use crate::syntax::{self, CommonJsNames, Imports, Mistake, Problem, Stop};
use crate::{Engine, cache, faults};

/// Most shorter entries are run once, so they are kept only from their second time.
const ALWAYS_KEPT_BYTES: usize = 4096;

/// What a parser holds for each mark of punctuation, which is about one for each node of its tree.
const V8_BYTES_PER_MARK: usize = 32;
const OXC_BYTES_PER_MARK: usize = 64;
/// Stripping types also takes scopes, the output and its map.
const TYPESCRIPT_BYTES_PER_MARK: usize = 192;

/// What is known of a text before it is read.
#[derive(Clone, Copy)]
pub struct Expected {
    pub format: Option<Format>,
    pub language: Option<Language>,
    pub role: Role,
    /// Whether to look for what it names in `import()`.
    pub finds_imports: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Entry {
        /// At its top level, also if it is an ES module.
        may_return: bool,
    },
    Dependency,
    /// It may compute what it imports, since it can reach no file.
    SourceModule,
}

impl Expected {
    /// Stands for the outcome of preparing the text that has this digest.
    fn key(self, text: &Digest) -> Digest {
        let format = self.format.map_or(0, |format| 1 + format as u8);
        let language = self.language.map_or(0, |language| 1 + language as u8);
        let role = match self.role {
            Role::Entry { may_return } => may_return.into(),
            Role::Dependency => 2,
            Role::SourceModule => 3,
        };
        let traits = [format, language, role, self.finds_imports.into()];
        blake3::Hasher::new().update(text).update(&traits).finalize().into()
    }
}

/// Holds nothing that depends on the module's name, so equal texts share one.
pub struct Prepared {
    pub script: Arc<Script>,
    pub imports: Imports,
    parser_bytes: usize,
    commonjs_names: OnceLock<CommonJsNames>,
}

impl Prepared {
    /// `None` if the run lacks the memory or the time for the scan, which another run may have.
    pub fn commonjs_names(&self, engine: &dyn Engine, stop: &Stop) -> Option<&CommonJsNames> {
        if self.commonjs_names.get().is_none() {
            _ = self
                .commonjs_names
                .set(with_oxc(engine, stop, &self.script.code, syntax::commonjs_names).ok()?);
        }
        self.commonjs_names.get()
    }

    pub fn footprint(&self) -> usize {
        let name_bytes = |name: &String| size_of::<String>() + name.len();
        self.script.footprint() + self.imports.literal.iter().map(name_bytes).sum::<usize>()
    }
}

pub struct Compiled {
    pub prepared: Arc<Prepared>,
    /// The specifiers of an ES module's static imports.
    pub requests: Vec<String>,
}

pub struct Compiler<'a> {
    pub engine: &'a dyn Engine,
    pub stop: &'a Stop,
    pub name: &'a str,
    pub expected: Expected,
}

/// JavaScript, and how it relates to what the author wrote.
struct Draft<'a> {
    code: &'a str,
    line_map: Option<&'a LineMap>,
    original: &'a str,
    digest: Option<Digest>,
}

type Attempt = Result<(Arc<Script>, Vec<String>), Problem>;

impl Compiler<'_> {
    /// `read` is called only if no text with this digest has been prepared lately.
    pub fn compile<Text: AsRef<str>>(
        &self,
        digest: &Digest,
        read: impl FnOnce() -> Result<Text, Fault>,
    ) -> Result<Compiled, Fault> {
        if let Some(compiled) = self.recall(digest)? {
            return Ok(compiled);
        }
        let key = self.expected.key(digest);
        let text = read()?;
        let text = crate::encoding::without_bom(text.as_ref());
        let is_kept = !matches!(self.expected.role, Role::Entry { .. })
            || text.len() >= ALWAYS_KEPT_BYTES
            || cache::was_seen_lately(&key);
        let compiled = self.prepare(text, is_kept.then_some(key));
        // A parser that was stopped has nothing true to say of the text.
        self.engine.checkpoint()?;
        let compiled = compiled.map_err(|problem| faults::unparsed(self.name, text, problem))?;
        if is_kept {
            cache::put(key, &compiled.prepared);
        }
        Ok(compiled)
    }

    /// Compiles the text with this digest, if it has been prepared lately.
    pub fn recall(&self, digest: &Digest) -> Result<Option<Compiled>, Fault> {
        let Some(prepared) = cache::get(&self.expected.key(digest)) else { return Ok(None) };
        let _parser = self.engine.reserve(prepared.parser_bytes)?;
        // It compiled before, so only a stack that is nearly full can stop it now.
        let requests = self.engine.compile(self.name, &prepared.script);
        let requests = requests.map_err(|_| faults::unparsed(self.name, "", Problem::TooDeep))?;
        Ok(Some(Compiled { prepared, requests }))
    }

    fn prepare(&self, text: &str, digest: Option<Digest>) -> Result<Compiled, Problem> {
        let parser_bytes = marks_in(text).saturating_mul(V8_BYTES_PER_MARK);
        let _parser = self.engine.reserve(parser_bytes).map_err(Problem::Refused)?;
        let (script, requests) = self.in_its_language(text, digest)?;
        let mut imports = Imports::default();
        if self.expected.finds_imports && syntax::may_import_dynamically(&script.code) {
            imports = self.with_oxc(&script.code, syntax::dynamic_imports)?;
            if let Some(offset) = imports.computed.filter(|_| self.expected.role != Role::SourceModule) {
                let place = script.original(Place::of(&script.code, offset).into());
                return Err(Problem::ComputedImport(Place::from(place).offset_in(text)));
            }
        }
        let prepared = Prepared { script, imports, parser_bytes, commonjs_names: OnceLock::new() };
        Ok(Compiled { prepared: Arc::new(prepared), requests })
    }

    fn in_its_language(&self, text: &str, digest: Option<Digest>) -> Attempt {
        if self.expected.language == Some(Language::TypeScript) {
            return self.as_typescript(text, digest).map_err(|problem| self.hinting_at_jsx(text, problem));
        }
        let as_javascript =
            match self.in_its_format(&Draft { code: text, line_map: None, original: text, digest }) {
                Err(Problem::Grammar(mistake)) => mistake,
                outcome => return outcome,
            };
        let is_open = self.expected.language.is_none();
        match self.as_typescript(text, digest.filter(|_| is_open)) {
            Ok(compiled) if is_open => Ok(compiled),
            Ok(_) => Err(Problem::Grammar(as_javascript.with_help(
                "This is TypeScript, which runs only from a .ts, .mts or .cts file, or as an entry whose language is not \"js\".",
            ))),
            // It says more about the same place than V8 did.
            Err(Problem::Invalid(mistake)) if is_open || mistake.offset == as_javascript.offset => {
                Err(Problem::Invalid(mistake))
            }
            // The language that read further is the one that the author was writing.
            Err(Problem::Grammar(mistake)) if is_open && mistake.offset > as_javascript.offset => {
                Err(self.hinting_at_jsx(text, Problem::Grammar(mistake)))
            }
            Err(problem) if is_open && !matches!(problem, Problem::Grammar(_)) => Err(problem),
            Err(_) => Err(self.hinting_at_jsx(text, Problem::Grammar(as_javascript))),
        }
    }

    fn hinting_at_jsx(&self, text: &str, problem: Problem) -> Problem {
        match problem {
            Problem::Grammar(mistake) if self.with_oxc(text, syntax::check_is_jsx).is_ok() => {
                Problem::Grammar(mistake.with_help(
                    "JSX is not supported. Build the value with function calls or template strings.",
                ))
            }
            other => other,
        }
    }

    fn as_typescript(&self, text: &str, digest: Option<Digest>) -> Attempt {
        let is_module = self.expected.format == Some(Format::Module);
        let beyond_tree = marks_in(text).saturating_mul(TYPESCRIPT_BYTES_PER_MARK - OXC_BYTES_PER_MARK);
        let _passes = self.engine.reserve(beyond_tree).map_err(Problem::Refused)?;
        let (code, line_map) =
            self.with_oxc(text, |text, stop| syntax::strip_types(text, is_module, stop))?;
        let draft = Draft { code: &code, line_map: Some(&line_map), original: text, digest };
        self.in_its_format(&draft).map_err(|problem| match problem {
            Problem::Grammar(mistake) => Problem::Invalid(mistake),
            other => other,
        })
    }

    /// As in Node, a text of no declared format is `CommonJS` if it compiles as that.
    fn in_its_format(&self, draft: &Draft) -> Attempt {
        let as_written = |format| self.try_script(draft, draft.code.to_owned(), format, 0);
        if self.expected.format == Some(Format::CommonJs) {
            return as_written(Format::CommonJs);
        }
        let is_module = self.expected.format.is_some() || starts_as_module(draft.code);
        let as_commonjs = match (!is_module).then(|| as_written(Format::CommonJs)) {
            Some(Err(Problem::Grammar(mistake))) => Some(mistake),
            Some(outcome) => return outcome,
            None => None,
        };
        let mut as_module = as_written(Format::Module);
        if self.expected.role == (Role::Entry { may_return: true })
            && matches!(&as_module, Err(Problem::Grammar(mistake)) if mistake.message == "Illegal return statement")
        {
            as_module = self.with_return(draft);
        }
        match (as_commonjs, as_module) {
            (Some(first), Err(Problem::Grammar(second))) if first.offset > second.offset => {
                Err(Problem::Grammar(first))
            }
            (_, outcome) => outcome,
        }
    }

    fn with_return(&self, draft: &Draft) -> Attempt {
        let is_module = self.expected.format.is_some();
        let relocate = |mistake: Mistake| {
            let place = Place::of(draft.code, mistake.offset).into();
            let place = draft.line_map.map_or(place, |map| map.original(place));
            Mistake { offset: Place::from(place).offset_in(draft.original), ..mistake }
        };
        let (code, format) = self
            .with_oxc(draft.code, |code, stop| syntax::allow_return(code, is_module, stop))
            .map_err(|problem| match problem {
                Problem::Grammar(mistake) => Problem::Grammar(relocate(mistake)),
                Problem::Invalid(mistake) => Problem::Invalid(relocate(mistake)),
                other => other,
            })?;
        self.try_script(draft, code, format, 1)
    }

    fn try_script(&self, draft: &Draft, code: String, format: Format, added_lines: u8) -> Attempt {
        let line_map = draft.line_map.cloned();
        // V8 checks only the length of the text that cached code is for, so each attempt has its own digest.
        let traits = [format as u8, added_lines, line_map.is_some().into()];
        let digest = draft.digest.map(|key| blake3::keyed_hash(&key, &traits).into());
        let script = Arc::new(Script { code, format, added_lines, line_map, digest });
        match self.engine.compile(self.name, &script) {
            Ok(requests) => Ok((script, requests)),
            Err(Rejection::TooDeep) => Err(Problem::TooDeep),
            Err(Rejection::Syntax { message, line, column }) => {
                let offset = Place::from(script.original((line, column))).offset_in(draft.original);
                Err(Problem::Grammar(Mistake::new(offset, message)))
            }
        }
    }

    fn with_oxc<T>(
        &self,
        text: &str,
        pass: impl FnOnce(&str, &Stop) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        with_oxc(self.engine, self.stop, text, pass)
    }
}

fn with_oxc<T>(
    engine: &dyn Engine,
    stop: &Stop,
    text: &str,
    pass: impl FnOnce(&str, &Stop) -> Result<T, Problem>,
) -> Result<T, Problem> {
    let _tree =
        engine.reserve(marks_in(text).saturating_mul(OXC_BYTES_PER_MARK)).map_err(Problem::Refused)?;
    pass(text, stop)
}

fn marks_in(text: &str) -> usize {
    // Sums that fit in a byte, of tests with no branch, let the compiler take many bytes at once.
    let is_mark = |byte: &u8| u8::from(byte.is_ascii_graphic() & !byte.is_ascii_alphanumeric());
    text.as_bytes().chunks(128).map(|chunk| usize::from(chunk.iter().map(is_mark).sum::<u8>())).sum()
}

/// Spares most ES modules an attempt that must fail.
fn starts_as_module(code: &str) -> bool {
    let code = code.trim_start();
    let opens_clause =
        |rest: &str| rest.starts_with(|next: char| next.is_ascii_alphabetic() || "{*\"'".contains(next));
    code.starts_with("export ") || code.strip_prefix("import ").is_some_and(opens_clause)
}
