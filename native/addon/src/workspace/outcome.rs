//! The JSON of results and failures, in the shapes that the application sees.

use serde::Serialize;
use workcell_store::{Dirent, Kind, Match, Stat};

/// Below the longest string that V8 can make.
const MAX_JSON_BYTES: usize = 400 << 20;

pub struct Reply {
    pub json: String,
    pub bytes: Option<Vec<u8>>,
}

impl Reply {
    pub fn new(value: impl Serialize, bytes: Option<Vec<u8>>) -> Result<Self, Failure> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Outcome<T> {
            value: T,
            #[serde(skip_serializing_if = "Option::is_none")]
            byte_length: Option<usize>,
        }
        let outcome = Outcome { value, byte_length: bytes.as_ref().map(Vec::len) };
        let json = serde_json::to_string(&outcome).map_err(Failure::internal)?;
        if json.len() > MAX_JSON_BYTES {
            return Err(Failure::new("ERR_TOO_MANY_ENTRIES", "the result is too large: set a limit", None));
        }
        Ok(Self { json, bytes })
    }

    /// Reads as `undefined`.
    pub fn nothing() -> Self {
        Self { json: "{}".to_owned(), bytes: None }
    }
}

#[derive(Serialize)]
pub struct Failure {
    code: &'static str,
    message: String,
    path: Option<String>,
}

impl Failure {
    pub fn new(code: &'static str, reason: &str, path: Option<&str>) -> Self {
        let quoted = path.map(|path| format!(", '{path}'")).unwrap_or_default();
        Self { code, message: format!("{code}: {reason}{quoted}"), path: path.map(str::to_owned) }
    }

    pub fn internal(reason: impl std::fmt::Display) -> Self {
        Self::new("ERR_INTERNAL", &reason.to_string(), None)
    }

    pub fn outcome(&self) -> String {
        serde_json::json!({ "failure": self }).to_string()
    }
}

impl From<workcell_store::Error> for Failure {
    fn from(error: workcell_store::Error) -> Self {
        Self { code: error.code(), message: error.to_string(), path: error.path().map(str::to_owned) }
    }
}

/// The form in which a synchronous method throws a failure.
pub fn thrown(error: workcell_store::Error) -> napi::Error<&'static str> {
    napi::Error::new("WorkspaceFailure", serde_json::json!(Failure::from(error)))
}

/// A `Stat` or a `Dirent`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inode: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mode: Option<u32>,
    mtime: i64,
    size: u64,
    is_file: bool,
    is_directory: bool,
    is_symbolic_link: bool,
}

impl Entry {
    fn new(name: String, kind: Kind, mtime: i64, size: u64) -> Self {
        Self {
            name,
            parent_path: None,
            inode: None,
            mode: None,
            mtime,
            size,
            is_file: kind == Kind::File,
            is_directory: kind == Kind::Directory,
            is_symbolic_link: kind == Kind::Symlink,
        }
    }
}

impl From<Stat> for Entry {
    fn from(Stat { name, inode, kind, mode, mtime, size }: Stat) -> Self {
        Self { inode: Some(inode), mode: Some(mode), ..Self::new(name, kind, mtime, size) }
    }
}

impl From<Dirent> for Entry {
    fn from(Dirent { name, parent_path, kind, size, mtime }: Dirent) -> Self {
        Self { parent_path: Some(parent_path), ..Self::new(name, kind, mtime, size) }
    }
}

#[derive(Serialize)]
pub struct Found {
    path: String,
    r#type: &'static str,
}

impl From<(String, Kind)> for Found {
    fn from((path, kind): (String, Kind)) -> Self {
        Self { path, r#type: kind.name() }
    }
}

#[derive(Serialize)]
pub struct MatchedLine {
    path: String,
    line: u64,
    text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    context: Vec<Neighbour>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Neighbour {
    line: u64,
    text: String,
    is_match: bool,
}

impl From<Match> for MatchedLine {
    fn from(Match { path, line, text, context }: Match) -> Self {
        let context = context.into_iter().map(|near| Neighbour {
            line: near.line,
            text: near.text,
            is_match: near.is_match,
        });
        Self { path, line, text, context: context.collect() }
    }
}

/// The stream to read next, which is absent at the end of the file.
#[derive(Serialize)]
pub struct Continuation {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<u64>,
}
