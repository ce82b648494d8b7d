//! Estimates how much text a module's enums and namespaces turn into, and gives up in time.
//!
//! Their names are repeated for each member, and enum strings are folded, so that thirty members
//! of the form `b = a + a` would fill a gigabyte.

use std::collections::HashMap;

use oxc::ast::AstKind;

use super::Problem;
use super::stack::abandon;

const GROWTH_PER_BYTE: usize = 16;
const SPARE_BYTES: usize = 8 << 20;
/// The longest that a number is once it is joined to a string.
const NUMBER_LENGTH: usize = 25;

pub struct Expansion<'a> {
    bytes_left: usize,
    /// The length of the name of each enum and namespace that is open.
    owners: Vec<usize>,
    namespaces: usize,
    /// The longest string that a member of this name, in any enum, may hold.
    lengths: HashMap<&'a str, usize>,
    initializer: Option<Initializer>,
}

#[derive(Default)]
struct Initializer {
    string_bytes: usize,
    operators: usize,
}

impl<'a> Expansion<'a> {
    pub fn new(text: &str) -> Self {
        let bytes_left = text.len().saturating_mul(GROWTH_PER_BYTE).saturating_add(SPARE_BYTES);
        Self { bytes_left, owners: Vec::new(), namespaces: 0, lengths: HashMap::new(), initializer: None }
    }

    pub fn enter(&mut self, node: AstKind<'a>) {
        if let Some(name) = owner_name(node) {
            self.owners.push(name.len());
        }
        let Some(&owner) = self.owners.last() else { return };
        match node {
            AstKind::TSEnumMember(_) => {
                self.spend(2 * owner);
                self.initializer.get_or_insert_default();
            }
            // The transformer's time grows with the square of their number.
            AstKind::TSNamespaceDeclaration(_) => {
                self.namespaces += 1;
                self.spend(self.namespaces);
            }
            AstKind::BindingIdentifier(_) => self.spend(owner),
            _ => {}
        }
        let Some(initializer) = &mut self.initializer else { return };
        let length_of = |name: &str| self.lengths.get(name).copied().unwrap_or(0);
        match node {
            AstKind::BinaryExpression(_) => initializer.operators += 1,
            // A template or a string may also name a member, as in `E["a"]`.
            AstKind::TemplateElement(part) => {
                let text = part.value.cooked.as_ref().unwrap_or(&part.value.raw);
                initializer.string_bytes += NUMBER_LENGTH + text.len() + length_of(text);
            }
            AstKind::StringLiteral(text) => {
                initializer.string_bytes += 1 + text.value.len() + length_of(&text.value);
            }
            AstKind::StaticMemberExpression(member) => {
                initializer.string_bytes += length_of(&member.property.name);
            }
            AstKind::IdentifierReference(name) => {
                initializer.string_bytes += length_of(&name.name);
                self.spend(owner);
            }
            _ => {}
        }
    }

    pub fn leave(&mut self, node: AstKind<'a>) {
        if owner_name(node).is_some() {
            self.owners.pop();
        } else if let AstKind::TSEnumMember(member) = node
            && let Some(Initializer { string_bytes: bytes @ 1.., operators }) = self.initializer.take()
        {
            let length = bytes + operators * NUMBER_LENGTH;
            // Each operator copies what has been joined so far.
            self.spend(length.saturating_mul(operators + 1));
            let longest = self.lengths.entry(member.id.static_name().as_str()).or_default();
            *longest = length.max(*longest);
        }
    }

    fn spend(&mut self, bytes: usize) {
        self.bytes_left =
            self.bytes_left.checked_sub(bytes).unwrap_or_else(|| abandon(Problem::TooExpansive));
    }
}

fn owner_name(node: AstKind<'_>) -> Option<&str> {
    match node {
        AstKind::TSEnumDeclaration(declaration) => Some(declaration.id.name.as_str()),
        AstKind::TSNamespaceDeclaration(declaration) => Some(declaration.id.name.as_str()),
        _ => None,
    }
}
