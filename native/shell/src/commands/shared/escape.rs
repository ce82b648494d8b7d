/// A file's name with C's escapes, as `tar` lists it and `diff` heads it.
pub fn escaped(name: &str, is_ascii_only: bool) -> String {
    let mut text = String::new();
    for letter in name.chars() {
        match letter {
            '\\' | '\n' | '\t' | '\r' => text.extend(letter.escape_default()),
            _ if letter.is_control() || is_ascii_only && !letter.is_ascii() => {
                text.extend(letter.to_string().bytes().map(|byte| format!("\\{byte:03o}")));
            }
            _ => text.push(letter),
        }
    }
    text
}
