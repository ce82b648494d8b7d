//! Decides what a specifier means, without reading anything.

use workcell_protocol::Fault;

use crate::catalog::SourceModule;
use crate::{Catalog, faults, path};

/// The Node modules that `nodejs_compat` enables.
pub const NODE_MODULES: [&str; 14] = [
    "assert",
    "async_hooks",
    "buffer",
    "crypto",
    "diagnostics_channel",
    "events",
    "path",
    "querystring",
    "stream",
    "string_decoder",
    "timers",
    "url",
    "util",
    "zlib",
];
const NODE_SUBPATHS: [&str; 8] = [
    "assert/strict",
    "path/posix",
    "path/win32",
    "stream/consumers",
    "stream/promises",
    "stream/web",
    "timers/promises",
    "util/types",
];
/// Present under any flags, with or without `node:`.
pub(crate) const CORE_MODULES: [&str; 3] = ["fs", "fs/promises", "process"];
pub(crate) const RUNTIME_MODULES: [&str; 2] = ["runtime:process", "runtime:system"];
/// Stands where a file name would in the name of a run's entry.
pub(crate) const ENTRY_NAME: &str = "<entry>";

/// The canonical name of the built-in module that `specifier` means, if it means one.
pub fn builtin(catalog: &Catalog, specifier: &str) -> Option<String> {
    if RUNTIME_MODULES.contains(&specifier) {
        return Some(specifier.to_owned());
    }
    let bare = match specifier.strip_prefix("node:") {
        Some(bare) => bare,
        None if catalog.sources.contains_key(specifier) => return None,
        None => specifier,
    };
    let is_present = CORE_MODULES.contains(&bare) || (catalog.node_modules && needs_node_compat(bare));
    is_present.then(|| format!("node:{bare}"))
}

pub(crate) fn needs_node_compat(bare: &str) -> bool {
    NODE_MODULES.contains(&bare) || NODE_SUBPATHS.contains(&bare)
}

pub(crate) struct Target<'a> {
    pub name: String,
    pub origin: Origin<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    Builtin,
    Host(&'a [String]),
    Source(&'a SourceModule),
    File,
}

/// `importer` is a module's name, so it starts with `/` exactly when it is a file or the entry.
pub(crate) fn resolve<'a>(
    catalog: &'a Catalog,
    importer: &str,
    specifier: &str,
) -> Result<Target<'a>, Fault> {
    if let Some(name) = builtin(catalog, specifier) {
        return Ok(Target { name, origin: Origin::Builtin });
    }
    if let Some(exports) = catalog.hosts.get(specifier) {
        if exports.is_empty() {
            return Err(faults::empty_host_module(importer, specifier));
        }
        return Ok(Target { name: specifier.to_owned(), origin: Origin::Host(exports) });
    }
    let is_path = specifier.starts_with(['.', '/']);
    if is_path && importer.starts_with('/') {
        return file(path::join(path::directory_of(importer), specifier));
    }
    source_module(catalog, specifier).ok_or_else(|| {
        if is_path {
            faults::file_from_source_module(importer, specifier)
        } else {
            faults::not_configured(catalog, importer, specifier)
        }
    })
}

/// The source module that another one means by `name` or `./name`.
pub(crate) fn source_module<'a>(catalog: &'a Catalog, specifier: &str) -> Option<Target<'a>> {
    let name = specifier.strip_prefix("./").unwrap_or(specifier);
    catalog.sources.get(name).map(|module| Target { name: name.to_owned(), origin: Origin::Source(module) })
}

pub(crate) fn file<'a>(path: String) -> Result<Target<'a>, Fault> {
    let name = path::file_name(&path);
    if name.starts_with("ws:") || name == ENTRY_NAME {
        return Err(faults::reserved(&path));
    }
    Ok(Target { name: path, origin: Origin::File })
}
