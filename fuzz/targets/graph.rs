//! Any source is loaded or refused with a reason, in bounded time and memory.
//!
//! The input is the entry, each of `FILES`, the source module `lib` and a specifier, with `¶` between them.
//! Text between two `§` is repeated, so that a short input can be a deep nest or a flood.

#![no_main]

use std::collections::BTreeMap;

use libfuzzer_sys::fuzz_target;
use peak_alloc::PeakAlloc;
use workcell_graph::{Catalog, Files, Language, Limits, Loader};
use workcell_protocol::{Body, Fault, Module, Script};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const FILES: [&str; 3] = ["/w/a.js", "/w/dir/b.ts", "/w/c.json"];
const LIMITS: Limits = Limits { max_modules: 8, max_import_depth: 3, max_source_bytes: 1 << 16 };
const REPEATS: usize = 300;
const MEMORY_PER_BYTE: usize = 256;
/// The loader lets even a short text backtrack, or expand its enums, by a fixed amount.
const SPARE_MEMORY: usize = 128 << 20;

struct Tree<'a>(BTreeMap<&'a str, &'a str>);

impl Files for Tree<'_> {
    fn read(&self, path: &str) -> Result<Vec<u8>, Fault> {
        assert_normal(path);
        let code = if ["/", "/w", "/w/dir"].contains(&path) { "EISDIR" } else { "ENOENT" };
        self.0.get(path).map(|text| text.as_bytes().to_vec()).ok_or_else(|| Fault::new(code, path))
    }

    fn exists(&self, path: &str) -> bool {
        assert_normal(path);
        self.0.contains_key(path)
    }
}

fn assert_normal(path: &str) {
    let is_normal = |names: &str| names.split('/').all(|name| !["", ".", ".."].contains(&name));
    assert!(path == "/" || path.strip_prefix('/').is_some_and(is_normal), "{path:?} was asked for");
}

fn expand(part: &str) -> String {
    let pieces = part.split('§').zip([1, REPEATS].into_iter().cycle());
    pieces.map(|(piece, count)| piece.repeat(count)).collect()
}

fn check(outcome: Result<Vec<Module>, Fault>) {
    let modules = match outcome {
        Ok(modules) => modules,
        Err(fault) => return assert!(fault.code.is_some() && !fault.is("ERR_INTERNAL"), "{fault:?}"),
    };
    let count_named = |name: &str| modules.iter().filter(|module| module.name == name).count();
    for module in &modules {
        assert_eq!(count_named(&module.name), 1, "{} is repeated", module.name);
        assert!(module.imports.iter().all(|(_, name)| count_named(name) == 1), "an import is missing");
        if let Body::Script(script) = &module.body {
            check_transformed(script);
        }
    }
}

fn check_transformed(script: &Script) {
    let Some(map) = &script.line_map else { return };
    assert!(map.0.is_sorted_by_key(|mapping| mapping.generated), "the line map is out of order");
    let loader = Loader {
        catalog: &Catalog::new(Vec::new(), Vec::new(), true),
        files: &Tree(BTreeMap::from([("/output.js", script.code.as_str())])),
        limits: &Limits { max_source_bytes: u64::MAX, ..LIMITS },
    };
    if let Err(fault) = loader.worker("/output.js") {
        assert!(!fault.is("ERR_SYNTAX") && !fault.is("ERR_INTERNAL"), "{fault}");
    }
}

fuzz_target!(|bytes: &[u8]| {
    let parts: Vec<_> = String::from_utf8_lossy(bytes).split('¶').map(expand).collect();
    let part = |index: usize| parts.get(index).map_or("", String::as_str);
    let hosts = vec![("ws:host".to_owned(), vec!["call".to_owned()])];
    let loader = Loader {
        catalog: &Catalog::new(vec![("lib".to_owned(), part(FILES.len() + 1).into())], hosts, true),
        files: &Tree(FILES.into_iter().zip((1..).map(part)).collect()),
        limits: &LIMITS,
    };

    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    let entry = format!("export default 1;{}", part(0));
    check(loader.run(&entry, "/w", Some(Language::TypeScript)));
    check(loader.run(part(0), "/w", None));
    check(loader.worker(FILES[1]));
    check(loader.dynamic(FILES[0], part(FILES.len() + 2), true));
    let used = HEAP.peak_usage() - before;
    let size: usize = parts.iter().map(String::len).sum();
    assert!(used <= size * MEMORY_PER_BYTE + SPARE_MEMORY, "{size} bytes took {used}");
});
