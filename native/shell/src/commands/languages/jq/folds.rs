//! bashkit counts each unfinished step of `reduce` and `foreach` as recursion, and gives up at 64.
//! A step whose outputs are first collected into an array is finished.

#[derive(Clone, Copy, PartialEq)]
enum Inside {
    Code,
    /// What follows `as`. If a parenthesis ends it, that holds a fold's arguments.
    Pattern,
    Definition,
    Start,
    Step,
    Text,
}

pub fn finish_steps(filter: &str) -> String {
    let is_word = |character: char| character.is_alphanumeric() || "_$.".contains(character);
    let (mut rewritten, mut rest, mut stack) = (String::new(), filter, Vec::new());
    while let Some(first) = rest.chars().next() {
        let inside = stack.last().copied().unwrap_or(Inside::Code);
        let length = match (inside, first) {
            (Inside::Text, '\\') => rest.ceil_char_boundary(2),
            (Inside::Text, _) => first.len_utf8(),
            (_, '#') => rest.find('\n').unwrap_or(rest.len()),
            _ if is_word(first) => rest.find(|next| !is_word(next)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        if inside == Inside::Step && matches!(token, ";" | ")") {
            rewritten += "]|.[]";
        }
        rewritten += token;
        let is_key = is_word(first) && rest.trim_start().starts_with([':', ',', '}']);
        let (closes, opens) = match (inside, token) {
            (Inside::Text, "\"") | (Inside::Pattern, "|") | (Inside::Definition, ";") => (true, None),
            (Inside::Text, "\\(") => (false, Some(Inside::Code)),
            (Inside::Text, _) => (false, None),
            (Inside::Pattern, "(") => (true, Some(Inside::Start)),
            (Inside::Start, ";") => (true, Some(Inside::Step)),
            (Inside::Step, ";") => (true, Some(Inside::Code)),
            (_, "as") if !is_key => (false, Some(Inside::Pattern)),
            (_, "\"") => (false, Some(Inside::Text)),
            (_, "(" | "[" | "{") => (false, Some(Inside::Code)),
            (_, "def") if !is_key => (false, Some(Inside::Definition)),
            (_, ")" | "]" | "}") => (true, None),
            _ => (false, None),
        };
        stack.pop_if(|_| closes);
        stack.extend(opens);
        if opens == Some(Inside::Step) {
            rewritten.push('[');
        }
    }
    rewritten
}
