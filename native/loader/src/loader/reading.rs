//! Reads one module into the loader, within the limits on them all.

use std::collections::HashMap;

use workcell_protocol::{Fault, Format, Language};

use super::{Body, Loader, Module, Pending, RECORD_BYTES};
use crate::prepare::{Compiler, Expected, Role};
use crate::resolve::{Origin, Target};
use crate::syntax::Problem;
use crate::{Engine, encoding, faults, json, path, suggest};

impl Loader {
    pub(super) fn load_text(
        &mut self,
        engine: &dyn Engine,
        source: &str,
        language: Option<Language>,
        cwd: &str,
    ) -> Result<Target, Fault> {
        let name = path::join(cwd, self.policy().entry_name);
        let format = (!self.policy().runs_scripts).then_some(Format::Module);
        self.count(&name, source.len() as u64, 0)?;
        // A pair of fences happens to parse, as tagged templates.
        if self.policy().runs_scripts && source.trim_start().starts_with("```") {
            return Err(faults::fenced());
        }
        let digest = blake3::hash(source.as_bytes()).into();
        let compiled = self
            .compiler(engine, &name, format, language, self.entry_role())
            .compile(&digest, || Ok(source))?;
        self.add(engine, &name, Some(name.clone()), Body::Code(compiled), source.len() as u64, 0)?;
        Ok(self.module(&name)?.target(&name))
    }

    /// Does nothing for a built-in or a host module.
    pub(super) fn load(&mut self, engine: &dyn Engine, pending: &Pending, role: Role) -> Result<(), Fault> {
        let Pending { target: Target { name, origin }, asked_by, depth } = pending;
        match origin {
            Origin::Builtin | Origin::Host => Ok(()),
            Origin::Source => {
                self.count(name, 0, *depth)?;
                let digest =
                    self.catalog.sources.get(name).ok_or_else(|| Fault::internal("no such source module"))?;
                let compiler = self.compiler(
                    engine,
                    name,
                    Some(Format::Module),
                    Some(Language::JavaScript),
                    Role::SourceModule,
                );
                let code = if self.catalog.asks_for_sources {
                    let text = self.gate.source_module(name)?;
                    compiler.compile(&blake3::hash(text.as_bytes()).into(), || Ok(text))?
                } else {
                    compiler.compile(digest, || self.gate.source_module(name))?
                };
                self.add(engine, name, None, Body::Code(code), 0, *depth)
            }
            Origin::File { path, format } => {
                self.count(name, 0, *depth)?;
                let language = match path::file_name(path) {
                    _ if path::has_extension(path, &["ts", "mts", "cts"]) => Some(Language::TypeScript),
                    // A worker that is started from its parent's text.
                    name if name == self.policy().entry_name => None,
                    _ => Some(Language::JavaScript),
                };
                let compiler = self.compiler(engine, name, *format, language, role);
                let is_json = path::has_extension(path, &["json"]);
                if let Some((digest, size)) = self.resolver.take_known(path).filter(|_| !is_json) {
                    self.count(name, size, *depth)?;
                    if let Some(code) = compiler.recall(&digest)? {
                        return self.add(engine, name, Some(path.clone()), Body::Code(code), size, *depth);
                    }
                }
                let unreadable = |fault| suggest::unreadable(&*self.gate, path, asked_by.as_ref(), fault);
                let bytes = self.gate.read(path).map_err(unreadable)?;
                let size = bytes.len() as u64;
                self.count(name, size, *depth)?;
                let body = if is_json {
                    let text = encoding::decode(path, bytes)?;
                    json::validate(&text)
                        .map_err(|mistake| faults::unparsed(path, &text, Problem::Invalid(mistake)))?;
                    Body::Json(text)
                } else {
                    Body::Code(
                        compiler.compile(&blake3::hash(&bytes).into(), || encoding::decode(path, bytes))?,
                    )
                };
                self.add(engine, name, Some(path.clone()), body, size, *depth)
            }
        }
    }

    fn compiler<'a>(
        &'a self,
        engine: &'a dyn Engine,
        name: &'a str,
        format: Option<Format>,
        language: Option<Language>,
        role: Role,
    ) -> Compiler<'a> {
        let expected = Expected { format, language, role, finds_imports: self.reads_all_beforehand() };
        Compiler { engine, stop: &self.stop, name, expected }
    }

    /// Checks that the limits have room for this module, in place of an earlier one of its name.
    fn count(&self, name: &str, bytes: u64, depth: u64) -> Result<(), Fault> {
        let (limits, earlier) = (&self.catalog.limits, self.modules.get(name));
        if earlier.is_none() && self.modules.len() as u64 >= limits.max_modules {
            return Err(faults::too_many_modules(limits.max_modules, name));
        }
        if depth > limits.max_import_depth {
            return Err(faults::imports_too_deep(limits.max_import_depth, name));
        }
        if self.source_bytes - earlier.map_or(0, |module| module.source_bytes) + bytes
            > limits.max_source_bytes
        {
            return Err(faults::graph_too_large(limits.max_source_bytes, name));
        }
        Ok(())
    }

    fn add(
        &mut self,
        engine: &dyn Engine,
        name: &str,
        path: Option<String>,
        body: Body,
        source_bytes: u64,
        depth: u64,
    ) -> Result<(), Fault> {
        // V8 reads the text in place, outside its heap.
        let held = match &body {
            Body::Code(compiled) => compiled.prepared.footprint(),
            Body::Json(text) => text.len(),
        };
        let memory = vec![engine.reserve(RECORD_BYTES + 2 * name.len() + held)?];
        let module = Module {
            path,
            body,
            depth,
            source_bytes,
            imports: HashMap::new(),
            is_linked: false,
            is_spent: false,
            memory,
        };
        self.source_bytes += source_bytes;
        self.source_bytes -=
            self.modules.insert(name.to_owned(), module).map_or(0, |earlier| earlier.source_bytes);
        Ok(())
    }
}
