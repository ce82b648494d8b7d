use std::ptr;

use workcell_protocol::Body;

use crate::support::{ENTRY, Fixture, names, refused, script};

#[test]
fn source_modules_import_each_other_and_host_modules() {
    let fixture =
        Fixture::configured(&[("a", "import './@s/b'; import '@s/b'"), ("@s/b", "import 'ws:notes'")]);
    assert_eq!(names(fixture.import("a")), [ENTRY, "a", "@s/b", "ws:notes"]);
    assert!(matches!(&fixture.import("a").unwrap()[3].body, Body::Host(exports) if exports == &["save"]));
}

#[test]
fn a_source_module_beats_a_bare_node_name_and_no_file_shadows_it() {
    let fixture = Fixture::configured(&[("path", "")]).file("path", "");
    let outcome = fixture.run("import 'path'; import 'node:path'; import './path'; export default 1");
    assert_eq!(names(outcome), [ENTRY, "path", "node:path", "/workspace/path"]);
}

#[test]
fn a_source_module_reaches_nothing_else() {
    for specifier in ["/workspace/f.js", "./f.js", "../workspace/f.js", "ws:absent", "left-pad"] {
        let fixture = Fixture::configured(&[("nosy", &format!("import {specifier:?}"))]).file("f.js", "");
        refused(fixture.import("nosy"), "ERR_MODULE_NOT_CONFIGURED", &["nosy", specifier]);
    }
}

#[test]
fn a_broken_module_matters_only_to_a_run_that_reaches_it() {
    let fixture = Fixture::configured(&[("mangled", "export const = ;")]);
    assert_eq!(names(fixture.run("export default 1")), [ENTRY]);
    refused(fixture.import("mangled"), "ERR_SYNTAX", &["not valid JavaScript", "mangled:1:14"]);
    refused(fixture.import("ws:empty"), "ERR_EMPTY_MODULE", &["ws:empty", "exports nothing"]);
}

#[test]
fn a_source_module_is_parsed_once() {
    let fixture = Fixture::configured(&[("kit", "export {}")]);
    let (first, second) = (fixture.import("kit").unwrap(), fixture.import("kit").unwrap());
    assert!(ptr::eq(script(&first[1]), script(&second[1])));
}

#[test]
fn a_computed_import_finds_only_source_modules() {
    let sources =
        [("loader", "export default (name) => import(name)"), ("fr", "import 'base'"), ("base", "")];
    let fixture = Fixture::configured(&sources).file("f.js", "");
    let loader = fixture.loader();
    assert_eq!(names(fixture.import("loader")), [ENTRY, "loader"]);
    assert_eq!(names(loader.dynamic("loader", "./fr", false)), ["fr", "base"]);
    for specifier in ["xx", "/workspace/f.js", "./f.js"] {
        refused(loader.dynamic("loader", specifier, false), "ERR_MODULE_NOT_CONFIGURED", &[specifier]);
        refused(loader.dynamic(ENTRY, specifier, false), "ERR_COMPUTED_IMPORT", &[specifier]);
    }
}
