//! What a call answers. Its value is JSON, in the shape that the application sees: the caller has to
//! make each object in its own realm, and `JSON.parse` does that with no napi call for each field.

use napi_derive::napi;
use serde::Serialize;
use workcell_store::{Dirent, Error, Kind, Match, Stat};

use crate::failure::Failure;

/// Below the longest string that V8 can make.
const MAX_JSON_BYTES: usize = 400 << 20;

#[napi(object, object_from_js = false)]
pub struct FileOutcome {
    pub failure: Option<Failure>,
    pub json: Option<String>,
    /// Announces bytes for `takeBytes`.
    pub byte_length: Option<u32>,
}

pub type Answer = Result<Reply, Failure>;

#[derive(Default)]
pub struct Reply {
    pub json: Option<String>,
    pub bytes: Option<Vec<u8>>,
}

impl From<Vec<u8>> for Reply {
    fn from(bytes: Vec<u8>) -> Self {
        Self { json: None, bytes: Some(bytes) }
    }
}

pub fn done(result: workcell_store::Result<()>) -> Answer {
    Ok(result.map(|()| Reply::default())?)
}

pub fn value(value: impl Serialize) -> Answer {
    let json =
        serde_json::to_string(&value).map_err(|error| Error::new("ERR_INTERNAL", error.to_string()))?;
    if json.len() > MAX_JSON_BYTES {
        return Err(Error::new("ERR_TOO_MANY_ENTRIES", "the result is too large: set a limit").into());
    }
    Ok(Reply { json: Some(json), bytes: None })
}

pub fn list<T, Shape: Serialize>(items: Vec<T>, shape: impl Fn(T) -> Shape) -> Answer {
    value(items.into_iter().map(shape).collect::<Vec<_>>())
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
