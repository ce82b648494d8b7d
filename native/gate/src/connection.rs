use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use workcell_protocol::{Catalog, Fault, Region};
use workcell_store::{Access, Dormant, Event, Links, Root, Runs, Store, View};

use crate::background::{self, epoch_ms};
use crate::children::Admission;
use crate::files::{self, Files, RunFiles};
use crate::options::{Configured, Options, invalid};
use crate::packages::Packages;
use crate::permissions::{Permission, Permissions};
use crate::run::{self, Arrival, Durable, Nesting, Resumption, Run, RunRequest};
use crate::{Host, Launcher};

/// The names that `ws:*` modules export.
pub type Exports = BTreeMap<String, Vec<String>>;

/// One backend at work on one store.
#[derive(Clone)]
pub struct Connection {
    pub(crate) options: Arc<Options>,
    pub(crate) store: Arc<Store>,
    pub(crate) catalog: Arc<Catalog>,
    /// The part of the catalog that a later run may find changed.
    pub(crate) changing: Exports,
    pub(crate) launcher: Arc<dyn Launcher>,
    pub(crate) admission: Arc<Admission>,
    /// A bad root is reported by each `exec`.
    pub(crate) root: Result<Root, Fault>,
    pub(crate) nesting: Option<Arc<Nesting>>,
    /// Whether `node:child_process` has somewhere to run.
    pub(crate) has_shell: bool,
    /// How its programs meet links, if they are workcell's own.
    internal: Option<Links>,
    is_closed: Arc<AtomicBool>,
}

/// What a program of workcell's own works on, as git does. Its runs leave no record and have no `/tmp` of their own.
pub struct Internal {
    pub root: String,
    pub links: Links,
}

impl Connection {
    /// `built` has the exports of each module that was made for this connection, as by a factory.
    pub fn new(
        options: Arc<Options>,
        store: Arc<Store>,
        launcher: Arc<dyn Launcher>,
        built: Vec<(String, Vec<String>)>,
        internal: Option<Internal>,
    ) -> Result<Arc<Self>, Fault> {
        background::runtime()?;
        let (mut sources, mut hosts) = (BTreeMap::new(), BTreeMap::from_iter(built));
        for (key, module) in &options.modules {
            let key = key.clone();
            match module {
                Configured::Source(text) => _ = sources.insert(key, blake3::hash(text.as_bytes()).into()),
                Configured::Object(exports) => _ = hosts.insert(key, exports.clone()),
                Configured::Factory => {}
            }
        }
        let root = internal.as_ref().map_or(&options.root, |internal| &internal.root);
        let root = Root::new(root).map_err(|_| {
            let rule = "an absolute path with no \"..\" or NUL";
            invalid(format!("The backend option root must be {rule}, not {root:?}."))
        });
        launcher.warm(options.limits.max_memory_mb);
        Ok(Arc::new(Self {
            catalog: Arc::new(Catalog {
                profile: options.profile,
                node_modules: options.node_modules,
                sources,
                hosts,
                packages: options.packages.iter().flat_map(Packages::names).cloned().collect(),
                limits: options.graph,
                is_internal: internal.is_some(),
                asks_for_sources: false,
            }),
            admission: Arc::new(Admission::new(&options.children)),
            internal: internal.map(|internal| internal.links),
            is_closed: Arc::default(),
            nesting: None,
            has_shell: false,
            changing: Exports::new(),
            options,
            store,
            launcher,
            root,
        }))
    }

    /// The same connection, for runs in which these of its modules have these exports.
    pub fn with_exports(&self, mut changing: Exports) -> Arc<Self> {
        let mut catalog = Catalog::clone(&self.catalog);
        changing.retain(|key, _| catalog.hosts.contains_key(key));
        catalog.hosts.extend(changing.clone());
        Arc::new(Self { catalog: Arc::new(catalog), changing, ..self.clone() })
    }

    /// The same connection, for a workspace that has a shell.
    pub fn with_shell(&self) -> Arc<Self> {
        Arc::new(Self { has_shell: true, ..self.clone() })
    }

    /// Gives the runs of an earlier process that can resume, ends its others, and drops expired records. It blocks.
    pub fn recover(&self) -> Result<Vec<Dormant>, Fault> {
        let retention = &self.options.retention;
        for (key, last_seq) in self.records().unfinished(false).map_err(files::fault)? {
            let calls = self.records().calls(key).map_err(files::fault)?;
            let events = run::interruption(last_seq, &calls, self.options.limits.max_stdio_bytes);
            self.records().finish_run(key, &events, epoch_ms(), retention, false).map_err(files::fault)?;
        }
        self.records()
            .prune(epoch_ms(), retention)
            .and_then(|()| self.records().dormant())
            .map_err(files::fault)
    }

    /// Settles which files `run.allow` means, given the application's `PATH`. It blocks.
    pub fn resolve_programs(&self, search_path: &str) {
        self.admission.resolve_allowed(search_path);
    }

    /// Checks what can be checked at once. `host` then hears whether the run started.
    pub fn exec(self: &Arc<Self>, request: RunRequest, host: Arc<dyn Host>) -> Result<Arc<Run>, Fault> {
        self.root()?;
        if request.arrival == Arrival::Direct {
            self.ensure_open()?;
        }
        let durable = if self.nesting.is_some() { None } else { Durable::new(self, &request)? };
        Ok(Run::start(Arc::clone(self), request, durable, host))
    }

