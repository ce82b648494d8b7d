use std::ptr;

use workcell_protocol::Body;

use crate::support::{Fixture, refused, run, script};

#[test]
fn javascript_is_passed_on_unchanged_but_for_a_bom() {
    let source = "#!/usr/bin/env node\r\nexport   default /* é */ await 1\r\n";
    let marked = format!("\u{feff}{source}");
    let as_file = Fixture::new().file("a.js", &marked).import("./a.js").unwrap();
    for module in [&run(source).unwrap()[0], &run(&marked).unwrap()[0], &as_file[1]] {
        assert_eq!(script(module).code, source);
        assert!(script(module).line_map.is_none());
    }
}

#[test]
fn long_code_has_a_digest_and_is_parsed_once() {
    let source = format!("export default 1;{}", " ".repeat(4096));
    let (first, second) = (run(&source).unwrap(), run(&source).unwrap());
    assert_eq!(script(&first[0]).digest, Some(blake3::hash(source.as_bytes()).into()));
    assert!(ptr::eq(script(&first[0]), script(&second[0])));
}

#[test]
fn short_code_is_kept_once_it_has_come_again() {
    let source = "export default 'again'";
    // Tests run side by side, and another's text can take this one's place among those seen lately.
    let runs: Vec<_> = (0..20).map(|_| run(source).unwrap()).collect();
    let [first, .., earlier, last] = &runs[..] else { unreachable!() };
    assert_eq!(script(&first[0]).digest, None);
    assert_eq!(script(&last[0]).digest, Some(blake3::hash(source.as_bytes()).into()));
    assert!(ptr::eq(script(&earlier[0]), script(&last[0])));
}

#[test]
fn every_way_to_write_a_default_export_counts() {
    let fixture = Fixture::new().file("a.js", "export default 1");
    for source in [
        "export default class {}",
        "const a = 1; export { a as default }",
        "const a = 1; export { a as 'default' }",
        "export { default } from './a.js'",
        "export * as default from './a.js'",
    ] {
        assert!(fixture.run(source).is_ok(), "{source}");
    }
    refused(fixture.run("export * from './a.js'"), "ERR_NO_DEFAULT_EXPORT", &["no default"]);
}

#[test]
fn a_missing_default_export_shows_the_form_that_works() {
    let code = "ERR_NO_DEFAULT_EXPORT";
    refused(run(""), code, &["no default", "export default async function"]);
    refused(run("export function go() {} export const { a, b: [c] } = {}"), code, &["go, a, c"]);
    refused(run("module.exports = () => 1"), code, &["module.exports"]);
}

#[test]
fn early_errors_and_syntax_that_cannot_run_are_syntax_errors() {
    for (source, fragment) in [
        ("let a; let a;", ":1:12"),
        ("export { nope };", "nope"),
        ("let t: number; export { nope };", "nope"),
        ("export default 2;", "default"),
        ("/(/;", "regular expression"),
        ("/a/gg;", ":1:"),
        ("return 1;", "Return from the default export"),
        ("with (a) {}", "with"),
        ("010;", ":1:1"),
        ("break;", "break"),
        ("class A { m() { this.#x } }", "#x"),
        ("@sealed class A {}", "Decorators"),
        ("class A { accessor x }", "accessor"),
        ("const a = <div>hi {x}</div>;", "JSX"),
        ("import defer * as a from 'fs';", "import defer"),
        ("import a from './a.json' assert { type: 'json' };", "with { type"),
    ] {
        let fault = refused(run(&format!("{source}\nexport default 1")), "ERR_SYNTAX", &[fragment]);
        assert_eq!(fault.name, "SyntaxError");
    }
}

#[test]
fn a_syntax_error_has_a_place_and_a_frame() {
    let fixture = Fixture::new().file("a.js", "let a;\r\nlet b = '😀' + ;\r\nlet c;");
    let frame = "  1 | let a;\n> 2 | let b = '😀' + ;\n    |               ^\n  3 | let c;";
    let fault = refused(fixture.import("./a.js"), "ERR_SYNTAX", &["/workspace/a.js:2:16", frame]);
    assert_eq!(fault.path.as_deref(), Some("/workspace/a.js"));
}

#[test]
fn the_frame_of_a_long_line_is_clipped() {
    let filler = "é();".repeat(5000);
    let fault = refused(run(&format!("{filler} let = = 1; {filler}")), "ERR_SYNTAX", &["let = = 1", "…"]);
    assert!(fault.message.len() < 600, "{fault}");
}

#[test]
fn importing_a_data_file_says_how_to_read_it() {
    refused(Fixture::new().file("a.txt", "two words").import("./a.txt"), "ERR_SYNTAX", &["node:fs/promises"]);
}

#[test]
fn whatever_json_parse_accepts_is_a_json_module() {
    let deep = "[".repeat(200_000) + &"]".repeat(200_000);
    for text in [r#"{"a":1,"a":"\ud800","b":1e999}"#, " null\r\n", &deep] {
        let modules = Fixture::new().file("a.JSON", format!("\u{feff}{text}")).import("./a.JSON").unwrap();
        assert!(matches!(&modules[1].body, Body::Json(json) if json == text));
    }
}

#[test]
fn bad_json_is_a_syntax_error_with_a_place() {
    for (text, place) in
        [("{\n  \"é\": x }", "2:8"), ("", "1:1"), ("1 2", "1:3"), ("[1,]", "1:4"), ("01", "1:2")]
    {
        let outcome = Fixture::new().file("a.json", text).import("./a.json");
        refused(outcome, "ERR_SYNTAX", &["Invalid JSON", &format!("a.json:{place}")]);
    }
}

#[test]
fn utf16_with_a_bom_is_decoded() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> = "\u{feff}export default '😀é'".encode_utf16().flat_map(order).collect();
        let modules = Fixture::new().file("a.js", bytes).import("./a.js").unwrap();
        assert_eq!(script(&modules[1]).code, "export default '😀é'");
    }
}

#[test]
fn other_encodings_are_refused() {
    for (bytes, fragment) in [
        (&b"\n'caf\xe9'"[..], "a.js:2:5"),
        (b"\xff\xfe1\0\x00\xd8", "surrogate"),
        (b"\xff\xfe1\0;", "half a character"),
        (b"\xff\xfe\0\0;\0\0\0", "UTF-32"),
        (b"1\0;\0", "without a byte order mark"),
    ] {
        refused(Fixture::new().file("a.js", bytes).import("./a.js"), "ERR_INVALID_ENCODING", &[fragment]);
    }
}
