//! One agent's modules: which it has, and what their imports mean.

mod narrowing;
mod reading;

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use workcell_ops::Reservation;
use workcell_protocol::{Catalog, Entry, Fault, Format, Policy, Script};

use crate::prepare::{Compiled, Prepared, Role};
use crate::resolve::{Origin, Request, Resolver, Syntax, Target};
use crate::syntax::Stop;
use crate::{Engine, Gate, faults, path};

/// What a module's record, or one of its imports, takes besides its texts.
const RECORD_BYTES: usize = 256;

/// A module that V8 cannot link from text, and that the guest's runtime has to define first.
pub enum Leaf {
    Builtin(String),
    /// With its exports.
    Host(String, Vec<String>),
    /// With the exports that the entry may import. Any later importer needs it defined again, whole.
    PartOfHost(String, Vec<String>),
    /// What `require` gives for it is its default export. These are its others.
    Required(String, Vec<String>),
}

/// What `require` has to do next.
pub enum Required {
    /// Call the function that V8 has compiled.
    CommonJs,
    /// Valid JSON text.
    Json(String),
    /// Define these, and evaluate it as an ES module.
    Module(Vec<Leaf>),
}

enum Body {
    Code(Compiled),
    Json(String),
}

struct Module {
    /// Absent for a source module.
    path: Option<String>,
    body: Body,
    depth: u64,
    source_bytes: u64,
    /// Each specifier as written, with the name of the module that it means.
    imports: HashMap<String, String>,
    /// All that it imports statically has been loaded too.
    is_linked: bool,
    /// `require` has run it, and reads it anew if it is asked again.
    is_spent: bool,
    memory: Vec<Reservation>,
}

impl Module {
    fn prepared(&self) -> Option<&Arc<Prepared>> {
        match &self.body {
            Body::Code(compiled) => Some(&compiled.prepared),
            Body::Json(_) => None,
        }
    }

    fn format(&self) -> Option<Format> {
        self.prepared().map(|prepared| prepared.script.format)
    }

    fn target(&self, name: &str) -> Target {
        let origin =
            self.path.clone().map_or(Origin::Source, |path| Origin::File { path, format: self.format() });
        Target { name: name.to_owned(), origin }
    }
}

/// A module to load, and the import that first named it.
struct Pending {
    target: Target,
    asked_by: Option<(String, String)>,
    depth: u64,
}

pub struct Loader {
    catalog: Arc<Catalog>,
    gate: Arc<dyn Gate>,
    stop: Stop,
    resolver: Resolver,
    modules: HashMap<String, Module>,
    source_bytes: u64,
    entry: String,
    is_worker: bool,
}

impl Loader {
    pub fn new(catalog: Arc<Catalog>, gate: Arc<dyn Gate>, is_worker: bool) -> Self {
        let watched = Arc::clone(&gate);
        Self {
            resolver: Resolver::new(Arc::clone(&catalog), Arc::clone(&gate)),
            stop: Arc::new(move || watched.is_stopping()),
            modules: HashMap::new(),
            source_bytes: 0,
            entry: String::new(),
            catalog,
            gate,
            is_worker,
        }
    }

    /// Loads the entry and all that it imports statically. Gives its name and format, and an ES module's leaves.
    pub fn entry(
        &mut self,
        engine: &dyn Engine,
        entry: &Entry,
        cwd: &str,
    ) -> Result<(&str, Format, Vec<Leaf>), Fault> {
        let target = match entry {
            Entry::Text { source, language } => self.load_text(engine, source, *language, cwd)?,
            Entry::File(path) => {
                let path = path::join(cwd, path);
                let target = self.resolver.file(engine, "", &path)?;
                self.load(
                    engine,
                    &Pending { target: target.clone(), asked_by: None, depth: 0 },
                    self.entry_role(),
                )?;
                target
            }
        };
        self.entry.clone_from(&target.name);
        if self.module(&target.name)?.format() == Some(Format::CommonJs) {
            return Ok((&self.entry, Format::CommonJs, Vec::new()));
        }
        let mut leaves = self.link(engine, Pending { target, asked_by: None, depth: 0 })?;
        let is_alone = self.modules.values().filter(|module| module.prepared().is_some()).count() == 1;
        if let Some(script) = self.script(&self.entry).filter(|_| is_alone) {
            narrowing::narrow(&script.code, &mut leaves);
        }
        Ok((&self.entry, Format::Module, leaves))
    }

    /// Refuses an entry that has these exports, if the profile needs a default one.
    pub fn check_exports(&self, exports: &[String]) -> Result<(), Fault> {
        if self.policy().runs_scripts || self.is_worker || exports.iter().any(|name| name == "default") {
            return Ok(());
        }
        Err(faults::no_default_export(exports, self.script(&self.entry).map_or("", |script| &script.code)))
    }

