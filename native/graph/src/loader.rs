//! Walks a module graph breadth first, so that a module's depth is that of its shortest route.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use workcell_protocol::{Body, Fault, Module};

use crate::resolve::{self, ENTRY_NAME, Origin, Target};
use crate::suggest::{self, Request};
use crate::syntax::{self, Parsed, Problem};
use crate::{Catalog, encoding, faults, json, path};

/// Each import keeps the whole path that it means, so a few bytes of source can stand for 16 KiB.
/// Together those paths may take this many times the limit on source, and never less than the minimum.
const PATH_BYTES_PER_SOURCE_BYTE: u64 = 8;
const MIN_PATH_BYTES: u64 = 8 << 20;

/// Built-in and host modules count toward none of these, and source modules not toward the bytes.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub max_modules: u64,
    pub max_import_depth: u64,
    pub max_source_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    JavaScript,
    TypeScript,
}

/// The workspace as a guest may see it. Paths are absolute and normalised.
pub trait Files {
    /// Fails with `ENOENT` for a missing file and `EISDIR` for a directory.
    fn read(&self, path: &str) -> Result<Vec<u8>, Fault>;
    fn exists(&self, path: &str) -> bool;
}

pub struct Loader<'a> {
    pub catalog: &'a Catalog,
    pub files: &'a dyn Files,
    pub limits: &'a Limits,
}

impl Loader<'_> {
    /// A run's whole graph, entry first. The entry is named `<entry>`, in `cwd`.
    pub fn run(&self, source: &str, cwd: &str, language: Option<Language>) -> Result<Vec<Module>, Fault> {
        if source.len() as u64 > self.limits.max_source_bytes {
            return Err(faults::entry_too_large(self.limits.max_source_bytes));
        }
        let (name, text) = (path::join(cwd, ENTRY_NAME), encoding::without_bom(source));
        let entry =
            syntax::parse(text, language).map_err(|problem| faults::unparsed(&name, text, problem))?;
        let mut walk = Walk { counted: 1, source_bytes: source.len() as u64, ..Walk::new(self, false) };
        walk.check_imports_are_literal(&name, text, &entry)?;
        if !entry.exports.iter().any(|export| export == "default") {
            return Err(faults::no_default_export(&entry, text));
        }
        walk.add_script(name, &entry, 0)?;
        walk.finish()
    }

    /// A worker's entry file and its static imports, entry first.
    pub fn worker(&self, path: &str) -> Result<Vec<Module>, Fault> {
        self.graph_of(resolve::file(path::join("/", path))?, None, true)
    }

    /// The module that an `import()` asks for while the guest runs, followed by all that it needs.
    pub fn dynamic(&self, referrer: &str, specifier: &str, in_worker: bool) -> Result<Vec<Module>, Fault> {
        let target = if in_worker {
            resolve::resolve(self.catalog, referrer, specifier)?
        } else if self.catalog.sources.contains_key(referrer) {
            resolve::source_module(self.catalog, specifier)
                .ok_or_else(|| faults::not_a_source_module(self.catalog, referrer, specifier))?
        } else {
            return Err(faults::late_import(specifier));
        };
        let request = Request { importer: referrer.to_owned(), specifier: specifier.to_owned() };
        self.graph_of(target, Some(request), in_worker)
    }

    fn graph_of(
        &self,
        target: Target,
        request: Option<Request>,
        in_worker: bool,
    ) -> Result<Vec<Module>, Fault> {
        let mut walk = Walk::new(self, in_worker);
        walk.enqueue(Pending { target, request, depth: 0 })?;
        walk.finish()
    }
}

struct Pending<'a> {
    target: Target<'a>,
    request: Option<Request>,
    depth: u64,
}

struct Walk<'a> {
    loader: &'a Loader<'a>,
    /// A worker's `import()` needs a permission when it runs, so it is not followed beforehand.
    in_worker: bool,
    seen: BTreeSet<String>,
    queue: VecDeque<Pending<'a>>,
    modules: Vec<Module>,
    counted: u64,
    source_bytes: u64,
    path_bytes: u64,
}

