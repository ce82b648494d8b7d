//! The modules that a backend was configured with.

use std::collections::BTreeMap;
use std::sync::Arc;

use once_cell::sync::OnceCell;
use workcell_protocol::Fault;

use crate::syntax::{self, Parsed, Problem};
use crate::{Language, encoding, faults};

/// The source and host modules of one backend connection.
pub struct Catalog {
    pub(crate) sources: BTreeMap<String, SourceModule>,
    pub(crate) hosts: BTreeMap<String, Vec<String>>,
    pub(crate) node_modules: bool,
}

impl Catalog {
    /// Parses nothing: a source module is parsed when a run first reaches it.
    pub fn new(
        sources: Vec<(String, Arc<str>)>,
        hosts: Vec<(String, Vec<String>)>,
        node_modules: bool,
    ) -> Self {
        let unparsed = |(name, text)| (name, SourceModule { text, outcome: OnceCell::new() });
        Self {
            sources: sources.into_iter().map(unparsed).collect(),
            hosts: hosts.into_iter().collect(),
            node_modules,
        }
    }
}

pub(crate) struct SourceModule {
    text: Arc<str>,
    outcome: OnceCell<Result<Arc<Parsed>, Fault>>,
}

impl SourceModule {
    pub fn parsed(&self, name: &str) -> Result<Arc<Parsed>, Fault> {
        let text = encoding::without_bom(&self.text);
        let outcome =
            self.outcome.get_or_try_init(|| match syntax::parse(text, Some(Language::JavaScript)) {
                Ok(parsed) => Ok(Ok(parsed)),
                // These depend on the state of the machine, so the next run tries again.
                Err(problem @ (Problem::Internal(_) | Problem::TooSlow)) => {
                    Err(faults::unparsed(name, text, problem))
                }
                Err(problem) => Ok(Err(faults::unparsed_source_module(name, text, problem))),
            });
        outcome?.clone()
    }
}
