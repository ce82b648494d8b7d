use crate::support::{Fixture, names, refused};

fn fixture() -> Fixture {
    Fixture::configured(&[("kit", "import('absent')")])
        .file("jobs/main.js", "import './part.ts'; import('./absent.js'); import(name)")
        .file("jobs/part.ts", "import 'kit'; import(name as string)")
}

#[test]
fn a_worker_needs_no_default_export_and_only_static_imports_are_followed() {
    let outcome = fixture().loader().worker("/workspace/jobs/main.js");
    assert_eq!(outcome.as_ref().unwrap()[0].imports.len(), 1);
    assert_eq!(names(outcome), ["/workspace/jobs/main.js", "/workspace/jobs/part.ts", "kit"]);
}

#[test]
fn a_missing_entry_points_to_its_near_miss() {
    refused(fixture().loader().worker("/workspace/jobs/part.js"), "ENOENT", &["worker", "jobs/part.ts"]);
}

#[test]
fn a_worker_imports_files_while_it_runs_but_its_source_modules_do_not() {
    let fixture = fixture();
    let import = |referrer, specifier| fixture.loader().dynamic(referrer, specifier, true);
    assert_eq!(names(import("/workspace/jobs/main.js", "./part.ts")), ["/workspace/jobs/part.ts", "kit"]);
    assert_eq!(names(import("/workspace/jobs/main.js", "util")), ["node:util"]);
    refused(import("kit", "/workspace/jobs/part.ts"), "ERR_MODULE_NOT_CONFIGURED", &["no workspace file"]);
}
