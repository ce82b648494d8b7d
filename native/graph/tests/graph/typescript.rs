use workcell_graph::Language;

use crate::support::{ENTRY, Fixture, names, refused, run, script};

#[test]
fn typescript_becomes_javascript_that_needs_no_helpers() {
    let source = "enum Colour { Red, Green = 'g' + 'o' }
        namespace Shapes.Flat { export const sides = 4 }
        abstract class Point { #id = 1; static n?: number; constructor(private x: number) {} }
        export default async function* <T>(rest: T) { yield { ...rest, n: 2 ** 3 } satisfies object }";
    let modules = run(source).unwrap();
    assert_eq!(modules.len(), 1);
    for fragment in ["\"go\"", ".sides = 4", "this.x = x", "#id = 1", "async function*", "...rest"] {
        assert!(script(&modules[0]).code.contains(fragment), "{fragment}: {}", script(&modules[0]).code);
    }
}

#[test]
fn imports_of_types_are_not_followed() {
    let source =
        "import type { A } from './a.ts'; import { type B } from './b.ts'; import { C } from './c.ts';
        import { d } from './d.MTS'; export type { E } from './e.ts'; type F = import('./f.ts').F;
        export default d as A | B | C | F";
    let fixture = Fixture::new().file("d.MTS", "export const d: number = 1");
    assert_eq!(names(fixture.run(source)), [ENTRY, "/workspace/d.MTS"]);
}

#[test]
fn the_line_map_leads_back_to_the_author() {
    let modules =
        run("type A = 1;\r\n\r\nexport default (a: A) => {\r\n  const s: string = '😀'; throw a;\r\n}")
            .unwrap();
    let script = script(&modules[0]);
    let place = |(line, text): (u32, &str)| Some((line, u32::try_from(text.find("throw")?).unwrap() + 1));
    let generated = (1..).zip(script.code.lines()).find_map(place).unwrap();
    assert_eq!(script.line_map.as_ref().unwrap().original(generated), Some((4, 27)));
}

#[test]
fn errors_found_after_the_transform_are_at_the_authors_place() {
    let source = "type A = 1;\n\n\nexport default (a: A) => import(a)";
    refused(run(source), "ERR_COMPUTED_IMPORT", &["<entry>:4:26", "(a: A)"]);
}

#[test]
fn the_language_option_settles_an_entry_that_parses_as_both() {
    let fixture = Fixture::new();
    let run_as = |source, language| fixture.loader().run(source, "/workspace", language);
    let source = "export default f<T>(1)";
    assert_eq!(script(&run_as(source, None).unwrap()[0]).code, source);
    assert!(script(&run_as(source, Some(Language::TypeScript)).unwrap()[0]).code.contains("f(1)"));
    refused(
        run_as("export default 1 as 1", Some(Language::JavaScript)),
        "ERR_SYNTAX",
        &["This is TypeScript"],
    );
}

#[test]
fn when_neither_language_parses_the_one_that_read_further_is_reported() {
    refused(run("const a: number = 1;\nexport default a + ;"), "ERR_SYNTAX", &["<entry>:2:20"]);
}

#[test]
fn one_modifier_makes_an_entry_typescript() {
    let members =
        ["private x", "readonly x = 1", "public m() {}", "override m() {}", "declare x", "x?", "m?() {}"];
    let classes = members.map(|member| format!("class A extends Object {{ {member} }}"));
    for class in classes.iter().map(String::as_str).chain(["abstract class A {}"]) {
        let source = format!("export default {class}");
        assert!(script(&run(&source).unwrap()[0]).line_map.is_some(), "{source}");
        refused(Fixture::new().file("a.js", source).import("./a.js"), "ERR_SYNTAX", &["This is TypeScript"]);
    }
}

#[test]
fn a_type_is_no_default_export() {
    for source in [
        "export default interface A {}",
        "type A = 1; export default A",
        "type A = 1; export { A as default }",
    ] {
        refused(run(source), "ERR_NO_DEFAULT_EXPORT", &["no default"]);
    }
}

#[test]
fn what_cannot_be_translated_shows_the_form_that_works() {
    refused(run("import fs = require('fs'); export default fs"), "ERR_SYNTAX", &["import name from"]);
    refused(run("export = 1"), "ERR_SYNTAX", &["export default"]);
    refused(run("namespace N { export let a = 1 } export default N"), "ERR_SYNTAX", &["Export a `const`"]);
}
