//! Turns TypeScript into JavaScript, with a map back to what the author wrote.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use oxc::allocator::Allocator;
use oxc::codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc::span::SourceType;
use oxc::transformer::{TransformOptions, Transformer};
use workcell_protocol::{LineMap, Mapping};

use super::stack::Room;
use super::{Mistake, Parsed, Problem, javascript, tree};
use crate::place::Place;

pub fn compile(text: &str, room: Room) -> Result<Parsed, Problem> {
    let (code, line_map) = transform(text, room)?;
    let original = |offset| original_offset(text, &code, &line_map, offset);
    // Only the output shows which imports and exports survive, and TypeScript allows some things
    // that JavaScript does not.
    let mut parsed = javascript::compile(&code, room).map_err(|problem| match problem {
        Problem::Grammar(mistake) | Problem::Invalid(mistake) => {
            Problem::Invalid(Mistake { offset: original(mistake.offset), ..mistake })
        }
        other => other,
    })?;
    parsed.computed_import = parsed.computed_import.map(original);
    if let Some(script) = Arc::get_mut(&mut parsed.script) {
        script.line_map = Some(line_map);
    }
    Ok(parsed)
}

fn transform(text: &str, room: Room) -> Result<(String, LineMap), Problem> {
    let arena = Allocator::new();
    let (mut program, _) = tree::build(&arena, text, SourceType::ts().with_module(true), room)?;
    let scoping = tree::check(&program)?;
    // The default options lower no JavaScript syntax, so the output needs no helper functions.
    let transformer = Transformer::new(&arena, Path::new("module.ts"), &TransformOptions::default());
    let outcome = transformer.build_with_scoping(scoping, &mut program);
    // Warnings count too: each marks code that was not translated faithfully.
    if let Some(mistake) = Mistake::first(outcome.diagnostics.iter()) {
        return Err(Problem::Invalid(reworded(mistake)));
    }
    let options = CodegenOptions {
        comments: CommentOptions::disabled(),
        // Any path turns the source map on.
        source_map_path: Some(PathBuf::new()),
        // Indentation would grow with the square of the nesting.
        indent_width: 0,
        ..CodegenOptions::default()
    };
    let output = Codegen::new().with_options(options).build(&program);
    let mappings = output.map.iter().flat_map(|map| {
        map.get_tokens().map(|token| Mapping {
            generated: (token.get_dst_line() + 1, token.get_dst_col() + 1),
            original: (token.get_src_line() + 1, token.get_src_col() + 1),
        })
    });
    let line_map = LineMap(mappings.collect());
    Ok((output.code, line_map))
}

/// oxc's text sends the reader to a web page.
fn reworded(mistake: Mistake) -> Mistake {
    if !mistake.message.starts_with("Namespaces exporting non-const") {
        return mistake;
    }
    Mistake::new(mistake.offset, "A namespace cannot export `let` or `var`")
        .with_help("Export a `const`, which may hold an object that changes.")
}

fn original_offset(text: &str, code: &str, line_map: &LineMap, offset: usize) -> usize {
    let Place { line, column } = Place::of(code, offset);
    let narrow = |number| u32::try_from(number).unwrap_or(u32::MAX);
    let (line, column) = line_map.original((narrow(line), narrow(column))).unwrap_or((1, 1));
    Place { line: line as usize, column: column as usize }.offset_in(text)
}
