//! The first walk over a tree: it bounds the later ones, finds `import()`, and refuses syntax that
//! oxc reads but V8 cannot run.

use std::cell::Cell;

use oxc::ast::AstKind;
use oxc::ast::ast::{Expression, Program, WithClauseKeyword};
use oxc::ast_visit::Visit;
use oxc::span::GetSpan;
use oxc::syntax::scope::{ScopeFlags, ScopeId};

use super::bounds::Bounds;
use super::expansion::Expansion;
use super::stack::Room;
use super::{Mistake, Problem};

/// What a module names in `import()`.
#[derive(Default)]
pub struct Imports {
    pub literal: Vec<String>,
    /// Where the first one is that is given anything but a string literal.
    pub computed: Option<usize>,
}

pub fn survey(program: &Program, room: Room) -> Result<Imports, Problem> {
    let text = program.source_text;
    let mut surveyor = Surveyor {
        imports: Imports::default(),
        bounds: Bounds::new(text, room),
        expansion: program.source_type.is_typescript().then(|| Expansion::new(text)),
        mistake: None,
    };
    surveyor.visit_program(program);
    surveyor.mistake.map_or(Ok(surveyor.imports), |mistake| Err(Problem::Invalid(mistake)))
}

struct Surveyor<'a> {
    imports: Imports,
    bounds: Bounds,
    /// For TypeScript. JavaScript comes here only after V8 has accepted it.
    expansion: Option<Expansion<'a>>,
    mistake: Option<Mistake>,
}

impl<'a> Visit<'a> for Surveyor<'a> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        self.bounds.enter(node);
        if let Some(expansion) = &mut self.expansion {
            expansion.enter(node);
            self.mistake = self.mistake.take().or_else(|| unsupported(node));
        }
        if let AstKind::ImportExpression(import) = node {
            match import.source.without_parentheses() {
                Expression::StringLiteral(specifier) => {
                    self.imports.literal.push(specifier.value.as_str().to_owned());
                }
                _ => drop(self.imports.computed.get_or_insert(import.span.start as usize)),
            }
        }
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        self.bounds.leave(node);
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
        _ => return None,
    };
    Some(Mistake::new(node.span().start as usize, format!("{subject} not supported")).with_help(help))
}