impl<'a> Walk<'a> {
    fn new(loader: &'a Loader<'a>, in_worker: bool) -> Self {
        let (seen, queue, modules) = Default::default();
        Self { loader, in_worker, seen, queue, modules, counted: 0, source_bytes: 0, path_bytes: 0 }
    }

    fn enqueue(&mut self, pending: Pending<'a>) -> Result<(), Fault> {
        let (Target { name, origin }, limits) = (&pending.target, self.loader.limits);
        if matches!(origin, Origin::File | Origin::Source(_)) {
            self.counted += 1;
            if self.counted > limits.max_modules {
                return Err(faults::too_many_modules(limits.max_modules, name));
            }
            if pending.depth > limits.max_import_depth {
                return Err(faults::imports_too_deep(limits.max_import_depth, name));
            }
        }
        self.seen.insert(name.clone());
        self.queue.push_back(pending);
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<Module>, Fault> {
        while let Some(Pending { target: Target { name, origin }, request, depth }) = self.queue.pop_front() {
            match origin {
                Origin::Builtin => self.add_leaf(name, Body::Builtin),
                Origin::Host(exports) => self.add_leaf(name, Body::Host(exports.to_vec())),
                Origin::Source(module) => {
                    let parsed = module.parsed(&name)?;
                    self.add_script(name, &parsed, depth)?;
                }
                Origin::File => self.add_file(name, request.as_ref(), depth)?,
            }
        }
        Ok(self.modules)
    }

    fn add_file(&mut self, path: String, request: Option<&Request>, depth: u64) -> Result<(), Fault> {
        let Loader { files, limits, .. } = *self.loader;
        let bytes = files.read(&path).map_err(|fault| suggest::unreadable(files, &path, request, fault))?;
        self.source_bytes += bytes.len() as u64;
        if self.source_bytes > limits.max_source_bytes {
            return Err(faults::graph_too_large(limits.max_source_bytes, &path));
        }
        let text = encoding::decode(&path, bytes)?;
        let refuse = |problem| faults::unparsed_file(&path, &text, problem);
        if path::has_extension(&path, &["json"]) {
            json::validate(&text).map_err(Problem::Invalid).map_err(refuse)?;
            self.add_leaf(path, Body::Json(text));
            return Ok(());
        }
        let is_typescript = path::has_extension(&path, &["ts", "mts"]);
        let language = if is_typescript { Language::TypeScript } else { Language::JavaScript };
        let parsed = syntax::parse(&text, Some(language)).map_err(refuse)?;
        self.check_imports_are_literal(&path, &text, &parsed)?;
        self.add_script(path, &parsed, depth)
    }

    fn check_imports_are_literal(&self, name: &str, text: &str, parsed: &Parsed) -> Result<(), Fault> {
        match parsed.computed_import {
            Some(offset) if !self.in_worker => Err(faults::computed_import(name, text, offset)),
            _ => Ok(()),
        }
    }

    fn add_script(&mut self, name: String, parsed: &Parsed, depth: u64) -> Result<(), Fault> {
        let dynamic = if self.in_worker { &[][..] } else { &parsed.dynamic_imports };
        let max_path_bytes = self
            .loader
            .limits
            .max_source_bytes
            .saturating_mul(PATH_BYTES_PER_SOURCE_BYTE)
            .max(MIN_PATH_BYTES);
        let mut imports = Vec::new();
        for specifier in parsed.static_imports.iter().chain(dynamic) {
            let target = resolve::resolve(self.loader.catalog, &name, specifier)?;
            self.path_bytes += target.name.len() as u64;
            if self.path_bytes > max_path_bytes {
                return Err(faults::paths_too_long(max_path_bytes, &name));
            }
            imports.push((specifier.clone(), target.name.clone()));
            if !self.seen.contains(&target.name) {
                let request = Some(Request { importer: name.clone(), specifier: specifier.clone() });
                self.enqueue(Pending { target, request, depth: depth + 1 })?;
            }
        }
        self.modules.push(Module { name, body: Body::Script(Arc::clone(&parsed.script)), imports });
        Ok(())
    }

    fn add_leaf(&mut self, name: String, body: Body) {
        self.modules.push(Module { name, body, imports: Vec::new() });
    }
}
