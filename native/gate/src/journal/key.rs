//! What makes two calls the same, and how a message names one.

use std::fmt::Write;

use blake3::Hasher;
use workcell_protocol::{Callee, Value};

use crate::json;

const MAX_NAME_CHARS: usize = 160;

pub(crate) type Key = [u8; 16];

fn key_from(hasher: &Hasher) -> Key {
    let mut key = Key::default();
    hasher.finalize_xof().fill(&mut key);
    key
}

/// With `is_json`, a text is a host function's arguments, which `json::measure` has accepted.
pub(crate) fn key_of(callee: &Callee, args: &[Value], is_blocking: bool, is_json: bool) -> Key {
    let mut hasher = Hasher::new();
    for name in [&callee.module, &callee.function] {
        add_bytes(&mut hasher, is_blocking.into(), name.as_bytes());
    }
    match args {
        [Value::Text(text)] if is_json => add_json(&mut hasher, text),
        _ => args.iter().for_each(|value| add_value(&mut hasher, value)),
    }
    key_from(&hasher)
}

fn add_bytes(hasher: &mut Hasher, tag: u8, bytes: &[u8]) {
    hasher.update(&[tag]).update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
}

fn add_value(hasher: &mut Hasher, value: &Value) {
    match value {
        Value::Undefined | Value::Null => add_bytes(hasher, b'u', &[]),
        Value::Bool(flag) => add_bytes(hasher, b'b', &[(*flag).into()]),
        Value::Number(number) => add_bytes(hasher, b'n', &number.to_le_bytes()),
        Value::Text(text) | Value::Json(text) => add_bytes(hasher, b't', text.as_bytes()),
        Value::Bytes(bytes) => add_bytes(hasher, b't', bytes),
        Value::List(items) => {
            add_bytes(hasher, b'l', &(items.len() as u64).to_le_bytes());
            for item in items {
                add_value(hasher, item);
            }
        }
    }
}

/// An object counts as the sum of its members' hashes, so their order does not matter and no tree is built.
fn add_json(top: &mut Hasher, mut rest: &str) {
    // For each open object: its current member, the sum of the earlier ones, and how many arrays are open in it.
    let mut objects: Vec<(Hasher, u128, usize)> = Vec::new();
    while let Some(first) = rest.chars().next() {
        let length = json::measure_string_at(rest).unwrap_or(first.len_utf8());
        let (token, later) = rest.split_at(length);
        rest = later;
        match (first, objects.last_mut()) {
            ('{', _) => objects.push((Hasher::new(), 0, 0)),
            (',' | '}', Some((member, sum, 0))) => {
                *sum = sum.wrapping_add(u128::from_le_bytes(key_from(member)));
                member.reset();
                if let Some((_, sum, _)) = objects.pop_if(|_| first == '}') {
                    add_bytes(
                        objects.last_mut().map_or(&mut *top, |outer| &mut outer.0),
                        b'{',
                        &sum.to_le_bytes(),
                    );
                }
            }
            (_, Some((member, _, arrays))) => {
                *arrays = (*arrays + usize::from(first == '[')).saturating_sub(usize::from(first == ']'));
                member.update(token.as_bytes());
            }
            (_, None) => _ = top.update(token.as_bytes()),
        }
    }
}

pub(crate) fn name_of(callee: &Callee, args: &[Value], is_json: bool) -> String {
    let mut name = format!("{} {}(", start_of(&callee.module), start_of(&callee.function));
    match args {
        [Value::Text(text)] if is_json => {
            name.push_str(start_of(text.get(1..text.len() - 1).unwrap_or_default()));
        }
        _ => describe(&mut name, args),
    }
    name.push(')');
    if let Some((end, _)) =
        name.char_indices().nth(MAX_NAME_CHARS - 1).filter(|(end, _)| end + 1 < name.len())
    {
        name.replace_range(end.., "…");
    }
    name
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(4 * MAX_NAME_CHARS)]
}

/// Leaves out flags, which are workcell's encoding of options.
fn describe(name: &mut String, args: &[Value]) {
    for value in args.iter().take(8) {
        let comma = if name.ends_with('(') { "" } else { ", " };
        _ = match value {
            Value::Text(text) => write!(name, "{comma}{:?}", start_of(text)),
            Value::Number(number) => write!(name, "{comma}{number}"),
            Value::Bytes(bytes) => write!(name, "{comma}{} bytes", bytes.len()),
            Value::List(items) => {
                describe(name, items.get(..2).unwrap_or(items));
                Ok(())
            }
            _ => Ok(()),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(json: &str) -> Key {
        key_of(&Callee { module: "ws:m".into(), function: "f".into() }, &[json.into()], false, true)
    }

    #[test]
    fn only_the_order_of_keys_makes_no_difference() {
        assert_eq!(
            key(r#"[{"a":[1,{"x":1,"y":"},"}],"b":2}]"#),
            key(r#"[{"b":2,"a":[1,{"y":"},","x":1}]}]"#)
        );
        let distinct = [
            r#"[{"a":[1,2]}]"#,
            r#"[{"a":[2,1]}]"#,
            r#"[{"a":1,"b":2}]"#,
            r#"[{"a":2,"b":1}]"#,
            "[{}]",
            "[[]]",
        ];
        assert_eq!(distinct.map(key).iter().collect::<std::collections::HashSet<_>>().len(), distinct.len());
    }
}
