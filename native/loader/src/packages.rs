//! Node's resolution, by `oxc_resolver`, over the files that the gate shows.
//!
//! That library recurses once for each segment of a path and each link, and trusts a `package.json`. So the gate
//! follows links for it, paths have a depth limit, and it sees only the checked fields of a manifest.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use oxc_resolver::{
    FileMetadata, FileSystem, ModuleType, Resolution, ResolveError, ResolveOptions, ResolverGeneric,
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use workcell_ops::Reservation;
use workcell_protocol::{Catalog, Digest, Fault, Format, LENT_ROOT};

use crate::resolve::{Origin, Request, Syntax, Target};
use crate::{Engine, Gate, encoding, faults, path};

const MAX_DIRECTORY_SEGMENTS: usize = 256;
/// For a specifier, and for each path in a manifest.
const MAX_SEGMENTS: usize = 64;
const MAX_SPECIFIER_BYTES: usize = 4096;
/// Each stands for a whole specifier.
const MAX_WILDCARDS: usize = 4;
const MAX_MANIFEST_BYTES: usize = 4 << 20;

/// What the library's cache holds for a path besides its text, and for a byte of a manifest.
const BYTES_PER_PATH: usize = 384;
const BYTES_PER_MANIFEST_BYTE: usize = 8;

pub struct Packages {
    for_import: ResolverGeneric<Tree>,
    for_require: ResolverGeneric<Tree>,
    tree: Tree,
    cache_memory: Vec<Reservation>,
}

impl Packages {
    pub fn new(gate: Arc<dyn Gate>) -> Self {
        let tree = Tree { gate: Some(gate), notes: Arc::default() };
        let for_import = ResolverGeneric::new_with_file_system(tree.clone(), options("import"));
        Self {
            for_require: for_import.clone_with_options(options("require")),
            for_import,
            tree,
            cache_memory: Vec::new(),
        }
    }

    pub fn resolve(
        &mut self,
        engine: &dyn Engine,
        catalog: &Catalog,
        request: &Request,
        directory: &str,
    ) -> Result<Target, Fault> {
        let directory = if directory.is_empty() { "/" } else { directory };
        let specifier = request.specifier;
        if specifier.len() > MAX_SPECIFIER_BYTES || segments(specifier) > MAX_SEGMENTS {
            return Err(faults::path_too_long(request));
        }
        let mut outcome = self.look_up(engine, request, directory, specifier)?;
        // The guest may have made the file since the cache learned that it was missing.
        if outcome.is_err() {
            self.for_import.clear_cache();
            self.cache_memory.clear();
            *self.tree.notes.lock() = Notes::default();
            outcome = self.look_up(engine, request, directory, specifier)?;
        }
        if matches!(outcome, Err(ResolveError::NotFound(_))) && catalog.lends(specifier) {
            outcome = self.look_up(engine, request, LENT_ROOT, specifier)?;
        }
        let mut found = match outcome {
            Ok(found) => found,
            Err(ResolveError::Builtin { resolved, .. }) => {
                let name = catalog.builtin(&resolved);
                let name =
                    name.ok_or_else(|| faults::not_configured(catalog, request.importer, &resolved))?;
                return Ok(Target { name, origin: Origin::Builtin });
            }
            Err(error) => return Err(self.explain(catalog, request, directory, &error)),
        };
        let suffix = [found.query(), found.fragment()].into_iter().flatten().collect::<String>();
        let mut path = found.path().to_string_lossy().into_owned();
        // A file belongs to the package that really holds it.
        let real_path = self.tree.notes.lock().real_paths.get(&path).cloned();
        if let Some(real_path) = real_path {
            let (directory, name) =
                (path::directory_of(&real_path), format!("./{}", path::file_name(&real_path)));
            found = self
                .look_up(engine, request, if directory.is_empty() { "/" } else { directory }, &name)?
                .unwrap_or(found);
            path = real_path;
        }
        let name = if request.syntax == Syntax::Import { format!("{path}{suffix}") } else { path.clone() };
        let format = match found.module_type() {
            Some(ModuleType::Module) => Some(Format::Module),
            // People write `import` in TypeScript whatever the package says, since their compiler rewrites it.
            Some(ModuleType::CommonJs) if !path::has_extension(&path, &["ts"]) => Some(Format::CommonJs),
            Some(ModuleType::Addon) => return Err(faults::native_addon(catalog, request, &path)),
            _ => None,
        };
        Ok(Target { name, origin: Origin::File { path, format } })
    }

