//! Turns TypeScript into JavaScript, with a map back to what the author wrote.

use std::path::{Path, PathBuf};

use oxc::allocator::Allocator;
use oxc::ast::ast::{ImportOrExportKind, Statement, TSModuleReference};
use oxc::codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc::semantic::SemanticBuilder;
use oxc::span::{GetSpan, SourceType};
use oxc::transformer::{TransformOptions, Transformer};
use workcell_protocol::{LineMap, Mapping};

use super::stack::{self, Room};
use super::{Mistake, Problem, Stop, tree};

/// Unless the text `is_module` by declaration, what is left of its syntax decides its format.
pub fn strip_types(text: &str, is_module: bool, stop: &Stop) -> Result<(String, LineMap), Problem> {
    stack::with_room(text, stop, |room| transform(text, is_module, room))
}

fn transform(text: &str, is_module: bool, room: Room) -> Result<(String, LineMap), Problem> {
    let arena = Allocator::new();
    let (mut program, _) = tree::build(&arena, text, SourceType::ts().with_module(true), room)?;
    if let Some(mistake) = program.body.iter().filter(|_| is_module).find_map(commonjs_form) {
        return Err(Problem::Invalid(mistake));
    }
    // V8 finds the early errors in what comes out.
    let checked = SemanticBuilder::new().with_enum_eval(true).build(&program);
    if let Some(mistake) = Mistake::first(checked.diagnostics.errors()) {
        return Err(Problem::Invalid(mistake));
    }
    let scoping = checked.semantic.into_scoping();
    // The default options lower no JavaScript syntax, so the output needs no helper functions.
    let transformer = Transformer::new(&arena, Path::new("module.ts"), &TransformOptions::default());
    let outcome = transformer.build_with_scoping(scoping, &mut program);
    // Warnings count too: each marks code that was not translated faithfully.
    if let Some(mistake) = Mistake::first(outcome.diagnostics.iter()) {
        return Err(Problem::Invalid(reworded(mistake)));
    }
    // oxc adds `export {}` to a text that has no import or export left.
    if matches!(program.body.last(), Some(Statement::ExportNamedDeclaration(export)) if export.span.is_empty() && export.specifiers.is_empty())
    {
        program.body.pop();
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

fn commonjs_form(statement: &Statement) -> Option<Mistake> {
    let (subject, help) = match statement {
        Statement::TSExportAssignment(_) => {
            ("`export =`", "This is an ES module: write `export default value`.")
        }
        Statement::TSImportEqualsDeclaration(import)
            if import.import_kind == ImportOrExportKind::Value
                && matches!(import.module_reference, TSModuleReference::ExternalModuleReference(_)) =>
        {
            ("`import name = require()`", "This is an ES module: write `import name from \"module\"`.")
        }
        _ => return None,
    };
    Some(Mistake::new(statement.span().start as usize, format!("{subject} is not supported")).with_help(help))
}
