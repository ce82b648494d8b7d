use lexopt::prelude::*;

use super::templates::Templates;
use crate::call::{Call, Failure};
use crate::commands::pattern::{self, Pattern};
use crate::commands::shared::wildcard::Wildcard;

const DEFAULT_CONTEXT: usize = 3;
const DEFAULT_WIDTH: usize = 130;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Format {
    #[default]
    Normal,
    Unified,
    Context,
    Columns,
    Templates,
}

/// How much of white space counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spacing {
    #[default]
    Exact,
    NotAtEnd,
    AnyAmount,
    Ignored,
}

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub struct Options {
    pub format: Format,
    pub context: usize,
    pub width: usize,
    pub templates: Templates,
    pub spacing: Spacing,
    pub ignores_case: bool,
    pub ignores_blank_lines: bool,
    pub ignored: Vec<Pattern>,
    pub strips_returns: bool,
    pub is_minimal: bool,
    pub is_brief: bool,
    pub is_text: bool,
    pub recurses: bool,
    pub reports_same: bool,
    pub shows_functions: bool,
    pub omits_common: bool,
    pub keeps_links: bool,
    /// For each side, whether a missing file counts as empty.
    pub may_lack: [bool; 2],
    pub labels: Vec<String>,
    pub exclusions: Vec<Wildcard>,
    pub operands: Vec<String>,
}

impl Options {
    pub fn parse(call: &Call) -> Result<Self, Failure> {
        let (mut flags, mut options) = (call.flags(), Self { width: DEFAULT_WIDTH, ..Self::default() });
        let mut context = None;
        while let Some(arg) = flags.next()? {
            match arg {
                Long("normal") => options.choose(Format::Normal)?,
                Short('y') | Long("side-by-side") => options.choose(Format::Columns)?,
                Short('u' | 'U' | 'c' | 'C') | Long("unified" | "context") => {
                    let is_unified = matches!(arg, Short('u' | 'U') | Long("unified"));
                    options.choose(if is_unified { Format::Unified } else { Format::Context })?;
                    let lines = match arg {
                        Short('U' | 'C') => Some(flags.value()?),
                        Long(_) => flags.optional_value(),
                        _ => None,
                    };
                    context = lines.map(|lines| lines.parse::<u32>()).transpose()?.or(context);
                }
                Short(digit @ '0'..='9') => {
                    context = digit
                        .to_digit(10)
                        .map(|digit| context.unwrap_or(0).saturating_mul(10).saturating_add(digit));
                }
                Short('W') | Long("width") => options.width = flags.value()?.parse::<u16>()?.into(),
                Long(flag) if Templates::FLAGS.contains(&flag) => {
                    let flag = flag.to_owned();
                    options.choose(Format::Templates)?;
                    options.templates.set(&flag, flags.value()?.string()?)?;
                }
                Long("suppress-common-lines") => options.omits_common = true,
                Short('Z') | Long("ignore-trailing-space") => options.loosen(Spacing::NotAtEnd),
                Short('b') | Long("ignore-space-change") => options.loosen(Spacing::AnyAmount),
                Short('w') | Long("ignore-all-space") => options.loosen(Spacing::Ignored),
                Short('i') | Long("ignore-case") => options.ignores_case = true,
                Short('B') | Long("ignore-blank-lines") => options.ignores_blank_lines = true,
                Short('I') | Long("ignore-matching-lines") => {
                    let dialect = pattern::Options::default();
                    options.ignored.push(Pattern::new(&[flags.value()?.string()?], dialect)?);
                }
                Long("strip-trailing-cr") => options.strips_returns = true,
                Short('d') | Long("minimal") => options.is_minimal = true,
                Short('q') | Long("brief") => options.is_brief = true,
                Short('a') | Long("text") => options.is_text = true,
                Short('r') | Long("recursive") => options.recurses = true,
                Short('s') | Long("report-identical-files") => options.reports_same = true,
                Short('p') | Long("show-c-function") => options.shows_functions = true,
                Short('N') | Long("new-file") => options.may_lack = [true; 2],
                Long("unidirectional-new-file") => options.may_lack[0] = true,
                Long("no-dereference") => options.keeps_links = true,
                Short('L') | Long("label") if options.labels.len() < 2 => {
                    options.labels.push(flags.value()?.string()?);
                }
                Short('x') | Long("exclude") => {
                    options.exclusions.push(Wildcard::new(&flags.value()?.string()?));
                }
                Short('X') | Long("exclude-from") => {
                    let name = flags.value()?.string()?;
                    let list =
                        String::from_utf8(call.read(&name).map_err(|error| format!("{name}: {error}"))?)?;
                    options.exclusions.extend(list.lines().map(Wildcard::new));
                }
                // No output is a terminal, so `auto` has no colours.
                Long("color") => {
                    if flags.optional_value().is_some_and(|when| when != "never" && when != "auto") {
                        return Err("--color takes only never or auto".into());
                    }
                }
                Value(name) => options.operands.push(name.string()?),
                other => return Err(other.unexpected().into()),
            }
        }
        if options.shows_functions && options.format == Format::Normal {
            options.format = Format::Context;
        }
        if matches!(options.format, Format::Unified | Format::Context) {
            options.context = context.map_or(DEFAULT_CONTEXT, |lines| lines as usize);
        }
        Ok(options)
    }

    fn choose(&mut self, format: Format) -> Result<(), Failure> {
        let earlier = std::mem::replace(&mut self.format, format);
        if earlier == Format::Normal || earlier == format {
            Ok(())
        } else {
            Err("conflicting output style options".into())
        }
    }

    fn loosen(&mut self, spacing: Spacing) {
        self.spacing = self.spacing.max(spacing);
    }
}
