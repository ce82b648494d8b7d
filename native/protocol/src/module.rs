use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// One module of a guest's graph, ready for V8.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Module {
    /// Unique in a run, and shown in stacks: a workspace path, a key of `modules`, or `node:path`.
    pub name: String,
    pub body: Body,
    /// Each literal specifier as written, static or dynamic, with the name of the module it means.
    pub imports: Vec<(String, String)>,
}

impl Module {
    /// Roughly the memory that holding this module takes.
    pub fn footprint(&self) -> usize {
        let import_bytes = |import: &(String, String)| size_of_val(import) + import.0.len() + import.1.len();
        self.name.len()
            + self.imports.iter().map(import_bytes).sum::<usize>()
            + match &self.body {
                Body::Script(script) => {
                    script.code.len()
                        + script.line_map.as_ref().map_or(0, |map| size_of_val(map.0.as_slice()))
                }
                Body::Json(text) => text.len(),
                Body::Builtin | Body::Host(_) => 0,
            }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Body {
    Script(Arc<Script>),
    /// Valid JSON text, whose value is the default export.
    Json(String),
    /// A `node:*` or `runtime:*` module, which the isolate already has.
    Builtin,
    /// A `ws:*` module with these exports.
    Host(Vec<String>),
}

/// The JavaScript text of an ES module.
#[derive(Debug, Serialize, Deserialize)]
pub struct Script {
    pub code: String,
    /// Present when `code` is not what the author wrote.
    pub line_map: Option<LineMap>,
    /// A hash of `code`, present when it is likely to be run again, so that V8's code cache pays.
    pub digest: Option<[u8; 32]>,
}

/// Leads from a place in transformed code back to the author's. Sorted by `generated`.
#[derive(Debug, Serialize, Deserialize)]
pub struct LineMap(pub Vec<Mapping>);

/// Both places are a line and a column as V8 prints them: from 1, in UTF-16 units.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Mapping {
    pub generated: (u32, u32),
    pub original: (u32, u32),
}

impl LineMap {
    /// The author's place for the nearest mapping at or before `generated`.
    pub fn original(&self, generated: (u32, u32)) -> Option<(u32, u32)> {
        let after = self.0.partition_point(|mapping| mapping.generated <= generated);
        self.0.get(after.saturating_sub(1)).map(|mapping| mapping.original)
    }
}
