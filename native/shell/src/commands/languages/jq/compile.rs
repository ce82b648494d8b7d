use jaq_core::load::{self, Arena, File, Loader};
use jaq_core::{Compiler, Filter};
use regex::{Captures, Regex};

use super::natives;
use super::session::Data;

/// jaq defines these in ways that hold only for its own values.
const NATIVE_HERE: [&str; 3] = ["type", "nan", "infinite"];

/// The `variables` are named with their `$`.
pub fn compile(code: &str, variables: &[String]) -> Result<Filter<Data>, String> {
    as_written(code, variables).or_else(|problem| {
        respelled(code)
            .and_then(|code| without_alternatives(&code))
            .and_then(|code| as_written(&code, variables).ok())
            .ok_or(problem)
    })
}

fn as_written(code: &str, variables: &[String]) -> Result<Filter<Data>, String> {
    let prelude = load::parse(include_str!("prelude.jq"), |parser| parser.defs()).ok_or("bad prelude")?;
    let theirs = jaq_core::defs().chain(jaq_std::defs()).filter(|def| !NATIVE_HERE.contains(&def.name));
    let arena = Arena::default();
    let modules =
        Loader::new(theirs.chain(prelude)).load(&arena, File { code, path: () }).map_err(|errors| {
            let near = |expected: &str, found: &str| {
                format!(
                    "syntax error: expected {expected} at '{}'",
                    found.chars().take(40).collect::<String>()
                )
            };
            let problems = errors.into_iter().flat_map(|(_, error)| match error {
                load::Error::Io(all) => {
                    all.iter().map(|(name, _)| format!("cannot import {name}")).collect::<Vec<_>>()
                }
                load::Error::Lex(all) => {
                    all.iter().map(|(expected, found)| near(expected.as_str(), found)).collect()
                }
                load::Error::Parse(all) => {
                    all.iter().map(|(expected, found)| near(expected.as_str(), found)).collect()
                }
            });
            problems.collect::<Vec<_>>().join("\n")
        })?;
    let natives = natives::all();
    let compiler =
        Compiler::default().with_funs(natives).with_global_vars(variables.iter().map(String::as_str));
    compiler.compile(modules).map_err(|errors| {
        let names = errors.into_iter().flat_map(|(_, undefined)| undefined);
        names
            .map(|(name, kind)| format!("{} {name} is not defined", kind.as_str()))
            .collect::<Vec<_>>()
            .join("\n")
    })
}

/// jaq lacks `.5` and `$__loc__`.
fn respelled(code: &str) -> Option<String> {
    let token = Regex::new(r#""(?:\\.|[^"\\])*"|#.*|\$__loc__\b|[\w.\])]?\.\d"#).ok()?;
    let rewritten = token.replace_all(code, |found: &Captures| match &found[0] {
        "$__loc__" => {
            let line = code[..found.get_match().start()].split('\n').count();
            format!(r#"{{file: "<top-level>", line: {line}}}"#)
        }
        fraction if fraction.len() == 2 && fraction.starts_with('.') => format!("0{fraction}"),
        other => other.into(),
    });
    Some(rewritten.into())
}

/// jaq lacks `as A ?// B`. This binds the first pattern that fits.
fn without_alternatives(code: &str) -> Option<String> {
    let binding = Regex::new(r"\bas\s+([$\[{][^|;()]*\?//[^|;()]*)\|").ok()?;
    let variable = Regex::new(r"\$\w+").ok()?;
    let object = |pattern: &str| {
        format!("{{{}}}", variable.find_iter(pattern).map(|name| name.as_str()).collect::<Vec<_>>().join(","))
    };
    let rewritten = binding.replace_all(code, |found: &Captures| {
        let attempts =
            found[1].rsplit("?//").map(|pattern| format!("($_subject as {pattern} | {})", object(pattern)));
        let chain =
            attempts.reduce(|later, attempt| format!("(try {attempt} catch {later})")).unwrap_or_default();
        format!("as $_subject | {chain} as {} |", object(&found[1]))
    });
    Some(rewritten.into())
}