    /// What the gate said of the file when it was found. It is given once, as the file may change.
    pub fn take_known(&self, path: &str) -> Option<(Digest, u64)> {
        self.tree.notes.lock().known.remove(path)
    }

    /// The outer error is one that kept the search from being made.
    fn look_up(
        &mut self,
        engine: &dyn Engine,
        request: &Request,
        directory: &str,
        specifier: &str,
    ) -> Result<Result<Resolution, ResolveError>, Fault> {
        if segments(directory) > MAX_DIRECTORY_SEGMENTS {
            return Err(faults::path_too_long(request));
        }
        let resolver = if request.syntax == Syntax::Import { &self.for_import } else { &self.for_require };
        let outcome = resolver.resolve(directory, specifier);
        let (trouble, bytes) = {
            let mut notes = self.tree.notes.lock();
            (notes.trouble.take(), std::mem::take(&mut notes.cached_bytes))
        };
        if let Some(fault) = trouble {
            self.for_import.clear_cache();
            return Err(faults::while_resolving(request, fault));
        }
        if bytes > 0 {
            self.cache_memory.push(engine.reserve(bytes)?);
        }
        Ok(outcome)
    }

    fn explain(&self, catalog: &Catalog, request: &Request, directory: &str, error: &ResolveError) -> Fault {
        let code = match error {
            ResolveError::PackagePathNotExported { .. } => "ERR_PACKAGE_PATH_NOT_EXPORTED",
            ResolveError::PackageImportNotDefined(..) => "ERR_PACKAGE_IMPORT_NOT_DEFINED",
            ResolveError::InvalidPackageTarget(..) => "ERR_INVALID_PACKAGE_TARGET",
            ResolveError::InvalidModuleSpecifier(..) | ResolveError::Specifier(_) => {
                "ERR_INVALID_MODULE_SPECIFIER"
            }
            ResolveError::Json(_)
            | ResolveError::InvalidPackageConfig(_)
            | ResolveError::InvalidPackageConfigDefault(_)
            | ResolveError::InvalidPackageConfigDirectory(_) => "ERR_INVALID_PACKAGE_CONFIG",
            _ if request.specifier.starts_with(['.', '/']) => {
                let path = path::join(directory, request.specifier);
                let cause = self.tree.gate.as_ref().and_then(|gate| gate.locate(&path).err());
                return faults::no_such_file(request, &path, cause);
            }
            _ => return faults::no_such_package(catalog, request),
        };
        faults::while_resolving(request, Fault::new(code, error.to_string()))
    }
}

fn options(condition: &str) -> ResolveOptions {
    let texts = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect::<Vec<_>>();
    let or_typescript =
        |javascript: &str, typescript| (javascript.to_owned(), texts(&[javascript, typescript]));
    ResolveOptions {
        condition_names: texts(&["node", condition, "module-sync"]),
        extensions: texts(&[".js", ".json", ".node", ".ts", ".mjs", ".cjs", ".mts", ".cts"]),
        extension_alias: vec![
            or_typescript(".js", ".ts"),
            or_typescript(".mjs", ".mts"),
            or_typescript(".cjs", ".cts"),
        ],
        module_type: true,
        symlinks: false,
        // That is the host's environment.
        node_path: false,
        ..ResolveOptions::default()
    }
}

fn segments(path: &str) -> usize {
    path.bytes().filter(|&byte| byte == b'/').count()
}

#[derive(Clone)]
struct Tree {
    gate: Option<Arc<dyn Gate>>,
    notes: Arc<Mutex<Notes>>,
}

