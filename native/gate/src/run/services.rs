//! What a guest may ask for besides host calls. These have rules of their own, and spend no call budget.

use std::sync::Arc;

use workcell_graph::Loader;
use workcell_protocol::{Args, Fault, ToAgent, Value};

use super::{Asker, Run};
use crate::background;

impl Run {
    pub(super) fn serve(self: &Arc<Self>, asker: Asker, service: &str, args: Args) {
        let run = Arc::clone(self);
        match service {
            "import" => background::blocking(move || run.reply(asker, run.import(asker, args))),
            _ if service.starts_with("fetch.") => self.serve_fetch(asker, service, args),
            _ => self.reply(asker, Err(Fault::internal("an unknown service was asked for"))),
        }
    }

    /// Loads what a computed `import()` names, and gives that module's name.
    fn import(&self, asker: Asker, mut args: Args) -> Result<Value, Fault> {
        let (connection, referrer, specifier) = (&self.connection, args.text()?, args.text()?);
        let files = connection.files("/", self.permissions)?;
        let loader =
            Loader { catalog: &connection.catalog, files: &files, limits: &connection.options.graph };
        if let Some(builtin) = workcell_graph::builtin(&connection.catalog, &specifier) {
            return Ok(builtin.into());
        }
        let modules = loader.dynamic(&referrer, &specifier, false)?;
        let name = modules.first().map(|module| module.name.clone());
        self.tell(asker.agent, ToAgent::Modules(modules));
        Ok(name.into())
    }
}
