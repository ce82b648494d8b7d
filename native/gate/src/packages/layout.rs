//! Finds what the named packages depend on, and gives each package its place among a guest's paths.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde_json::Value;
use workcell_protocol::LENT_ROOT;
use workcell_store::{Kind, path};

use super::folder::Folder;

const DEPENDENCY_FIELDS: [&str; 3] = ["dependencies", "optionalDependencies", "peerDependencies"];

/// `name` or `@scope/name`, so it cannot lead out of a `node_modules`.
pub(super) fn is_package_name(name: &str) -> bool {
    let is_plain = |part: &str| {
        !part.is_empty() && !part.starts_with('.') && !part.contains(['/', '\\', '@', ':', '\0', ' '])
    };
    match name.strip_prefix('@') {
        Some(scoped) => scoped.split_once('/').is_some_and(|(scope, name)| is_plain(scope) && is_plain(name)),
        None => is_plain(name),
    }
}

/// The real directory of the package that Node would find from `from`.
pub(super) fn installed(name: &str, from: &Path) -> Option<PathBuf> {
    let mut candidates = from.ancestors().map(|directory| directory.join("node_modules").join(name));
    candidates.find(|directory| directory.join("package.json").is_file())?.canonicalize().ok()
}

struct Package {
    /// Where guests see it.
    place: String,
    folder: Folder,
}

#[derive(Default)]
pub(super) struct Layout {
    packages: Vec<Package>,
    /// Each path around the packages: a plain directory, or the package that it is or leads to.
    paths: BTreeMap<String, Option<usize>>,
}

/// That the `node_modules` at `modules` is to have this package.
struct Need {
    modules: String,
    name: String,
    directory: PathBuf,
}

impl Layout {
    pub(super) fn of(named: &[(String, PathBuf)]) -> Self {
        let (mut layout, mut indexes) = (Self::default(), HashMap::new());
        let modules = format!("{LENT_ROOT}/node_modules");
        let mut needs: Vec<_> = named
            .iter()
            .cloned()
            .map(|(name, directory)| Need { modules: modules.clone(), name, directory })
            .collect();
        while let Some(Need { modules, name, directory }) = needs.pop() {
            let index = *indexes
                .entry(directory)
                .or_insert_with_key(|directory| layout.add(&name, directory, &mut needs));
            layout.insert(&format!("{modules}/{name}"), index);
        }
        layout
    }

    fn add(&mut self, name: &str, directory: &Path, needs: &mut Vec<Need>) -> usize {
        let (folder, manifest) = Folder::with_manifest(directory);
        let modules = format!("{}/node_modules", self.vacant_home(name, &manifest));
        let place = format!("{modules}/{name}");
        let fields = DEPENDENCY_FIELDS.iter().filter_map(|field| manifest[field].as_object());
        for other in fields.flat_map(|field| field.keys()).filter(|other| is_package_name(other)) {
            // One that is not installed fails where it is imported, as in Node.
            let Some(directory) = installed(other, directory) else { continue };
            let modules = if other == name { format!("{place}/node_modules") } else { modules.clone() };
            needs.push(Need { modules, name: other.clone(), directory });
        }
        let index = self.packages.len();
        self.insert(&place, index);
        self.packages.push(Package { place, folder });
        index
    }

    /// One version can be installed several times, each with other dependencies.
    fn vacant_home(&self, name: &str, manifest: &Value) -> String {
        let mut version = manifest["version"].as_str().unwrap_or("0").to_owned();
        version.retain(|letter| letter.is_ascii_alphanumeric() || ".-".contains(letter));
        let first = format!("{LENT_ROOT}/{}@{version}", name.replace('/', "+"));
        let (mut home, mut copies) = (first.clone(), 1);
        while self.paths.contains_key(&home) {
            copies += 1;
            home = format!("{first}_{copies}");
        }
        home
    }

    fn insert(&mut self, path: &str, index: usize) {
        for (end, _) in path.match_indices('/').skip(1) {
            self.paths.entry(path[..end].to_owned()).or_default();
        }
        self.paths.insert(path.to_owned(), Some(index));
    }

    /// Walks as far as the layout goes. Gives that place, the package that is there, and the rest of the path.
    pub(super) fn enter<'p>(&self, path: &'p str) -> (String, Option<&Folder>, &'p str) {
        let (mut place, mut folder, mut rest) = (String::new(), None, path.trim_start_matches('/'));
        while !rest.is_empty() {
            let (name, after) = rest.split_once('/').unwrap_or((rest, ""));
            let next = format!("{place}/{name}");
            (place, folder) = match self.paths.get(&next) {
                Some(&Some(index)) => {
                    (self.packages[index].place.clone(), Some(&self.packages[index].folder))
                }
                Some(None) => (next, None),
                None => break,
            };
            rest = after;
        }
        (place, folder, rest)
    }

    pub(super) fn list(&self, directory: &str) -> Vec<(String, Kind)> {
        let prefix = format!("{directory}/");
        let below = self.paths.range(prefix.clone()..).take_while(|(path, _)| path.starts_with(&prefix));
        below
            .filter(|(path, _)| path::split(path).0 == directory)
            .map(|(path, index)| {
                let is_link = index.is_some_and(|index| self.packages[index].place != *path);
                (path::split(path).1.to_owned(), if is_link { Kind::Symlink } else { Kind::Directory })
            })
            .collect()
    }
}
