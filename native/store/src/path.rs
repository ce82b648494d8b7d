//! Paths as text. A normal path is absolute and has no empty, `.` or `..` segment.

use crate::error::{Error, Result};

pub const MAX_BYTES: usize = 16 * 1024;
const QUOTED_BYTES: usize = 100;

pub fn check_length(path: &str) -> Result<()> {
    if path.len() <= MAX_BYTES {
        return Ok(());
    }
    let start = &path[..path.floor_char_boundary(QUOTED_BYTES)];
    Err(Error::new("ENAMETOOLONG", format!("a path has at most {MAX_BYTES} bytes"))
        .at(&format!("{start}...")))
}

pub fn check_text(path: &str) -> Result<()> {
    check_length(path)?;
    if path.contains('\0') {
        return Err(Error::new("EINVAL", "a path must not contain a NUL byte").at(path));
    }
    Ok(())
}

/// The normal form of a path that must be absolute and must not climb above `/`.
pub fn normalize(path: &str) -> Result<String> {
    check_text(path)?;
    if !path.starts_with('/') {
        return Err(Error::new("EINVAL", "the path must be absolute").at(path));
    }
    match collapse("", path) {
        (normal, false) => Ok(normal),
        (_, true) => Err(Error::new("EINVAL", "the path climbs above /").at(path)),
    }
}

/// The normal form of `path` as seen from `directory`. As in POSIX, `/..` is `/`.
pub fn resolve(directory: &str, path: &str) -> String {
    collapse(if path.starts_with('/') { "" } else { directory }, path).0
}

/// Joins two paths, and tells whether a `..` was applied to `/`.
fn collapse(base: &str, path: &str) -> (String, bool) {
    let mut normal = String::with_capacity(base.len() + path.len() + 1);
    let mut did_climb_out = false;
    for segment in base.split('/').chain(path.split('/')) {
        match segment {
            "" | "." => {}
            ".." => match normal.rfind('/') {
                Some(slash) => normal.truncate(slash),
                None => did_climb_out = true,
            },
            name => {
                normal.push('/');
                normal.push_str(name);
            }
        }
    }
    if normal.is_empty() {
        normal.push('/');
    }
    (normal, did_climb_out)
}

/// The directory and the last name of a normal path.
pub fn split(path: &str) -> (&str, &str) {
    match path.rsplit_once('/') {
        Some(("", name)) => ("/", name),
        Some(parts) => parts,
        None => ("/", path),
    }
}

/// A normal path, and then each directory above it.
pub fn ancestry(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (*path != "/").then(|| split(path).0))
}

/// Whether the normal path `path` is `directory` or lies under it.
pub fn is_within(path: &str, directory: &str) -> bool {
    directory == "/"
        || path.strip_prefix(directory).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
