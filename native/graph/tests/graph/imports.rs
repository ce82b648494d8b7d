use workcell_graph::{Catalog, NODE_MODULES, builtin};
use workcell_protocol::Body;

use crate::support::{ENTRY, Fixture, names, refused, run};

#[test]
fn every_form_of_import_is_followed_from_its_own_file() {
    let fixture = Fixture::new()
        .file("app/a.js", "import './name.js'; import '../name.js'; export default 1")
        .file("app/name.js", "")
        .file("name.js", "")
        .file("all.js", "")
        .file("late.js", "");
    let source =
        "export { default } from './app/a.js'; export * from './all.js'; false && import('./late.js')";
    let expected = ["<entry>", "app/a.js", "all.js", "late.js", "app/name.js", "name.js"];
    assert_eq!(names(fixture.run(source)), expected.map(|name| format!("/workspace/{name}")));
}

#[test]
fn a_file_is_one_module_however_it_is_spelled_and_in_a_cycle() {
    let fixture = Fixture::new().file("a.js", "import './a.js'");
    let modules = fixture
        .run("import './a.js'; import '/workspace/x/..//./a.js'; export default import('./a.js')")
        .unwrap();
    assert_eq!(modules.len(), 2);
    let expected =
        ["./a.js", "/workspace/x/..//./a.js"].map(|written| (written.into(), "/workspace/a.js".into()));
    assert_eq!(modules[0].imports, expected);
}

#[test]
fn the_entry_sits_in_cwd() {
    for (cwd, name) in [("/", "/<entry>"), ("/workspace/b/", "/workspace/b/<entry>")] {
        assert_eq!(names(Fixture::new().loader().run("export default 1", cwd, None)), [name]);
    }
}

#[test]
fn text_that_only_looks_like_an_import_is_left_alone() {
    let source = "// import 'a'\nexport default [/import('b')/, `import('c')`, { import() {} }.import('d')]";
    assert_eq!(names(run(source)), [ENTRY]);
}

#[test]
fn built_ins_have_one_name() {
    let source = "import 'path'; import 'node:path'; import 'path/posix'; import 'fs/promises'; \
                  import 'runtime:system'; export default 1";
    assert_eq!(
        names(run(source))[1..],
        ["node:path", "node:path/posix", "node:fs/promises", "runtime:system"]
    );
    assert!(matches!(run(source).unwrap()[1].body, Body::Builtin));
}

#[test]
fn only_the_core_built_ins_are_there_without_node_compatibility() {
    let mut fixture = Fixture::new();
    fixture.catalog = Catalog::new(Vec::new(), Vec::new(), false);
    for name in NODE_MODULES {
        refused(fixture.import(name), "ERR_MODULE_NOT_CONFIGURED", &["nodejs_compat"]);
    }
    for name in ["node:fs", "node:fs/promises", "node:process", "runtime:process"] {
        assert_eq!(builtin(&fixture.catalog, name).as_deref(), Some(name));
    }
}

#[test]
fn an_unknown_name_is_refused_with_what_is_available() {
    let fixture = Fixture::configured(&[("kit", "")]);
    for name in ["left-pad", "node:net", "node:path/x", "ws:git", "runtime:x", "data:text/javascript,1", ""] {
        let fragments = [&format!("{name:?}"), "not configured", "ws:notes", "kit", "node:zlib"];
        refused(fixture.import(name), "ERR_MODULE_NOT_CONFIGURED", &fragments);
    }
}

#[test]
fn a_missing_file_points_to_its_near_miss() {
    let fixture = Fixture::new().file("util.ts", "").file("lib/index.js", "").file("index.js", "");
    refused(fixture.import("./util"), "ENOENT", &[ENTRY, "from \"./util.ts\""]);
    refused(fixture.import("./util.js"), "ENOENT", &["from \"./util.ts\""]);
    refused(fixture.import("./lib/"), "EISDIR", &["from \"./lib/index.js\""]);
    refused(fixture.import("."), "EISDIR", &["from \"./index.js\""]);
    let fault = refused(fixture.import("./absent.js"), "ENOENT", &["/workspace/absent.js"]);
    assert!(!fault.message.contains("exists"));
}

#[test]
fn any_other_failed_read_keeps_its_code_and_cause() {
    refused(Fixture::new().import("../../../key.js"), "EACCES", &["outside the root", "../key.js", ENTRY]);
}

#[test]
fn reserved_file_names_are_refused() {
    for name in ["ws:notes", "lib/ws:x.js", "<entry>", "lib/<entry>"] {
        refused(
            Fixture::new().file(name, "").import(&format!("./{name}")),
            "ERR_RESERVED_IMPORT",
            &["reserved"],
        );
    }
}

#[test]
fn a_computed_import_is_refused_where_it_stands() {
    for argument in ["name", "'./a' + '.js'", "`./a.js`"] {
        let source = format!("export default\n  import({argument})");
        refused(run(&source), "ERR_COMPUTED_IMPORT", &["string literal", "<entry>:2:3"]);
        refused(Fixture::new().file("a.js", source).import("./a.js"), "ERR_COMPUTED_IMPORT", &["a.js:2:3"]);
    }
}

#[test]
fn the_module_limit_counts_the_entry_files_and_source_modules() {
    let mut fixture =
        Fixture::configured(&[("kit", "")]).file("a.js", "import 'kit'; import 'ws:notes'; import 'fs'");
    fixture.limits.max_modules = 3;
    assert_eq!(names(fixture.import("./a.js")).len(), 5);
    fixture.limits.max_modules = 2;
    refused(fixture.import("./a.js"), "ERR_MODULE_LIMIT", &["exceeds 2 modules", "maxModules"]);
}

#[test]
fn depth_is_that_of_the_shortest_route() {
    let mut fixture = Fixture::new().file("a.js", "import './b.js'").file("b.js", "import 'fs'");
    fixture.limits.max_import_depth = 1;
    refused(fixture.import("./a.js"), "ERR_IMPORT_DEPTH_LIMIT", &["depth exceeds 1", "maxImportDepth"]);
    assert_eq!(names(fixture.run("import './a.js'; import './b.js'; export default 1")).len(), 4);
}

#[test]
fn source_bytes_add_up_over_the_entry_and_its_files() {
    let source = "import './a.js'; import 'kit'; export default 1";
    let mut fixture =
        Fixture::configured(&[("kit", &" ".repeat(1000))]).file("a.js", " ".repeat(100 - source.len()));
    fixture.limits.max_source_bytes = 100;
    assert_eq!(names(fixture.run(source)).len(), 3);
    fixture.limits.max_source_bytes = 99;
    refused(fixture.run(source), "ERR_SOURCE_LIMIT", &["exceeds 99 source bytes", "maxSourceBytes"]);
    fixture.limits.max_source_bytes = 10;
    refused(fixture.run(source), "ERR_SOURCE_LIMIT", &["source exceeds 10 bytes", "maxSourceBytes"]);
}
