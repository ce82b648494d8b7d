//! The wording and the code of each refusal. The reader is whoever has to fix the guest.

use workcell_protocol::Fault;

use crate::place::{self, Place};
use crate::resolve::{CORE_MODULES, RUNTIME_MODULES, needs_node_compat};
use crate::syntax::{Mistake, Parsed, Problem};
use crate::{Catalog, NODE_MODULES, path};

const MAX_QUOTED_CHARS: usize = 300;
const MAX_LISTED_NAMES: usize = 60;
const NOT_CONFIGURED: &str = "ERR_MODULE_NOT_CONFIGURED";
const COMPUTED_IMPORT: &str = "ERR_COMPUTED_IMPORT";
const SOURCE_LIMIT: &str = "ERR_SOURCE_LIMIT";
const TOO_DEEP: &str = "ERR_NESTED_TOO_DEEPLY";

pub fn quoted(text: &str) -> String {
    format!("{:?}", place::clip(text, MAX_QUOTED_CHARS))
}

fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let mut names = names.into_iter().map(|name| place::clip(name, MAX_QUOTED_CHARS));
    let shown = names.by_ref().take(MAX_LISTED_NAMES).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

fn located(name: &str, text: &str, Mistake { offset, message, help }: Mistake) -> String {
    let (message, place) = (place::clip(&message, MAX_QUOTED_CHARS), Place::of(text, offset));
    let help = help.map_or_else(String::new, |help| format!("\n{}", place::clip(&help, MAX_QUOTED_CHARS)));
    format!("{message} ({name}:{place})\n{}{help}", place::frame(text, offset))
}

pub fn unparsed(name: &str, text: &str, problem: Problem) -> Fault {
    let fault = match problem {
        Problem::Grammar(mistake) | Problem::Invalid(mistake) => {
            Fault::new("ERR_SYNTAX", located(name, text, mistake)).named("SyntaxError")
        }
        Problem::TooDeep => Fault::new(
            TOO_DEEP,
            format!(
                "{name} is nested too deeply to parse safely. \
                 Split long chains and deep nests into separate statements, or move data to a .json file."
            ),
        ),
        Problem::TooAmbiguous | Problem::TooSlow => Fault::new(
            TOO_DEEP,
            format!(
                "{name} nests arrow functions, parentheses or type arguments too deeply to parse in bounded time. \
                 Give the inner parts names of their own."
            ),
        ),
        Problem::TooManyNames => Fault::new(
            "ERR_TOO_MANY_NAMES",
            format!(
                "{name} declares, imports or exports too many names to check in bounded memory and time. \
                 Remove repeated and undefined names, or move data to a .json file."
            ),
        ),
        Problem::TooExpansive => Fault::new(
            "ERR_TYPESCRIPT_EXPANSION",
            format!(
                "The enums or namespaces in {name} expand to too much JavaScript. Use plain objects instead."
            ),
        ),
        Problem::Internal(cause) => Fault::internal(format_args!("could not parse {name}: {cause}")),
    };
    if name.starts_with('/') { fault.at(name) } else { fault }
}

pub fn unparsed_file(path: &str, text: &str, problem: Problem) -> Fault {
    let is_data = matches!(problem, Problem::Grammar(_))
        && path::extension(path).is_some()
        && !path::has_extension(path, &["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"]);
    let mut fault = unparsed(path, text, problem);
    if is_data {
        fault
            .message
            .push_str("\nOnly code and .json can be imported. Read other files with node:fs/promises.");
    }
    fault
}

pub fn unparsed_source_module(name: &str, text: &str, problem: Problem) -> Fault {
    let mut fault = unparsed(name, text, problem);
    fault.message = format!("Source module {} is not valid JavaScript: {fault}", quoted(name));
    fault
}

pub fn no_default_export(entry: &Parsed, text: &str) -> Fault {
    let mut parts = vec!["The source has no default export.".to_owned()];
    if !entry.exports.is_empty() {
        parts.push(format!("Its named exports are: {}.", listed(&entry.exports)));
    }
    if text.contains("module.exports") || text.contains("exports.") {
        parts.push("It is an ES module, so `module.exports` and `exports` do not exist.".to_owned());
    }
    // A pair of fences happens to parse, as tagged templates.
    if text.trim_start().starts_with("```") {
        parts.push("Leave out the Markdown fence around the code.".to_owned());
    }
    parts.push("Export the function to run: `export default async function (input) { return … }`".to_owned());
    Fault::new("ERR_NO_DEFAULT_EXPORT", parts.join(" "))
}

