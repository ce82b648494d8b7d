//! Each text here overflows a stack, or takes hours or gigabytes, in a parser with no bounds.

use std::thread;

use workcell_graph::Language;

use crate::support::{Fixture, Outcome, refused};

const TOO_DEEP: &str = "ERR_NESTED_TOO_DEEPLY";
const TOO_MANY_NAMES: &str = "ERR_TOO_MANY_NAMES";

/// A prefix, what opens a level, the innermost text, what closes a level, and a suffix.
type Shape = [&'static str; 5];

const JAVASCRIPT: &[Shape] = &[
    ["", "[", "", "]", ""],
    ["", "[", "a", "]", "=b"],
    ["", "(", "a", ")", ""],
    ["", "{", "", "}", ""],
    ["x=", "{a:", "1", "}", ""],
    ["let ", "[", "a", "]", "=b"],
    ["", "!", "a", "", ""],
    ["", "new ", "a", "", ""],
    ["", "a=", "1", "", ""],
    ["", "a**", "1", "", ""],
    ["", "a=>", "1", "", ""],
    ["", "a?b:", "1", "", ""],
    ["", "f(", "", ")", ""],
    ["", "if(a);else ", ";", "", ""],
    ["", "for(;;)", ";", "", ""],
    ["", "`${", "1", "}`", ""],
    ["", "function f(){", "", "}", ""],
    ["x=", "class{a=", "1", "}", ""],
    ["", "", "a", "+a", ""],
    ["", "", "a", "||a", ""],
    ["", "", "a", ".a", ""],
    ["", "", "a", "?.a", ""],
    ["", "", "a", "()", ""],
    ["", "", "a", "``", ""],
    ["/*@__PURE__*/", "", "a()", "+a", ""],
    ["/*@__PURE__*/", "", "a()", ".a", ""],
    ["/", "(", "", ")", "/"],
    ["/", "([)]", "", ")", "/"],
    ["/", "[", "", "]", "/v"],
    // A scan that takes the first slash for division sees only a string here.
    ["if(a)/'/;", "[", "", "]", "//'"],
];

const TYPESCRIPT: &[Shape] = &[
    ["let a:", "A<", "A", ">", ""],
    ["let a:", "[", "", "]", ""],
    ["let a:", "()=>", "A", "", ""],
    ["let a:", "keyof ", "A", "", ""],
    ["let a:", "", "A", "[]", ""],
    ["let a:", "", "A", ".A", ""],
    ["", "<A>", "a", "", ""],
    ["", "", "a", "!", ""],
    ["", "", "a", "!", "=1"],
    ["(", "", "a", " as A", ")=1"],
    ["namespace ", "A.", "A", "", "{f()}"],
    ["interface I extends ", "", "A", ".A", "{}"],
    ["class C implements ", "", "A", ".A", "{}"],
    ["import a=", "", "A", ".A", ";a"],
    ["enum E{a=", "", "1", "+1", "}"],
];

fn nest([prefix, open, core, close, suffix]: Shape, depth: usize) -> String {
    [prefix, &open.repeat(depth), core, &close.repeat(depth), suffix].concat()
}

fn numbered(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// Loads `body` on the smallest stack that a caller may have.
fn load(body: &str, language: Language) -> Outcome {
    let source = format!("export default 1;{body}");
    let work = move || {
        let mut fixture = Fixture::new();
        fixture.limits.max_source_bytes = u64::MAX;
        fixture.loader().run(&source, "/workspace", Some(language))
    };
    thread::Builder::new().stack_size(1 << 20).spawn(work).unwrap().join().unwrap()
}

/// Grows each shape through the hand-over to a thread, until it is refused.
fn loads_until_too_deep(shapes: &[Shape], language: Language) {
    for &shape in shapes {
        let mut depths = (3..=18).map(|power| 1 << power);
        let refusal = depths.find_map(|depth| Some((depth, load(&nest(shape, depth), language).err()?)));
        let Some((depth, fault)) = refusal else { panic!("{shape:?} was never refused") };
        assert!(depth > 512 && fault.is(TOO_DEEP), "{shape:?} at {depth}: {fault}");
        refused(load(&nest(shape, 200_000), language), TOO_DEEP, &["too deeply"]);
    }
}

#[test]
fn no_javascript_nest_or_chain_overflows_the_stack() {
    loads_until_too_deep(JAVASCRIPT, Language::JavaScript);
    refused(load(&numbered(100_000, |n| format!("l{n}:")), Language::JavaScript), TOO_DEEP, &[]);
}

#[test]
fn no_typescript_nest_or_chain_overflows_the_stack() {
    loads_until_too_deep(TYPESCRIPT, Language::TypeScript);
}

#[test]
fn no_nest_or_chain_overflows_the_stack_while_it_is_transformed() {
    loads_until_too_deep(JAVASCRIPT, Language::TypeScript);
}

#[test]
fn backtracking_is_bounded() {
    let long_token = format!("{}`${{a}}{}`{}", "(a=".repeat(500), "x".repeat(500_000), ")".repeat(500));
    for (body, language) in [
        (nest(["", "(a=", "1", ")", ""], 1500), Language::JavaScript),
        (long_token, Language::JavaScript),
        (nest(["", "a<", "a", "", ""], 1500), Language::TypeScript),
        (nest(["", "f<(a=", "1", ")", ""], 60), Language::TypeScript),
    ] {
        refused(load(&body, language), TOO_DEEP, &["too deeply", "bounded time"]);
    }
}

#[test]
fn many_names_in_deep_scopes_are_refused() {
    let variables = numbered(50_000, |n| format!("var v{n};"));
    let body = format!("{}{variables}{}", "{".repeat(1000), "}".repeat(1000));
    refused(load(&body, Language::JavaScript), TOO_DEEP, &["too deeply"]);
}

#[test]
fn nested_conditional_arrows_are_not_exponential() {
    for shape in
        [["", "a?(b):c=>", "1", "", ""], ["", "a?(b=", "1", "):c=>d", ""], ["", "async(a=", "1", ")", ""]]
    {
        assert_eq!(load(&nest(shape, 60), Language::TypeScript).err(), None);
    }
}

#[test]
fn a_flood_of_bad_tokens_reports_the_first() {
    refused(load(&"\\u{0}a;(a=1);".repeat(70_000), Language::JavaScript), "ERR_SYNTAX", &["<entry>:1:2"]);
}

#[test]
fn a_flood_of_mistakes_in_one_token_reports_the_first() {
    for shape in [["/a/", "g", "", "", ""], ["/a/", "g", "", "", ";"], ["'a", "\\u", "", "", "'"]] {
        let few = refused(load(&nest(shape, 5), Language::JavaScript), "ERR_SYNTAX", &[]);
        let headline = few.message.lines().next().unwrap();
        refused(load(&nest(shape, 500_000), Language::JavaScript), "ERR_SYNTAX", &[headline]);
    }
}

#[test]
fn a_flood_of_names_is_refused() {
    let floods: [Shape; 11] = [
        ["let a;export{", "a,", "", "", "}"],
        ["export{", "'',", "", "", "}from'a'"],
        ["export var ", "a=1,", "a", "", ""],
        ["export let[", "a,", "", "", "]=b"],
        ["export let{", "a:a,", "", "", "}=b"],
        ["import{", "a,", "", "", "}from'a'"],
        ["const ", "a,", "a", "", ""],
        ["const ", "[],", "a", "", ""],
        ["class A{", "a;", "", "", "}"],
        ["let ", "a=1,", "a", "", ""],
        ["function f(", "a,", "", "", "){}"],
    ];
    for shape in floods {
        for language in [Language::JavaScript, Language::TypeScript] {
            refused(load(&nest(shape, 200_000), language), TOO_MANY_NAMES, &["too many names"]);
        }
    }
    for shape in [
        ["enum E{", "a,", "", "", "}"],
        ["function f(", "a:1,", "", "", "){}"],
        ["function f(", "@a", " a", "", "){}"],
        ["export const ", "a:1,", "a", "", ""],
        ["interface I extends ", "1,", "1", "", "{}"],
        ["type T=[1?,", "1,", "", "", "]"],
    ] {
        refused(load(&nest(shape, 200_000), Language::TypeScript), TOO_MANY_NAMES, &[]);
    }
}

#[test]
fn unknown_names_are_not_compared_with_all_known_ones() {
    let long = "a".repeat(100_000);
    let list = |prefix: &str, count| numbered(count, |n| format!("{prefix}{n},"));
    for body in [
        format!("var {}v;export{{{}}}", list("v", 50_000), list("w", 10_000)),
        format!("let {long}a;export{{{long}b}}"),
        format!("{long}a:{{break {long}b}}"),
        format!("class A{{#{long}a;m(){{this.#{long}b}}}}"),
        format!("import{{{}}}from'a';export let[{}]=a", list("v", 10_000), list("w", 50_000)),
    ] {
        refused(load(&body, Language::JavaScript), TOO_MANY_NAMES, &[]);
    }
}

#[test]
fn a_class_cannot_have_endless_private_names() {
    let body = format!("class A {{ {} }}", numbered(50_000, |n| format!("#a{n}=this.#a{n};")));
    refused(load(&body, Language::JavaScript), TOO_DEEP, &[]);
}

#[test]
fn enums_and_namespaces_cannot_multiply_their_text() {
    let long_name = "N".repeat(100_000);
    for body in [
        format!("enum E {{ m0 = 'x', {} }}", numbered(40, |n| format!("m{} = m{n} + m{n},", n + 1))),
        format!(
            "enum E {{ m0 = 'x', {} }}",
            numbered(40, |n| format!("m{} = `${{E.m{n}}}${{E['m{n}']}}`,", n + 1))
        ),
        "namespace A{f()}".repeat(60_000),
        format!("enum {long_name} {{ {} }}", numbered(20_000, |n| format!("m{n},"))),
        format!("namespace {long_name} {{ {} }}", numbered(20_000, |n| format!("export const c{n} = 1;"))),
    ] {
        refused(load(&body, Language::TypeScript), "ERR_TYPESCRIPT_EXPANSION", &["plain objects"]);
    }
}

#[test]
fn large_ordinary_code_loads() {
    let function = |n| {
        format!(
            "function f{n}(a,b){{return(a=a||{{}},b<a.n?/[(]\\d+/.test(`${{b}}`):[a,b].map((c,d=1)=>c+d))}}"
        )
    };
    for body in [
        format!("(function(){{{}}})()", numbered(6000, function)),
        format!("export const first=1;{}", numbered(9000, function)),
        format!("{}export{{{}}}", numbered(8000, function), numbered(8000, |n| format!("f{n} as g{n},"))),
        numbered(25_000, |n| format!("export const icon{n}='M0 0h24v24H0z';")),
        nest(["export const rows=[", "{x:1,y:2,ok:true},", "", "", "]"], 50_000),
        nest(["x='/", "A", "", "", "'"], 500_000),
        nest(["x=", "", "'a'", "+'a'", ""], 30_000),
        nest(["", "", "p", ".then(f)", ""], 5000),
        nest(["", "if(a)f();else ", ";", "", ""], 3000),
        nest(["x=[", "1,", "", "", "]"], 250_000),
    ] {
        for language in [Language::JavaScript, Language::TypeScript] {
            assert_eq!(load(&body, language).err(), None, "{}", &body[..40]);
        }
    }
}

#[test]
fn short_specifiers_cannot_multiply_a_long_path() {
    let directory = "d".repeat(16_000);
    let with_aliases = |count| {
        Fixture::new()
            .file(&format!("{directory}/m.js"), "")
            .file(&format!("{directory}/all.js"), numbered(count, |n| format!("import'./{n}/../m.js';")))
            .import(&format!("./{directory}/all.js"))
    };
    refused(with_aliases(1000), "ERR_SOURCE_LIMIT", &["bytes of resolved paths", "maxSourceBytes"]);
    let held: usize = with_aliases(100).unwrap().iter().map(workcell_protocol::Module::footprint).sum();
    assert!(held > 100 * directory.len(), "{held}");
}
