//! Adds up, node by node, what oxc's later passes would spend on a tree, and gives up in time.

use oxc::ast::AstKind;

use super::Problem;
use super::stack::{Room, abandon};

/// Stack for one level of the tree in the costliest pass. Operators have their own figure because
/// generated code chains tens of thousands of them.
const OPERATOR_FRAME: usize = 512;
const NODE_FRAME: usize = 1536;

/// A name is looked up through every scope around it.
const LOOKUPS_PER_BYTE: usize = 16;
const SPARE_LOOKUPS: usize = 20_000_000;
/// A `var` is also recorded in each scope that it is hoisted through, which costs memory.
const LOOKUPS_PER_BINDING: usize = 12;

/// Minified code is far sparser than this.
const BYTES_PER_DECLARATION: usize = 12;
const SPARE_DECLARATIONS: usize = 20_000;

pub struct Bounds {
    stack_left: usize,
    lookups_left: usize,
    /// The scope check words a diagnostic for each name that is declared twice.
    declarations_left: usize,
    pub scopes_open: usize,
}

impl Bounds {
    pub fn new(text: &str, room: Room) -> Self {
        let lookups_left = text.len().saturating_mul(LOOKUPS_PER_BYTE).saturating_add(SPARE_LOOKUPS);
        let declarations_left = text.len() / BYTES_PER_DECLARATION + SPARE_DECLARATIONS;
        Self { stack_left: room.stack, lookups_left, declarations_left, scopes_open: 0 }
    }

    pub fn enter(&mut self, node: AstKind) {
        spend(&mut self.stack_left, frame_size(node));
        if matches!(
            node,
            AstKind::BindingIdentifier(_)
                | AstKind::TSEnumMember(_)
                | AstKind::PropertyDefinition(_)
                | AstKind::MethodDefinition(_)
        ) {
            self.declarations_left =
                self.declarations_left.checked_sub(1).unwrap_or_else(|| abandon(Problem::TooManyNames));
        }
        let lookups = match node {
            AstKind::IdentifierReference(_) => self.scopes_open,
            AstKind::BindingIdentifier(_) => self.scopes_open * LOOKUPS_PER_BINDING,
            _ => 0,
        };
        spend(&mut self.lookups_left, lookups);
    }

    pub fn leave(&mut self, node: AstKind) {
        self.stack_left += frame_size(node);
    }
}

fn frame_size(node: AstKind) -> usize {
    match node {
        AstKind::BinaryExpression(_) | AstKind::LogicalExpression(_) => OPERATOR_FRAME,
        _ => NODE_FRAME,
    }
}

fn spend(left: &mut usize, cost: usize) {
    *left = left.checked_sub(cost).unwrap_or_else(|| abandon(Problem::TooDeep));
}
