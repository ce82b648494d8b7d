//! Adds up what oxc's scope check would spend on wrong names, and gives up in time.
//!
//! The check never stops early. It words a diagnostic for each name that is declared twice, and
//! compares each unknown export, label and private name with all known ones, letter by letter.

use std::collections::{HashMap, HashSet};

use oxc::ast::AstKind;
use oxc::ast::ast::{ClassBody, ModuleExportName, Program, Statement};

use super::Problem;
use super::javascript::declared_names;
use super::stack::abandon;

/// Minified code is far sparser than this.
const BYTES_PER_DECLARATION: usize = 12;
const SPARE_DECLARATIONS: usize = 20_000;
const MAX_LETTER_PAIRS: usize = 500_000_000;
/// Starting a comparison costs as much as this many more letters in each name.
const EXTRA_LETTERS: usize = 8;

#[derive(Default)]
pub struct Names<'a> {
    declarations_left: usize,
    letter_pairs: usize,
    declared_letters: usize,
    label_letters: usize,
    private_letters: usize,
    /// How many members of the open classes have each private name.
    private_members: HashMap<&'a str, usize>,
}

impl<'a> Names<'a> {
    pub fn new(text: &str) -> Self {
        Self { declarations_left: text.len() / BYTES_PER_DECLARATION + SPARE_DECLARATIONS, ..Self::default() }
    }

    pub fn enter(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::BindingIdentifier(binding) => {
                self.declared_letters += letters(&binding.name);
                self.declare();
            }
            AstKind::TSEnumMember(_) | AstKind::PropertyDefinition(_) | AstKind::MethodDefinition(_) => {
                self.declare();
            }
            AstKind::LabeledStatement(statement) => self.label_letters += letters(&statement.label.name),
            AstKind::LabelIdentifier(label) => self.compare(letters(&label.name), self.label_letters),
            AstKind::ClassBody(class) => {
                for name in private_names(class) {
                    self.private_letters += letters(name);
                    *self.private_members.entry(name).or_default() += 1;
                }
            }
            AstKind::PrivateIdentifier(private)
                if self.private_members.get(private.name.as_str()).is_none_or(|&count| count == 0) =>
            {
                self.compare(letters(&private.name), self.private_letters);
            }
            _ => {}
        }
    }

    pub fn leave(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::LabeledStatement(statement) => self.label_letters -= letters(&statement.label.name),
            AstKind::ClassBody(class) => {
                for name in private_names(class) {
                    self.private_letters -= letters(name);
                    self.private_members.entry(name).and_modify(|count| *count -= 1);
                }
            }
            AstKind::Program(program) if !program.source_type.is_typescript() => {
                self.compare(letters_of_unknown_exports(program), self.declared_letters);
            }
            _ => {}
        }
    }

    fn declare(&mut self) {
        self.declarations_left =
            self.declarations_left.checked_sub(1).unwrap_or_else(|| abandon(Problem::TooManyNames));
    }

    fn compare(&mut self, letters: usize, known_letters: usize) {
        self.letter_pairs = self.letter_pairs.saturating_add(letters.saturating_mul(known_letters));
        if self.letter_pairs > MAX_LETTER_PAIRS {
            abandon(Problem::TooManyNames);
        }
    }
}

fn letters(name: &str) -> usize {
    name.len() + EXTRA_LETTERS
}

fn private_names<'a>(class: &ClassBody<'a>) -> impl Iterator<Item = &'a str> {
    class.body.iter().filter_map(|member| Some(member.property_key()?.private_name()?.as_str()))
}

/// A `var` that is hoisted out of a block counts as unknown, which errs on the safe side.
fn letters_of_unknown_exports(program: &Program) -> usize {
    let mut known = HashSet::new();
    let mut exported = Vec::new();
    for statement in &program.body {
        match statement {
            Statement::ExportNamedDeclaration(export) => {
                exported.extend(export.specifiers.iter().filter_map(|specifier| match &specifier.local {
                    ModuleExportName::IdentifierReference(local) => Some(local.name.as_str()),
                    _ => None,
                }));
            }
            Statement::ImportDeclaration(import) => {
                known.extend(import.specifiers.iter().flatten().map(|one| one.local().name.as_str()));
            }
            Statement::ExportDeclaration(export) => known.extend(declared_names(&export.declaration)),
            _ => known.extend(statement.as_declaration().into_iter().flat_map(declared_names)),
        }
    }
    exported.into_iter().filter(|name| !known.contains(name)).map(letters).sum()
}
