//! Explains why a file could not be imported, and finds the one that was probably meant.

use workcell_protocol::Fault;

use crate::faults::quoted;
use crate::{Gate, path};

const EXTENSIONS: [&str; 5] = ["js", "ts", "mjs", "mts", "json"];

/// Rewords a failed read, keeping its code. `request` has the importer and its specifier, and an entry has none.
pub fn unreadable(
    gate: &dyn Gate,
    path: &str,
    request: Option<&(String, String)>,
    mut fault: Fault,
) -> Fault {
    let action = match request {
        Some((importer, specifier)) => {
            format!("Cannot import {} from {importer}", quoted(specifier))
        }
        None => "Cannot run the file".to_owned(),
    };
    let cause = match fault.code.as_deref() {
        Some("ENOENT") => format!("no such file {}", quoted(path)),
        Some("EISDIR") => format!("{} is a directory", quoted(path)),
        _ => {
            fault.message = format!("{action}: {fault}");
            return fault;
        }
    };
    let written = request.map_or(path, |request| &request.1);
    let advice = near_miss(gate, path, written).map_or_else(String::new, |(found, specifier)| {
        let form = if request.is_some() {
            format!("import … from {specifier:?}")
        } else {
            format!("{specifier:?}")
        };
        format!(" Paths are exact, and {found} exists: write {form}.")
    });
    fault.message = format!("{action}: {cause}.{advice}");
    fault.at(path)
}

/// An existing file that differs by an extension or is an index file, and the specifier for it.
fn near_miss(gate: &dyn Gate, path: &str, written: &str) -> Option<(String, String)> {
    let written = written.trim_end_matches('/');
    let mut stems = Vec::new();
    // A specifier that ends in `.` or `..` cannot take an extension.
    if path::file_name(written) == path::file_name(path) {
        stems.push((path.to_owned(), written.to_owned()));
        if let Some(extension) = path::extension(path) {
            let stem = |text: &str| text[..text.len() - extension.len() - 1].to_owned();
            stems.push((stem(path), stem(written)));
        }
    }
    stems.push((path::join(path, "index"), format!("{written}/index")));
    stems.iter().find_map(|(path, written)| {
        let extension = EXTENSIONS.iter().find(|extension| {
            gate.locate(&format!("{path}.{extension}")).is_ok_and(|found| !found.is_directory)
        })?;
        Some((format!("{path}.{extension}"), format!("{written}.{extension}")))
    })
}