    /// `host_env` and `region` are as this process would give them to a new run with no `env`.
    pub fn resume(
        self: &Arc<Self>,
        resumption: Resumption,
        surroundings: (BTreeMap<String, String>, Option<Region>),
        arrival: Arrival,
        host: Arc<dyn Host>,
    ) -> Arc<Run> {
        let began_with = resumption.exports();
        let connection = if *began_with == self.changing {
            Arc::clone(self)
        } else {
            self.with_exports(began_with.clone())
        };
        let (request, durable) = resumption.into_parts(self, surroundings, arrival);
        Run::start(connection, request, Some(durable), host)
    }

    /// What the request asks for, as far as the backend has it.
    pub(crate) fn grant(&self, request: &RunRequest) -> Permissions {
        let own = self.options.permissions;
        let held = self.nesting.as_ref().map_or(own, |nesting| own.narrow(nesting.permissions));
        held.narrow(request.permissions.unwrap_or(held))
    }

    /// The stored events of a run. It blocks.
    pub fn replay(&self, id: &str) -> Result<Vec<Event>, Fault> {
        self.records().replay(id, epoch_ms(), &self.options.retention).map_err(files::fault)
    }

    /// It blocks.
    pub fn has_record(&self, id: &str) -> Result<bool, Fault> {
        self.records().contains(id, epoch_ms(), &self.options.retention).map_err(files::fault)
    }

    /// It blocks.
    pub fn dispose(&self, id: &str) -> Result<(), Fault> {
        self.records().dispose(id).map_err(files::fault)
    }

    /// Where the profile follows links, a `cwd` behind one is the directory that it leads to. It blocks.
    pub(crate) fn resolve_cwd(&self, cwd: &str) -> Result<String, Fault> {
        match self.resolve_path(&self.store, cwd, true) {
            // A parent may be in its `/tmp`, or above the root.
            Err(fault)
                if (fault.is("ERR_PATH_SYMLINK") || self.nesting.is_some())
                    && self.options.profile.policy().has_all_fs =>
            {
                let root = self.root()?;
                let mut view = View::new(Arc::clone(&self.store), root.clone(), Access::Read, Links::Confine);
                if let Some(nesting) = &self.nesting {
                    view = view.with_private(nesting.private()?);
                }
                Ok(view.with_cwd(root.as_str()).real_path(cwd).map_err(files::fault)?.0)
            }
            outcome => outcome,
        }
    }

    /// Confines a path for a host function. An empty one is `root`. It blocks.
    pub fn resolve_path(&self, tree: &Arc<Store>, path: &str, allow_missing: bool) -> Result<String, Fault> {
        let view = self.view(tree, self.root()?.as_str(), Access::Read)?;
        let path = if path.is_empty() { "." } else { path };
        view.resolve(path, allow_missing).map_err(files::fault)
    }

    /// Refuses the runs that have no handle yet. The host cancels the others.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::SeqCst);
    }

    pub(crate) fn ensure_open(&self) -> Result<(), Fault> {
        if self.is_closed.load(Ordering::SeqCst) {
            return Err(Fault::new("ECLOSED", "The backend was closed."));
        }
        Ok(())
    }

    pub(crate) fn root(&self) -> Result<&Root, Fault> {
        self.root.as_ref().map_err(Fault::clone)
    }

    pub(crate) fn is_internal(&self) -> bool {
        self.internal.is_some()
    }

    pub(crate) fn records(&self) -> Runs<'_> {
        self.store.runs(&self.options.id)
    }

    pub(crate) fn files(
        &self,
        tree: Arc<Store>,
        run: Arc<RunFiles>,
        cwd: &str,
        permissions: Permissions,
    ) -> Result<Files<'_>, Fault> {
        let (root, policy) = (self.root()?, self.options.profile.policy());
        let access = if permissions.has(Permission::Write) { Access::Contents } else { Access::Read };
        let links = if policy.has_all_fs { Links::Confine } else { Links::Refuse };
        let view = View::new(tree, root.clone(), access, self.internal.unwrap_or(links));
        let view = view.with_cwd(cwd).with_private(Arc::clone(&run.private));
        let packages = self.options.packages.as_ref();
        Ok(Files { view, root, cwd: cwd.to_owned(), packages, limits: &self.options.limits, policy, run })
    }

    /// One that follows no link, whatever the profile.
    pub(crate) fn view(&self, tree: &Arc<Store>, cwd: &str, access: Access) -> Result<View, Fault> {
        Ok(View::new(Arc::clone(tree), self.root()?.clone(), access, Links::Refuse).with_cwd(cwd))
    }

    pub(crate) fn source_module(&self, name: &str) -> Option<&str> {
        self.options.modules.iter().find_map(|(key, module)| match module {
            Configured::Source(text) if key == name => Some(&**text),
            _ => None,
        })
    }

    pub(crate) fn exports(&self, module: &str, function: &str) -> bool {
        self.catalog.hosts.get(module).is_some_and(|names| names.iter().any(|name| name == function))
    }
}
