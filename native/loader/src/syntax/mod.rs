//! What V8 cannot do with a text: strip its types, find its `import()` calls and exports, and let a module `return`.
//!
//! The text is hostile, while oxc recurses and backtracks without limit, and runs outside V8. So `stack` provides
//! room, `meter` stops the parser before it has used that up, and `bounds` vets the tree before any later pass
//! walks it. `lists` does the same for floods of names, since oxc reports every mistake and not only the first.

mod bounds;
mod commonjs;
mod expansion;
mod lists;
mod meter;
mod returning;
mod stack;
mod survey;
mod tree;
mod typescript;

use std::sync::Arc;

use oxc::allocator::Allocator;
use oxc::diagnostics::OxcDiagnostic;
use oxc::span::SourceType;
use workcell_protocol::Fault;

pub use commonjs::{CommonJsNames, commonjs_names};
pub use returning::allow_return;
pub use survey::Imports;
pub use typescript::strip_types;

/// Tells whether the run has been told to stop. A parser may call it on a thread of its own.
pub type Stop = Arc<dyn Fn() -> bool + Send + Sync>;

#[derive(Debug)]
pub enum Problem {
    /// The text does not parse in this language, though it may in another.
    Grammar(Mistake),
    /// The text parses, but breaks a rule or uses something that cannot run.
    Invalid(Mistake),
    TooDeep,
    /// The parser kept going back over the same text.
    TooAmbiguous,
    /// Recording its names, or reporting the wrong ones, would take too much memory or time.
    TooManyNames,
    /// TypeScript whose JavaScript would be far larger than itself.
    TooExpansive,
    /// Where the author wrote an `import()` of anything but a string literal, in a profile that refuses those.
    ComputedImport(usize),
    /// The run has no memory or time left.
    Refused(Fault),
    Internal(String),
}

#[derive(Debug)]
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

    #[must_use]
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

/// False only if there is certainly no `import()` in the code.
pub fn may_import_dynamically(code: &str) -> bool {
    let is_space = |next: char| next.is_whitespace() || next == '\u{feff}';
    // `contains` is many times faster than `split`.
    code.contains("import")
        && code.split("import").skip(1).any(|rest| rest.trim_start_matches(is_space).starts_with(['(', '/']))
}

/// For JavaScript that V8 has compiled as an ES module.
pub fn dynamic_imports(code: &str, stop: &Stop) -> Result<Imports, Problem> {
    stack::with_room(code, stop, |room| Ok(tree::build(&Allocator::new(), code, SourceType::mjs(), room)?.1))
}

/// Succeeds only for a text that is sound if JSX is allowed, and not otherwise.
pub fn check_is_jsx(text: &str, stop: &Stop) -> Result<(), Problem> {
    stack::with_room(text, stop, |room| {
        let parse = |dialect: SourceType| {
            tree::parse(&Allocator::new(), text, dialect.with_module(true), room).map(drop)
        };
        parse(SourceType::tsx())?;
        parse(SourceType::ts()).err().map(drop).ok_or_else(|| Problem::Internal("it has no JSX".to_owned()))
    })
}
