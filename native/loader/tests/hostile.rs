//! Each text here overflows a stack, or takes hours or gigabytes, in a parser with no bounds.
#![cfg(test)]

use std::sync::Arc;
use std::thread;

use workcell_loader::syntax::{self, Problem, Stop};
use workcell_protocol::Language;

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

/// Gives `body` to the pass that its language gets, on the smallest stack that a caller may have.
fn load(body: &str, language: Language) -> Result<(), Problem> {
    let source = format!("export default 1;{body}");
    let never: Stop = Arc::new(|| false);
    let work = move || match language {
        Language::JavaScript => syntax::dynamic_imports(&source, &never).map(drop),
        Language::TypeScript => syntax::strip_types(&source, true, &never).map(drop),
    };
    thread::Builder::new().stack_size(1 << 20).spawn(work).unwrap().join().unwrap()
}

macro_rules! assert_refused {
    ($outcome:expr, $problem:pat) => {{
        let outcome = $outcome;
        assert!(matches!(outcome, Err($problem)), "{outcome:?}");
    }};
}

/// Grows each shape through the hand-over to a thread, until it is refused.
fn loads_until_too_deep(shapes: &[Shape], language: Language) {
    for &shape in shapes {
        let mut depths = (3..=18).map(|power| 1 << power);
        let refusal = depths.find_map(|depth| Some((depth, load(&nest(shape, depth), language).err()?)));
        let Some((depth, problem)) = refusal else { panic!("{shape:?} was never refused") };
        let is_too_deep = matches!(problem, Problem::TooDeep | Problem::TooAmbiguous);
        assert!(depth > 512 && is_too_deep, "{shape:?} at {depth}: {problem:?}");
        assert_refused!(load(&nest(shape, 200_000), language), Problem::TooDeep | Problem::TooAmbiguous);
    }
}

#[test]
fn no_javascript_nest_or_chain_overflows_the_stack() {
    loads_until_too_deep(JAVASCRIPT, Language::JavaScript);
    assert_refused!(load(&numbered(100_000, |n| format!("l{n}:")), Language::JavaScript), Problem::TooDeep);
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
        assert_refused!(load(&body, language), Problem::TooAmbiguous);
    }
}

#[test]
fn many_names_in_deep_scopes_are_refused() {
    let variables = numbered(50_000, |n| format!("var v{n};"));
    let body = format!("{}{variables}{}", "{".repeat(1000), "}".repeat(1000));
    assert_refused!(load(&body, Language::JavaScript), Problem::TooDeep);
}

#[test]
fn nested_conditional_arrows_are_not_exponential() {
    for shape in
        [["", "a?(b):c=>", "1", "", ""], ["", "a?(b=", "1", "):c=>d", ""], ["", "async(a=", "1", ")", ""]]
    {
        load(&nest(shape, 60), Language::TypeScript).unwrap();
    }
}

fn first_mistake(body: &str) -> (usize, String) {
    match load(body, Language::TypeScript) {
        Err(Problem::Grammar(mistake)) => (mistake.offset, mistake.message),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_flood_of_mistakes_reports_the_first() {
    let tokens = ["", "\\u{0}a;(a=1);", "", "", ""];
    assert_eq!(first_mistake(&nest(tokens, 70_000)), first_mistake(&nest(tokens, 5)));
    for shape in [["/a/", "g", "", "", ""], ["/a/", "g", "", "", ";"], ["'a", "\\u", "", "", "'"]] {
        assert_eq!(first_mistake(&nest(shape, 500_000)), first_mistake(&nest(shape, 5)));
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
            assert_refused!(load(&nest(shape, 200_000), language), Problem::TooManyNames);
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
        assert_refused!(load(&nest(shape, 200_000), Language::TypeScript), Problem::TooManyNames);
    }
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
        assert_refused!(load(&body, Language::TypeScript), Problem::TooExpansive);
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
            assert!(load(&body, language).is_ok(), "{}", &body[..40]);
        }
    }
}

#[test]
fn a_parse_ends_when_its_run_is_told_to_stop() {
    let now: Stop = Arc::new(|| true);
    assert_refused!(syntax::strip_types(&"f(a as A);".repeat(1000), true, &now), Problem::Refused(_));
}
