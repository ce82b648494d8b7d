//! Checks JavaScript and lists its imports and exports. The text itself goes to V8 untouched.

use std::collections::BTreeSet;
use std::sync::Arc;

use oxc::allocator::Allocator;
use oxc::ast::ast::{Declaration, ExportSpecifier, Program, Statement};
use oxc::span::SourceType;
use workcell_protocol::Script;

use super::stack::Room;
use super::{Parsed, Problem, tree};

pub fn compile(code: &str, room: Room) -> Result<Parsed, Problem> {
    let arena = Allocator::new();
    let (program, survey) = tree::build(&arena, code, SourceType::mjs(), room)?;
    tree::check(&program)?;
    let mut seen = BTreeSet::new();
    let mut if_new = |specifier| seen.insert(specifier).then(|| str::to_owned(specifier));
    let static_imports = program.body.iter().filter_map(specifier_of).filter_map(&mut if_new).collect();
    let dynamic_imports = survey.literal_imports.into_iter().filter_map(if_new).collect();
    Ok(Parsed {
        script: Arc::new(Script { code: code.to_owned(), line_map: None, digest: None }),
        static_imports,
        dynamic_imports,
        computed_import: survey.computed_import,
        exports: exports_of(&program),
    })
}

fn specifier_of<'a>(statement: &Statement<'a>) -> Option<&'a str> {
    let source = match statement {
        Statement::ImportDeclaration(import) => &import.source,
        Statement::ExportFromDeclaration(export) => &export.source,
        Statement::ExportAllDeclaration(export) => &export.source,
        _ => return None,
    };
    Some(source.value.as_str())
}

fn exports_of(program: &Program) -> Vec<String> {
    let exported = |specifier: &ExportSpecifier| specifier.exported.name().to_string();
    let mut names = Vec::new();
    for statement in &program.body {
        match statement {
            Statement::ExportDefaultDeclaration(_) => names.push("default".to_owned()),
            Statement::ExportNamedDeclaration(export) => names.extend(export.specifiers.iter().map(exported)),
            Statement::ExportFromDeclaration(export) => names.extend(export.specifiers.iter().map(exported)),
            Statement::ExportAllDeclaration(export) => {
                names.extend(export.exported.iter().map(|name| name.name().to_string()));
            }
            Statement::ExportDeclaration(export) => {
                names.extend(declared_names(&export.declaration).into_iter().map(str::to_owned));
            }
            _ => {}
        }
    }
    names
}

pub fn declared_names<'a>(declaration: &Declaration<'a>) -> Vec<&'a str> {
    if let Declaration::VariableDeclaration(variables) = declaration {
        let bindings = variables.declarations.iter().flat_map(|one| one.id.get_binding_identifiers());
        return bindings.map(|binding| binding.name.as_str()).collect();
    }
    declaration.id().map(|binding| binding.name.as_str()).into_iter().collect()
}
