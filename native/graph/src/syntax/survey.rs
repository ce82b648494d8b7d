//! The first walk over a tree: it bounds the later ones, finds `import()`, and refuses syntax that
//! oxc reads but V8 cannot run.

use std::cell::Cell;

use oxc::ast::AstKind;
use oxc::ast::ast::{Expression, ImportOrExportKind, Program, TSModuleReference, WithClauseKeyword};
use oxc::ast_visit::Visit;
use oxc::span::GetSpan;
use oxc::syntax::scope::{ScopeFlags, ScopeId};

use super::bounds::Bounds;
use super::expansion::Expansion;
use super::names::Names;
use super::stack::Room;
use super::{Mistake, Problem, regex};

#[derive(Default)]
pub struct Survey<'a> {
    pub literal_imports: Vec<&'a str>,
    pub computed_import: Option<usize>,
}

impl<'a> Survey<'a> {
    pub fn of(program: &Program<'a>, room: Room) -> Result<Self, Problem> {
        let (text, is_typescript) = (program.source_text, program.source_type.is_typescript());
        let mut surveyor = Surveyor {
            survey: Self::default(),
            bounds: Bounds::new(text, room),
            names: Names::new(text),
            expansion: is_typescript.then(|| Expansion::new(text)),
            is_typescript,
            problem: None,
        };
        surveyor.visit_program(program);
        surveyor.problem.map_or(Ok(surveyor.survey), Err)
    }
}

struct Surveyor<'a> {
    survey: Survey<'a>,
    bounds: Bounds,
    names: Names<'a>,
    expansion: Option<Expansion<'a>>,
    is_typescript: bool,
    problem: Option<Problem>,
}

impl<'a> Visit<'a> for Surveyor<'a> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        self.bounds.enter(node);
        self.names.enter(node);
        if let Some(expansion) = &mut self.expansion {
            expansion.enter(node);
        }
        if let AstKind::ImportExpression(import) = node {
            match import.source.without_parentheses() {
                Expression::StringLiteral(specifier) => {
                    self.survey.literal_imports.push(specifier.value.as_str());
                }
                _ => drop(self.survey.computed_import.get_or_insert(import.span.start as usize)),
            }
        }
        if self.problem.is_none() {
            self.problem = match node {
                AstKind::RegExpLiteral(literal) => regex::check(literal, &self.bounds).map(Problem::Invalid),
                _ if !self.is_typescript && is_stray_typescript(node) => Some(Problem::Grammar(
                    Mistake::new(node.span().start as usize, "Unexpected TypeScript syntax"),
                )),
                _ => unsupported(node).map(Problem::Invalid),
            };
        }
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        self.bounds.leave(node);
        self.names.leave(node);
        if let Some(expansion) = &mut self.expansion {
            expansion.leave(node);
        }
    }

    fn enter_scope(&mut self, _: ScopeFlags, _: &Cell<Option<ScopeId>>) {
        self.bounds.scopes_open += 1;
    }

    fn leave_scope(&mut self) {
        self.bounds.scopes_open -= 1;
    }
}

/// TypeScript that oxc lets through when it is asked for JavaScript.
fn is_stray_typescript(node: AstKind) -> bool {
    match node {
        AstKind::TSInterfaceDeclaration(_) => true,
        AstKind::Class(class) => class.r#abstract || class.declare,
        AstKind::MethodDefinition(method) => {
            method.accessibility.is_some()
                || method.r#type.is_abstract()
                || method.r#override
                || method.optional
        }
        AstKind::PropertyDefinition(field) => {
            let has_modifier =
                field.r#type.is_abstract() || field.r#override || field.readonly || field.declare;
            has_modifier || field.accessibility.is_some() || field.optional || field.definite
        }
        _ => false,
    }
}

fn unsupported(node: AstKind) -> Option<Mistake> {
    const PHASE: (&str, &str) =
        ("`import source` and `import defer` are", "Use a plain `import` or `import()`.");
    let (subject, help) = match node {
        AstKind::Decorator(_) => {
            ("Decorators are", "Call the function yourself: `const Wrapped = wrap(class {})`.")
        }
        AstKind::AccessorProperty(_) => {
            ("`accessor` fields are", "Use a plain field, or a getter and a setter.")
        }
        AstKind::ImportDeclaration(import) if import.phase.is_some() => PHASE,
        AstKind::ImportExpression(import) if import.phase.is_some() => PHASE,
        AstKind::WithClause(clause) if clause.keyword == WithClauseKeyword::Assert => {
            ("Import assertions are", "Write `with { type: \"json\" }`, or leave the clause out.")
        }
        AstKind::TSExportAssignment(_) => {
            ("`export =` is", "This is an ES module: write `export default value`.")
        }
        AstKind::TSImportEqualsDeclaration(import)
            if import.import_kind == ImportOrExportKind::Value
                && matches!(import.module_reference, TSModuleReference::ExternalModuleReference(_)) =>
        {
            ("`import name = require()` is", "This is an ES module: write `import name from \"module\"`.")
        }
        _ => return None,
    };
    Some(Mistake::new(node.span().start as usize, format!("{subject} not supported")).with_help(help))
}