    /// Serves an `import()`. Gives the module's name, and the leaves to define before it is evaluated.
    pub fn import(
        &mut self,
        engine: &dyn Engine,
        importer: &str,
        specifier: &str,
    ) -> Result<(String, Vec<Leaf>), Fault> {
        let importer = self.importer(importer);
        let request = Request { importer: &importer, specifier, syntax: Syntax::Import };
        let target = match self.resolver.without_files(&request)? {
            Some(target) => target,
            None if self.reads_all_beforehand() => self.late_target(&request)?,
            None => self.chosen_target(engine, &request)?,
        };
        let name = target.name.clone();
        let pending = Pending {
            target,
            depth: self.depth_below(&importer),
            asked_by: Some((importer, specifier.to_owned())),
        };
        Ok((name, self.link(engine, pending)?))
    }

    /// The name of the module that a specifier means. `importer` need not be a module, or exist.
    pub fn resolve(
        &mut self,
        engine: &dyn Engine,
        importer: &str,
        specifier: &str,
        syntax: Syntax,
    ) -> Result<String, Fault> {
        let request = Request { importer: &self.importer(importer), specifier, syntax };
        match self.resolver.without_files(&request)? {
            Some(target) => Ok(target.name),
            None => Ok(self.chosen_target(engine, &request)?.name),
        }
    }

    /// Loads what [`resolve`](Self::resolve) has named.
    pub fn require(&mut self, engine: &dyn Engine, importer: &str, name: &str) -> Result<Required, Fault> {
        let target = match self.modules.get(name).filter(|module| !module.is_spent) {
            Some(module) => module.target(name),
            None if name.starts_with('/') => self.resolver.file(engine, importer, name)?,
            None => self.resolver.resolve(
                engine,
                &Request { importer, specifier: name, syntax: Syntax::Require },
                None,
            )?,
        };
        let name = target.name.clone();
        let pending = Pending {
            target,
            asked_by: Some((importer.to_owned(), name.clone())),
            depth: self.depth_below(importer),
        };
        if self.modules.get(&name).is_none_or(|module| module.is_spent) {
            self.load(engine, &pending, Role::Dependency)?;
        }
        let Some(module) =
            self.modules.get_mut(&name).filter(|module| module.format() != Some(Format::Module))
        else {
            return self.link(engine, pending).map(Required::Module);
        };
        module.is_spent = true;
        Ok(match &mut module.body {
            Body::Code(_) => Required::CommonJs,
            Body::Json(text) => Required::Json(std::mem::take(text)),
        })
    }

    /// The name of the module that one of a linked module's static imports means.
    pub fn imported(&self, importer: &str, specifier: &str) -> Option<&str> {
        self.modules.get(importer)?.imports.get(specifier).map(String::as_str)
    }

    pub fn script(&self, name: &str) -> Option<&Arc<Script>> {
        Some(&self.modules.get(name)?.prepared()?.script)
    }

    /// The file that a module was read from.
    pub fn path(&self, name: &str) -> Option<&str> {
        self.modules.get(name)?.path.as_deref()
    }

