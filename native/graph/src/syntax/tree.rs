//! Builds a syntax tree that is safe to walk, and checks its scopes.

use oxc::allocator::Allocator;
use oxc::ast::ast::Program;
use oxc::parser::Parser;
use oxc::semantic::{Scoping, SemanticBuilder};
use oxc::span::SourceType;

use super::meter::Meter;
use super::stack::{self, Room};
use super::survey::Survey;
use super::{Mistake, Problem, regex};

/// Any of oxc's passes can walk the tree that this returns within `room`.
pub fn build<'a>(
    arena: &'a Allocator,
    text: &'a str,
    dialect: SourceType,
    room: Room,
) -> Result<(Program<'a>, Survey<'a>), Problem> {
    let program = parse(arena, text, dialect, room)?;
    let survey = Survey::of(&program, room)?;
    Ok((program, survey))
}

pub fn parses(text: &str, dialect: SourceType, room: Room) -> bool {
    stack::contain(|| parse(&Allocator::new(), text, dialect, room).map(drop)).is_ok()
}

fn parse<'a>(
    arena: &'a Allocator,
    text: &'a str,
    dialect: SourceType,
    room: Room,
) -> Result<Program<'a>, Problem> {
    if let Some(rehearsal) = regex::with_flags_cut_short(text) {
        parse(&Allocator::new(), &rehearsal, dialect, room)?;
    }
    let parsed = Parser::new(arena, text, dialect).with_config(Meter::start(text, dialect, room)).parse();
    let Some(mut mistake) = Mistake::first(parsed.diagnostics.errors()) else { return Ok(parsed.program) };
    if text.get(mistake.offset..).is_some_and(|rest| rest.starts_with("return"))
        && mistake.message.contains("return")
    {
        mistake = mistake
            .with_help("Return from the default export: `export default async function () { return … }`");
    }
    Err(Problem::Grammar(mistake))
}

/// Finds the early errors that the grammar lets through, such as a name declared twice.
pub fn check<'a>(program: &'a Program<'a>) -> Result<Scoping, Problem> {
    let builder = SemanticBuilder::new().with_check_syntax_error(true);
    let checked = builder.with_enum_eval(program.source_type.is_typescript()).build(program);
    match Mistake::first(checked.diagnostics.errors()) {
        Some(mistake) => Err(Problem::Invalid(mistake)),
        None => Ok(checked.semantic.into_scoping()),
    }
}
