//! Adds up, node by node, what oxc's later passes would spend on a tree, and gives up in time.

use oxc::ast::AstKind;

use super::Problem;
use super::stack::{Room, abandon};

/// Stack for one level of the tree in the costliest pass. Operators have their own figure because
/// generated code chains tens of thousands of them.
const OPERATOR_FRAME: usize = 512;
const NODE_FRAME: usize = 1536;

/// A name is looked up through every scope around it, and a few keywords search their ancestors.
const LOOKUPS_PER_BYTE: usize = 16;
const SPARE_LOOKUPS: usize = 20_000_000;
/// A `var` is also recorded in each scope that it is hoisted through, which costs memory.
const LOOKUPS_PER_BINDING: usize = 12;

pub struct Bounds {
    stack_left: usize,
    lookups_left: usize,
    nodes_open: usize,
    /// A private name is compared with each member of the classes around it.
    class_members: usize,
    pub scopes_open: usize,
}

impl Bounds {
    pub fn new(text: &str, room: Room) -> Self {
        let lookups_left = text.len().saturating_mul(LOOKUPS_PER_BYTE).saturating_add(SPARE_LOOKUPS);
        Self { stack_left: room.0, lookups_left, nodes_open: 0, class_members: 0, scopes_open: 0 }
    }

    pub fn enter(&mut self, node: AstKind) {
        spend(&mut self.stack_left, frame_size(node));
        self.nodes_open += 1;
        self.class_members += member_count(node);
        let lookups = match node {
            AstKind::IdentifierReference(name) if name.name != "arguments" => self.scopes_open,
            AstKind::BindingIdentifier(_) => self.scopes_open * LOOKUPS_PER_BINDING,
            AstKind::IdentifierReference(_)
            | AstKind::AwaitExpression(_)
            | AstKind::BreakStatement(_)
            | AstKind::ContinueStatement(_)
            | AstKind::LabeledStatement(_)
            | AstKind::Super(_)
            | AstKind::YieldExpression(_) => self.nodes_open,
            AstKind::PrivateIdentifier(_) => self.nodes_open + self.class_members,
            _ => 0,
        };
        spend(&mut self.lookups_left, lookups);
    }

    pub fn leave(&mut self, node: AstKind) {
        self.stack_left += frame_size(node);
        self.nodes_open -= 1;
        self.class_members -= member_count(node);
    }

    /// For recursion that the tree does not show.
    pub fn require_stack(&self, bytes: usize) {
        if bytes > self.stack_left {
            abandon(Problem::TooDeep);
        }
    }
}

fn frame_size(node: AstKind) -> usize {
    match node {
        AstKind::BinaryExpression(_) | AstKind::LogicalExpression(_) => OPERATOR_FRAME,
        _ => NODE_FRAME,
    }
}

fn member_count(node: AstKind) -> usize {
    if let AstKind::ClassBody(class) = node { class.body.len() } else { 0 }
}

fn spend(left: &mut usize, cost: usize) {
    *left = left.checked_sub(cost).unwrap_or_else(|| abandon(Problem::TooDeep));
}
