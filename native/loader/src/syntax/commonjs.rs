//! The names that an ES module can import from `CommonJS`. As in Node, they are those of a few fixed patterns.
//!
//! Node's own scanner is C++ that reads past the end of its text, and overflows its stack on deep brackets.

use std::collections::{BTreeSet, HashMap};

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast::ast::{
    AssignmentExpression, CallExpression, Expression, MemberExpression, ObjectExpression, ObjectProperty,
    ObjectPropertyKind, Statement,
};
use oxc::ast_visit::Visit;
use oxc::span::{GetSpan, SourceType};

use super::{Problem, Stop, stack, tree};

#[derive(Default)]
pub struct CommonJsNames {
    pub exports: BTreeSet<String>,
    /// The specifiers of the modules whose exports it passes on.
    pub reexports: Vec<String>,
}

/// For code that V8 has compiled as `CommonJS`.
pub fn commonjs_names(code: &str, stop: &Stop) -> Result<CommonJsNames, Problem> {
    stack::with_room(code, stop, |room| {
        let arena = Allocator::new();
        let (program, _) = tree::build(&arena, code, SourceType::cjs(), room)?;
        let mut scan = Scan { code, ..Scan::default() };
        scan.visit_program(&program);
        scan.names.exports.retain(|name| !scan.computed.contains(name));
        Ok(scan.names)
    })
}

#[derive(Default)]
struct Scan<'a> {
    code: &'a str,
    names: CommonJsNames,
    /// Reading one of these could have an effect.
    computed: BTreeSet<String>,
    /// The specifier for each variable that holds what `require` gave.
    required: HashMap<&'a str, &'a str>,
}

impl<'a> Visit<'a> for Scan<'a> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::AssignmentExpression(assignment) if assignment.operator.is_assign() => {
                self.assign(assignment);
            }
            AstKind::CallExpression(call) => _ = self.call(call),
            AstKind::VariableDeclarator(declarator) => {
                let value = declarator.init.as_ref().map(|value| match value {
                    Expression::CallExpression(call)
                        if call.callee.is_specific_id("_interopRequireWildcard") =>
                    {
                        argument(call, 0).unwrap_or(value)
                    }
                    _ => value,
                });
                let name = declarator.id.get_binding_identifier().map(|binding| binding.name.as_str());
                self.required.extend(name.zip(value.and_then(specifier_of)));
            }
            _ => {}
        }
    }
}

impl<'a> Scan<'a> {
    fn assign(&mut self, assignment: &AssignmentExpression<'a>) {
        let Some(target) = assignment.left.as_member_expression() else { return };
        if is_exports(target.object()) {
            self.names.exports.extend(target.static_property_name().map(str::to_owned));
        } else if is_module_exports(target) {
            self.names.reexports.clear();
            match &assignment.right {
                Expression::ObjectExpression(object) => self.literal(object),
                other => self.pass_on(specifier_of(other)),
            }
        }
    }

    /// Node stops at the first value that is more than a word, and takes that one only if it starts with a word.
    fn literal(&mut self, object: &ObjectExpression<'a>) {
        for property in &object.properties {
            let property = match property {
                ObjectPropertyKind::ObjectProperty(property) => property,
                ObjectPropertyKind::SpreadProperty(spread) => {
                    let specifier = specifier_of(&spread.argument);
                    self.pass_on(specifier);
                    if specifier.is_some() || spread.argument.is_identifier_reference() {
                        continue;
                    }
                    return;
                }
            };
            let is_word = |character: char| character.is_alphanumeric() || "_$".contains(character);
            let value = property.value.span().source_text(self.code);
            let starts_with_word = value.starts_with(|first: char| is_word(first) && !first.is_ascii_digit());
            let name = property
                .key
                .static_name()
                .filter(|_| !property.computed && (starts_with_word || property.method));
            let Some(name) = name else { return };
            self.names.exports.insert(name.into_owned());
            if !value.chars().all(is_word) {
                return;
            }
        }
    }

    fn call(&mut self, call: &CallExpression<'a>) -> Option<()> {
        let first = argument(call, 0)?;
        match (call.callee_name()?, &call.callee) {
            ("__exportStar" | "__export", _) => self.pass_on(specifier_of(first)),
            ("defineProperty", callee) if callee.is_specific_member_access("Object", "defineProperty") => {
                let name = text_of(argument(call, 1).filter(|_| is_exports(first))?)?.to_owned();
                let is_plain = argument(call, 2).is_some_and(is_plain_descriptor);
                if is_plain { &mut self.names.exports } else { &mut self.computed }.insert(name);
            }
            // What Babel and Rollup write for `export * from`.
            ("forEach", Expression::StaticMemberExpression(member)) if first.is_function() => {
                let Expression::CallExpression(keys) = &member.object else { return None };
                let source =
                    argument(keys, 0).filter(|_| keys.callee.is_specific_member_access("Object", "keys"))?;
                let specifier = self.required.get(source.get_identifier_reference()?.name.as_str()).copied();
                self.pass_on(specifier.filter(|_| first.span().source_text(self.code).contains("exports")));
            }
            _ => {}
        }
        Some(())
    }

    fn pass_on(&mut self, specifier: Option<&str>) {
        self.names.reexports.extend(specifier.map(str::to_owned));
    }
}

fn argument<'a, 'b>(call: &'b CallExpression<'a>, index: usize) -> Option<&'b Expression<'a>> {
    call.arguments.get(index)?.as_expression()
}

fn text_of<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    if let Expression::StringLiteral(text) = expression { Some(text.value.as_str()) } else { None }
}

fn specifier_of<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    let Expression::CallExpression(call) = expression else { return None };
    text_of(argument(call, 0).filter(|_| call.callee.is_specific_id("require"))?)
}

fn is_module_exports(member: &MemberExpression) -> bool {
    member.is_specific_member_access("module", "exports")
}

fn is_exports(expression: &Expression) -> bool {
    expression.is_specific_id("exports") || expression.as_member_expression().is_some_and(is_module_exports)
}

/// Whether it has a value, or a getter that only returns a variable or one of its members.
fn is_plain_descriptor(descriptor: &Expression) -> bool {
    let Expression::ObjectExpression(descriptor) = descriptor else { return false };
    let is_enumerable = |property: &&ObjectProperty| {
        property.key.is_specific_id("enumerable")
            && matches!(&property.value, Expression::BooleanLiteral(flag) if flag.value)
    };
    let mut properties =
        descriptor.properties.iter().map_while(ObjectPropertyKind::as_property).skip_while(is_enumerable);
    let Some(ObjectProperty { key, value, .. }) = properties.next() else { return false };
    match value {
        Expression::FunctionExpression(getter)
            if key.is_specific_id("get") && properties.next().is_none() =>
        {
            let Some([Statement::ReturnStatement(only)]) =
                getter.body.as_ref().map(|body| &body.statements[..])
            else {
                return false;
            };
            let returned = only.argument.as_ref();
            returned.is_some_and(|it| {
                it.as_member_expression().map_or(it, MemberExpression::object).is_identifier_reference()
            })
        }
        _ => key.is_specific_id("value"),
    }
}
