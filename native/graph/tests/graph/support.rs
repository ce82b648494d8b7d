use std::collections::BTreeMap;

use workcell_graph::{Catalog, Files, Limits, Loader};
use workcell_protocol::{Body, Fault, Module, Script};

pub const ENTRY: &str = "/workspace/<entry>";

pub type Outcome = Result<Vec<Module>, Fault>;

pub struct Fixture {
    pub catalog: Catalog,
    pub limits: Limits,
    files: BTreeMap<String, Vec<u8>>,
}

impl Files for Fixture {
    fn read(&self, path: &str) -> Result<Vec<u8>, Fault> {
        if !path.starts_with("/workspace") {
            return Err(Fault::new("EACCES", "outside the root"));
        }
        let is_directory = self.files.keys().any(|file| file.starts_with(&format!("{path}/")));
        self.files
            .get(path)
            .cloned()
            .ok_or_else(|| Fault::new(if is_directory { "EISDIR" } else { "ENOENT" }, path))
    }

    fn exists(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }
}

impl Fixture {
    pub fn new() -> Self {
        let limits = Limits { max_modules: 128, max_import_depth: 32, max_source_bytes: 1 << 20 };
        Self { catalog: Catalog::new(Vec::new(), Vec::new(), true), limits, files: BTreeMap::new() }
    }

    /// Has these source modules, `ws:notes` with one export and `ws:empty` with none.
    pub fn configured(sources: &[(&str, &str)]) -> Self {
        let sources = sources.iter().map(|&(name, text)| (name.to_owned(), text.into())).collect();
        let hosts =
            vec![("ws:notes".to_owned(), vec!["save".to_owned()]), ("ws:empty".to_owned(), Vec::new())];
        Self { catalog: Catalog::new(sources, hosts, true), ..Self::new() }
    }

    /// `path` is relative to `/workspace`.
    pub fn file(mut self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.files.insert(format!("/workspace/{path}"), content.as_ref().to_vec());
        self
    }

    pub fn loader(&self) -> Loader<'_> {
        Loader { catalog: &self.catalog, files: self, limits: &self.limits }
    }

    pub fn run(&self, source: &str) -> Outcome {
        self.loader().run(source, "/workspace", None)
    }

    /// Runs an entry that imports `specifier` and nothing else.
    pub fn import(&self, specifier: &str) -> Outcome {
        self.run(&format!("import {specifier:?}; export default 1;"))
    }
}

pub fn run(source: &str) -> Outcome {
    Fixture::new().run(source)
}

#[track_caller]
pub fn names(outcome: Outcome) -> Vec<String> {
    outcome.unwrap().into_iter().map(|module| module.name).collect()
}

#[track_caller]
pub fn script(module: &Module) -> &Script {
    match &module.body {
        Body::Script(script) => script,
        other => panic!("not a script: {other:?}"),
    }
}

#[track_caller]
pub fn refused(outcome: Outcome, code: &str, fragments: &[&str]) -> Fault {
    let Err(fault) = outcome else { panic!("loaded, but expected {code} with {fragments:?}") };
    assert!(fault.is(code), "expected {code}: {fault:?}");
    for fragment in fragments {
        assert!(fault.message.contains(fragment), "{fragment:?} is missing from:\n{fault}");
    }
    fault
}
