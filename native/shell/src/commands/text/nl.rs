use std::io::{self, BufRead, Write};

use super::streams::{each_input, write_line};
use crate::call::{Call, Failure, Status};
use crate::commands::pattern::{self, Pattern};
use crate::commands::shared::options::Options;

const OPTIONS: &str = "b,body-numbering= f,footer-numbering= h,header-numbering= i,line-increment= \
    n,number-format= p,no-renumber s,number-separator= v,starting-line-number= w,number-width=";
const SECTION_MARKS: [&[u8]; 3] = [br"\:\:\:", br"\:\:", br"\:"];

/// What the numbered lines match.
fn style(name: &str, call: &Call) -> Result<Option<Pattern>, Failure> {
    let source = match name.split_at_checked(1) {
        Some(("a", "")) => "",
        Some(("t", "")) => ".",
        Some(("n", "")) => return Ok(None),
        Some(("p", source)) => source,
        _ => return Err(format!("invalid numbering style: '{name}'").into()),
    };
    let is_utf8 = name != "t" && pattern::is_utf8(&call.env);
    Ok(Some(Pattern::new(&[source], pattern::Options { is_utf8, ..Default::default() })?))
}

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, OPTIONS)?;
    let styles = [("h", "n"), ("b", "t"), ("f", "n")]
        .map(|(name, usual)| style(options.value(name).unwrap_or(usual), call));
    let styles = styles.into_iter().collect::<Result<Vec<_>, _>>()?;
    let (first, step) = (options.number::<i64>("v")?.unwrap_or(1), options.number("i")?.unwrap_or(1));
    let width = usize::from(options.number::<u16>("w")?.unwrap_or(6));
    let separator = options.value("s").unwrap_or("\t");
    let format: fn(i64, usize) -> String = match options.value("n").unwrap_or("rn") {
        "ln" => |number, width| format!("{number:<width$}"),
        "rn" => |number, width| format!("{number:width$}"),
        "rz" => |number, width| format!("{number:0width$}"),
        other => return Err(format!("invalid line numbering format: '{other}'").into()),
    };
    let (mut out, mut number, mut section) = (call.stdout.clone(), first, 1);
    each_input(call, &options.inputs(), |_, reader| {
        for line in reader.split(b'\n') {
            let mut line = line?;
            if let Some(next) = SECTION_MARKS.iter().position(|mark| *mark == line) {
                (section, number) = (next, if options.has("p") { number } else { first });
                line.clear();
            } else if let Some(style) = &styles[section]
                && style.is_match(&line).map_err(io::Error::other)?
            {
                write!(out, "{}{separator}", format(number, width))?;
                number = number.saturating_add(step);
            } else {
                out.write_all(" ".repeat(width + separator.len()).as_bytes())?;
            }
            write_line(&mut out, &line, b'\n')?;
        }
        Ok(())
    })
}
