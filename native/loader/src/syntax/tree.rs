//! Builds a syntax tree that is safe to walk.

use oxc::allocator::Allocator;
use oxc::ast::ast::Program;
use oxc::parser::{ParseOptions, Parser};
use oxc::span::SourceType;

use super::meter::Meter;
use super::stack::Room;
use super::survey::{Imports, survey};
use super::{Mistake, Problem};

const MAX_REGEX_FLAGS: usize = 10_000;

/// Any of oxc's passes can walk the tree that this returns within `room`.
pub fn build<'a>(
    arena: &'a Allocator,
    text: &'a str,
    dialect: SourceType,
    room: Room,
) -> Result<(Program<'a>, Imports), Problem> {
    let program = parse(arena, text, dialect, room)?;
    let imports = survey(&program, room)?;
    Ok((program, imports))
}

pub fn parse<'a>(
    arena: &'a Allocator,
    text: &'a str,
    dialect: SourceType,
    room: Room,
) -> Result<Program<'a>, Problem> {
    if let Some(rehearsal) = with_flags_cut_short(text) {
        parse(&Allocator::new(), &rehearsal, dialect, room)?;
    }
    // V8 refuses it later, where it is not allowed.
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let parsed = Parser::new(arena, text, dialect)
        .with_options(options)
        .with_config(Meter::start(text, dialect, room))
        .parse();
    Mistake::first(parsed.diagnostics.errors())
        .map_or(Ok(parsed.program), |mistake| Err(Problem::Grammar(mistake)))
}

/// The parser words a diagnostic for each wrong flag of a regular expression, and then stops without calling the
/// meter. If anything in `text` could be a flood of flags, this is a copy to try first. The letter that ends the
/// flags there is harmless in a string, a comment, a pattern or a name.
fn with_flags_cut_short(text: &str) -> Option<String> {
    const NOT_A_FLAG: &str = "é";
    let is_flag = |byte: &u8| byte.is_ascii_alphanumeric() || b"$_".contains(byte);
    let mut copy = None;
    for (slash, _) in text.match_indices('/') {
        let flags = text.as_bytes()[slash + 1..].first_chunk::<MAX_REGEX_FLAGS>();
        if flags.is_some_and(|flags| flags.iter().all(is_flag)) {
            let end = slash + 1 + MAX_REGEX_FLAGS;
            copy.get_or_insert_with(|| text.to_owned())
                .replace_range(end - NOT_A_FLAG.len()..end, NOT_A_FLAG);
        }
    }
    copy
}