pub fn computed_import(name: &str, text: &str, offset: usize) -> Fault {
    let mistake = Mistake::new(offset, "import() takes a string literal").with_help(
        "Modules are loaded before the run starts, so name each one in quotes: \
         `wanted === \"a\" ? import(\"./a.js\") : import(\"./b.js\")`.",
    );
    Fault::new(COMPUTED_IMPORT, located(name, text, mistake)).at(name)
}

pub fn late_import(specifier: &str) -> Fault {
    let message =
        format!("Cannot import {} while running: import() takes a string literal.", quoted(specifier));
    Fault::new(COMPUTED_IMPORT, message)
}

fn unavailable(importer: &str, specifier: &str, advice: &str) -> Fault {
    let message =
        format!("Module {}, imported by {importer}, is not configured. {advice}", quoted(specifier));
    Fault::new(NOT_CONFIGURED, message)
}

pub fn not_configured(catalog: &Catalog, importer: &str, specifier: &str) -> Fault {
    let mut parts = Vec::new();
    if needs_node_compat(specifier.strip_prefix("node:").unwrap_or(specifier)) {
        parts.push("It needs \"nodejs_compat\" in the compatibilityFlags option.".to_owned());
    }
    let optional = NODE_MODULES.iter().filter(|_| catalog.node_modules);
    let node = CORE_MODULES.iter().chain(optional).map(|name| format!("node:{name}"));
    let builtins: Vec<_> = node.chain(RUNTIME_MODULES.map(str::to_owned)).collect();
    if !(catalog.hosts.is_empty() && catalog.sources.is_empty()) {
        parts.push(format!(
            "Configured modules: {}.",
            listed(catalog.hosts.keys().chain(catalog.sources.keys()))
        ));
    }
    parts.push(format!("Built-in modules: {}.", listed(&builtins)));
    if importer.starts_with('/') {
        parts.push(
            "A workspace file is imported by a path that starts with \"./\", \"../\" or \"/\".".to_owned(),
        );
    }
    unavailable(importer, specifier, &parts.join(" "))
}

pub fn file_from_source_module(importer: &str, specifier: &str) -> Fault {
    let advice = "A source module can import configured and built-in modules, but no workspace file.";
    unavailable(importer, specifier, advice)
}

pub fn not_a_source_module(catalog: &Catalog, importer: &str, specifier: &str) -> Fault {
    let advice =
        format!("A computed import() finds only source modules: {}.", listed(catalog.sources.keys()));
    unavailable(importer, specifier, &advice)
}

pub fn empty_host_module(importer: &str, name: &str) -> Fault {
    Fault::new(
        "ERR_EMPTY_MODULE",
        format!("Host module {}, imported by {importer}, exports nothing.", quoted(name)),
    )
}

pub fn reserved(path: &str) -> Fault {
    let message = format!(
        "Cannot import {}: the file name \"<entry>\" and names that start with \"ws:\" are reserved. Rename the file.",
        quoted(path)
    );
    Fault::new("ERR_RESERVED_IMPORT", message).at(path)
}

pub fn entry_too_large(limit: u64) -> Fault {
    Fault::new(
        SOURCE_LIMIT,
        format!("The source exceeds {limit} bytes. The maxSourceBytes option raises the limit."),
    )
}

pub fn graph_too_large(limit: u64, name: &str) -> Fault {
    over_limit(SOURCE_LIMIT, &format!("graph exceeds {limit} source bytes"), name, "maxSourceBytes")
}

pub fn paths_too_long(limit: u64, name: &str) -> Fault {
    over_limit(
        SOURCE_LIMIT,
        &format!("graph exceeds {limit} bytes of resolved paths"),
        name,
        "maxSourceBytes",
    )
}

pub fn too_many_modules(limit: u64, name: &str) -> Fault {
    over_limit("ERR_MODULE_LIMIT", &format!("graph exceeds {limit} modules"), name, "maxModules")
}

pub fn imports_too_deep(limit: u64, name: &str) -> Fault {
    over_limit("ERR_IMPORT_DEPTH_LIMIT", &format!("depth exceeds {limit}"), name, "maxImportDepth")
}

fn over_limit(code: &str, excess: &str, name: &str, option: &str) -> Fault {
    Fault::new(
        code,
        format!("The import {excess} at {}. The {option} option raises the limit.", quoted(name)),
    )
}
