//! Modules that are chosen while the run is under way.

use std::sync::Arc;

use workcell_graph::Loader;
use workcell_protocol::{Args, Fault, Module, TOP_AGENT, ToAgent, Value};

use super::{Asker, Attempt};
use crate::permissions::Permission;

const MAX_WAITING_LOADS: usize = 1024;

/// A waiting load holds its names in the application's memory. This is room for two of the longest paths, twice.
const MAX_NAME_BYTES: usize = 64 << 10;

impl Attempt {
    /// Files are read on the run's authority. The asker's right to choose them has been checked before.
    pub(super) fn load(
        &self,
        load: impl FnOnce(&Loader<'_>) -> Result<Vec<Module>, Fault>,
    ) -> Result<Vec<Module>, Fault> {
        let connection = &self.run.connection;
        let files = connection.files("/", self.run.permissions)?;
        load(&Loader { catalog: &connection.catalog, files: &files, limits: &connection.options.graph })
    }

    /// Answers with the name of the module that an `import()` means, after sending the module itself.
    pub(super) fn serve_import(self: &Arc<Self>, asker: Asker, mut args: Args) -> Result<(), Fault> {
        let (referrer, specifier) = (args.text()?, args.text()?);
        if let Some(builtin) = workcell_graph::builtin(&self.run.connection.catalog, &specifier) {
            self.reply(asker, Ok(builtin.into()));
            return Ok(());
        }
        let is_worker = asker.agent != TOP_AGENT;
        if is_worker && !specifier.starts_with("ws:") {
            asker.permissions.require(Permission::Imports, "import() in a worker")?;
        }
        if referrer.len() + specifier.len() > MAX_NAME_BYTES {
            let message =
                format!("The specifier of an import() is too long: it has {} bytes.", specifier.len());
            return Err(Fault::new("ENAMETOOLONG", message));
        }
        if self.loading.waiting() >= MAX_WAITING_LOADS {
            let message = format!("More than {MAX_WAITING_LOADS} import() calls are waiting at once.");
            return Err(Fault::new("ERR_MODULE_LIMIT", message));
        }
        let attempt = Arc::clone(self);
        self.loading.push(move || {
            let name =
                attempt.load(|loader| loader.dynamic(&referrer, &specifier, is_worker)).map(|modules| {
                    let name = modules.first().map(|module| module.name.clone());
                    attempt.tell(asker.agent, ToAgent::Modules(modules));
                    Value::from(name)
                });
            attempt.reply(asker, name);
        });
        Ok(())
    }
}
