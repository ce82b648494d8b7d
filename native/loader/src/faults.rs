//! The wording and the code of each refusal. The reader is whoever has to fix the guest.

use workcell_protocol::{Catalog, Fault, LENT_ROOT, builtins};

use crate::path;
use crate::place::{self, Place};
use crate::resolve::{Request, Syntax};
use crate::syntax::{Mistake, Problem};

const MAX_QUOTED_CHARS: usize = 300;
const MAX_LISTED_NAMES: usize = 60;
const NOT_CONFIGURED: &str = "ERR_MODULE_NOT_CONFIGURED";
const COMPUTED_IMPORT: &str = "ERR_COMPUTED_IMPORT";
const SOURCE_LIMIT: &str = "ERR_SOURCE_LIMIT";
const UNFENCE: &str = "Leave out the Markdown fence around the code.";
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
        Problem::Grammar(mistake) if is_data(name) => syntax_error(
            name,
            text,
            mistake.with_help("Only code and .json can be imported. Read other files with node:fs/promises."),
        ),
        Problem::Grammar(mistake) | Problem::Invalid(mistake) => syntax_error(name, text, mistake),
        Problem::ComputedImport(offset) => computed_import(name, text, offset),
        Problem::Refused(fault) => return fault,
        Problem::TooDeep => Fault::new(
            TOO_DEEP,
            format!(
                "{name} is nested too deeply to parse safely. \
                 Split long chains and deep nests into separate statements, or move data to a .json file."
            ),
        ),
        Problem::TooAmbiguous => Fault::new(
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

fn is_data(name: &str) -> bool {
    name.starts_with('/')
        && path::extension(name).is_some()
        && !path::has_extension(name, &["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"])
}

fn syntax_error(name: &str, text: &str, mut mistake: Mistake) -> Fault {
    if mistake.message == "Illegal return statement" {
        mistake = mistake
            .with_help("Return from the default export: `export default async function () { return … }`");
    }
    let mut message = located(name, text, mistake);
    if !name.starts_with('/') {
        message = format!("Source module {} is not valid JavaScript: {message}", quoted(name));
    }
    Fault::new("ERR_SYNTAX", message).named("SyntaxError")
}

pub fn no_default_export(exports: &[String], text: &str) -> Fault {
    let mut parts = vec!["The source has no default export.".to_owned()];
    if !exports.is_empty() {
        parts.push(format!("Its named exports are: {}.", listed(exports)));
    }
    if text.contains("module.exports") || text.contains("exports.") {
        parts.push("It is an ES module, so `module.exports` and `exports` do not exist.".to_owned());
    }
    // A pair of fences happens to parse, as tagged templates.
    if text.trim_start().starts_with("```") {
        parts.push(UNFENCE.to_owned());
    }
    parts.push("Export the function to run: `export default async function (input) { return … }`".to_owned());
    Fault::new("ERR_NO_DEFAULT_EXPORT", parts.join(" "))
}

pub fn fenced() -> Fault {
    Fault::new("ERR_SYNTAX", UNFENCE).named("SyntaxError")
}

fn computed_import(name: &str, text: &str, offset: usize) -> Fault {
    let mistake = Mistake::new(offset, "import() takes a string literal").with_help(
        "Modules are loaded before the run starts, so name each one in quotes: \
         `wanted === \"a\" ? import(\"./a.js\") : import(\"./b.js\")`.",
    );
    Fault::new(COMPUTED_IMPORT, located(name, text, mistake))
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
    let bare = specifier.strip_prefix("node:").unwrap_or(specifier);
    let needs_flag = builtins::of(catalog.profile, true).any(|name| name == bare);
    let flag = if needs_flag { "It needs \"nodejs_compat\" in the compatibilityFlags option. " } else { "" };
    unavailable(importer, specifier, &format!("{flag}{}", on_offer(catalog, importer)))
}

fn on_offer(catalog: &Catalog, importer: &str) -> String {
    let mut parts = Vec::new();
    if !catalog.packages.is_empty() {
        parts.push(format!("Installed packages: {}.", listed(&catalog.packages)));
    }
    if !(catalog.hosts.is_empty() && catalog.sources.is_empty()) {
        parts.push(format!(
            "Configured modules: {}.",
            listed(catalog.hosts.keys().chain(catalog.sources.keys()))
        ));
    }
    let node = builtins::offered(catalog.profile, catalog.node_modules)
        .filter(|name| !name.contains('/') || *name == "fs/promises");
    let names: Vec<_> = node
        .map(|name| format!("node:{name}"))
        .chain(builtins::RUNTIME.iter().map(|&name| name.to_owned()))
        .collect();
    parts.push(format!("Built-in modules: {}.", listed(&names)));
    if importer.starts_with('/') {
        parts.push(
            "A workspace file is imported by a path that starts with \"./\", \"../\" or \"/\".".to_owned(),
        );
    }
    parts.join(" ")
}

/// Programs test for these codes, and for the start of the message.
fn not_found(request: &Request, advice: &str) -> Fault {
    let code = if request.syntax == Syntax::Import { "ERR_MODULE_NOT_FOUND" } else { "MODULE_NOT_FOUND" };
    let specifier = place::clip(request.specifier, MAX_QUOTED_CHARS);
    let from = if request.importer.is_empty() {
        String::new()
    } else {
        format!(" imported from {}", request.importer)
    };
    Fault::new(code, format!("Cannot find module '{specifier}'{from}. {advice}"))
}

/// `cause` is why the gate could not show the path itself.
pub fn no_such_file(request: &Request, path: &str, cause: Option<Fault>) -> Fault {
    match cause.filter(|cause| !cause.is("ENOENT") && !cause.is("ENOTDIR")) {
        Some(cause) if request.syntax == Syntax::Import => while_resolving(request, cause),
        Some(cause) => not_found(request, &cause.message).at(path),
        None => not_found(request, &format!("There is no file at {}.", quoted(path))).at(path),
    }
}

pub fn no_such_package(catalog: &Catalog, request: &Request) -> Fault {
    if builtins::of(catalog.profile, true).any(|name| name == request.specifier) && !catalog.node_modules {
        return not_configured(catalog, request.importer, request.specifier);
    }
    let advice = if catalog.lends(request.specifier) {
        "The package is installed, but has no such file."
    } else if request.importer.starts_with(LENT_ROOT) {
        "It is not among the installed dependencies that the importing package declares."
    } else {
        "No node_modules directory of the workspace has it, and nothing can be installed."
    };
    not_found(request, &format!("{advice} {}", on_offer(catalog, request.importer)))
}

pub fn while_resolving(request: &Request, mut cause: Fault) -> Fault {
    let from =
        if request.importer.is_empty() { String::new() } else { format!(" from {}", request.importer) };
    cause.message = format!("Cannot import {}{from}: {cause}", quoted(request.specifier));
    cause
}

pub fn path_too_long(request: &Request) -> Fault {
    while_resolving(request, Fault::new("ENAMETOOLONG", "the path is too long or too deep for a module."))
}

pub fn native_addon(catalog: &Catalog, request: &Request, path: &str) -> Fault {
    let message = format!(
        "{path} is a native addon. Only JavaScript and WebAssembly run here: use a package that has no addon. {}",
        on_offer(catalog, request.importer)
    );
    while_resolving(request, Fault::new("ERR_DLOPEN_DISABLED", message)).at(path)
}

pub fn file_from_source_module(importer: &str, specifier: &str) -> Fault {
    let advice = "A source module can import configured and built-in modules and lent packages, but no workspace file.";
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

pub fn graph_too_large(limit: u64, name: &str) -> Fault {
    over_limit(SOURCE_LIMIT, &format!("graph exceeds {limit} source bytes"), name, "maxSourceBytes")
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