    fn policy(&self) -> &'static Policy {
        self.catalog.profile.policy()
    }

    fn entry_role(&self) -> Role {
        Role::Entry { may_return: self.policy().runs_scripts && !self.is_worker }
    }

    /// A worker's `import()` needs a permission when it runs, so it is never followed beforehand.
    fn reads_all_beforehand(&self) -> bool {
        !self.policy().imports_like_node && !self.is_worker
    }

    fn module(&self, name: &str) -> Result<&Module, Fault> {
        self.modules.get(name).ok_or_else(|| Fault::internal("a module was used before it was loaded"))
    }

    /// Evaluated text has no name, and counts as part of the entry.
    fn importer(&self, name: &str) -> String {
        let is_known = name.starts_with('/') || self.modules.contains_key(name);
        if is_known { name.to_owned() } else { self.entry.clone() }
    }

    fn depth_below(&self, importer: &str) -> u64 {
        self.modules.get(importer).map_or(0, |module| module.depth) + 1
    }

    fn target(&mut self, engine: &dyn Engine, request: &Request) -> Result<Target, Fault> {
        let file = self
            .modules
            .get(request.importer)
            .map_or(Some(request.importer), |module| module.path.as_deref());
        self.resolver.resolve(engine, request, file.map(path::directory_of))
    }

    fn chosen_target(&mut self, engine: &dyn Engine, request: &Request) -> Result<Target, Fault> {
        if self.is_worker {
            self.gate.permit_choice()?;
        }
        self.target(engine, request)
    }

    /// What `import()` can reach when no file is read any more.
    fn late_target(&self, &Request { importer, specifier, .. }: &Request) -> Result<Target, Fault> {
        if let Some(name) = self.imported(importer, specifier) {
            return Ok(self.module(name)?.target(name));
        }
        if !self.catalog.sources.contains_key(importer) {
            return Err(faults::late_import(specifier));
        }
        self.resolver
            .source_module(specifier)
            .ok_or_else(|| faults::not_a_source_module(&self.catalog, importer, specifier))
    }

    /// Goes breadth first, so that a module's depth is that of its shortest route.
    fn link(&mut self, engine: &dyn Engine, root: Pending) -> Result<Vec<Leaf>, Fault> {
        let mut seen = HashSet::from([root.target.name.clone()]);
        let (mut queue, mut leaves) = (VecDeque::from([root]), Vec::new());
        while let Some(pending) = queue.pop_front() {
            engine.checkpoint()?;
            if !self.modules.contains_key(&pending.target.name) {
                self.load(engine, &pending, Role::Dependency)?;
            }
            let Target { name, origin } = pending.target;
            match (origin, self.modules.get(&name)) {
                (Origin::Builtin, _) => leaves.push(Leaf::Builtin(name)),
                (Origin::Host, _) => {
                    let exports = self.catalog.hosts.get(&name).cloned().unwrap_or_default();
                    leaves.push(Leaf::Host(name, exports));
                }
                (_, Some(module)) if module.format() != Some(Format::Module) => {
                    let exports = self.commonjs_exports(engine, &name);
                    leaves.push(Leaf::Required(name, exports));
                }
                (_, Some(module)) if module.is_linked => {}
                _ => {
                    let imports = self.follow(engine, &name)?;
                    queue.extend(imports.into_iter().filter(|next| seen.insert(next.target.name.clone())));
                }
            }
        }
        for name in &seen {
            self.modules.get_mut(name).into_iter().for_each(|module| module.is_linked = true);
        }
        Ok(leaves)
    }

    /// Resolves an ES module's imports, and gives those that are to be loaded with it.
    fn follow(&mut self, engine: &dyn Engine, importer: &str) -> Result<Vec<Pending>, Fault> {
        let Module { body: Body::Code(Compiled { prepared, requests }), depth, .. } =
            self.module(importer)?
        else {
            return Ok(Vec::new());
        };
        let (depth, static_count) = (depth + 1, requests.len());
        let specifiers = [requests.as_slice(), &prepared.imports.literal].concat();
        let (mut imports, mut memory, mut next) = (HashMap::new(), Vec::new(), Vec::new());
        for (index, specifier) in specifiers.into_iter().enumerate() {
            engine.checkpoint()?;
            let target =
                self.target(engine, &Request { importer, specifier: &specifier, syntax: Syntax::Import })?;
            // A few bytes of source can stand for a long path.
            memory.push(
                engine.reserve(RECORD_BYTES + specifier.len() + importer.len() + 3 * target.name.len())?,
            );
            imports.insert(specifier.clone(), target.name.clone());
            if index < static_count || !matches!(target.origin, Origin::Builtin | Origin::Host) {
                next.push(Pending { target, asked_by: Some((importer.to_owned(), specifier)), depth });
            }
        }
        if let Some(module) = self.modules.get_mut(importer) {
            module.imports = imports;
            module.memory.truncate(1);
            module.memory.append(&mut memory);
        }
        Ok(next)
    }

    /// As in Node, the names that a scan finds in it and in the modules that it passes on.
    fn commonjs_exports(&mut self, engine: &dyn Engine, name: &str) -> Vec<String> {
        let (mut names, mut seen) = (BTreeSet::new(), HashSet::from([name.to_owned()]));
        let mut queue = vec![name.to_owned()];
        while let Some(importer) = queue.pop().filter(|_| engine.checkpoint().is_ok()) {
            let module =
                self.modules.get(&importer).filter(|module| module.format() == Some(Format::CommonJs));
            let Some(prepared) = module.and_then(Module::prepared).cloned() else { continue };
            let Some(found) = prepared.commonjs_names(engine, &self.stop) else { continue };
            names.extend(found.exports.iter().cloned());
            for specifier in &found.reexports {
                let request = Request { importer: &importer, specifier, syntax: Syntax::Require };
                // A failure is for `require` to report, if the code gets that far.
                let Ok(target) = self.target(engine, &request) else { continue };
                if seen.insert(target.name.clone()) {
                    queue.push(target.name.clone());
                    let pending = Pending { target, asked_by: None, depth: self.depth_below(&importer) };
                    if !self.modules.contains_key(&pending.target.name) {
                        drop(self.load(engine, &pending, Role::Dependency));
                    }
                }
            }
        }
        names.remove("default");
        names.into_iter().collect()
    }
}
