//! Rewrites what PCRE and the `regex` crates read differently.

pub fn translate(mut rest: &str) -> String {
    // Where in `out` the members of an open bracket start.
    let (mut out, mut members) = (String::new(), None);
    while let Some(first) = rest.chars().next() {
        let escaped = rest.strip_prefix('\\').and_then(|tail| tail.chars().next());
        let (token, tail) = rest.split_at(first.len_utf8() + escaped.map_or(0, char::len_utf8));
        rest = tail;
        match (token, members) {
            (r"\Q", _) => {
                let (quoted, tail) = rest.split_once(r"\E").unwrap_or((rest, ""));
                out += &regex_syntax::escape(quoted);
                rest = tail;
            }
            (r"\h", _) => out += r"[\t ]",
            (r"\H", _) => out += r"[^\t ]",
            (r"\<" | r"\>", _) => out += &token[1..],
            ("[", None) => {
                out += if rest.starts_with('^') { "[^" } else { "[" };
                rest = rest.strip_prefix('^').unwrap_or(rest);
                members = Some(out.len());
            }
            ("[", Some(_)) if rest.starts_with(':') && rest.contains(":]") => {
                let (name, tail) = rest.split_once(":]").unwrap_or_default();
                out.extend(["[", name, ":]"]);
                rest = tail;
            }
            ("]", Some(start)) if out.len() > start => {
                out.push(']');
                members = None;
            }
            ("[" | "]" | "&" | "~", Some(_)) => out.extend(["\\", token]),
            _ => out += token,
        }
    }
    out
}