/// What the library's interface has no place for.
#[derive(Default)]
struct Notes {
    /// For the files that were reached through a link.
    real_paths: HashMap<String, String>,
    known: HashMap<String, (Digest, u64)>,
    /// The first failure that does not just mean "not here".
    trouble: Option<Fault>,
    cached_bytes: usize,
}

impl Tree {
    fn ask<T>(&self, path: &Path, ask: impl FnOnce(&dyn Gate, &str) -> Result<T, Fault>) -> io::Result<T> {
        const ABSENT: [&str; 7] =
            ["ENOENT", "ENOTDIR", "EISDIR", "ELOOP", "EINVAL", "ENAMETOOLONG", "ERR_PATH_OUTSIDE_ROOT"];
        let path = path.to_string_lossy();
        let gate = self.gate.as_deref().filter(|_| self.notes.lock().trouble.is_none());
        self.notes.lock().cached_bytes += BYTES_PER_PATH + path.len();
        ask(gate.ok_or(io::ErrorKind::NotFound)?, &path).map_err(|fault| {
            if !ABSENT.iter().any(|code| fault.is(code)) {
                self.notes.lock().trouble = Some(fault);
            }
            io::ErrorKind::NotFound.into()
        })
    }
}

impl FileSystem for Tree {
    fn new() -> Self {
        Self { gate: None, notes: Arc::default() }
    }

    /// Only manifests are read.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let fields = self.ask(path, |gate, path| Manifest::checked(path, gate.read(path)?))?;
        self.notes.lock().cached_bytes += fields.len() * BYTES_PER_MANIFEST_BYTE;
        Ok(fields)
    }

    fn read_to_string(&self, _: &Path) -> io::Result<String> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.ask(path, |gate, path| {
            let found = gate.locate(path)?;
            self.notes.lock().known.extend(found.known.map(|known| (found.real_path.clone(), known)));
            if !found.is_directory && found.real_path != path {
                let mut notes = self.notes.lock();
                notes.cached_bytes += path.len() + found.real_path.len();
                notes.real_paths.insert(path.to_owned(), found.real_path);
            }
            Ok(FileMetadata::new(!found.is_directory, found.is_directory, false))
        })
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.metadata(path)
    }

    fn read_link(&self, _: &Path) -> Result<PathBuf, ResolveError> {
        Err(io::Error::from(io::ErrorKind::Unsupported).into())
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.to_owned())
    }
}

/// The fields of a `package.json` that resolution reads.
#[derive(Deserialize, Serialize)]
struct Manifest {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    r#type: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    main: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exports: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    imports: Option<Value>,
}

impl Manifest {
    fn checked(path: &str, bytes: Vec<u8>) -> Result<Vec<u8>, Fault> {
        let refuse = |cause: &dyn std::fmt::Display| {
            Fault::new("ERR_INVALID_PACKAGE_CONFIG", format!("Invalid package config {path}: {cause}"))
                .at(path)
        };
        if bytes.len() > MAX_MANIFEST_BYTES {
            return Err(refuse(&format!("it exceeds {MAX_MANIFEST_BYTES} bytes")));
        }
        // This refuses deep nesting too.
        let manifest: Self =
            serde_json::from_str(&encoding::decode(path, bytes)?).map_err(|error| refuse(&error))?;
        if ![&manifest.main, &manifest.exports, &manifest.imports].into_iter().flatten().all(has_modest_paths)
        {
            return Err(refuse(&"a path in it is too long, too deep or has too many wildcards"));
        }
        serde_json::to_vec(&manifest).map_err(Fault::internal)
    }
}

fn has_modest_paths(field: &Value) -> bool {
    match field {
        Value::String(path) => {
            path.len() <= MAX_SPECIFIER_BYTES
                && segments(path) <= MAX_SEGMENTS
                && path.matches('*').count() <= MAX_WILDCARDS
        }
        Value::Array(items) => items.iter().all(has_modest_paths),
        Value::Object(members) => members.values().all(has_modest_paths),
        _ => true,
    }
}
