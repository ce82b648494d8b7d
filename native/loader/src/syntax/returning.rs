//! Lets an entry `return` beside `import` or `await`, by making it the body of an async function.
//!
//! One line is put before it, and every other character keeps its line and column.

use oxc::allocator::Allocator;
use oxc::ast::ast::Statement;
use oxc::span::{GetSpan, SourceType, Span};
use workcell_protocol::Format;

use super::{Mistake, Problem, Stop, stack, tree};
use crate::place::LINE_ENDS;

/// An ES module exports what was returned as `"<return>"`, and `CommonJS` returns a promise of it.
pub fn allow_return(code: &str, is_module: bool, stop: &Stop) -> Result<(String, Format), Problem> {
    stack::with_room(code, stop, |room| {
        let arena = Allocator::new();
        let program = tree::parse(&arena, code, SourceType::mjs(), room)?;
        let mut blanked: Vec<_> = program.hashbang.iter().map(|line| line.span).collect();
        let mut imports = String::new();
        for statement in &program.body {
            let span = statement.span();
            match statement {
                Statement::ImportDeclaration(_)
                | Statement::ExportFromDeclaration(_)
                | Statement::ExportAllDeclaration(_) => {
                    imports.extend([span.source_text(code), ";"]);
                    blanked.push(span);
                }
                Statement::ExportNamedDeclaration(_) => blanked.push(span),
                Statement::ExportDeclaration(export) => {
                    blanked.push(Span::new(span.start, export.declaration.span().start));
                }
                Statement::ExportDefaultDeclaration(_) => {
                    let mistake = Mistake::new(
                        span.start as usize,
                        "The entry has both a default export and a top-level return",
                    );
                    return Err(Problem::Invalid(mistake.with_help("Keep one of them.")));
                }
                _ => {}
            }
        }
        let body = blank_out(code, &blanked);
        let has_module_syntax = is_module
            || program.body.iter().any(Statement::is_module_declaration)
            || code.contains("import.meta");
        // The call is on the added line, so that no stack shows it.
        let (call, format) = if has_module_syntax {
            ("const $returned = await $entry(); export { $returned as \"<return>\" };", Format::Module)
        } else {
            ("return $entry();", Format::CommonJs)
        };
        Ok((format!("{call} async function $entry() {{\n{body}\n}}{imports}"), format))
    })
}

/// Each span becomes an empty statement, so that its neighbours do not join.
fn blank_out(code: &str, spans: &[Span]) -> String {
    let (mut body, mut done) = (String::with_capacity(code.len()), 0);
    for span in spans {
        body.push_str(&code[done..span.start as usize]);
        body.push(';');
        for character in span.source_text(code).chars().skip(1) {
            if LINE_ENDS.contains(&character) {
                body.push(character);
            } else {
                body.extend(std::iter::repeat_n(' ', character.len_utf16()));
            }
        }
        done = span.end as usize;
    }
    body + &code[done..]
}
