//! Adds the form that works to errors that V8 raises for common mistakes, in the terms of the run's profile.

use strsim::{normalized_levenshtein, sorensen_dice};
use workcell_protocol::{Catalog, Fault, Policy, Profile};

/// Functions of Node's `fs` that the workers profile lacks, and the one to use in their stead. Each also stands
/// for its twin that ends in `Sync`. `js/guest/node/fs/workers/unavailable.ts` has them too.
const FS_REPLACEMENTS: [(&str, &str); 15] = [
    ("exists", "access"),
    ("createReadStream", "readFile"),
    ("createWriteStream", "writeFile"),
    ("open", "readFile"),
    ("close", "readFile"),
    ("read", "readFile"),
    ("write", "writeFile"),
    ("truncate", "writeFile"),
    ("fstat", "stat"),
    ("realpath", "lstat"),
    ("opendir", "readdir"),
    ("glob", "readdir"),
    ("mkdtemp", "mkdir"),
    ("cp", "copyFile"),
    ("link", "copyFile"),
];

/// Comparing two names costs the product of their lengths, and a guest chooses one.
const COMPARED_CHARS: usize = 64;

pub(crate) fn add(fault: &mut Fault, catalog: &Catalog) {
    let thrown = fault.message.strip_prefix("Unhandled rejection: ").unwrap_or(&fault.message);
    let suggestion = nearest_exports(thrown, catalog).map(|hint| ("ERR_LINK", hint));
    let Some((code, hint)) = suggestion.or_else(|| find(&fault.name, thrown, catalog.profile.policy()))
    else {
        return;
    };
    let advice = format!(". {hint}");
    if let Some(stack) = &fault.stack {
        fault.stack = Some(stack.replacen(thrown, &format!("{thrown}{advice}"), 1));
    }
    fault.message.push_str(&advice);
    // One mistake has one code, whether it shows at link time or at the call.
    if fault.code.is_none() || fault.is("ERR_LINK") {
        fault.code = Some(code.to_owned());
    }
}

fn find(name: &str, message: &str, policy: &Policy) -> Option<(&'static str, String)> {
    let (code, hint) = match (name, message) {
        ("ReferenceError", "require is not defined") if policy.imports_like_node => (
            "ERR_COMMONJS",
            "This is an ES module, as is a file with `import`, `export` or a top-level `await`. Write \
             `import fs from \"node:fs\"`, or get `require` from `createRequire(import.meta.url)` of `node:module`.",
        ),
        ("ReferenceError", "require is not defined") => {
            ("ERR_COMMONJS", "This is an ES module, so write `import fs from \"node:fs/promises\"`.")
        }
        ("ReferenceError", "module is not defined" | "exports is not defined") => (
            "ERR_COMMONJS",
            "This is an ES module, so write `export default ...`, and `import name from \"./file.js\"` to use it.",
        ),
        ("ReferenceError", "__dirname is not defined" | "__filename is not defined") => {
            ("ERR_COMMONJS", "This is an ES module, so use `import.meta.dirname` or `import.meta.filename`.")
        }
        ("EvalError", "Code generation from strings disallowed for this context") => {
            ("ERR_EVAL_DISABLED", "The allowEval option enables `eval` and `new Function`.")
        }
        ("RangeError", "Array buffer allocation failed") => {
            ("ERR_MEMORY_LIMIT", "It would pass the run's memory limit, which the maxMemoryMb option raises.")
        }
        ("SyntaxError" | "TypeError", _) => match fs_hint(message).filter(|_| !policy.has_all_fs) {
            Some(hint) => return Some(("ERR_FS_ASYNC_ONLY", hint)),
            None => ("ERR_LINK", export_hint(message, policy)?),
        },
        _ => return None,
    };
    Some((code, hint.to_owned()))
}

/// The module, as its importer wrote it, and the name that it lacks.
fn missing_export(message: &str) -> Option<(&str, &str)> {
    message
        .strip_prefix("The requested module '")?
        .strip_suffix('\'')?
        .split_once("' does not provide an export named '")
}

/// For a name that a host module lacks.
fn nearest_exports(message: &str, catalog: &Catalog) -> Option<String> {
    let (module, name) = missing_export(message).filter(|(_, name)| *name != "default")?;
    let plain = |name: &str| -> String {
        name.chars()
            .take(COMPARED_CHARS)
            .filter(|c| c.is_alphanumeric())
            .flat_map(char::to_lowercase)
            .collect()
    };
    let wanted = plain(name);
    // Edits find a slip of the hand, and shared pairs of letters find the same words in another order.
    let likeness = |name: &str| normalized_levenshtein(&wanted, name) + sorensen_dice(&wanted, name);
    let mut ranked: Vec<_> =
        catalog.hosts.get(module)?.iter().map(|name| (likeness(&plain(name)), name)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let nearest: Vec<_> = ranked.iter().take(3).map(|(_, name)| format!("`{name}`")).collect();
    Some(match nearest.split_last()? {
        (only, []) => format!("Did you mean {only}?"),
        (last, others) => format!("Did you mean {} or {last}?", others.join(", ")),
    })
}

fn export_hint(message: &str, policy: &Policy) -> Option<&'static str> {
    let (module, name) = missing_export(message)?;
    if name != "default" {
        let is_json = module.rsplit_once('.').is_some_and(|(_, end)| end.eq_ignore_ascii_case("json"));
        return is_json
            .then_some("A JSON file has only a default export: `import data from \"./file.json\"`.");
    }
    Some(if module.starts_with("ws:") {
        "A host module has only named exports: write `import { name } from` or `import * as name from`."
    } else if policy.imports_like_node {
        "It is an ES module, so give it an `export default ...`, or write `import { name } from`."
    } else {
        "Give it an `export default ...` (`module.exports` does not count), or write `import { name } from`."
    })
}

/// Recognises a missing function of `fs`, imported by name or called on the module's namespace.
fn fs_hint(message: &str) -> Option<String> {
    let imported = || {
        let (module, name) = missing_export(message)?;
        matches!(module.trim_start_matches("node:"), "fs" | "fs/promises").then_some(name)
    };
    let called = || {
        let (object, name) = message.strip_suffix(" is not a function")?.rsplit_once('.')?;
        // Any object may lack a `read`, but the longer names are those of `fs` alone.
        (object == "fs" || name.ends_with("Sync") || name.ends_with("Stream")).then_some(name)
    };
    let missing = imported().or_else(called)?;
    let base = missing.strip_suffix("Sync");
    let listed = FS_REPLACEMENTS.iter().find(|(name, _)| *name == base.unwrap_or(missing));
    let replacement =
        listed.map(|pair| pair.1).or(base.filter(|name| {
            crate::files::Function::named(name, Profile::Workers.policy(), false).is_some()
        }))?;
    Some(format!(
        "Files are async only: `import fs from \"node:fs/promises\"`, then `await fs.{replacement}(...)` \
         inside the default function."
    ))
}
