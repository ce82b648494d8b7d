//! An input with one position for all the commands of a group or loop.
//!
//! bashkit copies a redirected input for each command, and only `read` moves on in it. So it is given a short token
//! in place of the bytes, which stay here.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bashkit::{Builtin, BuiltinContext, ExecResult, Result, async_trait};
use parking_lot::Mutex;

/// These print the path to redirect from or to. They end with their first argument, so that `$?` stays as it was.
pub const HOLD: &str = "_workcell_hold";
pub const ANCHOR: &str = "_workcell_anchor";
/// `read`, by a name for which bashkit leaves the token alone.
pub const READ: &str = "_workcell_read";

/// A token is a NUL and a path in here.
const TOKENS: &str = "/dev/held/";

/// Nothing tells when a group has ended, so of the inputs of one place in a script only the latest are kept.
const MAX_KEPT: usize = 256;
const MAX_KEPT_BYTES: usize = 16 << 20;

pub struct Held {
    pub unread: Mutex<VecDeque<u8>>,
    /// In a file, a command leaves what it has not used.
    pub is_file: bool,
}

/// Each with its path, oldest first.
type Kept = VecDeque<(String, Arc<Held>)>;

static SITES: Mutex<BTreeMap<String, Kept>> = Mutex::new(BTreeMap::new());
static COUNT: AtomicUsize = AtomicUsize::new(0);

pub fn is_token(bytes: &[u8]) -> bool {
    bytes.strip_prefix(b"\0").is_some_and(|path| path.starts_with(TOKENS.as_bytes()))
}

/// The content of a token's file.
pub fn token(path: &str) -> Option<Vec<u8>> {
    path.starts_with(TOKENS).then(|| format!("\0{path}").into_bytes())
}

pub fn find(given: &[u8]) -> io::Result<Option<Arc<Held>>> {
    if !is_token(given) {
        return Ok(None);
    }
    let (path, sites) = (String::from_utf8_lossy(&given[1..]), SITES.lock());
    let kept = path[TOKENS.len()..].split_once('-').and_then(|(site, _)| sites.get(site));
    let found = kept.and_then(|kept| kept.iter().rfind(|(other, _)| *other == path));
    found
        .map(|(_, held)| Some(Arc::clone(held)))
        .ok_or_else(|| io::Error::other("a redirected input is out of reach. Try `cat file | …`"))
}

fn keep(site: &str, bytes: Vec<u8>, is_file: bool) -> String {
    let path = format!("{TOKENS}{site}-{}", COUNT.fetch_add(1, Relaxed));
    let mut sites = SITES.lock();
    let kept = sites.entry(site.to_owned()).or_default();
    let bytes_of = |held: &Held| held.unread.lock().capacity();
    while kept.len() > MAX_KEPT || kept.iter().map(|(_, held)| bytes_of(held)).sum::<usize>() > MAX_KEPT_BYTES
    {
        let finished = kept.iter().position(|(_, held)| held.unread.lock().is_empty());
        kept.remove(finished.unwrap_or(0));
    }
    kept.push_back((path.clone(), Arc::new(Held { unread: Mutex::new(bytes.into()), is_file })));
    path
}

fn answer(status: &str, path: String) -> ExecResult {
    ExecResult::with_code(path, status.parse().unwrap_or(0))
}

pub struct Hold;

#[async_trait]
impl Builtin for Hold {
    async fn execute(&self, context: BuiltinContext<'_>) -> Result<ExecResult> {
        let given = context.stdin.map(bashkit::StreamData::as_bytes).unwrap_or_default();
        Ok(match context.args {
            [status, _] if is_token(given) => answer(status, String::from_utf8_lossy(&given[1..]).into()),
            [status, site] => answer(status, keep(site, given.to_vec(), false)),
            [status, site, path] => {
                let is_file = !path.starts_with("/dev/");
                let is_substitution = path.strip_prefix("/dev/fd/").is_some_and(|number| number.len() > 1);
                let read = async { context.fs.read_file(&context.cwd.join(path)).await.ok() };
                let bytes = if is_file || is_substitution { read.await } else { None };
                // What cannot be held is left to bashkit, which reports it.
                answer(status, bytes.map_or_else(|| path.clone(), |bytes| keep(site, bytes, is_file)))
            }
            _ => ExecResult::err("bash: ambiguous redirect\n", 1),
        })
    }
}

/// Makes the target of a redirection absolute.
pub struct Anchor;

#[async_trait]
impl Builtin for Anchor {
    async fn execute(&self, context: BuiltinContext<'_>) -> Result<ExecResult> {
        Ok(match context.args {
            [status, path] if !path.is_empty() => {
                answer(status, Path::new(&*context.cwd).join(path).to_string_lossy().into())
            }
            _ => ExecResult::err("bash: ambiguous redirect\n", 1),
        })
    }
}
