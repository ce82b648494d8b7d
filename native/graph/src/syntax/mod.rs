//! Turns one module's text into JavaScript and a list of what it imports and exports.
//!
//! The text is hostile and this runs in the application's process, while oxc recurses and
//! backtracks without limit. So `stack` provides room, `meter` stops the parser before it has used
//! that up, and `bounds` vets the tree before any later pass walks it. `lists` and `names` do
//! the same for floods of names, since oxc reports every mistake and not only the first.

mod bounds;
mod cache;
mod expansion;
mod javascript;
mod lists;
mod meter;
mod names;
mod regex;
mod stack;
mod survey;
mod tree;
mod typescript;

use std::sync::Arc;

use oxc::diagnostics::OxcDiagnostic;
use oxc::span::SourceType;
use workcell_protocol::Script;

use self::stack::Room;
use crate::Language;

/// Holds nothing that depends on the module's name, so equal texts share one.
pub struct Parsed {
    pub script: Arc<Script>,
    pub static_imports: Vec<String>,
    /// Literal specifiers that only an `import()` names.
    pub dynamic_imports: Vec<String>,
    /// Where the author wrote the first `import()` of anything but a string literal.
    pub computed_import: Option<usize>,
    pub exports: Vec<String>,
}

pub enum Problem {
    /// The text does not parse in this language, though it may in another.
    Grammar(Mistake),
    /// The text parses, but breaks a rule or uses something that cannot run.
    Invalid(Mistake),
    TooDeep,
    /// The parser kept going back over the same text.
    TooAmbiguous,
    TooSlow,
    /// Recording its names, or reporting the wrong ones, would take too much memory or time.
    TooManyNames,
    /// TypeScript whose JavaScript would be far larger than itself.
    TooExpansive,
    Internal(String),
}

pub struct Mistake {
    /// In bytes.
    pub offset: usize,
    pub message: String,
    pub help: Option<String>,
}

impl Mistake {
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into(), help: None }
    }

    pub fn with_help(self, help: &str) -> Self {
        Self { help: Some(help.to_owned()), ..self }
    }

    /// The one among `diagnostics` that comes first in the text.
    fn first<'a>(diagnostics: impl IntoIterator<Item = &'a OxcDiagnostic>) -> Option<Self> {
        let first = diagnostics.into_iter().min_by_key(|diagnostic| offset_of(diagnostic))?;
        let help = first.help.as_deref().map(str::to_owned);
        Some(Self { offset: offset_of(first), message: first.message.to_string(), help })
    }
}

/// Of two labels, the earlier is context: a first declaration, or an opening bracket.
fn offset_of(diagnostic: &OxcDiagnostic) -> usize {
    let label = diagnostic.labels.iter().max_by_key(|label| (label.primary(), label.offset()));
    label.map_or(0, |label| label.offset() as usize)
}

/// With no `language`, the text is JavaScript if it parses as that, and otherwise TypeScript.
pub fn parse(text: &str, language: Option<Language>) -> Result<Arc<Parsed>, Problem> {
    cache::remember(text, language, || {
        stack::with_room(text, |room| match compile(text, language, room) {
            Err(Problem::Grammar(mistake)) => Err(Problem::Grammar(with_dialect_hint(text, mistake, room))),
            outcome => outcome,
        })
    })
}

fn compile(text: &str, language: Option<Language>, room: Room) -> Result<Parsed, Problem> {
    if language == Some(Language::TypeScript) {
        return typescript::compile(text, room);
    }
    match javascript::compile(text, room) {
        Err(Problem::Grammar(as_javascript)) if language.is_none() => match typescript::compile(text, room) {
            // The language that read further is the one the author was writing.
            Err(Problem::Grammar(as_typescript)) if as_typescript.offset <= as_javascript.offset => {
                Err(Problem::Grammar(as_javascript))
            }
            outcome => outcome,
        },
        outcome => outcome,
    }
}

/// Says so when the text is sound in a dialect other than the one it was read in.
fn with_dialect_hint(text: &str, mistake: Mistake, room: Room) -> Mistake {
    let parses_as = |dialect: SourceType| tree::parses(text, dialect.with_module(true), room);
    if parses_as(SourceType::ts()) {
        mistake.with_help(
            "This is TypeScript, which runs only from a .ts or .mts file, or as an entry whose language is not \"js\".",
        )
    } else if parses_as(SourceType::tsx()) {
        mistake.with_help("JSX is not supported. Build the value with function calls or template strings.")
    } else {
        mistake
    }
}
