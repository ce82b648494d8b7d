//! The modules that the gate has given an agent.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

use workcell_engine::Charge;
use workcell_protocol::{Body, Module, Script, Value};

#[derive(Default)]
pub(super) struct Modules {
    by_name: HashMap<String, Module>,
    /// For those that the guest chose at run time, which no limit on the graph adds up.
    charges: Vec<Charge>,
}

impl Modules {
    /// A module has one instance in a run, so the first of a name stays.
    pub(super) fn add(&mut self, modules: Vec<Module>) {
        for mut module in modules {
            // V8 resolves every import of a module in one step, which nothing can interrupt.
            module.imports.sort_unstable();
            self.by_name.entry(module.name.clone()).or_insert(module);
        }
    }

    pub(super) fn add_charged(&mut self, modules: Vec<Module>, charge: Charge) {
        let count = self.by_name.len();
        self.add(modules);
        self.charges.extend((self.by_name.len() > count).then_some(charge));
    }

    pub(super) fn script(&self, name: &str) -> Option<&Arc<Script>> {
        match &self.by_name.get(name)?.body {
            Body::Script(script) => Some(script),
            _ => None,
        }
    }

    pub(super) fn resolve(&self, referrer: &str, specifier: &str) -> Option<&str> {
        let imports = &self.by_name.get(referrer)?.imports;
        let index = imports.binary_search_by(|(written, _)| written.as_str().cmp(specifier)).ok()?;
        Some(&imports[index].1)
    }

    /// What the guest runtime needs in order to define a module: its kind, and what that kind has.
    pub(super) fn describe(&self, name: &str) -> Value {
        let (kind, detail) = match self.by_name.get(name).map(|module| &module.body) {
            Some(Body::Script(_)) => ("script", Value::Undefined),
            Some(Body::Json(text)) => ("json", Value::Json(text.clone())),
            Some(Body::Host(exports)) => {
                ("host", Value::List(exports.iter().cloned().map(Value::from).collect()))
            }
            Some(Body::Builtin) | None => ("builtin", Value::Undefined),
        };
        Value::List(vec![kind.into(), detail])
    }

    /// Keeps the frames that are in the guest's own modules, at the places that their authors wrote.
    /// Each frame starts with a line break, in and out.
    pub(super) fn guest_frames(&self, frames: &str) -> String {
        frames.split('\n').filter_map(|frame| self.locate(frame)).fold(
            String::new(),
            |mut kept, (before, (line, column), after)| {
                _ = write!(kept, "\n{before}:{line}:{column}{after}");
                kept
            },
        )
    }

    /// Splits `at f (name:line:column)` around the place, which it maps.
    fn locate<'a>(&self, frame: &'a str) -> Option<(&'a str, (u32, u32), &'a str)> {
        let (rest, after) = frame.strip_suffix(')').map_or((frame, ""), |rest| (rest, ")"));
        let (rest, column) = rest.rsplit_once(':')?;
        let (before, line) = rest.rsplit_once(':')?;
        let place = (line.parse().ok()?, column.parse().ok()?);
        // A name may hold spaces and brackets itself, so each place where it could start is tried.
        let script = before.match_indices([' ', '(']).find_map(|(at, _)| self.script(&before[at + 1..]))?;
        Some((before, script.line_map.as_ref().and_then(|map| map.original(place)).unwrap_or(place), after))
    }
}
