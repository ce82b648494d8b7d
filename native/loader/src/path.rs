//! Workspace paths as text. Nothing here looks at a file.

/// The normalised absolute path that `specifier` means in `directory`.
pub fn join(directory: &str, specifier: &str) -> String {
    let base = if specifier.starts_with('/') { "" } else { directory };
    let mut path = String::with_capacity(base.len() + specifier.len() + 1);
    for segment in base.split('/').chain(specifier.split('/')) {
        match segment {
            "" | "." => {}
            ".." => path.truncate(directory_of(&path).len()),
            name => path.extend(["/", name]),
        }
    }
    if path.is_empty() { "/".to_owned() } else { path }
}

/// Empty for a file at the top of the tree.
pub fn directory_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(directory, _)| directory)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Without the dot.
pub fn extension(path: &str) -> Option<&str> {
    file_name(path).rsplit_once('.').map(|(_, extension)| extension)
}

pub fn has_extension(path: &str, wanted: &[&str]) -> bool {
    extension(path).is_some_and(|found| wanted.iter().any(|one| found.eq_ignore_ascii_case(one)))
}
